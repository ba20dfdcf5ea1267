-- What plugins and scripts provide, by kind and name. The plugin folders are read when something is first asked for.
local copy = require "tumble.base.copy"
local input = require "tumble.base.input"
local inputs = require "tumble.base.inputs"
local load_plugin = require "tumble.modules.loader"
local native = require "tumble.native"
local system = require "tumble.modules.system"

local plugins = {}

---A record, with what is needed to use it.
---@class tumble.Provided: tumble.Record
---@field kind "integrator"|"template"|"shape"|"force"|"joint"|"solver"|"contact"|"geometry"|"nonsmooth"
---@field unknown? string the interface of an entry that this version cannot use
---@field code? userdata of a plugin
---@field template? string of a tableau: the template that runs it...
---@field fixed? table ...and that template's options
---@field step? function of a method in Lua

---@type table<string, table<string, tumble.Provided>>
local provided = {
  integrator = {},
  template = {},
  shape = {},
  force = {},
  joint = {},
  solver = {},
  contact = {},
  geometry = {},
  nonsmooth = {},
}

-- The kinds that scripts don't name.
local PRIVATE = { template = true, solver = true, geometry = true, nonsmooth = true }

---Called after anything has been replaced.
---@type fun()[]
plugins.watchers = {}

---@param path string
---@param file string the same, resolved
---@param shipped? boolean
---@return tumble.Provided[]? records
---@return string? problem
local function records_in(path, file, shipped)
  local plugin, unloadable = load_plugin(file, shipped)
  if not plugin then return nil, unloadable end
  local entries, problem = native.plugin_records(plugin)
  if not entries then return nil, problem end
  local records, seen = {}, {}
  for _, entry in ipairs(entries) do
    if entry.unknown then
      input.warn("%s: this version passes over its entry of interface %s", path, entry.unknown)
    else
      local holder, key = provided[entry.kind][entry.name], ("%s '%s'"):format(entry.kind, entry.name)
      if seen[key] then return nil, ("it provides the %s twice"):format(key) end
      if holder and holder.path ~= file then
        return nil, ("the %s is already provided by %s"):format(key, holder.path or "a script")
      end
      entry.path = file
      seen[key] = true
      records[#records + 1] = entry
    end
  end
  return records
end

local function announce()
  for _, watcher in ipairs(plugins.watchers) do
    watcher()
  end
end

---Takes all that a file provides in place of what it provided before, or changes nothing.
---@param path string
---@param shipped? boolean
---@return tumble.Provided[]? records
---@return string? problem
local function adopt(path, shipped)
  local file, problem = system.realpath(path)
  if not file then return nil, problem end
  if system.stat(file) ~= "file" then return nil, "it is not a file" end
  local records, fault = records_in(path, file, shipped)
  if not records then return nil, fault end
  for _, names in pairs(provided) do
    for name, record in pairs(names) do
      if record.path == file then names[name] = nil end
    end
  end
  for _, record in ipairs(records) do
    provided[record.kind][record.name] = record
  end
  announce()
  return records
end

---@param folder string
---@param shipped? boolean
local function read_folder(folder, shipped)
  if system.stat(folder) ~= "folder" then return input.warn("there is no plugin folder %s", folder) end
  for _, path in ipairs(system.glob(folder, "/*.so")) do
    local records, problem = adopt(path, shipped)
    if not records then input.warn("passing over %s: %s", path, problem) end
  end
end

local folders_read = false

local function read_folders()
  if folders_read then return end
  folders_read = true
  read_folder(native.home .. "/plugins", true)
  for folder in (os.getenv "TUMBLE_PLUGIN_PATH" or ""):gmatch "[^:]+" do
    read_folder(folder)
  end
end

---@param kind string
---@return table<string, tumble.Provided> records by name; not to be changed
function plugins.all(kind)
  read_folders()
  return provided[kind]
end

---@param kind string
---@param name any
---@return tumble.Provided
function plugins.find(kind, name)
  local records = plugins.all(kind)
  if not records[name] then input.refuse("%s", input.unknown(kind, name, input.keys(records))) end
  return records[name]
end

---@param record { params: tumble.Param[] }
---@param name any
---@return tumble.Param?
function plugins.param(record, name)
  for _, param in ipairs(record.params) do
    if param.name == name then return param end
  end
end

---@param record { params: tumble.Param[]? }
---@param others string[]
---@return string[] names those of its parameters, and then the others
function plugins.with_params(record, others)
  local names = {}
  for i, param in ipairs(record.params or {}) do
    names[i] = param.name
  end
  return table.move(others, 1, #others, #names + 1, names)
end

---@param record tumble.Provided
---@return tumble.Record
local function published(record)
  local shown = copy(record)
  shown.code, shown.template, shown.fixed, shown.step = nil, nil, nil, nil
  return shown
end

---@param kind string
---@return tumble.Record[] records in order of name
function plugins.list(kind)
  local records = {}
  for i, name in ipairs(input.keys(plugins.all(kind))) do
    records[i] = published(provided[kind][name])
  end
  return records
end

---@param path any
---@return tumble.Record[]
function plugins.load(path)
  if input.typed("a plugin's path", path, "string"):find "\0" then input.refuse "a path cannot hold a zero byte" end
  read_folders()
  inputs.add(path)
  local records, problem = adopt(path)
  if not records then input.refuse("cannot load the plugin %s: %s", path, problem) end
  local shown = {}
  for _, record in ipairs(records or {}) do
    if not PRIVATE[record.kind] then shown[#shown + 1] = published(record) end
  end
  return shown
end

---Adds an integrator that a script made. It may replace another such, as when a file is run again.
---@param record tumble.Provided
function plugins.define(record)
  local holder = plugins.all("integrator")[record.name]
  if holder and holder.path then input.refuse("the name '%s' is taken by the plugin %s", record.name, holder.path) end
  provided.integrator[record.name] = record
  announce()
end

---The table tumble.shape, tumble.force, tumble.joint or tumble.contact.
---@param kind "shape"|"force"|"joint"|"contact"
---@param make? fun(record: tumble.Provided, fields: any): any by default the host's function of that name
---@return table<string, fun(fields: table): any>
function plugins.makers(kind, make)
  local makers = {}
  local function maker(_, name)
    plugins.find(kind, name)
    makers[name] = makers[name]
      or native.public(function(fields)
        if type(fields) == "table" then inputs.add(rawget(fields, "file")) end
        local record = plugins.find(kind, name)
        return make and make(record, fields) or native[kind](record.code, fields)
      end)
    return makers[name]
  end
  local function each()
    local all = {}
    for name in pairs(plugins.all(kind)) do
      all[name] = maker(nil, name)
    end
    return next, all
  end
  return setmetatable({}, { __index = maker, __pairs = each })
end

return plugins
