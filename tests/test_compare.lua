local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local near, refuses, with = support.near, support.refuses, support.with
local tests = {}

local quick = { scene = "tumbler", methods = { "rk4_quat" }, dt = { 0.1 } }

local function first_run(fields) return tumble.compare(fields).methods[1].runs[1] end

tests["test the errors are those of Euler's method on an oscillator"] = function()
  -- x + i v is multiplied by 1 - i h at each step.
  local h, n = 0.01, 1000
  local radius, angle = (1 + h * h) ^ (n / 2), n * math.atan(h)
  local run = first_run { scene = "oscillator", methods = { "euler_quat" }, dt = { h } }
  near(run.error.position, math.abs(radius * math.cos(angle) - math.cos(10)), 1e-12, "position error")
  near(run.error.velocity, math.abs(radius * math.sin(angle) - math.sin(10)), 1e-12, "velocity error")
  near(run.error.energy, (radius ^ 2 - 1) / 2, 1e-12, "energy error")
  lu.assertEquals({ run.steps, run.evaluations, run.error.orientation }, { n, n, 0 })
end

tests["test the errors are those of a matrix that spins about one axis"] = function()
  -- Each step turns by atan(h w), and stretches the plane by sqrt(1 + (h w)^2).
  local run =
    first_run { scene = "tumbler", params = { rates = { 0, 0, 2 } }, methods = { "euler_matrix" }, dt = { 0.01 } }
  near(run.error.orientation, 20 - 1000 * math.atan(0.02), 1e-12, "orientation error")
  near(run.error.deformation, math.sqrt(2) * (1.0004 ^ 1000 - 1), 1e-11, "deformation")
end

