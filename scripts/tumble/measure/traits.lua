-- What is known of a scene before any study: what acts in it, which methods give its reference, and what step suits it.
local events = require "tumble.model.events"
local forces = require "tumble.model.forces"
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local plugins = require "tumble.model.plugins"
local problems = require "tumble.measure.problem"
local samples = require "tumble.measure.samples"
local sizes = require "tumble.measure.sizes"

local scene_traits = {}

---@class tumble.Traits
---@field method tumble.Runner exact in this scene, or else `formula`
---@field exact boolean
---@field formula tumble.Runner of the highest order
---@field loads "none"|"uniform"|"general"
---@field opaque boolean some force or guard is the user's own, and so may do anything at any time
---@field switching boolean it has guards, limits, dry friction, motors that saturate or contacts: it may have events
---@field project? true it has joints, which the reference is to stay on
---@field looped boolean they close a loop, which may have singular poses
---@field body_sizes number[] of each body, from its inertia; of a particle, the length of its longest rod, or 0
---@field rigid boolean some body is no particle
---@field gravity number its strength

---The shipped integrators, best first. A user's own are left out: their claims are what is being tested.
---@return tumble.Provided[]
local function candidates()
  local records = {}
  for _, record in pairs(plugins.all "integrator") do
    records[#records + 1] = record.order and method.shipped(record) and record or nil
  end
  -- Among equals the names' reverse order puts splitting before gauss and rk4_quat before rk4_matrix.
  table.sort(records, function(a, b) return a.order > b.order or a.order == b.order and a.name > b.name end)
  return records
end

---@param name string
---@return boolean installed whether tumble's own method of this name is there
function scene_traits.installed(name)
  local record = plugins.all("integrator")[name]
  return record ~= nil and method.shipped(record)
end

---@param world tumble.World
---@return boolean
local function is_opaque(world)
  local own, known = native.own(world, "read", "read it"), {}
  for _, entry in ipairs(forces.live(own)) do
    local name = entry.force and native.about_force(entry.force)
    if not name or not known[name] and not method.shipped(plugins.find("force", name)) then return true end
    known[name] = true
  end
  return events.has_guards(world)
end

---@param world tumble.World
---@return boolean
local function may_switch(world)
  for _, joint in ipairs(world.joints) do
    if joint.value and (joint.lower or joint.upper or joint.max_effort or joint.friction > 0) then return true end
  end
  return #world.contacts > 0 or events.has_guards(world)
end

---@param world tumble.World
---@return boolean
local function has_loop(world)
  local parents = {}
  ---@param body? tumble.Body
  ---@return table
  local function root(body)
    local node = body and not body.pivot and body or world
    while parents[node] do
      parents[node] = parents[parents[node]] or parents[node]
      node = parents[node]
    end
    return node
  end
  for _, joint in ipairs(world.joints) do
    local a, b = root(joint.a), root(joint.b)
    if a == b then return true end
    parents[a] = b
  end
  return false
end

---@param world tumble.World
---@return number[] body_sizes
---@return boolean rigid
local function sizes_of_bodies(world)
  local rods, body_sizes, rigid = {}, {}, false
  for _, joint in ipairs(world.joints) do
    for _, body in ipairs { joint.a, joint.b } do
      rods[body] = math.max(rods[body] or 0, (joint.at - joint.b_at):norm())
    end
  end
  for i, body in ipairs(world.bodies) do
    body_sizes[i] = body.particle and (rods[body] or 0) or math.sqrt(body.inertia:trace() / body.mass)
    rigid = rigid or not body.particle
  end
  return body_sizes, rigid
end

---@param problem tumble.Request
---@return tumble.Traits
function scene_traits.of(problem)
  local records = candidates()
  if #records == 0 then
    input.refuse "a study needs one of tumble's own integrators for its reference, and found none"
  end
  local formula = method.runner(problem.gyroscopic == false and { "rk4_quat", gyroscopic = false } or records[1].name)
  local world = method.world(problem, formula)
  local traits = { method = formula, exact = false, formula = formula, loads = world.loads }
  traits.gravity, traits.body_sizes, traits.rigid = world.gravity:norm(), sizes_of_bodies(world)
  traits.opaque, traits.project, traits.looped = is_opaque(world), measure.jointed(world) or nil, has_loop(world)
  traits.switching = may_switch(world)
  local free = traits.loads ~= "general" and not traits.switching and problem.gyroscopic ~= false
  for _, record in ipairs(free and records or {}) do
    if record.free_order == math.huge and not traits.exact then
      traits.method, traits.exact = method.runner(record.name), true
    end
  end
  return traits
end

---The largest step at which the best formula follows the start of the motion to about three digits.
---@param problem tumble.Request
---@param traits tumble.Traits
---@return number
function scene_traits.coarse_step(problem, traits)
  -- Only the start, so that chaos has no time to part the two runs.
  local span = math.min(problem.duration, problem.scene.duration or math.huge) / 4
  local start, steps, coarse = problems.with(problem, { duration = span }), 1, nil
  repeat
    steps = steps * 2
    local states, times = {}, {}
    local run = traits.formula:follow(
      start,
      { steps = steps },
      { 0, table.unpack(samples.sparse(steps)) },
      function(world)
        states[#states + 1], times[#states + 1] = measure.state(world), world.time
        return states[#states].energy < math.huge
      end
    )
    local fine = run.status == "ok" and states[#states] or nil
    if coarse and fine then
      local size = sizes.of(states, times, traits).span
      if measure.relative(measure.errors(coarse, fine), size) < 1e-3 then break end
    end
    coarse = fine
  until steps >= 1 << 18
  return 2 * span / steps
end

---The scene's own step, or else a round one at which a fourth-order method does well.
---@param problem tumble.Request
---@param traits tumble.Traits
---@return number
function scene_traits.sensible_step(problem, traits)
  if problem.scene.dt then return problem.scene.dt end
  local step = scene_traits.coarse_step(problem, traits) / 8
  local decade = 10 ^ math.floor(math.log(step, 10))
  return decade * (step >= 5 * decade and 5 or step >= 2 * decade and 2 or 1)
end

return scene_traits
