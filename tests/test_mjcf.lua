-- MJCF files, as the real MuJoCo compiles them. Expected values are closed forms, or MuJoCo's own steps.
local compile = require "tumble.model.robot.mjcf.compile"
local lu = require "luaunit"
local support = require "support"
local system = require "tumble.modules.system"
local tumble = require "tumble"

local near = support.near
local tests = {}

local function write(bodies, more, name)
  lu.skipIf(not system.stat(compile.program), "MuJoCo is absent: scripts/quickstart engines")
  local text =
    '<mujoco model="made">\n<option gravity="0 0 -10" timestep="0.004"/>%s\n<worldbody>%s</worldbody></mujoco>'
  support.write(name or "made.xml", text:format(more or "", bodies))
  return name or "made.xml"
end

local function robot_of(bodies, more, fields)
  local world = tumble.world { integrator = "dop853:tolerance=1e-12", gravity = { 0, 0, -10 } }
  return world:add_robot(support.with({ file = write(bodies, more) }, fields)), world
end

-- Its moment about the origin is 0.5 + 2 * 0.5^2 = 1.
local INERTIAL = '<inertial pos="0.5 0 0" mass="2" diaginertia="0.5 0.5 0.5"/>'

local function bar(name, attributes, inside)
  return ('<body name="%s_bar"><joint name="%s" %s/>%s%s</body>'):format(name, name, attributes, INERTIAL, inside or "")
end

local function acceleration(world, joint)
  local before = joint.rate
  world:step(1e-7)
  return (joint.rate - before) / 1e-7
end

tests["test a joint's value is its qpos, with its spring, damper, rotor, friction and range"] = function()
  local attributes = 'axis="0 1 0" ref="30" springref="90" stiffness="3" damping="0.5" armature="1" frictionloss="0.25"'
  local file = bar("pin", attributes .. ' limited="true" range="-45 60"')
  local robot, world = robot_of(file, nil, { start = { pin = { rate = 2 } } })
  local pin = robot.joints.pin
  near({ pin.value, pin.lower, pin.upper }, { math.rad(30), math.rad(-45), math.rad(60) }, 1e-14, "value and limits")
  near(robot.bodies[1].position, { 0.5, 0, 0 }, 1e-14, "the centre, as the file stands")
  near(acceleration(world, pin), (10 + 3 * math.rad(60) - 0.5 * 2 - 0.25) / 2, 1e-5, "the acceleration")
end

tests["test several joints on one body act one after another"] = function()
  local file = bar("along", 'type="slide" axis="1 0 0"', '<joint name="turn" axis="0 1 0" pos="0.25 0 0"/>')
  local robot = robot_of(file, nil, { start = { along = { value = 2 }, turn = { value = math.pi / 2 } } })
  near(robot.links.along_bar.body.position, { 2.25, 0, -0.25 }, 1e-13, "the centre")

  -- Nothing pushes along the slide, so the centre stays over one point.
  local level, world = robot_of(file)
  world:step(0.3)
  near(level.links.along_bar.body.position.x, 0.5, 1e-9, "the centre's x")
  lu.assertTrue(level.joints.turn.value > 0.1)
end

tests["test actuators are the joints' motors, with their gears"] = function()
  local actuators = [[<actuator><motor joint="a" gear="5" ctrllimited="true" ctrlrange="-2 2"/>
    <position joint="b" gear="2" kp="7" forcelimited="true" forcerange="-3 3"/><velocity joint="c" kv="4"/></actuator>
    <keyframe><key name="go" qpos="0.1 0.2 0.3" qvel="1 2 3" ctrl="9 1 0.5"/></keyframe>]]
  local joints = robot_of(bar("a", "") .. bar("b", "") .. bar("c", ""), actuators, { keyframe = "go" }).joints
  lu.assertEquals({ joints.a.effort, joints.a.max_effort }, { 10, 10 })
  lu.assertEquals({ joints.b.kp, joints.b.target, joints.b.max_effort }, { 28, 0.5, 6 })
  lu.assertEquals({ joints.c.kd, joints.c.effort }, { 4, 2 })
  near({ joints.a.value, joints.b.value, joints.c.rate }, { 0.1, 0.2, 3 }, 1e-13, "the keyframe's state")
end

tests["test a free joint's keyframe has a velocity in world axes, and rates in the body's"] = function()
  local key = '<keyframe><key qpos="1 2 3 0.5 0.5 0.5 0.5" qvel="1 0 0 0 0 2"/></keyframe>'
  local body = robot_of('<body pos="0 0 7"><freejoint/>' .. INERTIAL .. "</body>", key, { keyframe = 1 }).bodies[1]
  near(body.position, { 1, 2.5, 3 }, 1e-14, "the centre")
  near(body.angular_velocity, { 2, 0, 0 }, 1e-14, "the angular velocity")
  near(body.velocity, { 1, 0, 1 }, 1e-14, "the centre's velocity")
end

