-- world:run: steps of dt that end on a duration, with an observer between them.
local input = require "tumble.base.input"
local native = require "tumble.native"

local MOST_STEPS = 1e12

-- A remainder below this share of a step is added to the last step.
local SLIVER = 1e-9

---@param duration number with the sign of dt
---@param dt number
---@param now number
---@return integer steps
---@return number last the last step, which is dt itself where only rounding would tell them apart
local function divide(duration, dt, now)
  local ratio = duration / dt
  if ratio > MOST_STEPS then
    input.refuse("run: a duration of %g at dt = %g takes more than 10^12 steps", duration, dt)
  end
  local rounding = math.min(2 ^ -51 * (math.abs(duration) + math.abs(now)) / math.abs(dt), 1e-3)
  local steps = duration == 0 and 0 or math.max(1, math.ceil(ratio - rounding - SLIVER))
  return steps, math.abs(ratio - steps) <= rounding and dt or duration - (steps - 1) * dt
end

---@param fields any
---@return number duration with the sign of dt
---@return number dt
local function read_duration(fields)
  input.fields("run", fields, { "duration", "dt", "every", "observe" })
  local duration, dt = input.finite("run: duration", fields.duration) + 0.0, input.finite("run: dt", fields.dt) + 0.0
  if dt == 0 then input.refuse "run: dt must not be zero" end
  if duration < 0 and dt > 0 then input.refuse("run: a duration of %g needs a negative dt, got %g", duration, dt) end
  return dt < 0 and -math.abs(duration) or duration, dt
end

---@param world tumble.World
---@param fields tumble.RunFields
---@return integer steps
return function(world, fields)
  native.own(world, "step", "run a world")
  local duration, dt = read_duration(fields)
  local every = fields.every == nil and 1 or input.whole("run: every", fields.every, 1)
  local observe = fields.observe ~= nil and input.typed("run: observe", fields.observe, "function")
  local epoch, residue = native.epoch(world)
  local steps, last = divide(duration, dt, epoch)

  local done = 0
  while not (observe and native.restricted(world, "change", observe, world) == false) and done < steps do
    local count = observe and math.min(every, steps - done) or steps
    done = done + count
    local ends_short = done == steps and last ~= dt
    world:step(dt, ends_short and count - 1 or count)
    if ends_short then world:step(last) end
    if done == steps then native.land(world, epoch, residue, duration) end
  end
  return done
end
