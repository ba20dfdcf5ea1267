-- The runs that advice rests on: one method on one case, and the search for an effort that suits every case.
local entrants = require "tumble.runners.entrants"
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local noise = require "tumble.measure.noise"
local order = require "tumble.measure.order"
local problems = require "tumble.measure.problem"
local ranking = require "tumble.studies.advise.ranking"
local search = require "tumble.studies.advise.search"
local trial = require "tumble.measure.trial"
local words = require "tumble.measure.words"

local attempts = {}

---@class tumble.Case: tumble.Truth
---@field bounds tumble.Amounts
---@field judged tumble.Judged what a result would say of it alone
---@field number integer
---@field description? string where there are several

---What a search begins with.
---@class tumble.Prior
---@field start number a step
---@field order? number at which a kink lets errors fall
---@field limit? number of seconds, beyond which a method is given up
---@field allowance? number the same for its fixed steps in this round

-- Errors on the way mean little with fewer steps than this.
local FEWEST_OVER_PATH = 32
-- A run of fewer seconds may have spent most of them on cold caches.
local COLD = 0.002
-- The tolerances that are tried, 10^(-k / 2) for these k.
local LOOSEST, TIGHTEST = 4, 30

---@param cases tumble.Case[]
---@param runner tumble.Runner
---@return tumble.Failed entry which has no `reason` yet
function attempts.entry(cases, runner)
  return entrants.entry(runner, cases[1].traits.loads, cases[1].summary.events) --[[@as tumble.Failed]]
end

