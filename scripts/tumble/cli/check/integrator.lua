-- The checks of an integrator. Its order is measured on one scene for each form in which a step is compiled.
local entrants = require "tumble.runners.entrants"
local hints = require "tumble.measure.hints"
local order = require "tumble.measure.order"
local samples = require "tumble.cli.check.samples"
local tumble = require "tumble"

local GRAVITY = { 0.5, -1, -3 }
local STEP, STEPS, CROWD = 0.02, 12, 19
-- A good method can reach its floor within a halving or two of the step. The longer run has larger steps.
local DURATIONS, FLOORS = { 2, 8 }, { double = 1e-12, single = 1e-5 }

local CLAIMS = {
  { flag = "symmetric", name = "symmetric", words = "is symmetric" },
  { name = "symplectic", words = "is symplectic" },
  { flag = "keeps_momentum", name = "keeps_angular_momentum", words = "keeps a free body's angular momentum" },
  { flag = "keeps_energy", name = "keeps_energy", words = "keeps a free body's kinetic energy" },
}

---@param world tumble.World
---@param k integer
---@return tumble.Body
local function add_top(world, k)
  local fields = samples.with(samples.body(k), { pivot = { point = samples.vector(k) / 2 } })
  fields.position, fields.velocity = nil, nil
  return world:add(fields)
end

---@param world tumble.World
---@param k integer
---@return tumble.Body
local function add_pair(world, k)
  local a, b = world:add(samples.body(k)), world:add(samples.body(k + 1))
  local a_point, b_point = samples.vector(k) / 2, samples.vector(k + 1) / 2
  world:add_force(
    tumble.force.spring { a = a, b = b, a_point = a_point, b_point = b_point, stiffness = 1.5 + math.sin(k) }
  )
  return a
end

---@param world tumble.World
---@param k integer
---@return tumble.Body
local function add_free(world, k) return world:add(samples.body(k)) end

---@param world tumble.World
local function add_driven(world)
  local body = add_free(world, 1)
  world:add_force(function(t)
    body:apply_force({ math.cos(2 * t), 0, math.sin(t) } - body.velocity / 2, { 0.3, 0.2, -0.4 })
    body:apply_torque(-0.3 * body.angular_velocity)
  end)
end

---The anchor lies off the plane, so the springs pull out of it.
---@param world tumble.World
local function add_planar(world)
  local anchor = { 0.2, -0.3, 1 }
  local plate = world:add { mass = 1.5, inertia = 0.4, position = { 1, 0.5 }, velocity = { 0, 0.5 }, spin = 1.5 }
  local particle = world:add { mass = 1, position = { -1, 0.5 }, velocity = { 0.3, 0.6 } }
  world:add_force(tumble.force.spring { a = plate, a_point = { 0.4, 0.1, 0.2 }, anchor = anchor, stiffness = 2 })
  world:add_force(tumble.force.spring { a = particle, anchor = anchor, stiffness = 2 })
end

local SCENES = {
  { "on a free body", build = function(world) add_free(world, 1) end },
  { "on a pivot", gravity = GRAVITY, build = function(world) add_top(world, 1) end },
  { "on bodies joined by a spring", build = function(world) add_pair(world, 1) end },
  { "under loads that vary with time and velocity", build = add_driven },
  { "in a plane, with a particle", planar = true, build = add_planar },
}

---@param method table
---@return boolean holds
---@return string detail each mistake, with its cure
local function check_equations(method)
  local messages = {}
  for i, hint in ipairs(hints.of_equations(entrants.one(method))) do
    messages[i] = hint.message
  end
  return #messages == 0, table.concat(messages, " ")
end

---@param measured tumble.Compared
---@return boolean reached whether some run's error is little more than round-off
local function reaches_floor(measured)
  for _, run in ipairs(measured.runs) do
    local largest = run.error and math.max(run.error.orientation, run.error.position)
    if largest and largest < FLOORS[measured.precision] then return true end
  end
  return false
end

