local native = require "tumble.native"

---@param done boolean
---@param ... any
---@return boolean done
---@return any ...
local function passing_interruptions(done, ...)
  if not done and native.failure((...)) == "interrupted" then error(..., 0) end
  return done, ...
end

---pcall, which doesn't catch Ctrl-C or the end of --max-seconds.
---@param f function
---@param ... any
---@return boolean done
---@return any ...
return function(f, ...) return passing_interruptions(pcall(f, ...)) end
