local input = require "tumble.base.input"
local jansson = require "tumble.modules.json"
local options = require "tumble.cli.options"
local problems = require "tumble.runners.simulator.problem"
local script = require "tumble.runners.simulator.script"
local scenes = require "tumble.model.scene"
local spelling = require "tumble.base.spelling"
local trajectory = require "tumble.model.trajectory"

local MOST_STEPS, MOST_REPORTS = 1e12, 1e6

---@type tumble.Command
return {
  description = "Print a scene as the JSON object that a simulator reads. The step is fitted to the duration.",
  examples = { "tumble export heavy_top", "tumble export tumbler --dt 0.01 --every 100 | python3 mine/mine.py" },
  configure = function(parser)
    options.value(parser, "--dt", "H", "The step size, such as 0.01 or 1/60.", spelling.positive)
    options.value(parser, "--every", "N", "Ask for every Nth step as well as the last.", spelling.whole)
    options.add(parser, "scene", "plugin")
  end,
  run = function(args)
    local fields = options.scene(args)
    local duration = fields.duration
      or fields.scene.duration
      or options.wrong "the scene has no duration: give --duration"
    local dt = args.dt or fields.scene.dt or options.wrong "the scene has no step size: give --dt"
    if duration / dt > MOST_STEPS then options.wrong "that is more than the 10^12 steps that a run may take" end
    local steps = math.max(1, math.floor(duration / dt + 0.5))
    local every = math.min(options.usage(input.whole, "--every", args.every or steps, 1), steps)
    if steps / every > MOST_REPORTS then
      options.wrong "that is more than 10^6 steps to report: give a larger --every"
    end
    local world = scenes.build(fields.scene, nil, fields.params, fields.seed)
    if script.is_in(world) then
      input.refuse "cannot export: the scene has ticks or forces in Lua, which need a study to run them"
    end
    local asked, why = problems.of(world)
    if not asked then return input.refuse("cannot export: %s", why) end
    asked.dt, asked.steps, asked.report, asked.options = duration / steps, steps, trajectory.samples(steps, every), {}
    options.print(jansson.encode(asked, true) .. "\n")
  end,
}
