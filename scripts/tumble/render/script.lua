-- A gnuplot script that is being written: panels, with their axes, lines and text. Lengths are in pixels, and a place
-- is counted from the top left of the picture.
local axis = require "tumble.render.axis"
local document = require "tumble.render.document"
local gnuplot = require "tumble.render.gnuplot"
local input = require "tumble.base.input"
local lettering = require "tumble.render.lettering"
local number = require "tumble.base.number"

local script = {}

-- The colours are Okabe and Ito's (Color Universal Design, 2008), without the yellow. The three lists' lengths share no
-- factor, so 36 curves differ in grey too. No marker is filled, so that those of curves that coincide all show.
local COLOURS = { 0x0072B2, 0xD55E00, 0x009E73, 0x000000, 0xCC79A7, 0xE69F00, 0x56B4E9 }
local MARKERS = { 4, 6, 8, 2, 12, 10, 1, 14, 3 }
local DASHES = { "solid", "(6,3)", "(2,2)", "(8,2.5,1.5,2.5)" }

script.colours = #COLOURS

---The line of each thing in a plot that is not a method.
script.looks = {
  pale = "with lines linecolor '#909090'",
  bound = "with lines dashtype (5,3) linecolor '#555555'",
  event = "with lines dashtype (1,2) linecolor '#777777'",
}

-- A curve with more points than this has a marker on only some.
local MOST_MARKERS = 24
-- More events than this are short strokes at the top of a panel, since lines across it would hide the curves.
local MOST_EVENT_LINES = 12
local GREY = "textcolor '#555555'"

local STYLE = [[
set border 15 linewidth 0.8
set tics in scale 0.8, 0.4
set xtics offset 0, 0.25
set ytics offset 0.4, 0
set grid xtics ytics linetype 1 linecolor '#e4e4e4' linewidth 0.6
set key Left reverse samplen 1.8 noenhanced
set clip two
set style fill transparent solid 0.2 noborder
set multiplot]]

