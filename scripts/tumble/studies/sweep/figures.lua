-- A sweep's plots: an error or an output against a parameter, and its spread over the cases.
local cases = require "tumble.measure.cases"
local columns = require "tumble.studies.sweep.columns"
local input = require "tumble.base.input"
local marks = require("tumble.render.document").marks
local naming = require "tumble.studies.sweep.naming"
local spread = require "tumble.studies.sweep.spread"
local words = require "tumble.measure.words"

-- Beyond MOST_POINTS values, neighbours share a point. Figures beyond OPEN_FIGURES are folded away.
local MOST_POINTS, MOST_CURVES, MOST_FIGURES, OPEN_FIGURES = 200, 8, 24, 4

-- An error of this many times the size of the motion has blown up, and is left off the axis.
local CEILING = 100

-- Stands in where a sweep has neither errors nor outputs.
local FINISHED = { name = "share of cases that finish", field = "status" }

---@param case tumble.SweptCase
---@param column tumble.Column
---@return number?
local function value_of(case, column)
  if column == FINISHED then return case.status == "ok" and 1 or 0 end
  return columns.value(case, column)
end

---@param count integer
---@return string? remark
local function unfinished(count) return count > 0 and ("%d did not finish"):format(count) or nil end

---@param result tumble.Sweep
---@param column tumble.Column
---@return tumble.Scale
local function scale_of(result, column)
  if column == FINISHED then return { label = column.name } end
  if column.field == "outputs" then return { label = (result.vary[column.key] and "output " or "") .. column.key } end
  local log, size = false, (result.span or {})[column.key] or 0
  for _, method in ipairs(result.methods) do
    log = log or method.summary[column.name] ~= nil and method.summary[column.name].worst > 0
  end
  return { label = words.error(column.key), log = log, ceiling = size > 0 and CEILING * size or nil }
end

---Where the values of a parameter lie along its axis: at themselves, or at their numbers if they aren't numbers.
---@class tumble.Axis
---@field scale tumble.Scale
---@field xs number[] ascending
---@field point_of fun(case: tumble.SweptCase): integer its place among those
---@field note string

