-- Measures a properties study: on each scene first what the true motion keeps, and then what each method does.
local copy = require "tumble.base.copy"
local entrants = require "tumble.runners.entrants"
local header = require "tumble.result.header"
local identity = require "tumble.measure.identity"
local input = require "tumble.base.input"
local judge = require "tumble.studies.properties.judge"
local long_run = require "tumble.studies.common.long_run"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local noise = require "tumble.measure.noise"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local residuals = require "tumble.studies.properties.residuals"
local scene_traits = require "tumble.measure.traits"
local totals = require "tumble.studies.common.totals"

-- The probes turn by half a radian in this step, so that even a method of order 8 errs by far more than round-off.
local PROBE_STEP = 0.3
-- A run has few steps, unless it has to get through the scene's kinks or events.
local STEPS, MOST_STEPS = 3, 256
-- A step is halved so often while it diverges, or doubled while it is too accurate to tell.
local MOST_CHANGES = 3

---A scene on which the properties are measured.
---@class tumble.TestProblem
---@field probe tumble.Probed
---@field problem tumble.Request
---@field truth tumble.Truth
---@field frame tumble.OwnFrame
---@field smooth boolean its motion has no kink and no event
---@field steps integer
---@field known table<string, table> what the true motion does, by the step

---@param test tumble.TestProblem
---@param duration number
---@param by_reflection boolean
---@return { has: table<string, boolean>, measured: tumble.Measured }
local function true_motion(test, duration, by_reflection)
  local key, truth = ("%a %s"):format(duration, by_reflection), test.truth
  if test.known[key] then return test.known[key] end
  -- A controller's variables are a part of the state that no world holds.
  local has = { symmetric = not truth.tick, symplectic = not truth.tick }
  has.keeps_energy, has.keeps_angular_momentum = true, true
  local settings, checkpoint = truth.trace.settings, 1
  local steps = math.ceil(duration / (settings.step or duration))
  local measured = residuals.measure(test, settings.runner, duration, steps, by_reflection, has)
  -- The error at a kink or an event depends on where it falls in a step, which perturbed runs don't change.
  local again = test.smooth and measured
    or residuals.measure(test, settings.runner, duration, 2 * steps + 1, by_reflection, has)
  local failure = measured.runs.failure or again.runs.failure
  if failure then input.refuse("the scene's true motion can't be followed: %s", failure.reason) end
  while checkpoint < #truth.times and truth.times[checkpoint] < duration do
    checkpoint = checkpoint + 1
  end
  local error = measure.relative(truth:error_between(1, checkpoint), truth.span)
  for name, residual in pairs(measured.residuals) do
    local scatter = math.abs(residual - again.residuals[name])
    has[name] = residual <= noise.margin * (measured.floors[name] + scatter + error * measured.gains[name])
  end
  test.known[key] = { has = has, measured = measured }
  return test.known[key]
end

---@param test tumble.TestProblem
---@param runner tumble.Runner
---@param dt number
---@return tumble.Trial
local function try(test, runner, dt)
  local truth, duration = test.truth, test.steps * dt
  local by_reflection = not runner.inside or not test.smooth
  local known = true_motion(test, duration, by_reflection)
  local measured = residuals.measure(test, runner, duration, test.steps, by_reflection, known.has)
  local runs = measured.runs
  local run = runs.failure or { status = "ok" }
  local trial = { dt = dt, status = run.status, reason = run.reason, error = 0.0 }
  trial.residuals, trial.floors = measured.residuals, measured.floors
  trial.exact = entrants.entry(runner, truth.traits.loads).claimed_order == math.huge or nil
  if runs.failure then return trial end
  trial.error = measure.relative(measure.errors(runs.finish, known.measured.runs.finish), truth.span)
  for name, floor in pairs(trial.floors) do
    trial.floors[name] = floor + known.measured.residuals[name]
  end
  trial.least_share = totals.least_shares(truth, runs.sizes)
  return trial
