-- world.bodies, .joints and .contacts through additions and removals, beside plain lists.
local lu = require "luaunit"
local tumble = require "tumble"

local T = {}

local function check(view, list)
  lu.assertEquals(#view, #list)
  for _, i in ipairs { math.random(#list + 1), 0, #list + 1, #list * 1.0, "first" } do
    lu.assertIs(view[i], list[i])
  end
end

local adders = {
  bodies = function(world) return world:add { mass = 1 } end,
  joints = function(world) return world:add_joint(tumble.joint.ball { a = world:add { mass = 1 } }) end,
  contacts = function(world)
    local ball = world:add { shape = tumble.shape.sphere { radius = 1, mass = 1 }, position = { 0, 0, 2 } }
    return world:add_contact(tumble.contact.rigid { a = ball })
  end,
}

for name, add in pairs(adders) do
  T["test a view outlasts additions, and a removal leaves it as it was: " .. name] = function()
    math.randomseed(1)
    local world, list, old = tumble.world {}, {}, {}
    local view = world[name]
    for round = 1, 1500 do
      if #list == 0 or math.random() < (round < 300 and 0.9 or 0.42) then
        table.insert(list, add(world))
      else
        old[#old + 1] = { view, { table.unpack(list) } }
        world:remove(table.remove(list, math.random(#list)))
        view = world[name]
      end
      if round % 3 == 0 then check(view, list) end
      if round % 50 == 0 and old[1] then check(table.unpack(old[math.random(#old)])) end
    end
    for _, pair in ipairs(old) do
      check(table.unpack(pair))
    end
    local count = 0
    for i, item in pairs(world[name]) do
      lu.assertIs(item, list[i])
      world:remove(item)
      count = i
    end
    lu.assertEquals({ count, #world[name] }, { #list, 0 })
  end
end

return T
