-- What a comparison comes to, in a few sentences.
local hints = require "tumble.measure.hints"
local marks = require "tumble.measure.marks"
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

---Names the most accurate method at the longest step at which the most methods follow the motion.
---@param result tumble.Comparison
---@param say fun(format: string, ...: any)
---@param quantity tumble.Quantity
local function accuracy(result, say, quantity)
  local by_steps, chosen = {}, { runs = {} }
  for _, method in ipairs(marks.trusted(result) and result.methods or {}) do
    local first = marks.first_sound(method.runs, result)
    for i, run in ipairs(method.runs) do
      if i >= first and run.error and not run.tolerance then
        local group = by_steps[run.steps] or { dt = run.dt, runs = {} }
        by_steps[run.steps] = group
        table.insert(group.runs, { label = method.label, error = run.error[quantity] })
        group.means_something = group.means_something or run.marks[quantity] ~= "floor"
        if #group.runs > #chosen.runs or #group.runs == #chosen.runs and group.dt > chosen.dt then chosen = group end
      end
    end
  end
  if #chosen.runs < 2 or not chosen.means_something then return end
  local least, most = math.huge, chosen.runs[1]
  for _, entry in ipairs(chosen.runs) do
    least, most = math.min(least, entry.error), entry.error > most.error and entry or most
  end
  -- Errors within the floor can't be told apart.
  local tie, best = math.max(1.01 * least, 10 * result.floor[quantity]), {}
  for _, entry in ipairs(chosen.runs) do
    best[#best + 1] = entry.error <= tie and entry.label or nil
  end
  if #best == #chosen.runs then return end
  local from = (tie > 1.01 * least and "under %s" or "%s"):format(words.size(tie > 1.01 * least and tie or least))
  local sentence = "At a step of %s the %s runs from %s (%s) to %s (%s)."
  say(
    sentence,
    words.rough(chosen.dt),
    words.name(quantity) .. " error",
    from,
    words.listed(best),
    words.size(most.error),
    most.label
  )
  local compared, left_out = {}, {}
  for _, entry in ipairs(chosen.runs) do
    compared[entry.label] = true
  end
  for _, method in ipairs(result.methods) do
    for _, run in ipairs(not compared[method.label] and method.runs or {}) do
      left_out[#left_out + 1] = run.dt == chosen.dt and run.status ~= "unsupported" and method.label or nil
    end
  end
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
