-- Measures a stability study: it disturbs the scene, follows the true motion, and then tries each method.
local copy = require "tumble.base.copy"
local each_method = require "tumble.studies.common.each_method"
local entrants = require "tumble.runners.entrants"
local equilibrium = require "tumble.studies.stability.equilibrium"
local excursion = require "tumble.studies.stability.excursion"
local header = require "tumble.result.header"
local identity = require "tumble.measure.identity"
local input = require "tumble.base.input"
local long_run = require "tumble.studies.common.long_run"
local method = require "tumble.runners.method"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local restart = require "tumble.studies.common.restart"
local scene_traits = require "tumble.measure.traits"
local search = require "tumble.studies.stability.search"
local totals = require "tumble.studies.common.totals"
local trial = require "tumble.studies.stability.trial"

local DISTURBANCE = 1e-3
-- Where the joints leave less than this share of a disturbance, what is left is their round-off.
local LOCKED = 1e-10
-- The steps of the method that stands in for the true motion: to find its frame and sizes, and to find its bounds.
local START_STEPS, TRUE_STEPS, MOST_HALVINGS = 256, 1 << 12, 12
-- The longest run of one body. It is counted in steps and not in seconds, so that no verdict depends on the machine.
local MOST_STEPS = 1 << 21
-- A joint or a contact costs as much as this many bodies. Lua, or another program, makes a step this many times dearer.
local DEARER = 16

---A disturbed scene, with what its true motion does.
---@class tumble.Disturbed
---@field problem tumble.Request that is disturbed
---@field step number of about the motion's shortest time
---@field resolving number longer steps see nothing of the motion
---@field longest number step to try
---@field eventful boolean whether ticks or forces of the user's may do anything at any time
---@field switching boolean whether it may have events
---@field distance fun(now: tumble.Vec[], before: tumble.Vec[]): number, number see excursion.metric
---@field frame tumble.OwnFrame
---@field motion tumble.TrueMotion
---@field horizon? number the time up to which that was followed
---@field small_swings? tumble.Disturbed the same, disturbed from the equilibrium that the motion swings about

---@param problem tumble.Request
---@param truth tumble.Truth
---@return tumble.Request
local function disturbed(problem, truth)
  return restart.perturbed(problem, 1, function(_, quantity)
    local is_velocity = quantity == "velocity" or quantity == "angular_velocity"
    return is_velocity and DISTURBANCE * truth.span[quantity] or 0
  end)
end

---A wide swing can stay bounded at a step that the smallest one doesn't survive, since forces and turns level off with
---the angle. It then goes round a cycle of the method's own making.
---@param setting tumble.Disturbed
---@param truth tumble.Truth
---@param surrogate tumble.Runner
---@param dt number
---@param disturbance number
---@return tumble.Disturbed? setting nil where the motion has no equilibrium, or comes to rest by itself
local function small_swings(setting, truth, surrogate, dt, disturbance)
  if truth.traits.loads ~= "general" or next(setting.motion.resting) or truth.trace.world.contacts[1] then
    return nil
  end
  local at_rest = equilibrium(setting, surrogate, dt / 4, disturbance)
  if not at_rest then return nil end
  local small = setmetatable({ problem = disturbed(at_rest, truth) }, { __index = setting }) --[[@as tumble.Disturbed]]
  local steps = setting.eventful and math.ceil(setting.horizon / dt) or START_STEPS
  local motion = trial.small_motion(small, surrogate, dt, steps, disturbance)
  if not motion then return nil end
  small.motion = motion
  return small
end

---@param problem tumble.Request
---@param truth tumble.Truth
---@return tumble.Disturbed
local function prepare(problem, truth)
  local traits, start = truth.traits, truth:cursor()(0)
  local setting =
    { problem = disturbed(problem, truth), distance = excursion.metric(start), switching = traits.switching }
  local moved = method.world(setting.problem, traits.formula)
  local disturbance = setting.distance(excursion.velocities(moved), excursion.velocities(start))
  if
    traits.project and disturbance < LOCKED * DISTURBANCE * truth.span.velocity * math.sqrt(excursion.lightest(start))
  then
    input.refuse "the scene's joints leave nothing free to move, so there is no disturbance to follow"
  end
  local step = scene_traits.coarse_step(setting.problem, traits)
  setting.longest = truth.tick or math.max(problem.duration, 32 * step)
  setting.step, setting.eventful = math.min(step, setting.longest), truth.tick ~= nil or traits.opaque
  setting.resolving = 4 * setting.step
  local surrogate, dt = long_run.surrogate(setting.problem, truth)
  setting.frame = totals.frame(setting.problem, surrogate, dt, START_STEPS)
  local reason
  for _ = 0, MOST_HALVINGS do
    local steps = math.max(TRUE_STEPS, math.ceil(problem.duration / dt))
    setting.motion, reason = trial.true_motion(setting, surrogate, dt, steps, disturbance)
    if setting.motion then
      setting.horizon = dt * steps
      setting.small_swings = small_swings(setting, truth, surrogate, dt, disturbance)
      return setting
    end
    dt = dt / 2
  end
  return input.refuse("the scene's true motion can't be followed once it is disturbed: %s", reason) --[[@as any]]
end

---An unprojected run drifts off its joints at any step, which is a question for `drift`.
---@param runner tumble.Runner
---@return tumble.Runner
local function projected(runner)
  if
    not runner.inside
    or runner.spec.project ~= nil
    or (runner --[[@as tumble.Resolved]]).record.treats_joints
  then
    return runner
  end
  local spec = copy(runner.spec)
  spec.project = true
  return method.runner(spec)
end

---@param problem tumble.Request
---@param result tumble.Stability
---@param fields table
return function(problem, result, fields)
  local traits = scene_traits.of(problem)
  local step = scene_traits.coarse_step(problem, traits)
  -- The start of the motion gives its sizes. Where no coarse step was found, only the whole shows whether it is stiff.
  local span = problem.duration / step < 1 << 19 and math.min(problem.duration, START_STEPS * step) or problem.duration
  local truth = reference.make(problems.with(problem, { duration = span }), { traits = traits })
  header.begin(result, problem, fields)
  header.identify(result, problem, truth)
  local setting, start = prepare(problem, truth), truth:cursor()(0)
  result.longest, result.tick, result.methods = setting.longest, truth.tick, {}
  result.bounds, result.damped, result.resolving = setting.motion.bounds, setting.motion.damped, setting.resolving
  local cost = (#start.bodies + DEARER * (#start.joints + #start.contacts)) * (setting.eventful and DEARER or 1)
  each_method(problem, result.methods, function(runner)
    local entry = entrants.entry(runner, traits.loads) --[[@as tumble.Limited]]
    local used = traits.project and projected(runner) or runner
    entry.status, entry.runs, entry.projected = "ok", {}, used ~= runner or nil
    local slow = not runner.inside or entry.language == "Lua"
    search(setting, result, used, entry, MOST_STEPS / cost / (slow and DEARER or 1))
    entrants.update(entry, runner)
    entry.signature = identity.signature(problem, runner, truth)
    return entry
  end)
end
