local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local near, force, vec, quat = support.near, tumble.force, tumble.vec, tumble.quat
local tests = {}

-- Two turned bodies with full tensors, the first with its centre off its shape's origin, and a particle.
local function scene(method)
  local world = tumble.world { integrator = method }
  local tensor = { { 0.2, -0.03, 0.02 }, { -0.03, 0.16, 0.01 }, { 0.02, 0.01, 0.24 } }
  local a = world:add {
    shape = tumble.shape.custom { mass = 2, inertia = tensor, center = { 0.1, -0.2, 0.05 } },
    position = { 2, 0.5, -0.3 },
    velocity = { 0.1, 1, 0.2 },
    orientation = quat.exp { 0.3, -1, 0.5 },
    body_rates = { 1, -2, 0.5 },
  }
  local b = world:add {
    mass = 0.5,
    inertia = tumble.inertia.rotate(tensor, quat.exp { 1, 2, 0 }),
    position = { -1, 1.5, 0.4 },
    velocity = { -0.5, -0.6, 0.1 },
    orientation = quat.exp { -2, 0.1, 0.4 },
    body_rates = { 0.3, 0.2, -1 },
  }
  return world, a, b, world:add { mass = 1, position = { 0.2, -2, 1 }, velocity = { 1, 0, 0.3 } }
end

local P, Q, F, T = vec(0.3, 0.1, -0.2), vec(-0.1, 0, 0.25), vec(0.5, -1, 0.3), vec(0.1, 0.2, -0.15)

local function speed_at(body, point) return body.velocity + body.angular_velocity:cross(point - body.position) end
local function place_of(body, point) return point and body:point(point) or body.position end

local function spring(fields)
  local a, b = fields.a, fields.b
  local function ends() return place_of(a, fields.a_point), b and place_of(b, fields.b_point) or fields.anchor end
  local function law()
    local from, to = ends()
    local line = (to - from):unit()
    local rate = line:dot((b and speed_at(b, to) or vec(0, 0, 0)) - speed_at(a, from))
    local pull = (fields.stiffness * ((to - from):norm() - (fields.length or 0)) + (fields.damping or 0) * rate) * line
    a:apply_force(pull, fields.a_point)
    if b then b:apply_force(-pull, fields.b_point) end
  end
  local function potential()
    local from, to = ends()
    return fields.stiffness * ((to - from):norm() - (fields.length or 0)) ^ 2 / 2
  end
  return force.spring(fields), law, potential
end

local function central(gradient, bodies)
  local mu = 3
  local function law()
    for i, body in ipairs(bodies) do
      local r, n = body.position:norm(), body.position:unit()
      body:apply_force(-mu * body.mass / r ^ 2 * n)
      if gradient and i < 3 then
        local I = body.world_inertia
        body:apply_force(-1.5 * mu / r ^ 4 * ((I:trace() - 5 * n:dot(I * n)) * n + 2 * (I * n)))
        body:apply_torque(3 * mu / r ^ 3 * n:cross(I * n))
      end
    end
  end
  local function potential()
    local sum = 0
    for i, body in ipairs(bodies) do
      local r, n, I = body.position:norm(), body.position:unit(), body.world_inertia
      sum = sum - mu * body.mass / r - (gradient and i < 3 and mu * (I:trace() - 3 * n:dot(I * n)) / (2 * r ^ 3) or 0)
    end
    return sum
  end
  return force.central { mu = mu, gradient = gradient }, law, potential
end

local function mutual(bodies)
  local G = 0.7
  local function over_pairs(f)
    for i, a in ipairs(bodies) do
      for j = 1, i - 1 do
        local d = bodies[j].position - a.position
        f(a, bodies[j], d, G * a.mass * bodies[j].mass / d:norm())
      end
    end
  end
  local function law()
    over_pairs(function(a, b, d, depth)
      a:apply_force(depth / d:dot(d) * d)
      b:apply_force(-depth / d:dot(d) * d)
    end)
  end
  local function potential()
    local sum = 0
    over_pairs(function(_, _, _, depth) sum = sum - depth end)
    return sum
  end
  return force.mutual { G = G }, law, potential
end

