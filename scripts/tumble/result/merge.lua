-- Joins saved results of one problem, and refuses those of different ones.
local identity = require "tumble.measure.identity"
local input = require "tumble.base.input"
local json = require "tumble.base.json"
local measure = require "tumble.measure.state"
local record = require "tumble.result.record"
local results = require "tumble.result"

local merge = {}

local PROBLEM = { "kind", "scene", "duration", "params", "seed" }
local METHOD = { "name", "options", "claimed_order", "language", "precision" }
local COMPARED = { "joint_value", "joint_rate", table.unpack(measure.motion) }
local REPEATS_WITHIN = 0.01
local OTHER_PROCESSORS = "The runs were timed on different processors, so compare their evaluations, not their seconds."

---@param a any
---@param b any
---@return boolean
local function equal(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do
    if not equal(value, b[key]) then return false end
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  return true
end

---@param a table
---@param b table
---@param fields string[]
---@return string? difference in the first field that has one
local function difference(a, b, fields)
  for _, field in ipairs(fields) do
    if not equal(a[field], b[field]) then
      local shown = {}
      for i, owner in ipairs { a, b } do
        local value = owner[field]
        shown[i] = type(value) == "table" and json.encode(value, true) or input.show(value)
      end
      return ("%s is %s in one and %s in the other"):format(field, shown[1], shown[2])
    end
  end
end

---@param a tumble.Result
---@param b tumble.Result
---@param fields? string[] that they must share beyond the scene's
---@return string? difference between their problems
function merge.difference(a, b, fields)
  local differs = difference(a, b, PROBLEM) or difference(a, b, fields or {})
  if differs or identity.same(a.fingerprint, b.fingerprint) and identity.same(a.identity, b.identity) then
    return differs
  end
  return ("both call their scene '%s', but its bodies or forces differ"):format(a.scene)
end

---Finds an entry by its label, and refuses another method of that label.
---@generic T: tumble.Entry
---@param list T[]
---@param entry tumble.Entry
---@param name string of the file that the entry comes from
---@return T?
function merge.find(list, entry, name)
  for _, other in ipairs(list) do
    if record.label(other) == record.label(entry) then
      local differs = difference(other, entry, METHOD)
        or other.version and entry.version and difference(other, entry, { "version" })
        or not identity.same(other.signature, entry.signature) and "its first steps differ; give it another label"
      if differs then input.refuse("%s has another method with the label '%s': %s", name, entry.label, differs) end
      other.signature = other.signature or entry.signature
      return other
    end
  end
end

---Whether a run that was made twice has the same errors. Lost motions differ by chance, so they are not compared.
---@param a { error: tumble.Amounts?, marks: table?, lost: true? }
---@param b { error: tumble.Amounts?, marks: table?, lost: true? }
---@param noise fun(quantity: string): number by how much rounding may make them differ
---@return boolean
function merge.same_errors(a, b, noise)
  if not a.error or not b.error or a.lost or b.lost then return true end
  for _, quantity in ipairs(COMPARED) do
    local ours, theirs = a.error[quantity], b.error[quantity]
    local lost = (a.marks or {})[quantity] == "lost" or (b.marks or {})[quantity] == "lost"
    if (ours == nil) ~= (theirs == nil) then return false end
    if ours and not lost and math.abs(ours - theirs) > REPEATS_WITHIN * ours + noise(quantity) then return false end
  end
  return true
end

---Joins what header.reference wrote: the merged result claims no more than either part.
---@param merged tumble.Judged
---@param part tumble.Judged
local function join_references(merged, part)
  local ours, theirs = merged.reference, part.reference
  measure.raise(merged.floor, part.floor)
  measure.raise(ours.error, theirs.error)
  ours.resolution = ours.resolution and theirs.resolution and math.max(ours.resolution, theirs.resolution)
end

---Joins texts that differ, each once.
---@param text string
---@param more string
---@param separator string
---@return string
local function union(text, more, separator)
  for piece in (more .. separator):gmatch("(.-)" .. separator) do
    if not (separator .. text .. separator):find(separator .. piece .. separator, 1, true) then
      text = text .. separator .. piece
    end
  end
  return text
end

---@param merged tumble.Result
---@param caution string
local function caution_once(merged, caution)
  for _, known in ipairs(merged.cautions) do
    if known == caution then return end
  end
  table.insert(merged.cautions, caution)
end

---@class tumble.Merging
---@field saved tumble.Saved
---@field merged table
---@field places table<table, table<number, integer>> for each entry that has gained runs, where each key stands

---A run that failed, as when its program was missing, gives way to one that didn't.
---@param self tumble.Merging
---@param ours table an entry of the merged result
---@param theirs table the same entry of the part
---@param part table
---@param name string
local function join_runs(self, ours, theirs, part, name)
  local described = assert(self.saved.runs)
  local runs, places = ours[described.field], self.places[ours]
  if not places then
    places = {}
    for place, run in ipairs(runs) do
      places[described.key(run)] = place
    end
    self.places[ours] = places
  end
  for _, run in ipairs(theirs[described.field]) do
    local place = places[described.key(run)] or #runs + 1
    local known = runs[place]
    if not known or known.status == "failed" then
      runs[place], places[described.key(run)] = run, place
    elseif run.status ~= "failed" then
      if known.status ~= run.status or not described.repeats(known, run, ours, self.merged, part) then
        local text = "%s has another result for '%s' %s; if the method has changed, give it another label"
        input.refuse(text, name, ours.label, described.name(run, part))
      end
    end
  end
end

---@param self tumble.Merging
---@param part table
---@param name string
local function join_entries(self, part, name)
  local merged = self.merged
  for _, list in ipairs(record.lists(self.saved)) do
    for _, entry in ipairs(part[list] or {}) do
      merged[list] = merged[list] or {}
      local known = merge.find(merged[list], entry, name)
      if not known then
        table.insert(merged[list], entry)
      elseif self.saved.runs then
        join_runs(self, known, entry, part, name)
      end
    end
  end
end

---@param merged table
---@param part table
local function join_headers(merged, part)
  merged.partial, merged.identity = merged.partial or part.partial, merged.identity or part.identity
  merged.command = union(merged.command, part.command, "\n")
  for _, field in ipairs { "version", "cpu", "simd", "compiler" } do
    merged.provenance[field] = union(merged.provenance[field], part.provenance[field], "; ")
  end
  for _, caution in ipairs(part.cautions) do
    caution_once(merged, caution)
  end
  -- Of the results that have a reference, only those of logs have no run times.
  local timed = merged.reference and not merged.logs
  if timed and (merged.provenance.cpu .. merged.provenance.simd):find "; " then
    caution_once(merged, OTHER_PROCESSORS)
  end
end

---@param parts tumble.Result[] as loaded; they are used up
---@param names string[] their files, for messages
---@param study tumble.Study of the first
---@param scene? tumble.Scene for the replay
---@return tumble.Result
function merge.all(parts, names, study, scene)
  local saved, merged = study.saved, parts[1] --[[@as table]]
  local self = { saved = saved, merged = merged, places = {} }
  for i = 2, #parts do
    local part = parts[i] --[[@as table]]
    local differs = merge.difference(merged, part, saved.same)
    if differs then input.refuse("%s and %s are results of different problems: %s", names[1], names[i], differs) end
    if merged.reference then join_references(merged, part) end
    if saved.join then saved.join(merged, part, names[i]) end
    join_entries(self, part, names[i])
    join_headers(merged, part)
  end
  for entry in pairs(self.places) do
    table.sort(entry[saved.runs.field], function(a, b) return saved.runs.key(a) < saved.runs.key(b) end)
  end
  return results.finish(merged, study, scene)
end

return merge
