-- A trajectory that some program wrote as CSV. It is read as a stream, once for its times and again for its states.
local input = require "tumble.base.input"
local inputs = require "tumble.base.inputs"
local joints = require "tumble.runners.log.joints"
local layout = require "tumble.runners.log.layout"
local libcsv = require "tumble.modules.csv"
local new_clock = require "tumble.runners.log.clock"
local number = require "tumble.base.number"
local session = require "tumble.base.session"
local system = require "tumble.modules.system"
local units = require "tumble.runners.log.units"

local LARGEST = 1 << 32
-- printf's %g prints this many digits, less the zeros at their end.
local DEFAULT_DIGITS = 6
-- The columns that say what a row is of.
local KEYS = { bodies = { "time", "body" }, long = { "time", "joint", "name" }, wide = { "time" } }

---Gives the number of a row's body or joint, nil for one that can't be, or false for a row that is left out.
---@alias tumble.Identify fun(values: number[]): integer|false|nil

---Gets a row with the number of its body or joint from 1, its true time, and its frame from 0. True stops the reading.
---@alias tumble.VisitRow fun(values: number[], item: integer, line: integer, time: number, frame: integer): boolean?

---@class tumble.Log
---@field scene tumble.LoggedScene
---@field joints? tumble.LoggedJoint[] the scene's, if it is a log of joints
---@field groups tumble.Group[] of the columns that it has
---@field path string
---@field size integer
---@field layout tumble.Layout
---@field slots table<string, integer> where a row's values have each column
---@field seconds number in a unit of its time
---@field clock tumble.Clock
---@field broken? integer the line on which all its numbers, the time too, are no longer finite. It is read no further
---@field rows integer
---@field items table<integer, true> the numbers of the bodies or joints that it has, counted from 1
---@field count integer of those
---@field lowest integer the number that stands for the first body
---@field remarks string[] sentences, each of which follows the file's name
---@field spacing table<string, number> of the printed digits of each group, once its states have been read
---@field floats? boolean likewise: all its numbers could be floats, or those of some group plainly are
local Log = {}
Log.__index = Log

---@param line integer
---@param column? string|integer tumble's name for it, or its place
---@param format string
---@param ... any
function Log:refuse(line, column, format, ...)
  local place = math.type(column) and column or self.layout.places[column]
  local where = place and (", column %d (%s)"):format(place, input.show(self.layout.titles[place])) or ""
  input.refuse("%s, line %d%s: %s", input.show(self.path), line, where, format:format(...))
end

---@param path string
---@return tumble.CsvReader
---@return string head
---@return integer size
local function open(path)
  local function refuse(problem) input.refuse("cannot read the log %s: %s", input.show(path), problem) end
  if path:find "\0" then refuse "its name holds a zero byte" end
  local kind, size = system.stat(path)
  if not kind then refuse(size) end
  if kind == "folder" then refuse "it is a folder" end
  if kind == "other" then refuse "it is not a regular file, and a log is read twice" end
  if size == 0 then refuse "it is empty" end
  if size > LARGEST then refuse(("it has %d bytes, and the limit is 4 GiB"):format(size)) end
  local reader, head = libcsv.open(path)
  if not reader then refuse(head) end
  return assert(reader), head, size --[[@as integer]]
end

---@param places table<string, integer>
---@param names string[] of the columns to read
---@return table<string, integer> slots
---@return integer[] wanted their places, ascending
local function slots_of(places, names)
  local slot_at, slots = {}, {}
  for _, name in ipairs(names) do
    if places[name] then slot_at[places[name]] = 0 end
  end
  local wanted = input.keys(slot_at)
  for slot, place in ipairs(wanted) do
    slot_at[place] = slot
  end
  for _, name in ipairs(names) do
    slots[name] = slot_at[places[name]]
  end
  return slots, wanted
end

---@param names string[] of the columns to read
---@return tumble.CsvReader
---@return table<string, integer> slots
function Log:start(names)
  local slots, wanted = slots_of(self.layout.places, names)
  local reader = open(self.path)
  reader:start(self.layout.offset, self.layout.line, self.layout.delimiter, wanted)
  return reader, slots
end

---@param text string
---@return boolean whether it is NaN or an infinity, as C, Fortran, Python, JavaScript or a spreadsheet prints them
local function not_finite(text)
  local word = text:lower():match "^[-+]?(.*)"
  return word:find "^[qs]?nan%f[%A]" ~= nil
    or word:find "^1[.,]#" ~= nil
    or ({ inf = true, infinity = true, ["∞"] = true, ["#num!"] = true, ["#div/0!"] = true })[word] == true
end

