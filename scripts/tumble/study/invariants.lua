-- Follows a scene's invariants through a run, and finds out which of them the true motion keeps.
local input = require "tumble.input"
local measure = require "tumble.study.measure"
local request = require "tumble.study.request"
local trend = require "tumble.study.trend"
local trial = require "tumble.study.trial"
local tumble = require "tumble"

local invariants = {}

---@class tumble.Track
---@field run tumble.Run
---@field world table as the run left it
---@field reached number the time of the last finite state
---@field marks integer[] the steps taken at each look
---@field changes table<string, number[]> from the start: with its sign for a number, the distance for a vector
---@field deformation number[]
---@field scale table<string, number> the larger size at the first and the last look
---@field extent table<string, number> the largest size at any

local GOLDEN = (math.sqrt(5) - 1) / 2
local Vector = getmetatable(tumble.vec(0, 0, 0))

---@param value any a number or a vector
---@return number
local function magnitude(value) return type(value) == "number" and math.abs(value) or value:norm() end

---@param problem tumble.Request
---@param world table
---@return table<string, any> values
---@return table<string, number> sizes
local function read(problem, world)
  local values, sizes = { energy = world:energy(), angular_momentum = world:angular_momentum() }, {}
  sizes.energy, sizes.angular_momentum = world:magnitudes()
  for name, invariant in pairs(problem.scene.invariants or {}) do
    local value = invariant(world, problem.params)
    if type(value) ~= "number" and getmetatable(value) ~= Vector then
      input.refuse("invariants.%s must return a number or a vector, got %s", name, input.show(value))
    end
    values[name], sizes[name] = value, magnitude(value)
  end
  return values, sizes
end

---@param problem tumble.Request
---@param method tumble.Entrant
---@param steps integer
---@param looks integer about how many; they are unevenly spaced, so as not to beat with the motion
---@param also? table<integer, true> more counts of steps to look after
---@return tumble.Track
function invariants.track(problem, method, steps, looks, also)
  local wanted = { [0] = true, [steps] = true }
  for i = 1, looks - 1 do
    wanted[math.floor((i + i * GOLDEN % 1) / looks * steps)] = true
  end
  for mark in pairs(also or {}) do
    wanted[mark] = true
  end
  local track = { marks = {}, changes = {}, deformation = {}, extent = {} }
  for _, name in ipairs(measure.followed(problem.scene)) do
    track.changes[name] = {}
  end

  local start, first_sizes, last_sizes = nil, {}, {}
  track.run, track.world = trial.follow(problem, method, steps, input.keys(wanted), function(world, mark)
    local values, sizes = read(problem, world)
    local changes = { deformation = measure.deformation(world) }
    if mark == 0 then
      start, first_sizes = values, sizes
      for name, size in pairs(sizes) do
        input.finite(name .. " at the start", size)
      end
    end
    for name, value in pairs(values) do
      changes[name] = type(value) == "number" and value - start[name] or (value - start[name]):norm()
    end
    if not measure.finite(changes) then return false end
    for name, change in pairs(changes) do
      table.insert(track.changes[name] or track.deformation, change)
    end
    table.insert(track.marks, mark)
    last_sizes = sizes
    measure.raise(track.extent, sizes)
  end)
  track.scale = measure.raise(measure.raise({}, first_sizes), last_sizes)
  track.reached = track.run.status == "ok" and problem.duration or track.world.time
  return track
end

---The size of the terms that each invariant is made of, from how it answers a small relative change of every number
---in the state. It is the scale of one whose terms cancel, such as a total momentum of zero.
---@param problem tumble.Request
---@param world table which is changed
---@return table<string, number>
local function terms(problem, world)
  local nudge, sizes, before = 1e-6, {}, read(problem, world)
  for _ = 1, 8 do
    for _, body in ipairs(world.bodies) do
      local fields = body.pivot and { "body_rates" }
        or { "position", "velocity", not body.particle and "body_rates" or nil }
      for _, field in ipairs(fields) do
        local nudged = { body[field]:unpack() }
        for i = 1, 3 do
          nudged[i] = nudged[i] * (1 + nudge * (2 * math.random() - 1))
        end
        body[field] = nudged
      end
    end
    local after = read(problem, world)
    for name in pairs(problem.scene.invariants or {}) do
      measure.raise(sizes, { [name] = magnitude(after[name] - before[name]) / nudge })
    end
    before = after
  end
  return sizes
end

---@param problem tumble.Request
---@param judge tumble.Judge
---@param track tumble.Track of the true motion
---@return table<string, number> scale never zero
local function scales(problem, judge, track)
  local scale = {}
  local cancelling = measure.raise(terms(problem, trial.world(problem, judge.method)), terms(problem, track.world))
  for name, size in pairs(measure.raise(cancelling, track.extent)) do
    scale[name] = size > 0 and measure.yardstick(track.scale[name], size) or 1.0
  end
  return scale
end

---Runs the reference method with ever shorter steps. The change of a quantity that is conserved falls away with the
---step; that of one that isn't stays.
---@param problem tumble.Request
---@param judge tumble.Judge
---@param step number one at which the judge follows the motion
---@return table<string, boolean> conserved
---@return table<string, number> scale
function invariants.survey(problem, judge, step)
  local looks = 256
  local steps = judge.exact and looks or math.max(looks, request.steps(problem, step / 2))
  local conserved, earlier, scale, reason = {}, {}, nil, nil
  for _ = 1, 6 do
    local track = invariants.track(problem, judge.method, steps, looks)
    local undecided = track.run.status ~= "ok"
    reason = track.run.reason
    if not undecided then scale = scales(problem, judge, track) end
    for name, changes in pairs(undecided and {} or track.changes) do
      local change = 0
      for _, value in ipairs(changes) do
        change = math.max(change, math.abs(value) / scale[name])
      end
      local negligible = change <= 10 * trend.round_off(steps, "double")
      local stays = change > (earlier[name] or math.huge) / 1.5 and change < 1.5 * earlier[name]
      conserved[name] = negligible or not stays and not judge.exact
      undecided = undecided or not (negligible or stays or judge.exact)
      earlier[name] = change
    end
    if not undecided then break end
    steps = steps * 2
  end
  if not scale then input.refuse("the scene's true motion can't be followed for this duration: %s", reason) end
  return conserved, scale --[[@as table]]
end

return invariants
