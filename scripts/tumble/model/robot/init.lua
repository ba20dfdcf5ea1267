-- world:add_robot: from a file's description and the call's fields to a plan, which is then built.
local build = require "tumble.model.robot.build"
local descriptions = require "tumble.model.robot.description"
local frames = require "tumble.model.robot.frames"
local geometry = require "tumble.model.robot.geometry"
local ground = require "tumble.model.robot.ground"
local input = require "tumble.base.input"
local native = require "tumble.native"
local plan_joints = require "tumble.model.robot.joints"
local plan_start = require "tumble.model.robot.start"
local unsimulated = require "tumble.model.robot.unsimulated"
local vet = require "tumble.model.robot.vet"

local robot = {}

-- stylua: ignore
local FIELDS = {
  "file", "floating", "position", "orientation", "start", "keyframe", "limits", "friction", "mimic", "damping",
  "armature", "ground", "ignore", "repair", "packages",
}

-- The height above the ground at which a scene's robot starts, as a share of its length.
local CLEARANCE = 0.01

---@class tumble.RobotPlan
---@field parts tumble.RobotPart[]
---@field size number the robot's length
---@field closures tumble.Closure[]
---@field grounded boolean whether the first part is fixed to the world
---@field root tumble.Pose
---@field joints table<string, tumble.JointPlan>
---@field start table<string, tumble.Start>
---@field ground_pairs? tumble.GroundPair[]
---@field search tumble.MeshSearch
---@field quiet? boolean

---@param fields table
---@param name string
---@param default boolean
---@return boolean
local function flag(fields, name, default)
  if fields[name] == nil then return default end
  return input.typed("add_robot: " .. name, fields[name], "boolean")
end

---@param fields table
---@param name string
---@return number
local function factor(fields, name)
  local value = fields[name] == nil and 1 or input.finite("add_robot: " .. name, fields[name])
  if value < 0 then input.refuse("add_robot: %s must not be negative, got %s", name, value) end
  return value
end

---@param given any
---@return tumble.Vec
local function point(given)
  local flat = type(given) == "table" and rawget(given, 3) == nil and rawget(given, "z") == nil
  if flat then input.refuse("it must have three numbers, got %s", input.show(given)) end
  return native.vec(given)
end

---@param fields table
---@return tumble.Pose
local function root_of(fields)
  ---@return any
  local function value(name, read)
    if fields[name] == nil then return frames.IDENTITY[name] end
    local done, result = pcall(read, fields[name])
    return done and result or input.refuse("add_robot: %s: %s", name, input.reason(result))
  end
  return {
    position = value("position", point),
    orientation = value("orientation", function(given) return native.quat(given):unit() end),
  }
end

---A root without mass that holds only floating joints stands for the world.
---@param parts tumble.RobotPart[]
---@return boolean
local function floats_already(parts)
  local floats = parts[1].inertial.mass == 0 and #parts > 1
  for _, part in ipairs(parts) do
    floats = floats and (part.parent ~= parts[1] or part.joint.type == "floating")
  end
  return floats
end

---@param description tumble.Description
---@param fields table
---@param purpose? "scene"|"probe"
---@return tumble.RobotPlan
local function plan_of(description, fields, purpose)
  local parts, size = frames.parts(description)
  local joints = plan_joints(description, {
    limits = flag(fields, "limits", true),
    mimic = flag(fields, "mimic", true),
    damping = factor(fields, "damping"),
    friction = factor(fields, "friction"),
    armature = fields.armature,
    repair = flag(fields, "repair", false),
    quiet = purpose == "probe",
  })
  ---@type tumble.RobotPlan
  local plan = {
    parts = parts,
    size = size,
    closures = description.closures,
    grounded = not flag(fields, "floating", false) or floats_already(parts),
    root = root_of(fields),
    joints = joints,
    start = plan_start(description, joints, fields),
    search = geometry.search(fields.packages, description.path),
    quiet = purpose == "probe",
  }
  local left_out = table.move(description.unsimulated, 1, #description.unsimulated, 1, {})
  unsimulated.add_valueless(description, joints, left_out)
  plan.ground_pairs = ground.plan(description, plan, fields.ground, left_out)
  if purpose ~= "probe" then unsimulated.refuse(left_out, fields.ignore, plan.ground_pairs ~= nil) end
  if plan.ground_pairs and not plan.ground_pairs[1] and fields.ground then
    input.refuse("%s: no moving link has collision geometry with which to touch the ground", description.path)
  end
  vet.settle(description.path, plan, flag(fields, "repair", false))
  return plan
end

---@param world tumble.World
---@param description tumble.Description
---@param fields table those of add_robot
---@param purpose? "scene"|"probe" a scene's robot is put on its ground; a probe warns of nothing and ignores all
---@return tumble.Robot
function robot.place(world, description, fields, purpose)
  if world.planar then input.refuse "add_robot: a robot needs a world that is not planar" end
  local plan = plan_of(description, fields, purpose)
  local made = { name = description.name, links = {}, joints = {}, bodies = {}, contacts = {} }
  local built, problem = pcall(function()
    local links = build(world, plan, made)
    if not plan.ground_pairs then return end
    if purpose == "scene" then ground.lift(plan, links, CLEARANCE * plan.size, description.has_ground or false) end
    made.contacts = ground.add(world, plan.ground_pairs, links)
  end)
  if built and description.compiler then native.own(world, "read", "read it").mjcf = description end
  if built then return made end
  for _, body in ipairs(made.bodies) do
    world:remove(body)
  end
  error(problem, 0)
end

---@param world tumble.World
---@param fields tumble.RobotFields
---@return tumble.Robot
function robot.add(world, fields)
  native.own(world, "change", "add a robot")
  input.fields("add_robot", fields, FIELDS)
  return robot.place(world, descriptions.read(input.typed("add_robot: file", fields.file, "string")), fields)
end

return robot