---@param place integer of a method in its document
---@return { colour: integer, marker: integer, dash: string }
function script.style(place)
  local function pick(list) return list[(place - 1) % #list + 1] end
  return { colour = pick(COLOURS), marker = pick(MARKERS), dash = pick(DASHES) }
end

---@alias tumble.Box { left: number, top: number, width: number, height: number }

---@class tumble.Script
---@field methods string[] of the document
---@field width number
---@field height number
---@field places table<string, integer> of the labels so far
---@field tags tumble.PlotTag[]
---@field plots string[] of the panel in hand
local Script = {}
Script.__index = Script

---@param methods string[]
---@param width number
---@param height number
---@return tumble.Script
function script.new(methods, width, height)
  local self = setmetatable({ STYLE, methods = methods, width = width, height = height }, Script)
  self.places, self.tags, self.plots = {}, {}, {}
  for _, label in ipairs(methods) do
    self:style { label = label }
  end
  return self
end

---@param format string with %s for each value
---@param ... string|number
function Script:add(format, ...)
  local values = { ... }
  for i, value in ipairs(values) do
    values[i] = type(value) == "number" and number.format("%.17e", value) or value
  end
  self[#self + 1] = format:format(table.unpack(values))
end

---@param item { label: string?, method: string? } a label that is no method's gets the next style
---@return { colour: integer, marker: integer, dash: string } style
---@return tumble.PlotTag tag
function Script:style(item)
  local label = item.method or item.label --[[@as string]]
  if not self.places[label] then self.places[label] = #input.keys(self.places) + 1 end
  return script.style(self.places[label]), { method = document.method_of(self.methods, label) }
end

---@param x number
---@param y number
---@return string position as gnuplot takes it
function Script:screen(x, y)
  return ("screen %s, %s"):format(number.format("%.6f", x / self.width), number.format("%.6f", 1 - y / self.height))
end

---@param lines string[]
---@param x number
---@param top number
---@param align "left"|"center"|"right"
---@param grey? boolean
function Script:text(lines, x, top, align, grey)
  for i, line in ipairs(lines) do
    local at = self:screen(x, top + (i - 0.5) * lettering.line)
    self:add("set label %s at %s %s front noenhanced %s", gnuplot.quote(line), at, align, grey and GREY or "")
  end
end

---Text that reads upward.
---@param lines string[]
---@param left number
---@param middle number
function Script:upright_text(lines, left, middle)
  for i, line in ipairs(lines) do
    local at = self:screen(left + (i - 0.5) * lettering.line, middle)
    self:add("set label %s at %s center rotate by 90 noenhanced", gnuplot.quote(line), at)
  end
end

---Adds a thing to the panel.
---@param rows (number[]|false)[] false is a break
---@param look string
---@param tag? tumble.PlotTag
function Script:draw(rows, look, tag)
  local name, source = "$data" .. #self.tags, "keyentry"
  self:add("%s << END", name)
  for _, row in ipairs(rows) do
    self:add(row and ("%s "):rep(#row) or "", table.unpack(row or {}))
    source = row and name or source
  end
  self:add "END"
  table.insert(self.plots, ("%s %s%s"):format(source, look, look:find ' title "' and "" or " notitle"))
  table.insert(self.tags, tag or {})
end

---@param entry tumble.LegendEntry
---@param middle number of the legend
---@param top number
---@param look string
---@param tag? tumble.PlotTag
function Script:legend_entry(entry, middle, top, look, tag)
  for i, line in ipairs(entry.lines) do
    local at = self:screen(middle + entry.x, top + entry.y + (i - 0.5) * lettering.line)
    local sample = i == 1 and look or "with lines linetype nodraw"
    self:draw({}, ("%s title %s at %s"):format(sample, gnuplot.quote(line), at), tag)
  end
end

---Ends a panel. It begins with a line of no points, since gnuplot won't plot a legend alone.
---@param box tumble.Box of its axes
function Script:plot(box)
  local left, right = box.left / self.width, (box.left + box.width) / self.width
  local top, bottom = 1 - box.top / self.height, 1 - (box.top + box.height) / self.height
  self:add("set lmargin at screen %s; set rmargin at screen %s", left, right)
  self:add("set tmargin at screen %s; set bmargin at screen %s", top, bottom)
  table.insert(self.tags, #self.tags - #self.plots + 1, {})
  table.insert(self.plots, 1, "NaN notitle")
  self:add("plot %s\nunset label; unset arrow; unset object", table.concat(self.plots, ", "))
  self.plots = {}
end

---@param side "x"|"y"
---@param scale tumble.PlotAxis
---@param ticks tumble.AxisTick[]
function Script:axis(side, scale, ticks)
  local listed = {}
  for i, tick in ipairs(ticks) do
    listed[i] = ("'%s' %s %d"):format(tick.label or "", number.format("%.17e", tick.value), tick.label and 0 or 1)
  end
  self:add("set %srange [%s:%s]", side, scale.from, scale.to)
  if scale.log then self:add("set logscale %s", side) end
  self:add("set %stics (%s)", side, listed[1] and table.concat(listed, ", ") or "'' 1")
end

---The grey band of errors that mean nothing.
---@param frame tumble.Framing
function Script:floor(frame)
  local top = math.min(axis.place(frame.y, frame.floor.value), 1)
  self:add("set object rectangle from graph 0, 0 to graph 1, %s behind fc '#eeeeee' fs solid noborder", top)
  -- Its name goes to the side where fewer points are low.
  local lean = 0
  for _, curve in ipairs(frame.curves) do
    for _, point in ipairs(curve.points) do
      if point and axis.place(frame.y, point[2]) < 0.08 then lean = lean + axis.place(frame.x, point[1]) - 0.5 end
    end
  end
  local side = lean > 0 and "0, 0 left offset 1, 0.6" or "1, 0 right offset -1, 0.6"
  self:add("set label %s at graph %s front noenhanced %s", gnuplot.quote(frame.floor.label), side, GREY)
end

---A dashed line across the panel. That of a method has its colour, and any other its label.
---@param bound tumble.Bound
---@param frame tumble.Framing
function Script:bound(bound, frame)
  local x, y = frame.x, frame.y
  local at = bound.y and axis.place(y, bound.y) or axis.place(x, bound.x)
  if not (at >= 0 and at <= 1) then return end
  local ends = bound.y and { { x.from, bound.y }, { x.to, bound.y } } or { { bound.x, y.from }, { bound.x, y.to } }
  if bound.method then
    local style, tag = self:style(bound)
    return self:draw(ends, (script.looks.bound:gsub("#%x+", ("#%06x"):format(style.colour))), tag)
  end
  self:draw(ends, script.looks.bound)
  local side = bound.y and "right offset -1, " .. (at > 0.9 and "-0.6" or "0.5")
    or at > 0.5 and "right offset -0.6, -0.6"
    or "offset 0.6, -0.6"
  local label = "set label %s at graph %s, %s %s front noenhanced %s"
  self:add(label, gnuplot.quote(bound.label), bound.y and 1 or at, bound.y and at or 1, side, GREY)
end

---@param events { time: number }[] ascending
---@param frame tumble.Framing
---@param width number of the panel; events that would be drawn over each other are one
function Script:events(events, frame, width)
  local shown, look = {}, script.looks.event:match "with lines (.*)"
  for _, event in ipairs(events) do
    local at = axis.place(frame.x, event.time)
    if at >= 0 and at <= 1 and math.abs(at - (shown[#shown] or -1)) * width > 2 then table.insert(shown, at) end
  end
  local foot = #shown > MOST_EVENT_LINES and 0.94 or 0
  for _, at in ipairs(shown) do
    self:add("set arrow from graph %s, %s to graph %s, 1 nohead back %s", at, foot, at, look)
  end
end

---@param curve tumble.Curve
---@return boolean
function script.is_marked(curve)
  for _, point in ipairs(curve.points) do
    if point and point.mark then return true end
  end
  return false
end

---@param curve tumble.Curve
---@return string look for its entry in the legend
---@return tumble.PlotTag
function Script:curve(curve)
  local count, sound, style, tag = #curve.points, {}, self:style(curve)
  for k, point in ipairs(curve.points) do
    sound[k] = point and not point.mark and point
  end
  -- Sparse markers are spaced differently for each curve, so that they don't pile up.
  local interval = count > MOST_MARKERS and count // 10 + style.marker % #COLOURS * math.max(1, count // 100) or 1
  local line = ("linespoints linewidth 1.3 dashtype %s pointinterval %d"):format(style.dash, interval)
  local look = ("with %s pointtype %d pointsize 0.7"):format(curve.joined == false and "points" or line, style.marker)
  local colour = (" linecolor '#%06x'"):format(style.colour)
  if curve.band[1] then
    self:draw(curve.band, "using 1:2:3 with filledcurves" .. colour, tag)
    -- Its edges show where it has no height.
    local edges = { [#curve.band + 1] = false } ---@type (number[]|false)[]
    for k, span in ipairs(curve.band) do
      edges[k], edges[#curve.band + 1 + k] = { span[1], span[2] }, { span[1], span[3] }
    end
    self:draw(edges, "with lines" .. colour, tag)
  end
  if script.is_marked(curve) then
    local half_white = (style.colour >> 1 & 0x7F7F7F) + 0x808080
    self:draw(curve.points, ("%s linecolor '#%06x'"):format(look, half_white), { method = tag.method, pale = true })
  end
  self:draw(sound, look .. colour, tag)
  return look .. colour, tag
end

---@param zoom number
---@return tumble.Canvas
function Script:canvas(zoom)
  local text = table.concat(self, "\n") .. "\nunset multiplot"
  return { script = text, width = self.width, height = self.height, zoom = zoom, tags = self.tags }
end

return script
