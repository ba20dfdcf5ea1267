-- Names the mistake in a method or a program. Short steps from one state give the equations that it really solves, and
-- equations.lua says which those are. The state is that of a probe in which every mistake shows and no two look alike;
-- a user's scene may hide them. A method that fits no equations closely gets no hint.
local attempt = require "tumble.base.attempt"
local equations = require "tumble.measure.equations"
local measure = require "tumble.measure.state"
local native = require "tumble.native"
local number = require "tumble.base.number"
local plugins = require "tumble.model.plugins"

local hints = {}

---@class tumble.Hint
---@field name string
---@field message string the mistake and its cure

local vec = native.vec
local INERTIA = native.mat { { 1, 0, 0 }, { 0, 2, 0 }, { 0, 0, 2.6 } }
local ORIENTATION, SPIN, VELOCITY = native.quat.exp { 0.7, -1.1, 0.5 }, vec(0.9, 0.6, -0.8), vec(0.5, -0.4, 0.3)
local POINT, ANCHOR = vec(0.3, -0.4, 0.5), vec(-0.6, 1.2, 1.1)

-- The probe's rates are near 1. At this step they are found to 1e-3, in floats too, and a factor per step to 1e-6.
local STEP, RATE_ERROR, FACTOR_ERROR = 2 ^ -7, 1e-3, 1e-6
-- What counts must stand this far above those errors.
local MARGIN = 10
-- A quaternion that deforms a body by this much visibly scales what it rotates.
local RUNAWAY = 1e-3

---What one step does, as the step shrinks: the change is jump + rate h.
---@class tumble.ShortStep
---@field jumps table<"turn"|"spin"|"velocity", tumble.Vec>
---@field rates table<"turn"|"spin"|"velocity", tumble.Vec>

---@param runner tumble.Runner
---@param stiffness number of a spring that gives the probe a torque
---@param h number
---@return table<string, tumble.Vec>? changes in one step, if the method can take it
local function changes_in(runner, stiffness, h)
  local function build(world)
    local body =
      world:add { mass = 1, inertia = INERTIA, orientation = ORIENTATION, angular_velocity = SPIN, velocity = VELOCITY }
    local spring = { a = body, a_point = POINT, anchor = ANCHOR, stiffness = stiffness }
    if stiffness > 0 then world:add_force(plugins.makers("force").spring(spring)) end
  end
  local problem = { scene = { name = "probe", build = build }, duration = h, params = {}, seed = 1, methods = {} }
  local changes
  -- An error is passed over, since a method may have been written for one scene alone.
  attempt(runner.follow, runner, problem, { steps = 1 }, { 1 }, function(world)
    local body = world.bodies[1]
    local turn = (body.orientation * ORIENTATION:conjugate()):log()
    changes = { turn = turn, spin = body.angular_velocity - SPIN, velocity = body.velocity - VELOCITY }
  end)
  return changes
end

---Fits jump + rate h + c h^2 to steps of STEP, 2 STEP and 3 STEP.
---@param runner tumble.Runner
---@param stiffness number
---@return tumble.ShortStep?
local function extrapolate(runner, stiffness)
  local changes, jumps, rates = {}, {}, {}
  for k = 1, 3 do
    changes[k] = changes_in(runner, stiffness, k * STEP)
    if not changes[k] then return nil end
  end
  for name, a in pairs(changes[1]) do
    local b, c = changes[2][name], changes[3][name]
    jumps[name] = 3 * a - 3 * b + c
    rates[name] = (8 * b - 5 * a - 3 * c) / (2 * STEP)
  end
  return { jumps = jumps, rates = rates }
end

---@param change tumble.Vec
---@param value tumble.Vec
---@param error number of the change
---@return number share of the value that the change takes away; 0 unless that is all it does
local function damping(change, value, error)
  local share = -change:dot(value) / value:dot(value)
  local rest = (change + share * value):norm()
  return share > MARGIN * error and rest < MARGIN * error + share / MARGIN and share or 0
end

---@param step tumble.ShortStep
---@param body tumble.Instant
---@param slack number by which a rate may miss
---@return tumble.Equations? solved the first that the step fits, but for damping
---@return tumble.Form? form
---@return number? damping of the spin, in unit time
local function fit(step, body, slack)
  for _, candidate in ipairs(equations.all) do
    local turns = (step.rates.turn - equations.turning(candidate.parts, body)):norm() < slack
    for _, form in ipairs(turns and equations.forms or {}) do
      local acceleration = form(candidate.parts, body)
      if acceleration then
        local miss = step.rates.spin - acceleration
        local rate = damping(miss, body.w, RATE_ERROR)
        if (miss + rate * body.w):norm() < slack then return candidate, form, rate end
      end
    end
  end
