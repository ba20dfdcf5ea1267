-- The methods that step through events, against closed forms.
local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local check, near, with = support.check, support.near, support.with
local tests, properties = {}, {}

local G = 9.81

local function falling(method) return tumble.world { integrator = method, gravity = { 0, 0, -G } } end

local function ball(world, fields, law)
  local body = world:add(with({ shape = tumble.shape.sphere { radius = 0.1, mass = 1 } }, fields))
  return body, world:add_contact(tumble.contact.rigid(with(law, { a = body })))
end

local function block(world, fields, friction)
  local body = world:add(with({ shape = tumble.shape.box { size = { 0.4, 0.3, 0.1 }, mass = 2 } }, fields))
  return body, world:add_contact(tumble.contact.rigid { a = body, friction = friction })
end

-- A bar of unit length and mass, hinged at one end, so its moment there is 1/3.
local function bar(world, fields, y)
  local body = world:add { mass = 1, inertia = { 0.001, 1 / 12, 1 / 12 }, position = { 0.5, y or 0, 0 } }
  return world:add_joint(tumble.joint.hinge(with(fields, { a = body, at = { 0, y or 0, 0 }, axis = { 0, 1, 0 } })))
end

properties["rebounds by Newton's law, wherever in a step the impact falls"] = function(method)
  for _, height in ipairs { 0.1031, 0.1065, 0.1099 } do
    local world = tumble.world { integrator = method }
    local body = ball(world, { position = { 0, 0, height }, velocity = { 0, 0, -1 } }, { restitution = 0.6 })
    world:step(0.01, 20)
    near(body.velocity, { 0, 0, 0.6 }, 1e-9, "the velocity")
  end
end

properties["rebounds from a limit with the whole mechanism's inertia"] = function(method)
  for _, armature in ipairs { 0, 0.5 } do
    local world = tumble.world { integrator = method }
    local hinge = bar(world, { upper = 0.1, restitution = 0.5, armature = armature })
    world:assemble { [hinge] = { rate = 2 } }
    world:step(1e-4, 1000)
    near(hinge.rate, -1, 5e-3, "the rate")
  end
end

