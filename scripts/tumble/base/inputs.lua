-- The files that have been read as input, so that no output replaces one. Files are told apart by their inodes, which
-- sees through links and other spellings of a path.
local input = require "tumble.base.input"
local system = require "tumble.modules.system"

local inputs = {}

local read, outputs = {}, {}

---io.open as it was before `guard`. The library names its inputs itself, with `add`.
inputs.open_unwatched = io.open

---@param output string
---@param path string of an input
---@return string
local function clash(output, path)
  local which = output == path and "an input" or "the input " .. input.show(path)
  return ("cannot save %s: it is %s, which would be lost"):format(input.show(output), which)
end

---Notes an input. If the command is to save there, it is refused at once, before more work is done.
---@param path any ignored unless it names a file
function inputs.add(path)
  if type(path) ~= "string" or not read[path] and system.stat(path) ~= "file" then return end
  read[path] = true
  for _, output in ipairs(outputs) do
    if system.same_file(output, path) then input.refuse("%s", clash(output, path)) end
  end
end

---@param output string
---@return string? problem if saving there would replace an input
function inputs.clash(output)
  for _, path in ipairs(system.stat(output) and input.keys(read) or {}) do
    if system.same_file(output, path) then return clash(output, path) end
  end
end

---@param library table
---@param name string of a function whose first argument is a path, and whose second may be a mode
local function watch(library, name)
  local original = library[name]
  library[name] = function(...)
    local path, mode = ...
    if name ~= "open" or not tostring(mode):find "^[wa]" then inputs.add(path) end
    return original(...)
  end
end

---For a command that saves to these paths. From now on, whatever Lua reads is an input: a scene may load its data from
---any file.
---@param paths string[]
function inputs.guard(paths)
  outputs = paths
  if #paths == 0 then return end
  for library, names in pairs { [io] = { "open", "lines", "input" }, [_G] = { "loadfile", "dofile" } } do
    for _, name in ipairs(names) do
      watch(library, name)
    end
  end
  local search = package.searchers[2]
  package.searchers[2] = function(name)
    local loader, path = search(name)
    inputs.add(path)
    return loader, path
  end
end

return inputs
