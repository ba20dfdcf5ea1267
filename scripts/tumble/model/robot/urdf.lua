-- A URDF file as a description. The format is that of wiki.ros.org/urdf/XML, with the quaternions of version 1.1.
local attempt = require "tumble.base.attempt"
local elements = require "tumble.model.robot.elements"
local input = require "tumble.base.input"
local native = require "tumble.native"
local warn_of_misspellings = require "tumble.model.robot.vocabulary"
local xml = require "tumble.model.robot.xml"

local all, first, numbers, origin = elements.all, elements.first, elements.numbers, elements.origin
local refuse, text, vec = elements.refuse, elements.text, native.vec

-- Whether each type has an axis. "spherical" is Bullet's addition to the format.
local TYPES = {
  revolute = true,
  continuous = true,
  prismatic = true,
  planar = true,
  fixed = false,
  floating = false,
  spherical = false,
}

---@param element tumble.XmlElement
---@return table fields
local function round(element)
  local radius, height = numbers(element, "radius", 1), numbers(element, "length", 1)
  return { radius = radius, height = height }
end

---@type table<string, fun(element: tumble.XmlElement): table>
local GEOMETRIES = {
  box = function(element) return { size = { numbers(element, "size", 3) } } end,
  sphere = function(element) return { radius = numbers(element, "radius", 1) } end,
  cylinder = round,
  capsule = round,
  mesh = function(element) return { file = text(element, "filename"), scale = { numbers(element, "scale", 3, 1) } } end,
}

---@param element tumble.XmlElement a visual or a collision
---@return tumble.RobotGeometry
local function read_geometry(element)
  local piece, solid = origin(element), assert(first(element, "geometry"))[1]
  ---@cast piece tumble.RobotGeometry
  piece.kind, piece.fields = solid.tag, GEOMETRIES[solid.tag](solid)
  return piece
end

---Geometry moves nothing, so a fault in it refuses no file.
---@param link tumble.XmlElement
---@param tag string
---@return tumble.RobotGeometry[]
local function geometries(link, tag)
  local pieces = {}
  for i, element in ipairs(all(link, tag)) do
    local read, piece = attempt(read_geometry, element)
    pieces[i] = read and piece or {}
  end
  return pieces
end

---@param element tumble.XmlElement
---@return tumble.RobotLink
local function read_link(element)
  local inertial = first(element, "inertial")
  local pose, mass, tensor = origin(inertial), first(inertial, "mass"), first(inertial, "inertia")
  local function moment(name) return tensor and numbers(tensor, name, 1) or 0 end
  local xy, xz, yz = numbers(tensor, "ixy", 1, 0), numbers(tensor, "ixz", 1, 0), numbers(tensor, "iyz", 1, 0)
  local inertia = { { moment "ixx", xy, xz }, { xy, moment "iyy", yz }, { xz, yz, moment "izz" } }
  return {
    name = text(element, "name"),
    place = element.place,
    mass = mass and numbers(mass, "value", 1) or 0.0,
    center = pose.position,
    inertia = native.inertia.rotate(inertia, pose.orientation),
    visual = geometries(element, "visual"),
    collision = geometries(element, "collision"),
    children = {},
  }
end

---@param element tumble.XmlElement
---@param links table<string, tumble.RobotLink>
---@return tumble.RobotJoint
local function read_joint(element, links)
  local joint = origin(element) --[[@as tumble.RobotJoint]]
  joint.name, joint.place, joint.type = text(element, "name"), element.place, text(element, "type")
  local function wrong(at, problem) refuse(at, "joint %s: %s", input.show(joint.name), problem) end
  if TYPES[joint.type] == nil then wrong(element, input.unknown("type", joint.type, input.keys(TYPES))) end
  for _, role in ipairs { "parent", "child" } do
    local named = first(element, role) or wrong(element, ("it has no <%s>"):format(role))
    ---@cast named -nil
    local name = text(named, "link")
    joint[role] = links[name] or wrong(named, input.unknown("link", name, input.keys(links)))
  end
  joint.damping, joint.friction, joint.armature = 0, 0, 0
  if joint.type == "fixed" then return joint end

  if TYPES[joint.type] then
    local axis = first(element, "axis")
    local direction = axis and axis.attributes.xyz and vec(numbers(axis, "xyz", 3)) or vec(1, 0, 0)
    if direction:norm() == 0 then wrong(axis, "its axis is zero") end
    joint.axis = direction:unit()
  end
  local dynamics, limit = first(element, "dynamics"), first(element, "limit")
  for _, name in ipairs { "damping", "friction" } do
    joint[name] = numbers(dynamics, name, 1, 0)
    if joint[name] < 0 then wrong(dynamics, ("its %s is negative"):format(name)) end
  end
  if limit and (joint.type == "revolute" or joint.type == "prismatic") then
    joint.limits = { elements.limit(limit, "lower"), elements.limit(limit, "upper") }
  end
  local mimic = first(element, "mimic") or first(element, "drake:mimic")
  if mimic then
    joint.mimic = {
      leader = text(mimic, "joint"),
      ratio = numbers(mimic, "multiplier", 1, 1),
      offset = numbers(mimic, "offset", 1, 0),
    }
  end
  return joint