---@param case tumble.Case
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param wanted? integer[] samples in place of the usual ones
---@return tumble.Attempt
local function attempt(case, runner, effort, wanted)
  local run, seen = trial.errors(case.problem, runner, effort, case, wanted)
  local made = { steps = run.steps, excess = math.huge, lost = true, near_floor = false }
  made.run, made.effort, made.case = run, effort, case
  if not run.error then return made end
  made.last = { state = seen.states[effort.steps], error = seen.errors[#seen.errors] }
  local judged = case.judged
  -- The reference's own error counts against a run, and so does what the samples may have missed.
  local missed = {}
  local sampled = case.problem.over == "path" and not wanted and #seen.times < effort.steps
  for bounded in pairs(sampled and case.bounds or {}) do
    missed[bounded] = trial.unseen(seen, bounded)
  end
  local excess, quantity = ranking.excess(case.bounds, run.error, case.floor, missed)
  local wrapped = case.bounds.orientation and (run.on_the_way or 0) > 2
  made.excess, made.lost =
    math.max(excess, wrapped and run.on_the_way / case.bounds.orientation or 0), marks.lost(run, judged)
  local floor = case.floor[quantity] and noise.floor(run, quantity, runner.precision, judged) or 0
  made.near_floor = (run.error[quantity] or 0) <= noise.margin * floor * math.sqrt(run.steps)
  return made
end

---@param effort tumble.Effort
---@param grid number of equal parts
---@return integer[]? samples at times that runs of other steps share, if this one has them
local function on_grid(effort, grid)
  local wanted, parts = {}, math.floor(grid + 0.5)
  if effort.dt or effort.steps % parts ~= 0 then return nil end
  local count = math.min(parts, FEWEST_OVER_PATH)
  for k = 1, count do
    wanted[k] = k * parts // count * (effort.steps // parts)
  end
  return wanted
end

---Each new set of times costs a pass through the true motion. So where most runs will miss, one is first sampled at
---times whose true states are known. A miss there is a miss, and any other run is sampled in full.
---@param case tumble.Case
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param known? integer[] samples
---@return tumble.Attempt
local function screened(case, runner, effort, known)
  local made = known and attempt(case, runner, effort, known)
  return made and made.excess > 1 and made or attempt(case, runner, effort)
end

---Runs an effort on every case but the one that it has met.
---@param cases tumble.Case[]
---@param runner tumble.Runner
---@param made tumble.Attempt
---@param enough number an excess beyond which the other cases don't matter
---@return tumble.Attempt worst
local function hardest(cases, runner, made, enough)
  local worst = made
  for _, case in ipairs(cases) do
    local other = case ~= made.case and worst.excess <= enough and attempt(case, runner, made.effort)
    if other and other.excess > worst.excess then worst = other end
  end
  return worst
end

---@param cases tumble.Case[]
---@return string? reason if no run could be confirmed
local function unconfirmable(cases)
  for _, case in ipairs(cases) do
    local doubt, weakest = ranking.excess(case.bounds, case.floor)
    if doubt > 0.5 then
      local text = "the reference, good to %s in %s, can't confirm this tolerance"
      return text:format(words.size(case.floor[weakest]), words.name(weakest))
    end
  end
end

---Sets the entry's `model_error` and `own_order`, if the runs converge to a motion that ends beyond the bounds. The end
---is the one time at which all of them can be compared.
---@param entry tumble.Failed
---@param runner tumble.Runner
---@param misses tumble.Attempt[]
---@return string? reason
local function settles(entry, runner, misses)
  local case, runs = misses[1].case, {}
  for i, miss in ipairs(misses) do
    local run, before = miss.run, misses[i - 1]
    runs[i] = { dt = run.dt, steps = run.steps, status = run.status, error = miss.last and miss.last.error }
    if miss.last and before and before.last then
      runs[i].change = measure.distance(miss.last.state, before.last.state)
      runs[i].change.steps = before.run.steps
    end
  end
  local method = setmetatable({ runs = runs }, { __index = entry }) --[[@as tumble.Compared]]
  local judged = setmetatable({ over = "end" }, { __index = case.judged })
  order.assess(method, judged)
  if method.model_error and method.steps_through then
    local problem = problems.with(case.problem, { over = "end" })
    trial.scatter(problem, runner, runs[#runs - 1], case)
    trial.scatter(problem, runner, runs[#runs], case)
    order.assess(method, judged)
  end
  local excess, quantity = ranking.excess(case.bounds, method.model_error or {})
  if excess <= 1 then return nil end
  entry.model_error, entry.own_order = method.model_error, method.own_order
  local text = "no step will do: its runs settle on another motion, which ends %s off in %s"
  return text:format(words.size(method.model_error[quantity]), words.name(quantity))
end

---The fewest steps that meet the bounds in every case. With ticks, only steps that divide their period are tried.
---@param problem tumble.AdviseRequest
---@param cases tumble.Case[]
---@param runner tumble.Runner
---@param entry tumble.Failed gets a `reason` if there is no such run
---@param prior tumble.Prior
---@param allowance? number of seconds: the search is cut short once the answer would take longer
---@return tumble.Attempt? cheapest on its hardest case
---@return tumble.Progress
function attempts.cheapest(problem, cases, runner, entry, prior, allowance)
  local progress = { seconds = 0, order = prior.order }
  local hindrance = unconfirmable(cases)
  if hindrance then
    entry.reason = hindrance
    return nil, progress
  end
  local tick = (cases[1].tick or math.huge) < problem.duration and cases[1].tick or nil
  local period = tick or problem.duration
  local limits =
    { periods = problem.duration / period, max_steps = problem.max_steps, max_seconds = problem.max_seconds }
  limits.fewest = math.ceil((problem.over == "path" and FEWEST_OVER_PATH or 1) / limits.periods)
  local case, count = cases[1], math.max(math.floor(period / prior.start + 0.5), limits.fewest)
  limits.order, limits.rough = entry.claimed_order or 1, case.summary.rough
  limits.progress, limits.allowance = progress, allowance
  local grid = allowance and problem.over == "path" and (tick and limits.periods or FEWEST_OVER_PATH)
  limits.multiple = not tick and grid or 1
  function limits.settles(misses) return settles(entry, runner, misses) end
  function limits.retime(made)
    if made.run.seconds > COLD then return end
    made.run.seconds = trial.retime(case.problem, runner, made.effort, made.run.seconds)
  end
  while true do
    local hit, why = search.cheapest(function(parts)
      local effort = problems.effort(problem, period / parts, tick)
      local made = screened(case, runner, effort, grid and on_grid(effort, grid) or nil)
      made.steps = parts
      return made
    end, count, limits)
    if not hit then
      entry.reason = why .. (case.description and " (with " .. case.description .. ")" or "")
      return nil, progress
    end
    local worst = hardest(cases, runner, hit, 1)
    if worst.excess <= 1 then return worst, progress end
    case, count, limits.fewest = worst.case, math.ceil(1.5 * hit.steps), hit.steps + 1
  end
end

---The loosest tolerance of the method's own that meets the bounds in every case.
---@param problem tumble.AdviseRequest
---@param cases tumble.Case[]
---@param runner tumble.Runner
---@param limit? number of seconds
---@return tumble.Attempt?
function attempts.loosest(problem, cases, runner, limit)
  limit = math.min(problem.max_seconds / 4, limit or math.huge)
  local k, case = unconfirmable(cases) and math.huge or LOOSEST, cases[1]
  while k <= TIGHTEST do
    local tolerance = (k % 2 == 0 and 1 or 3) / 10 ^ math.ceil(k / 2)
    local effort = trial.adaptive(tolerance)
    local worst = hardest(cases, runner, screened(case, runner, effort, { effort.steps }), 1)
    if worst.excess <= 1 then return worst end
    if not worst.run.error and k > TIGHTEST / 2 or (worst.run.seconds or 0) > limit then return nil end
    -- The error is about in proportion to the tolerance; half of that leap stays on the safe side.
    k, case = k + math.max(1, math.min(math.floor(math.log(math.min(worst.excess, 1e9), 10)), 4)), worst.case
  end
end

---@param problem tumble.AdviseRequest
---@param cases tumble.Case[]
---@param runner tumble.Runner
---@param entry tumble.Failed gets a `reason` if a run fails
---@return tumble.Attempt? worst of the runs at the problem's step
function attempts.at_the_step(problem, cases, runner, entry)
  local effort = problems.effort(problem, problem.dt, cases[1].tick)
  local worst = hardest(cases, runner, attempt(cases[1], runner, effort), 1e300)
  if worst.run.status == "ok" then return worst end
  entry.reason = words.failure(worst.run) or "it diverges at this step"
end

return attempts
