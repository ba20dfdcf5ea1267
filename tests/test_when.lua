-- world:when and world.events.
local events = require "tumble.model.events"
local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local near, refuses = support.near, support.refuses
local T = {}

local function nothing() end

-- Under a gravity of 2 it lands at time 1 with a speed of 2, and flight k lasts 2 e^k.
local function bouncing(method, restitution, floor, crossing)
  floor = floor or 0
  local world = tumble.world { integrator = method, gravity = { 0, 0, -2 } }
  local ball = world:add { mass = 1, position = { 0, 0, floor + 1 } }
  local handle = world:when(
    function() return ball.position.z - floor end,
    function() ball.velocity = -(restitution or 0.8) * ball.velocity end,
    { name = "bounce", crossing = crossing }
  )
  return world, ball, handle
end

-- x = cos t
local function swinging(method)
  local world = tumble.world { integrator = method }
  local bob = world:add { mass = 1, position = { 1, 0, 0 } }
  world:add_force(function() bob:apply_force(-bob.position) end)
  return world, bob
end

local function times_of(world)
  local times = {}
  for i, event in ipairs(world.events) do
    times[i] = event.time
  end
  return times
end

local function assert_times(world, expected, tolerance)
  local times = times_of(world)
  lu.assertEquals(#times, #expected)
  for i, time in ipairs(expected) do
    near(times[i], time, tolerance, "the time of event " .. i)
  end
end

tumble.integrator.define {
  name = "counting_verlet",
  order = 2,
  step = function(state, t, h, accelerate, memory)
    memory.elapsed = (memory.elapsed or 0) + h
    memory.since = memory.since or t
    assert(math.abs(memory.since + memory.elapsed - (t + h)) < 1e-12, "the memory is that of another try")
    for i, a in ipairs(accelerate(t, state)) do
      state[i].position = state[i].position + h * state[i].velocity + h * h / 2 * a.linear
      state[i].velocity = state[i].velocity + h * a.linear
    end
    return state
  end,
}

T["test bounces are found to round-off, also several in one step"] = function()
  local methods =
    { "rk4_quat", "splitting2", "gauss4", "dop853:tolerance=1e-9", "counting_verlet", "rk4_quat:substeps=3" }
  for _, method in ipairs(methods) do
    for _, steps in ipairs { 1, 14, 42 } do
      for _, crossing in ipairs { "down", "any" } do
        local world, ball = bouncing(method, 0.8, 0.1, crossing)
        world:step(4.2 / steps, steps)
        assert_times(world, { 1, 2.6, 3.88 }, 1e-12)
        near(ball.position.z, 0.1 + 1.024 * 0.32 - 0.32 ^ 2, 1e-12, "the height")
        near(world.time, 4.2, 1e-15, "the time")
      end
    end
  end
end

T["test each way of crossing is told apart"] = function()
  local quarters = { down = { 1, 5 }, up = { 3, 7 }, any = { 1, 3, 5, 7 } }
  for crossing, expected in pairs(quarters) do
    for _, shape in ipairs { function(x) return x end, function(x) return x > 0 and 1 or -1 end } do
      local world, bob = swinging "dop853:tolerance=1e-13"
      world:when(function() return shape(bob.position.x) end, nothing, { crossing = crossing })
      world:step(12)
      local times = {}
      for i, quarter in ipairs(expected) do
        times[i] = quarter * math.pi / 2
      end
      assert_times(world, times, 1e-11)
    end
  end
end

-- A wall at x = 0 turns cos t into |cos t|.
T["test a method keeps its order through events, and loses it without locate"] = function()
  local function error_of(method, steps)
    local world, bob = swinging(method)
    world:when(function() return bob.position.x end, function() bob.velocity = -bob.velocity end)
    world:step(6 / steps, steps)
    return math.abs(bob.position.x - math.abs(math.cos(6)))
  end
  near(math.log(error_of("rk4_quat", 100) / error_of("rk4_quat", 400), 4), 4, 0.15, "the order")
  support.check(error_of("rk4_quat:locate=false", 400) > 1e-4, "a late bounce must cost accuracy")
end

T["test a guard that never crosses changes no bit"] = function()
  local function run(guarded)
    local world = tumble.world { gravity = { 0, 0, -9.81 } }
    local body = world:add { mass = 1, inertia = { 1, 2, 2.5 }, position = { 1, 0, 0 } }
    local hinge = world:add_joint(tumble.joint.hinge { a = body, at = { 0, 0, 0 }, axis = { 0, 1, 0 } })
    if guarded then world:when(function() return 100 - hinge.value - hinge.reaction.force.y end, error) end
    world:step(0.01)
    local first = world.evaluations -- nothing foretells that step, so a guard is also tried within it
    world:step(0.01, 99)
    return { hinge.value, hinge.rate, world.time, world.evaluations - first }
  end
  lu.assertEquals(run(true), run(false))
end

-- The wheel's angle is 1 - cos(frequency (t - 0.3)) from then on, so it is back at rest when each step ends.
T["test a guard sees the inner steps of a motion that starts after a long rest"] = function()
  for _, method in ipairs { "dop853:tolerance=1e-10", "radau5:tolerance=1e-9" } do
    local world, frequency = tumble.world { integrator = method }, 20 * math.pi
    local wheel = world:add { mass = 1, inertia = { 1, 1, 1 } }
    local hinge = world:add_joint(tumble.joint.hinge { a = wheel, target = 1 })
    world:every(0.1, function(t) hinge.kp = t > 0.25 and frequency ^ 2 or 0 end)
    world:when(function() return 1.2 - hinge.value end, function() end)
    world:step(0.1, 5)
    local rise = math.acos(-0.2) / frequency
    assert_times(world, { 0.3 + rise, 0.4 + rise }, 1e-8)
  end
end

T["test a controller makes a distant guard cost no more tries"] = function()
  local world = tumble.world {}
  local wheel = world:add { mass = 1, inertia = { 1, 1, 1 }, body_rates = { 0, 0, 1 } }
  local hinge = world:add_joint(tumble.joint.hinge { a = wheel })
  world:every(0.01, function(t) hinge.effort = t end)
  world:when(function() return 100 - hinge.value end, error)
  world:step(0.01)
  local first = world.evaluations
  world:step(0.01, 50)
  lu.assertEquals(world.evaluations - first, 4 * 50)
end

-- Released level with its pivot, a bob pulls on its string with 3 m g cos(angle from below).
T["test a guard can read a reaction, and its handler cut the string"] = function()
  local world = tumble.world { integrator = "dop853:tolerance=1e-12", gravity = { 0, 0, -1 } }
  local bob = world:add { mass = 1, position = { 1, 0, 0 } }
  local string, height, handle = world:add_joint(tumble.joint.rod { a = bob, anchor = { 0, 0, 0 } }), nil, nil
  handle = world:when(function() return 1.5 - string.reaction.force:norm() end, function()
    height = bob.position.z
    world:remove(string)
    world:remove(handle)
  end)
  world:step(2)
  near(height, -0.5, 1e-10, "the height at which it breaks")
end

T["test a guard counts a hinge's turns, and a try leaves no event of a limit behind"] = function()
  local world = tumble.world {}
  local wheel = world:add { mass = 1, inertia = { 1, 1, 1 }, body_rates = { 0, 0, 1 } }
  local hinge = world:add_joint(
    tumble.joint.hinge { a = wheel, at = { 0, 0, 0 }, axis = { 0, 0, 1 }, upper = 7.02, restitution = 1, name = "axle" }
  )
  world:when(function() return hinge.value - 7.01 end, nothing, { crossing = "up", name = "mark" })
  world:step(0.025, 300)
  assert_times(world, { 7.01, 7.02 }, 1e-7)
  lu.assertEquals({ world.events[1].kind, world.events[1].name }, { "when", "mark" })
  lu.assertEquals({ world.events[2].kind, world.events[2].name }, { "impact", "axle" })
end

T["test a guard that rests on zero doesn't fire again"] = function()
  local world = tumble.world { gravity = { 0, 0, -2 } }
  local ball = world:add { mass = 1, position = { 0, 0, 1.1 } }
  world:when(function() return ball.position.z - 0.1 end, function()
    ball.velocity = -0.5 * ball.velocity
    if #world.events < 3 then return end
    world:add_joint(tumble.joint.ball { a = ball, at = ball.position })
  end)
  world:step(0.1, 100)
  assert_times(world, { 1, 2, 2.5 }, 1e-12)
  near(ball.position.z, 0.1, 1e-12, "the height")
end

T["test a ball that has bounced may still be let through"] = function()
  local world = tumble.world { gravity = { 0, 0, -2 } }
  local ball = world:add { mass = 1, position = { 0, 0, 1 } }
  world:when(function() return ball.position.z end, function(t)
    if t < 2 then ball.velocity = -ball.velocity end
  end)
  world:step(0.4, 10)
  assert_times(world, { 1, 3 }, 1e-12)
  near(ball.position.z, -3, 1e-11, "the height")
end

T["test bounces without end diverge at Zeno's time, with the ball on the floor"] = function()
  for _, case in ipairs {
    { "rk4_quat", 0.8, 0, 0.3, 1e-4 },
    { "rk4_quat", 0.01, 0.1, 0.3, 1e-4 },
    { "rk4_quat", 0.5, 1000, 1e-3, 1e-4 },
    { "dop853:tolerance=1e-10", 0.5, 0.1, 5, 1e-4 },
    { "rk4_quat:storage=float32", 0.5, 1, 0.01, 0.02 },
    { "semi_implicit_quat", 0.5, 0.1, 1e-3, 0.05 },
  } do
    local method, e, floor, dt, tolerance = table.unpack(case)
    local world, ball = bouncing(method, e, floor)
    local message = refuses("the guard 'bounce': its events have no end", world.run, world, { duration = 12, dt = dt })
    lu.assertEquals(require("tumble.native").failure(message), "diverged")
    near(world.time, (1 + e) / (1 - e), tolerance, method .. "'s last time")
    near(ball.position.z, floor, tolerance / 100, method .. "'s last height")
  end
end

T["test a ball that its handler only stops does not sink through the floor"] = function()
  for _, method in ipairs { "rk4_quat", "splitting2", "dop853:tolerance=1e-9", "moreau" } do
    for _, restitution in ipairs { 0, 1e-9 } do
      for _, floor in ipairs { 0, 1000 } do
        local world, ball, handle = bouncing(method, restitution, floor)
        refuses("the guard 'bounce': its events have no end", world.step, world, 0.07, 30)
        near(world.time, 1, 1e-5, method .. "'s last time")
        near(ball.position.z, floor, 1e-9, method .. "'s last height")
        world:remove(handle)
        world:step(1)
        near(ball.position.z, floor - 1, 1e-4, "the height without the guard")
      end
    end
  end
end

T["test a guard may pass through zero without a slope, or long after it was stopped there"] = function()
  for _, power in ipairs { 2, 3 } do
    local world, bob = swinging "rk4_quat"
    world:when(function() return bob.position.x * math.abs(bob.position.x) ^ (power - 1) end, nothing)
    world:step(0.01, 300)
    assert_times(world, { math.pi / 2 }, 1e-4)
  end
  local world = tumble.world { gravity = { 0, 0, -2 } }
  local ball = world:add { mass = 1, position = { 0, 0, 1 } }
  world:when(function() return ball.position.z end, function()
    ball.velocity, world.gravity = { 0, 0, 0 }, { 0, 0, 0 }
  end)
  world:step(0.3, 5)
  world.gravity = { 0, 0, -2 }
  world:step(0.5, 2)
  near(ball.position.z, -1, 1e-12, "the height")
end

-- At a speed of 10, it comes within 0.2 of a point that lies 3.33 ahead and `aside` to the side.
T["test a guard that dips below zero within a step is seen"] = function()
  for _, case in ipairs { { "rk4_quat", 0.1 }, { "rk4_quat", 0.23 }, { "dop853:tolerance=1e-9", 1 } } do
    for _, aside in ipairs { 0, 0.19, 0.199999, 0.200001 } do
      local world = tumble.world { integrator = case[1] }
      local ball = world:add { mass = 1, position = { -3.33, aside, 0 }, velocity = { 10, 0, 0 } }
      world:when(function() return ball.position:norm() - 0.2 end, nothing)
      world:run { duration = 1, dt = case[2] }
      assert_times(world, { aside < 0.2 and (3.33 - math.sqrt(0.04 - aside ^ 2)) / 10 or nil }, 1e-11)
    end
  end
end

-- A sensor lies at -0.01 < x < 0.01, and each motion crosses it within one step.
T["test a dip is seen that the step before doesn't foretell"] = function()
  local function sensed(velocity, gravity, crossing, kick)
    local world = tumble.world { gravity = { gravity, 0, 0 } }
    local ball = world:add { mass = 1, position = { -1, 0, 0 }, velocity = { velocity, 0, 0 } }
    world:when(function() return math.abs(ball.position.x) - 0.01 end, nothing, { crossing = crossing })
    if kick then world:every(2, function(t) ball.velocity = { t == 2 and kick or 0, 0, 0 } end) end
    world:step(1, 4)
    return world
  end
  for crossing, edges in pairs { down = { 0.99 }, up = { 1.01 }, any = { 0.99, 1.01 } } do
    local function times(time_of) return { time_of(edges[1]), edges[2] and time_of(edges[2]) } end
    for _, speed in ipairs { 1.1, 2, 3.7, 1000 } do
      assert_times(sensed(speed, 0, crossing), times(function(x) return x / speed end), 1e-12)
      assert_times(sensed(0, 0, crossing, speed), times(function(x) return 2 + x / speed end), 1e-12)
    end
    for k = -20, 40 do
      local gravity = 2 ^ (k / 7)
      assert_times(sensed(0, gravity, crossing), times(function(x) return math.sqrt(2 * x / gravity) end), 1e-12)
    end
  end
end

T["test a guard that swings up to once in a step fires at each fall"] = function()
  for frequency = 3, 23 do
    for _, level in ipairs { 0, 0.7 } do
      local world, expected = tumble.world {}, {}
      world:when(function(t) return math.cos(frequency * t) + level end, nothing)
      world:step(0.25, 8)
      for time = math.acos(-level) / frequency, 2, 2 * math.pi / frequency do
        expected[#expected + 1] = time
      end
      assert_times(world, expected, 1e-12)
    end
  end
end

T["test handlers that set each other off for ever diverge"] = function()
  local world, flag = tumble.world {}, 1
  world:when(function() return flag end, function() flag = -flag end, { crossing = "any", name = "flip" })
  world:every(1, function(t) flag = t > 0 and -1 or flag end)
  refuses("the guard 'flip': its events have no end", world.step, world, 2)
  lu.assertEquals({ world.time, #world.events, events.count(world) }, { 1, 10000, 100000 })
end

T["test max_attempts still bounds a step that guards watch"] = function()
  local world = swinging "dopri5:tolerance=1e-10:max_attempts=50"
  world:when(function() return 1 end, nothing)
  refuses("max_attempts", world.step, world, 100)
end

T["test a guard that gives no number is named, and the step is taken back"] = function()
  for _, bad in ipairs { 0 / 0, math.huge, true, "1" } do
    local world, ball = bouncing "rk4_quat"
    local handle = world:when(function(t) return t < 0.7 and 1 or bad end, error, { name = "odd" })
    world:step(0.25, 2)
    local before = { ball.position.z, ball.velocity.z, world.time, world.evaluations }
    refuses("the guard 'odd' must return a finite number", world.step, world, 0.25, 2)
    lu.assertEquals({ ball.position.z, ball.velocity.z, world.time, world.evaluations }, before)
    world:remove(handle)
    world:step(0.25, 3)
    assert_times(world, { 1 }, 1e-14)
  end
end

T["test a handler that fails is run again by the next step"] = function()
  local world, calls = tumble.world {}, 0
  world:when(function(t) return 0.5 - t end, function()
    calls = calls + 1
    assert(calls > 1, "not yet")
  end)
  refuses("not yet", world.step, world, 1)
  near(world.time, 0.5, 1e-15, "the time")
  world:step(1, 2)
  lu.assertEquals({ calls, #world.events, world.events[1].name }, { 2, 1, "when 1" })
end

T["test what guards and handlers may not do is refused"] = function()
  local world, ball = bouncing "rk4_quat"
  refuses("dt must be positive in a world with guards", world.step, world, -1)
  refuses("crossing", world.when, world, nothing, nothing, { crossing = "over" })
  refuses("the handler", world.when, world, nothing)
  local handle = world:when(function() ball.velocity = { 0, 0, 0 } end, nothing)
  refuses("from inside a guard", world.step, world, 1)
  world:remove(handle)
  refuses("remove takes", world.remove, world, handle)
  world:when(function(t) return 0.1 - t end, function() world:step(1) end)
  refuses("cannot step a world from inside", world.step, world, 1)
end

T["test handlers of one moment run oldest first and before ticks, and a tick can make a guard cross"] = function()
  local world, log, command = tumble.world {}, {}, 1
  local function note(text)
    return function(t) log[#log + 1] = ("%s %.3f"):format(text, t) end
  end
  world:every(1, function(t)
    note "tick"(t)
    command = 1 - t
  end)
  world:when(function(t) return 0.75 - t end, note "first")
  world:when(function(t) return 0.75 - t end, note "second")
  world:when(function() return command + 0.5 end, note "command")
  world:step(2.5)
  lu.assertEquals(log, { "tick 0.000", "first 0.750", "second 0.750", "tick 1.000", "tick 2.000", "command 2.000" })
end

T["test a restore brings back guards and events, and what follows repeats bit for bit"] = function()
  local world, ball, handle = bouncing "dop853:tolerance=1e-8"
  world:step(0.5, 3)
  local snapshot = world:snapshot()
  world:step(0.5, 8)
  local first = { ball.position.z, times_of(world) }
  world:remove(handle)
  world:restore(snapshot)
  lu.assertEquals(#world.events, 1)
  world:step(0.5, 8)
  lu.assertEquals({ ball.position.z, times_of(world) }, first)
end

T["test the log keeps the latest ten thousand, however often it is read"] = function()
  local world, count = tumble.world {}, 0
  world:when(function(t) return count + 0.5 - t end, function() count = count + 1 end)
  for _, steps in ipairs { 3, 9000, 2000, 12000 } do
    world:step(1, steps)
    local list = world.events
    lu.assertEquals(#list, math.min(count, 10000))
    near(list[1].time, count - #list + 0.5, 1e-9, "the oldest")
    near(list[#list].time, count - 0.5, 1e-9, "the newest")
  end
end

T["test a try that is taken back may have met more events than the log keeps"] = function()
  local world = tumble.world {}
  local body = world:add { mass = 1, inertia = { 1, 1, 1 }, velocity = { 0, 0, 1 } }
  world:add_joint(tumble.joint.slider { a = body, lower = -0.5, upper = 0.5, restitution = 1 })
  world:when(function(t) return 10.25 - t end, function() end)
  world:step(25000)
  local kept = world.events
  lu.assertEquals(#kept, 10000)
  lu.assertAlmostEquals(kept[1].time, 15000.5, 1e-6)
  lu.assertAlmostEquals(kept[10000].time, 24999.5, 1e-6)
end

return T
