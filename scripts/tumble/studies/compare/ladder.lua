-- The default step sizes: the same few for all methods, and more for a method that needs them to show its order.
local hints = require "tumble.measure.hints"
local marks = require "tumble.measure.marks"
local order = require "tumble.measure.order"
local words = require "tumble.measure.words"

-- Rung k is the sensible step divided by 2^k.
local COARSEST, FINEST, FEWEST, MOST_COARSER = -1, 5, 3, 10
-- Work is evaluations times bodies, each of which counts many times over with constraints to solve or forces in Lua.
local COSTLY = 16
-- Shared rungs of this much work are skipped once the floor is met, and the last three once the order is clear.
local NEEDLESS_WORK = 1 << 19
-- A rung of this much work is not added where it is unlikely to tell more.
local DOUBTFUL_WORK = 1 << 21
-- No finer rung is added beyond this many steps times bodies, counted likewise, after a run of this many seconds, or
-- once this many follow the motion.
local MOST_WORK, MOST_SECONDS, MOST_SOUND = 1 << 25, 2, 16
-- A slope that isn't the claimed one may be a passing one, so this many more rungs test it, while they are cheap.
local MOST_RECHECKS = 4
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
---@return boolean done whether it has a verdict, or lacks one that more runs can't give
local function is_conclusive(method, study, sound)
  if study.reference.rough and (method.claimed_order or 2) > 1 then return sound >= FINEST end
  local undecidable = not method.claimed_order or method.formula_order or not study.reference.rate
  return method.order ~= nil and (method.agrees ~= nil or undecidable and true or false)
end

---@param method tumble.Compared
---@param study tumble.Comparison
---@return boolean ended whether no other step could change what is said of it
local function is_settled(method, study)
  return words.failure(method.runs[#method.runs]) ~= nil
    or not marks.trusted(study)
    or method.model_error ~= nil
    or hints.refutation(method.hints) ~= nil
    or method.agrees == false and not method.order
    or method.steps_through ~= nil and marks.notice(study, "unconfirmed")
end

---@param method tumble.Compared
---@return boolean surprising whether its slope is in doubt, or is not the claimed one
local function is_surprising(method)
  if method.steps_through then return not method.agrees end
  local claim = method.claimed_order
  return method.caveat ~= nil or claim ~= nil and math.abs((method.order or 0) - claim) >= 0.1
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
  local runs, rungs, took, bodies = method.runs, {}, {}, #traits.body_sizes
  local longest = math.min(study.duration / 4, study.tick or math.huge)
  -- Steps that divide the period of a tick are never cut by it.
  if study.tick then step = study.tick / 2 ^ math.max(-COARSEST, math.ceil(math.log(study.tick / step, 2) - 1e-9)) end
  local weight = bodies * ((traits.project or traits.switching or traits.opaque) and COSTLY or 1)
  local coarsest, finest = COARSEST, COARSEST
  ---@param rung number
  local function add(rung)
    coarsest, finest = math.min(coarsest, rung), math.max(finest, rung)
    local start = os.clock()
    local run = run_at(step / 2 ^ rung)
    if not run then return end
    rungs[run.steps] = rung
    took[run.steps] = run.seconds or os.clock() - start -- one that diverged has no cost
  end
  ---@return number work of a rung below the finest
  local function next_work() return 2 * (runs[#runs].evaluations or runs[#runs].steps) * weight end

  -- The rungs that all methods share.
  for rung = COARSEST, FINEST do
    if rung >= COARSEST + FEWEST and next_work() >= NEEDLESS_WORK then
      assess()
      local clear = method.agrees
        and order.standing(method) == "agrees"
        and not (method.caveat or is_surprising(method))
      if runner.shipped and clear and rung > COARSEST + FEWEST then return end
      if not room(method, study) then break end
    end
    add(rung)
  end

  local rechecks = 0
  while true do
    assess()
    local last, finer, sound, edge = runs[#runs], room(method, study)
    if is_settled(method, study) or marks.ambiguous(study) and not finer then return end
    if is_conclusive(method, study, sound) then
      local budget = runner.inside and THOROUGH[study.reference.resolution and "Lua" or runner.language] or 0
      local thorough = not runner.shipped and (last.evaluations or math.huge) * bodies < budget
      local surprising = is_surprising(method)
      rechecks = rechecks + (surprising and 1 or 0)
      local again = surprising and rechecks <= MOST_RECHECKS and (next_work() < DOUBTFUL_WORK or not method.agrees)
      if study.reference.rough or not again and not (thorough and finer and method.agrees ~= false) then return end
    end
    local all_sound = marks.first_sound(runs, study) == 1
    if finer then
      -- At a kink no step is short enough to tell more than a few did.
      if study.reference.rough and sound >= FINEST and next_work() >= DOUBTFUL_WORK then return end
      if 2 * last.steps * weight > MOST_WORK or took[last.steps] > MOST_SECONDS or sound >= MOST_SOUND then return end
      add(finest + 1)
    elseif method.order and not method.caveat or method.claimed_order == math.huge then
      return
    elseif sound < 4 and all_sound and coarsest > COARSEST - MOST_COARSER and step / 2 ^ (coarsest - 1) <= longest then
      add(coarsest - 1)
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
