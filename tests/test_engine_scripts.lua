-- A scene's ticks and Lua forces, run on the states of other programs. protocol1/ holds a program that never changes.
local engines = require "engines"
local lu = require "luaunit"
local simulator = require "tumble.runners.simulator"
local support = require "support"
local tumble = require "tumble"

local after, apart, check, near, joint = engines.after, engines.apart, support.check, support.near, tumble.joint
local tests = {}

local ENGINES = { "mujoco", "ode", "bullet", "bullet:multibody=true" }

local function frozen()
  lu.skipIf(select(2, support.shell "command -v python3") ~= 0, "python3 is not installed")
  tumble.simulator { name = "frozen", command = { "python3", support.root .. "/tests/protocol1/scripted.py" } }
  return "frozen"
end

local function follow(scene, method, steps)
  local problem = { scene = scene, duration = scene.duration or 1 }
  return simulator.follow(problem, simulator.resolve(method), steps, { steps }, function() end)
end

-- A held push and a force that follows the time, on a free particle; and every field of a drive, on a slider.
local function driven(period, with_force)
  local function build(world)
    local bob, push = world:add { mass = 2, position = { 1, 0, 0 } }, 0
    local slider = world:add_joint(joint.slider { a = world:add { mass = 3 }, axis = { 0, 0.6, 0.8 } })
    world:assemble { [slider] = { value = 0.5, rate = 1 } }
    world:every(period, function(t)
      push = -bob.velocity.x
      slider.effort, slider.stiffness, slider.rest, slider.damping = 1 - slider.rate, 4 + t, bob.position.x, t
    end)
    if not with_force then return end
    world:add_force(function(t)
      bob:apply_force { push - bob.position.x, math.sin(t), 0 }
      slider:apply_effort(math.cos(t) - slider.value)
    end)
  end
  return { gravity = { 0, 0, -1 }, build = build }
end

tests["test a frozen program under a script takes the steps of semi-implicit Euler"] = function()
  for _, scene in ipairs { driven(0.25, true), driven(0.25), driven(3) } do
    local run, world = follow(scene, frozen(), 64)
    lu.assertEquals(run.status, "ok", run.reason)
    for i, body in ipairs(after(scene, "semi_implicit_quat", 64).bodies) do
      near(world.bodies[i].position, body.position, 1e-13, "the position")
      near(world.bodies[i].velocity, body.velocity, 1e-13, "the velocity")
    end
  end
end

local PUSHED = {
  build = function(world)
    local inertia = { { 2, -0.3, 0.2 }, { -0.3, 1.6, 0.1 }, { 0.2, 0.1, 2.4 } }
    local body = world:add { mass = 2, inertia = inertia, body_rates = { 1, -0.5, 1.5 } }
    world:add_force(function(t)
      body:apply_force({ 1, math.sin(t), -body.position.x }, { 0.3, 0, 0.1 })
      body:apply_body_torque(-0.2 * body.body_rates)
    end)
  end,
}

for engine, model in pairs { mujoco = "semi_implicit_quat", ode = "engine_ode", bullet = "engine_bullet" } do
  tests[("test %s under a force in Lua steps as %s"):format(engine, model)] = function()
    near(apart(PUSHED, engine, 100, (after(PUSHED, model, 100))), 0, 1e-12, "the difference")
  end
end

for _, language in ipairs { "python", "js", "c" } do
  tests["test a new simulator in " .. language .. " takes a script"] = function()
    local name = engines.from_template("pushed_" .. language, language)
    local truth = after(PUSHED, "dop853", 100)
    near(apart(PUSHED, name, 200, truth) / apart(PUSHED, name, 400, truth), 2, 0.05, "the fall of the error")
  end
end

local function arm()
  local scene = tumble.scene "arm"
  return support.with(scene, { duration = 0.5, build = function(world) scene.build(world, scene.params) end })
end

tests["test MuJoCo's RK4 keeps order 4 under a sampled controller"] = function()
  local truth, method = after(arm(), "dop853", 200), "mujoco:integrator=rk4"
  near(math.log(apart(arm(), method, 100, truth) / apart(arm(), method, 200, truth), 2), 4, 0.3, "the order")
end

for _, engine in ipairs(ENGINES) do
  tests[("test %s closes in on a scene whose script changes every drive"):format(engine)] = function()
    local scene = driven(0.125, true)
    local truth = after(scene, "dop853", 64)
    near(apart(scene, engine, 256, truth) / apart(scene, engine, 512, truth), 2, 0.05, "the fall of the error")
  end
end

tests["test a controller sees the whole turns of a hinge"] = function()
  local function build(world)
    local hinge = world:add_joint(joint.hinge { a = world:add { mass = 1, inertia = { 1, 1, 1 } } })
    world:every(0.01, function() hinge.effort = 25 * (20 - hinge.value) - 10 * hinge.rate end)
  end
  for _, engine in ipairs(ENGINES) do
    near(after({ duration = 5, build = build }, engine, 1000).joints[1].value, 20, 1e-6, engine .. "'s angle")
  end
end

