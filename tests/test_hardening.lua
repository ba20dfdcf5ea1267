local lu, tumble, s = require "luaunit", require "tumble", require "support"
local refuses = s.refuses
local T = {}

T["test random calls crash nothing, and those that are refused change nothing"] = function()
  for seed = 1, 2 do
    local output = s.succeeds(("tumble %s 10000 %d"):format(s.quote(s.root .. "/tests/fuzz.lua"), seed))
    local calls, refused = output:match "(%d+) calls, (%d+) refused"
    lu.assertTrue(refused / calls > 0.2 and refused / calls < 0.8)
  end
end

T["test too many steps are refused before any is taken"] = function()
  local world = tumble.world {}
  world:add { mass = 1 }
  refuses("10^12", world.step, world, 1e-3, 1e12 + 1)
  refuses("10^12", world.run, world, { duration = 1, dt = 1e-13 })
  refuses("overflow", world.step, world, 1e308, 2)
  world:every(1e-13, function() end)
  refuses("10^12", world.step, world, 1)
  lu.assertEquals(world.time, 0)
end

T["test a shape that doubles its parts sixty times is measured, but not walked"] = function()
  local shape = tumble.shape.sphere { radius = 1, mass = 1 }
  for _ = 1, 60 do
    shape = tumble.shape.compound { parts = { { shape = shape }, { shape = shape } } }
  end
  lu.assertEquals(shape.mass, 2 ^ 60)
  refuses("too large", shape.triangles, shape)
  refuses("too many parts", shape.bounds, shape)
end

T["test a finaliser that brings a world back finds it closed"] = function()
  local back
  do
    local holder = setmetatable({}, { __gc = function(self) back = self end })
    holder.world = tumble.world {}
    holder.body = holder.world:add { mass = 1 }
  end
  collectgarbage()
  collectgarbage()
  refuses("collected", back.world.step, back.world, 1)
  refuses("removed", function() return back.body.position end)
end

if not s.sanitized then
  T["test running out of memory is an error that loses nothing"] = function()
    s.write(
      "greedy.lua",
      [[
      local world, added = require("tumble").world {}, 0
      local first = world:add { mass = 1, velocity = { 2, 0, 0 } }
      world:step(1)
      local fields, snapshots = { mass = 1 }, {}
      local _, adding = pcall(function() while true do world:add(fields) added = added + 1 end end)
      local _, saving = pcall(function() for i = 1, 1000 do snapshots[i] = world:snapshot() end end)
      snapshots = nil
      collectgarbage()
      print(adding:match "not enough memory", saving:match "not enough memory", first.position.x)
      print(tostring(world):match "%d+" - added)]]
    )
    local output = s.succeeds "ulimit -v 200000 && ulimit -t 20 && TUMBLE_THREADS=1 tumble greedy.lua"
    lu.assertEquals(output, "not enough memory\tnot enough memory\t2.0\n1\n")
  end
end

local scene = [[
-- A scene.
return {
  name = "coin", duration = 0.5, params = { spin = 2.5 },
  build = function(world, params)
    world:add { mass = 1, inertia = { 1, 2, 2.5 }, body_rates = { params.spin, 0.5, 1.5 } }
  end,
}
]]

T["test line ends, a byte-order mark and an accented path change no result"] = function()
  local function run(folder, dress)
    s.succeeds("mkdir " .. s.quote(folder))
    s.write(folder .. "/scene.lua", dress(scene))
    s.write(folder .. "/script.lua", dress 'local tumble = require "tumble"\nprint(tumble.scene(arg[1]).params.spin)\n')
    local scene_file, script = s.quote(folder .. "/scene.lua"), s.quote(folder .. "/script.lua")
    return s.succeeds(
      ("tumble simulate %s --dt 0.1 --format csv && tumble %s %s"):format(scene_file, script, scene_file)
    )
  end
  local clean = run("clean", function(text) return text end)
  lu.assertEquals(run("thèse d'Aimée 2", function(text) return "\239\187\191" .. text:gsub("\n", "\r\n") end), clean)
end

T["test a locale with a decimal comma changes no result"] = function()
  s.write("comma.def", 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
  s.write("ascii.map", "<code_set_name> ANSI_X3.4-1968\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n")
  s.shell "localedef -c -f ./ascii.map -i comma.def ./comma" -- it warns of the categories that are left out
  s.write("coin.lua", scene)
  s.write("corner.obj", "v 0 0 0\nv 1.5 0 0\nv 0 2.5 0\nv 0 0 0.5\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
  s.succeeds "tumble compare coin.lua --out coin.json"
  s.write(
    "localised.lua",
    [[
    local tumble = require "tumble"
    assert(os.setlocale(arg[1], "numeric"))
    local study = tumble.load_result "coin.json"
    for _, kind in ipairs { "json", "csv", "tex", "svg" } do
      study:save("again." .. kind)
      io.write(io.open("again." .. kind):read "a")
    end
    print(study, tumble.shape.mesh { file = "corner.obj", density = 1 }.center)
    local run = tumble.compare { scene = "coin.lua", dt = { 0.125 }, methods = { "rk4_quat" } }.methods[1].runs[1]
    print(string.unpack("j", string.pack("d", run.error.orientation)))]]
  )
  local clean = s.succeeds "tumble localised.lua C"
  local comma = s.succeeds "LOCPATH=$PWD LC_NUMERIC=comma tumble localised.lua comma"
  for i, line in ipairs(s.lines(comma)) do
    lu.assertEquals(line, s.lines(clean)[i])
  end
  lu.assertEquals(#comma, #clean)
end

return T
