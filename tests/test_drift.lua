local lu = require "luaunit"
local quietly = require "quietly"
local support = require "support"
local trend = require "tumble.studies.drift.trend"
local tumble = require "tumble"

local near = support.near
local tests = {}

tests["test a trend is told from the shape of a series"] = function()
  local laws = {
    ["round-off"] = { function(t) return 1e-13 * t end },
    bounded = {
      function(t) return math.sin(100 * t) end,
      function(t) return math.sin(40 * t) ^ 2 end,
      function(t) return math.sin(300 * t) * math.sin(20 * t) end,
    },
    unclear = {
      function(t) return 10 * math.sin(20 * t) + math.sin(300 * t) end,
      function(t) return 0.01 * t + math.sin(2000 * t) end,
    },
    drifting = {
      function(t) return -1e-9 * t end,
      function(t) return 1 - math.exp(-50 * t) end,
      function(t) return t * math.sin(200 * t) end,
      function(t) return t + 0.3 * math.sin(200 * t) end,
      function(t) return t + math.sin(200 * t) end,
      function(t) return t > 0.6 and 1 or 1e-3 * math.sin(100 * t) end,
      function(t) return math.exp(30 * (t - 1)) end,
    },
  }
  for expected, list in pairs(laws) do
    for k, law in ipairs(list) do
      local changes = {}
      for i = 0, 4000 do
        changes[i + 1] = law(i / 4000)
      end
      lu.assertEquals(trend.judge(trend.digest(changes, 1e-12), 16), expected, "law " .. k)
    end
  end
end

local function judged(law, repeats)
  local changes = {}
  for i = 0, 4096 do
    changes[i + 1] = law(i / 4096)
  end
  return trend.judge(trend.digest(changes, 1e-12), repeats or 16)
end

tests["test growth is the exponent of time"] = function()
  for power, law in pairs {
    [0] = function(t) return math.sin(500 * t) end,
    [1] = function(t) return t + 0.2 * math.sin(500 * t) end,
    [2] = function(t) return t * t end,
  } do
    near(select(2, judged(law)), power, 0.05, "growth")
  end
  -- A drift under a slow swing spreads as a random walk does, from a 256th of the run to the whole.
  near(select(2, judged(function(t) return 15 * t + math.sin(200 * t) end)), 1, 0.1, "growth under a slow swing")
  for seed = 1, 40 do
    math.randomseed(seed)
    local sum = 0
    local verdict, growth = judged(function(t)
      sum = t > 0 and sum + math.random() - 0.5 or 0
      return sum
    end)
    lu.assertEquals(verdict, "drifting")
    near(growth, 0.5, 0.2, "a random walk's growth")
  end
end

tests["test a part of one swing is not a drift, and a drift under a swing is not bounded"] = function()
  for duration, method in pairs { [1] = "splitting2", [10] = "rk4_quat", [30] = "rk4_quat" } do
    local study = quietly(tumble.drift, { scene = "tumbler", methods = { method }, dt = 0.005, duration = duration })
    lu.assertEquals(study.methods[1].trend.energy, "unclear")
    lu.assertStrContains(study.warnings[1], "too short")
  end
end

local function cubesat(place, velocity, more)
  return {
    duration = 50,
    build = function(world)
      local shape = tumble.shape.box { size = { 0.1, 0.2, 0.3 }, mass = 4 }
      world:add { shape = shape, body_rates = { 0.3, 0.5, 0.2 }, position = place, velocity = velocity }
      if more then more(world) end
    end,
  }
end

tests["test travel, the origin and an idle body change no digit of a free body's drift"] = function()
  local function drift(scene)
    local study = tumble.drift { scene = scene, methods = { "rk4_quat" }, dt = 0.05, duration = 2000 }
    local method = study.methods[1]
    lu.assertEquals(method.trend.energy, "drifting")
    return { method.largest.energy, method.largest.angular_momentum, 0 }
  end
  local function idle(world) world:add { mass = 1e9, position = { 0, 1e12, 0 }, velocity = { 5, 0, 0 } } end
  local still = drift(cubesat())
  near(drift(cubesat({ 6.4e6, 1e3, 0 }, { 100, 7700, 300 }, idle)), still, 1e-9 * still[1], "the changes")
end

