-- One method's long run: its series, and the evidence for each quantity's trend.
local copy = require "tumble.base.copy"
local invariants = require "tumble.studies.drift.invariants"
local long_run = require "tumble.studies.common.long_run"
local measure = require "tumble.measure.state"
local rounding = require "tumble.studies.drift.rounding"
local trend = require "tumble.studies.drift.trend"

---@class tumble.DriftEvidence: tumble.Evidence
---@field largest number as the run gave it
---@field grain number what one rounding in double precision does to the quantity
---@field within? number the true motion is only known to conserve the quantity this well
---@field signed? true the quantity is a number, so that it can be gained or lost
---@field untested? true the change may be round-off, and the longer steps that would tell failed

-- A trend is judged on this many samples, however few are kept, so that a brief return to zero is seen.
local SAMPLES = 4096
-- The shortest stretch of a run that is repeated with longer steps.
local FEWEST_STEPS = 64

---@param method tumble.Drifted gets the quantity's `series`, `band` and `largest`
---@param track tumble.Followed
---@param name string
---@param kept table<integer, true> samples
---@param scale number
local function keep(method, track, name, kept, scale)
  local series, band, largest = {}, { least = {}, greatest = {} }, 0.0
  local changes, last, least, greatest = track.changes[name], #track.samples, math.huge, -math.huge
  for i, sample in ipairs(track.samples) do
    local value = changes[i] / scale
    if value < least then least = value end
    if value > greatest then greatest = value end
    if kept[sample] or i == last then
      local count = #series + 1
      series[count], band.least[count], band.greatest[count] = value, least, greatest
      largest = math.max(largest, -least, greatest)
      least, greatest = math.huge, -math.huge
    end
  end
  method.series[name], method.band[name], method.largest[name] = series, band, largest
end

---@param track tumble.Followed
---@param name string
---@param enough fun(sample: integer): number
---@return integer sample the first at which the change passes that much, or the last
---@return number peak of the change up to there
local function first_past(track, name, enough)
  local peak = 0
  for i, sample in ipairs(track.samples) do
    peak = math.max(peak, math.abs(track.changes[name][i]))
    if peak > enough(sample) then return sample, peak end
  end
  return track.samples[#track.samples], peak
end

---A change may be more than rounding is likely to make, but not more than it could. Then longer steps decide.
---@param evidence tumble.DriftEvidence gets its final `round_off`, or is marked `untested`
---@param track tumble.Followed
---@param name string
---@param allowance tumble.Allowance
---@param survey tumble.Survey
---@param step_test tumble.StepTest
local function test_round_off(evidence, track, name, allowance, survey, step_test)
  local verdict, steps, scale = trend.judge(evidence, survey.repeats), track.run.steps, survey.scale[name]
  if verdict == "round-off" then return end
  local peak, movement, most = trend.peak(evidence), trend.movement(evidence), allowance.most(steps) / scale
  local by_method = true ---@type boolean?
  local passed_at, by = first_past(track, name, allowance.most)
  if by <= allowance.most(passed_at) then
    -- As early as it stands clear, since a loss that has run its course no longer grows with the step.
    local horizon, seen = first_past(
      track,
      name,
      function(sample) return sample < FEWEST_STEPS and math.huge or 16 * allowance.likely(sample) end
    )
    by_method = step_test(name, horizon, trend.peak, seen)
    if by_method == false then evidence.round_off = peak end
  end
  -- A swing that is the method's own may still ride on a drift that is round-off.
  if by_method and verdict ~= "bounded" and movement <= math.min(most, peak / 2) then
    by_method = step_test(name, steps, trend.movement, movement * scale)
    if by_method == false then evidence.round_off = movement end
  end
  evidence.untested = by_method == nil or nil
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param study tumble.Drift
---@param survey tumble.Survey
---@param method tumble.Drifted gets the outcome
return function(problem, runner, study, survey, method)
  local steps, kept = study.steps, {}
  local judged = long_run.uneven(steps, SAMPLES)
  local wanted = copy(judged)
  for i = 0, study.samples do
    local sample = math.floor(steps * (i / study.samples) + 0.5)
    kept[sample], wanted[sample] = true, true
  end
  local track = invariants.track(problem, survey.frame, runner, steps, long_run.samples(wanted, steps))
  method.status, method.reason, method.reached = track.run.status, track.run.reason, track.reached
  method.mended = track.run.mended
  method.series, method.band, method.largest, method.evidence = { time = {} }, {}, {}, {}
  for i, sample in ipairs(track.samples) do
    if kept[sample] or i == #track.samples then
      table.insert(method.series.time, problem.duration * (sample / steps))
    end
  end
  keep(method, track, "deformation", kept, 1)

  local step_test = rounding.step_test(problem, survey.frame, runner, steps)
  local noise = method.status == "ok" and rounding.measure(survey, runner, study.dt) or {}
  for _, name in ipairs(study.quantities) do
    local scale = survey.scale[name]
    keep(method, track, name, kept, scale)
    if survey.conserved[name] and #track.samples > 0 then
      local allowance = rounding.allowance(survey, name, noise, runner.precision)
      local likely = allowance.likely(track.samples[#track.samples]) / scale
      local evidence = trend.digest(invariants.series(track, name, judged, scale), likely)
      ---@cast evidence tumble.DriftEvidence
      evidence.largest, evidence.within = method.largest[name], survey.within[name]
      evidence.signed = not track.vectors[name] or nil
      evidence.grain = math.max(survey.noise[name] or 0, measure.epsilon.double * survey.terms[name]) / scale
      local half = trend.peak(evidence) * scale / 2
      -- A return would be as brief as the departure, and may then fall between two samples every time.
      local departure = first_past(track, name, function() return half end)
      evidence.sudden = half < scale / 4 and departure < steps / SAMPLES / 4 or nil
      if method.status == "ok" then test_round_off(evidence, track, name, allowance, survey, step_test) end
      method.evidence[name] = evidence
    end
  end
end