end

---What short steps show of a method.
---@class tumble.Diagnosis
---@field solved? tumble.Equations
---@field form? tumble.Form
---@field spin { per_step: number, per_time: number } its damping
---@field velocity { per_step: number, per_time: number }

---@param runner tumble.Runner
---@param stiffness number
---@return tumble.Diagnosis? diagnosis nil if the method fails on this probe
local function diagnose(runner, stiffness)
  local step = extrapolate(runner, stiffness)
  if not step then return nil end
  local arm = ORIENTATION * POINT
  local force = stiffness * (ANCHOR - arm)
  local spin = { per_step = damping(step.jumps.spin, SPIN, FACTOR_ERROR) }
  local velocity = {
    per_step = damping(step.jumps.velocity, VELOCITY, FACTOR_ERROR),
    per_time = damping(step.rates.velocity - force, VELOCITY, RATE_ERROR),
  }
  -- A factor in each step scales the rates too, which reach 3 with some mistakes.
  local slack = MARGIN * RATE_ERROR + 3 * math.max(spin.per_step, velocity.per_step)
  local solved, form, rate =
    fit(step, { inertia = INERTIA, q = ORIENTATION, w = SPIN, torque = arm:cross(force) }, slack)
  spin.per_time = rate or 0
  return { solved = solved, form = form, spin = spin, velocity = velocity }
end

---@type table<tumble.Runner, tumble.Diagnosis|false>
local diagnosed = setmetatable({}, { __mode = "k" })

---@param runner tumble.Runner
---@return tumble.Diagnosis|false
local function diagnosis_of(runner)
  if diagnosed[runner] == nil then
    local loaded = diagnose(runner, 1)
    -- A first engine may take no torque. Without one, fewer mistakes can be told apart.
    diagnosed[runner] = not (loaded and loaded.solved) and diagnose(runner, 0) or loaded or false
  end
  return diagnosed[runner]
end

