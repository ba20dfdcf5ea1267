-- Lays a figure out and writes the gnuplot script that draws it. Lengths are in pixels, from the top left.
local axis = require "tumble.output.axis"
local gnuplot = require "tumble.output.gnuplot"
local guides = require "tumble.output.guides"
local input = require "tumble.input"
local number = require "tumble.output.number"
local printable = require "tumble.output.printable"

local quote = gnuplot.quote

-- The colours are Okabe and Ito's (Color Universal Design, 2008), without the yellow. The three lists' lengths share
-- no factor, so 52 curves differ by marker and dash alone, in grey too. Large open markers alternate with small
-- filled ones, so that two neighbours show when their curves coincide.
local COLOURS = { "#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9" }
local MARKERS = { 4, 7, 8, 13, 6, 11, 2, 12, 5, 10, 9, 14, 1 }
local DASHES = { "solid", "(6,3)", "(1.5,2.5)", "(8,2.5,1.5,2.5)" }

local LETTER, LINE, SAMPLE = 6.9, 18, 52 -- a letter's mean width, a row of text, a legend's sample line with its gaps
local LEFT, RIGHT, TOP, BELOW, TITLE = 74, 18, 10, 52, 24

local STYLE = [[
set border 15 linewidth 0.8
set tics in scale 0.8, 0.4
set grid xtics ytics linetype 1 linecolor '#e4e4e4' linewidth 0.6
set key Left reverse samplen 3 noenhanced
set format '%h'
set clip two
set multiplot]]

---A script being written for a canvas.
---@class tumble.Canvas
---@field width integer
---@field height integer
local Canvas = {}
Canvas.__index = Canvas

