-- How far a run of a disturbed scene goes, sample by sample.
local long_run = require "tumble.studies.common.long_run"
local measure = require "tumble.measure.state"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"

local excursion = {}

---How far a run has come from its start. Each is the root of an energy, so that travel and spin count in one unit.
---`speed` is the change of all velocities and rates, `inner` the same without that of the centre of mass, and `gain`
---the rise of the energy. `full_speed` is `speed` with no cap on any body's weight.
---@alias tumble.Excursion table<"speed"|"inner"|"gain"|"full_speed", number>

---@class tumble.StabilitySample
---@field step integer
---@field velocities tumble.Vec[] the velocity and the rates of each body in turn
---@field sizes tumble.Excursion without the gain
---@field swing number as `speed`, but since the sample before
---@field deformation number of the attitude matrices

local ZERO, SAMPLES = native.vec(0, 0, 0), 128
-- No body weighs in with more than this many times the least mass, so that a heavy one hides no light one.
local HEAVIEST = 1e3
-- A motion has stopped changing once so many swings in a row are this small beside its peak.
local STILL_SAMPLES, STILL = 8, 1e-8

---@param world tumble.World
---@return tumble.Vec[] velocities as in a sample
function excursion.velocities(world)
  local list = {}
  for i, body in ipairs(world.bodies) do
    list[2 * i - 1], list[2 * i] = body.velocity, body.body_rates
  end
  return list
end

---@param world tumble.World
---@return number mass the least, but for links that have none
function excursion.lightest(world)
  local mass = math.huge
  for _, body in ipairs(world.bodies) do
    if body.mass > 0 then mass = math.min(mass, body.mass) end
  end
  return mass
end

---@param world tumble.World
---@param heaviest? number in place of HEAVIEST
---@return fun(now: tumble.Vec[], before: tumble.Vec[]): number, number distance gives the `speed` and the `inner`
function excursion.metric(world, heaviest)
  local masses, inertias, lightest = {}, {}, excursion.lightest(world)
  for i, body in ipairs(world.bodies) do
    local weight = math.min((heaviest or HEAVIEST) * lightest / body.mass, 1)
    masses[i], inertias[i] = weight * body.mass, not body.particle and body.inertia * weight
  end
  return function(now, before)
    local count, mass, impulse, inner = math.min(#masses, #now // 2, #before // 2), 0, ZERO, 0
    for i = 1, count do
      mass = mass + masses[i]
      impulse = impulse + masses[i] * (now[2 * i - 1] - before[2 * i - 1])
    end
    local common = mass > 0 and impulse / mass or ZERO
    for i = 1, count do
      local v, w = now[2 * i - 1] - before[2 * i - 1] - common, now[2 * i] - before[2 * i]
      inner = inner + masses[i] * v:dot(v) + (inertias[i] and w:dot(inertias[i] * w) or 0)
    end
    return math.sqrt((inner + mass * common:dot(common)) / 2), math.sqrt(inner / 2)
  end
end

---Follows a run to its end, or until `visit` has seen enough, or until nothing changes any more.
---@param setting tumble.Disturbed
---@param runner tumble.Runner
---@param dt number
---@param steps integer
---@param visit fun(sample: tumble.StabilitySample, world: tumble.World): boolean? true to stop
---@return tumble.Run run
---@return tumble.StabilitySample[] samples
function excursion.follow(setting, runner, dt, steps, visit)
  local samples, peak, still, stopped = {}, 0, 0, false
  local problem = problems.with(setting.problem, { duration = dt * steps })
  local wanted = long_run.samples(long_run.uneven(steps, math.min(SAMPLES, steps // 8)), steps)
  local run = runner:follow(problem, { steps = steps }, wanted, function(world, step)
    local sample = { step = step, velocities = excursion.velocities(world), deformation = native.deformation(world) }
    local start, last = samples[1] or sample, samples[#samples] or sample
    local speed, inner = setting.distance(sample.velocities, start.velocities)
    sample.sizes = { speed = speed, inner = inner }
    if not measure.finite(sample.sizes) then return false end
    sample.swing = setting.distance(sample.velocities, last.velocities)
    samples[#samples + 1] = sample
    peak = math.max(peak, speed)
    still = sample.swing < STILL * peak and sample.deformation < last.deformation + STILL and still + 1 or 0
    -- The scene's own Lua may stir it again, for as long as the true motion has shown.
    local may_stir = setting.eventful and dt * step < (setting.horizon or math.huge)
    stopped = visit(sample, world) or still >= STILL_SAMPLES and not may_stir
    return not stopped
  end)
  if stopped then
    run.status, run.reason, run.failure = "ok", nil, nil
  end
  return run, samples
end

---@param samples tumble.StabilitySample[]
---@param from number step
---@param to number step
---@return number[] peaks of the length of each velocity between those steps; the last sample stands for all later ones
function excursion.peaks(samples, from, to)
  local peaks = {}
  for i, sample in ipairs(samples) do
    if sample.step <= to and (sample.step >= from or i == #samples) then
      for k, velocity in ipairs(sample.velocities) do
        peaks[k] = math.max(peaks[k] or 0, velocity:norm())
      end
    end
  end
  return peaks
end

return excursion
