-- The usual slips in a log, and the search for those that would explain most of its error. Slips hide one another, so
-- their combinations are tried, on a few of its frames.
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local motion = require "tumble.runners.log.motion"
local native = require "tumble.native"
local not_normalized = require("tumble.measure.hints").not_normalized
local truths = require "tumble.studies.verify.truths"
local words = require "tumble.measure.words"

local hints = {}

-- A slip explains an error if what it leaves is this many times smaller than both that error and the motion. No slip
-- explains a method's steadily growing error in phase, since the best constant shift of that gains only 2.4.
local EXPLAINS = 4
-- It must not raise the error of the first rows by this factor.
local HARMS = 1.5
local MOST_AT_ONCE = 4

---@class tumble.Slip
---@field name string
---@field says string what follows "It looks as if"
---@field needs? string[] groups of columns, of which the log must have one
---@field possible? fun(reading: tumble.LogReading): any
---@field kind? string two slips of one kind exclude each other
---@field motion? fun(truth: tumble.Truth): tumble.Cursor? what a program with this slip follows

---@type tumble.Slip[]
hints.all = {
  { name = "w_last", says = "the quaternion is stored as x, y, z, w", needs = { "quaternion" } },
  { name = "conjugate", says = "the orientation turns world axes into the body's", needs = { "quaternion", "matrix" } },
  { name = "rates_in_body_axes", says = "wx, wy and wz are in the body's axes", needs = { "world_rates" } },
  { name = "rates_in_world_axes", says = "rate_x, rate_y and rate_z are in world axes", needs = { "body_rates" } },
  {
    name = "degrees",
    says = "the log has degrees in place of radians",
    needs = { "world_rates", "body_rates", "orientation", "angular_velocity" },
  },
  { name = "one_step_late", says = "each row holds the state of one step before its time", kind = "shift" },
  { name = "one_step_early", says = "each row holds the state of one step after its time", kind = "shift" },
  {
    name = "link_origins",
    says = "the log follows the origins of the bodies' frames, and not their centres of mass",
    needs = { "position", "velocity" },
    possible = function(reading) return not reading.log.joints and next(reading.log.scene.centres) end,
  },
  {
    name = "left_handed",
    says = "the axes are left-handed with y up, as in Unity",
    possible = function(reading) return not reading.log.joints end,
  },
  {
    name = "no_gyroscopic",
    says = "the program leaves out the gyroscopic term, -w x I w",
    kind = "motion",
    motion = truths.without_gyroscopic,
    possible = function(reading) return reading.truth.turns end,
  },
  {
    name = "late_control",
    says = "the controller's commands reach the joints one tick late",
    kind = "motion",
    motion = truths.with_late_control,
  },
}

---@param name string of a hint
---@return boolean
function hints.can_be_assumed(name)
  for _, slip in ipairs(hints.all) do
    if slip.name == name then return true end
  end
  return false
end