---@param body tumble.Body that is no particle
---@param planar boolean
---@return tumble.Mat? inertia about the point that it turns about, if that is positive definite
local function turning_inertia(body, planar)
  local unit = native.mat { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
  if planar then return unit end
  local inertia = body.inertia
  if body.pivot then
    local r = body.orientation:conjugate() * (body.position - body.pivot.at)
    inertia = inertia + body.mass * (r:dot(r) * unit - native.mat { r.x * r, r.y * r, r.z * r })
  end
  return inertia:det() > 0 and inertia or nil
end

---Whether wrong equations differ from the right ones anywhere on the true motion. Most don't for a particle, a ball, or
---a body in a plane. The torque is the mean one between two checkpoints.
---@param parts table<string, any>
---@param form tumble.Form
---@param truth tumble.Truth
---@return boolean
local function changes_motion(parts, form, truth)
  local world, right = truth:cursor()(0), equations.all[1].parts
  for i, body in ipairs(truth.turns and world.bodies or {}) do
    local inertia, before = not body.particle and turning_inertia(body, world.planar), nil
    for k, state in ipairs(inertia and truth.states or {}) do
      if #state.motion < i * measure.body_bytes then break end
      local numbers = measure.body(state, i)
      local q, w = native.quat(table.unpack(numbers, 7, 10)), vec(table.unpack(numbers, 11, 13))
      local momentum = q * (inertia * (q:conjugate() * w))
      if before then
        local torque = (momentum - before) / (truth.times[k] - truth.times[k - 1])
        local instant = { inertia = inertia, q = q, w = w, torque = torque }
        local acceleration = assert(equations.forms[1](right, instant))
        local miss = ((form(parts, instant) or acceleration) - acceleration):norm()
        if miss > FACTOR_ERROR * (acceleration:norm() + w:dot(w)) then return true end
        if (equations.turning(parts, instant) - w):norm() > FACTOR_ERROR * w:norm() then return true end
      end
      before = momentum
    end
  end
  return false
end

local PER_STEP = "takes %s%% off its velocities in each step, however short, so shorter steps damp it more. Leave \z
  that out; damping that is wanted is a factor of exp(-c dt)."
local PER_TIME = "damps its velocities at a rate of %s, which the scene doesn't ask for. Set its damping to 0."
local RUNS_AWAY = "lets the length of its quaternion run away from 1, which deforms the body by %s. Divide the \z
  quaternion by its length after each step."

---@param name string
---@param predicate string what the step does
---@return tumble.Hint
local function hint(name, predicate) return { name = name, message = "The step " .. predicate } end

---The mistakes in the equations that a method solves.
---@param runner tumble.Runner
---@param truth? tumble.Truth then only those that change this motion
---@return tumble.Hint[]
function hints.of_equations(runner, truth)
  local diagnosis, found = diagnosis_of(runner), {}
  if not diagnosis then return found end
  local solved = diagnosis.solved
  if solved and solved.mistakes[1] and (not truth or changes_motion(solved.parts, diagnosis.form, truth)) then
    for i, mistake in ipairs(solved.mistakes) do
      found[i] = hint(mistake.name, ("%s. %s"):format(mistake.says, mistake.cure))
    end
  end
  local damped = { per_step = 0, per_time = 0 }
  if not truth or truth.turns then measure.raise(damped, diagnosis.spin) end
  if not truth or truth.extent.velocity > RATE_ERROR * truth.span.velocity then
    measure.raise(damped, diagnosis.velocity)
  end
  if damped.per_step > 0 then
    table.insert(found, hint("damping_per_step", PER_STEP:format(number.format("%.2g", 100 * damped.per_step))))
  elseif damped.per_time > 0 then
    table.insert(found, hint("damping", PER_TIME:format(number.format("%.2g", damped.per_time))))
  end
  return found
end

---@param deformation number the largest that the length of a quaternion has caused
---@return tumble.Hint?
function hints.not_normalized(deformation)
  return deformation > RUNAWAY and hint("not_normalized", RUNS_AWAY:format(number.format("%.2g", deformation))) or nil
end

---What a study has seen of a method.
---@class tumble.Conduct
---@field answered boolean some run ended or diverged. A program that never answered is not probed
---@field converges? boolean then its equations are right, and it is not probed
---@field deformation? number the largest

---The mistakes in a method's equations that change a motion, and that which only its runs show.
---@param runner tumble.Runner
---@param truth tumble.Truth
---@param conduct tumble.Conduct
---@return tumble.Hint[]
function hints.of(runner, truth, conduct)
  local found = conduct.answered and not conduct.converges and hints.of_equations(runner, truth) or {}
  found[#found + 1] = runner.attitude == "quat" and hints.not_normalized(conduct.deformation or 0) or nil
  return found
end

---The same for a method of a comparison, once `order.assess` has judged its runs.
---@param runner tumble.Runner
---@param truth tumble.Truth
---@param method tumble.Compared
---@return tumble.Hint[]
function hints.of_runs(runner, truth, method)
  local conduct = { answered = false, converges = method.agrees or method.exact, deformation = 0 }
  for _, run in ipairs(method.runs) do
    conduct.deformation = math.max(conduct.deformation, run.error and run.error.deformation or 0)
    conduct.answered = conduct.answered or run.error ~= nil or run.status == "diverged"
  end
  return hints.of(runner, truth, conduct)
end

---@param list? tumble.Hint[]
---@return string? reason why a method with these hints can't converge, at any step
function hints.refutation(list)
  local first = list and list[1]
  return first and first.name ~= "not_normalized" and "it solves other equations than those of a rigid body" or nil
end

---How a method of order 1 takes the gyroscopic term. Euler's explicit step adds h^2 a.I a / 2 to the energy of a free
---body whose angular acceleration is a, and his implicit step takes as much away.
---@param runner tumble.Runner
---@param truth tumble.Truth
---@return "explicit"|"implicit"|nil way nil unless that alone changes the energy of this motion
function hints.gyroscopic_term(runner, truth)
  local without = equations.all[2].parts
  if truth.traits.loads ~= "none" or not changes_motion(without, equations.forms[1], truth) then return nil end
  -- A longer step than the probe's lifts the change well above the rounding of floats.
  local h = 4 * STEP
  local changes = changes_in(runner, 0, h)
  if not changes then return nil end
  local before = ORIENTATION:conjugate() * SPIN
  local after = (native.quat.exp(changes.turn) * ORIENTATION):conjugate() * (SPIN + changes.spin)
  local gyroscopic = before:cross(INERTIA * before)
  local share = (after:dot(INERTIA * after) - before:dot(INERTIA * before))
    / (h * h * gyroscopic:dot(INERTIA:inverse() * gyroscopic))
  return math.abs(math.abs(share) - 1) < 1 / MARGIN and (share > 0 and "explicit" or "implicit") or nil
end

---@param label string of the method
---@param list? tumble.Hint[]
---@return string[] sentences
function hints.sentences(label, list)
  local sentences = {}
  for i, each in ipairs(list or {}) do
    sentences[i] = ("%s: %s"):format(label, each.message)
  end
  return sentences
end

return hints
