-- Which joints of a tree move no mass. The articulated-body algorithm (Featherstone, Rigid Body Dynamics Algorithms,
-- ch. 7) factorizes the mass matrix, which is positive definite if all its pivots are positive.
--
-- A spatial vector is six numbers, the angular ones first, in the root's axes and about its origin.
local descriptions = require "tumble.model.robot.description"
local frames = require "tumble.model.robot.frames"
local inertial = require "tumble.model.robot.inertial"
local native = require "tumble.native"

local vec = native.vec
local ZERO, AXES = vec(0, 0, 0), { vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1) }

-- A pivot below this share of the masses that it was taken from is a rounded zero.
local ROUNDING = 1e-12

---@param angular tumble.Vec
---@param linear tumble.Vec
---@return number[]
local function spatial(angular, linear) return { angular.x, angular.y, angular.z, linear:unpack() } end

---@param a number[]
---@param b number[]
---@return number
local function dot(a, b) return a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] end

---@param body tumble.Inertial
---@return number[][] columns each the momentum of a unit motion
local function spatial_inertia(body)
  local columns = {}
  for i, axis in ipairs(AXES) do
    local momentum = body.mass * axis:cross(body.center)
    columns[i] = spatial(body.inertia * axis + body.center:cross(momentum), momentum)
    columns[i + 3] = spatial(body.center:cross(body.mass * axis), body.mass * axis)
  end
  return columns
end

---@param rows number[][] gets factor * left[i] * right[j] added to its entry (i, j)
---@param factor number
---@param left number[]
---@param right number[]
local function add_product(rows, factor, left, right)
  for i = 1, 6 do
    for j = 1, 6 do
      rows[i][j] = rows[i][j] + factor * left[i] * right[j]
    end
  end
end

---@param joint tumble.RobotJoint? none for a free root
---@param pose tumble.Pose of its child
---@return number[][] motions that it allows: the columns of its motion subspace
local function motions_of(joint, pose)
  local kind = joint and joint.type or "floating"
  local at = pose.position + pose.orientation * (joint and joint.anchor or ZERO)
  local own = joint and joint.axis and pose.orientation * joint.axis
  local turns, slides = AXES, kind == "floating" and AXES or {}
  if kind == "prismatic" then
    turns, slides = {}, { own }
  elseif own then
    turns = { own }
    if kind == "planar" then
      local across = own:cross(math.abs(own.z) < 0.5 and AXES[3] or AXES[1])
      slides = { across, own:cross(across) }
    end
  end
  local motions = {}
  for i, axis in ipairs(turns) do
    motions[i] = spatial(axis, at:cross(axis))
  end
  for _, axis in ipairs(slides) do
    table.insert(motions, spatial(ZERO, axis))
  end
  return motions
end

---A follower has no freedom of its own, and counts as fixed.
---@param parts tumble.RobotPart[]
---@param size number the robot's length
---@param plan { grounded: boolean, joints: table<string, tumble.JointPlan>, start: table<string, tumble.Start> }
---@return table<tumble.RobotPart, boolean> idle those on a joint that can move while all mass stays still
return function(parts, size, plan)
  local poses, articulated, carried, idle = {}, {}, {}, {}
  for _, part in ipairs(parts) do
    local pose, joint = part.parent and frames.compose(poses[part.parent], part.placement) or part.placement, part.joint
    local value = joint and descriptions.has_value(joint) and (plan.start[joint.name] or {}).value
    poses[part] = joint and value and frames.compose(pose, frames.motion(joint, value)) or pose
    articulated[part], carried[part] = spatial_inertia(inertial.placed(part.inertial, poses[part])), part.inertial.mass
  end
  for k = #parts, plan.grounded and 2 or 1, -1 do
    local part = parts[k]
    local inertia, joint = articulated[part], part.joint and plan.joints[part.joint.name] or {}
    for _, motion in ipairs(joint.leader and {} or motions_of(part.joint, poses[part])) do
      local momentum = {}
      for i = 1, 6 do
        momentum[i] = dot(inertia[i], motion)
      end
      local pivot = dot(motion, momentum) + (joint.armature or 0)
      local turns = motion[1] ~= 0 or motion[2] ~= 0 or motion[3] ~= 0
      if pivot > ROUNDING * carried[part] * (turns and size ^ 2 or 1) then
        add_product(inertia, -1 / pivot, momentum, momentum)
      else
        idle[part] = true
      end
    end
    if part.parent then
      carried[part.parent] = carried[part.parent] + carried[part]
      for i, row in ipairs(articulated[part.parent]) do
        for j = 1, 6 do
          row[j] = row[j] + inertia[i][j]
        end
      end
    end
  end
  return idle
end
