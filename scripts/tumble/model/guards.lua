-- world:when: functions of the state, at whose zeros steps are cut and handlers run.
--
-- Each guard's value is taken with the sign that makes its event a fall below zero. The event leaves it on zero, to
-- rounding, and it doesn't fire again until it has risen clear of that.
local copy = require "tumble.base.copy"
local input = require "tumble.base.input"
local native = require "tumble.native"

local guards = {}

local abs = math.abs

-- In one step of the world. The second is the default of the option max_attempts.
local MOST_EVENTS, MOST_INNER_STEPS = 100000, 1000000

-- As shares of the time: to what an event is located, and how long a guard takes at its last speed to leave zero.
local PRECISION, CLEARANCE = 2 ^ -51, 2 ^ -41

-- Its value at the event is at least one unit of its rounding, and it is on zero down to this many times that.
local FLOOR = 16

-- A guard has jumped, and is not on zero, if its event finds it further off than this share of its largest size.
local JUMP = 1e-4

-- A handler has stopped its guard if that goes on with less than this share of the rate at which it came.
local STOPPED = 1e-3

-- A dip through zero is sought in so many tries, and may be missed if it lasts less than this share of a piece.
local MOST_DIP_TRIES, BRIEFEST_DIP = 300, 2 ^ -30

-- Between two tries, a guard is taken to be at most this many times as steep as it is seen to be there and beside them.
local STEEPER = 4

-- A guard that ends a piece within this share of its foretold value has not been anywhere else meanwhile.
local UNCHANGED = 1e-4

---@class tumble.Guard
---@field handle table
---@field serial integer
---@field name string
---@field measure fun(t: number): number
---@field handler fun(t: number)
---@field sign number 1 or -1
---@field either_way boolean its sign changes whenever it has crossed
---@field side? "above"|"below"|"zero"|"due" of zero; none until it has been measured. One that is due has been logged
---@field largest number of the sizes of its values
---@field band number it is on zero up to this value...
---@field floor number ...and down to this one
---@field level number its value at its last event...
---@field fired_at number ...and the time of that
---@field rebounded? boolean it has left zero upward since then
---@field flight? number the time between its last two events, if it rebounded from the first
---@field arrival number the rate at which it fell to its last event
---@field rate? number of what `measure` returns, as its mean over the last piece

---A world's guards, oldest first.
---@class tumble.Guards
---@field [integer] tumble.Guard may still hold some that have been removed
---@field live table<table, tumble.Guard> by handle
---@field values number[] the latest, each with its sign
---@field piece? tumble.Piece kept from one to the next
---@field fresh? boolean those are of the world as it is
---@field thinned? boolean some have been removed since the list was last tidied
---@field events integer in the step under way...
---@field inner_steps integer ...and those that an adaptive method has been given in it

local handle_class = { __name = "handle", __tostring = function() return "guard" end }

---@param guard tumble.Guard
---@return string
local function title_of(guard) return ("the guard '%s'"):format(guard.name) end

---@param world tumble.World
---@param own tumble.Own
---@param code "diverged"|"exhausted"
---@param text string
---@param guard? tumble.Guard
local function give_up(world, own, code, text, guard)
  local culprit = guard and title_of(guard)
  local message = ("%s, at time %.15g: %s%s"):format(
    own.method.label,
    world.time,
    guard and culprit .. ": " or "",
    text
  )
  native.fail { code = code, time = world.time, culprit = culprit, text = text, message = message }
end

---@param list tumble.Guards
---@param values number[] gets each one's, with its sign
---@param t number
local function measure_all(list, values, t)
  for i = 1, #list do
    local guard = list[i]
    local value = guard.measure(t)
    if type(value) ~= "number" or value - value ~= 0 then
      input.refuse("%s must return a finite number, got %s at time %.15g", title_of(guard), input.show(value), t)
    end
    values[i] = guard.sign * value
  end
end

-- ---- Between the pieces of a step ----

---@param guard tumble.Guard
local function pass_below(guard)
  guard.sign = guard.either_way and -guard.sign or guard.sign
  guard.side = guard.either_way and "above" or "below"
end

---Takes in a guard's latest value.
---@param guard tumble.Guard
---@param value number
---@return boolean crossed
local function follow(guard, value)
  local side = guard.side
  if value > guard.largest or -value > guard.largest then guard.largest = abs(value) end
  if side == "above" or side == "due" then return value < 0 or side == "due" end
  if side == "below" then
    if value > 0 then guard.side = "above" end
  elseif value > guard.band then
    guard.side, guard.rebounded = "above", side == "zero"
  elseif value < guard.floor then
    pass_below(guard)
  elseif not side then
    guard.side = guard.either_way and "zero" or "above"
  end
  return false
