-- What a study reads from a world: states, the errors between two of them, and sizes to compare those with.
local forces = require "tumble.model.forces"
local input = require "tumble.base.input"
local native = require "tumble.native"

local measure = {}

---The quantities that have an order.
---@type tumble.Motion[]
measure.motion = { "position", "velocity", "orientation", "angular_velocity" }

---The quantities of an error, in the order that tables show them.
---@type tumble.Quantity[]
measure.quantities =
  { "position", "velocity", "orientation", "angular_velocity", "energy", "angular_momentum", "deformation" }

---The same, with those that only a scene with joints or contacts has.
---@type tumble.Quantity[]
measure.any = { table.unpack(measure.quantities) }
table.move({ "gap", "penetration" }, 1, 2, #measure.any + 1, measure.any)

---The relative spacing of numbers.
measure.epsilon = { double = 2 ^ -52, single = 2 ^ -23 }

---Its multiples fall as evenly in the unit interval as any can, and beat with no period.
measure.golden = (math.sqrt(5) - 1) / 2

---@class tumble.State
---@field motion string of all bodies; see `measure.body`
---@field energy number
---@field angular_momentum tumble.Vec
---@field deformation number
---@field gap? number where there are joints
---@field penetration? number where there are contacts

---The bytes of one body in a state's motion.
measure.body_bytes = 13 * 8
local BODY = "=" .. ("d"):rep(13)

---@param state tumble.State
---@param index integer
---@return number[] body position, velocity, the quaternion w, x, y, z and angular velocity, in world axes
function measure.body(state, index) return { BODY:unpack(state.motion, (index - 1) * measure.body_bytes + 1) } end

---The quantities of the errors of a result, or of a problem, whose scene may turn out to have joints or contacts.
---@param subject table
---@return string[]
function measure.quantities_of(subject)
  local names, has = { table.unpack(measure.quantities) }, subject.floor or { gap = true, penetration = subject.scene }
  names[#names + 1] = has.gap and "gap" or nil
  names[#names + 1] = has.penetration and "penetration" or nil
  return names
end

---@param value number
---@return tumble.Amounts
function measure.all(value)
  local amounts = {}
  for _, quantity in ipairs(measure.quantities) do
    amounts[quantity] = value
  end
  return amounts
end

---Raises each amount to at least the other's. A NaN counts as infinite, so that it can't hide.
---@param amounts table<any, number>
---@param other table<any, number>
---@return table<any, number> amounts
function measure.raise(amounts, other)
  for name, value in pairs(other) do
    local known = amounts[name] or 0
    amounts[name] = value <= known and known or value == value and value or math.huge
  end
  return amounts
end

---@param amounts table<string, number>
---@return boolean
function measure.finite(amounts)
  for _, value in pairs(amounts) do
    if value - value ~= 0 then return false end
  end
  return true
end

---@type fun(world: tumble.World): number the largest over the bodies
measure.deformation = native.deformation

---@param world tumble.World
---@return boolean
function measure.jointed(world) return #world.joints > 0 end

---@param world tumble.World
---@return tumble.State
function measure.state(world)
  local energy, _, angular_momentum = native.totals(world)
  local own = native.own(world, "read", "read it")
  return {
    motion = native.pack_motion(world),
    energy = energy + forces.potential(world, own),
    angular_momentum = angular_momentum,
    -- A world that holds another program's states knows the lengths that its quaternions had.
    deformation = math.max(native.deformation(world), own.deformation or 0),
    gap = measure.jointed(world) and world.gap or nil,
    penetration = own.contacts.handles[1] and world.penetration,
  }
end

---Absolute errors, each the largest over the bodies.
---@param state tumble.State
---@param truth tumble.State
---@return tumble.Amounts
function measure.errors(state, truth)
  local position, velocity, orientation, angular_velocity = native.distance(state.motion, truth.motion)
  return {
    position = position,
    velocity = velocity,
    orientation = orientation,
    angular_velocity = angular_velocity,
    energy = math.abs(state.energy - truth.energy),
    angular_momentum = (state.angular_momentum - truth.angular_momentum):norm(),
    deformation = state.deformation,
    gap = state.gap,
    penetration = state.penetration and math.abs(state.penetration - (truth.penetration or 0)),
  }
end

---How far two runs are apart. Deformation and gap, which the true motion lacks, count by their difference.
---@param a tumble.State
---@param b tumble.State
---@return tumble.Amounts
function measure.distance(a, b)
  local apart = measure.errors(a, b)
  apart.deformation = math.abs(a.deformation - b.deformation)
  if a.gap then apart.gap = math.abs(a.gap - (b.gap or 0)) end
  return apart
end

---@param a tumble.State
---@param b tumble.State close to it
---@param share number of the way from a to b
---@return tumble.State
function measure.between(a, b, share)
  if a == b or #a.motion ~= #b.motion then return a end
  local function mix(from, to) return from + (to - from) * share end
  local bodies = {}
  for i = 1, #a.motion // measure.body_bytes do
    local p, q = measure.body(a, i), measure.body(b, i)
    -- A quaternion and its negative are one rotation.
    local sign = p[7] * q[7] + p[8] * q[8] + p[9] * q[9] + p[10] * q[10] < 0 and -1 or 1
    for k = 1, 13 do
      p[k] = mix(p[k], (k >= 7 and k <= 10 and sign or 1) * q[k])
    end
    bodies[i] = BODY:pack(table.unpack(p, 1, 13))
  end
  return {
    motion = table.concat(bodies),
    energy = mix(a.energy, b.energy),
    angular_momentum = mix(a.angular_momentum, b.angular_momentum),
    deformation = mix(a.deformation, b.deformation),
    gap = a.gap and mix(a.gap, b.gap or 0),
    penetration = a.penetration and mix(a.penetration, b.penetration or 0),
  }
end

---@param errors tumble.Amounts
---@param sizes tumble.Amounts
---@return number share the largest error of the motion, relative to its size
function measure.relative(errors, sizes)
  local worst = 0
  for _, quantity in ipairs(measure.motion) do
    if errors[quantity] > 0 then worst = math.max(worst, errors[quantity] / sizes[quantity]) end
  end
  return worst
end

---@param errors tumble.Amounts
---@param sizes tumble.Amounts
---@return number share the same of positions and orientations alone, which no impact makes jump
function measure.relative_pose(errors, sizes) return math.max(errors.position / sizes.position, errors.orientation) end

---What to divide by for a relative error: the scale, unless the motion begins and ends at nearly zero.
---@param scale number the larger size at the start and the end
---@param extent number the largest size on the way
---@return number
function measure.yardstick(scale, extent) return scale > 1e-3 * extent and scale or extent end

---The error to quote from a result: its own first quantity, unless a tolerance bounds only others.
---@param result table
---@return tumble.Quantity
function measure.shown(result)
  if not result.bounds or result.bounds[result.quantity] then return result.quantity end
  for _, quantity in ipairs(measure.quantities_of(result)) do
    if result.bounds[quantity] then return quantity end
  end
  return result.quantity
end

---The series that `drift` follows in a scene.
---@param scene tumble.Scene
---@param with_deformation? boolean
---@return string[]
function measure.followed(scene, with_deformation)
  local names = { "energy", "angular_momentum", table.unpack(input.keys(scene.invariants or {})) }
  names[#names + 1] = with_deformation and "deformation" or nil
  return names
end

return measure
