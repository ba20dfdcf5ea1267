-- Simulators: outside programs that stand in a study as methods do. This file knows them by name and reads their
-- options; docs/simulators.md has the protocol.
local copy = require "tumble.base.copy"
local input = require "tumble.base.input"
local jansson = require "tumble.modules.json"
local methods = require "tumble.model.methods"
local native = require "tumble.native"
local plugins = require "tumble.model.plugins"
local spelling = require "tumble.base.spelling"
local system = require "tumble.modules.system"

local simulator = {}

local TIMEOUT = 60

---@class tumble.Program
---@field name string
---@field summary string
---@field command string[]
---@field timeout number
---@field order? number
---@field params? tumble.Param[] its options. Without them it takes any
---@field library? string of one that comes with tumble: Debian's package of its library
---@field orders? table<string, number> by integrator, where that is not `order`
---@field remedies? table<string, any>[] options that bring its model nearer to the rigid one, the mildest first

---@class tumble.Simulated: tumble.Entrant
---@field simulator tumble.Program
---@field settings table<string, any> its options over their defaults
---@field timeout number
---@field remedies { options: table<string, any>, spec: table }[] the program's, with the method that each makes of this
---@field version? string once the program has named it
---@field timeouts table<table, { steps: integer, count: integer }> by the params of a scene: the shortest run that hung

---@type table<string, tumble.Program>
local programs = {}

for _, engine in ipairs {
  {
    name = "bullet",
    library = "libbullet-dev",
    summary = "the Bullet library, in double precision",
    remedies = { { breaking_threshold = 0, bounce_speed = 0, split_depth = 0 }, { erp = 0.01 } },
  },
  {
    name = "mujoco",
    library = "libmujoco-dev",
    summary = "the MuJoCo library",
    orders = { rk4 = 2 },
    remedies = {
      { impedance = 0.9999 },
      { impedance = 0.9999, cone = "elliptic" },
      { impedance = 0.9999, time_constant = 0.002, cone = "elliptic" },
      { impedance = 0.9999, time_constant = "steps", cone = "elliptic" },
    },
  },
  { name = "ode", library = "libode-dev", summary = "the Open Dynamics Engine", remedies = { { erp = 0.01 } } },
} do
  engine.command, engine.order, engine.timeout = { native.home .. "/simulators/" .. engine.name }, 1, 3600
  programs[engine.name] = engine
end

---@param name any
---@return tumble.Program?
function simulator.find(name) return programs[name] end

---@return string[]
function simulator.names() return input.keys(programs) end

---@param file string
---@return boolean
local function exists(file)
  if file:find "/" then return system.stat(file) == "file" end
  for folder in (os.getenv "PATH" or ""):gmatch "[^:]+" do
    if system.stat(folder .. "/" .. file) == "file" then return true end
  end
  return false
end

---The programs that come with tumble list their own options, which differ between versions of their libraries.
---@param program tumble.Program
---@return string? fault
local function ask_for_options(program)
  if not program.library or program.params then return nil end
  if not exists(program.command[1]) then return "was not built, since it needs " .. program.library end
  local limits = { seconds = TIMEOUT, bytes = 1 << 20 }
  local output, outcome = require("tumble.base.process").output({ program.command[1], "--options" }, limits)
  if outcome.fault then return ("%s (%s)"):format(outcome.fault, outcome.errors:match "^(.-)%s*$") end
  program.params = jansson.decode(output)
end

---@return tumble.Record[]
function simulator.list()
  local records = {}
  for i, name in ipairs(simulator.names()) do
    local program = programs[name]
    records[i] = {
      kind = "simulator",
      name = name,
      summary = program.summary,
      order = program.order,
      command = copy(program.command),
      available = exists(program.command[1]) and not ask_for_options(program),
    }
    records[i].params = copy(program.params or {})
  end
  return records
end

---@param command any
---@return string[]
local function words_of(command)
  if type(command) ~= "table" or #command == 0 or command[1] == "" then
    input.refuse('command must be a list of words, such as { "python3", "mine.py" }, got %s', input.show(command))
  end
  for i, word in pairs(command) do
    if math.type(i) ~= "integer" or type(word) ~= "string" or word:find "\0" or i < 1 or i > #command then
      input.refuse("command must be a list of strings with no zero byte, got %s", input.show(command))
    end
  end
  return copy(command)
end

---@param name string
---@param value any
---@return any value if JSON can carry it
local function sendable(name, value)
  if type(value) == "number" then input.finite(name, value) end
  if not pcall(jansson.encode, value) then
    input.refuse("%s must be a number, a string, a boolean or a table of them, got %s", name, input.show(value))
  end
  return copy(value)
end

---@param options any
---@return tumble.Param[]
local function params_of(options)
  local params = methods.declare_options(options, "timeout")
  for _, param in ipairs(params) do
    sendable("options." .. param.name, param.default)
  end
  return params
end