tests["test ticks of several periods each run at their own times"] = function()
  local times = {}
  local function build(world)
    world:add { mass = 1, velocity = { 1, 0, 0 } }
    for _, period in ipairs { 0.4, 0.6 } do
      world:every(period, function() table.insert(times, world.bodies[1].position.x) end)
    end
  end
  lu.assertEquals(follow({ duration = 1.3, build = build }, frozen(), 13).status, "ok")
  lu.assertAlmostEquals(times, { 0, 0, 0.4, 0.6, 0.8, 1.2, 1.2 }, 1e-14)
end

tests["test a guard's handler runs after the step in which it crosses zero"] = function()
  local function build(world)
    local slider = world:add_joint(joint.slider { a = world:add { mass = 1, velocity = { 0, 0, 1 } } })
    world:when(function() return 0.43 - slider.value end, function() slider.effort = -2 end)
  end
  local run, world = follow({ build = build }, frozen(), 10)
  lu.assertEquals(run.status, "ok", run.reason)
  near(world.joints[1].rate, 1 - 2 * 0.5, 1e-14, "the rate")
end

tests["test a step that doesn't divide the ticks is unsupported"] = function()
  local run = follow(driven(0.25), frozen(), 10)
  lu.assertEquals(run.status, "unsupported")
  lu.assertStrContains(run.reason, "a step of 0.1 at a tick every 0.25")
end

for name, change in pairs {
  ["a velocity"] = function(world) world.bodies[1].velocity = { 1, 0, 0 } end,
  ["an impulse"] = function(world) world.bodies[1]:apply_impulse { 1, 0, 0 } end,
  gravity = function(world) world.gravity = { 0, 0, -1 } end,
  ["a new body"] = function(world) world:add { mass = 1 } end,
  ["a removed joint"] = function(world) world:remove(world.joints[1]) end,
  ["a new limit"] = function(world) world.joints[1].upper = 1 end,
  ["a new force"] = function(world) world:add_force(tumble.force.drag { linear = 1 }) end,
  ["a new tick"] = function(world)
    world:every(0.01, function() end)
  end,
} do
  tests["test a tick that makes " .. name .. " is unsupported"] = function()
    local function build(world)
      world:add { mass = 1 }
      world:add_joint(joint.slider { a = world:add { mass = 1 } })
      world:every(0.5, function(t)
        if t == 0.5 then change(world) end
      end)
    end
    local run = follow({ build = build }, frozen(), 4)
    lu.assertEquals(run.status, "unsupported")
    lu.assertStrContains(run.reason, "at time 0.5 the scene's Lua changed more")
  end
end

tests["test a mistake in a script is the scene's, and no run's"] = function()
  local function build(world)
    world:add { mass = 1 }
    world:add_force(function(t) assert(t < 0.5, "too late") end)
  end
  support.refuses("too late", follow, { build = build }, frozen(), 4)
end

local HAS = [[echo '{"has": ["script"]}'; ]]
local STATE = [[echo '{"step": 1, "bodies": [{"position": [0, 0, 0], "velocity": [0, 0, 0]}]}'; ]]

for name, case in pairs {
  ["never says what it has"] = { STATE, "unsupported", "needs script" },
  ["has something else"] = { [[echo '{"has": ["limits"]}'; sleep 100]], "unsupported", "needs script" },
  ["crashes before it says so"] = { "exit 3", "unsupported", "needs script.*status 3" },
  ["never opens the pipe"] = { HAS, "failed", "without reporting step 1" },
  ["dies at a pause"] = { HAS .. STATE .. "kill -KILL $$", "failed", "signal 9" },
  ["hangs at a pause"] = { HAS .. STATE .. "sleep 100", "failed", "timeout" },
  ["passes a pause"] = { HAS .. STATE:gsub('"step": 1', '"step": 2'), "failed", "left out step 1" },
} do
  tests["test a program that " .. name .. " loses that run alone"] = function()
    tumble.simulator { name = "faulty", command = { "sh", "-c", case[1] }, timeout = name:find "hangs" and 1 or 30 }
    local function build(world)
      local bob = world:add { mass = 1 }
      world:add_force(function() bob:apply_force { 1, 0, 0 } end)
    end
    local scene = { name = "pushed", duration = 1, build = build }
    local theirs, ours =
      table.unpack(tumble.compare({ scene = scene, methods = { "faulty", "rk4_quat" }, dt = { 0.25 } }).methods)
    lu.assertEquals({ theirs.runs[1].status, ours.runs[1].status }, { case[2], "ok" })
    check(theirs.runs[1].reason:find(case[3]), "the reason is %s", theirs.runs[1].reason)
  end
end

tests["test a command that is longer than the pipe arrives whole"] = function()
  local function build(world)
    for i = 1, 2000 do
      world:add { mass = 1, position = { i, 0, 0 } }
    end
    world:add_force(function()
      for i, body in ipairs(world.bodies) do
        body:apply_force { 1 / 3, i / 7, 1 / 9 }
      end
    end)
  end
  local run, world = follow({ build = build }, frozen(), 2)
  lu.assertEquals(run.status, "ok", run.reason)
  near(world.bodies[2000].velocity, { 1 / 3, 2000 / 7, 1 / 9 }, 1e-13, "the last body's velocity")
end

return tests
