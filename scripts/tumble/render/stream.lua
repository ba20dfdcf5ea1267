-- A trajectory as text, a row for each body or joint at each time, so that nothing need be kept.
local csv = require "tumble.render.csv"
local events = require "tumble.model.events"
local file = require "tumble.base.file"
local files = require "tumble.modules.files"
local input = require "tumble.base.input"
local json = require "tumble.base.json"
local number = require "tumble.base.number"
local printable = require "tumble.base.printable"

local stream = {}

---Bodies or joints. A row holds the time, the item's number, what `fill` writes, the method, and a joint's events.
---@class tumble.Subject
---@field columns string[]
---@field shown integer how many of them a table has room for on a screen
---@field mixed? true its cells may be text, or false for an empty one
---@field method integer the place of that column
---@field fill fun(row: any[], item: table)

---@param text string
---@return string[]
local function words(text)
  local list = {}
  for word in text:gmatch "%S+" do
    list[#list + 1] = word
  end
  return list
end

---@type table<string, tumble.Subject>
local SUBJECTS = {}

-- v and w are the velocity and the angular velocity in world axes, the rates in body axes, r the raw matrix.
SUBJECTS.bodies = {
  columns = words "time body x y z qw qx qy qz vx vy vz wx wy wz rate_x rate_y rate_z \z
    r11 r12 r13 r21 r22 r23 r31 r32 r33 method",
  shown = 15,
  method = 28,
  fill = function(row, body)
    local q, r = body.orientation, body.raw_matrix
    row[3], row[4], row[5] = body.position:unpack()
    row[6], row[7], row[8], row[9] = q.w, q.x, q.y, q.z
    row[10], row[11], row[12] = body.velocity:unpack()
    row[13], row[14], row[15] = body.angular_velocity:unpack()
    row[16], row[17], row[18] = body.body_rates:unpack()
    for i = 1, 3 do
      row[16 + 3 * i], row[17 + 3 * i], row[18 + 3 * i] = r[i]:unpack()
    end
  end,
}

-- The reaction acts on the joint's body a, in world axes. A kind without a value leaves three cells empty.
SUBJECTS.joints = {
  columns = words "time joint name value rate effort gap fx fy fz tx ty tz method events",
  shown = 13,
  method = 14,
  mixed = true,
  fill = function(row, joint)
    local reaction = joint.reaction
    row[3], row[7] = joint.name or joint.kind, joint.gap
    row[4], row[5], row[6] = joint.value or false, joint.rate or false, joint.effort or false
    row[8], row[9], row[10] = reaction.force:unpack()
    row[11], row[12], row[13] = reaction.torque:unpack()
  end,
}

---@class tumble.Stream
---@field head fun(subject: tumble.Subject, facts: table): string
---@field row fun(subject: tumble.Subject, row: any[], is_first: boolean): string
---@field foot fun(subject: tumble.Subject, status: string): string

---@param spell fun(text: string): string
---@return table<string, string> spelled each text, worked out once
local function remembered(spell)
  return setmetatable({}, {
    __index = function(known, text)
      known[text] = spell(text)
      return known[text]
    end,
  })
end

local csv_end = remembered(function(label) return "," .. csv.row { label } end)
local json_end = remembered(function(label) return json.encode({ label }, true):sub(2) end)

---@param row any[]
---@return string list with null for an empty cell
local function json_row(row)
  local cells = {}
  for i, cell in ipairs(row) do
    cells[i] = cell and json.encode(cell, true) or "null"
  end
  return "[" .. table.concat(cells, ",") .. "]"
end

---@return string
local function nothing() return "" end

---@type table<string, tumble.Stream>
local FORMATS = {}

FORMATS.table = {
  head = function(subject)
    local format = "%11s %4s" .. (" %11s"):rep(subject.shown - 2)
    local texts = table.concat(subject.columns, "  ", subject.method)
    return ("%s  %s\n"):format(format:format(table.unpack(subject.columns)), texts)
  end,
  row = function(subject, row)
    if subject.mixed then
      local cells = { number.format("%11.9g %4d", row[1], row[2]) }
      for i = 3, subject.shown do
        local cell = row[i] or "-"
        cells[i - 1] = type(cell) == "number" and number.format("%11.5g", cell) or ("%11s"):format(printable(cell))
      end
      return ("%s  %s%s\n"):format(table.concat(cells, " "), row[subject.method], row[#row] and "  " .. row[#row] or "")
    end
    local format = "%11.9g %4d" .. (" %11.5g"):rep(subject.shown - 2)
    return ("%s  %s\n"):format(number.format(format, table.unpack(row, 1, subject.shown)), row[#row])
  end,
  foot = nothing,
}

FORMATS.csv = {
  head = function(subject) return csv.row(subject.columns) end,
  row = function(subject, row)
    if not subject.mixed then return number.list(table.unpack(row, 1, #row - 1)) .. csv_end[row[#row]] end
    local cells = {}
    for i, cell in ipairs(row) do
      cells[i] = cell or nil
    end
    return csv.row(cells, #row)
  end,
  foot = nothing,
}

FORMATS.json = {
  head = function(subject, facts)
    local columns = json.encode(subject.columns, true)
    return ('%s,\n"columns":%s,\n"rows":['):format(json.encode(facts, true):sub(1, -2), columns)
  end,
  row = function(subject, row, is_first)
    local start = is_first and "\n" or ",\n"
    local cells = not subject.mixed and number.list(row[1], table.unpack(row, 3, #row - 1)) .. ","
    if not cells or cells:find("n", 1, true) then return start .. json_row(row) end -- inf and nan have an n
    -- A reader takes a number without a point for an integer.
    local time, state = cells:gsub("%f[^,\0](%-?%d+),", "%1.0,"):match "^([^,]*),(.*)"
    return ("%s[%s,%d,%s%s"):format(start, time, row[2], state, json_end[row[#row]])
  end,
  foot = function(_, status) return ('\n],\n"status":%s}\n'):format(json.encode(status)) end,
}

---The places that a trajectory goes to. Unless it is finished, closing it leaves every file as it was.
---@class tumble.Outlet
---@field [integer] { format: tumble.Stream, draft: tumble.Draft? } standard output has no draft
---@field rows integer
---@field facts? table for the head, until that is written
---@field of "bodies"|"joints"
local Outlet = {}
Outlet.__index = Outlet

---The head waits for the first row, so that a scene that can't be built prints nothing.
---@param part "head"|"row"|"foot"
---@param ... any
function Outlet:write(part, ...)
  local facts = self.facts
  self.facts = nil
  if facts then self:write("head", facts) end
  for _, place in ipairs(self) do
    local text = place.format[part](SUBJECTS[self.of], ...)
    if place.draft then
      place.draft:write(text)
    else
      local written, problem = io.stdout:write(text)
      if not written then input.refuse("cannot write to standard output: %s", problem) end
    end
  end
end

---@param paths string[]
---@param printed? string the format for standard output, if it gets the rows too
---@param facts table what JSON says before its rows
function Outlet:open(paths, printed, facts)
  -- A reader such as `head` would end the process without a word, and leave the drafts behind.
  if #paths > 0 then files.outlive_pipes() end
  for i, path in ipairs(paths) do
    local draft, problem = file.draft(path)
    if not draft then input.refuse("%s", problem) end
    self[i] = { format = FORMATS[file.extension(path)], draft = draft }
  end
  self[#self + 1] = printed and { format = FORMATS[printed] }
  self.facts = facts
end

---@param world tumble.World
---@return fun(): table<string, string> read gives the events since its last call, such as "impact at 0.25", by name
local function new_events(world)
  local count = 0
  return function()
    local fresh, by_name = events.count(world) - count, {}
    count = count + fresh
    local list = fresh > 0 and world.events or {}
    for i = math.max(#list - fresh, 0) + 1, #list do
      local event = list[i]
      by_name[event.name] = by_name[event.name] or {}
      local own = by_name[event.name]
      own[#own + 1] = event.kind ~= "when" and ("%s at %s"):format(event.kind, number.exact(event.time)) or nil
    end
    for name, own in pairs(by_name) do
      by_name[name] = own[1] and table.concat(own, "; ")
    end
    return by_name
  end
end

---A body or a joint keeps its number when the scene removes another.
---@param world table
---@return fun() observe writes a row for each
function Outlet:observer(world)
  local subject, numbers, count = SUBJECTS[self.of], setmetatable({}, { __mode = "k" }), 0
  local row = table.move(subject.columns, 1, #subject.columns, 1, {}) ---@type (number|string|boolean)[]
  local read_events = self.of == "joints" and new_events(world)
  return function()
    row[1], row[subject.method] = world.time, world.integrator
    local met = read_events and read_events()
    for place, item in ipairs(world[self.of]) do
      if not numbers[item] then
        count, numbers[item] = count + 1, count + 1
      end
      row[2] = numbers[item]
      subject.fill(row, item)
      if met then row[#row] = next(met) and met[item.name or ("%s joint %d"):format(item.kind, place)] or false end
      self:write("row", row, self.rows == 0)
      self.rows = self.rows + 1
    end
  end
end

---@param status "ok"|"diverged"
function Outlet:finish(status)
  self:write("foot", status)
  for _, place in ipairs(self) do
    if place.draft then place.draft:commit() end
  end
end

function Outlet:__close()
  for _, place in ipairs(self) do
    local _ <close> = place.draft
  end
end

---@param of? "bodies"|"joints"
---@return tumble.Outlet
function stream.outlet(of) return setmetatable({ rows = 0, of = of or "bodies" }, Outlet) end

return stream
