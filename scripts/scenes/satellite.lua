-- A satellite in a near-circular orbit of radius 1 and period 2 pi. The gravity gradient rocks its long axis about the
-- vertical, in pitch at sqrt(3 (Iy - Ix) / Iz) times the orbital rate (Hughes, Spacecraft Attitude Dynamics, ch. 9).
local tumble = require "tumble"

return {
  name = "satellite",
  summary = "an orbit with gravity-gradient libration",
  duration = 15,
  dt = 0.05,
  params = { pitch = 0.2, roll = 0.1, speed = 1.02 },
  build = function(world, params)
    world:add {
      shape = tumble.shape.box { size = { 0.2, 0.1, 0.05 }, mass = 1 },
      position = { 1, 0, 0 },
      velocity = { 0, params.speed, 0 },
      orientation = tumble.quat.axis_angle({ 0, 0, 1 }, params.pitch)
        * tumble.quat.axis_angle({ 0, 1, 0 }, params.roll),
      angular_velocity = { 0, 0, 1 },
    }
    world:add_force(tumble.force.central { mu = 1, gradient = true })
  end,
}
