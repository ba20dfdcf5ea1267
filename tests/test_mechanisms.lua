-- The built-in mechanisms, and the four methods that treat joints themselves.
local lu = require "luaunit"
local scenes = require "tumble.model.scene"
local support = require "support"
local tumble = require "tumble"

local near, check = support.near, support.check
local tests = {}

local ORDERS = { rattle = 2, generalized_alpha = 2, sequential_impulse = 1, xpbd = 1 }

local function after(name, method, duration, steps, params)
  local world = scenes.build(tumble.scene(name), method, params)
  world:step(duration / steps, steps)
  return world
end

local function distance(one, other)
  local largest = 0
  for i, a in ipairs(one.bodies) do
    local b = other.bodies[i]
    largest = math.max(largest, (a.position - b.position):norm(), a.orientation:angle_to(b.orientation))
  end
  return largest
end

-- The classical Runge-Kutta method on a mechanism's equations in its own angles, which tumble doesn't use.
local function integrate(accelerations, q, v, duration)
  local n, steps, y = #q, 2000, table.move(v, 1, #v, #q + 1, { table.unpack(q) })
  local function rates(k, h)
    local u = {}
    for i = 1, 2 * n do
      u[i] = y[i] + h * k[i]
    end
    return table.move({ accelerations(table.unpack(u)) }, 1, n, n + 1, { table.unpack(u, n + 1) })
  end
  local h = duration / steps
  for _ = 1, steps do
    local k1 = rates(y, 0)
    local k2 = rates(k1, h / 2)
    local k3 = rates(k2, h / 2)
    local k4 = rates(k3, h)
    for i = 1, 2 * n do
      y[i] = y[i] + h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i])
    end
  end
  return table.unpack(y)
end

-- The solution of (a b; b c) x = (f, g).
local function solve(a, b, c, f, g) return (c * f - b * g) / (a * c - b * b), (a * g - b * f) / (a * c - b * b) end

tests["test the double pendulum obeys Lagrange's equations"] = function()
  local own = (1 + 0.05 ^ 2) / 12
  local upper, lower = integrate(function(p, q, dp, dq)
    local sin, cos = math.sin(p - q) / 2, math.cos(p - q) / 2
    return solve(
      own + 1.25,
      cos,
      own + 0.25,
      -sin * dq ^ 2 - 1.5 * 9.81 * math.sin(p),
      sin * dp ^ 2 - 9.81 / 2 * math.sin(q)
    )
  end, { math.pi / 2, math.pi / 2 }, { 0, 0 }, 1)
  local joints = after("double_pendulum", "dop853", 1, 200).joints
  near({ joints[1].value, joints[1].value + joints[2].value, 0 }, { upper, lower, 0 }, 1e-9, "the angles")
end

tests["test the cart and pole obey Lagrange's equations"] = function()
  local x, angle = integrate(
    function(_, a, _, da)
      return solve(1.1, -0.05 * math.cos(a), 0.1 / 3, -0.05 * math.sin(a) * da ^ 2, 0.05 * 9.8 * math.sin(a))
    end,
    { 0, 0.5 },
    { 0.2, 0 },
    1
  )
  local joints = after("cart_pole", "dop853", 1, 200).joints
  near({ joints[1].value, joints[2].value, 0 }, { x, angle, 0 }, 1e-9, "travel and angle")
end

tests["test the four-bar's crank goes round, and its coupler keeps its length"] = function()
  local joints = after("four_bar", "dop853", 2, 400).joints
  local crank, rocker = joints[1].value, joints[4].value
  check(crank > 2 * math.pi, "the crank has turned by %g", crank)
  local across = 1.2 + 0.8 * math.sin(rocker) - 0.3 * math.sin(crank)
  near(across ^ 2 + (0.8 * math.cos(rocker) - 0.3 * math.cos(crank)) ^ 2, 1.3 ^ 2, 1e-10, "Freudenstein's equation")
end

for _, method in ipairs { "rk4_quat:project=true", "rattle", "generalized_alpha" } do
  tests["test the double four-bar swings as one pendulum through its flat poses: " .. method] = function()
    -- Three cranks of moment 1/3 and two couplers at the radius 1, whose weights have the lever 3.5 in all.
    local angle = integrate(function(a) return 3.5 * 9.81 / 3 * math.sin(a) end, { 0 }, { -1 }, 4)
    for _, steps in ipairs { 3989, 4000, 4001 } do
      local joints = after("double_four_bar", method, 4, steps).joints
      near({ joints[1].value, joints[2].value, joints[3].value }, { angle, angle, angle }, 2e-3, "the cranks")
    end
  end
end

