-- Follows a replay's tracks and the true motion, and keeps what page/replay.js draws.
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local models = require "tumble.render.models"
local number = require "tumble.base.number"
local printable = require "tumble.base.printable"

---@class tumble.RecordedTrack
---@field label string
---@field note? string
---@field method? integer its place in the document
---@field frames string[] for each body its centre of mass, its attitude matrix by rows, and its body rates
---@field times? number[] of its frames, if they are not the recording's
---@field truth? string[] the reference's frames at those
---@field angle? string[] from the reference, at each frame; like the next four, the largest over the bodies
---@field distance? string[]
---@field deformation? string[]
---@field gap? string[]
---@field penetration? string[]
---@field contacts? string[] at each frame, the positions of the points that touch
---@field stopped? string why there are no more frames

---@class tumble.Recording: tumble.Models
---@field times number[]
---@field tracks tumble.RecordedTrack[] the reference, then the others
---@field count integer of the scene's bodies
---@field events tumble.Event[] of the true motion
---@field sheared? true some matrix is no rotation

---A world at one time.
---@class tumble.RecordedState
---@field time number
---@field frame string
---@field bodies table[]
---@field contacts? string
---@field deformation number
---@field gap number
---@field penetration number

-- A pose is one body in one frame of one track, and takes about 100 bytes of the page.
local MOST_BODIES, MOST_POSES, MOST_FRAMES, FEWEST_FRAMES = 32, 50000, 1000, 50
local MOST_POINTS = 32

-- A readout that stays within these throughout says nothing. A quaternion's matrix is deformed by round-off.
local QUIET = { angle = 0, distance = 0, deformation = 1e-14, gap = 0, penetration = 1e-12 }

---@param world tumble.World
---@return tumble.Body[]
local function first_bodies(world) return table.move(world.bodies, 1, MOST_BODIES, 1, {}) end

---Positions get more digits, since a small body may be far from the origin.
---@param body tumble.Body
---@return string
local function pose(body)
  local x, r = body.position, body.raw_matrix
  local text = number.format("%.11g %.11g %.11g", x:unpack())
  for _, row in ipairs { r[1], r[2], r[3], body.body_rates } do
    text = text .. number.format(" %.4g %.4g %.4g", row:unpack())
  end
  return text
end

