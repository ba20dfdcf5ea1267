-- The runs of a sweep. Cases are taken a group at a time, and only their records are kept.
local entrants = require "tumble.runners.entrants"
local file = require "tumble.base.file"
local header = require "tumble.result.header"
local identity = require "tumble.measure.identity"
local input = require "tumble.base.input"
local measure = require "tumble.measure.state"
local method = require "tumble.runners.method"
local native = require "tumble.native"
local new_backlog = require "tumble.studies.sweep.backlog"
local on_exit = require "tumble.studies.common.on_exit"
local outcomes = require "tumble.studies.sweep.outcomes"
local plain = require "tumble.base.plain"
local problems = require "tumble.measure.problem"
local reference = require "tumble.measure.reference"
local scenes = require "tumble.model.scene"
local session = require "tumble.base.session"
local system = require "tumble.modules.system"
local take_errors = require "tumble.studies.sweep.errors"
local ticks = require "tumble.model.ticks"
local traits = require "tumble.measure.traits"
local with = require("tumble.render.document").with

-- A group grows while it takes less than this, so that Ctrl-C loses little, and while its worlds fit the cache.
-- Its size changes no result.
local GROUP_SECONDS, FIRST_GROUP, LARGEST_GROUP = 1, 8 * native.threads, 32 * native.threads
-- Up to this many, memory is no concern, and the incremental collector is the faster one.
local MANY_CASES = 10000
local PROBES = 8
-- Without errors, only the start of one case has a reference. `report` tells by it that parts are of one problem.
local START, START_SECONDS = 1 / 64, 2

---@class tumble.Sweeping
---@field problem tumble.SweepRequest
---@field result tumble.Sweep
---@field effort tumble.Effort
---@field first_truth? tumble.Truth of the case that identifies the problem; the others start from its settings
---@field shared { combination: integer?, params: table? } the params of the last record, for others of other seeds
---@field backlog tumble.Backlog of a sweep without errors
---@field raised integer runs that the scene has ended with an error

---@param problem tumble.SweepRequest
---@param index integer
---@return tumble.SweepRequest
local function case_of(problem, index)
  local params, seed = problem.cases:at(index)
  return problems.with(problem, { params = params, seed = seed, index = index }) --[[@as tumble.SweepRequest]]
end

---The first of a few cases, spread over all parts, for which an action raises no error.
---@param problem tumble.SweepRequest
---@param action fun(case: tumble.SweepRequest): any
---@return any value
---@return tumble.SweepRequest? case
local function probe(problem, action)
  local count = problem.cases.count
  for k = 0, math.min(count, PROBES) - 1 do
    local case = case_of(problem, count <= PROBES and k + 1 or math.floor(k * measure.golden % 1 * count) + 1)
    local value = outcomes.try(action, case)
    if value then return value, case end
  end
end

