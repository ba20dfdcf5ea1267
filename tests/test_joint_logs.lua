-- Logs of joints, long and wide, whose errors are planted on a closed form.
local lu, tumble, s = require "luaunit", require "tumble", require "support"
local quietly = require "quietly"
local T = {}

-- The angle of the first joint is 4 (1 - cos t), and the travel of the third is (1 - cos 2t) / 2.
local SCENE = [[
local tumble = require "tumble"
return { name = "three", duration = 4, dt = 0.05, build = function(world)
  local function body() return world:add { mass = 1, inertia = { 1, 1, 1 } } end
  world:add_joint(tumble.joint.hinge { name = "Left Knee", a = body(), stiffness = 1, rest = 4 })
  world:add_joint(tumble.joint.ball { a = body() })
  world:add_joint(tumble.joint.slider { a = body(), stiffness = 4, rest = 0.5 })
end }]]

local function angle(t) return 4 * (1 - math.cos(t)), 4 * math.sin(t) end
local function travel(t) return (1 - math.cos(2 * t)) / 2, math.sin(2 * t) end

-- `rows(t)` gives the text of the rows at one time.
local function write(header, rows, dt, file)
  local lines = { header }
  dt, file = dt or 0.125, file or "log.csv"
  for k = 0, math.floor(4 / dt + 0.5) do
    lines[k + 2] = rows(k * dt)
  end
  s.write("three.lua", SCENE)
  s.write(file, table.concat(lines, "\n") .. "\n")
  return file
end

local function cells(...) return ("%.17g"):rep(select("#", ...), ","):format(...) end
local function verify(logs, more) return quietly(tumble.verify, s.with({ scene = "three.lua", logs = logs }, more)) end

-- The knee is off by 1e-3 t, and the slider by 1e-5 t.
local function planted(t) return angle(t) + 1e-3 * t, travel(t) + 1e-5 * t end

local function has_planted_errors(result, what)
  local log = result.logs[1]
  s.near(log.joints["Left Knee"].joint_value, 4e-3, 1e-10, what .. ", the knee")
  s.near(log.joints.joint_3.joint_value, 4e-5, 1e-10, what .. ", the slider")
  s.near(log.error.joint_value, 4e-3, 1e-10, what)
  lu.assertEquals({ log.error.position, log.error.orientation, log.hints, result.warnings }, { nil, nil, {}, {} }, what)
end

T["test each joint has its own error, however the log is laid out"] = function()
  local function wide(t) return cells(t, planted(t)) end
  local function long(format)
    return function(t)
      local knee, slider = planted(t)
      return (format:gsub("%u%f[%A]", { T = cells(t), K = cells(knee), S = cells(slider) }))
    end
  end
  for what, case in pairs {
    wide = { "time,Left Knee,joint_3", wide },
    ["other spellings"] = { "Time [s],left_knee (rad),JOINT 3", wide },
    mapped = { "t,q1,q2", wide, { time = "t", ["Left Knee"] = "q1", joint_3 = 3 } },
    degrees = {
      "time,Left Knee [deg],joint_3",
      function(t) return cells(t, math.deg((planted(t))), select(2, planted(t))) end,
    },
    wrapped = {
      "time,Left Knee,joint_3",
      function(t) return cells(t, (planted(t) + math.pi) % (2 * math.pi) - math.pi, select(2, planted(t))) end,
    },
    numbered = { "time,joint,value", long "T,1,K\nT,2,\nT,3.0,S" },
    named = { "time,joint,value", long "T,joint_3,S\nT,Left Knee,K" },
    ["numbered in another order"] = { "time,joint,name,value", long "T,0,slider,S\nT,1,Left Knee,K" },
  } do
    has_planted_errors(verify(write(case[1], case[2]), { columns = case[3] }), what)
  end
end

