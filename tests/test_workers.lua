-- Studies on several cores.
local lu = require "luaunit"
local support = require "support"
local tumble = require "tumble"
local workers = require "tumble.runners.workers"

local tests = {}

tests["test a report comes back to the last bit"] = function()
  local sent, got = { 0.1, 3, 3.0, -math.huge, text = 'a "line"\n\0', { deep = { false } } }, {}
  workers.run(1, 5, 3, function(number, report)
    report { early = true }
    report { number = number, sent = sent }
  end, function(number, value) got[number] = value end)
  for number = 1, 5 do
    lu.assertEquals(got[number], { number = number, sent = sent })
  end
  lu.assertEquals({ math.type(got[1].sent[2]), math.type(got[1].sent[3]) }, { "integer", "float" })
end

tests["test a task's error is raised here, and its reports are kept"] = function()
  local got = {}
  support.refuses("out of luck", workers.run, 1, 2, 2, function(number, report)
    report { number }
    if number == 2 then error "out of luck" end
  end, function(number, value) got[number] = value end)
  lu.assertEquals(got[2], { 2 })
end

tests["test a comparison has the same numbers on any number of cores"] = function()
  local results = {}
  for i, cores in ipairs { 1, 4 } do
    local command =
      "TUMBLE_THREADS=%d tumble compare bouncing_ball --over path --duration 0.6 --methods %s --out %d.json"
    support.succeeds(command:format(cores, "rk4_quat,moreau,euler_quat,rk4_quat:locate=false --dt 0.01,0.003", i))
    results[i] = tumble.load_result(i .. ".json")
    for _, method in ipairs(results[i].methods) do
      for _, run in ipairs(method.runs) do
        run.seconds = nil
      end
    end
  end
  lu.assertEquals(#results[1].methods, 4)
  lu.assertEquals(results[2].methods, results[1].methods)
  lu.assertEquals(results[2].floor, results[1].floor)
end

-- The entries of advice by their list and label, without their times.
local function advice_on(cores, words)
  support.succeeds(("TUMBLE_THREADS=%d tumble advise %s --out advice.json"):format(cores, words))
  local advice, entries = tumble.load_result "advice.json", {}
  for _, list in ipairs { "ranking", "adaptive", "failed" } do
    for _, entry in ipairs(advice[list] or {}) do
      entry.seconds, entries[list .. " " .. entry.label] = nil, entry
    end
  end
  return entries, advice
end

tests["test advice has the same numbers on any number of cores"] = function()
  for _, goal in ipairs { "--tolerance 1e-5 --max-steps 20000", "--dt 0.001" } do
    local words = "spring_pair --duration 1 --vary stiffness=5,20 --methods euler_quat,dopri5,rk4_quat,cf4 " .. goal
    local one, alone = advice_on(1, words)
    local many, shared = advice_on(4, words)
    lu.assertNotNil(one["ranking cf4"])
    lu.assertEquals(many, one)
    lu.assertEquals(shared.floor, alone.floor)
  end
end

tests["test the methods that are given up change no numbers of the others"] = function()
  local one = advice_on(1, "pendulum --duration 1 --tolerance 1e-8")
  local many, advice = advice_on(4, "pendulum --duration 1 --tolerance 1e-8")
  lu.assertEquals(#advice.ranking + #advice.failed, #tumble.list "integrators")
  lu.assertTrue(many["failed euler_quat"].outrun)
  lu.assertNotNil(one["ranking " .. advice.ranking[1].label])
  for name, entry in pairs(many) do
    if name:find "^ranking" and one[name] then lu.assertEquals(entry, one[name]) end
  end
end

tests["test the finished runs of every core outlive a time limit"] = function()
  local scene = [[return { duration = 1, build = function(world)
    local body = world:add { mass = 1, position = { 1, 0, 0 } }
    world:add_force(tumble.force.spring { a = body, anchor = { 0, 0, 0 }, stiffness = 1 })
  end }]]
  support.write("swing.lua", 'local tumble = require "tumble"\n' .. scene)
  local methods = "euler_quat,euler_quat:substeps=100000,rk4_quat:substeps=100000"
  support.shell(
    ("TUMBLE_THREADS=2 tumble compare swing.lua --methods %s --dt 1,1e-5 --max-seconds 3 --out part.json"):format(
      methods
    )
  )
  local part = tumble.load_result "part.json"
  lu.assertEquals({ part.partial, #part.methods[2].runs, #part.methods[3].runs }, { true, 1, 1 })
end

return tests
