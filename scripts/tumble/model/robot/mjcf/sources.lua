-- The files that MuJoCo may read for an MJCF file: those that it includes or attaches, and its assets. Where MuJoCo
-- looks for each differs between versions, so this takes every file that a name could stand for.
local input = require "tumble.base.input"
local inputs = require "tumble.base.inputs"
local system = require "tumble.modules.system"
local xml = require "tumble.model.robot.xml"

local ATTRIBUTE = "([%w_]+)%s*=%s*(['\"])(.-)%2"
local CHUNK_BYTES = 1 << 16 -- a study reads the meshes for each run, and small strings cost the least
local ENTITIES = { amp = "&", lt = "<", gt = ">", quot = '"', apos = "'" }

---@class tumble.MjcfNames what the XML read so far names
---@field folders string[] in which a file may be, each with its last slash
---@field subfolders string[] of those, as `meshdir`, `texturedir` and `assetdir` give them
---@field files { tag: string, name: string }[]

---@param text string
---@param names tumble.MjcfNames gets those of the text
local function collect(text, names)
  for tag, attributes in text:gmatch "<([%w_]+)([^<]*)" do
    for attribute, _, written in attributes:gmatch(ATTRIBUTE) do
      local value = written:gsub("&(%a+);", ENTITIES):gsub("\\", "/")
      if attribute:find "^file" then table.insert(names.files, { tag = tag, name = value }) end
      if attribute:find "dir$" and tag == "compiler" then table.insert(names.subfolders, value .. "/") end
    end
  end
end

---@param folder string
---@param name string
---@return string
local function join(folder, name) return name:find "^/" and name or folder .. name end

---@param name string
---@param names tumble.MjcfNames
---@param seen table<string, true> the real paths to pass over, which gets the others
---@return string[] paths of the files that exist
local function candidates(name, names, seen)
  local paths = {}
  for _, folder in ipairs(names.folders) do
    for _, subfolder in ipairs(names.subfolders) do
      for _, ending in ipairs { name, name:match "[^/]*$" } do -- `strippath` leaves the second
        local path = join(folder, join(subfolder, ending))
        local real = system.stat(path) == "file" and system.realpath(path)
        if real and not seen[real] then
          seen[real] = true
          table.insert(paths, path)
        end
      end
    end
  end
  return paths
end

---@param path string
---@param chunks string[] gets the file's
local function add_chunks(path, chunks)
  local handle <close>, problem = inputs.open_unwatched(path, "rb")
  if not handle then return input.refuse("cannot read %s", problem) end
  for chunk in handle:lines(CHUNK_BYTES) do
    table.insert(chunks, chunk)
  end
end

---Notes them all as inputs, which no output may replace.
---@param path string
---@return string[] contents which change whenever the compiled mechanism may
return function(path)
  local names, seen = { folders = {}, subfolders = { "" }, files = {} }, {}
  local contents = { system.realpath(path) }
  local function add_model(model)
    local text, folder = xml.text(model), model:match "^.*/" or ""
    table.insert(contents, text)
    if folder ~= names.folders[#names.folders] then table.insert(names.folders, folder) end
    collect(text, names)
  end
  add_model(path)
  for _, named in ipairs(names.files) do -- which grows on the way
    if named.tag == "include" or named.tag == "model" then
      for _, model in ipairs(candidates(named.name, names, seen)) do
        add_model(model)
      end
    end
  end
  for _, named in ipairs(names.files) do
    for _, asset in ipairs(candidates(named.name, names, seen)) do
      inputs.add(asset)
      table.insert(contents, asset)
      if named.tag ~= "texture" then add_chunks(asset, contents) end
    end
  end
  return contents
end
