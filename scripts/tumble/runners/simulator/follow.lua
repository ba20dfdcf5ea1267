-- One run of a simulator: giving it the problem, and showing each state that it reports in a mirror world.
local answer = require "tumble.runners.simulator.answer"
local jansson = require "tumble.modules.json"
local method = require "tumble.runners.method"
local methods = require "tumble.model.methods"
local mirror = require "tumble.runners.simulator.mirror"
local printable = require "tumble.base.printable"
local process = require "tumble.base.process"
local problems = require "tumble.runners.simulator.problem"
local script = require "tumble.runners.simulator.script"
local session = require "tumble.base.session"

-- Room for a body's state with any spacing, for all else that a program may print, and for what a result quotes.
local BODY_BYTES, CHATTER_BYTES, QUOTED_BYTES = 2048, 64 << 20, 600

-- How many states are asked for where a hinge's turns must be counted from them.
local CLOSE_SAMPLES = 1000

local PRECISIONS = { float32 = "single", float64 = "double" }

---@class tumble.Dialogue
---@field entrant tumble.Simulated
---@field run tumble.Run
---@field mirror tumble.Mirror
---@field duration number
---@field report integer[]
---@field heard integer how many of those steps have come
---@field reached integer the last step whose state has been taken, for the report or at a pause
---@field lacking? string[] the needs that the program has not said that it has
---@field script? tumble.SceneScript
---@field send? fun(command: string)
---@field last number the step of the last line, asked for or not
---@field show fun(step: integer): boolean?

---@param text any
---@return string
local function quoted(text) return printable(tostring(text):sub(1, QUOTED_BYTES)) end

---@param run tumble.Run
---@param status tumble.Status
---@param reason string
---@return false
local function fail(run, status, reason)
  method.fail(run, status, reason)
  return false
end

