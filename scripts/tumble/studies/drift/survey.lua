-- Finds out from the true motion which quantities it conserves, and how large they are.
local copy = require "tumble.base.copy"
local events = require "tumble.model.events"
local input = require "tumble.base.input"
local invariants = require "tumble.studies.drift.invariants"
local long_run = require "tumble.studies.common.long_run"
local measure = require "tumble.measure.state"
local problems = require "tumble.measure.problem"
local recurrence = require "tumble.studies.drift.recurrence"
local restart = require "tumble.studies.common.restart"
local rounding = require "tumble.studies.drift.rounding"
local totals = require "tumble.studies.common.totals"

---@class tumble.Survey
---@field frame tumble.OwnFrame
---@field repeats integer the motion goes through its range in each of so many parts of the run, up to 16
---@field names string[] of all quantities
---@field starts tumble.Request[] the problem, and the same from its last state
---@field scale table<string, number> never zero
---@field terms table<string, number> the size of the numbers that each is worked out from
---@field noise table<string, number> the surrogate's, in one step
---@field conserved table<string, boolean> nothing for a quantity that is in doubt
---@field dissipates? true the true motion ends with less energy than it began with
---@field events? tumble.Event[] of the true motion, unless there are too many to show
---@field within table<string, number> where the runs never reached round-off, the share to which they show it conserved

local SAMPLES, MOST_HALVINGS, MOST_DOUBT, MOST_EVENTS = 256, 6, 1e-3, 1000
-- Two runs agree roughly, or closely, if they differ by these shares of a change.
local ROUGH, CLOSE = 0.05, 1e-4
-- The share of a run that counts as its start.
local EARLY = 1 / 16

---What one run of the true motion showed.
---@class tumble.SurveyRun
---@field track tumble.Followed
---@field balance tumble.MomentumBalance
---@field repeats integer
---@field extent table<string, number> the largest size of each quantity
---@field ends table<string, number> the same at the start and the end

---@param problem tumble.Request
---@param frame tumble.OwnFrame
---@param world tumble.World
---@param values table<string, any> of the quantities
---@return table<string, number> sizes
local function sizes_of(problem, frame, world, values)
  local sizes, own = totals.sizes(frame, world), problem.scene.invariants or {} ---@type table<string, number>, table
  for name, value in pairs(values) do
    sizes[name] = not own[name] and sizes[name] or invariants.magnitude(value)
  end
  sizes.potential = math.abs(totals.potential(world))
  for _, body in ipairs(values.penetration and world.bodies or {}) do
    sizes.penetration = math.max(sizes.penetration, body.position:norm())
  end
  return sizes
end

---@param problem tumble.Request
---@param frame tumble.OwnFrame
---@param surrogate tumble.Runner
---@param steps integer
---@return tumble.SurveyRun
local function observe(problem, frame, surrogate, steps)
  local seen, even, motion = { extent = {}, ends = {} }, long_run.uneven(steps, SAMPLES), recurrence.new()
  local function visit(world, sample, values)
    seen.balance = seen.balance or totals.balance(world)
    totals.update(seen.balance, world)
    if even[sample] then recurrence.add(motion, world, sample) end
    local sizes = sizes_of(problem, frame, world, values)
    measure.raise(seen.extent, sizes)
    if sample == 0 or sample == steps then
      sizes.energy, sizes.angular_momentum = world:magnitudes()
      measure.raise(seen.ends, sizes)
    end
  end
  seen.track = invariants.track(problem, frame, surrogate, steps, long_run.samples(even, steps), visit)
  seen.repeats = recurrence.repeats(motion)
  return seen
end

---The frame is guessed from the start. If the whole motion turns out to have another, it is followed again.
---@param problem tumble.Request
---@param surrogate tumble.Runner
---@param steps integer to begin with
---@return tumble.OwnFrame
---@return tumble.SurveyRun
local function first_run(problem, surrogate, steps)
  local frame, reason = totals.frame(problem, surrogate, problem.duration / steps, SAMPLES), nil
  for _ = 1, MOST_HALVINGS do
    local seen = observe(problem, frame, surrogate, steps)
    if seen.track.run.status == "ok" then
      local found = totals.frame_of(seen.balance, steps)
      return found, totals.same_frame(found, frame) and seen or observe(problem, found, surrogate, steps)
    end
    steps, reason = 2 * steps, seen.track.run.reason
  end
  local text = "the scene's true motion can't be followed for this duration, %g, so give a shorter one: %s"
  return input.refuse(text, problem.duration, reason) --[[@as any]]
end

