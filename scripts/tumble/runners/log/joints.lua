-- Logs of joints. A long one has a row for each joint at each time, as `simulate --joints` writes it. A wide one has a
-- column for each joint. Either way a joint is graded as a body of one freedom, which turns about z by the joint's
-- angle, or travels along x. So an angle may be wrapped or not.
local input = require "tumble.base.input"
local plugins = require "tumble.model.plugins"
local units = require "tumble.runners.log.units"

local joints = {}

local BODY = "=" .. ("d"):rep(13)

---The columns of a long log, after the time.
joints.long = { "joint", "name", "value", "rate" }

---@class tumble.LoggedJoint
---@field name string its own, or else joint_N. It titles its column
---@field label string its name or its kind, as `simulate --joints` writes it
---@field measure? "angle"|"length" of its value, if it has one

---@param world tumble.World
---@return tumble.LoggedJoint[]
function joints.of(world)
  local list, taken = {}, { time = true, [""] = true }
  for i, joint in ipairs(world.joints) do
    local name = not taken[joint.name] and joint.name or "joint_" .. i
    local measure = joint.value and (plugins.find("joint", joint.kind).value == "angle" and "angle" or "length")
    list[i] = { name = name, label = joint.name ~= "" and joint.name or joint.kind, measure = measure }
    taken[name] = true
  end
  return list
end

