-- Why does a rotation matrix deform?
--
-- Euler's step R += h R [w] moves each axis along the tangent of its circle, so an axis across the spin grows by
-- sqrt(1 + (h w)^2) at every step. The axis along the spin stays as it is, and a ball turns into a lens.
local tumble = require "tumble"

local spin, dt = 2, 1 / 60
local world = tumble.world { integrator = "euler_matrix" }
local ball = world:add { shape = tumble.shape.sphere { radius = 1, mass = 1 }, body_rates = { 0, 0, spin } }

print "time    x axis   predicted   z axis"
for steps = 300, 1200, 300 do
  world:step(dt, 300)
  local across = (ball.raw_matrix * tumble.vec(1, 0, 0)):norm()
  local along = (ball.raw_matrix * tumble.vec(0, 0, 1)):norm()
  print(("%4.0f  %8.6f  %10.6f %8.6f"):format(world.time, across, (1 + (dt * spin) ^ 2) ^ (steps / 2), along))
end