---@param dialogue tumble.Dialogue
---@return integer? step the next whose state is due
local function awaited_step(dialogue)
  local reported, every = dialogue.report[dialogue.heard + 1], dialogue.script and dialogue.script.pause_every
  return reported and every and math.min(reported, (dialogue.reached // every + 1) * every) or reported
end

---Runs the scene's Lua if the program pauses here. It also runs after the last step, as it does under a method.
---@param dialogue tumble.Dialogue
---@return boolean
local function give_command(dialogue)
  if not dialogue.script or dialogue.reached % dialogue.script.pause_every ~= 0 then return true end
  local ran, command, status, why = pcall(dialogue.script.command, dialogue.script)
  if not ran then return fail(dialogue.run, method.failure(command)) end
  if not command then return fail(dialogue.run, assert(status), assert(why)) end
  if dialogue.reached < dialogue.report[#dialogue.report] then dialogue.send(command) end
  return true
end

---@param dialogue tumble.Dialogue
---@param line table
---@return boolean
local function take_step(dialogue, line)
  local run, step, awaited = dialogue.run, line.step, awaited_step(dialogue)
  if type(step) ~= "number" or step <= dialogue.last then
    return fail(run, "failed", ("reported step %s out of turn"):format(quoted(step)))
  end
  dialogue.last = step
  if not awaited or step < awaited then return true end
  if step > awaited then return fail(run, "failed", ("left out step %d"):format(awaited)) end
  local fault, diverged = dialogue.mirror:set(dialogue.duration * (awaited / run.steps), line)
  if diverged then return fail(run, "diverged", ("%s at step %d"):format(fault, awaited)) end
  if fault then return fail(run, "failed", ("answered nonsense for step %d: %s"):format(awaited, quoted(fault))) end
  dialogue.reached = awaited
  if not give_command(dialogue) then return false end
  if awaited < dialogue.report[dialogue.heard + 1] then return true end
  dialogue.heard = dialogue.heard + 1
  return dialogue.show(awaited) ~= false or fail(run, "diverged", "the error is no longer finite")
end

---@param needs string[]
---@param has any
---@return string[]? lacking
local function lacking_from(needs, has)
  local had, lacking = {}, {}
  for _, need in ipairs(type(has) == "table" and has or {}) do
    had[need] = true
  end
  for _, need in ipairs(needs) do
    lacking[#lacking + 1] = not had[need] and need or nil
  end
  return lacking[1] and lacking
end

---@param dialogue tumble.Dialogue
---@param line table
---@return boolean
local function take(dialogue, line)
  local run, entrant = dialogue.run, dialogue.entrant
  if line.has and dialogue.lacking then dialogue.lacking = lacking_from(dialogue.lacking, line.has) end
  if line.version then entrant.version = quoted(line.version) end
  if line.precision then
    if not PRECISIONS[line.precision] then
      return fail(run, "failed", ("named the precision %s, not float32 or float64"):format(quoted(line.precision)))
    end
    entrant.precision = PRECISIONS[line.precision]
  end
  if type(line.seconds) == "number" and line.seconds > 0 then run.seconds = line.seconds + 0.0 end
  if line.unsupported then return fail(run, "unsupported", quoted(line.unsupported)) end
  if dialogue.lacking and (line.has or line.step or line.diverged) then return false end
  if line.diverged then return fail(run, "diverged", quoted(line.diverged)) end
  return line.step == nil or take_step(dialogue, line)
end

---@param dialogue tumble.Dialogue
---@param outcome tumble.Outcome
local function conclude(dialogue, outcome)
  local run, missing = dialogue.run, awaited_step(dialogue)
  local said = printable(outcome.errors):gsub("%s+", " "):match "^ ?(.-) ?$"
  said = said ~= "" and ": " .. said or ""
  if dialogue.lacking and run.status ~= "unsupported" and outcome.cause ~= "start" then
    local reason = 'the scene needs %s, and the program did not answer that it "has" that%s'
    fail(
      run,
      "unsupported",
      reason:format(table.concat(dialogue.lacking, ", "), outcome.fault and "; it " .. outcome.fault .. said or "")
    )
  elseif run.status == "ok" and (outcome.fault or missing) then
    fail(run, "failed", outcome.fault or ("ended without reporting step %d"):format(missing))
  end
  if run.status == "ok" then run.seconds = run.seconds or outcome.seconds end
  if run.status == "failed" then run.reason = ("the program %s%s"):format(run.reason, said) end
end

---@param dialogue tumble.Dialogue
---@param asked table
---@return tumble.Outcome
local function converse(dialogue, asked)
  local run, entrant = dialogue.run, dialogue.entrant
  local line_bytes = BODY_BYTES * (#asked.bodies + #asked.joints)
  local lines = #dialogue.report + (dialogue.script and asked.steps // dialogue.script.pause_every or 0)
  local limits = { seconds = entrant.timeout, bytes = CHATTER_BYTES + lines * line_bytes }
  local feed = answer.reader(line_bytes + (1 << 20), function(line) return take(dialogue, line) end)
  local function encoded(commands)
    asked.commands = commands
    return jansson.encode(asked, true) .. "\n"
  end
  local going = true
  local outcome = process.run(
    entrant.simulator.command,
    dialogue.script and encoded or encoded(),
    limits,
    function(text, send)
      session.progress("%s, step %d of %d", entrant.label, dialogue.reached, run.steps)
      if not dialogue.send then
        dialogue.send = send
        going = give_command(dialogue)
      end
      going = going and feed(text) ~= false
      return going
    end
  )
  if going and not outcome.fault then feed "\n" end
  conclude(dialogue, outcome)
  return outcome
end

---After a timeout only shorter runs are started, and after two in a row none is.
---@param dialogue tumble.Dialogue
---@param asked table
---@param case table what the runs of one problem share
local function converse_unless_hung(dialogue, asked, case)
  local entrant = dialogue.entrant
  local hung = entrant.timeouts[case] or { steps = math.maxinteger, count = 0 }
  if asked.steps >= hung.steps or hung.count >= 2 then
    local reason = "the program was not started, since %d steps had not ended after its timeout of %g s"
    fail(dialogue.run, "failed", reason:format(hung.steps, entrant.timeout))
    return
  end
  local timed_out = converse(dialogue, asked).cause == "timeout"
  entrant.timeouts[case] =
    { steps = timed_out and asked.steps or hung.steps, count = timed_out and hung.count + 1 or 0 }
end

---@param samples integer[]
---@param closely boolean
---@return integer[] steps to ask for, ascending and from 1
local function report_of(samples, closely)
  local report, last = {}, 0
  local stride = closely and (samples[#samples] or 0) // CLOSE_SAMPLES + 1 or math.maxinteger
  for _, sample in ipairs(samples) do
    while last < sample do
      last = last + math.min(stride, sample - last)
      report[#report + 1] = last
    end
  end
  return report
end

---@param problem tumble.Request
---@param entrant tumble.Simulated
---@param steps integer
---@param samples integer[] ascending counts of steps, from 0 on
---@param visit fun(world: table, sample: integer): boolean? returns false where the state has overflowed
---@return tumble.Run run
---@return table world
return function(problem, entrant, steps, samples, visit)
  local world = method.world(problem, methods.resolve { "rk4_quat", label = entrant.label })
  local run = { dt = problem.duration / steps, steps = steps, status = "ok" }
  local function unsupported(why)
    fail(run, "unsupported", why)
    return run, world
  end
  local asked, why = problems.of(world)
  if not asked then return unsupported(why) end
  -- The programs that come with tumble count their hinges' turns themselves.
  local mirrored, why_not = mirror.of(world, problem.scene, script.is_in(world), entrant.simulator.library ~= nil)
  if not mirrored then return unsupported(why_not) end
  local scripted
  if script.is_in(world) then
    scripted, why = script.of(world, run.dt, steps)
    if not scripted then return unsupported(why) end
  end

  local visited, report = 0, report_of(samples, #mirrored.hinges > 0 and not mirrored.trusted)
  ---@param step integer
  ---@return boolean?
  local function show(step)
    while samples[visited + 1] == step do
      visited = visited + 1
      if visit(world, step) == false then return false end
    end
  end
  if show(0) == false then
    fail(run, "diverged", "the error is no longer finite")
  elseif #report == 0 then
    run.seconds = 0.0
  else
    asked.dt, asked.steps, asked.report, asked.options = run.dt, report[#report], report, entrant.settings
    asked.pause_every = scripted and scripted.pause_every
    converse_unless_hung({
      entrant = entrant,
      run = run,
      mirror = mirrored,
      script = scripted,
      duration = problem.duration,
      lacking = asked.needs,
      report = report,
      heard = 0,
      reached = 0,
      last = -1,
      show = show,
    }, asked, problem.params or problem.scene)
  end
  return run, world
end
