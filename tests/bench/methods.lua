-- Every method beside Boost.odeint's RK4, in one run.   build/tumble tests/bench/methods.lua
-- The peer needs g++ and libboost-dev.
local here = arg[0]:match "^(.*)/" or "."
package.path = here .. "/?.lua;" .. package.path
local timing, tumble = require "timing", require "tumble"

local MANY, TRIES = 4096, 7

local program = os.tmpname()
timing.output(("c++ -O3 -march=native -o %s %s"):format(program, timing.quote(here .. "/odeint.cpp")))

local function peer(bodies, steps)
  local world, body = timing.world("rk4_quat", 1)
  world:step(1e-3, steps)
  return timing.least(TRIES, function()
    local cost, w = timing.output(("%s %d %d"):format(program, bodies, steps)):match "(%S+) (%S+)"
    assert(math.abs(tonumber(w) - body.orientation.w) < 1e-9, "the peer solves another problem")
    return tonumber(cost)
  end)
end

local columns = {
  { "one body", 1, 100000, "free", peer(1, 200000) },
  { "4,096 free", MANY, 200, "free", peer(MANY, 100) },
}
os.remove(program)
columns[3] = { "4,096 tops", MANY, 100, "tops", columns[2][5] }
columns[4] = { "4,096 on springs", MANY, 30, "springs", columns[2][5] }

local function row(name, cell)
  io.write(("%-22s"):format(name))
  for _, column in ipairs(columns) do
    io.write(("%20s"):format(cell(table.unpack(column))))
  end
  io.write "\n"
end

print(("Nanoseconds for each body-step, and the peer's time over that. One thread, %s.\n"):format(tumble.info().simd))
row("", function(title) return title end)
row("odeint RK4, free", function(_, _, _, _, theirs) return ("%.1f        "):format(theirs) end)
for _, method in ipairs(tumble.list "integrators") do
  row(method.name, function(_, bodies, steps, kind, theirs)
    local ours = timing.cost(timing.world(method.name, bodies, kind), bodies, steps, TRIES)
    return ("%.1f %6.2fx"):format(ours, theirs / ours)
  end)
end
