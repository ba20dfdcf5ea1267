-- A saved drift result: what it must hold, and how two are joined.
local input = require "tumble.base.input"
local rules = require "tumble.result.rules"
local trend = require "tumble.studies.drift.trend"

local numbers, optional = rules.list(rules.real), rules.optional

-- An older result lacks some of these.
local OF_THE_SCENE = { "conserved", "repeats", "floors", "tick", "invariants", "least_share", "dissipates", "events" }

---@param lists table<string, number[]?>
---@param names string[]
---@param length integer
---@param where string
---@return string? fault
local function of_length(lists, names, length, where)
  for _, name in ipairs(names) do
    if not lists[name] or #lists[name] ~= length then
      return ("%s.%s must have %d values"):format(where, name, length)
    end
  end
end

local evidence = rules.record(
  {
    least = numbers,
    greatest = numbers,
    mean = numbers,
    spread = rules.list(rules.size),
    fine = optional(rules.list(rules.size)),
    last = rules.real,
    round_off = rules.size,
    largest = rules.size,
    grain = rules.size,
    within = optional(rules.size),
    signed = optional(rules.boolean),
  },
  function(made, where)
    return of_length(made, { "least", "greatest", "mean", "spread" }, #made.mean == 1 and 1 or trend.windows, where)
      or made.fine and of_length(made, { "fine" }, 2, where)
  end
)

local drifted = rules.record({
  status = rules.status,
  reached = rules.size,
  series = rules.record({ time = numbers }, rules.each(numbers)),
  band = optional(rules.each(rules.record { least = numbers, greatest = numbers })),
  trend = rules.each(rules.one_of("round-off", "bounded", "drifting", "unclear", "not conserved")),
  growth = optional(rules.each(rules.real)),
  why = optional(rules.each(rules.text)),
  direction = optional(rules.each(rules.one_of("gains", "loses"))),
  gyroscopic_term = optional(rules.one_of("explicit", "implicit")),
  largest = rules.each(rules.size),
  evidence = optional(rules.each(evidence)),
}, rules.entry)

---@type tumble.Rule
local function whole(result, where)
  for i, method in ipairs(result.methods) do
    local at, count = ("%s.methods[%d]"):format(where, i), #method.series.time
    if method.evidence and not (result.conserved and result.repeats) then
      return where .. " lacks conserved or repeats"
    end
    for _, name in ipairs { "deformation", table.unpack(result.quantities) } do
      local band = (method.band or {})[name]
      local fault = of_length(method.series, { name }, count, at .. ".series")
        or band and of_length(band, { "least", "greatest" }, count, at .. ".band." .. name)
        or rules.size(method.largest[name], at .. ".largest." .. name)
        or name ~= "deformation" and rules.positive(result.scale[name], where .. ".scale." .. name)
      if fault then return fault end
    end
  end
end

local schema = rules.record({
  quantities = rules.list(rules.text),
  scale = rules.each(rules.size),
  floor = rules.size,
  floors = optional(rules.each(rules.size)),
  least_share = optional(rules.each(rules.size)),
  tick = optional(rules.positive),
  dissipates = optional(rules.boolean),
  events = optional(rules.list(rules.record { time = rules.size, kind = rules.text })),
  invariants = optional(rules.each(rules.boolean)),
  conserved = optional(rules.each(rules.boolean)),
  repeats = optional(rules.one_of(2, 4, 8, 16)),
  methods = rules.list(drifted),
}, rules.scene, rules.stepped, whole)

---@param value any
---@param factor number
---@return any value with every number in it multiplied
local function scaled(value, factor)
  for key, item in pairs(type(value) == "table" and value or {}) do
    value[key] = scaled(item, factor)
  end
  return type(value) == "number" and value * factor or value
end

---@param merged tumble.Drift
---@param part tumble.Drift
---@param file string
local function join(merged, part, file)
  if table.concat(merged.quantities, ",") ~= table.concat(part.quantities, ",") then
    input.refuse("%s follows other invariants of the scene", file)
  end
  for _, field in ipairs(OF_THE_SCENE) do
    merged[field] = merged[field] or part[field]
  end
  -- In chaos, two machines may find sizes that differ.
  for _, method in ipairs(part.methods) do
    for _, name in ipairs(part.quantities) do
      for _, shares in ipairs { method.series, method.largest, method.band, method.evidence } do
        shares[name] = scaled(shares[name], part.scale[name] / merged.scale[name])
      end
    end
  end
end

---@type tumble.Saved
return { schema = schema, verdicts = { "trend", "growth" }, same = { "steps", "samples", "dt" }, join = join }
