-- The checks of a force. Its loads are read through an integrator that only asks for them.
local input = require "tumble.base.input"
local samples = require "tumble.cli.check.samples"
local tumble = require "tumble"

local PROBE = "tumble_check_probe"
local FEWEST_BODIES, CROWD = 2, 11
-- Central differences over this distance are good to about its square, and to round-off divided by it.
local DELTA, TOLERANCE = 1e-5, 1e-6

---@type { force: tumble.Vec, body_torque: tumble.Vec }[]
local probed
tumble.integrator.define {
  name = PROBE,
  step = function(state, t, _, accelerate)
    probed = accelerate(t, state)
    return state
  end,
}

---Adds bodies to a world, and the force on them.
---@param world tumble.World
---@param record tumble.Record
---@param fields table
---@param seed integer
---@return tumble.Body[]
local function populate(world, record, fields, seed)
  local bodies, arguments, named = {}, {}, 0
  ---@return tumble.Body
  local function add()
    bodies[#bodies + 1] = world:add(samples.body(seed + #bodies))
    return bodies[#bodies]
  end
  for _, name in ipairs(input.keys(fields)) do
    arguments[name] = fields[name]
    if fields[name] == samples.any_body then
      arguments[name], named = add(), named + 1
    end
  end
  while #bodies < FEWEST_BODIES do
    add()
  end
  -- A force that names no body acts on all, so a world needs it once.
  if named > 0 or #bodies == #world.bodies then world:add_force(tumble.force[record.name](arguments)) end
  return bodies
end

---@param world tumble.World
---@return { force: tumble.Vec, body_torque: tumble.Vec }[]
local function loads(world)
  local start = world:snapshot()
  world:step(1)
  world:restore(start)
  return probed
end

---Two ways to displace all bodies of a world at rest. The first turns them in world axes and the second in body axes,
---so the two commute, and s and t are true coordinates.
---@class tumble.Displacement
---@field potential fun(s: number, t: number): number
---@field forces fun(s: number, t: number): number, number, number the work for each unit of s and of t, and their scale

---@param record tumble.Record
---@param fields table
---@return tumble.Displacement
local function displacement(record, fields)
  local world = tumble.world { integrator = PROBE }
  local bodies, v = populate(world, record, fields, 1), samples.vector
  ---@param s number
  ---@param t number
  local function move(s, t)
    for k, body in ipairs(bodies) do
      local start = samples.body(k)
      body.position = start.position + v(k + 11) * s + v(k + 23) * t
      body.orientation = tumble.quat.exp(v(k + 37) * s) * start.orientation * tumble.quat.exp(v(k + 41) * t)
      body.velocity, body.body_rates = tumble.vec(0, 0, 0), tumble.vec(0, 0, 0)
    end
  end
  return {
    potential = function(s, t)
      move(s, t)
      return world:energy()
    end,
    forces = function(s, t)
      move(s, t)
      local along_s, along_t, scale = 0, 0, 0
      for k, load in ipairs(loads(world)) do
        along_s = along_s + load.force:dot(v(k + 11)) + (bodies[k].orientation * load.body_torque):dot(v(k + 37))
        along_t = along_t + load.force:dot(v(k + 23)) + load.body_torque:dot(v(k + 41))
        scale = scale + load.force:norm() + load.body_torque:norm()
      end
      return along_s, along_t, scale
    end,
  }
end

---@param f fun(x: number): number
---@return number slope at 0
local function slope(f) return (f(DELTA) - f(-DELTA)) / (2 * DELTA) end

---@class tumble.Balance
---@field potential number
---@field flat boolean whether the potential is the same everywhere
---@field off number between the loads and minus the potential's gradient, relative to their size
---@field conservative boolean whether the loads have no curl, and so have some potential

---@param record tumble.Record
---@param fields table
---@return tumble.Balance
local function balance(record, fields)
  local at = displacement(record, fields)
  local along_s, along_t, scale = at.forces(0, 0)
  local by_s, by_t = slope(function(s) return at.potential(s, 0) end), slope(function(t) return at.potential(0, t) end)
  local curl = slope(function(t) return (at.forces(0, t)) end)
    - slope(function(s) return (select(2, at.forces(s, 0))) end)
  local potential = at.potential(0, 0)
  scale = math.max(scale + math.abs(by_s) + math.abs(by_t) + 1e-3 * math.abs(potential), 1e-300)
  return {
    potential = potential,
    flat = by_s == 0 and by_t == 0,
    off = (math.abs(along_s + by_s) + math.abs(along_t + by_t)) / scale,
    conservative = math.abs(curl) <= TOLERANCE * scale,
  }
end

---Loads that no potential could give, such as a constant torque, may stand outside the potential: either it is flat, or
---they come with a field that leaves it as it is.
---@param record tumble.Record
---@param sets table[] subsets first
---@return boolean holds
---@return string? detail
local function check_potential(record, sets)
  local potentials, unconservative = {}, 0
  for _, fields in ipairs(sets) do
    local found = balance(record, fields)
    if found.off > TOLERANCE or found.off ~= found.off then
      local outside = found.flat
      for name in pairs(fields) do
        local fewer = samples.with(fields, {})
        fewer[name] = nil
        outside = outside or potentials[samples.spell(fewer)] == found.potential
      end
      if found.conservative or not outside then
        return false, ("with %s, they differ by %.2g of their size"):format(samples.spell(fields), found.off)
      end
      unconservative = unconservative + 1
    end
    potentials[samples.spell(fields)] = found.potential
  end
  return true,
    unconservative > 0 and ("but for loads that can have none, with %d sets of fields"):format(unconservative) or nil
end

---The crowd mixes the sets of fields, and its terms do not line up with its blocks.
---@param record tumble.Record
---@param sets table[]
---@return boolean holds
---@return string? detail
local function check_independence(record, sets)
  ---@param list table[] sets of fields
  ---@return string? fault
  local function compare(list)
    local crowd, firsts = tumble.world { integrator = PROBE }, {}
    for k = 1, CROWD do
      firsts[k] = #crowd.bodies
      populate(crowd, record, list[k % #list + 1], k)
    end
    local together = loads(crowd)
    for k, first in ipairs(firsts) do
      local fields, world = list[k % #list + 1], tumble.world { integrator = PROBE }
      populate(world, record, fields, k)
      for i, alone in ipairs(loads(world)) do
        local among = together[first + i]
        if alone.force ~= among.force or alone.body_torque ~= among.body_torque then return samples.spell(fields) end
      end
    end
  end
  local lists, named = {}, {}
  for i, fields in ipairs(sets) do
    lists[i] = { fields }
    for _, value in pairs(fields) do
      if value == samples.any_body and named[#named] ~= fields then named[#named + 1] = fields end
    end
  end
  lists[#lists + 1] = #named > 1 and named or nil
  for _, list in ipairs(lists) do
    local fault = compare(list)
    if fault then return false, ("with %s, a load differs in a crowd; is TB_USES_VELOCITY missing?"):format(fault) end
  end
  return true
end

---@param record tumble.Record
---@param given table
---@param try tumble.Try
return function(record, given, try)
  ---@param fields table
  ---@return tumble.World
  local function world_of(fields)
    local world = tumble.world { integrator = PROBE }
    populate(world, record, fields, 1)
    return world
  end
  local sets = samples.accepted(record, given, try, world_of)
  if not sets then return end
  local finite = try("its loads are finite", function()
    for _, fields in ipairs(sets) do
      for _, load in ipairs(loads(world_of(fields))) do
        local size = load.force:norm() + load.body_torque:norm()
        if size ~= size or size == math.huge then return false, "not with " .. samples.spell(fields) end
      end
    end
    return true
  end)
  if not finite then return end
  try("its loads are minus the gradient of its potential", function()
    if not record.potential then return nil, "it has none" end
    return check_potential(record, sets)
  end)
  try("its terms do not depend on others in the world", function()
    if record.couples_all then return nil, "it couples all bodies" end
    return check_independence(record, sets)
  end)
end
