-- The protocol, and programs that keep or break it. tests/test_engines.lua has the real engines.
local jansson = require "tumble.modules.json"
local engines = require "engines"
local lu = require "luaunit"
local simulator = require "tumble.runners.simulator"
local support = require "support"
local system = require "tumble.modules.system"
local tumble = require "tumble"

local check, near = support.check, support.near
local tests = {}

-- Bodies coast, and turn about z at a steady rate. `before` and `spoil` are Lua code that misbehaves.
local COASTER = [[
  local jansson = require "tumble.modules.json"
  local system = require "tumble.modules.system"
  local p = jansson.decode(io.read "a")
  print("{ Coaster } starting\n" .. p.dt)
  load(p.options.before or "")()
  for _, step in ipairs(p.report) do
    local t, bodies = step * p.dt, {}
    for i, b in ipairs(p.bodies) do
      local x, v, w = b.position, b.velocity, b.angular_velocity
      local q = { w = math.cos(w[3] * t / 2), x = 0, y = 0, z = math.sin(w[3] * t / 2) }
      x = { x[1] + t * v[1], x[2] + t * v[2], x[3] }
      bodies[i] = { position = x, velocity = v, orientation = q, angular_velocity = w }
    end
    local line = jansson.encode({ step = step, bodies = bodies }, true)
    io.write(load("local line = ... return " .. (p.options.spoil or "line"))(line), step < p.steps and "\r\n" or "")
  end]]

local function coaster()
  support.write("coaster.lua", COASTER)
  tumble.simulator { name = "coaster", command = { support.program, "coaster.lua" }, timeout = 20 }
end

local function scene_of(build, more) return support.with({ name = "made", duration = 2, build = build }, more) end

local COASTING = scene_of(
  function(world) world:add { mass = 1, inertia = { 2, 2, 3 }, velocity = { 3, 0, 0 }, body_rates = { 0, 0, 1 } } end
)

local function follow(options, scene, visit)
  coaster()
  local entrant = simulator.resolve(support.with({ "coaster" }, options))
  local run, world = simulator.follow(
    { scene = scene or COASTING, duration = 2 },
    entrant,
    100,
    { 0, 50, 100 },
    visit or function() end
  )
  return run, world, entrant
end

local function exported(source)
  support.write("scene.lua", source)
  return jansson.decode((support.succeeds "tumble export scene.lua --dt 0.3 --duration 1 --every 2"))
end

tests["test an error that rounding could explain is not held against a simulator"] = function()
  coaster()
  local function judged(offset)
    local spoil =
      [=[line:gsub('("velocity":%[)([^,]*)', function(key, v) return key .. ("%.17g"):format(v + OFF) end)]=]
    spoil = spoil:gsub("OFF", offset)
    local study =
      tumble.compare { scene = COASTING, methods = { { "coaster", spoil = spoil } }, dt = { 4e-3, 2e-3, 1e-3 } }
    return study.methods[1].reason
  end
  lu.assertNotStrContains(judged "5e-13", "another motion")
  lu.assertStrContains(judged "5e-7", "another motion")
end

tests["test each state is shown at its own time, between banners"] = function()
  local seen = {}
  local hello = [[print '{"version": "7.1", "precision": "float32", "seconds": 0.25}']]
  local run, _, entrant = follow(
    { before = hello },
    nil,
    function(world, mark) table.insert(seen, { mark, world.time, world.bodies[1].position.x }) end
  )
  lu.assertEquals(seen, { { 0, 0, 0 }, { 50, 1, 3 }, { 100, 2, 6 } })
  lu.assertEquals({ run.status, run.seconds, entrant.version, entrant.precision }, { "ok", 0.25, "7.1", "single" })
end

tests["test a result keeps the version, and a failed run with its reason"] = function()
  coaster()
  local methods =
    { { "coaster", before = [[print '{"version": "7.1"}']] }, { "coaster", before = "error 'no widgets'" } }
  tumble.compare({ scene = COASTING, methods = methods, dt = { 0.1 } }):save "coaster.json"
  local good, bad = table.unpack(tumble.load_result("coaster.json").methods)
  near(good.runs[1].error.orientation, 0, 1e-13, "the error of an exact program")
  lu.assertEquals({ good.version, bad.runs[1].status }, { "7.1", "failed" })
  lu.assertStrContains(bad.runs[1].reason, "status 1")
