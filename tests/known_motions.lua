-- Scenes whose true motion is known. `error` is a world's distance from it after `duration`.
local tumble = require "tumble"

local vec, quat = tumble.vec, tumble.quat
local motions = {}

local tumbling = require("free_body_values")[1]
motions.tumbler = {
  free = true,
  duration = tumbling.time,
  build = function(world) world:add { mass = 1, inertia = tumbling.moments, body_rates = tumbling.rates } end,
  error = function(body) return body.orientation:angle_to(quat(table.unpack(tumbling.final_quaternion))) end,
}

-- With m g l / I = 12.5, sin(angle / 2) = sin(1) cd(t sqrt(12.5), k = sin(1)). The values are from mpmath.
motions.planar_pendulum = {
  planar = true,
  gravity = { 0, -10, 0 },
  duration = 2,
  build = function(world) world:add { mass = 2, inertia = 0.3, pivot = { point = { 0, 0.5 } }, angle = 2 } end,
  error = function(body) return math.abs(body.angle - 1.2287150238560221) + math.abs(body.spin - 4.334729988777419) end,
}

-- Steady precession at the rate p: m g l = p (C s - A p cos tilt), with A = 1.5 about the pivot, C = 0.8 and spin s.
local tilt, precession = 0.7, 1.5
local lean = quat.axis_angle({ 1, 0, 0 }, tilt)
local twist = (2 * 10 * 0.5 / precession + 1.5 * precession * math.cos(tilt)) / 0.8 - precession * math.cos(tilt)
motions.top = {
  gravity = { 0, 0, -10 },
  duration = 1,
  build = function(world)
    world:add {
      mass = 2,
      inertia = { 1, 1, 0.8 },
      pivot = { point = { 0, 0, -0.5 }, at = { 1, 2, 3 } },
      orientation = lean,
      angular_velocity = vec(0, 0, precession) + lean * vec(0, 0, twist),
    }
  end,
  error = function(body)
    local expected = quat.exp { 0, 0, precession } * lean * quat.exp { 0, 0, twist }
    return body.orientation:angle_to(expected) + (body.position - vec(1, 2, 3) - expected * vec(0, 0, 0.5)):norm()
  end,
}

-- Two bodies circle their centre at 2 rad/s, facing each other. The spring's 8 (2.5 - 1.5) is their m w^2 r.
motions.waltz = {
  duration = 2,
  build = function(world)
    local spin = { 0, 0, 2 }
    local a =
      world:add { mass = 2, inertia = { 1, 2, 2.5 }, position = { 1, 0, 0 }, velocity = { 0, 2, 0 }, body_rates = spin }
    local b =
      world:add { mass = 1, inertia = { 2, 3, 4 }, position = { -2, 0, 0 }, velocity = { 0, -4, 0 }, body_rates = spin }
    world:add_force(tumble.force.spring {
      a = a,
      b = b,
      a_point = { -0.25, 0, 0 },
      b_point = { 0.25, 0, 0 },
      stiffness = 8,
      length = 1.5,
      damping = 0.5,
    })
  end,
  error = function(body)
    local turn = quat.exp { 0, 0, 4 }
    return body.orientation:angle_to(turn) + (body.position - turn * vec(1, 0, 0)):norm()
  end,
}

-- x'' + x' + 9 x = 5 cos 2t - 2 sin 2t has the solution x = cos 2t.
motions.driven_particle = {
  duration = 3,
  build = function(world)
    local body = world:add { mass = 1, position = { 1, 0, 0 } }
    world:add_force(
      function(t)
        body:apply_force(vec(5 * math.cos(2 * t) - 2 * math.sin(2 * t), 0, 0) - body.velocity - 9 * body.position)
      end
    )
  end,
  error = function(body)
    return (body.position - vec(math.cos(6), 0, 0)):norm() + (body.velocity - vec(-2 * math.sin(6), 0, 0)):norm()
  end,
}

-- A Lua torque in world axes that makes an asymmetric body follow E(t z) E(2 t x), and pulls it back if it strays.
local function path(t) return quat.exp { 0, 0, t } * quat.exp { 2 * t, 0, 0 } end
motions.guided_body = {
  duration = 2,
  build = function(world)
    local inertia = tumble.mat { { 2, -0.3, 0.2 }, { -0.3, 1.6, 0.1 }, { 0.2, 0.1, 2.4 } }
    local body = world:add { mass = 1, inertia = inertia, body_rates = { 2, 0, 1 } }
    world:add_force(function(t)
      local sin, cos = math.sin(2 * t), math.cos(2 * t)
      local w = vec(2, sin, cos)
      body:apply_torque(path(t) * (inertia * vec(0, 2 * cos, -2 * sin) + w:cross(inertia * w)))
      body:apply_body_torque(w - body.body_rates)
    end)
  end,
  error = function(body) return body.orientation:angle_to(path(2)) end,
}

local function error_of(motion, method, steps)
  local world = tumble.world { integrator = method, gravity = motion.gravity, planar = motion.planar }
  motion.build(world)
  world:step(motion.duration / steps, steps)
  return motion.error(world.bodies[1])
end

-- The slope of the error between two step sizes, once it is small and before it meets round-off.
local function order_of(motion, method, claimed)
  local small, steps = math.max(10 ^ (0.5 - 2.5 * claimed), 1e-9), 8
  local last, last_steps
  while steps < 2e6 do
    local stepped, found = pcall(error_of, motion, method, steps)
    if last and last < small then return math.log(last / assert(stepped and found, found), steps / last_steps) end
    last, last_steps, steps = stepped and found, steps, steps * 3 // 2
  end
  error(("%s does not converge: the error is still %s"):format(method, last))
end

return { motions = motions, order_of = order_of }
