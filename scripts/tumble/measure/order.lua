-- A method's measured order, whether it agrees with its claim, and the reason where either can't be told.
local convergence = require "tumble.measure.convergence"
local hints = require "tumble.measure.hints"
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local noise = require "tumble.measure.noise"
local number = require "tumble.base.number"
local switches = require "tumble.measure.switches"
local words = require "tumble.measure.words"

local order = {}

-- An error that has changed sign keeps a low slope for a while, but falls behind by less than this factor.
local DIP = 3
-- Round-off alone in this few steps shows that a method is exact on the scene.
local FEW_STEPS = 8
-- The largest of three errors that scatter with an event's place in its step is uncertain by about this share.
local ENVELOPE_SPREAD = 0.15

---What the runs show of one quantity.
---@class tumble.Fit
---@field quantity tumble.Motion
---@field points tumble.Point[] the runs that follow the motion, and are clear of the noise
---@field open boolean the finest run is among those
---@field erratic boolean the errors scatter with where events or kinks fall in a step
---@field line? tumble.Line

local PARTNERS =
  { position = "velocity", velocity = "position", orientation = "angular_velocity", angular_velocity = "orientation" }

---The errors in a quantity and in its rate are two components of one error, and either can pass through zero. The slope
---of one that is slight beside the other swings widely, so its latest change foretells nothing.
---@param run tumble.Run
---@param quantity tumble.Motion
---@param study tumble.Judged
---@return boolean
local function is_slight(run, quantity, study)
  local partner, span = PARTNERS[quantity], marks.span(study)
  return noise.margin * run.error[quantity] / span[quantity] < (run.error[partner] or 0) / span[partner]
end

