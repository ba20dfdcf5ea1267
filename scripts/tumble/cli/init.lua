-- The command line: runs Lua as `lua` does, or hands over to a command.
-- Start-up time counts, so nothing is loaded before it is needed.
local cli = {}

---A module in commands/. An error that `run` raises ends the program with status 1; see also `options.usage`.
---@class tumble.Command
---@field description string for its --help
---@field examples? string[] for its --help
---@field configure fun(parser: table) adds its arguments to an argparse parser
---@field run fun(args: table): integer? does the work, and may return the exit status

local commands = {
  { "simulate", "write a trajectory, or replay methods side by side" },
  { "export", "print a scene as the JSON that a simulator reads" },
  { "inertia", "give the mass properties of a mesh, an assembly or a robot" },
  { "report", "merge saved results of one scene and draw them" },
  { "list", "show the methods, simulators, shapes, forces, joints, contacts and scenes that are installed" },
  { "new", "start a plugin of your own: an integrator, shape, force, joint, contact, engine or simulator" },
  { "check", "test what a plugin claims" },
}
local studies = require("tumble.studies").list
table.move(commands, 1, #commands, #studies + 1)
table.move(studies, 1, #studies, 1, commands)

local usage = [[
tumble: a laboratory for rigid-body integrators

Usage:
  tumble COMMAND [OPTION...]   see `tumble COMMAND --help`
  tumble help NAME             describe a function, or anything that `tumble list` shows
  tumble FILE.lua [ARG...]     run a Lua script; - is standard input
  tumble -e CODE               run Lua code, with `tumble` loaded
  tumble                       open a Lua prompt, with `tumble` loaded

Commands:
%s

Options:
  --plugin FILE   load a plugin (.so), or a Lua file that defines methods
  --version       show the version
  -h, --help      show this help

Start with `tumble compare`.
]]

---@param status integer
---@param message string
---@return integer status
local function complain(status, message)
  io.stderr:write("tumble: ", message, "\n")
  return status
end

---@return string[]
local function command_names()
  local names = {}
  for i, command in ipairs(commands) do
    names[i] = command[1]
  end
  return names
end

---@param word? string
---@return boolean
local function is_command(word)
  for _, command in ipairs(commands) do
    if command[1] == word then return true end
  end
  return false
end

local function print_help()
  local lines = {}
  for i, command in ipairs(commands) do
    lines[i] = ("  %-11s %s"):format(command[1], command[2])
  end
  require("tumble.cli.options").print(usage:format(table.concat(lines, "\n")))
end

local function print_version()
  local version = require("tumble.native").version
  require("tumble.cli.options").print("tumble " .. version .. "\n")
end

---@param name string
---@param words string[] what follows the command's name
---@return integer? status
local function run_command(name, words)
  local options = require "tumble.cli.options"
  local command
  for _, study in ipairs(studies) do
    if study[1] == name then command = require("tumble.cli.study").of(name) end
  end
  command = command or require("tumble.cli.commands." .. name)
  local args = options.parse(name, command, words)
  return args and command.run(args)
end

---The library's frames say nothing of a call that it has refused.
---@return integer level of the first frame to show in a traceback, for the handler that calls this
local function first_level()
  local native, level = require "tumble.native", 2
  local frame = debug.getinfo(level + 1, "Sf")
  if not frame or frame.func ~= native.raise then return level end
  while frame and (frame.what == "C" or frame.source:find(native.hooks.library, 1, true) == 1) do
    level = level + 1
    frame = debug.getinfo(level + 1, "S")
  end
  return frame and level or 2
end

---Runs a chunk of the user's, and adds a traceback to an error that it doesn't catch.
---@param chunk? function
---@param problem? string why the chunk didn't load
---@param ... string
local function run_chunk(chunk, problem, ...)
  if not chunk then error(problem, 0) end
  local ok, message = xpcall(chunk, function(raised)
    -- The frames from this function's xpcall downward are the program's, not the user's.
    return (debug.traceback(tostring(raised), first_level()):gsub("^(.*)\n\t%[C%]: in function 'xpcall'.*$", "%1"))
  end, ...)
  if not ok then error(message, 0) end
end

---The options that may stand before a script, each with one value.
---@type table<string, fun(value: string)>
local preludes = {
  ["-e"] = function(code)
    rawset(_G, "tumble", require "tumble")
    run_chunk(load(code, "=(command line)"))
  end,
  ["--plugin"] = function(path) require("tumble.cli.options").load_plugins { path } end,
}

local answers = { ["-h"] = print_help, ["--help"] = print_help, help = print_help, ["--version"] = print_version }

---Refuses a word that is neither a command nor a script. One that looks like a path is left for Lua to report.
---@param word string
local function check_script(word)
  if word == "-" or word:find "^[^-].*[./]" or word:find "^[./]" then return end
  if require("tumble.modules.system").stat(word) == "file" then return end
  local input, options = require "tumble.base.input", require "tumble.cli.options"
  if word:find "^%-" then options.wrong(input.unknown("option", word, { "-e", "--plugin", "--version", "--help" })) end
  options.wrong(input.unknown("command", word, command_names()))
end

---@param arguments string[]
---@return integer? status
local function dispatch(arguments)
  local at = 1
  while preludes[arguments[at]] do
    if not arguments[at + 1] then require("tumble.cli.options").wrong(("'%s' needs a value"):format(arguments[at])) end
    at = at + 2
  end
  local word, rest = arguments[at], table.move(arguments, at + 1, #arguments, 1, {})
  if word == "help" and is_command(rest[1]) then return run_command(rest[1], { "--help" }) end
  if word == "help" and rest[1] then
    local found, problem = pcall(require "tumble.cli.help", rest[1])
    if found then return end
    print_help()
    return complain(0, (tostring(problem):gsub("; try help%(%)$", "")))
  end
  if answers[word] then return answers[word]() end
  if word and not is_command(word) then check_script(word) end

  local script = word and not is_command(word) and at or 0
  rawset(_G, "arg", table.move(arguments, 0, #arguments, -script, {}))
  local ran_code = false
  for i = 1, at - 1, 2 do
    preludes[arguments[i]](arguments[i + 1])
    ran_code = ran_code or arguments[i] == "-e"
  end
  if is_command(word) then return run_command(word, rest) end
  if word then
    require("tumble.base.inputs").add(word)
    local chunk, problem = loadfile(word ~= "-" and word or nil)
    return run_chunk(chunk, problem, table.unpack(rest))
  end
  if not ran_code then return require("tumble.cli.prompt").run() end
end

---@param arguments string[] argv, with the program at [0]
---@return integer status 0, 1 for a failure, 2 for a wrong call, 3 for an unmet expectation
function cli.main(arguments)
  local ok, outcome = pcall(dispatch, arguments)
  if not ok then
    local wrong_call = type(outcome) == "table" and rawget(outcome, "wrong_call")
    return complain(wrong_call and 2 or 1, wrong_call or tostring(outcome))
  end
  if io.type(io.stdout) == "file" then
    local flushed, problem = io.stdout:flush()
    if not flushed then return complain(1, "cannot write to standard output: " .. problem) end
  end
  return outcome or 0
end

return cli