T["test rates are graded where a joint has them, and a missing joint is named"] = function()
  local result = verify(write("time,Left Knee,Left Knee_rate", function(t)
    local value, rate = angle(t)
    return cells(t, value, rate + 1e-4 * t)
  end))
  s.near(result.logs[1].joints["Left Knee"].joint_rate, 4e-4, 1e-10)
  lu.assertEquals(result.logs[1].marks, { joint_value = "floor" })
  lu.assertStrContains(result.warnings[1], "lacks the joint 'joint_3'")
  lu.assertStrMatches(result.verdict[1], ".*4.0e%-04 in joint.rate, at 'Left Knee'.*")
  lu.assertEquals({ #result:unmet "joint_rate=5e-4", #result:unmet "joint_rate=3e-4" }, { 0, 1 })
  lu.assertStrContains(result:unmet("orientation=1")[1], "lacks the columns")
end

T["test logs of joints give an order"] = function()
  local logs = {}
  for i, dt in ipairs { 0.2, 0.1, 0.05 } do
    local function row(t) return cells(t, angle(t) + 1e-3 * t * dt ^ 3, (travel(t))) end
    logs[i] = write("time,Left Knee,joint_3", row, dt, i .. ".csv")
  end
  local result = verify(logs)
  s.near(result.orders.joint_value, 3, 1e-3)
  lu.assertEquals({ #result:unmet "order=3", #result:unmet "order=4" }, { 0, 1 })
end

T["test a joint that the scene lacks, or that stops, is told"] = function()
  s.refuses(
    "line 2, column 2 ('joint'): the scene has no such joint",
    verify,
    write("time,joint,value", function(t) return t .. ",elbow,0" end)
  )
  s.refuses("or the joint 'Left Knee'", verify, write("time,elbow", function(t) return t .. ",0" end))
  s.refuses("line 2, column 3", verify, write("time,joint,value", function(t) return t .. ",1," end))
  local function stopping(t) return cells(t, 1, (angle(t))) .. (t <= 2 and "\n" .. cells(t, 3, (travel(t))) or "") end
  local unmet = verify(write("time,joint,value", stopping)):unmet "joint_value=1"
  lu.assertStrContains(unmet[1], "no rows for joint 'joint_3' after t = 2")
end

T["test degrees and a late row are named in a log of joints"] = function()
  local file = write("time,Left Knee,joint_3", function(t)
    local before = math.max(t - 0.125, 0)
    return cells(t, math.deg((angle(before))), (travel(before)))
  end)
  local hints = verify(file).logs[1].hints
  lu.assertItemsEquals({ hints[1].name, hints[2].name, hints[3] }, { "degrees", "one_step_late" })
  s.near(verify(file, { assume = { "degrees", "one_step_late" } }).logs[1].error.joint_value, 0, 1e-10)
end

T["test a column whose title names its unit is converted, and only once"] = function()
  local mixed = write("time,Left Knee [deg],Left Knee_rate", function(t)
    local value, rate = angle(t)
    return cells(t, math.deg(value), math.deg(rate))
  end)
  local error = verify(mixed, { assume = { "degrees" } }).logs[1].error
  s.near({ error.joint_value, error.joint_rate, 0 }, nil, 1e-10)
  local turns = write("time,Left Knee [rev],Left Knee_rate [deg/min]", function(t)
    local value, rate = angle(t)
    return cells(t, value / (2 * math.pi), 60 * math.deg(rate))
  end)
  error = verify(turns).logs[1].error
  s.near({ error.joint_value, error.joint_rate, 0 }, nil, 1e-10)
end

T["test a controller that acts one tick late is named"] = function()
  local period = 0.05
  local function control(x, v) return 4 * (1 - x) - v end
  local scene = { name = "servo", duration = 4 }
  function scene.build(world)
    local rail =
      world:add_joint(tumble.joint.slider { name = "rail", a = world:add { mass = 1, inertia = { 1, 1, 1 } } })
    world:every(period, function() rail.effort = control(rail.value, rail.rate) end)
  end
  for late, expected in pairs { [true] = "late_control", [false] = false } do
    local x, v, held = 0, 0, 0
    local file = write("time,rail,rail_rate", function(t)
      local row, force = cells(t, x, v), late and held or control(x, v)
      held = control(x, v)
      x, v = x + period * v + period ^ 2 * force / 2, v + period * force
      return row
    end, period)
    local hints = verify(file, { scene = scene }).logs[1].hints
    lu.assertEquals({ hints[1] ~= nil and hints[1].name, hints[2] }, { expected })
    local result = verify(file, { scene = scene, assume = expected or nil })
    s.near(result.logs[1].error.joint_value, 0, 1e-11)
    result:save "late.html"
    lu.assertStrContains(s.read "late.html", 'id="recording"')
  end
end

T["test what simulate writes is graded, saved, merged and held to a baseline"] = function()
  s.write("three.lua", SCENE)
  s.succeeds "tumble simulate three.lua --joints --out a.csv"
  s.succeeds "tumble simulate three.lua --joints --dt 0.025 --out b.csv"
  local outputs = " --out a.json --out a.html --out a.tex --out a.svg --out table.csv"
  lu.assertStrContains(s.succeeds("tumble verify three.lua a.csv --expect joint_value=1e-3" .. outputs), "by joint")
  lu.assertStrContains(s.read "a.html", 'id="recording"')
  s.succeeds "tumble verify three.lua b.csv --out b.json && tumble report a.json b.json a.json --expect order=4"
  s.succeeds "tumble simulate three.lua --joints --method splitting2 --out a.csv"
  s.fails("tumble verify three.lua a.csv --baseline a.json", 3, "value error has grown")
end

return T
