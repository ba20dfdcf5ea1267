-- The same problem from another state, in a form that any runner can follow.
local measure = require "tumble.measure.state"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"

local restart = {}

---Gives a world the state of another of the same scene, which may violate its joints a little.
---@param world tumble.World
---@param source tumble.World
---@param direction 1|0|-1 multiplies the velocities
function restart.assign(world, source, direction)
  local sources = source.bodies
  for i, body in ipairs(world.bodies) do
    local other = sources[i] or body
    if not body.pivot then
      body.position, body.velocity = other.position, direction * other.velocity
    end
    if not body.particle then
      body.orientation, body.body_rates = other.orientation, direction * other.body_rates
    end
  end
  if measure.jointed(world) then native.accept_state(world) end
end

---A scene may be drawing from math.random, so that is left alone.
---@param count integer
---@return number pseudorandom between -1 and 1
local function hashed(count)
  local mixed = (count + 1) * 0x9E3779B97F4A7C15
  return ((mixed ~ mixed >> 31) * 0xBF58476D1CE4E5B9 >> 11) / 2 ^ 52 - 1
end

---Displaces the state in a pseudorandom direction, and projects it onto the joints.
---@param problem tumble.Request
---@param seed integer chooses the direction
---@param size fun(body: integer, quantity: tumble.Motion): number the most by which a component changes, with its sign
---@return tumble.Request
function restart.perturbed(problem, seed, size)
  return problems.after(problem, function(world)
    local off_plane = world.planar and 0 or 1
    for i, body in ipairs(world.bodies) do
      local by = {}
      for k, quantity in ipairs(measure.motion) do
        local first = ((seed << 24 | i) * 4 + k) * 3
        local x, y, z = hashed(first), hashed(first + 1), hashed(first + 2)
        local turning = quantity == "orientation" or quantity == "angular_velocity"
        local direction = turning and native.vec(off_plane * x, off_plane * y, z) or native.vec(x, y, off_plane * z)
        by[quantity] = size(i, quantity) * direction
      end
      if not body.pivot then
        body.position, body.velocity = body.position + by.position, body.velocity + by.velocity
      end
      if not body.particle then
        body.orientation = native.quat.exp(by.orientation) * body.orientation
        body.body_rates = body.body_rates + by.angular_velocity
      end
    end
    if measure.jointed(world) then native.project(world) end
  end)
end

return restart
