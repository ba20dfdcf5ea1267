-- Each method's trends, from the numbers of a drift result alone.
local invariants = require "tumble.studies.drift.invariants"
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local trend = require "tumble.studies.drift.trend"
local words = require "tumble.measure.words"

local SEVERITY = { ["round-off"] = 1, bounded = 2, unclear = 3, drifting = 4 }
local AT_ODDS, IN_DOUBT = "its numbers are at odds", "the true motion is in doubt"
-- One step usually rounds a quantity by a few units in its last place. This many are worth a warning.
local COSTLY = 1e3
-- A long run leaves about twelve digits of a total, so a body with this share of it has only six.
local HIDDEN = 1e-6

---@param method tumble.Drifted
---@param name string
---@return boolean sound whether the series is the one that `largest` and the evidence were taken from
local function agree(method, name)
  local largest, band, evidence = method.largest[name], (method.band or {})[name], (method.evidence or {})[name]
  for i, value in ipairs(method.series[name]) do
    if math.abs(value) > largest or band and (value < band.least[i] or value > band.greatest[i]) then return false end
  end
  return not evidence or evidence.largest == largest and trend.peak(evidence) <= largest * (1 + 1e-9)
end

---A result from before there was evidence keeps its verdict, unless its samples flatly deny it.
---@param result tumble.Drift
---@param method tumble.Drifted
---@param name string
---@return tumble.Trend? trend
---@return nil growth
---@return string? why
local function without_evidence(result, method, name)
  local said, series, largest = method.trend[name], method.series[name], method.largest[name]
  local climbs = #series > 8 and largest > result.floor and method.precision == "double"
  for i = 2, #series do
    climbs = climbs and math.abs(series[i]) > math.abs(series[i - 1])
  end
  local denied = said == "bounded" and method.status == "diverged"
    or (said == "bounded" or said == "round-off") and climbs
    or (said == "bounded" or said == "drifting") and method.status == "ok" and largest <= result.floor
  if denied then return "unclear", nil, AT_ODDS end
  return said
end

---@param result tumble.Drift
---@param method tumble.Drifted
---@param name string
---@return tumble.Trend? trend
---@return number? growth
---@return string? why
local function judge_one(result, method, name)
  if not agree(method, name) then return "unclear", nil, AT_ODDS end
  if not method.evidence then return without_evidence(result, method, name) end
  if method.status == "unsupported" or method.status == "failed" then return nil end
  if result.conserved[name] == false then return "not conserved" end
  local evidence = method.evidence[name]
  if not evidence then return "unclear", nil, IN_DOUBT end
  if method.status == "diverged" then
    -- What it kept until then says nothing of the run that was asked for.
    if method.largest[name] > math.max(evidence.round_off, 1) then return "drifting" end
    return "unclear", nil, "it diverged"
  end
  if evidence.untested then return "unclear", nil, "it may be round-off" end
  local verdict, growth, why = trend.judge(evidence, result.repeats)
  if verdict == "round-off" and ((result.least_share or {})[name] or 1) < HIDDEN then
    return "unclear", nil, "a larger motion hides a smaller one"
  end
  if verdict ~= "round-off" and evidence.largest < 10 * (evidence.within or 0) then return "unclear", nil, IN_DOUBT end
  -- A joint's gap may sag and stay, or close as the motion dies. Only one that opens further is a drift.
  local closes = invariants.is_violation(name, result.invariants)
    and #evidence.mean > 1
    and trend.peak(evidence, trend.windows // 4) == trend.peak(evidence)
  if closes and verdict ~= "round-off" and result.repeats >= 4 then return "bounded", 0.0 end
  return verdict, growth, why
end

---@param method tumble.Drifted
---@param name string of a quantity that drifts
---@return "gains"|"loses"|nil direction nil for a vector, a random walk, and a swing that widens both ways
local function direction_of(method, name)
  local evidence = (method.evidence or {})[name]
  if not evidence or not (evidence.signed or name == "energy") or trend.walk(evidence) then return nil end
  local last, moved = #evidence.mean, evidence.last
  -- Where the last window still swings through zero, it is the middle of the swing that has moved, if anything has.
  if method.status == "ok" and evidence.least[last] * evidence.greatest[last] <= 0 then
    moved = evidence.mean[last] - evidence.mean[1]
    if math.abs(moved) < evidence.spread[last] / 2 then return nil end
  end
  return moved > 0 and "gains" or "loses"
end

---@param result tumble.Drift
---@param method tumble.Drifted
local function judge_method(result, method)
  local trends, growth, why, direction = {}, {}, {}, {}
  for _, name in ipairs(result.quantities) do
    trends[name], growth[name], why[name] = judge_one(result, method, name)
    direction[name] = trends[name] == "drifting" and direction_of(method, name) or nil
  end
  -- Where the true motion keeps a part on its own, the total's trend is no better than that part's.
  for total, part in pairs(method.evidence and invariants.parts or {}) do
    local built_in = not (result.invariants or {})[part]
    if built_in and SEVERITY[trends[total]] and (SEVERITY[trends[part]] or 0) > SEVERITY[trends[total]] then
      trends[total], growth[total], why[total] = trends[part], growth[part], why[part]
      direction[total] = direction[part]
    end
  end
  method.trend, method.growth, method.why = trends, growth, why
  method.direction = method.evidence and direction
end

---@param result tumble.Drift
---@param holds fun(method: tumble.Drifted, name: string): boolean?
---@return string? names of the quantities for which that holds of some method
local function quantities_where(result, holds)
  local names = {}
  for _, name in ipairs(result.quantities) do
    for _, method in ipairs(result.methods) do
      if names[#names] ~= words.name(name) and holds(method, name) then names[#names + 1] = words.name(name) end
    end
  end
  return names[1] and words.listed(names)
end

---@param result tumble.Drift
---@return string[] warnings
return function(result)
  local warnings, say = words.sentences()
  for _, method in ipairs(result.methods) do
    judge_method(result, method)
  end
  local still = quantities_where(result, function(method, name)
    local evidence = (method.evidence or {})[name]
    return name == "energy" and evidence and evidence.grain > 1
  end)
  if still then
    say(
      "The energy of the motion is below the last digit of the scene's, so these changes are shares of next to "
        .. "nothing. Set the scene moving, or bring it nearer the origin."
    )
    return warnings
  end
  local doubtful = quantities_where(result, function(method, name) return method.why[name] == IN_DOUBT end)
  if doubtful then
    say(
      "The reference doesn't converge, so whether the true motion keeps the %s is in doubt. Do masses nearly collide?",
      doubtful
    )
  end
  local short = quantities_where(result, function(method, name) return method.why[name] == trend.too_short end)
  if short then
    say("The run is too short to tell a drift from a bounded error in the %s. Try ten times the duration.", short)
  end
  local hidden = 0
  local costly = quantities_where(result, function(method, name)
    local evidence = (method.evidence or {})[name]
    local costs = evidence
      and not invariants.is_violation(name, result.invariants)
      and evidence.grain > COSTLY * measure.epsilon.double
    if costs then hidden = math.max(hidden, evidence.round_off) end
    return costs
  end)
  if costly then
    local text = "The scene costs digits of the %s, as events, a far origin or a high speed do: a change of up to %s "
      .. "passes for round-off."
    say(text, costly, words.size(hidden))
  end
  warnings[#warnings + 1] = marks.cut_steps(result, { result })
  warnings[#warnings + 1] = marks.mended(result.methods)
  return warnings
end
