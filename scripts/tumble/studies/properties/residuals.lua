-- By how much a few steps of a method miss each property, and how much of that is the measurement's own noise.
local long_run = require "tumble.studies.common.long_run"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local problems = require "tumble.measure.problem"
local restart = require "tumble.studies.common.restart"
local symplectic = require "tumble.studies.properties.symplectic"
local totals = require "tumble.studies.common.totals"

local residuals = {}

---The runs of one method at one step on one scene.
---@class tumble.PropertyRuns
---@field test tumble.TestProblem
---@field steps integer
---@field by_reflection boolean time is reversed by negating the velocities: a program or an impact has no negative step
---@field failure? tumble.Run the first that did not end
---@field sizes tumble.Totals of the totals' terms
---@field finish? tumble.State
local Runs = {}
Runs.__index = Runs

---@param world tumble.World
---@return table[] bodies their positions, attitudes, velocities and momenta, in world axes
local function phase(world)
  local bodies = {}
  for i, body in ipairs(world.bodies) do
    bodies[i] = {
      position = body.position,
      velocity = body.velocity,
      orientation = body.orientation,
      angular_velocity = body.angular_velocity,
      momentum = body.mass * body.velocity,
      spin = body.angular_momentum,
    }
  end
  return bodies
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param also? fun(world: tumble.World) gets the start and the end too
---@return table[][]? ends the bodies at the start and at the end; nil if the run failed
---@return tumble.World world at the end
function Runs:ends(problem, runner, also)
  local seen = {}
  local run, world = runner:follow(problem, { steps = self.steps }, { 0, self.steps }, function(now)
    table.insert(seen, phase(now))
    if also then also(now) end
  end)
  if run.status ~= "ok" then self.failure = self.failure or run end
  return run.status == "ok" and seen or nil, world
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param world tumble.World after the steps
---@return table[]? bodies after going back
function Runs:back(problem, runner, world)
  if self.by_reflection then
    local went, returned = self:ends(problems.after(problem, function(new) restart.assign(new, world, -1) end), runner)
    if not went then return nil end
    restart.assign(returned, returned, -1)
    return phase(returned)
  end
  native.forget(world)
  local ok, failure = pcall(world.step, world, -problem.duration / self.steps, self.steps)
  if ok then return phase(world) end
  local status, reason = method.failure(failure)
  self.failure = self.failure or { status = status, reason = reason }
end

---@param start table[] bodies
---@param returned table[]
---@param span tumble.Amounts
---@return number[] components of their differences, as shares of the motion
local function differences(start, returned, span)
  local list = {}
  for i, before in ipairs(start) do
    local after = returned[i] or before
    for _, quantity in ipairs(measure.motion) do
      local change = quantity == "orientation" and (after.orientation * before.orientation:conjugate()):log()
        or after[quantity] - before[quantity]
      table.move({ (change / span[quantity]):unpack() }, 1, 3, #list + 1, list)
    end
  end
  return list
end

---@param problem tumble.Request
---@param runner tumble.Runner
---@param wanted table<string, boolean> properties
---@param displacement fun(): number for the symplectic form's central differences
---@return table<string, number[]>? misses the components of each, with their signs
function Runs:misses(problem, runner, wanted, displacement)
  local frame, read = self.test.frame, {}
  local ends, world = self:ends(problem, runner, function(now)
    table.insert(read, totals.read(frame, now))
    local sizes = totals.sizes(frame, now)
    sizes.energy = sizes.energy + math.abs(totals.potential(now))
    if not self.finish then measure.raise(self.sizes, sizes) end
  end)
  if not ends then return nil end
  self.finish = self.finish or measure.state(world)
  local function share(change, total) return change / (self.sizes[total] > 0 and self.sizes[total] or 1) end
  local returned = wanted.symmetric and self:back(problem, runner, world)
  local misses = {
    symmetric = returned and differences(ends[1], returned, self.test.truth.span) or nil,
    symplectic = wanted.symplectic and symplectic(self, problem, runner, ends, displacement()) or nil,
    keeps_energy = wanted.keeps_energy and { share(read[2].energy - read[1].energy, "energy") } or nil,
    keeps_angular_momentum = wanted.keeps_angular_momentum and {
      share(read[2].angular_momentum - read[1].angular_momentum, "angular_momentum"):unpack(),
    } or nil,
  }
  return not self.failure and misses or nil
end

---@class tumble.Measured
---@field residuals table<string, number> none if a run failed
---@field floors table<string, number> the noise in each
---@field gains table<string, number> by which each magnifies an error of the state
---@field runs tumble.PropertyRuns

---@param test tumble.TestProblem
---@param runner tumble.Runner
---@param duration number
---@param steps integer
---@param by_reflection boolean
---@param wanted table<string, boolean> properties
---@return tumble.Measured
function residuals.measure(test, runner, duration, steps, by_reflection, wanted)
  local runs = setmetatable({ test = test, steps = steps, by_reflection = by_reflection, sizes = {} }, Runs)
  local truth, calls = test.truth, 0
  -- A simulator names its precision only once it has run.
  local function rounding() return measure.epsilon[runner.precision] * measure.relative(truth.reach, truth.span) end
  -- The fifth root balances rounding against the truncation of differences of order 4, which across a kink are of order
  -- 1. Each companion run takes a wider displacement, so that the truncation counts as noise.
  local function least_displacement() return rounding() ^ (test.smooth and 1 / 5 or 1 / 2) / 2 end
  local function displacement()
    calls = calls + 1
    return least_displacement() * (calls + 1) / 2
  end
  local misses, round_off = long_run.with_noise(
    problems.with(test.problem, { duration = duration }),
    runner,
    function(problem, used) return runs:misses(problem, used, wanted, displacement) end
  )
  local measured = { residuals = {}, floors = {}, gains = {}, runs = runs }
  if not (misses and round_off) then return measured end
  for name, components in pairs(misses) do
    local largest = { [name] = 0.0 }
    for _, component in ipairs(components) do
      measure.raise(largest, { [name] = math.abs(component) })
    end
    measured.residuals[name] = largest[name]
    measured.gains[name] = name == "symplectic" and 1 / least_displacement() or 1
    measured.floors[name] = (round_off[name] or 0) + steps * rounding() * measured.gains[name]
  end
  return measured
end

return residuals
