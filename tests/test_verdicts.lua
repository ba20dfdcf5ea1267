-- No verdict may be false, on scenes that nobody chose. VERDICT_CASES and VERDICT_SEED run more of them, or others.
local plugins = require "tumble.model.plugins"
local quietly = require "quietly"
local random_scenes = require "random_scenes"
local support = require "support"
local trial = require "tumble.measure.trial"
local tumble = require "tumble"

local tests = {}

local CASES, SEED = tonumber(os.getenv "VERDICT_CASES"), tonumber(os.getenv "VERDICT_SEED") or 1

local SHIPPED = tumble.list "integrators"
local RIGHT = { "euler_quat", "semi_implicit_quat", "rk4_quat", "rk4_matrix", "splitting2", "splitting4", "gauss4" }
table.move({ "implicit_midpoint", "cf4", "dopri5", "splitting6", "xpbd", "implicit_euler" }, 1, 6, #RIGHT + 1, RIGHT)

local STEPPING = { "moreau", "sequential_impulse", "rk4_quat:locate=false", "splitting2:locate=false" }

local HEUN, KUTTA = { {}, { 1 } }, { {}, { 0.5 }, { -1, 2 } }
local RK4 = { {}, { 0.5 }, { 0, 0.5 }, { 0, 0, 1 } }

local function rk4_cut_to(digits)
  local function cut(weight) return math.floor(weight * 10 ^ digits) / 10 ^ digits end
  return { order = 4, a = RK4, b = { cut(1 / 6), cut(1 / 3), cut(1 / 3), cut(1 / 6) } }
end

local SPOILED = {
  function() return { order = 2, a = { {} }, b = { 1 } } end,
  function() return { order = 3, a = HEUN, b = { 0.5, 0.5 } } end,
  function() return { order = 4, a = KUTTA, b = { 1 / 6, 2 / 3, 1 / 6 } } end,
  function() return { order = 4, a = { {}, RK4[2], RK4[3], { 0, 0, 0.99 } }, b = { 1 / 6, 1 / 3, 1 / 3, 1 / 6 } } end,
  function() return rk4_cut_to(math.random(3, 7)) end,
}

-- The tableau's own order is taken off its record, so that the runs alone must give the verdict.
local function spoiled()
  local fields = SPOILED[math.random(#SPOILED)]()
  local claim = fields.order
  fields.name, fields.order = "spoiled", nil
  tumble.integrator.tableau(fields)
  local record = plugins.all("integrator").spoiled
  record.order, record.free_order, record.tableau_order = claim, claim, nil
  return "spoiled"
end

local function error_of(case, world)
  local body = world.bodies[1]
  if case.orientation then return body.orientation:angle_to(case.orientation(world.time)), "orientation" end
  return (body.position - case.position(world.time)):norm(), "position"
end

local function world_of(case, method)
  local world = tumble.world { integrator = method }
  case.scene.build(world)
  return world
end

-- `check` says whether the verdict was told, or nil where none is due, and gives the fault of a false one.
local function each_case(count, check, names)
  local due, told, faults = 0, 0, {}
  for seed = SEED, SEED + count - 1 do
    math.randomseed(seed)
    local case = random_scenes.draw(os.getenv "VERDICT_KIND" or names and names[math.random(#names)])
    -- Timing short runs again would take most of the time, and changes no verdict here.
    local retime = trial.retime
    trial.retime = function(_, _, _, seconds) return seconds end
    local ok, is_told, fault = true, nil, nil
    -- The sanitizer slows joints thirtyfold, and other topics take it through the same C.
    if not (case.jointed and support.sanitized) then
      ok, is_told, fault = pcall(check, case)
    end
    trial.retime = retime
    if not ok then fault = is_told end
    due, told = due + (is_told ~= nil and 1 or 0), told + (is_told and 1 or 0)
    faults[#faults + 1] = fault and ("seed %d, %s: %s"):format(seed, case.scene.name, fault) or nil
    if is_told == false and os.getenv "VERDICT_UNTOLD" then print(seed, case.scene.name, case.why) end
  end
  if CASES then
    print(("%d cases: %d false; %d of the %d that are due are untold"):format(count, #faults, due - told, due))
  end
  support.check(#faults == 0, "%d false verdicts:\n%s", #faults, table.concat(faults, "\n", 1, math.min(#faults, 20)))
  support.check(told >= 0.9 * due, "only %d of %d are told", told, due)
end

-- What is marked as round-off must be small beside the method's own error, which the same run in doubles shows.
local function false_mark(case, name, run)
  if run.marks.position ~= "floor" then return nil end
  local single, double = world_of(case, name), world_of(case, (name:gsub(":storage=float32", "")))
  local round_off, stride = 0, math.max(run.steps // 64, 1)
  for done = 0, run.steps - 1, stride do
    single:step(run.dt, math.min(stride, run.steps - done))
    double:step(run.dt, math.min(stride, run.steps - done))
    for i, body in ipairs(single.bodies) do
      round_off =
        math.max(round_off, (body.position - double.bodies[i].position):norm(), 2 ^ -23 * body.position:norm())
    end
  end
  return run.error.position > math.max(100 * round_off, 1e-5 * case.length) and "its own error is marked as round-off"
end

local function right_or_spoiled(case)
  local right = math.random() < 0.5
  local name = right and RIGHT[math.random(#RIGHT)] or spoiled()
  local over = math.random() < 0.2 and "path" or "end"
  local study = quietly(tumble.compare, { scene = case.scene, methods = { name }, over = over })
  local method = study.methods[1]
  case.why = ("%s: %s"):format(name, method.reason or method.caveat)
  if method.agrees == not right then return true, ("agrees is %s for %s"):format(method.agrees, case.why) end

  local run = method.runs[4]
  if over == "end" and run.error and case.scene.name ~= "pair" and case.scene.name ~= "parallelogram" then
    local world = world_of(case, name)
    world:step(run.dt, run.steps)
    local error, quantity = error_of(case, world)
    -- The closed form is of the scene's numbers before they were rounded, which costs what the reference allows for.
    if math.abs(run.error[quantity] - error) > 30 * study.reference.error[quantity] then
      return true, ("the error of %s is %g, not %g"):format(name, error, run.error[quantity])
    end
  end
  -- No method keeps a high order across a kink. The study must then say that there is one.
  if right and not case.smooth and method.claimed_order > 2 then return study.reference.rough == true end
  return method.agrees ~= nil
end

tests["test compare tells right methods from spoiled ones"] = function() each_case(CASES or 40, right_or_spoiled) end

tests["test and does so through events"] = function()
  each_case(CASES and CASES // 4 or 10, right_or_spoiled, random_scenes.with_events)
end

tests["test a method that steps through events has order 1"] = function()
  each_case(CASES and CASES // 4 or 8, function(case)
    local name = STEPPING[math.random(#STEPPING)]
    local over = math.random() < 0.3 and "path" or "end"
    local method = quietly(tumble.compare, { scene = case.scene, methods = { name }, over = over }).methods[1]
    case.why = ("%s: %s"):format(name, method.reason or method.caveat)
    return method.agrees ~= nil, method.agrees == false and case.why or nil
  end, random_scenes.with_events)
end

tests["test floats convict no right method, and hide no error of its own"] = function()
  each_case(CASES and CASES // 4 or 12, function(case)
    local name = RIGHT[math.random(#RIGHT)] .. ":storage=float32"
    local study = quietly(tumble.compare, { scene = case.scene, methods = { name } })
    local method = study.methods[1]
    case.why = ("%s: %s"):format(name, method.reason or method.caveat)
    if method.agrees == false then return true, case.why end
    local run = method.runs[math.random(3)]
    local fault = run.error and false_mark(case, name, run)
    if fault then return true, ("%s: %s"):format(name, fault) end
    -- Far from the origin, floats leave too few digits for any order.
    return (method.agrees or case.smooth and method.runs[1].marks and not method.runs[4].marks.position or nil)
      and method.agrees ~= nil
  end)
end

tests["test no list of steps convicts a right method, and a fit one tells"] = function()
  each_case(CASES and CASES // 2 or 100, function(case)
    local dt, ratio = { 10 ^ (1 - 3 * math.random()) / case.rate }, 1.1 + 3 * math.random() ^ 2
    while #dt < 8 and math.random() < 0.85 and dt[#dt] * case.rate > 3e-3 do
      dt[#dt + 1] = dt[#dt] / ratio
    end
    local name = SHIPPED[math.random(#SHIPPED)].name
    local study = quietly(tumble.compare, { scene = case.scene, methods = { name }, dt = dt })
    local method, usable = study.methods[1], {}
    case.why = ("%s: %s"):format(name, method.reason or method.caveat)
    if method.agrees == false then return true, case.why end
    -- A verdict is due where three unmarked runs span a factor of four.
    for _, run in ipairs(method.runs) do
      usable[#usable + 1] = run.marks and not run.marks[study.quantity] and run.dt or nil
    end
    if case.smooth and #usable > 2 and usable[1] >= 4 * usable[#usable] then return method.agrees == true end
  end)
end

tests["test an advised step keeps the tolerance at every step"] = function()
  each_case(CASES and CASES // 4 or 12, function(case)
    local name, share = RIGHT[math.random(3, #RIGHT - 2)], 10 ^ -(2 + 3 * math.random())
    local tolerance = case.orientation and { orientation = share } or { position = share * case.length }
    local advice = quietly(tumble.advise, { scene = case.scene, methods = { name }, tolerance = tolerance })
    local entry = advice.ranking[1]
    case.why = not entry and advice.failed[1].reason
    if not entry then return false end
    local world, worst = world_of(case, name), 0
    for _ = 1, entry.steps do
      world:step(entry.dt)
      worst = math.max(worst, (error_of(case, world)))
    end
    local bound = tolerance.orientation or tolerance.position
    return true, worst > bound and ("%s is off by %.4f of the tolerance"):format(name, worst / bound) or nil
  end)
end

return tests
