-- Rules for what a saved result must hold, so that a damaged file is refused when it is loaded and not when it is
-- drawn. scripts/types/results.lua says what the fields mean. Other fields pass, since later releases may add some.
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"

---Returns what is wrong with a value, if anything is.
---@alias tumble.Rule fun(value: any, where: string): string?

---@param what string
---@param holds fun(value: any): any
---@return tumble.Rule
local function rule(what, holds)
  return function(value, where)
    if value == nil then return where .. " is missing" end
    return not holds(value) and ("%s must be %s, got %s"):format(where, what, input.show(value)) or nil
  end
end

local text = rule("a string", function(v) return type(v) == "string" end)
local real = rule("a number", function(v) return type(v) == "number" end)
local size = rule("a number, 0 or more", function(v) return type(v) == "number" and v >= 0 end)
local positive = rule("a positive number", function(v) return type(v) == "number" and v > 0 and v < math.huge end)
local whole = rule("a whole number", function(v) return math.type(v) == "integer" end)
local count = rule("a positive whole number", function(v) return math.type(v) == "integer" and v > 0 end)
local any_table = rule("a table", function(v) return type(v) == "table" end)

---@param ... string|integer
---@return tumble.Rule
local function one_of(...)
  local choices = {}
  for _, choice in ipairs { ... } do
    choices[choice] = true
  end
  return rule("one of " .. table.concat({ ... }, ", "), function(v) return choices[v] end)
end

---@param inner tumble.Rule
---@return tumble.Rule
local function optional(inner)
  return function(value, where) return value ~= nil and inner(value, where) or nil end
end

---@param inner tumble.Rule
---@param is_list? boolean
---@return tumble.Rule
local function each(inner, is_list)
  return function(value, where)
    if type(value) ~= "table" then return any_table(value, where) end
    local place = 0
    for key in pairs(value) do
      place = place + 1
      if not is_list and type(key) ~= "string" then return where .. " must not be a list" end
      local problem =
        inner(value[is_list and place or key], is_list and ("%s[%d]"):format(where, place) or where .. "." .. key)
      if problem then return problem end
    end
  end
end

---@param inner tumble.Rule
---@return tumble.Rule
local function list(inner) return each(inner, true) end

---@param fields table<string, tumble.Rule>
---@param ... tumble.Rule that the whole must meet too, once its fields are sound
---@return tumble.Rule
local function record(fields, ...)
  local names, others = input.keys(fields), { ... }
  return function(value, where)
    local problem = any_table(value, where)
    for _, name in ipairs(names) do
      problem = problem or fields[name](value[name], where .. "." .. name)
    end
    for _, other in ipairs(others) do
      problem = problem or other(value, where)
    end
    return problem
  end
end

local rules = { text = text, real = real, size = size, positive = positive, whole = whole, count = count }
rules.table, rules.one_of, rules.optional, rules.each, rules.list, rules.record =
  any_table, one_of, optional, each, list, record
rules.boolean = rule("true or false", function(v) return type(v) == "boolean" end)

local sizes = { gap = optional(size) }
for _, quantity in ipairs(measure.quantities) do
  sizes[quantity] = size
end
local motions = record { position = size, velocity = size, orientation = size, angular_velocity = size }

rules.errors, rules.amounts = record(sizes), record({}, each(size), motions)
rules.status = one_of("ok", "diverged", "unsupported", "failed")
rules.stepped = record { dt = positive, steps = count, tolerance = optional(positive) }

---Of a run that ended.
rules.outcome = record {
  error = rules.errors,
  seconds = size,
  evaluations = optional(whole),
  round_off = optional(rules.amounts),
  envelope = optional(rules.amounts),
  control = optional(rules.amounts),
  on_the_way = optional(size),
  series = optional(each(list(real))),
}

rules.fingerprint = list(record { value = real, margin = size })

rules.hints = list(record { name = text, message = text })

rules.entry = record {
  name = text,
  label = text,
  options = any_table,
  language = text,
  precision = one_of("double", "single"),
  attitude = text,
  claimed_order = optional(size),
  formula_order = optional(size),
  version = optional(text),
  signature = optional(rules.fingerprint),
  hints = optional(rules.hints),
  reason = optional(text),
}

---What header.begin writes.
rules.header = record {
  command = text,
  provenance = record {
    version = text,
    cpu = text,
    simd = text,
    threads = whole,
    compiler = text,
    mujoco = optional(text),
  },
  warnings = list(text),
  cautions = optional(list(text)),
  verdict = optional(list(text)),
  partial = optional(rules.boolean),
}

---The same for a study of one scene, with what header.identify writes.
rules.scene = record({
  scene = text,
  about = optional(text),
  source = optional(text),
  duration = positive,
  params = each(function() end),
  seed = whole,
  fingerprint = rules.fingerprint,
  identity = optional(rules.fingerprint),
}, rules.header)

local events = list(record { time = real, kind = text, name = text })

---What header.reference writes.
rules.reference = record {
  over = one_of("end", "path"),
  tick = optional(positive),
  length = optional(positive),
  quantity = one_of(table.unpack(measure.motion)),
  scale = each(size),
  extent = rules.amounts,
  span = optional(rules.amounts),
  reach = optional(rules.amounts),
  floor = rules.amounts,
  reference = record {
    kind = one_of("exact", "numerical"),
    method = text,
    steps = whole,
    error = rules.amounts,
    trouble = optional(text),
    rate = optional(size),
    resolution = optional(size),
    smooth_start = optional(record { duration = positive, rate = optional(size) }),
    events = optional(events),
    notices = optional(events),
    stepping_error = optional(size),
  },
}

return rules
