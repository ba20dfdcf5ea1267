-- A result's tables for \input into a paper. They need the packages booktabs and longtable.
local printable = require "tumble.output.printable"
local tables = require "tumble.output.tables"

-- "[" and "*" would be read as part of the \\ before them; "-" and the quotes would join into ligatures.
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
  ["-"] = "-{}",
  ["–"] = "--",
  ["∞"] = "$\\infty$",
  ["\u{FFFD}"] = "?",
}
for special in ("#$%&_{}"):gmatch "." do
  SPELLINGS[special] = "\\" .. special
end

-- Beyond these a table breaks across pages, and a column of text across lines.
local MOST_ROWS, MOST_LETTERS = 36, 44

---@param value string|number
---@return string
local function cell(value)
  if type(value) == "string" then return (printable(value):gsub(utf8.charpattern, SPELLINGS)) end
  local digits, power = tables.rounded(value)
  if not digits:find "%d" then return cell(digits) end
  return (("$%s%s$"):format(digits, power and " \\times 10^{" .. power .. "}" or ""):gsub("−", "-"))
end

---@param values (string|number)[]
---@return string
local function row(values)
  local cells = {}
  for i, value in ipairs(values) do
    cells[i] = cell(value)
  end
  return table.concat(cells, " & ") .. " \\\\"
end

---@param source tumble.Table
---@return string columns as tabular takes them
local function columns(source)
  local kinds = {}
  for i = 1, #source.head do
    kinds[i] = source.text[i] and "l" or "r"
  end
  for _, values in ipairs(source.text[#kinds] and source.rows or {}) do
    if #values[#kinds] > MOST_LETTERS / (#kinds > 5 and 3 or 1) then
      kinds[#kinds] = ("p{0.%d\\linewidth}"):format(#kinds > 2 and 25 or 65)
    end
  end
  return table.concat(kinds)
end

local FLOATING = [[
\begin{table}[htbp]
\centering\small
\caption{%s}
\begin{tabular}{%s}
\toprule
%s
\midrule
%s
\bottomrule
\end{tabular}
\end{table}
]]

local LONG = [[
{\small
\begin{longtable}{%s}
\caption{%s} \\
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
\end{longtable}}
]]

---@param result table
---@param options tumble.SaveOptions checked
---@return string
return function(result, options)
  local parts = { "% Written by tumble. Needs \\usepackage{booktabs,longtable}.\n" }
  for i, source in ipairs(tables.of(result, options)) do
    local rows = {}
    for k, values in ipairs(source.rows) do
      rows[k] = row(values)
    end
    local caption, head, body = cell(source.caption), row(source.head), table.concat(rows, "\n")
    parts[i + 1] = #rows > MOST_ROWS and LONG:format(columns(source), caption, head, head, body)
      or FLOATING:format(caption, columns(source), head, body)
  end
  return table.concat(parts, "\n")
end
