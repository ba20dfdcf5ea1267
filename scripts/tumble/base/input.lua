-- Checks on what users pass to the library. Each refusal names the field and the value, at the caller's line.
local native = require "tumble.native"

local input = {}

---@param format string
---@param ... any
function input.refuse(format, ...) native.raise(format:format(...)) end

input.show = require "tumble.base.show"

---Edits that turn one word into another, where swapping two neighbours is one edit (Damerau, Comm. ACM 7, 1964).
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local older, old = {}, {}
  for j = 0, #b do
    old[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      row[j] = math.min(old[j] + 1, row[j - 1] + 1, old[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], older[j - 2] + 1)
      end
    end
    older, old = old, row
  end
  return old[#b]
end

---@param name any
---@param valid string[]
---@return string? nearest of the valid names, if one is near enough to have been meant
function input.nearest(name, valid)
  local word, nearest, least = type(name) == "string" and name:sub(1, 80):lower() or "", "", math.huge
  for _, candidate in ipairs(valid) do
    local edits = distance(word, candidate:lower())
    -- A shortened name, such as "rk4" or "pos", is nearer than its missing letters make it.
    if #word > 1 and candidate:lower():find(word, 1, true) then edits = math.min(edits, 1 + edits / 100) end
    if edits < least then
      nearest, least = candidate, edits
    end
  end
  -- Any one letter is one edit from any other, so that is no likeness.
  return (least <= #word / 2 or least <= 1 and #word > 0 and #nearest > 1) and nearest or nil
end

---The message for a name that is not among the valid ones, with the nearest of them.
---@param what string such as "field" or "integrator"
---@param name any
---@param valid string[]
---@return string
function input.unknown(what, name, valid)
  local message, nearest = ("unknown %s %s"):format(what, input.show(name)), input.nearest(name, valid)
  if #valid == 0 then return message .. "; there are none" end
  if nearest then return ("%s; did you mean '%s'?"):format(message, nearest) end
  return ("%s; choose from %s"):format(message, table.concat(valid, ", "))
end

---@param map table<string, any>
---@return string[] keys sorted
function input.keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---Refuses anything but a table with no field beyond the valid ones.
---@param call string what takes the table, such as "run"
---@param fields any
---@param valid string[]
---@return table fields
function input.fields(call, fields, valid)
  if type(fields) ~= "table" then input.refuse("%s takes a table of fields, got %s", call, input.show(fields)) end
  local known = {}
  for _, name in ipairs(valid) do
    known[name] = true
  end
  for name in pairs(fields) do
    if not known[name] then input.refuse("%s: %s", call, input.unknown("field", name, valid)) end
  end
  return fields
end

---@param name string
---@param value any
---@param expected type
---@return any value
function input.typed(name, value, expected)
  if type(value) ~= expected then input.refuse("%s must be a %s, got %s", name, expected, input.show(value)) end
  return value
end

---@param name string
---@param value any
---@return number
function input.finite(name, value) return native.number(name, value) end

---@param name string
---@param value any
---@return number
function input.positive(name, value)
  local number = input.finite(name, value)
  if number <= 0 then input.refuse("%s must be positive, got %s", name, input.show(value)) end
  return number
end

---@param name string
---@param value any
---@param least integer
---@param most? integer
---@return integer
function input.whole(name, value, least, most)
  local whole = type(value) == "number" and math.tointeger(value)
  if not whole or whole < least or whole > (most or math.maxinteger) then
    local range = most and ("from %d to %d"):format(least, most) or ("of at least %d"):format(least)
    input.refuse("%s must be a whole number %s, got %s", name, range, input.show(value))
  end
  return whole --[[@as integer]]
end

---@param name string
---@param value any
---@param choices string[]
---@return string
function input.choice(name, value, choices)
  for _, choice in ipairs(choices) do
    if value == choice then return value end
  end
  input.refuse("%s", input.unknown(name, value, choices))
  return value
end

---@param raised any
---@return string message without the file and line before it
function input.reason(raised) return (tostring(raised):gsub("^[^\n]-:%d+: ", "")) end

---Writes a warning to standard error.
---@param format string
---@param ... any
function input.warn(format, ...) io.stderr:write("tumble: warning: ", format:format(...), "\n") end

local warned = {}

---Writes a warning, unless one with the same key has been written.
---@param key string
---@param text? string by default the key
function input.warn_once(key, text)
  if not warned[key] then input.warn("%s", text or key) end
  warned[key] = true
end

local hooks = native.hooks
hooks.show, hooks.unknown, hooks.keys, hooks.warn_once = input.show, input.unknown, input.keys, input.warn_once
hooks.text_of = function(object) return require "tumble.base.texts"(object) end
hooks.library = debug.getinfo(1, "S").source:match "^(@.*/)base/"

return input
