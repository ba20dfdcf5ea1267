-- tumble.world, and those of a world's methods and fields that are not hot. The host has `add`, `step` and the rest.
local contacts = require "tumble.model.contacts"
local copy = require "tumble.base.copy"
local events = require "tumble.model.events"
local forces = require "tumble.model.forces"
local guards = require "tumble.model.guards"
local input = require "tumble.base.input"
local joints = require "tumble.model.joints"
local methods = require "tumble.model.methods"
local native = require "tumble.native"
local new_handles = require "tumble.model.handles"
local plugins = require "tumble.model.plugins"
local roster = require "tumble.model.roster"
local ticks = require "tumble.model.ticks"

---What the library keeps for a world. The host reads and writes some of it.
---@class tumble.Own
---@field method tumble.Resolved
---@field memory? table|false of a method in Lua
---@field saved_memory? table|false that at the start of a step which may be tried again
---@field handles table<integer, tumble.Body> weak, by serial
---@field shapes table<integer, tumble.Shape> by serial
---@field list? tumble.Body[]|false once world.bodies has been read; see roster.lua
---@field bodies? tumble.Body[]|false what scripts see of that list
---@field entries tumble.ForceEntry[] oldest first
---@field entry_of table<any, tumble.ForceEntry> weak, by handle
---@field lost_body? boolean since the host last got the forces
---@field applied? userdata[] the forces that the host has
---@field apply? fun(t: number) runs the forces in Lua
---@field potentials function[]
---@field ticks tumble.Tick[]
---@field guards tumble.Guards
---@field guard_names string[] by serial, of all that it has had
---@field shown_events? tumble.ShownEvents|false
---@field joints tumble.Handles
---@field old_joints? boolean those may be on code that has been replaced
---@field codes table<userdata, true> the kinds that the host's joints may point to
---@field solvers table<userdata, true> all that it has had, since an old plan is freed by the one that made it
---@field nonsmooth? userdata the code that solves its limits, friction and contact
---@field contacts tumble.Handles
---@field laws table<userdata, true> those of contact that the host may point to
---@field error? any that a script raised in the last step

local weak_keys, weak_values = { __mode = "k" }, { __mode = "v" }

---@type table<tumble.World, tumble.Own>
local alive = setmetatable({}, weak_keys)

table.insert(plugins.watchers, function()
  for world, own in pairs(alive) do
    native.mark(world, true)
    own.old_joints = true
  end
end)

---The world's table, for a change that the host must get before the next step. The world is marked first, since Ctrl-C
---can end a change halfway.
---@param self tumble.World
---@param action string
---@return tumble.Own
local function changing(self, action)
  local own = native.own(self, "change", action)
  native.mark(self, true)
  return own
end

---@param self tumble.World
local function renew_nonsmooth(self)
  local record = plugins.all("nonsmooth").bounded
  native.set_nonsmooth(self, record and record.code)
end

