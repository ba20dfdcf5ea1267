-- A document as one page that opens offline: the verdict, the plots, the replay, the tables, and how to repeat it.
local attempt = require "tumble.base.attempt"
local chart = require "tumble.render.chart"
local csv = require "tumble.render.csv"
local document = require "tumble.render.document"
local gnuplot = require "tumble.render.gnuplot"
local html = require "tumble.render.html"
local input = require "tumble.base.input"
local printable = require "tumble.base.printable"
local scripts = require "tumble.render.script"
local typeset = require "tumble.render.page_table"

local page = {}

-- A longer table is folded away, unless it is the first.
local MOST_ROWS = 30

-- Each figure is drawn a second time at this width, since text that is scaled down to a phone can't be read.
local PHONE = 360

local BUTTON = '<button type="button" data-method="%d" aria-pressed="false">'
  .. '<svg viewBox="-1.4 -1.4 2.8 2.8" aria-hidden="true"><use href="#gpPt%d" color="#%06x"/></svg>%s</button>'

local FIGURE = [[
<figure class="plot">
<div class="wide" role="img" aria-label="%s">%s</div>
<div class="narrow" role="img" aria-label="%s">%s</div>
<figcaption>%s <span class="downloads">Download
<button type="button" data-save="svg" aria-label="Download this figure as SVG">SVG</button>
<button type="button" data-save="csv" aria-label="Download this figure's data as CSV">CSV</button></span></figcaption>
</figure>]]

---@param self tumble.Document
---@return string html
local function legend(self)
  if #self.methods < 2 or #self.figures == 0 then return "" end
  local buttons = {}
  for i, label in ipairs(self.methods) do
    local style = scripts.style(i)
    buttons[i] = BUTTON:format(i, style.marker - 1, style.colour, html.text(label))
  end
  local frame = '<div class="legend" role="group" aria-label="Pick out methods"><span>Pick out</span>\n%s\n</div>'
  return frame:format(table.concat(buttons, "\n"))
end

---@param figure tumble.Figure
---@param known table<string, boolean> the signs of the marks that the page has explained so far
---@return tumble.Sheet data all of it, on the axes or off them
---@return string caption with the meaning of its marks
local function contents(figure, known)
  local rows, notes = {}, { figure.caption }
  for i, row in ipairs(figure.rows or {}) do
    rows[i] = { row.label, row.value, row.note }
  end
  if figure.rows then return { head = { "name", figure.x.label, "note" }, rows = rows }, figure.caption or "" end
  local head = { "curve", figure.x.label, figure.y.label, "mark" }
  for _, curve in ipairs(figure.curves) do
    for _, point in ipairs(curve.points) do
      local mark = point and point.mark
      rows[#rows + 1] = point and { curve.label, point[1], point[2], mark and mark.sign } or nil
      if mark and not known[mark.sign] then
        known[mark.sign] = true
        notes[#notes + 1] = ("A pale point, marked %s in the tables, is %s."):format(mark.sign, mark.meaning)
      end
    end
    for _, span in ipairs(curve.band or {}) do
      head[5], head[6], rows[#rows + 1] = "least", "greatest", { curve.label, span[1], nil, nil, span[2], span[3] }
    end
  end
  return { head = head, rows = rows }, table.concat(notes, " ")
end

---@param self tumble.Document
---@param options tumble.SaveOptions
---@return string html
local function plots(self, options)
  local figures, canvases, parts, sheets, known = { chart.shaped(self.figures[1], options) }, {}, {}, {}, {}
  for _, folded in ipairs { false, true } do
    for i = 2, #self.figures do
      figures[#figures + 1] = (self.figures[i].folded ~= nil) == folded and self.figures[i] or nil
    end
  end
  for i, figure in ipairs(figures) do
    local shape = i > 1 and figure.apart and document.with(options, { size = false }) or options
    canvases[2 * i - 1] = chart.canvas(figure, self.methods, shape)
    canvases[2 * i] = chart.canvas(figure, self.methods, shape, PHONE)
  end
  local pictures = gnuplot.run(canvases, "svg")
  for i, figure in ipairs(figures) do
    local sheet, caption = contents(figure, known)
    local name = html.text(figure.y and ("%s against %s"):format(figure.y.label, figure.x.label) or figure.x.label)
    local wide, narrow = pictures[2 * i - 1]:match "<svg.*", pictures[2 * i]:match "<svg.*"
    local part = FIGURE:format(name, wide, name, narrow, html.prose(caption))
    parts[i] = i > 1 and figure.folded and html.folded(figure.folded, part) or part
    sheets[i] = csv.sheet(sheet):gsub("[^\n]+", printable)
  end
  return table.concat(parts, "\n") .. html.data("figures", { name = printable(self.name), sheets = sheets })
end

---Measurements stand without a replay, so a page that has some says why it has none.
---@param self tumble.Document
---@return string html
local function replay(self)
  local function section() return require("tumble.render.replay").section(self) end
  if #self.tables == 0 then return section() end
  local ok, outcome = attempt(section)
  if ok then return outcome end
  input.warn("the report has no replay: %s", outcome)
  return html.paragraph(("There is no replay: %s."):format(outcome), "note")
end

---@param self tumble.Document
---@param options tumble.SaveOptions
---@return string html
function page.write(self, options)
  local parts, sentences, facts = {}, {}, {}
  ---@param part? string|false
  local function add(part) parts[#parts + 1] = part or nil end
  add(self.about and html.paragraph(self.about, "about"))
  add(html.paragraph(self.setting, "note"))
  for i, sentence in ipairs(self.verdict) do
    sentences[i] = html.paragraph(sentence)
  end
  add(#sentences > 0 and ('<div class="verdict">\n%s\n</div>'):format(table.concat(sentences, "\n")))
  for _, warning in ipairs(self.warnings) do
    add(html.paragraph("Warning: " .. warning, "warning"))
  end
  for _, note in ipairs(self.notes or {}) do
    add(html.paragraph(note, "note"))
  end
  -- The legend stays in view for as long as its section does.
  add("<section>\n" .. legend(self))
  add(#self.figures > 0 and "<h2>Plots</h2>\n" .. plots(self, options))
  add(self.replay and options.replay ~= false and "<h2>Replay</h2>\n" .. replay(self))
  for i, source in ipairs(document.tables(self)) do
    add(i == 1 and "<h2>Tables</h2>")
    local part = typeset(source, self.methods)
    add(i > 1 and #source.rows > MOST_ROWS and html.folded(source.caption or "More", part) or part)
  end
  add "</section>"
  for i, fact in ipairs(self.facts) do
    facts[i] = ("<dt>%s</dt><dd>%s</dd>"):format(html.text(fact[1]), html.unbroken(fact[2]))
  end
  add(("<h2>To repeat it</h2>\n<pre>%s</pre>"):format((self.command:gsub("[^\n]+", html.unbroken))))
  add(("<dl>%s</dl>\n<script>\n%s</script>"):format(table.concat(facts, "\n"), html.asset "page.js"))
  return html.page(options.title or self.title, parts)
end

return page
