---@meta
-- Robots from URDF and MJCF files.

---@class tumble
local tumble = {}

---@class tumble.World
local world = {}

---@class tumble.RobotFields
---@field file string a URDF or MJCF file
---@field floating? boolean whether the root is a free body; by default it is fixed to the world
---@field position? tumble.Vector of the root link's origin
---@field orientation? tumble.Orientation of the root link
---@field start? table<string, { value: number?, rate: number? }> by joint; others start at 0 or the nearest limit
---@field keyframe? string|integer of an MJCF file, to start from
---@field limits? boolean false leaves out the file's limits
---@field mimic? boolean false lets its mimic joints move freely
---@field damping? number multiplies the file's damping; 1 by default
---@field friction? number multiplies the file's dry friction; 1 by default
---@field armature? number|table<string, number> the rotors' inertias, in place of the file's
---@field ground? boolean|{ friction: number?, restitution: number? } lets the links touch the plane z = 0
---@field ignore? string[] what the file has that is not simulated, and may be left out
---@field repair? boolean gives each moving link whose inertia no real body has the nearest valid one
---@field packages? table<string, string> the folder of each package://NAME, for meshes

---A link of a robot. Its fields follow the motion, and are read-only.
---@class tumble.Link
---@field name string
---@field origin tumble.Vec of its own frame, in the world
---@field orientation tumble.Quat of that frame
---@field body? tumble.Body shared by links on fixed joints; nil for a link that is fixed to the world

---What add_robot added.
---@class tumble.Robot
---@field name string
---@field links table<string, tumble.Link>
---@field joints table<string, tumble.Joint> all but the fixed and the floating ones
---@field bodies tumble.Body[] each after its parent
---@field contacts tumble.Contact[] of its links with the ground

---Adds the bodies and joints of a robot's file. Its limits, damping, friction, rotors and mimic joints are simulated.
---@param fields tumble.RobotFields
---@return tumble.Robot
function world:add_robot(fields) end

---@class tumble.AuditedLink
---@field name string
---@field mass number
---@field moments number[] the principal ones, ascending
---@field problems string[]
---@field compared boolean whether it has geometry that could be read, to compare its inertia with

---@class tumble.Audit
---@field file string
---@field name string the robot's
---@field links tumble.AuditedLink[] each after its parent

---Finds the links of a robot's file whose inertia no real body has, or is far from what their geometry gives.
---@param file string
---@param options? { packages: table<string, string>? }
---@return tumble.Audit
function tumble.audit(file, options) end
