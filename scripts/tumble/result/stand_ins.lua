-- Warnings that a result says less of an engine than it seems to: a method only imitates the engine, or the engine
-- runs without a file's settings.
local entrants = require "tumble.runners.entrants"
local native = require "tumble.native"
local words = require "tumble.measure.words"

local stand_ins = {}

local WITH_JOINTS = {
  engine_bullet = "Bullet solves %s by impulses, with errors of their own. Measure it with the simulator bullet.",
  engine_ode = "ODE solves %s by impulses, with errors of their own. Measure it with the simulator ode.",
  engine_jolt = "Jolt solves %s by impulses, with errors of their own. docs/simulators.md shows how to measure it.",
  engine_mujoco_rk4 = "MuJoCo solves %s in its own way. Measure it with the simulator mujoco:integrator=rk4.",
  semi_implicit_quat = "MuJoCo solves %s in its own way. Measure it with the simulator mujoco.",
}

-- btMatrix3x3::solve33 doesn't divide by a determinant of this size or less, so its solution is next to nothing.
local BULLET_EPSILON = 2 ^ -52
local WITH_SMALL_MOMENTS = "Bullet drops the gyroscopic term of body %d, since the product of its moments is under "
  .. "2.2e-16, as when they are under 6e-6. Measure it with the simulator bullet."

---@param world tumble.World
---@return "joints"|"contacts"|"pivots"|nil
local function constraints_in(world)
  if #world.joints > 0 then return "joints" end
  if #world.contacts > 0 then return "contacts" end
  for _, body in ipairs(world.bodies) do
    if body.pivot then return "pivots" end
  end
end

---@param world tumble.World
---@return integer? place of the first body whose gyroscopic term Bullet drops
local function too_small_for_bullet(world)
  for i, body in ipairs(world.planar and {} or world.bodies) do
    local rows = not body.particle and body.inertia
    if rows and rows[1]:dot(rows[2]:cross(rows[3])) <= BULLET_EPSILON then return i end
  end
end

---@param methods tumble.Entrant[]
---@return boolean
local function has_all_core_methods(methods)
  local has = {}
  for _, method in ipairs(methods) do
    has[method.name] = true
  end
  for _, name in ipairs(entrants.core()) do
    if not has[name] then return false end
  end
  return true
end

---@param name string of a method
---@param world tumble.World
---@return string? why it doesn't predict its engine
local function departure(name, world)
  local constraints = WITH_JOINTS[name] and constraints_in(world)
  if constraints then return WITH_JOINTS[name]:format(constraints) end
  local small = name == "engine_bullet" and too_small_for_bullet(world)
  return small and WITH_SMALL_MOMENTS:format(small) or nil
end

local OWN_SETTINGS = "%s sets %s, but the simulator mujoco takes only the mechanism from a file. It runs with MuJoCo's "
  .. "defaults, unless its options say otherwise: see `tumble help mujoco`."

---@param methods tumble.Entrant[]
---@param world tumble.World
---@return string? warning
local function settings_left_out(methods, world)
  local file = native.own(world, "read", "read it").mjcf
  if not (file and file.settings[1]) then return nil end
  for _, method in ipairs(methods) do
    if method.name == "mujoco" then return OWN_SETTINGS:format(file.path, words.listed(file.settings)) end
  end
end

local OUR_SOLVER = "%s steps one body at a time, so the forces of this scene's %s come from tumble's solver, and \z
  say nothing of the engine's own. To test that, make the engine a simulator: `tumble new simulator NAME`."

---@param methods tumble.Runner[]
---@param world tumble.World
---@return string? warning
local function whose_solver(methods, world)
  local labels, solved = {}, { #world.joints > 0 and "joints" or nil }
  solved[#solved + 1] = #world.contacts > 0 and "contacts" or nil
  for _, method in ipairs(methods) do
    labels[#labels + 1] = method.record and method.record.steps_one_body and method.label or nil
  end
  local subject = labels[2] and "Each of " .. words.listed(labels) or labels[1]
  return subject and solved[1] and OUR_SOLVER:format(subject, words.listed(solved))
end

---Among all the core methods, semi_implicit_quat stands for itself and not for MuJoCo.
---@param methods tumble.Runner[]
---@param world tumble.World any that the scene built
---@return string[] warnings
function stand_ins.warnings(methods, world)
  local warnings = { settings_left_out(methods, world) }
  for _, method in ipairs(methods) do
    local why = departure(method.name, world)
    if why and not (method.name == "semi_implicit_quat" and has_all_core_methods(methods)) then
      table.insert(warnings, ("the method %s does not predict its engine in this scene: %s"):format(method.label, why))
    end
  end
  warnings[#warnings + 1] = whose_solver(methods, world)
  return warnings
end

return stand_ins
