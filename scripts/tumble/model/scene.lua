-- Scenes: finding, checking and building them.
local file = require "tumble.base.file"
local input = require "tumble.base.input"
local inputs = require "tumble.base.inputs"
local system = require "tumble.modules.system"

local scene = {}

-- stylua: ignore
local fields = {
  "name", "summary", "duration", "drift_duration", "dt", "gravity", "planar", "params", "invariants", "outputs",
  "methods", "build",
}
-- stylua: ignore
local types = {
  name = "string", summary = "string", planar = "boolean", params = "table", invariants = "table", outputs = "table",
  methods = "table",
}
local reserved = { time = true, energy = true, angular_momentum = true, deformation = true }

---The name or path that each loaded scene came from.
---@type table<tumble.Scene, string>
local sources = setmetatable({}, { __mode = "k" })

---@param path string
---@return string
local function stem(path) return (path:match("[^/]*$"):gsub("%.[Ll][Uu][Aa]$", "")) end

---@return table<string, string> paths by name
local function built_in()
  local paths = {}
  for _, path in ipairs(system.glob(require("tumble.base.paths").scripts, "/scenes/*.lua")) do
    paths[stem(path)] = path
  end
  return paths
end

---@param candidate any
---@param what string how messages name it
---@return tumble.Scene
local function check(candidate, what)
  input.fields(what, candidate, fields)
  input.typed(what .. ": build", candidate.build, "function")
  for name, expected in pairs(types) do
    if candidate[name] ~= nil then input.typed(what .. ": " .. name, candidate[name], expected) end
  end
  for _, name in ipairs { "duration", "drift_duration", "dt" } do
    if candidate[name] ~= nil then input.positive(what .. ": " .. name, candidate[name]) end
  end
  for name in pairs(candidate.params or {}) do
    input.typed(what .. ": each name in params", name, "string")
  end
  for _, field in ipairs { "invariants", "outputs" } do
    for name, read in pairs(candidate[field] or {}) do
      input.typed(what .. ": each name in " .. field, name, "string")
      input.typed(what .. ": " .. field .. "." .. name, read, "function")
    end
  end
  for name in pairs(candidate.invariants or {}) do
    if reserved[name] then input.refuse("%s: invariants.%s needs another name; drift uses this one", what, name) end
  end
  return candidate
end

-- What a user's file sees as globals. `tumble` is loaded only if the file uses it.
local global = setmetatable({}, {
  __index = function(_, name) return name == "tumble" and require(name) or _G[name] end,
})

---Runs a user's Lua file, which finds `tumble` loaded and keeps its globals to itself.
---@param path string
---@return any
function scene.run_file(path)
  inputs.add(path)
  local chunk, problem = loadfile(path, "t", setmetatable({}, { __index = global }))
  if not chunk then input.refuse("%s", problem) end
  return (chunk --[[@as function]])()
end

---The reader of robots refuses xacro and SDF by name, which is clearer than Lua's error would be.
---@param path string
---@return boolean
function scene.is_robot(path)
  local extensions = { urdf = true, xml = true, mjcf = true, xacro = true, sdf = true }
  return extensions[file.extension(path)] or false
end

---@param name string of a built-in scene, or a path
---@return string path
function scene.locate(name)
  local paths = built_in()
  if paths[name] then return paths[name] end
  if not name:find "[./]" and not system.stat(name) then
    if system.stat(name .. ".lua") then input.refuse("unknown scene '%s'; did you mean '%s.lua'?", name, name) end
    input.refuse("%s", input.unknown("scene", name, input.keys(paths)))
  end
  return name
end

---@param given tumble.Scene|string a table, a file that returns one, or a built-in scene's name
---@return tumble.Scene
function scene.resolve(given)
  if type(given) == "table" then return check(given, "scene") end
  if type(given) ~= "string" then
    input.refuse("scene must be a table, a file or a built-in scene's name, got %s", input.show(given))
  end
  ---@cast given string
  local path = scene.locate(given)
  local loaded = scene.is_robot(path) and require "tumble.model.robot.scene"(path) or scene.run_file(path)
  if type(loaded) ~= "table" then input.refuse("%s must return a scene's table, got %s", given, input.show(loaded)) end
  check(loaded, given)
  loaded.name = loaded.name or stem(given)
  sources[loaded] = given
  return loaded
end

---@param resolved tumble.Scene
---@return string? source the name or path that it was loaded from
function scene.source(resolved) return sources[resolved] end

---@return { name: string, summary: string }[]
function scene.list()
  local records = {}
  for i, name in ipairs(input.keys(built_in())) do
    records[i] = { name = name, summary = scene.resolve(name).summary }
  end
  return records
end

---Copies plain tables all the way down; values and other objects are shared.
---@param value any
---@param copies table<table, table> those made so far, in case a table holds itself
---@return any
local function copy(value, copies)
  if type(value) ~= "table" or getmetatable(value) then return value end
  if not copies[value] then
    copies[value] = {}
    for key, item in pairs(value) do
      copies[value][key] = copy(item, copies)
    end
  end
  return copies[value]
end

---@param resolved tumble.Scene
---@param changes? table<string, any>
---@return table<string, any> params a fresh copy of the defaults, with the changes
function scene.params(resolved, changes)
  local params = {}
  for name, default in pairs(resolved.params or {}) do
    params[name] = default
  end
  for name, value in pairs(changes == nil and {} or input.typed("params", changes, "table")) do
    if params[name] == nil then input.refuse("params: %s", input.unknown("parameter", name, input.keys(params))) end
    if type(value) == "number" then input.finite("params." .. name, value) end
    params[name] = value
  end
  return copy(params, {})
end

---Builds a scene afresh, after seeding Lua's random numbers.
---@param resolved tumble.Scene
---@param method any
---@param changes? table<string, any> to the scene's params
---@param seed? integer
---@return table world
function scene.build(resolved, method, changes, seed)
  local world =
    require "tumble.model.world" { integrator = method, gravity = resolved.gravity, planar = resolved.planar }
  math.randomseed(seed or 1)
  resolved.build(world, scene.params(resolved, changes))
  if world.time ~= 0 or world.evaluations > 0 then
    input.refuse "the scene's build stepped the world, so it would be another problem for each method"
  end
  return world
end

return scene