---@param result tumble.Sweep
---@param name string
---@return tumble.Axis
local function axis_of(result, name)
  local values, stride, numeric = result.vary[name], result.seeds, true
  for other, its in pairs(result.vary) do
    stride = stride * (other > name and #its or 1)
  end
  for _, value in ipairs(values) do
    numeric = numeric and type(value) == "number"
  end
  local places, spelled = {}, {}
  for i, value in ipairs(values) do
    places[numeric and value or i] = true
    spelled[#spelled + 1] = not numeric and i <= 12 and ("%d is %s"):format(i, cases.spell(value)) or nil
  end
  local sorted, xs = input.keys(places), {}
  local width = math.ceil(#sorted / MOST_POINTS)
  for i, x in ipairs(sorted) do
    local point = (i - 1) // width + 1
    places[x], xs[point] = point, xs[point] or (x + sorted[math.min(i + width - 1, #sorted)]) / 2
  end
  -- Values in even ratios have their middle one nearer to the ends' geometric mean.
  local low, middle, high = sorted[1], spread.quantile(sorted, 0.5), sorted[#sorted]
  local log = numeric and low > 0 and high >= 100 * low and middle - low < (high - low) / 4
  return {
    scale = { label = numeric and name or name .. ", by number", log = log },
    xs = xs,
    point_of = function(case)
      local i = (case.index - 1) // stride % #values + 1
      return places[numeric and values[i] or i]
    end,
    note = width > 1 and (" A point stands for %d neighbouring values."):format(width)
      or spelled[1] and (" Along the axis, %s."):format(table.concat(spelled, "; "))
      or "",
  }
end

---@param list tumble.SweptCase[]
---@param axis tumble.Axis
---@param column tumble.Column
---@param label string
---@return tumble.Curve
local function curve_of(list, axis, column, label)
  local samples, marked, ended = {}, {}, 0
  for _, case in ipairs(list) do
    local value, point = value_of(case, column), axis.point_of(case)
    local mark = column.field == "error" and naming.mark(case, column.key) or false
    ended, samples[point] = ended + (case.status == "ok" and 0 or 1), samples[point] or {}
    if value then
      table.insert(samples[point], value)
      marked[point] = (marked[point] == nil or marked[point] == mark) and mark
    end
  end
  local curve = { label = label, points = {}, remark = unfinished(ended) }
  local band, wide = {}, false
  for point, x in ipairs(axis.xs) do
    local found = samples[point] and samples[point][1] and spread.of(samples[point])
    local y = found and (column == FINISHED and found.mean or found.median)
    -- A value that another part has is passed over. One at which every case ended early breaks the line.
    if samples[point] then
      table.insert(curve.points, found and { x, y, mark = marks[marked[point] or ""] } or false)
    end
    if found then
      band[#band + 1], wide = { x, found.least, found.greatest }, wide or found.count > 1
    end
  end
  curve.band = wide and column ~= FINISHED and band or nil
  return curve
end

---@param result tumble.Sweep
---@param name string
---@param column tumble.Column
---@return tumble.Figure
local function against(result, name, column)
  local axis, others, curves = axis_of(result, name), {}, {}
  for _, other in ipairs(input.keys(result.vary)) do
    others[#others + 1] = other ~= name and #result.vary[other] > 1 and other or nil
  end
  local apart = #others > 0
    and #result.methods == 1
    and result.count // result.seeds // #result.vary[name] <= MOST_CURVES
  for _, method in ipairs(result.methods) do
    local lists, labels = {}, {}
    for _, case in ipairs(method.cases) do
      local parts = {}
      for i, other in ipairs(apart and others or {}) do
        parts[i] = ("%s = %s"):format(other, cases.spell(case.params[other]))
      end
      local label = apart and table.concat(parts, ", ") or method.label
      labels[#labels + 1], lists[label] = not lists[label] and label or nil, lists[label] or {}
      table.insert(lists[label], case)
    end
    for _, label in ipairs(labels) do
      curves[#curves + 1] = curve_of(lists[label], axis, column, label)
    end
  end
  local pooled = apart and {} or others
  pooled[#pooled + 1] = result.seeds > 1 and "the seeds" or nil
  local caption = pooled[1]
    and column ~= FINISHED
    and ("The line is the median over %s, and the band holds every case."):format(words.listed(pooled))
  local y = scale_of(result, column)
  return {
    title = ("%s%s against %s"):format(apart and result.methods[1].label .. ": " or "", y.label, name),
    caption = ((caption or "") .. axis.note):match "%S.*",
    x = axis.scale,
    y = y,
    curves = curves,
  }
end

---@param result tumble.Sweep
---@param column tumble.Column
---@return tumble.Figure
local function distribution(result, column)
  local curves = {}
  for m, method in ipairs(result.methods) do
    local values, points = {}, {}
    for _, case in ipairs(method.cases) do
      values[#values + 1] = value_of(case, column)
    end
    table.sort(values)
    local count = math.min(#values, MOST_POINTS)
    for k = 1, count do
      local rank = count == 1 and 1 or 1 + (k - 1) * (#values - 1) // (count - 1)
      points[k] = { values[rank], rank / #method.cases }
    end
    curves[m] = { label = method.label, points = points, remark = unfinished(#method.cases - method.counts.ok) }
  end
  local x = scale_of(result, column)
  return {
    title = ("Spread of %s over the %s"):format(x.label, next(result.vary) and "cases" or "seeds"),
    caption = "A curve's height is the share of all cases with at most that value.",
    x = x,
    y = { label = "share of cases", range = { 0, 1 } },
    curves = curves,
  }
end

---@param result tumble.Sweep
---@param x? string a parameter, or "seed" for the spread
---@param chosen? tumble.Column
---@param all boolean whether there is room for more than one
---@return tumble.Figure[]
return function(result, x, chosen, all)
  local shown, axes, figures = { chosen or columns.find(result, result.quantity or "") }, { x }, {}
  for _, column in ipairs(columns.measured { outputs = result.outputs }) do
    shown[#shown + 1] = not (chosen and chosen.name == column.name) and column or nil
  end
  for _, name in ipairs(input.keys(result.vary)) do
    axes[#axes + 1] = name ~= x and #result.vary[name] > 1 and name or nil
  end
  axes[#axes + 1] = x ~= "seed" and (result.seeds > 1 or #axes == 0) and "seed" or nil
  for _, column in ipairs(shown[1] and shown or { FINISHED }) do
    for _, name in ipairs(axes) do
      if #figures == (all and MOST_FIGURES or 1) then return figures end
      local figure = result.vary[name] and against(result, name, column) or distribution(result, column)
      figure.folded = #figures >= OPEN_FIGURES and figure.title or nil
      figures[#figures + 1] = figure
    end
  end
  return figures
end
