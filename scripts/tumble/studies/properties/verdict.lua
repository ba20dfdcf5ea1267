-- What a properties study comes to, in a few sentences.
local add = require "tumble.studies.group"
local input = require "tumble.base.input"
local judge = require "tumble.studies.properties.judge"
local words = require "tumble.measure.words"

---@param result tumble.Properties
---@param name string
---@return string
local function subject(result, name)
  local total = judge.totals[name]
  if not total then return name == "symmetric" and "Symmetry in time" or "The symplectic form" end
  return (result.scene and "The " or "A free body's ") .. words.name(total)
end

---@param result tumble.Properties
---@return string[] sentences
return function(result)
  local sentences, say = words.sentences()
  local lacking = {}
  for _, name in ipairs(judge.properties) do
    local groups, inconclusive, clauses = { [true] = {}, [false] = {} }, {}, {}
    for _, method in ipairs(result.methods) do
      local why = method.why[name]
      add(why and inconclusive or groups, why or method[name], method.label)
    end
    clauses[1] = groups[true][1] and "is kept by " .. words.listed(groups[true])
    clauses[#clauses + 1] = groups[false][1] and "is not kept by " .. words.listed(groups[false])
    if clauses[1] then say("%s %s.", subject(result, name), table.concat(clauses, "; it ")) end
    for _, why in ipairs(input.keys(inconclusive)) do
      if why == judge.lacking then
        table.insert(lacking, subject(result, name):lower())
      else
        say("%s can't be judged for %s: %s.", subject(result, name), words.listed(inconclusive[why]), why)
      end
    end
  end
  if lacking[1] then say("The true motion doesn't keep %s, so no method has to.", words.listed(lacking)) end
  if #lacking == #judge.properties then
    say "Friction, damping and inelastic impacts take all four away. Try the scene without them, or give no scene."
  end
  for _, name in ipairs(judge.properties) do
    local losers = {}
    for _, method in ipairs(result.methods) do
      losers[#losers + 1] = judge.lost_on_joints(method, result.probes, name) and method.label or nil
    end
    if losers[1] then say("On a mechanism, %s is lost by %s.", subject(result, name):lower(), words.listed(losers)) end
  end
  return sentences
end
