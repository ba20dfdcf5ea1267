-- A sweep in a file: what it must hold, and how its parts are joined.
local cases = require "tumble.measure.cases"
local identity = require "tumble.measure.identity"
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local merge = require "tumble.result.merge"
local naming = require "tumble.studies.sweep.naming"
local rules = require "tumble.result.rules"

local record, list, optional = rules.record, rules.list, rules.optional

local case_rule = record({
  index = rules.count,
  params = rules.table,
  seed = rules.whole,
  status = rules.status,
  reason = optional(rules.text),
  error = optional(rules.errors),
  noise = optional(rules.amounts),
  resolution = optional(rules.size),
  caveat = optional(rules.text),
  lost = optional(rules.boolean),
  outputs = optional(rules.each(rules.real)),
}, function(case, where) return case.error and rules.amounts(case.floor, where .. ".floor") end)

---@param case tumble.SweptCase
---@param result tumble.Sweep
---@return string? name of an output that it should have, and lacks
local function lacking_output(case, result)
  for _, name in ipairs(case.status == "ok" and result.outputs or {}) do
    local value = case.outputs and case.outputs[name]
    if not value or value - value ~= 0 then return name end
  end
end

---@type tumble.Rule
local function cases_belong(result, where)
  local counted, set = pcall(cases.new, result.vary, result.seeds, result.seed)
  if not counted or set.count == 0 then return where .. ".vary and seeds must make from 1 to 10^7 cases" end
  for m, method in ipairs(result.methods) do
    local last = 0
    for k, case in ipairs(method.cases) do
      local name = lacking_output(case, result)
      if name or case.index <= last or case.index > set.count then
        local fault = name and ("lacks the output " .. name) or "is out of order, or not one of the sweep's"
        return ("%s.methods[%d].cases[%d] %s"):format(where, m, k, fault)
      end
      last = case.index
    end
  end
end

---@type tumble.Rule
local function part_rule(part, where)
  return list(rules.count)(part, where) or #part ~= 2 and where .. " must be two numbers" or nil
end

local schema = record({
  methods = list(record({ cases = list(case_rule) }, rules.entry)),
  vary = rules.each(list(function() end)),
  seeds = rules.count,
  errors = rules.boolean,
  over = rules.one_of("end", "path"),
  outputs = list(rules.text),
  output_marks = optional(rules.fingerprint),
  quantity = optional(rules.one_of(table.unpack(measure.motion))),
  span = optional(rules.amounts),
  part = optional(part_rule),
  tick = optional(rules.positive),
}, rules.scene, rules.stepped, cases_belong)

---An output may be nothing but round-off, so outputs are held to each other only where that is the same.
---@param merged tumble.Sweep
---@param part tumble.Sweep
---@return boolean
local function same_arithmetic(merged, part)
  return merged.provenance.simd == part.provenance.simd and merged.provenance.version == part.provenance.version
end

---@type tumble.RunList
local runs = {
  field = "cases",
  key = function(case) return case.index end,
  name = function(case, result) return ("in case %d (%s)"):format(case.index, naming.case(result, case.index)) end,
  repeats = function(a, b, _, merged, part)
    for name, value in pairs(same_arithmetic(merged, part) and b.outputs and a.outputs or {}) do
      if math.abs(value - (b.outputs[name] or value)) > 1e-6 * math.abs(value) then return false end
    end
    local function noise(quantity) return 1e3 * (naming.noise(a, quantity) + naming.noise(b, quantity)) end
    return merge.same_errors(a, b, noise)
  end,
}

---@param merged tumble.Sweep
---@param part tumble.Sweep
---@param name string
local function join(merged, part, name)
  if same_arithmetic(merged, part) and not identity.same(merged.output_marks, part.output_marks) then
    input.refuse("%s is of another problem: the scene's outputs have the same names, and other values", name)
  end
  if not (merged.part and part.part and table.concat(merged.part, "/") == table.concat(part.part, "/")) then
    merged.part = nil
  end
  merged.span = part.span and measure.raise(merged.span or {}, part.span) or merged.span
  merged.jointed, merged.touching = merged.jointed or part.jointed, merged.touching or part.touching
  merged.quantity = part.quantity == "orientation" and part.quantity or merged.quantity
end

---@type tumble.Saved
return {
  schema = schema,
  verdicts = { "summary" },
  runs = runs,
  same = { "dt", "over", "errors", "vary", "seeds", "outputs" },
  join = join,
}
