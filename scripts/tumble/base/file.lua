-- Saving that never spoils a file: the text goes to a temporary file beside it, which takes its name once complete.
local files = require "tumble.modules.files"
local input = require "tumble.base.input"
local inputs = require "tumble.base.inputs"
local system = require "tumble.modules.system"

local file = {}

---A file being written. Unless it is committed, closing it leaves the folder as it was.
---@class tumble.Draft
---@field path string as the user gave it
---@field target string with links followed
---@field temporary string
---@field handle file*
local Draft = {}
Draft.__index = Draft

---@param done any
---@param problem? string
function Draft:check(done, problem)
  if not done then input.refuse("cannot save %s: %s", input.show(self.path), problem) end
end

---@param ... string
function Draft:write(...) self:check(self.handle:write(...)) end

function Draft:commit()
  local clash = inputs.clash(self.path)
  if clash then input.refuse("%s", clash) end
  self:check(files.sync(self.handle))
  self:check(self.handle:close())
  self:check(os.rename(self.temporary, self.target))
  self.temporary = nil
end

function Draft:__close()
  if io.type(self.handle) == "file" then self.handle:close() end
  if self.temporary then os.remove(self.temporary) end
end

---@param path string
---@return tumble.Draft? draft
---@return string? error
function file.draft(path)
  local function refusal(problem) return nil, ("cannot save %s: %s"):format(input.show(path), problem) end
  if path:find "\0" then return refusal "its name holds a zero byte" end
  local clash = inputs.clash(path)
  if clash then return nil, clash end
  local target = system.realpath(path) or path
  local kind = system.stat(target)
  if kind == "folder" then return refusal "it is a folder" end
  if kind == "other" then return refusal "it is not a regular file" end
  local handle, temporary = files.open_beside(target)
  if not handle then return refusal(temporary) end
  return (setmetatable({ path = path, target = target, temporary = temporary, handle = handle }, Draft))
end

---@param path string
---@param text string
function file.save(path, text)
  local draft <close>, problem = file.draft(path)
  if not draft then return input.refuse("%s", problem) end
  draft:write(text)
  draft:commit()
end

---@param path string
---@return string text
function file.read(path)
  local handle <close>, problem = inputs.open_unwatched(path, "rb")
  if not handle then input.refuse("cannot read %s", problem) end
  local text, reason = assert(handle):read "a"
  if not text then input.refuse("cannot read %s: %s", path, reason) end
  return text
end

---@param path string
---@return string extension in lower case, without its dot; empty if there is none
function file.extension(path) return (path:match "%.([^./]*)$" or ""):lower() end

return file