tests["test Andrews' squeezer meets the solution of the test set"] = function()
  local joints = after("andrews_squeezer", "dop853", 0.03, 1000).joints
  for i, angles in ipairs {
    { -0.0617138900142764, 15.81077119629904 },
    { 0, -15.75637105984298 },
    { 0.455279819163070, 0.04082224013073101 },
    { 0.222668390165886, -0.5347301163226948 },
    { 0.487364979543843, 0.5244099658805304 },
    { -0.222668390165886, 0.5347301163226948 },
    { 1.23054744454982, 1.048080741042263 },
  } do
    near(angles[1] + joints[i].value, angles[2], 1e-8, joints[i].name)
  end
end

tests["test Bricard's linkage moves, with its threefold symmetry"] = function()
  local joints = after("bricard", "dop853", 1, 100).joints
  check(math.abs(joints[1].value) > 0.5, "the first hinge has turned by %g", joints[1].value)
  near(math.abs(joints[3].value), math.abs(joints[1].value), 1e-10, "the third hinge")
  near(math.abs(joints[4].value), math.abs(joints[2].value), 1e-10, "the fourth hinge")
end

tests["test the wheel's own momentum is the motor's impulse"] = function()
  near(after("reaction_wheel", "dop853", 2, 100).bodies[2].body_rates.z, 0.2 + 0.1 * 2 / 0.06, 1e-11, "its spin")
end

