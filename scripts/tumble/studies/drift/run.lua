-- Measures a drift study: first the true motion, and then each method.
local each_method = require "tumble.studies.common.each_method"
local entrants = require "tumble.runners.entrants"
local follow = require "tumble.studies.drift.follow"
local header = require "tumble.result.header"
local hints = require "tumble.measure.hints"
local identity = require "tumble.measure.identity"
local invariants = require "tumble.studies.drift.invariants"
local long_run = require "tumble.studies.common.long_run"
local measure = require "tumble.measure.state"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local rounding = require "tumble.studies.drift.rounding"
local scene_traits = require "tumble.measure.traits"
local survey_of = require "tumble.studies.drift.survey"
local totals = require "tumble.studies.common.totals"

-- The reference's method evaluates the loads this many times in a step, at the least.
local STAGES = 4

---@param problem tumble.DriftRequest
---@param start tumble.Truth
---@return integer steps as asked for, or else sensible ones that no tick cuts
local function step_count(problem, start)
  if problem.steps then return problem.steps end
  local dt = scene_traits.sensible_step(problem, start.traits)
  return problems.steps(problem, start.tick and start.tick / math.ceil(start.tick / dt - 1e-9) or dt)
end

---@param problem tumble.DriftRequest
---@param survey tumble.Survey
---@param start tumble.Truth
---@return string[] names
local function quantities(problem, survey, start)
  local names, own, spins = measure.followed(problem.scene), problem.scene.invariants or {}, false
  for _, motion in ipairs(totals.motions(start)) do
    spins = spins or motion.spin
  end
  for _, name in ipairs(invariants.optional) do
    local counts = spins or invariants.is_violation(name)
    names[#names + 1] = counts and survey.conserved[name] and not own[name] and name or nil
  end
  return names
end

---@param problem tumble.DriftRequest
---@param result tumble.Drift
---@param fields table
return function(problem, result, fields)
  local traits = scene_traits.of(problem)
  -- The start of the motion is enough to tell this problem from another.
  local span = math.min(problem.duration, problem.scene.duration or (64 * scene_traits.coarse_step(problem, traits)))
  local start = reference.make(problems.with(problem, { duration = span }), { traits = traits })
  header.begin(result, problem, fields)
  header.identify(result, problem, start)
  result.steps, result.tick = step_count(problem, start), start.tick
  result.dt, result.samples = problem.duration / result.steps, math.min(problem.samples, result.steps)

  local surrogate, step = long_run.surrogate(problem, start)
  -- A force of the user's may act briefly, and the survey must see whatever the runs see.
  if traits.opaque then step = math.min(step, STAGES * result.dt) end
  local survey = survey_of(problem, surrogate, problems.steps(problem, step), traits.exact)
  result.quantities, result.repeats = quantities(problem, survey, start), survey.repeats
  result.events, result.dissipates = survey.events, survey.dissipates
  result.scale, result.conserved, result.floors, result.invariants = {}, {}, {}, {}
  for _, name in ipairs(result.quantities) do
    local allowance = rounding.allowance(survey, name, survey.noise, "double")
    result.scale[name], result.conserved[name] = survey.scale[name], survey.conserved[name]
    result.invariants[name] = (problem.scene.invariants or {})[name] and true
    result.floors[name] = allowance.likely(result.steps) / survey.scale[name]
  end
  local apart = { energy = survey.conserved.spin_energy, angular_momentum = survey.conserved.spin_momentum }
  result.least_share = totals.least_shares(start, survey.scale, apart)
  result.floor, result.methods = result.floors.energy, {}

  each_method(problem, result.methods, function(runner)
    local method = entrants.entry(runner, traits.loads) --[[@as tumble.Drifted]]
    follow(problem, runner, result, survey, method)
    entrants.update(method, runner)
    local answered = method.status == "ok" or method.status == "diverged"
    method.hints = hints.of(runner, start, { answered = answered, deformation = method.largest.deformation })
    method.gyroscopic_term = answered and hints.gyroscopic_term(runner, start) or nil
    method.signature, method.trend = identity.signature(problem, runner, start), {}
    return method
  end)
end
