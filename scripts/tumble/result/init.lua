-- The result of any study: plain data that prints as a table, saves by extension and loads again.
local check_options = require "tumble.render.settings"
local copy = require "tumble.base.copy"
local file = require "tumble.base.file"
local input = require "tumble.base.input"
local json = require "tumble.base.json"
local native = require "tumble.native"
local record = require "tumble.result.record"
local render = require "tumble.render"

local results = { format = 1 }

local EXTENSIONS = { "csv", "html", "json", "pdf", "png", "svg", "tex" }

-- Each result's study, and the scene that it came from, for its replay. Both are code, and so are never saved.
---@type table<table, { study: tumble.Study, scene: tumble.Scene? }>
local origins = setmetatable({}, { __mode = "k" })

---@param study tumble.Study
---@param subject table a problem or a result
---@return string[] axes what `x` may be
function results.axes(study, subject)
  local axes = study.axes or {}
  return type(axes) == "function" and axes(subject) or axes --[[@as string[] ]]
end

---@param result tumble.Result
---@param study tumble.Study
---@param quantity? string whose errors to quote
---@return string[] sentences
local function verdict(result, study, quantity)
  local sentences = study.verdict(result, quantity)
  if result.partial then table.insert(sentences, 1, "The study was cut short, so some runs are missing.") end
  return sentences
end

---@param result tumble.Result
---@param format "table"|"json"|"csv"|"tex"|"svg"|"png"|"pdf"|"html"
---@param options any as `save` takes them
---@return string bytes
function results.write(result, format, options)
  local study, scene = origins[result].study, origins[result].scene
  local checked = check_options(options, study.quantities(result), results.axes(study, result))
  if format == "json" then return json.encode(result) .. "\n" end
  checked.format = format
  local document = study.view(result, checked, checked.scene --[[@as tumble.Scene?]] or scene)
  if checked.y then document.verdict = verdict(result, study, checked.y) end
  local bytes = render.write(format --[[@as "table"]], document, checked)
  return format == "table" and bytes:gsub("\n*$", "\n", 1) or bytes
end

---Whether a result could be saved there, so that a wrong destination is refused before a study runs.
---@param path string
---@return true? fine
---@return string? error
function results.check_destination(path)
  local extension = file.extension(path)
  if not pcall(input.choice, "extension", extension, EXTENSIONS) then
    return nil, ("cannot save %s: %s"):format(input.show(path), input.unknown("extension", extension, EXTENSIONS))
  end
  local draft <close>, problem = file.draft(path)
  if not draft then return nil, problem end
  return render.find(extension)
end

local methods = {}

methods.save = native.public(function(self, path, options)
  if not origins[self] then input.refuse "save is a method: call it as result:save(path)" end
  local fine, problem = results.check_destination(input.typed("path", path, "string"))
  if not fine then input.refuse("%s", problem) end
  file.save(path, results.write(self, file.extension(path), options))
end)

methods.unmet = native.public(function(self, ...)
  if not origins[self] then input.refuse "unmet is a method: call it as result:unmet(what)" end
  return require("tumble.result.expect").read(origins[self].study, { ... })(self)
end)

local Result = {
  __name = "result",
  __index = methods,
  __tostring = function(self) return results.write(self, "table"):sub(1, -2) end,
}

---Gives plain data its `tostring` and `save`.
---@generic T: table
---@param data T
---@param study tumble.Study
---@param scene? tumble.Scene
---@return T
function results.new(data, study, scene)
  origins[data] = { study = study, scene = scene }
  return setmetatable(data, Result)
end

---Works out the verdicts. `cautions` keeps the warnings of the runs apart from those that follow from the numbers.
---@param data tumble.Result
---@param study tumble.Study
local function judge(data, study)
  data.cautions = data.cautions or {}
  local warnings = study.judge(data) or {}
  data.warnings = table.move(warnings, 1, #warnings, #data.cautions + 1, copy(data.cautions))
  data.verdict = verdict(data, study)
end

---Judges what was measured or merged, and writes its warnings to standard error.
---@generic T: tumble.Result
---@param data T
---@param study tumble.Study
---@param scene? tumble.Scene
---@return T
function results.finish(data, study, scene)
  judge(data, study)
  local result = data --[[@as tumble.Result]]
  for _, warning in ipairs(result.warnings) do
    input.warn("%s", warning)
  end
  return results.new(data, study, scene)
end

---@param saved table
---@param judged table gives the fields that `saved` lacks
local function complete(saved, judged)
  for key, value in pairs(judged) do
    if saved[key] == nil then
      saved[key] = value
    elseif type(value) == "table" and type(saved[key]) == "table" and key ~= "warnings" then
      complete(saved[key], value)
    end
  end
end

---@param saved table<string, any>
---@param judged table<string, any>
---@param slack number by which two orders may differ
---@return string? dispute
local function dispute(saved, judged, slack)
  for _, name in ipairs(input.keys(saved)) do
    local said, found = saved[name], judged[name]
    local numbers = type(said) == "number" and type(found) == "number"
    if said ~= found and not (numbers and math.abs(said - found) <= slack * math.abs(found)) then
      local shown = found == nil and "can't be told" or "is " .. input.show(found)
      return ("it says that %s is %s, and by its numbers that %s"):format(name, input.show(said), shown)
    end
  end
end

---A result's verdicts are worked out anew, since a file can be edited. One from before results held their `verdict`
---keeps its own words and digits where its numbers bear them out.
---@param data tumble.Result
---@param study tumble.Study
---@param path string
---@return tumble.Result
local function rejudged(data, study, path)
  local judged, older = copy(data), not data.verdict
  judge(judged, study)
  local disputed =
    dispute(record.verdicts(study.saved, data), record.verdicts(study.saved, judged), older and 0.03 or 1e-6)
  if disputed then input.warn("the verdicts of %s were worked out anew: %s", input.show(path), disputed) end
  if disputed or not older then return judged end
  complete(data, judged)
  return data
end

---Reads a result that was saved as JSON.
---@param path string
---@param study_of fun(kind: any): tumble.Study
---@return tumble.Result
function results.load(path, study_of)
  local data, problem = json.decode(file.read(input.typed("path", path, "string")))
  if problem then input.refuse("%s is not a whole JSON file: %s", input.show(path), problem) end
  if type(data) ~= "table" then data = {} end
  if math.type(data.format) == "integer" and data.format > results.format then
    local text = "%s has format %d, and needs a newer tumble: this one reads format %d"
    input.refuse(text, input.show(path), data.format, results.format)
  end
  if data.format ~= results.format then input.refuse("%s is not a result of tumble", input.show(path)) end
  local known, study = pcall(study_of, data.kind)
  problem = not known and ("its kind, %s, is not one that this tumble knows"):format(input.show(data.kind))
    or study.saved.schema(data, "result")
  if problem then input.refuse("%s is not a sound result of a study: %s", input.show(path), problem) end
  return results.new(rejudged(data, study, path), study)
end

return results
