---@meta tumble.native
-- The C module under the library. It is not a public interface: scripts use `require "tumble"`.

---@class tumble.native
---@field version string
---@field compiler string
---@field home string the folder of the program, or of the Lua module
---@field simd "baseline"|"avx2"|"avx512"
---@field threads integer
local native = {}

---Raises an error at the line of the nearest caller outside the library.
---@param message string
function native.raise(message) end

---Wraps a public function in a C frame, so that a tail call to it keeps the caller's line.
---@generic F: function
---@param f F
---@return F
function native.public(f) end

---Why a step failed, given the error that it raised; nil for a mistake in the user's own Lua.
---@param error any
---@return "diverged"|"unsupported"|"interrupted"|nil
function native.failure(error) end

---@return number seconds on a monotonic clock
function native.clock() end

---@param pattern string as glob(3) reads it
---@return string[] paths sorted
function native.glob(pattern) end

---@param path string
---@return string? path absolute, with links resolved
---@return string? error
function native.realpath(path) end

---@param path string
---@return "file"|"folder"|"other"|nil kind
---@return integer|string size_or_error
function native.stat(path) end

---@param path string
---@return boolean? made
---@return string? error
function native.mkdir(path) end

---@param file file*
---@return boolean
function native.isatty(file) end

---Makes and opens a new file in the folder of `target`, with the permissions that `target` has or would get.
---@param target string
---@return file*? file
---@return string path_or_error
function native.open_beside(target) end

---Flushes a file and waits until the disk has it.
---@param file file*
---@return boolean? done
---@return string? error
function native.sync(file) end

---An empty table is written as an object, unless its metatable has a field `list`.
---@param value any
---@param compact? boolean on one line
---@return string
function native.json_encode(value, compact) end

---@param text string
---@return table? value
---@return string? error
function native.json_decode(text) end

return native
