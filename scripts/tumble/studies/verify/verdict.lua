-- What the logs come to, in a few sentences.
local hints = require "tumble.studies.verify.hints"
local input = require "tumble.base.input"
local judge = require "tumble.studies.verify.judge"
local marks = require "tumble.measure.marks"
local number = require "tumble.base.number"
local words = require "tumble.measure.words"

---@param log tumble.Graded
---@param result tumble.Verification
---@param wanted? string
---@return string quantity the one asked for, or else that in which it is furthest from the true motion
local function quoted(log, result, wanted)
  if log.error[wanted] then
    return wanted --[[@as string]]
  end
  local worst, most = result.quantity, -1
  for _, quantity in ipairs { result.quantity, table.unpack(judge.motion) } do
    local error = log.error[quantity]
    local share = error and (log.marks[quantity] == "floor" and 0 or error / judge.span(log, quantity, result)) or -1
    if share > most then
      worst, most = quantity, share
    end
  end
  return worst
end

---@param log tumble.Graded
---@param result tumble.Verification
---@param wanted? string
---@return string sentence
local function accuracy(log, result, wanted)
  local quantity = quoted(log, result, wanted)
  local name, error, mark = words.name(quantity), words.size(log.error[quantity]), log.marks[quantity]
  if mark == "floor" then
    local floor = judge.floor(log, quantity, result)
    local limit = log.floor[quantity] >= floor and "its printed digits"
      or log.floats and floor > judge.reference_error(log, quantity, result) and "the round-off of single precision"
      or "round-off and the reference's error"
    local text = "%s is within %s in %s, which is too near the limit set by %s to say anything of the method."
    return text:format(log.file, error, name, limit)
  end
  for _, joint in ipairs(input.keys(log.joints or {})) do
    if log.joints[joint][quantity] == log.error[quantity] then
      name = ("%s, at %s"):format(words.name(quantity), input.show(joint))
    end
  end
  if mark ~= "lost" then return ("%s is off by up to %s in %s."):format(log.file, error, name) end
  local first = log.series[quantity][1] > 0.1 * judge.span(log, quantity, result) and log.from < result.duration / 100
  local advice = first
    and not log.hints[1]
    and " It differs from the start: check the scene's params, the axes, and the units, --time-unit too."
  return ("%s loses the true motion: it is off by up to %s in %s.%s"):format(log.file, error, name, advice or "")
end

---@param result tumble.Verification
---@param quantity? string whose errors to quote
---@return string[] sentences
return function(result, quantity)
  local sentences, say = words.sentences()
  local finest, told = result.logs[1], {}
  for _, log in ipairs(result.logs) do
    finest = log.dt < finest.dt and log or finest
  end
  for _, log in ipairs(result.logs) do
    if log.incomplete then say("%s %s, so its errors are those of a part of the run.", log.file, log.incomplete) end
  end
  if not marks.trusted(result) then
    local cause = marks.why_untrusted(result)
    say("The reference %s, so these errors can't be trusted; try a shorter --duration.", cause)
    return sentences
  end
  if result.order then
    say("The logs show order %s%s.", number.format("%.2f", result.order), result.caveat and "; " .. result.caveat or "")
  elseif #result.logs > 1 then
    say("No order can be measured: %s.", result.reason)
  end
  for _, log in ipairs(result.order and { finest } or result.logs) do
    say("%s", accuracy(log, result, quantity))
  end
  for _, log in ipairs { finest, table.unpack(result.logs) } do
    local names, assumed = {}, { table.unpack(result.assume) }
    for i, hint in ipairs(log.hints) do
      names[i], assumed[#assumed + 1] = hint.name, hints.can_be_assumed(hint.name) and hint.name or nil
    end
    table.sort(names)
    if names[1] and not told[table.concat(names)] then
      told[table.concat(names)] = true
      for _, hint in ipairs(log.hints) do
        say("%s%s", #result.logs > 1 and log.file .. ": " or "", hint.message)
      end
      if #assumed > #result.assume then say("To grade it so, give --assume %s.", table.concat(assumed, ",")) end
    end
  end
  return sentences
end
