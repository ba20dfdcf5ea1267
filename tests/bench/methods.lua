-- Every method beside Boost.odeint's RK4, in one run.   build/tumble tests/bench/methods.lua
-- The peer needs g++ and libboost-dev.
local here = arg[0]:match "^(.*)/" or "."
package.path = here .. "/?.lua;" .. here .. "/../?.lua;" .. package.path
local support, timing, tumble = require "support", require "timing", require "tumble"

local MANY, TRIES = 4096, 7

local COMPILE = "c++ -O3 -march=native -fno-math-errno -Wno-psabi %s %s -o %s %s"

-- These change the peer's speed by a factor of three, so it gets whichever suits it best.
local TUNINGS = {
  "",
  "-fno-tree-vectorize",
  "-mtune=icelake-server -fno-tree-vectorize",
  "-mtune=icelake-server -mprefer-vector-width=512",
}

local function peer(bodies, steps, flags)
  local program, least, world, body = os.tmpname(), math.huge, timing.world("rk4_quat", 1)
  world:step(1e-3, steps)
  local function try()
    local cost, w = timing.output(("%s %d %d"):format(program, bodies, steps)):match "(%S+) (%S+)"
    assert(math.abs(tonumber(w) - body.orientation.w) < 1e-9, "the peer solves another problem")
    return tonumber(cost)
  end
  for _, tuning in ipairs(TUNINGS) do
    timing.output(COMPILE:format(tuning, flags or "", program, support.quote(here .. "/odeint.cpp")))
    least = math.min(least, timing.least(TRIES, try))
  end
  os.remove(program)
  return least
end

local columns = {
  { "one body", 1, 100000, "free", peer(1, 200000) },
  { "4,096 free", MANY, 200, "free", peer(MANY, 100) },
}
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
print(("%-42s%12.1f"):format("the same, on 8-wide vectors", peer(MANY, 1000, "-DLANES=8")))
for _, method in ipairs(tumble.list "integrators") do
  row(method.name, function(_, bodies, steps, kind, theirs)
    local ours = timing.cost(timing.world(method.name, bodies, kind), bodies, steps, TRIES)
    return ("%.1f %6.2fx"):format(ours, theirs / ours)
  end)
end
