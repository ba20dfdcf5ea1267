-- The calls on a world's joints that are not hot. The host has their state.
local input = require "tumble.base.input"
local native = require "tumble.native"
local plugins = require "tumble.model.plugins"

local joints = {}

---@type tumble.HandleKind
joints.kind = {
  noun = "joint",
  is_present = function(joint) return (select(4, native.about_joint(joint))) end,
  serial_of = function(joint) return (select(5, native.about_joint(joint))) end,
}

---The code that a kind's name and the solver now have. The world keeps both alive, as the host points to them.
---@param own tumble.Own
---@param kind string
---@return userdata code
---@return userdata solver
local function code_for(own, kind)
  local code, solver = assert(plugins.find("joint", kind).code), plugins.all("solver").solver
  if not solver then input.refuse "joints need the plugin solver.so, which is not installed" end
  own.codes[code], own.solvers[solver.code] = true, true
  return code, solver.code
end

---@param world tumble.World
---@param joint any
---@return tumble.Joint
function joints.add(world, joint)
  local own = native.own(world, "change", "add a joint")
  local kind, fields, home, present = native.about_joint(joint)
  if not kind then input.refuse("add_joint takes one of tumble.joint, got %s", input.show(joint)) end
  if present and home == world then input.refuse("add_joint: this %s is in the world already", joint) end
  local code, solver = code_for(own, kind)
  -- A handle stands for one joint for good, since a snapshot may bring that back.
  if home then joint = native.joint(code, fields) end
  own.joints:add(joint, native.add_joint, world, joint, code, solver)
  return joint
end

---@param world tumble.World
---@param own tumble.Own
---@param item any
---@return boolean was_joint
function joints.remove(world, own, item)
  local kind, _, home, present = native.about_joint(item)
  if not kind then return false end
  if home ~= world then input.refuse("remove: the %s is not of this world", item) end
  if not present then input.refuse "remove: the joint has been removed already" end
  own.joints:remove(item, native.remove_joint, item)
  return true
end

---Drops the handles of removed joints. Moves the others to reloaded code, if any has been loaded since they were last
---looked at, and lets go of the old.
---@param own tumble.Own
function joints.renew(own)
  local live, codes = own.joints:live(), {}
  if not own.old_joints then return end
  for _, joint in ipairs(live) do
    local code, solver = code_for(own, joint.kind)
    native.renew_joint(joint, code, solver)
    codes[code] = true
  end
  own.codes, own.old_joints = codes, false
end

---@param world tumble.World
---@param targets any
function joints.assemble(world, targets)
  local list = {}
  for joint, target in pairs(targets == nil and {} or input.typed("assemble: its argument", targets, "table")) do
    local kind, _, home, present = native.about_joint(joint)
    if not kind then
      input.refuse("assemble takes { [joint] = { value =, rate = } }, got the key %s", input.show(joint))
    end
    if home ~= world or not present then input.refuse("assemble: the %s is not in this world", joint) end
    input.fields("assemble", target, { "value", "rate" })
    local value, rate = target.value, target.rate
    if (value ~= nil or rate ~= nil) and not joint.effort then
      input.refuse("assemble: a %s has no value or rate", joint)
    end
    list[#list + 1] = joint
    list[#list + 1] = value ~= nil and input.finite("assemble: value", value)
    list[#list + 1] = rate ~= nil and input.finite("assemble: rate", rate)
  end
  native.assemble(world, list)
end

---The fields that would make the same joint where its bodies stand now. Its value would start from 0 there.
---@param joint tumble.Joint
---@return table fields
function joints.fields(joint)
  local kind, given = native.about_joint(joint)
  local fields = {}
  for _, param in ipairs(plugins.find("joint", kind).params) do
    local name = param.name
    fields[name] = native.members.joint[name] and joint[name] or given[name]
  end
  return fields
end

return joints
