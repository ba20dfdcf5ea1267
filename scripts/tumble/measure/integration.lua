-- Ways of following the true motion to any time: exactly, at a fixed step, or to a tolerance.
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local session = require "tumble.base.session"

local integration = {}

---@type tumble.Failure
integration.too_slow = { code = "out_of_time", text = "it would take more than max_seconds" }

local MOST_EVENTS = 1000

---How to integrate.
---@class tumble.Settings
---@field runner tumble.Runner
---@field step? number the longest step of a method that doesn't choose its own
---@field most_steps? number[] that a trace with a tolerance may have taken at each of its times
---@field exact? true each state is one step from the start

---One run with some settings.
---@class tumble.Trace
---@field settings tumble.Settings
---@field states tumble.State[]
---@field magnitudes tumble.Amounts[] of energy and angular momentum, at each state
---@field world tumble.World at the end
---@field cursor fun(time: number): tumble.World that moves it on
---@field events tumble.Event[] the first that it met
---@field seconds number

---A spin that turns a body by less than a radian gets the scale of one that does. The rounding of the loads doesn't
---shrink with it, and a controller that chased that would crawl.
---@param problem tumble.Request
---@param name string
---@param tolerance number
---@param span tumble.Amounts the sizes that the tolerance is a share of
---@param spec table other options of the method, to which these are added
---@return tumble.Settings
function integration.adaptive(problem, name, tolerance, span, spec)
  spec[1], spec.label, spec.tolerance = name, name, tolerance
  spec.position_scale, spec.velocity_scale = span.position, span.velocity
  spec.rates_scale = math.max(span.angular_velocity, 1 / problem.duration)
  return { runner = method.runner(spec) }
end

---@param problem tumble.Request
---@param settings tumble.Settings
---@return fun(time: number): tumble.World cursor takes times that never go back
function integration.cursor(problem, settings)
  local world = method.world(problem, settings.runner)
  local start, own = settings.exact and world:snapshot(), native.own(world, "read", "read it")
  world:step(problem.duration, 0)
  local in_use = own.method
  return function(time)
    session.progress("the reference, at t = %.3g of %.3g", time, problem.duration)
    if start then world:restore(start) end
    local span = time - world.time
    local steps = settings.step and math.ceil(span / settings.step) or 1
    if span > 0 then world:step(span / steps, steps) end
    if own.method ~= in_use then input.refuse "a tick of the scene set the integrator, but a study chooses that" end
    return world
  end
end

---@param problem tumble.Request
---@param settings tumble.Settings
---@param times number[] ascending from 0
---@return tumble.Trace? trace nil if the run failed, or passed the problem's max_seconds
---@return tumble.Failure? failure
function integration.trace(problem, settings, times)
  local cursor, started = integration.cursor(problem, settings), os.clock()
  local trace = { settings = settings, cursor = cursor, states = {}, magnitudes = {}, events = {} }
  for i, time in ipairs(times) do
    local ok, world = pcall(cursor, time)
    if not ok then return nil, select(3, method.failure(world)) end
    local energy, angular_momentum = world:magnitudes()
    if not measure.finite { energy = energy, angular_momentum = angular_momentum } then
      if time > 0 then return nil, { code = "diverged", text = "the state is no longer finite" } end
      input.refuse "the scene's energy is not finite at the start; is a body at the very centre of an attraction?"
    end
    trace.states[i] = measure.state(world)
    trace.magnitudes[i] = { energy = energy, angular_momentum = angular_momentum }
    local events = #trace.events < MOST_EVENTS and world.events or {}
    table.move(events, 1, math.min(#events, MOST_EVENTS), 1, trace.events)
    trace.world, trace.seconds = world, os.clock() - started
    if trace.seconds > (problem.max_seconds or math.huge) then return nil, integration.too_slow end
    if settings.most_steps and world.accepted_steps > settings.most_steps[i] then
      return nil,
        { code = "exhausted", text = "the steps became too short, as they do at a singular pose or in round-off" }
    end
  end
  return trace
end

---@param a tumble.Trace|tumble.Candidate
---@param b tumble.Trace at the same times
---@param first? integer
---@param last? integer
---@return tumble.Amounts largest distance between their states
function integration.distance(a, b, first, last)
  local largest = {}
  for i = first or 1, last or #a.states do
    measure.raise(largest, measure.errors(a.states[i], b.states[i]))
  end
  return largest
end

return integration
