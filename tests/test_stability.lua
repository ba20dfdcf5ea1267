local lu = require "luaunit"
local quietly = require "quietly"
local support = require "support"
local tumble = require "tumble"

local tests = {}

tumble.integrator.tableau { name = "heun_rule", order = 2, a = { {}, { 1 } }, b = { 0.5, 0.5 } }

-- Each method's limit must be the expected one, to half a percent.
local function limits(scene, expected, params)
  local methods = require("tumble.base.input").keys(expected)
  local study = quietly(tumble.stability, { scene = scene, params = params, methods = methods })
  for _, method in ipairs(study.methods) do
    local wanted = expected[method.label]
    local close = method.limit == wanted or math.abs(method.limit / wanted - 1) < 5e-3
    support.check(close and not method.caveat, "%s has the limit %g, not %g", method.label, method.limit, wanted)
  end
  return study
end

-- Where |R(i w h)| = 1 (Hairer and Wanner, Solving Ordinary Differential Equations II, IV.2).
tests["test the limits on a spring are those of the stability functions"] = function()
  local expected = { splitting2 = 2 / 20, crouch_grossman3 = 3 ^ 0.5 / 20, euler_quat = 0, heun_rule = 0 }
  expected.implicit_euler = math.huge
  local euler = limits("oscillator", expected, { stiffness = 400 }).methods[2]
  local seen = 0
  for _, run in ipairs(euler.runs) do
    if run.dt > 0.005 and run.growth then
      support.near(math.log(run.growth) / math.log(1 + 400 * run.dt ^ 2), 0.5, 0.05, "Euler's growth in a step")
      seen = seen + 1
    end
  end
  support.check(seen > 5, "only %d steps are on the plot", seen)
end

tests["test damping gives Euler's method a limit"] = function()
  limits("oscillator", { euler_quat = 4 / 400 }, { stiffness = 400, damping = 4 })
end

tests["test a stiff mode counts though the motion doesn't stir it, in any units and frame"] = function()
  local function build(world)
    local function add(y, velocity) return world:add { mass = 1e-6, position = { 5, y, 0 }, velocity = velocity } end
    add(1e3, { 0.1, 0, 0 })
    local a, b = add(0, { 0.1, 0, 0 }), add(1e-3, { 0.1, 0, 0 })
    world:add_force(tumble.force.spring { a = a, b = b, length = 1e-3, stiffness = 0.5 })
  end
  limits({ duration = 1e-3, gravity = { 0, 0, -9.81 }, build = build }, { rk4_quat = 8 ^ 0.5 / 1e3 })
end

tests["test what grows in the true motion too is no instability"] = function()
  limits("projectile", { euler_quat = math.huge })
end

tests["test no method is blamed for a motion that grows by itself"] = function()
  local function build(world)
    local body = world:add { mass = 1, position = { 1, 0, 0 } }
    world:add_force(function() body:apply_force(body.position) end)
  end
  local study = tumble.stability { scene = { duration = 5, build = build }, methods = { "gauss4" } }
  lu.assertEquals(
    { study.methods[1].limit, study.methods[1].caveat },
    { nil, "the true motion itself grows without bound" }
  )
end

-- Each flight under Euler's method adds g h to the speed of a bounce, so the ball bounces for ever at any step.
tests["test a bounce that goes on at any step gives no limit"] = function()
  local study = tumble.stability { scene = "bouncing_ball", params = { speed = 0 }, methods = { "euler_quat" } }
  lu.assertStrContains(study.methods[1].caveat, "never quite comes to rest")
end

tests["test a body that travels or rocks as it bounces for ever gives no limit either"] = function()
  for scene, method in pairs { bouncing_ball = "euler_quat", rocking_block = "euler_matrix" } do
    lu.assertStrContains(tumble.stability({ scene = scene, methods = { method } }).methods[1].caveat, "comes to rest")
  end
end

-- Small swings of the rod have w^2 = 3 g / 2. ODE turns by less than pi in a step, so a wide one never blows up.
tests["test no limit is longer than that of small swings"] = function()
  local w = math.sqrt(1.5 * 9.81)
  limits("pendulum", { engine_ode = 2 / w, splitting2 = 2 / w, rk4_quat = 8 ^ 0.5 / w })
end

-- Friction stops the block, and Moreau's impacts add no energy, however long the step.
tests["test an error that dies away is no instability"] = function()
  limits("incline", { rk4_quat = math.huge })
  limits("bouncing_ball", { moreau = math.huge })
end

