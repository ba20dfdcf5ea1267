-- One method at one step size or tolerance: its errors, its round-off and its cost.
local measure = require "tumble.measure.state"
local noise = require "tumble.measure.noise"
local order = require "tumble.measure.order"
local problems = require "tumble.measure.problem"
local samples = require "tumble.measure.samples"
local switches = require "tumble.measure.switches"
local system = require "tumble.modules.system"

local trial = {}

-- A run of less than the first many seconds is timed again, as often as fits in the second, and the fastest counts.
local SHORT_RUN, TIMING_SECONDS, MOST_TIMINGS = 0.02, 0.005, 7
local SERIES_POINTS = 64
-- Round-off in doubles reaches this share of a motion only where the reference has lost the motion too.
local LARGE = 1e-3
-- The grid of the samples of a run that chooses its own steps.
local ADAPTIVE_GRID = 1 << 30

---@param tolerance number
---@return tumble.Effort
function trial.adaptive(tolerance) return { steps = ADAPTIVE_GRID, tolerance = tolerance } end

---@param problem tumble.Request
---@param truth tumble.Truth
---@return boolean needed whether errors before the end tell anything
local function needs_path(problem, truth)
  return problem.over == "path" or truth.turns or truth.summary.smooth_start ~= nil or #truth.jumps > 0
end

---What was seen of a run.
---@class tumble.Watch
---@field times number[]
---@field errors tumble.Amounts[]
---@field kept integer[] a few of the samples, away from jumps
---@field states table<integer, tumble.State> of the run, at the kept samples and at the last

