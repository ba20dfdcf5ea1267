-- The runs of a comparison: each method at each step size or tolerance.
local each_method = require "tumble.studies.common.each_method"
local entrants = require "tumble.runners.entrants"
local header = require "tumble.result.header"
local hints = require "tumble.measure.hints"
local identity = require "tumble.measure.identity"
local ladder = require "tumble.studies.compare.ladder"
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local on_exit = require "tumble.studies.common.on_exit"
local order = require "tumble.measure.order"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local scene_traits = require "tumble.measure.traits"
local trial = require "tumble.measure.trial"

-- Over the path a run takes a multiple of this many steps, unless they divide the period of a tick.
local PATH_MULTIPLE = 32
-- The default steps go down to this part of the sensible one.
local FIRST_SCAN = 32

---@param problem tumble.CompareRequest
---@param dt number
---@param tick? number
---@return tumble.Effort
local function effort_for(problem, dt, tick)
  local effort = problems.effort(problem, dt, tick)
  if problem.over == "end" or tick and problems.is_whole(tick / dt) then return effort end
  return { steps = (effort.steps + PATH_MULTIPLE - 1) // PATH_MULTIPLE * PATH_MULTIPLE }
end

---@param problem tumble.CompareRequest
---@param runner tumble.Runner
---@param truth tumble.Truth
---@param result tumble.Comparison
---@param sensible? number the step that the default ladder is built around
---@param report fun(method: tumble.Compared) is called whenever there is more
---@return tumble.Compared
local function measure_method(problem, runner, truth, result, sensible, report)
  local method, taken = entrants.entry(runner, truth.traits.loads, truth.summary.events), {}
  ---@cast method tumble.Compared
  method.runs = {}
  report(method)
  local made = {} ---@type table<tumble.Run, { effort: tumble.Effort, seen: tumble.Watch }>
  ---@param effort tumble.Effort
  ---@return tumble.Run
  local function add(effort)
    local run, seen = trial.run(problem, runner, effort, truth, method)
    made[run] = { effort = effort, seen = seen }
    if method.steps_through and not marks.cut(run, result) then trial.scatter(problem, runner, run, truth) end
    entrants.update(method, runner)
    run.seconds = run.seconds and trial.retime(problem, runner, effort, run.seconds)
    local place = #method.runs + 1
    while place > 1 and not run.tolerance and method.runs[place - 1].steps > run.steps do
      place = place - 1
    end
    table.insert(method.runs, place, run)
    report(method)
    return run
  end
  ---A method that doesn't agree at once gets more measurements: first how far its runs are from one another. Then, if
  ---its claim would be rejected, the round-off of the last runs, which a method or a pose can magnify greatly.
  local function assess()
    order.assess(method, result)
    method.hints = hints.of_runs(runner, truth, method)
    if method.agrees or method.exact or method.runs[1].tolerance then return end
    local before
    for _, run in ipairs(method.runs) do
      if run.error and before then
        run.change = measure.distance(made[run].seen.states[run.steps], made[before].seen.states[before.steps])
        run.change.steps = before.steps
      end
      before = run.error and run or before
    end
    order.assess(method, result)
    if method.agrees == nil and not method.model_error or hints.refutation(method.hints) then return end
    for i = math.max(1, #method.runs - 2), #method.runs do
      local run = method.runs[i]
      if not marks.lost(run, result) then trial.measure_noise(run, runner, made[run].effort, truth, made[run].seen) end
    end
    order.assess(method, result)
  end
  ---@param dt number
  ---@return tumble.Run? run none if it has been made already
  local function at_step(dt)
    local effort = effort_for(problem, dt, truth.tick)
    if taken[effort.steps] then return nil end
    taken[effort.steps] = true
    return add(effort)
  end

  if problem.tolerances and runner.adaptive and not runner.options.tolerance then
    for _, tolerance in ipairs(problem.tolerances) do
      add(trial.adaptive(tolerance))
    end
  elseif sensible then
    ladder(method, runner, result, sensible, truth.traits, at_step, assess)
  else
    for _, dt in ipairs(problem.sizes) do
      at_step(dt)
    end
  end
  assess()
  method.signature = identity.signature(problem, runner, truth)
  return method
end

---The first method runs alone, and leaves the true states that the others will need too.
---@param problem tumble.CompareRequest
---@param truth tumble.Truth
---@param result tumble.Comparison
---@param sensible? number
local function measure_all(problem, truth, result, sensible)
  local reports = {}
  local _ <close> = on_exit(function()
    for i, report in ipairs(reports) do
      result.methods[i] = report.method
      truth:merge(report.findings)
    end
  end)
  each_method(problem, reports, function(runner, report, apart)
    local branch = truth:branch(apart)
    local function so_far(method) return { method = method, findings = branch:findings() } end
    return so_far(
      measure_method(problem, runner, branch, result, sensible, function(method) report(so_far(method)) end)
    )
  end, true)
end

---@param problem tumble.CompareRequest
---@param result tumble.Comparison
---@param fields table
return function(problem, result, fields)
  header.begin(result, problem, fields)
  local truth = reference.make(problem)
  local sensible = not problem.sizes and scene_traits.sensible_step(problem, truth.traits) or nil
  truth:outline()
  if sensible then truth:foresee(sensible / FIRST_SCAN) end
  repeat
    result.cautions = {}
    header.identify(result, problem, truth)
    header.reference(result, problem, truth)
    result.methods = {}
    measure_all(problem, truth, result, sensible)
  until not truth:revise()
end
