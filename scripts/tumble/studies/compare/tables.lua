-- The tables of a comparison: a grid of errors in the terminal, and the orders, the table of convergence and the runs
-- elsewhere.
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local number = require "tumble.base.number"
local paper = require "tumble.studies.compare.paper"
local views = require "tumble.studies.views"
local words = require "tumble.measure.words"

local STEPS_ACROSS = 8

---@param order? number
---@return tumble.Cell
local function measured(order) return order and number.format("%.2f", order) or false end

---@param method tumble.Compared
---@return tumble.Cell
local function claimed(method)
  local order = method.claimed_order
  return order == math.huge and "exact" or order and words.short(order) or false
end

---@param method tumble.Compared
---@return tumble.Cell
local function agrees(method) return method.agrees ~= nil and (method.agrees and "yes" or "NO") end

---@param method tumble.Compared
---@return string
local function remark(method)
  -- A table of its own has the error that no step removes.
  local remarks = { method.model_error and "it settles on another motion" or method.reason }
  remarks[#remarks + 1] = method.caveat
  -- A quantity that converges faster than the method as a whole would otherwise seem to contradict the table.
  for _, quantity in ipairs(method.order and measure.motion or {}) do
    local own = method.orders[quantity]
    if own and own > math.max(method.order + 0.7, 1.25 * method.order) then
      remarks[#remarks + 1] = ("%s in %s"):format(number.format("%.1f", own), words.name(quantity))
    end
  end
  return table.concat(remarks, "; ")
end

---Errors by method and step: first at the steps that every method ran, then at the others, then by tolerance.
---@param result tumble.Comparison
---@param quantity tumble.Quantity
---@return tumble.Table[]
local function grids(result, quantity)
  local steps, counts, tolerances, stepped = {}, {}, {}, {}
  for _, method in ipairs(result.methods) do
    for _, run in ipairs(method.runs) do
      if run.tolerance then
        tolerances[-run.tolerance] = run.tolerance
      else
        steps[run.steps], counts[run.steps], stepped[method.label] = run.dt, (counts[run.steps] or 0) + 1, true
      end
    end
  end
  local shared, others, few, methods = {}, {}, #input.keys(steps) <= STEPS_ACROSS, #input.keys(stepped)
  for count, dt in pairs(steps) do
    ((few or counts[count] == methods) and shared or others)[count] = dt
  end
  local tables, heading = {}, words.error(quantity):gsub("^.", string.upper) .. ":"
  for _, group in ipairs {
    { shared, "step size:" },
    { others, "step size:", "Further steps, which only some methods took:" },
    { tolerances, "tolerance:", "Under error control:" },
  } do
    local head, rows, place = { group[2] }, {}, {}
    for i, key in ipairs(input.keys(group[1])) do
      head[i + 1], place[key] = words.rough(group[1][key]), i + 1
    end
    for _, method in ipairs(result.methods) do
      local row, ran = { method.label }, false
      for _, run in ipairs(method.runs) do
        local column = place[run.tolerance and -run.tolerance or run.steps]
        for i = #row + 1, column or 0 do
          row[i] = ""
        end
        if column then
          row[column] = paper.error(run, quantity)
          ran = ran or run.status ~= "unsupported"
        end
      end
      rows[#rows + 1] = ran and row or nil
    end
    local caption = #tables == 0 and heading or group[3]
    tables[#tables + 1] = rows[1]
      and { caption = caption, head = head, rows = rows, text = { true }, across = STEPS_ACROSS }
  end
  return tables
end

---@param result tumble.Comparison
---@return tumble.Table
local function summary(result)
  local rows = {}
  for i, method in ipairs(result.methods) do
    local cost
    for _, run in ipairs(method.runs) do
      cost = run.seconds and views.time(run.seconds / run.steps, method) or cost
    end
    rows[i] = { method.label, claimed(method), measured(method.order), agrees(method), cost or false, remark(method) }
  end
  return {
    caption = "Order (at order p, half the step gives 1/2^p of the error):",
    head = { "method", "claimed", "measured", "agrees", "time a step", "" },
    rows = rows,
    text = { true, [6] = true },
  }
end

---@param result tumble.Comparison
---@return tumble.Table orders
---@return tumble.Table remarks
local function orders(result)
  local head, rows, remarks = { "method", "claimed", "measured" }, {}, {}
  for i, method in ipairs(result.methods) do
    rows[i] = { method.label, claimed(method), measured(method.order) }
    remarks[#remarks + 1] = remark(method) ~= "" and { method.label, remark(method) } or nil
  end
  for _, quantity in ipairs(measure.motion) do
    local any = false
    for _, method in ipairs(result.methods) do
      any = any or method.orders[quantity] ~= nil
    end
    head[#head + 1] = any and words.name(quantity) or nil
    for i, row in ipairs(any and rows or {}) do
      row[#head] = measured(result.methods[i].orders[quantity])
    end
  end
  head[#head + 1] = "agrees"
  for i, row in ipairs(rows) do
    row[#head] = agrees(result.methods[i])
  end
  return {
    caption = ("Order of each method on %s: the lowest measured, and that of each quantity."):format(result.scene),
    head = head,
    rows = rows,
    text = { true },
    note = "A method agrees if it converges to the true motion at its claimed order or better. "
      .. "A dash means that this can't be told.",
  }, { caption = "Remarks on the orders.", head = { "method", "remark" }, rows = remarks, text = { true, true } }
end

---@param result tumble.Comparison
---@param quantity tumble.Quantity
---@param adaptive_only boolean
---@return tumble.Table
local function runs(result, quantity, adaptive_only)
  local head, rows = { "method", "step", "steps", words.error(quantity), "evaluations", "time (s)" }, {}
  for _, method in ipairs(result.methods) do
    local label = words.timed(method)
    for _, run in ipairs(method.runs) do
      if run.status ~= "unsupported" and (run.tolerance or not adaptive_only) then
        local error, work = paper.error(run, quantity), run.evaluations or false
        table.insert(rows, { label, run.dt + 0.0, run.steps, error, work, run.seconds or false, run.tolerance })
        head[7], label = head[7] or run.tolerance and "tolerance", ""
      end
    end
  end
  local note = head[7] and "A run with a tolerance chooses its own steps, and has their mean."
  return {
    caption = ("%s: %s."):format(adaptive_only and "Runs under error control" or "Every run", words.setting(result)),
    head = head,
    rows = rows,
    text = { true },
    note = note,
  }
end

---@param result tumble.Comparison
---@return tumble.Table
local function model_errors(result)
  local head, rows, shown = { "method", "own order" }, {}, {}
  for _, method in ipairs(result.methods) do
    measure.raise(shown, method.model_error or {})
  end
  local quantities = {}
  for _, quantity in ipairs(measure.quantities_of(result)) do
    if (shown[quantity] or 0) > 0 then
      table.insert(quantities, quantity)
      table.insert(head, words.name(quantity))
    end
  end
  for _, method in ipairs(result.methods) do
    local row = method.model_error and { method.label, measured(method.own_order) }
    for i, quantity in ipairs(row and quantities or {}) do
      local error = method.model_error[quantity] or 0
      row[2 + i] = error > 0 and error + 0.0
    end
    rows[#rows + 1] = row
  end
  local caption = "The error that no step removes, and the order at which the runs settle on it:"
  return { caption = caption, head = head, rows = rows, text = { true } }
end

---@param result tumble.Comparison
---@param quantity tumble.Quantity
---@param format? string
---@return tumble.Table[]
return function(result, quantity, format)
  local tables
  if format == "table" then
    tables = grids(result, quantity)
    table.insert(tables, summary(result))
    table.insert(tables, model_errors(result))
    return tables
  end
  local of_orders, remarks = orders(result)
  tables = { of_orders, remarks, model_errors(result), table.unpack(paper.tables(result, quantity)) }
  table.insert(tables, runs(result, quantity, format == "tex"))
  return tables
end
