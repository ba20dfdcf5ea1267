-- Three equal masses that chase each other round a figure of eight (Chenciner and Montgomery, Ann. Math. 152, 2000),
-- from Simó's initial values in that paper. The duration is one period.
local tumble = require "tumble"

return {
  name = "figure_eight",
  summary = "Chenciner and Montgomery's three bodies on one curve",
  duration = 6.32591398,
  dt = 0.02,
  invariants = { momentum = function(world) return world:momentum() end },
  build = function(world)
    local place, speed = tumble.vec(0.97000436, -0.24308753, 0), tumble.vec(-0.93240737, -0.86473146, 0)
    world:add { mass = 1, position = place, velocity = speed / -2 }
    world:add { mass = 1, position = -place, velocity = speed / -2 }
    world:add { mass = 1, velocity = speed }
    world:add_force(tumble.force.mutual { G = 1 })
  end,
}
