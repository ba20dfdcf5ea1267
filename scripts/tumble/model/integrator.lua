-- tumble.integrator: the methods that scripts make, from a Butcher tableau or from a function.
local copy = require "tumble.base.copy"
local input = require "tumble.base.input"
local methods = require "tumble.model.methods"
local native = require "tumble.native"
local plugins = require "tumble.model.plugins"

local MOST_STAGES = 64

---@param name string
---@param value any
---@return number?
local function claim(name, value)
  if value == nil or value == math.huge then return value end
  return math.tointeger(input.positive(name, value)) or value
end

---@param fields table
---@param summary string the default
---@return tumble.Provided
local function record_of(fields, summary)
  local name, order = methods.check_name(fields.name), claim("order", fields.order)
  return {
    kind = "integrator",
    name = name,
    summary = fields.summary == nil and summary or input.typed("summary", fields.summary, "string"),
    params = {},
    order = order,
    free_order = claim("free_order", fields.free_order) or order,
    precision = "double",
  }
end

---@param name string
---@param list any
---@return any[] list
local function list_of(name, list)
  input.typed(name, list, "table")
  for key in pairs(list) do
    if math.type(key) ~= "integer" or key < 1 or key > #list then
      input.refuse("%s must be a list, got %s", name, input.show(list))
    end
  end
  return list
end

---Adds a row to the strict lower triangle. A full row will do if it has zeros from the diagonal on.
---@param triangle number[]
---@param i integer
---@param row any
---@param stages integer
local function add_row(triangle, i, row, stages)
  local name = ("a[%d]"):format(i)
  if #list_of(name, row) ~= i - 1 and #row ~= stages then
    local format = "%s must have one entry for each earlier stage (%d), since only explicit methods are taken; got %s"
    input.refuse(format, name, i - 1, input.show(row))
  end
  for j = 1, #row do
    local entry = input.finite(("%s[%d]"):format(name, j), row[j])
    if j < i then
      triangle[#triangle + 1] = entry
    elseif entry ~= 0 then
      input.refuse("%s[%d] must be zero, since the method must be explicit, got %s", name, j, entry)
    end
  end
end

---Notes the order that the coefficients have, and warns if more is claimed.
---@param record tumble.Provided
---@param fields tumble.TableauFields
local function check_order(record, fields)
  local order, miss = require "tumble.model.order_conditions"(fields.a, fields.b)
  record.tableau_order = order
  if not miss or (record.order or 0) < order + 1 then return end
  local text = "the tableau '%s' claims order %s, but has order %d: it misses a condition of order %d by %.2g%s"
  local hint = miss < 1e-4 and "; write its coefficients as fractions, or to 16 digits" or ""
  input.warn(text, record.name, record.order, order, order + 1, miss, hint)
end

---@param fields tumble.TableauFields
local function tableau(fields)
  input.fields("tableau", fields, { "name", "summary", "order", "free_order", "a", "b", "attitude" })
  local record = record_of(fields, "a Butcher tableau")
  local form = fields.attitude == nil and "quat"
    or input.choice("attitude", fields.attitude, { "quat", "matrix", "lie" })
  local stages, a, b = #list_of("a", fields.a), {}, {}
  if stages < 1 or stages > MOST_STAGES then
    input.refuse("a must have from 1 to %d rows, got %d", MOST_STAGES, stages)
  end
  if #list_of("b", fields.b) ~= stages then
    input.refuse("b must have a weight for each of the %d rows of a, whose first is {}; got %d", stages, #fields.b)
  end
  for i = 1, stages do
    add_row(a, i, fields.a[i], stages)
    b[i] = input.finite(("b[%d]"):format(i), fields.b[i])
  end
  record.template, record.fixed = "tableau_" .. form, { a = a[1] and a, b = b }
  record.language, record.attitude = "C", plugins.find("template", record.template).attitude
  check_order(record, fields)
  plugins.define(record)
end

---@param fields tumble.DefineFields
local function define(fields)
  input.fields("define", fields, { "name", "summary", "order", "free_order", "options", "attitude", "step" })
  local record = record_of(fields, "a method in Lua")
  record.language, record.step = "Lua", input.typed("step", fields.step, "function")
  record.attitude = fields.attitude == nil and "quat" or input.choice("attitude", fields.attitude, { "quat", "matrix" })
  if fields.options ~= nil then record.params = methods.declare_options(fields.options, "storage") end
  plugins.define(record)
end

---The host calls this for each step of a method in Lua.
---@param own tumble.Own
---@param state table[]
---@param t number
---@param h number
---@param accelerate function
---@return table[]? state
---@return string? why it diverged
function native.hooks.scripted_step(own, state, t, h, accelerate)
  own.memory = own.memory or {}
  return own.method.record.step(state, t, h, accelerate, own.memory, own.method.settings)
end

-- The search for an event tries a step several times, each from the same memory. The event then ends that history.

---@param own tumble.Own
function native.hooks.save_memory(own) own.saved_memory = copy(own.memory) end

---@param own tumble.Own
function native.hooks.restore_memory(own) own.memory = copy(own.saved_memory) end

---@param own tumble.Own
function native.hooks.clear_memory(own) own.memory = false end

return { tableau = native.public(tableau), define = native.public(define) }
