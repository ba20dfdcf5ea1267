-- Rigid contact in the real engines, against closed forms.
local engines = require "engines"
local lu = require "luaunit"
local simulator = require "tumble.runners.simulator"
local support = require "support"
local tumble = require "tumble"

local check, near, contact, shape = support.check, support.near, tumble.contact, tumble.shape
local ended, refusal = engines.ended, engines.refusal
local tests = {}

local G = 10
local BALL = shape.sphere { radius = 0.1, mass = 1 }

local function on_floor(fields, law, duration)
  local function build(world) world:add_contact(contact.rigid(support.with({ a = world:add(fields) }, law))) end
  return { duration = duration, gravity = { 0, 0, -G }, build = build }
end

local TILT = tumble.quat.exp { 0, 0.3, 0 }
local UP, DOWNHILL = TILT * tumble.vec(0, 0, 1), TILT * tumble.vec(1, 0, 0)
local BLOCK = { shape = shape.box { size = { 0.4, 0.3, 0.1 }, mass = 2 }, position = 0.05 * UP, orientation = TILT }

local function travel(fields, friction, method)
  local scene = on_floor(fields, { friction = friction, plane = { normal = UP } })
  return ended(scene, method, 2000).bodies[1].position:dot(DOWNHILL)
end

local TOUCHING = { "mujoco", "ode", "bullet", "bullet:multibody=true", "jolt:slop=0:contact_cache=false" }

for _, engine in ipairs(TOUCHING) do
  tests[("test %s rolls a ball down a slope at five sevenths"):format(engine)] = function()
    near(travel({ shape = BALL, position = 0.1 * UP }, 0.5, engine), 5 / 7 * G * math.sin(0.3) / 2, 5e-3, "its travel")
  end

  tests[("test %s slides a block against its friction, or holds it"):format(engine)] = function()
    near(travel(BLOCK, 0.1, engine), G * (math.sin(0.3) - 0.1 * math.cos(0.3)) / 2, 0.02, "its travel")
    near(travel(BLOCK, 0.5, engine), 0, 5e-3, "its creep")
  end

  -- The first ball hands over (1 + e) / 2 of its velocity, and the second passes through a third.
  tests[("test under %s only declared pairs touch"):format(engine)] = function()
    local function build(world)
      local first = world:add { shape = BALL, velocity = { 2, 0, 0 } }
      local second = world:add { shape = BALL, position = { 0.3, 0, 0 } }
      local third = world:add { shape = BALL, position = { 0.6, 0, 0 } }
      world:add_contact(contact.rigid { a = first, b = second, restitution = 0.5 })
      world:add_contact(contact.rigid { a = third, plane = { point = { 0, 0, -1 } } })
    end
    local bodies = ended({ duration = 0.5, build = build }, engine, 5000).bodies
    near(bodies[2].velocity, { 1.5, 0, 0 }, 0.03, "the second's velocity")
    near(bodies[3].velocity, { 0, 0, 0 }, 0, "the third's")
  end
end

tests["test the direct solvers hold a block on four corners at any step"] = function()
  local scene = on_floor(BLOCK, { friction = 0.4, plane = { normal = UP } })
  for _, method in ipairs { "ode", "bullet:solver=dantzig" } do
    for _, steps in ipairs { 256, 512, 1000, 1024 } do
      near(ended(scene, method, steps).bodies[1].position, BLOCK.position, 1e-3, method .. "'s block")
    end
  end
end

local LYING = tumble.quat.exp { math.pi / 2, 0, 0 }
local TRIPOD = { { 0.2, 0, -0.1 }, { -0.1, 0.2, -0.1 }, { -0.1, -0.2, -0.1 } }
local PYRAMID = { TRIPOD[1], TRIPOD[2], TRIPOD[3], { 0, 0, 0.3 } }
local DUMBBELL = shape.compound {
  parts = {
    { shape = shape.capsule { radius = 0.1, height = 0.4, mass = 1 }, position = { 1, 0, 2 }, orientation = LYING },
    { shape = BALL, position = { 1.5, 0, 2 } },
  },
}

