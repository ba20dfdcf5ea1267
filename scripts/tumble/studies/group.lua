-- Verdicts name the methods that fare alike in one sentence.

---@param groups table<any, string[]>
---@param key any
---@param label string is added to the group of that key
return function(groups, key, label)
  groups[key] = groups[key] or {}
  table.insert(groups[key], label)
end
