-- The motions that a log is held against: the true one, and those that a slip in the program would give.
local input = require "tumble.base.input"
local integration = require "tumble.measure.integration"
local joints = require "tumble.runners.log.joints"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local traits = require "tumble.measure.traits"
local with = require("tumble.render.document").with

local truths = {}

-- An exact method starts afresh after this many steps, which is fewer than the chain that its error was measured on.
local LONGEST_CHAIN = 64

---@alias tumble.Cursor fun(time: number): tumble.World

---Landing on a log's times gives the reference other steps, so this pass is one more sample of its error.
---@param truth tumble.Truth
---@param cursor tumble.Cursor
---@return tumble.Cursor
local function checked(truth, cursor)
  local times, check = truth.times, 2
  return function(time)
    while time >= (times[check] or math.huge) do
      local gap = measure.errors(measure.state(cursor(times[check])), truth.states[check])
      gap.deformation, gap.gap, check = nil, nil, check + 1
      truth:cover(gap)
    end
    return cursor(time)
  end
end

---@param truth tumble.Truth
---@return tumble.Cursor cursor for times that lie close together
function truths.cursor(truth)
  local cursor, chain, now = truth:cursor(), 0, 0.0
  if not truth.traits.exact then return checked(truth, cursor) end
  local world = cursor(0)
  return function(time)
    if chain == 0 then
      world = cursor(time)
    elseif time > now then
      world:step(time - now)
    end
    chain, now = (chain + 1) % LONGEST_CHAIN, time
    return world
  end
end

---The motion without the gyroscopic term, roughly. It counts only if the same run with the term is ten times nearer to
---the truth, or else a log could match it just by sharing RK4's own error.
---@param truth tumble.Truth
---@return tumble.Cursor?
function truths.without_gyroscopic(truth)
  local problem, traces = truth.problem, {}
  if not traits.installed "rk4_quat" then return nil end
  local step = math.min(traits.sensible_step(problem, truth.traits), problem.duration / 100) / 2
  for i, gyroscopic in ipairs { true, false } do
    local way = { runner = method.runner { "rk4_quat", gyroscopic = gyroscopic }, step = step }
    traces[i] = integration.trace(problem, way, truth.times)
    if not traces[i] then return nil end
  end
  local effect = measure.relative(integration.distance(traces[1], traces[2]), truth.span)
  local doubt = measure.relative(integration.distance(traces[1], truth.trace), truth.span)
  return effect > 10 * doubt and integration.cursor(problem, traces[2].settings) or nil
end

-- What a controller sets on a joint.
local COMMANDS = { "effort", "target", "rest" }

---@param truth tumble.Truth
---@return { place: integer, field: string }[] commands of the joints, that have changed by the end
local function controlled(truth)
  local found, last = {}, truth.trace.world.joints
  for place, joint in ipairs(truth.tick and truth:cursor()(0).joints or {}) do
    for _, field in ipairs(joint.value and last[place] and COMMANDS or {}) do
      found[#found + 1] = joint[field] ~= last[place][field] and { place = place, field = field } or nil
    end
  end
  return found
end

---The problem in which the joints get their commands one tick late. Ticks run oldest first, so one before the scene's
---shows the controller its own last commands, and one after them holds the new ones back.
---@param truth tumble.Truth
---@return tumble.Request? problem nil if no tick commands a joint
function truths.late_problem(truth)
  local commands = controlled(truth)
  if not commands[1] then return nil end
  local function build(world, params)
    local held, owners = {}, {}
    world:every(truth.tick, function()
      for i, value in ipairs(held) do
        owners[i][commands[i].field] = value
      end
    end)
    truth.problem.scene.build(world, params)
    world:every(truth.tick, function()
      for i, command in ipairs(commands) do
        owners[i] = owners[i] or world.joints[command.place]
        local joint, field = owners[i], command.field
        held[i], joint[field] = joint[field], held[i] or field == "effort" and 0 or joint[field]
      end
    end)
  end
  return problems.with(truth.problem, { scene = with(truth.problem.scene, { build = build }) })
end

---@param truth tumble.Truth
---@return tumble.Cursor?
function truths.with_late_control(truth)
  local problem = truths.late_problem(truth)
  if not problem or not integration.trace(problem, truth.trace.settings, truth.times) then return nil end
  return integration.cursor(problem, truth.trace.settings)
end

---@param truth tumble.Truth
---@param slips tumble.Slips
---@param dt number the shortest step that is judged
---@return tumble.Truth truth that a log with these slips is held against
function truths.assumed(truth, slips, dt)
  if not slips.late_control then return truth end
  local problem = truths.late_problem(truth)
  if not problem then input.refuse "late_control needs a scene in which a tick sets a joint's effort or target" end
  return reference.make(assert(problem), { dt = dt })
end

---@param logged tumble.LoggedJoint[]
---@return fun(world: tumble.World): string[] motions that stand for its joints, by their numbers at the first call
local function numbered_joints(logged)
  local numbers
  return function(world)
    local motions = {}
    if not numbers then
      numbers = {}
      for i, joint in ipairs(world.joints) do
        numbers[joint] = logged[i] and logged[i].measure and i
      end
    end
    for _, joint in ipairs(world.joints) do
      local number = numbers[joint]
      if number then motions[number] = joints.pack(logged[number], joint.value, joint.rate) end
    end
    return motions
  end
end

---Bodies and joints are numbered as `simulate` does it: each keeps its number when the scene removes another.
---@param log tumble.Log
---@param changing boolean whether the scene has ticks, which alone can add or remove bodies
---@return fun(world: tumble.World): string[], integer[]? motions of a world's bodies by number, and their order
function truths.numbered(log, changing)
  if log.joints then return numbered_joints(log.joints) end
  local numbers, count, size, motions = {}, 0, measure.body_bytes, {}
  return function(world)
    local packed, order = native.pack_motion(world), nil
    if changing then
      motions, order = {}, {}
      for i, body in ipairs(world.bodies) do
        count = count + (numbers[body] and 0 or 1)
        numbers[body] = numbers[body] or count
        order[i] = numbers[body]
      end
    end
    for i = 1, #packed // size do
      motions[order and order[i] or i] = #packed == size and packed or packed:sub((i - 1) * size + 1, i * size)
    end
    return motions, order
  end
end

return truths
