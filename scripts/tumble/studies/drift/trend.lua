-- What a quantity that should be constant does over a long run. Its samples are cut into windows, and the verdict comes
-- from how those differ: a bounded error is the same in each. docs/drift.md gives the reasoning.
local slope = require "tumble.measure.slope"

local trend = {}

---@alias tumble.Trend "round-off"|"bounded"|"drifting"|"unclear"|"not conserved"

---All that a verdict rests on, in the units of the changes.
---@class tumble.Evidence
---@field least number[] in each window
---@field greatest number[]
---@field mean number[]
---@field spread number[] the standard deviation
---@field fine? number[] the standard deviation within the windows' quarters and sixteenths, given samples enough
---@field last number the change at the end
---@field round_off number how much of a change is put down to rounding
---@field sudden? boolean it left the start in far less time than lies between two samples

trend.windows, trend.too_short = 16, "the run is too short"

local WINDOWS = trend.windows
local FEWEST_SAMPLES, TINY = 100, 1e-300
-- Samples miss the very top of a swing, so its edges aren't known to better than this share of its width.
-- A window's mean is less sure still, since it holds a part of a swing besides the whole ones.
local RESOLUTION = { least = 1e-3, greatest = 1e-3, mean = 0.05 }

---@param values number[]
---@param part integer
---@param parts integer
---@return number mean of that part of the values
---@return number spread
---@return number least
---@return number greatest
local function statistics(values, part, parts)
  local first, last = (part - 1) * #values // parts + 1, part * #values // parts
  local least, greatest, mean = math.huge, -math.huge, 0.0
  for i = first, last do
    local value = values[i]
    mean = mean + value / (last - first + 1)
    if value < least then least = value end
    if value > greatest then greatest = value end
  end
  -- In units of the width, since a run that blows up has changes whose squares overflow.
  local width, squares = greatest / 2 - least / 2, 0.0
  if width == 0 then return least, 0.0, least, greatest end
  for i = first, last do
    local deviation = (values[i] - mean) / width
    squares = squares + deviation * deviation
  end
  return math.min(math.max(mean, least), greatest), width * math.sqrt(squares / (last - first + 1)), least, greatest
end

