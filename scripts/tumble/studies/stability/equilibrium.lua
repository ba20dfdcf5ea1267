-- Finds the pose about which a motion swings, by dynamic relaxation with kinetic damping: the bodies are stopped each
-- time their kinetic energy has passed a peak, which is where the potential is least along their path.
local excursion = require "tumble.studies.stability.excursion"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"
local restart = require "tumble.studies.common.restart"

local ZERO, MOST_STEPS = native.vec(0, 0, 0), 1024

---@param setting tumble.Disturbed
---@param surrogate tumble.Runner of the true motion
---@param dt number short beside a swing
---@param enough number the `speed` of a peak that counts as rest
---@return tumble.Request? problem that starts there, at rest; nil if the motion doesn't come to rest in this way
return function(setting, surrogate, dt, enough)
  local every_step, at_rest, previous, found = {}, {}, 0, false
  for step = 1, MOST_STEPS do
    every_step[step] = step
  end
  local problem = problems.with(setting.problem, { duration = MOST_STEPS * dt })
  local _, relaxed = surrogate:follow(problem, { steps = MOST_STEPS }, every_step, function(world)
    local velocities = excursion.velocities(world)
    for k = #at_rest + 1, #velocities do
      at_rest[k] = ZERO
    end
    local speed = setting.distance(velocities, at_rest)
    if speed <= previous then
      restart.assign(world, world, 0)
      found, speed = previous < enough, 0
    end
    previous = speed
    return not found
  end)
  return found and problems.after(setting.problem, function(world) restart.assign(world, relaxed, 0) end) or nil
end
