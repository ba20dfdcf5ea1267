-- What advice comes to, in a few sentences.
local measure = require "tumble.measure.state"
local ranking = require "tumble.studies.advise.ranking"
local words = require "tumble.measure.words"

---@param result tumble.Advice
---@param quantity? tumble.Quantity whose error to quote
---@return string[] sentences
return function(result, quantity)
  local best, sentences, say = result.ranking[1], words.sentences()
  local own = (result.adaptive or {})[1]
  if own and (not best or own.seconds < best.seconds) then
    local sentence = "The cheapest is %s with a tolerance of %s, at which it takes %d step%s of its own choosing."
    say(sentence, own.label, words.rough(own.tolerance), own.steps, own.steps == 1 and "" or "s")
  end
  local missed, outrun = {}, 0
  for _, entry in ipairs(result.failed) do
    if entry.model_error then say("For %s, %s.", entry.label, entry.reason) end
    missed[#missed + 1] = not entry.outrun and not entry.model_error and entry.label or nil
    outrun = outrun + (entry.outrun and 1 or 0)
  end
  if not best and result.partial then return sentences end
  if not best then
    local none = own and "No fixed step meets the tolerance" or "No method meets the tolerance"
    local ending = outrun > 0 and " in good time. Name one in `methods` for a longer search." or "."
    say(result.dt and "No method gets through at this step." or none .. ending)
    if result.reference.rough and result.reference.resolution then
      say "A force has a jump or a kink. Switch it with world:when or world:every, and far longer steps will do."
    end
    return sentences
  end
  quantity = quantity or measure.shown(result)
  local unit = quantity == "orientation" and " rad" or ""
  local error = ("its %s error is %s%s"):format(words.name(quantity), words.size(best.error[quantity]), unit)
  local tied = {}
  for _, entry in ipairs(result.dt and result.ranking or {}) do
    tied[#tied + 1] = entry.worst <= ranking.floor(result) and entry.label or nil
  end
  if #tied > 1 then
    local sentence = "At a step of %s the reference can't tell %s apart. Of those, %s is the cheapest."
    say(sentence, words.short(result.dt), words.listed(tied), best.label)
  elseif result.dt then
    say("The most accurate at a step of %s is %s: %s.", words.short(result.dt), best.label, error)
    if best.worst > 0.5 then say "Even so, it loses the motion: the step is too long for this duration." end
  else
    local sentence = (#sentences > 0 and "At a fixed step, use" or "Use") .. " %s with a step of %s (%d step%s): %s."
    say(sentence, best.label, words.short(best.dt), best.steps, best.steps == 1 and "" or "s", error)
  end
  if result.cases then say("That holds for all %d cases; the error is that of the hardest.", result.cases) end
  -- An exact method is of no use to someone who will add a torque.
  for _, entry in ipairs(best.claimed_order == math.huge and result.ranking or {}) do
    if entry.claimed_order ~= math.huge and (not result.dt or entry.worst <= 0.5) then
      say("It is exact only while no torque acts. Next is %s, with a step of %s.", entry.label, words.short(entry.dt))
      break
    end
  end
  if not result.dt and result.over == "path" and best.steps == 32 then
    say 'Errors on the way take at least 32 steps; with the error at the end (over = "end") fewer may do.'
  end
  if missed[1] then say("%s %s.", words.listed(missed), result.dt and "failed at this step" or "did not get there") end
  if outrun > 0 then
    local which = outrun == 1 and "One method was" or ("%d methods were"):format(outrun)
    say("%s given up as too slow to win. Name one in `methods` to have it ranked.", which)
  end
  return sentences
end
