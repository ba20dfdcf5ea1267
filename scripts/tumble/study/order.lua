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
-- Two slopes that differ by less than the first share lie on a line; by more than the second, they show no order.
local STRAIGHT, BENT = 0.08, 0.3
-- A line is fitted on this many runs, or on more until the longest step is this many times the shortest.
local MOST_POINTS, SPAN = 4, 3.5
-- A larger share of a quantity's size is never put down to round-off that the scene has magnified.
local MOST_NOISE = { double = 1e-5, single = 1e-2 }
local ROUND_OFF = "the error is only round-off"

---@class tumble.Point
---@field dt number
---@field error number
---@field floor number the round-off to expect in this run
---@field worst? number the round-off if every step errs the same way
---@field limit? number the same, if the scene also magnifies it all that it can
---@field run? tumble.Run

---@class tumble.Fit
---@field state "settled"|"rough"|"changing"|"stalled"|"few"|"floor" rough: the line is short
---@field order? number if settled or rough
---@field points tumble.Point[] those fitted; or, without an order, those above the floor
---@field slopes? number[] the first and the last of the line; of a short one, that before it and the last
---@field short? boolean whether the line is cut short by a slope that differs
---@field mean? number the slope over the last three halvings, if it is on its way up again when it meets the floor
---@field plateau? number where the error stops falling, if round-off can't explain that
---@field open boolean whether the finest run is clear of round-off, so that a finer one could tell more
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
---@param count? integer of slopes; two by default
---@return number spread of the slopes that end at `last`, relative to the largest
local function bend(points, last, count)
  local least, most = math.huge, -math.huge
  for i = last - (count or 2) + 1, last do
    least, most = math.min(least, slope(points[i - 1], points[i])), math.max(most, slope(points[i - 1], points[i]))
  end
  return (most - least) / most
end

---@param point tumble.Point
---@return boolean
local function beyond_rounding(point) return point.error > (point.worst or 0) end

