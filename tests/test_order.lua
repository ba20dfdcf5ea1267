-- The fit of an order, on errors that are made up from a known law, and on real runs.
local lu = require "luaunit"
local order = require "tumble.measure.order"
local quietly = require "quietly"
local slope = require "tumble.measure.slope"
local support = require "support"
local tumble = require "tumble"

local near = support.near
local tests = {}

-- A method whose runs, at steps 1, 1/ratio, 1/ratio^2 ..., have the errors that `law` gives.
local function fit(count, law, ratio, floor)
  local amounts, runs = require("tumble.measure.state").all, {}
  for k = 0, count - 1 do
    local dt = (ratio or 2) ^ -k
    runs[k + 1] = { dt = dt, steps = math.ceil(1 / dt), status = "ok", error = { position = law(dt) } }
    runs[k + 1].round_off = amounts(floor and floor() or 1e-16)
  end
  local method = { runs = runs, precision = "double" }
  order.assess(method, { floor = amounts(1e-16), extent = amounts(1), duration = 1, reference = {}, over = "end" })
  return method
end

local function measured(fields) return tumble.compare(fields).methods[1] end

tests["test the interval of a slope is Student's"] = function()
  -- Worked by hand: the slope is 1.1, the squares of the residuals add up to 2.7, and t is 4.303 for two freedoms.
  local line = slope.fit { { x = 0, y = 1 }, { x = 1, y = 3 }, { x = 2, y = 2 }, { x = 3, y = 5 } }
  near(line.slope, 1.1, 1e-12, "the slope")
  near(line.high - line.slope, 4.303 * math.sqrt(2.7 / 2 / 5), 0.01, "half the interval")
  math.randomseed(1)
  local covered = 0
  for trial = 1, 2000 do
    local points = {}
    for x = 1, 3 + trial % 8 do
      points[x] = { x = x, y = 2 * x + math.sqrt(-2 * math.log(1 - math.random())) * math.cos(math.pi * math.random()) }
    end
    line = slope.fit(points)
    covered = covered + (line.low < 2 and 2 < line.high and 1 or 0)
  end
  near(covered / 2000, 0.95, 0.015, "the share of intervals that hold the true slope")
end

tests["test a power law gives its exponent"] = function()
  for _, p in ipairs { 0.5, 1, 2, 4, 8 } do
    near(fit(5, function(dt) return 0.1 * dt ^ p end).order, p, 1e-9, "order")
  end
end

tests["test the order is that of the smallest steps"] = function()
  near(fit(14, function(dt) return 0.1 * dt ^ 4 + 1e-4 * dt ^ 2 end).order, 2, 0.03, "order")
end

tests["test a noisy floor of any height is left out"] = function()
  math.randomseed(1)
  for _ = 1, 300 do
    local p, floor, ratio = math.random(2, 6), 10 ^ -(9 + 5 * math.random()), 1.3 + math.random()
    local function law(dt) return math.abs(0.1 * dt ^ p + floor * (2 * math.random() - 1) / dt ^ 0.1) end
    local count = math.ceil(math.log(0.1 / floor, ratio) / p) + math.random(0, 8)
    -- As in a study, each run's round-off is known only as a sample of it.
    local found = fit(count, law, ratio, function() return floor * (0.5 + math.random()) end)
    near(found.order, p, 0.3, ("order %d over a floor of %g, ratio %g,"):format(p, floor, ratio))
  end
end

tests["test a rounding that errs the same way at every step is a floor too"] = function()
  local method = fit(18, function(dt) return 1e-3 * dt ^ 2 + 5e-17 / dt end)
  near(method.order, 2, 0.05, "order")
end

tests["test an error that doesn't fall has no order"] = function()
  local level, floor = fit(8, function(dt) return 0.01 + 1e-4 * dt end), fit(8, function() return 3e-16 end)
  lu.assertEquals({ order.standing(level), order.standing(floor) }, { "unmeasured", "exact" })
end

tests["test a slope that is still changing is no order"] = function()
  local errors = { [1] = 0.1, [0.5] = 0.1 / 64, [0.25] = 0.1 / 64 / 4 }
  lu.assertNil(fit(3, function(dt) return errors[dt] end).order)
end

