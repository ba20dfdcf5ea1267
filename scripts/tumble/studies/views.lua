-- What the views of all studies share: the parts of a document that every result has.
local input = require "tumble.base.input"
local marks = require "tumble.measure.marks"
local measure = require "tumble.measure.state"
local setting = require("tumble.render.document").setting
local words = require "tumble.measure.words"

local views = {}

local BRIEF_LOADS = " It may miss a force that acts for less than %s units of time."
local ENGINES = { bullet = "Bullet", mujoco = "MuJoCo", ode = "ODE" }

---@param result table
---@return tumble.Entry[] entries of all its methods
function views.entries(result)
  local entries = {}
  for _, list in ipairs { result.methods or result.ranking or {}, result.failed } do
    table.move(list, 1, #list, #entries + 1, entries)
  end
  return entries
end

---@param entry tumble.Entry of a program
---@return string
local function program(entry)
  local settings, spelled = entry.settings or entry.options, {}
  for i, name in ipairs(input.keys(settings)) do
    spelled[i] = ("%s = %s"):format(name, words.value(settings[name]))
  end
  local name = ENGINES[entry.name] and "the real " .. ENGINES[entry.name] or "an outside program"
  local version = entry.version and ", version " .. entry.version or ""
  local rest = not entry.settings and (spelled[1] and ", and otherwise its defaults" or ", with its defaults") or ""
  return name .. version .. (spelled[1] and ", with " .. table.concat(spelled, ", ") or "") .. rest
end

---Tells the real engines from the methods that imitate them.
---@param entries tumble.Entry[]
---@return string[] sentences
local function notes_on(entries)
  local notes, say = words.sentences()
  local imitations = {}
  for _, entry in ipairs(entries) do
    if entry.language == "program" then say("%s is %s.", entry.label, program(entry)) end
    if entry.language == "C" and entry.name:find "^engine_" then table.insert(imitations, entry.label) end
  end
  if notes[1] then say "A program runs in a process of its own, and is given the same scene as every other method." end
  if imitations[1] then
    say("For %s no engine ran: tumble takes the step that the engine takes on a free body.", words.listed(imitations))
  end
  return notes
end

---@param result table
---@return string[][] names and values
local function facts(result)
  local machine, list = result.provenance, {}
  list[1] = result.scene and { "scene", result.source or result.scene .. ", given as a Lua table" }
  for _, name in ipairs(input.keys(result.params or {})) do
    list[#list + 1] = { "parameter", ("%s = %s"):format(name, words.value(result.params[name])) }
  end
  list[#list + 1] = result.seed and { "seed", tostring(result.seed) }
  if result.reference and result.quantity then
    list[#list + 1] = { "reference", words.reference(result.reference, result.quantity) }
  end
  local threads = machine.threads == 1 and "1 thread" or machine.threads .. " threads"
  list[#list + 1] = { "tumble", machine.version }
  list[#list + 1] = machine.mujoco and { "MJCF", "compiled by MuJoCo " .. machine.mujoco }
  list[#list + 1] = { "compiler", machine.compiler }
  list[#list + 1] = { "processor", ("%s (%s), %s"):format(machine.cpu, machine.simd, threads) }
  return list
end

---A document without tables, figures, rows of CSV or a replay.
---@param result table
---@param scene? tumble.Scene
---@param title string the study's question, to which the scene's name is added
---@param more? string sentences to follow those on the scene
---@return tumble.Document
function views.document(result, scene, title, more)
  local methods, sentences = {}, { result.scene and setting(result.scene, result) or "", more }
  for i, entry in ipairs(views.entries(result)) do
    methods[i] = entry.label
  end
  return {
    title = result.scene and ("%s: %s"):format(title, result.scene) or title,
    name = result.scene and ("%s-%s"):format(result.kind, result.scene) or result.kind,
    about = scene and scene.summary or result.about,
    setting = table.concat(sentences, " "):match "^ *(.*)",
    notes = notes_on(views.entries(result)),
    verdict = result.verdict or {},
    warnings = result.warnings or {},
    methods = methods,
    tables = {},
    csv = { head = {}, rows = {} },
    figures = {},
    command = result.command,
    facts = facts(result),
  }
end

---What a plot of errors may run along.
views.costs = { dt = "step size", seconds = "run time (s)", evaluations = "load evaluations" }

---@param result tumble.Comparison|tumble.Advice
---@param quantity tumble.Quantity
---@return string sentence on what the errors are taken against
function views.judged(result, quantity)
  local reference = result.reference
  local error = reference.error[quantity] or 0
  local quality = ("is good to %s in %s"):format(error == 0 and "0" or words.size(error), words.name(quantity))
  if not marks.trusted(result) then quality = marks.why_untrusted(result) end
  return ("Errors are %s, against %s, which %s.%s"):format(
    result.over == "path" and "the largest on the way" or "those at the end",
    reference.kind == "exact" and "the exact motion" or ("%d steps of %s"):format(reference.steps, reference.method),
    quality,
    reference.resolution and BRIEF_LOADS:format(words.rough(reference.resolution)) or ""
  )
end

---@param result table
---@return { time: number, kind: string }[]? events of the true motion
function views.events(result) return (result.reference or result).events end

---@param run { dt: number, tolerance: number? }
---@return string
function views.effort(run)
  return run.tolerance and "tolerance " .. words.rough(run.tolerance) or "step " .. words.short(run.dt)
end

---@param seconds number
---@param method tumble.Entry
---@return string for the terminal
function views.time(seconds, method)
  return (method.language == "Lua" and "(Lua) " or "") .. words.time(seconds):gsub("µ", "u")
end

---@param result tumble.Comparison|tumble.Advice
---@param quantity tumble.Quantity
---@return { value: number, label: string }
function views.floor(result, quantity)
  local by_reference = result.reference.kind == "numerical" and quantity ~= "deformation"
  return { value = result.floor[quantity] or 0, label = by_reference and "reference's error" or "round-off" }
end

---@param options tumble.SaveOptions
---@return boolean whether the format has figures
function views.drawn(options) return not ({ table = true, csv = true, tex = true })[options.format] end

---A row for each run. The columns after `reason` are there only if some run needs them.
---@param runs { [1]: tumble.Entry, [2]: table }[] each with its method
---@return tumble.Sheet
function views.runs(runs)
  local head, rows =
    { "method", "dt", "steps", "status", "seconds", "evaluations", table.unpack(measure.quantities) }, {}
  table.move({ "language", "reason" }, 1, 2, #head + 1, head)
  local later = 0
  for i, pair in ipairs(runs) do
    local method, run = pair[1], pair[2]
    local errors = run.error or {}
    rows[i] = { method.label, run.dt, run.steps, run.status or "ok", run.seconds, run.evaluations }
    for k = 7, #head - 2 do
      rows[i][k] = errors[head[k]]
    end
    table.move({ method.language, run.reason, errors.gap, run.tolerance, errors.penetration }, 1, 5, #head - 1, rows[i])
    later = math.max(later, errors.penetration and 3 or run.tolerance and 2 or errors.gap and 1 or 0)
  end
  table.move({ "gap", "tolerance", "penetration" }, 1, later, #head + 1, head)
  return { head = head, rows = rows }
end

return views
