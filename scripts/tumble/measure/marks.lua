-- Which errors mean something: those between the floor, where they are round-off, and the size of the motion, where
-- they no longer grow with the step.
local measure = require "tumble.measure.state"
local noise = require "tumble.measure.noise"
local problems = require "tumble.measure.problem"
local words = require "tumble.measure.words"

local marks = {}

-- As shares of the span: a run that errs by more has lost the motion; one that errs by less is not close by chance.
local SATURATED, CLOSE = 0.5, 0.01
-- An error counts this far above its noise. It is mostly not noise from a smaller factor on.
local MARGIN, MOSTLY = noise.margin, 3

---A reference whose relative error passes this is not just limited by ordinary round-off.
marks.poor = 1e-9

---An error that falls more slowly than this power of the step has stopped falling.
marks.falling = 0.3

---@param study tumble.Judged
---@return tumble.Amounts
function marks.span(study) return study.span or study.extent end

---@param study tumble.Judged
---@return boolean trusted whether any error could lie between the reference's own and saturation
function marks.trusted(study) return MARGIN * measure.relative(study.floor, marks.span(study)) < SATURATED end

---@param run tumble.Run|tumble.Advised
---@param study tumble.Judged
---@param share number of the span
---@return boolean
local function exceeds(run, study, share)
  if not run.error then return true end
  for _, quantity in ipairs(measure.motion) do
    local error = math.max(run.error[quantity] or 0, quantity == "orientation" and run.on_the_way or 0)
    if error > share * marks.span(study)[quantity] and error > MARGIN * study.floor[quantity] then return true end
  end
  return false
end

---@param run tumble.Run|tumble.Advised
---@param study tumble.Judged
---@return boolean lost whether the run failed, or its error has saturated
function marks.lost(run, study) return exceeds(run, study, SATURATED) end

---@param run tumble.Run
---@param study tumble.Judged
---@return boolean swamped whether round-off alone is a fair part of the motion, so that shorter steps can't help
function marks.swamped(run, study)
  return run.round_off ~= nil and MARGIN * measure.relative(run.round_off, marks.span(study)) > SATURATED
end

---A run at a longer step than a lost one ends near the truth only by chance. But a run can also fail by chance, as when
---a step lands on a singular pose. So a failure among sound runs is passed over, if the run before it ends close.
---@param runs tumble.Run[] from the largest step down
---@param study tumble.Judged
---@return integer first the first run that follows the motion, as all after it do that ended
function marks.first_sound(runs, study)
  local first = #runs + 1
  for i = #runs, 1, -1 do
    if runs[i].error or i == #runs then
      if exceeds(runs[i], study, first == i + 1 and SATURATED or CLOSE) then break end
      first = i
    end
  end
  return first
end

---@param run { dt: number, tolerance: number? }
---@param study { tick: number? }
---@return boolean cut whether ticks cut steps of the run, so that its dt is not the step that was taken
function marks.cut(run, study) return not run.tolerance and run.dt > (study.tick or math.huge) * (1 + 1e-9) end

---One run's error in one quantity.
---@class tumble.Point
---@field x number the step
---@field y number the error
---@field noise number
---@field floored boolean the error says nothing of the method
---@field run tumble.Run

