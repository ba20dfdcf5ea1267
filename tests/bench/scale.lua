-- How the cost of rk4_quat grows with bodies and threads, and what Lua adds.   build/tumble tests/bench/scale.lua
local here = arg[0]:match "^(.*)/" or "."
package.path = here .. "/?.lua;" .. here .. "/../?.lua;" .. package.path
local support, timing, tumble = require "support", require "timing", require "tumble"

local program = support.quote(tumble.paths.program)

local function peak_bytes() return support.read("/proc/self/status"):match "VmHWM:%s*(%d+)" * 1024 end

-- The mean over a second or so, since two processes must overlap.
local function crowd_cost(threads)
  local world = timing.world("rk4_quat", 65536)
  world.threads = threads
  world:step(1e-3, 500)
  return timing.cost(world, 65536, 3000, 1)
end

if arg[1] == "child" then return print(crowd_cost(1)) end

local function report(what, format, ...) print(("%-68s" .. format):format(what, ...)) end

local before = peak_bytes()
local million = timing.cost(timing.world("rk4_quat", 1000000), 1000000, 100, 5)
report("peak memory for each of 10^6 bodies", "%.0f bytes", (peak_bytes() - before) / 1e6)
report(
  "a body-step of 10^6 bodies, over one of 4,096",
  "%.2f",
  million / timing.cost(timing.world("rk4_quat", 4096), 4096, 1000, 9)
)

local apart = timing.least(3, function()
  local child = ("%s %s child"):format(program, support.quote(arg[0]))
  local first, second = timing.output(("%s & %s; wait"):format(child, child)):match "(%S+)%s+(%S+)"
  return 1 / (1 / first + 1 / second)
end)
report(
  "throughput of two threads, over that of two processes",
  "%.2f",
  apart / timing.least(3, function() return crowd_cost(2) end)
)

local function building(bodies)
  return timing.least(3, function()
    collectgarbage()
    return timing.seconds(timing.world, "rk4_quat", bodies, "springs") / bodies
  end)
end
report(
  "adding a body and half a spring to 400,000, over the same to 25,000",
  "%.2f",
  building(400000) / building(25000)
)

local world = timing.world("rk4_quat", 1)
local looped = timing.least(9, function()
  local start = tumble.clock()
  for _ = 1, 200000 do
    world:step(1e-3)
  end
  return (tumble.clock() - start) * 1e9 / 200000
end)
report("world:step in a Lua loop, over a step in one long call", "%.2f", looped / timing.cost(world, 1, 200000, 9))

local function starting(command)
  return timing.least(
    5,
    function() return timing.seconds(timing.output, ("for i in $(seq 100); do %s -e x=1; done"):format(command)) end
  )
end
report("starting tumble, over starting lua5.4", "%.2f", starting(program) / starting "lua5.4")