-- It leaves where gravity no longer bends its path: at 3 cos = 2 + v^2 / (g R).
tests["test under moreau a ball slides down a dome without hopping, and bears on it steadily"] = function()
  for _, dt in ipairs { 1e-3, 5e-5 } do
    local world = falling "moreau"
    local dome = world:add { shape = tumble.shape.sphere { radius = 0.9, mass = 1 } }
    world:add_joint(tumble.joint.weld { a = dome })
    local body, touch = ball(world, { position = { 0, 0, 1 }, velocity = { 1, 0, 0 } }, { b = dome })
    world:step(dt, 20) -- it takes a few steps to settle
    for _ = 1, 50 do
      world:step(dt, math.floor(0.01 / dt + 0.5))
      near(touch.force:norm(), G * (3 * body.position.z - 2) - 1, 50 * dt, "the force")
    end
    world:step(dt, math.floor(0.2 / dt))
    check(#world.events <= 2, "it had %d events", #world.events)
    near(body.velocity.x, math.sqrt(G * ((2 + 1 / G) / 3) ^ 3), dt, "the speed with which it left")
  end
end

tests["test under moreau a bead stays on the inner limit of a turning arm"] = function()
  local world = tumble.world { integrator = "moreau" }
  local arm = world:add { mass = 1, inertia = { 1, 1, 1 } }
  local shaft = world:add_joint(tumble.joint.hinge { a = arm })
  local bead = world:add { mass = 1, inertia = { 1, 1, 1 }, position = { 1, 0, 0 } }
  local it = world:add_joint(tumble.joint.slider { a = bead, b = arm, axis = { 1, 0, 0 }, lower = 0, effort = -9 })
  world:assemble { [shaft] = { rate = 2 } }
  world:step(1e-3, 2000)
  check(#world.events <= 1, "it had %d events", #world.events)
  near(it.value, 0, 1e-5, "the travel")
end

properties["rolls on at five sevenths of a slide"] = function(method)
  local world = falling(method)
  local body = ball(world, { position = { 0, 0, 0.1 }, velocity = { 0.6, 0.8, 0 } }, { friction = 0.3 })
  world:step(1e-3, 300)
  local lost = method == "xpbd" and 300 * 7e-3 ^ 2 / 8 or 0 -- its linear turn takes the share (h w)^2 / 8 of a spin
  near(body.velocity, 5 / 7 * tumble.vec(0.6, 0.8, 0), 1e-9 + lost, "the velocity")
end

properties["stops a block on the round cone, and bears its weight"] = function(method)
  local world = falling(method == "xpbd" and "xpbd:iterations=20" or method)
  local body, touch = block(world, { position = { 0, 0, 0.05 }, velocity = { 0.6, 0.8, 0 } }, 0.3)
  world:step(1e-3, 500)
  local slide = 1 / (2 * 0.3 * G)
  near(body.position, { 0.6 * slide, 0.8 * slide, 0.05 }, 1e-3, "the place of rest")
  near(touch.force, { 0, 0, 2 * G }, 1e-3, "the load")
end

properties["slows a hinge by its friction, with a rotor or without"] = function(method)
  for _, armature in ipairs { 0, 2 / 3 } do
    local world = tumble.world { integrator = method }
    local hinge = bar(world, { friction = 0.5, armature = armature })
    world:assemble { [hinge] = { rate = 0.5 } }
    world:step(2.5e-4, 4400)
    near(hinge.value, 0.25 * (1 / 3 + armature), 1e-3, "the turn")
    near(hinge.rate, 0, 1e-6, "the rate")
  end
end

properties["rests on a limit, and leaves it when pulled"] = function(method)
  local world = falling(method)
  local hinge = bar(world, { upper = 0.2 })
  world:step(1e-3, 500)
  near(hinge.value, 0.2, 3e-3, "the angle on the limit")
  hinge.effort = -20
  world:step(1e-3, 50)
  check(hinge.value < 0.16, "it is still at %g", hinge.value)
end

properties["closes in on a slender leg that hits its limits"] = function(method)
  local function knee(integrator, steps, armature)
    local world = falling(integrator)
    local start = { hip_roll = { value = 0.4 }, hip_pitch = { value = 1.2 }, knee = { value = -0.8 } }
    local joints = world:add_robot({ file = tumble.paths.scripts .. "/examples/leg.urdf", start = start }).joints
    for name, joint in pairs(joints) do
      joint.lower, joint.upper = name == "knee" and -2 or -0.3, name == "knee" and -0.2 or 1.5
      joint.restitution, joint.armature = 0.5, armature
    end
    world:step(0.7 / steps, steps)
    return tumble.vec(joints.hip_roll.value, joints.hip_pitch.value, joints.knee.value)
  end
  for _, armature in ipairs { 0, 0.01 } do
    near(knee(method, 8000, armature), knee("dop853:tolerance=1e-10", 1, armature), 0.01, "the joints")
  end
end

properties["gives the same bits alone and in a crowd"] = function(method)
  local islands = {
    function(world, i) return ball(world, { position = { 0, i, 0.1 + i / 500 } }, { restitution = 0.5 }) end,
    function(world, i) return block(world, { position = { 0, i, 0.05 }, velocity = { i / 20, 0.1, 0 } }, 0.4) end,
    function(world, i) return bar(world, { upper = i / 200, friction = 0.2, restitution = 0.3 }, i).a end,
    function(world, i) return bar(world, { upper = i / 200, friction = 0.2, armature = 0.1 }, i).a end,
  }
  local crowd, members = falling(method), {}
  for i = 1, 36 do
    members[i] = islands[i % 4 + 1](crowd, i)
  end
  crowd:step(0.005, 60)
  for i, member in ipairs(members) do
    local world = falling(method)
    islands[i % 4 + 1](world, i)
    world:step(0.005, 25)
    world:step(0.005, 35)
    check(support.bits(world) == support.bits { member }, "island %d differs", i)
  end
end

properties["is not changed by an empty tick"] = function(method)
  local function bits(ticking)
    local world, last = falling(method == "sequential_impulse" and method .. ":iterations=4" or method), nil
    for k = 1, 5 do
      local link = world:add { mass = 1, inertia = { 0.01, 0.01, 0.01 }, position = { 0.2 * k - 0.1, 0, 1 } }
      world:add_joint(tumble.joint.ball { a = link, b = last, at = { 0.2 * k - 0.2, 0, 1 } })
      last = link
    end
    block(world, { position = { 0, 1, 0.05 }, velocity = { 1, 0, 0 } }, 0.3)
    if ticking then world:every(1 / 64, function() end) end
    world:step(1 / 64, 16)
    return support.bits(world)
  end
  lu.assertEquals(bits(true), bits(false))
end

properties["refuses to step back through friction"] = function(method)
  local world = falling(method)
  bar(world, { friction = 0.1 })
  support.refuses("backward", world.step, world, -0.01)
end

for _, method in ipairs { "moreau", "sequential_impulse", "xpbd" } do
  for name, property in pairs(properties) do
    tests[("test %s %s"):format(method, name)] = function() property(method) end
  end
end

-- However its points share the weight, all are equally far from the axis, so the torque of friction is mu m g R.
tests["test a ring of sixty points stops spinning at Coulomb's rate"] = function()
  local positions, masses, radius, friction, spin = {}, {}, 0.2, 0.3, 3
  for k = 1, 60 do
    positions[k], masses[k] = { radius * math.cos(k * math.pi / 30), radius * math.sin(k * math.pi / 30), 0 }, 1
  end
  for _, method in ipairs { "moreau", "rk4_quat" } do
    local world = falling(method)
    local shape = tumble.shape.points { positions = positions, masses = masses }
    local ring = world:add { shape = shape, angular_velocity = { 0, 0, spin } }
    local touch = world:add_contact(tumble.contact.rigid { a = ring, friction = friction })
    world:step(0.005, 20)
    near(ring.angular_velocity, { 0, 0, spin - 0.1 * friction * G / radius }, 1e-8, method .. "'s spin")
    world:step(0.005, 30)
    near(ring.angular_velocity, nil, 1e-9, method .. "'s last spin")
    near(touch.force, { 0, 0, 60 * G }, 1e-6, method .. "'s load")
  end
end

-- A tree of hinges and sliders, with any mix of limits, friction and rotors. Its last joint has no play.
local function random_tree(world, seed, last_restitution)
  math.randomseed(seed)
  local function spread(size) return size * (2 * math.random() - 1) end
  local function vector(size) return { spread(size), spread(size), spread(size) } end
  local function sometimes(number) return math.random() < 0.6 and number or nil end
  local links, joints, rates = {}, {}, {}
  for k = 1, 7 do
    links[k] = world:add { mass = 1 + spread(0.9), inertia = { 0.02, 0.03, 0.04 }, position = vector(0.5) }
    joints[k] = world:add_joint(tumble.joint[math.random() < 0.7 and "hinge" or "slider"] {
      a = links[k],
      b = k > 1 and links[math.random(k - 1)] or nil,
      at = vector(0.5),
      axis = vector(1),
      lower = k == 7 and 0 or sometimes(-0.2 * math.random()),
      upper = k == 7 and 0 or sometimes(0.2 * math.random()),
      friction = k < 7 and sometimes(3 * math.random()) or nil,
      armature = sometimes(0.1 * math.random()),
      restitution = k == 7 and last_restitution or 0,
    })
    rates[joints[k]] = { rate = k < 7 and spread(2) or 0 }
  end
  world:assemble(rates)
  return joints
end

-- Any restitution on a limit that touches sends the whole mechanism to the general solver.
tests["test moreau's locked joints solve the same problem as Delassus' matrix"] = function()
  for seed = 1, 30 do
    local locked, general = falling "moreau", falling "moreau"
    local joints, others = random_tree(locked, seed, 0), random_tree(general, seed, 1e-300)
    for _, world in ipairs { locked, general } do
      world:step(seed % 3 == 0 and 0.01 or 0.002, 100)
    end
    for k, joint in ipairs(joints) do
      near(joint.value, others[k].value, 1e-8, ("the value of joint %d of tree %d"):format(k, seed))
      near(joint.rate, others[k].rate, 1e-7, ("the rate of joint %d of tree %d"):format(k, seed))
    end
  end
end

tests["test moreau gives a tree the same bits among others that stick at other times"] = function()
  local function arm(world, i)
    local last
    for k = 1, 3 do
      local link = world:add { mass = 1, inertia = { 0.01, 0.02, 0.02 }, position = { 0.4 * k - 0.2, i, 0 } }
      local at, axis = { 0.4 * k - 0.4, i, 0 }, { 0, 1, k - 1 }
      world:add_joint(tumble.joint.hinge { a = link, b = last, at = at, axis = axis, upper = i / 40, friction = i / 3 })
      last = link
    end
    return last
  end
  local crowd, tips = falling "moreau", {}
  for i = 1, 17 do
    tips[i] = arm(crowd, i)
  end
  crowd:step(0.01, 80)
  for i, tip in ipairs(tips) do
    local world = falling "moreau"
    local own = arm(world, i)
    world:step(0.01, 80)
    check(support.bits { own } == support.bits { tip }, "arm %d differs", i)
  end
end

tests["test under moreau a joint whose friction just bears its load stays, and has no event"] = function()
  local world = falling "moreau"
  local hinge = bar(world, { friction = G / 2 })
  world:step(1e-3, 1000)
  near(hinge.value, 0, 1e-12, "the angle")
  lu.assertEquals(#world.events, 0)
end

tests["test moreau counts a joint's whole turns on its way to a far limit"] = function()
  local world = tumble.world { integrator = "moreau" }
  local wheel = world:add { mass = 1, inertia = { 1, 1, 1 } }
  local hinge = world:add_joint(tumble.joint.hinge { a = wheel, upper = 20 })
  world:assemble { [hinge] = { rate = 10 } }
  world:step(1e-3, 3000)
  near(hinge.value, 20, 0.01, "the angle")
  near(hinge.rate, 0, 1e-12, "the rate")
end

tests["test split impulses lift a body out of overlap, and give it no speed"] = function()
  local world = tumble.world { integrator = "sequential_impulse:erp=0.25" }
  local body = ball(world, { position = { 0, 0, 0.101 }, velocity = { 0, 0, -1 } }, {})
  world:step(0.01, 4)
  near(body.position.z, 0.1 - 0.009 * 0.75 ^ 3, 1e-14, "the height")
  near(body.velocity, nil, 1e-14, "the velocity")
end

tests["test theta shares moreau's step between the old and the new velocity"] = function()
  for _, theta in ipairs { 0.5, 0.75, 1 } do
    local world = falling { "moreau", theta = theta }
    local body = world:add { mass = 1 }
    world:step(0.1)
    near(body.position.z, -theta * G * 0.01, 1e-16, "the fall")
  end
end

tests["test moreau's gaps fall with the square of the step"] = function()
  local function gap(steps)
    local world = falling "moreau"
    bar(world, {})
    world:step(0.4 / steps, steps)
    return world.gap
  end
  near(math.log(gap(100) / gap(400), 4), 2, 0.1, "the order")
end

return tests
