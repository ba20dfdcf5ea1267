-- What `drift`, `stability` and `properties` share: when to sample a run, the round-off in what is read from it, and a
-- method that stands in for the true motion.
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local noise = require "tumble.measure.noise"
local scene_traits = require "tumble.measure.traits"

local long_run = {}

-- The reference of a stiff motion takes about this many times the steps that three digits need.
local STIFF_SURPLUS = 16

---Samples at uneven times, so as not to beat with the motion.
---@param steps integer
---@param count integer about how many
---@return table<integer, true> samples each as the number of steps before it
function long_run.uneven(steps, count)
  local wanted = { [0] = true, [steps] = true }
  for i = 1, count - 1 do
    wanted[math.floor((i + i * i * measure.golden % 1) / count * steps)] = true
  end
  return wanted
end

---@param wanted table<integer, true>
---@param steps integer
---@return integer[] samples ascending: those wanted, and the powers of two, which show the start at every scale of time
function long_run.samples(wanted, steps)
  local samples = {}
  for sample in pairs(wanted) do
    samples[#samples + 1] = sample
  end
  for k = 0, math.floor(math.log(steps, 2)) do
    if not wanted[1 << k] then samples[#samples + 1] = 1 << k end
  end
  table.sort(samples)
  return samples
end

---Reads lists of numbers from a run, and measures their round-off.
---@param problem tumble.Request
---@param runner tumble.Runner
---@param observe fun(problem: tumble.Request, runner: tumble.Runner): table<string, number[]>? nil if the run fails
---@return table<string, number[]>? lists
---@return table<string, number>? round_off the largest in each list; nil if a run failed
function long_run.with_noise(problem, runner, observe)
  local lists = observe(problem, runner)
  if not lists then return nil end
  local names, largest = {}, {}
  local function flattened(observed)
    local values = {}
    for _, name in ipairs(input.keys(observed or {})) do
      for _, value in ipairs(observed[name]) do
        table.insert(values, value)
        names[#values] = name
      end
    end
    return observed and values
  end
  local round_off = noise.of(problem, runner, function(...) return flattened(observe(...)) end, flattened(lists))
  for k, size in ipairs(round_off or {}) do
    measure.raise(largest, { [names[k]] = size })
  end
  return lists, round_off and largest
end

---@param truth tumble.Truth
---@return boolean
function long_run.has_events(truth) return (truth.summary.events or {})[1] ~= nil end

---A reference that keeps the phase for thousands of periods is costly, and in chaos there is none. To show what the
---true motion conserves and how far it ranges, the reference's method at a long fixed step is enough.
---@param problem tumble.Request
---@param start tumble.Truth of the start of the motion
---@return tumble.Runner surrogate
---@return number step at which it follows the motion to several digits
function long_run.surrogate(problem, start)
  local traits, summary = start.traits, start.summary
  if traits.exact then return traits.method, problem.duration end
  local stiff = summary.method == "radau5"
  local step = stiff and STIFF_SURPLUS * start.problem.duration / summary.steps
    or scene_traits.coarse_step(problem, traits) / 2
  -- Ticks would cut a longer step, and halving that would then change nothing.
  step = math.min(step, start.tick or math.huge)
  return method.runner { stiff and "radau5" or traits.formula.name, project = traits.project }, step
end

return long_run
