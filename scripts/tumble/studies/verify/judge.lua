-- What the errors of logs come to. Logs at several steps are judged as the runs of one method are in a comparison.
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local order = require "tumble.measure.order"
local noise = require "tumble.measure.noise"

local judge = {}

---The quantities of a log that have an order.
judge.motion = { "joint_value", "joint_rate", table.unpack(measure.motion) }

-- Once a log has lost the motion, so has each quantity whose error is above this share of its size.
local LOST_SHARE = 0.1
-- The range of steps over which an order is fitted to errors that scatter, rounded up.
local SCATTER_RANGE = 50

---@param a tumble.Graded
---@param b tumble.Graded
---@return boolean same to the digits with which people print times
function judge.same_step(a, b) return math.abs(a.dt / b.dt - 1) < 1e-3 end

---@param log tumble.Graded
---@param quantity string
---@return string quantity of a body, by whose size and noise an error in this one is judged
function judge.stand_in(log, quantity) return log.graded_as and log.graded_as[quantity] or quantity end

---@param log tumble.Graded
---@param quantity string
---@param result tumble.Verification
---@return number size of the motion in that quantity
function judge.span(log, quantity, result) return marks.span(result)[judge.stand_in(log, quantity)] or 0 end

---A joint lies between two bodies, whose errors may add up.
---@param log tumble.Graded
---@param quantity string
---@param result tumble.Verification
---@return number
function judge.reference_error(log, quantity, result)
  return (log.joints and 2 or 1) * (result.floor[judge.stand_in(log, quantity)] or 0)
end

---The level below which an error says nothing of the program: its printed digits, its round-off, or the reference's.
---@param log tumble.Graded
---@param quantity string
---@param result tumble.Verification
---@return number
function judge.floor(log, quantity, result)
  local run = { dt = log.dt, steps = math.max(1, math.ceil(log.to / log.dt)), status = "ok" }
  local round_off = noise.floor(run, judge.stand_in(log, quantity), log.floats and "single" or "double", result)
  return math.max(log.floor[quantity] or 0, round_off, judge.reference_error(log, quantity, result))
end

---@param log tumble.Graded
---@param errors table<string, number>
---@param result tumble.Verification
---@param like? tumble.Graded the log whose stand-ins it takes
---@return tumble.Run
local function run_of(log, errors, result, like)
  local run = { dt = log.dt, steps = math.ceil(log.to / log.dt), status = "ok", error = {}, round_off = {} }
  for _, quantity in ipairs(measure.motion) do
    run.error[quantity], run.round_off[quantity] = 0, judge.floor(log, quantity, result)
  end
  for quantity, error in pairs(errors) do
    local stand_in = judge.stand_in(like or log, quantity)
    run.error[stand_in], run.round_off[stand_in] = error, judge.floor(log, quantity, result)
  end
  return run
end

---The judge of orders takes a run's `round_off` as measured. That of a log in floats is only an estimate, and too low
---if they round one way, as in a steady drift. So it is taken off the run, and the errors within it count as 0.
---@param run tumble.Run
---@param result tumble.Verification
local function allow_for_bias(run, result)
  local margin = marks.lost(run, result) and 2 or noise.margin
  for quantity, level in pairs(run.round_off) do
    if run.error[quantity] <= margin * level then run.error[quantity] = 0 end
  end
  run.round_off = nil
end

---Errors grow with time, so only those of the span that all logs cover, in quantities that all have, are compared.
---@param result tumble.Verification
---@return tumble.Compared? method whose runs are the logs
---@return string? reason why they can't be taken as that
function judge.method(result)
  local logs, from, to, shared = { table.unpack(result.logs) }, 0, math.huge, {}
  if #logs < 2 then return nil, "that takes logs at several steps" end
  table.sort(logs, function(a, b) return a.dt > b.dt end)
  for i, log in ipairs(logs) do
    if i > 1 and judge.same_step(log, logs[i - 1]) then
      return nil, "two logs have the same step; if their rows are not one step apart, give each log's step with --dt"
    end
    from, to = math.max(from, log.from), math.min(to, log.to)
    for _, quantity in ipairs(judge.motion) do
      shared[quantity] = shared[quantity] ~= false and log.error[quantity] ~= nil
    end
  end
  local runs, precision, events = {}, "double", (result.reference.events or {})[1]
  for i, log in ipairs(logs) do
    if log.floats then precision = "single" end
    local errors = {}
    for k, time in ipairs(log.series.time) do
      for quantity, is_shared in pairs(time >= from and time <= to + result.duration / 100 and shared or {}) do
        errors[quantity] = is_shared and math.max(errors[quantity] or 0, log.series[quantity][k]) or nil
      end
    end
    if not next(errors) then return nil, "the logs share no quantity over a common span of time" end
    runs[i] = run_of(log, errors, result, logs[1])
    -- A program may step through events, and its error then scatters with where they fall in a step.
    runs[i].envelope = events and runs[i].error or nil
    if log.floats then allow_for_bias(runs[i], result) end
  end
  local method = { label = "the program", precision = precision, runs = runs }
  method.steps_through = events and true
  return method
end

---@param logs tumble.Graded[]
---@return tumble.Graded
local function coarsest(logs)
  local found = logs[1]
  for _, log in ipairs(logs) do
    found = log.dt > found.dt and log or found
  end
  return found
end

---Sets the marks of each log, and the order.
---@param result tumble.Verification
---@return string[] warnings
function judge.all(result)
  local runs = {}
  for i, log in ipairs(result.logs) do
    runs[i], log.marks = run_of(log, log.error, result), {}
    for quantity, error in pairs(log.error) do
      local floor, span = judge.floor(log, quantity, result), judge.span(log, quantity, result)
      -- A slip may spoil one quantity and leave the others sound.
      local lost = marks.lost(runs[i], result) and error - 2 * floor > LOST_SHARE * span
      -- Digits so few that ten times their rounding is the whole motion excuse no such error.
      local floored = error <= noise.margin * floor and not (lost and log.floor[quantity] >= floor)
      log.marks[quantity] = floored and "floor" or lost and "lost" or nil
    end
  end
  local method, reason = judge.method(result)
  if method then order.assess(method, result) end
  method = method or { orders = {}, reason = reason }
  result.order, result.orders, result.reason, result.caveat = method.order, method.orders, method.reason, method.caveat
  local like = coarsest(result.logs).graded_as
  if like then
    result.orders = {}
    for quantity, stand_in in pairs(like) do
      result.orders[quantity] = method.orders[stand_in]
    end
  end
  local finest = method.runs and method.runs[#method.runs]
  if result.reason and order.standing(method) == "exact" then
    result.reason =
      "the errors are no more than the printed digits or round-off; print more digits, or take longer steps"
  elseif result.reason and method.steps_through and method.runs[1].dt < SCATTER_RANGE * finest.dt then
    local text = "%s. Errors scatter with where events fall in a step, so give logs whose steps span a factor of %d"
    result.reason = text:format(result.reason, SCATTER_RANGE)
  end
  return marks.warnings(setmetatable({ tick = false }, { __index = result }), runs)
end

return judge
