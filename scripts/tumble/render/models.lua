-- What the replay draws of a world: each body's shape, or else a stand-in, and its joints, springs and planes.
local forces = require "tumble.model.forces"
local geometry = require "tumble.model.robot.geometry"
local native = require "tumble.native"
local number = require "tumble.base.number"

---@class tumble.Model
---@field radius number of the sphere about its centre that holds it; 0 for a particle
---@field triangles? string in units of the radius
---@field inertia? number[] by rows
---@field at? number[] where scenery stands

---@alias tumble.End { body: integer?, point: number[], strut: boolean? } from a body's centre, or else in the world
---@alias tumble.Fixture { kind: string, a: tumble.End, b: tumble.End, axis: number[]? } the axis is fixed in a

---@class tumble.Models
---@field bodies tumble.Model[]
---@field fixtures tumble.Fixture[]
---@field planes { point: number[], normal: number[] }[] that bodies may touch
---@field scenery? tumble.Model
---@field centre? true something at the origin attracts
---@field up number[]
---@field planar boolean
---@field boxed? true something stands in for some body's shape
---@field unseen string[] forces that have no picture

-- For all bodies together; about 4 MB of page.
local MOST_TRIANGLES = 60000

-- Corners are numbered by their signs along the three axes, as bits.
local FACES = { { 0, 2, 3, 1 }, { 4, 5, 7, 6 }, { 0, 1, 5, 4 }, { 2, 6, 7, 3 }, { 0, 4, 6, 2 }, { 1, 3, 7, 5 } }

-- A bar is this thick, as a share of its length.
local SLENDER = 0.07