---A line without a number in any of the columns is a program's message, and is passed over. Any other fault is refused.
---@param line integer
---@param cells integer?
---@param place any
---@param text string?
---@param numbers integer?
---@return boolean is_row
function Log:check_line(line, cells, place, text, numbers)
  local width = #self.layout.titles
  if not cells then self:refuse(line, nil, "%s", place) end
  if numbers == 0 then
    if cells == width and not_finite(text or "") then self.broken = line end
    return false
  end
  if cells > width then
    local why = "it has %d cells, and the header has %d; are there decimal commas, or unquoted text?"
    self:refuse(line, nil, why, cells, width)
  elseif place and place > cells or not place and self.layout.delimiter == " " then
    self:refuse(line, place or cells + 1, "the row ends after %d of its %d cells", cells, width)
  elseif place then
    ---@cast text -nil
    local why = text == "" and "the cell is empty"
      or not_finite(text) and "%s is not finite; if the run diverged, cut the log there"
      or text:find "^[-+]?[%d.,]*%d$" and "%s is not a number with one decimal mark, the same as in the rest"
      or "%s is not a number"
    self:refuse(line, place, why, input.show(text))
  end
  return true
end

---@param reader tumble.CsvReader
---@param slots table<string, integer>
---@return tumble.Identify
function Log:identify(reader, slots)
  if self.layout.form == "long" then return joints.identify(self, reader, slots) end
  local at_body = not self.joints and slots.body
  return function(values)
    local body = not at_body and 1 or math.tointeger(values[at_body])
    return body and body >= 0 and body <= 1 << 24 and body or nil
  end
end

---Calls `visit` for each row. The rows of one time form a frame, and an item that comes again begins the next.
---@param reader tumble.CsvReader
---@param slots table<string, integer>
---@param visit fun(values: number[], item: integer, line: integer, begins: boolean): boolean? true stops it
---@return integer passed lines that were no rows
---@return integer? first of them
function Log:scan(reader, slots, visit)
  local values = { [0] = 0.0 } -- slot 0 stands for a column that is left out
  local width, at_time = #self.layout.titles, slots.time
  local identify, next_row = self:identify(reader, slots), reader.next
  local frame, time, seen = 0, nil, {}
  local passed, first = 0, nil
  while true do
    local line, cells, place, text, numbers = next_row(reader, values)
    if not line then break end
    local item = cells and identify(values)
    if item ~= false and (cells == width and not place or self:check_line(line, cells, place, text, numbers)) then
      if not item and self.joints then joints.refuse_unknown(self, line) end
      if not item then self:refuse(line, "body", "%s is not the number of a body", input.show(values[slots.body])) end
      ---@cast item integer
      local begins = values[at_time] ~= time or seen[item] == frame
      if begins then
        frame, time = frame + 1, values[at_time]
        if frame & 4095 == 0 then session.progress("%s, line %d", self.path, line) end
      end
      seen[item] = frame
      if visit(values, item, line, begins) then break end
    elseif line == self.broken then
      break
    elseif item ~= false then
      passed, first = passed + 1, first or line
    end
  end
  return passed, first
end

---The gap between neighbouring numbers of this size, as they are printed: to some digits, or to some place.
---@param digits integer
---@param last integer
---@param size number
---@return number
local function spacing(digits, last, size)
  if digits == 0 then return 0.0 end
  return 10.0 ^ math.max(last, size > 0 and math.floor(math.log(size, 10)) - digits + 1 or last)
end

---Reads the times, and which bodies or joints there are.
function Log:survey()
  local reader <close>, slots = self:start(KEYS[self.layout.form])
  local clock, at_time, seconds, rows, numbers = new_clock(), slots.time, self.seconds, 0, {}
  local half, good_until, before = 0.0, -math.huge, -math.huge
  local passed, first = self:scan(reader, slots, function(values, item, line, begins)
    rows, numbers[item] = rows + 1, true
    if not begins then return end
    local time = values[at_time]
    if time < before then
      local text = "the time goes back from %s to %s. A log holds one run, in order of time"
      self:refuse(line, "time", text, number.exact(before), number.exact(time))
    end
    if time >= good_until or rows & 1023 == 0 then
      local digits, last = reader:printing(at_time)
      half = spacing(digits, last, math.abs(time)) / 2 * seconds
      good_until = time > 0 and 10.0 ^ (math.floor(math.log(time, 10)) + 1) or time
    end
    before = time
    clock:add(time * seconds, half)
  end)
  if rows == 0 then
    local whole <close> = self:start(self.layout.names)
    self:scan(whole, self.slots, function() end) -- which names the fault, if the times are what is wrong
    input.refuse("%s has no rows of numbers below its header on line %d", input.show(self.path), self.layout.line - 1)
  end
  if passed > 0 then
    local text = passed == 1 and "has no numbers on line %d, which was passed over."
      or "has no numbers on line %d and %d more, which were passed over."
    table.insert(self.remarks, text:format(first, passed - 1))
  end
  clock:finish(select(5, reader:printing(at_time)) == 0)
  self.clock, self.rows, self.items, self.lowest = clock, rows, {}, numbers[0] and 0 or 1
  for item in pairs(self.layout.form == "wide" and joints.present(self) or numbers) do
    self.items[item + 1 - self.lowest], self.count = true, (self.count or 0) + 1
  end
