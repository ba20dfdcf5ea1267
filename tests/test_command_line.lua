local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"

local fails, succeeds = support.fails, support.succeeds
local tests = {}

local function commands()
  local names = {}
  for name in succeeds("tumble --help"):match("Commands:(.-)\n\n"):gmatch "\n  (%S+)" do
    names[#names + 1] = name
  end
  return names
end

tests["test the bare comparison shows the six core methods, and is silent off a terminal"] = function()
  local output, errors = succeeds "tumble compare"
  lu.assertStrContains(output, "All 6 methods show the order that they claim.")
  lu.assertEquals(errors, "")
end

tests["test the manual has every command and every option"] = function()
  local manual = support.read(support.root .. "/docs/command-line.md")
  for _, name in ipairs(commands()) do
    lu.assertStrContains(manual, "tumble " .. name)
    for option in succeeds(("tumble %s --help"):format(name)):gmatch "\n +(%-%-[%w-]+)" do
      support.check(manual:find(option, 1, true), "docs/command-line.md lacks %s of %s", option, name)
    end
  end
end

tests["test help describes what is named, and otherwise the program"] = function()
  lu.assertStrContains(succeeds "tumble help hinge", "tumble.joint.hinge { ... }")
  lu.assertEquals(succeeds "tumble help nonsense", (succeeds "tumble --help"))
  lu.assertStrContains(select(2, succeeds "tumble help rk4_qaut"), "did you mean 'rk4_quat'")
end

tests["test Lua runs as under the lua program"] = function()
  support.write("my script.lua", "print(arg[0], #arg, ...) return 5")
  lu.assertEquals(succeeds "tumble 'my script.lua' --help 'b c'", "my script.lua\t2\t--help\tb c\n")
  lu.assertEquals(succeeds "tumble -e 'x = 2' -e 'print(tumble.vec(x, 0, 0):norm() == 2)'", "true\n")
  lu.assertEquals(succeeds "echo 'print(...)' | tumble - word", "word\n")
  fails("tumble -e 'os.exit(7)'", 7, "")
  fails("tumble -e 'error \"boom\"'", 1, "boom")
  fails("tumble absent.lua", 1, "absent.lua")
end

tests["test a wrong call has status 2 and names the cause"] = function()
  for command, word in pairs {
    ["compair"] = "did you mean 'compare'",
    ["--verison"] = "did you mean '--version'",
    ["-e"] = "needs a value",
    ["compare tumblr"] = "did you mean 'tumbler'",
    ["compare --methods rk4_qaut"] = "rk4_quat",
    ["compare --methods rk4_matrix:orthonormalise=true"] = "orthonormalize",
    ["compare --dt 0.1,banana"] = "banana",
    ["compare --dt -1"] = "must be positive",
    ["compare --dt 1/0"] = "1/0",
    ["compare --dt 0.1:0.01"] = "FROM:TO:COUNT",
    ["compare --dt 1:0.1:10001"] = "10000",
    ["compare --set rate=1"] = "did you mean 'rates'",
    ["compare --out study.xls"] = "xls",
    ["compare --y enrgy"] = "did you mean 'energy'",
    ["advise"] = "tolerance",
    ["list shape"] = "did you mean 'shapes'",
  } do
    lu.assertNotStrContains(fails("tumble " .. command, 2, word), ".lua:")
  end
end

tests["test step sizes are read as fractions and as ranges"] = function()
  local steps = {}
  for _, row in ipairs(support.lines(succeeds "tumble compare --methods rk4_quat --dt 1/60,1:0.01:3 --format csv")) do
    steps[#steps + 1] = row:match "^[^,]*,[^,]*,([^,]*)"
  end
  lu.assertEquals(steps, { "steps", "10", "100", "600", "1000" })
end

tests["test the command in a result repeats it"] = function()
  local study = tumble.compare {
    scene = "tumbler",
    methods = { { "rk4_matrix", orthonormalize = true, label = "it's whole, again" }, "euler_quat" },
    dt = { 1 / 3, 0.1 },
    params = { rates = { 0.1, 1 / 3, 1 } },
    duration = 2,
    over = "path",
  }
  succeeds(study.command .. " --out again.json")
  local again = tumble.load_result("again.json").methods[1]
  lu.assertEquals({ again.label, again.runs[1].error }, { "it's whole, again", study.methods[1].runs[1].error })
end

tests["test --y chooses the errors in the table"] = function()
  -- Euler's method gains (1.01^100 - 1) / 2 of energy.
  local output = succeeds "tumble compare oscillator --methods euler_quat --dt 0.1 --y energy"
  lu.assertStrContains(output, "Energy error")
  lu.assertStrContains(output, "8.5e-01")
end

tests["test a label can't steer the terminal"] = function()
  local study =
    tumble.compare { scene = "tumbler", methods = { { "rk4_quat", label = "a\27[2J%s\xFF" } }, dt = { 0.1, 0.05 } }
  lu.assertNotStrContains(tostring(study), "\27")
  lu.assertStrContains(tostring(study), "[2J%s")
end

tests["test list names what is installed"] = function()
  local output = succeeds "tumble list"
  for _, kind in ipairs { "integrators", "shapes", "forces", "scenes" } do
    for _, record in ipairs(tumble.list(kind)) do
      -- Other tests define methods in this process.
      if kind == "scenes" or record.path then lu.assertStrContains(output, "\n" .. record.name .. " ") end
    end
  end
  lu.assertEquals(#support.lines(succeeds "tumble list scenes --format names"), #tumble.list "scenes")
end

tests["test parts of a study merge into the whole"] = function()
  succeeds "tumble compare pendulum --methods rk4_quat --dt 0.005 --out a.json"
  succeeds "tumble compare pendulum --methods rk4_quat,euler_quat --dt 0.01,0.005,0.0025 --out whole.json"
  succeeds "tumble compare pendulum --methods rk4_quat,euler_quat --dt 0.0025,0.01 --out b.json"
  succeeds "tumble report a.json b.json a.json --out merged.json"
  local merged, whole = tumble.load_result "merged.json", tumble.load_result "whole.json"
  lu.assertEquals({ #merged.methods, #merged.methods[1].runs }, { 2, 3 })
  lu.assertEquals(merged.methods[1].orders, whole.methods[1].orders)
  for _, study in ipairs { "drift --duration 10", "advise --tolerance 1e-3" } do
    succeeds(("tumble %s --methods rk4_quat --out c.json"):format(study))
    succeeds(("tumble %s --methods splitting2 --out d.json"):format(study))
    lu.assertStrMatches(succeeds "tumble report c.json d.json", ".*\nsplitting2 .*")
  end
end

tests["test results of different problems don't merge"] = function()
  local scene = [[return { duration = 1, build = function(w)
    w:add_force(tumble.force.drag { body = w:add { mass = 1, velocity = { 1, 0, 0 } }, linear = %s })
  end }]]
  for name, drag in pairs { one = 1, two = 1.001 } do
    support.write("damped.lua", scene:format(drag))
    succeeds(("tumble compare damped.lua --methods rk4_quat --dt 0.1 --out %s.json"):format(name))
  end
  fails("tumble report one.json two.json", 1, "bodies or forces differ")
  succeeds "tumble compare damped.lua --methods rk4_quat --dt 0.1 --duration 2 --out long.json"
  fails("tumble report one.json long.json", 1, "duration")
end

return tests
