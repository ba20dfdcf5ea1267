-- ROS passes over what it doesn't know in a URDF file, so a misspelt <orgin> gives another robot in silence.
local input = require "tumble.base.input"

local MOST_NAMED = 5

local ORIGIN = { "xyz", "rpy", "quat_xyzw" }

-- An element's attributes, and by name its children. `true` is an element that moves nothing, and isn't looked into.
local VOCABULARY = {
  joint = {
    "name",
    "type",
    "dont_collapse",
    origin = ORIGIN,
    parent = { "link" },
    child = { "link" },
    axis = { "xyz", "rpy" },
    dynamics = { "damping", "friction", "D", "K", "mu_coulomb", "mu_viscous" }, -- the last four are Franka's
    -- stylua: ignore
    limit = {
      "lower", "upper", "effort", "velocity", "acceleration", "deceleration", "jerk",
      "command_effort", "current", "gear_velocity", -- ANYbotics'
    },
    mimic = { "joint", "multiplier", "offset" },
    calibration = true,
    safety_controller = true,
  },
  inertial = { origin = ORIGIN, mass = { "value" }, inertia = { "ixx", "ixy", "ixz", "iyy", "iyz", "izz" } },
}

---A name with a prefix is another tool's, and no slip.
---@param element tumble.XmlElement
---@param known table
---@param report fun(element: tumble.XmlElement, what: string, name: string, valid: string[])
local function check(element, known, report)
  local attributes, tags = {}, {}
  for key, value in pairs(known) do
    if type(key) == "string" then
      table.insert(tags, key)
    else
      attributes[value] = true
    end
  end
  table.sort(tags)
  for _, name in ipairs(element.attributes) do
    if not attributes[name] and not name:find ":" then report(element, "attribute", name, known) end
  end
  for _, child in ipairs(element) do
    if type(known[child.tag]) == "table" then
      check(child, known[child.tag], report)
    elseif not known[child.tag] and not child.tag:find ":" then
      report(child, "element", child.tag, tags)
    end
  end
end

---@param element tumble.XmlElement
---@return boolean
local function holds_inertia(element)
  for _, part in ipairs { element, element[1], element[2], element[3] } do
    if part.tag == "mass" or part.tag == "inertia" then return true end
  end
  return false
end

---Warns once of the unknown elements and attributes of a robot's joints and inertials.
---@param root tumble.XmlElement
return function(root)
  local lines, seen, more = {}, {}, 0
  local function report(element, what, name, valid)
    if seen[name] then return end
    seen[name] = true
    if #lines == MOST_NAMED then
      more = more + 1
      return
    end
    local said = input.unknown(what, name, valid):gsub("; choose from.*", ""):gsub("; there are none", "")
    table.insert(lines, ("%s: passing over the %s"):format(element.place, said))
  end
  for _, element in ipairs(root) do
    if element.tag == "joint" then check(element, VOCABULARY.joint, report) end
    for _, child in ipairs(element.tag == "link" and element or {}) do
      -- Links have many extensions, so an unknown one is taken for a slip only by what it holds.
      if child.tag == "inertial" then
        check(child, VOCABULARY.inertial, report)
      elseif holds_inertia(child) then
        report(child, "element", child.tag, { "inertial" })
      end
    end
  end
  if more > 0 then table.insert(lines, ("and %d more"):format(more)) end
  if lines[1] then input.warn_once(table.concat(lines, "\n  ")) end
end
