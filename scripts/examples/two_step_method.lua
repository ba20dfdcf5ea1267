-- What order does a two-step method reach on a rigid body?
--
-- Adams-Bashforth 2 extrapolates each slope to the middle of the step, from this step's and the last one's, which it
-- keeps in `memory`. That gives order 2 for one evaluation a step. The attitude turns by the extrapolated body rates.
-- With nothing remembered, at the start or after a swap, it takes one step of Euler, whose error is of order h^2 too.
local tumble = require "tumble"

tumble.integrator.define {
  name = "adams_bashforth2",
  order = 2,
  step = function(state, t, h, accelerate, memory)
    local a, slopes, new = accelerate(t, state), {}, {}
    local ahead = memory.h and h / 2 / memory.h or 0 -- steps may differ: a run shortens its last one
    for i, body in ipairs(state) do
      local now = { velocity = body.velocity, linear = a[i].linear, rates = body.body_rates, angular = a[i].angular }
      local last = memory.slopes and memory.slopes[i] or now
      local function change(key) return h * (now[key] + ahead * (now[key] - last[key])) end
      slopes[i] = now
      new[i] = {
        position = body.position + change "velocity",
        velocity = body.velocity + change "linear",
        orientation = body.orientation * tumble.quat.exp(change "rates"),
        body_rates = body.body_rates + change "angular",
      }
    end
    memory.slopes, memory.h = slopes, h
    return new
  end,
}

print(tumble.compare {
  scene = "spring_pair",
  duration = 2,
  methods = { "euler_quat", "adams_bashforth2" },
  dt = { 0.008, 0.004, 0.002, 0.001 },
})
