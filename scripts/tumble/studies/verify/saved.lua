-- Graded logs in a file: what it must hold, and how two parts are joined.
local input = require "tumble.base.input"
local judge = require "tumble.studies.verify.judge"
local measure = require "tumble.measure.state"
local merge = require "tumble.result.merge"
local rules = require "tumble.result.rules"

local record, list, each = rules.record, rules.list, rules.each

---@type tumble.Rule
local function is_whole(log, where)
  local any = log.error.joint_value or log.error.joint_rate
  for _, quantity in ipairs(measure.motion) do
    any = any or log.error[quantity]
  end
  if not any or not (log.series.time or {})[1] then return where .. " has no errors of the motion" end
  for quantity in pairs(log.error) do
    if not log.floor[quantity] or #(log.series[quantity] or {}) ~= #log.series.time then
      return ("%s lacks the floor or the series of its error in %s"):format(where, quantity)
    end
  end
end

local log_rule = record({
  file = rules.text,
  dt = rules.positive,
  rows = rules.count,
  bodies = rules.count,
  even = rules.boolean,
  incomplete = rules.optional(rules.text),
  from = rules.size,
  to = rules.size,
  error = each(rules.size),
  floor = each(rules.size),
  series = each(list(rules.real)),
  hints = rules.hints,
  joints = rules.optional(each(each(rules.size))),
  graded_as = rules.optional(each(rules.one_of(table.unpack(measure.motion)))),
}, is_whole)

---@type tumble.Rule
local function is_judged(result, where)
  if not result.logs[1] then return where .. ".logs is empty" end
  for _, log in ipairs(result.logs) do
    for quantity in pairs(log.error) do
      local stand_in = judge.stand_in(log, quantity)
      if not (result.floor[stand_in] and (result.reach or result.extent)[stand_in]) then
        return ("%s has no floor for an error in %s"):format(where, quantity)
      end
    end
  end
end

local schema = record(
  { logs = list(log_rule), assume = list(rules.text), columns = rules.table, order = rules.optional(rules.real) },
  rules.scene,
  rules.reference,
  is_judged
)

---@param merged tumble.Verification
---@param part tumble.Verification
---@param name string
local function join(merged, part, name)
  for _, log in ipairs(part.logs) do
    local known = merge.find(merged.logs, log --[[@as table]], name)
    local function noise(quantity) return 10 * judge.reference_error(log, quantity, merged) end
    if known and known.dt ~= log.dt then
      -- A program may write each run to the same file.
      log.file = ("%s in %s"):format(log.file, name)
    elseif known and not merge.same_errors(known, log, noise) then
      input.refuse("%s has other errors for the log %s", name, input.show(log.file))
    end
  end
end

---@type tumble.Saved
return { schema = schema, verdicts = { "order" }, lists = { "logs" }, same = { "assume" }, join = join }