-- RK4 is exact between the impacts of free balls, and an elastic one keeps the energy.
tests["test a body that is idle for most of the run counts once it is hit"] = function()
  local function build(world)
    local shape = tumble.shape.sphere { radius = 0.5, mass = 1 }
    local a = world:add { shape = shape, velocity = { 1, 0, 0 } }
    local b = world:add { shape = shape, position = { 90, 0.5, 0 } }
    world:add_contact(tumble.contact.rigid { a = a, b = b, restitution = 1 })
  end
  local fields = { scene = { duration = 1, build = build }, methods = { "rk4_quat" }, dt = 0.1, duration = 100 }
  local study = quietly(tumble.drift, fields)
  lu.assertEquals(study.methods[1].trend.energy, "round-off")
  near(study.scale.energy, 0.5, 1e-9, "the size of the energy")
end

tests["test an orbit doesn't hide a lost spin"] = function()
  local function earth(world) world:add_force(tumble.force.central { mu = 3.986e14 }) end
  local fields = { scene = cubesat({ 6.8e6, 0, 0 }, { 0, 7700, 0 }, earth), dt = 0.5, duration = 1e5 }
  fields.methods = { "engine_bullet", "dmv2" }
  local bullet, dmv = table.unpack(tumble.drift(fields).methods)
  lu.assertEquals({ bullet.trend.energy, bullet.trend.angular_momentum }, { "drifting", "drifting" })
  lu.assertEquals({ dmv.trend.energy, dmv.trend.spin_energy }, { "bounded", "round-off" })
end

tests["test a steady drift is told from round-off that adds up steadily"] = function()
  -- Each step adds the same amount to the velocity, and so rounds the same way. RK4 is exact on a parabola.
  local fall = tumble.drift { scene = "projectile", methods = { "rk4_quat" }, dt = 1e-4, duration = 100 }
  lu.assertEquals(fall.methods[1].trend.energy, "round-off")
  -- RK4 loses h^6 / 72 in a step, which here is a quarter of the last digit.
  local swing = tumble.drift { scene = "oscillator", methods = { "rk4_quat" }, dt = 0.004, duration = 4000 }
  lu.assertEquals(swing.methods[1].trend.energy, "drifting")
end

tests["test a brief load is not blamed on the method that meets it"] = function()
  local function build(world)
    local particle = world:add { mass = 1, velocity = { 1, 0, 0 } }
    world:add_force(function(t) particle:apply_force { math.exp(-((t - 0.4321) / 2e-5) ^ 2), 0, 0 } end)
  end
  local study = tumble.drift { scene = { build = build }, methods = { "euler_quat" }, dt = 4e-5, duration = 1 }
  lu.assertEquals(study.methods[1].trend.energy, "not conserved")
end

