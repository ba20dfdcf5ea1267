-- Which properties each method has, from its residuals alone.
local noise = require "tumble.measure.noise"

local judge = {}

judge.properties = { "symmetric", "symplectic", "keeps_energy", "keeps_angular_momentum" }

---The total that each of two properties is about.
judge.totals = { keeps_energy = "energy", keeps_angular_momentum = "angular_momentum" }

---Why a property is not judged, where that is no method's doing.
judge.lacking = "the true motion doesn't have it"

---A very accurate step nearly keeps everything. So a residual that is only noise proves a property only if the square
---of the step's own error, scaled by the share of the least motion, would have stood clear of that noise.
---@param trial tumble.Trial
---@param name string
---@return boolean?
local function finding(trial, name)
  local residual, floor = trial.residuals[name], trial.floors[name]
  if not residual or not floor then return nil end
  if residual > noise.margin * floor then return false end
  local share = (trial.least_share or {})[judge.totals[name]] or 1
  -- A run that has lost the motion proves no more than one that is a tenth off.
  return (trial.exact or math.min(trial.error, 1 / noise.margin) ^ 2 * share > noise.margin * floor) or nil
end

---@param trial tumble.Trial
---@return boolean decided whether each of its residuals gives a yes or a no
function judge.is_decided(trial)
  for name in pairs(trial.residuals) do
    if finding(trial, name) == nil then return false end
  end
  return true
end

---@param method tumble.Characterised
---@param probes tumble.Probed[]
---@param name string
---@return boolean? verdict
---@return string? why there is none
---@return number? residual the largest that it rests on
local function judge_property(method, probes, name)
  local verdict, largest, failure
  for i, trial in ipairs(method.trials) do
    local holds = finding(trial, name)
    trial.holds[name] = holds
    if not probes[i].apart and (probes[i].free or not judge.totals[name]) then
      if trial.residuals[name] then largest = math.max(largest or 0, trial.residuals[name]) end
      if holds ~= nil then verdict = holds and verdict ~= false end
      failure = trial.reason or failure
    end
  end
  if verdict ~= nil then return verdict, nil, largest end
  if largest then return nil, "its error is too small beside the noise; try a longer step", largest end
  if probes[1].ticks and not judge.totals[name] then return nil, "the scene has ticks" end
  return nil, failure or judge.lacking
end

---@param method tumble.Characterised that is judged
---@param probes tumble.Probed[]
---@param name string
---@return boolean lost whether it has the property, but not on a mechanism
function judge.lost_on_joints(method, probes, name)
  for i, probe in ipairs(probes) do
    if probe.apart and method[name] and not judge.totals[name] and method.trials[i].holds[name] == false then
      return true
    end
  end
  return false
end

---@param method tumble.Characterised gets its verdicts
---@param probes tumble.Probed[]
function judge.method(method, probes)
  method.residuals, method.why = {}, {}
  for _, trial in ipairs(method.trials) do
    trial.holds = {}
  end
  for _, name in ipairs(judge.properties) do
    method[name], method.why[name], method.residuals[name] = judge_property(method, probes, name)
  end
end

return judge
