-- help(x). Functions and objects are described by the editor definitions, and what plugins provide by the plugins.
local catalog = require "tumble.runners.catalog"
local columns = require "tumble.base.columns"
local definitions = require "tumble.cli.help.definitions"
local identify = require "tumble.cli.help.identify"
local input = require "tumble.base.input"
local inspect = require "tumble.cli.prompt.inspect"
local native = require "tumble.native"
local tumble = require "tumble"

-- The parameters whose fields are worth listing.
local INDENTS = { fields = "", options = "  ", scene = "  " }

local OVERVIEW = [[
tumble: a laboratory for rigid-body integrators

  world = tumble.world { integrator = "rk4_quat" }
  brick = world:add { shape = tumble.shape.box { size = { 1, 2, 3 }, mass = 1 }, body_rates = { 0.1, 5, 0 } }
  world:run { duration = 2, dt = 1e-3 }
  brick.orientation
  tumble.compare { scene = "tumbler" }

help takes a function, an object or a name: help(tumble.compare), help(world), help "world:run", help "rk4_quat".]]

---Names with what is said of each beside them.
---@param rows string[][]
---@return string
local function glossary(rows)
  local width, lines = 0, {}
  for _, row in ipairs(rows) do
    width = math.max(width, #row[1])
  end
  for i, row in ipairs(rows) do
    -- The filler stands for the name while the line is broken, since that would squeeze its spaces.
    local text = columns.paragraph(("_"):rep(width + 3) .. " " .. row[2], (" "):rep(width + 4))
    lines[i] = ("  " .. row[1] .. (" "):rep(width + 1 - #row[1]) .. text:sub(width + 4)):gsub(" +$", "")
  end
  return table.concat(lines, "\n")
end

---@param separator string
---@param ... string|false|nil
---@return string those that are not empty, joined
local function joined(separator, ...)
  local parts = {}
  for i = 1, select("#", ...) do
    local part = select(i, ...)
    if part and part ~= "" then parts[#parts + 1] = part end
  end
  return table.concat(parts, separator)
end

---@param slot tumble.Slot
---@param optional? boolean whether to say so where it is
---@return string
local function meaning(slot, optional)
  local kind = slot.type:gsub("tumble%.%a+Options", "table"):gsub("tumble%.(%a+)", string.lower):gsub("|", " or ")
  return joined(": ", optional and not slot.optional and kind .. ", required" or kind, slot.text)
end

---@param class? tumble.Definition
---@param rows string[][] gets a row for each field, its parents' first
---@param given? boolean whether the user gives these fields, and so must know which are required
---@param indent? string
local function add_fields(class, rows, given, indent)
  if not class then return end
  add_fields(definitions.by_class[class.parent], rows, given, indent)
  for _, field in ipairs(class.fields) do
    rows[#rows + 1] = { (indent or "") .. field.name, meaning(field, given) }
  end
end

---@param entry tumble.Definition
---@return string
local function call_of(entry)
  if entry.arguments == "fields" then return entry.name .. " { ... }" end
  return entry.arguments and ("%s(%s)"):format(entry.name, entry.arguments) or entry.name
end

---@param entry tumble.Definition
---@return string
local function members(entry)
  local rows = {}
  for i, member in ipairs(entry.members) do
    rows[i] = { call_of(member), member.text:match "^(.-%.) %u" or member.text }
  end
  return glossary(rows)
end

---@param plural string
---@return string
local function names_of(plural)
  local names = {}
  for i, record in ipairs(catalog.list(plural)) do
    names[i] = record.name
  end
  return columns.paragraph(("%s: %s"):format(plural, table.concat(names, ", ")), "  ")
end

---@param entry tumble.Definition
---@return string
local function describe_definition(entry)
  local kind, rows = entry.name:match "^tumble%.(%l+)$", {}
  if entry.name == "tumble" then
    local parts = { OVERVIEW, members(entry) }
    for _, plural in ipairs(catalog.kinds) do
      table.insert(parts, names_of(plural))
    end
    return table.concat(parts, "\n\n")
  end
  if catalog.made[kind] then return joined("\n\n", columns.paragraph(entry.text), names_of(kind .. "s")) end
  for _, param in ipairs(entry.params) do
    local class = definitions.by_class[param.type:match "[^|]+"]
    if param.name ~= "fields" then rows[#rows + 1] = { param.name, meaning(param) } end
    if INDENTS[param.name] then add_fields(class, rows, true, INDENTS[param.name]) end
  end
  if entry.class then add_fields(entry, rows) end
  for _, result in ipairs(entry.returns) do
    rows[#rows + 1] = { "->", meaning(result) }
  end
  return joined("\n\n", call_of(entry) .. "\n" .. columns.paragraph(entry.text), glossary(rows), members(entry))
end

---@param params? tumble.Param[]
---@param rows string[][] gets a row for each
---@param indent string
---@return string[][] rows
local function add_params(params, rows, indent)
  for _, param in ipairs(params or {}) do
    local kind = param.choices and '"' .. table.concat(param.choices, '" or "') .. '"' or param.type
    -- A default of zero is how a plugin leaves a number without one.
    local default = param.default ~= nil and param.default ~= 0 and inspect(param.default) .. " by default"
    rows[#rows + 1] =
      { indent .. param.name, joined(": ", joined(", ", kind, param.required and "required" or default), param.help) }
    add_params(param.fields, rows, indent .. "  ")
  end
  return rows
end

---@param record tumble.Record
---@return string
local function claims(record)
  local free = record.free_order ~= record.order and record.free_order
  return joined(
    "; ",
    record.order and ("order %g"):format(record.order) or "no order claimed",
    free and (free == math.huge and "exact without torques" or ("order %g without torques"):format(free)),
    record.attitude == "matrix" and "holds a matrix" or "holds a quaternion",
    record.symmetric and "symmetric",
    record.keeps_momentum and "keeps a free body's angular momentum",
    record.keeps_energy and "keeps a free body's energy",
    record.treats_joints and "treats joints itself",
    record.precision == "single" and "single precision",
    record.language == "Lua" and "written in Lua"
  )
end

---@param kind string
---@param record tumble.Record
---@return string
local function describe_record(kind, record)
  local title, facts, rows = ("tumble.%s.%s { ... }"):format(kind, record.name), nil, add_params(record.params, {}, "")
  if kind == "integrator" then
    title, facts = ('the integrator "%s"'):format(record.name), claims(record)
    rows[#rows + 1] = { "project", "true puts the state back on the joints after each step" }
    rows[#rows + 1] = { "substeps", "cuts each step into this many" }
    rows[#rows + 1] = { "locate", "false lets events wait for the end of the step" }
    rows[#rows + 1] = { "storage", '"float32" rounds the state after each step' }
    rows[#rows + 1] = { "label", "its name in tables and plots" }
  elseif kind == "force" then
    facts = record.potential and "world:energy counts its potential" or "it has no potential"
  elseif kind == "simulator" then
    title, facts = ('the simulator "%s"'):format(record.name), not record.available and "it is not installed" or nil
  elseif kind == "joint" then
    add_params(record.drive_params, rows, "")
    local value = record.value and ("its value is %s"):format(record.value == "angle" and "an angle" or "a length")
    facts = joined("; ", ("%d equation%s"):format(record.equations, record.equations == 1 and "" or "s"), value)
  elseif kind == "contact" then
    facts = record.rigid and "a rigid law"
      or joined("; ", "a compliant law", record.potential and "world:energy counts its potential")
    rows = {}
    add_fields(definitions.by_class["tumble.ContactFields"], rows, true)
    add_params(record.params, rows, "")
  elseif kind == "scene" then
    local scene = tumble.scene(record.name)
    title, facts = ('the scene "%s"'):format(record.name), ("duration %g, dt %g"):format(scene.duration, scene.dt)
    for i, name in ipairs(input.keys(scene.params or {})) do
      rows[i] = { "params." .. name, inspect(scene.params[name]) }
    end
  end
  local head = joined("\n", title, columns.paragraph(record.summary or ""), facts and columns.paragraph(facts))
  return joined("\n\n", head, glossary(rows), record.path and "from " .. record.path)
end

---Every page that a name or a function stands for. A name may leave out what stands before a dot or a colon.
---@param topic any
---@return string[] pages
---@return string[] names of all topics
local function search(topic)
  local pages, names = {}, {}
  ---@param name string
  ---@return boolean
  local function named(name)
    names[#names + 1] = name:match "[%w_]*$"
    if type(topic) ~= "string" then return false end
    local ending = "." .. topic:gsub(":", ".")
    return ("." .. name:gsub(":", ".")):sub(-#ending) == ending
  end
  for _, entry in ipairs(definitions.list) do
    if named(entry.name) then pages[#pages + 1] = describe_definition(entry) end
  end
  for _, plural in ipairs(catalog.kinds) do
    local kind = plural:sub(1, -2)
    local makers = catalog.made[kind] and tumble[kind]
    for _, record in ipairs(catalog.list(plural)) do
      if named(("tumble.%s.%s"):format(kind, record.name)) or makers and rawequal(makers[record.name], topic) then
        pages[#pages + 1] = describe_record(kind, record)
      end
    end
  end
  return pages, names
end

---@param topic any
return function(topic)
  if topic == nil then topic = tumble end
  local force = native.about_force(topic)
  if force then topic = "tumble.force." .. force end
  local entry = type(topic) ~= "string" and identify(topic)
  if entry then return print(describe_definition(entry)) end
  local pages, names = search(topic)
  if #pages > 0 then return print(table.concat(pages, "\n\n\n")) end
  if type(topic) ~= "string" then input.refuse("there is no help on %s; try help()", input.show(topic)) end
  if input.nearest(topic, names) then input.refuse("%s", input.unknown("topic", topic, names)) end
  input.refuse("unknown topic %s; try help()", input.show(topic))
end
