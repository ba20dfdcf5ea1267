-- MuJoCo's compiled model of an MJCF file, from the program plugins/simulators/mjcf.c. Its arrays have the names that
-- they have in mjModel, and an id of MuJoCo's is a place in them less 1.
local input = require "tumble.base.input"
local jansson = require "tumble.modules.json"
local native = require "tumble.native"
local process = require "tumble.base.process"
local sources_of = require "tumble.model.robot.mjcf.sources"
local system = require "tumble.modules.system"

local compile = { program = native.home .. "/simulators/mjcf" }

local LIMITS = { seconds = 600, bytes = 1 << 30 }

-- stylua: ignore
local ARRAYS = {
  "qpos", "body_", "jnt_", "dof_", "geom_", "site_", "pair_", "eq_", "tendon_", "actuator_", "key_",
  "flex_dim", "plugin_stateadr",
}

---@param path string
---@return table model
local function run(path)
  if system.stat(compile.program) ~= "file" then
    input.refuse("%s is MJCF, which the real MuJoCo reads. `scripts/quickstart engines` adds it", path)
  end
  local output, outcome = process.output({ compile.program, path, table.unpack(ARRAYS) }, LIMITS)
  if outcome.fault then
    local said = outcome.errors:gsub("%s*\n%s*", "; "):gsub("; $", "")
    input.refuse("%s: %s", path, said ~= "" and said or "MuJoCo's compiler " .. outcome.fault)
  end
  return assert(jansson.decode(output))
end

---The last file, since a study builds its scene for each run.
local last = { sources = {} }

---@param path string
---@return table model not to be changed
function compile.file(path)
  local sources = sources_of(path)
  local same = #sources == #last.sources
  for i, text in ipairs(sources) do
    same = same and text == last.sources[i]
  end
  if not same then last = { model = run(path), sources = sources } end
  return last.model
end

return compile
