-- What a robot's links look like. Meshes are read only when the ground, the replay or the audit asks.
local attempt = require "tumble.base.attempt"
local copy = require "tumble.base.copy"
local frames = require "tumble.model.robot.frames"
local input = require "tumble.base.input"
local inputs = require "tumble.base.inputs"
local system = require "tumble.modules.system"

local shapes = require("tumble.model.plugins").makers "shape"

local geometry = {}

---Where a robot's meshes are looked for.
---@alias tumble.MeshSearch { path: string, packages: table<string, string> }

---@alias tumble.Appearance { part: tumble.RobotPart, pose: tumble.Pose, search: tumble.MeshSearch }

---By a body's shape.
---@type table<tumble.Shape, tumble.Appearance>
local appearances = setmetatable({}, { __mode = "k" })

---What is fixed to the world. A base comes and goes with its robot's first body, under whose shape it is kept; that of
---a robot without bodies is kept under the world.
---@type table<tumble.Shape|tumble.World, tumble.Appearance[]>
local bases = setmetatable({}, { __mode = "k" })

---@param packages any
---@param path string of the robot's file
---@return tumble.MeshSearch
function geometry.search(packages, path)
  local folders = {}
  for name, folder in pairs(input.typed("packages", packages == nil and {} or packages, "table")) do
    input.typed("each name in packages", name, "string")
    folders[name] = input.typed("packages." .. name, folder, "string")
  end
  return { path = path, packages = folders }
end

---@param path string
---@return string
local function folder_of(path) return path:match "^(.*)/" or "." end

---A package is where `packages` says, or in or at an entry of ROS_PACKAGE_PATH, or else around the URDF file.
---@param name string as the file has it
---@param search tumble.MeshSearch
---@return string? path
local function locate(name, search)
  local package, rest = name:match "^package://([^/]+)/(.*)"
  local candidates = {}
  if not package then
    name = name:gsub("^file://", "")
    candidates[1] = name:find "^/" and name or folder_of(search.path) .. "/" .. name
  elseif search.packages[package] then
    candidates[1] = search.packages[package] .. "/" .. rest
  else
    for entry in (os.getenv "ROS_PACKAGE_PATH" or ""):gmatch "[^:]+" do
      table.insert(candidates, ("%s/%s/%s"):format(entry, package, rest))
      if entry:match "([^/]*)/*$" == package then table.insert(candidates, entry .. "/" .. rest) end
    end
    local folder = system.realpath(search.path) or ""
    while folder:find "/" do
      folder = folder_of(folder)
      table.insert(candidates, ("%s/%s/%s"):format(folder, package, rest))
    end
  end
  for _, path in ipairs(candidates) do
    if system.stat(path) == "file" then return path end
  end
end

---A mesh is taken as a thin shell, since few that are made to be looked at are closed.
---@param piece tumble.RobotGeometry
---@param search tumble.MeshSearch
---@return tumble.Shape? shape of unit mass
---@return string? why not
local function shape_of(piece, search)
  if not piece.kind then return nil, "it is no box, sphere, cylinder, capsule or mesh" end
  local fields = copy(piece.fields)
  fields.mass = not fields.masses and 1 or nil
  if piece.kind == "mesh" then
    fields.file, fields.shell = locate(fields.file, search), true
    if not fields.file then return nil, ("the mesh %s is not found"):format(input.show(piece.fields.file)) end
    inputs.add(fields.file)
  end
  local made, shape = attempt(function() return shapes[piece.kind](fields) end)
  if made then return shape end
  return nil, input.reason(shape)
end

---@param pieces tumble.RobotGeometry[]
---@param pose tumble.Pose of their link
---@param search tumble.MeshSearch
---@return tumble.Shape? whole nil unless there are some, and all can be read
---@return { shape: tumble.Shape, position: tumble.Vec, orientation: tumble.Quat }[]|string|nil parts or why not
function geometry.assemble(pieces, pose, search)
  local parts = {}
  for i, piece in ipairs(pieces) do
    local shape, why = shape_of(piece, search)
    if not shape then return nil, why end
    local placed = frames.compose(pose, piece)
    parts[i] = { shape = shape, position = placed.position, orientation = placed.orientation }
  end
  return parts[1] and shapes.compound { parts = parts }, parts
end

---@param shape tumble.Shape
---@param appearance tumble.Appearance
function geometry.attach(shape, appearance) appearances[shape] = appearance end

---@param owner tumble.Shape|tumble.World
---@param appearance tumble.Appearance
function geometry.attach_base(owner, appearance)
  bases[owner] = bases[owner] or {}
  table.insert(bases[owner], appearance)
end

---@param pieces tumble.RobotGeometry[]
---@param pose tumble.Pose of their link
---@param search tumble.MeshSearch
---@return number[]? triangles nil unless there are some pieces, and all can be read
local function surface_of(pieces, pose, search)
  local triangles = {}
  for _, piece in ipairs(pieces) do
    local shape = not piece.corners and geometry.assemble({ piece }, pose, search)
    if not (shape or piece.corners) then return nil end
    local own, placed = shape and shape:triangles() or {}, frames.compose(pose, piece)
    for i, corner in ipairs(piece.corners or {}) do
      own[3 * i - 2], own[3 * i - 1], own[3 * i] = (placed.position + placed.orientation * corner):unpack()
    end
    table.move(own, 1, #own, #triangles + 1, triangles)
  end
  return pieces[1] and triangles
end

---Each link shows its visual geometry, or else its collision geometry.
---@param shown tumble.Appearance[]
---@param most? number of triangles
---@return number[] triangles
local function drawn(shown, most)
  local triangles = {}
  for _, appearance in ipairs(shown) do
    for i, link in ipairs(appearance.part.links) do
      local pose = frames.compose(appearance.pose, appearance.part.poses[i])
      for _, pieces in ipairs { link.visual, link.collision } do
        local own = surface_of(pieces, pose, appearance.search)
        if own and #triangles + #own <= 9 * (most or math.huge) then
          table.move(own, 1, #own, #triangles + 1, triangles)
          break
        end
      end
    end
  end
  return triangles
end

---@param shape tumble.Shape? of a body
---@param most? number of triangles
---@return number[]? triangles in the shape's axes; nil if it is not a robot's, and none if no geometry can be read
function geometry.triangles(shape, most) return appearances[shape] and drawn({ appearances[shape] }, most) end

---@param world tumble.World
---@param most? number of triangles
---@return number[] triangles of the links that are fixed to the world, in its axes
function geometry.scenery(world, most)
  local shown = { table.unpack(bases[world] or {}) }
  for _, body in ipairs(world.bodies) do
    shown[#shown + 1] = bases[body.shape] and bases[body.shape][1]
  end
  return drawn(shown, most)
end

return geometry