---@param values number[]
---@return number rms the root mean square
local function rms(values)
  local largest, squares = math.max(table.unpack(values)), 0.0
  for _, value in ipairs(largest > 0 and values or {}) do
    squares = squares + (value / largest) ^ 2
  end
  return largest * math.sqrt(squares / #values)
end

---@param changes number[] from the start, at about even times
---@param round_off number
---@return tumble.Evidence evidence in one window, if the samples are too few to show a trend
function trend.digest(changes, round_off)
  local made = { least = {}, greatest = {}, mean = {}, spread = {}, last = changes[#changes], round_off = round_off }
  local windows = #changes < FEWEST_SAMPLES and 1 or WINDOWS
  for j = 1, windows do
    made.mean[j], made.spread[j], made.least[j], made.greatest[j] = statistics(changes, j, windows)
  end
  if #changes >= 4 * WINDOWS ^ 2 then
    made.fine = {}
    for k, parts in ipairs { 4 * WINDOWS, 16 * WINDOWS } do
      local spreads = {}
      for j = 1, parts do
        spreads[j] = select(2, statistics(changes, j, parts))
      end
      made.fine[k] = rms(spreads)
    end
  end
  return made
end

---@param evidence tumble.Evidence
---@param first? integer window; all of them by default
---@param last? integer
---@return number least
---@return number greatest
function trend.band(evidence, first, last)
  return math.min(table.unpack(evidence.least, first, last)), math.max(table.unpack(evidence.greatest, first, last))
end

---@param evidence tumble.Evidence
---@param last? integer window; the final one by default
---@return number largest size of the change up to there
function trend.peak(evidence, last)
  local least, greatest = trend.band(evidence, 1, last)
  return math.max(-least, greatest)
end

---@param evidence tumble.Evidence
---@param parts integer that divides the windows
---@return { least: number[], greatest: number[], mean: number[], spread: number[] } longer windows
local function joined(evidence, parts)
  local made, each = { least = {}, greatest = {}, mean = {}, spread = {} }, WINDOWS // parts
  for j = 1, parts do
    local mean, between = statistics(evidence.mean, j, parts)
    local within = rms { table.unpack(evidence.spread, (j - 1) * each + 1, j * each) }
    made.mean[j], made.spread[j] = mean, rms { between, within } * math.sqrt(2)
    made.least[j], made.greatest[j] = trend.band(evidence, (j - 1) * each + 1, j * each)
  end
  return made
end

---@param evidence tumble.Evidence
---@param parts integer
---@return number share of the variance that lies between so many parts of the run, and not within them
local function slow_share(evidence, parts)
  return 1 - (rms(joined(evidence, parts).spread) / joined(evidence, 1).spread[1]) ^ 2
end

---@param early number
---@param late number
---@param times number by which the time has grown between them
---@return number exponent
local function exponent(early, late, times) return math.log(late, times) - math.log(math.max(early, TINY), times) end

---Neighbouring windows are not independent, so the slope must stand clear of zero by twice its interval.
---@param values number[] one for each part of the run
---@return number rise of the line that fits them, from one end of the run to the other; 0 if it could be chance
local function rise(values)
  local points = {}
  for j, value in ipairs(values) do
    points[j] = { x = j / #values, y = value }
  end
  local line = slope.fit(points)
  return math.abs(line.slope) > line.high - line.low and line.slope or 0
end

---How far the edges of the swing move during the run. Of a change that doesn't swing, that is nearly all of it.
---@param evidence tumble.Evidence
---@return number
function trend.movement(evidence)
  if #evidence.mean < WINDOWS then return trend.peak(evidence) end
  local eighths, moved = joined(evidence, 8), 0
  for _, edge in ipairs { eighths.least, eighths.greatest } do
    moved = math.max(moved, math.max(table.unpack(edge)) - math.min(table.unpack(edge)))
  end
  return moved
end

---A random walk is alike at every scale: over 4 times as long it spreads twice as far.
---@param evidence tumble.Evidence
---@return number? exponent of its spread with time, if it is one
function trend.walk(evidence)
  if #evidence.mean < WINDOWS then return nil end
  local fine, within = evidence.fine, rms(evidence.spread)
  local across = exponent(within, joined(evidence, 1).spread[1], WINDOWS)
  -- The longer the parts, the fewer there are, and the more an exponent scatters.
  local alike = math.abs(across - 0.5) < 0.35
    and (
      not fine
      or math.abs(exponent(fine[2], fine[1], 4) - 0.5) < 0.12 and math.abs(exponent(fine[1], within, 4) - 0.5) < 0.25
    )
  -- One leap spreads in the same way, but all within one window.
  local even = math.min(table.unpack(evidence.spread)) > within / 5
  -- So may a drift under a swing, but its means take equal strides. Those of a walk scatter by twice the spread.
  local strides = {}
  for j = 2, WINDOWS do
    strides[j - 1] = evidence.mean[j] - evidence.mean[j - 1]
  end
  local erratic = select(2, statistics(strides, 1, 1)) > 0.75 * within
  if not (alike and even and erratic) then return nil end
  return fine and exponent(fine[2], rms(joined(evidence, 4).spread), 64) or across
end

---@param evidence tumble.Evidence
---@param repeats integer
---@return boolean grows beyond anything that a swing with the motion would explain
local function grows(evidence, repeats)
  local eighths = joined(evidence, 8)
  local swing = statistics(eighths.greatest, 1, 1) - statistics(eighths.least, 1, 1)
  local early = trend.peak(evidence, WINDOWS // 4)
  local moves = slow_share(evidence, repeats) > 0.7 or math.abs(rise(eighths.mean)) > swing / 3
  local widens = math.max(rise(eighths.greatest), -rise(eighths.least)) > 2 * early
  local leaps = math.abs(evidence.last) > 10 * trend.peak(evidence, WINDOWS // 2)
  -- A slow swing moves too, but has been as far by half time.
  local further = trend.peak(evidence) > 1.1 * trend.peak(evidence, WINDOWS // 2)
  return moves and further or widens or leaps
end

---@param evidence tumble.Evidence
---@return boolean away whether the second half keeps further from the start than its own width
local function stays_away(evidence)
  local least, greatest = trend.band(evidence, WINDOWS // 2 + 1, WINDOWS)
  return math.max(least, -greatest) > math.max(greatest - least, evidence.round_off)
end

---@param evidence tumble.Evidence
---@param repeats integer
---@return boolean steady whether all parts of the run look alike
local function steady(evidence, repeats)
  local parts, least, greatest = joined(evidence, math.max(repeats, 8)), trend.band(evidence)
  for line, resolution in pairs(RESOLUTION) do
    if math.abs(rise(parts[line])) > resolution * (greatest - least) then return false end
  end
  return slow_share(evidence, WINDOWS) < 0.3
end

---A swing adds the same to the change at any time, which lowers the exponent of its peak but not that of its edges.
---@param evidence tumble.Evidence
---@return number exponent by the edges' movement since the first window
local function growth_of_edges(evidence)
  local early, late = evidence.round_off, 0
  for j = 2, WINDOWS do
    local moved =
      math.max(math.abs(evidence.least[j] - evidence.least[1]), math.abs(evidence.greatest[j] - evidence.greatest[1]))
    early, late = j <= WINDOWS // 4 and math.max(early, moved) or early, math.max(late, moved)
  end
  return exponent(early, late, (WINDOWS - 1) / (WINDOWS // 4 - 1))
end

---@param evidence tumble.Evidence
---@param repeats integer the motion goes through its range in each of so many parts of the run: 2, 4, 8 or 16
---@return tumble.Trend
---@return number? growth the p of t^p
---@return string? why it is unclear
function trend.judge(evidence, repeats)
  local peak = trend.peak(evidence)
  if peak <= evidence.round_off then return "round-off" end
  if #evidence.mean < WINDOWS then return "unclear", nil, trend.too_short end
  local early, wandering = trend.peak(evidence, WINDOWS // 4), trend.walk(evidence)
  local growth = exponent(math.max(early, evidence.round_off), peak, 4)
  if trend.movement(evidence) <= evidence.round_off then return "bounded", growth end
  local away = stays_away(evidence)
  -- A part of one swing looks like any growth at all, so only a motion that has repeated can show a drift.
  if repeats >= 4 then
    if wandering and evidence.fine and repeats == WINDOWS then return "drifting", wandering end
    if grows(evidence, repeats) then return "drifting", wandering or math.max(growth, growth_of_edges(evidence)) end
    if away and not evidence.sudden then return "drifting", wandering or growth end
    if away then return "unclear", nil, "it leaves at once, and may come back between two samples" end
  end
  if steady(evidence, repeats) and not away then return "bounded", growth end
  return "unclear", nil, trend.too_short
end

return trend
