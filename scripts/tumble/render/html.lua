-- The parts of a page that stands alone: its style and its scripts are inside it, and it fetches nothing.
local file = require "tumble.base.file"
local json = require "tumble.base.json"
local printable = require "tumble.base.printable"

local html = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

local PAGE = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%s</title>
<style>
%s</style>
</head>
<body>
<main>
<h1>%s</h1>
%s
</main>
</body>
</html>
]]

---@param text string
---@return string html
function html.text(text) return (printable(text):gsub('[&<>"]', ENTITIES)) end

---The same, where a line never breaks inside a number such as 1.2e-07 or an option such as --plugin.
---@param text string
---@return string html
function html.unbroken(text)
  local unbroken = '<span class="unbroken">%0</span>'
  return (html.text(text):gsub("%d[%d.]*e[+-]%d+", unbroken):gsub("%f[-]%-%-%l[%l-]*", unbroken))
end

---@param text string a sentence, which may quote a command in backticks
---@return string html
function html.prose(text) return (html.unbroken(text):gsub("%f[%S]`(%l[%a /]*)`", "<code>%1</code>")) end

---@param text string
---@param class? string
---@return string html
function html.paragraph(text, class)
  return ("<p%s>%s</p>"):format(class and (' class="%s"'):format(class) or "", html.prose(text))
end

---@param name string of a file in page/
---@return string
function html.asset(name) return file.read(require("tumble.base.paths").library .. "/render/page/" .. name) end

---@param summary string
---@param content string html
---@return string html
function html.folded(summary, content)
  return ("<details><summary>%s</summary>\n%s\n</details>"):format(html.text(summary), content)
end

---Data for the page's scripts. Without a "<", no label can end the element.
---@param id string
---@param value table
---@return string html
function html.data(id, value)
  local text = json.encode(value, true):gsub("<", "\\u003c")
  return ('<script id="%s" type="application/json">%s</script>'):format(id, text)
end

---@param title string
---@param parts string[] html
---@return string
function html.page(title, parts)
  return PAGE:format(html.text(title), html.asset "page.css", html.text(title), table.concat(parts, "\n"))
end

return html