tests["test a joint equality is a gear"] = function()
  local gear = '<equality><joint joint1="b" joint2="a" polycoef="0.1 2 0 0 0"/></equality>'
  local robot, world = robot_of(bar("a", 'axis="0 1 0"') .. bar("b", 'axis="0 0 1"'), gear)
  near(robot.joints.b.value, 0.1, 1e-14, "the follower's start")
  near(acceleration(world, robot.joints.a), 10 / (1 + 2 ^ 2), 1e-5, "the leader's acceleration")
end

tests["test connect and weld close loops"] = function()
  local free = '<body name="free"><freejoint/>' .. INERTIAL .. "</body>"
  local robot, world = robot_of(free, '<equality><connect body1="free" anchor="0 0 0"/></equality>')
  world:step(1e-7)
  near(robot.bodies[1].angular_velocity / 1e-7, { 0, 10, 0 }, 1e-5, "the swing about the anchor")
  robot, world = robot_of(free .. bar("a", 'axis="0 1 0"'), '<equality><weld body1="free" body2="a_bar"/></equality>')
  world:step(0.2)
  near(robot.links.free.body.position, robot.links.a_bar.body.position, 1e-9, "the welded body's centre")
end

local FLOOR = '<geom type="plane" size="1 1 1" pos="0 0 -1" friction="0.2"/>'
local function ball(attributes)
  return ('<body><freejoint/><geom size="0.1" friction="0.6" %s/></body>'):format(attributes or "")
end

