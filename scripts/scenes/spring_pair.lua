-- Two tumbling boxes, joined off their centres by a spring, which couples their turning to their travel.
-- Nothing acts from outside, so by Newton's third law both total momenta are constant.
local tumble = require "tumble"

return {
  name = "spring_pair",
  summary = "two tumbling boxes joined by a spring",
  duration = 5,
  dt = 0.02,
  params = { stiffness = 5, damping = 0 },
  invariants = { momentum = function(world) return world:momentum() end },
  build = function(world, params)
    local a = world:add {
      shape = tumble.shape.box { size = { 1.2, 0.8, 0.5 }, mass = 1 },
      position = { -1.2, 0, 0 },
      velocity = { 0, -0.6, 0 },
      body_rates = { 1, 0, 0.5 },
    }
    local b = world:add {
      shape = tumble.shape.box { size = { 0.8, 1.2, 1 }, mass = 2 },
      position = { 0.6, 0, 0 },
      velocity = { 0, 0.3, 0 },
      body_rates = { 0, 0.7, -0.4 },
    }
    world:add_force(tumble.force.spring {
      a = a,
      b = b,
      a_point = { 0.2, 0.1, 0 },
      b_point = { -0.1, 0, 0.2 },
      length = 1.3,
      stiffness = params.stiffness,
      damping = params.damping,
    })
  end,
}
