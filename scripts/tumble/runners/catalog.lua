-- tumble.list: all that is installed, by kind.
local input = require "tumble.base.input"

local catalog = {}

catalog.kinds = { "integrators", "simulators", "shapes", "forces", "joints", "contacts", "scenes" }

---The kinds whose things are made by tumble.KIND.NAME { ... }.
catalog.made = { shape = true, force = true, joint = true, contact = true }

local listers = { scenes = "tumble.model.scene", simulators = "tumble.runners.simulator" }

---@param kind any
---@return table[] records in order of name
function catalog.list(kind)
  input.choice("kind", kind, catalog.kinds)
  if listers[kind] then return require(listers[kind]).list() end
  return require("tumble.model.plugins").list(kind:sub(1, -2))
end

return catalog
