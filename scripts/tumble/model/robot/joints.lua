-- What each joint of a robot is given: the file's values under the options of add_robot.
local descriptions = require "tumble.model.robot.description"
local input = require "tumble.base.input"

---@class tumble.JointPlan
---@field joint tumble.RobotJoint
---@field damping number
---@field friction number
---@field armature number
---@field lower number perhaps infinite
---@field upper number
---@field leader? tumble.JointPlan
---@field ratio? number
---@field offset? number
---@field driver tumble.JointPlan the first of its train of gears, which is itself unless it has a leader
---@field gain number its value is gain * the driver's + shift
---@field shift number
---@field least? number of a driver: the range in which the whole train is within its limits
---@field most? number

---@param joint tumble.RobotJoint|tumble.RobotLink
---@param format string
---@param ... any
local function warn(joint, format, ...)
  input.warn_once(("%s: joint %s " .. format):format(joint.place, input.show(joint.name), ...))
end

---@param description tumble.Description
---@param given any
---@return fun(joint: tumble.RobotJoint): number
local function armatures(description, given)
  local function checked(name, value)
    if input.finite(name, value) < 0 then input.refuse("%s must not be negative, got %s", name, value) end
    return value
  end
  if given ~= nil and type(given) ~= "table" then
    checked("add_robot: armature", given)
    return function(joint) return descriptions.has_value(joint) and given or math.min(joint.armature, given) end
  end
  for name, value in pairs(given or {}) do
    local joint = description.joints[name]
    if not joint then
      input.refuse("add_robot: armature: %s", input.unknown("joint", name, input.keys(description.joints)))
    end
    if checked("add_robot: armature." .. name, value) > 0 and not descriptions.has_value(joint) then
      input.refuse("add_robot: armature.%s: a %s joint has no value", name, joint.type)
    end
  end
  return function(joint) return given and given[joint.name] or joint.armature end
end

---Exporters write a lower limit above the upper, or two zeros, for "not set".
---@param description tumble.Description
---@param plans table<string, tumble.JointPlan>
---@param quiet? boolean
local function set_limits(description, plans, quiet)
  local unset = {}
  for _, link in ipairs(description.links) do
    local limits = link.joint and link.joint.limits
    if limits and limits[1] == 0 and limits[2] == 0 then
      table.insert(unset, link.joint)
    elseif limits and limits[1] <= limits[2] and limits[1] < math.huge and limits[2] > -math.huge then
      plans[link.joint.name].lower, plans[link.joint.name].upper = limits[1], limits[2]
    end
  end
  if quiet or not unset[1] then return end
  local others = unset[2] and (" (as do %d more)"):format(#unset - 1) or ""
  warn(unset[1], "has 0 for both its limits%s, which is taken to mean that it has none", others)
end

---@param plan tumble.JointPlan
---@param plans table<string, tumble.JointPlan>
---@param options table
local function set_leader(plan, plans, options)
  local joint = plan.joint
  local mimic = joint.mimic --[[@as table]]
  local leader = plans[mimic.leader]
  local problem = not leader and "mimics an " .. input.unknown("joint", mimic.leader, input.keys(plans))
    or not descriptions.has_value(leader.joint) and ("mimics %s, which has no value"):format(input.show(mimic.leader))
  while leader and not problem do
    problem = leader == plan and "mimics itself, or a joint that mimics it"
    leader = leader.leader
  end
  if not problem then
    plan.leader, plan.ratio, plan.offset = plans[mimic.leader], mimic.ratio, mimic.offset
  elseif not options.repair then
    input.refuse("%s: joint %s %s (repair = true sets it free)", joint.place, input.show(joint.name), problem)
  elseif not options.quiet then
    warn(joint, "%s (repaired: it moves freely)", problem)
  end
end

---ROS moves a follower whatever its limits say, so files have some that would jam the gear, such as the leader's own
---with a multiplier of -1.
---@param plan tumble.JointPlan a follower
---@param quiet? boolean
local function narrow_driver(plan, quiet)
  while plan.driver.leader do
    local between = plan.driver
    plan.driver = between.leader
    plan.gain, plan.shift = plan.gain * between.ratio, plan.shift + plan.gain * between.offset
  end
  local driver, from, to = plan.driver, (plan.lower - plan.shift) / plan.gain, (plan.upper - plan.shift) / plan.gain
  local least, most = math.max(driver.least, math.min(from, to)), math.min(driver.most, math.max(from, to))
  if plan.gain ~= 0 and least < most then
    driver.least, driver.most = least, most
    return
  end
  if plan.gain ~= 0 and driver.least < driver.most and not quiet then
    warn(plan.joint, "has limits that would lock %s, which it mimics; it gets none", input.show(driver.joint.name))
  end
  plan.lower, plan.upper = -math.huge, math.huge
end

---@param description tumble.Description
---@param options table `limits`, `mimic`, `damping`, `friction`, `armature` and `repair` of add_robot, and `quiet`
---@return table<string, tumble.JointPlan> plans by name
return function(description, options)
  local plans, ordered, armature_of = {}, {}, armatures(description, options.armature)
  for _, link in ipairs(description.links) do
    local joint = link.joint
    if joint then
      local plan = { joint = joint, lower = -math.huge, upper = math.huge, gain = 1, shift = 0 }
      plan.damping, plan.friction = (options.damping or 1) * joint.damping, (options.friction or 1) * joint.friction
      plan.armature, plan.driver = armature_of(joint), plan
      plans[joint.name], ordered[#ordered + 1] = plan, plan
    end
  end
  if options.limits then set_limits(description, plans, options.quiet) end
  for _, plan in ipairs(ordered) do
    plan.least, plan.most = plan.lower, plan.upper
    if options.mimic and plan.joint.mimic and descriptions.has_value(plan.joint) then
      set_leader(plan, plans, options)
    end
  end
  for _, plan in ipairs(ordered) do
    if plan.leader then narrow_driver(plan, options.quiet) end
  end
  return plans
end
