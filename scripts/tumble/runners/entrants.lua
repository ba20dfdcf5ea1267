-- The methods that take part in a study, and what a result says about each.
local input = require "tumble.base.input"
local method = require "tumble.runners.method"
local plugins = require "tumble.model.plugins"
local simulator = require "tumble.runners.simulator"

local entrants = {}

---An integrator or a simulator, with its options.
---@class tumble.Entrant
---@field name string
---@field label string
---@field options table
---@field order? number
---@field free_order? number
---@field settings? table of a simulator: its options over their defaults
---@field attitude "quat"|"matrix"
---@field language "C"|"Lua"|"program"
---@field precision "double"|"single"
---@field spec table

---How hard a run tries: `steps` equal steps over the duration.
---@class tumble.Effort
---@field steps integer
---@field dt? number in place of duration / steps, in a scene with ticks; the last step is then shorter
---@field tolerance? number the method chooses its own steps, and `steps` is only the grid of the samples

---What yields a trajectory. `follow` calls `visit` after each count of steps in `samples`, which ascend from 0 on, with
---a world that holds the state. `visit` returns false where the state has overflowed. The run has no errors yet.
---@class tumble.Runner: tumble.Entrant
---@field follow fun(self, problem: table, effort: tumble.Effort, samples: integer[], visit: tumble.Visit): table, table
---@field inside? boolean it runs in this process, so it is cheap to start
---@field record? tumble.Provided of one that does
---@field locates? boolean it cuts its steps at events
---@field iterates? boolean it finds the impulses of limits and contacts itself, to a tolerance
---@field remedies? { options: table<string, any>, spec: table }[] of a simulator: options that lessen its model error
---@field adaptive? boolean it takes a `tolerance`
---@field shipped? boolean it comes with tumble, so its name and options say what it is
---@field formula_order? number the order that a tableau's coefficients have
---@field version? string of a simulator, once it has run

---@alias tumble.Visit fun(world: tumble.World, sample: integer): boolean?

-- The core methods, with places ahead of any order.
local place = {
  euler_matrix = -6,
  euler_quat = -5,
  semi_implicit_matrix = -4,
  semi_implicit_quat = -3,
  rk4_matrix = -2,
  rk4_quat = -1,
}

---@return string[] names of every integrator: the core ones, then the others from the lowest order up
function entrants.all()
  local records = plugins.list "integrator"
  table.sort(records, function(a, b)
    local first = place[a.name] or a.free_order or a.order or math.huge
    local second = place[b.name] or b.free_order or b.order or math.huge
    return first < second or first == second and a.name < b.name
  end)
  local names = {}
  for i, record in ipairs(records) do
    names[i] = record.name
  end
  return names
end

---@return string[] names of the core methods that are installed
function entrants.core()
  local names = {}
  for _, name in ipairs(entrants.all()) do
    names[#names + 1] = place[name] and name
  end
  return names
end

---@param self tumble.Simulated
---@param problem tumble.Request
---@param effort tumble.Effort
---@param samples integer[]
---@param visit tumble.Visit
---@return tumble.Run, tumble.World
local function follow_program(self, problem, effort, samples, visit)
  return simulator.follow(problem, self, effort.steps, samples, visit)
end

---@param given any an integrator or a simulator, with its options
---@return tumble.Runner
function entrants.one(given)
  local program = simulator.resolve(given) --[[@as tumble.Runner?]]
  if program then
    program.follow = follow_program
    return program
  end
  local name = type(given) == "table" and given[1] or type(given) == "string" and given:match "^[^:]*"
  if type(name) == "string" and not plugins.all("integrator")[name] then
    local names, programs = input.keys(plugins.all "integrator"), simulator.names()
    input.refuse("%s", input.unknown("integrator", name, table.move(programs, 1, #programs, #names + 1, names)))
  end
  return method.runner(given)
end

---@param given any a list of methods, one name, or "all"
---@return tumble.Runner[]
function entrants.resolve(given)
  if type(given) == "string" then given = given == "all" and entrants.all() or { given } end
  if type(given) ~= "table" or #given == 0 then
    input.refuse('methods must be a list of at least one method, or "all", got %s', input.show(given))
  end
  for key in pairs(given) do
    if math.type(key) ~= "integer" or key < 1 or key > #given then
      local example = '{ { "rk4_matrix", orthonormalize = true } }'
      input.refuse("methods is a list, and has no field %s; options go with a method: %s", input.show(key), example)
    end
  end
  local resolved, labels = {}, {}
  for i = 1, #given do
    resolved[i] = entrants.one(given[i])
    local label = resolved[i].label
    if labels[label] then input.refuse("methods has '%s' twice; give one of them another label", label) end
    labels[label] = true
  end
  return resolved
end

---@param entrant tumble.Runner
---@param loads "none"|"uniform"|"general" what acts in the scene
---@param events? tumble.Event[] of the true motion
---@return tumble.Entry
function entrants.entry(entrant, loads, events)
  -- A first-order method errs in the fall of a thrown body, however well it follows the spin.
  local free = loads == "none" or loads == "uniform" and (entrant.order or 0) >= 2
  local claim = free and entrant.free_order or entrant.order
  local steps_through = events and events[1] and not entrant.locates or nil
  if claim and steps_through then claim = math.min(claim, 1) end
  return {
    name = entrant.name,
    label = entrant.label,
    options = entrant.options,
    settings = entrant.settings,
    language = entrant.language,
    precision = entrant.precision,
    attitude = entrant.attitude,
    -- With a tolerance of its own, a method's error doesn't follow the step.
    claimed_order = not (entrant.adaptive and entrant.options.tolerance) and claim or nil,
    steps_through = steps_through,
    formula_order = entrant.formula_order,
    version = entrant.version,
  }
end

---Takes over what a simulator has said of itself in its runs so far.
---@param entry tumble.Entry
---@param entrant tumble.Runner
function entrants.update(entry, entrant)
  entry.version, entry.precision = entrant.version, entrant.precision
end

return entrants
