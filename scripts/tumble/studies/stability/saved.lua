-- A stability study in a file: what it must hold, and how two parts of one are joined.
local rules = require "tumble.result.rules"

local probe = rules.record({
  status = rules.status,
  reason = rules.optional(rules.text),
  excess = rules.size,
  evaluations = rules.optional(rules.whole),
  growth = rules.optional(rules.size),
}, rules.stepped)

local limited = rules.record(
  { status = rules.status, longest = rules.optional(rules.positive), runs = rules.list(probe) },
  rules.entry,
  function(method, where) return #method.runs == 0 and where .. ".runs is empty" or nil end
)

---@type tumble.Saved
return {
  schema = rules.record({
    longest = rules.positive,
    resolving = rules.optional(rules.positive),
    tick = rules.optional(rules.positive),
    bounds = rules.each(rules.size),
    methods = rules.list(limited),
  }, rules.scene),
  verdicts = { "limit" },
  join = function(merged, part) merged.longest = math.min(merged.longest, part.longest) end,
}
