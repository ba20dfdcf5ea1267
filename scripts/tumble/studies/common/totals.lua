-- A scene's energy and angular momentum in the frame of its own motion. Steady travel, a far origin and idle bodies add
-- only constants to them, but these can be so large that their last digit is worth more than all the rest.
local forces = require "tumble.model.forces"
local input = require "tumble.base.input"
local long_run = require "tumble.studies.common.long_run"
local measure = require "tumble.measure.state"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"

local totals = {}

---@class tumble.OwnFrame
---@field idle table<integer, tumble.Vec> the velocity of each body that takes no part in the motion, by its index
---@field velocity tumble.Vec of the others' centre of mass, along each axis on which their momentum is conserved
---@field point? tumble.Vec to take moments about; where all momentum is conserved, they are taken about that centre
---@field mixed boolean whether some body turns, and some body's velocity changes
---@field rotors? boolean whether some joint has an armature

---@class tumble.Totals
---@field energy number
---@field angular_momentum number

local ZERO = native.vec(0, 0, 0)

---One size is negligible beside another below this share of it.
totals.negligible = 1e-3

---@param world tumble.World
---@return number
function totals.potential(world)
  return select(6, native.totals(world)) + forces.potential(world, native.own(world, "read", "read it"))
end

---@param world tumble.World
---@return number energy of the joints' rotors
local function of_rotors(world)
  local energy = 0.0
  for _, joint in ipairs(world.joints) do
    local armature = joint.armature or 0
    if armature > 0 then energy = energy + armature * joint.rate ^ 2 / 2 end
  end
  return energy
end

---@param frame tumble.OwnFrame
---@param bodies tumble.Body[]
---@return tumble.Vec point to take moments about
local function origin(frame, bodies)
  if frame.point then return frame.point end
  -- Offsets from one of the bodies lose no digits far from the origin.
  local first, mass, moment = nil, 0, ZERO
  for i, body in ipairs(bodies) do
    if not frame.idle[i] then
      first = first or body.position
      mass = mass + body.mass
      moment = moment + body.mass * (body.position - first)
    end
  end
  return first and first + moment / mass or ZERO
end

---An idle body counts only by the change of its velocity.
---@param frame tumble.OwnFrame
---@param world tumble.World
---@return table<string, any> values `energy`, `angular_momentum`, and in a mixed motion the part of each that is spin
function totals.read(frame, world)
  local bodies, travel = world.bodies, frame.velocity
  local centre = origin(frame, bodies)
  local kinetic, spin_energy, orbital, spin = 0.0, 0.0, ZERO, ZERO
  for i = 1, #bodies do
    local body = bodies[i]
    local v, start = body.velocity, frame.idle[i]
    if v ~= start then
      local mass, u = body.mass, v - travel
      kinetic = kinetic + mass * (start and (v - start):dot(u + (start - travel)) or u:dot(u)) / 2
      orbital = orbital + (body.position - centre):cross(mass * (start and v - start or frame.point and v or u))
    end
    if not body.particle then
      local own = body.angular_momentum
      spin_energy = spin_energy + own:dot(body.angular_velocity) / 2
      spin = spin + own
    end
  end
  return {
    energy = kinetic + spin_energy + (frame.rotors and of_rotors(world) or 0) + totals.potential(world),
    angular_momentum = orbital + spin,
    spin_energy = frame.mixed and spin_energy or nil,
    spin_momentum = frame.mixed and spin or nil,
  }
end

---@param frame tumble.OwnFrame
---@param world tumble.World
---@return tumble.Totals sizes the kinetic energy, and the summed lengths of the angular momentum's terms
function totals.sizes(frame, world)
  local bodies, energy, angular_momentum = world.bodies, frame.rotors and of_rotors(world) or 0.0, 0.0
  local centre = origin(frame, bodies)
  for i, body in ipairs(bodies) do
    local speed = frame.idle[i] and 0 or (body.velocity - frame.velocity):norm()
    local spin = body.angular_momentum
    energy = energy + (body.mass * speed ^ 2 + spin:dot(body.angular_velocity)) / 2
    angular_momentum = angular_momentum + spin:norm() + body.mass * speed * (body.position - centre):norm()
  end
  return { energy = energy, angular_momentum = angular_momentum }
