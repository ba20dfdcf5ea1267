-- The measured order: the slope of log error against log dt, where the errors follow a power law.
local measure = require "tumble.study.measure"
local number = require "tumble.output.number"

local order = {}

-- An error beyond this share of the quantity's size has lost the motion, and no longer grows with the step.
local SATURATED = 0.5
-- An error counts only this far above the floor, which then changes it by a tenth at most.
local MARGIN = 10
-- Steps closer than this give a slope that is mostly noise.
local SPACING = 1.25
-- An error that falls more slowly than this power of the step has stopped falling.
local FALLING = 0.3
local MOST_POINTS = 4
local ROUND_OFF = "the error is only round-off"

---@class tumble.Point
---@field dt number
---@field error number
---@field floor number the round-off to expect in this run
---@field worst? number the most that round-off can add up to
---@field run? tumble.Run

---@class tumble.Fit
---@field state "settled"|"rough"|"changing"|"stalled"|"few"|"floor" rough: two runs, or three that hardly agree
---@field order? number if settled or rough
---@field points tumble.Point[] those fitted; or, without an order, those above the floor
---@field slopes? number[] the last two, if changing
---@field plateau? number where the error stops falling, if that is far above round-off
---@field idle integer how many of the last runs brought no fall

---@param a tumble.Point
---@param b tumble.Point
---@return number
local function slope(a, b) return math.log(a.error / b.error) / math.log(a.dt / b.dt) end

---@param points tumble.Point[]
---@return number slope by least squares
local function regression(points)
  local mean = 0
  for _, point in ipairs(points) do
    mean = mean + math.log(point.dt) / #points
  end
  local covariance, variance = 0, 0
  for _, point in ipairs(points) do
    local x = math.log(point.dt) - mean
    covariance, variance = covariance + x * math.log(point.error / points[1].error), variance + x * x
  end
  return covariance / variance
end

---@param points tumble.Point[]
---@param last integer
---@return number spread of the two slopes that end at `last`, relative to the larger
local function bend(points, last)
  local a, b = slope(points[last - 2], points[last - 1]), slope(points[last - 1], points[last])
  return math.abs(a - b) / math.max(a, b)
end

