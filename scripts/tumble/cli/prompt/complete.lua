-- What Tab does: completes a global, a field or a method, or in a string a name that tumble knows or a file's.
local catalog = require "tumble.runners.catalog"
local columns = require "tumble.base.columns"
local system = require "tumble.modules.system"

local KEYWORDS = "and break else elseif end false for function goto local nil not repeat return then true until while"

---The names in a table, in what it inherits, and in the definition of its class.
---@param value any
---@return string[]
local function members(value)
  local names, place = {}, value
  for _ = 1, 8 do
    for key in next, type(place) == "table" and place or {} do
      if type(key) == "string" and key:find "^[%a_][%w_]*$" and not key:find "^__" then names[#names + 1] = key end
    end
    place = rawget(debug.getmetatable(place) or {}, "__index")
  end
  local entry = value ~= _G and require "tumble.cli.help.identify"(value)
  if not entry then return names end
  local kind = entry.name:match "^tumble%.(%l+)$"
  for _, field in ipairs(catalog.made[kind] and catalog.list(kind .. "s") or entry.fields) do
    names[#names + 1] = field.name
  end
  for _, member in ipairs(entry.members) do
    names[#names + 1] = member.name:match "[%w_]+$"
  end
  return names
end

---@param line string
---@return string word that the line ends in
---@return string[] names that could stand there
local function in_code(line)
  local chain = line:match("[%w_.:%[%]]*$"):gsub("^.*%.%.", "")
  local owner, mark, word = chain:match "^(.*)([.:])([%w_]*)$"
  if not owner then
    local names = members(_G)
    for keyword in KEYWORDS:gmatch "%S+" do
      names[#names + 1] = keyword
    end
    return chain:match "[%w_]*$", names
  end
  -- The chain has no round brackets or quotes, so evaluating it only indexes.
  local value, names = assert(load("return " .. owner))(), {}
  for _, name in ipairs(members(value)) do
    local readable, member = pcall(function() return value[name] end)
    if mark == "." or readable and type(member) == "function" then names[#names + 1] = name end
  end
  return word, names
end

---@param text string what the open string holds so far
---@return string[] names
local function in_string(text)
  local names = {}
  for _, kind in ipairs(catalog.kinds) do
    for _, record in ipairs(catalog.list(kind)) do
      names[#names + 1] = record.name
    end
  end
  for _, path in ipairs(system.glob(text, "*")) do
    names[#names + 1] = system.stat(path) == "folder" and path .. "/" or path
  end
  return names
end

---@param line string
---@return string? text of a string that is still open at the end of the line
local function open_string(line)
  local quote, start
  for at, mark in line:gsub("\\.", "__"):gmatch "()([\"'])" do
    if mark == quote then
      quote = nil
    elseif not quote then
      quote, start = mark, at
    end
  end
  return quote and line:sub(start + 1)
end

---@param line string up to the cursor
---@return string? insertion
---@return string? choices to show, where nothing can be inserted
return function(line)
  if not line:find "%S" then return "  " end
  local word = open_string(line)
  local names
  if word then
    names = in_string(word)
  else
    word, names = in_code(line)
  end
  local matching = {}
  for _, name in ipairs(names) do
    matching[name] = name:sub(1, #word) == word or nil
  end
  local choices = require("tumble.base.input").keys(matching)
  if #choices == 0 then return end
  -- What the first and the last of a sorted list share, all share.
  local shared = choices[1]
  while choices[#choices]:sub(1, #shared) ~= shared do
    shared = shared:sub(1, utf8.offset(shared, -1) - 1)
  end
  if #shared > #word or #choices == 1 then return shared:sub(#word + 1) end
  return nil, columns.paragraph(table.concat(choices, " "))
end