tests["test the table says why there is no order"] = function()
  local cases = {
    { "only round-off", { scene = "projectile", methods = { "rk4_quat" } } },
    { "two step sizes", { scene = "tumbler", methods = { "rk4_quat" }, dt = { 0.01 } } },
    { "diverges", { scene = "tumbler", methods = { "euler_quat" }, dt = { 2, 1 }, duration = 100 } },
    { "as large as the motion", { scene = "tumbler", methods = { "euler_quat" }, dt = { 0.2, 0.1 } } },
    {
      "other equations",
      { scene = "tumbler", methods = { { "rk4_quat", gyroscopic = false } }, dt = { 0.1, 0.01 } },
    },
    { "another motion", { scene = "tumbler", methods = { { "rk4_quat", gyroscopic = false } } } },
    {
      "another motion",
      {
        scene = "tumbler",
        methods = { { "rk4_quat", gyroscopic = false } },
        dt = { 0.01, 0.005, 0.001 },
        duration = 0.1,
      },
    },
  }
  for _, case in ipairs(cases) do
    local study = tumble.compare(case[2])
    lu.assertNil(study.methods[1].order)
    lu.assertStrContains(study.methods[1].reason, case[1])
    lu.assertStrContains(tostring(study), case[1])
  end
end

tests["test the order doesn't depend on the units"] = function()
  for _, units in ipairs { { mass = 1e-12, length = 1e-6, time = 1e-5 }, { mass = 6e24, length = 6e6, time = 9e4 } } do
    local moment, rate = units.mass * units.length ^ 2, 1 / units.time
    local scene = {
      duration = 10 * units.time,
      build = function(world)
        local inertia = { moment, 2 * moment, 2.5 * moment }
        local body = world:add { mass = units.mass, inertia = inertia, body_rates = { rate, rate / 2, 1.5 * rate } }
        local stiffness, point = units.mass * rate ^ 2, { units.length / 2, 0, 0 }
        world:add_force(tumble.force.spring { a = body, anchor = { 0, 0, 0 }, a_point = point, stiffness = stiffness })
      end,
    }
    near(measured({ scene = scene, methods = { "rk4_quat" } }).order, 4, 0.2, "RK4's order")
  end
end

tests["test the order is found above the floor of a spin near the middle axis"] = function()
  local method = measured { scene = "tumbler", params = { rates = { 0.01, 5, 0.01 } }, methods = { "rk4_quat" } }
  near(method.order, 4, 0.3, "order")
end

tests["test the order is found above the floor of single precision"] = function()
  near(measured({ scene = "tumbler", methods = { { "rk4_quat", storage = "float32" } } }).order, 4, 0.4, "order")
end