---@param list tumble.LoggedJoint[]
---@return string[] names of the columns that a wide log may have, after the time
function joints.wide(list)
  local names = {}
  for _, joint in ipairs(list) do
    if joint.measure then table.move({ joint.name, joint.name .. "_rate" }, 1, 2, #names + 1, names) end
  end
  return names
end

---@param log tumble.Log
---@param joint tumble.LoggedJoint
---@return string[] names of the columns of its value and its rate
local function columns_of(log, joint)
  return log.layout.form == "long" and { "value", "rate" } or { joint.name, joint.name .. "_rate" }
end

---@param log tumble.Log
---@param joint tumble.LoggedJoint
---@param column string
---@return number? factor that converts the unit which the column's title names
local function factor_of(log, joint, column)
  return joint.measure == "angle" and units.angular(log.layout.units[column]) or nil
end

local QUANTITIES = { angle = { "orientation", "angular_velocity" }, length = { "position", "velocity" } }

---The log's columns, grouped by the quantity that stands for them.
---@param log tumble.Log whose joints have been counted
---@return tumble.Group[]
function joints.groups(log)
  local groups, by_quantity = {}, {}
  for number, joint in ipairs(log.joints) do
    for k, column in ipairs(log.items[number] and columns_of(log, joint) or {}) do
      local quantity = QUANTITIES[joint.measure][k]
      if log.slots[column] then
        local group, factor = by_quantity[quantity], factor_of(log, joint, column)
        if not group then
          group = { name = quantity, quantity = quantity, columns = {}, per_digit = 0 }
          by_quantity[quantity] = group
          table.insert(groups, group)
        end
        group.per_digit = math.max(group.per_digit, (factor or 1) / 2)
        group.angular = group.angular or joint.measure == "angle" and not factor
        table.insert(group.columns, column)
      end
    end
  end
  return groups
end

---Which joint a row of a long log is of: the one that it names, or else the one of its number.
---@param log tumble.Log
---@param reader tumble.CsvReader
---@param slots table<string, integer>
---@return tumble.Identify
function joints.identify(log, reader, slots)
  local list, labels, shared = assert(log.joints), {}, {}
  for i, joint in ipairs(list) do
    labels[i], labels[#list + i] = joint.name, joint.label
    shared[joint.label] = shared[joint.label] ~= nil
  end
  for _, column in ipairs { "joint", "name" } do
    if slots[column] then reader:label(slots[column], table.concat(labels, "\0")) end
  end
  return function(values)
    local given, text = values[slots.joint], values[slots.name]
    local number = given and given >= 0 and math.tointeger(given)
    local label = text and text < 0 and math.tointeger(-text) or given and given < 0 and math.tointeger(-given)
    -- Several joints may share a label, such as their kind. The number must then be that of one of them.
    local is_shared = label and shared[labels[label]]
    local joint = label and not is_shared and (label - 1) % #list + 1 or number
    if not list[joint] or is_shared and list[joint].label ~= labels[label] then return nil end
    return list[joint].measure ~= nil and joint
  end
end

---@param log tumble.Log
---@param line integer
function joints.refuse_unknown(log, line)
  local names = {}
  for i = 1, math.min(#log.joints, 30) do
    names[i] = input.show(log.joints[i].name)
  end
  local text = "the scene has no such joint. Its joints count from 1, and are %s"
  log:refuse(line, log.slots.joint and "joint" or "name", text, table.concat(names, ", "))
end

---@param log tumble.Log of the wide form
---@return table<integer, true> numbers of the joints that have a column
function joints.present(log)
  local numbers = {}
  for number, joint in ipairs(log.joints) do
    local columns = columns_of(log, joint)
    numbers[number] = joint.measure and (log.slots[columns[1]] or log.slots[columns[2]]) and true or nil
  end
  return numbers
end

---Hands each joint of a row to `visit`, with its value and its rate as the values, or false where the log has none.
---@param log tumble.Log
---@param visit tumble.VisitRow
---@return tumble.VisitRow
function joints.split(log, visit)
  local places, values = {}, { [0] = 0.0 } ---@type table, table<integer, number|false>
  for number in pairs(log.items) do
    local joint = log.joints[number]
    places[number] = {}
    for k, column in ipairs(columns_of(log, joint)) do
      places[number][k] = log.slots[column]
        and { slot = log.slots[column], factor = factor_of(log, joint, column) or 1 }
    end
  end
  ---@type tumble.VisitRow
  local function visit_one(row, number, ...)
    for k = 1, 2 do
      local place = places[number][k]
      values[k] = place and place.factor * row[place.slot] or false
    end
    return visit(values, number, ...)
  end
  if log.layout.form == "long" then return visit_one end
  local numbers = input.keys(log.items --[[@as table]]) ---@type any[]
  return function(row, _, ...)
    for _, number in ipairs(numbers) do
      if visit_one(row, number, ...) then return true end
    end
  end
end

---@param joint tumble.LoggedJoint
---@param value number
---@param rate number
---@return string motion of the body that stands for it
function joints.pack(joint, value, rate)
  if joint.measure == "length" then return BODY:pack(value, 0, 0, rate, 0, 0, 1, 0, 0, 0, 0, 0, 0) end
  return BODY:pack(0, 0, 0, 0, 0, 0, math.cos(value / 2), 0, 0, math.sin(value / 2), 0, 0, rate)
end

---@param joint tumble.LoggedJoint
---@param motion string
---@return number value an angle is given up to whole turns
---@return number rate
function joints.unpack(joint, motion)
  local numbers = { BODY:unpack(motion) }
  if joint.measure == "length" then return numbers[1], numbers[4] end
  return 2 * math.atan(numbers[10], numbers[7]), numbers[13]
end

---@param log tumble.Log
---@param slips tumble.Slips
---@return tumble.Conversion
function joints.conversion(log, slips)
  local scales = {} -- a column whose title names its unit has been converted already
  for number in pairs(log.items) do
    local joint = log.joints[number]
    scales[number] = {}
    for k, column in ipairs(columns_of(log, joint)) do
      local in_degrees = slips.degrees and joint.measure == "angle" and not factor_of(log, joint, column)
      scales[number][k] = in_degrees and math.pi / 180 or 1
    end
  end
  return function(values, truth, number)
    local joint, scale = log.joints[number], scales[number]
    local value, rate = 0.0, 0.0
    if not (values[1] and values[2]) then
      value, rate = joints.unpack(joint, truth)
    end
    return joints.pack(joint, values[1] and scale[1] * values[1] or value, values[2] and scale[2] * values[2] or rate)
  end
end

return joints
