-- Runs the tests in a scratch folder: build/tumble tests/run.lua [TOPIC...] [-- LUAUNIT-OPTION...]
local native = require "tumble.native"

local here = assert(native.realpath(arg[0])):match "^(.*)/"
package.path = here .. "/?.lua;" .. package.path
local lu = require "luaunit"
local support = require "support"

-- A process cannot change its folder from Lua, so the tests run in a second one.
if not os.getenv "TUMBLE_TEST_FOLDER" then
  local words = { support.quote(support.program), support.quote(here .. "/run.lua") }
  for _, word in ipairs(arg) do
    table.insert(words, support.quote(word))
  end
  local script = [[
    TUMBLE_TEST_FOLDER=$(mktemp -d) || exit
    export TUMBLE_TEST_FOLDER
    trap 'rm -rf "$TUMBLE_TEST_FOLDER"' EXIT
    cd "$TUMBLE_TEST_FOLDER" && ]]
  os.exit(os.execute(script .. table.concat(words, " ")) == true)
end

local topics, options = {}, {}
local words = topics
for _, word in ipairs(arg) do
  if word == "--" and words == topics then
    words = options
  else
    table.insert(words, word)
  end
end
if #topics == 0 then
  for i, path in ipairs(native.glob(here, "/test_*.lua")) do
    topics[i] = path:match "/test_([^/]*)%.lua$"
  end
end

local suites = {}
for i, topic in ipairs(topics) do
  suites[i] = { topic, require("test_" .. topic) }
end
local runner = lu.LuaUnit.new()
-- runSuiteByInstances passes on only one word of its options.
runner:initFromArguments("--output", "text", table.unpack(options))
runner:internalRunSuiteByInstances(suites)
local passed, failed = runner.result.successCount, runner.result.notSuccessCount
print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0 and passed > 0, true)
