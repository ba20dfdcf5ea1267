-- The runner of an integrator: it builds the scene and steps it.
local copy = require "tumble.base.copy"
local input = require "tumble.base.input"
local methods = require "tumble.model.methods"
local native = require "tumble.native"
local paths = require "tumble.base.paths"
local scenes = require "tumble.model.scene"
local session = require "tumble.base.session"
local system = require "tumble.modules.system"

local method = {}

local CLOCK_TICK = 1e-6
local SHIPPED_FOLDER = system.realpath(paths.plugins)

---@param problem tumble.Request
---@param entrant tumble.Entrant an integrator
---@return tumble.World world on one thread, so that timings are fair
function method.world(problem, entrant)
  local world = scenes.build(problem.scene, entrant.spec, problem.params, problem.seed)
  if #native.pack_motion(world) == 0 then input.refuse "the scene's build added no body to the world" end
  if world.integrator ~= entrant.label then
    input.refuse("the scene's build set the integrator to '%s', but a study chooses that", world.integrator)
  end
  world.threads = 1
  return world
end

---@param run tumble.Run
---@param status tumble.Status
---@param reason string
---@return tumble.Run run
function method.fail(run, status, reason)
  run.status, run.reason, run.seconds, run.evaluations, run.error = status, reason, nil, nil, nil
  return run
end

---Tells a run's failure, which is a result, from a mistake in the scene or Ctrl-C, which is raised again.
---@param raised any
---@return tumble.Status status
---@return string reason
---@return tumble.Failure failure
function method.failure(raised)
  local status, failure = native.failure(raised)
  if not status or not failure or status == "interrupted" then error(raised, 0) end
  return status == "diverged" and "diverged" or "unsupported", failure.message or failure.text, failure
end

---@param self tumble.Runner
---@param problem tumble.Request
---@param effort tumble.Effort
---@param samples integer[]
---@param visit tumble.Visit
---@return tumble.Run run
---@return tumble.World world
local function follow(self, problem, effort, samples, visit)
  local entrant = { label = self.label, spec = effort.tolerance and copy(self.spec) or self.spec }
  if effort.tolerance then entrant.spec.tolerance = effort.tolerance end
  local world, steps = method.world(problem, entrant), effort.steps
  local dt, done = effort.dt or problem.duration / steps, 0
  local run = { dt = dt, steps = steps, tolerance = effort.tolerance, status = "ok", seconds = 0.0 }
  local own = native.own(world, "read", "read it")
  ---@param sample integer
  local function step_to(sample)
    local short = effort.dt and sample == steps and 1 or 0
    if effort.tolerance then return world:step(dt * (sample - done)) end
    world:step(dt, sample - done - short)
    if short > 0 then world:step(problem.duration - world.time) end
  end
  local ok, failure = pcall(world.step, world, dt, 0)
  local in_use = own.method
  for _, sample in ipairs(samples) do
    session.progress("%s, step %d of %d", self.label, done, steps)
    local used, started = os.clock(), system.clock()
    if ok and sample > done then
      ok, failure = pcall(step_to, sample)
    end
    -- The processor's clock leaves out the time that other programs took; the wall's resolves a short call.
    -- In a virtual machine the first may stand still for a while.
    local wall, spent = system.clock() - started, os.clock() - used
    local seconds = spent > 2 * CLOCK_TICK and math.min(wall, spent + CLOCK_TICK) or wall
    run.seconds, done = run.seconds + seconds, sample
    if own.method ~= in_use then input.refuse "a tick of the scene set the integrator, but a study chooses that" end
    if not ok then
      local status, reason = method.failure(failure)
      return method.fail(run, status, reason), world
    end
    if visit(world, sample) == false then
      return method.fail(run, "diverged", "the error is no longer finite"), world
    end
  end
  run.evaluations, run.mended = world.evaluations, world.mended or nil
  if effort.tolerance then
    run.steps, run.rejected = math.max(world.accepted_steps, 1), world.rejected_steps
    run.dt = problem.duration / run.steps
  end
  return run, world
end

---@param record tumble.Record of an integrator or a force
---@return boolean shipped whether it comes with tumble
function method.shipped(record)
  local folder = record.path and record.path:match "^(.*)/"
  return folder ~= nil and folder == SHIPPED_FOLDER
end

---@param record tumble.Record
---@return boolean adaptive whether it is a plugin that chooses its own steps for a tolerance
function method.adaptive(record)
  local names = {}
  for _, param in ipairs(record.path and record.params or {}) do
    names[param.name] = true
  end
  return names.tolerance and names.max_step or false
end

---@param given any an integrator, with its options
---@return tumble.Runner
function method.runner(given)
  local resolved = methods.resolve(given)
  local runner = resolved --[[@as tumble.Runner]]
  runner.follow, runner.inside, runner.formula_order = follow, true, resolved.record.tableau_order
  runner.iterates = resolved.record.time_stepping
  runner.shipped, runner.adaptive = method.shipped(resolved.record), method.adaptive(resolved.record)
  return runner
end

return method
