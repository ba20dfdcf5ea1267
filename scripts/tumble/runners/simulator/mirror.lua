-- A world that is never stepped, and holds the states that a simulator reports, so that a study reads them as it
-- reads an integrator's.
local native = require "tumble.native"
local plugins = require "tumble.model.plugins"
local read_states = require "tumble.modules.states"

local mirror = {}

-- Beyond this a double cannot count turns.
local MOST_ANGLE = 2 ^ 52

---Its hinges are those whose whole turns a study can see: in a spring or a limit, an invariant, an output or a script.
---@class tumble.Mirror
---@field world tumble.World
---@field own tumble.Own
---@field kinds string a letter for each body: "p" for a particle, else "b"
---@field trusted boolean whether the program's joint_values need no check
---@field hinges { joint: tumble.Joint, place: integer, start: number, value: number, rate: number }[]
local Mirror = {}
Mirror.__index = Mirror

---Puts a ball joint in the place of each pivot, as the problem has.
---@param world tumble.World
---@param scene tumble.Scene
---@param scripted boolean
---@param trusted boolean
---@return tumble.Mirror?
---@return string? why not
function mirror.of(world, scene, scripted, trusted)
  local self =
    setmetatable({ world = world, own = native.own(world, "read", "read it"), trusted = trusted, hinges = {} }, Mirror)
  for place, joint in ipairs(world.joints) do
    local has_particle = joint.a.particle or joint.b and joint.b.particle
    local watched = joint.stiffness ~= 0 or joint.lower or joint.upper or scene.invariants or scene.outputs or scripted
    if plugins.find("joint", joint.kind).value == "angle" and watched and not has_particle then
      local value = joint.value
      table.insert(self.hinges, { joint = joint, place = place, start = value, value = value, rate = joint.rate })
    end
  end
  local kinds = {}
  for i, body in ipairs(world.bodies) do
    kinds[i] = body.particle and "p" or "b"
    local pivot = body.pivot
    if pivot and not native.unpin(body) then
      return nil, ("body %d has no inertia about some axis through its centre, so it needs its pivot"):format(i)
    end
    if pivot then world:add_joint(plugins.makers("joint").ball { a = body, at = pivot.at }) end
  end
  self.kinds = table.concat(kinds)
  return self
end

---A pose gives a hinge's angle, and not its whole turns. Where the program doesn't give them, its rates do.
---@param elapsed number
---@param values any the line's joint_values
---@return string? fault
function Mirror:count_turns(elapsed, values)
  for _, hinge in ipairs(self.hinges) do
    local joint, told = hinge.joint, type(values) == "table" and values[hinge.place]
    local rate = joint.rate
    local guess = type(told) == "number" and hinge.start + told or hinge.value + elapsed * (hinge.rate + rate) / 2
    if math.abs(guess) < MOST_ANGLE then native.wind(joint, guess) end
    local value = joint.value
    local doubt = math.abs(value - guess) + (told and 0 or math.abs(rate - hinge.rate) * elapsed / 2)
    if doubt > math.pi * 0.75 then
      return ("the turns of joint %d can't be counted: give joint_values that fit the poses"):format(hinge.place)
    end
    hinge.value, hinge.rate = value, rate
  end
end

---@param time number
---@param line table of the protocol
---@return string? fault
---@return boolean? diverged
function Mirror:set(time, line)
  local states, unread, deformation = read_states(line.bodies or "", self.kinds)
  if not states then return line.malformed or unread end
  local fault, diverged = native.set_states(self.world, states)
  if diverged then return fault, true end
  if line.malformed or fault then return line.malformed or fault end
  self.own.deformation = deformation
  local elapsed = time - self.world.time
  native.land(self.world, 0, 0, time)
  if not self.trusted then return self:count_turns(elapsed, line.joint_values) end
  for _, hinge in ipairs(self.hinges) do
    local value = hinge.start + line.joint_values[hinge.place]
    if math.abs(value) < MOST_ANGLE then native.wind(hinge.joint, value) end
  end
end

return mirror
