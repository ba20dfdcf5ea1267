-- How much of a run's result is round-off. It is measured against companion runs, which take the same steps and round
-- otherwise. Where there are none, as for a log or another program, it is estimated.
local copy = require "tumble.base.copy"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"

local noise = {}

---An error counts only this far above the noise, which then changes it by a tenth at most.
noise.margin = 10

-- The solver of limits, friction and contacts leaves errors of up to this share of a motion.
local ITERATED = 1e-10

local EPSILON, GOLDEN = measure.epsilon.double, measure.golden

---Scaling velocities and gravity keeps every joint and contact satisfied. A scene that its forces move from rest gets a
---little gravity instead.
---@param problem tumble.Request
---@param truth tumble.Truth
---@param share number
---@return tumble.Request
local function perturbed(problem, truth, share)
  return problems.after(problem, function(world)
    local acceleration = world.gravity
    if acceleration:norm() == 0 and world.loads == "general" then
      acceleration = native.vec(0.6, 0.8, world.planar and 0 or 0.5) * (truth.span.velocity / problem.duration)
    end
    world.gravity = world.gravity + share * acceleration
    for _, body in ipairs(world.bodies) do
      if not body.pivot then body.velocity = (1 + share) * body.velocity end
      if not body.particle then body.body_rates = (1 + share) * body.body_rates end
    end
  end)
end

---A method that computes in doubles and only stores its state in floats can be run without that rounding. An engine
---that computes in floats can't, and a perturbation that is small enough for doubles is lost on it.
---@param runner tumble.Runner
---@return boolean
function noise.runs_in_doubles(runner) return (runner.record or runner).precision == "double" end

---Runs whose weighted mean is this run's result, but for rounding. For a state stored in floats that is the same run in
---doubles. Otherwise two runs are perturbed in opposite ways, which changes every rounding while the smooth response
---cancels (Moré and Wild, SIAM J. Sci. Comput. 33, 2011). Equal shares would often cancel the roundings too.
---@param problem tumble.Request
---@param runner tumble.Runner
---@param truth? tumble.Truth without one the steps are scaled, which leaves an idle body idle, but not a tick
---@param steps? integer of the run
---@return { problem: tumble.Request, runner: tumble.Runner, weight: number }[]
local function companions_of(problem, runner, truth, steps)
  if runner.precision == "single" and noise.runs_in_doubles(runner) then
    local spec = copy(runner.spec)
    spec.storage = nil
    return { { problem = problem, runner = method.runner(spec), weight = 1 } }
  end
  local share = 4 * math.sqrt(measure.epsilon[runner.precision])
  if truth then
    -- The response cancels but for its square, so it is kept to the root of a rounding; the reference's error shows how
    -- much the scene magnifies it. Yet the perturbation must be large enough to change the rounding of every step.
    local rounding = EPSILON * measure.relative(truth.reach, truth.span)
    local magnification = math.max(measure.relative(truth.floor, truth.span) / rounding, 1)
    share = math.max(math.sqrt(rounding) / magnification, 2 * rounding * (steps or noise.margin ^ 2))
  end
  local companions = {}
  for i, factor in ipairs { 1, -GOLDEN } do
    local changed = truth and perturbed(problem, truth, factor * share)
      or problems.with(problem, { duration = (1 + factor * share) * problem.duration })
    companions[i] = { problem = changed, runner = runner, weight = GOLDEN / math.abs(factor) / (1 + GOLDEN) }
  end
  return companions
end

---The round-off in any numbers that are read from a run.
---@param problem tumble.Request
---@param runner tumble.Runner
---@param observe fun(problem: tumble.Request, runner: tumble.Runner): number[]? gives nil if the run fails
---@param values number[] what it gave for this problem and runner
---@param truth? tumble.Truth
---@return number[]? round_off nil if a companion fails
function noise.of(problem, runner, observe, values, truth)
  local companions, residuals = companions_of(problem, runner, truth), {}
  for _, companion in ipairs(companions) do
    local others = observe(companion.problem, companion.runner)
    if not others or #others ~= #values then return nil end
    for k, value in ipairs(values) do
      residuals[k] = (residuals[k] or 0) + (value - others[k]) * companion.weight
    end
  end
  for k, residual in ipairs(residuals) do
    residuals[k] = math.abs(residual)
  end
  return residuals
end

---The round-off in a run's errors: the largest at a few of its samples.
---@param truth tumble.Truth
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param samples integer[]
---@param states table<integer, tumble.State> of the run, at those
---@return tumble.Amounts? round_off nil if a companion fails
function noise.of_states(truth, runner, effort, samples, states)
  local companions, others, largest = companions_of(truth.problem, runner, truth, effort.steps), {}, {}
  for i, companion in ipairs(companions) do
    others[i] = {}
    local function keep(world, sample) others[i][sample] = measure.state(world) end
    if companion.runner:follow(companion.problem, effort, samples, keep).status ~= "ok" then return nil end
  end
  for _, sample in ipairs(samples) do
    local mean = measure.between(others[1][sample], others[#others][sample], companions[#others].weight)
    measure.raise(largest, measure.distance(states[sample], mean))
  end
  return measure.finite(largest) and largest or nil
end

---The level below which a run's error says nothing of its method: the reference's error, or the run's round-off.
---Roundings that weren't measured are taken to add up as a random walk, magnified as the reference's were.
---@param run tumble.Run
---@param quantity string
---@param precision "double"|"single"
---@param study tumble.Judged
---@return number
function noise.floor(run, quantity, precision, study)
  local epsilon, floor = measure.epsilon[precision], study.floor[quantity]
  local reach = (study.reach or study.extent)[quantity]
  if run.iterated then floor = math.max(floor, ITERATED * ((study.span or study.extent)[quantity] or 0)) end
  if run.round_off then return math.max(floor, run.round_off[quantity] or 0, epsilon * reach) end
  -- Unmagnified, a reference is off by a hundred roundings or so. At a kink its error is no rounding at all.
  local smooth = not (study.reference and study.reference.rough)
  local magnified = math.max(reach, smooth and floor / (noise.margin ^ 2 * EPSILON) or 0)
  -- Floats also round the state of a body that stays put.
  local once = precision == "single" and epsilon * study.extent[quantity] or 0
  return math.max(floor, once, epsilon / 2 * magnified * math.sqrt(run.steps))
end

-- A method may find these as the change of another quantity over a step, which divides that one's rounding by the step.
local RATE_OF = { velocity = "position", angular_velocity = "orientation" }

---The most that round-off could be: if every step erred the same way, by as much as the whole reference. Companions
---may share such a bias, so a method is blamed only for an error above this.
---@param run tumble.Run
---@param quantity string
---@param precision "double"|"single"
---@param study tumble.Judged
---@return number
function noise.worst(run, quantity, precision, study)
  local most = run.steps * math.max(study.floor[quantity], (study.floor[RATE_OF[quantity]] or 0) / run.dt)
  -- The solver of limits, friction and contacts stops short, by a share of the largest force. A time-stepping method
  -- has it stop earlier, and keeps what each step has missed.
  if study.reference.events then
    most = math.max(most, (run.iterated and run.steps or 1) * ITERATED * (study.span[quantity] or 0))
  end
  -- A companion in doubles has shown all that floats add.
  return run.round_off and most or most * measure.epsilon[precision] / EPSILON
end

return noise