---@param method table
---@param scene table
---@return boolean? holds
---@return string detail
local function check_order(method, scene)
  local detail
  for _, duration in ipairs(DURATIONS) do
    local problem = samples.with(scene, { duration = duration, dt = duration / 16 })
    problem[1] = nil
    local measured = tumble.compare({ scene = problem, methods = { method } }).methods[1]
    local standing, claim = order.standing(measured), measured.claimed_order
    local claimed = claim == math.huge and "claimed exact" or claim and ("claimed %g"):format(claim) or "none claimed"
    if measured.order then return standing ~= "below", ("%s, measured %.2f"):format(claimed, measured.order) end
    detail = ("%s; %s"):format(claimed, measured.reason)
    if standing == "exact" and claim == math.huge then return true, detail end
    if measured.runs[#measured.runs].status == "unsupported" then break end
    if not reaches_floor(measured) then return false, detail end
  end
  return nil, detail
end

---@param body tumble.Body
---@param start tumble.BodyFields
---@return number distance between its state and another
local function distance(body, start)
  local moved = (body.position - start.position):norm() + (body.velocity - start.velocity):norm()
  return moved + (body.body_rates - start.body_rates):norm() + body.orientation:angle_to(start.orientation)
end

---@param method table
---@param add fun(world: tumble.World, k: integer): tumble.Body
---@return boolean holds
---@return string? detail
local function check_independence(method, add)
  ---Slow and fast bodies side by side take different branches, and different numbers of iterations.
  ---@param world tumble.World
  ---@param k integer
  ---@return tumble.Body
  local function add_one(world, k)
    local body = add(world, k)
    body.body_rates = body.body_rates * ({ 1e-3, 1, 5 })[k % 3 + 1]
    return body
  end
  local crowd, bodies = tumble.world { integrator = method, gravity = GRAVITY }, {}
  for k = 1, CROWD do
    bodies[k] = add_one(crowd, k)
  end
  crowd:step(STEP, STEPS)
  for k, body in ipairs(bodies) do
    local world = tumble.world { integrator = method, gravity = GRAVITY }
    local alone = add_one(world, k)
    world:step(STEP, STEPS)
    if samples.bits(alone) ~= samples.bits(body) then
      return false, ("number %d of %d moves differently when it is alone"):format(k, CROWD)
    end
  end
  return true
end

---Holds a plugin to its flags. A method from Lua has none, so it is told what it keeps.
---@param record tumble.Record
---@param method table
---@param try tumble.Try
local function check_properties(record, method, try)
  local measured ---@type tumble.Characterised?
  ---@return tumble.Characterised
  local function measure()
    measured = measured or tumble.properties({ methods = { method } }).methods[1]
    return measured
  end
  for _, claim in ipairs(CLAIMS) do
    if claim.flag and record[claim.flag] then
      try("it " .. claim.words, function()
        local residual = measure().residuals[claim.name]
        return measure()[claim.name], measure().why[claim.name] or ("off by %.2g"):format(residual)
      end)
    end
  end
  if record.path then return end
  try("what it keeps can be measured", function()
    local kept = {}
    for _, claim in ipairs(CLAIMS) do
      kept[#kept + 1] = measure()[claim.name] and claim.words or nil
    end
    return true, kept[1] and "it " .. table.concat(kept, ", and ") or "it shows none of the four properties"
  end)
end

---@param record tumble.Record
---@param options table
---@param try tumble.Try
return function(record, options, try)
  local method = samples.with(options, { record.name })
  local round_off = record.precision == "single" and 1e-4 or 1e-12
  ---@param amount number
  ---@return boolean holds
  ---@return string detail
  local function negligible(amount) return amount <= round_off, ("off by %.2g"):format(amount) end
  ---@param fields tumble.BodyFields
  ---@return tumble.World
  ---@return tumble.Body
  local function world_of(fields)
    local world = tumble.world { integrator = method }
    return world, world:add(fields)
  end

  try("a resting body stays at rest", function()
    local start = samples.with(samples.body(1), { velocity = { 0, 0, 0 }, body_rates = { 0, 0, 0 } })
    local world, body = world_of(start)
    world:step(STEP, STEPS)
    return negligible(distance(body, start) + body.deformation)
  end)
  local consistent = try("it makes none of the usual mistakes", function() return check_equations(method) end)
  for _, scene in ipairs(consistent ~= false and SCENES or {}) do
    try("it has its order " .. scene[1], function() return check_order(method, scene) end)
  end
  for _, group in ipairs { { "free bodies", add_free }, { "tops", add_top }, { "pairs on springs", add_pair } } do
    try(group[1] .. " do not depend on others in the world", function() return check_independence(method, group[2]) end)
  end
  try("steps taken one by one give the same bits", function()
    local world, body = world_of(samples.body(1))
    local other, stepped_singly = world_of(samples.body(1))
    world:step(STEP, STEPS)
    for _ = 1, STEPS do
      other:step(STEP)
    end
    return samples.bits(body) == samples.bits(stepped_singly)
  end)
  check_properties(record, method, try)
end