end

---The travel or the spin of one body (on a pivot it has only the spin), with about what it holds of each total.
---@class tumble.BodyMotion: tumble.Totals
---@field body integer
---@field spin boolean

---@param truth tumble.Truth
---@return tumble.BodyMotion[] motions those whose own speed counts beside the largest, whatever their mass
function totals.motions(truth)
  local motions = {}
  for i, body in ipairs(truth:cursor()(0).bodies) do
    local own = truth.bodies[i]
    if not body.pivot and own.velocity > totals.negligible * truth.span.velocity then
      local momentum = body.mass * own.velocity
      local length = truth.span.position * own.velocity / truth.span.velocity
      table.insert(
        motions,
        { body = i, spin = false, energy = momentum * own.velocity / 2, angular_momentum = momentum * length }
      )
    end
    if not body.particle and own.angular_velocity > totals.negligible * truth.span.angular_velocity then
      local spin = body.inertia:trace() / 3 * own.angular_velocity
      table.insert(
        motions,
        { body = i, spin = true, energy = spin * own.angular_velocity / 2, angular_momentum = spin }
      )
    end
  end
  return motions
end

---@param truth tumble.Truth
---@param sizes tumble.Totals
---@param apart? table<string, boolean> the totals whose part in spin is followed on its own, and so is not hidden
---@return table<string, number> shares of each total, in the motion that holds the least of it
function totals.least_shares(truth, sizes, apart)
  local shares = { energy = 1.0, angular_momentum = 1.0 }
  for _, motion in ipairs(totals.motions(truth)) do
    for total, share in pairs(shares) do
      local hidden = sizes[total] > 0 and not (motion.spin and apart and apart[total])
      if hidden then shares[total] = math.min(share, motion[total] / sizes[total]) end
    end
  end
  return shares
end