-- The matrix turns steadily, at the spin with which the ball rolls in the end.
tests["test a rolling ball has the limit of its attitude matrix"] = function()
  local method = tumble.stability({ scene = "billiard_ball", methods = { "rk4_matrix" } }).methods[1]
  local scenes = require "tumble.model.scene"
  local world = scenes.build(scenes.resolve "billiard_ball", { "rk4_matrix" }, {}, 1)
  world:step(method.limit, 50)
  local spin = world.bodies[1].angular_velocity:norm()
  support.near(method.limit * spin / 8 ^ 0.5, 1, 0.02, "the limit, over that of a steady spin")
  lu.assertNil(method.caveat)
end

-- Euler's step stretches a matrix that turns by sqrt(1 + (w h)^2), at any step.
tests["test an attitude matrix that grows is unstable, though the velocities are steady"] = function()
  limits("billiard_ball", { euler_matrix = 0 })
end

tests["test steps that events would cut are not tried"] = function()
  local fields = { scene = "bouncing_ball", params = { restitution = 1, drag = 0 }, methods = { "rk4_quat" } }
  local method = tumble.stability(fields).methods[1]
  -- RK4 is exact on a parabola. A flight takes 2 sqrt(2 / g), so half of the steps of half that length are cut.
  lu.assertEquals(method.limit, math.huge)
  support.near(method.longest / math.sqrt(2 / 9.81), 1.13, 0.14, "the longest step, in half flights")
end

tests["test an orbit that spirals out is unstable"] = function()
  local function build(world)
    world:add { mass = 1, position = { 1, 0, 0 }, velocity = { 0, 1, 0 } }
    world:add_force(tumble.force.central { mu = 1 })
  end
  limits({ duration = 10, build = build }, { euler_quat = 0 })
end

-- A bar of length 1, hung by one end, swings at w^2 = 3 g / 2.
local hung = {
  duration = 2,
  gravity = { 0, 0, -6 },
  build = function(world)
    local bar = world:add { mass = 1, inertia = { 1 / 12, 1 / 12, 1 / 100 }, position = { 0, 0, -0.5 } }
    world:add_joint(tumble.joint.hinge { a = bar, at = { 0, 0, 0 }, axis = { 0, 1, 0 } })
  end,
}

tests["test a mechanism has the limit of its own freedoms"] = function()
  local rattle, rk4 = table.unpack(limits(hung, { rattle = 2 / 3, rk4_quat = 8 ^ 0.5 / 3 }).methods)
  lu.assertEquals({ rattle.projected, rk4.projected }, { nil, true })
end

tests["test a limit gates a build, and parts merge"] = function()
  local command = "tumble stability oscillator --methods "
  support.succeeds(command .. "rk4_quat --expect limit=2.8 --out one.json")
  support.fails(
    command .. "semi_implicit_quat --expect limit=2.8 --out two.json",
    3,
    "semi_implicit_quat has a limit of 2"
  )
  support.fails(command .. "rk4_quat --expect limt=1", 2, "limit")
  lu.assertStrContains(
    support.succeeds "tumble report one.json two.json",
    "2.83 for rk4_quat and 2 for semi_implicit_quat"
  )
  support.write("edited.json", (support.read("two.json"):gsub('"limit": [%d.]+', '"limit": 9')))
  support.near(quietly(tumble.load_result, "edited.json").methods[1].limit, 2, 0.01, "the limit of an edited result")
end

tests["test parts from two processors warn only if they hold run times"] = function()
  for study, warns in pairs { stability = false, compare = true } do
    for _, method in ipairs { "rk4_quat", "splitting2" } do
      support.succeeds(("tumble %s oscillator --methods %s --out %s.json"):format(study, method, method))
    end
    support.write("other.json", (support.read("splitting2.json"):gsub('"cpu": "', '"cpu": "another ')))
    support.succeeds "tumble report rk4_quat.json other.json --out both.json"
    lu.assertEquals(support.read("both.json"):find "timed on different" ~= nil, warns, study)
  end
end

tests["test a saved result opens whole, and saves in every format"] = function()
  local path = support.root .. "/tests/saved/stability.json"
  local result, saved = tumble.load_result(path), require("tumble.base.json").decode(support.read(path))
  lu.assertEquals({ result.methods, result.verdict }, { saved.methods, saved.verdict })
  for _, extension in ipairs { "json", "csv", "tex", "svg", "html" } do
    result:save("again." .. extension)
    lu.assertStrContains(support.read("again." .. extension), "splitting2")
  end
end

return tests
