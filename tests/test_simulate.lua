local lu, tumble, s = require "luaunit", require "tumble", require "support"
local json = require "tumble.base.json"
local T = {}

local function records(text)
  local rows, names = {}, nil
  for _, line in ipairs(s.lines(text)) do
    local cells = {}
    for cell in line:gmatch "[^,]+" do
      cells[#cells + 1] = tonumber(cell) or cell
    end
    if names then
      rows[#rows + 1] = {}
      for i, name in ipairs(names) do
        rows[#rows][name] = cells[i]
      end
    end
    names = names or cells
  end
  return rows
end

local function simulate(arguments) return records(s.succeeds("tumble simulate --format csv " .. arguments)) end

local function column(rows, name)
  local values = {}
  for i, row in ipairs(rows) do
    values[i] = row[name]
  end
  return values
end

local function falling()
  s.write("fall.lua", "return { duration = 1, gravity = { 0, 0, -8 }, build = function(w) w:add { mass = 1 } end }")
  return "fall.lua "
end

T["test rows come at the start, every N steps and at the end"] = function()
  local rows = simulate(falling() .. "--dt 0.25 --duration 1.375 --every 2")
  lu.assertEquals(column(rows, "time"), { 0, 0.5, 1, 1.375 })
  for _, row in ipairs(rows) do
    s.near({ row.z, row.vz, row.qw }, { -4 * row.time ^ 2, -8 * row.time, 1 }, 1e-14, "the fall")
  end
  lu.assertEquals(#simulate(falling() .. "--dt 0.1 --duration 0.3"), 4)
end

T["test each column holds what its name says, bit for bit"] = function()
  local row = simulate("satellite --method euler_matrix --dt 0.125 --duration 1")[9]
  local world = require("tumble.model.scene").build(tumble.scene "satellite", "euler_matrix")
  world:step(0.125, 8)
  local body = world.bodies[1]
  for prefix, field in pairs {
    [""] = "position",
    v = "velocity",
    w = "angular_velocity",
    rate_ = "body_rates",
    q = "orientation",
  } do
    lu.assertEquals(
      { row[prefix .. "x"], row[prefix .. "y"], row[prefix .. "z"] },
      { body[field].x, body[field].y, body[field].z }
    )
  end
  lu.assertEquals({ row.r12, row.r31, row.method }, { body.raw_matrix[1][2], body.raw_matrix[3][1], "euler_matrix" })
end

-- Each step of explicit Euler leaves a falling body g h^2 / 2 too high, and RK4 adds nothing to that.
T["test a swap between two steps happens at its own time, and leaves the rows where they were"] = function()
  local rows = simulate(falling() .. "--method euler_quat --dt 0.25 --swap 0.75:euler_matrix --swap 3/8:rk4_quat")
  lu.assertEquals(column(rows, "time"), { 0, 0.25, 0.5, 0.75, 1 })
  lu.assertEquals(column(rows, "method"), { "euler_quat", "euler_quat", "rk4_quat", "rk4_quat", "euler_matrix" })
  s.near(rows[5].z, -4 + 4 * (0.25 ^ 2 + 0.125 ^ 2 + 0.25 ^ 2), 1e-14, "the height")
end

T["test several methods and several files get the same rows"] = function()
  local command = "tumble simulate spring_pair --methods euler_quat,rk4_quat --dt 0.01 --duration 0.02"
  local printed = s.succeeds(command .. " --out a.csv --out a.json")
  local rows, document = records(s.read "a.csv"), json.decode(s.read "a.json")
  lu.assertEquals({ printed, #rows, #document.rows, document.status }, { "", 12, 12, "ok" })
  for i, row in ipairs(rows) do
    lu.assertEquals({ row.body, row.method }, { 2 - i % 2, i <= 6 and "euler_quat" or "rk4_quat" })
    for k, name in ipairs(document.columns) do
      lu.assertEquals(document.rows[i][k], row[name])
    end
  end
end

T["test a run that diverges keeps its rows and fails"] = function()
  s.fails("tumble simulate tumbler --method euler_quat --dt 1 --duration 1000 --out lost.json", 1, "euler_quat")
  local document = json.decode(s.read "lost.json")
  lu.assertEquals(document.status, "diverged")
  lu.assertTrue(#document.rows > 3 and #document.rows < 1000)
end

T["test a mistake in the scene leaves the old file whole"] = function()
  s.write("kept.csv", "old")
  s.write(
    "wrong.lua",
    [[return { duration = 1, dt = 0.1, build = function(world)
    world:add { mass = 1 }
    world:add_force(function(t) assert(t < 0.5, "too late") end)
  end }]]
  )
  s.fails("tumble simulate wrong.lua --out kept.csv", 1, "too late")
  lu.assertEquals({ s.read "kept.csv", (s.succeeds "find . -name '.tumble-*'") }, { "old", "" })
end

T["test rows are streamed, and none is kept"] = function()
  lu.assertEquals(#s.lines(s.succeeds "tumble simulate tumbler --duration 1e9 | head -n 100"), 100)
  s.write(
    "heap.lua",
    [[return { duration = 4, dt = 0.001, build = function(world)
    world:add { mass = 1, inertia = { 1, 2, 2.5 }, body_rates = { 1, 1, 1 } }
    world:every(1.5, function() collectgarbage() print(collectgarbage "count") end)
  end }]]
  )
  local kilobytes = s.lines(s.succeeds "tumble simulate heap.lua --out heap.csv --out heap.json")
  s.near(tonumber(kilobytes[3]), tonumber(kilobytes[2]), 8, "the heap after 1500 more rows")
end

T["test a closed pipe or Ctrl-C leaves the old file whole, and no other"] = function()
  s.succeeds "mkdir cut && echo old > cut/path.csv"
  local endless = "tumble simulate tumbler --duration 1e9 --out cut/path.csv --format csv"
  lu.assertStrContains(select(2, s.succeeds(endless .. " | head -n 1")), "standard output")
  local interrupt = "sh -c 'echo $$; exec %s' | { read -r pid; read -r head; kill -INT $pid; cat >/dev/null; }"
  lu.assertStrContains(select(2, s.succeeds(interrupt:format(endless))), "interrupted")
  lu.assertEquals({ s.read "cut/path.csv", (s.succeeds "ls -A cut") }, { "old\n", "path.csv\n" })
end

T["test a full disk is reported"] = function() s.fails("tumble simulate --duration 1e9 > /dev/full", 1, "space") end

T["test a wrong call names its cause"] = function()
  for arguments, cause in pairs {
    ["--swap rk4_quat"] = "TIME:METHOD",
    ["--swap 1:rk4_qaut"] = "rk4_quat",
    ["--swap 10:rk4_quat"] = "outside the run",
    ["--swap 1:rk4_quat --swap 1.0:euler_quat"] = "twice",
    ["--every 0"] = "--every",
    ["--dt 1e-20"] = "1e12",
    ["--method rk4_quat --methods euler_quat"] = "not both",
    ["--out path.svg"] = "svg",
    [falling()] = "--dt",
  } do
    s.fails("tumble simulate " .. arguments, 2, cause)
  end
end

T["test --joints writes each joint's value through whole turns, and its reaction"] = function()
  s.write(
    "wheel.lua",
    [[
    return { duration = 4, dt = 0.01, gravity = { 0, 0, -10 }, build = function(world)
      world:add_joint(tumble.joint.hinge { a = world:add { mass = 3, inertia = { 1, 1, 2 } }, effort = 4,
        name = "=axle" })
      world:add_joint(tumble.joint.ball { a = world:add { mass = 1 } })
    end }]]
  )
  local lines = s.lines(s.succeeds "tumble simulate wheel.lua --joints --every 400 --format csv --out joints.json")
  local last = records(lines[1] .. "\n" .. lines[4])[1]
  lu.assertEquals({ #lines, last.name, last.effort }, { 5, "'=axle", 4 })
  s.near({ last.value, last.rate, last.fz }, { 16, 8, 30 }, 1e-5)
  lu.assertStrContains(lines[5], "4,2,ball,,,,")
  lu.assertStrContains(s.read "joints.json", '2,"ball",null,null,null,')
  s.fails("tumble simulate tumbler --joints", 1, "needs a scene with joints")
end

T["test --joints gives each event of a joint once, with its time"] = function()
  -- The first slider meets its limits at 0.25 and 0.75. The second loses 2 of its speed in unit time.
  s.write(
    "stops.lua",
    [[
    return { duration = 1, dt = 0.1, build = function(world)
      local function rail(speed, fields)
        fields.a = world:add { mass = 1, inertia = { 1, 1, 1 }, velocity = { 0, 0, speed } }
        world:add_joint(tumble.joint.slider(fields))
      end
      rail(4, { name = "shuttle", lower = -1, upper = 1, restitution = 1 })
      rail(0.9, { friction = 2 })
    end }]]
  )
  local found = {}
  for _, row in ipairs(records(s.succeeds "tumble simulate stops.lua --joints --every 2 --format csv")) do
    for kind, time in (row.events or ""):gmatch "(%a+) at ([^;]+)" do
      found[#found + 1] = ("%g %s %s %.12g"):format(row.time, row.name, kind, time)
    end
  end
  lu.assertEquals(found, { "0.4 shuttle impact 0.25", "0.6 slider stick 0.45", "0.8 shuttle impact 0.75" })
  lu.assertStrContains(s.succeeds "tumble simulate stops.lua --joints --out stops.json --format table", "stick at 0.4")
  lu.assertStrContains(s.read "stops.json", '"rk4_quat","stick at 0.4')
end

T["test a scene that can't be built prints nothing but its error"] = function()
  s.write("broken.lua", "return { duration = 1, dt = 0.1, build = function() error 'no such part' end }")
  lu.assertEquals(s.succeeds "tumble simulate broken.lua 2> error.txt || true", "")
  lu.assertStrContains(s.read "error.txt", "no such part")
end

return T
