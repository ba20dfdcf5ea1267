-- The default step sizes: the same few for all methods, and more for a method that needs them to show its order.
local hints = require "tumble.measure.hints"
local marks = require "tumble.measure.marks"
local order = require "tumble.measure.order"

-- Rung k is the sensible step divided by 2^k.
local COARSEST, FINEST, FEWEST, MOST_COARSER = -1, 5, 3, 10
-- Work is evaluations times bodies, each of which counts many times over with constraints to solve or forces in Lua.
local COSTLY = 16
-- Rungs of the first much work are skipped once the floor is met, and the last three once the order is clear. Those of
-- the second are not added where they are unlikely to tell more.
local NEEDLESS_WORK, DOUBTFUL_WORK = 1 << 19, 1 << 21
-- No finer rung is added beyond this many steps times bodies, counted likewise, after a run of this many seconds, or
-- once this many follow the motion.
local MOST_WORK, MOST_SECONDS, MOST_SOUND = 1 << 25, 2, 16
-- A slope that isn't the claimed one may be a passing one, so this many more rungs test it, while they are cheap.
local SECOND_LOOKS = 4
-- A slip in a late digit of a coefficient shows only in a small error. So a user's method is followed down to the
-- floor, or to this many evaluations times bodies, by the language of the method or its forces.
local THOROUGH = { C = 1 << 18, Lua = 1 << 14 }

---Which further runs could tell more.
---@param method tumble.Compared
---@param study tumble.Comparison
---@return boolean finer whether the finest run is lost, or clear of the floor
---@return integer sound the most runs that any quantity has between the two
---@return integer edge the most steps that stay clear of the floor
local function room(method, study)
  local finer, sound, edge = marks.first_sound(method.runs, study) > #method.runs, 0, 0
  finer = finer and not marks.swamped(method.runs[#method.runs], study)
  for _, fit in ipairs(order.fits(method, study)) do
    finer, sound = finer or fit.open, math.max(sound, #fit.points)
    edge = math.max(edge, fit.points[1] and fit.points[#fit.points].run.steps or 0)
  end
  return finer, sound, edge
end

---@param method tumble.Compared
---@param study tumble.Comparison
---@param sound integer
---@return boolean done whether its verdict is told, or is one that more runs can't give
local function is_told(method, study, sound)
  if study.reference.rough and (method.claimed_order or 2) > 1 then return sound >= FINEST end
  local undecidable = not method.claimed_order or method.formula_order or not study.reference.rate
  return method.order ~= nil and (method.agrees ~= nil or undecidable and true or false)
end

---Runs a method on the default ladder.
---@param method tumble.Compared
---@param runner tumble.Runner
---@param study tumble.Comparison
---@param step number a sensible one
---@param traits tumble.Traits
---@param run_at fun(dt: number): tumble.Run? adds a run to the method's, unless it has that one
---@param assess fun() judges the method by the runs that it has
return function(method, runner, study, step, traits, run_at, assess)
  local runs, rungs, took = method.runs, {}, {}
  local longest = math.min(study.duration / 4, study.tick or math.huge)
  -- Steps that divide the period of a tick are never cut by it.
  if study.tick then step = study.tick / 2 ^ math.max(-COARSEST, math.ceil(math.log(study.tick / step, 2) - 1e-9)) end
  ---@param rung number
  local function add(rung)
    local start = os.clock()
    local run = run_at(step / 2 ^ rung)
    if not run then return end
    rungs[run.steps] = rung
    took[run.steps] = run.seconds or os.clock() - start -- one that diverged has no cost
  end
  local weight = #traits.girths * ((traits.project or traits.switching or traits.opaque) and COSTLY or 1)
  ---@param run tumble.Run
  ---@return number work of one with twice the steps
  local function next_work(run) return 2 * (run.evaluations or run.steps) * weight end
  local finest = COARSEST + FEWEST - 1
  for rung = COARSEST, finest do
    add(rung)
  end
  while finest < FINEST do
    if next_work(runs[#runs]) >= NEEDLESS_WORK then
      assess()
      local clear = method.agrees and order.standing(method) == "agrees" and not method.caveat
      if runner.shipped and clear and finest >= FINEST - 3 then return end
      if not room(method, study) then break end
    end
    finest = finest + 1
    add(finest)
  end

  local coarsest, second_looks = COARSEST, 0
  while true do
    assess()
    local last, claim = runs[#runs], method.claimed_order
    local hopeless = last.status == "unsupported" or last.status == "failed" or not marks.trusted(study)
    local settled = method.model_error or hints.refutation(method.hints) or method.agrees == false and not method.order
    if hopeless or settled or method.steps_through and marks.notice(study, "unconfirmed") then return end
    local finer, sound, edge = room(method, study)
    if marks.ambiguous(study) and not finer then return end
    if is_told(method, study, sound) then
      local budget = runner.inside and THOROUGH[study.reference.resolution and "Lua" or runner.language] or 0
      local thorough = not runner.shipped and (last.evaluations or math.huge) * #traits.girths < budget
      local surprising = method.caveat or claim and math.abs((method.order or 0) - claim) >= 0.1
      if method.steps_through then surprising = not method.agrees end
      second_looks = second_looks + (surprising and 1 or 0)
      local again = surprising
        and second_looks <= SECOND_LOOKS
        and (next_work(last) < DOUBTFUL_WORK or not method.agrees)
      if study.reference.rough or not again and not (thorough and finer and method.agrees ~= false) then return end
    end
    if finer then
      -- At a kink no step is short enough to tell more than a few did.
      if study.reference.rough and sound >= FINEST and next_work(last) >= DOUBTFUL_WORK then return end
      if 2 * last.steps * weight > MOST_WORK or took[last.steps] > MOST_SECONDS or sound >= MOST_SOUND then return end
      finest = finest + 1
      add(finest)
    elseif method.order and not method.caveat or claim == math.huge then
      return
    elseif
      sound < 4
      and marks.first_sound(runs, study) == 1
      and coarsest > COARSEST - MOST_COARSER
      and step / 2 ^ (coarsest - 1) <= longest
    then
      coarsest = coarsest - 1
      add(coarsest)
    else
      -- A method of high order crosses from long steps to the floor in a few halvings, so it gets rungs between them.
      if rungs[edge] and not study.tick then
        for half = -1.5, 0.5 do
          add(math.max(rungs[edge] + half, coarsest))
        end
      end
      return
    end
  end
end
