-- Reads the logs' times, finds the true motion that far, and grades each log against it.
local check_time_unit = require "tumble.studies.verify.time_unit"
local grade = require "tumble.studies.verify.grade"
local header = require "tumble.result.header"
local hints = require "tumble.studies.verify.hints"
local input = require "tumble.base.input"
local method = require "tumble.runners.method"
local motion = require "tumble.runners.log.motion"
local open_log = require "tumble.runners.log"
local reference = require "tumble.measure.reference"
local scene_traits = require "tumble.measure.traits"
local spelling = require "tumble.base.spelling"
local truths = require "tumble.studies.verify.truths"
local words = require "tumble.measure.words"

---@param problem tumble.VerifyRequest
---@param scene tumble.LoggedScene
---@param path string
---@return tumble.Log
local function open_checked(problem, scene, path)
  local log = open_log(path, scene, problem.columns, problem.time_unit)
  local clock = log.clock
  if clock.last <= 0 then input.refuse("%s has no row after t = 0", input.show(path)) end
  if clock.first > 1e4 * math.max(problem.scene.duration or 1, clock.last - clock.first) then
    local text = "%s begins at t = %s, which looks like the time of day; count it from the scene's start"
    input.refuse(text, input.show(path), words.short(clock.first))
  end
  if not log.joints and not log.slots.body and scene.bodies > 1 then
    input.refuse("%s has no column 'body', and the scene has %d bodies", input.show(path), scene.bodies)
  end
  check_time_unit(problem, log)
  return log
end

---@param reading tumble.LogReading
---@param pass tumble.Pass
---@param last number the time that it should reach
---@return string? clause on what is missing of the run
local function shortfall(reading, pass, last)
  local log = reading.log
  -- A loop that writes before it steps leaves out the last row.
  local early = log.clock.last + 1.5 * log.clock.step < last
  if log.broken and (early or reading.till == math.huge) then
    return ("is no longer finite after t = %s, on line %d"):format(words.short(log.clock.last), log.broken)
  end
  if early then
    local whose = reading.till == math.huge and "another log" or "the duration"
    return ("ends at t = %s, and %s reaches %s"):format(words.short(log.clock.last), whose, words.short(last))
  end
  local lost = pass.lost
  return lost and ("has no rows for %s after t = %s"):format(log:name(lost.item), words.short(lost.time))
end

---@param reading tumble.LogReading
---@param early integer
---@return string[] remarks
local function remarks_on(reading, early)
  local log, missing = reading.log, {}
  local remarks, bodies = { table.unpack(log.remarks) }, log.scene.bodies
  if early > 0 and motion.shift(reading.slips, reading.step) >= 0 then
    remarks[#remarks + 1] = ("has rows before t = 0, where the scene begins: %d left out."):format(early)
  end
  for number, joint in ipairs(log.joints or {}) do
    missing[#missing + 1] = joint.measure and not log.items[number] and input.show(joint.name) or nil
  end
  if missing[1] then
    table.insert(remarks, ("lacks the joint%s %s."):format(missing[2] and "s" or "", words.listed(missing)))
  elseif not log.joints and log.count < bodies then
    table.insert(remarks, ("has only %d of the scene's %d bodies."):format(log.count, bodies))
  end
  return remarks
end

-- A joint's value and rate are graded as these quantities of a body: the first of a hinge, the second of a slider.
local GRADED_AS = { joint_value = { "orientation", "position" }, joint_rate = { "angular_velocity", "velocity" } }

---Gives the errors of a log of joints their own names. Each is the larger of the hinges' and the sliders'.
---@param graded tumble.Graded
local function rename_for_joints(graded)
  local error, floor, series = graded.error, graded.floor, graded.series
  graded.error, graded.floor, graded.series, graded.graded_as = {}, {}, { time = series.time }, {}
  for name, quantities in pairs(GRADED_AS) do
    local turning, sliding = table.unpack(quantities)
    local larger = (error[sliding] or -1) > (error[turning] or -1) and sliding or turning
    if error[larger] then
      graded.error[name], graded.floor[name], graded.series[name] = error[larger], floor[larger], {}
      graded.graded_as[name] = larger
      for k in ipairs(series.time) do
        graded.series[name][k] = math.max((series[turning] or {})[k] or 0.0, (series[sliding] or {})[k] or 0.0)
      end
    end
  end
end

---@param problem tumble.VerifyRequest
---@param result tumble.Verification
---@param fields table
return function(problem, result, fields)
  local logs, others, last, own = {}, {}, 0.0, problem.scene.duration
  local traits = scene_traits.of(problem)
  local scene = motion.scene(method.world(problem, traits.formula))
  for i, path in ipairs(problem.logs) do
    logs[i] = open_checked(problem, scene, path)
    last = math.max(last, logs[i].clock.last)
  end
  -- Logs that end near the scene's own duration are given that, so that their results are of one problem.
  problem.duration = problem.till or own and last > 0.9 * own and last < 1.01 * own and own or last
  for name, value in pairs(fields) do
    others[name] = name ~= "logs" and (type(value) ~= "table" or next(value)) and value or nil
  end
  header.begin(result, problem, others)
  result.command = result.command .. " " .. spelling.command(problem.logs)
  result.assume, result.columns, result.gyroscopic = input.keys(problem.slips), problem.columns, problem.gyroscopic
  result.time_unit = problem.time_unit

  local finest = math.huge
  for i, log in ipairs(logs) do
    finest = math.min(finest, problem.steps[i] or log.clock.step)
  end
  finest = math.max(finest, problem.duration / 1e6)
  local truth = reference.make(problem, { traits = traits, dt = finest })
  header.identify(result, problem, truth)
  truth = truths.assumed(truth, problem.slips, finest)
  header.reference(result, problem, truth)
  result.logs = {}
  for i, log in ipairs(logs) do
    local reading = { log = log, slips = problem.slips, truth = truth }
    reading.step, reading.till = problem.steps[i] or log.clock.step, problem.till or math.huge
    if reading.step <= 0 then input.refuse("%s has the same time on every row", input.show(log.path)) end
    local graded, frames, pass = grade(reading)
    graded.incomplete = shortfall(reading, pass, problem.till or last)
    graded.hints = hints.find(reading, frames, graded)
    if log.joints then rename_for_joints(graded) end
    for _, remark in ipairs(remarks_on(reading, pass.early)) do
      table.insert(result.cautions, input.show(log.path) .. " " .. remark)
    end
    result.logs[i] = graded
  end
end