---@param problem tumble.Request
---@param surrogate tumble.Runner
---@param frame tumble.OwnFrame
---@param seen tumble.SurveyRun
---@return tumble.Survey survey with its sizes and its noise
local function begin(problem, surrogate, frame, seen)
  local track, extent, ends, own = seen.track, seen.extent, seen.ends, problem.scene.invariants or {}
  local survey = { frame = frame, repeats = seen.repeats, conserved = {}, within = {} }
  survey.names, survey.scale, survey.terms = input.keys(track.changes), {}, {}
  survey.starts = { problem, problems.after(problem, function(world) restart.assign(world, track.world, 1) end) }
  survey.noise = rounding.measure(survey, surrogate, track.run.dt)
  for _, name in ipairs(survey.names) do
    local size, violation = extent[name], invariants.is_violation(name, own)
    survey.terms[name] = name == "energy" and size + extent.potential or size
    if own[name] then
      -- The terms of one such as a total momentum may cancel, and only its round-off shows their size.
      size = measure.yardstick(ends[name], math.max(size, (survey.noise[name] or 0) / measure.epsilon.double))
    elseif size == 0 or ends[name] <= 10 * size then
      size = math.max(ends[name], size)
    end
    survey.scale[name] = size > 0 and not violation and size or 1.0
    survey.conserved[name] = violation or nil
  end
  return survey
end

---How well two runs agree on a change, from the start to wherever they agree best: chaos parts them later.
---@param track tumble.Followed
---@param others number[] changes at the same times
---@param name string
---@param allowance tumble.Allowance
---@return number peak of the changes
---@return number disagreement as a share of the change; infinite if that never stands clear of round-off
local function compare(track, others, name, allowance)
  local peak, distance, least = 0, 0, math.huge
  for i, change in ipairs(track.changes[name]) do
    peak = math.max(peak, math.abs(change))
    distance = math.max(distance, math.abs(change - (others[i] or math.huge)))
    if peak > 20 * allowance.likely(track.samples[i]) then least = math.min(least, distance / peak) end
  end
  return peak, least
end

---Most quantities that the true motion changes show that early on, which spares a whole run at half the step.
---@param survey tumble.Survey gets `conserved` for those
---@param problem tumble.Request
---@param surrogate tumble.Runner
---@param track tumble.Followed
local function rule_out_early(survey, problem, surrogate, track)
  local steps, samples = track.run.steps, {}
  for _, sample in ipairs(track.samples) do
    samples[#samples + 1] = sample <= EARLY * steps and 2 * sample or nil
  end
  local last = samples[#samples]
  if last == 0 then return end
  local start = problems.with(problem, { duration = problem.duration * (last / (2 * steps)) })
  local finer = invariants.track(start, survey.frame, surrogate, last, samples)
  for _, name in ipairs(finer.run.status == "ok" and survey.names or {}) do
    local allowance = rounding.allowance(survey, name, survey.noise, "double")
    local _, disagreement = compare(finer, track.changes[name], name, allowance)
    if survey.conserved[name] == nil and disagreement < CLOSE then survey.conserved[name] = false end
  end
end

---Runs the surrogate with ever shorter steps. The change of a quantity that is conserved falls away with the step; that
---of one that isn't stays.
---@param problem tumble.Request
---@param surrogate tumble.Runner
---@param fewest integer steps with which it follows the motion
---@param exact boolean whether it does so at any step
---@return tumble.Survey
return function(problem, surrogate, fewest, exact)
  local frame, seen = first_run(problem, surrogate, math.max(2 * SAMPLES, fewest))
  local survey, track = begin(problem, surrogate, frame, seen), seen.track
  local steps, samples = track.run.steps, copy(track.samples)
  if not exact then rule_out_early(survey, problem, surrogate, track) end
  local conserved, earlier, agreed, least, first = survey.conserved, {}, {}, {}, {}
  for halvings = 1, MOST_HALVINGS do
    local open = track.run.status ~= "ok"
    for _, name in ipairs(open and {} or survey.names) do
      if conserved[name] == nil then
        local allowance = rounding.allowance(survey, name, survey.noise, "double")
        local peak, disagreement = compare(track, earlier[name] or {}, name, allowance)
        local agrees, rounded = disagreement < ROUGH, peak <= allowance.most(steps)
        -- Where a force has a kink, two runs can agree roughly by chance, but three hardly do.
        if disagreement < CLOSE or agrees and agreed[name] or exact and not rounded then
          conserved[name] = false
        elseif rounded and (peak <= 20 * allowance.likely(steps) or earlier[name] and not agrees) then
          conserved[name] = true
        end
        agreed[name], least[name] = agrees, math.min(least[name] or math.huge, peak / survey.scale[name])
        first[name] = first[name] or least[name]
        open = open or conserved[name] == nil
      end
    end
    if not open or halvings == MOST_HALVINGS then break end
    earlier, steps = track.run.status == "ok" and track.changes or earlier, 2 * steps
    for i, sample in ipairs(samples) do
      samples[i] = 2 * sample
    end
    track = invariants.track(problem, survey.frame, surrogate, steps, samples)
  end
  if track.run.status == "ok" then
    local count = events.count(track.world)
    survey.events = count > 0 and count <= MOST_EVENTS and copy(track.world.events) or nil
    survey.dissipates = conserved.energy == false and track.changes.energy[#track.samples] < 0 or nil
  end
  -- A kink, or a pose in which a mechanism is singular, keeps the runs from round-off. The scale comes from the first
  -- of them, and is worth nothing if that was flung off by a collision.
  for name, share in pairs(least) do
    if conserved[name] == nil and share < MOST_DOUBT and first[name] < 0.1 then
      conserved[name], survey.within[name] = true, share
    end
  end
  return survey
end
