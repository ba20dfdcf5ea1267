-- Measures a study's methods, on every core where that gives the same result.
local native = require "tumble.native"
local on_exit = require "tumble.studies.common.on_exit"
local workers = require "tumble.runners.workers"

---Gives plain data, and may `report` what it has so far. If it runs `apart`, in a copy of the process on any number of
---cores but one, it must leave nothing behind for the next method. `others` has the reports that are in so far.
---@alias tumble.Measure fun(runner: tumble.Runner, report: fun(entry: table), apart: boolean, others: table): table

---@param problem tumble.Request
---@param entries table[] gets the last report on each method, in their order, even if the study ends early
---@param measure tumble.Measure
---@param lead? boolean the first method runs here and alone, and may leave what the others will need too
return function(problem, entries, measure, lead)
  local reports, shared, leaders = {}, workers.can_share(problem), lead and 1 or 0
  local _ <close> = on_exit(function()
    for number = 1, #problem.methods do
      entries[#entries + 1] = reports[number]
    end
  end)
  local function task(number, report)
    report(measure(problem.methods[number], report, shared and number > leaders, reports))
  end
  local function receive(number, entry) reports[number] = entry end
  workers.run(1, leaders, 1, task, receive)
  workers.run(leaders + 1, #problem.methods, shared and native.threads or 1, task, receive)
end
