local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local check, near, vec = support.check, support.near, tumble.vec
local tests, properties = {}, {}

-- On y' = z y / h, a step multiplies by a Pade approximant of exp z: the coefficients above and below the line.
local PADE = {
  implicit_euler = { { 1 }, { 1, -1 } },
  implicit_midpoint = { { 1, 1 / 2 }, { 1, -1 / 2 } },
  gauss4 = { { 1, 1 / 2, 1 / 12 }, { 1, -1 / 2, 1 / 12 } },
  gauss6 = { { 1, 1 / 2, 1 / 10, 1 / 120 }, { 1, -1 / 2, 1 / 10, -1 / 120 } },
  radau5 = { { 1, 2 / 5, 1 / 20 }, { 1, -3 / 5, 3 / 20, -1 / 60 } },
}

local function polynomial(coefficients, x, y)
  local re, im = 0, 0
  for k = #coefficients, 1, -1 do
    re, im = re * x - im * y + coefficients[k], re * y + im * x
  end
  return re, im
end

-- The real part of that factor, for z = x + i y.
local function factor(method, x, y)
  local a, b = polynomial(PADE[method][1], x, y)
  local c, d = polynomial(PADE[method][2], x, y)
  return (a * c + b * d) / (c * c + d * d)
end

local function tie(world, a, b, fields)
  world:add_force(tumble.force.spring(support.with({ a = a, b = b, anchor = not b and { 0, 0, 0 } or nil }, fields)))
end

properties["damps as its stability function says, however stiff"] = function(method)
  for _, z in ipairs { 0.3, 1.9, 2.1, 30, 1e4, 1e12 } do
    for _, in_lua in ipairs { false, true } do
      local world = tumble.world { integrator = method }
      local body = world:add { mass = 1, velocity = { 0.6, 0.8, 0 } }
      local function brake() body:apply_force(-z * body.velocity) end
      world:add_force(in_lua and brake or tumble.force.drag { linear = z })
      world:step(1)
      near(body.velocity, factor(method, -z, 0) * vec(0.6, 0.8, 0), 1e-13, "the velocity at z = " .. z)
    end
  end
end

properties["steps a stiff mode of a chain by its stability function"] = function(method)
  local count, mode, stiffness, h = 40, 7, 1e8, 0.01
  local world, last, shape = tumble.world { integrator = method }, nil, {}
  for i = 1, count do
    shape[i] = math.sin(math.pi * mode * i / (count + 1))
    local body = world:add { mass = 1, position = { 0, shape[i], 0 } }
    tie(world, body, last, { stiffness = stiffness, length = 0 })
    last = body
  end
  tie(world, last, nil, { stiffness = stiffness, length = 0 })
  world:step(h)
  local frequency = 2 * math.sqrt(stiffness) * math.sin(math.pi * mode / (2 * (count + 1)))
  for i, body in ipairs(world.bodies) do
    near(body.position.y, shape[i] * factor(method, 0, frequency * h), 1e-12, "body " .. i)
  end
end

local function swing(method, origin, stiffness)
  local world = tumble.world { integrator = method, gravity = { 0, 0, -9.81 } }
  local bob = world:add { mass = 1, position = origin + vec(0.6, 0.8, 0) }
  tie(world, bob, nil, { anchor = origin, stiffness = stiffness, length = 1, damping = math.sqrt(stiffness) })
  return world, bob
end

properties["swings on a stiff spring alike far from the origin"] = function(method)
  for _, stiffness in ipairs { 1e4, 1e8 } do
    local places = {}
    for i, origin in ipairs { vec(0, 0, 0), vec(6.4e6, 0, 0) } do
      local world, bob = swing(method, origin, stiffness)
      world:step(0.02, 100)
      places[i] = bob.position - origin
    end
    near(places[2], places[1], 2e-6, "the bob") -- a position there is rounded to 1e-9
  end
end

properties["comes to rest at the origin on a spring from elsewhere"] = function(method)
  local world = tumble.world { integrator = method }
  local body = world:add { mass = 1, position = { 1e-13, 0, 0 } }
  tie(world, body, nil, { anchor = { 1, 0, 0 }, stiffness = 1e8, length = 1, damping = 1e7 })
  world:step(0.05, 100)
  near(body.position, nil, 1e-14, "the position")
