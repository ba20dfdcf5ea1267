-- How often a motion repeats within a run. An error that is bounded swings with the motion, so it can be told from a
-- drift only once the motion has repeated.
local native = require "tumble.native"
local trend = require "tumble.studies.drift.trend"

local recurrence = {}

local ZERO = native.vec(0, 0, 0)

---@class tumble.Velocities
---@field times number[]
---@field linear tumble.Vec[][] a series for each body
---@field angular tumble.Vec[][]

---@return tumble.Velocities
function recurrence.new() return { times = {}, linear = {}, angular = {} } end

---@param motion tumble.Velocities
---@param world tumble.World
---@param time number
function recurrence.add(motion, world, time)
  table.insert(motion.times, time)
  for i, body in ipairs(world.bodies) do
    motion.linear[i], motion.angular[i] = motion.linear[i] or {}, motion.angular[i] or {}
    table.insert(motion.linear[i], body.velocity)
    table.insert(motion.angular[i], body.body_rates)
  end
end

---A steady acceleration has no period, so the line that fits the series is taken out.
---@param series tumble.Vec[] at about even times
---@param times number[]
---@return tumble.Vec[] residuals none if they are only the series' round-off
local function detrended(series, times)
  local mean_time, mean, variance, covariance = 0, ZERO, 0, ZERO
  for i, time in ipairs(times) do
    mean_time = mean_time + time / #times
    mean = mean + (series[i] - series[1]) / #times
  end
  for i, time in ipairs(times) do
    variance = variance + (time - mean_time) ^ 2
    covariance = covariance + (time - mean_time) * (series[i] - series[1])
  end
  local residuals, largest, size = {}, 0, 0
  for i, time in ipairs(times) do
    residuals[i] = series[i] - series[1] - mean - (time - mean_time) / variance * covariance
    largest = math.max(largest, residuals[i]:norm())
    size = math.max(size, series[i]:norm())
  end
  return largest > 2 ^ -40 * size and residuals or {}
end

---@param all tumble.Vec[][] residuals
---@param parts integer
---@return boolean alike whether at most a third of their variance lies between so many parts of the run
local function alike(all, parts)
  local between, whole = 0, 0
  for _, residuals in ipairs(all) do
    for part = 1, parts do
      local first, last, sum = (part - 1) * #residuals // parts + 1, part * #residuals // parts, ZERO
      for i = first, last do
        sum = sum + residuals[i]
        whole = whole + residuals[i]:dot(residuals[i])
      end
      between = between + sum:dot(sum) / math.max(last - first + 1, 1)
    end
  end
  return between <= whole / 3
end

---@param motion tumble.Velocities
---@return integer repeats the motion goes through its range in each of so many parts of the run
function recurrence.repeats(motion)
  local repeats, times = trend.windows, motion.times
  for _, bodies in ipairs { motion.linear, motion.angular } do
    local all = {}
    for _, series in ipairs(bodies) do
      all[#all + 1] = #series == #times and detrended(series, times) or nil
    end
    while repeats > 2 and not alike(all, repeats) do
      repeats = repeats // 2
    end
  end
  return repeats
end

return recurrence
