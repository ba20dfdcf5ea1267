-- A robot as plain data, whatever its file: a tree of links and joints.
local file = require "tumble.base.file"

local description = {}

---Where one frame is in another.
---@class tumble.Pose
---@field position tumble.Vec
---@field orientation tumble.Quat

---@class tumble.Inertial
---@field mass number
---@field center tumble.Vec
---@field inertia tumble.Mat about the centre

---@class tumble.RobotGeometry: tumble.Pose
---@field kind? string the name of a shape; nil for one that could not be read
---@field fields table those of that shape; a mesh's `file` is as written
---@field corners? tumble.Vec[] of a hull, three for each face
---@field frictions? table<tumble.RobotPlane, number> against each of the file's planes that it may touch

---@class tumble.RobotLink: tumble.Inertial
---@field name string
---@field place string
---@field visual tumble.RobotGeometry[]
---@field collision tumble.RobotGeometry[]
---@field joint? tumble.RobotJoint to its parent
---@field children tumble.RobotJoint[]
---@field carrier? boolean it is not in the file, and stands between two joints of one body

---Its pose is that of the child in the parent, where its value is 0.
---@class tumble.RobotJoint: tumble.Pose
---@field name string
---@field place string
---@field type string as in URDF
---@field parent tumble.RobotLink
---@field child tumble.RobotLink
---@field axis? tumble.Vec of unit length, in the child's axes
---@field anchor? tumble.Vec in the child's frame, if not at its origin
---@field damping number
---@field friction number
---@field armature number
---@field limits? number[] the lowest and highest value, as written
---@field mimic? { leader: string, ratio: number, offset: number } its value is ratio * the leader's + offset
---@field drive? table<string, number> the fields of its spring and its motor
---@field home? number its value in the pose that the file describes, if not 0

---A joint that closes a loop. It makes two frames, or their origins, coincide.
---@class tumble.Closure
---@field name string
---@field kind "ball"|"weld"
---@field ends { link: tumble.RobotLink, pose: tumble.Pose }[]

---@class tumble.RobotPlane
---@field point tumble.Vec
---@field normal tumble.Vec

---A joint's part of a keyframe. That of a spherical or a floating joint has vectors in the child's axes.
---@class tumble.JointState
---@field value? number
---@field rate? number
---@field drive? table<string, number>
---@field pose? tumble.Pose of its child, relative to the child's pose in the file
---@field velocity? tumble.Vec of the child's origin
---@field angular_velocity? tumble.Vec

---What a file has that would change the motion.
---@class tumble.Unsimulated
---@field name string by which `ignore` names it
---@field place string
---@field what string in a few words
---@field on_ground? boolean it matters only where the links touch the ground

---@class tumble.Description
---@field path string
---@field name string
---@field links tumble.RobotLink[] each after its parent, and otherwise in the order of their joints in the file
---@field joints table<string, tumble.RobotJoint>
---@field closures tumble.Closure[]
---@field planes tumble.RobotPlane[] in the world
---@field has_ground? boolean whether its links may touch anything that is fixed to the world
---@field keyframes { name: string, joints: table<string, tumble.JointState> }[]
---@field unsimulated tumble.Unsimulated[]
---@field gravity? number[]
---@field dt? number
---@field compiler? string the version of MuJoCo, for an MJCF file
---@field settings? string[] those of MuJoCo's that such a file changes, and that are no part of the rigid mechanism

---@class tumble.Own
---@field mjcf? tumble.Description the last robot that the world got from such a file

---@param joint tumble.RobotJoint
---@return boolean
function description.has_value(joint)
  return joint.type == "revolute" or joint.type == "continuous" or joint.type == "prismatic"
end

---Both formats are saved as .xml, so there the first element decides.
---@param path string
---@return tumble.Description
function description.read(path)
  local extension = file.extension(path)
  local is_mjcf = extension == "mjcf" or extension == "xml" and require("tumble.model.robot.xml").root(path) ~= "robot"
  return require(is_mjcf and "tumble.model.robot.mjcf" or "tumble.model.robot.urdf")(path)
end

return description
