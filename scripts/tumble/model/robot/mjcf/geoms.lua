-- MuJoCo's geoms as the links' geometry, and which of them touch the file's planes.
local frames = require "tumble.model.robot.frames"
local input = require "tumble.base.input"
local native = require "tumble.native"

local pose_of, vec = frames.pose, native.vec

-- By mjtGeom. A size is a half length.
local PLANE, MESH = 0, 7
local SOLIDS = {
  [2] = function(size) return "sphere", { radius = size[1] } end,
  [3] = function(size) return "capsule", { radius = size[1], height = 2 * size[2] } end,
  [4] = function(size) return "ellipsoid", { radii = size } end,
  [5] = function(size) return "cylinder", { radius = size[1], height = 2 * size[2] } end,
  [6] = function(size) return "box", { size = { 2 * size[1], 2 * size[2], 2 * size[3] } } end,
}

---A mesh touches by its convex hull, which MuJoCo finds only for one that may touch.
---@param m table
---@param g integer
---@return tumble.RobotGeometry
local function read_piece(m, g)
  local piece, solid = pose_of(m.geom_pos[g], m.geom_quat[g]), SOLIDS[m.geom_type[g]]
  ---@cast piece tumble.RobotGeometry
  local hull = m.geom_type[g] == MESH and m.hulls[m.geom_dataid[g] + 1]
  piece.frictions = {}
  if solid then
    piece.kind, piece.fields = solid(m.geom_size[g])
  elseif hull then
    local positions, masses, place_of = {}, {}, {}
    piece.kind, piece.fields, piece.corners = "points", { positions = positions, masses = masses }, {}
    for i, vertex in ipairs(hull.vertices) do
      positions[i], masses[i], place_of[hull.ids[i]] = vertex, 1 / #hull.vertices, i
    end
    for i, id in ipairs(hull.corners) do
      piece.corners[i] = vec(positions[place_of[id]])
    end
  end
  return piece
end

---@param m table
---@param g integer a geom on a body that is fixed to the world
---@return tumble.RobotPlane
local function read_plane(m, g)
  local pose, b = pose_of(m.geom_pos[g], m.geom_quat[g]), m.geom_bodyid[g] + 1
  while b > 1 do
    pose, b = frames.compose(pose_of(m.body_pos[b], m.body_quat[b]), pose), m.body_parentid[b] + 1
  end
  return { point = pose.position, normal = pose.orientation * vec(0, 0, 1) }
end

---MuJoCo's rules: a declared pair has its own values. Other geoms touch if the type of one has a bit of the other's
---affinity, and take the values of the one with the higher priority, or else the larger ones.
---@param m table
---@return fun(g: integer, h: integer): { dimension: integer, friction: number, is_uneven: boolean? }?
local function pairing(m)
  local declared, excluded = {}, {}
  local function key(a, b) return math.min(a, b) << 32 | math.max(a, b) end
  for p, dimension in ipairs(m.pair_dim) do
    local friction = m.pair_friction[p]
    declared[key(m.pair_geom1[p] + 1, m.pair_geom2[p] + 1)] =
      { dimension = dimension, friction = friction[1], is_uneven = dimension > 1 and friction[1] ~= friction[2] }
  end
  for _, bodies in ipairs(m.excluded) do
    excluded[key(bodies[1], bodies[2])] = true
  end
  return function(g, h)
    if m.disabled.Contact or m.disabled.Constraint then return nil end
    if declared[key(g, h)] then return declared[key(g, h)] end
    local attracts = m.geom_contype[g] & m.geom_conaffinity[h] | m.geom_contype[h] & m.geom_conaffinity[g]
    if attracts == 0 or excluded[key(m.geom_bodyid[g], m.geom_bodyid[h])] then return nil end
    if m.geom_priority[g] > m.geom_priority[h] then h = g end
    if m.geom_priority[h] > m.geom_priority[g] then g = h end
    return {
      dimension = math.max(m.geom_condim[g], m.geom_condim[h]),
      friction = math.max(m.geom_friction[g][1], m.geom_friction[h][1]),
    }
  end
end

---@param reading tumble.Reading
---@param g integer
---@return string
local function name_of(reading, g)
  local name = reading.model.geoms[g]
  return "geom " .. (name ~= "" and input.show(name) or g - 1)
end

---@param reading tumble.Reading
---@param g integer
local function note_surface(reading, g)
  local m = reading.model
  for _, speed in ipairs(m.geom_surfacevel and m.geom_surfacevel[g] or {}) do
    if speed ~= 0 then reading.note("surfacevel", "the moving surface of " .. name_of(reading, g), true) end
  end
  if m.geom_adhesion and m.geom_adhesion[g] ~= 0 then
    reading.note("adhesion", "the adhesion of " .. name_of(reading, g), true)
  end
end

---@param reading tumble.Reading
return function(reading)
  local m, fixed, planes = reading.model, {}, {}
  local has_joints = {} -- by the root of each tree of bodies. One without any is scenery, such as a table
  for _, body in ipairs(m.jnt_bodyid) do
    has_joints[m.body_rootid[body + 1]] = true
  end
  for g, kind in ipairs(m.geom_type) do
    if kind == PLANE or not has_joints[m.body_rootid[m.geom_bodyid[g] + 1]] then table.insert(fixed, g) end
    planes[g] = kind == PLANE and read_plane(m, g) or nil
  end
  local contact_between, touched = pairing(m), {}
  for g, body in ipairs(m.geom_bodyid) do
    local link, piece = reading.links[body + 1], not planes[g] and read_piece(m, g)
    local moves = m.body_weldid[body + 1] ~= 0 and has_joints[m.body_rootid[body + 1]]
    for _, h in ipairs(piece and moves and fixed or {}) do
      local contact = contact_between(g, h)
      if contact then reading.description.has_ground = true end
      if piece and contact and planes[h] then
        piece.frictions[planes[h]], touched[h] = contact.dimension > 1 and contact.friction or 0, true
        note_surface(reading, g)
        if contact.dimension > 3 or contact.is_uneven then
          reading.note("condim", "the rolling, spinning or uneven friction of " .. name_of(reading, g), true)
        end
      elseif contact then
        reading.note("obstacle", ("contact with %s, which is no plane,"):format(name_of(reading, h)), true)
      end
    end
    if piece and piece.kind then table.insert(link.visual, piece) end
    if piece and (next(piece.frictions) or m.geom_contype[g] | m.geom_conaffinity[g] ~= 0) then
      table.insert(link.collision, piece)
    end
  end
  for _, h in ipairs(fixed) do
    if touched[h] then
      table.insert(reading.description.planes, planes[h])
      note_surface(reading, h)
    end
  end
end
