-- What the true motion of a disturbed scene does, and whether one run of a method does the same: what stays bounded
-- there must stay bounded, and what dies away there must die away.
local events = require "tumble.model.events"
local excursion = require "tumble.studies.stability.excursion"
local measure = require "tumble.measure.state"
local noise = require "tumble.measure.noise"
local slope = require "tumble.measure.slope"
local totals = require "tumble.studies.common.totals"

local trial = {}

---@class tumble.TrueMotion
---@field bounds tumble.Excursion the peak of each size that stays bounded
---@field damped? true every body slows down
---@field resting table<integer, number> for each velocity that dies away, the peak of all of its kind
---@field rest_time? number by which they have
---@field small? true it is a disturbance of an equilibrium

-- A size has grown if it is twice both the true motion's and its own early on. Just under its limit, a symplectic
-- method swings widely without growing; only within 0.2% of the limit does it swing 16 times too far.
local GROWN, FAR = 2, 16
-- An error that dies away early in a run is no instability, so there a size may go this much too far.
local TRANSIENT = FAR ^ 2
-- A velocity has died away below this share of its peak, and is damped if it falls to that one.
local AT_REST, DAMPED = 0.01, 0.9
-- Just under its limit a method damps ever more slowly. It must reach this share of the true rate, which lowers the
-- limit by about the same share.
local SLOWEST = 1 / 400
-- A run is followed until it has grown or decayed by this much, for a good slope.
local RANGE = 1e8

---@param frame tumble.OwnFrame
---@param runner tumble.Runner
---@return fun(world: tumble.World, step: integer): number gain since the first call, less what rounding could add
local function gain_meter(frame, runner)
  local start, rounding
  return function(world, step)
    local energy = totals.read(frame, world).energy
    if not start then
      local terms = totals.sizes(frame, world).energy + math.abs(totals.potential(world))
      start, rounding = energy, noise.margin * terms * measure.epsilon[runner.precision]
    end
    local gain = energy - start - rounding * step
    return gain <= 0 and 0 or gain < math.huge and math.sqrt(gain) or math.huge
  end
end

---@param motion tumble.TrueMotion
---@param speeds number[] of each velocity
---@return number share the largest of those that die away in the true motion
local function unrest(motion, speeds)
  local largest = 0
  for k, peak in pairs(motion.resting) do
    largest = math.max(largest, (speeds[k] or 0) / peak)
  end
  return largest
end

---@param motion tumble.TrueMotion gets `damped`, `resting` and `rest_time`
---@param samples tumble.StabilitySample[]
---@param dt number
---@param steps integer
local function find_rest(motion, samples, dt, steps)
  local whole, late, of_kind = excursion.peaks(samples, 0, steps), excursion.peaks(samples, steps / 2, steps), {}
  motion.damped, motion.resting, motion.rest_time = true, {}, 0
  for k, peak in ipairs(whole) do
    of_kind[k % 2] = math.max(of_kind[k % 2] or 0, peak)
  end
  for k, peak in ipairs(late) do
    if peak > DAMPED * whole[k] then motion.damped = nil end
    if peak < AT_REST * whole[k] then motion.resting[k] = of_kind[k % 2] end
  end
  for i = 2, #samples do
    local speeds = excursion.peaks({ samples[i - 1] }, 0, steps)
    if unrest(motion, speeds) > AT_REST then motion.rest_time = dt * samples[i].step end
  end
end

---@param setting tumble.Disturbed
---@param surrogate tumble.Runner
---@param dt number
---@param steps integer
---@param disturbance number its `speed`
---@return tumble.TrueMotion? motion
---@return string? reason if the run failed
function trial.true_motion(setting, surrogate, dt, steps, disturbance)
  local early, whole, first, full_distance = {}, {}, nil, nil
  local gain_of = gain_meter(setting.frame, surrogate)
  local run, samples = excursion.follow(setting, surrogate, dt, steps, function(sample, world)
    first, full_distance = first or sample, full_distance or excursion.metric(world, math.huge)
    sample.sizes.gain = gain_of(world, sample.step)
    sample.sizes.full_speed = full_distance(sample.velocities, first.velocities)
    measure.raise(whole, sample.sizes)
    if sample.step <= steps // 4 then measure.raise(early, sample.sizes) end
  end)
  if run.status ~= "ok" then return nil, run.reason end
  local motion = { bounds = {} }
  -- Where the true motion gains no energy, a run fails by gaining a quarter of the largest kinetic energy of a swing.
  local floors = { speed = disturbance, inner = disturbance }
  floors.gain = math.max(whole.full_speed, disturbance) / (4 * GROWN)
  for name, floor in pairs(floors) do
    -- A size that grows even as the root of the time doubles from the first quarter to the whole.
    local bounded = whole[name] <= 1.5 * math.max(early[name], floor)
    motion.bounds[name] = bounded and math.max(whole[name], floor) or nil
  end
  motion.bounds.gain = motion.bounds.speed and motion.bounds.gain
  find_rest(motion, samples, dt, steps)
  return motion
end

---@param setting tumble.Disturbed that starts from an equilibrium
---@param surrogate tumble.Runner
---@param dt number
---@param steps integer
---@param disturbance number its `speed`
---@return tumble.TrueMotion? motion nil unless the true motion stays there
function trial.small_motion(setting, surrogate, dt, steps, disturbance)
  local bounds = { speed = disturbance }
  local run = excursion.follow(setting, surrogate, dt, steps, function(sample, world)
    -- Leapfrog's swing may lie in the positions alone, where only the energy shows it. A velocity changes by twice its
    -- peak, and the gain gets the same room.
    local peak = math.max(math.sqrt(totals.sizes(setting.frame, world).energy), disturbance)
    measure.raise(bounds, { speed = sample.sizes.speed, gain = 2 * peak })
    return bounds.speed > FAR * disturbance
  end)
  if run.status ~= "ok" or bounds.speed > FAR * disturbance then return nil end
  return { bounds = bounds, resting = {}, small = true }
