-- A robot's audit as text: for the terminal, and for other programs.
local columns = require "tumble.base.columns"
local csv = require "tumble.render.csv"
local number = require "tumble.base.number"

---@type table<string, fun(audit: tumble.Audit): string>
local formats = {}

function formats.table(audit)
  local rows, problems = { { "link", "mass", "principal moments", "", "", "" } }, {}
  local total, massive, compared = 0, 0, 0
  for _, link in ipairs(audit.links) do
    local row = { link.name }
    if link.mass ~= 0 or link.problems[1] then
      for i, value in ipairs { link.mass, table.unpack(link.moments) } do
        row[i + 1] = number.format("%.4g", value)
      end
      row[6] = link.problems[1] and "!"
      rows[#rows + 1] = row
    end
    for _, problem in ipairs(link.problems) do
      problems[#problems + 1] = columns.paragraph(("! %s %s."):format(link.name, problem), "  ")
    end
    total, massive = total + link.mass, massive + (link.mass > 0 and 1 or 0)
    compared = compared + (link.compared and 1 or 0)
  end
  local text = "Of %d links, %d have a mass, %s in all, and %d of those were compared with their geometry."
  local summary = text:format(#audit.links, massive, number.format("%.7g", total), compared)
  if compared < massive then
    summary = summary .. " The rest lack geometry or a valid inertia, or a mesh is missing: see --package."
  end
  local found = problems[1] and table.concat(problems, "\n") or "No problem was found."
  return ("%s\n\n%s\n\n%s\n"):format(columns.table(rows, { true }), columns.paragraph(summary), found)
end

function formats.json(audit) return require("tumble.base.json").encode(audit) .. "\n" end

function formats.csv(audit)
  local rows = {}
  for i, link in ipairs(audit.links) do
    local moments = link.moments
    rows[i] = { link.name, link.mass, moments[1], moments[2], moments[3], table.concat(link.problems, "; ") }
  end
  return csv.sheet { head = { "link", "mass", "i1", "i2", "i3", "problems" }, rows = rows }
end

return formats
