-- The logs beside the true motion. A result holds no motion, so they are read again.
local input = require "tumble.base.input"
local motion = require "tumble.runners.log.motion"
local open_log = require "tumble.runners.log"
local restage = require "tumble.studies.restage"
local system = require "tumble.modules.system"
local truths = require "tumble.studies.verify.truths"
local walk = require "tumble.studies.verify.walk"
local words = require "tumble.measure.words"

local MOST_TRACKS = 6

---@param graded tumble.Graded
---@param reading tumble.LogReading
---@return tumble.ReplayTrack
local function track(graded, reading)
  ---@type fun(frames: integer, visit: fun(world: tumble.World, time: number)): string?
  local function follow(frames, visit)
    local is_shown, stopped = walk.some(reading.log, frames - 1), nil
    local set = reading.log.joints and walk.assembly(reading) or walk.mirror(reading.truth)
    walk.through(reading, {
      frame = function(_, number) return not stopped and is_shown(number) end,
      kept = function(frame)
        local world, why = set(frame)
        if world then visit(world, frame.time) end
        stopped = why
      end,
    })
    return stopped or graded.to < reading.till - graded.dt and "the log ends" or nil
  end
  return { label = graded.file, note = "step " .. words.rough(graded.dt), follow = follow }
end

---@param result tumble.Verification
---@param scene? tumble.Scene
---@return tumble.Replay
return function(result, scene)
  local _, truth = restage.problem(result, scene)
  local tracks, slips, notes = {}, {}, { "What a log lacks is drawn as in the true motion." }
  for _, name in ipairs(result.assume) do
    slips[name] = true
  end
  local logged_scene = motion.scene(truth:cursor()(0))
  truth = truths.assumed(truth, slips, result.logs[1].dt)
  for i = 1, math.min(#result.logs, MOST_TRACKS) do
    local graded = result.logs[i]
    if select(2, system.stat(graded.file)) ~= graded.bytes then
      error(("the log %s is gone, or has changed since it was graded"):format(input.show(graded.file)), 0)
    end
    local log = open_log(graded.file, logged_scene, result.columns, result.time_unit)
    tracks[i] = track(graded, { log = log, slips = slips, step = graded.dt, truth = truth, till = result.duration })
  end
  notes[#notes + 1] = #result.logs > #tracks and ("Only the first %d logs are shown."):format(#tracks) or nil
  return { problem = truth.problem, truth = truth, tracks = tracks, notes = notes }
end
