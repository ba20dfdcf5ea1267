local geometry = require "tumble.model.robot.geometry"
local lu = require "luaunit"
local scenes = require "tumble.model.scene"
local support = require "support"
local tumble = require "tumble"

local near, refuses = support.near, support.refuses
local tests = {}

local LEG = support.root .. "/scripts/examples/leg.urdf"

local function link(name, mass, moments, origin, more)
  if not mass then return ('<link name="%s">%s</link>\n'):format(name, more or "") end
  local text =
    '<link name="%s"><inertial><origin %s/><mass value="%s"/><inertia ixx="%s" iyy="%s" izz="%s"/></inertial>'
  return text:format(name, origin or "", mass, table.unpack(moments)) .. (more or "") .. "</link>\n"
end

local function joint(name, kind, parent, child, more)
  local text = '<joint name="%s" type="%s"><parent link="%s"/><child link="%s"/>%s</joint>\n'
  return text:format(name, kind, parent, child, more or "")
end

local function robot(...) return '<?xml version="1.0"?>\n<robot name="r">\n' .. table.concat { ... } .. "</robot>\n" end

local function add(text, fields, world)
  support.write("r.urdf", text)
  world = world or tumble.world { integrator = "dop853", gravity = { 0, 0, -9.81 } }
  return world:add_robot(support.with({ file = "r.urdf" }, fields)), world
end

local function swapped(text, old, new)
  local from, to = assert(text:find(old, 1, true))
  return text:sub(1, from - 1) .. new .. text:sub(to + 1)
end

-- A level bar of 2 kg, centred 0.5 m from its hinge, about which its moment is 0.25 + 2 * 0.5^2.
local BAR = robot(
  link "base",
  link("bar", 2, { 0.25, 0.25, 0.001 }, 'xyz="0.5 0 0" rpy="0 1.5707963267948966 0"'),
  joint("pin", "continuous", "base", "bar", '<axis xyz="0 1 0"/>')
)

tests["test a file as people save it gives the same fall"] = function()
  for name, text in pairs {
    clean = BAR,
    windows = "\xEF\xBB\xBF" .. BAR:gsub("\n", "\r\n"),
    utf16 = "\xFF\xFE" .. BAR:gsub(".", "%0\0"),
    spaced = swapped(BAR, '"0.5 0 0"', "'  +.5\t0.\n 0E0 '"),
    long_axis = swapped(BAR, '"0 1 0"', '"0 3 0"'),
    late_declaration = "\n<!-- licence -->\n  " .. BAR,
    ruled = swapped(BAR, "<link", '<!-- ---- caf\xE9 ---- <link name="old"/> -->\n<link'),
    cdata = swapped(BAR, "<link", "<gazebo><![CDATA[ <!-- ]]></gazebo><link") .. "<!-- end -->",
    extras = swapped(BAR, "</robot>", '<gazebo><link name="x"/></gazebo><transmission><joint/></transmission></robot>'),
    odd_geometry = swapped(BAR, "</link>", "<visual><geometry><torus/></geometry></visual><collision/></link>"),
    ascii = swapped(BAR, "?>", " encoding='ASCII'?>"),
    mislabelled = swapped(BAR, "?>", ' encoding="utf-16"?>'),
    zero_byte = BAR .. "\0",
    utf16_zero = "\xFE\xFF" .. (BAR .. "\0"):gsub(".", "\0%0"),
    quaternion = swapped(BAR, 'rpy="0 1.5707963267948966 0"', 'quat_xyzw="0 0.7071 0 0.7071"'),
    both = swapped(BAR, "rpy", 'quat_xyzw="0 0.7071 0 0.7071" rpy'),
    unlimited = swapped(BAR, 'continuous">', 'revolute"><limit lower="-1.79769e+308" upper="Inf"/>'),
    joint_first = robot(BAR:match "<joint.*</joint>", BAR:match "<link.*</link>"),
  } do
    local made, world = add(text)
    world:step(1e-4)
    near(made.joints.pin.rate / 1e-4, 9.81 / 0.75, 1e-9, name .. ": the first acceleration")
  end
end

