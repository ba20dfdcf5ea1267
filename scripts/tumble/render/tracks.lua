-- The tracks of a replay: a runner at some effort, or a method that is swapped on the way.
local method = require "tumble.runners.method"
local methods = require "tumble.model.methods"
local problems = require "tumble.measure.problem"
local trajectory = require "tumble.model.trajectory"
local with = require("tumble.render.document").with
local words = require "tumble.measure.words"

local tracks = {}

local ADAPTIVE_FRAMES = 64

---@param status tumble.Status
---@param reason? string
---@param time number of the last frame
---@return string? why a run ended early
local function ending(status, reason, time)
  if status == "diverged" then return "diverged after t = " .. words.short(time) end
  return status ~= "ok" and ("%s: %s"):format(status == "unsupported" and "can't run this scene" or status, reason)
    or nil
end

---@param dt number
---@param duration number
---@return string sentence
function tracks.pace(dt, duration)
  return ("Each method takes steps of %s, up to t = %s."):format(words.short(dt), words.short(duration))
end

---@param problem tumble.Request
---@param dt number
---@param tolerance? number in place of the step
---@return tumble.Effort effort of exactly this step, but for a shorter last one
function tracks.effort(problem, dt, tolerance)
  if tolerance then return { steps = ADAPTIVE_FRAMES, tolerance = tolerance } end
  if problems.is_whole(problem.duration / dt) then return { steps = problems.steps(problem, dt) } end
  return { steps = trajectory.steps(problem.duration, dt), dt = dt }
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param effort tumble.Effort
---@param note? string
---@return tumble.ReplayTrack
function tracks.of_runner(problem, runner, effort, note)
  -- An outside program takes equal steps.
  if effort.dt and not runner.inside then
    effort, note = { steps = effort.steps }, "step " .. words.short(problem.duration / effort.steps)
  end
  local function follow(frames, visit)
    local samples, time = {}, 0
    for sample = 0, effort.steps - 1, math.ceil(effort.steps / frames) do
      samples[#samples + 1] = sample
    end
    samples[#samples + 1] = effort.steps
    -- To land on every frame would shorten the steps that a method chooses, so then each frame has a run of its own.
    for _, last in ipairs(effort.tolerance and samples or { effort.steps }) do
      local run = runner:follow(problem, effort, effort.tolerance and { last } or samples, function(world, sample)
        time = problems.time(problem, effort, sample)
        visit(world, time)
      end)
      if run.status ~= "ok" then return ending(run.status, run.reason, time) end
    end
  end
  return { label = runner.label, note = note, follow = follow }
end

---What `simulate` replays.
---@param problem tumble.Request
---@param plan tumble.Plan
---@return tumble.ReplayTrack[] tracks
---@return string[] notes
function tracks.of_plan(problem, plan)
  local list, notes, later = {}, { tracks.pace(plan.dt, plan.duration) }, ""
  for i, swap in ipairs(plan.swaps or {}) do
    local label = methods.resolve(swap.method).label
    notes[i + 1], later = ("At t = %s, %s takes over."):format(words.short(swap.time), label), later .. " → " .. label
  end
  local effort = tracks.effort(problem, plan.dt)
  for i, runner in ipairs(problem.methods) do
    local function follow(frames, visit)
      local world, sample = method.world(problem, runner), 0
      local every = math.max(plan.every, math.ceil(effort.steps / frames))
      local ok, failure = pcall(trajectory.run, world, with(plan, { every = every }), function()
        visit(world, problems.time(problem, effort, sample))
        sample = math.min(sample + every, effort.steps)
      end)
      if ok then return nil end
      local status, reason = method.failure(failure)
      return ending(status, reason, world.time)
    end
    list[i] = runner.inside and { label = runner.label .. later, follow = follow }
      or tracks.of_runner(problem, runner, effort)
  end
  return list, notes
end

return tracks
