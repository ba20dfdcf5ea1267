-- The problem that a study is asked about: a scene with its params and seed, a duration, and the methods.
local entrants = require "tumble.runners.entrants"
local input = require "tumble.base.input"
local scenes = require "tumble.model.scene"
local spelling = require "tumble.base.spelling"

local problems = {}

---@class tumble.Request
---@field scene tumble.Scene
---@field duration number
---@field params table<string, any>
---@field seed integer
---@field methods tumble.Runner[]
---@field over? "end"|"path"
---@field series? boolean each run over the path keeps its errors as they grow
---@field max_seconds? number for any one run, the reference's too
---@field gyroscopic? false the truth is then that of equations without this term
---@field early? number the share of the duration at which its fingerprint takes an early state; 1/32 by default

problems.most_steps = 1e12

-- Two times that differ by this share of their size are one time, typed to the digits that people type.
local SAME = 1e-9

---@param value any
---@param default any
---@return any value or, only where that is nil, the default
function problems.given(value, default)
  if value == nil then return default end
  return value
end

---Checks the arguments that studies of a scene share, and fills in the defaults.
---@param call string
---@param fields any
---@param own string[] the fields beyond scene, duration, params, seed and max_seconds
---@param default_methods? fun(): string[] with this, `methods` is a field too
---@return tumble.Request
function problems.read(call, fields, own, default_methods)
  local valid = { "scene", "duration", "params", "seed", "max_seconds", default_methods and "methods" }
  input.fields(call, fields, table.move(own, 1, #own, #valid + 1, valid))
  local seed = input.whole("seed", problems.given(fields.seed, 1), 0)
  -- A scene's file may draw random numbers as it loads, and may define methods.
  math.randomseed(seed)
  local scene = scenes.resolve(fields.scene)
  local duration = problems.given(fields.duration, scene.duration)
  if duration == nil then input.refuse("%s needs a duration, since the scene has none", call) end
  return {
    scene = scene,
    duration = input.positive("duration", duration),
    params = scenes.params(scene, fields.params),
    seed = seed,
    methods = default_methods and entrants.resolve(problems.given(fields.methods, scene.methods or default_methods()))
      or {},
  }
end

---@param fields table
---@param default "end"|"path"
---@return "end"|"path"
function problems.over(fields, default)
  return input.choice("over", problems.given(fields.over, default), { "end", "path" }) --[[@as "end"|"path"]]
end

---@param name string
---@param given any a positive number or a list of them
---@return number[] numbers descending, each once
function problems.descending(name, given)
  local list, found = type(given) == "table" and given or { given }, {}
  if #list == 0 or #list > spelling.most_steps then
    input.refuse("%s must list from 1 to %d values, got %d", name, spelling.most_steps, #list)
  end
  for key, value in pairs(list) do
    if math.type(key) ~= "integer" then input.refuse("%s is a list, and has no field %s", name, input.show(key)) end
    found[input.positive(list == given and ("%s[%d]"):format(name, key) or name, value)] = true
  end
  local numbers = input.keys(found)
  table.sort(numbers, function(a, b) return a > b end)
  return numbers
end

---The same problem with some fields changed.
---@param problem tumble.Request
---@param changes table
---@return tumble.Request
function problems.with(problem, changes) return setmetatable(changes, { __index = problem }) end

---The same problem from another start, in a form that any runner can follow.
---@param problem tumble.Request
---@param change fun(world: tumble.World) is called after the scene's own build
---@return tumble.Request
function problems.after(problem, change)
  local scene = {}
  for key, value in pairs(problem.scene) do
    scene[key] = value
  end
  function scene.build(world, params)
    problem.scene.build(world, params)
    change(world)
  end
  return problems.with(problem, { scene = scene })
end

---The number of equal steps that stands for a step size.
---@param problem tumble.Request
---@param dt number
---@return integer
function problems.steps(problem, dt)
  local count = problem.duration / dt
  if count > problems.most_steps then
    input.refuse("dt = %s needs more than the 10^12 steps that a run may take", input.show(dt))
  end
  return math.max(1, math.floor(count + 0.5))
end

---Where format 1 takes the early state of a fingerprint, in advice at a fixed step over the path: at a step's end.
---@param over "end"|"path"
---@param steps integer
---@return number? early
function problems.early(over, steps) return over == "path" and math.ceil(steps / 32) / steps or nil end

---@param ratio number
---@return boolean
function problems.is_whole(ratio) return ratio > 0.5 and math.abs(ratio - math.floor(ratio + 0.5)) <= SAME * ratio end

---The run that stands for a step size. A step that divides the period of the ticks stays as it is, so that none is cut.
---@param problem tumble.Request
---@param dt number
---@param tick? number
---@return tumble.Effort
function problems.effort(problem, dt, tick)
  local steps = problems.steps(problem, dt)
  if not tick or not problems.is_whole(tick / dt) or problems.is_whole(problem.duration / dt) then
    return { steps = steps }
  end
  return { steps = math.ceil(problem.duration / dt), dt = dt }
end

---@param problem tumble.Request
---@param effort tumble.Effort
---@param sample integer a count of steps
---@return number time
function problems.time(problem, effort, sample)
  if effort.dt and sample < effort.steps then return sample * effort.dt end
  return problem.duration * (sample / effort.steps)
end

return problems
