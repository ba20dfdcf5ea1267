-- A robot's file as a scene: the robot is let go under gravity. A URDF file has no pose of its own, so it is bent.
local attempt = require "tumble.base.attempt"
local copy = require "tumble.base.copy"
local descriptions = require "tumble.model.robot.description"
local input = require "tumble.base.input"
local new_world = require "tumble.model.world"
local plan_joints = require "tumble.model.robot.joints"
local robot = require "tumble.model.robot"
local spelling = require "tumble.base.spelling"
local stiffness = require "tumble.model.robot.stiffness"

-- In radians, to either side in turn. A robot that stands straight would not fall.
local BEND = 0.5

-- A robot that is too stiff for the shortest of these keeps the longest, with the methods below.
local STEPS = { 0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001 }
local STIFF_METHODS = { "radau5", "generalized_alpha", "implicit_euler" }

-- The most for the step times the largest eigenvalue. RK4 is stable up to 2.78; the margin is for later poses.
local STABLE = 1.5

-- A step above LONGEST_UNTRIED gets a trial run, and fails it if a joint's gap exceeds WIDEST_GAP, as when a light link
-- is whipped round. A trial of a shorter step would cost as much as a study.
local LONGEST_UNTRIED, WIDEST_GAP = 0.001, 1e-3

local DURATION, GRAVITY = 1, { 0, 0, -9.81 }

-- The defaults of params that the file, its keyframe or its loops settle, and of joints that mimic others.
local FROM_FILE, FROM_LEADER = "file", "auto"

---@param joint tumble.RobotJoint
---@param side 1|-1
---@return number value the middle of its range, where the bend would leave that
local function bent(joint, side)
  local value, limits = joint.type == "prismatic" and 0.0 or side * BEND, joint.limits
  if not limits or limits[1] >= limits[2] or limits[1] <= value and value <= limits[2] then return value end
  local middle = (limits[1] + limits[2]) / 2
  if math.abs(middle) < math.huge then return middle end
  return middle > 0 and limits[1] + BEND or limits[2] - BEND
end

---@alias tumble.JointParams table<string, { param: string, bend: number? }> by the names of the joints with a value

---@param description tumble.Description
---@return table params with their defaults
---@return tumble.JointParams
local function params_of(description)
  ---@type table<string, any>
  local params = { floating = false, repair = false, limits = true, mimic = true, damping = 1, friction = 1 }
  params.armature, params.ignore, params.ground = 0, "", description.has_ground or false
  params.keyframe = description.keyframes[1] and ""
  local plans = plan_joints(description, { limits = true, mimic = true, repair = true, quiet = true })
  local joints, side, is_one_body = {}, 1, true
  for _, link in ipairs(description.links) do
    local joint = link.joint
    is_one_body = is_one_body and (not joint or joint.type == "fixed")
    if joint and joint.armature > 0 then params.armature = FROM_FILE end
    if joint and descriptions.has_value(joint) then
      -- A joint that is called "damping" still needs a name of its own.
      local param, plan = params[joint.name] == nil and joint.name or "joint:" .. joint.name, plans[joint.name]
      local bend = not description.compiler and math.max(plan.least, math.min(bent(joint, side), plan.most)) or nil
      joints[joint.name] = { param = param, bend = bend }
      params[param] = plan.leader and FROM_LEADER or bend or FROM_FILE
      side = -side
    end
  end
  params.floating = is_one_body and not description.compiler
  return params, joints
end

