-- An MJCF file as a description: the bodies, joints, equalities and keyframes of MuJoCo's compiled model.
local actuators = require "tumble.model.robot.mjcf.actuators"
local add_geoms = require "tumble.model.robot.mjcf.geoms"
local compile = require "tumble.model.robot.mjcf.compile"
local frames = require "tumble.model.robot.frames"
local input = require "tumble.base.input"
local native = require "tumble.native"

local pose_of, quat, vec = frames.pose, native.quat, native.vec

-- By mjtJoint, mjtEq and mjtObj.
local TYPES = { [0] = "floating", "spherical", "prismatic", "revolute" }
local CONNECT, WELD, JOINT, TENDON = 0, 1, 2, 3
local SITE = 6

-- Each acts where one of these fields of the model is not zero. A tendon that only measures a length changes nothing.
-- stylua: ignore
local OTHER_FORCES = {
  { name = "tendon", what = "a tendon's spring, damper, friction, armature or range", "tendon_stiffness",
    "tendon_damping", "tendon_frictionloss", "tendon_limited", "tendon_armature", "tendon_stiffnesspoly",
    "tendon_dampingpoly" },
  { name = "polynomial", what = "a spring or a damper that is not linear", "jnt_stiffnesspoly", "dof_dampingpoly",
    "actuator_dampingpoly" },
  { name = "fluid", what = "the drag of the medium", "density", "viscosity" },
  { name = "gravcomp", what = "a body's gravcomp", "body_gravcomp" },
  { name = "flex", what = "a flex", "flex_dim" },
}

-- MuJoCo's defaults for how it solves a model, and the fields that hold each.
-- stylua: ignore
local SETTINGS = {
  { name = "integrator", default = 0, "integrator" },
  { name = "cone", default = 0, "cone" },
  { name = "impratio", default = 1, "impratio" },
  { name = "noslip_iterations", default = 0, "noslip_iterations" },
  { name = "solref", default = { 0.02, 1 }, "jnt_solref", "dof_solref", "geom_solref", "pair_solref", "eq_solref" },
  { name = "solimp", default = { 0.9, 0.95, 0.001, 0.5, 2 }, "jnt_solimp", "dof_solimp", "geom_solimp", "pair_solimp",
    "eq_solimp" },
  { name = "margin", default = 0, "jnt_margin", "geom_margin", "pair_margin" },
}

---@class tumble.Reading
---@field model table
---@field description tumble.Description
---@field links tumble.RobotLink[] by MuJoCo's bodies
---@field joints tumble.RobotJoint[] by its joints
---@field note fun(name: string, what: string, on_ground: boolean?) of what is not simulated

---@param list number[]
---@param first integer
---@param count integer
---@return number[]
local function slice(list, first, count) return table.move(list, first, first + count - 1, 1, {}) end

---@param values number|number[]|nil
---@return boolean
local function any(values)
  for _, value in ipairs(type(values) == "table" and values or { values }) do
    if value ~= 0 and (type(value) ~= "table" or any(value)) then return true end
  end
  return false
end

---What has no name, or shares one, is named by its id.
---@param names string[]
---@param prefix string
---@param taken table<string, any>
---@return string[]
local function named(names, prefix, taken)
  local unique = {}
  for _, name in ipairs(names) do
    taken[name] = (taken[name] or 0) + 1
  end
  for i, name in ipairs(names) do
    if name == "" or taken[name] > 1 then
      name = prefix .. i - 1
      while taken[name] do
        name = name .. "_"
      end
    end
    unique[i] = name
  end
  return unique
end

---@param reading tumble.Reading
---@param name string
---@return tumble.RobotLink link without mass
local function new_link(reading, name)
  local link = { name = name, place = reading.description.path, visual = {}, collision = {}, children = {} }
  link.mass, link.center, link.inertia = 0.0, vec(0, 0, 0), native.inertia.rotate({ 0, 0, 0 }, quat(1, 0, 0, 0))
  table.insert(reading.description.links, link)
  return link
end

---@param joint table gets its place in the tree
---@param parent tumble.RobotLink
---@param child tumble.RobotLink
---@param pose tumble.Pose
local function connect(joint, parent, child, pose)
  joint.parent, joint.child, joint.place, child.joint = parent, child, child.place, joint
  joint.position, joint.orientation = pose.position, pose.orientation
  table.insert(parent.children, joint)
end