tests["test a run reports the step that it really took"] = function()
  local runs = tumble.compare(with(quick, { dt = { 0.3, 100, 0.301 } })).methods[1].runs
  lu.assertEquals({ #runs, runs[1].steps, runs[2].steps, runs[2].dt }, { 2, 1, 33, 10 / 33 })
  lu.assertEquals(first_run(with(quick, { dt = { 0.3 }, over = "path" })).steps, 64)
end

tests["test the error over the path outlives damping"] = function()
  local scene = {
    duration = 64,
    build = function(world)
      world:add_force(tumble.force.drag { body = world:add { mass = 1, velocity = { 1, 0, 0 } }, linear = 1 })
    end,
  }
  local fields = { scene = scene, methods = { "euler_quat" }, dt = { 0.5 } }
  near(first_run(fields).error.velocity, 0, 1e-12, "error at the end")
  near(first_run(with(fields, { over = "path" })).error.velocity, math.exp(-1) - 0.5 ^ 2, 1e-10, "largest error")
end

tests["test a run that diverges is a result, and a mistake in the scene is an error"] = function()
  local runs =
    tumble.compare({ scene = "tumbler", methods = { "euler_quat" }, dt = { 1, 0.001 }, duration = 50 }).methods[1].runs
  lu.assertEquals({ runs[1].status, runs[2].status }, { "diverged", "ok" })
  lu.assertNil(runs[1].error)
  local function build(world)
    world:add { mass = 1 }
    world:add_force(function(t) assert(t < 0.5, "my own mistake") end)
  end
  refuses("my own mistake", tumble.compare, with(quick, { scene = { duration = 1, build = build } }))
end

tests["test a random scene is one problem, which the seed chooses"] = function()
  local function build(world)
    world:add { mass = 1, inertia = { 1, 2, 2.5 }, body_rates = { 1, math.random(), math.random() } }
  end
  local fields = with(quick, { scene = { duration = 2, build = build }, dt = { 0.01 } })
  local error = first_run(fields).error.orientation
  support.check(error < 1e-8, "the run and the reference differ by %g", error)
  lu.assertEquals(first_run(with(fields, { seed = 1 })).error.orientation, error)
  lu.assertNotEquals(first_run(with(fields, { seed = 2 })).error.orientation, error)
end

tests["test a caller's random numbers go on between studies"] = function()
  tumble.compare(quick)
  local first = math.random()
  tumble.compare(quick)
  lu.assertNotEquals(math.random(), first)
end

tests["test a time counts stepping, and leaves out the set-up and other programs"] = function()
  local system = require "tumble.modules.system"
  local wall, processor, worked, waited = system.clock, os.clock, 0, 0
  local function build(world)
    worked = worked + 1e6
    world:add { mass = 1, velocity = { 1, 0, 0 } }
    world:add_force(function()
      worked, waited = worked + 10, waited + 1000
    end)
  end
  system.clock = function() return wall() + worked + waited end
  rawset(os, "clock", function() return processor() + worked end)
  local ok, run = pcall(first_run, with(quick, { scene = { duration = 1, build = build } }))
  system.clock = wall
  rawset(os, "clock", processor)
  assert(ok, run)
  near(run.seconds, 10 * 4 * 10, 5, "the time of ten steps of four stages")
end

tests["test the reference's claimed error covers its true one"] = function()
  local measure, reference = require "tumble.measure.state", require "tumble.measure.reference"
  local function check(scene, expected)
    local truth = reference.make(require("tumble.studies.compare").request { scene = scene })
    local x = measure.body(truth:pass()(scene.duration), 1)[1]
    near(x, expected, truth.summary.error.position, "the reference's x")
    return truth.summary
  end
  for _, duration in ipairs { 1, 10, 100, 1000 } do
    local claim = check(support.with(tumble.scene "oscillator", { duration = duration }), math.cos(duration))
    support.check(claim.error.position < 1e-11 and not claim.rough, "the claim is %g", claim.error.position)
  end
  local function build(world)
    local particle, push = world:add { mass = 1, velocity = { 1, 0, 0 } }, tumble.vec(1, 0, 0)
    world:add_force(function(t) return t > 0.7371 and particle:apply_force(push) end)
  end
  near(check({ duration = 2, build = build }, 2 + (2 - 0.7371) ^ 2 / 2).error.position, 0, 1e-11, "the claim at a jump")
end

tests["test a run of the reference's method doesn't show an error of zero"] = function()
  local study = tumble.compare { scene = "pendulum", methods = { "dop853" }, dt = { 5 / 1024, 5 / 2048, 5 / 4096 } }
  for _, run in ipairs(study.methods[1].runs) do
    lu.assertNotEquals(run.error.orientation + run.error.angular_velocity, 0)
  end
end

tests["test a chaotic scene warns that its reference is poor"] = function()
  support.write(
    "chaos.lua",
    [[return { duration = 400, dt = 0.05, build = function(world)
      local bob = world:add { mass = 1, inertia = { 1, 2, 2.5 }, position = { 2, 0, 0 }, body_rates = { 1, 2, 0 } }
      world:add_force(tumble.force.spring { a = bob, a_point = { 1, 1, 0 }, anchor = { 0, 0, 0 }, stiffness = 3 })
    end }]]
  )
  local output, errors =
    support.succeeds "tumble compare chaos.lua --methods rk4_quat --dt 0.02,0.01,0.005 --format json --out chaos.json"
  lu.assertStrContains(errors, "chaotic")
  lu.assertStrContains(output, "chaotic")
  lu.assertNil(tumble.load_result("chaos.json").methods[1].order)
end

tests["test bad arguments are refused by name"] = function()
  for word, changes in pairs {
    ["did you mean 'methods'"] = { method = "rk4_quat" },
    ["did you mean 'tumbler'"] = { scene = "tumbelr" },
    ["did you mean 'rk4_quat'"] = { methods = { "rk4_qaut" } },
    ["did you mean 'rates'"] = { params = { rate = 1 } },
    ["twice"] = { methods = { "rk4_quat", "rk4_quat" } },
    ["options go with a method"] = { methods = { "rk4_matrix", orthonormalize = true } },
    ["dt[2]"] = { dt = { 0.1, -1 } },
    ["10^12"] = { dt = { 1e-13 } },
    ["duration"] = { duration = 0 / 0 },
    ["over"] = { over = "all" },
    ["no body"] = { scene = { duration = 1, build = function() end } },
  } do
    refuses(word, tumble.compare, with(quick, changes))
  end
  refuses("test_compare.lua:", function() tumble.compare(with(quick, { seed = 0.5 })) end)
end

tests["test a scene may not take steps or choose the method"] = function()
  local function swap_and_back(world)
    world:every(0.5, function(t)
      if t > 0 then world:set_integrator(t == 0.5 and "euler_quat" or "rk4_quat") end
    end)
  end
  for word, meddle in pairs { ["stepped"] = function(world) world:step(0.1) end, ["a tick"] = swap_and_back } do
    local function build(world)
      world:add { mass = 1, velocity = { 1, 0, 0 } }
      meddle(world)
    end
    refuses(word, tumble.compare, with(quick, { scene = { duration = 2, build = build } }))
  end
end

tests["test an angle that has wrapped is lost, however small it ends"] = function()
  -- Each step turns by atan(h w) in place of h w, and this step loses one whole turn in all.
  local fields =
    { scene = "tumbler", params = { rates = { 0, 0, 3 } }, methods = { "euler_matrix:orthonormalize=true" }, dt = 0.1 }
  fields.duration = 0.1 * math.floor(2 * math.pi / (0.3 - math.atan(0.3)) + 0.5)
  local run = first_run(fields)
  support.check(run.error.orientation < 0.04, "the test's angle ends at %g", run.error.orientation)
  lu.assertEquals(run.marks.orientation, "lost")
end

tests["test the series over the path is the error as it grows"] = function()
  -- Euler's method is off in height by g h t / 2.
  local run = first_run { scene = "projectile", methods = { "euler_quat" }, dt = { 2 / 4096 }, over = "path" }
  lu.assertEquals(run.series.time[#run.series.time], 2)
  for i, time in ipairs(run.series.time) do
    near(run.series.position[i], 9.81 * run.dt * time / 2, 1e-11, "the error at " .. time)
  end
end

tests["test the reference sees a pulse that a run sees, and says how short a one"] = function()
  local function build(world)
    local particle = world:add { mass = 1, velocity = { 1, 0, 0 } }
    world:add_force(function(t)
      local phase = (t - 0.4321) / 1e-3
      if math.abs(phase) < 1 then particle:apply_force { 35 / 32 * (1 - phase ^ 2) ^ 3 / 1e-3, 0, 0 } end
    end)
  end
  local study = tumble.compare { scene = { duration = 1, build = build }, methods = { "rk4_quat" }, dt = { 1e-4 } }
  -- The pulse gives an impulse of 1.
  near(study.scale.velocity, 2, study.reference.error.velocity, "the reference's last speed")
  support.check(study.reference.resolution <= 1e-4, "it sees only %g", study.reference.resolution)
  lu.assertStrContains(tostring(study):gsub("\n", " "), "may miss a force")
end

tests["test a fall into a point mass is named, with its time"] = function()
  local function build(world)
    world:add { mass = 1, position = { 1, 0, 0 } }
    world:add_force(tumble.force.central { mu = 1 })
  end
  local study = require "quietly"(tumble.compare, with(quick, { scene = { duration = 3, build = build } }))
  near(tonumber(study.warnings[1]:match "at time (%S+)"), math.pi / math.sqrt(8), 1e-6, "the time of the fall")
end

tests["test the reference keeps its branch and its joints through flat poses"] = function()
  -- The linkage swings as a pendulum does, and quadrature gives the time of a whole turn.
  local problem = require("tumble.studies.compare").request { scene = "double_four_bar", duration = 1.9425149226070761 }
  local truth = require("tumble.measure.reference").make(problem)
  local world = truth:cursor()(problem.duration)
  near(math.abs(world.joints[1].value), 2 * math.pi, truth.floor.orientation, "the crank's turn")
  near(truth.floor.orientation, 0, 1e-10, "the reference's claim")
  near(world.gap, 0, 1e-13, "the gap")
end

tests["test a stiff scene gets a stiff reference"] = function()
  local study = tumble.compare {
    scene = "oscillator",
    params = { stiffness = 1e8, damping = 1e8 },
    methods = { "implicit_euler" },
    dt = { 0.01 },
    duration = 1,
  }
  lu.assertEquals(study.reference.method, "radau5")
  -- To eight digits x' = -x, for which a step divides by 1 + h.
  near(study.methods[1].runs[1].error.position, 1.01 ^ -100 - math.exp(-1), 1e-7, "the error")
end

tests["test a tolerance stands beside steps, with the cost and the error of one call"] = function()
  local study =
    tumble.compare { scene = "oscillator", methods = { "dopri5", "rk4_quat" }, tolerances = { 1e-9, 1e-5 }, dt = 0.1 }
  local world, run = tumble.world { integrator = { "dopri5", tolerance = 1e-5 } }, study.methods[1].runs[1]
  tumble.scene("oscillator").build(world, study.params)
  world:step(10)
  lu.assertEquals({ run.tolerance, run.evaluations, run.dt }, { 1e-5, world.evaluations, 10 / world.accepted_steps })
  near(run.error.position, math.abs(world.bodies[1].position.x - math.cos(10)), 1e-13, "the error")
  lu.assertEquals({ #study.methods[1].runs, study.methods[2].runs[1].dt }, { 2, 0.1 })
  refuses("tolerances need", tumble.compare, with(quick, { tolerances = 1e-6 }))
end

tests["test a slope that is still short of its claim gets all the shared steps"] = function()
  local method = tumble.compare({ scene = "double_pendulum", methods = "implicit_euler" }).methods[1]
  lu.assertAlmostEquals(method.order, 1, 0.1)
end

return tests
