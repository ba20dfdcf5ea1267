-- Unless the methods were named, those that can't be the cheapest are given up. Time decides only where a search ends,
-- never which steps it tries, so a method that is ranked has the same numbers whichever ran before it or beside it.
local rival = {}

-- A method is given up once its run would take twice as long as the cheapest, which noise in timing doesn't undo. But
-- runs under this many seconds cost no one any time.
local CHEAP = 0.01
-- Many need a fixed step, so one is sought up to this many seconds, however cheap step control is.
local PATIENT = 1
-- Each round of searches allows a run this many times the seconds of the round before.
local GROWTH = 4

---The cheapest method so far.
---@class tumble.Rival
---@field label? string none until a method has met the tolerance
---@field seconds number
---@field limit number of seconds, beyond which another method is given up

---@param problem tumble.AdviseRequest
---@param advices table<integer, tumble.MethodAdvice>
---@return tumble.Rival? rival that sets the lowest limit; none where no method is to be given up
function rival.among(problem, advices)
  if not problem.drops then return nil end
  local best = { seconds = math.huge, limit = problem.max_seconds }
  for _, advice in pairs(advices) do
    -- An exact method is no rival: the advice also names the next, for those who will add a torque.
    for _, made in pairs(advice.entry.claimed_order ~= math.huge and { advice.adaptive, advice.fixed } or {}) do
      local entry = made.entry
      local limit = math.max(2 * entry.seconds, entry.tolerance and PATIENT or CHEAP)
      if limit < best.limit or limit == best.limit and entry.seconds < best.seconds then
        local label = entry.label .. (entry.tolerance and " with a tolerance" or "")
        best = { label = label, seconds = entry.seconds, limit = limit }
      end
    end
  end
  return best
end

---Any method may be the cheapest, so all get a little time first, and more in each round (iterative deepening).
---@param best tumble.Rival
---@param before? number the allowance of the last round
---@return number? seconds that a run may take in the next; nil if the last round has settled it
function rival.allowance(best, before)
  if before then return before < best.limit and math.min(GROWTH * before, best.limit) or nil end
  return best.limit / GROWTH ^ math.max(math.floor(math.log(best.limit / CHEAP, GROWTH)), 0)
end

---@param best tumble.Rival
---@return string reason why a method beyond its limit is not ranked
function rival.reason(best)
  if best.label then return "it would take over twice as long as " .. best.label end
  return "at the pace at which its error falls, one run would take more than max_seconds"
end

return rival
