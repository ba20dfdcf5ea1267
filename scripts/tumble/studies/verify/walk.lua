-- One pass through a log beside the motion that it is held against.
local attempt = require "tumble.base.attempt"
local input = require "tumble.base.input"
local joints = require "tumble.runners.log.joints"
local method = require "tumble.runners.method"
local mirror = require "tumble.runners.simulator.mirror"
local motion = require "tumble.runners.log.motion"
local native = require "tumble.native"
local truths = require "tumble.studies.verify.truths"
local words = require "tumble.measure.words"

local walk = {}

---A log, and how it is to be read.
---@class tumble.LogReading
---@field log tumble.Log
---@field slips tumble.Slips
---@field step number the program's own
---@field truth tumble.Truth
---@field till number the last time that counts

---The rows of one time, kept for a closer look.
---@class tumble.Frame
---@field time number
---@field rows table<integer, number[]> by body or joint
---@field logged table<integer, string> their motions
---@field motions table<integer, string> the true ones, of all
---@field order integer[]? the numbers of the world's bodies, where they may change
---@field world tumble.World in the true state, until the pass goes on

---@class tumble.Walker
---@field frame fun(time: number, number: integer, motions: string[]): boolean whether to keep it
---@field row? fun(logged: string, truth: string, item: integer)
---@field kept fun(frame: tumble.Frame)

---@class tumble.Pass
---@field rows integer that were graded
---@field early integer rows before t = 0, which were not
---@field lost? { item: integer, time: number } the first whose rows stop while it is still in the scene

---@param spans table<integer, { first: number, last: number, rows: integer }> by body or joint
---@param present table<integer, any> the scene's at the end
---@param time number of the last row
---@return { item: integer, time: number }?
local function first_lost(spans, present, time)
  local items = input.keys(spans --[[@as table]])
  for _, item in ipairs(items) do
    local span = spans[item]
    local interval = (span.last - span.first) / math.max(span.rows - 1, 1)
    if present[item] and span.last + 1.5 * interval < time then return { item = item, time = span.last } end
  end
end

---@param reading tumble.LogReading
---@param walker tumble.Walker
---@return tumble.Pass
function walk.through(reading, walker)
  local log, shift, cursor = reading.log, motion.shift(reading.slips, reading.step), truths.cursor(reading.truth)
  local convert, numbered = motion.conversions(log, reading.slips)[1], truths.numbered(log, reading.truth.tick ~= nil)
  local current, motions, kept, rows, early = nil, {}, nil, 0, 0
  local slack, on_row, spans, now = 1e-9 * reading.step, walker.row, {}, 0.0
  numbered(cursor(0))
  log:follow(function(values, item, line, time, number)
    if number ~= current then
      time = time + shift
      if time < -slack then
        early = early + 1
        return
      end
      if kept then walker.kept(kept) end
      kept = nil
      if time > reading.till + slack then return true end
      time = time > 0 and time or 0.0
      now, current = time, number
      local world = cursor(time)
      local order
      motions, order = numbered(world)
      if walker.frame(time, number, motions) then
        kept = { time = time, rows = {}, logged = {}, motions = {}, order = order, world = world }
        for key, packed in pairs(motions) do
          kept.motions[key] = packed
        end
      end
    end
    local truth = motions[item]
    if not truth then log:refuse(line, "body", "the scene has no %s at t = %s", log:name(item), words.short(time)) end
    local logged = convert(values, truth, item) --[[@as string]]
    if not logged then log:refuse(line, log.slots.qw and "qw" or "r11", "the orientation is no rotation") end
    if on_row then on_row(logged, truth, item) end
    if kept then
      kept.rows[item], kept.logged[item] = table.move(values, 0, #values, 0, {}), logged
    end
    local span = spans[item] or { first = now, rows = 0 }
    spans[item], span.last, span.rows = span, now, span.rows + 1
    rows = rows + 1
  end)
  if kept then walker.kept(kept) end
  return { rows = rows, early = early, lost = first_lost(spans, motions, now) }
end

---A world that holds a log's states, and the true ones for what the log lacks.
---@param truth tumble.Truth
---@return fun(frame: tumble.Frame): tumble.World?, string? set gives it, or why it cannot hold that frame
function walk.mirror(truth)
  local held, unfit = mirror.of(method.world(truth.problem, truth.traits.formula), truth.problem.scene, false, false)
  return function(frame)
    if not held then return nil, unfit end
    local states, values, true_joints = {}, {}, frame.world.joints
    local order = frame.order or input.keys(frame.motions --[[@as table]])
    for i, body in ipairs(order) do
      states[i] = motion.reported(frame.logged[body] or frame.motions[body])
    end
    -- A log has no hinge's whole turns, so each is given the nearest to the true ones.
    for _, hinge in ipairs(held.hinges) do
      values[hinge.place] = ((true_joints[hinge.place] or hinge).value or hinge.value) - hinge.start
    end
    local fault = held:set(frame.time, { bodies = ("[%s]"):format(table.concat(states, ",")), joint_values = values })
    return not fault and held.world or nil, fault
  end
end

---The same for a log of joints: the true state, assembled with the log's values.
---@param reading tumble.LogReading
---@return fun(frame: tumble.Frame): tumble.World?, string? set
function walk.assembly(reading)
  local truth = reading.truth
  local world = method.world(truth.problem, truth.trace.settings.runner)
  return function(frame)
    if not native.take_state(world, frame.world) then return nil, "the scene's bodies change" end
    local targets = {}
    for number, packed in pairs(frame.logged) do
      local logged, joint = reading.log.joints[number], world.joints[number]
      local change = joints.unpack(logged, packed) - joint.value
      if logged.measure == "angle" then change = (change + math.pi) % (2 * math.pi) - math.pi end
      targets[joint] = { value = joint.value + change }
    end
    if attempt(world.assemble, world, targets) then return world end
    return nil, "no pose has the logged values"
  end
end

---Chooses about `count` of a log's frames, evenly, with the first and the last.
---@param log tumble.Log
---@param count integer
---@return fun(number: integer): boolean
function walk.some(log, count)
  local last = log.clock.frames - 1
  local stride = last // math.max(count, 1) + 1
  return function(number) return number % stride == 0 or number == last end
end

return walk