-- Each gives a plugin's force, then the same law and its potential in Lua. A leading + marks a conservative one.
local laws = {
  ["+a spring between points"] = function(a, b)
    return spring { a = a, b = b, a_point = P, b_point = Q, stiffness = 2, length = 1.5 }
  end,
  ["+a spring from a particle"] = function(a, _, c) return spring { a = c, b = a, b_point = P, stiffness = 2 } end,
  ["+a spring to an anchor"] = function(a) return spring { a = a, anchor = F, stiffness = 2, length = 3 } end,
  ["a damped spring"] = function(a, b)
    return spring { a = a, b = b, a_point = P, b_point = Q, stiffness = 2, length = 1.5, damping = 0.7 }
  end,
  ["a damped spring to an anchor"] = function(a)
    return spring { a = a, anchor = F, a_point = P, stiffness = 0, damping = 0.7 }
  end,
  ["+a world force at the centre"] = function(a)
    return force.constant { body = a, force = F },
      function() a:apply_force(F) end,
      function() return -F:dot(a.position) end
  end,
  ["+a world force at a point"] = function(a)
    local function potential() return -F:dot(a:point(P)) end
    return force.constant { body = a, force = F, point = P }, function() a:apply_force(F, P) end, potential
  end,
  ["a world torque"] = function(a)
    return force.constant { body = a, torque = T }, function() a:apply_torque(T) end
  end,
  ["a body torque"] = function(a)
    return force.constant { body = a, torque = T, frame = "body" }, function() a:apply_body_torque(T) end
  end,
  ["a thruster"] = function(a)
    return force.constant { body = a, force = F, point = P, frame = "body" }, function() a:apply_body_force(F, P) end
  end,
  ["drag on one body"] = function(_, b)
    return force.drag { body = b, angular = 0.2 }, function() b:apply_torque(-0.2 * b.angular_velocity) end
  end,
  ["drag on all"] = function(...)
    local bodies = { ... }
    return force.drag { linear = 0.3 },
      function()
        for _, body in ipairs(bodies) do
          body:apply_force(-0.3 * body.velocity)
        end
      end
  end,
  ["+central gravity"] = function(...) return central(false, { ... }) end,
  ["+the gravity gradient"] = function(...) return central(true, { ... }) end,
  ["+mutual gravity"] = function(...) return mutual { ... } end,
}

local function check_agree(world, twin)
  near(world:energy(), twin:energy(), 1e-13, "the energy")
  world:step(0.02, 25)
  twin:step(0.02, 25)
  for i, body in ipairs(world.bodies) do
    for _, field in ipairs { "position", "velocity", "body_rates", "raw_matrix" } do
      near(body[field], twin.bodies[i][field], 1e-13, ("body %d's %s"):format(i, field))
    end
  end
end

for name, make in pairs(laws) do
  tests[("test %s acts as its law does in Lua"):format(name:match "[^+]+")] = function()
    local world, twin = scene "rk4_quat", scene "rk4_quat"
    world:add_force((make(table.unpack(world.bodies))))
    local _, law, potential = make(table.unpack(twin.bodies))
    twin:add_force(law, { potential = potential })
    check_agree(world, twin)
  end
  if name:find "^%+" then
    tests[("test %s does the work of its potential"):format(name:sub(2))] = function()
      local world = scene "dop853"
      world:add_force((make(table.unpack(world.bodies))))
      local energy = world:energy()
      world:step(0.005, 200)
      near(world:energy(), energy, 1e-12, "the energy")
    end
  end
end

local function swarm(count)
  local world = tumble.world()
  for i = 1, count do
    world:add { mass = 1 / i, inertia = { 1, 2, 2.5 }, position = { i, math.sin(i), math.cos(3 * i) } }
  end
  return world, world.bodies
end

tests["test mutual gravity reaches across blocks of bodies"] = function()
  local world, twin = swarm(19), swarm(19)
  world:add_force((mutual(world.bodies)))
  local _, law, potential = mutual(twin.bodies)
  twin:add_force(law, { potential = potential })
  check_agree(world, twin)
end

