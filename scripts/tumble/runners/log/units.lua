-- The units of a log's times and angles, as their columns' titles name them.
local units = {}

---@type table<string, number> seconds in each unit that --time-unit takes
units.seconds = { s = 1, ms = 1e-3, us = 1e-6, ns = 1e-9 }

-- The micro sign as UTF-8 has it, as the Greek letter, and as Windows and old Macs do.
local PREFIXES = { [""] = 1, m = 1e-3, milli = 1e-3, n = 1e-9, nano = 1e-9 }
for _, micro in ipairs { "u", "micro", "mikro", "\u{B5}", "\u{3BC}", "\xB5" } do
  PREFIXES[micro] = 1e-6
end

local SPELLINGS = { min = 60, minutes = 60, h = 3600, hours = 3600 }
for prefix, seconds in pairs(PREFIXES) do
  for second in ("s sec secs second seconds sek sekunden"):gmatch "%S+" do
    SPELLINGS[prefix .. second] = seconds
  end
end

---@param text? string in lower case, such as "msec"
---@return number? seconds in that unit
function units.read(text) return SPELLINGS[text and text:gsub("%.$", ""):gsub("^in", "")] end

---@param name string a title in lower case with "_" for its spaces, such as "time_ns", "t/ms" or "time_in_s"
---@return string stem
---@return string? unit if the name ends in one of time
function units.split(name)
  local stem, unit = name:match "^(.-)[_/]+([^_/]+)$"
  if not units.read(unit) then return name end
  return (stem:gsub("_in$", ""):gsub(",$", "")), unit
end

local DEGREE, TURN = math.pi / 180, 2 * math.pi

-- stylua: ignore
local RADIANS = {
  rad = 1, radian = 1, radians = 1, mrad = 1e-3,
  deg = DEGREE, degree = DEGREE, degrees = DEGREE, grad = DEGREE, ["°"] = DEGREE, ["\xB0"] = DEGREE, -- Grad is German
  rev = TURN, revs = TURN, turn = TURN, turns = TURN, rpm = TURN / 60,
}

---@param text string in lower case, such as "deg" or "rev/min"
---@return number? factor to radians, or to radians a second; nil where there is nothing to convert
function units.angular(text)
  local angle, time = text:match "^([^/]*)/?(.*)$"
  local factor = RADIANS[angle] and RADIANS[angle] / (units.read(time) or 1)
  return factor ~= 1 and factor or nil
end

return units
