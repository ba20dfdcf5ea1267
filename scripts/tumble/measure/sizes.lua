-- How large a motion is. An error is judged against `span`, which is the same wherever the origin lies, however fast
-- the whole scene drifts, and whatever stands idle in it. Round-off is judged against `reach`, which is not.
local measure = require "tumble.measure.state"

local sizes = {}

---@class tumble.Sizes
---@field extent tumble.Amounts each quantity's largest magnitude
---@field reach tumble.Amounts the same, but for the positions of bodies that stay put, which no method rounds
---@field span tumble.Amounts how far any body departs from its own mean velocity and straight path; its largest spin
---@field scale tumble.Amounts the largest magnitude at the first and the last state
---@field length? number the span of position; where none departs, the size of a body, or else how far one travels
---@field turns boolean
---@field bodies table<string, number>[] each body's own span of position, velocity and angular velocity; 0 for none

local FIRST = { position = 1, velocity = 4, angular_velocity = 11 }
-- A span below this share of its yardstick is the round-off of something that should be zero.
local NOTHING = 1e-6
local ROUNDING = 16 * measure.epsilon.double

---One vector of one body through all the states, about its mean or its line of least squares.
---@param path number[][] the body in each state
---@param first integer of the vector's three numbers
---@param times number[]
---@param sloped boolean
---@return number departure the largest
---@return number magnitude the largest
---@return number travel the furthest from where it began
local function spread(path, first, times, sloped)
  local count, middle, variance, squares = #path, 0.0, 0.0, {}
  for k = 1, count do
    middle, squares[k] = middle + times[k] / count, { 0.0, 0.0, 0.0 }
  end
  for k = 1, count do
    variance = variance + (times[k] - middle) ^ 2
  end
  for axis = first, first + 2 do
    local start, mean, slope = path[1][axis], 0.0, 0.0
    for k = 1, count do
      mean, slope = mean + (path[k][axis] - start) / count, slope + (path[k][axis] - start) * (times[k] - middle)
    end
    slope = sloped and variance > 0 and slope / variance or 0
    for k, sums in ipairs(squares) do
      local value = path[k][axis]
      sums[1] = sums[1] + (value - start - mean - slope * (times[k] - middle)) ^ 2
      sums[2], sums[3] = sums[2] + value ^ 2, sums[3] + (value - start) ^ 2
    end
  end
  local departure, magnitude, travel = 0.0, 0.0, 0.0
  for _, sums in ipairs(squares) do
    departure, magnitude, travel = math.max(departure, sums[1]), math.max(magnitude, sums[2]), math.max(travel, sums[3])
  end
  return math.sqrt(departure), math.sqrt(magnitude), math.sqrt(travel)
end

---@param body number[]
---@param first integer
---@return number
local function norm(body, first) return math.sqrt(body[first] ^ 2 + body[first + 1] ^ 2 + body[first + 2] ^ 2) end

---@param states tumble.State[]
---@param times number[]
---@param traits tumble.Traits
---@return tumble.Sizes sizes of the bodies' own quantities, with spans that may be zero
---@return number body_size of the largest body that moves or turns
---@return number travel
local function of_bodies(states, times, traits)
  local found =
    { extent = measure.all(0.0), reach = measure.all(0.0), span = measure.all(0.0), scale = measure.all(0.0) }
  found.bodies = {}
  local most, body_size, furthest = 0, 0.0, 0.0
  for _, state in ipairs(states) do
    most = math.max(most, #state.motion // measure.body_bytes)
  end
  for i = 1, most do
    local path, its_times, own = {}, {}, { position = 0.0 }
    found.bodies[i] = own
    for k, state in ipairs(states) do
      if i * measure.body_bytes <= #state.motion then
        path[#path + 1], its_times[#path + 1] = measure.body(state, i), times[k]
      end
    end
    -- A body that is held up creeps by the rounding of its weight.
    local held = select(2, spread(path, FIRST.velocity, its_times, false)) < ROUNDING * traits.gravity * times[#times]
    for quantity, first in pairs(FIRST) do
      local departure, magnitude, travel = spread(path, first, its_times, quantity == "position")
      if held and quantity ~= "angular_velocity" then
        departure, travel = 0.0, 0.0
      end
      local spins = quantity == "angular_velocity" and magnitude > 0
      found.extent[quantity] = math.max(found.extent[quantity], magnitude)
      found.scale[quantity] = math.max(found.scale[quantity], norm(path[1], first), norm(path[#path], first))
      if travel > 0 or quantity ~= "position" then
        found.reach[quantity] = math.max(found.reach[quantity], magnitude)
        -- A far body that only drifts with the scene departs from its line by its rounding.
        if departure < ROUNDING * magnitude then departure = 0.0 end
        own[quantity] = spins and magnitude or departure
        found.span[quantity] = math.max(found.span[quantity], own[quantity])
        if spins or departure > 0 then body_size = math.max(body_size, traits.body_sizes[i] or 0) end
      end
      if quantity == "position" then furthest = math.max(furthest, travel) end
    end
  end
  return found, body_size, furthest
end

---@param states tumble.State[]
---@param times number[] ascending from 0
---@param traits tumble.Traits
---@return tumble.Sizes
function sizes.of(states, times, traits)
  local found, body_size, travel = of_bodies(states, times, traits)
  local span, duration = found.span, times[#times]
  found.turns = span.angular_velocity > NOTHING ^ 2 / duration
  local departs = span.position > NOTHING * body_size
  found.length = departs and span.position or body_size > 0 and body_size or travel > 0 and travel or nil
  span.position = found.length or 1.0
  if not departs then span.velocity = math.max(span.velocity, body_size * span.angular_velocity) end
  span.velocity = math.max(span.velocity, span.position / duration)
  if span.angular_velocity < NOTHING / duration then span.angular_velocity = 1 / duration end
  for _, amounts in ipairs { found.extent, found.reach, span, found.scale } do
    amounts.orientation, amounts.deformation = 1.0, 1.0
    if states[1].gap then amounts.gap = math.max(1.0, span.position) end
    if states[1].penetration then amounts.penetration = found.extent.position + (found.length or 1.0) end
  end
  -- A quantity that should be zero may still hold the round-off of the others.
  for _, quantity in ipairs(measure.motion) do
    measure.raise(found.extent, { [quantity] = NOTHING * span[quantity] })
    measure.raise(found.reach, { [quantity] = span[quantity] })
  end
  return found
end

return sizes