tests["test springs that share bodies all pull"] = function()
  local function net(bodies, add)
    for i = 2, #bodies do
      add(spring { a = bodies[i - 1], b = bodies[i], a_point = i % 3 == 0 and P or nil, stiffness = 1, length = 1 })
      add(spring { a = bodies[i], b = bodies[1], b_point = Q, stiffness = 0.02, damping = i % 2 * 0.1 })
    end
  end
  local world, twin = swarm(19), swarm(19)
  net(world.bodies, function(plugin) world:add_force(plugin) end)
  net(twin.bodies, function(_, law, potential) twin:add_force(law, { potential = potential }) end)
  check_agree(world, twin)
end

tests["test an orbit closes after Kepler's period"] = function()
  local world = tumble.world { integrator = "dop853" }
  local body = world:add { mass = 3, position = { 1, 0, 0 }, velocity = { 0, 2.4, 0 } }
  world:add_force(force.central { mu = 4 })
  local axis = 1 / (2 - 2.4 ^ 2 / 4)
  world:step(2 * math.pi * (axis ^ 3 / 4) ^ 0.5 / 500, 500)
  near(body.position, { 1, 0, 0 }, 1e-12, "the position")
end

tests["test the gravity gradient is that of the body's own particles"] = function()
  -- These have no third moments, so MacCullagh's term is right to (size / r)^2.
  local places = { vec(1, 0.5, 0), vec(-1, -0.5, 0), vec(0, 0.4, 0.7), vec(0, -0.4, -0.7) }
  local centre, torque, h = vec(600, -300, 700), vec(0, 0, 0), 1e-3
  for _, place in ipairs(places) do
    torque = torque + place:cross(-1e9 * (centre + place) / (centre + place):norm() ^ 3)
  end
  local world = tumble.world { integrator = "euler_quat" }
  local body =
    world:add { shape = tumble.shape.points { positions = places, masses = { 1, 1, 1, 1 } }, position = centre }
  world:add_force(force.central { mu = 1e9, gradient = true })
  world:step(h)
  near(body.inertia * body.body_rates / h, torque, 1e-5 * torque:norm(), "the torque")
end

tests["test a spring whose points meet pulls nowhere"] = function()
  local world = tumble.world()
  local body = world:add { mass = 1, position = F }
  world:add_force(force.spring { a = body, anchor = F, stiffness = 2, length = 3, damping = 1 })
  world:step(0.1, 5)
  near(body.position, F, 0, "the position")
  lu.assertEquals(world:energy(), 9)
end

tests["test gravity at no distance is an error, not a number"] = function()
  for _, law in ipairs { force.central { mu = 1 }, force.mutual { G = 1 } } do
    local world = tumble.world()
    world:add { mass = 1 }
    world:add { mass = 1 }
    world:add_force(law)
    support.refuses("finite", world.step, world, 0.1)
  end
end

tests["test a force that makes no sense is refused"] = function()
  local _, a, b = scene()
  support.refuses("either b or anchor", force.spring, { a = a, stiffness = 1 })
  support.refuses("either b or anchor", force.spring, { a = a, b = b, anchor = F, stiffness = 1 })
  support.refuses("b_point", force.spring, { a = a, anchor = F, b_point = P, stiffness = 1 })
  support.refuses("stiffness", force.spring, { a = a, b = b, stiffness = -1 })
  support.refuses("a force, a torque", force.constant, { body = a })
  support.refuses("linear", force.drag, { linear = -1 })
  support.refuses("mu", force.central, { mu = 0 })
  support.refuses("G", force.mutual, {})
end

tests["test a damped oscillator that starts at its anchor follows its closed form"] = function()
  local omega = math.sqrt(15 / 16)
  local expected = math.exp(-1 / 4) * math.sin(omega) / omega
  for _, paired in ipairs { false, true } do
    local world, mass = tumble.world(), paired and 2 or 1 -- a reduced mass of 1
    local a, b = world:add { mass = mass, velocity = { 1, 0, 0 } }, paired and world:add { mass = mass } or nil
    world:add_force(force.spring { a = a, b = b, anchor = not b and { 0, 0, 0 } or nil, stiffness = 1, damping = 0.5 })
    world:step(0.01, 100)
    support.near(a.position.x - (b and b.position.x or 0), expected, 1e-9)
  end
end

return tests