---@param problem tumble.Request
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param wanted integer[] samples
---@param truth tumble.Truth
---@return tumble.Run
---@return tumble.Watch
local function watch(problem, runner, effort, wanted, truth)
  local seen, at, stride = { times = {}, errors = {}, kept = {}, states = {} }, truth:pass(), #wanted // samples.few
  local on_the_way, mask, count = needs_path(problem, truth), switches.mask(truth), 0
  local run = runner:follow(problem, effort, wanted, function(world, sample)
    local state, time = measure.state(world), problems.time(problem, effort, sample)
    count = count + 1
    if stride < 2 or (#wanted - count) % stride == 0 then
      if not switches.near(truth, time) then table.insert(seen.kept, sample) end
      seen.states[sample] = state
    end
    if count < #wanted and not on_the_way then return true end
    local errors = measure.errors(state, at(time))
    if not measure.finite(errors) then return false end
    for quantity, error in pairs(errors) do
      errors[quantity] = mask and mask(time, quantity, error) or error
    end
    table.insert(seen.times, time)
    table.insert(seen.errors, errors)
    return true
  end)
  return run, seen
end

---@param seen tumble.Watch
---@param duration number
---@return tumble.Amounts? errors the largest up to then, if there was a sample
local function largest_of(seen, duration)
  local largest = {}
  for i, errors in ipairs(seen.errors) do
    if seen.times[i] <= duration then measure.raise(largest, errors) end
  end
  return next(largest) and largest or nil
end

---@param seen tumble.Watch
---@param duration number
---@return table<string, number[]> series the largest errors in each of some equal spans of time
local function series_of(seen, duration)
  local series, count, part = { time = {} }, 0, nil
  for i, time in ipairs(seen.times) do
    local its_part = math.ceil(time / duration * SERIES_POINTS)
    count, part = count + (its_part == part and 0 or 1), its_part
    series.time[count] = time
    for quantity, error in pairs(seen.errors[i]) do
      series[quantity] = series[quantity] or {}
      series[quantity][count] = math.max(series[quantity][count] or 0.0, error)
    end
  end
  return series
end

---By how much the largest error may exceed the largest that was seen. The gaps between the top values of a sample are
---about as wide as that from its top to the true one (Robson and Whitlock, Biometrika 51, 1964).
---@param seen tumble.Watch
---@param quantity string
---@return number
function trial.unseen(seen, quantity)
  local values = {}
  for i, errors in ipairs(seen.errors) do
    values[i] = errors[quantity] or 0
  end
  table.sort(values)
  return 2 * (values[#values] - values[math.max(#values - 4, 1)])
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param truth tumble.Truth
---@return tumble.Run
---@return tumble.Watch
local function watch_adaptive(problem, runner, effort, truth)
  -- A sample is a landing, which shortens a step. So the cost and the last error are those of a run without any.
  local run, at_end = watch(problem, runner, effort, { effort.steps }, truth)
  if run.status ~= "ok" or not needs_path(problem, truth) then return run, at_end end
  local count = problem.over == "end" and samples.few or math.max(samples.few, math.min(run.steps // 3, samples.most))
  local sampled, seen = watch(problem, runner, effort, samples.sparse(effort.steps, count), truth)
  if sampled.status ~= "ok" then return sampled, seen end
  local last = #seen.errors
  seen.errors[last] = problem.over == "end" and at_end.errors[1] or measure.raise(seen.errors[last], at_end.errors[1])
  return run, seen
end

---Whether a method's other runs show an error to be its own. Round-off doesn't fall with the step, as an error does
---that has come down at the claimed order. And it grows no faster than the number of steps.
---@param run tumble.Run
---@param quantity tumble.Motion
---@param method tumble.Compared
---@return boolean
local function is_own(run, quantity, method)
  local error, last, round_off = run.error[quantity], method.runs[#method.runs], math.huge
  if last and last.error and not last.tolerance and last.steps <= run.steps then
    local falls = (last.steps / run.steps) ^ order.least(method.claimed_order or 1)
    if error < falls * last.error[quantity] then return true end
  end
  for _, other in ipairs(method.runs) do
    if other.round_off then round_off = other.round_off[quantity] * math.max(run.steps / other.steps, 2) end
  end
  return round_off > 0 and error > noise.margin * round_off
end

---@param truth tumble.Truth
---@return tumble.Judged
local function judged_by(truth)
  return setmetatable({ reference = truth.summary }, { __index = truth }) --[[@as tumble.Judged]]
end

---Whether round-off could be a tenth of some error that is clear of the reference's own.
---@param run tumble.Run
---@param precision "double"|"single"
---@param truth tumble.Truth
---@param method? tumble.Compared
---@return boolean
local function noise_may_matter(run, precision, truth, method)
  local judged, double = judged_by(truth), precision == "double"
  for _, quantity in ipairs(measure.motion) do
    local error = run.error[quantity]
    local share = error / noise.margin
    -- At a kink errors fall by fits and starts, and the reference's is no rounding.
    local shown = method and is_own(run, quantity, method) or truth.summary.rough and double
    local own = shown and share > noise.floor(run, quantity, precision, judged)
      or double and error > LARGE * truth.span[quantity]
    if not own and share > truth.floor[quantity] and share < noise.worst(run, quantity, precision, judged) then
      return true
    end
  end
  return false
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param truth tumble.Truth
---@param wanted? integer[] samples in place of the usual ones
---@return tumble.Run run without its round-off
---@return tumble.Watch seen
function trial.errors(problem, runner, effort, truth, wanted)
  local over_path, start = problem.over == "path", truth.summary.smooth_start
  local run, seen
  if wanted then
    run, seen = watch(problem, runner, effort, wanted, truth)
  elseif effort.tolerance then
    run, seen = watch_adaptive(problem, runner, effort, truth)
  else
    wanted = over_path and samples.dense(effort.steps, truth) or samples.sparse(effort.steps)
    local more = over_path and not runner.locates and samples.after_jumps(effort.steps, truth) or {}
    more[#more + 1] = start and math.floor(start.duration / problem.duration * effort.steps)
    if more[1] then wanted = samples.with(wanted, more) end
    run, seen = watch(problem, runner, effort, wanted, truth)
  end
  if run.status ~= "ok" then return run, seen end

  truth.finest = math.min(truth.finest, run.dt)
  local largest = assert(largest_of(seen, math.huge))
  run.error = over_path and largest or seen.errors[#seen.errors]
  run.series = over_path and problem.series and series_of(seen, problem.duration) or nil
  run.iterated = truth.traits.switching and runner.iterates or nil
  run.early = start and largest_of(seen, start.duration)
  -- An angle wraps, so one that looks small at the end may have been a whole turn.
  run.on_the_way = not over_path and truth.turns and largest.orientation or nil
  return run, seen
end

---Measures a run's round-off, unless that has been done or can't be.
---@param run tumble.Run
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param truth tumble.Truth
---@param seen tumble.Watch
function trial.measure_noise(run, runner, effort, truth, seen)
  if not run.error or run.round_off or effort.tolerance or not seen.kept[1] then return end
  if not noise.runs_in_doubles(runner) then return end
  run.round_off = noise.of_states(truth, runner, effort, seen.kept, seen.states)
  if runner.locates or not truth.summary.events or runner.precision ~= "double" then return end
  -- Among events a perturbation can move an impact into another step. That scatter is the method's own error.
  for quantity, size in pairs(run.round_off or {}) do
    if truth.floor[quantity] then
      run.round_off[quantity] = math.min(size, noise.worst(run, quantity, "double", judged_by(truth)))
    end
  end
end

---A run with its errors, and with its round-off wherever that could matter.
---@param problem tumble.Request
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param truth tumble.Truth
---@param method? tumble.Compared with its other runs
---@return tumble.Run run
---@return tumble.Watch seen
function trial.run(problem, runner, effort, truth, method)
  local run, seen = trial.errors(problem, runner, effort, truth)
  if run.error and runner.inside and noise_may_matter(run, runner.precision, truth, method) then
    trial.measure_noise(run, runner, effort, truth, seen)
  end
  return run, seen
end

---A method that steps through events has an error that scatters with where they fall in a step, and halving a step may
---leave that as it was. So two more runs are made, at steps that differ a little. Sets the run's `scatter`, and its
---`envelope`: the largest of the three errors, each scaled to this step at first order.
---@param problem tumble.Request
---@param runner tumble.Runner
---@param run tumble.Run
---@param truth tumble.Truth
function trial.scatter(problem, runner, run, truth)
  if not run.error or run.envelope or run.tolerance then return end
  local period = truth.tick or problem.duration
  local parts = math.floor(period / run.dt + 0.5)
  run.envelope, run.scatter = measure.raise({}, run.error), {}
  for k = 1, 2 do
    local effort = problems.effort(problem, period / (parts + k * (parts // 13 + 1)), truth.tick)
    local other = trial.errors(problem, runner, effort, truth)
    for quantity, error in pairs(other.error or {}) do
      measure.raise(run.envelope, { [quantity] = error * run.dt / other.dt })
      measure.raise(run.scatter, { [quantity] = math.abs(error - (run.error[quantity] or 0)) })
    end
  end
end

---Times a short run again: the first time was taken with cold caches, and between samples.
---@param problem tumble.Request
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param seconds number that it took
---@return number seconds
function trial.retime(problem, runner, effort, seconds)
  if not runner.inside or seconds > SHORT_RUN then return seconds end
  local deadline = system.clock() + TIMING_SECONDS
  for _ = 1, MOST_TIMINGS do
    local again = runner:follow(problem, effort, { effort.steps }, function() end)
    seconds = math.min(seconds, again.seconds or math.huge)
    if system.clock() > deadline then break end
  end
  return seconds
end

return trial
