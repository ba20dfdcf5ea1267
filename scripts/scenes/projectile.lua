-- A particle thrown in uniform gravity, after Galileo: x = x0 + v0 t + g t^2 / 2.
-- Every method of second order or more follows a parabola exactly.
return {
  name = "projectile",
  summary = "a particle thrown in uniform gravity",
  duration = 2,
  dt = 0.05,
  gravity = { 0, 0, -9.81 },
  params = { speed = 15, elevation = math.pi / 4 },
  invariants = { horizontal_momentum = function(world) return world:momentum().x end },
  build = function(world, params)
    local speed, angle = params.speed, params.elevation
    world:add { mass = 1, velocity = { speed * math.cos(angle), 0, speed * math.sin(angle) } }
  end,
}
