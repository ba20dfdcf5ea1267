-- What a build can ask of logs: `--expect` and `--baseline`.
local baseline = require "tumble.result.baseline"
local expect = require "tumble.result.expect"
local input = require "tumble.base.input"
local judge = require "tumble.studies.verify.judge"
local measure = require "tumble.measure.state"
local words = require "tumble.measure.words"

local gate = {}

---The quantities that a log can have an error in.
---@type string[]
gate.quantities = { table.unpack(measure.motion) }
for _, name in ipairs { "energy", "angular_momentum", "gap", "penetration", "joint_value", "joint_rate" } do
  table.insert(gate.quantities, name)
end

---@param log tumble.Graded
---@param quantity string
---@param bound number
---@param result tumble.Verification
---@return string? fault
local function error_fault(log, quantity, bound, result)
  local error, digits = log.error[quantity], log.floor[quantity]
  if log.incomplete then return log.incomplete end
  if not error then return "can't be told: it lacks the columns for " .. words.name(quantity) end
  if math.abs(error - bound) < digits then
    return "can't be told: its digits are good to only " .. words.size(digits)
  end
  return expect.within(log, quantity, bound, { [quantity] = judge.reference_error(log, quantity, result) })
end

---@param result tumble.Verification
---@param wanted number
---@return string[] faults
local function order_faults(result, wanted)
  for _, log in ipairs(result.logs) do
    if log.incomplete then return { log.file .. " " .. log.incomplete } end
  end
  local method, reason = judge.method(result)
  if not method then return { "it can't be told: " .. reason } end
  local fault = expect.order(method, wanted, result)
  return { fault and "the program " .. fault }
end

---@type tumble.Expect
function gate.expect(name, value)
  input.choice("expectation", name, { "order", table.unpack(gate.quantities) })
  local wanted = expect.number(name, value)
  if name == "order" then
    return function(result) return order_faults(result, wanted) end
  end
  return expect.of_each("logs", function(log, result)
    for _, other in ipairs(result.logs) do
      if other.dt < log.dt and not judge.same_step(other, log) then return nil end
    end
    return error_fault(log, name, wanted, result)
  end)
end

---@param pair tumble.Pair
---@return string? fault
function gate.worse(pair)
  local log, old = pair.new, pair.old
  if log.to < old.to - old.dt then return ("it now ends at t = %s"):format(words.short(log.to)) end
  if log.from > old.from + old.dt then return ("it now begins at t = %s"):format(words.short(log.from)) end
  if log.incomplete and not old.incomplete then return "it now " .. log.incomplete end
  if log.bodies < old.bodies then return "it now has fewer " .. (log.joints and "joints" or "bodies") end
  return baseline.grown(pair, gate.quantities, function(quantity)
    -- The baseline's floor, so that a log cannot hide behind fewer digits.
    local noise = 2 * judge.floor(old, quantity, pair.baseline) + judge.reference_error(log, quantity, pair.result)
    return old.marks[quantity] == "floor" and 5 * noise or noise
  end)
end

---A log that has a new name is matched by its step.
---@param by_name table<string, tumble.Graded>
---@param logs tumble.Graded[]
---@param olds tumble.Graded[]
function gate.rematch(by_name, logs, olds)
  local taken = {}
  for _, old in ipairs(olds) do
    taken[old.file] = true
  end
  for _, old in ipairs(olds) do
    for _, log in ipairs(logs) do
      if not by_name[old.file] and not taken[log.file] and judge.same_step(log, old) then
        by_name[old.file], taken[log.file] = log, true
      end
    end
  end
end

return gate
