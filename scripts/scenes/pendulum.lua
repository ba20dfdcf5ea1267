-- A uniform rod, 1 m long, that swings in a plane about one end. From rest at the angle a its period is
-- 4 sqrt(2 / (3 g)) K(sin(a / 2)) (Landau and Lifshitz, Mechanics, section 11).
return {
  name = "pendulum",
  summary = "a rod that swings widely in a plane",
  duration = 5,
  dt = 0.02,
  planar = true,
  gravity = { 0, -9.81, 0 },
  params = { angle = 1 },
  build = function(world, params)
    world:add { mass = 1, inertia = 1 / 12, pivot = { point = { 0, 0.5 } }, angle = params.angle }
  end,
}
