-- The true motion of a scene at any time, and an upper estimate of how far it is from true.
local input = require "tumble.base.input"
local integration = require "tumble.measure.integration"
local measure = require "tumble.measure.state"
local native = require "tumble.native"
local numerical = require "tumble.measure.numerical"
local problems = require "tumble.measure.problem"
local samples = require "tumble.measure.samples"
local scene_traits = require "tumble.measure.traits"
local sizes = require "tumble.measure.sizes"
local switches = require "tumble.measure.switches"
local ticks = require "tumble.model.ticks"

local reference = {}

---@class tumble.Truth: tumble.Sizes
---@field problem tumble.Request
---@field traits tumble.Traits
---@field solution tumble.Solution
---@field trace tumble.Trace
---@field settings tumble.Settings of later passes
---@field times number[] of its checkpoints, from 0 to the duration
---@field states tumble.State[] at those
---@field early integer the checkpoint at which the fingerprint takes its early state
---@field summary tumble.Reference
---@field floor tumble.Amounts the same as the summary's error
---@field tick? number the longest step that divides the periods of all ticks, or else the shortest period
---@field jumps number[] the times of the events at which velocities may jump
---@field known { [number]: tumble.State, room: integer } by time, and the bytes that more may take
---@field outlined? true later passes are too coarse to say anything of its error
---@field mismatch number the most by which a later pass has missed the last state, as a multiple of the floor
---@field finest number the shortest step of the runs that it has judged
local Truth = {}
Truth.__index = Truth

local CHECKPOINTS, FEW, CHAIN_STEPS = 32, 4, 96
local KNOWN_BYTES = 8 << 20
-- dop853 evaluates the loads at least this often, as a share of its step.
local WIDEST_GAP = 0.27
-- A pass that misses by this many times the estimated error has met something that the others did not.
local ANOTHER_MOTION = 30
-- This share of the motion is enough to tell whether a run has lost it. A pass of more evaluations is worth sparing.
local OUTLINE, COSTLY = 1e-4, 2e4

---@param problem tumble.Request
---@param given? number[] to be among them; then a few more will do
---@return number[] times
---@return integer early
local function checkpoints(problem, given)
  local early = problem.duration * (problem.early or (1 / CHECKPOINTS))
  local wanted = { [0] = true, [early] = true }
  for _, share in ipairs(samples.uneven(given and FEW or CHECKPOINTS)) do
    wanted[problem.duration * share] = true
  end
  for _, time in ipairs(given or {}) do
    wanted[time] = true
  end
  local times, place = input.keys(wanted), 1
  while times[place] ~= early do
    place = place + 1
  end
  return times, place
end

---Each state in one step from the start. A chain of short steps shows how much the scene magnifies round-off.
---@param problem tumble.Request
---@param traits tumble.Traits
---@param times number[]
---@return tumble.Solution
local function exact(problem, traits, times)
  local trace, failure = integration.trace(problem, { runner = traits.method, exact = true }, times)
  local chain = trace
    and integration.trace(problem, { runner = traits.method, step = problem.duration / CHAIN_STEPS }, times)
  if not chain then
    input.refuse("the scene has no reference: %s", failure and failure.text or "its exact motion overflows")
  end
  return { trace = trace, others = { chain }, caution = 1, even = true }
end

---@param world tumble.World
---@return number?
local function common_period(world)
  local own = native.own(world, "read", "read it")
  local shortest = ticks.shortest(own)
  if not shortest then return nil end
  for parts = 1, 100 do
    local divides = true
    for _, tick in ipairs(own.ticks) do
      divides = divides and problems.is_whole(tick.period / shortest * parts)
    end
    if divides then return shortest / parts end
  end
  return shortest
end

---Raises the estimate of its error to cover a distance from another pass.
---@param gap tumble.Amounts
function Truth:cover(gap)
  measure.raise(self.floor, gap)
  self.floor.orientation = math.min(self.floor.orientation, math.pi)
end

