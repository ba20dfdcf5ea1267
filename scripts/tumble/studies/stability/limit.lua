-- A method's limit, from its runs. A true limit stays where it is as the runs get longer. Where disturbances grow at
-- any step, the longest step that lasts falls as a power of the run's length.
local input = require "tumble.base.input"

local limit = {}

-- The limit goes as the run's length to the power -p. For a method whose growth in a step is of order h^k, p is 1 / k:
-- a half for Euler's. These are the p below which it has settled, and above which it falls.
local SETTLED, FALLING = 0.015, 0.07
limit.falling = FALLING
-- Runs that fail at one time whatever their step have a p of 1, and the method is then not the cause.
local SAME_TIME = 0.75
-- On the way to a true limit, each p is under this share of the one before.
local SLOWING = 0.9

local CAVEATS = {
  open = "it still falls as the runs get longer",
  runaway = "the true motion itself grows without bound",
  restless = "it never quite comes to rest, and a shorter step only leaves less of the motion",
  unrested = "it never comes to rest at any step whose runs were long enough to tell",
  timed = "the runs fail at one time, whatever their step",
}

---@param run tumble.Probe
---@return boolean
function limit.holds(run) return run.status == "ok" and run.excess <= 1 and not run.persists end

---@param runs tumble.Probe[]
---@param steps integer
---@return number lower the longest step that held for so many steps, below the upper; 0 if there is none
---@return number upper the shortest step that didn't; infinite if there is none
---@return tumble.Probe? failure the run at the upper
---@return tumble.Probe? success the run at the lower
function limit.bracket(runs, steps)
  local lower, failure, success = 0, nil, nil
  for _, run in ipairs(runs) do
    if run.steps <= steps and not limit.holds(run) and (not failure or run.dt < failure.dt) then failure = run end
  end
  local upper = failure and failure.dt or math.huge
  for _, run in ipairs(runs) do
    if run.steps >= steps and run.dt < upper and run.dt >= lower and limit.holds(run) then
      lower, success = run.dt, run
    end
  end
  return lower, upper, failure, success
end

---@param runs tumble.Probe[]
---@return integer[] lengths the numbers of steps that they have, ascending
function limit.lengths(runs)
  local seen = {}
  for _, run in ipairs(runs) do
    seen[run.steps] = true
  end
  return input.keys(seen) --[[@as integer[] ]]
end

---@param runs tumble.Probe[]
---@param shorter? integer
---@param longer? integer
---@return number p between two lengths; infinite if there are no two
local function exponent(runs, shorter, longer)
  if not shorter or not longer then return math.huge end
  local _, before = limit.bracket(runs, shorter)
  local _, after = limit.bracket(runs, longer)
  return math.log(before / after, longer / shorter)
end

---@param runs tumble.Probe[]
---@param study tumble.Stability
---@return "none"|"settled"|"falling"|"open"|"runaway"|"timed"|"restless" trend of the limit as the runs get longer
function limit.trend(runs, study)
  local lengths = limit.lengths(runs)
  local count = #lengths
  local _, _, failure, success = limit.bracket(runs, lengths[count])
  if not failure then return "none" end
  if not success then return "falling" end
  if failure.persists and success.lingers then return "restless" end
  -- Between a run that dies away and one that doesn't, no longer run can move the limit.
  if failure.persists and success.persists == false then return "settled" end
  local last = exponent(runs, lengths[count - 1], lengths[count])
  local before = exponent(runs, lengths[count - 2], lengths[count - 1])
  -- In chaos a run may last by luck, so one length that agrees with the last is not enough.
  if last < SETTLED and before < FALLING then return "settled" end
  if not (before > FALLING and last > FALLING and last > SLOWING * before and before < math.huge) then return "open" end
  local timed = last > SAME_TIME and before > SAME_TIME and not failure.persists
  -- Where the motion speeds up without end, any step is too long in the end.
  if not study.bounds.speed and (timed or failure.status ~= "ok") then return "runaway" end
  if timed then return "timed" end
  -- Steps that don't resolve the motion follow no law that could be carried on to short ones.
  if success.dt > (study.resolving or math.huge) then return "open" end
  -- A consistent method follows a damped motion at some step, however short.
  return (study.damped or failure.persists) and "open" or "falling"
end

---@param run tumble.Probe that failed
---@return string? symptom if it did more than grow
local function symptom(run)
  if run.from_rest then return "small swings about the equilibrium grow" end
  return run.persists and "it never comes to rest" or run.reason and "it diverges"
end

---@param method tumble.Limited gets its verdict
---@param study tumble.Stability
function limit.judge(method, study)
  method.limit, method.lasts, method.caveat, method.failure = nil, nil, nil, nil
  if method.status ~= "ok" then return end
  local trend, lengths = limit.trend(method.runs, study), limit.lengths(method.runs)
  local lower, _, failure = limit.bracket(method.runs, lengths[#lengths])
  local unrested = trend == "open" and failure and failure.persists
  method.limit = ({ none = math.huge, falling = 0, settled = lower, open = lower, restless = lower })[trend]
  method.caveat = CAVEATS[unrested and "unrested" or trend]
  method.lasts = { dt = lower, steps = lengths[#lengths] }
  method.failure = failure and symptom(failure)
end

return limit
