-- What a drift study comes to, in a few sentences.
local add = require "tumble.studies.group"
local hints = require "tumble.measure.hints"
local input = require "tumble.base.input"
local trend = require "tumble.studies.drift.trend"
local words = require "tumble.measure.words"

local PHRASES = {
  { "round-off", "is kept to round-off by" },
  { "bounded", "stays bounded with" },
  { "wandering", "wanders off as a random walk with" },
  { "drifting", "drifts with" },
}
-- Each is said of one method, or of several.
local ENDINGS = {
  { "diverged", "%s diverged before the end; try a shorter step." },
  { "lost", "%s lost the motion: the energy changed by more than its own size." },
  { "failed", "%s failed to run." },
  { "unsupported", "%s can't run this scene." },
}
local ENERGY = {
  { "gains", "%s gains energy.", "%s gain energy." },
  { "loses", "%s loses energy.", "%s lose energy." },
  {
    "gains explicit",
    "%s gains energy, because it takes the gyroscopic term explicitly.",
    "%s gain energy, because they take the gyroscopic term explicitly.",
  },
  {
    "loses implicit",
    "%s loses energy, because it takes the gyroscopic term implicitly.",
    "%s lose energy, because they take the gyroscopic term implicitly.",
  },
  {
    "ends higher",
    "%s gains energy, where the true motion loses it.",
    "%s gain energy, where the true motion loses it.",
  },
}
local CAUSES = { gains = "explicit", loses = "implicit" }

---Every method is named, however many there are.
---@param groups table<string, string[]> labels
---@param sentences string[][] each with the key of its group
---@param say fun(format: string, ...: any)
local function say_groups(groups, sentences, say)
  for _, sentence in ipairs(sentences) do
    local labels = groups[sentence[1]] or {}
    if #labels == 1 then say(sentence[2], labels[1]) end
    if #labels > 1 then
      say(sentence[3] or sentence[2], table.concat(labels, ", ", 1, #labels - 1) .. " and " .. labels[#labels])
    end
  end
end

---@param result tumble.Drift
---@param method tumble.Drifted
---@return string? key of ENERGY
local function energy_group(result, method)
  local direction, series = (method.direction or {}).energy, method.series.energy
  if direction then
    return method.gyroscopic_term == CAUSES[direction] and direction .. " " .. method.gyroscopic_term or direction
  end
  return result.dissipates and (series[#series] or 0) > result.floor and "ends higher" or nil
end

---@param methods tumble.Drifted[]
---@param name string
---@param say fun(format: string, ...: any)
local function trends(methods, name, say)
  local groups, unclear, clauses = {}, {}, {}
  for _, method in ipairs(methods) do
    local verdict, evidence = method.trend[name], (method.evidence or {})[name]
    local told_apart = name == "energy" and (method.direction or {}).energy
    if verdict and method.status == "ok" and not told_apart then
      local wanders = verdict == "drifting" and evidence and trend.walk(evidence)
      add(
        verdict == "unclear" and unclear or groups,
        method.why[name] or wanders and "wandering" or verdict,
        method.label
      )
    end
  end
  for _, phrase in ipairs(PHRASES) do
    clauses[#clauses + 1] = groups[phrase[1]] and phrase[2] .. " " .. words.listed(groups[phrase[1]])
  end
  if #clauses > 0 then say("The %s %s.", words.name(name), table.concat(clauses, "; it ")) end
  for _, why in ipairs(input.keys(unclear)) do
    say("The trend of the %s can't be told for %s: %s.", words.name(name), words.listed(unclear[why]), why)
  end
end

---@param result tumble.Drift
---@return string[] sentences
return function(result)
  local sentences, say = words.sentences()
  local endings, energies, judged, changing = {}, {}, {}, {}
  for _, method in ipairs(result.methods) do
    local lost = method.status == "ok" and method.trend.energy == "drifting" and method.largest.energy > 1
    add(endings, lost and not energy_group(result, method) and "lost" or method.status, method.label)
    for _, sentence in ipairs(hints.sentences(method.label, method.hints)) do
      say("%s", sentence)
    end
    -- What a method keeps of another motion than the true one is no merit.
    if not hints.refutation(method.hints) then
      table.insert(judged, method)
      add(energies, energy_group(result, method) or "", method.label)
    end
    for name, verdict in pairs(method.trend) do
      changing[name] = changing[name] or verdict == "not conserved"
    end
  end
  say_groups(endings, ENDINGS, say)
  say_groups(energies, ENERGY, say)
  local unjudged = {}
  for _, name in ipairs(result.quantities) do
    if changing[name] then
      table.insert(unjudged, words.name(name))
    else
      trends(judged, name, say)
    end
  end
  if unjudged[1] then say("The true motion doesn't keep the %s, so no method has to.", words.listed(unjudged)) end
  return sentences
end
