-- The runs of advice: a reference for each case, and the methods in rounds, until no other can be the cheapest.
local each_method = require "tumble.studies.common.each_method"
local header = require "tumble.result.header"
local on_exit = require "tumble.studies.common.on_exit"
local one_method = require "tumble.studies.advise.one_method"
local plain = require "tumble.base.plain"
local problems = require "tumble.measure.problem"
local ranking = require "tumble.studies.advise.ranking"
local reference = require "tumble.measure.reference"
local rival = require "tumble.studies.advise.rival"
local samples = require "tumble.measure.samples"
local scene_traits = require "tumble.measure.traits"
local scenes = require "tumble.model.scene"
local trial = require "tumble.measure.trial"

-- Where methods are given up, the reference may take this share of the tolerance, which adds as little to the steps.
local SLIGHT = 0.03
-- Among all methods, some will try this part of the sensible step.
local FIRST_SCAN = 32

---@param problem tumble.AdviseRequest
---@return tumble.Case[]
local function cases_of(problem)
  local cases, set = {}, problem.cases
  for i = 1, set.count do
    local changes, seed = set:at(i)
    local case = reference.make(problems.with(problem, { params = scenes.params(problem.scene, changes), seed = seed }))
    ---@cast case tumble.Case
    case.number, case.description = i, set.count > 1 and set:describe(i) or nil
    case.known.room = case.known.room // set.count
    cases[i] = case
  end
  return cases
end

---All methods are held to the last rival, so that it makes no difference in which round each was searched.
---@param problem tumble.AdviseRequest
---@param cases tumble.Case[]
---@param advices tumble.MethodAdvice[]
---@param result tumble.Advice
local function record(problem, cases, advices, result)
  local best, adaptives = rival.among(problem, advices), {}
  local limit = best and best.limit or math.huge
  -- How far a search got before it was given up is a matter of timing, so the reference takes nothing from it.
  local function add(list, kept)
    table.insert(list, kept.entry)
    for i, findings in ipairs(kept.findings) do
      cases[i]:merge(findings)
    end
  end
  for _, advice in ipairs(advices) do
    local entry, fixed = advice.entry, advice.fixed
    if advice.adaptive and advice.adaptive.entry.seconds <= limit then add(adaptives, advice.adaptive) end
    if best and (fixed and fixed.entry.seconds or advice.search.seconds) > limit then
      entry.reason, entry.outrun, entry.model_error, entry.own_order = rival.reason(best), true, nil, nil
      table.insert(result.failed, entry)
    elseif fixed then
      add(result.ranking, fixed)
    elseif not advice.search.cut_short then
      add(result.failed, advice)
    end
  end
  result.adaptive = adaptives[1] and adaptives
end

---Short runs are timed here, with no other beside them, and in turns, so that a busy moment doesn't fall on one alone.
---@param runners tumble.Runner[]
---@param cases tumble.Case[]
---@param advices tumble.MethodAdvice[]
local function retime(runners, cases, advices)
  for _ = 1, 3 do
    for i, advice in ipairs(advices) do
      for _, made in pairs { advice.adaptive, advice.fixed } do
        made.entry.seconds = trial.retime(cases[made.case].problem, runners[i], made.effort, made.entry.seconds)
      end
    end
  end
end

---@param problem tumble.AdviseRequest
---@param cases tumble.Case[]
---@param result tumble.Advice
---@param start? number the step that searches begin with
local function measure_all(problem, cases, result, start)
  local runners, advices, places, prior = { table.unpack(problem.methods) }, {}, {}, { start = start }
  if problem.drops then
    table.sort(
      runners,
      function(a, b) return (a.order or 0) > (b.order or 0) or a.order == b.order and a.label < b.label end
    )
  end
  ---@type tumble.Measure
  local function measure(runner, _, apart, others)
    prior.allowance = prior.allowance and math.min(prior.allowance, rival.among(problem, others).limit)
    local branches = {}
    for i, case in ipairs(cases) do
      branches[i] = case:branch(apart)
    end
    return one_method(problem, branches, runner, prior, advices[places[runner.label]])
  end
  local function run_round(methods, lead)
    local reports = {}
    local _ <close> = on_exit(function()
      for _, advice in ipairs(reports) do
        places[advice.entry.label] = places[advice.entry.label] or #advices + 1
        advices[places[advice.entry.label]] = advice
      end
    end)
    each_method(problems.with(problem, { methods = methods }), reports, measure, lead)
  end
  local _ <close> = on_exit(function() record(problem, cases, advices, result) end)

  run_round(problem.drops and { runners[1] } or runners, true)
  local best = rival.among(problem, advices)
  if best then
    -- The first is of the highest order. It likely takes the longest steps, and shows what a kink allows.
    prior.start = math.max(prior.start, advices[1].fixed and advices[1].fixed.entry.dt or 0)
    prior.order, prior.allowance = advices[1].search.order, rival.allowance(best)
  end
  while best and prior.allowance do
    local hopeful = {}
    for i, runner in ipairs(runners) do
      local search = advices[i] and advices[i].search
      hopeful[#hopeful + 1] = (not search or search.cut_short and search.seconds <= prior.allowance) and runner or nil
    end
    prior.limit = best.limit
    run_round(hopeful)
    best = assert(rival.among(problem, advices))
    prior.allowance = rival.allowance(best, prior.allowance)
  end
  retime(runners, cases, advices)
end

---@param problem tumble.AdviseRequest
---@param case tumble.Case
local function prepare(problem, case)
  case.bounds = ranking.bounds(problem.tolerance or 1, case.length)
  if problem.drops then
    case:cover(case:relax(function(error) return ranking.excess(case.bounds, error) < SLIGHT end) or {})
  end
  local judged = {}
  header.reference(judged, case.problem, case)
  case.judged, judged.duration = judged, problem.duration
  if problem.dt and problem.over == "path" then
    -- Every method needs these states, and the first may diverge before it has asked for them.
    local effort, at = problems.effort(problem, problem.dt, case.tick), case:pass()
    for _, sample in ipairs(samples.dense(effort.steps, case)) do
      at(problems.time(problem, effort, sample))
    end
  end
end

---@param problem tumble.AdviseRequest
---@param result tumble.Advice
---@param fields table
return function(problem, result, fields)
  local cases = cases_of(problem)
  local first = cases[1]
  header.begin(result, first.problem, fields)
  if #cases > 1 then
    result.cases, result.vary, result.seeds = #cases, plain(problem.cases.vary), problem.cases.seeds
  end
  local start = not problem.dt and scene_traits.sensible_step(first.problem, first.traits) or nil
  if start and problem.drops then first:foresee(start / FIRST_SCAN) end
  repeat
    for _, case in ipairs(cases) do
      prepare(problem, case)
    end
    result.cautions = {}
    header.identify(result, first.problem, first)
    header.reference(result, first.problem, first)
    local effort = problem.dt and problems.effort(problem, problem.dt, first.tick)
    result.length, result.dt = first.length, effort and (effort.dt or problem.duration / effort.steps)
    result.tolerance, result.bounds = problem.tolerance, problem.tolerance and first.bounds
    result.ranking, result.adaptive, result.failed = {}, nil, {}
    measure_all(problem, cases, result, start)
    local revised = false
    for _, case in ipairs(cases) do
      revised = case:revise() or revised
    end
  until not revised
end
