-- A few numbers that tell two problems apart, or two methods, whatever their names and files. They come from the motion
-- itself, so a comment or a line ending changes nothing, and each has a margin, since machines round differently.
local attempt = require "tumble.base.attempt"
local integration = require "tumble.measure.integration"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"
local samples = require "tumble.measure.samples"
local scene_traits = require "tumble.measure.traits"

local identity = {}

---@alias tumble.Fingerprint { value: number, margin: number }[]

local AGREEMENT = 1e-9
local PROBES = 16

---@param value any a number, a vector or a matrix
---@param salt number
---@return number sum of its entries with uneven weights of at most 1
local function weigh(value, salt)
  if type(value) == "number" then return math.sin(salt) * value end
  return weigh(value[1], salt * 3 + 1) + weigh(value[2], salt * 3 + 2) + weigh(value[3], salt * 3 + 3)
end

---@param numbers tumble.Fingerprint gets an entry for each quantity of the motion
---@param state tumble.State
---@param size tumble.Amounts
---@param error? tumble.Amounts
---@param agreement? number
local function add_state(numbers, state, size, error, agreement)
  local count, sums = #state.motion // measure.body_bytes, { 0.0, 0.0, 0.0, 0.0 }
  for i = 1, count do
    local b = measure.body(state, i)
    local turn = native.quat(b[7], b[8], b[9], b[10]):matrix()
    for k, value in ipairs { b, { b[4], b[5], b[6] }, turn, { b[11], b[12], b[13] } } do
      sums[k] = sums[k] + weigh(value, i)
    end
  end
  for k, quantity in ipairs(measure.motion) do
    local margin = (agreement or AGREEMENT) * math.max(size[quantity], math.abs(sums[k]))
      + 30 * (error and error[quantity] or 0)
    numbers[#numbers + 1] = { value = sums[k], margin = margin * math.sqrt(count) }
  end
end

---The bodies, and the true motion at its start, early on and at its end. Format 1 fixes these numbers.
---@param truth tumble.Truth
---@return tumble.Fingerprint
function identity.fingerprint(truth)
  local mass, inertia, trace, world = 0.0, 0.0, 0.0, truth:cursor()(0)
  for i, body in ipairs(world.bodies) do
    mass = mass + body.mass * (2 + math.sin(i))
    if not body.particle then
      inertia, trace = inertia + weigh(body.inertia, i), trace + body.inertia:trace()
    end
  end
  local numbers = {
    { value = #world.bodies, margin = 0 },
    { value = mass, margin = AGREEMENT * mass },
    { value = inertia, margin = AGREEMENT * trace },
    { value = truth.states[1].energy, margin = AGREEMENT * world:magnitudes() },
  }
  add_state(numbers, truth.states[1], truth.extent)
  -- An early state still shows the forces where chaos has left nothing of the last one.
  add_state(numbers, truth.states[truth.early], truth.extent, truth:error_between(truth.early, truth.early))
  add_state(numbers, truth.states[#truth.states], truth.extent, truth.floor)
  return numbers
end

---What the scene does to its first state at times all through the run, which chaos cannot hide. In between the bodies
---are held where they began, so that every tick fires and every force is asked.
---@param problem tumble.Request
---@param truth tumble.Truth
---@param numbers tumble.Fingerprint
local function add_probes(problem, truth, numbers)
  local world = method.world(problem, truth.traits.formula)
  local window = 2 ^ math.floor(math.log(math.min(truth.problem.duration, problem.duration / PROBES) / 64, 2))
  for _, share in ipairs(samples.uneven(PROBES)) do
    native.land(world, 0, 0, problem.duration * share - window)
    world:step(window, 0)
    local held = world:snapshot()
    world:step(window)
    add_state(numbers, measure.state(world), truth.extent)
    world:restore(held)
  end
end

---The true motion to the end of a run whose reference covers only the start, roughly.
---@param problem tumble.Request
---@param truth tumble.Truth
---@param numbers tumble.Fingerprint
local function add_rest(problem, truth, numbers)
  local times, traces = { 0, problem.duration * measure.golden, problem.duration }, {}
  for i, tolerance in ipairs { 1e-6, 1e-7 } do
    local settings = integration.adaptive(problem, "dop853", tolerance, truth.span, { max_attempts = 1e5 })
    traces[i] = integration.trace(problem, settings, times)
  end
  for k = 2, 3 do
    local found = traces[1] and traces[2]
    local error = found and integration.distance(traces[1], traces[2], 1, k) or measure.all(math.huge)
    add_state(numbers, found and traces[2].states[k] or truth.states[1], truth.extent, error)
  end
end

---Tells apart problems that differ only late in the run. Without ticks or forces of the user's, the start says it all.
---@param problem tumble.Request
---@param truth tumble.Truth of the whole duration or of its start
---@return tumble.Fingerprint
function identity.whole(problem, truth)
  local eventful = truth.tick or truth.traits.opaque
  local numbers = { { value = eventful and 1 or 0, margin = 0 } }
  if not eventful then return numbers end
  if truth.problem.duration < problem.duration and scene_traits.installed "dop853" then
    add_rest(problem, truth, numbers)
  end
  local count = #numbers
  -- A scene may fail in states that its true motion never has.
  return attempt(add_probes, problem, truth, numbers) and numbers or table.move(numbers, 1, count, 1, {})
end

---The first steps of a user's method, which tell two definitions of one name apart.
---@param problem tumble.Request
---@param runner tumble.Runner
---@param truth tumble.Truth
---@return tumble.Fingerprint? signature none for a method that its name defines
function identity.signature(problem, runner, truth)
  if runner.shipped or not runner.inside then return nil end
  local numbers = {}
  for _, parts in ipairs { 16, 512 } do
    local short = problems.with(problem, { duration = 2 * truth.problem.duration / parts })
    local agreement, state = 1e4 * measure.epsilon[runner.precision], nil
    attempt(runner.follow, runner, short, { steps = 2 }, { 2 }, function(world) state = measure.state(world) end)
    -- A step too long for the scene magnifies the rounding as much as it does the state.
    local moved = state and measure.relative(measure.errors(state, truth.states[1]), truth.span) or math.huge
    add_state(numbers, moved < math.huge and state or truth.states[1], truth.extent, nil, agreement * (1 + moved))
  end
  return numbers
end

---@param a? tumble.Fingerprint
---@param b? tumble.Fingerprint
---@return boolean same as far as can be told
function identity.same(a, b)
  if not a or not b then return true end
  for i = 1, math.min(#a, #b) do
    if math.abs(a[i].value - b[i].value) > a[i].margin + b[i].margin then return false end
  end
  return true
end

return identity