---@param reading tumble.LogReading
---@return tumble.Slip[] open the slips that the log could have, beyond those assumed
local function candidates(reading)
  local has, excluded, open = {}, {}, {}
  for _, group in ipairs(reading.log.groups) do
    has[group.name] = true
  end
  for _, slip in ipairs(hints.all) do
    if reading.slips[slip.name] then excluded[slip.kind or slip.name] = true end
  end
  for _, slip in ipairs(hints.all) do
    local possible = not slip.needs
    for _, group in ipairs(slip.needs or {}) do
      possible = possible or has[group]
    end
    possible = possible and not excluded[slip.kind or slip.name] and (not slip.possible or slip.possible(reading))
    open[#open + 1] = possible and slip or nil
  end
  return open
end

---@alias tumble.Frames { first: tumble.Frame[], spread: tumble.Frame[] }
---@alias tumble.Motions table<number, table<integer, string>> by time, and by body or joint

---The motions at the frames' times, and one step before and after, from one pass.
---@param cursor tumble.Cursor
---@param reading tumble.LogReading
---@param frames tumble.Frames
---@return tumble.Motions
local function around(cursor, reading, frames)
  local found, numbered = { [0] = {} }, truths.numbered(reading.log, reading.truth.tick ~= nil)
  for _, list in pairs(frames) do
    for _, frame in ipairs(list) do
      for k = -1, 1 do
        found[math.max(frame.time + k * reading.step, 0)] = {}
      end
    end
  end
  local times = input.keys(found) --[[@as number[] ]]
  for _, time in ipairs(times) do
    for item, packed in pairs((numbered(cursor(time)))) do
      found[time][item] = packed
    end
  end
  return found
end

---@param conversions tumble.Conversion[]
---@param frames tumble.Frame[]
---@param motions tumble.Motions
---@param shift number
---@return number[] means of the errors of the motion
local function mean_errors(conversions, frames, motions, shift)
  local sums, count = { 0.0, 0.0, 0.0, 0.0 }, 0
  for _, frame in ipairs(frames) do
    local held = motions[math.max(frame.time + shift, 0)]
    for item, values in pairs(frame.rows) do
      for _, convert in ipairs(conversions) do
        local truth = held[item] or frame.motions[item]
        local x, v, q, w = native.distance(convert(values, truth, item) or truth, truth)
        sums[1], sums[2], sums[3], sums[4], count = sums[1] + x, sums[2] + v, sums[3] + q, sums[4] + w, count + 1
      end
    end
  end
  return { sums[1] / count, sums[2] / count, sums[3] / count, sums[4] / count }
end

---A set of slips, with the mean errors that it leaves.
---@class tumble.Explanation
---@field slips tumble.Slip[]
---@field spread number[] over the whole log
---@field first number[] over its first rows

---@param slips tumble.Slip[]
---@param without? tumble.Slip
---@return string key
local function key_of(slips, without)
  local names = {}
  for _, slip in ipairs(slips) do
    names[#names + 1] = slip ~= without and slip.name or nil
  end
  return table.concat(names, " ")
end

---@param reading tumble.LogReading
---@param frames tumble.Frames
---@return table<string, tumble.Explanation> tried by key
local function try_all(reading, frames)
  local open, tried = candidates(reading), {}
  local true_motions, held = around(reading.truth:cursor(), reading, frames), {}
  for _, slip in ipairs(open) do
    local cursor = slip.motion and slip.motion(reading.truth)
    held[slip] = cursor and around(cursor, reading, frames)
  end
  ---@param slips tumble.Slip[]
  ---@param from integer the first of the open slips that may be added
  ---@param motions tumble.Motions
  local function try(slips, from, motions)
    local added, kinds = {}, {}
    for _, slip in ipairs(slips) do
      added[slip.name], kinds[slip.kind or slip.name] = true, true
    end
    local shift = motion.shift(added, reading.step)
    local conversions = motion.conversions(reading.log, setmetatable(added, { __index = reading.slips }))
    tried[key_of(slips)] = {
      slips = slips,
      spread = mean_errors(conversions, frames.spread, motions, shift),
      first = mean_errors(conversions, frames.first, motions, shift),
    }
    if #slips >= MOST_AT_ONCE then return end
    for i = from, #open do
      local slip, more = open[i], { table.unpack(slips) }
      table.insert(more, slip)
      if not kinds[slip.kind] and (held[slip] or not slip.motion) then try(more, i + 1, held[slip] or motions) end
    end
  end
  try({}, 1, true_motions)
  return tried
end

---@class tumble.Gain
---@field slip tumble.Slip
---@field factor number by which it lowers the mean error in one quantity
---@field quantity tumble.Motion
---@field from number
---@field to number

---@param errors number[]
---@param floors number[]
---@param span tumble.Amounts
---@return number share their sum, each relative to the size of the motion
local function score(errors, floors, span)
  local sum = 0.0
  for k, quantity in ipairs(measure.motion) do
    sum = sum + (errors[k] + floors[k]) / span[quantity]
  end
  return sum
end

---A slip is there from the first row on. A method's own error, which has to build up, may come to look like one, but
---the slip then makes the first rows worse.
---@param explanation tumble.Explanation
---@param tried table<string, tumble.Explanation>
---@param floors number[]
---@param span tumble.Amounts
---@return tumble.Gain[]? gains of its slips; nil unless each of them explains something
local function gains_of(explanation, tried, floors, span)
  local gains = {}
  for i, slip in ipairs(explanation.slips) do
    local without, best = tried[key_of(explanation.slips, slip)], { slip = slip, factor = 0 }
    for k, quantity in ipairs(measure.motion) do
      local from, to = without.spread[k], explanation.spread[k]
      if from / (to + floors[k]) > best.factor and to < span[quantity] / EXPLAINS then
        best.factor, best.quantity, best.from, best.to = from / (to + floors[k]), quantity, from, to
      end
    end
    local harms = score(explanation.first, floors, span) > HARMS * score(without.first, floors, span)
    if best.factor < EXPLAINS or harms then return nil end
    gains[i] = best
  end
  return gains
end

local OF_JOINTS = { position = "value", orientation = "value", velocity = "rate", angular_velocity = "rate" }

---@param reading tumble.LogReading
---@param frames tumble.Frames
---@param graded tumble.Graded
---@return tumble.Hint[] hints the weightiest first
local function slips_of(reading, frames, graded)
  local floors, span, matters = {}, reading.truth.span, false
  for k, quantity in ipairs(measure.motion) do
    floors[k] = (graded.floor[quantity] or 0) + reading.truth.floor[quantity] + 1e-12 * span[quantity]
    matters = matters or (graded.error[quantity] or 0) > 10 * floors[k]
  end
  if not matters or not frames.spread[1] then return {} end
  local tried, best, least = try_all(reading, frames), {}, math.huge
  for _, key in ipairs(input.keys(tried)) do
    local gains, left = gains_of(tried[key], tried, floors, span), score(tried[key].spread, floors, span)
    if gains and left < least then
      best, least = gains, left
    end
  end
  table.sort(best, function(a, b) return a.factor > b.factor or a.factor == b.factor and a.slip.name < b.slip.name end)
  local found = {}
  for i, gain in ipairs(best) do
    local name = reading.log.joints and "joint " .. OF_JOINTS[gain.quantity] or words.name(gain.quantity)
    local text = "It looks as if %s: that takes the mean error in %s from %s to %s."
    found[i] =
      { name = gain.slip.name, message = text:format(gain.slip.says, name, words.size(gain.from), words.size(gain.to)) }
  end
  return found
end

---A quaternion may have any length, as long as it keeps it.
---@param log tumble.Log
---@param frames tumble.Frames
---@return number deformation that the change in its length causes, beyond what its digits can
local function deformation_of(log, frames)
  local slots, least, most = motion.groups(log, {}).quaternion, math.huge, 0
  for _, list in pairs(slots and frames or {}) do
    for _, frame in ipairs(list) do
      for _, values in pairs(frame.rows) do
        local length = native.quat(values[slots[1]], values[slots[2]], values[slots[3]], values[slots[4]]):norm()
        least, most = math.min(least, length), math.max(most, length)
      end
    end
  end
  if most == 0 then return 0 end
  local rounding = log.spacing.quaternion
  return math.sqrt(3) * (((most - rounding) / (least + rounding)) ^ 4 - 1)
end

---@param reading tumble.LogReading
---@param frames tumble.Frames
---@param graded tumble.Graded
---@return tumble.Hint[]
function hints.find(reading, frames, graded)
  local found = slips_of(reading, frames, graded)
  found[#found + 1] = not_normalized(deformation_of(reading.log, frames))
  return found
end

return hints
