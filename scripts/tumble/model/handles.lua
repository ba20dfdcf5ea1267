-- The handles of a world's joints, or of its contacts, oldest first. The host decides which are in the world: one
-- leaves with its body, and an error or Ctrl-C can come between any two lines here. So the list may hold more than the
-- host does, and is thinned when it is next read.
local roster = require "tumble.model.roster"

---@class tumble.HandleKind
---@field noun "joint"|"contact"
---@field is_present fun(handle: any): boolean
---@field serial_of fun(handle: any): integer

---@class tumble.Handles
---@field kind tumble.HandleKind
---@field handles any[]
---@field stale? boolean some of those may have left the world
---@field shown? any[] once scripts have asked for the list...
---@field view? any[] ...and what they see of it
local Handles = {}
Handles.__index = Handles

---@return any[] handles that are in the world; not to be changed
function Handles:live()
  if self.stale then
    local left = {}
    for _, handle in ipairs(self.handles) do
      if self.kind.is_present(handle) then table.insert(left, handle) end
    end
    self.handles, self.stale = left, false
  end
  return self.handles
end

---@return any[] copy of those
function Handles:list() return table.move(self:live(), 1, #self.handles, 1, {}) end

---To be called before any may leave the world.
function Handles:invalidate()
  self.stale, self.shown, self.view = true, nil, nil
end

---@param handle any
---@param add_to_host function is called with the other arguments
---@param ... any
function Handles:add(handle, add_to_host, ...)
  local stale, view, shown = self.stale, self.view, self.shown
  self.stale, self.view = true, nil
  table.insert(self.handles, handle)
  add_to_host(...)
  if view and shown then table.insert(shown, handle) end
  self.stale, self.view = stale, view
end

---@param handle any
---@param remove_from_host function is called with the other arguments
---@param ... any
function Handles:remove(handle, remove_from_host, ...)
  local view = self.view
  self:invalidate()
  remove_from_host(...)
  if view then
    self.view, self.shown = roster.without(view, handle)
  end
end

---@return any[] view world.joints or world.contacts
function Handles:show()
  if not self.view then
    self.shown = self:list()
    self.view = roster.show(self.kind.noun .. "s", self, "shown")
  end
  return self.view
end

---@param handle any
---@param place integer
---@return string
function Handles:default_name(handle, place) return ("%s %s %d"):format(handle.kind, self.kind.noun, place) end

---@return table<integer, string> names by serial, as events have them
function Handles:names()
  local names = {}
  for place, handle in ipairs(self:live()) do
    names[self.kind.serial_of(handle)] = handle.name or self:default_name(handle, place)
  end
  return names
end

---@param serial integer
---@return string title by which a message calls it
function Handles:title(serial)
  for place, handle in ipairs(self:live()) do
    if self.kind.serial_of(handle) == serial then
      return handle.name and tostring(handle) or self:default_name(handle, place)
    end
  end
  return "a removed " .. self.kind.noun
end

---@param kind tumble.HandleKind
---@param handles? any[] to start with
---@return tumble.Handles
return function(kind, handles)
  handles = handles or {}
  return setmetatable({ kind = kind, handles = table.move(handles, 1, #handles, 1, {}) }, Handles)
end
