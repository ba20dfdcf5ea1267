-- When to sample a run, so that no period and no brief event hides its largest error.
local input = require "tumble.base.input"
local integration = require "tumble.measure.integration"
local measure = require "tumble.measure.state"

local samples = {}

---How many samples find the largest error over the path, and how many show whether a run has lost the motion.
samples.most, samples.few = 384, 12

-- Brief events get up to this many more samples in each of so many rounds.
local EXTRA, ROUNDS = 256, 3

---Shares of the duration with no common period. Even ones could all fall on the zeros of an oscillation.
---@param count integer
---@param crowded? boolean toward both ends, where an error that grows or fades has a steep peak; any other is flat
---@return number[] shares ascending, to 1
function samples.uneven(count, crowded)
  local shares = {}
  for i = 1, count - 1 do
    local u = (i - 0.5 + i * measure.golden % 1) / count
    shares[i] = crowded and (1 - math.cos(math.pi * u)) / 2 or u
  end
  shares[count] = 1
  return shares
end

---Adds samples where the reference takes many more steps than elsewhere: something brief happens there.
---@param truth tumble.Truth
---@param shares number[]
---@return number[]
local function with_events(truth, shares)
  local problem = truth.problem
  for _ = 1, ROUNDS do
    local cursor, works, done = integration.cursor(problem, truth.solution.trace.settings), {}, 0
    for i, share in ipairs(shares) do
      local evaluations = cursor(share * problem.duration).evaluations
      works[i], done = evaluations - done, evaluations
    end
    local excess, total, denser = {}, 0, {}
    for i, work in ipairs(works) do
      -- A landing costs a step or two wherever it is.
      excess[i] = math.max(work - 36 - 2 * done * (shares[i] - (shares[i - 1] or 0)), 0)
      total = total + excess[i]
    end
    if total == 0 then break end
    for i, share in ipairs(shares) do
      local from, count = shares[i - 1] or 0, math.ceil(excess[i] / math.max(12, total / EXTRA))
      for _, part in ipairs(samples.uneven(count + 1)) do
        denser[#denser + 1] = part == 1 and share or from + part * (share - from)
      end
    end
    shares = denser
  end
  return shares
end

---@param shares number[]
---@param steps integer
---@param fewest number
---@return integer[] samples on a grid of at least `fewest` parts that runs of half and twice the steps share
local function on_grid(shares, steps, fewest)
  local parts, wanted = steps, {}
  while parts % 2 == 0 and parts / 2 >= fewest do
    parts = parts // 2
  end
  for _, share in ipairs(shares) do
    wanted[math.ceil(share * parts) * (steps // parts)] = true
  end
  return input.keys(wanted)
end

---@param steps integer
---@param count? integer
---@return integer[] samples a few, the last step among them
function samples.sparse(steps, count)
  count = count or samples.few
  return on_grid(samples.uneven(count), steps, 4 * count)
end

---@param list integer[] ascending
---@param more integer[] in any order; those that the run doesn't have are left out
---@return integer[] samples of both
function samples.with(list, more)
  local wanted = {}
  for _, sample in ipairs(table.move(list, 1, #list, #more + 1, more)) do
    wanted[sample] = sample >= 1 and sample <= list[#list] or nil
  end
  return input.keys(wanted)
end

---@param steps integer
---@param truth tumble.Truth
---@return integer[] samples just after the first impacts, where a method that steps through them is deepest in
function samples.after_jumps(steps, truth)
  local list = {}
  for i = 1, math.min(#truth.jumps, samples.few) do
    local first = math.ceil(truth.jumps[i] / truth.problem.duration * steps)
    table.move({ first, first + 1, first + 2 }, 1, 3, #list + 1, list)
  end
  return list
end

---@param steps integer
---@param truth tumble.Truth
---@return integer[] samples enough to find the largest error over the path
function samples.dense(steps, truth)
  local solution = truth.solution
  if steps <= samples.most then
    local every = {}
    for i = 1, steps do
      every[i] = i
    end
    return every
  end
  if not solution.shares then
    local shares = samples.uneven(samples.most, true)
    solution.shares = (solution.even or solution.trace.settings.step) and shares or with_events(truth, shares)
  end
  local radians = solution.even and truth.summary.rate and truth.summary.rate * truth.problem.duration or math.huge
  return on_grid(solution.shares, steps, math.max(8 * samples.most, 32 * radians))
end

return samples
