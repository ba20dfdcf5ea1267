-- The events of the true motion: where its velocities jump, and whether the laws of impact leave it one answer.
local attempt = require "tumble.base.attempt"
local events = require "tumble.model.events"
local integration = require "tumble.measure.integration"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local noise = require "tumble.measure.noise"
local problems = require "tumble.measure.problem"
local scene_traits = require "tumble.measure.traits"

local switches = {}

-- A time is near a jump within this share of the duration, or a quarter of the way to the next jump if that is less.
local NEAR = 1 / 32
-- As shares of the motion: a nudge of the start, far above the solver's tolerances; and a different outcome.
local NUDGE, ANOTHER_MOTION = 1e-8, 1e-3

---The steps of the finer run by which time-stepping checks the reference, and how many times fewer the other takes.
switches.stepping_steps = 1 << 13
local COARSER = 8

---A run may meet an impact early, so the true motion is followed a little past its end. The scene need not last there.
---@param truth tumble.Truth
---@return number[] times of the events at which velocities may jump, ascending
local function find_jumps(truth)
  attempt(truth.trace.cursor, (1 + NEAR) * truth.problem.duration)
  local times = {}
  for _, event in ipairs(truth.trace.world.events) do
    local jumps = event.kind == "impact" or event.kind == "when"
    times[#times + 1] = jumps and event.time > (times[#times] or 0) and event.time or nil
  end
  return times
end

---@param truth tumble.Truth
---@param time number
---@return boolean
function switches.near(truth, time)
  local jumps = truth.jumps
  local before, after = 0, #jumps + 1
  while after - before > 1 do
    local middle = (before + after) // 2
    if jumps[middle] <= time then
      before = middle
    else
      after = middle
    end
  end
  local from, to = jumps[before] or -math.huge, jumps[after] or math.huge
  return math.min(time - from, to - time) < math.min(NEAR * truth.problem.duration, (to - from) / 4)
end

---Between a run's impact and the true one, its velocity is off by the whole jump, however short the step. So near a
---jump, an error that stands far above all earlier ones gives way to the largest of those.
---@param truth tumble.Truth
---@return (fun(time: number, quantity: string, error: number): number)? mask for ascending times; none without jumps
function switches.mask(truth)
  local away, now, near = { velocity = 0.0, angular_velocity = 0.0, energy = 0.0, angular_momentum = 0.0 }, nil, false
  if not truth.jumps[1] then return nil end
  return function(time, quantity, error)
    local before = away[quantity]
    if not before then return error end
    if time ~= now then
      now, near = time, switches.near(truth, time)
    end
    if near then return error > noise.margin * math.max(before, truth.floor[quantity]) and before or error end
    away[quantity] = math.max(before, error)
    return error
  end
end

---Moreau's time-stepping locates no event and keeps no modes, so it checks the reference independently.
---@param truth tumble.Truth
---@return number? error of the finer run, as a share of the motion; no less than the coarser one's makes likely
---@return tumble.Amounts? elsewhere its distance from the reference, if it settles on another motion
local function time_stepping(truth)
  if not scene_traits.installed "moreau" then return nil end
  local problem, runner = truth.problem, method.runner "moreau"
  local step = problem.duration / switches.stepping_steps
  local coarse = integration.trace(problem, { runner = runner, step = COARSER * step }, truth.times)
  local fine = integration.trace(problem, { runner = runner, step = step }, truth.times)
  if not fine then return nil end
  local distance = integration.distance(fine, truth.trace)
  local error = measure.relative_pose(distance, truth.span)
  if not coarse then return error end
  local change = measure.relative_pose(integration.distance(coarse, fine), truth.span)
  local settles_elsewhere = error > math.max(noise.margin * change, ANOTHER_MOTION)
  return math.max(error, change / COARSER), settles_elsewhere and distance or nil
end

---Nudges of opposite signs open each of the contacts that touch at once, and so change the order of their impacts.
---@param truth tumble.Truth
---@return tumble.Amounts largest distance from the reference
local function nudged(truth)
  local largest = measure.all(0.0)
  for sign = -1, 1, 2 do
    local problem = problems.after(truth.problem, function(world)
      for i, body in ipairs(world.bodies) do
        local by = sign * NUDGE * native.vec(math.sin(i * i), math.sin(2 * i * i), math.sin(3 * i * i))
        local shift, turn = by, by
        if world.planar then
          shift, turn = native.vec(by.x, by.y, 0), native.vec(0, 0, by.z)
        end
        if not body.particle then body.orientation = native.quat.exp(turn) * body.orientation end
        if not body.pivot then body.position = body.position + truth.span.position * shift end
      end
      if measure.jointed(world) then native.project(world) end
    end)
    local settings = integration.adaptive(problem, "dop853", NUDGE, truth.span, { max_attempts = 1e4 })
    local trace = integration.trace(problem, settings, truth.times)
    measure.raise(largest, trace and integration.distance(trace, truth.trace) or {})
  end
  return largest
end

---Where the laws allow other motions, the reference's error covers those that were found, and no rate is claimed.
---@param truth tumble.Truth
---@param notices tumble.Event[] the solver's
local function check_uniqueness(truth, notices)
  local summary, kept = truth.summary, {}
  local error, elsewhere = time_stepping(truth)
  summary.stepping_error = error
  for _, notice in ipairs(notices) do
    local distance = notice.kind ~= "gains_energy" and nudged(truth)
    local differs = distance and (elsewhere or measure.relative_pose(distance, truth.span) > ANOTHER_MOTION)
    if distance and differs then
      truth:cover(distance)
      truth:cover(elsewhere or {})
    end
    if differs or notice.kind == "indeterminate" then
      summary.rate, elsewhere = nil, nil
      if summary.smooth_start and summary.smooth_start.duration > notice.time then summary.smooth_start = nil end
    end
    kept[#kept + 1] = (differs or notice.kind ~= "simultaneous") and notice or nil
  end
  kept[#kept + 1] = elsewhere and { kind = "unconfirmed", time = truth.problem.duration, name = "moreau" } or nil
  summary.notices = kept[1] and kept
end

---Adds to a new reference all that follows from its events.
---@param truth tumble.Truth
function switches.examine(truth)
  local notices, bounded = events.notices(truth.trace.world), false
  truth.summary.events = truth.trace.events
  truth.jumps = find_jumps(truth)
  for _, event in ipairs(truth.trace.events) do
    bounded = bounded or event.kind ~= "when"
  end
  if bounded or notices[1] then check_uniqueness(truth, notices) end
end

return switches
