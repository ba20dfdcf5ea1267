local lu, tumble, s = require "luaunit", require "tumble", require "support"
local json = require "tumble.base.json"
local render = require "tumble.render"
local T = {}

local function saved(kind) return tumble.load_result(("%s/tests/saved/%s.json"):format(s.root, kind)) end

local function view(result, options)
  options = options or {}
  options.format = options.format or "html"
  return require(("tumble.studies.%s.view"):format(result.kind))(result, options)
end

local function figure(result, options) return view(result, options).figures[1] end

local function models(world) return require "tumble.render.models"(world, world.bodies) end

local function recording(path) return json.decode(s.read(path):match '<script id="recording".->(.-)</script>') end

local function numbers(text)
  local list = {}
  for word in text:gmatch "%S+" do
    list[#list + 1] = tonumber(word)
  end
  return list
end

T["test a plot shows the quantity and the cost that were asked for"] = function()
  local result = saved "compare"
  local drawn, run = figure(result, { x = "evaluations", y = "energy" }), result.methods[2].runs[3]
  lu.assertEquals({ drawn.x.label, drawn.y.label }, { "load evaluations", "energy error" })
  lu.assertEquals(drawn.curves[2].points[3], { run.evaluations, run.error.energy })
end

local function guides(drawn)
  local frame = require "tumble.render.frame"(drawn)
  return require "tumble.render.guides"(frame, frame.curves, 500, 300), frame
end

T["test a slope guide has the slope that its label says"] = function()
  for x, sign in pairs { dt = 1, evaluations = -1 } do
    local found, frame = guides(figure(saved "compare", { x = x }))
    lu.assertTrue(#found >= 1)
    for _, guide in ipairs(found) do
      local rise = (guide.to[2] - guide.from[2]) * math.log(frame.y.to / frame.y.from)
      local run = (guide.to[1] - guide.from[1]) * math.log(frame.x.to / frame.x.from)
      s.near(rise / run, sign * tonumber(guide.label:match "%d+"), 1e-9, "the slope")
    end
  end
end

T["test a guide lies only beside a stretch of its slope, and never nearer to another curve"] = function()
  local function power(p, factor, order)
    local curve = { label = "", points = {}, guide = order and { slope = order, label = "order " .. order } }
    for k = 1, 7 do
      curve.points[k] = { 2 ^ -k, factor * 2 ^ (-k * p) }
    end
    return curve
  end
  local function count(...)
    local log = { label = "", log = true }
    return #guides { x = log, y = log, curves = { ... } }
  end
  lu.assertEquals({ count(power(4, 1, 4)), count(power(4, 1, 5)) }, { 1, 0 })
  lu.assertEquals(count(power(4, 1, 4), power(4, 3), power(4, 1 / 3)), 0)
end

T["test a method has one colour and marker in every plot, whatever lies on it"] = function()
  local methods = { "euler_quat", "rk4_quat", "semi_implicit_quat" }
  local result = tumble.compare { scene = "tumbler", methods = methods, dt = { 0.002, 0.001 }, duration = 1 }
  result:save("same.html", { replay = false })
  local looks, count = {}, 0
  local page = s.read("same.html"):gsub("<g data%-method", "\0%0"):gsub("</svg>", "\0")
  for place, group in page:gmatch '<g data%-method="(%d)">([^\0]*)' do
    for marker in group:gmatch "#gpPt%d+" do
      looks[place], count = looks[place] or marker, count + 1
      lu.assertEquals(marker, looks[place])
    end
  end
  lu.assertTrue(count > 50)
  lu.assertEquals(#require("tumble.base.input").keys { [looks["1"]] = 1, [looks["2"]] = 1, [looks["3"]] = 1 }, 3)
end

T["test the terminal, a page and a paper have the same marks, key and verdict"] = function()
  local result =
    tumble.compare { scene = "tumbler", methods = { "euler_quat", "dop853" }, dt = { 0.2, 0.1, 0.01, 0.005 } }
  local expected = { lost = 0, floor = 0 }
  for _, method in ipairs(result.methods) do
    for _, run in ipairs(method.runs) do
      local mark = run.marks and run.marks.orientation
      if mark then expected[mark] = expected[mark] + 1 end
    end
  end
  lu.assertTrue(expected.lost > 0 and expected.floor > 0)
  for format, signs in pairs {
    table = { "!%d", "~%d" },
    html = { '"><b>!</b>%d', '"><b>~</b>%d' },
    tex = { "!\\,", "\\textasciitilde{}\\," },
  } do
    local text = render.write(format, view(result, { format = format }), { replay = false })
    local found = { lost = select(2, text:gsub(signs[1], "")), floor = select(2, text:gsub(signs[2], "")) }
    -- A page has each error a second time, beside its cost.
    local times = format == "html" and 2 or 1
    lu.assertEquals(found, { lost = times * expected.lost, floor = times * expected.floor }, format)
    for _, phrase in ipairs { "too far from the true motion", "too near round-off", "rates = " } do
      lu.assertStrContains(text, phrase)
    end
    lu.assertStrContains(text:gsub("\\_", "_"):gsub("%s+", " "), result.verdict[1])
  end
end

T["test the error as it grows is plotted against time, if the study followed the path"] = function()
  local fields = { scene = "oscillator", methods = { "euler_quat" }, dt = 0.01, duration = 2, over = "path" }
  local points = figure(tumble.compare(fields), { x = "time" }).curves[1].points
  -- Euler's method lengthens the swing by (1 + h²)^(n/2), which moves cos t by h t cos t / 2.
  s.near(points[#points][1], 2, 1e-12, "the last time")
  for _, point in ipairs(points) do
    s.near(point[2], math.abs(0.005 * point[1] * math.cos(point[1])), 1.2e-3, "the error")
  end
  fields.over = "end"
  local result = tumble.compare(fields)
  s.refuses("path", result.save, result, "time.svg", { x = "time" })
end

T["test a band holds every sample of a drift, each method in a panel with its verdict"] = function()
  local result = tumble.drift { scene = "pendulum", methods = { "splitting2", "rk4_quat" }, duration = 200 }
  local bands = view(result).figures[2]
  for i, method in ipairs(result.methods) do
    local curve, span = bands.curves[i], 1
    lu.assertStrContains(curve.remark, ({ "bounded", "loses steadily" })[i])
    for k, time in ipairs(method.series.time) do
      span = time > curve.band[span][1] and span + 1 or span
      local change = method.series.energy[k]
      lu.assertTrue(curve.band[span][2] <= change and change <= curve.band[span][3])
    end
  end
end

T["test advice draws its tolerance, and replays each method at its own step"] = function()
  local methods = { "rk4_quat", "splitting2", "euler_quat" }
  local result =
    tumble.advise { scene = "tumbler", methods = methods, tolerance = { orientation = 1e-5 }, max_steps = 1e4 }
  lu.assertEquals(view(result).figures[2].bounds, { { x = 1e-5, label = "tolerance" } })
  result:save "advice.html"
  lu.assertStrContains(s.read "advice.html", result.failed[1].reason)
  local replay = recording "advice.html"
  lu.assertEquals(#replay.tracks, 3)
  for i, entry in ipairs(result.ranking) do
    local track, worst = replay.tracks[i + 1], 0
    for k, angle in ipairs(track.angle) do
      local steps = (track.times or replay.times)[k] / entry.dt
      s.near(steps, math.floor(steps + 0.5), 1e-6, "a frame's count of steps")
      worst = math.max(worst, tonumber(angle))
    end
    s.near(worst, entry.error.orientation, 0.1 * entry.error.orientation, "the replay's error")
  end
end

T["test a drift plot keeps each series' peak, and says which run diverged"] = function()
  local result = saved "drift"
  for i, curve in ipairs(figure(result).curves) do
    local drawn, peak = 0, 0
    for _, point in ipairs(curve.points) do
      drawn = math.max(drawn, point and point[2] or 0)
    end
    for _, change in ipairs(result.methods[i].series.energy) do
      peak = math.max(peak, math.abs(change))
    end
    lu.assertEquals(drawn, peak)
    lu.assertEquals(curve.remark ~= nil, result.methods[i].status == "diverged")
  end
end

T["test a plot with nothing to draw says why"] = function()
  saved("compare"):save("empty.svg", { y = "velocity" })
  lu.assertStrContains(s.read "empty.svg", "rk4_quat (exactly 0)")
  saved("compare"):save("empty.svg", { yrange = { 10, 100 } })
  lu.assertStrContains(s.read "empty.svg", "rk4_quat (off scale)")
end

T["test a page keeps the case of a user's words"] = function()
  local result = saved "compare"
  result.warnings = { "myMethod is slow" }
  result:save("case.html", { replay = false })
  lu.assertStrContains(s.read "case.html", "myMethod is slow")
end

T["test a label stays text in a plot and in a page"] = function()
  local label = "`touch ran` a_b^2 @x </script><i>&'\\ é"
  local result =
    tumble.compare { scene = "tumbler", methods = { { "rk4_quat", label = label } }, dt = 0.1, duration = 1 }
  result:save("label.svg", { title = label, xlabel = label })
  result:save("label.html", { title = label })
  local _, count =
    s.read("label.svg"):gsub("<title>.-</title>", ""):gsub("`touch ran` a_b%^2 @x &lt;/script>&lt;i>&amp;'\\ é", "")
  lu.assertEquals(count, 3)
  lu.assertNotStrContains(s.read "label.html", "<i>")
  lu.assertEquals(recording("label.html").tracks[2].label, label)
  lu.assertNil(io.open "ran")
end

T["test a report has its verdict first, and the command that repeats it"] = function()
  s.succeeds "tumble compare tumbler --methods rk4_quat --duration 1 --out first.html"
  local order = '<body>.*rk4_quat shows the order that it claims.*<svg.*id="replay".*<table>.*<pre>(.-)</pre>'
  lu.assertEquals(
    s.read("first.html"):match(order):gsub('<span class="unbroken">(.-)</span>', "[%1]"),
    "tumble compare tumbler [--methods] rk4_quat [--duration] 1 [--out] first.html"
  )
end

T["test a page sets a quoted command as code"] = function()
  s.succeeds "tumble stability oscillator --methods rk4_quat --out limit.html"
  lu.assertStrContains(s.read "limit.html", "an accurate one: <code>advise</code> finds that")
end

-- At a steady rate w about z, each Euler step multiplies the matrix by 1 + i w h in the x-y plane.
T["test the replay holds the deformed matrix, beside the true one"] = function()
  s.succeeds "tumble simulate tumbler --set rates=0,0,2 --methods euler_matrix --dt 0.1 --duration 1 --out spin.html"
  local truth, euler = table.unpack(recording("spin.html").tracks)
  for track, turn in pairs { [truth] = { 1, 2 }, [euler] = { 1.04 ^ 5, 10 * math.atan(0.2) } } do
    local frame, cos, sin = numbers(track.frames[11]), turn[1] * math.cos(turn[2]), turn[1] * math.sin(turn[2])
    local matrix = { { table.unpack(frame, 4, 6) }, { table.unpack(frame, 7, 9) }, { table.unpack(frame, 10, 12) } }
    s.near(matrix, { { cos, -sin, 0 }, { sin, cos, 0 }, { 0, 0, 1 } }, 2e-3, track.label)
  end
  s.near(tonumber(euler.angle[11]), 2 - 10 * math.atan(0.2), 1e-3, "the angle from the reference")
end

T["test the replay of a long run is small, and ends where the run does"] = function()
  s.succeeds "tumble simulate tumbler --methods euler_quat,rk4_quat --dt 0.07 --duration 1000 --out long.html"
  local replay = recording "long.html"
  lu.assertTrue(#replay.times <= 1001)
  lu.assertEquals({ replay.times[#replay.times], #replay.tracks[3].frames }, { 1000, #replay.times })
  lu.assertStrContains(replay.tracks[2].stopped, "diverged after t = ")
end

T["test a body without a shape is drawn as the box with its inertia"] = function()
  local world = tumble.world {}
  world:add { mass = 12, inertia = { 4 + 9, 1 + 9, 1 + 4 } }
  local model = models(world).bodies[1]
  for i, coordinate in ipairs(numbers(model.triangles)) do
    s.near(math.abs(coordinate) * model.radius, ((i - 1) % 3 + 1) / 2, 2e-4, "a half edge")
  end
end

T["test a pendulum is drawn as a rod from its pivot"] = function()
  local drawn = models(require("tumble.model.scene").build(tumble.scene "pendulum", "rk4_quat"))
  local sizes, model = { 0, 0, 0 }, drawn.bodies[1]
  for i, coordinate in ipairs(numbers(model.triangles)) do
    sizes[(i - 1) % 3 + 1] = math.max(sizes[(i - 1) % 3 + 1], 2 * coordinate * model.radius)
  end
  s.near(sizes, { 0.07, 1, 0.07 }, 1e-3, "its size")
  s.near(drawn.fixtures[1].a.point, { 0, 0.5, 0 }, 1e-12, "its pivot")
end

T["test a joint is drawn where it holds its bodies, however they have moved"] = function()
  local world = tumble.world {}
  local upper = world:add { mass = 1, inertia = { 1, 1, 1 }, position = { 1, 0, 0 } }
  local lower = world:add { mass = 1, inertia = { 1, 1, 1 }, position = { 2, 0, 1 } }
  local shoulder = world:add_joint(tumble.joint.hinge { a = upper, at = { 0, 0, 0 }, axis = { 0, 0, 1 } })
  local elbow = world:add_joint(tumble.joint.hinge { a = lower, b = upper, at = { 2, 0, 0 }, axis = { 0, 1, 0 } })
  world:assemble { [shoulder] = { value = 1 }, [elbow] = { value = 0.5 } }
  local drawn = models(world)
  local hinge = drawn.fixtures[2]
  s.near(hinge.a.point, { 0, 0, -1 }, 1e-9, "its point on the lower link")
  s.near(hinge.b.point, { 1, 0, 0 }, 1e-9, "its point on the upper link")
  s.near(hinge.axis, { 0, 1, 0 }, 1e-9, "its axis")
  s.near(drawn.bodies[1].radius, 1, 0.01, "the reach of the upper link's bars")
end

T["test a link's oversized inertia does not hide its robot"] = function()
  local link = '<link name="%s"><inertial><mass value="1"/><inertia ixx="9" iyy="9" izz="9" ixy="0" ixz="0" iyz="0"/>'
    .. '</inertial></link><joint name="%s" type="continuous"><parent link="%s"/><child link="%s"/>'
    .. '<origin xyz="1.2 0 0"/></joint>'
  local links = link:format("arm", "shoulder", "base", "arm") .. link:format("hand", "wrist", "arm", "hand")
  s.write("wide.urdf", '<robot name="wide"><link name="base"/>' .. links .. "</robot>")
  local world = tumble.world {}
  world:add_robot { file = "wide.urdf" }
  s.near(models(world).bodies[2].radius, 0.1 * math.sqrt(3), 1e-12, "the hand's radius")
end

T["test a spring is drawn between its points, measured from the centres of mass"] = function()
  local world = tumble.world {}
  local part = { shape = tumble.shape.sphere { radius = 1, mass = 1 }, position = { 0, 0, 2 } }
  local turn = tumble.quat.axis_angle({ 1, 2, 3 }, 1)
  local a = world:add { shape = tumble.shape.compound { parts = { part } }, orientation = turn }
  world:add_force(tumble.force.spring { a = a, a_point = { 1, 0, 2 }, anchor = { 5, 6, 7 }, stiffness = 1 })
  local spring = models(world).fixtures[1]
  s.near(spring.a.point, { 1, 0, 0 }, 1e-12, "its point")
  s.near(spring.b.point, { 5, 6, 7 }, 1e-12, "its anchor")
  lu.assertEquals({ spring.kind, spring.a.body, spring.b.body }, { "spring", 1 })
end

T["test a saved result's scene file is run only if the user names it, and only if it is the same"] = function()
  local scene = [[
    io.open("was run", "w"):close()
    return { duration = 1, params = { rates = tumble.vec(1, 2, 3) }, build = function(world, params)
      world:add { mass = 1, inertia = { 1, 2, %s }, body_rates = params.rates:unit() }
    end }]]
  s.write("mine.lua", scene:format "2.5")
  s.write("changed.lua", scene:format "2.6")
  s.succeeds "tumble compare mine.lua --methods rk4_quat --dt 0.1 --set rates=3,2,1 --out mine.json && rm 'was run'"
  lu.assertStrContains(select(2, s.succeeds "tumble report mine.json --out mine.html"), "--scene")
  lu.assertNil(io.open "was run")
  s.succeeds "tumble report mine.json --scene changed.lua --out mine.html"
  lu.assertStrContains(s.read "mine.html", "not those that were studied")
  s.succeeds "tumble report mine.json --scene mine.lua --out mine.html"
  lu.assertEquals(#recording("mine.html").times, 11)
end

return T
