-- What there is to show of a sweep.
local cases = require "tumble.measure.cases"
local columns = require "tumble.studies.sweep.columns"
local input = require "tumble.base.input"
local marks = require("tumble.render.document").marks
local naming = require "tumble.studies.sweep.naming"
local views = require "tumble.studies.views"
local words = require "tumble.measure.words"

---@param result tumble.Sweep
---@return string sentences
local function setting(result)
  local parts = {}
  for i, name in ipairs(input.keys(result.vary)) do
    local values = result.vary[name]
    parts[i] = #values == 1 and ("%s = %s"):format(name, cases.spell(values[1]))
      or ("%d values of %s"):format(#values, name)
  end
  parts[#parts + 1] = result.seeds > 1 and ("%d seeds"):format(result.seeds) or nil
  local made = #parts > 0 and ", from " .. words.listed(parts) or ""
  local errors = not result.errors and ""
    or (" Errors are %s, each against its case's own reference."):format(
      result.over == "path" and "the largest on the way" or "those at the end"
    )
  return ("It has %s%s, at a step of %s.%s"):format(naming.count(result.count), made, words.short(result.dt), errors)
end

---@param method tumble.Swept
---@param index integer
---@return tumble.SweptCase
local function case_at(method, index)
  return select(2, naming.those(method, function(case) return case.index == index end)) --[[@as tumble.SweptCase]]
end

---@param result tumble.Sweep
---@param shown? tumble.Column
---@return tumble.Table
local function error_table(result, shown)
  local rows = {}
  for _, method in ipairs(result.methods) do
    local first = #rows + 1
    for _, column in ipairs(shown and { shown } or columns.measured(result)) do
      local found = column.field == "error" and method.summary[column.name]
      if found and (shown or found.worst > 0) then
        local median = { found.median }
        for _, mark in ipairs { "floor", "lost" } do
          local marked = naming.those(method, function(case) return naming.mark(case, column.key) == mark end)
          -- Halfway between two errors, the larger one counts.
          if 2 * marked >= found.count + (mark == "floor" and 1 or 0) then median.mark = marks[mark] end
        end
        local worst = { found.worst, mark = marks[naming.mark(case_at(method, found.case), column.key) or ""] }
        rows[#rows + 1] = { "", "", words.name(column.key), median, worst, naming.case(result, found.case) }
      end
    end
    rows[first] = rows[first] or { "", "", false, false, false, false }
    rows[first][1], rows[first][2] = method.label, ("%d of %d"):format(method.counts.ok, #method.cases)
  end
  local head, text =
    { "method", "finished", "error in", "median", "worst", "worst case" }, { true, [3] = true, [6] = true }
  return { caption = "Errors of the cases that finished", head = head, rows = rows, text = text }
end

---@param result tumble.Sweep
---@return tumble.Table
local function output_table(result)
  local rows = {}
  for _, method in ipairs(result.methods) do
    local first = #rows + 1
    for _, column in ipairs(columns.measured { outputs = result.outputs }) do
      local found, row = method.summary[column.name] or {}, { "", "", column.key }
      for i, name in ipairs { "least", "median", "greatest", "mean", "deviation" } do
        row[3 + i] = found[name] and words.short(found[name]) or false
      end
      rows[#rows + 1] = row
    end
    rows[first] = rows[first] or { "", "" }
    rows[first][1], rows[first][2] = method.label, ("%d of %d"):format(method.counts.ok, #method.cases)
  end
  local head = { "method", "finished", "output", "least", "median", "greatest", "mean", "standard deviation" }
  if #result.outputs == 0 then
    return { head = { "method", "finished" }, rows = result.errors and {} or rows, text = { true } }
  end
  return { caption = "Outputs of the cases that finished", head = head, rows = rows, text = { true, [3] = true } }
end

---@param result tumble.Sweep
---@param options tumble.SaveOptions
---@param scene? tumble.Scene
---@return tumble.Document
return function(result, options, scene)
  local document = views.document(result, scene, "Sweep over cases", setting(result))
  local chosen = options.y and columns.find(result, options.y)
  document.csv = require "tumble.studies.sweep.sheet"(result)
  if options.format == "csv" then return document end
  local errors = result.errors and error_table(result, chosen and chosen.field == "error" and chosen or nil)
  document.tables = errors and { errors, output_table(result) } or { output_table(result) }
  if views.drawn(options) then
    document.figures = require "tumble.studies.sweep.figures"(result, options.x, chosen, options.format == "html")
  end
  return document
end
