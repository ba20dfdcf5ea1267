-- Contacts: the pairs that each declares, its handle, and its place in a world. The host has the pairs' state.
local input = require "tumble.base.input"
local native = require "tumble.native"
local plugins = require "tumble.model.plugins"

local contacts = {}

local MOST_PAIRS = 1 << 20

---The fields that say what touches. All others are the law's.
local COMMON = { "name", "a", "b", "plane", "shape" }

---What is behind a handle.
---@class tumble.ContactState
---@field record tumble.Provided of its kind
---@field law userdata
---@field given table the law's fields
---@field name? string
---@field a tumble.Body[]
---@field b? tumble.Body[]
---@field listed { a: boolean, b: boolean } which of those were given as lists
---@field plane? { point: tumble.Vec, normal: tumble.Vec }
---@field shape? tumble.Shape
---@field home tumble.World of its bodies
---@field serial? integer once it has been added...
---@field geometry? userdata ...and the memory of its pairs

-- The key under which a handle has its state.
local STATE = {}

---@param value any
---@return tumble.ContactState?
local function state_of(value) return getmetatable(value) == "tumble.contact" and rawget(value, STATE) or nil end

---@param state tumble.ContactState
---@return boolean
local function is_present(state) return state.serial ~= nil and native.has_contact(state.home, state.serial) end

---@param body tumble.Body
---@return boolean
local function has_body(body) return (select(2, native.about_body(body))) end

---------------------------------------------------------------------------------------------------- Pairs

---@param list tumble.Body[]
---@return table<tumble.Body, integer>
local function places_in(list)
  local places = {}
  for i, body in ipairs(list) do
    places[body] = i
  end
  return places
end

---Visits each body of a with each of b, or with nil for the plane. Bodies that are in both lists meet once.
---@param state tumble.ContactState
---@param visit fun(a: tumble.Body, b: tumble.Body?)
local function each_pair(state, visit)
  local in_a, in_b = places_in(state.a), places_in(state.b or {})
  for i, a in ipairs(state.a) do
    if not state.b then visit(a, nil) end
    for _, b in ipairs(state.b or {}) do
      if not (in_b[a] and in_a[b] and in_a[b] <= i) then visit(a, b) end
    end
  end
end

---@param state tumble.ContactState
---@return integer
local function count_pairs(state)
  if not state.b then return #state.a end
  local in_a, shared = places_in(state.a), 0
  for _, body in ipairs(state.b) do
    shared = shared + (in_a[body] and 1 or 0)
  end
  return #state.a * #state.b - shared * (shared + 1) // 2
end

---------------------------------------------------------------------------------------------------- The handle

---@param contact tumble.Contact
---@return tumble.World
---@return integer serial
local function in_world(contact)
  local state = contact[STATE]
  if is_present(state) then return state.home, state.serial end
  if state.serial then input.refuse "the contact has been removed from its world" end
  input.refuse "the contact is in no world yet; give it to world:add_contact"
  return state.home, 0
end

