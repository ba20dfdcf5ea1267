-- Sets a result's problem up again, for its replay. A result holds no motion, and a saved one no code.
local entrants = require "tumble.runners.entrants"
local identity = require "tumble.measure.identity"
local input = require "tumble.base.input"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local scene_traits = require "tumble.measure.traits"
local scenes = require "tumble.model.scene"
local tracks = require "tumble.render.tracks"
local views = require "tumble.studies.views"
local with = require("tumble.render.document").with
local words = require "tumble.measure.words"

local restage = {}

---A file that a saved result names is never run unasked: the result may be someone else's.
---@param result tumble.Result
---@return tumble.Scene
local function built_in(result)
  for _, record in ipairs(scenes.list()) do
    if record.name == result.source then return scenes.resolve(record.name) end
  end
  error("a saved result doesn't hold its scene; give the scene's file to `tumble report` with --scene", 0)
end

---Undoes what saving did to a parameter: a vector became a list, and code became text.
---@param saved any
---@param default any
---@return any
local function revived(saved, default)
  if type(saved) == "string" and type(default) ~= "string" then return default end
  if type(saved) ~= "table" or default == nil then return saved end
  if getmetatable(default) == getmetatable(native.vec(0, 0, 0)) then return native.vec(table.unpack(saved)) end
  local copy = {}
  for key, item in pairs(saved) do
    copy[key] = revived(item, type(default) == "table" and default[key] or nil)
  end
  return copy
end

---@param result table
---@return number[] steps the sizes that its runs had, ascending
local function steps_of(result)
  local found = {}
  for _, method in ipairs(result.methods or result.ranking or result.logs or {}) do
    for _, run in ipairs(method.runs or { method }) do
      if run.dt and not run.tolerance then found[run.dt] = true end
    end
  end
  return input.keys(found)
end

---@param result table
---@param scene? tumble.Scene
---@param start? boolean the run is too long to watch, and its fingerprint is of the scene's own duration alone
---@return tumble.Request problem
---@return tumble.Truth truth
function restage.problem(result, scene, start)
  scene = scene or built_in(result)
  local params = revived(result.params, scene.params or {})
  -- A robot's result without these params is from a release that simulated none of them.
  if (result.source or ""):lower():find "%.urdf$" and params.mimic == nil then
    params = with({ limits = false, friction = 0, mimic = false, armature = 0 }, params)
  end
  local fields = { scene = scene, duration = result.duration, params = params, seed = result.seed }
  local whole = problems.read("report", fields, {})
  whole.over, whole.early = result.over, result.dt and problems.early(result.over, problems.steps(whole, result.dt))
  whole.gyroscopic = result.gyroscopic
  local traits, problem = scene_traits.of(whole), whole
  if start then
    local span = scene.duration or (64 * scene_traits.coarse_step(whole, traits))
    problem = problems.with(whole, { duration = math.min(result.duration, span) })
  end
  local truth, finest = reference.make(problem, { traits = traits }), steps_of(result)[1]
  if finest then truth:revise(finest) end
  local same = identity.same(result.fingerprint, identity.fingerprint(truth))
  if not (same and identity.same(result.identity, result.identity and identity.whole(whole, truth))) then
    input.refuse "the scene's bodies or forces are not those that were studied"
  end
  return problem, truth
end

---@param problem tumble.Request
---@param truth tumble.Truth
---@param entries tumble.Entry[]
---@param effort_of fun(entry: table): tumble.Effort, string? and a note on it
---@param notes string[]
---@return tumble.Replay
local function replay(problem, truth, entries, effort_of, notes)
  local list, missing = {}, {}
  for _, entry in ipairs(entries) do
    local loaded, runner = pcall(entrants.one, with(entry.options, { entry.name, label = entry.label }))
    if loaded then
      table.insert(list, tracks.of_runner(problem, runner, effort_of(entry)))
    else
      table.insert(missing, entry.label)
    end
  end
  if #list == 0 then error("none of these methods is loaded; give their files to `tumble report` with --plugin", 0) end
  if #missing > 0 then
    table.insert(notes, ("Left out, since they aren't loaded: %s."):format(table.concat(missing, ", ")))
  end
  return { problem = problem, truth = truth, tracks = list, notes = notes }
end

---Every method at one step: the one asked for, or the study's own, or its nearest to a sensible one.
---@param result table
---@param options tumble.SaveOptions
---@param scene? tumble.Scene
---@param start? boolean as for `restage.problem`
---@return tumble.Replay
function restage.at_one_step(result, options, scene, start)
  local problem, truth = restage.problem(result, scene, start)
  local dt = tonumber(options.replay) or result.dt
  if not dt then
    local sensible, steps = scene_traits.sensible_step(problem, truth.traits), steps_of(result)
    table.sort(steps, function(a, b) return math.abs(math.log(a / sensible)) < math.abs(math.log(b / sensible)) end)
    dt = steps[1] or sensible
  end
  local notes = { tracks.pace(dt, problem.duration) }
  if problem.duration < result.duration then
    notes[2] = ("That is only the start of the study, which ran to t = %s."):format(words.short(result.duration))
  end
  return replay(problem, truth, views.entries(result), function(entry)
    local runs = entry.runs or {}
    local middle = runs[(#runs + 1) // 2]
    -- Only a method that had no run at a fixed step is shown at a tolerance.
    for _, run in ipairs(runs) do
      middle = run.tolerance and middle
    end
    return tracks.effort(problem, dt, middle and middle.tolerance), middle and "own steps, " .. views.effort(middle)
  end, notes)
end

---Each method at a step of its own.
---@param result table
---@param scene? tumble.Scene
---@param entries { dt: number, tolerance: number? }[]
---@param note string a sentence on what those steps are
---@return tumble.Replay
function restage.at_own_steps(result, scene, entries, note)
  local problem, truth = restage.problem(result, scene)
  local function effort_of(entry) return tracks.effort(problem, entry.dt, entry.tolerance), views.effort(entry) end
  return replay(problem, truth, entries, effort_of, { note })
end

return restage