end

---A swing between two samples has the size of the larger state: the later one if it grows, and else the earlier.
---@param samples tumble.StabilitySample[]
---@param lag 0|1 which of the two
---@return number? factor by which the swings grow in a step
local function growth(samples, lag)
  local points, peak = {}, 0
  for i = 2, #samples do
    peak = math.max(peak, samples[i].swing)
    if samples[i].swing > peak / RANGE then
      points[#points + 1] = { x = samples[i - lag].step, y = math.log(samples[i].swing) }
    end
  end
  if #points < 3 then return nil end
  local rate = slope.fit(points).slope
  return rate < 0 and lag == 0 and growth(samples, 1) or math.exp(rate)
end

---A run that is past its limit need not grow: it may end in a cycle, or at a spurious fixed point, where the velocities
---are not zero though nothing moves.
---@param setting tumble.Disturbed
---@param samples tumble.StabilitySample[]
---@param dt number
---@param steps integer
---@return boolean? persists nil if the run is too short to tell
---@return true? lingers it counts as at rest, but only just, and stays so to its end
local function persists(setting, samples, dt, steps)
  local motion = setting.motion
  local late = unrest(motion, excursion.peaks(samples, steps / 2, steps))
  if late <= GROWN * AT_REST then
    return false, unrest(motion, excursion.peaks(samples, 3 * steps / 4, steps)) > AT_REST or nil
  end
  -- An A-stable method may damp a mode that its step doesn't resolve more slowly, by the square of that step.
  local rest_times = dt * steps / 4 / (motion.rest_time * math.max(1, (dt / setting.step) ^ 2))
  if rest_times < 1 then return nil end
  local earlier = unrest(motion, excursion.peaks(samples, steps / 4, steps / 2))
  if late >= earlier * AT_REST ^ (SLOWEST * rest_times) then return true end
  -- Sampled peaks scatter, so a slight fall shows nothing.
  if late < DAMPED * earlier then return false end
end

---@param motion tumble.TrueMotion
---@param name string of a size
---@param grown number its share of what counts as growth
---@param far number its share of what counts as too far
---@return number excess over 1 if the run fails
local function excess_of(motion, name, grown, far)
  -- A slow growth is left to the runs of the motion itself, which get longer.
  if motion.small then return far end
  if name == "gain" then return grown end
  -- A method that only damps too little outruns a damped motion without any growth.
  return next(motion.resting) and far or math.max(grown, far)
end

---The steps at rest that follow a scene's duration don't make up for those that were cut within it.
---@param setting tumble.Disturbed
---@param world tumble.World at the end of a run
---@param dt number
---@param steps integer
---@return boolean cut whether events cut most steps of the run, or most of those within the duration
local function mostly_cut(setting, world, dt, steps)
  if events.count(world) > steps / 2 then return true end
  local within, cut, last = math.ceil(setting.problem.duration / dt), 0, 0
  for _, event in ipairs(world.events) do
    local step = math.ceil(event.time / dt)
    if step > last and step <= within then
      cut, last = cut + 1, step
    end
  end
  return cut > within / 2
end

---@param setting tumble.Disturbed
---@param runner tumble.Runner
---@param dt number
---@param steps integer
---@param to_failure? boolean stop as soon as the run has failed, and fit no growth
---@return tumble.Probe
---@return integer needed the steps that it took to show that
function trial.run(setting, runner, dt, steps, to_failure)
  local bounds, resting = setting.motion.bounds, setting.motion.resting
  local gain_of, early, excess, last_world = gain_meter(setting.frame, runner), {}, 0.0, nil
  local run, samples = excursion.follow(setting, runner, dt, steps, function(sample, world)
    local sizes, is_early = sample.sizes, sample.step <= steps // 16
    last_world = world
    sizes.gain = bounds.gain and gain_of(world, sample.step)
    if is_early then measure.raise(early, sizes) end
    for name, bound in pairs(bounds) do
      local grown = sizes[name] / math.max(bound, early[name]) / GROWN
      local far = sizes[name] / bound / (is_early and TRANSIENT or FAR)
      excess = math.max(excess, excess_of(setting.motion, name, grown, far))
    end
    -- A ball's attitude matrix can grow until it overflows, and no velocity shows it. One that shrinks stays under 2.
    excess = math.max(excess, sample.deformation / FAR)
    -- Past that, a run among contacts or limits only meets ever more events.
    return excess > ((to_failure or setting.switching) and 1 or RANGE / FAR)
  end)
  local ok = run.status == "ok"
  local probe = {
    dt = dt,
    steps = steps,
    status = run.status,
    reason = run.reason,
    excess = ok and math.min(excess, RANGE) or 0.0,
    evaluations = run.evaluations,
    cut = runner.locates and not to_failure and last_world and mostly_cut(setting, last_world, dt, steps) or nil,
    growth = not to_failure and growth(samples, 0) or nil,
  }
  if not ok or excess > 1 then return probe, (samples[1] and samples[#samples].step or 0) + (ok and 0 or 1) end
  if next(resting) then
    probe.persists, probe.lingers = persists(setting, samples, dt, steps)
  end
  return probe, steps
end

return trial