---A follower whose param is set moves its leader, unless that is set too.
---@param description tumble.Description
---@param given table the scene's params
---@param defaults table
---@param joints tumble.JointParams
---@return table start
local function start_of(description, given, defaults, joints)
  local options = { limits = given.limits, mimic = given.mimic, repair = given.repair, quiet = true }
  local plans, start, placed_by = plan_joints(description, options), {}, {}
  for name, joint in pairs(joints) do
    if given[joint.param] ~= defaults[joint.param] then
      start[name] = { value = input.finite("params." .. joint.param, given[joint.param]) }
      placed_by[plans[name].driver] = name
    end
  end
  for name, joint in pairs(joints) do
    local plan = plans[name]
    if joint.bend and not start[name] and not plan.leader then
      if placed_by[plan] then
        local text = "%s: joint %s starts where its follower %s puts it, and not at its own param"
        input.warn_once(text:format(description.path, input.show(name), input.show(placed_by[plan])))
      else
        start[name] = { value = joint.bend }
      end
    end
  end
  return start
end

---@param description tumble.Description
---@param given table the scene's params
---@param start table
---@return table fields of add_robot
local function fields_of(description, given, start)
  local fields = { start = start, ignore = given.ignore }
  if given.armature ~= FROM_FILE then fields.armature = given.armature end
  for _, name in ipairs { "floating", "repair", "limits", "mimic", "damping", "friction", "ground" } do
    fields[name] = given[name]
  end
  if type(given.ignore) == "string" then
    fields.ignore = given.ignore ~= "" and spelling.split(given.ignore, ",") or {}
  end
  if description.has_ground and given.ground == true then fields.ground = nil end
  fields.keyframe = given.keyframe ~= "" and given.keyframe or nil
  return fields
end

---@param description tumble.Description
---@param fields table those of add_robot
---@param dt number
---@param eventless? boolean whether it must also have no event
---@return boolean
local function holds_together(description, fields, dt, eventless)
  local world = new_world { integrator = "rk4_quat", gravity = GRAVITY }
  local function holds() return world.gap <= WIDEST_GAP and not (eventless and world.events[1]) end
  return attempt(robot.place, world, description, fields, "probe")
    and attempt(world.run, world, { duration = DURATION, dt = dt, every = eventless and 1 or 10, observe = holds })
    and holds()
end

---A robot that needs a repair is judged as repaired. One that can't be built at all says why when the scene is.
---@param description tumble.Description
---@param params table
---@param joints tumble.JointParams
---@return number dt
---@return string[]? methods
local function default_stepping(description, params, joints)
  local given, fields = copy(params), {}
  local function probe(repair)
    given.repair = repair
    fields = fields_of(description, given, start_of(description, given, params, joints))
    fields.ground = false
    local ideal = copy(fields)
    ideal.limits, ideal.friction = false, 0
    return stiffness(description, ideal)
  end
  local built, rate = attempt(probe, false)
  if not built then
    built, rate = attempt(probe, true)
  end
  local steps = description.dt and { description.dt } or STEPS
  if not built then return steps[1] end
  for _, dt in ipairs(steps) do
    local is_trusted = dt <= LONGEST_UNTRIED or description.dt
    if dt * rate <= STABLE and (is_trusted or holds_together(description, fields, dt)) then return dt end
  end
  -- Dampers are no trouble on joints that friction holds still throughout.
  if not description.dt and holds_together(description, fields, steps[1], true) then return steps[1] end
  return steps[1], { table.unpack(STIFF_METHODS) }
end

---@param path string
---@return tumble.Scene
return function(path)
  local description = descriptions.read(path)
  local params, joints = params_of(description)
  local dt, methods = default_stepping(description, params, joints)
  local summary = description.compiler and ("a robot as MuJoCo %s compiles it"):format(description.compiler)
    or "a robot that falls from a bent pose"
  return {
    name = path:match "([^/]*)%.[^./]*$",
    summary = summary .. ", whose links pass through each other",
    duration = DURATION,
    dt = dt,
    methods = methods,
    gravity = description.gravity or { table.unpack(GRAVITY) },
    params = params,
    build = function(world, given)
      local fields = fields_of(description, given, start_of(description, given, params, joints))
      if not robot.place(world, description, fields, "scene").bodies[1] then
        input.refuse("%s: every link is fixed to the world; floating = true sets the robot free", path)
      end
    end,
  }
end
