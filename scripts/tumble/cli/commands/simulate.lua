local entrants = require "tumble.runners.entrants"
local file = require "tumble.base.file"
local input = require "tumble.base.input"
local native = require "tumble.native"
local options = require "tumble.cli.options"
local problems = require "tumble.measure.problem"
local scenes = require "tumble.model.scene"
local spelling = require "tumble.base.spelling"
local stream = require "tumble.render.stream"
local trajectory = require "tumble.model.trajectory"

---@param args table
---@return tumble.Request
local function problem_of(args)
  local fields = options.scene(args) --[[@as table]]
  if args.method and #args.methods > 0 then options.wrong "give --method or --methods, not both" end
  if not (fields.duration or fields.scene.duration) then options.wrong "the scene has no duration: give --duration" end
  local default = args.method or (fields.scene.methods or {})[1] or "rk4_quat"
  fields.methods = options.methods(args) or { options.method(default) }
  return options.usage(problems.read, "simulate", fields, {}, function() return {} end)
end

---Another program can't hand its state over, and tells nothing of its reactions.
---@param runners tumble.Runner[]
---@param option string
local function refuse_simulators(runners, option)
  for _, runner in ipairs(runners) do
    if not runner.inside then
      options.wrong(("%s takes integrators, and '%s' is a simulator"):format(option, runner.name))
    end
  end
end

---@param texts string[] each TIME:METHOD
---@param duration number
---@return tumble.Swap[]
local function swaps_of(texts, duration)
  local swaps = {}
  for i, text in ipairs(texts) do
    local when, method = text:match "^([^:]*):(.+)$"
    if not when then options.wrong(("--swap takes TIME:METHOD, got '%s'"):format(text)) end
    local time = options.usage(spelling.number, "TIME in --swap", when)
    if time < 0 or time >= duration then
      options.wrong(("--swap %s is outside the run, which lasts from 0 to %s"):format(text, input.show(duration)))
    end
    for _, other in ipairs(swaps) do
      if other.time == time then options.wrong(("--swap has the time %s twice"):format(when)) end
    end
    swaps[i] = { time = time, method = options.method(method) }
    refuse_simulators({ options.usage(entrants.one, method) }, "--swap")
  end
  table.sort(swaps, function(a, b) return a.time < b.time end)
  return swaps
end

---@param args table
---@param problem tumble.Request
---@return tumble.Plan
local function plan_of(args, problem)
  local plan = {
    dt = args.dt or problem.scene.dt or options.wrong "the scene has no step size: give --dt",
    duration = problem.duration,
    every = options.usage(input.whole, "--every", args.every or 1, 1),
    swaps = swaps_of(args.swap, problem.duration),
  }
  options.usage(trajectory.steps, plan.duration, plan.dt)
  return plan
end

---Refuses a wrong --out before any work is done.
---@param paths string[]
---@return string[] streams the paths of text files
---@return string[] pages
local function destinations(paths)
  local streams, pages = {}, {}
  for _, path in ipairs(paths) do
    local extension = file.extension(path)
    options.usage(input.choice, "extension", extension, { "csv", "json", "html" })
    local _ <close>, problem = file.draft(path)
    if extension == "html" then problem = problem or select(2, require("tumble.render.replay").find()) end
    if problem then options.wrong(problem) end
    table.insert(extension == "html" and pages or streams, path)
  end
  return streams, pages
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param plan tumble.Plan
---@param outlet tumble.Outlet
---@return string? reason if it diverged
local function stream_integrator(problem, runner, plan, outlet)
  local world = scenes.build(problem.scene, runner.spec, problem.params, problem.seed)
  if #world.bodies == 0 then input.refuse "the scene's build added no body to the world" end
  if outlet.of == "joints" and #world.joints == 0 then input.refuse "--joints needs a scene with joints" end
  local ok, failure = pcall(function()
    world:step(plan.dt, 0) -- projects the velocities onto the constraints, before the first row
    trajectory.run(world, plan, outlet:observer(world))
  end)
  if ok then return nil end
  if native.failure(failure) ~= "diverged" then error(failure, 0) end
  return tostring(failure)
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param plan tumble.Plan
---@param outlet tumble.Outlet
---@return string? reason if it diverged
local function stream_simulator(problem, runner, plan, outlet)
  local steps, observe = trajectory.steps(plan.duration, plan.dt), nil
  if not problems.is_whole(plan.duration / plan.dt) then
    input.warn("%s takes equal steps, so its step is %.9g", runner.label, plan.duration / steps)
  end
  local samples = trajectory.samples(steps, math.min(plan.every, steps))
  table.insert(samples, 1, 0)
  local run = runner:follow(problem, { steps = steps }, samples, function(world)
    observe = observe or outlet:observer(world)
    observe()
  end)
  if run.status == "ok" then return nil end
  if run.status ~= "diverged" then input.refuse("%s: %s", runner.label, run.reason) end
  return ("%s: %s"):format(runner.label, run.reason)
