-- What becomes of a moving link whose inertia no real body has. A scene is built for each run, so it warns once.
local frames = require "tumble.model.robot.frames"
local inertial = require "tumble.model.robot.inertial"
local input = require "tumble.base.input"
local mobility = require "tumble.model.robot.mobility"
local native = require "tumble.native"
local number = require "tumble.base.number"

local vet = {}

---@param parts tumble.RobotPart[]
---@return number mass the least of a part that has one, or else 1
local function lightest_of(parts)
  local least = math.huge
  for _, part in ipairs(parts) do
    if part.inertial.mass > 0 then least = math.min(least, part.inertial.mass) end
  end
  return least < math.huge and least or 1
end

---@class tumble.Fault
---@field part tumble.RobotPart
---@field link tumble.RobotLink to blame
---@field text string what it has that no real body has
---@field fatal boolean whether the robot's equations of motion then have no solution
---@field degenerate? tumble.Inertial of a part that lacks a mass or a moment, with exact zeros

---A link may lack a mass or moments, as long as every motion of the joints moves some mass.
---@param parts tumble.RobotPart[]
---@param size number
---@param plan { grounded: boolean, joints: table<string, tumble.JointPlan>, start: table<string, tumble.Start> }
---@return tumble.Fault[] faults of the moving parts
function vet.faults(parts, size, plan)
  local faults, idle = {}, nil
  for i = plan.grounded and 2 or 1, #parts do
    local part = parts[i]
    local text, fatal, link = frames.fault(part, size)
    local degenerate = fatal and link.mass >= 0 and inertial.degenerate(part.inertial, size) or nil
    if degenerate then
      idle = idle or mobility(parts, size, plan)
      fatal = idle[part] or false
    end
    if text then
      table.insert(faults, { part = part, link = link, text = text, fatal = fatal, degenerate = degenerate })
    end
  end
  return faults
end

---Refuses, repairs or warns of each moving part whose inertia no real body has.
---@param path string
---@param plan tumble.RobotPlan
---@param repair boolean
function vet.settle(path, plan, repair)
  local size, lightest = plan.size, lightest_of(plan.parts)
  local refused, unreal = {}, {}
  for _, fault in ipairs(vet.faults(plan.parts, size, plan)) do
    local part, name = fault.part, input.show(fault.link.name)
    local said = ("%s: link %s has %s"):format(fault.link.place, name, fault.text)
    if repair and (fault.fatal or not fault.link.carrier) then
      part.inertial = inertial.nearest(part.inertial, lightest, size)
      local mass, moments = part.inertial.mass, native.inertia.principal(part.inertial.inertia)
      local text = ("%s; repaired to a mass of %s and moments %s"):format(
        said,
        number.format("%.3g", mass),
        inertial.show(moments)
      )
      if not plan.quiet then input.warn_once(text) end
    elseif fault.degenerate and not fault.fatal then
      part.inertial, part.degenerate = fault.degenerate, true
    else
      table.insert(fault.fatal and refused or unreal, { said = said, name = name })
    end
  end
  local function names(faults, from)
    local list = {}
    for i = from, math.min(#faults, from + 7) do
      list[#list + 1] = faults[i].name
    end
    return table.concat(list, ", ") .. (#faults > from + 7 and (" and %d more"):format(#faults - from - 7) or "")
  end
  if refused[1] then
    local others = refused[2] and (" (nor can %s)"):format(names(refused, 2)) or ""
    input.refuse("%s, so it cannot move%s; repair = true gives it the nearest valid inertia", refused[1].said, others)
  end
  if unreal[1] then
    -- The key is that of the world's own warning, which could name no link, and is then not given.
    local format = "%s: the moments of %s break the triangle inequality, and are used as they are unless repair = true"
    input.warn_once("triangle inequality", format:format(path, names(unreal, 1)))
  end
end

return vet
