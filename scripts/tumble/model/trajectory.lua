-- Steps a world along a grid of times and swaps its method on the way. A swap between two grid times splits that
-- step, so the grid stays where it is and runs with and without swaps can be compared row by row.
local input = require "tumble.base.input"

local trajectory = {}

---@class tumble.Plan
---@field dt number
---@field duration number
---@field every integer steps between two observations
---@field swaps? tumble.Swap[] in order of time

---@alias tumble.Swap { time: number, method: any }

local MOST_STEPS = 1e12

---@param time number
---@param dt number
---@return integer steps whole ones before the time
---@return number rest the time that remains; 0 if that is only rounding
local function divide(time, dt)
  local steps = time / dt
  local nearest = math.floor(steps + 0.5)
  if math.abs(steps - nearest) <= 1e-14 * nearest then return nearest, 0 end
  return math.floor(steps), time - math.floor(steps) * dt
end

---@param duration number
---@param dt number
---@return integer steps of which the last may be shortened
function trajectory.steps(duration, dt)
  if duration / dt > MOST_STEPS then input.refuse("a duration of %s at dt = %s takes over 1e12 steps", duration, dt) end
  local whole, rest = divide(duration, dt)
  return rest > 0 and whole + 1 or whole
end

---@param steps integer
---@param every integer
---@return integer[] samples every so many steps, and the last
function trajectory.samples(steps, every)
  local samples = {}
  for step = every, steps + every - 1, every do
    table.insert(samples, math.min(step, steps))
  end
  return samples
end

---@param world table
---@param plan tumble.Plan
---@param observe fun() called at the start, after every `every` steps and at the end, before a swap at that time
function trajectory.run(world, plan, observe)
  local dt, swaps = plan.dt, plan.swaps or {}
  local total = trajectory.steps(plan.duration, dt)
  local whole, last = divide(plan.duration, dt)
  local done, next_swap = 0, 1
  observe()
  while done < total do
    local length, covered = done < whole and dt or last, 0
    local stop = math.min(whole, done + plan.every - done % plan.every)
    while swaps[next_swap] do
      local before, offset = divide(swaps[next_swap].time, dt)
      if before > done then
        stop = math.min(stop, before)
        break
      end
      if offset > covered then world:step(offset - covered) end
      world:set_integrator(swaps[next_swap].method)
      covered = offset
      next_swap = next_swap + 1
    end
    local count = (covered > 0 or done == whole) and 1 or stop - done
    if length > covered then world:step(length - covered, count) end
    done = done + count
    if done % plan.every == 0 or done == total then observe() end
  end
end

return trajectory
