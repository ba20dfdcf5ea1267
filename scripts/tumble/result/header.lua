-- What every result says besides its measurements: the problem, how to repeat it, and on what machine it ran.
local cases = require "tumble.measure.cases"
local identity = require "tumble.measure.identity"
local input = require "tumble.base.input"
local native = require "tumble.native"
local plain = require "tumble.base.plain"
local scenes = require "tumble.model.scene"
local spelling = require "tumble.base.spelling"
local stand_ins = require "tumble.result.stand_ins"

local header = {}

-- The fields of a study that are not options of their own name.
local APART = { scene = true, methods = true, params = true }

---@return string
local function processor()
  local file <close> = io.open "/proc/cpuinfo"
  return file and (file:read(4096) or ""):match "model name%s*:%s*([^\n]*)" or "unknown"
end

---@param kind string
---@param problem tumble.Request
---@param fields table
---@return string command that does the same, where SCENE.lua stands for a scene that was given as a table
local function command(kind, problem, fields)
  local line = { "tumble", kind, problem.scene and (scenes.source(problem.scene) or "SCENE.lua") }
  ---@param option string
  ---@param text string
  local function add(option, text) table.move({ "--" .. option:gsub("_", "-"), text }, 1, 2, #line + 1, line) end
  local methods = {}
  for i, method in ipairs(fields.methods and fields.methods ~= "all" and problem.methods or {}) do
    methods[i] = spelling.method(method.name, method.options)
    if method.label ~= methods[i] then methods[i] = methods[i] .. ":label=" .. method.label:gsub(",", "\\,") end
  end
  if fields.methods then add("methods", #methods > 0 and table.concat(methods, ",") or "all") end
  for _, name in ipairs(input.keys(fields)) do
    for _, key in ipairs(name == "vary" and input.keys(fields.vary) or {}) do
      local values = {}
      for i, value in ipairs(fields.vary[key]) do
        values[i] = cases.spell(value)
      end
      add(name, key .. "=" .. table.concat(values, ","))
    end
    if not APART[name] and name ~= "vary" then add(name, spelling.value(plain(fields[name]), ",")) end
  end
  for _, name in ipairs(input.keys(fields.params or {})) do
    add("set", name .. "=" .. spelling.value(plain(fields.params[name]), ","))
  end
  return spelling.command(line)
end

---Starts a result. A study adds the sentences that its runs call for to `cautions`.
---@param result tumble.Result
---@param problem tumble.Request with or without a scene
---@param fields table the study's arguments as given, each of which is spelled as the option of its name
function header.begin(result, problem, fields)
  result.command, result.warnings, result.cautions = command(result.kind, problem, fields), {}, {}
  result.provenance =
    { version = native.version, cpu = processor(), simd = native.simd, threads = 1, compiler = native.compiler }
  local scene = problem.scene
  if not scene then return end
  result.scene, result.about, result.source = scene.name or "scene", scene.summary, scenes.source(scene)
  result.duration, result.params, result.seed = problem.duration, plain(problem.params), problem.seed
end

---Notes what tells the problem from any other, and where a method doesn't stand for its engine.
---@param result tumble.Result
---@param problem tumble.Request
---@param truth tumble.Truth of the whole duration or of its start
function header.identify(result, problem, truth)
  result.fingerprint, result.identity = identity.fingerprint(truth), identity.whole(problem, truth)
  local world = truth:cursor()(0)
  local mjcf = native.own(world, "read", "read it").mjcf
  result.provenance.mujoco = mjcf and mjcf.compiler or nil
  local cautions = stand_ins.warnings(problem.methods or {}, world)
  table.move(cautions, 1, #cautions, #result.cautions + 1, result.cautions)
end

---Notes the reference that errors are measured against. Its `error`, which is the floor too, may still rise.
---@param result tumble.Judged
---@param problem tumble.Request
---@param truth tumble.Truth
function header.reference(result, problem, truth)
  result.over, result.quantity = problem.over, truth.turns and "orientation" or "position"
  result.scale, result.extent, result.span, result.reach = truth.scale, truth.extent, truth.span, truth.reach
  result.reference, result.floor, result.tick = truth.summary, truth.floor, truth.tick
end

return header
