-- The errors of one log. Those of the motion are taken at every row, and the others at some of its times.
local input = require "tumble.base.input"
local switches = require "tumble.measure.switches"
local measure = require "tumble.measure.state"
local motion = require "tumble.runners.log.motion"
local native = require "tumble.native"
local noise = require "tumble.measure.noise"
local walk = require "tumble.studies.verify.walk"
local words = require "tumble.measure.words"

local SERIES_POINTS, TOTALS_FRAMES, HINT_FRAMES, HINT_ROWS = 128, 1000, 24, 4000
-- Hints also get this many frames from the very start.
local FIRST_FRAMES = 3
-- Where each vector begins in the motion of a body.
local FIRST = { position = 1, velocity = 4, angular_velocity = 11 }

---What a log is complete enough to tell, beyond its motion. A tick may change what the energy is.
---@param reading tumble.LogReading
---@param logged table<string, true> quantities
---@return string[]
local function totals_of(reading, logged)
  local truth, names, rigid = reading.truth, {}, reading.truth.traits.rigid
  for i = 1, #truth.traits.body_sizes do
    if reading.log.joints or not reading.log.items[i] then return names end
  end
  local moves = truth.extent.velocity * truth.problem.duration > 1e-5 * truth.span.position
  local placed = (logged.position or not moves) and (logged.orientation or not rigid)
  if placed and (logged.velocity or not moves) and (logged.angular_velocity or not rigid) then
    names = { "angular_momentum", not truth.tick and "energy" or nil }
  end
  names[#names + 1] = placed and truth.floor.gap and "gap" or nil
  names[#names + 1] = placed and truth.floor.penetration and "penetration" or nil
  return names
end

---A column that is left out is read as zero, which is only fair where the true value is that.
---@param reading tumble.LogReading
---@param frame tumble.Frame
local function check_left_out(reading, frame)
  local log, groups = reading.log, motion.groups(reading.log, reading.slips)
  local exchanged = reading.slips.left_handed and not log.scene.y_up
  for _, group in ipairs(log.groups) do
    for k, slot in ipairs(groups[group.name] or {}) do
      for body in pairs(slot == 0 and frame.rows or {}) do
        local state, first = measure.body({ motion = frame.motions[body] } --[[@as table]], 1), FIRST[group.quantity]
        local value, turn = native.vec(table.unpack(state, first, first + 2)), native.quat(table.unpack(state, 7, 10))
        if group.name == "body_rates" then value = turn:conjugate() * value end
        if math.abs(value[k]) > noise.margin * reading.truth.floor[group.quantity] then
          local text = "%s has no column '%s', and the true motion needs it. Map another name to it with --columns"
          input.refuse(text, input.show(log.path), group.columns[exchanged and k > 1 and 5 - k or k])
        end
      end
    end
  end
end

---@param rates number[] the fastest change so far in each quantity of the motion
---@param before string[] each body's motion at the last frame
---@param motions string[]
---@param elapsed number
local function note_rates(rates, before, motions, elapsed)
  for body, packed in pairs(motions) do
    if before[body] and elapsed > 0 then
      local x, v, q, w = native.distance(packed, before[body])
      rates[1], rates[2] = math.max(rates[1], x / elapsed), math.max(rates[2], v / elapsed)
      rates[3], rates[4] = math.max(rates[3], q / elapsed), math.max(rates[4], w / elapsed)
    end
    before[body] = packed
  end
end

---What the printed digits of the states and the times can put into each error.
---@param reading tumble.LogReading
---@param error table<string, number>
---@param rates number[] how fast each quantity of the motion changes
---@return table<string, number>
local function floor_of(reading, error, rates)
  local log, span, floor, share = reading.log, reading.truth.span, {}, 0.0
  for _, group in ipairs(log.groups) do
    local unit = group.angular and reading.slips.degrees and math.pi / 180 or 1
    measure.raise(floor, { [group.quantity] = unit * log.spacing[group.name] * group.per_digit })
  end
  -- A rounded time would show in every error. Where one is far smaller, the times are exact, however few their digits.
  local doubt = log.clock.doubt
  for k, quantity in ipairs(measure.motion) do
    if floor[quantity] and error[quantity] < rates[k] * doubt / noise.margin then doubt = 0 end
  end
  for k, quantity in ipairs(measure.motion) do
    floor[quantity] = floor[quantity] and floor[quantity] + rates[k] * doubt
    share = share + (floor[quantity] or 0) / span[quantity]
  end
  for quantity in pairs(error) do
    floor[quantity] = floor[quantity] or 2 * share * span[quantity]
  end
  return floor
end

---@param log tumble.Log
---@param by_number table<integer, tumble.JointErrors>
---@return table<string, tumble.JointErrors> errors by name, in what each joint has a column for
local function joint_errors(log, by_number)
  local by_name, long = {}, log.layout.form == "long"
  for number, errors in pairs(by_number) do
    local name = log.joints[number].name
    by_name[name] = {
      joint_value = log.slots[long and "value" or name] and errors.joint_value + 0.0,
      joint_rate = log.slots[long and "rate" or name .. "_rate"] and errors.joint_rate + 0.0,
    }
  end
  return by_name
end

---@param reading tumble.LogReading
---@return tumble.Graded graded without its hints
---@return tumble.Frames frames a few, for those
---@return tumble.Pass
return function(reading)
  local log, truth, logged = reading.log, reading.truth, {}
  for _, group in ipairs(log.groups) do
    logged[group.quantity] = true
  end
  local totals, second = totals_of(reading, logged), motion.conversions(log, reading.slips)[2]
  local held, set, bodies, distance = totals[1] ~= nil, walk.mirror(truth), log.count, native.distance
  local is_close = walk.some(log, math.min(TOTALS_FRAMES, 20 * TOTALS_FRAMES // bodies))
  local is_shown = walk.some(log, math.max(4, math.min(HINT_FRAMES, HINT_ROWS // bodies)))

  -- The largest errors in the present span of time, which is one point of the series. They are locals for speed.
  local position, velocity, orientation, angular_velocity, others = 0.0, 0.0, 0.0, 0.0, {}
  local series, error, part, from, shown = { time = {} }, {}, nil, nil, false
  local now ---@type number
  local frames, by_joint = { first = {}, spread = {} }, log.joints and {}
  local rates, before, parts = { 0.0, 0.0, 0.0, 0.0 }, {}, SERIES_POINTS / truth.problem.duration
  local function end_part()
    local point = #series.time + 1
    for k, value in ipairs { position, velocity, orientation, angular_velocity } do
      others[measure.motion[k]] = logged[measure.motion[k]] and value
    end
    series.time[point] = now
    for quantity, value in pairs(others) do
      series[quantity] = series[quantity] or {}
      series[quantity][point] = value
    end
    measure.raise(error, others)
    position, velocity, orientation, angular_velocity, others = 0.0, 0.0, 0.0, 0.0, {}
  end

  local mask = switches.mask(truth)
  local walker = {} ---@type table<string, function>
  function walker.frame(time, number, motions)
    if log.clock.doubt > 1e-14 * time then note_rates(rates, before, motions, time - (now or time)) end
    local its_part = -(-time * parts // 1)
    local begins = its_part ~= part
    if begins and part then end_part() end
    part, from, now, shown = its_part, from or time, time, is_shown(number)
    return begins or shown or is_close(number) or #frames.first < FIRST_FRAMES
  end
  function walker.row(own, true_motion, item)
    local x, v, q, w = distance(own, true_motion)
    if mask then
      v, w = mask(now, "velocity", v), mask(now, "angular_velocity", w)
    end
    if by_joint then
      by_joint[item] = measure.raise(by_joint[item] or {}, { joint_value = x + q, joint_rate = v + w })
    end
    if x > position then position = x end
    if v > velocity then velocity = v end
    if q > orientation then orientation = q end
    if w > angular_velocity then angular_velocity = w end
  end
  function walker.kept(frame)
    -- The first state is the scene's own under any slip in time.
    local later = frame.time > reading.step / 2
    if later and #frames.first < FIRST_FRAMES then table.insert(frames.first, frame) end
    if later and shown then table.insert(frames.spread, frame) end
    if shown then check_left_out(reading, frame) end
    for body, values in pairs(second and frame.rows or {}) do
      local own = second(values, frame.motions[body], body)
      if own then walker.row(own, frame.motions[body]) end
    end
    local world = held and set(frame)
    held = world and true or false
    if not world then return end
    local errors = measure.errors(measure.state(world), measure.state(frame.world))
    for _, name in ipairs(totals) do
      measure.raise(others, { [name] = mask and mask(now, name, errors[name]) or errors[name] })
    end
  end

  local pass = walk.through(reading, walker)
  if pass.rows == 0 then
    input.refuse("%s has no rows from t = 0 to %s", input.show(log.path), words.short(truth.problem.duration))
  end
  end_part()
  for _, name in ipairs(not held and totals or {}) do
    error[name], series[name] = nil, nil
  end
  local graded = { file = log.path, dt = reading.step, rows = pass.rows, even = log.clock.even, from = from, to = now }
  graded.bytes, graded.floats = log.size, log.floats or nil
  graded.bodies, graded.error, graded.series, graded.floor = bodies, error, series, floor_of(reading, error, rates)
  graded.joints = by_joint and joint_errors(log, by_joint)
  return graded, frames, pass
end
