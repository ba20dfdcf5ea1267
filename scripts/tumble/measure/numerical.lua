-- The true motion where there is no closed form. It is found in two ways that fail differently, with step control and
-- with equal steps, and each is tightened until it stops converging. Their distance is the error.
local copy = require "tumble.base.copy"
local input = require "tumble.base.input"
local integration = require "tumble.measure.integration"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local preliminary = require "tumble.measure.preliminary"
local scene_traits = require "tumble.measure.traits"
local sizes = require "tumble.measure.sizes"

local numerical = {}

---@class tumble.Solution
---@field trace tumble.Trace
---@field others tumble.Trace[] whose distance from it estimates its error
---@field caution number the factor of safety on that distance, which is only a few samples of the error
---@field rate? number the fastest rate of the motion, if it proved smooth
---@field smooth_start? { duration: number, rate: number } or else the same of its start
---@field even? boolean its time scale is about the same throughout
---@field rough? true halving equal steps gains too little for smooth forces
---@field trouble? string why step control failed, or fell short
---@field longest? number the longest step that it may take
---@field shorter? fun(longest: number): tumble.Settings the same settings with shorter steps
---@field start? tumble.Preliminary
---@field shares? number[] of the duration, at which runs are sampled over the path
---@field cheaper? (tumble.Trace|tumble.Candidate)[] less accurate runs, the cheapest first

-- The tightest tolerance of each adaptive method that still pays.
local TOLERANCES = { dop853 = 1e-15, dopri5 = 1e-15, radau5 = 1e-11 }
-- Each formula reaches round-off where its step times the motion's rate is about this. radau5 has no entry, since a
-- stiff motion has rates that its smooth path doesn't show.
local RESOLVING = { dop853 = 0.2, gauss6 = 0.05 }
-- Runs this close, as a share of the motion, differ by round-off; where the scene magnifies that, by up to the second.
local SAME, MAGNIFIED = 1e-12, 1e-8
local FEWEST_STEPS, FEW_STEPS, MOST_HALVINGS, MOST_ATTEMPTS = 64, 8, 6, 1e6
local SMOOTH_CAUTION, ROUGH_CAUTION = 3, 10
local LOOSENED = "the tightest tolerance was not met: the motion may be small beside loads that cancel"

---What the search for one solution works on.
---@class tumble.Search
---@field problem tumble.Request
---@field traits tumble.Traits
---@field times number[]
---@field start? tumble.Preliminary
---@field trial? tumble.Candidate the preliminary run, if it was of this very problem
---@field span? tumble.Amounts

---@param search tumble.Search
---@param a tumble.Trace
---@param b tumble.Trace
---@param last? integer checkpoint
---@return number share of the motion
local function apart(search, a, b, last) return measure.relative(integration.distance(a, b, 1, last), search.span) end

---@param search tumble.Search
---@param solution tumble.Solution
---@return number share of the motion by which it may be off
local function doubt(search, solution)
  return math.max(apart(search, solution.trace, solution.others[1]), 4 * measure.epsilon.double)
end

---A run that crawls is stopped where it does so, by the pace of the preliminary run there. But that one may have
---stepped over a force of the user's, and then only its total is a guide.
---@param search tumble.Search
---@param factor number on its steps
---@param spare number steps besides
---@return number[] most_steps by each checkpoint
---@return number most_attempts between two
local function budget(search, factor, spare)
  local pace = not search.traits.opaque and search.trial and search.trial.steps
  local total, most_steps, busiest = spare + factor * (FEWEST_STEPS + search.start.steps), {}, 0
  local function allowed(steps) return math.min(spare + factor * (FEW_STEPS + 2 * steps), total) end
  for i = 1, #search.times do
    most_steps[i] = pace and allowed(pace[i]) or total
    busiest = math.max(busiest, pace and pace[i] - (pace[i - 1] or 0) or math.huge)
  end
  return most_steps, allowed(busiest)
end

