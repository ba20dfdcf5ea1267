-- How does a flat hammer move when it is struck off centre?
--
-- Its centre of mass sets off at J / m wherever the blow lands, and it spins at J d / Izz, where d is the blow's
-- distance from the centre. One place, the centre of percussion, leaves the grip at rest.
local tumble = require "tumble"
local shape = tumble.shape

local hammer = shape.compound {
  parts = { -- the grip is at the origin
    { shape = shape.rectangle { size = { 0.3, 0.03 }, mass = 0.2 }, position = { 0.15, 0, 0 } },
    { shape = shape.rectangle { size = { 0.04, 0.12 }, mass = 0.6 }, position = { 0.32, 0, 0 } },
  },
}
local centre = hammer.center.x
local percussion = hammer:moment({ 0, 0, 1 }, { 0, 0, 0 }) / (hammer.mass * centre)

print "struck at      speed        spin   grip's speed"
for _, x in ipairs { 0.1, centre, percussion, 0.34 } do
  local world = tumble.world { planar = true }
  local body = world:add { shape = hammer }
  body:apply_impulse({ 0, 1 }, { x, 0 })
  local grip = body.velocity + body.angular_velocity:cross(body:point { 0, 0, 0 } - body.position)
  print(("%9.6f %10.6f %11.6f %14.6f"):format(x, body.velocity.y, body.spin, grip:norm()))
end
