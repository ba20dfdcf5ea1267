-- A steel T-handle, spun near its middle axis. That spin is unstable, so the handle flips over again and again
-- (Ashbaugh, Chicone and Cushman, "The twisting tennis racket", J. Dyn. Diff. Eq. 3, 1991). SI units.
local tumble = require "tumble"

return {
  name = "t_handle",
  summary = "a compound spun near its middle axis, which flips over and over",
  duration = 5,
  dt = 0.01,
  params = { spin = 10, wobble = 0.5 },
  build = function(world, params)
    local stem = tumble.shape.cylinder { radius = 0.01, height = 0.08, density = 7850 }
    local bar = tumble.shape.cylinder { radius = 0.01, height = 0.16, density = 7850 }
    local across = tumble.quat.axis_angle({ 0, 1, 0 }, math.pi / 2)
    local handle = tumble.shape.compound {
      parts = { { shape = stem }, { shape = bar, position = { 0, 0, 0.05 }, orientation = across } },
    }
    -- The stem lies along z, which has the middle moment.
    world:add { shape = handle, body_rates = { params.wobble, 0, params.spin } }
  end,
}
