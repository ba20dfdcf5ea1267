-- Turns a row of a log into a body's motion, as measure/state.lua packs it, under the slips that are assumed.
local attempt = require "tumble.base.attempt"
local joints = require "tumble.runners.log.joints"
local native = require "tumble.native"
local number = require "tumble.base.number"

local motion = {}

local BODY = "=" .. ("d"):rep(13)
local pack, unpack, sqrt = string.pack, string.unpack, math.sqrt

---@alias tumble.Slips table<string, true>
---What the log lacks is taken from the true motion. It gives nil where the row's attitude is no rotation.
---@alias tumble.Conversion fun(values: number[], truth: string, item: integer): string?

---What reading a log needs to know of its scene.
---@class tumble.LoggedScene
---@field bodies integer how many it starts with
---@field joints tumble.LoggedJoint[]
---@field centres table<integer, tumble.Vec> each centre of mass that is not at its body's origin, in body axes
---@field y_up boolean

---@param world tumble.World as it was built
---@return tumble.LoggedScene
function motion.scene(world)
  local centres, gravity = {}, world.gravity
  for i, body in ipairs(world.bodies) do
    local centre = body.shape and body.shape.center
    centres[i] = centre and centre:norm() > 0 and centre or nil
  end
  local y_up = world.planar or math.abs(gravity.y) > math.abs(gravity.z)
  return { bodies = #world.bodies, joints = joints.of(world), centres = centres, y_up = y_up }
end

---Left-handed axes with y up are a scene's own with y and z exchanged, or with z reversed if its y is up already.
---@param log tumble.Log
---@param slips tumble.Slips
---@return table<string, integer[]> groups the slots of those that it has; 0 for a column that is left out
function motion.groups(log, slips)
  local groups = {}
  for _, group in ipairs(log.joints and {} or log.groups) do
    local slots = {}
    for k, name in ipairs(group.columns) do
      slots[k] = log.slots[name] or 0
    end
    if group.vector and slips.left_handed and not log.scene.y_up then
      slots[2], slots[3] = slots[3], slots[2]
    end
    groups[group.name] = slots
  end
  return groups
end

---@param values number[]
---@param at integer[]
---@return number? w
---@return number? x
---@return number? y
---@return number? z
local function nearest_rotation(values, at)
  local rows = {}
  for i = 1, 3 do
    rows[i] = { values[at[3 * i - 2]], values[at[3 * i - 1]], values[at[3 * i]] }
  end
  local ok, found = attempt(native.quat.from_matrix, rows)
  if ok then return found:unpack() end
end

---@param scene tumble.LoggedScene
---@param groups table<string, integer[]>
---@param slips tumble.Slips
---@param second boolean prefer the matrix and the body rates
---@return tumble.Conversion
local function conversion(scene, groups, slips, second)
  local p, v = groups.position, groups.velocity
  local r = (second or not groups.quaternion) and groups.matrix
  local q = not r and groups.quaternion
  local w = (second or not groups.world_rates) and groups.body_rates or groups.world_rates
  local in_body = w == groups.body_rates and not slips.rates_in_world_axes
    or w ~= groups.body_rates and slips.rates_in_body_axes
  if q and slips.w_last then q = { q[4], q[1], q[2], q[3] } end
  local sign = slips.conjugate and -1 or 1
  local unit = slips.degrees and math.pi / 180 or 1
  local whole = p and v and (q or r) and w
  -- A reflection reverses a rotation, so an axial vector takes the opposite signs to those of a polar one.
  local exchanges, handed = slips.left_handed and not scene.y_up, slips.left_handed and -1 or 1
  local polar_z, centres = exchanges and 1 or handed, slips.link_origins and scene.centres or {}
  local axial_z = handed * polar_z
  return function(values, truth, body)
    local x, y, z, vx, vy, vz, qw, qx, qy, qz, wx, wy, wz
    if not whole then
      x, y, z, vx, vy, vz, qw, qx, qy, qz, wx, wy, wz = unpack(BODY, truth)
    end
    if p then
      x, y, z = values[p[1]], values[p[2]], polar_z * values[p[3]]
    end
    if v then
      vx, vy, vz = values[v[1]], values[v[2]], polar_z * values[v[3]]
    end
    if q then
      qw, qx, qy, qz = values[q[1]], values[q[2]], values[q[3]], values[q[4]]
    elseif r then
      qw, qx, qy, qz = nearest_rotation(values, r)
    end
    if q or r then
      local norm = qw and sqrt(qw * qw + qx * qx + qy * qy + qz * qz) or 0
      if not (norm > 0 and norm < math.huge) then return nil end
      if exchanges then
        qy, qz = qz, qy
      end
      qw, qx, qy, qz = qw / norm, handed * sign * qx / norm, handed * sign * qy / norm, axial_z * sign * qz / norm
    end
    if w then
      wx, wy, wz = handed * values[w[1]] * unit, handed * values[w[2]] * unit, axial_z * values[w[3]] * unit
      if in_body then
        wx, wy, wz = (native.quat(qw, qx, qy, qz) * native.vec(wx, wy, wz)):unpack()
      end
    end
    if centres[body] then
      local arm = native.quat(qw, qx, qy, qz) * centres[body]
      if p then
        x, y, z = (native.vec(x, y, z) + arm):unpack()
      end
      if v then
        vx, vy, vz = (native.vec(vx, vy, vz) + native.vec(wx, wy, wz):cross(arm)):unpack()
      end
    end
    return pack(BODY, x, y, z, vx, vy, vz, qw, qx, qy, qz, wx, wy, wz)
  end
end

---@param log tumble.Log
---@param slips tumble.Slips
---@return tumble.Conversion[] conversions a second one where the log has some quantity in two forms
function motion.conversions(log, slips)
  if log.joints then return { joints.conversion(log, slips) } end
  local groups, scene = motion.groups(log, slips), log.scene
  local twice = groups.quaternion and groups.matrix or groups.world_rates and groups.body_rates
  return { conversion(scene, groups, slips, false), twice and conversion(scene, groups, slips, true) or nil }
end

---What to add to a row's time for the time of its state.
---@param slips tumble.Slips
---@param step number
---@return number
function motion.shift(slips, step) return slips.one_step_late and -step or slips.one_step_early and step or 0 end

local STATE = '{"position":[%s,%s,%s],"velocity":[%s,%s,%s],"orientation":{"w":%s,"x":%s,"y":%s,"z":%s},\z
  "angular_velocity":[%s,%s,%s]}'

---@param packed string of one body
---@return string state as a simulator reports it, which is what a mirror world takes
function motion.reported(packed)
  local numbers = { unpack(BODY, packed) }
  for k = 1, 13 do
    numbers[k] = number.exact(numbers[k])
  end
  return STATE:format(table.unpack(numbers))
end

return motion