---@param first integer
---@param last integer
---@return tumble.Amounts error the estimate over these checkpoints
function Truth:error_between(first, last)
  local solution, error = self.solution, {}
  for _, other in ipairs(solution.others) do
    measure.raise(error, integration.distance(solution.trace, other, first, last))
  end
  -- All passes share the rounding of the scene's own numbers, so no gap shows it. It grows with the angle turned.
  local span = self.span
  local turned = self.times[last] * math.max(span.angular_velocity, span.velocity / span.position)
  for quantity, reach in pairs(self.reach) do
    local swing = math.min(span[quantity], reach)
    error[quantity] =
      math.max(solution.caution * error[quantity], measure.epsilon.double * (4 * reach + 2 * turned * swing))
  end
  return error
end

---@return integer checkpoint the first whose error counts
function Truth:first_judged() return self.problem.over == "end" and #self.times + 1 - FEW or 1 end

---@param solution tumble.Solution
function Truth:adopt(solution)
  local trace, count = solution.trace, #self.times
  for name, value in pairs(sizes.of(trace.states, self.times, self.traits)) do
    self[name] = value
  end
  for i, magnitudes in ipairs(trace.magnitudes) do
    for _, amounts in ipairs { self.extent, self.reach, self.span, (i == 1 or i == count) and self.scale or nil } do
      measure.raise(amounts, magnitudes)
    end
  end
  self.solution, self.states, self.floor = solution, trace.states, {}
  self.known, self.mismatch, self.finest = { room = KNOWN_BYTES }, 0, math.huge
  for i, time in ipairs(self.times) do
    self.known[time] = trace.states[i]
  end
  self.trace, self.settings = trace, trace.settings
  self.tick = common_period(trace.world) or common_period(self:cursor()(0))
  self:cover(self:error_between(self:first_judged(), count))

  local is_exact = self.traits.exact
  self.summary = {
    kind = is_exact and "exact" or "numerical",
    method = trace.settings.runner.name,
    steps = is_exact and 1
      or trace.settings.step and math.ceil(self.problem.duration / trace.settings.step)
      or trace.world.accepted_steps,
    error = self.floor,
    rough = solution.rough,
    smooth_start = solution.smooth_start,
    trouble = solution.trouble,
    rate = is_exact and math.max(self.span.angular_velocity, 1 / self.problem.duration) or solution.rate,
    resolution = self.traits.opaque and WIDEST_GAP * solution.longest or nil,
  }
  self.jumps = {}
  if self.traits.switching or trace.events[1] then switches.examine(self) end
end

---Makes later passes as cheap as is known to be good enough.
---@param will_do fun(error: tumble.Amounts): boolean
---@return tumble.Amounts? error of such a pass, if it is another than before
function Truth:relax(will_do)
  for _, trace in ipairs(self.traits.opaque and {} or self.solution.cheaper or {}) do
    local error = integration.distance(trace, self.trace)
    for quantity, distance in pairs(error) do
      error[quantity] = self.solution.caution * distance
    end
    if will_do(error) then
      self.settings = trace.settings
      return error
    end
  end
end

---Where only errors at the end count, the states on the way just show whether a run has lost the motion.
function Truth:outline()
  local needs_path = self.problem.over == "path" or self.jumps[1] or self.summary.smooth_start
  if needs_path or self.trace.world.evaluations < COSTLY then return end
  self.outlined = self:relax(function(error) return measure.relative(error, self.span) < OUTLINE end) and true
end

---@return fun(time: number): tumble.World cursor gives a world in the true state. Its times never go back
function Truth:cursor() return integration.cursor(self.problem, self.settings) end

