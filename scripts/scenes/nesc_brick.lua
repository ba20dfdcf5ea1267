-- The tumbling brick without damping: atmospheric check case 2 of NASA's Engineering and Safety Center
-- (Murri, Jackson and Shelton, NASA/TM-2015-218675). Only its rotation, which is free. Slugs and feet.
return {
  name = "nesc_brick",
  summary = "NASA's tumbling brick (NESC check case 2)",
  duration = 30,
  dt = 0.1,
  build = function(world)
    world:add {
      mass = 0.155404754,
      inertia = { 0.00189422, 0.006211019, 0.007194665 },
      body_rates = { math.rad(10), math.rad(20), math.rad(30) },
    }
  end,
}
