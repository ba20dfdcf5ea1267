-- A document's verdict and tables, for \input into a paper. They need the packages booktabs, graphicx and longtable.
local document = require "tumble.render.document"
local printable = require "tumble.base.printable"

local latex = {}

-- "[" and "*" would be read as part of the \\ before them; the quotes would join into ligatures.
local SPELLINGS = {
  ["\\"] = "\\textbackslash{}",
  ["~"] = "\\textasciitilde{}",
  ["^"] = "\\textasciicircum{}",
  ["<"] = "\\textless{}",
  [">"] = "\\textgreater{}",
  ["|"] = "\\textbar{}",
  ["`"] = "\\textasciigrave{}",
  ['"'] = '\\texttt{"}',
  ["["] = "{[}",
  ["*"] = "{*}",
  ["–"] = "\\textendash{}",
  ["∞"] = "$\\infty$",
  ["−"] = "$-$",
  ["→"] = "$\\rightarrow$",
  ["≤"] = "$\\le$",
  ["≥"] = "$\\ge$",
  ["ω"] = "$\\omega$",
  ["\u{FFFD}"] = "?",
}
for special in ("#$%&_{}"):gmatch "." do
  SPELLINGS[special] = "\\" .. special
end

-- Beyond these a table breaks across pages, and a column of text across lines.
local MOST_ROWS, MOST_LETTERS = 36, 44

---@param content tumble.Cell
---@param scientific? boolean
---@return string
local function cell(content, scientific)
  local value, mark, before = document.cell(content)
  if before then return cell(before) .. "\\enspace " .. cell(value, scientific) end
  if mark then return cell(mark.sign) .. "\\," .. cell(value, scientific) end
  if type(value) == "string" then
    local text = printable(value):gsub(utf8.charpattern, SPELLINGS)
    return (text:gsub("%-%-+", function(dashes) return dashes:gsub(".", "-{}") end))
  end
  local digits, power = document.rounded(value, scientific)
  if not digits:find "%d" then return cell(digits) end
  return (("$%s%s$"):format(digits, power and "{\\times}10^{" .. power .. "}" or ""):gsub("−", "-"))
end

---A heading in two lines, since those of numbers are what makes a table wide.
---@param text string
---@return string
local function heading(text)
  local first, rest = text:match "^(%S+) (%a.*)$"
  return first and ("\\shortstack[r]{%s \\\\ %s}"):format(cell(first), cell(rest)) or cell(text)
end

---@param values tumble.Cell[]
---@param typeset fun(value: any, scientific: boolean?): string
---@param scientific table<integer, boolean> columns
---@return string
local function row(values, typeset, scientific)
  local cells = {}
  for i, value in ipairs(values) do
    cells[i] = typeset(value, scientific[i])
  end
  return table.concat(cells, " & ") .. " \\\\"
end

---@param source tumble.Table
---@return string
local function head_of(source)
  local spans, rules, first = {}, {}, 1
  for i, group in ipairs(source.groups or {}) do
    local last = first + group.span - 1
    spans[i] = ("\\multicolumn{%d}{c}{%s}"):format(group.span, cell(group.label))
    rules[i] = group.label ~= "" and ("\\cmidrule(lr){%d-%d}"):format(first, last) or ""
    first = last + 1
  end
  local above = spans[1] and ("%s \\\\\n%s\n"):format(table.concat(spans, " & "), table.concat(rules)) or ""
  return above .. row(source.head, heading, {})
end

---@param source tumble.Table
---@return string columns as tabular takes them
local function columns(source)
  local kinds = {}
  for i = 1, #source.head do
    kinds[i] = source.text[i] and "l" or "r"
  end
  for _, values in ipairs(source.text[#kinds] and source.rows or {}) do
    local last = document.cell(values[#kinds])
    if type(last) == "string" and #last > MOST_LETTERS then
      kinds[#kinds] = #kinds > 2 and "p{0.4\\linewidth}" or "p{0.65\\linewidth}"
    end
  end
  return "@{}" .. table.concat(kinds) .. "@{}"
end

-- One that is wider than the text, or than its column, is scaled to fit.
local FLOATING = [[
\begin{table}[htbp]
\centering
\caption{%s}\label{%s}
\small\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{%s}
\toprule
%s
\midrule
%s
\bottomrule
\end{tabular}}
%s\end{table}
]]

local LONG = [[
{\footnotesize\setlength{\tabcolsep}{5pt}
\begin{longtable}{%s}
\caption{%s}\label{%s} \\
\toprule
%s
\midrule
\endfirsthead
\toprule
%s
\midrule
\endhead
%s
\bottomrule
\end{longtable}
%s}
]]

---@param source tumble.Table
---@return string
local function footnotes(source)
  local notes = { source.note and cell(source.note) }
  for _, mark in ipairs(document.key(source)) do
    notes[#notes + 1] = ("%s\\quad %s."):format(cell(mark.sign), cell(mark.meaning))
  end
  if #notes == 0 then return "" end
  return ("\\par\\smallskip{\\footnotesize\\raggedright\\noindent %s\\par}\n"):format(
    table.concat(notes, "\\par\\noindent\n")
  )
end

---A table floats away from the text, so the first one's caption has the setting.
---@param self tumble.Document
---@return string
function latex.write(self)
  local parts = { "% Written by tumble. Needs \\usepackage{booktabs,graphicx,longtable}.\n" }
  for _, sentence in ipairs(self.verdict) do
    parts[1] = parts[1] .. cell(sentence) .. "\n"
  end
  for _, note in ipairs(self.notes or {}) do
    parts[1] = parts[1] .. cell(note) .. "\n"
  end
  for _, warning in ipairs(self.warnings) do
    parts[#parts + 1] = ("\\emph{Warning:} %s\n"):format(cell(warning))
  end
  for i, source in ipairs(document.tables(self)) do
    local rows, scientific = {}, document.scientific(source)
    for k, values in ipairs(source.rows) do
      rows[k] = row(values, cell, scientific)
    end
    local caption =
      cell((source.caption or self.title):gsub("[.:]?$", ".", 1) .. (i == 1 and " " .. self.setting or ""))
    local label = ("tab:%s-%d"):format(self.name:gsub("[^0-9A-Za-z]+", "-"), i)
    local head, body = head_of(source), table.concat(rows, "\n")
    parts[#parts + 1] = #rows > MOST_ROWS
        and LONG:format(columns(source), caption, label, head, head, body, footnotes(source))
      or FLOATING:format(caption, label, columns(source), head, body, footnotes(source))
  end
  return table.concat(parts, "\n")
end

return latex
