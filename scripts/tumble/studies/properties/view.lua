-- What there is to show of a properties study: each verdict with its residual, overall and scene by scene.
local judge = require "tumble.studies.properties.judge"
local views = require "tumble.studies.views"
local words = require "tumble.measure.words"

local HEADS = { "symmetric", "symplectic", "keeps energy", "keeps angular momentum" }
local ANSWERS, TEXT = { [true] = "yes", [false] = "no" }, { true, true, true, true, true, true }
local TERMS = "A method is symmetric if stepping back undoes its steps, and symplectic if it keeps areas in phase "
  .. "space, as a motion without friction does. Either usually keeps the energy from drifting."
local RESIDUAL = "The number is the residual: by how much the steps miss the property, as a share of the motion. Yes "
  .. "means that it is within its own round-off, and ? that the step is too accurate to tell. A dash stands where the "
  .. "true motion lacks the property too."

---@param row tumble.Cell[] gets a cell for each property
---@param trial tumble.Trial
---@return tumble.Cell[] row
local function with_residuals(row, trial)
  if trial.status ~= "ok" then
    table.insert(row, trial.status)
    return row
  end
  for _, name in ipairs(judge.properties) do
    local residual = trial.residuals[name]
    row[#row + 1] = residual and { residual + 0.0, before = ANSWERS[trial.holds[name]] or "?" } or false
  end
  return row
end

---@param result tumble.Properties
---@return tumble.Table
local function overall(result)
  local rows = {}
  for i, method in ipairs(result.methods) do
    rows[i] = { method.label }
    for k, name in ipairs(judge.properties) do
      local answer = ANSWERS[method[name]] or method.residuals[name] and "?" or false
      rows[i][k + 1] = judge.lost_on_joints(method, result.probes, name) and "yes, without joints" or answer
    end
  end
  return {
    caption = "What each method keeps. The energy and the angular momentum are those of the free body:",
    head = { "method", HEADS[1], HEADS[2], "energy", "angular momentum" },
    rows = rows,
    text = TEXT,
    note = TERMS,
  }
end

---@param result tumble.Properties
---@return tumble.Table[]
local function tables(result)
  local rows, scenes = {}, {}
  for _, method in ipairs(result.methods) do
    for k, trial in ipairs(method.trials) do
      local row = { k == 1 and method.label or "", not result.scene and result.probes[k].name or nil }
      rows[#rows + 1] = (result.scene or trial.status ~= "unsupported") and with_residuals(row, trial) or nil
    end
  end
  if result.scene then
    local head = { "method", table.unpack(HEADS) }
    return {
      { caption = "What each method keeps:", head = head, rows = rows, text = TEXT, note = TERMS .. " " .. RESIDUAL },
    }
  end
  for i, line in ipairs(require "tumble.studies.properties.probes") do
    scenes[i] = { line.scene.name, line.scene.summary }
  end
  local head = { "method", "on", HEADS[1], HEADS[2], "energy", "angular momentum" }
  return {
    overall(result),
    { caption = "The scenes:", head = { "scene", "is" }, rows = scenes, text = TEXT },
    { caption = "What each keeps, scene by scene:", head = head, rows = rows, text = TEXT, note = RESIDUAL },
  }
end

---@param result tumble.Properties
---@return tumble.Sheet
local function sheet(result)
  local rows = {}
  for _, method in ipairs(result.methods) do
    for k, trial in ipairs(method.trials) do
      for _, name in ipairs(judge.properties) do
        local row = { method.label, result.probes[k].name, trial.dt, trial.status, name }
        row[6], row[7], row[8], row[9] = trial.holds[name], trial.residuals[name], trial.floors[name], trial.error
        rows[#rows + 1] = row
      end
    end
  end
  local head = { "method", "scene", "dt", "status", "property", "holds", "residual", "floor", "error" }
  return { head = head, rows = rows }
end

---@param result tumble.Properties
---@param name string
---@return tumble.Figure
local function ranking(result, name)
  local rows = {}
  for i, method in ipairs(result.methods) do
    local note = judge.lost_on_joints(method, result.probes, name) and "yes, without joints" or ANSWERS[method[name]]
    note = note or method.residuals[name] and "can't tell" or method.why[name]
    rows[i] = { label = method.label, value = method.residuals[name], note = note }
  end
  local on = result.scene or judge.totals[name] and "a free body" or "the worst of the scenes without joints"
  local property = judge.totals[name] and "keeps " .. words.name(judge.totals[name]) or name
  return { title = ("%s: on %s"):format(property, on), x = { label = "residual", log = true }, rows = rows }
end

---@param result tumble.Properties
---@return string sentence
local function steps_taken(result)
  local least, most = math.huge, 0
  for _, method in ipairs(result.methods) do
    for _, trial in ipairs(method.trials) do
      least, most = math.min(least, trial.dt), math.max(most, trial.dt)
    end
  end
  local size = words.rough(math.min(least, result.dt)) .. (most > least and " to " .. words.rough(most) or "")
  local scenes = result.scene and "from its start" or ("on each of %d small scenes"):format(#result.probes)
  return ("Each method takes %d steps of %s %s."):format(result.steps, size, scenes)
end

---@param result tumble.Properties
---@param options tumble.SaveOptions
---@param scene? tumble.Scene
---@return tumble.Document
return function(result, options, scene)
  local document = views.document(result, scene, "What each method keeps", steps_taken(result))
  document.tables, document.csv = tables(result), sheet(result)
  if not views.drawn(options) then return document end
  local first = options.y or "symplectic"
  document.figures[1] = ranking(result, first)
  document.figures[1].caption = TERMS
    .. " A residual is by how much the steps miss the property, as a share of the "
    .. "motion. Those of the methods that have it are round-off."
  for _, name in ipairs(options.format == "html" and judge.properties or {}) do
    document.figures[#document.figures + 1] = name ~= first and ranking(result, name) or nil
  end
  return document
end
