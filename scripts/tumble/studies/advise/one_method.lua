-- What advice finds of one method: its cheapest step and its loosest tolerance, or its error at one step.
local attempts = require "tumble.studies.advise.attempts"
local copy = require "tumble.base.copy"
local entrants = require "tumble.runners.entrants"
local identity = require "tumble.measure.identity"
local rival = require "tumble.studies.advise.rival"
local words = require "tumble.measure.words"

---A run that meets the tolerance.
---@class tumble.Success
---@field entry tumble.Advised
---@field case integer its hardest
---@field effort tumble.Effort
---@field findings tumble.Findings[] by case, of the runs up to it

---All that was found of one method, as plain data.
---@class tumble.MethodAdvice
---@field entry tumble.Failed with a `reason` where there is no `fixed`
---@field fixed? tumble.Success
---@field adaptive? tumble.Success
---@field search tumble.Progress
---@field findings tumble.Findings[] by case

---@param cases tumble.Case[]
---@return tumble.Findings[]
local function findings_of(cases)
  local findings = {}
  for i, case in ipairs(cases) do
    findings[i] = case:findings()
  end
  return findings
end

---@param entry tumble.Entry
---@param made? tumble.Attempt
---@param cases tumble.Case[]
---@return tumble.Success?
local function success(entry, made, cases)
  if not made then return nil end
  local full = copy(entry) --[[@as tumble.Advised]]
  for _, field in ipairs { "dt", "steps", "tolerance", "evaluations", "seconds", "error", "on_the_way", "mended" } do
    full[field] = made.run[field]
  end
  full.case, full.length = made.case.description, made.case.description and made.case.length
  return { entry = full, case = made.case.number, effort = made.effort, findings = findings_of(cases) }
end

---Tries the options that bring an engine's model nearer to the rigid one, the mildest first.
---@param problem tumble.AdviseRequest
---@param cases tumble.Case[]
---@param runner tumble.Runner
---@param start number
---@return string clause
local function remedy(problem, cases, runner, start)
  local changed
  for _, each in ipairs(runner.remedies) do
    changed = entrants.one(each.spec)
    local made = attempts.cheapest(problem, cases, changed, attempts.entry(cases, changed), { start = start })
    if made then return ("; %s meets the tolerance at a step of %s"):format(changed.label, words.rough(made.run.dt)) end
  end
  return ("; nor does %s meet the tolerance"):format(changed.label)
end

---@param problem tumble.AdviseRequest
---@param cases tumble.Case[] branches for this method
---@param runner tumble.Runner
---@param prior tumble.Prior
---@param earlier? tumble.MethodAdvice of a round that allowed less time
---@return tumble.MethodAdvice
return function(problem, cases, runner, prior, earlier)
  local entry = attempts.entry(cases, runner)
  local advice = { entry = entry, search = { seconds = 0 }, adaptive = earlier and earlier.adaptive }
  entry.signature = identity.signature(cases[1].problem, runner, cases[1])
  local made
  if problem.dt then
    made = attempts.at_the_step(problem, cases, runner, entry)
  else
    if runner.adaptive and not runner.options.tolerance and not earlier then
      advice.adaptive = success(entry, attempts.loosest(problem, cases, runner, prior.limit), cases)
    end
    local own = rival.among(problem, { advice })
    local allowance = own and math.min(own.limit, prior.allowance or math.huge)
    made, advice.search = attempts.cheapest(problem, cases, runner, entry, prior, allowance)
  end
  entrants.update(entry, runner)
  if entry.model_error and runner.remedies and runner.remedies[1] then
    entry.reason = entry.reason .. remedy(problem, cases, runner, prior.start)
  end
  advice.fixed, advice.findings = success(entry, made, cases), findings_of(cases)
  return advice
end
