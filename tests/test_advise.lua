local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local tests = {}

-- The largest distance from x = cos t after any step.
local function oscillator_error(method, steps)
  local world, largest = tumble.world { integrator = method }, 0
  tumble.scene("oscillator").build(world, { stiffness = 1, damping = 0 })
  for _ = 1, steps do
    world:step(10 / steps)
    largest = math.max(largest, math.abs(world.bodies[1].position.x - math.cos(world.time)))
  end
  return largest
end

tests["test each entry meets the tolerance, and wastes few steps"] = function()
  local methods = { "rk4_quat", "splitting2", "implicit_midpoint" }
  local advice = tumble.advise { scene = "oscillator", tolerance = { position = 1e-7 }, methods = methods }
  lu.assertEquals(#advice.ranking, 3)
  for i, entry in ipairs(advice.ranking) do
    support.check(oscillator_error(entry.name, entry.steps) <= 1e-7, "%s misses the tolerance", entry.name)
    support.check(oscillator_error(entry.name, entry.steps * 9 // 10) > 1e-7, "%s wastes steps", entry.name)
    support.check(i == 1 or entry.seconds >= advice.ranking[i - 1].seconds, "the ranking is not by time")
  end
end

tests["test Euler's method is given the steps that a parabola needs"] = function()
  -- Its error in height is g T h / 2.
  local fields = { scene = "projectile", tolerance = { position = 1e-3 }, over = "end", methods = { "euler_quat" } }
  local steps, least = tumble.advise(fields).ranking[1].steps, 9.81 * 2 * 2 / 2 / 1e-3
  support.check(steps >= least and steps <= 1.08 * least, "%d steps, where %g are needed", steps, least)
end

tests["test one number bounds the deformation too"] = function()
  local fields = { scene = "tumbler", params = { rates = { 0, 0, 1 } }, tolerance = 1e-2, methods = { "euler_matrix" } }
  -- At a rate of 1 the deformation is sqrt(2) (exp(T h) - 1), far above the lag in angle.
  support.near(tumble.advise(fields).ranking[1].dt, math.log(1 + 1e-2 / math.sqrt(2)) / 10, 5e-5, "step")
end

tests["test a method that can't get there is given up, with the reason"] = function()
  for reason, changes in pairs {
    max_steps = { tolerance = 1e-9, methods = { "euler_quat" } },
    ["round-off"] = { tolerance = 1e-9, methods = { { "rk4_quat", storage = "float32" } } },
    ["no step will do"] = { tolerance = 1e-3, methods = { { "rk4_quat", gyroscopic = false } } },
    reference = { tolerance = 1e-17, methods = { "rk4_quat" } },
  } do
    local advice = tumble.advise(support.with({ scene = "tumbler" }, changes))
    lu.assertEquals(#advice.ranking, 0)
    lu.assertStrContains(advice.failed[1].reason, reason)
    lu.assertStrContains(tostring(advice), "No method meets the tolerance")
  end
end

tests["test at a fixed step the methods are ranked by their error at just that step"] = function()
  local advice =
    tumble.advise { scene = "oscillator", dt = 1 / 60, methods = { "euler_quat", "rk4_quat", "splitting2" } }
  local rk4, splitting, euler = table.unpack(advice.ranking)
  lu.assertEquals(
    { rk4.name, splitting.name, euler.name, euler.steps },
    { "rk4_quat", "splitting2", "euler_quat", 600 }
  )
  -- Euler's radius grows as exp(t h / 2), and the error in x peaks at t = 3 pi.
  support.near(euler.error.position, math.exp(3 * math.pi / 120) - 1, 2e-3, "Euler's error")
  lu.assertEquals(tumble.advise({ scene = "tumbler", dt = 10 / 7, methods = { "splitting2" } }).ranking[1].steps, 7)
end

tests["test the table shows the error that the tolerance bounds"] = function()
  local advice = tumble.advise { scene = "tumbler", tolerance = { energy = 1e-9 }, methods = { "rk4_quat" } }
  lu.assertStrContains(tostring(advice), "its energy error is")
end

tests["test the position of a body at the origin is judged against the body's size"] = function()
  local advice = tumble.advise { scene = "tumbler", tolerance = 1e-3, methods = { "rk4_quat" } }
  support.near(advice.bounds.position, 1e-3 * math.sqrt(1 + 2 + 2.5), 1e-15, "the bound")
end

tests["test advice needs a tolerance or a step, not both"] = function()
  support.refuses("tolerance", tumble.advise, { scene = "tumbler" })
  support.refuses("tolerance", tumble.advise, { scene = "tumbler", tolerance = 1e-3, dt = 0.1 })
  support.refuses("did you mean 'orientation'", tumble.advise, { scene = "tumbler", tolerance = { orientaton = 1 } })
end

local function swing(duration, centre, idle)
  return {
    duration = duration,
    build = function(world)
      local particle = world:add { mass = 1, position = { centre + 1, 0, 0 } }
      world:add_force(tumble.force.spring { a = particle, anchor = { centre, 0, 0 }, stiffness = 4 * math.pi ^ 2 })
      if idle then world:add { mass = 1, position = { 0, idle, 0 } } end
    end,
  }
end

tests["test the origin and an idle body change no advice"] = function()
  local function steps(scene)
    return tumble.advise({ scene = scene, tolerance = 1e-4, methods = "rk4_quat" }).ranking[1].steps
  end
  local plain = steps(swing(3.3, 0))
  lu.assertEquals(steps(swing(3.3, 0, 1e7)), plain)
  support.near(steps(swing(3.3, 6.4e6)), plain, 1, "the steps 6,400 km away")
end

tests["test an advised step divides the periods of all ticks, and is the step that was run"] = function()
  local scene = swing(1.03, 0)
  local build = scene.build
  function scene.build(world)
    build(world)
    world:every(0.1, function() end)
    world:every(0.25, function() end)
  end
  local entry = tumble.advise({ scene = scene, tolerance = { position = 1e-5 }, methods = "rk4_quat" }).ranking[1]
  support.near(0.05 / entry.dt, math.floor(0.05 / entry.dt + 0.5), 1e-9, "the steps in 0.05")
  lu.assertEquals(entry.steps, math.ceil(1.03 / entry.dt))
end

tests["test a brief event hides no error"] = function()
  -- A comet is fast for a thousandth of its period, and its error in velocity peaks then.
  local function build(world)
    world:add { mass = 1, position = { 1.98, 0, 0 }, velocity = { 0, math.sqrt(0.02 / 1.98), 0 } }
    world:add_force(tumble.force.central { mu = 1 })
  end
  local advice =
    tumble.advise { scene = { duration = 5, build = build }, tolerance = { velocity = 1e-3 }, methods = "rk4_quat" }
  local entry, world, worst = advice.ranking[1], tumble.world {}, 0
  build(world)
  for _ = 1, entry.steps do
    world:step(entry.dt)
    local mean, anomaly = world.time + math.pi, 2 * math.pi
    for k = -1, 48 do
      anomaly = anomaly + (anomaly - 0.98 * math.sin(anomaly) < mean and 1 or -1) / 2 ^ k
    end
    local truth = tumble.vec(math.sin(anomaly), -math.sqrt(1 - 0.98 ^ 2) * math.cos(anomaly), 0)
    worst = math.max(worst, (world.bodies[1].velocity - truth / (1 - 0.98 * math.cos(anomaly))):norm())
  end
  support.check(worst <= 1e-3 and worst > 5e-4, "the advised step is off by %g", worst)
end

tests["test advice for several cases holds in each, and names the hardest"] = function()
  local fields = { scene = "oscillator", tolerance = { position = 1e-6 }, methods = "rk4_quat" }
  local entry = tumble.advise(support.with(fields, { vary = { stiffness = { 1, 9, 4 } } })).ranking[1]
  lu.assertEquals(entry.case, "stiffness = 9")
  -- RK4 lags by (w h)^5 / 120 in each step, and the lag shows in x when the particle last passes the middle.
  local lag = (3 * entry.dt) ^ 5 / 120 * (9.5 * math.pi / 3 / entry.dt)
  support.check(lag < 1e-6 and lag > 7e-7, "the hardest case lags by %g", lag)
end

tests["test an adaptive method is advised with its tolerance, beside its fixed step"] = function()
  local advice =
    tumble.advise { scene = "oscillator", tolerance = { position = 1e-8 }, over = "end", methods = "dopri5" }
  lu.assertNil(advice.ranking[1].tolerance)
  local world = tumble.world { integrator = { "dopri5", tolerance = advice.adaptive[1].tolerance } }
  tumble.scene("oscillator").build(world, { stiffness = 1, damping = 0 })
  world:step(10)
  support.near(world.bodies[1].position.x, math.cos(10), 1e-8, "x")
  lu.assertEquals(advice.adaptive[1].evaluations, world.evaluations)
end

tests["test the reference keeps to max_seconds"] = function()
  local scene = swing(1e7, 0)
  support.refuses("max_seconds", tumble.advise, { scene = scene, tolerance = 1e-3, max_seconds = 0.05 })
end

tests["test advice that was cut short doesn't say that no method will do"] = function()
  local advice = tumble.advise { scene = "oscillator", tolerance = 1e-6, methods = "rk4_quat" }
  advice.ranking, advice.partial = {}, true
  advice:save "partial.json"
  local text = tostring(tumble.load_result "partial.json")
  lu.assertStrContains(text, "cut short")
  lu.assertNotStrContains(text, "No method")
end

return tests