---@param triangles number[] gets the box
---@param half number[] its half edges
---@param axes tumble.Mat their directions
---@param middle? tumble.Vec
---@return number[] triangles
local function add_box(triangles, half, axes, middle)
  for _, face in ipairs(FACES) do
    for _, corner in ipairs { face[1], face[2], face[3], face[1], face[3], face[4] } do
      local x, y, z = 2 * (corner & 1) - 1, (corner & 2) - 1, (corner >> 1 & 2) - 1
      local point = axes * native.vec(x * half[1], y * half[2], z * half[3]) + (middle or native.vec(0, 0, 0))
      table.move({ point:unpack() }, 1, 3, #triangles + 1, triangles)
    end
  end
  return triangles
end

---@param direction tumble.Vec
---@return tumble.Mat axes whose first lies along it
local function along(direction)
  local heading = native.quat.axis_angle({ 0, 0, 1 }, math.atan(direction.y, direction.x))
  return (heading * native.quat.axis_angle({ 0, -1, 0 }, math.asin(direction:unit().z))):matrix()
end

---What stands in for a shape. A link, which is held at several points, is a bar to each of them. Any other body is the
---uniform box with its inertia: half edges a, b, c give the moment m (b² + c²) / 3 about the first axis, and so on.
---In a plane only the moment about z counts, so there the box reaches for the point where it is held, if it can.
---@param body tumble.Body
---@param arms tumble.Vec[] from its centre of mass to those points, the longest first
---@param planar boolean
---@param most number a box is shrunk until its half edges are no longer than this, or than its arm
---@return number[] triangles about the centre of mass
local function stand_in(body, arms, planar, most)
  local reach, triangles = arms[1] and arms[1]:norm() or 0, {}
  if arms[2] and (arms[1] - arms[#arms]):norm() > SLENDER * reach then
    for _, arm in ipairs(arms) do
      add_box(triangles, { arm:norm() / 2, SLENDER * reach, SLENDER * reach }, along(arm), arm / 2)
    end
    return triangles
  end
  local diagonal = math.sqrt(3 * body.inertia[3][3] / body.mass)
  if planar and reach > 0.75 * diagonal then
    local long = math.min(reach, diagonal)
    local half = { long, math.max(math.sqrt(diagonal ^ 2 - long ^ 2), SLENDER * long), SLENDER * long }
    return add_box(triangles, half, along(arms[1]))
  end
  local half, moments, axes = {}, native.inertia.principal(body.inertia)
  for i = 1, 3 do
    -- Flat bodies, and moments that no solid has, get a thin plate.
    local excess = math.max(moments[1] + moments[2] + moments[3] - 2 * moments[i], 0.003 * moments[3])
    half[i] = math.sqrt(1.5 * excess / body.mass)
  end
  local shrink = math.min(1, math.max(most, reach) / math.max(table.unpack(half)))
  return add_box(triangles, { shrink * half[1], shrink * half[2], shrink * half[3] }, axes)
end

---Robots' files often give a small link a huge inertia, whose box would hide the rest.
---@param world tumble.World
---@return number most half edge for a robot's link: a share of how far the joints are spread
local function largest_link(world)
  local spread = 0
  for _, joint in ipairs(world.joints) do
    spread = math.max(spread, (joint.at - world.joints[1].at):norm())
  end
  return spread > 0 and spread / 12 or math.huge
end

---@param point number[] from the centre
---@param triangles number[]
---@param center number[]
---@param slack number
---@return boolean whether the point lies outside their bounds
local function outside(point, triangles, center, slack)
  for k = 1, 3 do
    local least, most = math.huge, -math.huge
    for i = k, #triangles, 3 do
      least, most = math.min(least, triangles[i]), math.max(most, triangles[i])
    end
    if point[k] + center[k] < least - slack or point[k] + center[k] > most + slack then return true end
  end
  return false
end

---@param triangles number[]
---@param center number[]
---@return tumble.Model
local function model_of(triangles, center)
  local radius, corners, texts = 0, {}, {}
  for i = 1, #triangles, 3 do
    local corner = native.vec(triangles[i] - center[1], triangles[i + 1] - center[2], triangles[i + 2] - center[3])
    table.insert(corners, corner)
    radius = math.max(radius, corner:norm())
  end
  for i, corner in ipairs(corners) do
    texts[i] = number.format("%.4g %.4g %.4g", (corner / radius):unpack())
  end
  return { radius = radius, triangles = table.concat(texts, " ") }
end

---@param world tumble.World
---@param shown tumble.Body[]
---@param models tumble.Models gets its fixtures, and what it says of forces
local function add_fixtures(world, shown, models)
  local places, unseen = {}, {}
  for i, body in ipairs(shown) do
    places[body] = i
  end
  ---@param body? tumble.Body
  ---@param point tumble.Vec in the world
  ---@return tumble.End
  local function held(body, point)
    local own = body and body.orientation:conjugate() * (point - body.position) or point
    return { body = places[body], point = { own[1], own[2], own[3] } }
  end
  local function add(kind, a, at, b, b_at, axis)
    if not places[a] or b and not places[b] then return end
    axis = axis and { (a.orientation:conjugate() * axis):unpack() }
    table.insert(models.fixtures, { kind = kind, a = held(a, at), b = held(b, b_at), axis = axis })
  end
  for _, body in ipairs(shown) do
    if body.pivot then add("pivot", body, body.pivot.at, nil, body.pivot.at) end
  end
  for _, joint in ipairs(world.joints) do
    add(joint.kind, joint.a, joint.at, joint.b, joint.b_at, joint.axis)
  end
  for _, entry in ipairs(forces.live(native.own(world, "read", "read it"))) do
    local name = entry.force and native.about_force(entry.force) or "a force in Lua"
    if name == "spring" then
      local spring = native.force_fields(entry.force)
      local function point(body, given) return given and body:point(given) or body.position end
      add(name, spring.a, point(spring.a, spring.a_point), spring.b, spring.anchor or point(spring.b, spring.b_point))
    elseif name == "central" then
      models.centre = true
    elseif not unseen[name] then
      unseen[name], models.unseen[#models.unseen + 1] = true, name
    end
  end
end

---@param world tumble.World
---@param models tumble.Models gets its planes
---@return table<tumble.Body, tumble.Shape> shapes that contacts lend to bodies
local function add_planes(world, models)
  local known, shapes = {}, {}
  for _, contact in ipairs(world.contacts) do
    local plane = contact.plane
    local key = plane and number.list(plane.normal:dot(plane.point), plane.normal:unpack())
    if plane and key and not known[key] then
      known[key] = true
      table.insert(models.planes, { point = { plane.point:unpack() }, normal = { plane.normal:unpack() } })
    end
    for _, pair in ipairs(contact.shape and contact.pairs or {}) do
      shapes[pair.a] = contact.shape
    end
  end
  return shapes
end

---@param world tumble.World
---@param shown tumble.Body[] its first bodies
---@return tumble.Models
return function(world, shown)
  local up = world.gravity:norm() > 0 and { (-world.gravity:unit()):unpack() } or { 0, 0, 1 }
  local models, room = { bodies = {}, fixtures = {}, unseen = {}, planar = world.planar, up = up }, MOST_TRIANGLES
  models.planes = {}
  add_fixtures(world, shown, models)
  local lent, largest = add_planes(world, models), largest_link(world)
  for i, body in ipairs(shown) do
    local model, ends, arms = { radius = 0 }, {}, {}
    for _, fixture in ipairs(models.fixtures) do
      for _, side in ipairs { fixture.a, fixture.b } do
        local arm = native.vec(table.unpack(side.point))
        if side.body == i and arm:norm() > 0 then
          ends[#ends + 1], arms[#arms + 1], side.strut = side, arm, true
        end
      end
    end
    table.sort(arms, function(a, b) return a:norm() > b:norm() end)
    if not body.particle then
      local share = math.max(room // (#shown - i + 2), room // 4)
      local of_link = geometry.triangles(body.shape, share)
      local shape = body.shape or lent[body]
      local triangles = of_link or shape and shape:triangles() or {}
      local own = #triangles > 0 and #triangles <= 9 * room
      local center = own and body.shape and body.shape.center or { 0, 0, 0 }
      triangles = own and triangles or stand_in(body, arms, world.planar, of_link and largest or math.huge)
      model = model_of(triangles, center)
      for _, side in ipairs(ends) do
        side.strut = outside(side.point, triangles, center, 0.01 * model.radius) or nil
      end
      model.inertia = {}
      for row = 1, 3 do
        table.move({ body.inertia[row]:unpack() }, 1, 3, 3 * row - 2, model.inertia)
      end
      room, models.boxed = room - #triangles // 9, models.boxed or not own or nil
    end
    models.bodies[i] = model
  end
  local scenery = geometry.scenery(world, math.max(room, MOST_TRIANGLES // 4))
  if scenery[1] then
    local at = { 0, 0, 0 }
    for i, coordinate in ipairs(scenery) do
      at[(i - 1) % 3 + 1] = at[(i - 1) % 3 + 1] + 3 * coordinate / #scenery
    end
    models.scenery = model_of(scenery, at)
    models.scenery.at = at
  end
  return models
end