---One pass through the true motion, which keeps nothing in memory beyond a few megabytes of states for later passes.
---@return fun(time: number): tumble.State at takes times that never go back
function Truth:pass()
  local known, cursor = self.known, nil
  return function(time)
    local state = known[time]
    if cursor and time == self.problem.duration and not self.traits.exact and not self.outlined then
      -- Other landings give other steps, so the pass that has come this far is one more sample of the error.
      local gap = measure.errors(measure.state(cursor(time)), state)
      self.mismatch = math.max(self.mismatch, measure.relative(gap, self.floor))
      if self.mismatch < ANOTHER_MOTION or not self.traits.opaque then self:cover(gap) end
    elseif not state then
      cursor = cursor or self:cursor()
      state = measure.state(cursor(time))
      known.room = known.room - #state.motion - 400
      known[time] = known.room > 0 and state or nil
    end
    return state
  end
end

---What one method's runs have added to a reference, as plain data.
---@alias tumble.Findings { floor: tumble.Amounts, mismatch: number, finest: number }

---A view for one method, so that its errors are judged the same whichever ran before it.
---@param apart boolean the true states that it finds are not kept for others either
---@return tumble.Truth
function Truth:branch(apart)
  local known = apart and setmetatable({}, { __index = self.known }) or self.known
  return setmetatable({ floor = measure.raise({}, self.floor), known = known }, { __index = self })
end

---@return tumble.Findings
function Truth:findings()
  local floor = measure.raise({}, self.floor)
  return { floor = floor, mismatch = self.mismatch, finest = self.finest }
end

---@param findings tumble.Findings of a branch
function Truth:merge(findings)
  self:cover(findings.floor)
  self.mismatch, self.finest = math.max(self.mismatch, findings.mismatch), math.min(self.finest, findings.finest)
end

---A force of the user's may act so briefly that the reference steps over it. So it is run once more, evaluating the
---loads as often as the study's finest run did.
---@param dt? number the step of that run, if it was not judged against this
---@return boolean changed whether that found another motion. The study must then measure its runs again
function Truth:revise(dt)
  local solution, longest = self.solution, 2 * (dt or self.finest)
  if not self.traits.opaque or not solution.shorter then return false end
  if WIDEST_GAP * longest >= self.summary.resolution and self.mismatch < ANOTHER_MOTION then return false end
  longest = math.min(longest, solution.longest / 4)
  local scan = integration.trace(self.problem, solution.shorter(longest), self.times)
  if not scan then return false end
  local gap = integration.distance(solution.trace, scan, self:first_judged())
  if solution.start and math.max(self.mismatch, measure.relative(gap, self.floor)) >= ANOTHER_MOTION then
    local start = { name = solution.start.name, steps = scan.world.accepted_steps }
    start.sizes = sizes.of(scan.states, self.times, self.traits)
    self:adopt(numerical.solve(self.problem, self.traits, self.times, start, longest))
    return true
  end
  self:cover(gap)
  self.summary.resolution = WIDEST_GAP * longest
  return false
end

---The same before any run, so that a study is seldom measured twice.
---@param dt number
function Truth:foresee(dt)
  repeat
    local changed = self:revise(dt)
  until not changed
end

---@class tumble.TruthOptions
---@field traits? tumble.Traits of the problem, if they are known
---@field dt? number the shortest step that will be judged: the reference sees every load that such a run sees
---@field times? number[] checkpoints in place of its own, for a caller that needs no other states
---@field like? tumble.Truth of a similar problem, which spares the preliminary run

---@param problem tumble.Request
---@param options? tumble.TruthOptions
---@return tumble.Truth
function reference.make(problem, options)
  options = options or {}
  local self = setmetatable({ problem = problem, traits = options.traits or scene_traits.of(problem) }, Truth)
  self.times, self.early = checkpoints(problem, options.times)
  local like, solve = options.like, self.traits.exact and exact or numerical.solve
  local start = like and like.solution.start
  self:adopt(solve(problem, self.traits, self.times, start))
  -- A far poorer reference shows that the other problem was not so similar.
  local enough = like and start and ANOTHER_MOTION * measure.relative(like.floor, like.span) or math.huge
  if measure.relative(self.floor, self.span) > enough then self:adopt(solve(problem, self.traits, self.times)) end
  if options.dt then self:foresee(options.dt) end
  return self
end

return reference
