---For a to-be-closed variable, by which a study keeps its finished runs when an error or a signal ends it.
---@param action fun()
---@return table
return function(action) return setmetatable({}, { __close = action }) end