---@param world tumble.World
---@return tumble.Vec point at which all of its pivots, anchors and joints to the world lie, or else the origin
local function support(world)
  local points = {}
  for _, body in ipairs(world.bodies) do
    points[#points + 1] = body.pivot and body.pivot.at
  end
  for _, entry in ipairs(forces.live(native.own(world, "read", "read it"))) do
    local fields = entry.force and native.force_fields(entry.force) or {}
    points[#points + 1] = not fields.b and fields.anchor or nil
  end
  for _, joint in ipairs(world.joints) do
    points[#points + 1] = not joint.b and joint.b_at or nil
  end
  for _, point in ipairs(points) do
    if ZERO + point ~= ZERO + points[1] then return ZERO end
  end
  return ZERO + (points[1] or ZERO)
end

---What the true motion does to the momentum and the energy.
---@class tumble.MomentumBalance
---@field starts { body: tumble.Body, mass: number, velocity: tumble.Vec }[]
---@field idle table<integer, tumble.Vec> as far as has been seen
---@field heaviest integer
---@field point tumble.Vec
---@field energy? number at the start
---@field peaks table<integer|string, number> of the impulse along each axis, and of others by name
---@field turns? boolean
---@field rotors? boolean

---@param world tumble.World at the start
---@return tumble.MomentumBalance
function totals.balance(world)
  local balance = { starts = {}, idle = {}, heaviest = 1, point = support(world), peaks = {} }
  for i, body in ipairs(world.bodies) do
    balance.starts[i] = { body = body, mass = body.mass, velocity = body.velocity }
    balance.idle[i] = body.velocity
    if body.mass > balance.starts[balance.heaviest].mass then balance.heaviest = i end
  end
  return balance
end

---@param balance tumble.MomentumBalance
---@param world tumble.World
function totals.update(balance, world)
  local bodies, starts = world.bodies, balance.starts
  -- Where bodies come and go, their indices say nothing.
  if #bodies ~= #starts or bodies[#bodies] ~= starts[#starts].body then
    balance.idle = {}
    measure.raise(balance.peaks, { math.huge, math.huge, math.huge })
    return
  end
  local rotors = of_rotors(world)
  local impulse, momenta, energy = ZERO, 0, totals.potential(world) + rotors
  balance.rotors = balance.rotors or rotors > 0
  for i, start in ipairs(starts) do
    local v, spin = bodies[i].velocity, bodies[i].angular_momentum
    balance.turns = balance.turns or spin ~= ZERO
    energy = energy + spin:dot(bodies[i].angular_velocity) / 2
    if v ~= start.velocity then
      local change = start.mass * (v - start.velocity)
      balance.idle[i] = nil
      impulse = impulse + change
      momenta = momenta + start.mass * v:norm()
      energy = energy + change:dot(v + start.velocity) / 2
    end
  end
  balance.energy = balance.energy or energy
  measure.raise(balance.peaks, {
    math.abs(impulse.x),
    math.abs(impulse.y),
    math.abs(impulse.z),
    momenta = momenta,
    work = math.abs(energy - balance.energy),
    relative_work = math.abs(energy - balance.energy - starts[balance.heaviest].velocity:dot(impulse)),
  })
end

---@param balance tumble.MomentumBalance
---@param steps integer that the true motion took
---@return tumble.OwnFrame
function totals.frame_of(balance, steps)
  local idle, peaks = balance.idle, balance.peaks
  -- A planet's recoil may be below the last digit of its velocity. It then looks idle, but only in its frame is the
  -- others' energy conserved.
  local recoils = idle[balance.heaviest] and peaks.relative_work < totals.negligible * peaks.work
  if recoils then idle[balance.heaviest] = nil end
  local mass, momentum = 0, ZERO
  for i, start in ipairs(balance.starts) do
    if not idle[i] then
      mass = mass + start.mass
      momentum = momentum + start.mass * start.velocity
    end
  end
  local velocity, isolated = {}, true
  for k = 1, 3 do
    -- A Runge-Kutta method keeps a linear invariant at any step, so only rounding changes a conserved momentum.
    local conserved = recoils or mass > 0 and peaks[k] <= measure.epsilon.double * steps * peaks.momenta
    velocity[k] = conserved and momentum[k] / mass or 0
    isolated = isolated and conserved
  end
  return {
    idle = idle,
    velocity = ZERO + velocity,
    point = not isolated and balance.point or nil,
    mixed = balance.turns and mass > 0,
    rotors = balance.rotors,
  }
end

---@param a tumble.OwnFrame
---@param b tumble.OwnFrame
---@return boolean
function totals.same_frame(a, b)
  for i in pairs(a.idle) do
    if not b.idle[i] then return false end
  end
  for i in pairs(b.idle) do
    if not a.idle[i] then return false end
  end
  return a.velocity == b.velocity and a.point == b.point and a.mixed == b.mixed and a.rotors == b.rotors
end

---@param problem tumble.Request
---@param surrogate tumble.Runner of the true motion
---@param dt number
---@param steps integer
---@return tumble.OwnFrame frame of the motion as far as it was followed
function totals.frame(problem, surrogate, dt, steps)
  local balance
  local start, samples =
    problems.with(problem, { duration = dt * steps }), long_run.samples({ [0] = true, [steps] = true }, steps)
  local run = surrogate:follow(start, { steps = steps }, samples, function(world)
    balance = balance or totals.balance(world)
    totals.update(balance, world)
  end)
  if not balance then input.refuse("the scene's true motion can't be followed: %s", run.reason) end
  return totals.frame_of(balance, steps)
end

return totals
