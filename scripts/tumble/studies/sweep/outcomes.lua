-- One method on a group of cases. Those whose steps call no Lua go side by side, in lanes and over threads.
local attempt = require "tumble.base.attempt"
local input = require "tumble.base.input"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local session = require "tumble.base.session"

local outcomes = {}

-- Worlds wait for one another until they hold this many bodies.
local MOST_BODIES = 1 << 15
-- The body-steps of one call, between which progress is shown.
local CALL_WORK = 1 << 25

---@class tumble.Ending
---@field status tumble.Status
---@field reason? string
---@field raised? true the scene raised the error
---@field outputs? table<string, number>

---Runs a part of one case. What it raises ends that case alone, unless it is Ctrl-C.
---@param outcome tumble.Ending
---@param action function
---@param ... any
---@return any
function outcomes.guard(outcome, action, ...)
  local ok, value = attempt(action, ...)
  if ok then return value end
  outcome.status, outcome.reason, outcome.raised, outcome.outputs = "failed", tostring(value), true, nil
end

---@param action function
---@param ... any
---@return any value nil if the action raised an error
function outcomes.try(action, ...) return outcomes.guard({ status = "ok" }, action, ...) end

---@param case tumble.SweepRequest
---@param world tumble.World
---@return table<string, number>?
function outcomes.read_outputs(case, world)
  if #case.outputs == 0 then return nil end
  local values = {}
  for _, name in ipairs(case.outputs) do
    values[name] = input.finite("the output " .. name, (case.scene.outputs[name](world)))
  end
  return values
end

---@param case tumble.SweepRequest
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param outcome tumble.Ending
local function run_alone(case, runner, effort, outcome)
  local function at_end(world) outcome.outputs = outcomes.read_outputs(case, world) end
  local run = runner:follow(case, effort, { effort.steps }, at_end)
  outcome.status, outcome.reason = run.status, run.reason
end

---An output may use what the build left in a variable of the scene's file, or draw a random number. Other builds have
---changed both since, so the case is built once more, and given the state that it reached.
---@param case tumble.SweepRequest
---@param runner tumble.Runner
---@param world tumble.World
---@return table<string, number>?
local function outputs_of(case, runner, world)
  local fresh = method.world(case, runner)
  if not native.take_state(fresh, world) then
    input.refuse "the scene's build gave another world with the same params and seed"
  end
  return outcomes.read_outputs(case, fresh)
end

---Worlds that are stepped side by side.
---@class tumble.CaseBatch
---@field runner tumble.Runner
---@field effort tumble.Effort
---@field worlds tumble.World[]
---@field places table<tumble.World, integer> among the cases
---@field bodies integer

---@param batch tumble.CaseBatch loses the worlds that fail
---@param dt number
---@param steps integer
---@param found tumble.Ending[]
local function step(batch, dt, steps, found)
  local short = native.step_together(batch.worlds, dt, steps)
  if not next(short) then return end
  local going = {}
  for i, world in ipairs(batch.worlds) do
    local outcome = found[batch.places[world]]
    -- Stepped alone, the world raises the error that stopped it.
    local ok, failure = pcall(world.step, world, dt, short[i] or 0)
    if not ok then
      outcomes.guard(outcome, function()
        outcome.status, outcome.reason = method.failure(failure)
      end)
    end
    going[#going + 1] = ok and world or nil
  end
  batch.worlds = going
end

---@param batch tumble.CaseBatch
---@param cases tumble.SweepRequest[]
---@param found tumble.Ending[]
local function run_together(batch, cases, found)
  local done, total = 0, batch.effort.steps
  while done < total and #batch.worlds > 0 do
    if done > 0 then session.progress("%s, step %d of %d", batch.runner.label, done, total) end
    local steps = math.min(total - done, CALL_WORK // batch.bodies + 1)
    step(batch, cases[1].duration / total, steps, found)
    done = done + steps
  end
  for _, world in ipairs(#cases[1].outputs > 0 and batch.worlds or {}) do
    local place = batch.places[world]
    found[place].outputs = outcomes.guard(found[place], outputs_of, cases[place], batch.runner, world)
  end
end

---@param case tumble.SweepRequest
---@param outcome tumble.Ending
---@param batch tumble.CaseBatch
---@return tumble.World? world if it can join the batch; else it has been run
local function start(case, outcome, batch)
  local world = batch.runner.inside and not batch.effort.dt and method.world(case, batch.runner)
  local bodies = world and native.unscripted(world)
  if not world or not bodies then return run_alone(case, batch.runner, batch.effort, outcome) end
  batch.bodies = batch.bodies + bodies
  return world
end

---@param cases tumble.SweepRequest[]
---@param runner tumble.Runner
---@param effort tumble.Effort
---@return tumble.Ending[]
function outcomes.of(cases, runner, effort)
  local found, batch = {}, nil
  for i, case in ipairs(cases) do
    batch = batch or { runner = runner, effort = effort, worlds = {}, places = {}, bodies = 0 }
    found[i] = { status = "ok" }
    local world = outcomes.guard(found[i], start, case, found[i], batch)
    if world then
      batch.worlds[#batch.worlds + 1], batch.places[world] = world, i
    end
    if batch.bodies >= MOST_BODIES or i == #cases then
      run_together(batch, cases, found)
      batch = nil
    end
  end
  return found
end

return outcomes
