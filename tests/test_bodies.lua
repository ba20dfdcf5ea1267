local lu, tumble, s = require "luaunit", require "tumble", require "support"
local quat, near, refuses = tumble.quat, s.near, s.refuses
local T = {}

local identity = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
local full = { { 2, -0.3, 0.2 }, { -0.3, 1.6, 0.1 }, { 0.2, 0.1, 2.4 } }

T["test a body with a full tensor starts unturned, and reads in the user's axes"] = function()
  for _, method in ipairs { "rk4_quat", "rk4_matrix" } do
    local body = tumble.world({ integrator = method }):add { mass = 2, inertia = full, angular_velocity = { 0, 0, 2 } }
    near(body.raw_matrix, identity, 2e-15)
    near(body.inertia, full, 0)
    near(body.body_rates, { 0, 0, 2 }, 2e-15)
    near(body.angular_momentum, { 0.4, 0.2, 4.8 }, 1e-14)
    near(body.kinetic_energy, 4.8, 1e-14)
  end
end

T["test each assignment changes its own part of the state"] = function()
  local body = tumble.world({}):add { mass = 1, inertia = full, body_rates = { 1, 0, 0 }, velocity = { 1, 2, 3 } }
  body.orientation = { w = 2, x = 0, y = 0, z = 2 }
  body.position = { x = 4, y = 5, z = 6 }
  near(body.angular_velocity, { 0, 1, 0 }, 2e-15)
  near(body.world_inertia, { { 1.6, 0.3, -0.1 }, { 0.3, 2, 0.2 }, { -0.1, 0.2, 2.4 } }, 1e-14)
  near(body:point { 1, 0, 0 }, { 4, 6, 6 }, 2e-15)
  body.angular_velocity = { 1, 0, 0 }
  near(body.body_rates, { 0, -1, 0 }, 2e-15)
  near(body.velocity, { 1, 2, 3 }, 0)
  refuses("read-only", function() body.mass = 2 end)
  refuses("did you mean 'position'", function() body.positon = { 0, 0, 0 } end)
end

T["test assigning a position leaves a deformed matrix as it is"] = function()
  local world = tumble.world { integrator = "euler_matrix" }
  local body = world:add { mass = 1, inertia = { 1, 1, 1 }, body_rates = { 0, 0, 1 } }
  world:step(0.1, 10)
  body.position = { 1, 0, 0 }
  near(body.deformation, math.sqrt(2) * (1.01 ^ 10 - 1), 1e-14)
end

T["test a pivoted body's position and velocity follow from its rotation"] = function()
  local world = tumble.world {}
  local pivot = { point = { 0, 0, -2 }, at = { 1, 1, 1 } }
  local body = world:add { mass = 3, inertia = { 1, 1, 1 }, pivot = pivot, body_rates = { 1, 0, 0 } }
  world:step(math.pi / 200, 100)
  near(body.position, { 1, -1, 1 }, 1e-9)
  near(body.velocity, { 0, 0, -2 }, 1e-9)
  near(body:point(pivot.point), body.pivot.at, 1e-15)
  near(world:energy(), (1 + 3 * 4) / 2, 1e-13)
  refuses("pivot", function() body.velocity = { 0, 0, 0 } end)
  refuses(
    "did you mean 'point'",
    world.add,
    world,
    { mass = 1, inertia = { 1, 1, 1 }, pivot = { piont = { 0, 0, 0 } } }
  )
end

T["test an impulse on a pivoted body changes its momentum about the pivot"] = function()
  local body = tumble.world({}):add { mass = 3, inertia = { 1, 1, 1 }, pivot = { point = { 0, 0, -2 } } }
  body:apply_impulse({ 13, 0, 0 }, { 0, 0, 1 })
  near(body.angular_velocity, { 0, 3, 0 }, 1e-15)
end

T["test a particle doesn't turn"] = function()
  local world = tumble.world {}
  local particle = world:add { mass = 2 }
  world:add_force(function() particle:apply_force({ 4, 0, 0 }, { 0, 1, 0 }) end)
  world:step(0.5, 2)
  near(particle.position, { 1, 0, 0 }, 1e-15)
  near(particle.raw_matrix, identity, 0)
  refuses("particle", function() particle.body_rates = { 1, 0, 0 } end)
  refuses("particle", world.add, world, { mass = 1, pivot = {} })
end

T["test a planar world takes flat input and refuses motion out of its plane"] = function()
  local world = tumble.world { planar = true, gravity = { 0, -2 } }
  local body = world:add { mass = 1, inertia = 2, position = { 1, 0 }, angle = -math.pi, spin = 1 }
  near(body.angle, math.pi, 0)
  world:add_force(function() body:apply_torque(4) end)
  world:step(0.001, 1000)
  near(body.position, { 1, -1, 0 }, 1e-12)
  near(body.angle, 2 - math.pi, 1e-11)
  near(body.spin, 3, 1e-12)
  refuses("plane", function() body.velocity = { 0, 0, 1 } end)
  refuses("about z", function() body.orientation = quat.exp { 0.1, 0, 0 } end)
  refuses("about z", function() body.angular_velocity = { 1, 0, 0 } end)
  refuses("planar", function() tumble.world({}):add { mass = 1, angle = 1 } end)
  refuses("three", function() tumble.world({}):add { mass = 1, position = { 1, 2 } } end)
