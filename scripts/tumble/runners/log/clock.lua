-- The times of a log. Printed as 0.017, 0.033 and 0.050, they would put an error of 3e-4 in the time into every state,
-- so times that are an even grid within their digits are read as that grid.
local EPSILON, FLOAT_EPSILON = 2 ^ -52, 2 ^ -23

---@class tumble.Clock
---@field frames integer how many times it has
---@field first number
---@field last number
---@field step number between two times; their mean, if they are uneven
---@field even boolean
---@field doubt number by how much a time may be off
---@field range number[] the steps that fit all times but the last
---@field increments number[] the steps that fit each two neighbouring times, if those are sums of floats
---@field half number half the spacing of the last time's printed digits
---@field first_half number and of the first's
---@field off_grid? true the last time is not on the grid, as when a run ends with a shorter step
local Clock = {}
Clock.__index = Clock

---The steps that fit all times so far: [1] to [2] within their digits, and [3] to [4] within the round-off of a sum.
---@param range number[]
---@param k integer
---@param time number
---@param half number half the spacing of its printed digits
function Clock:narrow(range, k, time, half)
  local span, summed = time - self.first, EPSILON * (k + 4) * (math.abs(time) + math.abs(self.first))
  local printed = summed + half + self.first_half
  local low, high = (span - printed) / k, (span + printed) / k
  local exact_low, exact_high = (span - summed) / k, (span + summed) / k
  if low > range[1] then range[1] = low end
  if high < range[2] then range[2] = high end
  if exact_low > range[3] then range[3] = exact_low end
  if exact_high < range[4] then range[4] = exact_high end
end

---@param time number
---@param half number
function Clock:add(time, half)
  if self.frames > 1 then self:narrow(self.range, self.frames - 1, self.last, self.half) end
  if self.frames == 0 then
    self.first, self.first_half = time, time == 0 and 0 or half
  else
    local range, rounding = self.increments, FLOAT_EPSILON * math.abs(time) + half + self.half
    range[1] = math.max(range[1], time - self.last - rounding)
    range[2] = math.min(range[2], time - self.last + rounding)
  end
  self.frames, self.last, self.half = self.frames + 1, time, half
end

---The number in a range that someone would most likely have typed: a short decimal, or a fraction such as 1/60.
---@param low number positive
---@param high number
---@return number
---@return number chance that a range of this width holds one so simple by luck
local function simplest(low, high)
  local best, chance = (low + high) / 2, 1
  for digits = 15, 0, -1 do
    local power = digits - math.floor(math.log(high, 10))
    local decimal = tonumber(("%.0fe%d"):format(math.floor((low + high) / 2 * 10 ^ power + 0.5), -power)) or 0
    if decimal >= low and decimal <= high then
      best, chance = decimal, (high - low) * 10 ^ power
    end
  end
  for above = 1, 10 do
    local below = math.floor(2 * above / (low + high) + 0.5)
    local luck = (high - low) * below * below
    if above / below >= low and above / below <= high and luck < chance then
      best, chance = above / below, luck
    end
  end
  return best, chance
end

---Digits nearly as coarse as the step could hide a missing row, unless the printed increments alternate many times.
---@param range number[]
---@return boolean even
function Clock:settle(range)
  local exact, steps = range[3] <= range[4] and range[3] > 0, self.frames - 1
  if not exact and not (range[1] <= range[2] and range[1] > 0) then return false end
  local low, high = range[exact and 3 or 1], range[exact and 4 or 2]
  local step, chance = simplest(low, high)
  local ticks = step / (2 * self.half)
  if not exact and ticks < 4 and steps * math.abs(ticks - math.floor(ticks + 0.5)) < 8 then return false end
  local start = math.floor(self.first / step + 0.5) * step
  local aligned = math.abs(start - self.first) <= (exact and 0 or self.first_half) + 4 * EPSILON * math.abs(start)
  self.step, self.first = step, aligned and start or self.first
  self.doubt = exact and 0 or (chance < 0.05 and 0 or (high - low) * steps) + (aligned and 0 or self.first_half)
  return true
end

---A float that gains a step at a time drifts off the grid, since its roundings all go one way between two powers of
---two. The states don't drift with it.
function Clock:settle_sum()
  local low, high = table.unpack(self.increments)
  if low > high or high - low > 1e-3 * low then return end
  self.even, self.step, self.doubt = true, simplest(low, high), 0
  self.last = self.first + (self.frames - 1) * self.step
end

---Ends the list of times.
---@param floats boolean whether each could be a number in single precision
function Clock:finish(floats)
  local steps, all = self.frames - 1, { table.unpack(self.range) }
  self.step, self.doubt = steps > 0 and (self.last - self.first) / steps or self.last, self.half
  if steps > 0 then self:narrow(all, steps, self.last, self.half) end
  -- One last short step must not pass for the rounding of a slightly shorter grid.
  local was_exact = steps > 2 and self.range[3] <= self.range[4]
  self.even = steps > 0 and not (was_exact and all[3] > all[4]) and self:settle(all)
  if self.even then
    self.last = self.first + steps * self.step
  elseif steps > 2 and self:settle(self.range) then
    self.even, self.off_grid = true, true
  elseif steps > 2 and floats then
    self:settle_sum()
  end
end

---@return tumble.Clock
return function()
  return setmetatable({ frames = 0, range = { 0, math.huge, 0, math.huge }, increments = { 0, math.huge } }, Clock)
end
