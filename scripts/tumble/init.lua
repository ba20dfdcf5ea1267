-- require "tumble". scripts/types/tumble.lua describes it. Start-up time counts, so most parts load on first use.
local input = require "tumble.input"
local native = require "tumble.native"

local kinds = { integrators = "integrator", shapes = "shape", forces = "force" }

---@param module string
---@param name? string of a function in it; by default the module is the function
---@return function
local function deferred(module, name)
  return native.public(function(...)
    local loaded = require(module)
    return (name and loaded[name] or loaded)(...)
  end)
end

local tumble = {
  vec = native.vec,
  mat = native.mat,
  quat = native.quat,
  inertia = native.inertia,
  clock = native.clock,
  world = deferred "tumble.world",
  scene = deferred("tumble.scene", "resolve"),
  compare = deferred "tumble.study.compare",
  drift = deferred "tumble.study.drift",
  advise = deferred "tumble.study.advise",
  load_result = deferred("tumble.result", "load"),
  load = deferred("tumble.plugins", "load"),
  reload = deferred("tumble.plugins", "load"),
  help = deferred "tumble.help",
}

tumble.list = native.public(function(kind)
  input.choice("kind", kind, { "integrators", "shapes", "forces", "scenes" })
  if kind == "scenes" then return require("tumble.scene").list() end
  return require("tumble.plugins").list(kinds[kind])
end)

function tumble.info() return { version = native.version, simd = native.simd, threads = native.threads } end

local tables = {
  shape = function() return require("tumble.plugins").makers "shape" end,
  force = function() return require("tumble.plugins").makers "force" end,
  integrator = function() return (require "tumble.integrator") end,
  paths = function() return (require "tumble.paths") end,
}

local class = {}

function class.__pairs()
  for name in pairs(tables) do
    tumble[name] = tumble[name]
  end
  return next, tumble
end

function class.__index(_, name)
  if not tables[name] then input.refuse("tumble: %s", input.unknown("name", name, input.keys(tumble))) end
  tumble[name] = tables[name]()
  return tumble[name]
end

return setmetatable(tumble, class)