end

T["test a dust grain and a planet move alike"] = function()
  local function rates(scale)
    local world = tumble.world {}
    local body = world:add { mass = scale, inertia = scale * tumble.mat(full), body_rates = { 1, 0.5, 1.5 } }
    world:step(0.01, 100)
    return body.body_rates
  end
  near(rates(1e-40), rates(1), 1e-13)
  near(rates(1e40), rates(1), 1e-13)
end

T["test add refuses fields that conflict, and adds nothing"] = function()
  local world, ball = tumble.world {}, tumble.shape.sphere { radius = 1, mass = 1 }
  refuses("mass comes from the shape", world.add, world, { shape = ball, mass = 1 })
  refuses("shape or a mass", world.add, world, { inertia = { 1, 1, 1 } })
  refuses(
    "angular_velocity",
    world.add,
    world,
    { shape = ball, body_rates = { 1, 0, 0 }, angular_velocity = { 1, 0, 0 } }
  )
  refuses("zero quaternion", world.add, world, { shape = ball, orientation = quat(0, 0, 0, 0) })
  refuses("positive definite", world.add, world, { mass = 1, inertia = { { 1, 1, 0 }, { 1, 1, 0 }, { 0, 0, 1 } } })
  local rod = tumble.shape.points { positions = { { 0, 0, 0 }, { 1, 2, 3 } }, masses = { 1, 1 } }
  refuses("positive definite", world.add, world, { shape = rod })
  lu.assertEquals(#world.bodies, 0)
end

T["test moments that no body has only warn, and once"] = function()
  local _, said =
    s.succeeds "tumble -e 'w = tumble.world {} for i = 3, 9 do w:add { mass = 1, inertia = { 1, 1, i } } end'"
  lu.assertEquals(select(2, said:gsub("triangle inequality", "")), 1)
  _, said = s.succeeds "tumble -e 'tumble.world {}:add { shape = tumble.shape.disc { radius = 0.3, mass = 1 } }'"
  lu.assertEquals(said, "")
end

T["test bodies can be removed while their list is walked"] = function()
  local world, box = tumble.world {}, tumble.shape.box { size = { 1, 2, 3 }, mass = 1 }
  for i = 1, 20 do
    world:add { shape = box, velocity = { i, 0, 0 } }
  end
  collectgarbage()
  local first = world.bodies[1]
  for _, body in ipairs(world.bodies) do
    if body.velocity.x % 2 == 1 then world:remove(body) end
  end
  local last = world:add { mass = 1, velocity = { 22, 0, 0 } }
  world:step(1)
  lu.assertEquals(#world.bodies, 11)
  for i, body in pairs(world.bodies) do
    near(body.position.x, 2 * i, 1e-14)
  end
  lu.assertTrue(rawequal(world.bodies[11], last) and world.bodies[1].shape == box)
  refuses("removed", function() return first.position end)
  refuses("removed", world.remove, world, first)
  refuses("read-only", table.remove, world.bodies)
end

T["test an error names the caller's line, however deep in the library it arises"] = function()
  for _, mistake in ipairs {
    "return tumble.world { integrator = 'rk5' }",
    "return tumble.shape.compound { parts = { { shape = 1 } } }",
    "return tumble.world({}):run { duration = 1 }",
    "return tumble.world({}):add { mass = -1 }",
    "return tumble.compare { scene = 'tumbler', dt = { -1 } }",
    "return tumble.shape.bx",
  } do
    refuses("mine:3: ", load("local tumble = ...\n\n" .. mistake, "=mine"), tumble)
  end
end

T["test an argument too many is refused, not dropped"] = function()
  local world = tumble.world()
  local a, b, x = world:add { mass = 1 }, world:add { mass = 1 }, { 1, 0, 0 }
  local options = { orthonormalize = true }
  refuses("set_integrator: takes no argument 2, got { ortho", world.set_integrator, world, "rk4_matrix", options)
  refuses("remove: takes no argument 2", world.remove, world, a, b)
  refuses("add: takes no argument 2", world.add, world, { mass = 1 }, { position = x })
  refuses("every: takes no argument 3", world.every, world, 1, print, { start = 2 })
  refuses("apply_impulse: takes no argument 3, got 'world'", a.apply_impulse, a, x, nil, "world")
  refuses("point: takes no argument 2", a.point, a, x, x)
  world:add_force(function() a:apply_force(x, x, "body") end, nil, nil)
  refuses("apply_force: takes no argument 3", world.step, world, 1)
  lu.assertEquals({ world.integrator, #world.bodies, a.velocity.x }, { "rk4_quat", 2, 0 })
end

T["test a body that cannot turn is refused with the value at fault"] = function()
  local world = tumble.world()
  local bead = tumble.shape.points { positions = { { 2, 0, 0 } }, masses = { 3 } }
  refuses("got mat { { 0, 0, 0 }, { 0, 12, 0 }, { 0, 0, 12 } }", world.add, world, { shape = bead, pivot = {} })
  refuses("got { 0, 7, 0 }", world.add, world, { mass = 1, body_rates = { 0, 7, 0 } })
end

return T
