-- What there is to show of a long run: each quantity's largest change, and the band in which it moved.
local hints = require "tumble.measure.hints"
local invariants = require "tumble.studies.drift.invariants"
local trends = require "tumble.studies.drift.trend"
local views = require "tumble.studies.views"
local words = require "tumble.measure.words"

local KEY = "A bounded error keeps coming back toward zero; a drifting one doesn't."
local DEFORMATION = " Deformation is how far an attitude matrix is from a rotation."
local REFUTED = { sign = "!", meaning = "it solves other equations than a rigid body's, so this says nothing of it" }
-- How a drift goes on, up to each exponent of time.
local PACES = {
  { 0.2, "%s, then levels off" },
  { 0.8, "%s ever more slowly" },
  { 1.25, "%s steadily" },
  { math.huge, "%s ever faster" },
}
local BANDS = "Each band spans the least change to the greatest in each hundredth of the run, on its own scale. "
  .. "A bounded error keeps to one level; a drifting one widens or moves away."

---@param result tumble.Drift
---@return string[] names of the series that some method can have
---@return string note on how to read them
local function shown(result)
  local names = { table.unpack(result.quantities) }
  for _, method in ipairs(result.methods) do
    if method.attitude == "matrix" then names[#result.quantities + 1] = "deformation" end
  end
  local absolute = {}
  for _, name in ipairs(result.quantities) do
    absolute[#absolute + 1] = invariants.is_violation(name, result.invariants) and name or nil
  end
  local lengths = absolute[1] and (" The %s is in the scene's own units."):format(table.concat(absolute, " or ")) or ""
  return names, KEY .. lengths .. (#names > #result.quantities and DEFORMATION or "")
end

---@param method tumble.Drifted
---@param name string
---@return boolean
local function has(method, name)
  return method.largest[name] ~= nil
    and #method.series.time > 0
    and (name ~= "deformation" or method.attitude == "matrix")
end

---@param method tumble.Drifted
---@param name string
---@param why? boolean whether to say why it is unclear
---@return string
local function trend(method, name, why)
  local word, growth, reason = method.trend[name] or "", (method.growth or {})[name], (method.why or {})[name]
  if word ~= "drifting" then return why and reason and ("%s: %s"):format(word, reason) or word end
  local evidence = (method.evidence or {})[name]
  local verb = (method.direction or {})[name] or "drifts" ---@type string
  if verb == "gains" and (name == "gap" or name == "penetration") then verb = "grows" end
  if evidence and trends.walk(evidence) then return "wanders off" end
  for _, pace in ipairs(growth and PACES or {}) do
    if growth < pace[1] then return pace[2]:format(verb) end
  end
  return verb
end

---@param method tumble.Drifted that ran
---@param names string[]
---@return tumble.Cell[] row with a column for each quantity
local function terminal_row(method, names)
  if method.status == "diverged" then return { method.label, words.ending(method) or "" } end
  local row = { method.label } ---@type tumble.Cell[]
  for k, name in ipairs(names) do
    local size = has(method, name) and method.largest[name]
    local text = size and ("%-7s %s"):format(size == 0 and "0" or words.size(size), trend(method, name))
    row[k + 1] = text and { text, mark = hints.refutation(method.hints) and REFUTED }
  end
  return row
end

---@param rows tumble.Cell[][] gets one for each quantity
---@param method tumble.Drifted that ran
---@param names string[]
local function add_rows(rows, method, names)
  local label, mark = method.label, hints.refutation(method.hints) and REFUTED
  for _, name in ipairs(names) do
    if has(method, name) then
      local verdict = words.ending(method) or trend(method, name, true)
      table.insert(rows, { label, words.name(name), { method.largest[name] + 0.0, mark = mark }, verdict })
      label = ""
    end
  end
end

---@param result tumble.Drift
---@param terminal boolean there each method has one row, and elsewhere one for each quantity
---@return tumble.Table[]
local function tables(result, terminal)
  local names, note = shown(result)
  local head, rows, absent = { "method" }, {}, {}
  for k, name in ipairs(names) do
    head[k + 1] = words.name(name)
  end
  for _, method in ipairs(result.methods) do
    if method.status ~= "ok" and method.status ~= "diverged" then
      table.insert(absent, { method.label, tostring(method.reason) })
    elseif terminal then
      table.insert(rows, terminal_row(method, names))
    else
      add_rows(rows, method, names)
    end
  end
  return {
    {
      caption = "Each quantity's largest change from the start, as a share of its size, and its trend:",
      head = terminal and head or { "method", "quantity", "largest change", "trend" },
      rows = rows,
      text = { true, true, terminal, true, table.unpack(terminal and head or {}) },
      across = terminal and 3 or nil,
      note = note,
    },
    {
      caption = not terminal and "Methods that did not run." or nil,
      head = { "did not run", "because" },
      rows = absent,
      text = { true, true },
    },
  }
end

---@param result tumble.Drift
---@return tumble.Sheet
local function sheet(result)
  local head = { "method", "dt", "steps", "status", "time", "energy", "angular_momentum", "deformation" }
  table.move(result.quantities, 3, #result.quantities, #head + 1, head)
  local rows = {}
  for _, method in ipairs(result.methods) do
    -- A method without a sample still gets a row, for its status.
    for k = 1, math.max(#method.series.time, 1) do
      local values = { method.label, result.dt, result.steps, method.status }
      for i = 5, #head do
        values[i] = (method.series[head[i]] or {})[k]
      end
      rows[#rows + 1] = values
    end
  end
  return { head = head, rows = rows }
end

---@param method tumble.Drifted
---@return string? remark that its curves must not be shown without
local function warning_of(method)
  return words.ending(method) or hints.refutation(method.hints) and "solves other equations"
end

---A series in spans of time, each with its end, its least and its greatest.
---@param method tumble.Drifted
---@param name string
---@param span_of fun(time: number): number
---@return number[][]
local function spans(method, name, span_of)
  local values, list, last = method.series[name], {}, nil
  local band = (method.band or {})[name] or { least = values, greatest = values }
  for i, time in ipairs(method.series.time) do
    local span = time > 0 and math.ceil(span_of(time) - 1e-9)
    local open = span == last and table.remove(list) or { time, math.huge, -math.huge }
    list[#list + 1], last = { time, math.min(open[2], band.least[i]), math.max(open[3], band.greatest[i]) }, span
  end
  return list
end

---All methods together. On a log axis each point is the peak of a fiftieth of the run, because every pass through zero
---would be a spike to the bottom of the plot.
---@param result tumble.Drift
---@param name string
---@param options tumble.SaveOptions
---@return tumble.Figure
local function peaks(result, name, options)
  local curves, linear = {}, options.yscale == "linear"
  for i, method in ipairs(result.methods) do
    -- A run that ended early is drawn in finer spans, or it would have hardly a point.
    local duration, points = math.max(method.reached, result.duration / 5), {}
    local width = options.xrange and math.abs(options.xrange[2] - options.xrange[1]) or duration
    local function span_of(time)
      return 50 * (options.xscale == "log" and math.log(time / duration, 10) / 4 or time / width)
    end
    for k, span in ipairs(linear and method.series.time or spans(method, name, span_of)) do
      points[k] = linear and { span, method.series[name][k] } or { span[1], math.max(-span[2], span[3]) }
    end
    curves[i] = { label = method.label, points = points, remark = warning_of(method) }
  end
  local absolute = invariants.is_violation(name, result.invariants)
  local label = absolute and (name == "penetration" and name or words.error(name))
    or (linear and "relative change in %s" or "peak relative change in %s"):format(words.name(name))
  return {
    title = words.setting(result),
    x = { label = "time", range = { 0, result.duration } },
    y = { label = label, log = not linear, ceiling = linear and 1 or 100 },
    curves = curves,
    floor = { value = (result.floors or {})[name] or result.floor, label = "round-off" },
    events = views.events(result),
  }
end

---Each method apart, on a linear axis of its own, where a drift can be told from a swing.
---@param result tumble.Drift
---@param name string
---@return tumble.Figure
local function bands(result, name)
  local function span_of(time) return 100 * time / result.duration end
  local curves = {}
  for _, method in ipairs(result.methods) do
    if has(method, name) then
      local remark = (warning_of(method) or trend(method, name, true)):match ".+"
      table.insert(curves, { label = method.label, points = {}, band = spans(method, name, span_of), remark = remark })
    end
  end
  return {
    title = ("%s: %s"):format(words.setting(result), words.name(name)),
    x = { label = "time", range = { 0, result.duration } },
    y = { label = invariants.is_violation(name, result.invariants) and name or "relative change" },
    curves = curves,
    apart = true,
  }
end

---@param result tumble.Drift
---@param options tumble.SaveOptions
---@return tumble.Figure[]
local function figures(result, options)
  local first = options.y or "energy"
  local list = { peaks(result, first, options), bands(result, first) }
  list[2].caption = BANDS
  for _, name in ipairs(options.format == "html" and shown(result) or {}) do
    local moves, folded = false, nil
    for _, method in ipairs(result.methods) do
      moves = moves or has(method, name) and method.largest[name] > 0
      if method.trend[name] == "not conserved" then folded = words.name(name) .. ", which is not conserved" end
    end
    if moves and name ~= first then
      local together, apart = peaks(result, name, {}), bands(result, name)
      -- Deformation has no trend to show, and grows by many powers of ten.
      local banded = not folded and name ~= "deformation"
      together.folded = banded and words.name(name) .. " of all methods together" or folded
      apart.folded = #apart.curves > 4 and words.name(name) .. " of each method, from least to greatest" or nil
      list[#list + 1] = together
      list[#list + 1] = banded and apart or nil
    end
  end
  return list
end

---@param result tumble.Drift
---@param options tumble.SaveOptions
---@param scene? tumble.Scene
---@return tumble.Document
return function(result, options, scene)
  local steps = ("%d steps of %s."):format(result.steps, words.short(result.dt))
  local document = views.document(result, scene, "Drift over a long run", steps)
  document.tables = tables(result, options.format == "table")
  if options.format == "csv" then document.csv = sheet(result) end
  if views.drawn(options) then document.figures = figures(result, options) end
  function document.replay() return require("tumble.studies.restage").at_one_step(result, options, scene, true) end
  return document
end
