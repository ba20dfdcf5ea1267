-- Limits, dry friction and contact beside MuJoCo, and what events cost, as ratios from one run.
--   build/tumble tests/bench/contact.lua [PYTHON]
-- PYTHON needs the peer: micromamba create -p peers -c conda-forge mujoco gives peers/bin/python.
package.path = arg[0]:gsub("contact%.lua$", "?.lua;") .. package.path
local timing, tumble = require "timing", require "tumble"

local DT, STEPS, ROUNDS, LINKS, MANY = 1e-3, 500, 3, 7, 1024

-- Each slides askew for 0.38 s, and then stands.
local function blocks(method, count)
  local world = tumble.world { integrator = method, gravity = { 0, 0, -9.81 } }
  local shape = tumble.shape.box { size = { 0.4, 0.3, 0.1 }, mass = 2 }
  for y = 0, count - 1 do
    local block = world:add { shape = shape, position = { 0, y, 0.05 }, velocity = { 0.8, 0.8, 0 } }
    world:add_contact(tumble.contact.rigid { a = block, friction = 0.3 })
  end
  world.threads = 1
  return world
end

local function arms(fields)
  return function(method, count)
    local world = timing.arms(method, count, LINKS)
    for _, joint in ipairs(world.joints) do
      for name, value in pairs(fields) do
        joint[name] = value
      end
    end
    return world
  end
end
local real_arms = arms { lower = -0.4, upper = 0.4, friction = 0.3, armature = 0.02 }

-- A try that gives the nanoseconds for a step of one block or arm, and its world.
local function ours(build, method, count)
  local world = build(method, count)
  return timing.try_from_here(world, count, DT, STEPS), world
end

local function theirs()
  local numbers = { DT, STEPS, timing.link.length, timing.link.mass, table.unpack(timing.link.moments) }
  for link = 1, LINKS do
    table.move(timing.axis_of(link), 1, 3, #numbers + 1, numbers)
  end
  local command = ("%s '%s' %s"):format(arg[1] or "python3", arg[0]:gsub("lua$", "py"), table.concat(numbers, " "))
  local output = timing.output(command)
  local peer = { version = output:match "%S+" }
  for name, default, best, solver, last in output:gmatch "(%a+) (%S+) (%S+) (%a+) (%S+)" do
    peer[name] = { default = tonumber(default), best = tonumber(best), solver = solver, last = tonumber(last) }
  end
  return peer
end

local peer = theirs()
print("MuJoCo " .. peer.version)

-- MuJoCo's constraints are soft, so the two motions agree only this far.
local scenes = {
  { name = "block", build = blocks, within = 0.005, last = function(world) return world.bodies[1].position.x end },
  { name = "arm", build = real_arms, within = 0.05, last = function(world) return world.joints[1].value end },
}
for _, scene in ipairs(scenes) do
  local mujoco = peer[scene.name]
  for _, count in ipairs { 1, MANY } do
    local try, world = ours(scene.build, "moreau", count)
    local cost = timing.least(ROUNDS, try)
    assert(math.abs(scene.last(world) - mujoco.last) < scene.within, "the motion is not MuJoCo's")
    local format = "%d | %.0f | %.1f | %.1f (%s)"
    timing.report(scene.name, format, count, cost, mujoco.default / cost, mujoco.best / cost, mujoco.solver)
  end
end

print()
local ideal = ours(arms {}, "rk4_quat", 1)
for _, case in ipairs {
  { "with limits, friction and rotors, and their events", real_arms },
  { "with limits that are never met", arms { lower = -99, upper = 99 } },
} do
  local least = timing.in_turns(2 * ROUNDS, { ours(case[2], "rk4_quat", 1), ideal })
  timing.report(case[1], "%.2f", least[1] / least[2])
end

-- A ring of points that slides and spins, and a row of balls that the first pushes along.
local clusters = {}
function clusters.ring(world, count)
  local positions, masses = {}, {}
  for k = 1, count do
    local angle = 2 * math.pi * k / count
    positions[k], masses[k] = { 0.2 * math.cos(angle), 0.1 * math.sin(angle), 0 }, 1 / count
  end
  local shape = tumble.shape.points { positions = positions, masses = masses }
  local ring = world:add { shape = shape, velocity = { 0.5, 0.1, 0 }, angular_velocity = { 0, 0, 4 } }
  world:add_contact(tumble.contact.rigid { a = ring, friction = 0.3 })
end
function clusters.row(world, count)
  for k = 1, count do
    local ball = world:add { shape = tumble.shape.sphere { radius = 0.125, mass = 1 }, position = { k / 4, 0, 0.125 } }
    world:add_contact(tumble.contact.rigid { a = ball, friction = 0.3 })
    if k > 1 then world:add_contact(tumble.contact.rigid { a = ball, b = world.bodies[k - 1] }) end
  end
  world:add_force(tumble.force.constant { body = world.bodies[1], force = { count, 0, 0 } })
end

print()
for _, name in ipairs { "ring", "row" } do
  for _, count in ipairs { 8, 80 } do
    local costs = {}
    for k, method in ipairs { "moreau", "rk4_quat" } do
      local world = tumble.world { integrator = method, gravity = { 0, 0, -9.81 } }
      clusters[name](world, count)
      costs[k] = timing.least(ROUNDS, timing.try_from_here(world, 1, DT, 100)) / 1e3
    end
    timing.report(name, "%d | %.0f | %.0f", count, table.unpack(costs))
  end
end
