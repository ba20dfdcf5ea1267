-- What runs between the pieces of a step, and the events that a world has met.
local guards = require "tumble.model.guards"
local input = require "tumble.base.input"
local native = require "tumble.native"
local ticks = require "tumble.model.ticks"

local events = {}

local KINDS_OF_NOTICE = 3

---world.events as it was last read.
---@class tumble.ShownEvents
---@field first integer the number of the oldest, among all that there have been...
---@field last integer ...and of the newest
---@field list tumble.Event[]
---@field view tumble.Event[] the copy of that which scripts have

---@param world tumble.World
local function settle(world) world:step(1, 0) end

---At one time, guards' handlers come before ticks. Either may make a guard cross.
---@param world tumble.World
---@param own tumble.Own
---@param now number
---@param before_guards? fun(world: tumble.World)
---@return number time of the next tick
---@return number slack the rounding in that
local function run_due(world, own, now, before_guards)
  while true do
    if #own.guards > 0 then guards.run_due(world, own, now, before_guards) end
    if #own.ticks == 0 then return math.huge, 0 end
    local time, slack, ran = ticks.run_due(world, own, now)
    if not ran or #own.guards == 0 then return time, slack end
  end
end

---The host calls this before it takes steps in a world with ticks or guards.
---@param own tumble.Own
---@param dt number
---@param steps number
function native.hooks.begin_steps(own, dt, steps)
  if dt < 0 then
    input.refuse("step: dt must be positive in a world with %s, got %g", #own.ticks > 0 and "ticks" or "guards", dt)
  end
  ticks.check_duration(own, dt * steps)
  own.guards.fresh = false
end

---@param world tumble.World
---@param own tumble.Own
---@param now number
---@param within_step boolean
---@return number time of the next tick
---@return number slack
---@return boolean guarded
function native.hooks.run_due(world, own, now, within_step)
  local time, slack = run_due(world, own, now, settle)
  if not within_step then
    own.guards.events, own.guards.inner_steps = 0, 0
  end
  return time, slack, #own.guards > 0
end

---For a world that holds another program's states: runs the ticks that are due at its time, and the handlers of the
---guards that have crossed since the last call.
---@param world tumble.World
function events.run_due(world)
  local own = native.own(world, "step", "step a world")
  own.guards.events = 0
  run_due(world, own, world.time)
end

---@param world tumble.World
---@return boolean
function events.has_guards(world) return guards.any(native.own(world, "read", "read it")) end

---@param own tumble.Own
---@return fun(time?: number, kind: string, source: string, serial: integer): tumble.Event?
local function describer(own)
  local names = { guard = own.guard_names }
  return function(time, kind, source, serial)
    if not time then return nil end
    names[source] = names[source] or own[source .. "s"]:names()
    return { time = time, kind = kind, name = names[source][serial] or ("a removed " .. source) }
  end
end

---world.events. Only those that are new since the last reading are described.
---@param world tumble.World
---@return tumble.Event[]
function events.view(world)
  local own = native.own(world, "read", "read it")
  local first, last, tentative = native.event_range(world)
  local old = own.shown_events or { first = 1, last = 0, list = {}, view = {} }
  if old.last == last then return old.view end
  local list, describe = table.move(old.list, first - old.first + 1, #old.list, 1, {}), describer(own)
  for number = first + #list, last do
    list[#list + 1] = describe(native.event(world, number))
  end
  local view = table.move(list, 1, #list, 1, {})
  if not tentative then own.shown_events = { first = first, last = last, list = list, view = view } end
  return view
end

---@param world tumble.World
---@return integer count of all the events that it has met, also those that world.events has dropped
function events.count(world) return (select(2, native.event_range(world))) end

---What a study must know of the true motion: the first impact that gained energy ("gains_energy"), the first whose
---order among several would matter ("simultaneous"), and the first sliding with no one answer ("indeterminate").
---@param world tumble.World
---@return tumble.Event[] notices at most one of each kind
function events.notices(world)
  local notices, describe = {}, describer(native.own(world, "read", "read it"))
  for number = 1, KINDS_OF_NOTICE do
    notices[#notices + 1] = describe(native.notice(world, number))
  end
  return notices
end

return events