end

for name, case in pairs {
  ["a crash"] = {
    { before = "io.stderr:write 'no widgets' os.execute 'kill -KILL $PPID'" },
    "failed",
    "signal 9 %(Killed%): no widgets",
  },
  ["a hang"] = { { before = "io.read() os.execute 'sleep 100'", timeout = 0.3 }, "failed", "timeout" },
  ["a flood"] = { { before = "os.execute 'yes'" }, "failed", "flooded" },
  ["a flood with no line's end"] = { { before = "os.execute 'cat /dev/zero'" }, "failed", "flooded" },
  ["a flood of errors"] = { { before = "os.execute 'yes >&2'" }, "failed", "flooded" },
  ["silence"] = { { spoil = "''" }, "failed", "without reporting step 50" },
  ["a step left out"] = { { spoil = "line:gsub(':50}', ':60}')" }, "failed", "left out step 50" },
  ["a step told twice"] = { { spoil = "line .. '\\n' .. line" }, "failed", "step 50 out of turn" },
  ["broken JSON"] = { { spoil = "line:gsub('%]', '', 1)" }, "failed", "nonsense for step 50" },
  ["no bodies"] = { { spoil = "line:gsub('bodies', 'things')" }, "failed", "body 1 of 1 is missing" },
  ["a field left out"] = { { spoil = "line:gsub('position', 'place')" }, "failed", "body 1: .*position" },
  ["a bare quaternion"] = { { spoil = "line:gsub('{\"w\".-}', '[1,0,0,0]')" }, "failed", "orientation" },
  ["another precision"] = { { before = [[print '{"precision": "half"}']] }, "failed", "half" },
  ["Python's NaN"] = { { spoil = "line:gsub('3%.0', 'NaN')" }, "diverged", "step 50" },
  ["C's infinity"] = { { spoil = "line:gsub('3%.0', '-inf')" }, "diverged", "step 50" },
  ["JavaScript's null"] = { { spoil = "line:gsub('3%.0', 'null')" }, "diverged", "step 50" },
  ["a refusal"] = { { before = [[print '{"unsupported": "no spin"}' os.exit(1)]] }, "unsupported", "^no spin$" },
  ["giving up"] = { { before = [[print '{"diverged": "too fast"}']] }, "diverged", "^too fast$" },
} do
  tests["test " .. name .. " ends the run with its reason"] = function()
    local run = follow(case[1])
    lu.assertEquals(run.status, case[2], run.reason)
    check(run.reason:find(case[3]) and #run.reason < 1000, "the reason is %s", run.reason)
  end
end

tests["test a program that hangs is not waited for again at each step size"] = function()
  coaster()
  local hanging = { "coaster", before = "os.execute 'sleep 100'", timeout = 0.2 }
  local runs = tumble.compare({ scene = COASTING, methods = { hanging }, dt = { 0.1, 0.05, 0.025 } }).methods[1].runs
  lu.assertStrContains(runs[1].reason, "the program had not ended after its timeout")
  for i = 2, 3 do
    lu.assertEquals(runs[i].status, "failed")
    lu.assertStrContains(runs[i].reason, "was not started, since 20 steps had not ended")
  end
end

tests["test whole numbers too long for an integer, and steps not asked for, are fine"] = function()
  local run, world =
    follow { before = [[print '{"step": 0}']], spoil = "line:gsub('%[6%.0', '[600000000000000000000')" }
  lu.assertEquals({ run.status, world.bodies[1].position.x }, { "ok", 6e20 })
end

tests["test a state's numbers are rounded as strtod rounds them"] = function()
  local texts = { "0", "-0.0", "9007199254740993", "0.500000000000000055", "4503599627370496.5", "1e-5", "1." }
  math.randomseed(22)
  for i = #texts + 1, 20000 do
    texts[i] = ("%." .. math.random(0, 30) .. "f"):format((math.random() - 0.5) * 10 ^ math.random(-14, 20))
  end
  for _, text in ipairs(texts) do
    local packed = require "tumble.modules.states"(('[{"position":[%s,0,0],"velocity":[0,0,0]}]'):format(text), "p")
    lu.assertEquals(string.unpack("d", packed), tonumber(text:find "[.e]" and text or text .. ".0"), text)
  end
end

tests["test a body's other fields are passed over"] = function()
  local run, world = follow { spoil = [=[line:gsub('"position"', '"note" : { "a": [1, "},\\""] }, "pos": 1, %0')]=] }
  lu.assertEquals({ run.status, world.bodies[1].position.x }, { "ok", 6 })
end

tests["test a missing program fails the run, and is listed as missing"] = function()
  tumble.simulator { name = "absent", command = { "./no such program" } }
  local run = tumble.compare({ scene = COASTING, methods = { "absent" }, dt = { 0.1 } }).methods[1].runs[1]
  lu.assertStrContains(run.reason, "could not be started: No such file")
  for _, record in ipairs(tumble.list "simulators") do
    if record.name == "absent" then return lu.assertFalse(record.available) end
  end
  lu.fail "it is not listed"
end

tests["test an engine that was not built names the command that adds it"] = function()
  local script = [[require("tumble.runners.simulator").find("ode").command = { "./gone" }
    tumble.compare { scene = "tumbler", methods = "ode" }]]
  support.fails("tumble -e " .. support.quote(script), 1, "scripts/quickstart engines")
end

-- Starts a daemon, in a session of its own, and waits until that has written its id.
local DAEMON =
  [[rm -f daemon; setsid sh -c 'echo $$ >id; mv id daemon; exec sleep 100' & until [ -e daemon ]; do sleep 0.01; done]]

local function daemon_lives() return system.stat("/proc/" .. support.read("daemon"):match "%d+") ~= nil end

tests["test a daemon that is left behind is ended, and fails the run"] = function()
  local run = follow { before = ("os.execute %q"):format(DAEMON) }
  lu.assertStrContains(run.reason, "left other processes running")
  lu.assertFalse(daemon_lives())
end

for _, signal in ipairs { "INT", "KILL" } do
  tests["test nothing is left running after SIG" .. signal] = function()
    support.write("hang.sh", DAEMON .. ("\nkill -%s $(cat tumble)\nsleep 100"):format(signal))
    support.write(
      "start.sh",
      "echo $$ >tumble; exec tumble compare --simulator 'hang=sh hang.sh' --methods hang --dt 1"
    )
    local _, status = support.shell "sh start.sh"
    lu.assertNotEquals(status, 0)
    local deadline = system.clock() + 10
    while daemon_lives() and system.clock() < deadline do
      os.execute "sleep 0.01"
    end
    lu.assertFalse(daemon_lives())
  end
end

tests["test a program that knows nothing of scripts is given no Lua forces or ticks"] = function()
  for _, add in ipairs {
    function(world)
      world:add_force(function() end)
    end,
    function(world)
      world:every(1, function() end)
    end,
  } do
    local run = follow({}, scene_of(function(world) add(world, world:add { mass = 1 }) end))
    lu.assertEquals(run.status, "unsupported")
    lu.assertStrContains(run.reason, "the scene needs script")
  end
end

tests["test a body that comes off its pivot is seen to"] = function()
  local _, world = follow(
    {},
    scene_of(
      function(world)
        world:add { mass = 1, inertia = { 1, 1, 1 }, pivot = { point = { -1, 0, 0 } }, body_rates = { 0, 0, 1 } }
      end
    )
  )
  near(world.bodies[1].position, { 1, 2, 0 }, 1e-14, "the centre, gone straight on")
  near(world.gap, support.distance({ 1, 2, 0 }, { math.cos(2), math.sin(2), 0 }), 1e-14, "the gap")
end

tests["test a hinge's whole turns are counted"] = function()
  local _, world = follow(
    {},
    scene_of(function(world)
      local wheel = world:add { mass = 1, inertia = { 2, 2, 3 } }
      world:assemble {
        [world:add_joint(tumble.joint.hinge { a = wheel, stiffness = 4 })] = { value = 4 * math.pi, rate = 40 },
      }
    end)
  )
  near(world.joints[1].value, 4 * math.pi + 80, 1e-12, "the value")
end

tests["test a body that leaves a planar world fails the run"] = function()
  local flat = scene_of(function(world) world:add { mass = 1, inertia = 1, spin = 1 } end, { planar = true })
  lu.assertEquals(follow({}, flat).status, "ok")
  lu.assertStrContains(follow({ spoil = "line:gsub('\"x\":0', '\"x\":0.01')" }, flat).reason, "left the plane")
end

tests["test export measures points from the centre, and joints from the present pose"] = function()
  local asked = exported [[return { build = function(world)
    local shape = tumble.shape.cone { radius = 1, height = 4, mass = 1 }
    local cone = world:add { shape = shape, pivot = { point = { 0, 0, 4 } } }
    local bead = world:add { mass = 2 }
    world:add_force(tumble.force.spring { a = cone, a_point = { 1, 0, 0 }, b = bead, stiffness = 5 })
    world:assemble { [world:add_joint(tumble.joint.slider { a = bead, rest = 1, stiffness = 2 })] = { value = 3 } }
  end }]]
  lu.assertEquals({ asked.protocol, asked.steps, asked.dt, asked.report }, { 1, 3, 1 / 3, { 2, 3 } })
  local spring = {
    kind = "spring",
    a = 1,
    b = 2,
    a_point = { 1, 0, -1 },
    b_point = { 0, 0, 0 },
    stiffness = 5,
    length = 0,
    damping = 0,
  }
  lu.assertAlmostEquals(asked.forces, { spring }, 1e-15)
  lu.assertNil(asked.bodies[2].inertia)
  near(asked.joints[1].rest, -2, 1e-12, "the rest, from where the slider is")
  near(asked.joints[1].at, { 0, 0, 3 }, 1e-12, "its point")
  lu.assertEquals(asked.joints[2], { kind = "ball", a = 1, at = { 0, 0, 0 } })
end

tests["test export gives the velocities that the joints leave"] = function()
  local asked = exported [[return { build = function(world)
    world:add_joint(tumble.joint.slider { a = world:add { mass = 1, inertia = { 1, 1, 1 }, velocity = { 1, 2, 3 } } })
  end }]]
  near(asked.bodies[1].velocity, { 0, 0, 3 }, 1e-14, "the velocity")
end

tests["test a wrong definition or option is refused by name"] = function()
  for word, fields in pairs {
    ["list of words"] = { command = "python3 mine.py" },
    ["list of strings"] = { command = { "python3", 3 } },
    ["taken by an integrator"] = { name = "rk4_quat" },
    ["taken by tumble"] = { name = "ode" },
    ["timeout must be positive"] = { timeout = 0 },
    ["options.hook"] = { options = { hook = print } },
  } do
    support.refuses(word, tumble.simulator, support.with({ name = "fine", command = { "true" } }, fields))
  end
  tumble.simulator { name = "fine", command = { "true" }, options = { passes = 3, warm = true } }
  lu.assertEquals(simulator.resolve("fine:warm=false").settings, { passes = 3, warm = false })
  support.refuses("did you mean 'passes'", simulator.resolve, "fine:pases=2")
  support.refuses("passes must be a number", simulator.resolve, "fine:passes=many")
end

tests["test no shell reads a command"] = function()
  simulator.from_option [[quoted = run  "a b"'c d' e\ f '' "g\"h\i" $HOME;* ]]
  lu.assertEquals(simulator.find("quoted").command, { "run", "a bc d", "e f", "", 'g"h\\i', "$HOME;*" })
  support.fails([[tumble compare --simulator "mine=run 'a"]], 2, "never closed")
  support.fails("tumble compare --simulator mine", 2, "NAME=COMMAND")
end

for _, language in ipairs { "python", "js", "c" } do
  tests["test a new simulator in " .. language .. " works as it is made"] = function()
    local name = engines.from_template("fresh_" .. language, language)
    local thrown = scene_of(function(world)
      local inertia = { { 2, -0.3, 0.2 }, { -0.3, 1.6, 0.1 }, { 0.2, 0.1, 2.4 } }
      world:add { mass = 1, inertia = inertia, body_rates = { 1, -0.5, 1.5 } }
      world:add { mass = 1 }
    end, { gravity = { 0, 0, -9 } })
    local runs = tumble.compare({ scene = thrown, methods = { name }, dt = { 0.004, 0.002 } }).methods[1].runs
    near(runs[1].error.orientation / runs[2].error.orientation, 2, 0.05, "the fall of the error at order 1")
    near(runs[2].error.position, 9 * 2 * 0.002 / 2, 1e-10, "g T h / 2")
    local run = tumble.compare({ scene = "oscillator", methods = { name }, dt = { 0.1 } }).methods[1].runs[1]
    lu.assertEquals({ run.status, run.reason }, { "unsupported", name .. " has no forces" })
  end
end

return tests
