-- A method is an integrator with its options. This turns the ways of writing one into what a world runs.
local copy = require "tumble.base.copy"
local input = require "tumble.base.input"
local native = require "tumble.native"
local plain = require "tumble.base.plain"
local plugins = require "tumble.model.plugins"
local spelling = require "tumble.base.spelling"

local methods = {}

local MOST_SUBSTEPS = 1000000

-- What every method takes. An integrator's own option of the same name comes first.
local COMMON = { "label", "storage", "project", "substeps", "locate" }

---@class tumble.Resolved: tumble.Entrant
---@field record tumble.Provided
---@field native userdata
---@field locates boolean it cuts its steps at the events of limits and contacts
---@field settings? table of a method in Lua: its options over their defaults

---@param name any that a script gives to an integrator or a simulator
---@return string name
function methods.check_name(name)
  if input.typed("name", name, "string") == "all" or not name:find "^[^%c:,]+$" then
    input.refuse("name must not be empty or 'all', or hold a comma or a colon, got %s", input.show(name))
  end
  return name
end

---@param defaults any of the options that a script declares for one
---@param reserved string a name that they may not have, beside "label"
---@return tumble.Param[]
function methods.declare_options(defaults, reserved)
  for key in pairs(input.typed("options", defaults, "table")) do
    if type(key) ~= "string" or not key:find "^[%a_][%w_]*$" or key == "label" or key == reserved then
      input.refuse("options must be named by words other than label and %s, got %s", reserved, input.show(key))
    end
  end
  local params = {}
  for i, key in ipairs(input.keys(defaults)) do
    params[i] = { name = key, type = type(defaults[key]), default = copy(defaults[key]) }
  end
  return params
end

---@param method table
---@param options table as plain data
---@return string label the method's own, or else its name and options
function methods.label(method, options)
  if method.label == nil then return spelling.method(method[1], options) end
  if input.typed("label", method.label, "string") == "" then input.refuse "label must not be empty" end
  return method.label
end

---@param text string
---@return any
local function value_of(text)
  if text == "true" or text == "false" then return text == "true" end
  local numbers = {}
  for word in (text .. ";"):gmatch "([^;]*);" do
    local number = spelling.fraction(word) or tonumber(word)
    if not number then return text end
    numbers[#numbers + 1] = number
  end
  return #numbers == 1 and numbers[1] or numbers
end

---Reads the command line's form, such as "rk4_matrix:orthonormalize=true". A list is written 1;2;3.
---@param text string
---@param record? { params: tumble.Param[] } by default the integrator of that name
---@return table method
function methods.parse(text, record)
  local name, rest = text:match "^([^:]*)(.*)$"
  local method = { name }
  record = record or plugins.find("integrator", name)
  while rest ~= "" do
    -- A value runs up to the next ":KEY=", so a label may hold a colon.
    local key, value, tail = rest:match "^:([%w_]+)=(.-)(:[%w_]+=.*)$"
    if not key then
      key, value = rest:match "^:([%w_]+)=(.*)$"
    end
    if not key then input.refuse("write a method's options as %s:OPTION=VALUE, got '%s'", name, text) end
    if method[key] ~= nil then input.refuse("the option %s is given twice in '%s'", key, text) end
    local type = (plugins.param(record, key) or {}).type
    if key == "label" or type == "string" or type == "choice" then
      method[key] = value
    else
      method[key] = value_of(value)
    end
    rest = tail or ""
  end
  return method
end

---@param record tumble.Provided of a method in Lua
---@param own table
---@return table settings
local function settings_of(record, own)
  local settings = {}
  for _, param in ipairs(record.params) do
    local name, value = ("%s: %s"):format(record.name, param.name), own[param.name]
    if value == nil then
      value = param.default
    elseif param.type == "number" then
      input.finite(name, value)
    elseif param.type == "boolean" or param.type == "string" or param.type == "function" then
      input.typed(name, value, param.type)
    end
    settings[param.name] = copy(value)
  end
  return settings
end

---@param record tumble.Provided
---@param method table
---@return table own the options that belong to the integrator
---@return table common
local function split_options(record, method)
  local own, common = {}, {}
  for _, key in ipairs(COMMON) do
    if not plugins.param(record, key) then common[key] = method[key] end
  end
  for key, value in pairs(method) do
    if plugins.param(record, key) then
      own[key] = value
    elseif key ~= 1 and common[key] == nil then
      input.refuse("%s: %s", record.name, input.unknown("option", key, plugins.with_params(record, COMMON)))
    end
  end
  return own, common
end

---@param method any
---@return tumble.Resolved
function methods.resolve(method)
  if type(method) == "string" then method = methods.parse(method) end
  if type(method) ~= "table" or type(method[1]) ~= "string" then
    input.refuse('an integrator must be a name or { "NAME", OPTION = VALUE }, got %s', input.show(method))
  end
  local record = plugins.find("integrator", method[1])
  local name, own, common = record.name, split_options(record, method)
  local float32 = method.storage ~= nil
    and input.choice("storage", method.storage, { "float32", "float64" }) == "float32"

  local engine = record.steps_one_body and record.code or nil
  local template = engine and "engine" or record.template
  local code = template and plugins.find("template", template).code or record.code
  local project = common.project ~= nil and input.typed("project", common.project, "boolean")
  local locate = common.locate == nil or input.typed("locate", common.locate, "boolean")
  local substeps = common.substeps == nil and 1 or input.whole("substeps", common.substeps, 1, MOST_SUBSTEPS)
  local given = record.fixed or code and own or {}
  local made = native.method(code or assert(record.attitude), name, given, float32, project, substeps, locate, engine)
  local settings = record.step and settings_of(record, own)
  local options, spec = plain(own), copy(own)
  for key, value in pairs(common) do
    options[key], spec[key] = value, value
  end
  options.label = nil
  local label = methods.label(method, options)
  spec[1], spec.label = name, label
  return {
    name = name,
    label = label,
    options = options,
    order = record.order,
    free_order = record.free_order,
    attitude = record.attitude,
    language = record.language,
    precision = float32 and "single" or record.precision,
    locates = locate and not record.time_stepping,
    spec = spec,
    record = record,
    native = made,
    settings = settings,
  }
end

---The same method, on the code that its name now has.
---@param method tumble.Resolved
---@return tumble.Resolved
function methods.current(method)
  return plugins.all("integrator")[method.name] == method.record and method or methods.resolve(method.spec)
end

return methods
