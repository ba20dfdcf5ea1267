-- The errors of a sweep's cases. They are taken as `compare` takes them, each against a reference of the case's own.
local marks = require "tumble.measure.marks"
local native = require "tumble.native"
local noise = require "tumble.measure.noise"
local on_exit = require "tumble.studies.common.on_exit"
local outcomes = require "tumble.studies.sweep.outcomes"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local samples = require "tumble.measure.samples"
local session = require "tumble.base.session"
local system = require "tumble.modules.system"
local trial = require "tumble.measure.trial"
local workers = require "tumble.runners.workers"

-- Another core hands over what it has this often, so that Ctrl-C loses little.
local REPORT_SECONDS = 0.2

---What the reference of one case showed.
---@class tumble.CaseErrors
---@field methods table<integer, table> the fields that the record of each method gets
---@field floor? tumble.Amounts
---@field span? tumble.Amounts
---@field turns? boolean
---@field reason? string why there is no reference

---@param case tumble.SweepRequest
---@param effort tumble.Effort
---@return number[]? times at which a run is sampled, if they are few
local function sample_times(case, effort)
  if case.over == "path" then return nil end
  local times = {}
  for k, sample in ipairs(samples.sparse(effort.steps)) do
    times[k] = problems.time(case, effort, sample)
  end
  return times
end

---@param run tumble.Run
---@param runner tumble.Runner
---@param truth tumble.Truth
---@return table fields of its record
local function fields_of(run, runner, truth)
  if not run.error then return { status = run.status, reason = run.reason } end
  -- What a result of `compare` has of its reference. Ticks are the same for all cases, so the sweep warns of them once.
  local judged = { reference = truth.summary, quantity = truth.turns and "orientation" or "position", tick = false }
  setmetatable(judged, { __index = truth })
  local fields = { error = run.error, noise = {}, resolution = truth.summary.resolution }
  for quantity in pairs(run.error) do
    fields.noise[quantity] = noise.floor(run, quantity, runner.precision, judged)
  end
  local caveats = marks.warnings(judged, { run })
  fields.lost, fields.caveat = marks.lost(run, judged) or nil, caveats[1] and table.concat(caveats, " ")
  return fields
end

---@param sweeping tumble.Sweeping
---@param case tumble.SweepRequest
---@param endings tumble.Ending[] by method
---@return tumble.CaseErrors
local function of_case(sweeping, case, endings)
  local effort, runs, truth = sweeping.effort, {}, nil
  for m, ending in ipairs(endings) do
    if ending.status == "ok" then
      truth = truth
        or reference.make(
          case,
          { dt = sweeping.result.dt, times = sample_times(case, effort), like = sweeping.first_truth }
        )
      runs[m] = trial.run(case, case.methods[m], effort, truth)
    end
  end
  if not truth then return { methods = {} } end
  -- Only now, since each pass through the reference may raise the estimate of its error.
  for m, run in pairs(runs) do
    runs[m] = fields_of(run, case.methods[m], truth)
  end
  return { methods = runs, floor = truth.floor, span = truth.span, turns = truth.turns }
end

---Takes the errors of a group of cases, on every core where that gives the same result.
---@param sweeping tumble.Sweeping
---@param group tumble.SweepRequest[]
---@param endings tumble.Ending[][] by case and method
---@param take fun(place: integer, errors: tumble.CaseErrors) gets those that are finished, in order, even after Ctrl-C
return function(sweeping, group, endings, take)
  local cores, finished = workers.can_share(sweeping.problem) and math.min(native.threads, #group) or 1, {}
  local _ <close> = on_exit(function()
    for place = 1, #group do
      if finished[place] then take(place, finished[place]) end
    end
  end)
  local function task(first, report)
    local found, reported = {}, system.clock()
    for place = first, #group, cores do
      session.stage("case %d of %d", group[place].index, sweeping.problem.cases.count)
      local failure = { status = "ok" }
      found[place] = outcomes.guard(failure, of_case, sweeping, group[place], endings[place])
        or { methods = {}, reason = failure.reason }
      if cores == 1 or place + cores > #group or system.clock() > reported + REPORT_SECONDS then
        report(found)
        reported = system.clock()
      end
    end
  end
  workers.run(1, cores, cores, task, function(_, found)
    for place, errors in pairs(found) do
      finished[place] = errors
    end
  end)
end
