-- No output replaces an input, and a study that is ended keeps what it has measured.
local lu, tumble, s = require "luaunit", require "tumble", require "support"
local quietly = require "quietly"
local T = {}

local QUICK = " --methods rk4_quat --dt 0.1,0.05"
local SCENE = "return { duration = 1, dt = 0.1, build = function(world) %s world:add { mass = 1 } end }"

local function survives(path, command)
  local before = s.read(path)
  local _, status, errors = s.shell(command)
  s.check(status ~= 0, "`%s` was not refused", command)
  lu.assertStrContains(errors, "which would be lost")
  lu.assertEquals(s.read(path), before)
end

T["test a log survives under any of its names"] = function()
  s.succeeds "tumble simulate --duration 0.1 --out log.csv && ln -sf log.csv soft.csv && ln -f log.csv hard.csv"
  for _, out in ipairs { "log.csv", "./log.csv", "soft.csv", "hard.csv" } do
    survives("log.csv", "tumble verify tumbler log.csv --out " .. out)
  end
  survives("log.csv", "tumble verify tumbler soft.csv --out log.csv")
  local result = tumble.verify { scene = "tumbler", logs = "log.csv" }
  lu.assertErrorMsgContains("which would be lost", result.save, result, "soft.csv")
end

T["test a baseline and the parts of a report survive"] = function()
  s.succeeds("tumble compare --out base.json" .. QUICK)
  survives("base.json", "tumble compare --baseline base.json --out base.json" .. QUICK)
  survives("base.json", "tumble report base.json --out base.json")
  s.succeeds("tumble compare --out base.json" .. QUICK)
  tumble.load_result("base.json"):save "base.json"
end

T["test whatever a scene reads survives"] = function()
  s.write("data.csv", "return 1\n")
  s.succeeds "ln -sf data.csv module.lua"
  for _, reads in ipairs { "io.open 'data.csv'", "io.lines 'data.csv'", "dofile 'data.csv'", "require 'module'" } do
    s.write("scene.lua", SCENE:format(reads))
    survives("data.csv", "LUA_PATH='./?.lua;;' tumble compare scene.lua --out data.csv" .. QUICK)
  end
  s.write("scene.lua", SCENE:format "pcall(io.open, 'data.csv')")
  survives("data.csv", "tumble simulate scene.lua --out data.csv")
  survives("data.csv", "tumble sweep scene.lua --out data.csv")
end

T["test scenes, plugins, scripts and simulators survive a link to them"] = function()
  s.write("mine.lua", SCENE:format "")
  s.succeeds "ln -sf mine.lua mine.json"
  survives("mine.lua", "tumble drift mine.lua --out mine.json")
  survives("mine.lua", "tumble compare --plugin mine.lua --out mine.json" .. QUICK)
  survives("mine.lua", "tumble compare --simulator 'other=cat mine.lua' --methods other --dt 0.1 --out mine.json")
  s.write(
    "mine.lua",
    'require("tumble").compare({ scene = "tumbler", methods = { "rk4_quat" }, dt = 0.1 }):save "mine.json"'
  )
  survives("mine.lua", "tumble mine.lua")
end

-- The second method's steps never end, so the first one's runs are all that there can be.
tumble.integrator.define {
  name = "endless",
  step = function()
    while true do
    end
  end,
}

for study, fields in pairs {
  compare = { dt = { 0.1, 0.05 } },
  drift = { duration = 1 },
  stability = { duration = 1 },
  properties = {},
} do
  T["test a time limit keeps the finished runs of " .. study] = function()
    fields.scene, fields.methods = "oscillator", { "rk4_quat" }
    local started = tumble.clock()
    quietly(tumble[study], fields)
    fields.methods, fields.max_seconds = { "rk4_quat", "endless" }, 0.2 + 4 * (tumble.clock() - started)
    local result = quietly(tumble[study], fields)
    lu.assertEquals({ result.partial, result.methods[1].label }, { true, "rk4_quat" })
  end
end

T["test a time limit is no failure, but meets no expectation"] = function()
  local sweep = "tumble sweep projectile --no-errors --seeds 10000000 --max-seconds 2 --out cut.json"
  s.fails(sweep .. " --expect finishes", 3, "cut short")
  local cut = tumble.load_result "cut.json"
  s.check(cut.partial and #cut.methods[1].cases > 0, "it should hold some cases")
  lu.assertNil(tumble.compare({ scene = "tumbler", methods = { "rk4_quat" }, dt = 0.1, max_seconds = 1e6 }).partial)
  s.fails("tumble compare --max-seconds 0", 2, "must be positive")
end

-- The scene sends the signal twice, as `timeout` does, once some cases have run.
for _, signal in ipairs { "TERM", "HUP" } do
  T["test a study saves what it has after SIG" .. signal] = function()
    local scene = [[
      local built = 0
      return { duration = 1, dt = 0.1, build = function(world)
        world:add { mass = 1 }
        built = built + 1
        if built == 500 then os.execute "kill -%s $PPID; kill -%s $PPID" end
      end }]]
    s.write("ending.lua", scene:format(signal, signal))
    local sweep = "tumble sweep ending.lua --seeds 1000 --no-errors --out ended.json"
    s.fails("rm -f ended.json; env --default-signal " .. sweep, 1, "tumble: interrupted!")
    local ended = tumble.load_result "ended.json"
    s.check(ended.partial and #ended.methods[1].cases > 100, "it should hold the finished cases")
    s.succeeds(("env --ignore-signal=%s %s --expect finishes"):format(signal, sweep))
  end
end

return T
