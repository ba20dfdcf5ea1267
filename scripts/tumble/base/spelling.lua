-- Values as the command line spells them, read and written. Readers take the option's name for their messages.
local input = require "tumble.base.input"

local spelling = {}

---The most step sizes that a study takes.
spelling.most_steps = 10000

---@param text string
---@param separator string one punctuation mark
---@return string[] pieces without the spaces around them
function spelling.split(text, separator)
  local pieces = {}
  for piece in (text .. separator):gmatch("(.-)%" .. separator) do
    pieces[#pieces + 1] = piece:match "^%s*(.-)%s*$"
  end
  return pieces
end

---A list of methods. A comma that belongs to a label has a backslash before it.
---@param text string
---@return string[]
function spelling.methods(text)
  local methods = spelling.split(text:gsub("\\,", "\0"), ",")
  for i, method in ipairs(methods) do
    methods[i] = method:gsub("\0", ",")
  end
  return methods
end

---@param text string a number, or a fraction such as 1/60
---@return number? finite
function spelling.fraction(text)
  local above, below = text:match "^(.-)/(.*)$"
  local number, divisor = tonumber(above or text), tonumber(below or "1")
  if not number or not divisor or text:find "," then return nil end
  if below then number = number / divisor end
  return math.abs(number) < math.huge and number or nil
end

---@param name string
---@param text string
---@return number
function spelling.number(name, text)
  local number = spelling.fraction(text)
  if not number then input.refuse("%s must be a number such as 0.01 or 1/60, got '%s'", name, text) end
  return number --[[@as number]]
end

---@param name string
---@param text string
---@return number
function spelling.positive(name, text) return input.positive(name, spelling.number(name, text)) end

---@param name string
---@param text string
---@return integer
function spelling.whole(name, text)
  local whole = math.tointeger(spelling.fraction(text))
  if not whole then input.refuse("%s must be a whole number, got '%s'", name, text) end
  return whole --[[@as integer]]
end

---Step sizes: a list whose items are numbers, or ranges FROM:TO:COUNT that are spaced evenly in log dt.
---@param name string
---@param text string
---@return number[]
function spelling.steps(name, text)
  local steps = {}
  for _, item in ipairs(spelling.split(text, ",")) do
    local range = spelling.split(item, ":")
    if #range ~= 1 and #range ~= 3 then input.refuse("%s takes a range as FROM:TO:COUNT, got '%s'", name, item) end
    local from = spelling.positive(name, range[1])
    steps[#steps + 1] = from
    if #range == 3 then
      local to, what = spelling.positive(name, range[2]), "COUNT in " .. name
      local count = input.whole(what, spelling.whole(what, range[3]), 2, spelling.most_steps)
      for i = 1, count - 2 do
        steps[#steps + 1] = from * (to / from) ^ (i / (count - 1))
      end
      steps[#steps + 1] = to
    end
    if #steps > spelling.most_steps then input.refuse("%s takes at most %d step sizes", name, spelling.most_steps) end
  end
  return steps
end

---One number, or bounds by quantity as in "orientation=1e-6,energy=1e-9".
---@param name string
---@param text string
---@return number|table<string, number>
function spelling.tolerance(name, text)
  if not text:find "=" then return spelling.positive(name, text) end
  local bounds = {}
  for _, item in ipairs(spelling.split(text, ",")) do
    local quantity, bound = item:match "^(.-)%s*=(.*)$"
    if not quantity then input.refuse("%s takes one number or QUANTITY=BOUND,..., got '%s'", name, text) end
    bounds[quantity] = spelling.positive(name .. " " .. quantity, bound)
  end
  return bounds
end

---@param default any of a scene's parameter
---@return boolean numeric it is a number, or a word for one that the scene works out, as for a robot's joints
function spelling.is_numeric(default) return type(default) == "number" or default == "file" or default == "auto" end

---A scene's parameter, read as the type of its default. A vector or a list is numbers with commas between.
---@param name string
---@param text string
---@param default any
---@return any
function spelling.param(name, text, default)
  if default == nil then return text end
  if type(default) == "string" then return spelling.is_numeric(default) and spelling.fraction(text) or text end
  if type(default) == "number" then return spelling.number(name, text) end
  if type(default) == "boolean" then return input.choice(name .. " value", text, { "true", "false" }) == "true" end
  local numbers = {}
  for i, item in ipairs(spelling.split(text:match "^%s*{(.*)}%s*$" or text, ",")) do
    numbers[i] = spelling.number("each item of " .. name, item)
  end
  local vec = require("tumble.native").vec
  if getmetatable(default) ~= getmetatable(vec(0, 0, 0)) then return numbers end
  if #numbers ~= 3 then input.refuse("%s must be three numbers, got '%s'", name, text) end
  return vec(table.unpack(numbers))
end

---A value as the command line spells it.
---@param value any plain data
---@param separator string between the items of a table
---@return string
function spelling.value(value, separator)
  if type(value) == "number" then return require("tumble.base.number").exact(value) end
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  for i, key in ipairs(input.keys(value)) do
    items[i] = (type(key) == "string" and key .. "=" or "") .. spelling.value(value[key], separator)
  end
  return table.concat(items, separator)
end

---A method with its options, such as "rk4_matrix:orthonormalize=true". That is also its label by default.
---@param name string
---@param options table<string, any> plain data
---@return string
function spelling.method(name, options)
  local words = { name }
  for i, key in ipairs(input.keys(options)) do
    words[i + 1] = key .. "=" .. spelling.value(options[key], ";")
  end
  return table.concat(words, ":")
end

---@param words string[]
---@return string line that a POSIX shell reads back as those words
function spelling.command(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = word:find "^[%w_./:,=+-]+$" and word or "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  return table.concat(quoted, " ")
end

return spelling