-- With the height of its centre at rest, and the engines that lack it.
for name, case in pairs {
  capsule = { { shape = shape.capsule { radius = 0.1, height = 0.4, mass = 1 }, orientation = LYING }, 0.1 },
  cylinder = { { shape = shape.cylinder { radius = 0.2, height = 0.3, mass = 1 } }, 0.15 },
  cone = { { shape = shape.cone { radius = 0.3, height = 0.4, mass = 1 } }, 0.1, "jolt" },
  ellipsoid = { { shape = shape.ellipsoid { radii = { 0.3, 0.2, 0.1 }, mass = 1 } }, 0.1, "ode bullet jolt" },
  hull = { { shape = shape.points { positions = PYRAMID, masses = { 1, 1, 1, 1 } } }, 0.1 },
  compound = { { shape = DUMBBELL }, 0.1 },
} do
  for _, engine in ipairs(TOUCHING) do
    local scene = on_floor(support.with(case[1], { position = { 0, 0, case[2] + 0.01 } }), { friction = 0.5 })
    if not (case[3] or ""):find(engine:match "^%a+") then
      tests[("test under %s a %s comes to rest on the floor"):format(engine, name)] = function()
        near(ended(scene, engine, 1000).bodies[1].position, { 0, 0, case[2] }, 2e-3, "its centre")
      end
    elseif name == "ellipsoid" then
      tests[("test %s says that it has no ellipsoid"):format(engine)] = function()
        lu.assertStrContains(refusal(scene, engine), "ellipsoid")
      end
    end
  end
end

for _, engine in ipairs { "mujoco", "ode", "bullet" } do
  tests[("test %s rolls a disc in a planar world at two thirds"):format(engine)] = function()
    local normal = tumble.vec(math.sin(0.3), math.cos(0.3), 0)
    local function build(world)
      local disc = world:add { shape = shape.disc { radius = 0.1, mass = 1 }, position = 0.1 * normal }
      world:add_contact(contact.rigid { a = disc, plane = { normal = normal }, friction = 0.5 })
    end
    local disc = ended({ planar = true, gravity = { 0, -G, 0 }, build = build }, engine, 2000).bodies[1]
    near(disc.velocity:norm(), 2 / 3 * G * math.sin(0.3), 0.02, "its speed")
  end

  tests[("test %s says that it has no compliant contact"):format(engine)] = function()
    local function build(world)
      world:add_contact(contact.compliant { a = world:add { shape = BALL, position = { 0, 0, 1 } }, stiffness = 1e5 })
    end
    lu.assertStrContains(refusal({ build = build }, engine), "compliant")
  end
end

---------------------------------------------------------------------------------------------------- Their options

local function rebound(speed, method)
  local scene = on_floor(
    { shape = BALL, position = { 0, 0, 0.11 }, velocity = { 0, 0, -speed } },
    { restitution = 0.8 }
  )
  scene.gravity, scene.duration = nil, 0.3
  return ended(scene, method, 6000).bodies[1].velocity.z / speed
end

tests["test a contact slower than bounce_speed doesn't bounce"] = function()
  for _, engine in ipairs { "ode:erp=0", "bullet:erp=0:breaking_threshold=0", "jolt" } do
    near(rebound(0.1, engine .. ":bounce_speed=0.05"), 0.8, 1e-3, engine .. "'s rebound")
    near(rebound(0.1, engine .. ":bounce_speed=0.15"), 0, 1e-3, engine .. "'s slow rebound")
  end
end

tests["test Bullet's breaking_threshold takes most of a bounce"] = function()
  near(rebound(1, "bullet:breaking_threshold=0:split_depth=0"), 0.8, 1e-9, "the rebound without it")
  check(rebound(1, "bullet") < 0.4, "it bounces")
end

tests["test an engine has a remedy for the error that no step does"] = function()
  local dropped = on_floor({ shape = BALL, position = { 0, 0, 0.9 } }, { restitution = 0.5 }, 0.6)
  local function error_of(method) return math.abs(ended(dropped, method, 30000).bodies[1].position.z - 0.3) end
  for _, engine in ipairs { "mujoco:integrator=rk4", "bullet" } do
    engines.need(engine)
    local least = math.huge
    for _, remedy in ipairs(simulator.resolve(engine).remedies) do
      least = math.min(least, error_of(simulator.resolve(remedy.spec).label))
    end
    check(least < error_of(engine) / 5, "%s's least error is %g", engine, least)
  end
  lu.assertEquals(
    simulator.resolve("bullet:bounce_speed=0:split_depth=0").remedies[1].options,
    { breaking_threshold = 0 }
  )
end

local function overlap(method, height)
  return 0.1 - ended(on_floor { shape = BALL, position = { 0, 0, height or 0.1 } }, method, 1000).bodies[1].position.z
end