tests["test a mechanism's gap is followed too"] = function()
  local methods = { "rattle", "rk4_quat", "xpbd" }
  local study = tumble.drift {
    scene = "double_pendulum",
    params = { upper = 0.5, lower = 0.5 },
    methods = methods,
    dt = 0.01,
    duration = 60,
  }
  local rattle, rk4, xpbd = table.unpack(study.methods)
  lu.assertEquals({ rattle.trend.gap, rk4.trend.gap, xpbd.trend.gap }, { "round-off", "drifting", "bounded" })
  lu.assertEquals({ rattle.trend.energy, #rk4.series.gap }, { "bounded", 501 })
end

tests["test a scene's invariant may have a name that the study uses too"] = function()
  local scene =
    support.with(tumble.scene "oscillator", { invariants = { gap = function(world) return world.time + 1 end } })
  local method = tumble.drift({ scene = scene, methods = { "rk4_quat" }, duration = 100 }).methods[1]
  lu.assertEquals({ method.trend.gap, method.series.gap[1] }, { "not conserved", 0 })
end

tests["test the band holds the swing that the samples miss"] = function()
  local fields = { scene = "oscillator", methods = { "semi_implicit_quat" }, dt = 0.1, duration = 300, samples = 3 }
  local band = tumble.drift(fields).methods[1].band.energy
  -- It keeps x^2 + v^2 - h x v = 1, so x^2 + v^2 lies between 1 / (1 + h / 2) and 1 / (1 - h / 2).
  near({ band.least[1], band.least[4], band.greatest[4] }, { 0, 1 / 1.05 - 1, 1 / 0.95 - 1 }, 1e-4, "the band")
end

tests["test a tick that cuts steps is warned of, and the default step avoids it"] = function()
  local scene = support.with(tumble.scene "oscillator", {})
  function scene.build(world, params)
    tumble.scene("oscillator").build(world, params)
    world:every(0.25, function() end)
  end
  local cut = quietly(tumble.drift, { scene = scene, methods = { "rk4_quat" }, dt = 0.1, duration = 100 })
  lu.assertStrContains(cut.warnings[1], "tick every 0.25")
  local whole = tumble.drift { scene = scene, methods = { "rk4_quat" }, duration = 100 }
  lu.assertEquals({ whole.steps, whole.warnings }, { 1200, {} })
  lu.assertTrue(whole.conserved.energy)
end

-- Euler's explicit step adds h^2 a.I a / 2 to a free body's energy, and his implicit step takes as much away.
tests["test a drift has a direction and a cause, and wrong equations keep nothing"] = function()
  local methods = { "semi_implicit_quat", "engine_bullet", "rk4_quat:gyroscopic=false", "splitting2" }
  local study = tumble.drift { scene = "tumbler", methods = methods, dt = 0.005, duration = 100 }
  local explicit, implicit, without, splitting = table.unpack(study.methods)
  lu.assertEquals({ explicit.direction.energy, explicit.gyroscopic_term }, { "gains", "explicit" })
  lu.assertEquals({ implicit.direction.energy, implicit.gyroscopic_term }, { "loses", "implicit" })
  lu.assertEquals({ explicit.direction.angular_momentum, splitting.direction, splitting.hints }, { nil, {}, {} })
  lu.assertEquals({ without.trend.energy, without.hints[1].name }, { "round-off", "no_gyroscopic" })
  local verdict = table.concat(study.verdict, "\n")
  lu.assertStrContains(verdict, "semi_implicit_quat gains energy, because it takes the gyroscopic term explicitly")
  lu.assertNotStrContains(verdict, "round-off by rk4_quat")
end

-- In flight, a step of Euler's method adds (g h)^2 / 2 to the energy, and a semi-implicit one takes it away.
tests["test a bouncing ball gains or loses what each step of its flights does"] = function()
  local fields = { scene = "bouncing_ball", params = { restitution = 1, drag = 0 }, dt = 0.001, duration = 20 }
  fields.methods = { "euler_quat", "semi_implicit_quat", "rk4_quat", "moreau" }
  local study = quietly(tumble.drift, fields)
  local euler, semi, rk4, moreau = table.unpack(study.methods)
  for method, sign in pairs { [euler] = 1, [semi] = -1 } do
    local change = method.series.energy[#method.series.time] * study.scale.energy
    near(change / (sign * study.steps * (9.81 * 0.001) ^ 2 / 2), 1, 0.005, "the change")
    lu.assertEquals(method.direction.energy, sign > 0 and "gains" or "loses")
  end
  lu.assertEquals({ rk4.trend.energy, rk4.trend.penetration }, { "round-off", "round-off" })
  -- A time-stepping method overlaps by up to one step at the speed of impact.
  support.check(
    moreau.largest.penetration > 1e-4 and moreau.largest.penetration < 0.001 * math.sqrt(2 * 9.81),
    "overlap"
  )
  near(study.events[1].time, math.sqrt(2 / 9.81), 1e-12, "the first impact")
  fields.params.restitution, fields.methods, fields.dt = 0.999, { "euler_quat", "rk4_quat" }, 0.01
  lu.assertEquals(tumble.drift(fields).verdict[1], "euler_quat gains energy, where the true motion loses it.")
end

-- The pendulum trades m g l, and starts and ends with next to no terms.
tests["test the scale is the energy that the motion trades, wherever the run ends"] = function()
  local function build(world)
    local bob = world:add { mass = 2, position = { 1, 0, 0 } }
    world:add_joint(tumble.joint.rod { a = bob, anchor = { 0, 0, 0 } })
  end
  -- From the horizontal, the period is 4 K(1 / 2) sqrt(l / g).
  local fields = { scene = { gravity = { 0, 0, -1 }, build = build }, methods = { "rattle" }, dt = 0.05 }
  fields.duration = 10 * 4 * 1.854075 + 0.2
  near(tumble.drift(fields).scale.energy, 2, 0.01, "the scale")
end

tests["test a rotor's energy counts"] = function()
  local function build(world)
    local door = world:add { mass = 1, inertia = { 1, 1, 1 } }
    world:add_joint(tumble.joint.hinge { a = door, stiffness = 4, rest = 1, armature = 3 })
  end
  local study = tumble.drift { scene = { build = build }, methods = { "rattle" }, dt = 0.1, duration = 200 }
  lu.assertEquals(study.methods[1].trend.energy, "bounded")
  near(study.scale.energy, 2, 0.01, "the energy of the swing")
end

tests["test a satellite's drift shows beside a planet that moves"] = function()
  local function build(world)
    world:add { mass = 6e24, velocity = { 0, 0, 3e4 } }
    world:add { mass = 1000, position = { 7e6, 0, 0 }, velocity = { 0, 8000, 3e4 } }
    world:add_force(tumble.force.mutual { G = 4e14 / 6e24 })
  end
  local study = quietly(tumble.drift, { scene = { build = build }, methods = { "rk4_quat" }, dt = 20, duration = 2e5 })
  lu.assertEquals({ study.methods[1].trend.energy, study.methods[1].direction.energy }, { "drifting", "loses" })
end

tests["test a swing that the first steps show is no round-off, however long the run"] = function()
  local method = tumble.drift({ scene = "lagrange_top", methods = { "splitting2" }, duration = 4000 }).methods[1]
  lu.assertEquals(method.trend.energy, "bounded")
end

tests["test a build can be gated"] = function()
  local drift = "tumble drift oscillator --duration 200 "
  support.succeeds(
    drift .. "--methods splitting2:label=mine --expect energy=bounded --expect energy=0.01 --out good.json"
  )
  support.fails(drift .. "--methods splitting2 --expect energy=round-off", 3, "splitting2 is bounded")
  support.fails(drift .. "--methods rk4_quat --set damping=1 --expect energy=bounded", 3, "can't be told")
  support.fails(drift .. "--expect enrgy=bounded", 2, "energy")
  support.fails(drift .. "--expect energy=small", 2, "bounded")
  support.succeeds(drift .. "--methods splitting4:label=mine --baseline good.json")
  for method, fault in pairs {
    ["semi_implicit_quat:label=mine"] = "up from",
    ["rk4_quat:label=mine"] = "drift",
    gauss4 = "missing",
  } do
    support.fails(drift .. "--baseline good.json --methods " .. method, 3, fault)
  end
end

tests["test an edited result gets the verdicts that its numbers bear out"] = function()
  local function reloaded(path, edit)
    local data = require("tumble.base.json").decode(support.read(path))
    edit(data.methods[#data.methods])
    support.write("edited.json", require("tumble.base.json").encode(data))
    local methods = quietly(tumble.load_result, "edited.json").methods
    return methods[#methods].trend.energy
  end
  tumble.drift({ scene = "oscillator", methods = { "rk4_quat" }, duration = 200 }):save "honest.json"
  local function flatter(method) method.trend.energy = "bounded" end
  lu.assertEquals(reloaded("honest.json", flatter), "drifting")
  lu.assertEquals(reloaded("honest.json", function(method) method.largest.energy = 1e-15 end), "unclear")
  lu.assertEquals(reloaded(support.root .. "/tests/saved/drift.json", flatter), "unclear")
end

tests["test a study gives the same result on one core and on two"] = function()
  for _, study in ipairs { "drift pendulum --duration 50", "stability oscillator" } do
    local command = "TUMBLE_THREADS=%d tumble %s --methods euler_quat,splitting2,rk4_quat --format json"
    lu.assertEquals(support.succeeds(command:format(2, study)), (support.succeeds(command:format(1, study))))
  end
end

tests["test the finished runs outlive an error"] = function()
  support.write(
    "typo.lua",
    [[require("tumble").integrator.define { name = "typo", step = function() error "typo" end }]]
  )
  support.fails(
    "tumble drift oscillator --duration 200 --plugin typo.lua --methods rk4_quat,typo --out part.json",
    1,
    "typo"
  )
  local part = tumble.load_result "part.json"
  lu.assertEquals({ part.partial, #part.methods, part.methods[1].trend.energy }, { true, 1, "drifting" })
end

tests["test an oscillator's energy follows each method's closed form"] = function()
  local h, methods = 0.1, { "euler_quat", "rk4_quat", "semi_implicit_quat" }
  local study = tumble.drift { scene = "oscillator", methods = methods, dt = h, duration = 100, samples = 10 }
  local euler, rk4, symplectic = table.unpack(study.methods)
  lu.assertEquals(#euler.series.time, 11)
  for i, time in ipairs(euler.series.time) do
    local n = 100 * (i - 1)
    near(time, n * h, 1e-12, "time")
    near(euler.series.energy[i], (1 + h ^ 2) ^ n - 1, 1e-7, "Euler's gain")
    near(rk4.series.energy[i], (1 - h ^ 6 / 72 + h ^ 8 / 576) ^ n - 1, 1e-12, "RK4's loss")
  end
  -- Semi-implicit Euler keeps x^2 + v^2 - h x v.
  near(symplectic.largest.energy, h / (2 - h), 1e-4, "the swing")
  lu.assertEquals(
    { euler.trend.energy, rk4.trend.energy, symplectic.trend.energy },
    { "drifting", "drifting", "bounded" }
  )
end

tests["test what the true motion changes is not blamed on a method"] = function()
  local damped =
    tumble.drift { scene = "oscillator", params = { damping = 1e-6 }, methods = { "rk4_quat" }, duration = 50 }
  lu.assertEquals(damped.methods[1].trend.energy, "not conserved")
  local top = tumble.drift({ scene = "lagrange_top", methods = { "splitting2" }, duration = 20 }).methods[1].trend
  lu.assertEquals(
    { top.energy, top.angular_momentum, top.vertical_momentum },
    { "bounded", "not conserved", "round-off" }
  )
end

tests["test the rounding of a far position is neither a drift nor a loss"] = function()
  local function build(world)
    local particle = world:add { mass = 1, position = { 1e7 + 1, 0, 0 } }
    world:add_force(tumble.force.spring { a = particle, anchor = { 1e7, 0, 0 }, stiffness = 4 })
  end
  -- Gauss collocation keeps a quadratic energy exactly, and RK4 loses (2 h)^6 / 72 of it in a step.
  local fields = { scene = { build = build }, methods = { "gauss4", "rk4_quat" }, dt = 0.1, duration = 300 }
  local study = quietly(tumble.drift, fields)
  lu.assertEquals({ study.methods[1].trend.energy, study.methods[2].trend.energy }, { "round-off", "drifting" })
  lu.assertStrContains(study.warnings[1], "costs digits of the energy")
end

tests["test a symplectic method's swing is bounded in chaos too"] = function()
  for _, dt in ipairs { 0.011, 0.014, 0.017, 0.02 } do
    local study = tumble.drift { scene = "spring_pair", methods = { "splitting2" }, dt = dt, duration = 300 }
    lu.assertEquals(study.methods[1].trend.energy, "bounded")
  end
end

tests["test an invariant whose terms cancel is kept to round-off"] = function()
  local study = tumble.drift { scene = "figure_eight", methods = { "rk4_quat", "splitting2" }, duration = 60 }
  lu.assertEquals(study.methods[1].trend.momentum, "round-off")
  lu.assertEquals(study.methods[2].trend.angular_momentum, "round-off")
end

tests["test a run that diverges keeps its series"] = function()
  local study = tumble.drift { scene = "tumbler", methods = { "euler_quat" }, dt = 0.02, duration = 1000 }
  local method = study.methods[1]
  local times = method.series.time
  lu.assertEquals({ method.status, method.trend.energy, #method.series.energy }, { "diverged", "drifting", #times })
  support.check(
    #times > 10 and times[#times] <= method.reached and method.reached < 1000,
    "ended at %g",
    method.reached
  )
  lu.assertEquals(study.verdict[1], "euler_quat diverged before the end; try a shorter step.")
  -- A symmetric top's axial spin has no rate of change, so Euler's method keeps it to the bit until it overflows.
  local top = tumble.drift { scene = "lagrange_top", methods = { "euler_matrix" }, duration = 40 }
  lu.assertEquals({ top.methods[1].largest.axial_spin, top.methods[1].trend.axial_spin }, { 0, "unclear" })
end

tests["test the verdict doesn't depend on the samples kept"] = function()
  local fields = { scene = "tumbler", methods = { "splitting2" }, dt = 0.05, duration = 300, samples = 1 }
  local method = tumble.drift(fields).methods[1]
  lu.assertEquals({ #method.series.time, method.trend.energy }, { 2, "bounded" })
end

tests["test a collision puts the verdict in doubt, and a singular start is refused"] = function()
  local scene = [[return { duration = 2, params = { x = 1 }, build = function(world, params)
    world:add { mass = 1, position = { params.x, 0, 0 } }
    world:add_force(tumble.force.central { mu = 1 })
  end }]]
  support.write("fall.lua", scene)
  lu.assertStrContains(select(2, support.succeeds "tumble drift fall.lua --duration 2 --methods rk4_quat"), "in doubt")
  support.fails("tumble compare fall.lua --set x=0", 1, "not finite at the start")
end

tests["test a scene that speeds up without end says how long to follow it"] = function()
  local result = tumble.drift { scene = "reaction_wheel", methods = { "rk4_quat" } }
  lu.assertEquals({ result.duration, result.methods[1].status }, { 20, "ok" })
  local scene = support.with(tumble.scene "tumbler", { drift_duration = 0 })
  support.refuses("drift_duration", tumble.drift, { scene = scene })
end

tests["test an invariant must be a number or a vector"] = function()
  local scene = support.with(tumble.scene "tumbler", { invariants = { mood = function() return "calm" end } })
  support.refuses("invariants.mood", tumble.drift, { scene = scene, duration = 1 })
end

return tests
