-- Finds a log's header among its first lines, and in it the columns that hold each part of the state.
local input = require "tumble.base.input"
local joints = require "tumble.runners.log.joints"
local libcsv = require "tumble.modules.csv"
local units = require "tumble.runners.log.units"

local layout = {}

---@class tumble.Group
---@field name string
---@field quantity tumble.Motion
---@field columns string[]
---@field vector? true a column may be left out where its value is zero throughout
---@field per_digit number the error for each unit in the last printed digit: half a unit in each column, at worst
---@field angular? boolean it could be in degrees

local VECTOR = math.sqrt(3) / 2

---The columns that `simulate` writes. Of two groups for one quantity, the first is graded at every row.
---@type tumble.Group[]
layout.groups = {
  { name = "position", quantity = "position", columns = { "x", "y", "z" }, vector = true, per_digit = VECTOR },
  { name = "velocity", quantity = "velocity", columns = { "vx", "vy", "vz" }, vector = true, per_digit = VECTOR },
  { name = "quaternion", quantity = "orientation", columns = { "qw", "qx", "qy", "qz" }, per_digit = 2 },
  {
    name = "matrix",
    quantity = "orientation",
    columns = { "r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33" },
    per_digit = 1.1,
  },
  {
    name = "world_rates",
    quantity = "angular_velocity",
    columns = { "wx", "wy", "wz" },
    vector = true,
    per_digit = VECTOR,
    angular = true,
  },
  {
    name = "body_rates",
    quantity = "angular_velocity",
    columns = { "rate_x", "rate_y", "rate_z" },
    vector = true,
    per_digit = VECTOR,
    angular = true,
  },
}

