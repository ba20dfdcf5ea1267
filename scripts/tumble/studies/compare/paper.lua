-- The table of convergence that a paper has: a row for each step, and for each method its error and observed order.
local input = require "tumble.base.input"
local marks = require("tumble.render.document").marks
local number = require "tumble.base.number"
local words = require "tumble.measure.words"

local paper = {}

-- So many methods fit across a page.
local ACROSS = 3
local NOTE = "An order is that between a step and the one above it: the logarithm of the ratio of their errors, over "
  .. "that of the ratio of the steps."

---@param run tumble.Run
---@param quantity tumble.Quantity
---@return tumble.Cell cell its error with its mark, or how it failed
function paper.error(run, quantity)
  if not run.error then return run.status end
  return { run.error[quantity] and run.error[quantity] + 0.0 or false, mark = marks[(run.marks or {})[quantity]] }
end

---@param run? tumble.Run
---@param quantity tumble.Quantity
---@return number? error if it means something
local function sound_error(run, quantity)
  local error = run and run.error and not (run.marks or {})[quantity] and run.error[quantity]
  return error and error > 0 and error or nil
end

---@param method tumble.Compared
---@param quantity tumble.Quantity
---@return table<integer, tumble.Cell[]> cells its error and order, by the number of steps
local function cells_of(method, quantity)
  local cells, before = {}, nil
  for _, run in ipairs(method.runs) do
    if not run.tolerance and run.status ~= "unsupported" then
      local error, earlier = sound_error(run, quantity), sound_error(before, quantity)
      local order = before and error and earlier and math.log(earlier / error, before.dt / run.dt)
      local shown = order and number.format("%.2f", order):gsub("^%-0%.00$", "0.00")
      cells[run.steps], before = { paper.error(run, quantity), shown or false }, run
    end
  end
  return cells
end

---@param result tumble.Comparison
---@param columns { label: string, cells: table<integer, tumble.Cell[]> }[]
---@param quantity tumble.Quantity
---@return tumble.Table
local function table_of(result, columns, quantity)
  local head, groups, counts, rows = { "step" }, { { label = "", span = 1 } }, {}, {}
  for i, column in ipairs(columns) do
    head[2 * i], head[2 * i + 1], groups[i + 1] = "error", "order", { label = column.label, span = 2 }
    for steps in pairs(column.cells) do
      counts[steps] = true
    end
  end
  for k, steps in ipairs(input.keys(counts)) do
    rows[k] = { result.duration / steps }
    for i, column in ipairs(columns) do
      table.move(column.cells[steps] or { "", "" }, 1, 2, 2 * i, rows[k])
    end
  end
  local caption = ("%s and observed order: %s."):format(
    words.error(quantity):gsub("^.", string.upper),
    words.setting(result)
  )
  return { caption = caption, head = head, groups = groups, rows = rows, text = {}, scientific = true }
end

---@param result tumble.Comparison
---@param quantity tumble.Quantity
---@return tumble.Table[] tables of the methods that ran at fixed steps
function paper.tables(result, quantity)
  local columns, tables = {}, {}
  for _, method in ipairs(result.methods) do
    local cells = cells_of(method, quantity)
    columns[#columns + 1] = next(cells) and { label = method.label, cells = cells } or nil
  end
  local count = math.ceil(#columns / ACROSS)
  for i = 1, count do
    local first, last = (i - 1) * #columns // count + 1, i * #columns // count
    tables[i] = table_of(result, table.move(columns, first, last, 1, {}), quantity)
    tables[i].note = i == 1 and NOTE or nil
  end
  return tables
end

return paper