---@param self tumble.World
function native.hooks.refresh(self)
  local own = native.own(self, "change", "change it")
  local method = methods.current(own.method)
  if method ~= own.method then native.set_method(self, method) end
  forces.hand_over(self, own)
  joints.renew(own)
  renew_nonsmooth(self)
  contacts.renew(self, own)
  native.mark(self, false, #own.ticks > 0 or guards.any(own))
end

---@param self tumble.World
---@param list tumble.Body[]
---@return tumble.Body[] view
function native.hooks.show_bodies(self, list)
  local own = native.own(self, "read", "read it")
  own.list = list
  own.bodies = roster.show("bodies", own, "list")
  return own.bodies --[=[@as tumble.Body[]]=]
end

local world = {
  run = require "tumble.model.run",
  add_joint = joints.add,
  assemble = joints.assemble,
  add_contact = contacts.add,
}

---@param self tumble.World
---@param fields table
---@return table robot
function world.add_robot(self, fields) return require("tumble.model.robot").add(self, fields) end

---@param self tumble.World
---@param method tumble.Method
function world.set_integrator(self, method)
  native.own(self, "change", "swap the integrator")
  native.set_method(self, methods.resolve(method))
end

---@param self tumble.World
---@param force tumble.Force|function
---@param options? table
---@return tumble.Handle
function world.add_force(self, force, options)
  local handle = forces.add(self, changing(self, "add a force"), force, options)
  native.forget(self)
  return handle
end

---@param self tumble.World
---@param period number
---@param tick fun(t: number)
---@return tumble.Handle
function world.every(self, period, tick) return ticks.add(self, changing(self, "add a tick"), period, tick) end

---@param self tumble.World
---@param guard fun(t: number): number
---@param handler fun(t: number)
---@param options? table
---@return tumble.Handle
function world.when(self, guard, handler, options)
  return guards.add(changing(self, "add a guard"), guard, handler, options)
end

---Its forces, joints and contacts go with it. The lists of those are thinned when they are next needed.
---@param self tumble.World
---@param own tumble.Own
---@param item any
---@return boolean was_body
local function remove_body(self, own, item)
  local home, present = native.about_body(item)
  if not home then return false end
  if home ~= self then input.refuse "remove: the body is of another world" end
  if not present then input.refuse "remove: the body has been removed already" end
  local view = own.bodies
  own.lost_body = true
  own.list, own.bodies = false, false
  own.joints:invalidate()
  own.contacts:invalidate()
  own.shapes[native.remove_body(self, item)] = nil
  if view then
    own.bodies, own.list = roster.without(view, item)
  end
  return true
end

---@param self tumble.World
---@param item any
function world.remove(self, item)
  local own = changing(self, "remove anything")
  local removed = remove_body(self, own, item)
    or forces.remove(own, item)
    or joints.remove(self, own, item)
    or contacts.remove(self, own, item)
    or ticks.remove(own, item)
    or guards.remove(own, item)
  if not removed then
    input.refuse(
      "remove takes a body, joint or contact of this world, or what its add_force, every or when returned; got %s",
      input.show(item)
    )
  end
  native.forget(self)
end

---@param self tumble.World
---@return number
function world.energy(self) return native.totals(self) + forces.potential(self, native.own(self, "read", "read it")) end

---@param self tumble.World
---@return tumble.Vec
function world.momentum(self) return (select(2, native.totals(self))) end

---@param self tumble.World
---@return tumble.Vec
function world.angular_momentum(self) return (select(3, native.totals(self))) end

---@param self tumble.World
---@return number energy
---@return number angular_momentum
function world.magnitudes(self)
  local _, _, _, energy, angular_momentum = native.totals(self)
  return energy + select(2, forces.potential(self, native.own(self, "read", "read it"))), angular_momentum
end

---@param self tumble.World
---@return tumble.Snapshot
function world.snapshot(self)
  local own = native.own(self, "change", "take a snapshot")
  return native.snapshot(self, {
    world = self,
    method = own.method,
    memory = copy(own.memory),
    shapes = copy(own.shapes),
    entries = forces.live(own),
    joints = own.joints:list(),
    codes = copy(own.codes),
    contacts = own.contacts:list(),
    laws = copy(own.laws),
    ticks = ticks.copy(own.ticks),
    guards = guards.copy(own.guards),
  })
end

---@param self tumble.World
---@param snapshot tumble.Snapshot
function world.restore(self, snapshot)
  native.own(self, "step", "restore a snapshot")
  local saved = native.saved(snapshot)
  if saved.world ~= self then input.refuse "restore: the snapshot is of another world" end
  local entries, entry_of = {}, setmetatable({}, weak_keys)
  for i, entry in ipairs(saved.entries) do
    entries[i] = entry
    entry_of[entry.handle] = entry
  end
  native.mark(self, true)
  native.restore(self, snapshot, {
    method = saved.method,
    memory = copy(saved.memory) or false,
    shapes = copy(saved.shapes),
    ticks = ticks.copy(saved.ticks),
    guards = guards.copy(saved.guards),
    shown_events = false,
    entries = entries,
    entry_of = entry_of,
    joints = new_handles(joints.kind, saved.joints),
    codes = copy(saved.codes),
    contacts = new_handles(contacts.kind, saved.contacts),
    laws = copy(saved.laws),
    old_joints = true,
    list = false,
    bodies = false,
  })
end

for name, method in pairs(world) do
  native.members.world[name] = native.public(method, name, debug.getinfo(method, "u").nparams - 1)
end

local getters = { events = events.view }

---@param self tumble.World
---@param list "joints"|"contacts"
---@return tumble.Handles
local function handles_of(self, list) return native.own(self, "read", "read it")[list] end

for list, noun in pairs { joints = "joint", contacts = "contact" } do
  getters[list] = function(self) return handles_of(self, list):show() end
  native.hooks["name_" .. noun] = function(self, serial) return handles_of(self, list):title(serial) end
end

---@param self userdata a world, even one that has been collected
---@return string
function getters.integrator(self) return debug.getuservalue(self, 1).method.label end

for name, getter in pairs(getters) do
  native.members.world[name] = { getter }
end

---The host calls this once a script steps a world again and again. The world then finds `step` in a table, which saves
---a call of __index for each step.
---@param self tumble.World
function native.hooks.speed_up_step(self)
  local class = {}
  for key, value in pairs(debug.getmetatable(self)) do
    class[key] = value
  end
  local index = class.__index
  class.__index = setmetatable({ step = self.step }, { __index = function(_, key) return index(self, key) end })
  debug.setmetatable(self, class)
end

---@param fields? tumble.WorldFields
---@return tumble.World
return function(fields)
  fields = input.fields("world", fields == nil and {} or fields, { "integrator", "gravity", "planar" })
  local method = methods.resolve(fields.integrator == nil and "rk4_quat" or fields.integrator)
  local own = {
    method = method,
    handles = setmetatable({}, weak_values),
    shapes = {},
    entries = {},
    entry_of = setmetatable({}, weak_keys),
    potentials = {},
    ticks = {},
    guards = guards.copy(),
    guard_names = {},
    joints = new_handles(joints.kind),
    codes = {},
    solvers = {},
    contacts = new_handles(contacts.kind),
    laws = {},
  }
  local planar = fields.planar ~= nil and input.typed("planar", fields.planar, "boolean")
  local self = native.world(own, planar)
  renew_nonsmooth(self)
  native.set_method(self, method)
  if fields.gravity ~= nil then
    self.gravity = fields.gravity --[[@as tumble.Vec]]
  end
  alive[self] = own
  return self
end
