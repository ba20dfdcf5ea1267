-- What the tests of the real engines share: a run by an engine or a method, and the distance between two.
local lu = require "luaunit"
local simulator = require "tumble.runners.simulator"
local support = require "support"
local system = require "tumble.modules.system"
local tumble = require "tumble"

local check = support.check

local JOLT = support.root .. "/scripts/examples/jolt"

local function need(method)
  local name = method:match "^[%w_]+"
  if name == "jolt" then
    lu.skipIf(not system.stat(JOLT .. "/node_modules"), "Jolt is absent: npm install --prefix scripts/examples/jolt")
    return tumble.simulator { name = "jolt", command = { "node", JOLT .. "/jolt.mjs" } }
  end
  local program = simulator.find(name)
  lu.skipIf(program.library and not system.stat(program.command[1]), name .. " is absent: scripts/quickstart engines")
end

-- The world after the scene's duration or a time of 1, by an integrator or a simulator, and the run.
local function after(scene, method, steps)
  if not simulator.find(method:match "^[%w_]+") and not method:find "^jolt" then
    local world = tumble.world { integrator = method, gravity = scene.gravity, planar = scene.planar }
    scene.build(world)
    world:step((scene.duration or 1) / steps, steps)
    return world, { status = "ok" }
  end
  need(method)
  local run, world = simulator.follow(
    { scene = scene, duration = scene.duration or 1 },
    simulator.resolve(method),
    steps,
    { steps },
    function() end
  )
  return world, run
end

local function ended(scene, method, steps)
  local world, run = after(scene, method, steps)
  check(run.status == "ok", "%s is %s: %s", method, run.status, run.reason)
  return world
end

local function refusal(scene, method)
  local _, run = after(scene, method, 10)
  lu.assertEquals(run.status, "unsupported", run.reason)
  return run.reason
end

local function apart(scene, method, steps, other)
  local world, largest = ended(scene, method, steps), 0
  for i, body in ipairs(world.bodies) do
    for _, field in ipairs { "position", "velocity", "angular_velocity", "raw_matrix" } do
      largest = math.max(largest, support.distance(body[field], other.bodies[i][field]))
    end
  end
  for k, each in ipairs(other.joints) do
    largest = math.max(largest, support.distance(world.joints[k].value or 0, each.value))
  end
  return largest
end

-- Makes a simulator from the template, by the commands that `tumble new` prints.
local function from_template(name, language)
  local tool = ({ python = "python3", js = "node", c = "scons" })[language]
  lu.skipIf(select(2, support.shell("command -v " .. tool)) ~= 0, tool .. " is not installed")
  local steps = support.lines((support.succeeds(("tumble new simulator %s --language %s"):format(name, language))))
  if language == "c" then support.succeeds(steps[2]) end
  simulator.from_option(steps[#steps]:match "'(.*)'")
  return name
end

return { from_template = from_template, need = need, after = after, ended = ended, refusal = refusal, apart = apart }
