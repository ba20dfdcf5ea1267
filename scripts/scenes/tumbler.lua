-- A free body with three different moments, spun about no principal axis: Euler's top.
-- Jacobi's elliptic functions give its motion exactly (Landau and Lifshitz, Mechanics, section 37).
return {
  name = "tumbler",
  summary = "a free body with three different moments, tumbling",
  duration = 10,
  dt = 0.05,
  params = { inertia = { 1, 2, 2.5 }, rates = { 1, 0.5, 1.5 } },
  invariants = {
    -- A method can keep the length of L while its direction wanders.
    momentum_length = function(world) return world:angular_momentum():norm() end,
  },
  build = function(world, params) world:add { mass = 1, inertia = params.inertia, body_rates = params.rates } end,
}
