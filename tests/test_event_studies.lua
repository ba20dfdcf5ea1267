-- Studies of motions with events, and of methods that converge to another motion.
local engines = require "engines"
local lu = require "luaunit"
local quietly = require "quietly"
local support = require "support"
local tumble = require "tumble"

local check, near = support.check, support.near
local tests = {}

local function ball(world, fields)
  return world:add(support.with({ shape = tumble.shape.sphere { radius = 0.1, mass = 1 } }, fields))
end

-- It lands at 1, 2.6 and 3.88.
local function bouncing(duration)
  local function build(world)
    local body = ball(world, { position = { 0, 0, 1.1 } })
    world:add_contact(tumble.contact.rigid { name = "floor", a = body, restitution = 0.8 })
  end
  return { duration = duration, dt = 0.01, gravity = { 0, 0, -2 }, build = build }
end

local function row(gap)
  local function build(world)
    local last = ball(world, { position = { -0.5, 0, 0 }, velocity = { 1, 0, 0 } })
    for k = 0, 2 do
      local this = ball(world, { position = { (0.2 + gap) * k, 0, 0 } })
      world:add_contact(tumble.contact.rigid { a = last, b = this, restitution = 1 })
      last = this
    end
  end
  return { duration = 1, dt = 0.01, build = build }
end