end

properties["gives stiff islands the same bits alone and in a crowd"] = function(method)
  local function island(world, i)
    local bodies = {}
    for k = 1, i % 3 + 1 do
      local spec = { mass = 1, position = { k, 0, 0 }, velocity = { 0, 0.1 * i, 0 } }
      if i % 2 == 0 then
        spec.inertia, spec.body_rates = { 1, 2, 2.5 }, { 1, 0.5, 1.5 }
      end
      bodies[k] = world:add(spec)
      tie(world, bodies[k], bodies[k - 1], { stiffness = 10 ^ (i % 7 + 1), length = 1, damping = 3 * i })
    end
    return bodies
  end
  local crowd, members, most = tumble.world { integrator = method }, {}, 0
  for i = 1, 28 do
    members[i] = island(crowd, i)
  end
  crowd:step(0.02, 3)
  for i = 1, #members do
    local world = tumble.world { integrator = method }
    island(world, i)
    world:step(0.02)
    world:step(0.02, 2)
    check(support.bits(world) == support.bits(members[i]), "island %d differs", i)
    most = math.max(most, world.evaluations)
  end
  lu.assertEquals(crowd.evaluations, most)
end

properties["counts Newton's evaluations, and keeps them in the plane"] = function(method)
  local world, calls = tumble.world { integrator = method, planar = true }, 0
  local wheel = world:add { mass = 1, inertia = 1, spin = 1 }
  local bead = world:add { mass = 1, velocity = { 1, 0 } }
  world:add_force(function()
    calls = calls + 1
    lu.assertEquals({ bead.position.z, wheel.body_rates.x, bead.body_rates.z }, { 0, 0, 0 })
    wheel:apply_torque(-1e6 * wheel.spin)
    bead:apply_force(-1e3 * bead.velocity)
  end)
  world:step(1)
  near({ wheel.spin, bead.velocity.x, 0 }, { factor(method, -1e6, 0), factor(method, -1e3, 0), 0 }, 1e-13, "the rates")
  lu.assertEquals(world.evaluations, calls)
end

properties["damps a stiff hinge as its stability function says"] = function(method)
  local world, axis = tumble.world { integrator = method, gravity = { 0, 0, -9.81 } }, vec(0.6, 0.8, 0)
  local wheel = world:add { mass = 1.3, inertia = { 1e-6, 1e-6, 1e-6 }, angular_velocity = axis }
  local hinge = world:add_joint(tumble.joint.hinge { a = wheel, axis = axis, damping = 10 })
  world:step(0.01)
  near(hinge.rate, factor(method, -1e5, 0), 1e-12, "the rate")
end

properties["diverges where its equations have no solution"] = function(method)
  local world = tumble.world { integrator = method }
  local body = world:add { mass = 1, velocity = { 1, 0, 0 } }
  world:add_force(function() body:apply_force { body.velocity.x > 0 and -100 or 100, 0, 0 } end)
  lu.assertStrContains(support.refuses("Newton's method did not converge", world.step, world, 1), "from time 0")
  lu.assertEquals({ world.time, body.velocity.x }, { 0, 1 })
end

for method in pairs(PADE) do
  for name, property in pairs(properties) do
    tests[("test %s %s"):format(method, name)] = function() property(method) end
  end
end

tests["test the Gauss methods keep a free body's energy at steps that iteration cannot take"] = function()
  for _, method in ipairs { "implicit_midpoint", "gauss4", "gauss6" } do
    local world = tumble.world { integrator = method }
    world:add { mass = 1, inertia = { 1, 2, 2.5 }, body_rates = { 1, 0.5, 1.5 } }
    world:step(2.5, 20)
    near(world:energy(), 3.5625, 1e-13, method .. "'s energy")
  end
end

tests["test Newton's method solves for a very stiff pendulum, wherever the origin is"] = function()
  -- As the stiffness grows, a step of implicit_euler becomes a free one that is put back on the circle.
  local x, v, h, gravity = vec(1, 0, 0), vec(0, 0, 0), 0.01, vec(0, 0, -9.81)
  for _ = 1, 100 do
    local free = x + h * v + h * h * gravity
    x, v = free / free:norm(), (free / free:norm() - x) / h
  end
  for offset, bound in pairs { [0] = 1e-9, [1e3] = 1e-8, [6.4e6] = 2e-5 } do
    local world, anchor = tumble.world { integrator = "implicit_euler", gravity = gravity }, vec(offset, 0, 0)
    local bob = world:add { mass = 1, position = anchor + vec(1, 0, 0) }
    tie(world, bob, nil, { anchor = anchor, stiffness = 1e12, length = 1 })
    world:step(h, 100)
    near(bob.position - anchor, x, bound, "the position at the offset " .. offset)
  end