---@param method tumble.Compared
---@param study tumble.Judged
---@return tumble.Fit[]
function order.fits(method, study)
  local first, fits = marks.first_sound(method.runs, study), {}
  for i, quantity in ipairs(measure.motion) do
    local all, points, erratic = marks.points(method.runs, first, quantity, method.precision, study), {}, false
    for _, point in ipairs(all) do
      points[#points + 1] = not point.floored and point or nil
      erratic = point.run.envelope ~= nil or study.reference.rough == true
      if point.run.envelope then point.noise = math.max(point.noise, ENVELOPE_SPREAD * point.y) end
    end
    local open = #all > 0 and not all[#all].floored
    local line = convergence.line(points, open, erratic)
    if line and line.heading and not is_slight(points[#points].run, quantity, study) then
      line.least = math.min(line.least, line.heading)
    end
    fits[i] = { quantity = quantity, points = points, open = open, erratic = erratic, line = line }
  end
  return fits
end

---The least order that agrees with a claim: within 0.3, or a tenth of a high one.
---@param claim number
---@return number
function order.least(claim) return math.min(claim - 0.3, claim * 0.9) end

---Whether a method of the claimed order would follow the motion at this step. If not, its error proves nothing: one
---that damps a swing away, or steps over a pulse, also has an error that doesn't fall.
---@param dt number
---@param claim? number
---@param study tumble.Judged
---@return boolean
local function resolves(dt, claim, study)
  local rate = study.reference.rate
  return rate ~= nil and rate * dt <= 1 and rate * study.duration * (rate * dt) ^ math.min(claim or 1, 8) <= 1
end

---@param claim number
---@return string such as "order 4"
function order.claim(claim) return claim == math.huge and "to be exact" or "order " .. words.short(claim) end

---@param fit tumble.Fit
---@param method tumble.Compared
---@param study tumble.Judged
---@return tumble.Line? line through the finest errors that no round-off could reach
local function line_above_round_off(fit, method, study)
  local points = {}
  for _, point in ipairs(fit.points) do
    points[#points + 1] = point.y > noise.worst(point.run, fit.quantity, method.precision, study) and point or nil
  end
  return convergence.line(points, false, fit.erratic)
end

---@param fits tumble.Fit[]
---@param method tumble.Compared
---@param study tumble.Judged
---@return string? reason if a line lies below the claim with all of its interval, and nothing else explains that
local function refutation(fits, method, study)
  local claim = method.claimed_order or 1
  for _, fit in ipairs(fits) do
    local line, name = line_above_round_off(fit, method, study), words.name(fit.quantity)
    if line and line.finest then
      local last, third = line.points[#line.points], line.points[#line.points - 2]
      local high = math.max(line.high, line.finest.high, fit.line.slope)
      local stalls, size = high < marks.falling, words.size(last.y)
      local behind = (line.points[1].x / last.x) ^ (claim - line.slope)
      if
        (stalls or method.claimed_order and high < order.least(claim) and behind >= DIP)
        and resolves(third.x, claim, study)
      then
        if high < -marks.falling then return ("the error in %s grows to %s as the step shrinks"):format(name, size) end
        if stalls then
          return ("the error in %s stays near %s as the step shrinks, far above round-off"):format(name, size)
        end
        return ("its error in %s falls at order %s"):format(name, number.format("%.2f", line.slope))
      end
    end
  end
end

---A kink lowers the order of any method, so there a claim is tested on the motion before it.
---@param method tumble.Compared
---@param study tumble.Judged
---@return string? reason
local function refutation_at_start(method, study)
  local start, runs = study.reference.smooth_start, {}
  if not start or method.steps_through then return nil end
  for i, run in ipairs(method.runs) do
    runs[i] = { dt = run.dt, steps = run.steps, status = run.status, error = run.early, round_off = run.round_off }
  end
  local early = { runs = runs, precision = method.precision, claimed_order = method.claimed_order }
  local smooth = setmetatable({ duration = start.duration, reference = { rate = start.rate } }, { __index = study })
  local reason = refutation(order.fits(early, smooth), early, smooth)
  return reason and ("%s, while the motion is still smooth (up to t = %s)"):format(reason, words.rough(start.duration))
end

---@param fit tumble.Fit with a line
---@return string
local function why_unsettled(fit)
  local line, name = assert(fit.line), words.name(fit.quantity)
  if line.slope < marks.falling then
    local text = "the error in %s stays near %s at these steps; shorter ones would tell why"
    return text:format(name, words.size(line.points[#line.points].y))
  end
  if #line.points == 2 then return "from two runs only" end
  local text = fit.open and "the slope for %s is still changing: %s to %s"
    or "the slope for %s is %s to %s at the floor"
  return text:format(name, number.format("%.1f", line.low), number.format("%.1f", line.high))
end

---Why no quantity has two runs to fit.
---@param fits tumble.Fit[]
---@param method tumble.Compared
---@param study tumble.Judged
---@return string? reason nil if there is no error but round-off
local function why_no_line(fits, method, study)
  local runs, first = method.runs, marks.first_sound(method.runs, study)
  local last = runs[#runs]
  if words.failure(last) then return words.failure(last) end
  if last.status == "diverged" then
    return "it diverges even at the smallest step: try shorter ones, or an implicit method such as radau5"
  end
  if marks.cut(last, study) then return "the scene's ticks are closer than these steps, and cut them" end
  if not marks.trusted(study) then return "the reference has lost the motion" end
  if marks.swamped(last, study) then
    return "its round-off is as large as the motion: put the origin nearer the bodies"
  end
  if first > #runs then return "the error is as large as the motion itself at these steps" end
  for _, fit in ipairs(fits) do
    if fit.points[1] then
      local dt, factor = fit.points[1].x, fit.open and 0.5 or 1.5
      local text = "only one step size, %s, is usable, and an order takes at least two step sizes: add %s and %s"
      return text:format(words.rough(dt), words.rough(dt * factor), words.rough(dt * factor ^ 2))
    end
  end
  if measure.relative(study.floor, marks.span(study)) > marks.poor then
    return "the reference is too poor to show its error"
  end
  if first == 1 then return nil end
  local text = "no step size is usable, since the error drops straight to round-off: add some between %s and %s"
  return text:format(words.rough(runs[first - 1].dt), words.rough(runs[first].dt))
end

---@param line? tumble.Line
---@return boolean sure whether its interval is narrow enough to name one order
local function is_sure(line) return line ~= nil and #line.points > 2 and line.low >= order.least(line.slope) end

---Sets a method's `orders` and `order`, or the `reason` why it has none, and marks the runs that were fitted.
---@param fits tumble.Fit[]
---@param method tumble.Compared
---@param study tumble.Judged
local function set_orders(fits, method, study)
  local lowest ---@type tumble.Fit? of those with an order
  local slowest ---@type tumble.Fit? of those without one
  local surely = math.huge -- the lowest order that is sure
  for _, fit in ipairs(fits) do
    if is_sure(fit.line) then surely = math.min(surely, fit.line.slope) end
  end
  for _, fit in ipairs(fits) do
    local line, found = fit.line, convergence.order(fit.line)
    -- An error that changes sign has a low, unsure slope for a while, though on the whole it falls like the others.
    if line and found and found < surely and line.least >= order.least(surely) then found = nil end
    method.orders[fit.quantity] = found
    if line and found then
      lowest = lowest and lowest.line.slope <= found and lowest or fit
      for _, point in ipairs(line.points) do
        point.run.fitted = point.run.fitted or {}
        point.run.fitted[fit.quantity] = true
      end
    elseif line then
      slowest = slowest and slowest.line.least <= line.least and slowest or fit
    end
  end
  if slowest and (not lowest or slowest.line.least < order.least(lowest.line.slope)) then
    method.reason = why_unsettled(slowest)
  elseif lowest then
    local line = assert(lowest.line)
    method.order, method.caveat = line.slope, not is_sure(line) and why_unsettled(lowest) or nil
    -- A slope that may yet come to the claim is not given as another order.
    local claim, standing = method.claimed_order, order.standing(method)
    local highest = math.max(line.high, (line.finest or line).high)
    local may_rise = claim and standing == "below" and highest >= order.least(claim)
    if may_rise or standing == "below" and #line.points == 2 and not lowest.open then
      method.order, method.orders[lowest.quantity], method.caveat = nil, nil, nil
      method.reason = #line.points > 2 and why_unsettled(lowest)
        or "only two runs are usable, at steps that may be too long"
    end
  else
    local reason = why_no_line(fits, method, study)
    method.reason, method.exact = reason or "the error is only round-off", not reason or nil
  end
end

---Whether every error falls at least as fast as is claimed, as far down as it can be seen.
---@param fits tumble.Fit[]
---@param claim number
---@return boolean
local function falls_as_claimed(fits, claim)
  local shown = false
  for _, fit in ipairs(fits) do
    if fit.line and fit.line.least < order.least(claim) or not fit.line and fit.open then return false end
    shown = shown or fit.line ~= nil
  end
  return shown
end

---Sets `model_error` and `own_order`, if the runs converge to another motion than the true one.
---@param method tumble.Compared
---@param study tumble.Judged
---@return string? reason
local function other_limit(method, study)
  local limit = convergence.limit(method.runs, method.precision, study)
  if not limit or not resolves(limit.step, method.claimed_order, study) then return nil end
  method.model_error, method.own_order = limit.error, limit.order
  local text = "it settles on another motion: the error in %s stays near %s as the step shrinks, far above round-off"
  return text:format(words.name(limit.quantity), words.size(limit.error[limit.quantity]))
end

---A method that steps through events can't tell impacts apart that fall in one step, and may then settle on another
---motion for no fault of its own. It is rejected only where Moreau's method does far better at the same step.
---@param method tumble.Compared
---@param study tumble.Judged
---@return boolean
local function can_be_rejected(method, study)
  if not method.steps_through then return true end
  local last, control = method.runs[#method.runs], study.reference.stepping_error
  if not last.error or not control then return false end
  control = control * math.max(switches.stepping_steps / last.steps, 1)
  return measure.relative_pose(last.error, marks.span(study)) > noise.margin * control
end

---Works out all that a comparison says of one method, from its runs.
---@param method tumble.Compared
---@param study tumble.Judged
function order.assess(method, study)
  local runs, claim = method.runs, method.claimed_order
  method.orders, method.order, method.agrees, method.reason, method.caveat = {}, nil, nil, nil, nil
  method.exact, method.model_error, method.own_order = nil, nil, nil
  for _, run in ipairs(runs) do
    run.fitted = nil
  end
  if #runs == 0 or runs[1].tolerance then
    method.reason = #runs == 0 and "no run of it was finished" or "its steps follow a tolerance"
    return
  end
  local fits, trusted = order.fits(method, study), marks.trusted(study)
  local rejectable = trusted and can_be_rejected(method, study)
  local against = rejectable and other_limit(method, study)
  if not against then set_orders(fits, method, study) end
  against = against or rejectable and (refutation(fits, method, study) or refutation_at_start(method, study))
  local converges = method.exact or claim and falls_as_claimed(fits, claim)
  against = against or not converges and hints.refutation(method.hints)
  if against then
    method.reason, method.caveat, method.exact = against, nil, nil
    if claim then method.agrees = false end
  elseif claim and method.exact then
    method.agrees = (claim == math.huge or runs[1].steps <= FEW_STEPS) or nil
  elseif claim and trusted and converges then
    method.agrees = true
    if (method.formula_order or claim) < claim then
      local text = "its coefficients have only order %d, which shorter steps or another scene would show"
      method.agrees, method.caveat = nil, text:format(method.formula_order)
    end
  elseif marks.ambiguous(study) and runs[#runs].error and not method.order then
    method.reason = "the true motion has no single answer to converge to"
  elseif claim and study.reference.rough and (method.order or method.orders.position or fits[1].line) then
    method.caveat = "the motion is not smooth, which lowers the order of any method"
  elseif order.standing(method) == "below" then
    method.caveat = "these steps may be too long for the fastest part of the motion"
  elseif claim and method.order then
    method.caveat = method.caveat or "its slopes are still changing"
  end
end

---How a measured order stands to the claim.
---@param method tumble.Compared
---@return "agrees"|"above"|"below"|"unclaimed"|"exact"|"unmeasured" standing exact: no error but round-off
function order.standing(method)
  local claim, measured = method.claimed_order, method.order
  if not measured then return method.exact and "exact" or "unmeasured" end
  if not claim then return "unclaimed" end
  if measured < order.least(claim) then return "below" end
  return measured > math.max(claim + 0.3, claim * 1.1) and "above" or "agrees"
end

return order
