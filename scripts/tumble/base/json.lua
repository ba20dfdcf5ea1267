-- Plain Lua data as JSON, without loss. What JSON can't spell becomes an object with one key:
-- { "$number": "inf" }, "-inf" or "nan", and { "$bytes": "e9" }, in hexadecimal, for a string that isn't UTF-8.
local input = require "tumble.base.input"
local jansson = require "tumble.modules.json"

local json = {}

-- An empty Lua table could be either; under these keys other programs expect a list.
-- stylua: ignore
local LISTS = {
  cases = true, cautions = true, events = true, failed = true, hints = true, logs = true, methods = true,
  problems = true, ranking = true, runs = true, time = true, verdict = true, warnings = true,
}
local LIST = { list = true }
local SPECIAL = { inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0 }
local DEEPEST = 100

local tagged

---@param value table
---@param where string
---@param depth integer
---@param is_list? boolean
---@return table
local function tagged_table(value, where, depth, is_list)
  if depth > DEEPEST then input.refuse("cannot save %.60s...: it contains itself or nests too deeply", where) end
  local copy, count = {}, 0
  for i, item in ipairs(value) do
    copy[i], count = tagged(item, type(item) == "number" and where or ("%s[%d]"):format(where, i), depth + 1), i
  end
  for key, item in pairs(value) do
    if count == 0 and type(key) == "string" and utf8.len(key) and not key:find "^%$" and not key:find "\0" then
      copy[key] = tagged(item, where .. "." .. key, depth + 1, LISTS[key] or where:find "%.series$" ~= nil)
    elseif copy[key] == nil then
      local rule = "a table must be a list, or have names in UTF-8 that don't begin with $"
      input.refuse("cannot save the key %s of %s: %s", input.show(key), where, rule)
    end
  end
  return is_list and next(copy) == nil and setmetatable(copy, LIST) or copy
end

---A copy that holds only what JSON can.
---@param value any
---@param where string the value's place, for a refusal
---@param depth integer
---@param is_list? boolean
---@return any
function tagged(value, where, depth, is_list)
  local kind = type(value)
  if kind == "table" then return tagged_table(value, where, depth, is_list) end
  if kind == "number" and value - value ~= 0 then
    return { ["$number"] = value > 0 and "inf" or value < 0 and "-inf" or "nan" }
  elseif kind == "string" and not utf8.len(value) then
    return { ["$bytes"] = value:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end) }
  elseif kind ~= "number" and kind ~= "string" and kind ~= "boolean" then
    input.refuse("cannot save %s, a %s: only numbers, strings, booleans and tables can be saved", where, kind)
  end
  return value
end

---@param value any
---@return any
local function untagged(value)
  if type(value) ~= "table" then return value end
  if SPECIAL[value["$number"]] then return SPECIAL[value["$number"]] end
  if type(value["$bytes"]) == "string" then
    return (value["$bytes"]:gsub("%x%x", function(digits) return string.char(tonumber(digits, 16)) end))
  end
  for key, item in pairs(value) do
    value[key] = untagged(item)
  end
  return value
end

---@param value any
---@param compact? boolean on one line
---@return string text with keys in sorted order
function json.encode(value, compact) return jansson.encode(tagged(value, "result", 1), compact) end

---@param text string
---@return table? value
---@return string? error
function json.decode(text)
  local value, problem = jansson.decode((text:gsub("^\u{FEFF}", "")))
  return untagged(value), problem
end

return json
