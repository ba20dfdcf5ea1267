-- The cases that `vary` and `seeds` stand for: every combination of the values, with each seed. They are counted, not
-- listed. Parameters go in alphabetical order, the last changes fastest, and the seed faster still.
local input = require "tumble.base.input"
local number = require "tumble.base.number"
local spelling = require "tumble.base.spelling"

local cases = {}

local MOST = 10000000

---@class tumble.Cases
---@field count integer
---@field names string[] of the parameters that vary
---@field vary table<string, any[]>
---@field params table<string, any> the changes that all cases share
---@field seed integer the first
---@field seeds integer
local Cases = {}
Cases.__index = Cases

---@param index integer from 1 to `count`
---@return table<string, any> params the changes to the scene's, in a new table
---@return integer seed
function Cases:at(index)
  local params, rest = {}, (index - 1) // self.seeds
  for name, value in pairs(self.params) do
    params[name] = value
  end
  for k = #self.names, 1, -1 do
    local values = self.vary[self.names[k]]
    params[self.names[k]], rest = values[rest % #values + 1], rest // #values
  end
  return params, self.seed + (index - 1) % self.seeds
end

---@param value any
---@return string text as --vary and --param take it
function cases.spell(value)
  if type(value) == "number" then return number.exact(value) end
  if type(value) ~= "table" and type(value) ~= "userdata" then return tostring(value) end
  local ok, text = pcall(
    function() return number.list(table.unpack(value, 1, type(value) == "table" and #value or 3)) end
  )
  return ok and text ~= "" and "{" .. text .. "}" or input.show(value)
end

---@param index integer
---@return string text such as "spin = 2, seed 3"
function Cases:describe(index)
  local params, seed = self:at(index)
  local parts = {}
  for i, name in ipairs(self.names) do
    parts[i] = ("%s = %s"):format(name, cases.spell(params[name]))
  end
  if self.seeds > 1 or #parts == 0 then parts[#parts + 1] = ("seed %d"):format(seed) end
  return table.concat(parts, ", ")
end

---@param vary table<string, any[]>
---@param seeds integer
---@param seed integer
---@param params? table<string, any>
---@return tumble.Cases
function cases.new(vary, seeds, seed, params)
  local names, count = input.keys(vary), seeds + 0.0
  for _, name in ipairs(names) do
    count = count * #vary[name]
  end
  if count > MOST then input.refuse("vary and seeds make %.15g cases, and the limit is 10^7", count) end
  local set = { names = names, vary = vary, seeds = seeds, seed = seed, params = params or {} }
  set.count = math.tointeger(count)
  return setmetatable(set, Cases)
end

---@param name string
---@param given any
---@return any[] copy
local function read_values(name, given)
  local what = "vary." .. name
  if type(given) ~= "table" or #given == 0 then
    input.refuse("%s must be a list of at least one value, got %s", what, input.show(given))
  end
  local values, length = {}, #given
  for key in pairs(given) do
    if math.type(key) ~= "integer" or key < 1 or key > length then
      input.refuse("%s is a list, and has no field %s", what, input.show(key))
    end
  end
  for i = 1, length do
    local value = given[i]
    if value == nil or type(value) == "number" and value - value ~= 0 then
      input.finite(("%s[%d]"):format(what, i), value)
    end
    values[i] = value
  end
  return values
end

---Checks a study's fields `vary` and `seeds`. Its `params` and `seed` have been checked.
---@param scene tumble.Scene
---@param fields table
---@return tumble.Cases
function cases.read(scene, fields)
  local vary, known = {}, scene.params or {}
  for name, given in pairs(fields.vary == nil and {} or input.typed("vary", fields.vary, "table")) do
    if known[name] == nil then input.refuse("vary: %s", input.unknown("parameter", name, input.keys(known))) end
    if fields.params and fields.params[name] ~= nil then
      input.refuse("the parameter '%s' is in both params and vary; give it once", name)
    end
    vary[name] = read_values(name, given)
  end
  local seeds = fields.seeds == nil and 1 or input.whole("seeds", fields.seeds, 1)
  return cases.new(vary, seeds, math.tointeger(fields.seed) or 1, fields.params)
end

---Adds the values of FROM:TO:COUNT, evenly spaced, or of FROM:TO:COUNT:log, in even ratios.
---@param values number[]
---@param what string
---@param text string
local function add_range(values, what, text)
  local range = spelling.split(text, ":")
  local log = range[4] == "log"
  if #range ~= (log and 4 or 3) then
    input.refuse("%s takes a range as FROM:TO:COUNT or FROM:TO:COUNT:log, got '%s'", what, text)
  end
  local read = log and spelling.positive or spelling.number
  local from, to, count = read(what, range[1]), read(what, range[2]), spelling.whole("COUNT in " .. what, range[3])
  if #values + count * 1.0 > MOST then input.refuse("%s has more values than the limit of 10^7 cases", what) end
  local gaps = input.whole("COUNT in " .. what, count, 2) - 1
  local whole = math.type(from) == "integer" and math.type(to) == "integer"
  for i = 0, gaps do
    local value = log and from ^ ((gaps - i) / gaps) * to ^ (i / gaps) or from * ((gaps - i) / gaps) + to * (i / gaps)
    -- 0.3, where the arithmetic gives 0.30000000000000004.
    local size = log and 4 * value or math.max(math.abs(from), math.abs(to))
    local round = math.abs(value) < 2e-16 * size and 0.0 or tonumber(("%.13e"):format(value)) or value
    if i > 0 and i < gaps and math.abs(round - value) <= 5e-16 * size then value = round end
    values[#values + 1] = whole and math.tointeger(value) or value
  end
end

---Reads the texts of --vary. Each is NAME=VALUE,..., where a number may be a range, and a vector stands in braces.
---@param texts string[]
---@param scene tumble.Scene
---@return table<string, any[]>? vary
function cases.parse_vary(texts, scene)
  local vary, known = {}, scene.params or {}
  for _, text in ipairs(texts) do
    local name, list = text:match "^%s*(.-)%s*=(.*)$"
    if not name then input.refuse("--vary takes NAME=VALUE,... or NAME=FROM:TO:COUNT, got '%s'", text) end
    if known[name] == nil then input.refuse("--vary: %s", input.unknown("parameter", name, input.keys(known))) end
    if vary[name] then input.refuse("--vary has '%s' twice; put its values in one list", name) end
    local what, values = "--vary " .. name, {}
    for _, item in ipairs(spelling.split(list:gsub("%b{}", function(inner) return (inner:gsub(",", "\0")) end), ",")) do
      if spelling.is_numeric(known[name]) and item:find ":" then
        add_range(values, what, item)
      elseif (type(known[name]) == "table" or type(known[name]) == "userdata") and not item:find "^{.*}$" then
        input.refuse("%s takes each list in braces, as in '%s={1,0,0},{0,1,0}'; got '%s'", what, name, item)
      else
        values[#values + 1] = spelling.param(what, item:gsub("\0", ","), known[name])
      end
    end
    vary[name] = values
  end
  return next(vary) and vary or nil
end

return cases