---What the outputs make of the true motion's early state, so that two definitions of one don't merge.
---@param case tumble.SweepRequest
---@param truth tumble.Truth
---@return tumble.Fingerprint?
local function output_fingerprint(case, truth)
  local found = {}
  for _, time in ipairs { 0, truth.times[truth.early] } do
    local values = outcomes.read_outputs(case, truth:cursor()(time)) or {}
    for _, name in ipairs(case.outputs) do
      found[#found + 1] = { value = values[name], margin = 1e-6 * math.abs(values[name]) + 1e-9 }
    end
  end
  return found[1] and found
end

---Describes the problem by one of its cases, which is the same in every part.
---@param problem tumble.SweepRequest
---@param result tumble.Sweep
---@return tumble.Truth? truth of that case, or without errors of its start
local function identify(problem, result)
  local start = not problem.errors and { duration = START * problem.duration, max_seconds = START_SECONDS }
  local truth, case = probe(problem, function(case) return reference.make(problems.with(case, start or {})) end)
  result.fingerprint = {}
  if not case then return nil end
  outcomes.try(header.identify, result, case, truth)
  result.output_marks = outcomes.try(output_fingerprint, case, truth)
  return truth
end

---@param problem tumble.SweepRequest
---@param result tumble.Sweep
---@param truth? tumble.Truth
---@return tumble.Effort
local function choose_effort(problem, result, truth)
  local dt = problem.dt or probe(problem, function(case) return traits.sensible_step(case, traits.of(case)) end)
  if not dt then
    traits.of(case_of(problem, 1)) -- for its error
    input.refuse "sweep needs a dt, since the scene has none"
  end
  ---@param case tumble.SweepRequest
  ---@return number?
  local function shortest_tick(case)
    return ticks.shortest(native.own(method.world(case, traits.of(case).formula), "read", "read it"))
  end
  result.tick = truth and truth.tick or not truth and probe(problem, shortest_tick) or nil
  return problems.effort(problem, dt, result.tick)
end

---@param result tumble.Sweep
---@param record tumble.SweptCase of a run that finished
---@param errors tumble.CaseErrors
---@param fields? table of this method
local function add_errors(result, record, errors, fields)
  for name, value in pairs(fields or { reason = errors.reason }) do
    record[name] = value
  end
  if record.status ~= "ok" then record.outputs = nil end
  if not record.error then return end
  record.floor, result.span = errors.floor, measure.raise(result.span or {}, errors.span)
  if errors.turns then result.quantity = "orientation" end
  if record.error.gap then result.jointed = true end
  if record.error.penetration then result.touching = true end
end

---@param self tumble.Sweeping
---@param case tumble.SweepRequest
---@param endings tumble.Ending[] by method
---@param errors? tumble.CaseErrors
local function record_case(self, case, endings, errors)
  local shared, combination = self.shared, (case.index - 1) // case.cases.seeds
  if shared.combination ~= combination then
    shared.combination, shared.params = combination, plain(scenes.params(case.scene, case.params))
  end
  for m, ending in ipairs(endings) do
    local record = { index = case.index, params = shared.params, seed = case.seed, status = ending.status }
    record.reason, record.outputs = ending.reason, ending.outputs
    if errors and ending.status == "ok" then add_errors(self.result, record, errors, errors.methods[m]) end
    if ending.raised then self.raised = self.raised + 1 end
    table.insert(self.result.methods[m].cases, record)
  end
end

---@param self tumble.Sweeping
---@param group tumble.SweepRequest[]
local function run_group(self, group)
  local endings = {}
  session.stage("case %d of %d", group[1].index, self.problem.cases.count)
  for m, runner in ipairs(self.problem.methods) do
    session.progress("%s", runner.label)
    for place, ending in ipairs(outcomes.of(group, runner, self.effort)) do
      endings[place] = endings[place] or {}
      endings[place][m] = ending
    end
    entrants.update(self.result.methods[m], runner)
  end
  if self.problem.errors then
    take_errors(
      self,
      group,
      endings,
      function(place, errors) record_case(self, group[place], endings[place], errors) end
    )
    return
  end
  for place, case in ipairs(group) do
    self.backlog:add(case.index, endings[place])
  end
end

local DRAWS_EARLY = "The scene's file draws random numbers as it loads, so all seeds share those. Draw them in `build`."

---@param scene tumble.Scene
---@return boolean
local function draws_as_it_loads(scene)
  local source = scenes.source(scene)
  if not source or file.extension(source) ~= "lua" then return false end
  math.randomseed(1)
  local first = math.random(0)
  math.randomseed(1)
  scenes.run_file(source)
  return math.random(0) ~= first
end

---@param problem tumble.SweepRequest
---@param result tumble.Sweep
---@param fields table
local function begin(problem, result, fields)
  local spelled = with(fields, { part = problem.part and table.concat(problem.part, "/") })
  spelled.errors = nil
  header.begin(result, problem, spelled)
  result.command = result.command .. (problem.errors and "" or " --no-errors")
  result.cautions[1] = problem.cases.seeds > 1 and draws_as_it_loads(problem.scene) and DRAWS_EARLY or nil
  result.provenance.threads = native.threads
  result.vary, result.seeds, result.part = plain(problem.cases.vary), problem.cases.seeds, problem.part
  result.quantity = problem.errors and "position" or nil
  result.errors, result.over, result.outputs = problem.errors, problem.over, problem.outputs
  for name in pairs(result.vary) do
    result.params[name] = nil
  end
end

---@param problem tumble.SweepRequest
---@param result tumble.Sweep
---@return tumble.Sweeping
local function prepare(problem, result)
  local truth = identify(problem, result)
  local effort = choose_effort(problem, result, truth)
  local self = { problem = problem, result = result, effort = effort, shared = {}, raised = 0 }
  self.backlog = new_backlog(problem.outputs)
  self.first_truth = problem.errors and truth or nil
  result.dt, result.steps, result.methods = effort.dt or problem.duration / effort.steps, effort.steps, {}
  for m, runner in ipairs(problem.methods) do
    local entry = entrants.entry(runner, "general") --[[@as tumble.Swept]]
    entry.cases, entry.claimed_order = {}, nil
    entry.signature = truth and outcomes.try(identity.signature, truth.problem, runner, truth)
    result.methods[m] = entry
  end
  return self
end

---Worlds are short-lived and records are kept, so the incremental collector would let garbage far outgrow the records.
---@return table guard for a to-be-closed variable
local function collect_young()
  local mode = collectgarbage "generational"
  return on_exit(function() collectgarbage(mode) end)
end

---@param self tumble.Sweeping
---@return integer total of the cases in this part
local function run_cases(self)
  local problem, first, stride = self.problem, table.unpack(self.problem.part or { 1, 1 })
  ---@param index integer
  ---@param found tumble.Ending[]
  local function record(index, found) record_case(self, case_of(problem, index), found) end
  -- A sweep that is cut short keeps its cases too.
  local _ <close> = on_exit(function() self.backlog:drain(record) end)
  local total, done, size = (problem.cases.count - first + stride) // stride, 0, FIRST_GROUP
  while done < total do
    local group, started = {}, system.clock()
    for k = 1, math.min(size, total - done) do
      group[k] = case_of(problem, first + (done + k - 1) * stride)
    end
    run_group(self, group)
    done, size = done + #group, system.clock() - started < GROUP_SECONDS and math.min(2 * size, LARGEST_GROUP) or size
  end
  self.backlog:drain(record)
  return total
end

---@param problem tumble.SweepRequest
---@param result tumble.Sweep
---@param fields table
return function(problem, result, fields)
  local _ <close> = problem.cases.count > MANY_CASES and collect_young() or nil
  begin(problem, result, fields)
  local self = prepare(problem, result)
  local total = run_cases(self)
  -- An error in every run is a mistake in the scene, and no finding.
  if self.raised == total * #problem.methods and not problem.part then
    local reason = result.methods[1].cases[1].reason
    result.methods = nil
    error(reason, 0)
  end
end