tests["test the chain has its links and its heavy end"] = function()
  local world = after("chain", "rattle", 0.01, 10, { links = 4, mass_ratio = 8 })
  lu.assertEquals({ #world.joints, world.bodies[1].mass, world.bodies[4].mass }, { 4, 0.25, 2 })
  support.refuses("links", after, "chain", "rattle", 1, 1, { links = 2.5 })
end

tests["test the arm settles where its servos carry its weight"] = function()
  local joints = after("arm", "rattle", 20, 2000).joints
  near(joints[1].value, 1.2, 1e-6, "the waist, which carries none")
  local torque = 0
  for i = 2, 6 do
    local body = joints[i].a
    torque = torque + (body.position - joints[2].at):cross({ 0, 0, -9.81 * body.mass }):dot(joints[2].axis)
  end
  near(400 * (joints[2].value - 0.7), torque, 1e-4, "the shoulder's torque")
end

for method, order in pairs(ORDERS) do
  for name, duration in pairs { double_pendulum = 0.5, bricard = 0.5, reaction_wheel = 1, heavy_top = 0.02 } do
    tests[("test %s reaches its order on %s"):format(method, name)] = function()
      local truth, steps = after(name, "dop853", duration, 100), order == 1 and 1000 or 200
      local coarse = distance(after(name, method, duration, steps), truth)
      local slope = math.log(coarse / distance(after(name, method, duration, 2 * steps), truth), 2)
      check(slope > order - 0.15, "the order is %.2f", slope)
    end
  end

  tests["test the bits of " .. method .. " depend on neither calls nor neighbours"] = function()
    local alone, among = after("chain", method, 0.125, 64), scenes.build(tumble.scene "chain", method)
    for links = 9, 11 do
      tumble.scene("chain").build(among, { links = links, mass_ratio = 30, angle = 2 })
    end
    for _ = 1, 64 do
      among:step(0.125 / 64)
    end
    lu.assertEquals(support.bits(among):sub(1, #support.bits(alone)), support.bits(alone))
  end
end

tests["test rattle retraces its steps, and keeps momenta and the joints"] = function()
  local world, start = after("chain", "rattle", 0.5, 100), scenes.build(tumble.scene "chain", "rattle")
  near(world.gap, 0, 1e-14, "gap")
  near(world:angular_momentum().z, start:angular_momentum().z, 1e-13, "momentum about the vertical")
  world:step(-0.005, 100)
  near(distance(world, start), 0, 1e-11, "the way back")
end

for _, method in ipairs { "rattle", "generalized_alpha" } do
  -- The bob goes back to its circle along the radius, and keeps its speed along the circle.
  tests[("test %s takes no speed from a gap that another method left"):format(method)] = function()
    for _, dt in ipairs { 1e-3, 1e-7, 1e-12 } do
      local world = tumble.world { integrator = "euler_quat" }
      local bob = world:add { mass = 1, position = { 1, 0, 0 }, velocity = { 0, 1, 0 } }
      world:add_joint(tumble.joint.rod { a = bob, anchor = { 0, 0, 0 } })
      world:step(0.1)
      local radial = bob.position / bob.position:norm()
      local speed = radial:cross(bob.velocity).z
      check(world.gap > 1e-3, "Euler's method should leave a gap")
      world:set_integrator(method)
      world:step(dt, 3)
      near(bob.velocity:norm(), speed, 1e-6, "the speed")
      near(radial:cross(bob.position).z, math.sin(3 * dt * speed), 1e-8, "the turn")
    end
  end
end

tests["test rattle settles on a long chain without Newton's method"] = function()
  local world, last = tumble.world { integrator = "rattle", gravity = { 0, 0, -9.81 } }, nil
  for i = 1, 1600 do
    local link = world:add { mass = 1, inertia = { 1, 2, 2.5 }, position = { i, i % 3, 0 } }
    world:add_joint(tumble.joint.hinge { a = link, b = last, at = { i - 0.5, 0, 0 }, axis = { i % 2, 1, 0 } })
    last = link
  end
  world:step(1e-3, 5)
  lu.assertEquals(world.evaluations, 6)
  near(last.velocity.z, -9.81 * 5e-3, 1e-3, "the far end's fall")
end

tests["test generalized_alpha shrinks what it cannot resolve by rho in each step"] = function()
  for _, rho in ipairs { 0.6, 0.9 } do
    local world = tumble.world { integrator = { "generalized_alpha", rho = rho } }
    local slider =
      world:add_joint(tumble.joint.slider { a = world:add { mass = 1, inertia = { 1, 1, 1 } }, stiffness = 1e10 })
    slider.a.velocity = { 0, 0, 1 }
    world:step(1, 200)
    local before = slider.rate
    world:step(1)
    -- The limit is a triple root, so the motion goes as n^2 rho^n.
    near(math.abs(slider.rate / before), rho, 0.012 * rho, "the ratio")
  end
end

tests["test generalized_alpha is not upset by a sliver of a step"] = function()
  local world = after("double_pendulum", "generalized_alpha", 0.5, 100)
  world:step(1e-9)
  world:step(0.005, 100)
  local truth = after("double_pendulum", "dop853", 1, 200)
  near(distance(world, truth), 0, 1.2 * distance(after("double_pendulum", "generalized_alpha", 1, 200), truth), "error")
end

tests["test generalized_alpha carries no acceleration over a change of effort"] = function()
  local world = tumble.world { integrator = "generalized_alpha" }
  local slider = world:add_joint(tumble.joint.slider { a = world:add { mass = 2 } })
  world:step(0.1, 10)
  slider.effort = 1
  world:step(0.1, 10)
  near(slider.rate, 0.5, 1e-14, "the rate")
end

-- A particle that hangs at rest under another, on rods.
local function hanging(method, steps)
  local world = tumble.world { integrator = method, gravity = { 0, 0, -1 } }
  local upper, lower = world:add { mass = 1, position = { 0, 0, -1 } }, world:add { mass = 3, position = { 0, 0, -2 } }
  world:add_joint(tumble.joint.rod { a = upper, anchor = { 0, 0, 0 } })
  world:add_joint(tumble.joint.rod { a = lower, b = upper })
  world:step(0.5, steps)
  return lower, world
end

tests["test each sweep leaves the share of the fall that Gauss-Seidel predicts"] = function()
  -- The first rod stops the upper particle, and the second then shares out the lower one's momentum.
  for sweeps = 1, 3 do
    near(hanging({ "sequential_impulse", iterations = sweeps }, 1).velocity.z, -0.5 * 0.75 ^ sweeps, 1e-15, "impulses")
    near(hanging({ "xpbd", iterations = sweeps }, 1).position.z, -2 - 0.25 * 0.75 ^ sweeps, 1e-15, "positions")
  end
end

tests["test the gap that too few sweeps leave follows from erp and the warm start"] = function()
  local function gap(options)
    return select(2, hanging(support.with({ "sequential_impulse", iterations = 2 }, options), 500)).gap
  end
  local cold = gap { warm_start = false }
  near(gap { warm_start = false, erp = 0.1 } / cold, 2, 1e-6, "at half the erp")
  near(gap {} / cold, 0.2, 1e-6, "where the sweeps must find only a fifth of the reactions")
end

tests["test warm starts do not shake a slender loop apart"] = function()
  near(after("bricard", "sequential_impulse", 3, 750).gap, 0, 2e-3, "gap")
end

tests["test a step that cannot end on a joint names it, and changes nothing"] = function()
  local world = tumble.world { integrator = "rattle" }
  local bob = world:add { mass = 1, position = { 1, 0, 0 }, velocity = { 0, 50, 0 } }
  world:add_joint(tumble.joint.rod { name = "tether", a = bob, anchor = { 0, 0, 0 } })
  support.refuses("tether", world.step, world, 0.1)
  near(bob.position, { 1, 0, 0 }, 0, "the position")
end

return tests
