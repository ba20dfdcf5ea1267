-- A unit mass on a spring of Hooke's law. Without damping, x = cos(t sqrt(stiffness)).
local tumble = require "tumble"

return {
  name = "oscillator",
  summary = "a particle on a linear spring",
  duration = 10,
  dt = 0.1,
  params = { stiffness = 1, damping = 0 },
  build = function(world, params)
    local particle = world:add { mass = 1, position = { 1, 0, 0 } }
    world:add_force(tumble.force.spring { a = particle, anchor = { 0, 0, 0 }, stiffness = params.stiffness })
    if params.damping ~= 0 then world:add_force(tumble.force.drag { body = particle, linear = params.damping }) end
  end,
}