---The points above round-off, thinned from the finest up.
---@param points tumble.Point[]
---@return tumble.Point[]
local function usable(points)
  local above, kept = {}, {}
  for _, point in ipairs(points) do
    above[#above + 1] = point.error > MARGIN * point.floor and point or nil
  end
  for i = #above, 1, -1 do
    if #kept == 0 or above[i].dt >= SPACING * kept[1].dt or i == 1 and #kept == 1 then
      table.insert(kept, 1, above[i])
    end
  end
  return kept
end

---The stretch of falling errors to fit: the finest that is straight somewhere, or else the one that falls furthest.
---@param points tumble.Point[]
---@return integer? first
---@return integer? last
local function falling_stretch(points)
  local best, first, straight = { fall = 0 }, 1, false
  for last = 2, #points do
    if slope(points[last - 1], points[last]) < FALLING then
      first, straight = last, false
    elseif points[first].error > (points[first].worst or 0) then
      straight = straight or last - first >= 2 and bend(points, last) < 0.1
      local fall = points[first].error / points[last].error
      if straight or not best.straight and fall > best.fall then
        best = { first = first, last = last, fall = fall, straight = straight }
      end
    end
  end
  return best.first, best.last
end

---Fits one quantity.
---@param all tumble.Point[] from the largest step down, none of them saturated
---@return tumble.Fit
function order.fit(all)
  local points = usable(all)
  local first, last = falling_stretch(points)
  if not first or not last then
    local noise = true
    for _, point in ipairs(points) do
      noise = noise and point.error <= (point.worst or 0)
    end
    local reaches_floor = #points > 0 and points[#points] ~= all[#all]
    local state = noise and "floor" or (#points < 2 or reaches_floor) and "few" or "stalled"
    return { state = state, points = points, idle = #points - 1 }
  end

  -- The floor belongs to the scene and the method: it is where the errors stop falling.
  local fit = { idle = #points - last }
  local floor = points[last].floor
  if last < #points then
    floor = math.max(points[last + 1].error, points[math.min(last + 2, #points)].error)
    local final = points[#points]
    if final == all[#all] and final.error > math.max(1e3 * final.floor, final.worst or 0) then
      fit.plateau = final.error
    end
    while last >= first and points[last].error < MARGIN * floor do
      last = last - 1
    end
  end
  -- The floor is only an estimate, and a last run that bends toward it has reached it.
  if last - first >= 2 and points[last].error < MARGIN ^ 2 * floor and bend(points, last) > 0.1 then
    local before = slope(points[last - 2], points[last - 1])
    if slope(points[last - 1], points[last]) < before and last - first >= 3 and bend(points, last - 1) < 0.1 then
      last = last - 1
    end
  end
  if last <= first then
    fit.state, fit.points = fit.plateau and "stalled" or "few", points
    return fit
  end

  local spread = last - first >= 2 and bend(points, last)
  if spread and spread > 0.3 then
    fit.state, fit.points = "changing", points
    fit.slopes = { slope(points[last - 2], points[last - 1]), slope(points[last - 1], points[last]) }
    return fit
  end
  local from = last - 1
  while from > first and last - from + 1 < MOST_POINTS and bend(points, from + 1) < 0.1 do
    from = from - 1
  end
  fit.points = table.move(points, from, last, 1, {})
  fit.state, fit.order = #fit.points > 2 and "settled" or "rough", regression(fit.points)
  return fit
end

---@param run tumble.Run
---@param study tumble.Comparison
---@return boolean lost whether the run failed, or its error has saturated
function order.lost(run, study)
  if run.status ~= "ok" then return true end
  for _, quantity in ipairs(measure.motion) do
    local error = run.error[quantity]
    if error > SATURATED * study.extent[quantity] and error > MARGIN * study.floor[quantity] then return true end
  end
  return false
end

---Rounding errors add up like a random walk, or at worst all one way. The reference shows how the scene magnifies them.
---@param run tumble.Run
---@param quantity tumble.Motion
---@param method tumble.Compared
---@param study tumble.Comparison
---@return tumble.Point
local function point(run, quantity, method, study)
  local extent, floor = study.extent[quantity], study.floor[quantity]
  local one_step = measure.epsilon[method.precision] / 2 * math.max(extent, floor / (1e3 * measure.epsilon.double))
  return {
    dt = run.dt,
    error = run.error[quantity],
    floor = math.max(floor, one_step * math.sqrt(run.steps)),
    worst = measure.epsilon[method.precision] * extent * run.steps,
    run = run,
  }
end

---@param method tumble.Compared
---@param study tumble.Comparison
---@return table<tumble.Motion, tumble.Fit> fits
---@return integer first the first run that follows the motion, as all after it do
function order.fits(method, study)
  local first = #method.runs + 1
  -- An angle wraps, so a small error before a saturated one is chance.
  while first > 1 and not order.lost(method.runs[first - 1], study) do
    first = first - 1
  end
  local fits = {}
  for _, quantity in ipairs(measure.motion) do
    local points = {}
    for i = first, #method.runs do
      points[#points + 1] = point(method.runs[i], quantity, method, study)
    end
    fits[quantity] = order.fit(points)
  end
  return fits, first
end

---@param quantity string
---@return string
local function spoken(quantity) return (quantity:gsub("_", " ")) end

---Why the quantities that do have a slope don't settle the method's order, if they don't.
---@param fits table<tumble.Motion, tumble.Fit>
---@param lowest? number
---@return string? reason
local function doubt(fits, lowest)
  for _, quantity in ipairs(measure.motion) do
    local fit = fits[quantity]
    if fit.state == "stalled" then
      local error = number.format("%.1e", fit.points[#fit.points].error)
      return ("the error in %s stays near %s as the step shrinks"):format(spoken(quantity), error)
    elseif fit.state == "changing" and fit.slopes[2] < 0.9 * (lowest or math.huge) then
      local before, after = number.format("%.1f", fit.slopes[1]), number.format("%.1f", fit.slopes[2])
      return ("the slope for %s is still changing, from %s to %s"):format(spoken(quantity), before, after)
    end
  end
end

---Why no quantity has two runs to fit.
---@param method tumble.Compared
---@param study tumble.Comparison
---@param fits table<tumble.Motion, tumble.Fit>
---@param first integer
---@return string reason
local function lack(method, study, fits, first)
  local runs = method.runs
  if runs[#runs].status == "unsupported" then return "it can't run this scene: " .. tostring(runs[#runs].reason) end
  if runs[#runs].status == "diverged" then return "it diverges even at the smallest step" end
  local above_floor = false
  for _, fit in pairs(fits) do
    above_floor = above_floor or fit.state ~= "floor"
  end
  if first <= #runs and not above_floor then
    if measure.relative(study.floor, study.extent) > 1e-8 then return "the reference is too poor to show its error" end
    return first > 1 and "the error drops straight to round-off" or ROUND_OFF
  end
  if #runs == 1 then return "an order takes at least two step sizes" end
  if first >= #runs then return "the error is as large as the motion itself at these steps" end
  return "fewer than two runs lie clear of round-off"
end

---Sets a method's `orders`, `order`, `reason` and `caveat`, and marks the runs that were fitted.
---@param method tumble.Compared
---@param study tumble.Comparison
function order.assess(method, study)
  local fits, first = order.fits(method, study)
  for _, run in ipairs(method.runs) do
    run.fitted = nil
  end
  local lowest
  method.orders, method.caveat = {}, nil
  for _, quantity in ipairs(measure.motion) do
    local fit = fits[quantity]
    method.orders[quantity] = fit.order
    for _, fitted in ipairs(fit.order and fit.points or {}) do
      fitted.run.fitted = fitted.run.fitted or {}
      fitted.run.fitted[quantity] = true
    end
    if fit.order and (not lowest or fit.order < lowest.order) then lowest = fit end
  end
  method.reason = doubt(fits, lowest and lowest.order) or not lowest and lack(method, study, fits, first) or nil
  method.order = not method.reason and lowest.order or nil
  if method.order and lowest.state == "rough" then method.caveat = "from two runs only" end
  for _, quantity in ipairs(method.order and measure.motion or {}) do
    local plateau = fits[quantity].plateau
    if plateau then
      method.caveat = ("the error in %s stops falling near %s"):format(spoken(quantity), number.format("%.1e", plateau))
    end
  end
end

---How a measured order stands to the claim. They agree within 0.3, or a tenth of a high order.
---@param method tumble.Compared
---@return "agrees"|"above"|"below"|"unclaimed"|"exact"|"unmeasured" standing exact: no error but round-off
function order.standing(method)
  local claim, measured = method.claimed_order, method.order
  if not measured then return method.reason == ROUND_OFF and "exact" or "unmeasured" end
  if not claim then return "unclaimed" end
  if measured < math.min(claim - 0.3, claim * 0.9) then return "below" end
  return measured > math.max(claim + 0.3, claim * 1.1) and "above" or "agrees"
end

return order