---@param search tumble.Search
---@param name string
---@param looser number than the tightest tolerance
---@param longest number
---@param factor? number how many times the preliminary run's steps it may take, beyond those of the longest step
---@return tumble.Settings
local function controlled(search, name, looser, longest, factor)
  local problem, size = search.problem, assert(search.start).sizes
  -- Loads see a far position rounded, and no step is short enough to meet a tolerance below that.
  local tolerance = math.max(TOLERANCES[name], measure.epsilon.double * measure.relative(size.reach, size.span))
  local options = { relative = false, max_step = longest, project = search.traits.project }
  local most_steps, attempts = budget(search, factor or math.huge, problem.duration // longest)
  options.max_attempts = factor and attempts or MOST_ATTEMPTS + problem.duration // longest
  local settings = integration.adaptive(problem, name, looser * tolerance, size.span, options)
  settings.most_steps = most_steps
  return settings
end

---Two runs with step control, on different steps. A controller that meets the rounding of the loads crawls, so the
---tolerance is loosened until a run takes no more steps than its order would have it take.
---@param search tumble.Search
---@param longest number
---@return tumble.Solution?
---@return tumble.Failure?
local function with_control(search, longest)
  local problem, name, failure = search.problem, search.start.name, nil
  -- A loop that takes many steps is crawling past a singular pose, where equal steps do better.
  local looped = search.traits.looped
  for digits = 0, looped and 0 or 6, 2 do
    local looser, factor = 10 ^ digits, looped and 10 or 30
    local first, second
    first, failure = integration.trace(problem, controlled(search, name, looser, longest, factor), search.times)
    if first then
      second, failure =
        integration.trace(problem, controlled(search, name, 2.5 * looser, 0.87 * longest, factor), search.times)
    end
    if first and second then
      local function shorter(step) return controlled(search, name, looser, step) end
      first.settings = shorter(longest)
      local solution = { trace = first, others = { second }, longest = longest, shorter = shorter }
      solution.trouble = digits > 0 and LOOSENED or nil
      solution.cheaper = not looped and not search.traits.switching and { search.trial } or nil
      return solution
    end
    if failure and failure.code ~= "exhausted" then break end
  end
  return nil, failure
end

---Where a loop passes a pose at which two branches meet, Gauss's stages stay closest to the joints.
---@param search tumble.Search
---@return tumble.Runner formula for the equal steps
local function formula_for(search)
  local spec = copy(search.traits.formula.spec)
  spec.label, spec.project = nil, search.traits.project
  if search.start and search.start.name == "radau5" then
    spec[1] = "radau5"
  elseif search.traits.looped and search.problem.gyroscopic ~= false and scene_traits.installed "gauss6" then
    spec[1] = "gauss6"
  end
  return method.runner(spec)
end

---Whether equal steps have come as close to a solution as their rounding lets them. That adds up as a random walk,
---whereas a controlled run sums its steps with compensation.
---@param search tumble.Search
---@param trace tumble.Trace
---@param solution tumble.Solution
---@param last? integer checkpoint
---@return boolean
local function meets(search, trace, solution, last)
  local walk = ROUGH_CAUTION * math.sqrt(search.problem.duration / trace.settings.step) * doubt(search, solution)
  local bound = solution.trace.settings.step and math.min(walk, MAGNIFIED) or walk
  return trace ~= solution.trace and apart(search, trace, solution.trace, last) <= math.max(bound, SAME)
end

---Halves equal steps until they meet the controlled solution or one another, or converge too slowly to be smooth.
---@param search tumble.Search
---@param control? tumble.Solution
---@return tumble.Trace[] traces those that got through
---@return boolean slow whether they converge too slowly
---@return tumble.Failure? failure
local function with_equal_steps(search, control)
  local problem, runner, traces, gaps, failure = search.problem, formula_for(search), {}, {}, nil
  local steps = control and control.trace.world.accepted_steps or 8 * FEWEST_STEPS
  local was_cut = false
  for halvings = 0, MOST_HALVINGS do
    local settings, coarse = { runner = runner, step = problem.duration / steps / 2 ^ halvings }, traces[#traces]
    local trace
    trace, failure = integration.trace(problem, settings, search.times)
    if failure == integration.too_slow then break end
    if trace then
      table.insert(traces, trace)
      search.span = search.span or sizes.of(trace.states, search.times, search.traits).span
      local other = control and control.trace or coarse
      gaps[#gaps + 1] = other and apart(search, trace, other)
      if control and meets(search, trace, control) and (coarse or not search.traits.looped) then break end
      if coarse and apart(search, trace, coarse) < SAME then
        if not (control and control.trace.events[1]) then return traces, control ~= nil end
        -- The steps that err were cut at events, so halving has yet to shorten them, and tells nothing of a kink.
        was_cut = true
      end
      -- Two halvings gain 2^8 at order 4, which no kink allows.
      local gap, earlier = gaps[#gaps], gaps[#gaps - 2]
      if earlier and not was_cut and gap < 1e-2 and gap > earlier / 2 ^ 8 then return traces, true end
    end
  end
  return traces, false, failure
end

---@param traces tumble.Trace[]
---@return tumble.Solution? solution the last of them, if there are two
local function finest(traces)
  local trace, before = traces[#traces], traces[#traces - 1]
  if not before then return nil end
  local function shorter(step) return { runner = trace.settings.runner, step = step / 2 } end
  return { trace = trace, others = { before }, longest = trace.settings.step, shorter = shorter, cheaper = traces }
end

---Chooses between the two solutions. Where each agrees with itself and not with the other, one has stepped over
---something, so the controlled one is run again on steps no longer than the other's.
---@param search tumble.Search
---@param control tumble.Solution
---@param equal tumble.Solution
---@return tumble.Solution
local function reconcile(search, control, equal)
  local function differ(a, b)
    return apart(search, a.trace, b.trace)
      > math.max(SAME, ROUGH_CAUTION ^ 2 * math.max(doubt(search, a), doubt(search, b)))
  end
  if differ(control, equal) then
    local again = with_control(search, equal.longest) or control
    -- Equal steps may well miss a brief force of the user's, or be too long for the time between two events. Any other
    -- disagreement is an error of unknown cause.
    local brief = search.traits.opaque or control.trace.events[1]
    local missed = brief and again ~= control and not differ(again, control)
    if differ(again, equal) and not missed then table.insert(again.others, equal.trace) end
    return again
  end
  -- A controller that got past a loop's singular pose may still crawl there when it has to land elsewhere.
  local factor = search.traits.looped and ROUGH_CAUTION ^ 2 or 1 / ROUGH_CAUTION
  return doubt(search, equal) < factor * doubt(search, control) and equal or control
end

---Sets the rate of the motion, or of its start, from the longest equal steps that follow it furthest to round-off.
---@param search tumble.Search
---@param solution tumble.Solution
---@param traces tumble.Trace[]
local function find_rate(search, solution, traces)
  local times, furthest = search.times, 1
  for k, trace in ipairs(traces) do
    local resolving, last = RESOLVING[trace.settings.runner.name], furthest
    if resolving and meets(search, trace, solution) then
      solution.rate, solution.even, solution.smooth_start = resolving / trace.settings.step, k <= 2, nil
      return
    end
    while resolving and meets(search, trace, solution, last + 1) do
      last = last + 1
    end
    if last > furthest then
      furthest, solution.smooth_start = last, { duration = times[last], rate = resolving / trace.settings.step }
    end
  end
end

---@param problem tumble.Request
---@param traits tumble.Traits
---@param times number[]
---@param start? tumble.Preliminary if that is known
---@param longest? number the longest step to take
---@return tumble.Solution
function numerical.solve(problem, traits, times, start, longest)
  local search = { problem = problem, traits = traits, times = times, start = start }
  local control, failure
  if not start then
    search.start, failure, search.trial = preliminary(problem, traits, times)
  end
  if search.start then
    search.span = search.start.sizes.span
    control, failure = with_control(search, longest or problem.duration / FEWEST_STEPS)
  end
  if failure == integration.too_slow then input.refuse("the scene has no reference: %s", integration.too_slow.text) end
  local stiff = search.start and search.start.name == "radau5"
  local traces, slow, other_failure = {}, false, nil
  if not (stiff and control) then
    traces, slow, other_failure = with_equal_steps(search, control)
  end
  local equal = finest(traces)
  local solution = control and equal and reconcile(search, control, equal) or control or equal
  if not solution then
    local why = assert(other_failure or failure)
    input.refuse("the scene has no reference: %s", why.message or why.text)
  end
  ---@cast solution tumble.Solution
  solution.start = search.start
  if failure then solution.trouble = (failure.culprit and failure.culprit .. ": " or "") .. failure.text end
  find_rate(search, solution, traces)
  solution.rough = slow and not solution.rate or nil
  solution.caution = solution.rate and SMOOTH_CAUTION or ROUGH_CAUTION

  -- At a kink a step's error is a matter of luck, so two runs can agree by chance, and a third is asked.
  if solution == equal then
    solution.others[2] = control and control.trace or not solution.rate and traces[#traces - 2] or nil
  elseif not solution.rate and not stiff and scene_traits.installed "dopri5" then
    local settings = controlled(search, "dopri5", 1, solution.longest, 300)
    solution.others[#solution.others + 1] = integration.trace(search.problem, settings, search.times)
  end
  return solution
end

return numerical
