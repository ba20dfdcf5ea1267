-- What a stability study comes to, in a few sentences.
local add = require "tumble.studies.group"
local input = require "tumble.base.input"
local words = require "tumble.measure.words"

---@param result tumble.Stability
---@return string[] sentences
return function(result)
  local sentences, say = words.sentences()
  local limited, ample, growing, absent, unlimited, inconclusive = {}, {}, {}, {}, {}, {}
  for _, method in ipairs(result.methods) do
    local limit = method.limit
    if method.caveat then
      add(inconclusive, method.caveat, method.label)
    elseif limit == math.huge then
      add(unlimited, method.longest or result.longest, method.label)
    elseif limit and limit >= result.duration then
      table.insert(ample, method.label)
    elseif limit and limit > 0 then
      table.insert(limited, ("%s for %s"):format(words.rough(limit), method.label))
    else
      table.insert(limit and growing or absent, method.label)
    end
  end
  if #limited > 0 then say("Keep the step under %s.", words.listed(limited)) end
  if #ample > 0 then say("The limit is longer than the scene's duration for %s.", words.listed(ample)) end
  local steps = input.keys(unlimited) --[[@as number[] ]]
  for _, longest in ipairs(steps) do
    say("No limit was found for %s, up to a step of %s.", words.listed(unlimited[longest]), words.rough(longest))
  end
  if #growing > 0 then
    say("At any step, disturbances grow in the end with %s; a shorter step only puts that off.", words.listed(growing))
  end
  for _, caveat in ipairs(input.keys(inconclusive)) do
    say("No limit can be told for %s: %s.", words.listed(inconclusive[caveat]), caveat)
  end
  if next(inconclusive) then say "For a step that is accurate over the scene's duration, use `advise`." end
  if #absent > 0 then say("%s could not run this scene.", words.listed(absent)) end
  return sentences
end