end

---@param item integer from 1
---@return string words such as "body 2", as the log has it
function Log:name(item)
  local joint = self.joints and self.joints[item]
  return joint and "joint " .. input.show(joint.name) or "body " .. item - 1 + self.lowest
end

---@return tumble.Group[] groups of the state that it has some column of
function Log:body_groups()
  local groups = {}
  for _, group in ipairs(layout.groups) do
    for _, name in ipairs(group.columns) do
      if self.slots[name] and groups[#groups] ~= group then table.insert(groups, group) end
    end
  end
  return groups
end

---A group that never changes, such as "1,0,0,0", shows nothing of how it is printed. So it is taken to be printed as
---the finest of the others is, and no coarser than printf's default.
---@param reader tumble.CsvReader
function Log:note_spacing(reader)
  local printed, most_digits, least_last = {}, DEFAULT_DIGITS, math.maxinteger
  self.floats = true
  for _, group in ipairs(self.groups) do
    for _, name in ipairs(group.columns) do
      if self.slots[name] then
        local digits, last, least, most, count, filled = reader:printing(self.slots[name])
        -- The first rows may hold the start as it was given, before it was stored in floats.
        local doubles = count > self.count or count > 0 and self.clock.frames < 3
        local own = printed[group.name] or { digits = 0, last = last, size = 0 }
        own.digits, own.last = math.max(own.digits, digits), math.min(own.last, last)
        own.size, own.varies = math.max(own.size, -least, most), own.varies or least < most
        own.doubles, own.filled = own.doubles or doubles, own.filled or filled and least < most
        printed[group.name], self.floats = own, self.floats and not doubles
      end
    end
  end
  for _, own in pairs(printed) do
    -- A program in floats may still work some of what it prints out in doubles.
    self.floats = self.floats or own.filled and not own.doubles
    most_digits = math.max(most_digits, own.digits)
    if own.varies then least_last = math.min(least_last, own.last) end
  end
  if least_last == math.maxinteger then least_last = math.mininteger end
  for name, own in pairs(printed) do
    self.spacing[name] =
      spacing(own.varies and own.digits or most_digits, own.varies and own.last or least_last, own.size)
  end
end

---@param visit tumble.VisitRow
function Log:follow(visit)
  if self.joints then visit = joints.split(self, visit) end
  local reader <close>, slots = self:start(self.layout.names)
  local clock, seconds, shift, frame, time = self.clock, self.seconds, 1 - self.lowest, -1, 0.0
  local on_grid, at_time = not clock.even and 0 or clock.frames - (clock.off_grid and 1 or 0), slots.time
  self:scan(reader, slots, function(values, item, line, begins)
    if begins then
      frame = frame + 1
      time = frame < on_grid and clock.first + frame * clock.step
        or math.max(values[at_time] * seconds, frame > 0 and time or -math.huge)
    end
    return visit(values, item + shift, line, time, frame)
  end)
  self:note_spacing(reader)
  if select(2, system.stat(self.path)) ~= self.size then
    input.refuse("%s changed while it was read", input.show(self.path))
  end
end

---@param path string
---@param scene tumble.LoggedScene
---@param columns table<string, string|integer>
---@param time_unit? string for a log that names none, or one that tumble doesn't know
---@return tumble.Log
return function(path, scene, columns, time_unit)
  inputs.add(path)
  local _ <close>, head, size = open(path)
  local found = layout.find(path, head, columns, scene)
  local self = setmetatable({ path = path, size = size, layout = found, remarks = found.remarks, spacing = {} }, Log)
  self.scene, self.joints = scene, found.form ~= "bodies" and scene.joints or nil
  self.slots = slots_of(found.places, found.names)
  self.seconds = units.read(found.time_unit) or units.seconds[time_unit] or 1
  if found.time_unit and not units.read(found.time_unit) and not time_unit then
    local text = "%s has its time as %s, a unit that tumble doesn't know. Name it with --time-unit, where s takes the \z
      numbers as they stand"
    input.refuse(text, input.show(path), input.show(found.titles[found.places.time]))
  end
  self:survey()
  self.groups = self.joints and joints.groups(self) or self:body_groups()
  return self
end
