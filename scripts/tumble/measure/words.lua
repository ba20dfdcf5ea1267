-- How plots, tables and pages name things, so that they agree.
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local number = require "tumble.base.number"

local words = {}

local NAMES = { angular_velocity = "angular velocity", angular_momentum = "angular momentum" }
NAMES.joint_value, NAMES.joint_rate = "joint value", "joint rate"
local SIZES = { orientation = "orientation error (rad)", deformation = "deformation of the attitude matrix" }
SIZES.gap = "gap of the joints"
SIZES.penetration = "penetration beyond the true motion's"

---@param quantity string
---@return string
function words.name(quantity) return NAMES[quantity] or quantity end

---@param quantity string
---@return string
function words.error(quantity) return SIZES[quantity] or words.name(quantity) .. " error" end

---@param value number
---@return string
function words.short(value) return number.format("%.6g", value) end

---@param value number
---@return string
function words.rough(value) return number.format("%.3g", value) end

---@param value number
---@return string such as 1.2e-07
function words.size(value) return number.format("%.1e", value) end

local MOST_NAMED = 6

---@param names string[]
---@return string such as "a, b and c"
function words.listed(names)
  local named = #names > MOST_NAMED and MOST_NAMED - 1 or #names - 1
  local last = #names > MOST_NAMED and ("%d more"):format(#names - named) or names[#names]
  return named == 0 and last or table.concat(names, ", ", 1, named) .. " and " .. last
end

---@return string[] sentences
---@return fun(format: string, ...: any) say adds one
function words.sentences()
  local sentences = {}
  return sentences, function(format, ...) sentences[#sentences + 1] = format:format(...) end
end

---@param seconds number
---@return string time with its unit
function words.time(seconds)
  local units, unit = { "s", "ms", "µs", "ns" }, 1
  while seconds < 0.9995 and unit < #units do
    seconds, unit = seconds * 1000, unit + 1
  end
  return number.format(seconds < 9.95 and "%.1f " or "%.0f ", seconds) .. units[unit]
end

---A method's label beside its time, which says so if that is the time of Lua code.
---@param method tumble.Entry
---@return string
function words.timed(method) return method.label .. (method.language == "Lua" and " (timed in Lua)" or "") end

local FAILURES = { unsupported = "it can't run this scene: ", failed = "it fails: " }

---@param run tumble.Run
---@return string? reason if it failed in a way that no other step would mend
function words.failure(run) return FAILURES[run.status] and FAILURES[run.status] .. tostring(run.reason) end

---@param method tumble.Drifted
---@return string? ending how a run ended, if it did so early
function words.ending(method)
  if method.status == "diverged" then return "diverged after t = " .. words.short(method.reached) end
  return method.status ~= "ok" and method.status or nil
end

---The series that a drift result has, but for its times.
---@param result tumble.Drift
---@return string[]
function words.followed(result)
  local names = { table.unpack(result.quantities) }
  names[#names + 1] = "deformation"
  return names
end

---A scene's parameter, as Lua spells it.
---@param value any
---@return string
function words.value(value)
  if type(value) ~= "table" then return type(value) == "number" and number.exact(value) or tostring(value) end
  local items = {}
  for i, key in ipairs(input.keys(value)) do
    items[i] = (type(key) == "string" and key .. " = " or "") .. words.value(value[key])
  end
  return ("{ %s }"):format(table.concat(items, ", "))
end

---@param reference tumble.Reference
---@param quantity tumble.Motion in which to give its error
---@return string
function words.reference(reference, quantity)
  local made = reference.kind == "exact" and "exact, by " .. reference.method
    or ("%s with %d steps"):format(reference.method, reference.steps)
  local error = number.format("%.1e", reference.error[quantity])
  local sees = reference.resolution
    and (", though it may miss a force that acts for less than %s"):format(words.rough(reference.resolution))
  return ("%s; good to %s in %s%s"):format(made, error, words.name(quantity), sees or "")
end

---@param result tumble.Advice
---@return string
local function goal(result)
  if result.dt then return "step " .. words.short(result.dt) end
  local tolerance, bounds = result.tolerance, {}
  if type(tolerance) == "number" then return "tolerance " .. words.short(tolerance) end
  for _, quantity in ipairs(measure.quantities_of(result)) do
    local bound = (tolerance or {})[quantity]
    bounds[#bounds + 1] = bound and ("%s within %s"):format(words.name(quantity), words.short(bound))
  end
  return table.concat(bounds, ", ")
end

---What a result's errors or series were measured on.
---@param result table
---@return string
function words.setting(result)
  local span = words.short(result.duration)
  if result.kind == "drift" then return ("%s, step %s"):format(result.scene, words.short(result.dt)) end
  local subject = result.kind == "advise" and ("%s, %s"):format(result.scene, goal(result)) or result.scene
  return (result.over == "path" and "%s, largest error up to t = %s" or "%s, error at t = %s"):format(subject, span)
end

return words