---@param format string with %s for each value
---@param ... string|number
function Canvas:add(format, ...)
  local values = { ... }
  for i, value in ipairs(values) do
    values[i] = type(value) == "number" and number.exact(value) or value
  end
  self[#self + 1] = format:format(table.unpack(values))
end

---@param x number
---@param y number
---@return string position
function Canvas:at(x, y)
  return ("screen %s, %s"):format(number.exact(x / self.width), number.exact(1 - y / self.height))
end

---Starts a panel with these edges.
---@param left number
---@param top number
---@param right number
---@param bottom number
function Canvas:panel(left, top, right, bottom)
  self:add("set lmargin at screen %s; set rmargin at screen %s", left / self.width, right / self.width)
  self:add("set tmargin at screen %s; set bmargin at screen %s", 1 - top / self.height, 1 - bottom / self.height)
end

---@param side "x"|"y"
---@param scale tumble.Axis
---@param labels integer how many fit
function Canvas:axis(side, scale, labels)
  self:add("set %srange [%s:%s]", side, number.format("%.17e", scale.from), number.format("%.17e", scale.to))
  if scale.log then self:add("set logscale %s", side) end
  self:add("set %stics %s", side, axis.ticks(scale, math.max(labels, 2)))
end

---@param text string
---@param room number
---@return string text shortened in the middle, if it is too long for the room
local function fitted(text, room)
  text = printable(text)
  local half = math.max(math.floor(room / LETTER / 2), 4)
  if utf8.len(text) <= 2 * half + 1 then return text end
  return text:sub(1, utf8.offset(text, half + 1) - 1) .. "…" .. text:sub(utf8.offset(text, -half))
end

---@param items { label: string }[]
---@return number
local function widest(items)
  local most = 0
  for _, item in ipairs(items) do
    most = math.max(most, utf8.len(printable(item.label)) * LETTER)
  end
  return most
end

---@param title string
---@param size? integer[] as the user gave it
---@param width integer
---@param height integer without the title
---@return tumble.Canvas canvas
---@return integer top where the room below the title begins
local function new_canvas(title, size, width, height)
  local top = title ~= "" and TITLE or 0
  local canvas =
    setmetatable({ STYLE, width = size and size[1] or width, height = size and size[2] or height + top }, Canvas)
  canvas:add(
    "set label %s at %s center noenhanced",
    quote(fitted(title, canvas.width)),
    canvas:at(canvas.width / 2, 16)
  )
  return canvas, top
end

---@param index integer
---@param count integer of points
---@return string
local function curve_style(index, count)
  local marker, dash = MARKERS[(index - 1) % #MARKERS + 1], DASHES[(index - 1) % #DASHES + 1]
  local size = (marker <= 2 or marker % 2 == 0) and "0.95" or "0.65"
  -- Markers on a long series are sparse, and spaced differently for each curve so that they don't pile up.
  local interval = count > 24 and count // 10 + index % #COLOURS * math.max(1, count // 100) or 1
  local style = "linespoints linecolor '%s' linewidth 1.4 dashtype %s pointtype %d pointsize %s pointinterval %d"
  return style:format(COLOURS[(index - 1) % #COLOURS + 1], dash, marker, size, interval)
end

---@param canvas tumble.Canvas
---@param figure tumble.Figure
---@param curves tumble.Curve[]
local function annotate(canvas, figure, curves)
  local floor = figure.floor and figure.y.from < figure.y.to and math.min(axis.place(figure.y, figure.floor.value), 1)
    or 0
  if floor > 0 then
    canvas:add(
      "set object rectangle from graph 0, 0 to graph 1, %s behind fillcolor '#eeeeee' fillstyle solid noborder",
      floor
    )
    local corner = figure.slope == -1 and "0.015, 0 left" or "0.985, 0 right"
    canvas:add(
      "set label %s at graph %s offset 0, 0.7 textcolor '#555555' noenhanced",
      quote(figure.floor.label),
      corner
    )
  end
  for _, guide in ipairs(figure.slope and guides(figure, curves) or {}) do
    local from, to = guide.line[1], guide.line[2]
    canvas:add("set arrow from graph %s, %s to graph %s, %s nohead linecolor '#666666'", from[1], from[2], to[1], to[2])
    canvas:add("set label 'order %s' at graph %s, %s center textcolor '#555555'", guide.order, guide.at[1], guide.at[2])
  end
end

---@param canvas tumble.Canvas
---@param curves tumble.Curve[]
---@param legend { left: number, top: number, rows: integer, pitch: number }
local function plot_curves(canvas, curves, legend)
  local plots = { "NaN notitle" }
  for i, curve in ipairs(curves) do
    local source, style = "keyentry", curve_style(i, #curve.points)
    canvas:add("$curve%s << END", i)
    for _, point in ipairs(curve.points) do
      canvas:add(point and "%s %s" or "", table.unpack(point or {}))
      source = point and "$curve" .. i or source
    end
    canvas:add "END"
    local at = canvas:at(legend.left + (i - 1) // legend.rows * legend.pitch, legend.top + (i - 1) % legend.rows * LINE)
    plots[i + 1] = ("%s with %s title %s at %s"):format(
      source,
      style,
      quote(fitted(curve.label, legend.pitch - SAMPLE + LETTER)),
      at
    )
  end
  canvas:add("plot %s\nunset label; unset arrow; unset object", table.concat(plots, ", "))
end

---Curves, in as many panels as it takes for each to have a colour of its own. The panels share their axes.
---@param figure tumble.Figure
---@param options tumble.SaveOptions
---@return tumble.Canvas
local function draw_curves(figure, options)
  local count = math.max(#figure.curves, 1)
  local panels = math.min(options.panels or math.ceil(count / #COLOURS), count)
  local across = math.min(panels, 2)
  local down, width = math.ceil(panels / across), options.size and options.size[1] or across == 1 and 640 or 1000
  local cell = width / across
  local columns = math.max(1, math.floor((cell - 30) / (widest(figure.curves) + SAMPLE)))
  local rows = math.ceil(math.ceil(count / panels) / columns)
  columns = math.ceil(math.ceil(count / panels) / rows)
  local pitch = math.min(widest(figure.curves) + SAMPLE + 12, (cell - 30) / columns)
  local around = TOP + BELOW + rows * LINE + 8
  local canvas, top = new_canvas(figure.title, options.size, width, down * (around + (across == 1 and 340 or 290)))
  local tall = (canvas.height - top) / down - around
  if tall < 60 then input.refuse("size: these methods need a height of %d or more", top + down * (around + 60)) end
  canvas:axis("x", figure.x, math.floor(cell / 70))
  canvas:axis("y", figure.y, math.floor(tall / 30))
  for panel = 0, panels - 1 do
    local left, high = panel % across * cell, top + panel // across * (tall + around) + TOP
    local curves = table.move(figure.curves, panel * count // panels + 1, (panel + 1) * count // panels, 1, {})
    local middle = left + (LEFT + cell - RIGHT) / 2
    canvas:panel(left + LEFT, high, left + cell - RIGHT, high + tall)
    canvas:add("set label %s at %s center noenhanced", quote(figure.x.label), canvas:at(middle, high + tall + 37))
    canvas:add(
      "set label %s at %s center rotate noenhanced",
      quote(figure.y.label),
      canvas:at(left + 13, high + tall / 2)
    )
    annotate(canvas, figure, curves)
    local start = math.min(middle - columns * pitch / 2, left + cell - columns * pitch) + SAMPLE - 8
    plot_curves(canvas, curves, { left = start, top = high + tall + BELOW + LINE / 2, rows = rows, pitch = pitch })
  end
  return canvas
end

---A ranking: a row for each method, with a dot at its value.
---@param figure tumble.Figure
---@param options tumble.SaveOptions
---@return tumble.Canvas
local function draw_rows(figure, options)
  local rows = figure.rows or {}
  local canvas, top = new_canvas(figure.title, options.size, 760, TOP + BELOW + 22 * (#rows + 1))
  local left, right = math.min(widest(rows), 0.4 * canvas.width) + 20, canvas.width - 110
  local bottom = canvas.height - BELOW
  canvas:panel(left, top + TOP, right, bottom)
  canvas:axis("x", figure.x, math.floor((right - left) / 70))
  canvas:add("set label %s at %s center noenhanced", quote(figure.x.label), canvas:at((left + right) / 2, bottom + 37))
  canvas:add("set yrange [%s:0]; unset ytics", #rows + 1)
  local dots, room = {}, { [true] = 100, [false] = right - left }
  for i, row in ipairs(rows) do
    canvas:add(
      "set label %s at graph 0, first %s right offset -1, 0 noenhanced",
      quote(fitted(row.label, left - 10)),
      i
    )
    local note = quote(fitted(row.note, room[row.value ~= nil]))
    canvas:add(
      "set label %s at graph %s, first %s offset 1, 0 front textcolor '#555555' noenhanced",
      note,
      row.value and 1 or 0,
      i
    )
    if row.value then
      canvas:add(
        "set arrow from graph 0, first %s to graph 1, first %s nohead linecolor '#bbbbbb' dashtype (1,3)",
        i,
        i
      )
      dots[#dots + 1] = ("%s %d\n"):format(number.exact(row.value), i)
    end
  end
  canvas:add("$dots << END\n%sEND", table.concat(dots))
  canvas:add("plot NaN notitle, $dots with points pointtype 7 linecolor '%s' notitle", COLOURS[1])
  return canvas
end

---@param result table
---@param options tumble.SaveOptions checked
---@param format "svg"|"png"|"pdf"
---@return string picture
return function(result, options, format)
  local figure = require "tumble.output.figure"(result, options)
  local canvas = (figure.rows and draw_rows or draw_curves)(figure, options)
  canvas:add "unset multiplot"
  return gnuplot.run(table.concat(canvas, "\n"), format, canvas.width, canvas.height)
end
