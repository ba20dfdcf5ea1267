-- The fewest steps that meet a tolerance, found by running: a power law predicts, and a run confirms.
local marks = require "tumble.measure.marks"
local number = require "tumble.base.number"
local words = require "tumble.measure.words"

local search = {}

---@class tumble.Attempt
---@field steps integer in each period
---@field excess number the largest error as a share of its bound; infinite for a run that failed
---@field lost boolean the run failed, or its error has saturated
---@field near_floor boolean round-off could explain its error
---@field run tumble.Run
---@field last? { state: tumble.State, error: tumble.Amounts } at the end, if it got there
---@field effort tumble.Effort
---@field case tumble.Case

---@class tumble.Limits
---@field periods number in the duration: those of the ticks, or else 1. The search counts the steps in one
---@field fewest integer
---@field max_steps integer
---@field max_seconds number
---@field order number that the method claims, or 1
---@field rough? boolean
---@field multiple integer of which the steps are one, until a run meets the tolerance
---@field allowance? number the search is cut short once the answer would take longer
---@field progress tumble.Progress
---@field retime fun(attempt: tumble.Attempt) makes sure of its seconds
---@field settles fun(misses: tumble.Attempt[]): string? why no step will do, if they converge to another motion

---What a search has learnt on its way.
---@class tumble.Progress
---@field seconds number the least that the answer could take
---@field cut_short? boolean that is more than was allowed
---@field order? number at which a kink lets errors fall

-- The answer takes at most about this factor more steps than it must.
local SLACK = 1.05
-- The most that the steps grow by from one run to the next, until two slopes agree.
local LEAP = 4
local TOO_SLOW = "it needs more time than was allowed"

---@param a tumble.Attempt?
---@param b tumble.Attempt?
---@return number? order that the two runs show, if the error falls between them
local function slope(a, b)
  if not a or not b or a.lost or b.lost or a.excess == 0 or b.excess == 0 then return nil end
  local order = math.log(a.excess / b.excess) / math.log(b.steps / a.steps)
  return order > marks.falling and order or nil
end

---@param attempt tumble.Attempt
---@param order number
---@return number steps at which the power law meets the tolerance, with a little to spare
local function predict(attempt, order) return attempt.steps * attempt.excess ^ (1 / order) * 1.02 end

---@param steps number
---@param limits tumble.Limits
---@return integer
local function round_up(steps, limits) return math.max(math.ceil(steps), limits.fewest) end

