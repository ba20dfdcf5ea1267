-- How slowly may an attitude controller sample?
--
-- A PD controller reads the attitude once in each period T, and holds its torque until the next. With gains kp and kd
-- for each unit of inertia, the loop about one axis is stable while T < 2 / kd and T < 2 kd / kp: here, below 0.5 s.
local tumble = require "tumble"

local kp, kd = 4, 4
local craft = tumble.shape.box { size = { 1, 2, 3 }, mass = 12 }

print "period   angle from the target at the end"
for _, period in ipairs { 0.1, 0.4, 0.48, 0.52 } do
  local world = tumble.world {}
  local body = world:add { shape = craft, orientation = tumble.quat.axis_angle({ 1, 2, 3 }, 0.01) }
  local command = tumble.vec(0, 0, 0)
  world:every(period, function() command = body.inertia * (-kp * body.orientation:log() - kd * body.body_rates) end)
  world:add_force(function() body:apply_body_torque(command) end)
  world:run { duration = 20, dt = 0.02 }
  print(("%6.2f   %.3e"):format(period, body.orientation:log():norm()))
end
