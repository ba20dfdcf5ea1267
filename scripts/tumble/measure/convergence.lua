-- How errors fall with the step: the line through the finest runs of one quantity, and the limit that runs approach.
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local noise = require "tumble.measure.noise"
local slope = require "tumble.measure.slope"

local convergence = {}

-- A line takes three runs or more, until the longest step is this many times the shortest.
local RANGE = 3.5

---@class tumble.Line: tumble.Slope
---@field points tumble.Point[] those fitted
---@field finest? tumble.Slope through the fewest points that make a line; nil if there aren't so many
---@field least number the slope that the errors can be said to fall at
---@field heading? number where the slope is heading, if a finer run could tell more

---@param points tumble.Point[]
---@param first integer
---@param last? integer
---@return tumble.Point[]
local function part(points, first, last) return table.move(points, first, last or #points, 1, {}) end

---@param points tumble.Point[]
---@param last integer
---@param range number
---@return integer first point whose step is that many times the last's, or else 1
local function reaching(points, last, range)
  local first = math.max(last - 1, 1)
  while first > 1 and points[first].x < range * points[last].x do
    first = first - 1
  end
  return first
end

---Where the slope is heading: that of the last halving, less what it has lost since the one before.
---@param points tumble.Point[]
---@return number
local function heading(points)
  local middle = reaching(points, #points, math.sqrt(RANGE))
  local last = slope.power(part(points, middle))
  if middle == 1 then return last.low end
  local before = slope.power(part(points, reaching(points, middle, math.sqrt(RANGE)), middle))
  return math.min(last.slope, 2 * last.slope - before.slope)
end

---@param points tumble.Point[] from the longest step down, all clear of the noise
---@param open boolean the finest run is among them, so a finer one could tell more
---@param erratic? boolean the errors scatter with where events fall in a step, so the line is three times as long
---@return tumble.Line? line nil for fewer than two points
function convergence.line(points, open, erratic)
  if #points < 2 then return nil end
  local first = math.max(math.min(reaching(points, #points, erratic and RANGE ^ 3 or RANGE), #points - 2), 1)
  local shorter, longer = part(points, first), part(points, math.max(first - 1, 1))
  local finest, wider = slope.power(shorter), slope.power(longer)
  local narrows = wider.high - wider.low < finest.high - finest.low
  local line, fitted = narrows and wider or finest, narrows and longer or shorter
  local least = math.max(finest.slope, wider.slope)
  -- After an error has changed sign, its slope rises again. Where the floor cuts that short, the last halving is best.
  local halving = part(points, reaching(points, #points, math.sqrt(RANGE)))
  local last = not open and not erratic and #halving > 2 and slope.power(halving)
  if last and last.low > line.slope then
    line, fitted, least = last, halving, math.max(least, last.slope)
  end
  if erratic then least = math.min(line.slope, (line.slope + line.low) / 2 + marks.falling / 2) end
  return {
    slope = line.slope,
    low = line.low,
    high = line.high,
    points = fitted,
    finest = #shorter > 2 and shorter[1].x >= RANGE * points[#points].x and finest or nil,
    least = least,
    heading = open and not erratic and heading(points) or nil,
  }
end

---@param line? tumble.Line
---@return number? order the slope, if the errors fall and its interval is within half of it
function convergence.order(line)
  return line and line.slope > marks.falling and line.low > line.slope / 2 and line.slope or nil
end

---How far each run is from the one before. Where that wasn't measured, their errors differ by no more.
---@param runs tumble.Run[] that ended
---@param quantity string
---@param precision "double"|"single"
---@param study tumble.Judged
---@return { x: number, y: number, noise: number, ratio: number }[] changes at the longer step of each pair
---@return boolean measured whether the last two were, at the time of the errors
local function changes_of(runs, quantity, precision, study)
  local changes, measured = {}, study.over == "end"
  for i = 2, #runs do
    local run, before = runs[i], runs[i - 1]
    local known = run.change and run.change.steps == before.steps and run.change[quantity]
    measured = measured and (known or i < #runs - 1) and true or false
    changes[i - 1] = {
      x = before.dt,
      y = math.max(
        known or 0,
        (run.scatter or {})[quantity] or 0,
        math.abs(run.error[quantity] - before.error[quantity])
      ),
      noise = noise.floor(run, quantity, precision, study),
      ratio = before.dt / run.dt,
    }
  end
  return changes, measured
end

---At order p, a run differs from the next by 1 - ratio^-p of its error.
---@param changes { x: number, y: number, noise: number, ratio: number }[]
---@return number? order
local function order_of_changes(changes)
  local order = 1 ---@type number?
  for _ = 1, 3 do
    local points = {}
    for _, change in ipairs(order and changes or {}) do
      local error = change.y / (1 - change.ratio ^ -order)
      points[#points + 1] = change.y > noise.margin * change.noise and { x = change.x, y = error } or nil
    end
    order = convergence.order(convergence.line(points, false))
  end
  return order
end

---@class tumble.Limit
---@field error tumble.Amounts its distance from the true motion; 0 where none shows
---@field order? number at which the runs approach it
---@field quantity tumble.Motion one that shows the distance
---@field step number the longest of the three runs that show it

---The motion that runs converge to, if that is not the true one: their errors are far above all that shorter steps
---could still change, even at first order.
---@param all tumble.Run[] from the longest step down
---@param precision "double"|"single"
---@param study tumble.Judged
---@return tumble.Limit?
function convergence.limit(all, precision, study)
  local runs = {}
  for _, run in ipairs(all) do
    runs[#runs + 1] = run.error and not marks.cut(run, study) and run or nil
  end
  local last, before, third = runs[#runs], runs[#runs - 1], runs[#runs - 2]
  if not third or last ~= all[#all] then return nil end
  local limit, lost = { error = {}, step = third.dt }, marks.lost(last, study)
  for _, quantity in ipairs(measure.motion) do
    local error = last.error[quantity]
    if error then
      local changes, measured = changes_of(runs, quantity, precision, study)
      local order, remaining = order_of_changes(changes), 0
      for i = #changes - 1, #changes do
        local change, rate = changes[i], math.min(order or 1, 1)
        remaining = math.max(remaining, change.y / (1 - change.ratio ^ -rate) * (last.dt / change.x) ^ rate)
      end
      -- Errors that are alike are weaker evidence than runs that are, and weakest where they have saturated.
      local margin = measured and 3 or noise.margin ^ (lost and 3 or 1)
      local floor = noise.margin * noise.floor(last, quantity, precision, study)
      limit.error[quantity] = 0.0
      if error > math.max(margin * remaining, floor, noise.worst(third, quantity, precision, study)) then
        -- Richardson's extrapolation.
        limit.error[quantity] = error + (error - before.error[quantity]) / (changes[#changes].ratio ^ (order or 1) - 1)
        limit.quantity = limit.quantity ~= study.quantity and quantity or limit.quantity
      elseif lost and not measured and error > floor then
        return nil
      end
      limit.order = order and math.min(order, limit.order or order) or limit.order
    end
  end
  return limit.quantity and limit or nil
end

return convergence
