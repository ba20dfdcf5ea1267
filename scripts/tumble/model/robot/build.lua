-- Adding a robot to a world: a body for each rigid part, a joint between each and its parent, and the joints that close
-- its loops.
local copy = require "tumble.base.copy"
local descriptions = require "tumble.model.robot.description"
local frames = require "tumble.model.robot.frames"
local geometry = require "tumble.model.robot.geometry"
local native = require "tumble.native"
local new_link = require "tumble.model.robot.link"
local plugins = require "tumble.model.plugins"

local joints, shapes = plugins.makers "joint", plugins.makers "shape"

-- The joint for each type of URDF's that has one.
local KINDS = { revolute = "hinge", continuous = "hinge", prismatic = "slider", planar = "plane", spherical = "ball" }

---@class tumble.Building
---@field world tumble.World
---@field plan tumble.RobotPlan
---@field made tumble.Robot
---@field typical? { mass: number, moment: number }
---@field links table<tumble.RobotLink, tumble.Link>
---@field poses table<tumble.RobotLink, tumble.Pose> in the world, where the values of its mechanism's joints are 0

---@param link tumble.Link
---@return tumble.Pose
local function pose_of(link) return { position = link.origin, orientation = link.orientation } end

---What hangs on a floating joint is a mechanism of its own.
---@param parts tumble.RobotPart[]
---@return tumble.RobotPart[][]
local function mechanisms_of(parts)
  local mechanisms, mechanism_of = {}, {}
  for _, part in ipairs(parts) do
    local free = not part.joint or part.joint.type == "floating"
    if free then mechanisms[#mechanisms + 1] = {} end
    mechanism_of[part] = free and mechanisms[#mechanisms] or mechanism_of[part.parent]
    table.insert(mechanism_of[part], part)
  end
  return mechanisms
end

---@param plan tumble.RobotPlan
---@return { mass: number, moment: number } medians of the parts that have them
local function typical_of(plan)
  local masses, moments = {}, {}
  for _, part in ipairs(plan.parts) do
    local mass, moment = part.inertial.mass, part.inertial.inertia:trace() / 3
    if mass > 0 then table.insert(masses, mass) end
    if moment > 0 then table.insert(moments, moment) end
  end
  table.sort(masses)
  table.sort(moments)
  local mass = masses[#masses // 2 + 1] or 1
  return { mass = mass, moment = moments[#moments // 2 + 1] or mass * (plan.size / 10) ^ 2 }
end

---A link that lacks a mass or moments gets a virtual inertia, which the solver cancels exactly. Only round-off depends
---on the amounts, which are best near those of the other links.
---@param building tumble.Building
---@param part tumble.RobotPart
---@param pose tumble.Pose
---@return tumble.Body
local function add_body(building, part, pose)
  local world, plan, own = building.world, building.plan, part.inertial
  local fields = { position = pose.position, orientation = pose.orientation }
  if own.mass > 0 then
    fields.shape = shapes.custom(own)
    fields.position = pose.position + pose.orientation * fields.shape.center
    geometry.attach(fields.shape, { part = part, pose = frames.IDENTITY, search = plan.search })
  else
    fields.mass, fields.inertia = 0, own.inertia
  end
  if not part.degenerate then return world:add(fields) end
  building.typical = building.typical or typical_of(plan)
  return native.add_link(world, fields, own.mass > 0 and 0 or building.typical.mass, building.typical.moment)
end

---A floating part starts from where its parent has been posed.
---@param building tumble.Building
---@param part tumble.RobotPart
local function add_part(building, part)
  local plan, joint, body = building.plan, part.joint, nil
  local pose = plan.root
  if joint then
    local base = part.parent.links[1]
    pose = joint.type == "floating" and pose_of(building.links[base]) or building.poses[base]
  end
  pose = frames.compose(pose, part.placement)
  local moved = joint and plan.start[joint.name].pose
  if moved then pose = frames.compose(pose, moved) end
  if joint or not plan.grounded then
    body = add_body(building, part, pose)
    table.insert(building.made.bodies, body)
  end
  building.poses[part.links[1]] = pose
  for k, link in ipairs(part.links) do
    building.links[link] = new_link(link.name, body, body and part.poses[k] or frames.compose(pose, part.poses[k]))
    if not link.carrier then building.made.links[link.name] = building.links[link] end
  end
end

---@param building tumble.Building
---@param plan tumble.JointPlan
---@return tumble.Joint
local function add_joint(building, plan)
  local joint, made = plan.joint, building.made.joints
  local pose = building.poses[joint.child]
  local fields = copy(building.plan.start[joint.name].drive or joint.drive or {}) --[[@as table<string, any>]]
  fields.name, fields.a, fields.b = joint.name, building.links[joint.child].body, building.links[joint.parent].body
  fields.at = joint.anchor and pose.position + pose.orientation * joint.anchor or pose.position
  if joint.axis then fields.axis = pose.orientation * joint.axis end
  if descriptions.has_value(joint) then
    fields.damping = plan.damping
    fields.friction = plan.friction > 0 and plan.friction or nil
    fields.armature = plan.armature > 0 and plan.armature or nil
  end
  made[joint.name] = building.world:add_joint(joints[KINDS[joint.type]](fields))
  return made[joint.name]
end

---Adds the parts where every joint's value is 0, and then poses them.
---@param building tumble.Building
---@param mechanism tumble.RobotPart[]
local function add_mechanism(building, mechanism)
  local targets, moves = {}, false
  for _, part in ipairs(mechanism) do
    add_part(building, part)
  end
  for i = 2, #mechanism do
    local name = mechanism[i].joint.name
    local joint, start = add_joint(building, building.plan.joints[name]), building.plan.start[name]
    if start.value then
      targets[joint] = { value = start.value, rate = start.rate }
      moves = moves or start.asked ~= nil or start.value ~= 0 or start.rate ~= 0
    end
  end
  if moves then building.world:assemble(targets) end
end

---A keyframe's velocity at a spherical or a floating joint carries all that hangs on it.
---@param building tumble.Building
local function add_spatial_velocities(building)
  local motions = {}
  for _, part in ipairs(building.plan.parts) do
    local start, link = part.joint and building.plan.start[part.joint.name] or {}, building.links[part.links[1]]
    local motion = motions[part.parent]
    if start.angular_velocity then
      local spin = link.orientation * start.angular_velocity
      local at = link.origin + link.orientation * part.joint.anchor
      local at_origin = link.orientation * start.velocity - spin:cross(at)
      motion = motion and { spin = motion.spin + spin, at_origin = motion.at_origin + at_origin }
        or { spin = spin, at_origin = at_origin }
    end
    motions[part] = motion
    if motion then
      local body = assert(link.body)
      body.velocity = body.velocity + motion.at_origin + motion.spin:cross(body.position)
      body.angular_velocity = body.angular_velocity + motion.spin
    end
  end
end

---A joint holds its bodies as they stand when it is added. So one body is moved to where the loop is closed, and back.
---@param building tumble.Building
---@param closure tumble.Closure
local function add_closure(building, closure)
  local first, second = closure.ends[1], closure.ends[2]
  if not building.links[first.link].body then
    first, second = second, first
  end
  local a, b = building.links[first.link], building.links[second.link]
  local body = a.body
  if not body or body == b.body then return end
  local own, wanted = frames.compose(pose_of(a), first.pose), frames.compose(pose_of(b), second.pose)
  if closure.kind == "ball" then wanted.orientation = own.orientation end
  local kept = { position = body.position, orientation = body.orientation }
  local spin = body.angular_velocity
  local placed = frames.compose(frames.compose(wanted, frames.inverse(own)), kept)
  body.position, body.orientation = placed.position, placed.orientation
  local fields = { name = closure.name, a = body, b = b.body, at = wanted.position }
  building.made.joints[closure.name] = building.world:add_joint(joints[closure.kind](fields))
  body.position, body.orientation = kept.position, kept.orientation
  body.angular_velocity = spin
end

---The joints that `start` names keep their values, and the others give way.
---@param building tumble.Building
local function close_loops(building)
  local targets = {}
  for _, closure in ipairs(building.plan.closures) do
    add_closure(building, closure)
  end
  for name, joint in pairs(building.made.joints) do
    targets[joint] = (building.plan.start[name] or { asked = {} }).asked
  end
  building.world:assemble(targets)
end

---@param world tumble.World
---@param plan tumble.RobotPlan
---@param made tumble.Robot gets what is added
---@return table<tumble.RobotLink, tumble.Link> links
return function(world, plan, made)
  local building = { world = world, plan = plan, made = made, links = {}, poses = {} }
  for _, mechanism in ipairs(mechanisms_of(plan.parts)) do
    add_mechanism(building, mechanism)
  end
  add_spatial_velocities(building)
  for _, part in ipairs(plan.parts) do
    local own = part.joint and plan.joints[part.joint.name]
    if own and own.leader then
      native.set_gear(made.joints[part.joint.name], made.joints[own.leader.joint.name], own.ratio, own.offset)
    end
  end
  if plan.closures[1] then close_loops(building) end
  for name, joint in pairs(made.joints) do
    local own = joint.value and plan.joints[name]
    if own and own.lower > -math.huge then joint.lower = own.lower end
    if own and own.upper < math.huge then joint.upper = own.upper end
  end
  local base = { part = plan.parts[1], pose = plan.root, search = plan.search }
  if plan.grounded then geometry.attach_base(made.bodies[1] and made.bodies[1].shape or world, base) end
  return building.links
end