tests["test a broken file is refused by its line and cause, and adds nothing"] = function()
  local function plus(text) return swapped(BAR, "</robot>", text .. "</robot>") end
  for words, text in pairs {
    ["r.urdf:5: joint 'pin': unknown link 'bat'; did you mean 'bar'"] = swapped(
      BAR,
      'child link="bar"',
      'child link="bat"'
    ),
    ["r.urdf:4: the value of <mass> must be a number, with a point for decimals"] = swapped(BAR, '"2"', '"2,5"'),
    ["got 'nan'"] = swapped(BAR, '"2"', '"nan"'),
    ["got '1e999'"] = swapped(BAR, '"2"', '"1e999"'),
    ["got '0x2'"] = swapped(BAR, '"2"', '"0x2"'),
    ["three numbers with spaces between, got '0.5 0'"] = swapped(BAR, "0.5 0 0", "0.5 0"),
    ["got '0.5 0 0 1'"] = swapped(BAR, "0.5 0 0", "0.5 0 0 1"),
    ["<inertia> has no iyy"] = swapped(BAR, "iyy", "Iyy"),
    ["xacro's '${m}'"] = swapped(BAR, '"2"', '"${m}"'),
    ["r.urdf:6: <xacro:leg> is xacro"] = plus "<xacro:leg/>",
    ["unknown type 'screw'"] = swapped(BAR, "continuous", "screw"),
    ["its axis is zero"] = swapped(BAR, "0 1 0", "0 0 0"),
    ["its damping is negative"] = swapped(BAR, "<axis", '<dynamics damping="-1"/><axis'),
    ["it has no <parent>"] = swapped(BAR, '<parent link="base"/>', ""),
    ["there is a link 'bar' already, at r.urdf:4"] = plus(link "bar"),
    ["there is a joint 'pin' already"] = plus(link "x" .. joint("pin", "fixed", "bar", "x")),
    ["no joint connects the links 'base' and 'x'"] = plus(link "x"),
    ["child of both 'pin' and 'again'"] = plus(joint("again", "fixed", "base", "bar")),
    ["'base' hangs on a loop"] = plus(joint("back", "fixed", "bar", "base")),
    ["'x' hangs on a loop"] = plus(link "x" .. joint("self", "fixed", "x", "x")),
    ["this holds <sdf>"] = "<sdf/>",
    ["has no <link>"] = robot(),
    ["r.urdf:4: this is not well-formed XML"] = BAR:sub(1, 120),
    ["r.urdf:1: this is not well-formed XML"] = "",
    ["nest 256 levels"] = plus(("<a>"):rep(256) .. ("</a>"):rep(256)),
    ["both rpy and quat_xyzw"] = swapped(BAR, "rpy", 'quat_xyzw="0 0 0 1" rpy'),
    ["quat_xyzw of <origin> is zero"] = swapped(BAR, "rpy", 'quat_xyzw="0 0 0 0" rpy'),
    ["unknown encoding 'klingon'"] = swapped(BAR, "?>", ' encoding="klingon"?>'),
    ["r.urdf:3: this is not ASCII"] = swapped(swapped(BAR, "?>", ' encoding="ASCII"?>'), "base", "b\xE2se"),
    ["none is fetched"] = '<!DOCTYPE robot [<!ENTITY more SYSTEM "more.xml">]><robot>&more;</robot>',
  } do
    local world = tumble.world {}
    refuses(words, add, text, {}, world)
    lu.assertEquals(#world.bodies, 0)
  end
  local large <close> = assert(io.open("large.urdf", "w"))
  large:seek("set", 64 << 20)
  large:write(" "):flush()
  refuses("64 MiB", tumble.audit, "large.urdf")
  refuses("absent.urdf", tumble.audit, "absent.urdf")
end

tests["test a million elements are refused"] = function()
  lu.skipIf(support.sanitized, "it is slow there")
  refuses("10^6 elements", add, robot(("<a/>"):rep(1e6)))
end

tests["test names are read in the encoding that the file declares"] = function()
  local text = swapped(BAR, "?>", ' encoding="windows-1252"?>'):gsub('"pin"', '"caf\xE9 \x80"')
  lu.assertEquals(next(add(text).joints), "café €")
end

tests["test a misspelt element or attribute of a joint or an inertial warns"] = function()
  local text = swapped(swapped(BAR, "<axis", '<dynamics dampening="1" drake:x="1"/><orgin/><axis'), "rpy", "ryp")
  support.write("r.urdf", swapped(text, '<link name="base">', '<link name="base"><intertial><mass/></intertial>'))
  local _, said = support.succeeds "tumble inertia r.urdf"
  for _, words in ipairs {
    "r.urdf:3: passing over the unknown element 'intertial'; did you mean 'inertial'",
    "r.urdf:4: passing over the unknown attribute 'ryp'; did you mean 'rpy'",
    "r.urdf:5: passing over the unknown attribute 'dampening'; did you mean 'damping'",
    "r.urdf:5: passing over the unknown element 'orgin'; did you mean 'origin'",
  } do
    lu.assertStrContains(said, words)
  end
  lu.assertEquals(#support.lines(said), 4)
  lu.assertEquals(select(2, support.succeeds("tumble inertia " .. support.quote(LEG))), "")
end

tests["test wrong fields are refused by name"] = function()
  refuses("did you mean 'pin'", add, BAR, { start = { pni = { value = 1 } } })
  refuses("start.pin takes a table", add, BAR, { start = { pin = 1 } })
  refuses("start.pin.rate", add, BAR, { start = { pin = { rate = 1 / 0 } } })
  refuses("did you mean 'floating'", add, BAR, { floting = true })
  refuses("position", add, BAR, { position = { 1, 2 } })
  refuses("orientation", add, BAR, { orientation = { 1, 0, 0, 0 } })
  refuses("damping", add, BAR, { damping = -1 })
  refuses("planar", add, BAR, {}, tumble.world { planar = true })
  refuses("a fixed joint has no value", add, swapped(BAR, "continuous", "fixed"), { start = { pin = { value = 1 } } })
end

tests["test a robot that fails halfway leaves no body or joint"] = function()
  local world = tumble.world {}
  refuses("assemble", add, swapped(BAR, "0.5 0 0", "50 0 0"), { start = { pin = { rate = 1e308 } } }, world)
  lu.assertEquals({ #world.bodies, #world.joints }, { 0, 0 })
end

tests["test roll, pitch and yaw turn about fixed axes, and the root is placed"] = function()
  local quarter = math.pi / 2
  local text = robot(
    link "base",
    link("arm", 1, { 1, 1, 1 }, 'xyz="0.1 0.2 0.3"'),
    link "tip",
    joint("slide", "prismatic", "base", "arm", ('<origin xyz="1 0 0" rpy="%.17g 0 %.17g"/>'):format(quarter, quarter)),
    joint("weld", "fixed", "arm", "tip", '<origin xyz="0 2 0"/>')
  )
  -- The joint's x, its default axis, is the base's y, and its y the base's z. The base is turned half round z.
  local half = tumble.quat.axis_angle({ 0, 0, 1 }, math.pi)
  local made = add(text, { position = { 0, 0, 5 }, orientation = half, start = { slide = { value = 3, rate = 4 } } })
  near(made.links.tip.origin, { -1, -3, 7 }, 1e-12, "the tip")
  near(made.links.tip.orientation * tumble.vec(0, 0, 1), { -1, 0, 0 }, 1e-12, "its z")
  near(made.links.tip.body.velocity, { 0, -4, 0 }, 1e-12, "its velocity")
  lu.assertIs(made.links.tip.body, made.links.arm.body)
  lu.assertNil(made.links.base.body)
  near(made.links.base.origin, { 0, 0, 5 }, 0, "the base")
end

tests["test links on fixed joints merge by the parallel-axis theorem"] = function()
  local text = robot(
    link("a", 1, { 1, 2, 2.5 }),
    link("b", 3, { 1, 2, 2.5 }, 'xyz="0 -1 0"'),
    joint("j", "fixed", "a", "b", '<origin xyz="3 0 0" rpy="0 0 1.5707963267948966"/>')
  )
  local body = add(text, { floating = true }).bodies[1]
  near(body.position, { 3, 0, 0 }, 1e-14, "centre")
  near(body.inertia, { { 3, 0, 0 }, { 0, 3 + 12, 0 }, { 0, 0, 5 + 12 } }, 1e-13, "inertia")
end

tests["test the file's damping is used, times the factor"] = function()
  local text = robot(
    link "base",
    link("disc", 1, { 2, 1, 1 }),
    joint("pin", "revolute", "base", "disc", '<dynamics damping="0.5"/>')
  )
  local made, world = add(text, { damping = 4, start = { pin = { value = 9, rate = 1 } } })
  world:step(0.05, 20)
  near({ made.joints.pin.value, made.joints.pin.rate, 0 }, { 10 - math.exp(-1), math.exp(-1), 0 }, 1e-11, "the turn")
end

tests["test planar, spherical and floating joints leave their freedoms"] = function()
  local text = robot(
    link "world",
    link("puck", 1, { 1, 1, 1 }, 'xyz="0.1 0.2 0.3"'),
    link("bob", 1, { 1, 1, 1 }),
    link("boom", 1, { 1, 1, 1 }),
    link("drone", 1, { 1, 1, 1 }),
    joint("slope", "planar", "world", "puck", '<axis xyz="3 0 4"/>'),
    joint("socket", "spherical", "world", "bob"),
    joint("mast", "prismatic", "world", "boom"),
    joint("air", "floating", "boom", "drone", '<origin xyz="0 1 0"/>')
  )
  local made, world = add(text, { start = { mast = { value = 2 } } })
  made.links.puck.body.angular_velocity, made.links.bob.body.angular_velocity = { 3, 0, 4 }, { 1, 2, 3 }
  world:step(0.01, 100)
  near(
    made.links.puck.body.position,
    tumble.vec(0.1, 0.2, 0.3) + 9.81 * 0.6 / 2 * tumble.vec(0.8, 0, -0.6),
    1e-10,
    "puck"
  )
  near(made.links.puck.body.angular_velocity, { 3, 0, 4 }, 1e-10, "its spin")
  near(made.links.bob.origin, { 0, 0, 0 }, 1e-12, "bob")
  near(made.links.bob.body.angular_velocity, { 1, 2, 3 }, 1e-12, "its spin")
  near(made.links.drone.origin, { 2, 1, -9.81 / 2 }, 1e-12, "drone")
end

tests["test a moving link without a valid inertia is refused by name"] = function()
  local function with(...) return robot(link "base", link("bad", ...), joint("pin", "continuous", "base", "bad")) end
  refuses("r.urdf:4: link 'bad' has no mass", add, with())
  refuses("'bad' has a negative mass", add, with(-1, { 1, 1, 1 }))
  refuses("'bad' has a mass but no moments", add, with(1, { 0, 0, 0 }))
  refuses("'bad' has a mass but no moments", add, with(1, { 1e-20, 1e-20, 1e-20 }, 'xyz="0.1 0 0"'))
  refuses("of which one is zero", add, with(1, { 0, 1, 1 }))
  refuses("of which one is negative", add, with(1, { -1, 1, 1 }))
  refuses("'base' has no mass", add, with(1, { 1, 1, 1 }), { floating = true })
end

tests["test a repair gives the nearest inertia, and says so"] = function()
  local function repaired(...)
    local text = robot(link "base", link("bad", ...), joint("pin", "continuous", "base", "bad"))
    return tumble.inertia.principal(add(text, { repair = true }).bodies[1].inertia)
  end
  -- The nearest point of the plane x + y = z, and of the edge where also x + z = y.
  near(repaired(1, { 1, 2, 6 }), { 2, 3, 5 }, 1e-4, "too long a moment")
  near(repaired(1, { -3, 4, 5 }), { 0, 4.5, 4.5 }, 1e-4, "a negative moment")
  near(repaired(1, { 2, 3, 4 }), { 2, 3, 4 }, 0, "a valid one")
  near(repaired(3, { -1e-20, 0, 1e-20 }, 'xyz="1 0 0"'), { 6e-6, 6e-6, 6e-6 }, 1e-18, "a point, which gets a size")
  lu.assertTrue(repaired()[1] > 0)
  local _, said = support.succeeds "tumble simulate r.urdf --set repair=true --duration 0.01"
  lu.assertStrContains(said, "link 'bad' has no mass; repaired")
end

local function limited(lower, upper, more)
  local limit = ('revolute"><limit lower="%s" upper="%s"/>%s'):format(lower, upper, more or "")
  return swapped(BAR, 'continuous">', limit)
end

tests["test limits and friction are the file's, unless the fields ask for an ideal robot"] = function()
  local text = limited(1, 2, '<dynamics friction="0.5"/>')
  local pin = add(text, { friction = 3, armature = { pin = 0.1 } }).joints.pin
  lu.assertEquals({ pin.lower, pin.upper, pin.friction, pin.armature }, { 1, 2, 1.5, 0.1 })
  near(pin.value, 1, 1e-14, "a start at the nearest limit")
  near(add(text, { start = { pin = { value = 5 } } }).joints.pin.value, 2, 1e-14, "a start beyond a limit")
  lu.assertEquals(tumble.scene("r.urdf").params.pin, 1.5)
  pin = add(text, { limits = false, friction = 0 }).joints.pin
  lu.assertEquals({ pin.value, pin.friction, pin.lower, pin.upper }, { 0, 0 })
  for _, unset in ipairs { limited(0, 0), limited(1, -1) } do
    pin = add(unset).joints.pin
    lu.assertEquals({ pin.lower, pin.upper }, {})
  end
end

tests["test Drake's rotor adds its inertia times the square of its gear ratio"] = function()
  local rotor = [[<transmission name="t"><joint name="pin"/><actuator name="m">
    <drake:gear_ratio value="50"/><drake:rotor_inertia value="1e-4"/></actuator></transmission></robot>]]
  local made, world = add(swapped(BAR, "</robot>", rotor))
  world:step(1e-4)
  near(made.joints.pin.rate / 1e-4, 9.81 / (0.75 + 0.25), 1e-9, "the first acceleration")
end

-- The follower comes first in the file, and its wheel has the moment 0.5.
local function mimicking(leader)
  local mimic = ('<mimic joint="%s" multiplier="-2" offset="0.25"/>'):format(leader)
  return swapped(
    BAR,
    "<joint",
    link("wheel", 1, { 0.5, 0.5, 0.5 }) .. joint("axle", "continuous", "base", "wheel", mimic) .. "<joint"
  )
end

tests["test a link in the ground is refused by name, and so is a file in SDF"] = function()
  local sunk =
    swapped(BAR, "</inertial>", '</inertial><collision><geometry><sphere radius="0.25"/></geometry></collision>')
  lu.assertStrContains(refuses("link 'bar' cannot start on the ground", add, sunk, { ground = true }), "by 0.25")
  support.write("r.sdf", "<sdf/>")
  support.fails("tumble simulate r.sdf", 1, "this holds <sdf>")
  support.fails("tumble inertia r.sdf", 1, "this holds <sdf>")
end

tests["test an audit refuses what is for meshes"] = function()
  support.fails("tumble inertia --out part.urdf " .. support.quote(LEG), 2, "--out takes .csv or .json")
  support.fails("tumble inertia --shell " .. support.quote(LEG), 2, "--shell is for a mesh")
end

tests["test a scene's params state no start that a joint doesn't have"] = function()
  local function starts(params)
    local world = scenes.build(tumble.scene "r.urdf", nil, params)
    return { world.joints[2].value, world.joints[1].value, 0 }
  end
  -- The follower's limits leave the leader the range from -0.125 to 0.125.
  support.write("r.urdf", swapped(mimicking "pin", 'continuous">', 'revolute"><limit lower="0" upper="0.5"/>'))
  local params = tumble.scene("r.urdf").params
  lu.assertEquals({ params.pin, params.axle }, { -0.125, "auto" })
  near(starts {}, { -0.125, 0.5, 0 }, 1e-14, "the default pose")
  near(starts { axle = 0.25 }, { 0, 0.25, 0 }, 1e-14, "the pose that the follower sets")
  local said, warned =
    support.succeeds "tumble sweep r.urdf --vary axle=0:0.5:3 --duration 0.01 --no-errors --format json"
  lu.assertEquals(require("tumble.base.json").decode(said).methods[1].cases[2].params.axle, 0.25)
  lu.assertStrContains(warned, "joint 'pin' starts where its follower 'axle' puts it")
end

tests["test a mimic joint starts where its leader puts it, and weighs on it"] = function()
  near(add(mimicking "pin", { start = { pin = { value = 4 } } }).joints.axle.value, -7.75, 1e-13, "the follower")
  near(add(mimicking "pin", { start = { axle = { value = 1.25 } } }).joints.pin.value, -0.5, 1e-13, "the leader")
  local made, world = add(mimicking "pin")
  world:step(1e-4)
  near(made.joints.pin.rate / 1e-4, 9.81 / (0.75 + 4 * 0.5), 1e-9, "the first acceleration")
  lu.assertIs(made.joints.axle.follows, made.joints.pin)
  lu.assertNil(add(mimicking "pin", { mimic = false }).joints.axle.follows)
  refuses("joint 'axle' mimics itself", add, mimicking "axle")
  refuses("did you mean 'pin'", add, mimicking "pni")
  lu.assertNil(add(mimicking "pni", { repair = true }).joints.axle.follows)
end

local GIMBAL = robot(
  link "base",
  link "cross",
  link("bar", 1.5, { 0.045, 0.046, 0.002 }, 'xyz="0.1 0.05 -0.3"'),
  joint("roll", "continuous", "base", "cross", '<axis xyz="1 0 0"/>'),
  joint("pitch", "continuous", "cross", "bar", '<axis xyz="0 1 0"/>')
)

tests["test two hinges on a link without mass move as a universal joint"] = function()
  local plain = tumble.world { integrator = "dop853:tolerance=1e-13", gravity = { 0, 0, -9.81 } }
  local bar = plain:add { mass = 1.5, inertia = { 0.045, 0.046, 0.002 }, position = { 0.1, 0.05, -0.3 } }
  plain:add_joint(tumble.joint.universal { a = bar, at = { 0, 0, 0 }, axis = { 0, 1, 0 }, b_axis = { 1, 0, 0 } })
  local energy = plain:energy()
  plain:step(0.5)
  for _, record in ipairs(support.shipped "integrators") do
    local function error_at(steps)
      local made, world = add(GIMBAL, {}, tumble.world { integrator = record.name, gravity = plain.gravity })
      near(world:energy(), energy, 1e-14, "the energy")
      world:step(0.5 / steps, steps)
      return support.distance(made.links.bar.body.position, bar.position)
    end
    local steps = record.order == 1 and 100 or 20
    local coarse, fine = error_at(steps), error_at(4 * steps)
    local holds = fine < 1e-11 or math.log(coarse / fine, 4) > math.min(record.order, 4) - 0.3
    support.check(holds, "the error of %s goes from %g to %g", record.name, coarse, fine)
  end
end

tests["test a link without mass cannot be struck, or be left to move by itself"] = function()
  local made, world = add(GIMBAL)
  local cross = made.links.cross.body
  lu.assertEquals(cross.mass, 0)
  refuses("lacks a mass", cross.apply_impulse, cross, { 1, 0, 0 })
  world:remove(made.joints.pitch)
  refuses("'roll': its body lacks a mass", world.step, world, 0.01)
  world:remove(made.joints.roll)
  refuses("has lost its joints", world.step, world, 0.01)
  world:remove(cross)
  world:step(0.01)
end

tests["test gimbal lock on links without mass is a divergence that names a joint"] = function()
  local text = robot(
    link "base",
    link "outer",
    link "inner",
    link("ball", 1, { 1, 1, 1 }),
    joint("yaw", "continuous", "base", "outer", '<axis xyz="0 0 1"/>'),
    joint("pitch", "continuous", "outer", "inner", '<axis xyz="0 1 0"/>'),
    joint("roll", "continuous", "inner", "ball", '<axis xyz="1 0 0"/>')
  )
  local _, world = add(text, { start = { pitch = { rate = 1 } } })
  refuses("gimbal lock", world.step, world, math.pi / 20, 10)
end

tests["test what would change the motion is refused by name, unless it is ignored"] = function()
  for name, text in pairs {
    ["drake:ball_constraint"] = swapped(BAR, "</robot>", "<drake:ball_constraint/></robot>"),
    ["gazebo:joint"] = swapped(BAR, "</robot>", "<gazebo><joint/></gazebo></robot>"),
    spherical_damping = swapped(BAR, 'continuous">', 'spherical"><dynamics damping="1"/>'),
  } do
    refuses(('ignore = { "%s" }'):format(name), add, text)
    add(text, { ignore = { name } })
  end
end

-- The damper's rate is its coefficient over the bar's moment of 0.75.
tests["test a scene's step, or else its methods, suit its dampers"] = function()
  for _, case in ipairs { { 0, 0.005 }, { 750, 0.001 }, { 7.5e6, 0.005 } } do
    local damping, dt = table.unpack(case)
    support.write("r.urdf", swapped(BAR, "<axis", ('<dynamics damping="%g"/><axis'):format(damping)))
    lu.assertEquals(tumble.scene("r.urdf").dt, dt)
    support.succeeds "tumble simulate r.urdf --duration 0.1"
  end
  lu.assertEquals(tumble.scene("r.urdf").methods[1], "radau5")
  support.write("r.urdf", swapped(BAR, "<axis", '<dynamics damping="7.5e6" friction="20"/><axis'))
  lu.assertNil(tumble.scene("r.urdf").methods)
end

tests["test a scene's step is shorter where a longer one would open its joints"] = function()
  local text = swapped(BAR, '"0.5 0 0"', '"0.0005 0 0"'):gsub('"0.25"', '"1e-7"'):gsub('"0.001"', '"1e-7"')
  support.write("r.urdf", text) -- it swings at 130 rad/s
  lu.assertTrue(tumble.scene("r.urdf").dt < 0.005)
end

tests["test a robot falls onto its limit, and stays there"] = function()
  local made, world = add(limited(-1, 0.5))
  world:step(0.01, 100)
  near(made.joints.pin.value, 0.5, 1e-12, "the angle")
  near(world:energy(), -9.81 * math.sin(0.5), 1e-10, "the energy at rest")
  lu.assertEquals({ #world.events, world.events[1].kind, world.events[1].name }, { 1, "impact", "pin" })
end

local function quadruped()
  local foot = '<collision><origin xyz="0 0 -0.2"/><geometry><sphere radius="0.02"/></geometry></collision>'
  local parts = {
    link("trunk", 6, { 0.03, 0.1, 0.12 }, "", '<collision><geometry><box size="0.4 0.2 0.1"/></geometry></collision>'),
  }
  for leg, hip in ipairs { "0.2 0.1", "0.2 -0.1", "-0.2 0.1", "-0.2 -0.1" } do
    local thigh, shank, hinge = "thigh" .. leg, "shank" .. leg, '<origin xyz="%s"/><axis xyz="0 1 0"/>'
    table.insert(parts, link(thigh, 0.7, { 0.003, 0.003, 0.0005 }, 'xyz="0 0 -0.1"'))
    table.insert(parts, link(shank, 0.3, { 0.001, 0.001, 0.0001 }, 'xyz="0 0 -0.1"', foot))
    table.insert(parts, joint("hip" .. leg, "continuous", "trunk", thigh, hinge:format(hip .. " 0")))
    table.insert(parts, joint("knee" .. leg, "continuous", thigh, shank, hinge:format "0 0 -0.2"))
  end
  return robot(table.unpack(parts))
end

tests["test a quadruped with servos is dropped, and its feet come to bear its weight"] = function()
  lu.skipIf(support.sanitized, "it is slow there")
  local start = {}
  for leg = 1, 4 do
    local bend = leg <= 2 and 0.6 or -0.6
    start["hip" .. leg], start["knee" .. leg] = { value = bend }, { value = -2 * bend }
  end
  for _, method in ipairs { "rk4_quat", "moreau" } do
    local world = tumble.world { integrator = method, gravity = { 0, 0, -9.81 } }
    local fields = { floating = true, ground = true, armature = 0.01, position = { 0, 0, 0.4 }, start = start }
    local made = add(quadruped(), fields, world)
    for name, servo in pairs(made.joints) do
      servo.kp, servo.kd, servo.target, servo.max_effort = 100, 4, start[name].value, 20
    end
    world:step(0.002, 750)
    local weight = 0
    for _, contact in ipairs(made.contacts) do
      weight = weight + contact.force.z
      support.check((contact.force.z > 20) == (contact.name ~= "trunk"), "%s bears %g", contact.name, contact.force.z)
    end
    near(weight, 10 * 9.81, 1e-3, method .. "'s weight")
    -- Unloaded it would stand at 0.35. The knees yield by about 20 N * 0.11 m / kp, which lowers it by 2.5 mm.
    near(made.links.trunk.origin, { 0, 0, 0.4 * math.cos(0.6) + 0.02 - 0.0025 }, 1e-3, method .. "'s trunk")
  end
end

tests["test a floating robot as a scene starts just above its ground, and missing geometry is refused"] = function()
  support.write("r.urdf", quadruped())
  local world, lowest = scenes.build(tumble.scene "r.urdf", "rk4_quat", { floating = true, ground = true }), math.huge
  for _, contact in ipairs(world.contacts) do
    lowest = math.min(lowest, contact.distance)
  end
  support.check(lowest > 0 and lowest < 0.02, "its lowest point is at %g", lowest)
  local text = swapped(quadruped(), '<sphere radius="0.02"/>', '<mesh filename="foot.stl"/>')
  refuses("the mesh 'foot.stl' is not found", add, text, { floating = true, ground = true })
end

tests["test a URDF file is a scene"] = function()
  local scene = tumble.scene(LEG)
  lu.assertEquals({ scene.name, scene.duration }, { "leg", 1 })
  local world = scenes.build(scene, "dop853", { knee = 2, damping = 0 })
  near({ world.joints[1].value, world.joints[2].value, world.joints[3].value }, { 0.5, -0.5, 2 }, 1e-12, "the pose")
  local energy = world:energy()
  world:step(0.005, 200)
  near(world:energy(), energy, 1e-9, "energy")
  lu.assertTrue(tumble.compare({ scene = LEG, methods = { "rattle" }, duration = 0.3 }).methods[1].agrees)
  support.write("rock.urdf", robot(link("rock", 1, { 1, 1, 1 })))
  lu.assertEquals(#scenes.build(tumble.scene "rock.urdf", "rk4_quat").bodies, 1)
  refuses("floating = true", scenes.build, tumble.scene "rock.urdf", "rk4_quat", { floating = false })
end

local function visual(solid, origin)
  return ("<visual><origin %s/><geometry>%s</geometry></visual>"):format(origin or "", solid)
end

tests["test the audit finds what no body has, and what its geometry does not give"] = function()
  local cube = visual '<box size="1 1 1"/>'
  local links = {
    link "frame",
    link("sound", 6, { 1, 1, 1 }, "", cube),
    link("plate", 1, { 0.3333, 0.3333, 0.6667 }),
    link("grams", 6, { 1000, 1000, 1000 }, "", cube),
    link("astray", 6, { 1, 1, 1 }, 'xyz="0 0 2.5"', cube),
    link("long", 1, { 1, 1, 3 }),
    link("ghost", 0, { 1, 1, 1 }),
    link "dummy",
  }
  for i = 2, #links do
    links[i] = links[i] .. joint(i, i == 8 and "continuous" or "fixed", "frame", links[i]:match '"(.-)"')
  end
  support.write("r.urdf", robot(table.unpack(links)))
  local found = {}
  for _, entry in ipairs(tumble.audit("r.urdf").links) do
    found[entry.name] = table.concat(entry.problems, "; ")
  end
  lu.assertEquals(found, {
    frame = "",
    sound = "",
    plate = "",
    grams = "has about 1000 times the moments that its mass would have in its visual geometry",
    astray = "has its centre of mass 2 m outside the box round its visual geometry",
    long = "has the principal moments (1, 1, 3), which break the triangle inequality",
    ghost = "has moments of inertia but no mass",
    dummy = "moves, but has no mass",
  })
  lu.assertStrContains(support.succeeds "tumble inertia r.urdf --out audit.csv", "! grams has about 1000 times")
  lu.assertStrContains(support.read "audit.csv", "\nsound,6,1,1,1,\n")
  lu.assertStrContains(support.succeeds("tumble inertia " .. support.quote(LEG)), "No problem was found")
end

tests["test meshes are found by package, scaled and placed, and may be missing"] = function()
  support.succeeds "mkdir -p ros/parts/meshes ros/parts/urdf"
  support.write("ros/parts/meshes/fin.obj", "v 0 0 0\nv 1000 0 0\nv 0 1000 0\nf 1 2 3\n")
  local fin = visual('<mesh filename="package://parts/meshes/fin.obj" scale="0.001 0.002 0.001"/>', 'xyz="0 0 1"')
  local text = robot(
    link("base", nil, nil, nil, fin),
    link("fin", 1, { 0.2, 0.1, 0.3 }, 'xyz="0.3 0.6 1"', fin),
    joint("pin", "continuous", "base", "fin")
  )
  lu.assertEquals(geometry.triangles(add(text).bodies[1].shape), {})
  local made, world = add(text, { packages = { parts = "ros/parts" }, position = { 5, 0, 0 } })
  lu.assertAlmostEquals(geometry.triangles(made.bodies[1].shape), { 0, 0, 1, 1, 0, 1, 0, 2, 1 }, 1e-6)
  lu.assertAlmostEquals(geometry.scenery(world), { 5, 0, 1, 6, 0, 1, 5, 2, 1 }, 1e-6)
  lu.assertEquals(geometry.triangles(made.bodies[1].shape, 0), {})
  local snapshot = world:snapshot()
  world:remove(made.bodies[1])
  lu.assertEquals(geometry.scenery(world), {})
  world:restore(snapshot)
  lu.assertEquals(#geometry.scenery(world), 9)
  support.write("ros/parts/urdf/inside.urdf", text)
  for command, compared in pairs {
    ["tumble inertia r.urdf"] = 0,
    ["tumble inertia r.urdf --package parts=ros/parts"] = 1,
    ["ROS_PACKAGE_PATH=none:ros tumble inertia r.urdf"] = 1,
    ["tumble inertia ros/parts/urdf/inside.urdf"] = 1,
  } do
    lu.assertStrContains(support.succeeds(command), compared .. " of those were compared")
  end
end

return tests
