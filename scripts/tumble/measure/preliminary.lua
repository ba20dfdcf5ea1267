-- A cheap run through a scene, which finds what the reference must know beforehand: how large the motion is, in
-- whatever units, and whether it is stiff.
local integration = require "tumble.measure.integration"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local scene_traits = require "tumble.measure.traits"
local sizes = require "tumble.measure.sizes"

local TOLERANCE = 1e-8
-- Two methods race: the one that has cost less takes the next turn. The stiff one's evaluations count for more, since
-- its lower order makes the reference's last digits dear.
local CANDIDATES = { { "dop853", weight = 1, handicap = 0 }, { "radau5", weight = 30, handicap = 1e5 } }
-- A turn takes about this many evaluations, and gives up after this many attempts at a step.
local TURN, ATTEMPTS = 2e4, 1e4

---@class tumble.Preliminary
---@field name string the adaptive method that suits the scene
---@field sizes tumble.Sizes
---@field steps integer that it took

---One method's way through the scene.
---@class tumble.Candidate
---@field name string
---@field settings tumble.Settings of a later pass, which may take long strides
---@field cost number so far
---@field states tumble.State[] at the times that it has reached
---@field steps integer[] taken by then
---@field advance fun()

---@param problem tumble.Request
---@param traits tumble.Traits
---@param entry table of CANDIDATES
---@param span tumble.Amounts
---@param times number[]
---@return tumble.Candidate
local function candidate(problem, traits, entry, span, times)
  local function settings(attempts)
    return integration.adaptive(
      problem,
      entry[1],
      TOLERANCE,
      span,
      { max_attempts = attempts, project = traits.project }
    )
  end
  local self = { name = entry[1], cost = entry.handicap, states = {}, steps = {}, settings = settings(1e9) }
  local share, now, work, cursor = 2 ^ -20, 0, 0, nil
  function self.advance()
    cursor = cursor or integration.cursor(problem, settings(traits.looped and ATTEMPTS or 10 * ATTEMPTS))
    local goal = times[#self.states + 1]
    now = math.min(goal, now + share * problem.duration)
    local world = cursor(now)
    if now == goal then
      table.insert(self.states, measure.state(world))
      table.insert(self.steps, world.accepted_steps)
    end
    share = math.min(share * math.min(4, TURN / math.max(world.evaluations - work, 1)), 1)
    work = world.evaluations
    self.cost = entry.handicap + entry.weight * work
  end
  return self
end

---@param problem tumble.Request
---@param traits tumble.Traits
---@param span tumble.Amounts
---@param times number[]
---@param budget number the most that a candidate may cost
---@return tumble.Candidate? candidate the first to finish
---@return tumble.Failure? failure
local function cheapest(problem, traits, span, times, budget)
  local running, started, first_failure = {}, os.clock(), nil
  for _, entry in ipairs(problem.gyroscopic == false and {} or CANDIDATES) do
    running[#running + 1] = scene_traits.installed(entry[1]) and candidate(problem, traits, entry, span, times) or nil
  end
  while #running > 0 do
    if os.clock() - started > (problem.max_seconds or math.huge) then return nil, integration.too_slow end
    local place = running[2] and running[2].cost < running[1].cost and 2 or 1
    if running[place].cost > budget then
      return nil, { code = "exhausted", text = "the motion is lost in the rounding of its loads" }
    end
    local ok, raised = pcall(running[place].advance)
    if not ok then
      local failure = select(3, method.failure(raised))
      first_failure = first_failure or failure
      -- Only a scene that is stiff gives the stiff method a chance, and such a scene uses up the other's attempts.
      if table.remove(running, place).name ~= "radau5" and failure.code ~= "exhausted" then break end
    elseif #running[place].states == #times then
      return running[place]
    end
  end
  return nil, first_failure
end

---The tolerance needs the sizes that the run is to find, so they are guessed. A guess that is too small does no harm.
---One that is far too large leaves the error unchecked, and the run is made again with the sizes that it found. If that
---then costs far more, it is chasing round-off.
---@param problem tumble.Request
---@param traits tumble.Traits
---@param times number[]
---@return tumble.Preliminary?
---@return tumble.Failure?
---@return tumble.Candidate? run that found it
return function(problem, traits, times)
  local span, budget =
    { position = 1, velocity = 1 / problem.duration, angular_velocity = 1 / problem.duration }, math.huge
  local far = 1000
  while true do
    local run, failure = cheapest(problem, traits, span, times, budget)
    if not run then return nil, failure end
    local found = sizes.of(run.states, times, traits)
    if far * found.span.position > span.position and far * found.span.velocity > span.velocity then
      return { name = run.name, sizes = found, steps = run.steps[#times] }, nil, run
    end
    span, budget = found.span, far * run.cost
  end
end
