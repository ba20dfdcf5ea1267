-- What does it cost to drop the gyroscopic term?
--
-- Many game loops leave -w x I w out of Euler's equations. A thrown brick then keeps its spin axis and never flips,
-- and its angular momentum swings around. That is another equation, so no step is small enough to mend it.
local tumble = require "tumble"

local brick = tumble.shape.box { size = { 1, 2, 3 }, mass = 12 }

print "gyroscopic      dt   flips   largest change in angular momentum"
for _, gyroscopic in ipairs { true, false } do
  for _, dt in ipairs { 0.01, 0.001 } do
    local world = tumble.world { integrator = { "rk4_quat", gyroscopic = gyroscopic } }
    local body = world:add { shape = brick, body_rates = { 0.5, 5, 0 } } -- y has the middle moment
    local start, change, flips, side = body.angular_momentum, 0, 0, 1
    local function watch()
      change = math.max(change, (body.angular_momentum - start):norm() / start:norm())
      if body.body_rates.y * side < 0 then
        flips, side = flips + 1, -side
      end
    end
    world:run { duration = 10, dt = dt, observe = watch }
    print(("%-10s %7g %7d   %.3g"):format(gyroscopic, dt, flips, change))
  end
end