end

---A guard whose handler fails stays due.
---@param world tumble.World
---@param guard tumble.Guard
---@param value number
local function fire(world, guard, value)
  local now, sign = world.time, guard.sign
  if guard.side ~= "due" then
    native.log_event(world, guard.serial)
    guard.flight = guard.rebounded and now - guard.fired_at or nil
    guard.rebounded = false
    guard.fired_at = now
    guard.level = value
    guard.floor = FLOOR * value - guard.band
  end
  guard.side = "zero"
  if -guard.level > JUMP * guard.largest then pass_below(guard) end
  native.forget(world)
  local ok, problem = pcall(native.restricted, world, "change", guard.handler, now)
  if ok then return end
  guard.side, guard.sign = "due", sign
  error(problem, 0)
end

---@param list tumble.Guards
local function tidy(list)
  local kept = 0
  for i = 1, #list do
    local guard = list[i]
    list[i] = nil
    if list.live[guard.handle] then
      kept = kept + 1
      list[kept] = guard
    end
  end
  list.thinned = false
end

---Runs the handlers of the guards that have crossed zero, oldest first, and then of those that these have made cross.
---@param world tumble.World
---@param own tumble.Own
---@param now number
---@param settle? fun(world: tumble.World) makes the world ready for a step, after a script may have changed it
function guards.run_due(world, own, now, settle)
  local list = own.guards
  local values = list.values
  repeat
    if list.thinned then tidy(list) end
    if #list == 0 then return end
    if not list.fresh then
      if settle then settle(world) end
      native.restricted(world, "watch", function(t) measure_all(list, values, t) end, now)
    end
    list.fresh = false
    local fired = false
    for i = 1, #list do
      local guard = list[i]
      local sign = guard.sign
      if follow(guard, values[i]) and list.live[guard.handle] then
        fired = true
        list.events = list.events + 1
        if list.events > MOST_EVENTS then
          give_up(world, own, "diverged", "its events have no end: this step has had 10^5", guard)
        end
        fire(world, guard, values[i])
      end
      if guard.sign ~= sign then values[i] = -values[i] end
    end
  until not fired
end

-- ---- Within a piece ----

---The tries of one piece of a step. The world stands at the end of the latest.
---@class tumble.Piece
---@field world tumble.World
---@field own tumble.Own
---@field start number its time
---@field memory any of a method in Lua, at the start
---@field assigned? boolean a script has changed the world since the last piece, whose rates then foretell nothing
---@field tried? number|false the length of the latest try...
---@field values number[] ...and the guards at its end

---@param piece tumble.Piece
---@param length number
---@return number[] values
local function try(piece, length)
  if length == piece.tried then return piece.values end
  if piece.tried then piece.own.memory = piece.memory and copy(piece.memory) end
  piece.tried = length
  native.try_step(piece.world, length)
  measure_all(piece.own.guards, piece.values, piece.world.time)
  return piece.values
end

---Bounces that shrink for ever end with one too small to see, and the guard then sinks through zero. It does so within
---a few times the last flight, and from rest: four times as deep in twice the time, where one that merely passes goes
---twice as deep. A handler that stops the motion and doesn't hold it is the same with no bounce, and it sinks at once.
---@param piece tumble.Piece
---@param i integer
---@param length number of the first try in which it has sunk
local function refuse_endless(piece, i, length)
  local guard = piece.own.guards[i]
  local waited = piece.start - guard.fired_at
  local depth = guard.level - try(piece, length)[i]
  local bounced = guard.flight and waited + length / 4 <= 8 * guard.flight
  local stopped = waited <= 4 * length and depth < STOPPED * guard.arrival * (waited + length)
  if not bounced and not stopped then return end
  if guard.level - try(piece, waited + 2 * length)[i] <= 3 * depth then return end
  try(piece, 0)
  local text = "its events have no end: it is pressed against zero. Use a contact or a limit, or let its handler add "
    .. "a joint that holds the body, or remove the guard"
  give_up(piece.world, piece.own, "diverged", text, guard)
end

---A guard that starts on zero and ends below may have risen and come back. Ever longer tries show how it leaves.
---@param piece tumble.Piece
---@param i integer
---@param length number
---@return number length of a piece that ends while it is above zero, or else the same
local function follow_departure(piece, i, length)
  local guard = piece.own.guards[i]
  local probe, above = CLEARANCE * math.max(abs(piece.start), length), nil
  repeat
    probe = math.min(4 * probe, length)
    local value = try(piece, probe)[i]
    above = value > guard.band and probe or above
  until value < guard.floor or probe == length
  if not above then refuse_endless(piece, i, probe) end
  return above or length