---@param state tumble.ContactState
---@param side "a"|"b"
---@return tumble.Body|tumble.Body[]|nil as it was given
local function side_of(state, side)
  local list = state[side]
  return list and (state.listed[side] and table.move(list, 1, #list, 1, {}) or list[1])
end

---@type table<string, fun(contact: tumble.Contact, state: tumble.ContactState): any>
local getters = {}

function getters.kind(_, state) return state.record.name end
function getters.rigid(_, state) return state.record.rigid end
function getters.name(_, state) return state.name end
function getters.a(_, state) return side_of(state, "a") end
function getters.b(_, state) return side_of(state, "b") end
function getters.shape(_, state) return state.shape end
function getters.plane(_, state) return state.plane and { point = state.plane.point, normal = state.plane.normal } end
function getters.distance(contact) return native.contact_distance(in_world(contact)) end
function getters.points(contact) return native.contact_points(in_world(contact)) end
function getters.force(contact) return native.contact_force(in_world(contact)) end

function getters.pairs(_, state)
  local list = {}
  each_pair(state, function(a, b)
    if has_body(a) and (not b or has_body(b)) then list[#list + 1] = { a = a, b = b } end
  end)
  return list
end

local class = { __name = "contact", __metatable = "tumble.contact" }

-- A field that only another law has is nil, as a ball joint's value is.
function class.__index(contact, key)
  local state = contact[STATE]
  if getters[key] then return getters[key](contact, state) end
  local param = plugins.param(state.record, key)
  if param and state.given[key] == nil then return param.default end
  if param then return state.given[key] end
  if state.record.rigid and (key == "restitution" or key == "friction") then
    return (select(key == "friction" and 2 or 1, native.law_at(state.law)))
  end
  for _, record in pairs(plugins.all "contact") do
    if plugins.param(record, key) then return nil end
  end
  input.refuse("contact: %s", input.unknown("field", key, plugins.with_params(state.record, input.keys(getters))))
end

function class.__newindex(contact, key)
  class.__index(contact, getters[key] and "kind" or key)
  input.refuse("a contact's %s is read-only; remove the contact, and add another", key)
end

function class.__tostring(contact)
  local state = contact[STATE]
  local removed = state.serial and not is_present(state) and "removed " or ""
  return ("%s%s contact%s"):format(removed, state.record.name, state.name and (" '%s'"):format(state.name) or "")
end

function class.__pairs() return next, {} end

---------------------------------------------------------------------------------------------------- Making

---@param what string such as "rigid: a"
---@param given any a body, or a list of them
---@param home? tumble.World
---@return tumble.Body[]
---@return tumble.World home
local function read_bodies(what, given, home)
  local listed = type(given) == "table" and not getmetatable(given) or getmetatable(given) == "tumble.bodies"
  local items, count = listed and given or { given }, 0
  for _ in pairs(items) do
    count = count + 1
  end
  if count == 0 then input.refuse("%s must be a body or a list of bodies, got %s", what, input.show(given)) end
  local list, seen = {}, {}
  for i = 1, count do
    local body = items[i]
    local world, present = native.about_body(body)
    local fault = not world and "must be a body, got " .. input.show(body)
      or not present and "has been removed from its world"
      or world ~= (home or world) and "is a body of another world"
      or seen[body] and "is in the list twice"
    if fault then input.refuse("%s %s", listed and ("%s[%d]"):format(what, i) or what, fault) end
    list[i], seen[body], home = body, true, world
  end
  return list, home --[[@as tumble.World]]
end

---@param kind string
---@param given any
---@param planar boolean
---@return { point: tumble.Vec, normal: tumble.Vec }
local function read_plane(kind, given, planar)
  local plane = input.fields(kind .. ": plane", given == nil and {} or given, { "point", "normal" })
  local point, normal = native.vec(0, 0, 0), planar and native.vec(0, 1, 0) or native.vec(0, 0, 1)
  if plane.point ~= nil then point = native.plane_vector(kind .. ": plane.point", plane.point, planar) end
  if plane.normal ~= nil then normal = native.plane_vector(kind .. ": plane.normal", plane.normal, planar, true) end
  if planar and normal.z ~= 0 then input.refuse("%s: plane.normal must have no z in a planar world", kind) end
  return { point = point, normal = normal }
end

---tumble.contact.KIND(fields). Its bodies may yet move before it is added, so only the fields are checked here.
---@param record tumble.Provided
---@param fields any
---@return tumble.Contact
local function make(record, fields)
  local kind = record.name
  input.fields(kind, fields, plugins.with_params(record, COMMON))
  if fields.a == nil then input.refuse("%s: a is missing (the body that touches, or a list of bodies)", kind) end
  local state = { record = record, shape = fields.shape }
  state.listed = { a = type(fields.a) == "table", b = type(fields.b) == "table" }
  state.a, state.home = read_bodies(kind .. ": a", fields.a)
  if fields.b == nil then
    state.plane = read_plane(kind, fields.plane, state.home.planar)
  elseif fields.plane == nil then
    state.b = read_bodies(kind .. ": b", fields.b, state.home)
  else
    input.refuse("%s: give either b or plane, not both", kind)
  end
  if fields.name ~= nil then state.name = input.typed(kind .. ": name", fields.name, "string") end
  if fields.shape ~= nil and getmetatable(fields.shape) ~= "tumble.shape" then
    input.refuse("%s: shape must be a shape, got %s", kind, input.show(fields.shape))
  end
  local pairs_declared = count_pairs(state)
  if pairs_declared == 0 then input.refuse("%s: a and b are the same body", kind) end
  if pairs_declared > MOST_PAIRS then
    input.refuse("%s: a and b make %d pairs, and a world holds at most 2^20 pairs", kind, pairs_declared)
  end
  local own = {}
  for _, param in ipairs(record.params) do
    own[param.name] = fields[param.name]
  end
  state.law, state.given = native.contact_law(record.code, own)
  return setmetatable({ [STATE] = state }, class)
end

---@return table<string, fun(fields: table): tumble.Contact> tumble.contact
function contacts.makers() return plugins.makers("contact", make) end

---The fields that would make the same contact between those of its bodies that are left.
---@param contact tumble.Contact
---@return table fields
local function fields_of(contact)
  local state = contact[STATE]
  local fields = { name = state.name, plane = contact.plane, shape = state.shape }
  for name, value in pairs(state.given) do
    fields[name] = value
  end
  for _, side in ipairs { "a", "b" } do
    local left = {}
    for _, body in ipairs(state[side] or {}) do
      left[#left + 1] = has_body(body) and body or nil
    end
    fields[side] = state.listed[side] and left or left[1]
  end
  return fields
end

---------------------------------------------------------------------------------------------------- In a world

---@type tumble.HandleKind
contacts.kind = {
  noun = "contact",
  is_present = function(contact) return is_present(contact[STATE]) end,
  serial_of = function(contact) return contact[STATE].serial end,
}

---The shape with which a body touches. A custom one that borrows a sphere's surface is a sphere, and so on.
---@param state tumble.ContactState
---@param side "a"|"b"
---@param body tumble.Body
---@return tumble.Shape
local function surface_of(state, side, body)
  local shape = side == "a" and state.shape or body.shape
  if not shape then
    local cure = side == "a" and "give it one, or give the contact a shape" or "give it one"
    input.refuse("%s: %s has no shape to touch with; %s", state.record.name, side, cure)
  end
  ---@cast shape -nil
  while shape.kind == "custom" and native.shape_fields(shape).surface do
    shape = native.shape_fields(shape).surface --[[@as tumble.Shape]]
  end
  return shape
end

---@param state tumble.ContactState
---@return (tumble.Body|tumble.Shape|false)[] ends as native.add_contact takes them
local function ends_of(state)
  local shapes, ends = { a = {}, b = {} }, {}
  for _, side in ipairs { "a", "b" } do
    for _, body in ipairs(state[side] or {}) do
      shapes[side][body] = surface_of(state, side, body)
    end
  end
  each_pair(state, function(a, b)
    local last = #ends
    ends[last + 1], ends[last + 2] = a, shapes.a[a]
    ends[last + 3], ends[last + 4] = b or false, b and shapes.b[b] or false
  end)
  return ends
end

---@param world tumble.World
---@param contact any
---@return tumble.Contact
function contacts.add(world, contact)
  local own = native.own(world, "change", "add a contact")
  local state = state_of(contact)
  if not state then input.refuse("add_contact takes one of tumble.contact, got %s", input.show(contact)) end
  ---@cast state tumble.ContactState
  if state.home ~= world then input.refuse("add_contact: the %s has a body of another world", contact) end
  if is_present(state) then input.refuse("add_contact: this %s is in the world already", contact) end
  local geometry = plugins.all("geometry").geometry
  if not geometry then input.refuse "contacts need the plugin geometry.so, which is not installed" end
  local record = plugins.find("contact", state.record.name)
  -- A handle stands for one contact for good, since a snapshot may bring that back.
  if state.serial or record ~= state.record then
    contact = make(record, fields_of(contact))
    state = contact[STATE]
  end
  local ends, plane = ends_of(state), state.plane or read_plane(record.name, nil, false)
  own.laws[state.law] = true
  own.contacts:add(contact, native.add_contact, world, state, state.law, geometry.code, ends, plane.point, plane.normal)
  return contact
end

---@param world tumble.World
---@param own tumble.Own
---@param item any
---@return boolean was_contact
function contacts.remove(world, own, item)
  local state = state_of(item)
  if not state then return false end
  if state.home ~= world or not state.serial then input.refuse("remove: the %s is not of this world", item) end
  if not is_present(state) then input.refuse "remove: the contact has been removed already" end
  own.contacts:remove(item, native.remove_contact, world, state.serial)
  return true
end

---Drops the handles of removed contacts, moves the others to reloaded code, and lets go of the laws that none has.
---@param world tumble.World
---@param own tumble.Own
function contacts.renew(world, own)
  local laws = {}
  for _, contact in ipairs(own.contacts:live()) do
    local state = contact[STATE]
    local record = plugins.find("contact", state.record.name)
    if record.rigid ~= state.record.rigid then
      input.refuse("the %s was reloaded as a law of the other sort, rigid or compliant; remove it", contact)
    end
    if record ~= state.record then
      state.law, state.record = native.contact_law(record.code, state.given), record
    end
    own.laws[state.law], laws[state.law] = true, true
    native.set_contact_law(world, state.serial, state.law)
  end
  own.laws = laws
end

return contacts