---The points above round-off, thinned from the finest up.
---@param points tumble.Point[]
---@return tumble.Point[]
local function usable(points)
  local above, kept, reached = {}, {}, false
  for _, point in ipairs(points) do
    local clear = point.error > MARGIN * point.floor
    -- An error that comes back up from the floor is noise, unless it is too large for that and had only changed sign.
    reached = not clear or reached and point.error <= (point.limit or math.huge)
    above[#above + 1] = not reached and point or nil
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
    elseif beyond_rounding(points[first]) then
      straight = straight or last - first >= 2 and bend(points, last) < STRAIGHT
      local fall = points[first].error / points[last].error
      -- Three points of noise can lie on a line, but they don't fall far.
      if straight and fall > MARGIN or fall > best.fall and (straight or not best.straight) then
        best = { first = first, last = last, fall = fall, straight = straight }
      end
    end
  end
  return best.first, best.last
end

---Whether the errors end on a level that is the method's own. Round-off is small, and wanders or grows.
---@param all tumble.Point[]
---@return boolean
local function levels_off(all)
  local final, before = all[#all], all[#all - 1]
  if not before or final.error <= MARGIN * final.floor or not beyond_rounding(final) then return false end
  return final.error > (final.limit or 0) or math.abs(slope(before, final)) < 0.02
end

---Leaves out the last runs of a stretch where round-off has bent it.
---@param points tumble.Point[]
---@param first integer
---@param last integer
---@return integer last
local function clear_of_floor(points, first, last)
  -- The floor belongs to the scene and the method: it is where the errors stop falling.
  local floor = last < #points and math.max(points[last + 1].error, points[math.min(last + 2, #points)].error) or 0
  while last >= first and points[last].error < MARGIN * floor do
    last = last - 1
  end
  -- Noise can fall by chance, and so hide the floor. Then the errors leave a straight line where it could be the cause.
  local found
  for line_end = last, first + 2, -1 do
    local point, slopes = points[line_end], 1
    while line_end - slopes > first and bend(points, line_end, slopes + 1) < STRAIGHT do
      slopes = slopes + 1
    end
    -- A few points of noise may lie on a line too, but not four that fall far.
    if slopes > 2 and points[line_end - slopes].error > MARGIN * point.error then return line_end end
    found = found or slopes > 1 and line_end or nil
    local near_floor = not found and point.error < MARGIN ^ 2 * math.max(floor, point.floor)
    if beyond_rounding(point) and not near_floor then break end
  end
  return found or last
end

---Fits the line that ends a stretch.
---@param fit tumble.Fit with all the points above the floor
---@param first integer
---@param last integer
---@return tumble.Fit fit
local function line(fit, first, last)
  local points = fit.points
  local from, finest = last - 1, slope(points[last - 1], points[last])
  local least, most = finest, finest
  fit.slopes = { finest, finest }
  ---@return boolean
  local function long_enough() return points[from].dt > SPAN * points[last].dt and last - from > 1 end
  while from > first and (last - from + 1 < MOST_POINTS or not long_enough()) do
    local coarser = slope(points[from - 1], points[from])
    least, most = math.min(least, coarser), math.max(most, coarser)
    if most - least >= STRAIGHT * most then
      fit.short = not long_enough()
      if fit.short then fit.slopes[1] = coarser end
      break
    end
    from, fit.slopes[1] = from - 1, coarser
  end
  if fit.short and finest > least and not fit.open then
    while first < last and points[first + 1].dt > 2 * SPAN * points[last].dt do
      first = first + 1
    end
    fit.mean = slope(points[first], points[last])
  end
  if fit.short and from == last - 1 and most - least > BENT * most then
    fit.state = "changing"
  else
    fit.points = table.move(points, from, last, 1, {})
    fit.state, fit.order = (fit.short or from == last - 1) and "rough" or "settled", regression(fit.points)
  end
  return fit
end

---Fits one quantity.
---@param all tumble.Point[] from the largest step down, none of them saturated
---@return tumble.Fit
function order.fit(all)
  local points, level = usable(all), levels_off(all)
  local first, last = falling_stretch(points)
  local fit = { points = points, idle = #points - (last or 1), open = #points > 0 and points[#points] == all[#all] }
  if not first or not last then
    local noise = not level
    for _, point in ipairs(points) do
      noise = noise and (not beyond_rounding(point) or #points > 1 and point.error <= (point.limit or 0))
    end
    -- A first error that stands far above the later ones is no noise, whatever its size.
    noise = noise and not (points[1] == all[1] and #all > 1 and beyond_rounding(all[1]) and slope(all[1], all[2]) > 1)
    fit.state = noise and "floor" or level and #points > 1 and "stalled" or "few"
    fit.open = fit.open and not noise
    return fit
  end

  fit.plateau = last < #points and level and points[#points].error or nil
  last = clear_of_floor(points, first, last)
  fit.open = fit.open and (last == #points or level)
  if last <= first then
    fit.state = fit.plateau and "stalled" or "few"
    return fit
  end

  return line(fit, first, last)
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

---@param method tumble.Compared
---@param study tumble.Comparison
---@return integer first the first run that follows the motion, as all after it do
function order.first_sound(method, study)
  local first = #method.runs + 1
  -- An angle wraps, so a small error before a saturated one is chance.
  while first > 1 and not order.lost(method.runs[first - 1], study) do
    first = first - 1
  end
  return first
end

---@param run tumble.Run
---@param study tumble.Comparison|tumble.Advice
---@return boolean cut whether ticks cut every step of the run, so that its dt is not the step that was taken
function order.cut(run, study) return run.dt > (study.tick or math.huge) * (1 + 1e-9) end

---Rounding errors add up like a random walk, or at worst all one way. The reference shows how the scene magnifies them.
---@param run tumble.Run
---@param quantity tumble.Quantity
---@param method tumble.Compared
---@param study tumble.Comparison
---@return tumble.Point
local function point(run, quantity, method, study)
  local extent, floor = study.extent[quantity], study.floor[quantity]
  local epsilon, magnified = measure.epsilon[method.precision], floor / measure.epsilon.double
  local one_step = epsilon / 2 * math.max(extent, magnified / 100)
  return {
    dt = run.dt,
    error = run.error[quantity],
    floor = math.max(floor, one_step * math.sqrt(run.steps)),
    worst = epsilon * extent * run.steps,
    limit = math.min(epsilon * magnified * run.steps, MOST_NOISE[method.precision] * extent),
    run = run,
  }
end

---The runs whose error says nothing of the method's formula: it is near the floor, or small and no longer falling.
---@param method tumble.Compared
---@param quantity tumble.Quantity
---@param study tumble.Comparison
---@return table<tumble.Run, boolean>
function order.floored(method, quantity, study)
  local floored, before = {}, nil
  for _, run in ipairs(method.runs) do
    local now = run.error and point(run, quantity, method, study)
    if now then
      local small = now.error <= math.min(now.limit, (method.precision == "double" and MARGIN or 1) * now.worst)
      floored[run] = now.error <= MARGIN * now.floor
        or small and before and (floored[before.run] or slope(before, now) < FALLING)
    end
    before = now
  end
  return floored
end

---@param method tumble.Compared
---@param study tumble.Comparison
---@return table<tumble.Motion, tumble.Fit> fits
---@return integer first sound run
function order.fits(method, study)
  local first, fits = order.first_sound(method, study), {}
  for _, quantity in ipairs(measure.motion) do
    local points = {}
    for i = first, #method.runs do
      points[#points + 1] = not order.cut(method.runs[i], study) and point(method.runs[i], quantity, method, study)
        or nil
    end
    fits[quantity] = order.fit(points)
  end
  return fits, first
end

---@param quantity string
---@return string
local function spoken(quantity) return (quantity:gsub("_", " ")) end

---@param fit tumble.Fit
---@param quantity string
---@return string
local function unsettled(fit, quantity)
  local before, after = number.format("%.1f", fit.slopes[1]), number.format("%.1f", fit.slopes[2])
  local text = fit.open and "the slope for %s is still changing, from %s to %s"
    or "the slope for %s goes from %s to %s, and then meets the floor"
  return text:format(spoken(quantity), before, after)
end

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
      return unsettled(fit, quantity)
    end
  end
end

---Whether the last runs agree with each other to three digits, far from the true motion.
---@param method tumble.Compared
---@param study tumble.Comparison
---@return boolean
function order.astray(method, study)
  local runs = method.runs
  local last = runs[#runs]
  if #runs < 3 or not last.error or not order.lost(last, study) or not order.trusted(study) then return false end
  for i = #runs - 2, #runs - 1 do
    if not runs[i].error or runs[i].dt < 1.9 * runs[i + 1].dt then return false end
    for _, quantity in ipairs(measure.motion) do
      local error = last.error[quantity]
      if math.abs(runs[i].error[quantity] - error) > 1e-3 * error + MARGIN * study.floor[quantity] then return false end
    end
  end
  return true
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
  if order.cut(runs[#runs], study) then return "the scene's ticks are closer than these steps, and cut them" end
  if not order.trusted(study) then return "the reference has lost the motion" end
  if order.astray(method, study) then return "it settles on another motion than the true one" end
  local above_floor, poor = false, measure.relative(study.floor, study.extent) > 1e-8
  for _, fit in pairs(fits) do
    above_floor = above_floor or fit.state ~= "floor"
  end
  if first <= #runs and not above_floor and not poor then
    return first > 1 and "the error drops straight to round-off" or ROUND_OFF
  end
  if #runs == 1 then return "an order takes at least two step sizes" end
  if first >= #runs then return "the error is as large as the motion itself at these steps" end
  return poor and "the reference is too poor to show its error" or "fewer than two runs lie clear of round-off"
end

---@param study tumble.Comparison|tumble.Advice
---@return boolean trusted whether any error could lie between the reference's own and saturation
function order.trusted(study) return MARGIN * measure.relative(study.floor, study.extent) < SATURATED end

---An error that changes sign dips, and leaves a slope that is too low for a while. Where the floor comes before the
---recovery, the quantity has no order of its own, and doesn't hold back that of the others.
---@param fits table<tumble.Motion, tumble.Fit>
---@return string? caveat
local function excuse_dips(fits)
  local lowest, caveat = math.huge, nil
  for _, fit in pairs(fits) do
    if fit.state == "settled" then lowest = math.min(lowest, fit.order) end
  end
  for _, quantity in ipairs(measure.motion) do
    local fit = fits[quantity]
    if fit.mean and fit.mean > 0.9 * lowest then
      fit.state, fit.order = "few", nil
      caveat = caveat or ("the slope for %s wavers, and is left out"):format(spoken(quantity))
    end
  end
  return caveat
end

---The least order that agrees with a claim.
---@param claim number
---@return number
local function least_order(claim) return math.min(claim - 0.3, claim * 0.9) end

---Why a slope below the claimed order is no evidence against it, if it isn't.
---@param fit tumble.Fit
---@param quantity string
---@param claim number
---@return string? reason
local function inconclusive(fit, quantity, claim)
  local rise = fit.slopes[2] - fit.slopes[1]
  if fit.short or fit.slopes[2] + 3 * rise > least_order(claim) then return unsettled(fit, quantity) end
  if #fit.points == 2 and not fit.open then
    return "only two runs lie clear of the floor, at steps that may be too long"
  end
end

---Sets a method's `orders`, `order`, `reason` and `caveat`, and marks the runs that were fitted.
---@param method tumble.Compared
---@param study tumble.Comparison
function order.assess(method, study)
  local fits, first = order.fits(method, study)
  for _, run in ipairs(method.runs) do
    run.fitted = nil
  end
  local caveat, lowest, weakest = excuse_dips(fits), nil, nil
  method.orders = {}
  for _, quantity in ipairs(measure.motion) do
    local fit = fits[quantity]
    method.orders[quantity] = fit.order
    for _, fitted in ipairs(fit.order and fit.points or {}) do
      fitted.run.fitted = fitted.run.fitted or {}
      fitted.run.fitted[quantity] = true
    end
    if fit.order and (not lowest or fit.order < lowest.order) then
      lowest, weakest = fit, quantity
    end
  end
  method.reason = doubt(fits, lowest and lowest.order) or not lowest and lack(method, study, fits, first) or nil
  method.order, method.caveat = not method.reason and lowest.order or nil, nil
  if not method.order then return end
  if lowest.state == "rough" then caveat = lowest.short and unsettled(lowest, weakest) or "from two runs only" end
  local standing = order.standing(method)
  method.reason = standing == "below" and inconclusive(lowest, weakest, method.claimed_order)
    or standing == "above" and lowest.short and caveat
    or nil
  if method.reason then
    method.order, method.orders[weakest] = nil, nil
    return
  end
  for _, quantity in ipairs(measure.motion) do
    local plateau = fits[quantity].plateau
    if plateau then
      caveat = ("the error in %s stops falling near %s"):format(spoken(quantity), number.format("%.1e", plateau))
    end
  end
  method.caveat = caveat
end

---How a measured order stands to the claim. They agree within 0.3, or a tenth of a high order.
---@param method tumble.Compared
---@return "agrees"|"above"|"below"|"unclaimed"|"exact"|"unmeasured" standing exact: no error but round-off
function order.standing(method)
  local claim, measured = method.claimed_order, method.order
  if not measured then return method.reason == ROUND_OFF and "exact" or "unmeasured" end
  if not claim then return "unclaimed" end
  if measured < least_order(claim) then return "below" end
  return measured > math.max(claim + 0.3, claim * 1.1) and "above" or "agrees"
end

return order
