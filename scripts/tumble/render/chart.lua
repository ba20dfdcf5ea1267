-- Lays a figure out: its title, its panels or rows, their labels and their legends. Lengths are in pixels.
local axis = require "tumble.render.axis"
local frame_of = require "tumble.render.frame"
local gnuplot = require "tumble.render.gnuplot"
local guides = require "tumble.render.guides"
local input = require "tumble.base.input"
local legend = require "tumble.render.legend"
local lettering = require "tumble.render.lettering"
local scripts = require "tumble.render.script"
local with = require("tumble.render.document").with

local chart = {}

local LINE = lettering.line
-- The margin around everything, the room to the right of a panel for half a label, and that for a row of ticks.
local MARGIN, OVERHANG, TICKS = 6, 16, 22
-- A figure narrower than this is for a column of a journal, and has text of 8 points in place of 9.75.
local COLUMN, COLUMN_ZOOM = 480, 8 / 9.75
local LEAST_HEIGHT = 40

---What a figure is to fit into.
---@class tumble.Room
---@field methods string[]
---@field width? number by default, what suits the figure
---@field height? number
---@field phone? boolean

---@param room tumble.Room
---@param title string
---@param width number
---@param height number that is needed below the title
---@return tumble.Script script with the title
---@return number top of what follows
local function titled(room, title, width, height)
  local lines = lettering.wrapped(title, width - 2 * MARGIN)
  local top = MARGIN + (lines[1] and #lines * LINE + MARGIN or 0)
  local script = scripts.new(room.methods, width, math.ceil(room.height or top + height))
  script:text(lines, width / 2, MARGIN, "center")
  return script, top
end

---@param curve tumble.Curve
---@return string
local function caption(curve) return curve.remark and ("%s (%s)"):format(curve.label, curve.remark) or curve.label end

---@param events { kind: string }[]
---@return string
local function events_caption(events)
  local kinds = {}
  for _, event in ipairs(events) do
    kinds[event.kind == "when" and "event" or event.kind] = true
  end
  return table.concat(input.keys(kinds), ", ") .. " in the true motion"
end

---@class tumble.Panel
---@field curves tumble.Curve[]
---@field frame tumble.Framing
---@field heading string[] lines
---@field legend tumble.LegendEntry[] for the curves, and then for the other lines
---@field others string[] the looks of those

---@param figure tumble.Figure
---@param frame tumble.Framing
---@param first integer curve
---@param last integer
---@param width number
---@return tumble.Panel
---@return number height of its legend
local function panel_of(figure, frame, first, last, width)
  local curves = table.move(frame.curves, first, last, 1, {})
  local panel = { curves = curves, frame = frame, heading = {}, legend = {}, others = {} }
  if figure.apart then
    panel.frame = frame_of(figure, { figure.curves[first] })
    panel.heading = lettering.wrapped(curves[1] and caption(curves[1]) or "", width - 4 * OVERHANG)
    return panel, 0
  end
  local texts, explained = {}, {}
  local function explain(text, look)
    if explained[text] then return end
    explained[text] = true
    table.insert(texts, text)
    table.insert(panel.others, look)
  end
  for i, curve in ipairs(curves) do
    texts[i] = caption(curve)
  end
  for _, curve in ipairs(curves) do
    if scripts.is_marked(curve) then explain("pale: not meaningful", scripts.looks.pale) end
  end
  for _, bound in ipairs(figure.bounds or {}) do
    if bound.method then explain(bound.label, scripts.looks.bound) end
  end
  if figure.events and figure.events[1] then explain(events_caption(figure.events), scripts.looks.event) end
  local height
  panel.legend, height = legend(texts, width - 2 * MARGIN)
  return panel, height
end

---@param script tumble.Script
---@param figure tumble.Figure
---@param panel tumble.Panel
---@param box tumble.Box of its axes
---@param guided boolean
local function draw_background(script, figure, panel, box, guided)
  local frame, shown = panel.frame, {}
  if frame.floor then script:floor(frame) end
  for _, curve in ipairs(panel.curves) do
    shown[curve.method or curve.label] = true
  end
  for _, bound in ipairs(figure.bounds or {}) do
    if not bound.method or shown[bound.method] then script:bound(bound, frame) end
  end
  script:events(figure.events or {}, frame, box.width)
  for _, guide in ipairs(guided and guides(frame, panel.curves, box.width, box.height) or {}) do
    local from, to, at = guide.from, guide.to, guide.at
    script:add("set arrow from graph %s, %s to graph %s, %s nohead lc '#666666'", from[1], from[2], to[1], to[2])
    script:add("set label %s at graph %s, %s center tc '#555555' noenhanced", gnuplot.quote(guide.label), at[1], at[2])
  end
end

---Curves, in as many panels as it takes for each to have a colour of its own.
---@param figure tumble.Figure
---@param options tumble.SaveOptions
---@param room tumble.Room
---@return tumble.Script
local function draw_curves(figure, options, room)
  local frame, count = frame_of(figure), math.max(#figure.curves, 1)
  local wanted = figure.apart and count or math.min(options.panels or math.ceil(count / scripts.colours), count)
  local across = room.phone and 1 or math.min(wanted, 2)
  local down, width = math.ceil(wanted / across), room.width or across == 1 and 640 or 960
  local cell, panels, above, below = width / across, {}, 0, 0
  for i = 1, wanted do
    local panel, height = panel_of(figure, frame, (i - 1) * count // wanted + 1, i * count // wanted, cell)
    panels[i], above, below = panel, math.max(above, #panel.heading * LINE + 2), math.max(below, height)
  end
  local x_label = lettering.wrapped(frame.x.label, cell - 4 * OVERHANG)
  local under_axis = TICKS + #x_label * LINE + MARGIN / 2
  local around = above + under_axis + below + (down > 1 and LINE or MARGIN)
  local tall = figure.apart and 130 or (across == 1 and not room.phone) and 340 or 280
  local script, top = titled(room, figure.title, width, down * (tall + around))
  if room.height then tall = (room.height - top) / down - around end
  if tall < LEAST_HEIGHT then
    input.refuse("size: these methods need a height of %d or more", math.ceil(top + down * (around + LEAST_HEIGHT)))
  end
  local y_label, y_ticks, widest = lettering.wrapped(frame.y.label, tall + TICKS), {}, 0
  for i, panel in ipairs(panels) do
    y_ticks[i] = axis.ticks(panel.frame.y, tall, "y")
    widest = math.max(widest, axis.widest(y_ticks[i]))
  end
  local inset = 2 * MARGIN + #y_label * LINE + widest + MARGIN / 2
  for i, panel in ipairs(panels) do
    local left = (i - 1) % across * cell
    local box = { left = left + inset, width = cell - inset - OVERHANG, height = tall }
    box.top = top + (i - 1) // across * (tall + around) + above
    local middle, foot = box.left + box.width / 2, box.top + tall
    script:axis("x", frame.x, axis.ticks(frame.x, box.width, "x"))
    script:axis("y", panel.frame.y, y_ticks[i])
    script:text(panel.heading, left + cell / 2 + OVERHANG, box.top - #panel.heading * LINE - 2, "center")
    script:text(x_label, middle, foot + TICKS, "center")
    script:upright_text(y_label, left + MARGIN, box.top + tall / 2)
    draw_background(script, figure, panel, box, frame.x.log and panel.frame.y.log and options.guides ~= false)
    for k = 1, math.max(#panel.curves, #panel.legend) do
      local look, tag = panel.others[k - #panel.curves], nil
      if not look then
        look, tag = script:curve(panel.curves[k])
      end
      if panel.legend[k] then script:legend_entry(panel.legend[k], left + cell / 2, foot + under_axis, look, tag) end
    end
    script:plot(box)
  end
  return script
end

---A row of a ranking, with its text in lines.
---@class tumble.RankLayout
---@field name string[]
---@field note string[] beside the row's marker, or on a phone under its name
---@field shown? boolean whether the axis has a place for its value
---@field excuse string[] stands in the row, where it has no marker
---@field height number

---@param figure tumble.Figure
---@param width number
---@param phone? boolean
---@return tumble.RankLayout[] rows
---@return tumble.Box box of the axes, from a top of 0
local function lay_out_rows(figure, width, phone)
  local rows, names, notes = {}, 0, 0
  for i, rank in ipairs(figure.rows) do
    local shown = rank.value and math.abs(rank.value) < math.huge and (rank.value > 0 or not figure.x.log)
    local name, name_width = lettering.wrapped(rank.label, 0.4 * width)
    local note, note_width = lettering.wrapped(shown and rank.note or "", (phone and 0.4 or 0.25) * width)
    rows[i] = { name = name, note = note, shown = shown }
    names = math.max(names, name_width, phone and note_width or 0)
    notes = math.max(notes, phone and 0 or note_width)
  end
  local box = { left = names + 2 * MARGIN, top = 0, height = 2 * MARGIN }
  box.width = width - box.left - math.max(notes + 2 * MARGIN, OVERHANG)
  for i, row in ipairs(rows) do
    local rank = figure.rows[i]
    local excuse = rank.value == 0 and (rank.note and rank.note .. "; " or "") .. "exactly 0" or rank.note
    row.excuse = lettering.wrapped(not row.shown and excuse or "", box.width - 2 * MARGIN)
    row.height = LINE * math.max(#row.name + (phone and #row.note or 0), #row.note, #row.excuse) + MARGIN
    box.height = box.height + row.height
  end
  return rows, box
end

---A ranking: a row for each method, with its marker at its value.
---@param figure tumble.Figure
---@param room tumble.Room
---@return tumble.Script
local function draw_rows(figure, room)
  local frame, width = frame_of(figure), room.width or 760
  local rows, box = lay_out_rows(figure, width, room.phone)
  local x_label = lettering.wrapped(frame.x.label, math.min(box.width + 2 * OVERHANG, width))
  local under_axis = TICKS + #x_label * LINE + MARGIN
  local natural = box.height + (figure.bounds and figure.bounds[1] and LINE or 0)
  local script, top = titled(room, figure.title, width, natural + under_axis)
  local rows_height = box.height
  box.top, box.height = top, script.height - top - under_axis
  if box.height < 0.7 * natural then
    input.refuse("size: these methods need a height of %d or more", math.ceil(top + natural + under_axis))
  end
  frame.y = { label = "", log = false, from = natural, to = 0 }
  local at, lines = natural - rows_height + MARGIN, {}
  for i, row in ipairs(rows) do
    local middle = at + row.height / 2
    local function centred(count) return top + middle * box.height / natural - count * LINE / 2 end
    local name_top = centred(#row.name + (room.phone and #row.note or 0))
    script:text(row.name, box.left - MARGIN, name_top, "right")
    script:text(row.excuse, box.left + MARGIN, centred(#row.excuse), "left", true)
    if room.phone then
      script:text(row.note, box.left - MARGIN, name_top + #row.name * LINE, "right", true)
    else
      script:text(row.note, box.left + box.width + MARGIN, centred(#row.note), "left", true)
    end
    if not row.excuse[1] and row.shown then
      local style, tag = script:style(figure.rows[i])
      local look = "with points pointtype %d pointsize 0.8 linewidth 1.5 linecolor '#%06x'"
      script:draw({ { figure.rows[i].value, middle } }, look:format(style.marker, style.colour), tag)
      table.insert(lines, { value = middle, label = "" })
    end
    at = at + row.height
  end
  script:axis("x", frame.x, axis.ticks(frame.x, box.width, "x"))
  script:axis("y", frame.y, lines)
  script:add "set ytics scale 0"
  script:text(x_label, box.left + box.width / 2, top + box.height + TICKS, "center")
  for _, bound in ipairs(figure.bounds or {}) do
    script:bound(bound, frame)
  end
  script:plot(box)
  return script
end

---A document's first figure, as the options of `save` shape it.
---@param figure tumble.Figure
---@param options tumble.SaveOptions
---@return tumble.Figure
function chart.shaped(figure, options)
  local shaped = with(figure, { title = options.title == false and "" or options.title })
  for _, side in ipairs(figure.y and { "x", "y" } or { "x" }) do
    local scale, kind = with(figure[side], { label = options[side .. "label"] }), options[side .. "scale"]
    if kind and (kind == "log") ~= (scale.log == true) then
      scale.log, scale.range = kind == "log", nil
    end
    scale.range, shaped[side] = options[side .. "range"] or scale.range, scale
  end
  return shaped
end

---@param figure tumble.Figure
---@param methods string[]
---@param options tumble.SaveOptions
---@param phone? integer the width, on a phone
---@return tumble.Canvas
function chart.canvas(figure, methods, options, phone)
  local room, zoom = { methods = methods, width = phone, phone = phone ~= nil }, 1
  if options.size and not phone then
    zoom = options.size[1] < COLUMN and COLUMN_ZOOM or 1
    room.width, room.height = math.floor(options.size[1] / zoom), math.floor(options.size[2] / zoom)
  end
  if options.floor == false then figure = with(figure, { floor = false }) end
  local canvas = (figure.rows and draw_rows(figure, room) or draw_curves(figure, options, room)):canvas(zoom)
  canvas.size = not phone and options.size or { canvas.width, canvas.height }
  return canvas
end

---@param document tumble.Document
---@param options tumble.SaveOptions
---@param format "svg"|"png"|"pdf"
---@return string picture
function chart.write(document, options, format)
  local figure = document.figures[1] or input.refuse "this result has nothing to plot"
  return gnuplot.run({ chart.canvas(chart.shaped(figure, options), document.methods, options) }, format)[1]
end

return chart