---Companion runs don't show a rounding that errs the same way at every step. But no other error grows with the number
---of steps.
---@param runs tumble.Run[]
---@param quantity string
---@param precision "double"|"single"
---@param study tumble.Judged
---@return number bias of each step; 0 unless the last three errors rise, and stay within what rounding could add
local function bias_of(runs, quantity, precision, study)
  local last, later = runs[#runs], math.huge
  for i = #runs, #runs - 2, -1 do
    local error = runs[i] and runs[i].error and not runs[i].tolerance and runs[i].error[quantity]
    if not error or error >= later then return 0 end
    later = error
  end
  local within = not study.reference.rough and last.error[quantity] <= noise.worst(last, quantity, precision, study)
  return within and last.error[quantity] / last.steps or 0
end

---@param points tumble.Point[]
---@return boolean flat whether the errors end in round-off without having fallen to it, and so were that all along
local function never_falls(points)
  local least = points[#points]
  if not least or not least.floored then return false end
  for _, point in ipairs(points) do
    if point.floored and point.y < least.y then least = point end
  end
  for _, point in ipairs(points) do
    if not point.floored and point.y >= least.y * math.min((point.x / least.x) ^ marks.falling, MOSTLY) then
      return false
    end
  end
  return true
end

---A measurement of round-off can be low by chance, and more steps bring no less of it. So a run has at least that of
---the runs before it, and once the floor is met, a later error counts only if no round-off could be so large.
---@param runs tumble.Run[]
---@param first integer
---@param quantity string
---@param precision "double"|"single"
---@param study tumble.Judged
---@return tumble.Point[] points of the runs from `first` on that ended, and that ticks didn't cut
function marks.points(runs, first, quantity, precision, study)
  local points, floor, met, bias = {}, 0, false, bias_of(runs, quantity, precision, study)
  for i = first, #runs do
    local run = runs[i]
    if run.error and run.error[quantity] and not marks.cut(run, study) then
      local error, own = (run.envelope or run.error)[quantity], noise.floor(run, quantity, precision, study)
      floor = run.tolerance and own or math.max(floor, own, bias * run.steps)
      local biased = met and not study.reference.rough and error <= noise.worst(run, quantity, precision, study)
      met = error <= MARGIN * floor or biased
      points[#points + 1] = { x = run.dt, y = error, noise = floor, floored = met, run = run }
    end
  end
  if never_falls(points) then
    for _, point in ipairs(points) do
      point.floored = true
    end
  end
  return points
end

---Sets each run's `marks`.
---@param runs tumble.Run[] from the largest step down
---@param precision "double"|"single"
---@param study tumble.Judged
function marks.set(runs, precision, study)
  local first = marks.first_sound(runs, study)
  for _, run in ipairs(runs) do
    run.marks = run.error and {} or nil
  end
  for _, quantity in ipairs(measure.quantities_of(study)) do
    for i = 1, first - 1 do
      local run = runs[i]
      -- That the motion is lost changes nothing for an error that is round-off, such as a free body's in position.
      local error = run.error and run.error[quantity]
      local small = error and error <= MARGIN * noise.floor(run, quantity, precision, study)
      if run.marks then run.marks[quantity] = small and "floor" or "lost" end
    end
    for _, point in ipairs(marks.points(runs, first, quantity, precision, study)) do
      -- What floats add is known, not sampled. An error that is mostly the method's own is left unmarked.
      local known = precision == "single" and point.run.round_off
      local own = known and point.y > math.max(MOSTLY * point.noise, MARGIN * study.floor[quantity])
      point.run.marks[quantity] = point.floored and not own and "floor" or nil
    end
  end
end

local ROUGH = "A force seems to have a jump or a kink: put its switch in world:when, or in world:every at a known time."
local UNEVEN = "The motion is not smooth between its events."
local FAR = "The bodies lie so far from the origin, or drift so fast, that their coordinates lose those digits."
local SENSITIVE = "The motion may be chaotic (try a shorter duration), or a force may jump (switch it with world:when)."

---@param study tumble.Judged
---@param runs tumble.Run[]
---@return string? warning if the reference is too poor to judge some of the runs
local function poor_reference(study, runs)
  local span = marks.span(study)
  for _, quantity in ipairs { study.quantity, table.unpack(measure.motion) } do
    local error, doubtful = study.floor[quantity], 0
    for _, run in ipairs(error > marks.poor * span[quantity] and runs or {}) do
      doubtful = doubtful + (run.error and run.error[quantity] < MARGIN * error and 1 or 0)
    end
    if doubtful > 0 then
      local rounding = measure.epsilon.double * measure.relative(study.reach or span, span)
      local kinked = study.reference.rough and study.reference.resolution
      local cause = rounding * 1e4 > error / span[quantity] and FAR or kinked and ROUGH or SENSITIVE
      if study.reference.rough and study.floor.penetration then cause = UNEVEN end
      if study.reference.trouble then cause = ("Under step control, %s."):format(study.reference.trouble) end
      local text = "The reference is good to only %s in %s, too poor to judge %s. %s"
      local which = #runs == 1 and "the run" or ("%d of the %d runs"):format(doubtful, #runs)
      return text:format(words.size(error), words.name(quantity), which, cause)
    end
  end
end

---@param study { tick: number? }
---@param runs { dt: number, tolerance: number? }[]
---@return string? warning if ticks cut the steps of some run
function marks.cut_steps(study, runs)
  for _, run in ipairs(study.tick and runs or {}) do
    if not run.tolerance and not problems.is_whole(study.tick / run.dt) then
      local text = "The scene has a tick every %s, which cuts each step that crosses it, so some runs took shorter "
        .. "steps than their dt. Use steps that divide it."
      return text:format(words.short(study.tick))
    end
  end
end

---@param runs { mended: true? }[]
---@return string? warning if a loop was projected in a run that didn't ask for it
function marks.mended(runs)
  for _, run in ipairs(runs) do
    if run.mended then
      return "A loop came near a singular pose, or its redundant equations had to be chosen anew. tumble put it back "
        .. "on its joints there, so a gap is less than the method alone would leave."
    end
  end
end

---@param study tumble.Judged
---@param kind string
---@return boolean
function marks.notice(study, kind)
  for _, notice in ipairs(study.reference.notices or {}) do
    if notice.kind == kind then return true end
  end
  return false
end

---@param study tumble.Judged
---@return boolean ambiguous whether the laws of contact allow more than one true motion
function marks.ambiguous(study) return marks.notice(study, "simultaneous") or marks.notice(study, "indeterminate") end

---@param study tumble.Judged one that is not trusted
---@return string cause to follow "the reference"
function marks.why_untrusted(study)
  return marks.ambiguous(study) and "is one of several possible motions" or "has itself lost the motion"
end

local NOTICES = {
  gains_energy = "The impact of NAME at t = TIME gains energy, as Newton's law allows off centre with friction.",
  simultaneous = "The true motion has no single answer from t = TIME on: an impact meets NAME and others at once, and "
    .. "the outcome hangs on their order. The reference's error covers the answers that were found. Leave small gaps "
    .. "between the bodies, or use a compliant contact.",
  indeterminate = "The true motion has no single answer from t = TIME on: the rigid law doesn't say how the sliding "
    .. "points of NAME share their load. The reference is one of the answers. A compliant contact has only one.",
  unconfirmed = "Time-stepping at short steps settles on another motion than the reference. Either impacts follow one "
    .. "another too closely for any step to part them, or the rigid law has no single answer here.",
}

---@param study tumble.Judged
---@param runs tumble.Run[] all of the study's
---@return string[] warnings
function marks.warnings(study, runs)
  local warnings = {}
  for _, notice in ipairs(study.reference.notices or {}) do
    local fields = { NAME = notice.name, TIME = words.rough(notice.time) }
    warnings[#warnings + 1] = NOTICES[notice.kind] and (NOTICES[notice.kind]:gsub("%u%u+", fields))
  end
  warnings[#warnings + 1] = not marks.ambiguous(study) and poor_reference(study, runs) or nil
  warnings[#warnings + 1] = marks.cut_steps(study, runs)
  warnings[#warnings + 1] = marks.mended(runs)
  return warnings
end

return marks
