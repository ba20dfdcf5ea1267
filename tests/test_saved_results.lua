-- Every release opens the results that earlier ones saved. The files in saved/ are never written again.
local lu, tumble, s = require "luaunit", require "tumble", require "support"
local T = {}

local function path(name) return ("%s/tests/saved/%s.json"):format(s.root, name) end

-- Later releases may add fields, so only what the file has is compared.
local function contains(value, part, where)
  if type(part) ~= "table" then return lu.assertEquals(value, part, where) end
  lu.assertIsTable(value, where)
  for key, item in pairs(part) do
    contains(value[key], item, where .. "." .. key)
  end
end

for name, rows in pairs { compare = 5 * 5, drift = 3 + 11 + 11, advise = 3, advise_step = 3 } do
  T["test a saved result of format 1 opens whole: " .. name] = function()
    local result, decode = tumble.load_result(path(name)), require("tumble.modules.json").decode
    for _, extension in ipairs { "json", "csv", "tex", "svg", "html" } do
      result:save("again." .. extension)
    end
    contains(decode(s.read "again.json"), decode(s.read(path(name))), name)
    lu.assertEquals(#s.lines(s.read "again.csv"), 1 + rows)
    for _, text in ipairs {
      tostring(result),
      s.read("again.tex"):gsub("\\_", "_"),
      s.read "again.svg",
      s.read "again.html",
    } do
      for _, list in ipairs { result.methods or result.ranking, result.failed } do
        for _, method in ipairs(list) do
          lu.assertStrContains(text, method.name)
        end
      end
    end
    -- There is a replay only if this release still knows the problem by its fingerprint, as a merge must too.
    lu.assertStrContains(s.read "again.html", 'id="recording"')
    s.succeeds(("tumble report %s %s"):format(s.quote(path(name)), s.quote(path(name))))
  end
end

-- Their verdicts are worked out anew, so their measurements are what must last.
for name, kept in pairs { compare_events = "runs", sweep_events = "cases", verify_events = "joints" } do
  T["test a saved result with events opens whole: " .. name] = function()
    s.write("verify_events.csv", s.read(s.root .. "/tests/saved/verify_events.csv"))
    local saved, result = require("tumble.base.json").decode(s.read(path(name))), tumble.load_result(path(name))
    for _, extension in ipairs { "json", "csv", "tex", "svg", "html" } do
      result:save("again." .. extension)
    end
    local again = tumble.load_result "again.json"
    for i, entry in ipairs(saved.methods or saved.logs) do
      for key, item in pairs(entry[kept]) do
        contains(
          (again.methods or again.logs)[i][kept][key].error or again.logs[i][kept][key],
          item.error or item,
          name
        )
      end
    end
    if saved.reference then
      lu.assertNotNil(saved.reference.events[1])
      lu.assertEquals(again.reference.events, saved.reference.events)
      lu.assertStrContains(s.read "again.html", 'id="recording"')
    end
    s.succeeds(("tumble report %s %s"):format(s.quote(path(name)), s.quote(path(name))))
  end
end

T["test a robot that was saved without its limits, friction and mimic joints is replayed without them"] = function()
  local robot = s.quote(s.root .. "/tests/saved/mimic.urdf")
  s.succeeds(("tumble report %s --scene %s --out again.html"):format(s.quote(path "compare_robot"), robot))
  lu.assertStrContains(s.read "again.html", 'id="recording"')
end

return T