end

---@param test tumble.TestProblem
---@param runner tumble.Runner
---@param fixed boolean whether the step was asked for
---@return tumble.Trial
local function best_trial(test, runner, fixed)
  local trial = try(test, runner, test.probe.dt)
  local diverged = trial.status == "diverged"
  for _ = 1, MOST_CHANGES do
    if trial.status == "diverged" then
      trial = try(test, runner, trial.dt / 2)
    elseif not (fixed or diverged or judge.is_decided(trial)) then
      local longer = try(test, runner, 2 * trial.dt)
      if longer.status ~= "ok" then break end
      trial = longer
    end
  end
  return trial
end

---@param problem tumble.Request
---@param truth tumble.Truth
---@param probe tumble.Probed
---@return tumble.TestProblem
local function test_of(problem, truth, probe)
  local span, summary = truth.problem.duration, truth.summary
  local surrogate, step = long_run.surrogate(truth.problem, truth)
  local steps = math.max(math.ceil(span / step), STEPS)
  local frame = totals.frame(truth.problem, surrogate, span / steps, steps)
  local test = { probe = probe, problem = problem, truth = truth, frame = frame, steps = STEPS, known = {} }
  -- What holds on one smooth piece of a motion may be lost where the pieces meet.
  test.smooth = not (summary.rough or long_run.has_events(truth))
  if not test.smooth then test.steps = math.max(math.min(math.ceil(span / probe.dt), MOST_STEPS), STEPS + 1) end
  return test
end

---@param problem tumble.PropertiesRequest
---@return tumble.TestProblem[]
local function tests_of(problem)
  if problem.scene then
    local traits = scene_traits.of(problem)
    local coarse = scene_traits.coarse_step(problem, traits)
    local start = problems.with(problem, { duration = math.min(problem.duration, MOST_STEPS * coarse / 4) })
    local truth = reference.make(start, { traits = traits })
    local probe = { name = problem.scene.name or "scene", dt = problem.dt or coarse / 4, free = true }
    probe.ticks = truth.tick and true
    return { test_of(problem, truth, probe) }
  end
  local tests = {}
  for i, line in ipairs(require "tumble.studies.properties.probes") do
    local own = problems.with(problem, { scene = line.scene, duration = 4 * PROBE_STEP, params = {}, seed = 1 })
    local probe = { name = line.scene.name, dt = problem.dt or PROBE_STEP, free = line.free, apart = line.apart }
    tests[i] = test_of(own, reference.make(own), probe)
  end
  return tests
end

---A property belongs to the formula, and floats leave too few digits to tell a small miss from their round-off.
---@param runner tumble.Runner
---@return tumble.Runner
local function in_doubles(runner)
  if not runner.inside or not runner.spec.storage then return runner end
  local spec = copy(runner.spec)
  spec.storage = nil
  return method.runner(spec)
end

---@param problem tumble.PropertiesRequest
---@param result tumble.Properties
---@param fields table
return function(problem, result, fields)
  local tests = tests_of(problem)
  header.begin(result, problem, fields)
  if problem.scene then header.identify(result, problem, tests[1].truth) end
  result.dt, result.steps, result.probes, result.methods = tests[1].probe.dt, tests[1].steps, {}, {}
  for i, test in ipairs(tests) do
    result.probes[i] = test.probe
  end
  -- Of the built-in probes, the bodies on a spring tell two methods apart best.
  local signed = tests[math.min(#tests, 3)]
  for i, runner in ipairs(problem.methods) do
    local entry = entrants.entry(runner, "general") --[[@as tumble.Characterised]]
    entry.trials = {}
    for k, test in ipairs(tests) do
      entry.trials[k] = best_trial(test, in_doubles(runner), problem.dt ~= nil)
    end
    entrants.update(entry, runner)
    entry.signature = identity.signature(signed.problem, runner, signed.truth)
    result.methods[i] = entry
  end
end
