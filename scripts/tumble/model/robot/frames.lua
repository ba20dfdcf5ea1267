-- Poses, and the rigid parts of a robot: links on fixed joints move as one.
local inertial = require "tumble.model.robot.inertial"
local native = require "tumble.native"

local frames = {}

---@type tumble.Pose
frames.IDENTITY = { position = native.vec(0, 0, 0), orientation = native.quat(1, 0, 0, 0) }

---@param position number[]
---@param orientation number[] w, x, y and z
---@return tumble.Pose
function frames.pose(position, orientation)
  return { position = native.vec(position), orientation = native.quat(table.unpack(orientation)):unit() }
end

---@param outer tumble.Pose
---@param inner tumble.Pose in the frame of `outer`
---@return tumble.Pose
function frames.compose(outer, inner)
  return {
    position = outer.position + outer.orientation * inner.position,
    orientation = (outer.orientation * inner.orientation):unit(),
  }
end

---@param pose tumble.Pose
---@return tumble.Pose
function frames.inverse(pose)
  local back = pose.orientation:conjugate()
  return { position = -(back * pose.position), orientation = back }
end

---@param anchor tumble.Vec
---@param turn tumble.Quat
---@return tumble.Pose
function frames.turn_about(anchor, turn) return { position = anchor - turn * anchor, orientation = turn } end

---@param joint tumble.RobotJoint with a value
---@param value number
---@return tumble.Pose pose of its child, relative to that at the value 0
function frames.motion(joint, value)
  if joint.type == "prismatic" then
    return { position = value * joint.axis, orientation = frames.IDENTITY.orientation }
  end
  return frames.turn_about(joint.anchor or frames.IDENTITY.position, native.quat.exp(value * joint.axis))
end

---Links that fixed joints hold together. Its frame is that of the first.
---@class tumble.RobotPart
---@field links tumble.RobotLink[]
---@field poses tumble.Pose[] of each link in the part
---@field parent? tumble.RobotPart
---@field joint? tumble.RobotJoint to that
---@field placement tumble.Pose of the part in its parent, where the joint's value is 0
---@field inertial tumble.Inertial
---@field degenerate? boolean it moves, and lacks a mass or a moment

---@param description tumble.Description
---@return tumble.RobotPart[] parts each after its parent
---@return number size the longest way from the root along the joints to a centre of mass, or else 1
function frames.parts(description)
  local parts, part_of, pose_of = {}, {}, {}
  for _, link in ipairs(description.links) do
    local joint = link.joint
    local part = joint and part_of[joint.parent]
    local pose = joint and frames.compose(pose_of[joint.parent], joint) or frames.IDENTITY
    if not joint or joint.type ~= "fixed" then
      part, pose = { links = {}, poses = {}, parent = part, joint = joint, placement = pose }, frames.IDENTITY
      parts[#parts + 1] = part
    end
    ---@cast part -nil
    part_of[link], pose_of[link] = part, pose
    table.insert(part.links, link)
    table.insert(part.poses, pose)
  end
  local size, reach = 0, {}
  for _, part in ipairs(parts) do
    local placed = {}
    for i, link in ipairs(part.links) do
      placed[i] = inertial.placed(link, part.poses[i])
    end
    part.inertial = inertial.sum(placed)
    reach[part] = (reach[part.parent] or 0) + part.placement.position:norm()
    size = math.max(size, reach[part] + part.inertial.center:norm())
  end
  return parts, size > 0 and size or 1
end

---@param part tumble.RobotPart
---@param size number
---@return string? fault that no real body has
---@return boolean? fatal
---@return tumble.RobotLink link to blame
function frames.fault(part, size)
  for _, link in ipairs(part.links) do
    if link.mass < 0 then return inertial.fault(link, size), true, link end
  end
  local fault, fatal = inertial.fault(part.inertial, size)
  for _, link in ipairs(fault and part.links or {}) do
    local own = link.mass > 0 and inertial.fault(link, size)
    if own then return own, fatal, link end
  end
  return fault, fatal, part.links[1]
end

return frames
