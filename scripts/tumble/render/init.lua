-- Turns a document into text, a picture or a page. document.lua says what a document holds.
local render = {}

local WRITERS =
  { table = "text", csv = "csv", tex = "latex", svg = "chart", png = "chart", pdf = "chart", html = "page" }

---@param format "table"|"csv"|"tex"|"svg"|"png"|"pdf"|"html"
---@param document tumble.Document
---@param options? tumble.SaveOptions checked
---@return string bytes
function render.write(format, document, options)
  return require("tumble.render." .. WRITERS[format]).write(document, options or {}, format)
end

---Whether the programs that a format needs are installed.
---@param format string
---@return true? found
---@return string? error
function render.find(format)
  if WRITERS[format] == "chart" or format == "html" then return require("tumble.render.gnuplot").find() end
  return true
end

return render