end

---Drake gives an actuator's rotor in its transmission. The joint feels that inertia times the gear ratio squared.
---@param transmission tumble.XmlElement
---@param joints table<string, tumble.RobotJoint>
local function read_rotor(transmission, joints)
  local actuator = first(transmission, "actuator")
  local rotor = first(actuator, "drake:rotor_inertia")
  if not rotor then return end
  local named = first(transmission, "joint") or refuse(transmission, "<transmission> has no <joint>")
  ---@cast named -nil
  local name, inertia = text(named, "name"), numbers(rotor, "value", 1)
  local joint = joints[name] or refuse(named, "%s", input.unknown("joint", name, input.keys(joints)))
  if inertia < 0 then refuse(rotor, "the rotor's inertia is negative") end
  joint.armature = joint.armature + inertia * numbers(first(actuator, "drake:gear_ratio"), "value", 1, 1) ^ 2
end

---Drake's elements of a robot are constraints and forces, but for its filters of collisions. Gazebo's may close a loop
---or add a spring.
---@param root tumble.XmlElement
---@return tumble.Unsimulated[]
local function unsimulated(root)
  local found = {}
  local function note(element, name)
    table.insert(found, { name = name or element.tag, place = element.place, what = ("this <%s>"):format(element.tag) })
  end
  for _, child in ipairs(root) do
    if child.tag == "drake:joint" then refuse(child, "<drake:joint> is not simulated: write it as <joint>s") end
    if child.tag == "loop_joint" or child.tag:find "^drake:" and not child.tag:find "collision_filter" then
      note(child)
    end
    if child.tag == "gazebo" then
      for _, extension in ipairs(child) do
        if extension.tag == "joint" then note(extension, "gazebo:joint") end
        if extension.tag == "springStiffness" then note(extension) end
      end
    end
  end
  return found
end

---@param named table<string, any>
---@param item tumble.RobotLink|tumble.RobotJoint
---@param what string
local function enter(named, item, what)
  local earlier = named[item.name]
  if earlier then refuse(item, "there is a %s %s already, at %s", what, input.show(item.name), earlier.place) end
  named[item.name] = item
end

---@param links tumble.RobotLink[] in the file's order
---@return tumble.RobotLink[] links from the root, depth first
local function walk(links)
  local stack, ordered, reached = {}, {}, {}
  for _, link in ipairs(links) do
    if not link.joint and stack[1] then
      refuse(link, "no joint connects the links %s and %s", input.show(stack[1].name), input.show(link.name))
    end
    if not link.joint then stack[1] = link end
  end
  while stack[1] do
    local link = table.remove(stack)
    ordered[#ordered + 1], reached[link] = link, true
    for i = #link.children, 1, -1 do
      stack[#stack + 1] = link.children[i].child
    end
  end
  for _, link in ipairs(links) do
    if not reached[link] then
      refuse(link, "link %s hangs on a loop of joints; URDF holds trees", input.show(link.name))
    end
  end
  return ordered
end

---@param path string
---@return tumble.Description
return function(path)
  local root = xml.tree(path)
  if root.tag ~= "robot" then refuse(root, "a URDF file holds a <robot>, and this holds <%s>", root.tag) end
  warn_of_misspellings(root)
  local left_out = unsimulated(root)
  local listed, links, joints = {}, {}, {}
  for i, element in ipairs(all(root, "link")) do
    listed[i] = read_link(element)
    enter(links, listed[i], "link")
  end
  if not listed[1] then refuse(root, "the robot has no <link>") end
  for _, element in ipairs(all(root, "joint")) do
    local joint = read_joint(element, links)
    enter(joints, joint, "joint")
    local child = joint.child
    if child.joint then
      local names = input.show(child.joint.name) .. " and " .. input.show(joint.name)
      refuse(joint, "link %s is the child of both %s; URDF holds trees", input.show(child.name), names)
    end
    child.joint = joint
    table.insert(joint.parent.children, joint)
  end
  for _, transmission in ipairs(all(root, "transmission")) do
    read_rotor(transmission, joints)
  end
  return {
    path = path,
    name = root.attributes.name or "",
    links = walk(listed),
    joints = joints,
    unsimulated = left_out,
    closures = {},
    planes = {},
    keyframes = {},
  }
end