---@param fields tumble.SimulatorFields
function simulator.define(fields)
  input.fields("simulator", fields, { "name", "summary", "command", "order", "options", "timeout" })
  local name = methods.check_name(fields.name)
  local holder = plugins.all("integrator")[name] and "an integrator"
    or (programs[name] or {}).library and "tumble's own"
  if holder then input.refuse("the name '%s' is taken by %s: choose another", name, holder) end
  local command = words_of(fields.command)
  programs[name] = {
    name = name,
    summary = fields.summary == nil and spelling.command(command) or input.typed("summary", fields.summary, "string"),
    command = command,
    order = fields.order ~= nil and (math.tointeger(input.positive("order", fields.order)) or fields.order) or nil,
    params = fields.options ~= nil and params_of(fields.options) or nil,
    timeout = fields.timeout == nil and TIMEOUT or input.positive("timeout", fields.timeout),
  }
end

---Splits a command at its spaces. Quotes and backslashes group as in a shell, and nothing else is special.
---@param line string
---@return string[]
local function split(line)
  local words, word, quote, at = {}, nil, nil, 1
  while at <= #line do
    local character, following = line:sub(at, at), line:sub(at + 1, at + 1)
    if character == "\\" and (not quote or quote == '"' and following:find '["\\]') then
      word, at = (word or "") .. following, at + 1
    elseif character == quote or not quote and character:find "['\"]" then
      word, quote = word or "", not quote and character or nil
    elseif character:find "%s" and not quote then
      words[#words + 1], word = word, nil
    else
      word = (word or "") .. character
    end
    at = at + 1
  end
  if quote then input.refuse("--simulator has a %s that is never closed: %s", quote, line) end
  words[#words + 1] = word
  return words
end

---@param text string the value of --simulator
function simulator.from_option(text)
  local name, line = text:match "^%s*([^=]-)%s*=(.*%S.*)$"
  if not name then input.refuse("--simulator takes NAME=COMMAND, such as 'mine=python3 mine.py', got '%s'", text) end
  simulator.define { name = name, command = split(line) }
end

---@param name string for a refusal
---@param param tumble.Param
---@param value any
---@return any value
local function checked(name, param, value)
  if param.word and type(value) == "string" then return input.choice(param.name, value, { param.word }) end
  if param.choices then return input.choice(param.name, value, param.choices) end
  if param.type == "integer" then
    return input.whole(name, value, param.low --[[@as integer]], param.high --[[@as integer]])
  end
  if param.type ~= "table" then input.typed(name, value, param.type) end
  if param.low and not (value >= param.low and value <= param.high) then
    input.refuse("%s must be from %g to %g, got %s", name, param.low, param.high, input.show(value))
  end
  return sendable(name, value)
end

---@param program tumble.Program
---@param method table
---@return table options those that the method gives
---@return table settings the same over the defaults
local function options_of(program, method)
  local params, options, settings = {}, {}, {}
  for _, param in ipairs(program.params or {}) do
    params[param.name], settings[param.name] = param, param.default
  end
  for key, value in pairs(method) do
    local name = ("%s: %s"):format(program.name, key)
    if params[key] then
      options[key] = checked(name, params[key], value)
    elseif key ~= 1 and key ~= "label" and key ~= "timeout" then
      if program.params or type(key) ~= "string" then
        input.refuse(
          "%s: %s",
          program.name,
          input.unknown("option", key, plugins.with_params(program, { "label", "timeout" }))
        )
      end
      options[key] = sendable(name, value)
    end
    if options[key] ~= nil then settings[key] = options[key] end
  end
  return options, settings
end

---@param program tumble.Program
---@param method table
---@param settings table
---@return table[] remedies without what the method has already
local function remedies_for(program, method, settings)
  local remedies, seen = {}, { [program.name] = true }
  for _, remedy in ipairs(program.remedies or {}) do
    local options, spec = {}, copy(method)
    for name, value in pairs(remedy) do
      options[name] = settings[name] ~= value and value or nil
      spec[name] = value
    end
    spec.label = nil
    local key = spelling.method(program.name, options)
    if not seen[key] then table.insert(remedies, { options = options, spec = spec }) end
    seen[key] = true
  end
  return remedies
end

---@param method any
---@return tumble.Simulated? entrant none unless the method names a simulator
function simulator.resolve(method)
  local program = programs[type(method) == "string" and method:match "^[^:]*" or type(method) == "table" and method[1]]
  if not program then return nil end
  if plugins.all("integrator")[program.name] then
    if program.library then return nil end -- a user's plugin had this name first
    input.refuse("'%s' names both an integrator and a simulator: give one another name", program.name)
  end
  local fault = ask_for_options(program)
  if fault then input.refuse("the simulator %s %s. `scripts/quickstart engines` adds it", program.name, fault) end
  if type(method) == "string" then method = methods.parse(method, { params = program.params or {} }) end
  local options, settings = options_of(program, method)
  local spec = copy(method)
  spec.label = methods.label(method, options)
  return {
    name = program.name,
    label = spec.label,
    options = options,
    order = (program.orders or {})[settings.integrator] or program.order,
    attitude = "quat",
    language = "program",
    precision = "double",
    spec = spec,
    simulator = program,
    settings = settings,
    remedies = remedies_for(program, method, settings),
    timeouts = setmetatable({}, { __mode = "k" }),
    timeout = method.timeout == nil and program.timeout or input.positive(program.name .. ": timeout", method.timeout),
  }
end

---See follow.lua, which loads only when a program is run.
---@param ... any
---@return tumble.Run, tumble.World
function simulator.follow(...) return require "tumble.runners.simulator.follow"(...) end

return simulator
