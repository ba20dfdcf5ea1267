-- What a comparison comes to, in a few sentences.
local hints = require "tumble.measure.hints"
local marks = require "tumble.measure.marks"
local noise = require "tumble.measure.noise"
local number = require "tumble.base.number"
local order = require "tumble.measure.order"
local words = require "tumble.measure.words"

---@param method tumble.Compared
---@return string? sentence on a method that doesn't simply agree, unless the table says all that there is
local function finding(method)
  local standing, shown = order.standing(method), method.order and number.format("%.2f", method.order)
  local claims = method.claimed_order and ("%s claims %s, but"):format(method.label, order.claim(method.claimed_order))
  if method.model_error then
    return ("%s converges to another motion than the true one, so no shorter step removes its error."):format(
      method.label
    )
  elseif standing == "below" then
    local doubt = method.agrees == nil and method.caveat
    return ("%s shows order %s.%s"):format(
      claims,
      shown,
      doubt and (" That is no proof against it: %s."):format(doubt) or ""
    )
  elseif method.agrees == false then
    return ("%s %s."):format(claims, method.reason)
  elseif standing == "unclaimed" then
    return ("%s shows order %s."):format(method.label, shown)
  elseif shown and not method.agrees then
    return ("%s shows order %s so far, but %s."):format(method.label, shown, method.caveat)
  end
end

---@param result tumble.Comparison
---@param say fun(format: string, ...: any)
local function orders(result, say)
  local agreeing, exact, unmeasured, better = {}, {}, {}, false
  for _, method in ipairs(result.methods) do
    local sentence, standing, first = finding(method), order.standing(method), method.runs[1]
    if sentence then
      say("%s", sentence)
    elseif method.agrees then
      table.insert(agreeing, method.label)
      better = better or standing ~= "agrees"
    elseif not (first and first.tolerance) then
      unmeasured[#unmeasured + 1] = standing ~= "exact" and method.label or nil
    end
    exact[#exact + 1] = standing == "exact" and method.label or nil
    for _, hint in ipairs(hints.sentences(method.label, method.hints)) do
      say("%s", hint)
    end
  end
  local ending = better and ", or do better" or ""
  if #agreeing == 1 then
    say("%s shows the order that it claims%s.", agreeing[1], better and ", or does better" or "")
  elseif #agreeing > 1 then
    local which = #agreeing == #result.methods and #agreeing > 2 and ("All %d methods"):format(#agreeing)
      or words.listed(agreeing)
    say("%s show the order that they claim%s.", which, ending)
  end
  if exact[1] then say("The error is only round-off for %s.", words.listed(exact)) end
  if unmeasured[1] then say("No order can be measured for %s.", words.listed(unmeasured)) end
end

local KINK = "A force has a jump, a kink or a brief pulse, which lowers the order of any method. Methods keep their \z
  order if it is switched by world:when, or is a joint's limit, friction or max_effort, or a rigid contact."
local NOT_SMOOTH = "The motion is not smooth even between its events, as where a compliant contact of exponent 1.5 \z
  begins, or a slip turns as it ends. That lowers the order of any method."

---@param result tumble.Comparison
---@param say fun(format: string, ...: any)
local function smoothness(result, say)
  local reference, stepping = result.reference, {}
  for _, method in ipairs(result.methods) do
    stepping[#stepping + 1] = method.steps_through and method.label or nil
  end
  if stepping[1] then
    say(
      "The true motion has events. Steps are not cut at them under %s, so the claim there is order 1.",
      words.listed(stepping)
    )
  end
  -- Where the contacts leave the motion open, the runs part for that reason, which a warning gives.
  if not reference.rough or marks.ambiguous(result) then return end
  local has_contacts = result.floor.penetration ~= nil
  say((has_contacts or reference.events and not reference.resolution) and NOT_SMOOTH or KINK)
  if has_contacts and reference.resolution then say "So does a jump or a kink in a force of the scene's own." end
end

---@param result tumble.Comparison
---@param say fun(format: string, ...: any)
---@param quantity tumble.Quantity
local function tolerances(result, say, quantity)
  for _, method in ipairs(result.methods) do
    local last = method.runs[#method.runs]
    if last and last.tolerance and last.error then
      local sentence = "At a tolerance of %s, %s takes %d evaluations, and its %s error is %s."
      local error = words.size(last.error[quantity])
      say(sentence, words.short(last.tolerance), method.label, last.evaluations, words.name(quantity), error)
    elseif last and last.tolerance then
      say("%s can't meet a tolerance of %s: %s.", method.label, words.short(last.tolerance), last.reason)
    end
  end
end

---@param result tumble.Comparison
---@return table<string, tumble.Run> runs by label, at the longest step at which the most methods follow the motion
---@return number? dt nil unless two do
local function common_runs(result)
  local by_steps, chosen = {}, { runs = {}, count = 1, dt = math.huge }
  for _, method in ipairs(marks.trusted(result) and result.methods or {}) do
    for i = marks.first_sound(method.runs, result), #method.runs do
      local run = method.runs[i]
      if run.error and not run.tolerance then
        local group = by_steps[run.steps] or { runs = {}, count = 0, dt = run.dt }
        by_steps[run.steps], group.runs[method.label], group.count = group, run, group.count + 1
        if group.count > chosen.count or group.count == chosen.count and group.dt > chosen.dt then chosen = group end
      end
    end
  end
  return chosen.runs, chosen.count > 1 and chosen.dt or nil
end

---Names the most accurate method and the least, at one step.
---@param result tumble.Comparison
---@param say fun(format: string, ...: any)
---@param quantity tumble.Quantity
local function accuracy(result, say, quantity)
  local runs, dt = common_runs(result)
  local least, worst = math.huge, nil
  for _, method in ipairs(result.methods) do
    local error = runs[method.label] and runs[method.label].error[quantity]
    least = math.min(least, error or math.huge)
    if error and (not worst or error > runs[worst].error[quantity]) then worst = method.label end
  end
  -- Errors within the floor can't be told apart.
  local tie, best, left_out = math.max(1.01 * least, noise.margin * result.floor[quantity]), {}, {}
  if not dt or runs[worst].error[quantity] <= tie or runs[worst].marks[quantity] == "floor" then return end
  for _, method in ipairs(result.methods) do
    local compared = runs[method.label]
    best[#best + 1] = compared and compared.error[quantity] <= tie and method.label or nil
    for _, run in ipairs(compared and {} or method.runs) do
      left_out[#left_out + 1] = run.dt == dt and run.status ~= "unsupported" and method.label or nil
    end
  end
  local from = tie > 1.01 * least and "under " .. words.size(tie) or words.size(least)
  local most = words.size(runs[worst].error[quantity])
  local sentence = "At a step of %s the %s error runs from %s (%s) to %s (%s)."
  say(sentence, words.rough(dt), words.name(quantity), from, words.listed(best), most, worst)
  if #left_out > 0 then say("That leaves out %s, which lost the motion at that step.", words.listed(left_out)) end
end

---@param result tumble.Comparison
---@param quantity? tumble.Quantity whose errors to quote
---@return string[] sentences
return function(result, quantity)
  local sentences, say = words.sentences()
  orders(result, say)
  smoothness(result, say)
  accuracy(result, say, quantity or result.quantity)
  tolerances(result, say, quantity or result.quantity)
  return sentences
end
