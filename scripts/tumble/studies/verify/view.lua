-- What there is to show of graded logs.
local gate = require "tumble.studies.verify.gate"
local input = require "tumble.base.input"
local judge = require "tumble.studies.verify.judge"
local marks = require("tumble.render.document").marks
local noise = require "tumble.measure.noise"
local number = require "tumble.base.number"
local views = require "tumble.studies.views"
local words = require "tumble.measure.words"

local MARKS = {
  floor = {
    sign = marks.floor.sign,
    meaning = "too near the printed digits, round-off or the reference's error to mean anything",
  },
  lost = marks.lost,
}

---@param result tumble.Verification
---@return string[] quantities that some log has
---@return table<string, true> has the same as a set
local function logged(result)
  local names, has = {}, {}
  for _, quantity in ipairs(gate.quantities) do
    for _, log in ipairs(result.logs) do
      has[quantity] = log.error[quantity] and true or has[quantity]
    end
    names[#names + 1] = has[quantity] and quantity
  end
  return names, has
end

---@param result tumble.Verification
---@param quantities string[]
---@return tumble.Table
local function errors_table(result, quantities)
  local head, rows, orders, note = { "log", "step", "rows" }, {}, { "order", "", "" }, nil
  for i, log in ipairs(result.logs) do
    rows[i] = { log.file, (log.even and "" or "mean ") .. words.short(log.dt), log.rows }
    for k, quantity in ipairs(quantities) do
      rows[i][3 + k] = log.error[quantity] and { log.error[quantity] + 0.0, mark = MARKS[log.marks[quantity]] } or false
    end
    note = note or log.to < 0.99 * result.duration - log.dt and "Logs are compared over the time that all cover." or nil
  end
  for k, quantity in ipairs(quantities) do
    local own = result.orders[quantity]
    head[3 + k], orders[3 + k] = words.name(quantity), own and number.format("%.2f", own) or ""
  end
  rows[#rows + 1] = next(result.orders) and orders or nil
  return { caption = "Largest errors", head = head, rows = rows, text = { true }, note = result.order and note }
end

---@param result tumble.Verification
---@return tumble.Table?
local function joints_table(result)
  local rows = {}
  for _, log in ipairs(result.logs) do
    for i, name in ipairs(input.keys(log.joints or {})) do
      local row = { i == 1 and log.file or "", name } ---@type any[]
      for k, quantity in ipairs { "joint_value", "joint_rate" } do
        local error = log.joints[name][quantity]
        local floored = error and error <= noise.margin * judge.floor(log, quantity, result)
        row[2 + k] = error and { error + 0.0, mark = floored and MARKS.floor or nil } or false
      end
      table.insert(rows, row)
    end
  end
  local head = { "log", "joint", "value", "rate" }
  return rows[1] and { caption = "Largest errors by joint", head = head, rows = rows, text = { true, true } }
end

---@param result tumble.Verification
---@param quantities string[]
---@return tumble.Sheet
local function sheet(result, quantities)
  local head, rows = { "file", "dt", "rows", "from", "to", table.unpack(quantities) }, {}
  for i, log in ipairs(result.logs) do
    local names = {}
    rows[i] = { log.file, log.dt, log.rows, log.from, log.to }
    for k, quantity in ipairs(quantities) do
      rows[i][5 + k] = log.error[quantity]
    end
    for k, hint in ipairs(log.hints) do
      names[k] = hint.name
    end
    rows[i][#head + 1], rows[i][#head + 2] = result.order, table.concat(names, " ")
  end
  return { head = table.move({ "order", "hints" }, 1, 2, #head + 1, head), rows = rows }
end

---@param result tumble.Verification
---@param x string
---@param y string
---@param folded? string
---@return tumble.Figure
local function figure(result, x, y, folded)
  local curves, points, floor = {}, {}, math.huge
  for _, log in ipairs(result.logs) do
    local series = log.series[y]
    if series then
      curves[#curves + 1], floor = { label = log.file, points = {} }, math.min(floor, judge.floor(log, y, result))
      points[#points + 1] = { log.dt, log.error[y], mark = MARKS[log.marks[y]] }
      for k, time in ipairs(log.series.time) do
        curves[#curves].points[k] = { time, series[k] }
      end
    end
  end
  table.sort(points, function(a, b) return a[1] < b[1] end)
  local order = result.orders[y] and math.floor(result.orders[y] + 0.5)
  local guide = order and order > 0 and math.abs(result.orders[y] - order) <= 0.3
  local by_step =
    { label = "the logs", points = points, guide = guide and { slope = order, label = "order " .. order } or nil }
  return {
    title = x == "time" and ("%s, the error as it grows"):format(result.scene) or words.setting(result),
    folded = folded,
    x = x == "time" and { label = "time", range = { 0, result.duration } } or { label = views.costs.dt, log = true },
    y = { label = words.error(y), log = true },
    curves = x == "time" and curves or { by_step },
    events = x == "time" and views.events(result) or nil,
    floor = { value = floor, label = "printed digits and round-off" },
  }
end

---@param result tumble.Verification
---@param options tumble.SaveOptions
---@param scene? tumble.Scene
---@return tumble.Document
return function(result, options, scene)
  local quantities, has = logged(result)
  local y = options.y or has[result.quantity] and result.quantity or quantities[1]
  if not has[y] then input.refuse("no log has the columns for %s", words.name(y)) end
  local assumed = result.assume[1] and (" Assumed: %s."):format(table.concat(result.assume, ", ")) or ""
  local against = views.judged(result --[[@as table]], judge.stand_in(result.logs[1], y))
  local document = views.document(result, scene, "Logs against the true motion", against .. assumed)
  document.tables, document.csv = { errors_table(result, quantities), joints_table(result) }, sheet(result, quantities)
  for i, log in ipairs(result.logs) do
    document.methods[i] = log.file
  end
  local x = options.x or result.order and "dt" or "time"
  if views.drawn(options) then
    local figures = { figure(result, x, y) }
    figures[2] = (x == "dt" or #result.logs > 1) and figure(result, x == "dt" and "time" or "dt", y) or nil
    for _, quantity in ipairs(quantities) do
      figures[#figures + 1] = quantity ~= y and figure(result, "time", quantity, words.error(quantity)) or nil
    end
    document.figures = figures
  end
  function document.replay() return require "tumble.studies.verify.replay"(result, scene) end
  return document
end