end

tests["test radau5 follows van der Pol's stiff oscillator"] = function()
  -- The problem VDPOL of the Test Set for IVP Solvers (Mazzia and Magherini), and its solution at t = 2.
  local world = tumble.world { integrator = { "radau5", tolerance = 1e-7 } }
  local body = world:add { mass = 1e-6, position = { 2, 0, 0 } }
  world:add_force(function()
    local x = body.position.x
    body:apply_force { (1 - x * x) * body.velocity.x - x, 0, 0 }
  end)
  world:step(2)
  near({ body.position.x, body.velocity.x, 0 }, { 1.706167732170483, -0.8928097010247975, 0 }, 1e-7, "the state")
  check(world.accepted_steps < 2500, "%d steps", world.accepted_steps)
end

tests["test a light, damped finger rides on an arm as if welded"] = function()
  local function tip(method, steps, joint)
    local world = tumble.world { integrator = method, gravity = { 0, 0, -9.81 } }
    local arm = world:add { mass = 1, inertia = { 0.001, 0.01, 0.01 }, position = { 0.15, 0, 0 } }
    local finger = world:add { mass = 1e-3, inertia = { 1e-6, 1e-5, 1e-5 }, position = { 0.45, 0, 0 } }
    world:add_joint(tumble.joint.hinge { a = arm, at = { 0, 0, 0 }, axis = { 0, 1, 0 } })
    local knuckle = { a = finger, b = arm, at = { 0.3, 0, 0 }, axis = { 0, 0.6, 0.8 }, damping = 1e4 }
    world:add_joint(tumble.joint[joint](joint == "hinge" and knuckle or { a = finger, b = arm }))
    world:step(0.5 / steps, steps)
    return finger.position
  end
  local welded = tip("dop853", 200, "weld") -- the knuckle gives by torque x time / damping, under 2e-7 rad
  near(tip("radau5", 100, "hinge"), welded, 5e-8, "the finger at a fixed step")
  near(tip("radau5:tolerance=1e-9", 1, "hinge"), welded, 5e-8, "the finger with a tolerance")
end

tests["test a stiff servo that turns a hinge far in one step ends right, or diverges"] = function()
  for _, method in ipairs { "radau5", "implicit_euler", "generalized_alpha:rho=0" } do
    for _, rest in ipairs { 1, 2, 2.75, 3, 4, 6, 20 } do
      local world = tumble.world { integrator = method }
      local wheel = world:add { mass = 1, inertia = { 1, 1, 1 } }
      local hinge = world:add_joint(tumble.joint.hinge { a = wheel, stiffness = 14400, damping = 240, rest = rest })
      local ok, message = pcall(world.step, world, 0.05, 40)
      if ok then near(hinge.value, rest, 1e-6, method .. "'s angle") end
      check(ok or (rest > 2 or method:find "alpha") and message:find "try a smaller step", "%s", tostring(message))
    end
  end
end

tests["test generalized_alpha settles under a stiff servo, whatever the inertia"] = function()
  for _, moment in ipairs { 1e-4, 0.01, 100 } do
    for kind, inertia in pairs { slider = 1, hinge = moment + 0.09 } do
      for _, h in ipairs { 0.02, 0.002 } do
        local world, frequency = tumble.world { integrator = "generalized_alpha" }, 200 * math.pi
        local body = world:add { mass = 1, inertia = { moment, moment, moment }, position = { 0.3, 0, 0 } }
        local servo = { a = body, stiffness = inertia * frequency ^ 2, damping = 2 * inertia * frequency, rest = 0.1 }
        servo.at = kind == "hinge" and { 0, 0, 0 } or nil
        local joint = world:add_joint(tumble.joint[kind](servo))
        world:step(h, 250)
        near(joint.value, 0.1, 1e-8, ("the %s with a moment of %g"):format(kind, moment))
      end
    end
  end