end

---Streams each method's trajectory in turn. One that diverges keeps its rows up to there.
---@param problem tumble.Request
---@param plan tumble.Plan
---@param outlet tumble.Outlet
---@return "ok"|"diverged"
local function stream_all(problem, plan, outlet)
  local status = "ok"
  for _, runner in ipairs(problem.methods) do
    local reason = (runner.inside and stream_integrator or stream_simulator)(problem, runner, plan, outlet)
    if reason then
      io.stdout:flush()
      io.stderr:write("tumble: ", reason, "\n")
      status = "diverged"
    end
  end
  if status == "diverged" then
    io.stderr:write "tumble: `tumble stability` finds how long each method's step may be\n"
  end
  return status
end

---@type tumble.Command
return {
  description = "Run a scene and write its trajectory as it goes, a row for each body at each time.\n"
    .. "By default: the scene's first method, or else rk4_quat, at the scene's step.\n"
    .. "With --out, nothing is printed unless --format asks for it.",
  examples = {
    "tumble simulate t_handle --every 100",
    "tumble simulate double_pendulum --joints --out angles.csv",
    "tumble simulate tumbler --method euler_matrix --swap 5:rk4_quat --out path.csv",
    "tumble simulate tumbler --methods euler_matrix,euler_quat,rk4_quat --out replay.html",
  },
  configure = function(parser)
    options.value(parser, "--method", "M", "The method, NAME or NAME:OPTION=VALUE.")
    options.add(parser, "methods")
    options.value(parser, "--dt", "H", "The step size, such as 0.01 or 1/60.", spelling.positive)
    options.value(parser, "--every", "N", "Write every Nth step, and the last (default: 1).", spelling.whole)
    parser:option("--swap", "Change to another method at that time; repeatable."):argname("TIME:METHOD"):count "*"
    parser:flag("--joints", "Write a row for each joint instead: its value, rate, effort, gap, reaction and events.")
    options.add(parser, "scene", "plugin", "format")
    parser:option("--out", "Save as .csv or .json, or as a 3D replay in .html; repeatable."):argname("FILE"):count "*"
  end,
  run = function(args)
    local problem = problem_of(args)
    local plan = plan_of(args, problem)
    local streams, pages = destinations(args.out)
    local format, status = args.format or #args.out == 0 and "table" or nil, "ok"
    if args.joints or #plan.swaps > 0 then
      refuse_simulators(problem.methods, args.joints and "--joints" or "--swap")
    end
    require("tumble.modules.alarm").catch_termination() -- so that no draft is left behind
    if #pages > 0 then
      local page = require("tumble.render.replay").page(problem, plan, args.command_line)
      for _, path in ipairs(pages) do
        file.save(path, page)
      end
    end
    if format or #streams > 0 then
      local outlet <close> = stream.outlet(args.joints and "joints" or "bodies")
      local facts =
        { scene = problem.scene.name or "scene", dt = plan.dt, duration = plan.duration, command = args.command_line }
      outlet:open(streams, format, facts)
      status = stream_all(problem, plan, outlet)
      outlet:finish(status)
    end
    return status == "ok" and 0 or 1
  end,
}
