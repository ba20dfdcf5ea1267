-- The default step sizes: the same few for all methods, and more for a method that needs them to show its order.
local order = require "tumble.study.order"
local reference = require "tumble.study.reference"
local request = require "tumble.study.request"

local ladder = {}

-- Rung k is the sensible step divided by 2^k.
local COARSEST, FINEST = -1, 5
-- No finer rung is added beyond this many body-steps, or after a run of this many seconds.
local MOST_WORK, MOST_SECONDS = 1 << 25, 2
-- A slope that is straight but not the claimed one may be a passing one, so this many more rungs test it.
local SECOND_LOOKS = 4

---The scene's own step, or else a round one at which a fourth-order method does well.
---@param problem tumble.Request
---@param judge tumble.Judge
---@return number
function ladder.sensible_step(problem, judge)
  if problem.scene.dt then return problem.scene.dt end
  local step = reference.coarse_step(problem, judge) / 8
  local decade = 10 ^ math.floor(math.log(step, 10))
  return decade * (step >= 5 * decade and 5 or step >= 2 * decade and 2 or 1)
end

---@param method tumble.Compared
---@param study tumble.Comparison
---@return { settled: boolean, finer: boolean, coarser: boolean } needs which further runs could tell more
local function needs(method, study)
  local fits, first = order.fits(method, study)
  local runs = method.runs
  local need = { settled = method.order ~= nil, finer = first > #runs, coarser = false }
  for _, fit in pairs(fits) do
    local final = fit.points[#fit.points]
    need.settled = need.settled and (fit.state == "floor" or fit.state == "settled" and not fit.plateau)
    need.finer = need.finer or final ~= nil and final.run == runs[#runs] and fit.idle < 5
  end
  need.coarser = first == 1 and method.claimed_order ~= math.huge
  return need
end

---Runs a method on the default ladder.
---@param method tumble.Compared gets its runs and its order
---@param study tumble.Comparison
---@param problem tumble.Request
---@param step number a sensible one
---@param bodies integer
---@param run fun(steps: integer): tumble.Run
function ladder.climb(method, study, problem, step, bodies, run)
  local runs, taken = method.runs, {}
  ---@param rung number
  local function add(rung)
    local steps = request.steps(problem, step / 2 ^ rung)
    if taken[steps] then return end
    taken[steps] = true
    runs[#runs + 1] = run(steps)
    table.sort(runs, function(a, b) return a.steps < b.steps end)
    order.assess(method, study)
  end
  for rung = COARSEST, FINEST do
    add(rung)
  end

  local coarsest, finest, looks = COARSEST, FINEST, 0
  while runs[#runs].status ~= "unsupported" do
    local need, last = needs(method, study), runs[#runs]
    local can_refine = need.finer and 2 * last.steps * bodies <= MOST_WORK and (last.seconds or 0) < MOST_SECONDS
    if need.settled then
      local claim = method.claimed_order
      if not can_refine or not claim or math.abs(method.order - claim) < 0.1 or looks == SECOND_LOOKS then return end
      looks = looks + 1
    end
    if can_refine then
      finest = finest + 1
      add(finest)
    elseif need.coarser and not need.finer and step / 2 ^ (coarsest - 1) <= problem.duration / 4 then
      coarsest = coarsest - 1
      add(coarsest)
    else
      return
    end
  end
end

return ladder
