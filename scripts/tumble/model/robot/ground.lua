-- A robot's links on the ground: a rigid contact between each link's collision geometry and each plane.
local attempt = require "tumble.base.attempt"
local geometry = require "tumble.model.robot.geometry"
local input = require "tumble.base.input"
local native = require "tumble.native"

local ground = {}

local FLOOR = { point = native.vec(0, 0, 0), normal = native.vec(0, 0, 1) }

-- MuJoCo's default, and about that of rubber on concrete.
local FRICTION = 1

---@class tumble.GroundPair
---@field link tumble.RobotLink
---@field part tumble.RobotPart
---@field shape tumble.Shape in the part's frame
---@field plane tumble.RobotPlane
---@field friction number
---@field restitution number

---A scene is built for each run, and its meshes are read once.
---@type table<tumble.RobotLink, table<string, tumble.Shape>>
local colliders = setmetatable({}, { __mode = "k" })

---@param link tumble.RobotLink
---@param plane tumble.RobotPlane
---@param friction number? in place of the file's
---@return { friction: number, pieces: tumble.RobotGeometry[], key: string }[] groups of the pieces with one friction
local function groups_of(link, plane, friction)
  local groups, group_of = {}, {}
  for i, piece in ipairs(link.collision) do
    local own = plane == FLOOR and FRICTION or piece.frictions[plane]
    if own then
      own = (friction or own) + 0.0
      if not group_of[own] then
        group_of[own] = { friction = own, pieces = {}, key = "" }
        table.insert(groups, group_of[own])
      end
      table.insert(group_of[own].pieces, piece)
      group_of[own].key = group_of[own].key .. " " .. i
    end
  end
  return groups
end

---@param given any
---@return { friction: number?, restitution: number? }?
local function law_of(given)
  if type(given) == "boolean" then return given and {} or nil end
  if type(given) ~= "table" then
    input.refuse("add_robot: ground must be a boolean or { friction =, restitution = }, got %s", input.show(given))
  end
  for name, value in pairs(input.fields("add_robot: ground", given, { "friction", "restitution" })) do
    input.finite("add_robot: ground." .. name, value)
  end
  return given
end

---@param description tumble.Description
---@param plan tumble.RobotPlan
---@param given any the field `ground`
---@param unsimulated tumble.Unsimulated[] gets the geometry that can't be read
---@return tumble.GroundPair[]? ground_pairs nil without a ground
function ground.plan(description, plan, given, unsimulated)
  if given == nil then given = description.has_ground or false end
  local law, ground_pairs = law_of(given), {}
  if not law then return nil end
  local function add(part, link, pose, plane)
    colliders[link] = colliders[link] or {}
    for _, group in ipairs(groups_of(link, plane, law.friction)) do
      local shape, why = colliders[link][group.key], nil ---@type tumble.Shape?, any
      if not shape then
        shape, why = geometry.assemble(group.pieces, pose, plan.search)
      end
      colliders[link][group.key] = shape
      if shape then
        local pair = { link = link, part = part, shape = shape, plane = plane }
        pair.friction, pair.restitution = group.friction, law.restitution or 0
        table.insert(ground_pairs, pair)
      else
        local what = ("the collision geometry of link %s (%s)"):format(input.show(link.name), why)
        table.insert(unsimulated, { name = "collision", place = link.place, what = what })
      end
    end
  end
  for i = plan.grounded and 2 or 1, #plan.parts do
    local part = plan.parts[i]
    for k, link in ipairs(part.links) do
      for _, plane in ipairs(description.has_ground and description.planes or { FLOOR }) do
        add(part, link, part.poses[k], plane)
      end
    end
  end
  return ground_pairs
end

---@param pair tumble.GroundPair
---@param body tumble.Body
---@return number distance negative in overlap
local function distance_of(pair, body)
  local normal, least = body.orientation:conjugate() * pair.plane.normal, math.huge
  for _, ellipsoid in ipairs(native.shape_ellipsoids(pair.shape)) do
    local own, radii = ellipsoid.axes:transpose() * normal, ellipsoid.radii
    local reach = native.vec(own.x * radii.x, own.y * radii.y, own.z * radii.z):norm()
    least = math.min(least, ellipsoid.center:dot(normal) - reach)
  end
  return least + pair.plane.normal:dot(body:point { 0, 0, 0 } - pair.plane.point)
end

---Moves all that floats along the first plane's normal, until its lowest point is at a height above that plane.
---@param plan tumble.RobotPlan
---@param links table<tumble.RobotLink, tumble.Link>
---@param height number
---@param only_up boolean whether to leave a robot that overlaps nothing
function ground.lift(plan, links, height, only_up)
  local floats, least, plane = {}, math.huge, plan.ground_pairs[1] and plan.ground_pairs[1].plane
  for _, part in ipairs(plan.parts) do
    floats[part] = floats[part.parent] or part.joint and part.joint.type == "floating" or not plan.grounded
  end
  for _, pair in ipairs(plan.ground_pairs) do
    if floats[pair.part] and pair.plane == plane then
      least = math.min(least, distance_of(pair, assert(links[pair.link].body)))
    end
  end
  if least == math.huge or only_up and least >= 0 then return end
  for _, part in ipairs(plan.parts) do
    local body = floats[part] and links[part.links[1]].body
    if body then body.position = body.position + (height - least) * plane.normal end
  end
end

---@param world tumble.World
---@param ground_pairs tumble.GroundPair[]
---@param links table<tumble.RobotLink, tumble.Link>
---@return tumble.Contact[]
function ground.add(world, ground_pairs, links)
  local contacts, rigid = {}, require("tumble.model.contacts").makers().rigid
  for i, pair in ipairs(ground_pairs) do
    local contact = rigid {
      name = pair.link.name,
      a = links[pair.link].body,
      shape = pair.shape,
      plane = pair.plane,
      friction = pair.friction,
      restitution = pair.restitution,
    }
    local added, outcome = attempt(world.add_contact, world, contact)
    if not added then
      local link = pair.link
      input.refuse(
        "%s: link %s cannot start on the ground (%s)",
        link.place,
        input.show(link.name),
        input.reason(outcome)
      )
    end
    contacts[i] = outcome
  end
  return contacts
end

return ground
