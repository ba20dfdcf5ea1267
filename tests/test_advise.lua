local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local tests = {}

-- The largest distance from x = cos t at 32 even times.
local function oscillator_error(method, steps)
  local world, largest = tumble.world { integrator = method }, 0
  tumble.scene("oscillator").build(world, { stiffness = 1, damping = 0 })
  for _ = 1, 32 do
    world:step(10 / steps, steps // 32)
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
    support.check(oscillator_error(entry.name, entry.steps * 9 // 320 * 32) > 1e-7, "%s wastes steps", entry.name)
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
    ["stops falling"] = { tolerance = 1e-3, methods = { { "rk4_quat", gyroscopic = false } } },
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

return tests
