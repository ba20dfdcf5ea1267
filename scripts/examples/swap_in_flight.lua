-- What does a swap of integrators carry across?
--
-- The physical state, errors included. Explicit Euler pumps energy into a tumbling brick and deforms its matrix. RK4 on
-- a quaternion starts from the nearest rotation and adds no more energy, but it cannot give back what was gained.
local tumble = require "tumble"

local world = tumble.world { integrator = "euler_matrix" }
local brick = world:add { shape = tumble.shape.box { size = { 1, 2, 3 }, mass = 12 }, body_rates = { 1, 2, 1 } }

local function report()
  print(("%4.1f  %-13s %10.6f %12.6f"):format(world.time, world.integrator, world:energy(), brick.raw_matrix:det()))
end

print "time  integrator        energy  determinant"
report()
for _, method in ipairs { "euler_matrix", "rk4_quat" } do
  world:set_integrator(method)
  for _ = 1, 2 do
    world:run { duration = 2, dt = 0.01 }
    report()
  end
end
