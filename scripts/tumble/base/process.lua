-- Running another program: with no shell, for a limited time, in bounded memory, and leaving nothing of it behind.
local inputs = require "tumble.base.inputs"
local spawn = require "tumble.modules.process"
local system = require "tumble.modules.system"

local process = {}

local TAIL_BYTES = 600

-- In seconds. A Ctrl-C that comes just before a wait doesn't end it, and is noticed only afterwards.
local LONGEST_WAIT = 0.25

---@class tumble.Limits
---@field seconds number of waiting for the program; the time that `hear` takes is not counted
---@field bytes integer of its output and its error output together

---@class tumble.Outcome
---@field fault? string what went wrong, to follow "it": "ended with status 1". None if `hear` stopped the program
---@field cause? "start"|"end"|"flood"|"timeout" of that fault
---@field errors string the end of its error output
---@field seconds number spent waiting for it

---Runs a program to its end, or until `hear` returns false.
---@param words string[] the program and its arguments
---@param input string|fun(commands: string): string a function gets the path of a pipe of commands
---@param limits tumble.Limits
---@param hear fun(text: string, send: fun(command: string)): boolean? gets the output as it comes, and at first ""
---@return tumble.Outcome
function process.run(words, input, limits, hear)
  for _, word in ipairs(words) do
    inputs.add(word)
  end
  local running <close>, problem = spawn(words, input)
  if not running then
    return { fault = "could not be started: " .. problem, cause = "start", errors = "", seconds = 0 }
  end
  local outcome, bytes, unsent = { errors = "", seconds = 0.0 }, 0, ""
  local function send(command) unsent = running:write(unsent .. command) end
  local output = "" ---@type string?
  local errors
  while output and hear(output, send) ~= false do
    if bytes > limits.bytes then
      outcome.fault, outcome.cause = ("flooded its output with more than %d MiB"):format(limits.bytes >> 20), "flood"
    elseif outcome.seconds > limits.seconds then
      outcome.fault, outcome.cause = ("had not ended after its timeout of %g s"):format(limits.seconds), "timeout"
    end
    if outcome.fault then break end
    if unsent ~= "" then send "" end
    local since = system.clock()
    output, errors = running:read(math.min(limits.seconds - outcome.seconds, LONGEST_WAIT), unsent ~= "")
    outcome.seconds = outcome.seconds + (system.clock() - since)
    if not output then
      local fault, started = running:fault()
      outcome.fault, outcome.cause = fault, fault and (started and "end" or "start")
      break
    end
    if errors ~= "" then outcome.errors = (outcome.errors .. errors):sub(-TAIL_BYTES) end
    bytes = bytes + #output + #errors
  end
  return outcome
end

---Runs a program that reads nothing.
---@param words string[]
---@param limits tumble.Limits
---@return string output
---@return tumble.Outcome
function process.output(words, limits)
  local pieces = {}
  local outcome = process.run(words, "", limits, function(text) table.insert(pieces, text) end)
  return table.concat(pieces), outcome
end

return process
