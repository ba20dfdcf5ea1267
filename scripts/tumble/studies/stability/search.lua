-- Searches for the shortest step at which a method fails, in runs of ever more steps.
local limit = require "tumble.studies.stability.limit"
local trial = require "tumble.studies.stability.trial"

-- The runs of each round are so many times as long as those of the last. Three rounds show whether a limit falls.
local FEWEST_STEPS, LONGER, USUAL_STEPS = 1 << 9, 4, 1 << 13
-- The ratio between the steps of the first ladder, and those to which a limit is bracketed.
local RUNG, ROUGH, FINE = 2 ^ (1 / 3), 1.01, 1.002

---@class tumble.StabilitySearch
---@field setting tumble.Disturbed
---@field runner tumble.Runner
---@field entry tumble.Limited
---@field steps integer of the runs of this round
---@field at_rest? number the longest step at which small swings have held, once they are being tried
local Search = {}
Search.__index = Search

---@param run tumble.Probe
---@return boolean holds
function Search:record(run)
  table.insert(self.entry.runs, run)
  if run.status == "unsupported" or run.status == "failed" then
    self.entry.status, self.entry.reason = run.status, run.reason
  end
  return limit.holds(run)
end

---Small swings are linear, so one short run tells. Only its failure says anything of the motion itself, and is kept.
---@param dt number
---@return boolean holds
function Search:try_small_swings(dt)
  local run = trial.run(self.setting.small_swings, self.runner, dt, FEWEST_STEPS, true)
  run.from_rest = true
  if not limit.holds(run) then return self:record(run) end
  self.at_rest = dt
  return true
end

---A run that fails early counts as a shorter one. Otherwise steps that fail by chance, and were only not tried before,
---would pass for a limit that falls as the runs get longer.
---@param dt number
---@return boolean holds
function Search:try(dt)
  if self.at_rest and dt > self.at_rest and not self:try_small_swings(dt) then return false end
  local run, needed = trial.run(self.setting, self.runner, dt, self.steps, self.steps > FEWEST_STEPS)
  while run.steps // LONGER >= math.max(needed, FEWEST_STEPS) do
    run.steps = run.steps // LONGER
  end
  return self:record(run)
end

---@return number lower
---@return number upper
function Search:bracket()
  local lower, upper = limit.bracket(self.entry.runs, self.steps)
  return lower, upper
end

---@return number work of the dearest run of one more round, in steps of RK4
function Search:next_work()
  local work = self.steps
  for _, run in ipairs(self.entry.runs) do
    work = math.max(work, (run.evaluations or 0) / 4)
  end
  return LONGER * work
end

---Goes down from the shortest step that has failed, ever faster, until one holds; then bisects.
---@param ratio number of the bracket's ends
---@param before? number the upper end in the last round. A limit that has fallen far needs no narrow bracket
function Search:narrow(ratio, before)
  local stride = ROUGH
  while self.entry.status == "ok" do
    local lower, upper = self:bracket()
    if upper == math.huge or upper < self.setting.step * 2 ^ -32 then return end
    if upper <= lower * math.max(ratio, ((before or upper) / upper) ^ (1 / 16)) then return end
    self:try(math.max(math.sqrt(lower * upper), lower == 0 and upper / stride or 0))
    stride = math.min(stride ^ 8, 4)
  end
end

---Climbs a ladder of steps, some way past the first failure for the plot of the growth.
function Search:climb()
  local setting, dt = self.setting, self.setting.step / 64
  self:try(dt)
  while dt < setting.longest and self.entry.status == "ok" do
    -- A step that resolves the whole motion has no narrow bands of growth.
    dt = math.min(dt * (dt < setting.step / 5 and 2 or RUNG), setting.longest)
    self:try(dt)
    local _, upper = self:bracket()
    local run = self.entry.runs[#self.entry.runs]
    -- Once events cut most steps, the method no longer takes the step that it is given.
    if run.cut and dt > setting.step then
      self.entry.longest = dt
      break
    end
    -- Among events a run ends as it fails, and so shows no growth.
    local unplotted = setting.switching or (run.growth or math.huge) > 2
    if dt >= upper and (unplotted or dt > math.max(2 * upper, setting.resolving)) then break end
  end
  self:narrow(ROUGH)
end

---Looks for failures below a limit that stays put.
---@param lower number the longest step that held in the last round
function Search:look_below(lower)
  -- A slow growth may lie well below the limit, with steps between that damp it.
  local top = math.min(lower, self.setting.resolving)
  local top_untried = top < lower or select(2, self:bracket()) == math.huge
  for _, share in ipairs { 1 / 8, 1 / 3, top_untried and 1 or nil } do
    if self.entry.status ~= "ok" or not self:try(share * top) then break end
  end
  if self.setting.small_swings and not self.at_rest then
    self.at_rest = 0
    self:try_small_swings(lower)
  end
end

---One more round.
---@param fall number the factor by which the last one lowered the limit
---@return number fall that the next one should expect
function Search:lengthen(fall)
  local lower, before = self:bracket()
  self.steps = LONGER * self.steps
  if before < math.huge and self:try(lower / fall) and fall > 1 then self:try(lower / fall ^ 0.9) end
  self:narrow(ROUGH, before)
  fall = before < math.huge and before / select(2, self:bracket()) or 1
  if fall > LONGER ^ limit.falling then return fall end
  self:look_below(lower)
  -- The last digits of a limit that stays put cost least while the runs are short.
  self:narrow(fall == 1 and FINE or ROUGH, before)
  return fall
end

---@param setting tumble.Disturbed
---@param study tumble.Stability
---@param runner tumble.Runner
---@param entry tumble.Limited gets its runs
---@param most_steps number of RK4 that a run may cost. The usual rounds are made in any case
return function(setting, study, runner, entry, most_steps)
  local search = setmetatable({ setting = setting, runner = runner, entry = entry, steps = FEWEST_STEPS }, Search)
  search:climb()
  local fall = 1
  while entry.status == "ok" and search:bracket() > 0 do
    local trend, steps = limit.trend(entry.runs, study), search.steps
    local falls = trend ~= "none" and trend ~= "settled" and trend ~= "open"
    -- A limit that seems settled gets one more round than the usual, and as many as it takes to cover the duration.
    local unsure = trend == "open" or steps == USUAL_STEPS or steps * search:bracket() < setting.problem.duration
    if steps >= USUAL_STEPS and (falls or not unsure or search:next_work() > most_steps) then break end
    fall = search:lengthen(fall)
  end
  if entry.status == "ok" and limit.trend(entry.runs, study) == "settled" then search:narrow(FINE) end
end