---@param world tumble.World
---@return string? positions of its first points of contact; nil if it has no contacts
local function touching(world)
  local positions = {}
  for _, contact in ipairs(world.contacts) do
    if #positions >= MOST_POINTS then break end
    for _, point in ipairs(contact.points) do
      table.insert(positions, number.format("%.7g %.7g %.7g", point.position:unpack()))
    end
  end
  return world.contacts[1] and table.concat(positions, " ", 1, math.min(#positions, MOST_POINTS))
end

---Makes the function that takes a world's present state. A body that the scene removes stays where it was.
---@return fun(world: tumble.World, time: number): tumble.RecordedState
local function state_reader()
  local last_world, shown, poses = nil, {}, {}
  return function(world, time)
    last_world, shown = world, world == last_world and shown or first_bodies(world)
    local present, state = {}, { time = time, bodies = {}, deformation = 0.0 }
    for _, body in ipairs(world.bodies) do
      present[body] = true
    end
    for i, body in ipairs(shown) do
      if present[body] then
        poses[i], state.bodies[i] = pose(body), { position = body.position, orientation = body.orientation }
        measure.raise(state, { deformation = body.deformation })
      end
    end
    state.frame, state.gap = table.concat(poses, " "), world.gap
    state.contacts, state.penetration = touching(world), world.penetration
    return state
  end
end

---The times of the tracks, where they all have the same; or else even ones.
---@param sequences tumble.RecordedState[][]
---@param frames integer
---@param duration number
---@param stopped boolean whether all of them ended early
---@return number[]
local function timeline(sequences, frames, duration, stopped)
  local times, shared = {}, true
  for _, states in ipairs(sequences) do
    for k, state in ipairs(states) do
      times[k] = times[k] or state.time
      shared = shared and times[k] == state.time
    end
  end
  if shared and #times > 1 and not stopped then return times end
  times = shared and times[1] and times or { 0 }
  local reached = times[#times]
  if reached >= duration then return times end
  local more = math.max(math.ceil(math.min(frames - #times, 400) * (1 - reached / duration)), 1)
  for k = 1, more do
    times[#times + 1] = duration - (duration - reached) * (1 - k / more)
  end
  return times
end

---@param recorded tumble.RecordedTrack
---@param states tumble.RecordedState[]
---@param times number[]
---@param truths table<number, tumble.RecordedState> by time
local function add_frames(recorded, states, times, truths)
  local own, truth, readouts, largest = {}, {}, {}, {}
  for name in pairs(QUIET) do
    readouts[name] = {}
  end
  for k, state in ipairs(states) do
    local errors = { angle = 0.0, distance = 0.0, deformation = state.deformation, gap = state.gap }
    errors.penetration = state.penetration
    for i, true_body in pairs(truths[state.time].bodies) do
      local body = state.bodies[i] or true_body
      local distance = (body.position - true_body.position):norm()
      measure.raise(errors, { angle = body.orientation:angle_to(true_body.orientation), distance = distance })
    end
    for name, value in pairs(errors) do
      readouts[name][k] = value < math.huge and number.format("%.2g", value) or "over 1e+300"
    end
    measure.raise(largest, errors)
    recorded.frames[k], own[k], truth[k] = state.frame, state.time, truths[state.time].frame
    if recorded.contacts then recorded.contacts[k] = state.contacts or "" end
    if state.time ~= times[k] then
      recorded.times, recorded.truth = own, truth
    end
  end
  for name, value in pairs(largest) do
    recorded[name] = value > QUIET[name] and readouts[name] or nil
  end
end

---@param plan tumble.Replay
---@param methods string[] of its document
---@return tumble.Recording
return function(plan, methods)
  local cursor, places = plan.truth:cursor(), {}
  local start, read_truth = cursor(0), state_reader()
  local recording = models(start, first_bodies(start)) --[[@as tumble.Recording]]
  recording.count, recording.tracks = #start.bodies, { { label = "reference", frames = {} } }
  local has_contacts = read_truth(start, 0).contacts ~= nil
  recording.tracks[1].contacts, recording.events = has_contacts and {} or nil, {}
  for i, event in ipairs(plan.truth.summary.events or {}) do
    recording.events[i] = { time = event.time, kind = event.kind, name = event.name and printable(event.name) }
  end
  for i, label in ipairs(methods) do
    places[label] = i
  end

  local room = MOST_POSES // (#recording.bodies * (#plan.tracks + 1))
  local frames, sequences, truths, stopped = math.max(FEWEST_FRAMES, math.min(room, MOST_FRAMES)), {}, {}, true
  for i, track in ipairs(plan.tracks) do
    local states, read = {}, state_reader()
    local why = track.follow(frames, function(world, time)
      states[#states + 1], truths[time] = read(world, time), true
    end)
    sequences[i], stopped = states, stopped and why ~= nil
    recording.tracks[i + 1] = {
      label = printable(track.label),
      note = track.note,
      method = places[track.label],
      frames = {},
      contacts = has_contacts and {} or nil,
      stopped = why and printable(why),
    }
  end

  recording.times = timeline(sequences, frames, plan.problem.duration, stopped)
  for _, time in ipairs(recording.times) do
    truths[time] = true
  end
  for _, time in ipairs(input.keys(truths)) do
    ---@cast time -string, +number
    truths[time] = read_truth(cursor(time), time)
  end
  for k, time in ipairs(recording.times) do
    recording.tracks[1].frames[k] = truths[time].frame
    if has_contacts then recording.tracks[1].contacts[k] = truths[time].contacts or "" end
  end
  for i, states in ipairs(sequences) do
    add_frames(recording.tracks[i + 1], states, recording.times, truths)
    recording.sheared = recording.sheared or recording.tracks[i + 1].deformation and true
  end
  return recording
end
