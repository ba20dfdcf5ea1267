-- Both ends of the process in which `tumble check` runs a plugin. The child names each claim before it tries it, so the
-- parent knows which one a crash belongs to. They talk over descriptor 3, since a plugin may print.
local attempt = require "tumble.base.attempt"
local input = require "tumble.base.input"
local native = require "tumble.native"
local paths = require "tumble.base.paths"
local printable = require "tumble.base.printable"
local spawn = require "tumble.modules.process"
local system = require "tumble.modules.system"

local child = {}

---@class tumble.Finding
---@field verdict "ok"|"skip"|"fail"|"provides" with the last, `claim` is a kind and `detail` a name
---@field claim string
---@field detail string

---Runs a test of a claim. The test returns true, false, or nil where the claim does not apply; and what it found.
---@alias tumble.Try fun(claim: string, test: fun(): boolean?, string?): boolean?

local LOADS = "it loads"
local POLL_SECONDS, TICKS_PER_SECOND = 0.1, 100

---@param path string of a Lua file
---@return tumble.Record[] records of the methods that it defines
local function methods_of(path)
  local plugins, before, records = require "tumble.model.plugins", {}, {}
  for name, record in pairs(plugins.all "integrator") do
    before[name] = record
  end
  require("tumble.model.scene").run_file(path)
  for _, name in ipairs(input.keys(plugins.all "integrator")) do
    local record = plugins.find("integrator", name)
    records[#records + 1] = record ~= before[name] and record or nil
  end
  return records
end

---Loads a plugin, and lists the solvers and the geometry too, which `tumble.load` leaves out. A template that runs
---tableaus is no method by itself, so it is given the classical one.
---@param path string
---@return tumble.Record[]
local function records_of(path)
  if path:lower():find "%.lua$" then return methods_of(path) end
  local tumble, plugins = require "tumble", require "tumble.model.plugins"
  local records, templates = tumble.load(path), plugins.all "template"
  for _, name in ipairs(input.keys(templates)) do
    local attitude, own = name:match "^tableau_(%a+)$", templates[name].path == system.realpath(path)
    if own and attitude then
      local a, b = { {}, { 1 / 2 }, { 0, 1 / 2 }, { 0, 0, 1 } }, { 1 / 6, 1 / 3, 1 / 3, 1 / 6 }
      tumble.integrator.tableau { name = name, order = 4, a = a, b = b, attitude = attitude }
      records[#records + 1] = plugins.find("integrator", name)
    elseif own then
      records[#records + 1] = templates[name]
    end
  end
  for _, kind in ipairs { "solver", "geometry", "nonsmooth" } do
    for _, record in pairs(plugins.all(kind) or {}) do
      records[#records + 1] = record.path == system.realpath(path) and record or nil
    end
  end
  return records
end

---What the child does.
---@param path string
---@param kind? string with `name`, the record to check; without, the records are only listed
---@param name? string
---@param fields? string what --fields gave
function child.main(path, kind, name, fields)
  local parent = assert(io.open("/dev/fd/3", "w"))
  ---@param ... string
  local function tell(...)
    local words = { ... }
    for i, word in ipairs(words) do
      words[i] = printable(word)
    end
    parent:write(table.concat(words, "\t"), "\n"):flush()
  end
  ---@type tumble.Try
  local function try(claim, test)
    tell("trying", claim, "")
    local ran, holds, detail = attempt(test)
    if not ran then
      local raised = holds
      holds, detail = false, input.reason(raised)
      if native.failure(raised) == "unsupported" then holds = nil end
    end
    tell(holds and "ok" or holds == nil and "skip" or "fail", claim, detail or "")
    return holds
  end

  local records = {}
  local function load_plugin()
    records = records_of(path)
    return true
  end
  if kind then
    load_plugin()
  else
    try(LOADS, load_plugin)
  end
  for _, record in ipairs(records) do
    if not kind then tell("provides", record.kind, record.name) end
    if record.kind == kind and record.name == name then
      require("tumble.cli.check." .. kind)(record, require("tumble.cli.check.samples").parse(fields), try)
    end
  end
  tell("done", "", "")
end

---@param pid string
---@return number seconds of processor time that its main thread has used
---@return boolean asleep false while it runs, or waits for a processor
local function usage_of(pid)
  local stat <close> = io.open(("/proc/%s/task/%s/stat"):format(pid, pid))
  -- In proc(5), the state follows the bracketed name, and then come ten fields, utime and stime.
  local state, user, kernel = (stat and stat:read "a" or ""):match("^.*%) (%a)" .. (" %S+"):rep(10) .. " (%d+) (%d+)")
  if not state then return 0, false end
  return (user + kernel) / TICKS_PER_SECOND, state ~= "R"
end

---Runs a child until it ends or has had its time. Computing and sleeping count, but waiting for a processor does not,
---so a busy machine changes no verdict.
---@param words string[] a command that prints its process's number first
---@param seconds number
---@return string output
---@return string? fault to follow "it"
local function supervise(words, seconds)
  local running <close> = assert(spawn(words, ""))
  local output, slept = "", 0
  while true do
    local started = system.clock()
    local more, errors = running:read(POLL_SECONDS)
    if not more then return output, (running:fault()) end
    output = output .. more
    io.stderr:write(errors)
    local computed, asleep = usage_of(output:match "^(%d+)\n" or "0")
    if asleep then slept = slept + math.min(system.clock() - started, POLL_SECONDS) end
    if computed + slept > seconds then return output, ("had not ended after %g s"):format(seconds) end
  end
end

---@param simd string
---@param seconds number
---@param ... string? the arguments of `child.main`
---@return tumble.Finding[]
function child.run(simd, seconds, ...)
  local arguments = { ... }
  for i, argument in ipairs(arguments) do
    arguments[i] = ("%q"):format(argument)
  end
  local code = ('require("tumble.cli.check.child").main(%s)'):format(table.concat(arguments, ", "))
  local script = 'echo $$; unset TUMBLE_PLUGIN_PATH; ulimit -c 0; TUMBLE_SIMD=$1 exec "$2" -e "$3" 3>&1 >&2'
  local output, fault = supervise({ "sh", "-c", script, "sh", simd, paths.program, code }, seconds)
  local findings, trying, done = {}, LOADS, false
  for verdict, claim, detail in output:gmatch "(%a+)\t([^\t\n]*)\t([^\n]*)\n" do
    if verdict == "trying" then
      trying = claim
    elseif verdict == "done" then
      trying, done = "it lets the process end", true
    else
      findings[#findings + 1] = { verdict = verdict, claim = claim, detail = detail }
    end
  end
  if fault or not done then
    findings[#findings + 1] = { verdict = "fail", claim = trying, detail = "it " .. (fault or "ended the process") }
  end
  return findings
end

return child
