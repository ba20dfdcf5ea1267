-- The benchmark of Brüls and Cardona (J. Comput. Nonlinear Dynam. 5, 2010): a fast top whose axis starts level.
return {
  name = "heavy_top",
  summary = "the fast heavy top of Bruls and Cardona",
  duration = 2,
  dt = 5e-4,
  gravity = { 0, 0, -9.81 },
  invariants = {
    -- Gravity has no torque about the vertical through the pivot, nor about the top's axis of symmetry.
    vertical_momentum = function(world) return world:angular_momentum().z end,
    axial_spin = function(world) return world.bodies[1].body_rates.y end,
  },
  build = function(world)
    world:add {
      mass = 15,
      inertia = { 0.234375, 0.46875, 0.234375 },
      pivot = { point = { 0, -1, 0 } },
      body_rates = { 0, 150, -4.61538 },
    }
  end,
}