end

---One that ends above may have left downward, which matters if its way back up is an event too.
---@param piece tumble.Piece
---@param i integer
---@param length number
---@return number length of a piece that ends while it is below zero, or else the same
local function follow_passage(piece, i, length)
  local guard = piece.own.guards[i]
  local probe = BRIEFEST_DIP * length
  while probe < length and try(piece, probe)[i] <= guard.band do
    if piece.values[i] < guard.floor then return probe end
    probe = 4 * probe
  end
  return length
end

---Whether a guard may cross zero, unseen, between two of its values. It may if it is near zero for its steepness.
---Where the values themselves cross, or the first is on zero, there is one crossing at most unless it curves.
---@param first? number none on zero
---@param last number
---@param change number over the same time, on the part beside this one
---@return boolean
local function may_hide(first, last, change)
  local own = last - (first or 0)
  local steepest = math.max(abs(own), abs(change))
  if first and (first < 0) == (last < 0) then return abs(first + last) < STEEPER * steepest end
  return abs(own - change) > steepest / 2
end

---A guard in a part of a piece.
---@class tumble.Suspect
---@field i integer its place in the list
---@field first? number its value at the part's start, or none on zero...
---@field last number ...and at its end
---@field tries integer[] one count, which all its parts share

---Halves a part of a piece for as long as some guard may hide a crossing in it, as the distance of a ball does that
---flies through another.
---@param piece tumble.Piece
---@param suspects tumble.Suspect[]
---@param from number
---@param to number
---@param shortest number of the parts
---@return number? length the first that was tried at which a guard has changed sides
local function bisect(piece, suspects, from, to, shortest)
  if #suspects == 0 or to - from < shortest then return nil end
  local middle = (from + to) / 2
  local values, early, late, crossed = try(piece, middle), {}, {}, math.huge
  for _, suspect in ipairs(suspects) do
    local i, first, last, tries = suspect.i, suspect.first, suspect.last, suspect.tries
    local guard, value = piece.own.guards[i], values[i]
    tries[1] = tries[1] + 1
    if first or value > guard.band or value < guard.floor then
      if (value < 0) ~= (last < 0) then crossed = math.min(crossed, first and to or middle) end
      if first and (first < 0) ~= (value < 0) then crossed = middle end
      if tries[1] < MOST_DIP_TRIES and may_hide(first, value, last - value) then
        early[#early + 1] = { i = i, first = first, last = value, tries = tries }
      end
      if tries[1] < MOST_DIP_TRIES and may_hide(value, last, value - (first or 0)) then
        late[#late + 1] = { i = i, first = value, last = last, tries = tries }
      end
    end
  end
  return bisect(piece, early, from, middle, shortest)
    or crossed > middle and bisect(piece, late, middle, to, shortest)
    or crossed <= to and crossed
    or nil
end

---A guard is looked at within a piece if it has just left zero, is near it, or doesn't end as its last rate foretells.
---@param piece tumble.Piece
---@param length number of its latest try
---@return tumble.Suspect[]?
local function suspects_of(piece, length)
  local list, values, suspects = piece.own.guards, piece.values, nil
  for i = 1, #list do
    local guard, first, last = list[i], list.values[i], values[i]
    local is_suspect = true
    if guard.side == "zero" then
      is_suspect = last > guard.band or last < guard.floor
    elseif guard.rate and not piece.assigned then
      local foretold = guard.sign * guard.rate * length
      local change, miss, size = abs(foretold), abs(last - first - foretold), abs(first + last)
      is_suspect = size < STEEPER * (change + miss) or miss > change / 2 and miss > UNCHANGED * size
    end
    if is_suspect then
      suspects = suspects or {}
      suspects[#suspects + 1] = { i = i, first = guard.side ~= "zero" and first or nil, last = last, tries = { 0 } }
    end
  end
  return suspects
end

---@param piece tumble.Piece
---@param length number at whose end some guard has crossed
---@return number length at which the first has just done so
local function locate(piece, length)
  local list, ends = piece.own.guards, try(piece, length)
  local watched, starts, noises, values = {}, {}, {}, {}
  local time = math.max(abs(piece.start), length)
  for i = 1, #list do
    if list[i].side == "above" then
      -- What it would change by over the whole time, at its mean rate. In a sliver of a step that rate may be a jump's.
      local change = abs(ends[i] - list.values[i]) * math.min(time / length, 2 ^ 21)
      watched[#watched + 1] = i
      starts[#watched] = list.values[i]
      noises[#watched] = PRECISION * change
      list[i].band = CLEARANCE * change
    end
  end
  -- Each one's last try that was clear of zero gives the rate of its arrival.
  local clear_at, clear = {}, table.move(starts, 1, #starts, 1, {})
  local found = native.locate(length, starts, noises, function(part)
    try(piece, part)
    for k, i in ipairs(watched) do
      values[k] = piece.values[i]
      if abs(values[k]) > list[i].band then
        clear_at[k], clear[k] = part, values[k]
      end
    end
    return values
  end)
  for k, i in ipairs(watched) do
    list[i].arrival = abs((clear[k] - piece.values[i]) / ((clear_at[k] or 0) - found))
  end
  return found
end

---@param piece tumble.Piece
---@param length number of its latest try
---@return number length that ends on the first event, or before it
local function search(piece, length)
  local list, ends = piece.own.guards, piece.values
  for i = 1, #list do
    local guard = list[i]
    if guard.side == "zero" and (ends[i] < guard.floor or guard.either_way and ends[i] > guard.band) then
      length = (ends[i] < guard.floor and follow_departure or follow_passage)(piece, i, length)
      try(piece, length)
    end
  end
  length = bisect(piece, suspects_of(piece, length) or {}, 0, length, BRIEFEST_DIP * length) or length
  try(piece, length)
  for i = 1, #list do
    if ends[i] < 0 and list[i].side == "above" then return locate(piece, length) end
  end
  return length
end

---The host calls this for each piece of a step. The world may only be read, and is put back after an error.
---@param world tumble.World
---@param own tumble.Own
---@param length number
---@param locates boolean
---@param inner boolean it is an inner step of an adaptive method
---@param assigned boolean as in a piece
---@return number length that was taken
function native.hooks.step_to_event(world, own, length, locates, inner, assigned)
  local list = own.guards
  list.inner_steps = list.inner_steps + (inner and 1 or 0)
  if inner and list.inner_steps > (tonumber(own.method.options.max_attempts) or MOST_INNER_STEPS) then
    give_up(
      world,
      own,
      "exhausted",
      "the tolerance was not met within max_attempts inner steps: the scene may be stiff"
    )
  end
  local piece = list.piece or { world = world, own = own, start = 0, values = {} }
  list.piece = piece
  piece.start = world.time
  piece.memory = own.memory and copy(own.memory)
  piece.tried = false
  piece.assigned = assigned
  try(piece, length)
  length = native.renew_pace(world, length)
  try(piece, length)
  if locates and suspects_of(piece, length) then length = search(piece, length) end
  for i = 1, #list do
    list[i].rate = list[i].sign * (piece.values[i] - list.values[i]) / length
  end
  list.values, piece.values = piece.values, list.values
  list.fresh = true
  return length
end

-- ---- The list ----

---@param own tumble.Own
---@param measure any
---@param handler any
---@param options any
---@return table handle
function guards.add(own, measure, handler, options)
  input.typed("when: the guard", measure, "function")
  input.typed("when: the handler", handler, "function")
  options = input.fields("when", options == nil and {} or options, { "crossing", "name" })
  local crossing = options.crossing == nil and "down"
    or input.choice("when: crossing", options.crossing, { "down", "up", "any" })
  local list, serial = own.guards, #own.guard_names + 1
  local name = options.name == nil and ("when " .. serial) or input.typed("when: name", options.name, "string")
  local handle = setmetatable({}, handle_class)
  own.guard_names[serial] = name
  list[#list + 1] = {
    handle = handle,
    serial = serial,
    name = name,
    measure = measure,
    handler = handler,
    sign = crossing == "up" and -1.0 or 1.0,
    either_way = crossing == "any",
    largest = 0,
    band = 0,
    floor = 0,
    level = 0,
    arrival = 0,
    fired_at = -math.huge,
  }
  list.live[handle] = list[#list]
  return handle
end

---@param own tumble.Own
---@param handle any
---@return boolean found
function guards.remove(own, handle)
  if not own.guards.live[handle] then return false end
  own.guards.thinned = true
  own.guards.live[handle] = nil
  return true
end

---@param own tumble.Own
---@return boolean
function guards.any(own) return next(own.guards.live) ~= nil end

---@param list? tumble.Guards
---@return tumble.Guards copy with the same handles; empty without a list
function guards.copy(list)
  local made = { live = {}, values = {}, events = 0, inner_steps = 0 }
  for _, guard in ipairs(list or {}) do
    if list and list.live[guard.handle] then
      local twin = copy(guard)
      twin.handle = guard.handle
      made[#made + 1], made.live[guard.handle] = twin, twin
    end
  end
  return made
end

return guards