---@param reading tumble.Reading
---@param j integer
---@param name string
---@return tumble.RobotJoint joint that is not yet in the tree
local function read_joint(reading, j, name)
  local m, off = reading.model, reading.model.disabled
  local q, v = m.jnt_qposadr[j] + 1, m.jnt_dofadr[j] + 1
  local joint = { name = name, type = TYPES[m.jnt_type[j]], anchor = vec(m.jnt_pos[j]), armature = m.dof_armature[v] }
  joint.damping = (off.Passive or off.Damper) and 0 or m.dof_damping[v]
  joint.friction = (off.Constraint or off.Frictionloss) and 0 or m.dof_frictionloss[v]
  joint.limits = m.jnt_limited[j] ~= 0 and not (off.Constraint or off.Limit) and m.jnt_range[j] or nil
  local stiffness = (off.Passive or off.Spring) and 0 or m.jnt_stiffness[j]
  if joint.type == "prismatic" or joint.type == "revolute" then
    joint.axis, joint.home = vec(m.jnt_axis[j]):unit(), m.qpos0[q]
    joint.drive = { stiffness = stiffness, rest = m.qpos_spring[q] }
  elseif stiffness ~= 0 then
    reading.note(joint.type .. "_stiffness", ("the spring of the %s joint %s"):format(joint.type, input.show(name)))
  end
  return joint
end

---A body's joints act one after another, so a link without mass stands between each two. The file's pose is that of
---qpos0, and a description's that of the value 0.
---@param reading tumble.Reading
---@param b integer
---@param name string
---@param joint_names string[]
local function add_body(reading, b, name, joint_names)
  local m = reading.model
  local link, pose = reading.links[m.body_parentid[b] + 1], pose_of(m.body_pos[b], m.body_quat[b])
  local first, last = m.body_jntadr[b] + 1, m.body_jntadr[b] + m.body_jntnum[b]
  for j = first, last do
    local joint = read_joint(reading, j, joint_names[j])
    local child = new_link(reading, j == last and name or ("%s, after its joint %s"):format(name, joint.name))
    connect(joint, link, child, joint.home and frames.compose(pose, frames.motion(joint, -joint.home)) or pose)
    reading.joints[j], reading.description.joints[joint.name] = joint, joint
    link, pose, child.carrier = child, frames.IDENTITY, j < last or nil
  end
  if last < first then
    local parent, weld = link, { name = "\0" .. name, type = "fixed", damping = 0, friction = 0, armature = 0 }
    link = new_link(reading, name)
    connect(weld, parent, link, pose)
  end
  local principal = pose_of(m.body_ipos[b], m.body_iquat[b])
  link.mass, link.center = m.body_mass[b] + 0.0, principal.position
  link.inertia = native.inertia.rotate(m.body_inertia[b], principal.orientation)
  reading.links[b] = link
end

---Between two bodies, eq_data has the anchor in each and then, for a weld, the second's orientation in the first.
---@param reading tumble.Reading
---@param e integer
---@return table[] ends
local function ends_of(reading, e)
  local m, ends = reading.model, {}
  local data, is_weld = m.eq_data[e], m.eq_type[e] == WELD
  for side, id in ipairs { m.eq_obj1id[e] + 1, m.eq_obj2id[e] + 1 } do
    if m.eq_objtype and m.eq_objtype[e] == SITE then
      ends[side] = { link = reading.links[m.site_bodyid[id] + 1], pose = pose_of(m.site_pos[id], m.site_quat[id]) }
    else
      local anchor = slice(data, (side == 1) == is_weld and 4 or 1, 3)
      local turn = is_weld and side == 1 and slice(data, 7, 4) or { 1, 0, 0, 0 }
      ends[side] = { link = reading.links[id], pose = pose_of(anchor, turn) }
    end
  end
  return ends
end

---q1 - q1_0 = c0 + c1 (q2 - q2_0), for the values q_0 in the file's pose. Without a second joint it holds the first.
---@param reading tumble.Reading
---@param e integer
local function add_coupling(reading, e)
  local m = reading.model
  local joint, leader, c = reading.joints[m.eq_obj1id[e] + 1], reading.joints[m.eq_obj2id[e] + 1], m.eq_data[e]
  if leader and not joint.mimic and not any(slice(c, 3, 3)) then
    joint.mimic = { leader = leader.name, ratio = c[2], offset = joint.home + c[1] - c[2] * leader.home }
  else
    local what = "the equality of joint %s, which is nonlinear, has no second joint, or is not its first,"
    reading.note("equality", what:format(input.show(joint.name)))
  end
end