tests["test MuJoCo's ball sinks as its manual says, and ODE's to its surface_layer"] = function()
  near(overlap "mujoco:impedance=0.5:time_constant=0.03", 0.5 * G * 0.03 ^ 2, 1e-9, "MuJoCo's overlap")
  local dropped = on_floor({ shape = BALL, position = { 0, 0, 0.1 }, velocity = { 0, 0, 3 } }, {}, 2)
  near(ended(dropped, "ode:surface_layer=1e-4", 2000).bodies[1].position.z, 0.1 - 1e-4, 1e-8, "ODE's height")
end

tests["test MuJoCo's block creeps less with impratio, and least with noslip"] = function()
  local plain = travel(BLOCK, 0.5, "mujoco:cone=elliptic")
  check(plain > 1e-4, "it creeps by %g", plain)
  check(travel(BLOCK, 0.5, "mujoco:cone=elliptic:impratio=100") < plain / 20, "impratio doesn't help")
  check(travel(BLOCK, 0.5, "mujoco:cone=elliptic:noslip_iterations=50") < plain / 20, "noslip doesn't help")
end

-- On a pyramid, friction along the diagonal is weaker by sqrt(2) than on the cone.
tests["test MuJoCo's cone decides the friction on a block that slides askew"] = function()
  local function build(world)
    local block = world:add { shape = BLOCK.shape, position = { 0, 0, 0.05 } }
    world:add_contact(contact.rigid { a = block, friction = 0.1 })
  end
  local scene = { gravity = { 1.5, 1.5, -G }, build = build }
  near(ended(scene, "mujoco:cone=elliptic", 2000).bodies[1].velocity.x, 1.5 - math.sqrt(0.5), 0.03, "on the cone")
  near(ended(scene, "mujoco", 2000).bodies[1].velocity.x, 1.5 - 0.5, 0.03, "on the pyramid")
end

tests["test Bullet's margin grows a hull"] = function()
  local pyramid = { shape = shape.points { positions = PYRAMID, masses = { 1, 1, 1, 1 } }, position = { 0, 0, 0.15 } }
  near(
    ended(on_floor(pyramid, { friction = 0.5 }), "bullet:margin=0.02", 1000).bodies[1].position.z,
    0.12,
    1e-3,
    "its height"
  )
end

-- In one step the ball gets 0.09 deep, of which erp would remove a fifth in the next.
tests["test Bullet's split_depth keeps a deep overlap out of the velocity"] = function()
  local scene = on_floor({ shape = BALL, position = { 0, 0, 0.21 }, velocity = { 0, 0, -20 } }, {}, 0.02)
  scene.gravity = nil
  near(ended(scene, "bullet", 2).bodies[1].velocity.z, 0, 1e-12, "beyond it")
  near(ended(scene, "bullet:split_depth=0.1", 2).bodies[1].velocity.z, 0.2 * 0.09 / 0.01, 1e-9, "within it")
end

tests["test export gives solids from the centre of mass, and what the scene needs"] = function()
  support.write(
    "scene.lua",
    [[return { duration = 1, dt = 0.1, build = function(world)
    local cone = world:add { shape = tumble.shape.cone { radius = 1, height = 4, mass = 1 }, position = { 0, 0, 5 } }
    world:add_joint(tumble.joint.slider { a = cone, lower = -9, friction = 2 })
    world:add_contact(tumble.contact.rigid { a = cone, friction = 0.5 })
  end }]]
  )
  local asked = require("tumble.modules.json").decode((support.succeeds "tumble export scene.lua"))
  lu.assertEquals(asked.needs, { "contacts", "friction", "limits" })
  lu.assertEquals(asked.solids[1], { kind = "plane", point = { 0, 0, 0 }, normal = { 0, 0, 1 } })
  lu.assertEquals({ asked.solids[2].kind, asked.solids[2].position }, { "cylinder", { 0, 0, -1 } })
  lu.assertEquals({ asked.solids[3].kind, asked.solids[3].position }, { "sphere", { 0, 0, 3 } })
  lu.assertEquals(asked.contacts[2], { kind = "rigid", a = 3, b = 1, friction = 0.5, restitution = 0 })
end

tests["test an engine's scatter among impacts is no round-off"] = function()
  local steps = { 0.0025, 0.00125, 0.000625, 0.0003125 }
  for _, run in ipairs(tumble.compare({ scene = "rocking_block", methods = "bullet", dt = steps }).methods[1].runs) do
    check(run.marks.orientation ~= "floor", "an error of %g passes for round-off", run.error.orientation)
  end
end

return tests
