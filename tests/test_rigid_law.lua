-- The rigid law of contact: impacts, sticking, sliding and lifting off, and where it has no answer.
local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local check, near, with, rigid, vec = support.check, support.near, support.with, tumble.contact.rigid, tumble.vec
local tests = {}

local ACCURATE, G = "dop853:tolerance=1e-12", 9.81

local function falling(method, planar)
  return tumble.world { integrator = method, planar = planar, gravity = planar and { 0, -G } or { 0, 0, -G } }
end

local function ball(world, fields)
  return world:add(with({ shape = tumble.shape.sphere { radius = 0.1, mass = 1 } }, fields))
end

local function brick(world, fields)
  local shape = tumble.shape.box { size = { 0.4, 0.3, 0.1 }, mass = 2 }
  return world:add(with({ shape = shape, position = { 0, 0, 0.05 } }, fields))
end

local function first_time(world, kind)
  for _, event in ipairs(world.events) do
    if event.kind == kind then return event.time end
  end
end

-- Without friction it swings round the edge, and leaves at 3 cos = 2 + v^2 / (g r).
tests["test a ball that slides over a table's edge, or a capsule's end, costs a method no order"] = function()
  local supports = {
    { shape = tumble.shape.box { size = { 1, 1, 0.2 }, mass = 1 }, radius = 0.1 },
    { shape = tumble.shape.capsule { radius = 0.1, height = 1, mass = 1 }, radius = 0.2, turn = math.pi / 2 },
  }
  for _, it in ipairs(supports) do
    for _, method in ipairs { "rk4_quat", "radau5" } do
      local world = falling(method)
      local under = world:add { shape = it.shape, orientation = tumble.quat.exp(vec(0, it.turn or 0, 0)) }
      world:add_joint(tumble.joint.weld { a = under })
      local body = ball(world, { position = { 0.4123, 0, 0.2 }, velocity = { 0.5, 0, 0 } })
      world:add_contact(rigid { a = body, b = under })
      world:step(0.002, 300)
      local cosine = (2 + 0.25 / (G * it.radius)) / 3
      near(body.velocity.x, math.sqrt(G * it.radius * cosine ^ 3), 1e-8, "the speed under " .. method)
      lu.assertEquals(#world.events, 1)
    end
  end
end

tests["test a fast ball rolls off a rough table at once, under an implicit method too"] = function()
  local world = falling "radau5"
  local top = world:add { shape = tumble.shape.box { size = { 1, 1, 0.2 }, mass = 1 } }
  world:add_joint(tumble.joint.weld { a = top })
  local body = ball(world, { position = { 0.4123, 0, 0.2 }, velocity = { 1.5, 0, 0 }, angular_velocity = { 0, 15, 0 } })
  world:add_contact(rigid { a = body, b = top, friction = 0.5 })
  world:step(0.01, 50)
  near(body.velocity, { 1.5, 0, -G * (0.5 - 0.0877 / 1.5) }, 1e-10, "the velocity")
end

tests["test a brick on four corners holds until the whole of its friction is used"] = function()
  for _, method in ipairs { "rk4_quat", "gauss4", ACCURATE } do
    local world, along = falling(method), vec(0.6, 0.8, 0)
    local body = brick(world)
    world:add_contact(rigid { a = body, friction = 0.4 })
    world:add_force(function(t) body:apply_force(2 * G * t * along) end)
    world:step(0.03, 20)
    near(first_time(world, "slip"), 0.4, 1e-8, method .. "'s time of slipping")
    near(body.position, vec(0, 0, 0.05) + G * 0.2 ^ 3 / 6 * along, 1e-9, method .. "'s place")
  end
end

tests["test a brick that is pushed high up tips where its weight no longer holds it down"] = function()
  local world = falling(ACCURATE)
  local body = world:add { shape = tumble.shape.box { size = { 0.2, 0.3, 1 }, mass = 2 }, position = { 0, 0, 0.5 } }
  world:add_contact(rigid { a = body, friction = 0.9 })
  world:add_force(function(t) body:apply_force { 2 * G * t, 0, 0 } end)
  world:step(0.3)
  near(first_time(world, "release"), 0.2, 1e-8, "the time of tipping")
  lu.assertNil(first_time(world, "slip"))
end

tests["test a ball leaves a sphere at the angle of the closed form"] = function()
  local world = falling(ACCURATE)
  local dome = world:add { shape = tumble.shape.sphere { radius = 0.9, mass = 1 } }
  world:add_joint(tumble.joint.weld { a = dome })
  local body = ball(world, { position = { math.sin(0.1), 0, math.cos(0.1) } })
  world:add_contact(rigid { a = body, b = dome })
  local height
  world:run {
    duration = 2,
    dt = 0.05,
    observe = function()
      local left = first_time(world, "release")
      if not left then return end
      local since = world.time - left
      height = body.position.z - since * body.velocity.z - G * since ^ 2 / 2
      return false
    end,
  }
  near(height, 2 / 3 * math.cos(0.1), 1e-8, "the height at which it leaves")
end

tests["test a slip that turns as it ends comes to rest, at the same place at any tolerance"] = function()
  local function rest(method, steps)
    local world = falling(method)
    local tilt = tumble.quat.axis_angle({ 0, 1, 0 }, 0.2)
    local body = brick(world, { position = tilt * vec(0, 0, 0.05), orientation = tilt, velocity = { 0, 1, 0 } })
    world:add_contact(rigid { a = body, friction = 0.5, plane = { normal = tilt * vec(0, 0, 1) } })
    world:step(1 / steps, steps)
    near(body.velocity, nil, 1e-14, method .. "'s speed")
    return body.position.y, first_time(world, "stick")
  end
  -- With k the ratio of friction to the pull downhill a, it goes 2 k / (a (4 k^2 - 1)) across, in k / (a (k^2 - 1)).
  local pull, k = G * math.sin(0.2), 0.5 / math.tan(0.2)
  local way = 2 * k / (pull * (4 * k ^ 2 - 1))
  local across, time = rest(ACCURATE, 1)
  near(across, way, 1e-9, "the way across")
  near(time, k / (pull * (k ^ 2 - 1)), 1e-5, "the time")
  -- The speed across ends as the power k / (k - 1) of the time left, which bounds the order of any fixed step.
  local coarse, fine = rest("rk4_quat", 500) - way, rest("rk4_quat", 2000) - way
  near(math.log(coarse / fine, 4), 1 + k / (k - 1), 0.05, "RK4's order")
end

-- Near the flat pose the lowest point of its rim races round, far faster than a step.
tests["test a cylinder that wobbles to rest on its face gains no energy"] = function()
  for _, spin in ipairs { 0.3, 1, 3 } do
    local world, tilt = falling "rk4_quat", 0.02
    local body = world:add {
      shape = tumble.shape.cylinder { radius = 0.2, height = 0.1, mass = 1 },
      position = { 0, 0, 0.2 * math.sin(tilt) + 0.05 * math.cos(tilt) },
      orientation = tumble.quat.axis_angle({ 1, 0, 0 }, tilt),
      body_rates = { 0, 0.01 * spin, spin },
    }
    world:add_contact(rigid { a = body, friction = 0.3 })
    for _ = 1, 150 do
      local before = world:energy()
      world:step(0.002)
      check(world:energy() < before + 1e-5, "it gains %g at %g", world:energy() - before, world.time)
    end
  end
end

-- At such a step the block lands askew, and its four corners come to the end of one slip together.
tests["test a block that is stirred comes to rest at a long step"] = function()
  for seed = 1, support.sanitized and 3 or 12 do
    math.randomseed(seed)
    local world, tilt = falling "semi_implicit_quat", tumble.quat.exp { 0, 0.18, 0 }
    local body = world:add {
      shape = tumble.shape.box { size = { 0.2, 0.3, 0.8 }, mass = 2 },
      position = vec(0.1, 0, 0) + tilt * vec(-0.1, 0, 0.4),
      orientation = tilt,
      body_rates = 1e-3 * vec(math.random(), math.random(), math.random()),
    }
    world:add_contact(rigid { a = body, friction = 0.8 })
    world:step(0.06 + 0.002 * seed, 100)
    near(body.velocity, nil, 1e-9, "the speed of block " .. seed)
    check(world.evaluations < 1e4, "block %d takes %d evaluations", seed, world.evaluations)
  end
end

tests["test a stiff contact is not leapt by a long step under a tolerance"] = function()
  local world = tumble.world { integrator = ACCURATE }
  local moving, still = ball(world, { position = { -3, 0, 0 }, velocity = { 2, 0, 0 } }), ball(world)
  world:add_contact(tumble.contact.compliant { a = moving, b = still, stiffness = 1e9 })
  world:step(10)
  near(still.velocity, { 2, 0, 0 }, 1e-8, "the velocity that it has taken over")
end

-- Each shape turns about y from level, so a far point reaches (length sin + thickness cos) below its centre.
tests["test a body that turns far in a step does not pass through a plane"] = function()
  local shapes = {
    [tumble.shape.box { size = { 2, 0.3, 0.2 }, mass = 1 }] = math.asin(0.95 / math.sqrt(1.01)) - math.atan(0.1),
    [tumble.shape.cylinder { radius = 1, height = 0.2, mass = 1 }] = math.asin(0.95 / math.sqrt(1.01)) - math.atan(0.1),
    [tumble.shape.ellipsoid { radii = { 1, 0.3, 0.1 }, mass = 1 }] = math.asin(math.sqrt((0.95 ^ 2 - 0.01) / 0.99)),
  }
  for shape, angle in pairs(shapes) do
    for _, turn in ipairs { 1, 2, 3, math.pi, 4, 2 * math.pi, 10, 100 } do
      for _, start in ipairs { -0.9, -0.1, 0.05, 0.8 } do
        local world = tumble.world { integrator = "exact_free" }
        local fields = { shape = shape, position = { 0, 0, 0.95 }, body_rates = { 0, turn, 0 } }
        fields.orientation = tumble.quat.exp { 0, start, 0 }
        world:add_contact(rigid { a = world:add(fields), restitution = 1 })
        world:step(1, 3)
        near(first_time(world, "impact"), (angle - start) / turn, 1e-10, ("the impact at a turn of %g"):format(turn))
      end
    end
  end
end

tests["test a disc rolls in a planar world with two thirds of the pull"] = function()
  for _, method in ipairs { "rk4_quat", "rattle" } do
    local world, normal = falling(method, true), vec(math.sin(0.3), math.cos(0.3), 0)
    local shape = tumble.shape.cylinder { radius = 0.2, height = 0.1, mass = 1 }
    local body = world:add { shape = shape, position = 0.2 * normal }
    world:add_contact(rigid { a = body, friction = 0.5, plane = { normal = normal } })
    world:step(0.01, 100)
    near(body.velocity:norm(), 2 / 3 * G * math.sin(0.3), 1e-10, method .. "'s speed")
  end
end

tests["test a pivoted body leans on a wall with the force of statics"] = function()
  local world = falling "rk4_quat"
  local body = ball(world, { pivot = { point = { -0.6, 0, -0.8 }, at = { 0, 0, 0 } } })
  local wall = world:add_contact(rigid { a = body, plane = { point = { 0.7, 0, 0 }, normal = { -1, 0, 0 } } })
  world:step(0.01, 20)
  near(wall.force, { -G * 0.6 / 0.8, 0, 0 }, 1e-12, "the wall's force")
  near(body.position, { 0.6, 0, 0.8 }, 1e-14, "its place")
end

tests["test Painleve's rod is refused by name, and the world stays as it was"] = function()
  local world = falling "rk4_quat"
  -- A slender rod at 63 degrees, whose foot slides ahead of it with a friction above 4 / 3, has no solution.
  local angle = math.atan(2)
  local shape = tumble.shape.capsule { radius = 1e-3, height = 2, mass = 1 }
  local orientation = tumble.quat.axis_angle({ 0, 1, 0 }, math.pi / 2 - angle)
  local position = { math.cos(angle), 0, math.sin(angle) + 1e-3 }
  local rod = world:add { shape = shape, position = position, orientation = orientation, velocity = { -1, 0, 0 } }
  world:add_contact(rigid { a = rod, friction = 2, name = "foot" })
  local before = support.bits(world)
  lu.assertStrContains(support.refuses("Painleve", world.step, world, 0.01), "foot")
  lu.assertEquals(support.bits(world), before)
end

tests["test a ball that falls into a groove bears on both sides"] = function()
  local world, sin, cos = falling(ACCURATE), math.sin(0.05), math.cos(0.05)
  local body, sides = ball(world, { position = { 0.002, 0, 0.1 / sin + 0.3 } }), {}
  for i, sign in ipairs { 1, -1 } do
    sides[i] = world:add_contact(rigid { a = body, restitution = 0.3, plane = { normal = { sign * cos, 0, sin } } })
  end
  world:step(3)
  near(body.position, { 0, 0, 0.1 / sin }, 1e-9, "where it rests")
  near(sides[1].force:norm(), G / 2 / sin, 1e-8, "the force of a side")
end

tests["test a bouncing ball is wedged by a steep groove, under moreau too"] = function()
  for method, allowed in pairs { rk4_quat = 1e-9, moreau = 0.03 } do
    local world = falling(method)
    local body = ball(world, { position = { 0, 0, 1.5 }, velocity = { 0, 0.5, 0 } })
    for _, sign in ipairs { 1, -1 } do
      world:add_contact(rigid { a = body, friction = 0.3, restitution = 0.5, plane = { normal = { sign, 0, 0.2 } } })
    end
    world:step(0.005, 600)
    near(body.position.z, 0.1 * math.sqrt(26), allowed, method .. "'s height")
  end
end

tests["test a thrown brick comes to rest on a face under every kind of method"] = function()
  for _, method in ipairs {
    "semi_implicit_quat",
    "rk4_matrix",
    "splitting2",
    "rattle",
    "dopri5:tolerance=1e-8",
    "moreau",
  } do
    local world = falling(method)
    local orientation = tumble.quat.axis_angle({ 1, 2, 0.5 }, 0.4)
    local body = brick(world, { position = { 0, 0, 0.3 }, orientation = orientation, velocity = { 1, 0.3, 0 } })
    world:add_contact(rigid { a = body, friction = 0.6, restitution = 0.3 })
    world:step(0.002, 750)
    local allowed = method == "moreau" and 5e-3 or 1e-9
    near(body.position.z, 0.05, allowed, method .. "'s height")
    check(body.velocity:norm() < 1e-9, "under %s it still moves at %g", method, body.velocity:norm())
  end
end

tests["test a body's bits don't depend on a neighbour in the same batch"] = function()
  local function bits(neighbours)
    local world = falling "moreau"
    for k = 0, neighbours do
      local body =
        brick(world, { position = { 0, k, 0.06 + 0.01 * k }, velocity = { 1, 0, 0 }, body_rates = { 0, 0, 3 } })
      world:add_contact(rigid { a = body, friction = 0.3 })
    end
    world:step(0.002, 100)
    return support.bits { world.bodies[1] }
  end
  lu.assertEquals(bits(11), bits(0))
end

local function between(low, high) return low + (high - low) * math.random() end

-- Balls on hinges with limits and friction, dropped on a slope. Their slips are slow and turn, and often seem to end.
local function random_chain(method)
  local world, balls = falling(method), {}
  for k = 1, math.random(2, 5) do
    balls[k] = ball(world, { position = { 0.3 * k, 0, 0.3 } })
    local axis = { between(-1, 1), between(-1, 1), between(-1, 1) }
    local hinge = { a = balls[k], b = balls[k - 1], at = { 0.3 * k - 0.15, 0, 0.3 }, axis = axis }
    hinge.lower, hinge.upper, hinge.friction = between(-1, 0), between(0, 1), between(0, 1)
    if k > 1 then world:add_joint(tumble.joint.hinge(hinge)) end
  end
  local normal = { between(-0.1, 0.1), between(-0.1, 0.1), 1 }
  world:add_contact(rigid { a = balls, friction = between(0.1, 0.8), plane = { normal = normal } })
  return world
end

tests["test random chains that fall on a slope keep their bounds and gain no energy, in bounded work"] = function()
  for seed = 1, support.sanitized and 3 or 20 do
    math.randomseed(seed)
    local world = random_chain "rk4_quat"
    for _ = 1, 20 do
      local before = world:energy()
      world:step(0.002, 25)
      check(world:energy() < before + 1e-4, "chain %d gains %g", seed, world:energy() - before)
      check(world.penetration < 1e-8, "chain %d sinks by %g", seed, world.penetration)
      for _, hinge in ipairs(world.joints) do
        check(hinge.value > hinge.lower - 1e-8 and hinge.value < hinge.upper + 1e-8, "chain %d leaves a limit", seed)
      end
    end
    check(world.evaluations < 100 * 500, "chain %d takes %d evaluations", seed, world.evaluations)
  end
end

tests["test a chain's bits on the ground don't depend on how steps are split into calls"] = function()
  local function bits(seed, count)
    math.randomseed(seed)
    local world = random_chain "rk4_quat"
    for _ = 1, 500 // count do
      world:step(0.002, count)
    end
    return support.bits(world)
  end
  for seed = 6, 7 do
    lu.assertEquals(bits(seed, 1), bits(seed, 25))
  end
end

return tests