---@param misses tumble.Attempt[]
---@param limits tumble.Limits
---@return string? reason if more steps have stopped helping
local function stalled(misses, limits)
  local last, idle, least = misses[#misses], 0, math.huge
  for i, miss in ipairs(misses) do
    local before = misses[i - 1]
    idle = before and not before.lost and not miss.lost and not slope(before, miss) and idle + 1 or 0
    least = math.min(least, miss.excess)
  end
  local times = number.format("%.2g", least)
  if last.near_floor and idle >= 2 then return ("round-off stops its error at %s times the tolerance"):format(times) end
  return limits.settles(misses)
    or idle >= 4 and ("its error stops falling, at %s times the tolerance"):format(times)
    or nil
end

---An error may yet fall a whole order faster than is claimed, unless two slopes agree. A kink sets one pace for all
---methods, which shows over a wide range of steps.
---@param first tumble.Attempt that followed the motion
---@param last tumble.Attempt
---@param trusted? number order
---@param limits tumble.Limits
---@return number order the best that there is hope of
local function best_order(first, last, trusted, limits)
  local seen, progress = slope(first, last) or 0, limits.progress
  if limits.rough and last.steps >= LEAP ^ 2 * first.steps then
    progress.order = math.max(seen, 1)
    return progress.order + 0.25
  end
  local hoped = trusted and trusted + 0.25 or math.max(seen, limits.order) + 1
  return progress.order and math.min(hoped, math.max(progress.order, seen) + 0.5) or hoped
end

---@param miss tumble.Attempt
---@param order number the best that there is hope of
---@param limits tumble.Limits
---@return boolean
local function is_too_slow(miss, order, limits)
  if not limits.allowance or not miss.run.seconds then return false end
  -- An error that has saturated says only that the answer is not near.
  local factor, progress = miss.lost and 2 or miss.excess ^ (1 / order), limits.progress
  if factor * miss.run.seconds > limits.allowance then limits.retime(miss) end
  progress.seconds = math.max(progress.seconds, factor * miss.run.seconds)
  progress.cut_short = progress.seconds > limits.allowance
  return progress.cut_short
end

---@param last tumble.Attempt
---@param steps number that it would take
---@param limits tumble.Limits
---@return string? reason if that is too many
local function beyond(last, steps, limits)
  local seconds = (last.run.seconds or 0) * steps / last.steps
  if steps * limits.periods > limits.max_steps then
    return ("it would need about %s steps, more than max_steps"):format(number.format("%.1e", steps * limits.periods))
  elseif seconds > limits.max_seconds and last.run.seconds > 0.01 * limits.max_seconds then
    return ("one run would take about %s s, more than max_seconds"):format(number.format("%.2g", seconds))
  end
end

---Takes more and more steps until a run meets the tolerance.
---@param attempt fun(steps: integer): tumble.Attempt
---@param steps integer
---@param limits tumble.Limits
---@return tumble.Attempt? hit
---@return tumble.Attempt|string|nil miss_or_reason the last run that missed; without a hit, the reason
local function ascend(attempt, steps, limits)
  local misses, most = {}, math.max(math.floor(limits.max_steps / limits.periods), 1)
  local first ---@type tumble.Attempt? that followed the motion
  while true do
    local last = attempt(math.min(math.ceil(steps / limits.multiple) * limits.multiple, most))
    if last.excess <= 1 then return last, misses[#misses] end
    if words.failure(last.run) then return nil, words.failure(last.run) end
    misses[#misses + 1] = last
    local order, before = slope(misses[#misses - 1], last), slope(misses[#misses - 2], misses[#misses - 1])
    local trusted = order and before and math.abs(order - before) < 0.1 * order and order or nil
    local needed = order and predict(last, order) or last.steps * (last.near_floor and 2 or LEAP)
    local reason = stalled(misses, limits)
    first = first and not first.lost and first or last
    if not reason and is_too_slow(last, best_order(first, last, trusted, limits), limits) then return nil, TOO_SLOW end
    reason = reason or trusted and beyond(last, needed / SLACK, limits)
    if not reason and (last.steps >= most or (last.run.seconds or 0) > limits.max_seconds / 2) then
      local outcome = last.run.status == "ok" and "misses the tolerance" or "diverges"
      reason = ("it still %s with %d steps, the most that max_steps and max_seconds allow"):format(
        outcome,
        last.run.steps
      )
    end
    if reason then return nil, reason end
    if not trusted or limits.allowance then needed = math.min(needed, LEAP * last.steps) end
    local affordable = last.steps * limits.max_seconds / (last.run.seconds or 0)
    steps = round_up(math.max(math.min(needed, affordable, most), SLACK * last.steps), limits)
  end
end

---@param attempt fun(steps: integer): tumble.Attempt
---@param start integer the steps of the first run
---@param limits tumble.Limits
---@return tumble.Attempt? cheapest
---@return string? reason why there is none
function search.cheapest(attempt, start, limits)
  local hit, miss = ascend(attempt, start, limits)
  if not hit then return nil, tostring(miss) end
  ---@cast miss tumble.Attempt?
  local bisect = false
  while hit.steps > limits.fewest do
    local order = slope(miss, hit)
    local slow = hit.run.seconds > (limits.allowance or math.huge)
    if slow and miss and not miss.lost and is_too_slow(miss, best_order(miss, miss, nil, limits), limits) then
      return nil, TOO_SLOW
    end
    local guess = order and predict(hit, order)
    local fewest = miss and miss.steps + 1 or limits.fewest
    local close = miss and (hit.steps <= math.max(fewest, SLACK * miss.steps) or guess and hit.steps <= SLACK * guess)
    -- At long steps the error is no smooth function of them, so a much cheaper run gets a chance too.
    if close and hit.run.steps > 1e4 then break end
    local steps = hit.steps / 4
    if miss then steps = close and hit.steps * 2 // 3 or not bisect and guess or math.sqrt(miss.steps * hit.steps) end
    steps = math.min(math.max(round_up(steps, limits), close and 0 or fewest), hit.steps - 1)
    local tried = attempt(steps)
    if tried.excess <= 1 then
      hit, miss = tried, not close and miss or nil
    elseif close then
      break
    else
      miss = tried
    end
    bisect = not bisect
  end
  return hit
end

return search