---@param reading tumble.Reading
---@param names string[]
local function add_equalities(reading, names)
  local m = reading.model
  for e, active in ipairs((m.disabled.Constraint or m.disabled.Equality) and {} or m.eq_active0 or m.eq_active) do
    local kind = active ~= 0 and m.eq_type[e]
    if kind == CONNECT or kind == WELD then
      local closure = { name = names[e], kind = kind == WELD and "weld" or "ball", ends = ends_of(reading, e) }
      if kind == WELD and m.eq_data[e][11] == 0 then closure.kind = "ball" end -- its torquescale
      table.insert(reading.description.closures, closure)
    elseif kind == JOINT then
      add_coupling(reading, e)
    elseif kind then
      reading.note(kind == TENDON and "tendon" or "flex", "the equality " .. input.show(names[e]))
    end
  end
end

---@param reading tumble.Reading
local function note_other_forces(reading)
  local m = reading.model
  for _, force in ipairs(OTHER_FORCES) do
    for _, array in ipairs(force) do
      if any(m[array]) then reading.note(force.name, force.what) end
    end
  end
  if #(m.plugin_stateadr or {}) > 0 then reading.note("plugin", "a plugin of MuJoCo's") end
end

---@param value number|number[]
---@param default number|number[]
---@return boolean
local function differs(value, default)
  if type(default) == "number" then return value ~= default end
  for i, part in ipairs(default) do
    if value[i] ~= part then return true end
  end
  return false
end

---@param m table
---@return string[] names
local function changed_settings(m)
  local names = {}
  for _, setting in ipairs(SETTINGS) do
    local changed = false
    for _, field in ipairs(setting) do
      for _, value in ipairs(type(m[field]) == "table" and m[field] or { m[field] }) do
        changed = changed or differs(value, setting.default)
      end
    end
    names[#names + 1] = changed and setting.name or nil
  end
  return names
end

---A free joint's qpos is a pose in the world, and its qvel has a velocity in world axes and body rates.
---@param reading tumble.Reading
---@param k integer
---@return table<string, tumble.JointState>
local function read_keyframe(reading, k)
  local m, states = reading.model, {}
  local function row(array) return type(array[k]) == "table" and array[k] or { array[k] } end
  local qpos, qvel, drives = row(m.key_qpos), row(m.key_qvel), actuators.drives(reading, row(m.key_ctrl))
  for j, joint in ipairs(reading.joints) do
    local q, v = m.jnt_qposadr[j] + 1, m.jnt_dofadr[j] + 1
    local state = { drive = drives[joint] }
    if joint.type == "floating" then
      local pose = pose_of(slice(qpos, q, 3), slice(qpos, q + 3, 4))
      state.pose = frames.compose(frames.inverse(joint), pose)
      state.velocity = pose.orientation:conjugate() * vec(slice(qvel, v, 3))
      state.angular_velocity = vec(slice(qvel, v + 3, 3))
    elseif joint.type == "spherical" then
      state.pose = frames.turn_about(joint.anchor, quat(table.unpack(qpos, q, q + 3)):unit())
      state.velocity, state.angular_velocity = vec(0, 0, 0), vec(slice(qvel, v, 3))
    else
      state.value, state.rate = qpos[q], qvel[v]
    end
    states[joint.name] = state
  end
  return states
end

---@param path string
---@return tumble.Description
return function(path)
  local m = compile.file(path)
  ---@type tumble.Description
  local description = {
    path = path,
    name = m.name or "",
    links = {},
    joints = {},
    closures = {},
    planes = {},
    keyframes = {},
    unsimulated = {},
    gravity = m.disabled.Gravity and { 0, 0, 0 } or { table.unpack(m.gravity) },
    dt = m.timestep,
    compiler = m.version,
    settings = changed_settings(m),
  }
  local reading = { model = m, description = description, joints = {} }
  function reading.note(name, what, on_ground)
    table.insert(description.unsimulated, { name = name, place = path, what = what, on_ground = on_ground })
  end
  local taken = {}
  local body_names, joint_names = named(m.bodies, "body", {}), named(m.joints, "joint", taken)
  reading.links = { new_link(reading, body_names[1]) }
  for b = 2, #body_names do
    add_body(reading, b, body_names[b], joint_names)
  end
  add_equalities(reading, named(m.equalities, "equality", taken))
  add_geoms(reading)
  note_other_forces(reading)
  actuators.check(reading)
  for joint, drive in pairs(actuators.drives(reading, {})) do
    joint.drive = drive
  end
  for k, name in ipairs(m.keys) do
    description.keyframes[k] = { name = name, joints = read_keyframe(reading, k) }
  end
  return description
end
