-- Limits, dry friction and saturating motors, against closed forms and conservation laws.
local compile = require "compile"
local linkages = require "linkages"
local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local check, near, with, joint = support.check, support.near, support.with, tumble.joint
local tests = {}

local ACCURATE, G = "dop853:tolerance=1e-12", 9.81

local function slider(method, fields)
  local world = tumble.world { integrator = method }
  return world, world:add_joint(joint.slider(with({ a = world:add { mass = 1, inertia = { 1, 1, 1 } } }, fields)))
end

local function times_of(world, kind)
  local times = {}
  for _, event in ipairs(world.events) do
    if event.kind == kind then table.insert(times, event.time) end
  end
  return times
end

-- A unit mass on a unit spring, whose each half swing is about a centre that lies `friction` back.
local COULOMB = { stiffness = 1, rest = 7.5, friction = 1 }

tests["test Coulomb's oscillator turns at each half period, and sticks within its dead band"] = function()
  local world, it = slider(ACCURATE, COULOMB)
  world:step(20)
  near(it.value, 8, 1e-11, "the place of rest") -- 0, 13, 4, 9, 8
  for i, time in ipairs(times_of(world, "slip")) do
    near(time, i * math.pi, 1e-10, "reversal " .. i)
  end
  lu.assertEquals(#times_of(world, "slip"), 3)
  near(times_of(world, "stick")[1], 4 * math.pi, 1e-10, "the time of sticking")
  local rest = it.value
  world:step(0.01, 1000)
  near(it.value, rest, 1e-15, "the creep")
end

tests["test a stuck joint lets go when a growing force reaches its friction"] = function()
  local world, it = slider("rk4_quat", { friction = 0.7 })
  world:add_force(function(t) it.a:apply_force { 0, 0, t } end)
  world:step(0.3, 5)
  near(times_of(world, "slip")[1], 0.7, 1e-9, "the time of slipping")
  near(it.value, 0.8 ^ 3 / 6, 1e-12, "the travel")
end

tests["test a limit lets go when the force on it turns"] = function()
  local world, it = slider("rk4_quat", { lower = 0 })
  world:add_force(function(t) it.a:apply_force { 0, 0, t - 1 } end)
  world:step(0.3, 5)
  near(times_of(world, "release")[1], 1, 1e-9, "the time of release")
  near(it.value, 0.5 ^ 3 / 6, 1e-12, "the travel")
  lu.assertEquals(times_of(world, "impact"), {})
end

-- Each swell of the load passes the friction, or lifts the weight, for the same while. Between them nothing moves, so
-- the method's error would allow any step.
tests["test a tolerance misses no slip or release, however long the world's step"] = function()
  for _, method in ipairs { "dop853:tolerance=1e-8", "radau5:tolerance=1e-8" } do
    for kind, fields in pairs { slip = { friction = 1 }, release = { lower = 0, effort = -1 } } do
      local world, it = slider(method, fields)
      world:step(50)
      world:add_force(function(t) it:apply_effort(0.51 - 0.51 * math.cos(t - 50)) end)
      world:step(40)
      local times = times_of(world, kind)
      lu.assertEquals(#times, 6)
      near(times[6], 50 + 10 * math.pi + math.acos(-0.49 / 0.51), 1e-7, "the last " .. kind .. " under " .. method)
    end
  end
end

tests["test a tolerance misses no brief saturation"] = function()
  local world, it = slider("dop853:tolerance=1e-6", { kp = 1, max_effort = 1 })
  world:assemble { [it] = { rate = 1.01 } }
  world:step(20)
  lu.assertEquals(#times_of(world, "saturate"), 6)
end

tests["test bounces on a limit end at Zeno's time"] = function()
  for _, method in ipairs { "rk4_quat", "rattle", "splitting2", ACCURATE } do
    local world, it = slider(method, { effort = 2, upper = 1, restitution = 0.6 })
    world:step(0.25, 20)
    local impacts = times_of(world, "impact")
    near(impacts[#impacts], 1.6 / 0.4, 1e-4, method .. "'s last bounce")
    near(it.value, 1, 1e-12, method .. "'s place of rest")
    near(it.rate, 0, 1e-12, method .. "'s rate")
  end
end

-- Each order is seen between n and 4 n steps, in the worst of three runs, since an event's place in its step matters.
for _, record in ipairs(support.shipped "integrators") do
  tests[("test %s keeps its order on a pendulum that sticks, slips and bounces"):format(record.name)] = function()
    local function angle(method, steps)
      local world = linkages.world(method)
      local hinge = linkages.bars(world, { { 0, 0, 0 }, { 1, 0, 0 } }, { 0, 1, 0 })
      hinge.friction, hinge.upper, hinge.restitution = 0.4, 2, 0.7
      world:step(1.2 / steps, steps)
      return hinge.value
    end
    local truth, order = angle(ACCURATE, 1), math.min(record.order, 4)
    local function worst(n)
      local largest = 0
      for _, steps in ipairs { n, n + n // 11, n + n // 5 } do
        largest = math.max(largest, math.abs(angle(record.name, steps) - truth))
      end
      return largest
    end
    local n = order == 1 and (support.sanitized and 100 or 300) or 60
    local coarse, fine = worst(n), worst(8 * n)
    check(fine < 1e-9 or math.log(coarse / fine, 8) > order - 0.5, "the error goes from %g to %g", coarse, fine)
  end
end

tests["test a pendulum with friction rises to where its work has used up its energy"] = function()
  local world = linkages.world(ACCURATE)
  local hinge = linkages.bars(world, { { 0, 0, 0 }, { 1, 0, 0 } }, { 0, 1, 0 })
  hinge.friction = G / 2 * math.sin(2) / 2 -- so that G / 2 sin(angle) = friction angle at 2
  world:step(3)
  near(hinge.value, 2, 1e-10, "the angle at which it sticks") -- since G / 2 |cos 2| is below the friction
end

local function chain(method, fields)
  local world = tumble.world { integrator = method, gravity = { 0, 0, -G } }
  local last
  for k = 0, 3 do
    local link = world:add { mass = 1, inertia = { 0.002, 0.008, 0.009 }, position = { 0.3 * k + 0.15, 0, 0 } }
    local axis = k % 2 == 0 and { 0, 1, 0 } or { 0, 0.6, 0.8 }
    world:add_joint(joint.hinge(with({ a = link, b = last, at = { 0.3 * k, 0, 0 }, axis = axis }, fields)))
    last = link
  end
  return world
end

tests["test elastic limits keep an arm's energy and its joints in range"] = function()
  local world = chain(ACCURATE, { lower = -0.4, upper = 0.4, restitution = 1, armature = 0.02 })
  for _ = 1, support.sanitized and 10 or 40 do
    world:step(0.05)
    for _, hinge in ipairs(world.joints) do
      check(math.abs(hinge.value) <= 0.4 + 1e-12, "a hinge is at %.15g", hinge.value)
    end
  end
  check(#world.events > 1, "it met its limits %d times", #world.events)
  near(world:energy(), 0, 1e-8, "the energy")
end

tests["test limits that are never met change no bit"] = function()
  local free, limited = chain("rk4_quat", {}), chain("rk4_quat", { lower = -99, upper = 99 })
  free:step(0.01, 50)
  limited:step(0.01, 50)
  lu.assertEquals(support.bits(limited), support.bits(free))
end

tests["test events don't depend on how steps are split into calls"] = function()
  for _, method in ipairs { "rk4_quat", "rattle", "moreau" } do
    local fields = { lower = -0.4, upper = 0.4, friction = 0.3, armature = 0.02, restitution = 0.3 }
    local whole, split = chain(method, fields), chain(method, fields)
    whole:step(0.01, 60)
    for _ = 1, 60 do
      split:step(0.01)
    end
    lu.assertEquals(support.bits(split), support.bits(whole))
    lu.assertEquals(split.events, whole.events)
  end
end

tests["test an empty tick makes no event"] = function()
  for _, method in ipairs { "euler_quat", "rk4_quat", "rk4_quat:storage=float32" } do
    local fields = { lower = -0.4, upper = 0.4, friction = 0.3, armature = 0.02 }
    local plain, ticking = chain(method, fields), chain(method, fields)
    ticking:every(1 / 256, function() end)
    plain:step(1 / 256, 128)
    ticking:step(1 / 256, 128)
    lu.assertEquals({ method, #ticking.events }, { method, #plain.events })
  end
end

tests["test an impact on a limit passes through the other joints, whose friction takes no part"] = function()
  local world, first = slider(ACCURATE, { upper = 1, restitution = 0.5 })
  local body = world:add { mass = 3, inertia = { 1, 1, 1 }, position = { 1, 0, 0 } }
  local second = world:add_joint(joint.slider { a = body, b = first.a, friction = 0.75 })
  world:assemble { [first] = { rate = 2 } }
  world:step(0.5 + 1e-9)
  near(first.rate, -1, 1e-8, "the rebound")
  near(body.velocity.z, 2, 1e-8, "the speed of the body that it carried")
  -- They slip at 3, which friction wears down by 0.75 (1 + 1 / 3) in each unit of time.
  first.upper = nil
  world:step(4)
  near(times_of(world, "stick")[1], 3.5, 1e-8, "the time of sticking")
  near(second.value, 4.5, 1e-8, "the slip")
  near(first.rate, 1.25, 1e-10, "their common speed")
end

tests["test a tiny swing far from the origin meets its limit on time"] = function()
  local world = tumble.world {}
  local body = world:add { mass = 1, inertia = { 1e-12, 1e-12, 1e-12 }, position = { 0, 0, 10 } }
  world:add_joint(joint.slider { a = body, stiffness = 1, rest = -1e-5, lower = -1e-5, restitution = 1 })
  world:step(0.01, 3000)
  local impacts = times_of(world, "impact")
  lu.assertEquals(#impacts, 10)
  near(impacts[10], 9.5 * math.pi, 1e-6, "the time of the last")
  check(world.evaluations < 5 * 3000, "it took %d evaluations", world.evaluations)
end

tests["test a joint that would start beyond a limit is refused until it is assembled within"] = function()
  local world, it = slider("rk4_quat", { name = "ram", lower = 0.2, upper = 1, effort = -1 })
  lu.assertStrContains(support.refuses("beyond its limit of 0.2", world.step, world, 0.01), "ram")
  world:assemble { [it] = { value = 1.5 } }
  support.refuses("beyond its limit of 1", world.step, world, 0.01)
  world:assemble { [it] = { value = 0.7 } }
  world:step(0.01, 150)
  near(times_of(world, "impact")[1], 1, 1e-12, "the time of the impact")
end

tests["test equal limits lock a joint"] = function()
  local world, it = slider("rk4_quat", { lower = 0, upper = 0, restitution = 0.5 })
  it.a.velocity = { 0, 0, 1 }
  world:add_force(function(t) it.a:apply_force { 0, 0, math.sin(5 * t) } end)
  world:step(0.01, 300)
  near(it.value, 0, 1e-13, "the travel")
end

tests["test a limit holds a loop, and its reaction does no work"] = function()
  local world = linkages.world(ACCURATE)
  local crank = linkages.bars(world, { { 0, 0, 0 }, { 1, 0, 0 }, { 1, 0, -2 }, { 0, 0, -2 } }, { 0, 1, 0 }, true)
  crank.upper = 0.5
  world:step(1)
  -- The parallelogram's three unit bars weigh as 2 at the crank's tip.
  near(crank.value, 0.5, 1e-12, "the angle")
  near(world:energy(), -3 * G - 2 * G * math.sin(0.5), 1e-9, "the energy at rest")
end

tests["test a motor leaves and enters its bound where its law does"] = function()
  local world, it = slider("rk4_quat", { kp = 4, target = 3, max_effort = 2 })
  world:step(0.002, 1200)
  -- It gives 2 up to 2.5, which it reaches at sqrt 2.5, swings through to 3.5 at the frequency 2, and brakes with 2.
  local speed = math.sqrt(10)
  local across = math.asin(0.5 / math.sqrt(0.25 + 10 / 4))
  local braking = 2.4 - math.sqrt(2.5) - across
  near(times_of(world, "unsaturate")[1], math.sqrt(2.5), 1e-10, "the time of leaving")
  near(times_of(world, "saturate")[1], math.sqrt(2.5) + across, 1e-10, "the time of entering")
  near(it.value, 3.5 + speed * braking - braking ^ 2, 1e-10, "the travel")
end

-- Its travel moves the mass 1 and turns the moment 1, so an effort of 3 less the friction accelerates it at 1.
tests["test a plugin's joint takes limits and friction"] = function()
  tumble.load(compile("screw.so", "plugins/screw.c"))
  local world = tumble.world {}
  local nut = world:add { mass = 1, inertia = { 1, 1, 1 } }
  local screw = world:add_joint(joint.screw { a = nut, effort = 3, friction = 1, upper = 0.5, restitution = 0.5 })
  world:step(0.005, 220)
  near(times_of(world, "impact")[1], 1, 1e-9, "the time of the impact")
  near(screw.value, 0.5 - 0.5 * 0.1 + 0.1 ^ 2, 1e-9, "the travel after it")
end

-- The cart's own acceleration vanishes as it lets go, while the load that slides across it has a large one.
for name, case in pairs { release = { { lower = 0 }, 1 }, slip = { { friction = 0.5 }, 1.5 } } do
  tests["test a joint's " .. name .. " comes on time beside another that slides"] = function()
    local world, it = slider("rk4_quat", case[1])
    local load = world:add { mass = 1, inertia = { 1, 1, 1 } }
    world:add_joint(joint.slider { a = load, b = it.a, axis = { 1, 0, 0 }, friction = 1e5, effort = 2e5 })
    world:add_force(function(t) it.a:apply_force { 0, 0, name == "slip" and t / 3 or t - 1 } end)
    world:step(0.07, 30)
    near(world.events[#world.events].time, case[2], 1e-7, "the time of letting go")
    near(it.value, (2.1 - case[2]) ^ 3 / (name == "slip" and 36 or 12), 1e-10, "the travel")
  end
end

-- A crank of radius 0.3 on a rod of length 1, at its outer dead centre.
local function engine(method, rate, effort, fields)
  local world = tumble.world { integrator = method }
  local crank = world:add { mass = 1, inertia = { 1, 1, 1 } }
  local piston = world:add { mass = 1, inertia = { 1, 1, 1 }, position = { 1.3, 0, 0 } }
  local shaft = world:add_joint(joint.hinge { a = crank, effort = effort })
  local stroke = world:add_joint(joint.slider(with({ a = piston, axis = { 1, 0, 0 } }, fields)))
  world:add_joint(joint.rod { a = crank, a_point = { 0.3, 0, 0 }, b = piston })
  world:assemble { [shaft] = { rate = rate } }
  return world, shaft, stroke
end

tests["test a crank carries its piston through the dead centres, against friction and off a limit"] = function()
  for _, method in ipairs { ACCURATE, "rk4_quat" } do
    for _, start in ipairs { { rate = 1.5, effort = 0 }, { rate = 0, effort = 1 } } do
      for _, fields in ipairs { { friction = 0.5 }, { upper = 0 } } do
        local world, shaft, stroke = engine(method, start.rate, start.effort, fields)
        world:step(0.005, 600)
        lu.assertTrue(shaft.value > math.pi and shaft.value < 2 * math.pi, "it is on the way back")
        local work = start.effort * shaft.value - stroke.friction * (1.2 + stroke.value)
        near(world:energy(), start.rate ^ 2 / 2 + work, 1e-8, "the energy under " .. method)
      end
    end
  end
end

tests["test a pendulum that just touches a rough floor is turned away from it"] = function()
  for _, method in ipairs { ACCURATE, "rk4_quat", "radau5" } do
    local world = tumble.world { integrator = method }
    local ball = world:add { shape = tumble.shape.sphere { radius = 0.1, mass = 1 }, position = { 0, 0, 0.1 } }
    local it = world:add_joint(joint.hinge { a = ball, at = { 0, 0, 1.1 }, axis = { 0, 1, 0 }, effort = 1 })
    world:add_contact(tumble.contact.rigid { a = ball, friction = 0.3 })
    world:step(0.002, 500)
    near(it.value, 0.5 / 1.004, 1e-10, "the turn under " .. method)
  end
end

tests["test a hammer on a hinge comes to rest on a rough floor, whatever the method's error"] = function()
  for i = 1, 20 do
    local world = tumble.world { integrator = "implicit_midpoint", gravity = { 0, 0, -G } }
    local ball = world:add { shape = tumble.shape.sphere { radius = 0.1, mass = 1 }, position = { 1, 0, 0 } }
    local it = world:add_joint(joint.hinge { a = ball, at = { 0, 0, 0 }, axis = { 0, 0.96, 0.28 } })
    local floor = { point = { 0, 0, -0.1 - 0.96 * math.sin(i / 20) }, normal = { 0, 0, 1 } }
    world:add_contact(tumble.contact.rigid { a = ball, friction = 1.4, plane = floor })
    world:step(0.002, 300)
    near(it.value, i / 20, 1e-4, "the angle of rest")
  end
end

tests["test a lid whose hinged edge lies on the floor costs no more steps for that"] = function()
  local function evaluations(touches)
    local world = tumble.world { integrator = "implicit_midpoint", gravity = { 0, 0, -G } }
    local lid = world:add { shape = tumble.shape.box { size = { 1, 0.2, 0.4 }, mass = 1 }, position = { 0.5, 0, 0.2 } }
    world:add_joint(joint.hinge { a = lid, at = { 0, 0, 0 }, axis = { 0, 1, 0 }, effort = -6, stiffness = 6 })
    if touches then world:add_contact(tumble.contact.rigid { a = lid, friction = 0.3 }) end
    world:step(0.02, 100)
    return world.evaluations
  end
  lu.assertTrue(evaluations(true) < 2 * evaluations(false))
end

tests["test sliding friction keeps its size when a method that steps through events is swapped out"] = function()
  for _, method in ipairs { "moreau", "sequential_impulse", "xpbd" } do
    local world, it = slider(method, { friction = 3 })
    it.a.velocity = { 0, 0, 10 }
    world:step(0.01, 100)
    world:set_integrator "rk4_quat"
    world:step(0.01, 100)
    near(it.rate, 4, 1e-9, "the rate after " .. method)
  end
end

tests["test a joint that a loop locks for good stays stuck while the mechanism swings"] = function()
  local world = tumble.world { gravity = { 0, -G, 0 } }
  local bar = world:add { mass = 1, inertia = { 1, 1, 1 }, position = { 1, 0, 0 } }
  local bob = world:add { mass = 1, inertia = { 1, 1, 1 }, position = { 2, 0, 0 } }
  world:add_joint(joint.hinge { a = bar, at = { 0, 0, 0 } })
  world:add_joint(joint.slider { a = bob, b = bar, axis = { 1, 0, 0 }, friction = 1, lower = 0 })
  world:add_joint(joint.rod { a = bob, b = bar })
  world:step(0.002, 1500)
  lu.assertEquals(#world.events, 0)
  near(world:energy(), 0, 1e-8, "the energy")
end

tests["test a light particle rebounds from a limit as a heavy one does"] = function()
  local world = tumble.world { gravity = { 0, 0, -1e-6 } }
  local it =
    world:add_joint(joint.slider { a = world:add { mass = 1e-15 }, lower = -0.5e-6, upper = 1e-6, restitution = 0.1 })
  world:step(0.11, 10)
  near(it.value, -0.5e-6 + 1e-6 * 0.1 ^ 2 / 2, 1e-17, "the top of the rebound")
end

tests["test stepping back through friction is refused, and nothing changes"] = function()
  local world = slider("rk4_quat", COULOMB)
  world:step(0.1, 3)
  local before = support.bits(world)
  support.refuses("backward", world.step, world, -0.1)
  lu.assertEquals(support.bits(world), before)
end

return tests