tests["test the reference lists the true events, and a saved result keeps them"] = function()
  tumble.compare({ scene = bouncing(4), methods = { "rk4_quat" }, dt = 0.1 }):save "bouncing.json"
  local events = tumble.load_result("bouncing.json").reference.events
  lu.assertEquals(#events, 3)
  for i, time in ipairs { 1, 2.6, 3.88 } do
    near(events[i].time, time, 1e-12, "the time of a bounce")
    lu.assertEquals({ events[i].kind, events[i].name }, { "impact", "floor" })
  end
end

tests["test the error in velocity converges across impacts"] = function()
  local study = tumble.compare { scene = bouncing(4), methods = { "moreau", "rk4_quat:locate=false" }, over = "path" }
  for _, method in ipairs(study.methods) do
    lu.assertEquals({ method.claimed_order, method.agrees }, { 1, true })
    near(method.orders.velocity, 1, 0.3, "the order in velocity")
  end
end

tests["test an end just before an impact convicts no method"] = function()
  for _, method in
    ipairs(tumble.compare({ scene = bouncing(2.6 - 1e-7), methods = { "moreau", "euler_quat" } }).methods)
  do
    check(method.agrees, "%s: %s", method.label, method.reason)
  end
end

tests["test the tolerance of a method's impulses is a floor"] = function()
  local function build(world)
    local body = ball(world, { position = { 0, 0, 0.2 }, velocity = { 1, 0, 0 } })
    world:add_contact(tumble.contact.rigid { a = body, restitution = 0.3, friction = 0.3 })
  end
  local scene = { duration = 1, dt = 0.01, gravity = { 0, 0, -9.81 }, build = build }
  local method = tumble.compare({ scene = scene, methods = { "moreau" } }).methods[1]
  check(method.agrees, "%s", method.reason)
end

tests["test penetration is as deep as one step carries the ball"] = function()
  local dt = 1.5 / 32
  local fields = { scene = bouncing(1.5), methods = { "rk4_quat:locate=false", "rk4_quat" }, dt = dt, over = "path" }
  local late, located = table.unpack(tumble.compare(fields).methods)
  near(late.runs[1].error.penetration, (22 * dt) ^ 2 - 1, 1e-12, "the depth after the step that lands")
  near(located.runs[1].error.penetration, 0, 1e-12, "the depth where impacts are located")
end

tests["test balls that are hit at once have no single answer, and those that are hit in turn have"] = function()
  local study = quietly(tumble.compare, { scene = row(0), methods = { "moreau" }, dt = { 0.01, 0.005 } })
  lu.assertStrContains(study.warnings[1], "no single answer")
  check(study.reference.error.position > 0.1, "the error is said to be %g", study.reference.error.position)
  study = tumble.compare { scene = row(0.05), methods = { "rk4_quat" }, dt = { 0.01 } }
  lu.assertEquals(study.warnings, {})
  near(study.reference.error.position, 0, 1e-12, "the reference's error")
end

tests["test impacts that no step can part convict no time-stepping method"] = function()
  local function build(world)
    local middle = ball(world, {})
    for side, lag in pairs { [-1] = 0, [1] = 1e-9 } do
      local outer = ball(world, { position = { side * (0.4321 + lag), 0, 0 }, velocity = { -side, 0, 0 } })
      world:add_contact(tumble.contact.rigid { a = outer, b = middle, restitution = 0.5 })
    end
  end
  local study = quietly(tumble.compare, { scene = { duration = 1, dt = 0.01, build = build }, methods = { "moreau" } })
  lu.assertNotEquals(study.methods[1].agrees, false)
  lu.assertStrContains(study.warnings[1], "too closely")
end

-- A step's end falls just after the impact, and is still the first after it when the step is halved, and halved again.
tests["test an error that halving leaves as it is does not pass for a model's"] = function()
  local dt = { 1 / 100, 1 / 200, 1 / 400, 1 / 800 }
  local scene = support.with(bouncing(1.5), { gravity = { 0, 0, -2 / 0.999 ^ 2 } })
  local method = tumble.compare({ scene = scene, methods = { "rk4_quat:locate=false" }, dt = dt }).methods[1]
  near(method.runs[4].error.position / method.runs[1].error.position, 1, 1e-6, "the last error over the first")
  lu.assertEquals({ method.model_error, method.agrees ~= false }, { nil, true })
end

tests["test a box that spins on four corners has no single answer"] = function()
  local function build(world)
    local shape = tumble.shape.box { size = { 1, 0.6, 0.2 }, mass = 1 }
    local box =
      world:add { shape = shape, position = { 0, 0, 0.1 }, velocity = { 1, 0.3, 0 }, body_rates = { 0, 0, 4 } }
    world:add_contact(tumble.contact.rigid { name = "table", a = box, friction = 0.3 })
  end
  local scene = { duration = 0.2, gravity = { 0, 0, -9.81 }, build = build }
  local study = quietly(tumble.compare, { scene = scene, methods = { "rk4_quat" }, dt = 0.01 })
  lu.assertStrContains(study.warnings[1], "sliding points of table")
  lu.assertNil(study.reference.rate)
end

-- Kane's paradox: friction reverses the slip of the tip, and Newton's law then gives back more than it took.
tests["test an impact that gains energy is named"] = function()
  local function build(world)
    local shape = tumble.shape.capsule { radius = 0.01, height = 1, mass = 1 }
    local turn = tumble.quat.axis_angle({ 0, 1, 0 }, math.pi / 4)
    local rod = world:add { shape = shape, position = { 0, 0, 0.4 }, orientation = turn, velocity = { 0.6, 0, -1 } }
    world:add_contact(tumble.contact.rigid { name = "tip", a = rod, restitution = 1, friction = 1 })
  end
  local world = tumble.world {}
  build(world)
  local before = world:energy()
  world:step(0.01, 5)
  check(world:energy() > 1.01 * before, "the scene gains no energy")
  local study = quietly(tumble.compare, { scene = { duration = 0.05, build = build }, dt = 0.01 })
  lu.assertStrContains(table.concat(study.warnings), "The impact of tip")
end

tests["test a kink points to when, and hides no false claim"] = function()
  local function build(world)
    local body = world:add { mass = 1, position = { 1, 0, 0 } }
    world:add_force(function() body:apply_force((body.position.x > 0 and -1 or -4) * body.position) end)
  end
  quietly(tumble.integrator.tableau, { name = "boastful", order = 4, a = { {} }, b = { 1 } })
  local fields = { scene = { duration = 3, build = build }, methods = { "boastful", "rk4_quat" } }
  local study = tumble.compare(support.with(fields, { dt = { 0.02, 0.01, 0.005, 0.0025 } }))
  lu.assertFalse(study.methods[1].agrees)
  lu.assertNotEquals(study.methods[2].agrees, false)
  lu.assertStrContains(table.concat(study.verdict), "world:when")
end

-- Without the gyroscopic term a body keeps its rates, so the model's error is that of a steady turn.
tests["test a step's error is told from a model's"] = function()
  local fields = { scene = "tumbler", duration = 1, methods = { "rk4_quat:gyroscopic=false", "rk4_quat" } }
  local wrong, right = table.unpack(tumble.compare(support.with(fields, { dt = { 0.1, 0.05, 0.025, 0.0125 } })).methods)
  local scene, world = tumble.scene "tumbler", tumble.world { integrator = "exact_free" }
  scene.build(world, scene.params)
  local body = world.bodies[1]
  local steady = body.orientation * tumble.quat.exp(body.body_rates)
  world:step(1)
  near(wrong.model_error.orientation, body.orientation:angle_to(steady), 1e-8, "the model's error")
  near(wrong.own_order, 4, 0.1, "its own order")
  lu.assertNil(right.model_error)

  local advice = tumble.advise(support.with(fields, { tolerance = 1e-6, over = "end" }))
  lu.assertStrContains(advice.failed[1].reason, "no step will do")
  near(advice.failed[1].model_error.orientation, wrong.model_error.orientation, 1e-6, "the same in advice")
end

tests["test advice names the option that stops an engine's creep"] = function()
  engines.need "mujoco"
  local fields = { scene = "incline", params = { speed = 0 }, tolerance = { position = 1e-4 } }
  local failed = tumble.advise(support.with(fields, { methods = { "mujoco" } })).failed[1]
  local remedy = assert(failed.reason:match "no step will do.*; (%S+) meets the tolerance", failed.reason)
  lu.assertEquals(#tumble.advise(support.with(fields, { methods = { remedy } })).ranking, 1)
end

tests["test advice through impacts holds at every step"] = function()
  local scene = bouncing(3)
  local entry = tumble.advise({ scene = scene, methods = { "moreau" }, tolerance = { position = 1e-3 } }).ranking[1]
  local world = tumble.world { integrator = "moreau", gravity = scene.gravity }
  scene.build(world)
  for _ = 1, entry.steps do
    world:step(entry.dt)
    local t = world.time
    local height = t < 1 and 1 - t * t or t < 2.6 and (t - 1) * (2.6 - t) or (t - 2.6) * (3.88 - t)
    near(world.bodies[1].position.z, 0.1 + height, 1e-3, "the height")
  end
end

tests["test advice gives up only methods that were not named"] = function()
  local fields = { scene = "tumbler", duration = 1, tolerance = 1e-6 }
  local euler
  for _, entry in ipairs(tumble.advise(support.with(fields, { tolerance = 1e-9 })).failed) do
    euler = entry.name == "euler_quat" and entry or euler
  end
  lu.assertStrContains(euler.reason, "twice as long as")
  lu.assertEquals(#tumble.advise(support.with(fields, { methods = { "dop853", "semi_implicit_quat" } })).ranking, 2)
end

-- A box of 1 kg on a table, with a friction of 0.5. `more` may add to the scene.
local function on_a_table(size, motion, more)
  local function build(world)
    local shape = tumble.shape.box { size = { size, 0.6 * size, 0.2 * size }, mass = 1 }
    local box = world:add(support.with({ shape = shape, position = { 0, 0, 0.1 * size } }, motion))
    world:add_contact(tumble.contact.rigid { name = "table", a = box, friction = 0.5 })
    if more then more(world, box) end
  end
  return { duration = 1, dt = 0.01, gravity = { 0, 0, -9.81 }, build = build }
end

-- It slows evenly, and stops after 2.4 ms.
tests["test a spin that ends within the first step is no kink"] = function()
  local study = tumble.compare { scene = on_a_table(0.02, { body_rates = { 0, 0, 3 } }), methods = { "rk4_quat" } }
  lu.assertEquals({ study.warnings, study.reference.rough }, { {} })
  near(study.reference.error.orientation, 0, 1e-12, "the reference's error")
  lu.assertNotEquals(study.methods[1].agrees, false)
end

tests["test no force is blamed where the contacts leave the motion open"] = function()
  local scene = on_a_table(1, { velocity = { 1, 0.3, 0 }, body_rates = { 0, 0, 4 } }, function(world, box)
    world:add_force(function() box:apply_force(-0.1 * box.velocity) end)
  end)
  local study = quietly(tumble.compare, { scene = scene, methods = { "rk4_quat" }, dt = { 0.004, 0.002, 0.001 } })
  lu.assertStrContains(study.methods[1].reason, "no single answer")
  lu.assertNotStrContains(table.concat(study.verdict), "kink")
end

tests["test a solver's tolerance under a heavy load is no error of the method's"] = function()
  local scene = on_a_table(1, {}, function(world, box)
    local load = world:add { shape = tumble.shape.sphere { radius = 0.1, mass = 1000 }, position = { 0.1, 0, 0.3 } }
    world:add_contact(tumble.contact.rigid { a = load, b = box, friction = 0.5 })
  end)
  scene.duration = 0.08
  local method = tumble.compare({ scene = scene, methods = { "moreau" }, dt = { 0.01, 0.005, 0.0025 } }).methods[1]
  check(method.exact and method.agrees, "%s", method.reason)
end

-- It slides for 0.2 ms, and the method stops it at once.
tests["test a slide that is shorter than a step convicts no time-stepping method"] = function()
  local scene, dt = on_a_table(1, { velocity = { 1e-3, 0, 0 } }), { 0.00125, 0.000625, 0.0003125 }
  local method = tumble.compare({ scene = scene, methods = { "sequential_impulse" }, dt = dt }).methods[1]
  near(method.runs[3].error.position, 1e-6 / 9.81, 1e-12, "the error")
  lu.assertNotEquals(method.agrees, false)
end

tests["test a study that meets Painleve's paradox names the contact"] = function()
  local function build(world)
    local angle, shape = math.atan(2), tumble.shape.capsule { radius = 1e-3, height = 2, mass = 1 }
    local orientation = tumble.quat.axis_angle({ 0, 1, 0 }, math.pi / 2 - angle)
    local position = { math.cos(angle), 0, math.sin(angle) + 1e-3 }
    local rod = world:add { shape = shape, position = position, orientation = orientation, velocity = { -1, 0, 0 } }
    world:add_contact(tumble.contact.rigid { a = rod, friction = 2, name = "foot" })
  end
  local scene = { duration = 0.5, gravity = { 0, 0, -9.81 }, build = build }
  for _, study in ipairs { tumble.compare, tumble.drift, tumble.stability } do
    lu.assertStrContains(support.refuses("Painleve", study, { scene = scene }), "'foot'")
  end
end

-- Dry friction holds each joint, and the solver leaves the methods an acceleration of about 1e-13 of gravity.
tests["test no method errs on an arm that friction holds"] = function()
  local function build(world)
    local last
    for k = 1, 4 do
      local shape = tumble.shape.box { size = { 0.04, 0.02, 0.02 }, mass = 0.03 * k }
      local link = world:add { shape = shape, position = { 0.04 * k - 0.02, 0, 0 } }
      local at, axis = { 0.04 * (k - 1), 0, 0 }, { 0.1 * k, 1, 0.2 }
      world:add_joint(tumble.joint.hinge { a = link, b = last, at = at, axis = axis, friction = 5 })
      last = link
    end
  end
  local scene = { duration = 1, dt = 0.02, gravity = { 0, 0, -9.81 }, build = build }
  for _, method in ipairs(tumble.compare({ scene = scene, methods = { "euler_quat", "rk4_quat" } }).methods) do
    check(method.exact and method.agrees, "%s: %s", method.label, method.reason)
  end
end

return tests
