-- A fast symmetric top, nearly upright, which nods as it precesses (Goldstein, Classical Mechanics, section 5.7).
-- About the pivot its moments are 5, 5, 1, and m g l = 20.
local tumble = require "tumble"

return {
  name = "lagrange_top",
  summary = "a fast symmetric top that nods and precesses",
  duration = 10,
  dt = 0.002,
  gravity = { 0, 0, -20 },
  params = { tilt = 0.05, spin = 50 },
  invariants = {
    -- Gravity has no torque about the vertical through the pivot, nor about the top's axis of symmetry.
    vertical_momentum = function(world) return world:angular_momentum().z end,
    axial_spin = function(world) return world.bodies[1].body_rates.z end,
  },
  build = function(world, params)
    world:add {
      mass = 1,
      inertia = { 4, 4, 1 }, -- about the centre, which lies 1 from the pivot
      pivot = { point = { 0, 0, -1 } },
      orientation = tumble.quat.axis_angle({ 1, 0, 0 }, params.tilt),
      body_rates = { 0, 0, params.spin },
    }
  end,
}