end

-- The rate is 16 cos(t sqrt(0.1)), and each step turns the wheel by about 4 rad.
tests["test a fixed step of a method that could adapt counts a hinge's turns in its stages"] = function()
  for _, method in ipairs { "dop853", "radau5" } do
    local world = tumble.world { integrator = method }
    local wheel = world:add { mass = 1, inertia = { 1, 1, 1 }, body_rates = { 0, 0, 16 } }
    local hinge = world:add_joint(tumble.joint.hinge { a = wheel, stiffness = 0.1 })
    world:step(0.25, 4)
    near(hinge.rate, 16 * math.cos(math.sqrt(0.1)), 2e-3, method .. "'s rate")
  end
end

tests["test a hinge that its damper stops at once has turned by its momentum over the damping"] = function()
  for _, method in ipairs { "radau5", "implicit_euler" } do
    for _, rate in ipairs { 400, 1300, 5000, 1e5 } do
      local world = tumble.world { integrator = method }
      local wheel = world:add { mass = 1, inertia = { 1e-6, 1e-6, 1e-6 }, body_rates = { 0, 0, rate } }
      local hinge = world:add_joint(tumble.joint.hinge { a = wheel, damping = 10 })
      world:step(0.01, 5)
      near(hinge.value, rate * 1e-7, 1e-4 * rate * 1e-7, method .. "'s angle")
    end
  end
end

-- Its hinges are flung so that the head only spins. Newton's method fails from the start of such a step.
tests["test a neck of light, damped links that is flung is stepped as with a tolerance"] = function()
  local function head(method, steps)
    local world, last, spin = tumble.world { integrator = method, gravity = { 0, 0, -9.81 } }, nil, vec(0, 0, 0)
    for k, axis in ipairs { vec(0, 1, 0), vec(1, 0, 0), vec(0, 1, 1) } do
      spin = spin + (k - 2) * 1e4 * axis
      local center = vec(0, 0, k == 3 and 0.1 or 0)
      local link = world:add { mass = 1, inertia = { 1e-7, 1e-7, 1e-7 }, position = center, angular_velocity = spin }
      world:add_joint(tumble.joint.hinge { a = link, b = last, at = { 0, 0, 0 }, axis = axis, damping = 1 })
      last = link
    end
    world:step(0.05 / steps, steps)
    return last.position
  end
  local accurate = head("radau5:tolerance=1e-6", 1)
  near(head("radau5", 2), accurate, 3e-4, "the head under radau5")
  near(head("implicit_euler", 2), accurate, 3e-4, "the head under implicit_euler")
end

-- Its reactions lose the digits by which its moment about the hinge exceeds its own.
tests["test a stiff servo holds a body that is nearly a point"] = function()
  for _, method in ipairs { "generalized_alpha", "radau5", "implicit_euler" } do
    for _, case in ipairs { { 1e-6, 0.02 }, { 1e-8, 0.002 } } do
      local moment, frequency = case[1], 200 * math.pi
      local world, inertia = tumble.world { integrator = method }, moment + 0.09
      local body = world:add { mass = 1, inertia = { moment, moment, moment }, position = { 0.3, 0, 0 } }
      local servo = { stiffness = inertia * frequency ^ 2, damping = 2 * inertia * frequency, rest = 0.1 }
      local hinge = world:add_joint(tumble.joint.hinge(support.with(servo, { a = body, at = { 0, 0, 0 } })))
      world:step(case[2], 250)
      near(hinge.value, 0.1, 1e-8, ("%s's angle with a moment of %g"):format(method, moment))
    end
  end
end

tests["test a tolerance takes no more steps for more stiffness"] = function()
  for _, damping in ipairs { 1e4, 1e8, 1e12 } do
    local world = tumble.world { integrator = { "radau5", tolerance = 1e-8 } }
    local body = world:add { mass = 1, position = { 1, 0, 0 }, velocity = { -1, 0, 0 } }
    world:add_force(function() body:apply_force(-damping * body.position - (damping + 1) * body.velocity) end)
    world:step(1, 3)
    near(body.position.x, math.exp(-3), 1e-8, "the slow mode")
    check(world.accepted_steps + world.rejected_steps < 100, "%d steps", world.accepted_steps)
  end
end

return tests