local STATE_COLUMNS = {}
for _, group in ipairs(layout.groups) do
  table.move(group.columns, 1, #group.columns, #STATE_COLUMNS + 1, STATE_COLUMNS)
end

---@type string[]
layout.names = { "time", "body", table.unpack(STATE_COLUMNS) }

local LONGEST_CELL = 200
local DELIMITERS = { ",", ";", "\t", "|", " " }
local LENGTHS = { um = true, mm = true, cm = true, km = true, ft = true, ["in"] = true, inch = true }

---@class tumble.Layout
---@field form "bodies"|"long"|"wide" the last two are of joints
---@field names string[] of the columns that a log of that form may have
---@field offset integer bytes of the head before the rows
---@field line integer on which they begin
---@field delimiter string
---@field titles string[] of all its columns, as written
---@field places table<string, integer> of the columns that tumble knows
---@field doubled? string the title of one of those that stands twice
---@field units table<string, string> that their titles name in brackets
---@field time_unit? string as the title of its time names it
---@field remarks string[] sentences, each of which follows the file's name

---@param title string such as "Time [s]"
---@return string name
---@return string? unit
local function name_of(title)
  title = title:sub(1, LONGEST_CELL):gsub("\u{A0}", " "):lower()
  local name, unit = title:match "^(.-)[%[(](.*)[%])]%s*$"
  if not name or unit:find "^%d+$" then
    name, unit = title, nil
  end
  return name:match("^%s*(.-)%s*$"):gsub("[%s-]+", "_"), unit and unit:gsub("%s", "")
end

---@param line string
---@param delimiter string
---@return string[] cells to the last one that isn't empty
local function split(line, delimiter)
  local cells = {}
  line = line:gsub("^%s*[#%%]+ *", "")
  if delimiter == " " then line = line:gsub("\t", " "):gsub(" +([%[(])", "%1") end
  for cell in libcsv.split(line, delimiter):gmatch "(.-)\n" do
    cells[#cells + 1] = (cell ~= "" or delimiter ~= " ") and cell or nil
  end
  while cells[#cells] == "" do
    cells[#cells] = nil
  end
  return cells
end

---@param titles string[]
---@param columns table<string, string|integer>
---@param names string[]
---@return table<string, integer> places
---@return integer count of those found by their titles
---@return string? doubled a title that stands twice
local function locate(titles, columns, names)
  local by_name, twice, places, count, doubled = {}, {}, {}, 0, nil
  for place, title in ipairs(titles) do
    local name = name_of(title)
    if not columns.time and units.split(name) == "time" then name = "time" end
    twice[name], by_name[name] = by_name[name], place
  end
  -- Titles that differ only in their case or unit can still be told apart by writing them out.
  local exact, taken = {}, {}
  for place, title in ipairs(titles) do
    exact[title] = exact[title] == nil and place
  end
  for name, given in pairs(columns) do
    local title = type(given) == "string" and name_of(given)
    places[name] = not title and titles[given] and given or exact[given] or by_name[title]
    taken[places[name] or 0], count = true, count + (title and places[name] and 1 or 0)
    doubled = doubled or not exact[given] and twice[title] and title or nil
  end
  for _, name in ipairs(names) do
    -- A joint's name may have capitals or spaces.
    local plain = name:find "^[%l%d_]*$" and name or name_of(name)
    local written_out = plain ~= name and exact[name]
    local place = written_out or by_name[plain]
    if not columns[name] and place and not taken[place] then
      places[name], taken[place], count = place, true, count + 1
      doubled = doubled or not written_out and twice[plain] and name
    end
  end
  return places, count, doubled
end

---@param cell string
---@return boolean
local function is_number(cell)
  local pattern = "^[-+]?[%d.,]*%d[%d.,]*[eEdD]?[-+]?%d*$"
  return #cell < LONGEST_CELL and cell:find(pattern) ~= nil
end

---The header is the line above the numbers that names the most columns. Columns that are all given by number need none.
---@param head string
---@param columns table<string, string|integer>
---@param names string[]
---@return table? found
local function find_header(head, columns, names)
  local at, number, best, most = head:find "^\u{FEFF}" and 4 or 1, 1, nil, -1
  local numbered = math.type(columns.time) == "integer"
  while at <= #head do
    local line, ending = head:match("^([^\r\n]*)(\r?\n?)", at)
    local after, row = at + #line + #ending, nil
    for _, delimiter in ipairs(DELIMITERS) do
      local titles, numbers = split(line, delimiter), 0
      for _, cell in ipairs(titles) do
        numbers = numbers + (is_number(cell) and 1 or 0)
      end
      local places, count, doubled = locate(titles, columns, names)
      local found = { delimiter = delimiter, titles = titles, places = places, doubled = doubled, numbers = numbers }
      found.offset, found.line = after - 1, number + 1
      local score = count + #titles / (#titles + 1)
      local later = score == most and count > 0 and delimiter == assert(best).delimiter
      if 2 * numbers < #titles and (score > most or later) then
        best, most = found, score
      end
      -- The split with the most numbers wins. A tie goes against the comma, which is then a decimal one.
      local is_row = numbers > 1 and 2 * numbers > #titles and not line:find "^%s*[#%%]"
      if is_row and (not row or numbers >= row.numbers) then row = found end
    end
    if row and numbered and not (best and #best.titles == #row.titles) then
      row.offset, row.line, row.titles = at - 1, number, {}
      for place = 1, #split(line, row.delimiter) do
        row.titles[place] = tostring(place)
      end
      return row
    end
    if row and (most >= 2 or numbered) then return best end
    at, number = after, number + 1
  end
  return best
end

---@param path string
---@param found tumble.Layout
---@param columns table<string, string|integer>
---@param joint? string the name of some joint of the scene
local function check_columns(path, found, columns, joint)
  local places, shown = found.places, {}
  for i = 1, math.min(#found.titles, 30) do
    shown[i] = input.show(found.titles[i]:sub(1, 40))
  end
  ---@param what string
  ---@param example string
  local function lacks(what, example)
    local text = "%s has no column %s: its header, on line %d, has %s. Map other names with --columns, as in %s"
    input.refuse(text, input.show(path), what, found.line - 1, table.concat(shown, ", "), example)
  end
  for _, name in ipairs(input.keys(columns)) do
    if not places[name] then lacks(("%s for %s"):format(input.show(columns[name]), name), name .. "=NAME") end
  end
  if not places.time then lacks("'time'", "time=t") end
  if found.form ~= "bodies" then return end
  local any = false
  for _, group in ipairs(layout.groups) do
    local present, absent
    for _, name in ipairs(group.columns) do
      present, absent = present or places[name] and name, absent or not places[name] and name
    end
    if present and absent and not group.vector then
      lacks(("'%s' beside '%s'"):format(absent, present), absent .. "=NAME")
    end
    any = any or present
  end
  if any then return end
  if joint then lacks(("of the state, such as x, qw or the joint %s"):format(input.show(joint)), joint .. "=q1") end
  lacks("of the state, such as x, vx, qw, r11, wx or rate_x", "x=pos_x")
end

---@param found? tumble.Layout
---@param names string[]
---@return boolean
local function has_any(found, names)
  if not found then return false end
  for _, name in ipairs(names) do
    if found.places[name] then return true end
  end
  return false
end

---A log that can be read as one of bodies is one, whatever other columns it has.
---@param head string
---@param columns table<string, string|integer>
---@param scene tumble.LoggedScene
---@return tumble.Layout? found
local function find_form(head, columns, scene)
  ---@param form string
  ---@param names string[]
  ---@return table?
  local function as(form, names)
    local found = find_header(head, columns, names)
    if not found then return nil end
    found.form, found.names = form, names
    return found
  end
  local bodies, wide_names = as("bodies", layout.names), joints.wide(scene.joints)
  local tells_apart = bodies and (bodies.places.body or scene.bodies == 1)
  if not wide_names[1] or tells_apart and has_any(bodies, STATE_COLUMNS) then return bodies end
  local long = as("long", { "time", table.unpack(joints.long) })
  if has_any(long, { "joint", "name" }) and has_any(long, { "value", "rate" }) then return long end
  local wide = as("wide", table.move(wide_names, 1, #wide_names, 2, { "time" }))
  return has_any(wide, wide_names) and wide or bodies
end

---@param path string
---@param head string the file's first bytes
---@param columns table<string, string|integer> the log's own title or number for some of tumble's names
---@param scene tumble.LoggedScene
---@return tumble.Layout
function layout.find(path, head, columns, scene)
  local found = find_form(head, columns, scene)
  if not found or head:sub(1, found.offset):find "\0" and not found.places.time then
    local text = "%s has no header of names in text. Add one, or number its columns, as in --columns time=1,x=2"
    input.refuse(text, input.show(path))
  end
  ---@cast found -nil
  if found.doubled then
    local text = "%s has two columns '%s' on line %d; choose one by its number with --columns"
    input.refuse(text, input.show(path), found.doubled, found.line - 1)
  end
  check_columns(path, found, columns, joints.wide(scene.joints)[1])
  local time_name, bracketed = name_of(found.titles[found.places.time])
  -- Empty brackets, or a dash in them, say that a number has no unit.
  found.time_unit = bracketed and bracketed:match "^.*[^-].*$" or select(2, units.split(time_name))
  found.remarks, found.units = {}, {}
  for _, name in ipairs(found.names) do
    local title = found.titles[found.places[name]] or ""
    local unit = select(2, name_of(title)) or ""
    found.units[name] = unit
    local unconverted = LENGTHS[unit:match "^[^/]*"] or found.form == "bodies" and units.angular(unit)
    if unconverted and not found.remarks[1] then
      local text = "names a unit in %s, but its numbers are taken as they stand, in the scene's units."
      found.remarks[1] = text:format(input.show(title))
    end
  end
  return found
end

return layout
