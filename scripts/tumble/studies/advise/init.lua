-- advise: which method and step are the cheapest for a tolerance, or which method is the most accurate at one step?
local cases = require "tumble.measure.cases"
local entrants = require "tumble.runners.entrants"
local input = require "tumble.base.input"
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local problems = require "tumble.measure.problem"
local ranking = require "tumble.studies.advise.ranking"
local spelling = require "tumble.base.spelling"

---@class tumble.AdviseRequest: tumble.Request
---@field tolerance? number|tumble.Amounts
---@field dt? number
---@field max_steps integer
---@field drops boolean a method that can't be the cheapest is given up
---@field cases tumble.Cases

---@param tolerance any
---@return number|tumble.Amounts
local function check_tolerance(tolerance)
  if type(tolerance) ~= "table" then return input.positive("tolerance", tolerance) end
  local bounds = {}
  for quantity, bound in pairs(input.fields("tolerance", tolerance, measure.any)) do
    bounds[quantity] = input.positive("tolerance." .. quantity, bound)
  end
  if not next(bounds) then input.refuse "tolerance must bound a quantity, as in { orientation = 1e-6 }" end
  return bounds
end

---@param fields any
---@return tumble.AdviseRequest
local function request(fields)
  local own = { "tolerance", "dt", "over", "max_steps", "vary", "seeds" }
  local problem = problems.read("advise", fields, own, entrants.all) --[[@as tumble.AdviseRequest]]
  problem.over, problem.cases = problems.over(fields, "path"), cases.read(problem.scene, fields)
  if (fields.tolerance == nil) == (fields.dt == nil) then
    input.refuse "advise needs either a tolerance, to find the step, or a dt, to rank the methods at that step"
  end
  if fields.dt ~= nil then
    problem.dt = input.positive("dt", fields.dt)
    problem.early = problems.early(problem.over, problems.steps(problem, problem.dt))
  else
    problem.tolerance = check_tolerance(fields.tolerance)
  end
  problem.drops = fields.methods == nil and fields.dt == nil
  problem.max_steps = input.whole("max_steps", problems.given(fields.max_steps, 2e7), 32, problems.most_steps)
  problem.max_seconds = input.positive("max_seconds", problems.given(fields.max_seconds, 20))
  return problem
end

---@param result tumble.Advice
---@return string[] warnings
local function judge(result)
  ranking.judge(result)
  for _, list in ipairs { result.ranking, result.adaptive } do
    for _, entry in ipairs(list) do
      marks.set({ entry }, entry.precision, result)
    end
  end
  return marks.warnings(result, result.ranking)
end

---@type tumble.Question
return {
  command = {
    description = "Find the cheapest method and step for a tolerance, or the most accurate method at one step.\n"
      .. "By default: all methods, until they can't be the cheapest, and the largest error along the path.",
    examples = {
      "tumble advise tumbler --tolerance 1e-6",
      "tumble advise satellite --tolerance orientation=1e-6,position=0.01",
      "tumble advise t_handle --dt 1/60",
      "tumble advise t_handle --tolerance 1e-4 --vary spin=1:10:4",
    },
    arguments = {
      {
        "--tolerance",
        "E",
        "One bound for orientation (radians), deformation and position (relative to the size of the motion); "
          .. "or absolute bounds as QUANTITY=BOUND,...",
        spelling.tolerance,
      },
      { "--dt", "H", "In place of a tolerance: rank by the error at this step.", spelling.positive },
      "methods",
      { "--max-steps", "N", "Give up on a method that needs more (default: 2e7).", spelling.whole },
      { "--max-seconds", "S", "Give up if one run would take longer (default: 20).", spelling.positive },
      "scene",
      "cases",
      "over",
    },
    -- A build must be held to the same methods each time, whichever are quick.
    adjust = function(fields, args)
      if args.baseline or args.expect and args.expect[1] then fields.methods = fields.methods or "all" end
    end,
  },
  request = request,
  judge = judge,
  quantities = measure.quantities_of,
  axes = { "dt", "seconds", "evaluations" },
}