tests["test every method shows its claimed order on the tops, at its default steps"] = function()
  local names = {}
  for _, record in ipairs(tumble.list "integrators") do
    names[#names + 1] = record.path and (record.order or 0) > 1 and record.name or nil
  end
  for _, scene in ipairs { "heavy_top", "lagrange_top" } do
    for _, method in ipairs(tumble.compare({ scene = scene, methods = names, duration = 0.25 }).methods) do
      if method.order or method.claimed_order < 8 then
        support.check(
          order.standing(method) == "agrees",
          "%s, %s: %s",
          scene,
          method.name,
          method.order or method.reason
        )
      end
    end
  end
end

tests["test round-off that adds up is not taken for an error of the method"] = function()
  for _, scene in ipairs { "nesc_brick", "t_handle" } do
    local method = measured { scene = scene, methods = { "exact_free" }, dt = { 0.1, 0.01, 0.001, 0.0003 } }
    lu.assertEquals(order.standing(method), "exact")
  end
end

tests["test a slope that is rising toward the claim is no evidence against it"] = function()
  -- The error h^4 (1 - h) is of order 4, but its slope at long steps is far lower.
  local function judged(steps)
    local study = tumble.compare { scene = "oscillator", methods = { "rk4_quat" }, dt = steps, duration = 6 }
    local method = study.methods[1]
    for _, run in ipairs(method.runs) do
      run.error.position = 1e-3 * run.dt ^ 4 * (1 - run.dt)
      run.error.velocity = run.error.position
    end
    order.assess(method, study)
    return method
  end
  lu.assertStrContains(judged({ 0.75, 0.6, 0.4 }).reason, "still changing")
  near(judged({ 0.4, 0.2, 0.1, 0.05, 0.025 }).order, 4, 0.15, "order")
end

tests["test steps that ticks cut short give no order"] = function()
  local scene = support.with(tumble.scene "tumbler", { duration = 3 })
  local build = scene.build
  function scene.build(world, params)
    build(world, params)
    world:every(0.1, function() end)
  end
  local method = measured { scene = scene, methods = { "splitting4" } }
  near(method.order, 4, 0.1, "order")
  near(method.runs[1].dt, 0.1, 1e-15, "the longest default step")
  support.write(
    "ticking.lua",
    "return { duration = 3, build = function(w) w:add { mass = 1 } w:every(0.1, function() end) end }"
  )
  local output, errors = support.succeeds "tumble compare ticking.lua --methods euler_quat --dt 1,0.5,0.25"
  lu.assertStrContains(output, "ticks are closer than these steps")
  lu.assertStrContains(errors, "tick every 0.1")
end

tests["test a false claim is called out"] = function()
  tumble.integrator.define {
    name = "overclaimed",
    order = 2,
    step = function(state, t, h, accelerate)
      local body, linear = state[1], accelerate(t, state)[1].linear
      return {
        support.with(body, { position = body.position + h * body.velocity, velocity = body.velocity + h * linear }),
      }
    end,
  }
  local study =
    tumble.compare { scene = "oscillator", methods = { "overclaimed" }, duration = 1, dt = { 0.02, 0.01, 0.005 } }
  lu.assertStrContains(tostring(study), "overclaimed claims order 2, but shows order 1.0")
  lu.assertStrContains(tostring(study), "(Lua)")
end

tests["test weights typed to seven digits are a finding, not round-off"] = function()
  local a, b = { {}, { 0.5 }, { 0, 0.5 }, { 0, 0, 1 } }, { 0.1666666, 0.3333333, 0.3333333, 0.1666666 }
  quietly(tumble.integrator.tableau, { name = "seven_digits", order = 4, a = a, b = b })
  local method = measured { scene = "tumbler", methods = { "seven_digits" } }
  lu.assertEquals({ method.agrees, method.order, method.runs[#method.runs].marks.orientation }, { false })
  lu.assertStrContains(method.reason, "far above round-off")
  lu.assertNil(measured({ scene = "tumbler", methods = { "seven_digits" }, dt = { 0.4, 0.2, 0.1 } }).agrees)
end

tests["test an error that floats only add to is not called round-off"] = function()
  local function build(world)
    local ball = world:add { mass = 1, position = { 0, 0, 1 } }
    world:add_force(function() ball:apply_force { 0, 0, -1e5 * math.min(ball.position.z, 0) } end)
  end
  local scene = { duration = 2, gravity = { 0, 0, -9.81 }, build = build }
  local methods = { "semi_implicit_quat:storage=float32", "semi_implicit_quat" }
  local single, double = table.unpack(tumble.compare({ scene = scene, methods = methods, dt = 1 / 480 }).methods)
  near(
    single.runs[1].error.position / double.runs[1].error.position,
    1,
    0.3,
    "the error in floats over that in doubles"
  )
  lu.assertNil(single.runs[1].marks.position)
end

tests["test the one rounding of a steady velocity or an idle body to floats is no finding"] = function()
  local function build(world)
    world:add { mass = 1, inertia = { 1, 2, 2.5 }, body_rates = { 1, 0.5, 1.5 }, velocity = { 0.1, 0, 0 } }
    world:add { mass = 1, position = { 1e3 + 0.1, 0, 0 } }
  end
  lu.assertTrue(
    measured({ scene = { duration = 2, build = build }, methods = { "euler_quat:storage=float32" } }).agrees
  )
end

tests["test the low slopes after a dip convict no method"] = function()
  -- These are dopri5's errors on a circular orbit, where its terms of orders 5 and 6 cancel near the second step.
  local study =
    tumble.compare { scene = "oscillator", methods = { "dopri5" }, dt = { 0.16, 0.08, 0.04, 0.02 }, duration = 3.2 }
  local method = study.methods[1]
  for i, error in ipairs { 9.6e-6, 4.1e-8, 1.97e-9, 1.03e-10 } do
    method.runs[i].error.position, method.runs[i].error.velocity = error, error
  end
  order.assess(method, study)
  lu.assertNil(method.agrees)
end

tests["test one usable step says which to add"] = function()
  local method = measured { scene = "tumbler", methods = { "dmv2" }, dt = { 2, 0.001 } }
  lu.assertStrContains(method.reason, "only one step size, 0.001, is usable")
  lu.assertStrContains(method.reason, "add 0.0005 and 0.00025")
end

tests["test a method that damps a fast swing away is not convicted at steps too long for it"] = function()
  local fields = { scene = "oscillator", params = { stiffness = 1e6 }, methods = { "implicit_euler" }, duration = 1 }
  lu.assertNil(measured(support.with(fields, { dt = { 8e-4, 4e-4, 2e-4, 1e-4 } })).agrees)
end

tests["test a kink in a force convicts no method"] = function()
  local function build(world)
    local ball = world:add { mass = 1, position = { 0, 0, 1 } }
    world:add_force(function() ball:apply_force { 0, 0, -1e3 * math.min(ball.position.z, 0) } end)
  end
  local scene = { duration = 0.8, gravity = { 0, 0, -9.81 }, build = build }
  local study = tumble.compare { scene = scene, methods = { "rk4_quat", "gauss6" }, dt = { 4e-3, 2e-3, 1e-3, 5e-4 } }
  lu.assertTrue(study.reference.rough)
  lu.assertEquals({ study.methods[1].agrees ~= false, study.methods[2].agrees ~= false }, { true, true })
end

-- xpbd reads velocities off positions, so a constant one is rounded by an amount that can be the same at several steps.
tests["test rounding a quantity that should be constant convicts no method"] = function()
  for _, x in ipairs { 0.3, 3.7, 1e3, 6.4e6 } do
    local function build(world)
      local velocity, rates = { 0.31, -0.47, 0.28 }, { 0.9, 0.4, -0.7 }
      world:add { mass = 1, inertia = { 1, 2, 2.5 }, position = { x, 0, 0 }, velocity = velocity, body_rates = rates }
    end
    local method = measured { scene = { duration = 8, dt = 0.5, build = build }, methods = { "xpbd" } }
    support.check(method.agrees, "at x = %g: %s", x, method.reason or method.caveat)
  end
end

tests["test round-off that is magnified past its estimate convicts no method"] = function()
  local substepped = measured { scene = "projectile", methods = { "xpbd:substeps=4" }, duration = 0.5 }
  support.check(substepped.agrees, "%s", substepped.reason)
  -- The flat pose magnifies the rounding of the reactions.
  local dt = { 0.000625, 0.0003125, 0.00015625 }
  local flattened = measured { scene = "double_four_bar", methods = { "dop853" }, duration = 2.5, dt = dt }
  support.check(flattened.agrees ~= false, "%s", flattened.reason)
end

tests["test a run that stops by chance condemns no longer step, unless it is the shortest"] = function()
  local function stopping_at(name, fatal)
    local function step(state, _, h)
      if math.abs(h - fatal) < 1e-9 then return nil, "bad luck" end
      local body = state[1]
      body.position, body.velocity = body.position + h * body.velocity, body.velocity - tumble.vec(0, 0, h)
      return state
    end
    tumble.integrator.define { name = name, order = 1, step = step }
    local scene = { duration = 1, gravity = { 0, 0, -1 }, build = function(world) world:add { mass = 1 } end }
    return measured { scene = scene, methods = { name }, dt = { 1 / 400, 1 / 800, 1 / 1600, 1 / 3200 } }
  end
  local unlucky, unsound = stopping_at("unlucky", 1 / 1600), stopping_at("unsound", 1 / 3200)
  lu.assertEquals({ unlucky.runs[3].status, unlucky.runs[1].marks.position, unlucky.agrees }, { "diverged", nil, true })
  lu.assertEquals({ unsound.runs[1].marks.position, unsound.agrees }, { "lost", nil })
end

tests["test the headline names the methods that it leaves out"] = function()
  local methods = { "euler_quat", "rk4_quat", "splitting2" }
  local verdict = tumble.compare({ scene = "tumbler", methods = methods, dt = { 0.2, 0.1 } }).verdict
  lu.assertStrContains(table.concat(verdict, " "), "leaves out euler_quat")
end

local function assessed(errors_at, steps)
  local amounts, runs = require("tumble.measure.state").all, {}
  for k, count in ipairs(steps) do
    runs[k] = { dt = 1 / count, steps = count, status = "ok", error = errors_at(1 / count), round_off = amounts(1e-15) }
  end
  local method = { runs = runs, precision = "double", claimed_order = 4 }
  order.assess(method, { floor = amounts(1e-16), extent = amounts(1), duration = 1, reference = {}, over = "end" })
  return method
end

tests["test an error that passes through zero beside a larger one casts no doubt"] = function()
  local function dipping(dt) return math.abs(dt ^ 4 * (dt - 1 / 45)) end
  local steps = { 10, 20, 40, 80 }
  lu.assertTrue(assessed(function(dt) return { position = dipping(dt), velocity = dt ^ 4 } end, steps).agrees)
  local alone = assessed(function(dt) return { position = dipping(dt) } end, steps)
  lu.assertNil(alone.agrees)
  lu.assertNotNil(alone.reason or alone.caveat)
end

tests["test an error that hovers at the floor is round-off"] = function()
  local method = assessed(function(dt) return { position = dt > 0.1 and 1.2e-14 or 9e-15 } end, { 6, 12, 24, 48 })
  lu.assertEquals({ method.exact, method.agrees }, { true, true })
end

return tests