tests["test geoms touch the file's planes as MuJoCo pairs them"] = function()
  local robot, world = robot_of(FLOOR .. ball() .. ball 'contype="0" conaffinity="0"' .. ball 'priority="-1"')
  lu.assertEquals({ #robot.contacts, robot.contacts[1].friction, robot.contacts[2].friction }, { 2, 0.6, 0.2 })
  world:step(1)
  near({ robot.bodies[1].position.z, robot.bodies[2].position.z, 0 }, { -0.9, -5, 0 }, 1e-9, "the heights")
  lu.assertEquals(#robot_of(FLOOR .. ball(), nil, { ground = false }).contacts, 0)
end

tests["test a mesh touches by its hull"] = function()
  local mesh = '<asset><mesh name="m" vertex="1 0 -0.5  -1 1 -0.5  -1 -1 -0.5  0 0 1"/></asset>'
  local robot = robot_of(FLOOR .. '<body><freejoint/><geom type="mesh" mesh="m"/></body>', mesh)
  near(robot.contacts[1].distance, 0.5, 1e-6, "the distance")
end

for name, case in pairs {
  tendon = { bar("a", ""), '<tendon><fixed stiffness="5"><joint joint="a" coef="1"/></fixed></tendon>' },
  fluid = { bar("a", ""), '<option viscosity="0.1"/>' },
  actuator = { bar("a", ""), '<actuator><general joint="a" dyntype="filter"/></actuator>' },
  forcerange = { bar("a", ""), '<actuator><motor joint="a" forcelimited="true" forcerange="0 1"/></actuator>' },
  equality = {
    bar("a", "") .. bar("b", ""),
    '<equality><joint joint1="a" joint2="b" polycoef="0 1 1 0 0"/></equality>',
  },
  spherical_damping = { bar("a", 'type="ball" damping="1"') },
  obstacle = { '<geom size="0.1" pos="0 0 -1"/>' .. ball() },
  condim = { FLOOR .. ball 'condim="6"' },
} do
  tests["test " .. name .. " is refused by that name, unless it is ignored"] = function()
    support.refuses(('ignore = { "%s" }'):format(name), robot_of, case[1], case[2])
    lu.assertNotNil(robot_of(case[1], case[2], { ignore = { name } }).bodies[1])
  end
end

tests["test a file is a scene with its own gravity and step, and an included file is read anew"] = function()
  write('<include file="part.xml"/>', nil, "two words.mjcf")
  for _, mass in ipairs { 2, 3 } do
    support.write(
      "part.xml",
      "<mujoco>" .. bar("pin", 'axis="0 1 0"'):gsub('mass="2"', 'mass="' .. mass .. '"') .. "</mujoco>"
    )
    lu.assertEquals(tumble.audit("two words.mjcf").links[2].mass, mass)
  end
  local scene = tumble.scene "two words.mjcf"
  lu.assertEquals({ scene.dt, scene.gravity[3] }, { 0.004, -10 })
  local result = tumble.compare { scene = scene, methods = { "mujoco:integrator=rk4" }, dt = { 0.02, 0.01, 0.005 } }
  near(result.methods[1].order, 4, 0.3, "the order of MuJoCo's RK4")
  lu.assertStrContains(result.about, "MuJoCo " .. result.methods[1].version)
  lu.assertStrContains(support.succeeds "tumble inertia 'two words.mjcf'", "pin_bar")
end

tests["test a study says which of a file's settings the simulator doesn't take"] = function()
  local function warnings(file, method)
    return table.concat(tumble.compare({ scene = file, duration = 0.1, methods = { method }, dt = { 0.01 } }).warnings)
  end
  lu.assertEquals(warnings(write(bar("a", 'axis="0 1 0"')), "mujoco"), "")
  local file = write(bar("a", 'axis="0 1 0" solreflimit="0.01 1"'), '<option integrator="RK4"/>')
  lu.assertStrContains(warnings(file, "mujoco"), "made.xml sets integrator and solref")
  lu.assertEquals(warnings(file, "rk4_quat"), "")
end

tests["test meshes and includes are inputs: an edit is seen, and no output replaces one"] = function()
  local function write_tetrahedron(height)
    support.write(
      "parts/a&b.obj",
      ("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 %d\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"):format(height)
    )
  end
  local function write_include(density)
    local text =
      '<mujoco><default><geom density="%d"/></default><asset><mesh name="m" file="a&amp;b.obj"/></asset></mujoco>'
    support.write("included.json", text:format(density))
  end
  local function mass()
    local more = '<compiler meshdir="parts"/><include file="included.json"/>'
    return robot_of('<body><freejoint/><geom type="mesh" mesh="m"/></body>', more).bodies[1].mass
  end
  system.mkdir "parts"
  write_tetrahedron(1)
  write_include(6)
  local first = mass() -- MuJoCo 2.2 weighs a box of the same inertia, so only the ratios hold in every version
  write_tetrahedron(2)
  near(mass() / first, 2, 1e-6, "the mass of a taller mesh")
  write_include(9)
  near(mass() / first, 3, 1e-6, "the mass at another density")
  support.fails("tumble simulate made.xml --out included.json", 1, "would be lost")
  support.fails("ln -s parts/a*.obj mesh.csv && tumble simulate made.xml --out mesh.csv", 1, "would be lost")
end

tests["test a table that is a body of its own is an obstacle, and a robot's base is none"] = function()
  local box, sphere = '<geom type="box" size="1 1 0.1"/>', '<geom size="0.1" pos="0 0 1"/>'
  support.refuses("obstacle", robot_of, ("<body>%s</body><body><freejoint/>%s</body>"):format(box, sphere))
  lu.assertEquals(robot_of(("<body>%s<body><joint/>%s</body></body>"):format(box, sphere)).contacts, {})
end

tests["test a broken file gets MuJoCo's own message, with its line"] = function()
  local errors =
    support.fails("tumble simulate " .. write(bar("a", 'axes="0 1 0"')), 1, "unrecognized attribute: 'axes'")
  lu.assertStrContains(errors, "line 3")
end

tests["test without MuJoCo the message names the command that adds it"] = function()
  support.write("made.xml", "<mujoco/>")
  local script = [[require("tumble.model.robot.mjcf.compile").program = "./gone"; tumble.scene "made.xml"]]
  support.fails("tumble -e " .. support.quote(script), 1, "scripts/quickstart engines")
end

local function distance_from_mujoco(file)
  lu.skipIf(not system.stat(compile.program), "MuJoCo is absent: scripts/quickstart engines")
  if not system.stat "mjcf_steps" then
    local command = "cc %s/tests/mjcf_steps.c -o mjcf_steps -I%s/include -L%s/lib -Wl,-rpath,%s/lib -lmujoco -lm"
    local prefix = support.quote(support.root .. "/build/mujoco")
    support.succeeds(command:format(support.quote(support.root), prefix, prefix, prefix))
  end
  local theirs = load((support.succeeds("./mjcf_steps " .. support.quote(file))))()
  local world = tumble.world { integrator = "dop853:tolerance=1e-11", gravity = theirs.gravity }
  local robot =
    world:add_robot { file = file, start = theirs.start, limits = false, ground = false, ignore = { "fluid" } }
  world:step(theirs.duration)
  local largest = 0
  for name, state in pairs(theirs.finish) do
    largest = math.max(largest, math.abs(robot.joints[name].value - state.value))
  end
  return largest
end

-- MuJoCo's RK4 has order 2 where a servo saturates.
tests["test the example's arm moves as in MuJoCo"] = function()
  near(distance_from_mujoco(support.root .. "/scripts/examples/servo_arm/arm.xml"), 0, 1e-6, "the joints")
end

-- micromamba create -p DIR --no-deps -c conda-forge gymnasium, and then GYMNASIUM=DIR.
tests["test Gymnasium's models move as in MuJoCo, and run as scenes"] = function()
  lu.skipIf(not os.getenv "GYMNASIUM", "GYMNASIUM names no prefix with that package")
  local files = system.glob(os.getenv "GYMNASIUM", "/lib/python3.*/site-packages/gymnasium/envs/mujoco/assets/*.xml")
  lu.assertTrue(#files > 10)
  for _, file in ipairs(files) do
    near(distance_from_mujoco(file), 0, 1e-9, file)
    local command = "tumble simulate --duration 0.25 " .. support.quote(file)
    if file:find "swimmer%.xml$" then
      support.fails(command, 1, "ignore=fluid")
    else
      support.succeeds(command)
    end
  end
end

return tests
