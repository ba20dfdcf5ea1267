-- How far a run is from keeping the symplectic form of pairs of small displacements.
local native = require "tumble.native"
local restart = require "tumble.studies.common.restart"
local totals = require "tumble.studies.common.totals"

-- The derivative by central differences of order 4: offsets and weights.
local STENCIL = { { -2, 1 / 12 }, { -1, -8 / 12 }, { 1, 8 / 12 }, { 2, -1 / 12 } }
local ZERO, DIRECTIONS = native.vec(0, 0, 0), 3

---The form is a sum weighted by mass, so an orbit or a heavy body would hide the rest. Each group therefore leaves out
---the motions that have the most action.
---@param truth tumble.Truth
---@return (fun(body: integer, spin: boolean): boolean)[] groups each says whether it holds a body's travel or spin
local function groups_of(truth)
  local motions, groups, top = totals.motions(truth), {}, math.huge
  table.sort(motions, function(a, b) return a.angular_momentum > b.angular_momentum end)
  for first, motion in ipairs(motions) do
    if motion.angular_momentum < totals.negligible * top then
      local held = { [true] = {}, [false] = {} }
      for k = first, #motions do
        held[motions[k].spin][motions[k].body] = true
      end
      top = motion.angular_momentum
      table.insert(groups, function(body, spin) return held[spin][body] == true end)
    end
  end
  -- In a scene at rest, any displacement will do.
  return groups[1] and groups or { function() return true end }
end

---How the states at the start and at the end change, as the start moves in one direction.
---@param follow fun(offset: number): table[][]? the bodies at the start and at the end, from a displaced start
---@param centres table[][] the same without displacement
---@return table[][]? tangents with turns and spins in world axes
local function tangents(follow, centres)
  local made = { {}, {} }
  for _, point in ipairs(STENCIL) do
    local ends = follow(point[1])
    if not ends then return nil end
    for k, sums in ipairs(made) do
      for i, centre in ipairs(centres[k]) do
        local body, sum = ends[k][i] or centre, sums[i] or {}
        for name, change in pairs {
          position = body.position - centre.position,
          momentum = body.momentum - centre.momentum,
          turn = (body.orientation * centre.orientation:conjugate()):log(),
          spin = body.spin - centre.spin,
        } do
          sum[name] = (sum[name] or ZERO) + point[2] * change
        end
        sums[i] = sum
      end
    end
  end
  return made
end

---The symplectic form of two tangents. It is -d of the action p.dx + l.turn, and turns don't commute:
---    form(a, b) = a.x . b.p - b.x . a.p + a.turn . b.l - b.turn . a.l - l . (a.turn x b.turn)
---Tangents that keep to pivots and joints give the form on the manifold that those allow.
---@param centres table[]
---@param first table[]
---@param second table[]
---@return number form
---@return number size of its terms
local function form(centres, first, second)
  local sum, size = 0, 0
  for i, centre in ipairs(centres) do
    local a, b = first[i], second[i]
    for _, pair in ipairs {
      { a.position, b.momentum },
      { b.position, -a.momentum },
      { a.turn, b.spin },
      { b.turn, -a.spin },
      { centre.spin, b.turn:cross(a.turn) },
    } do
      sum = sum + pair[1]:dot(pair[2])
      size = size + pair[1]:norm() * pair[2]:norm()
    end
  end
  return sum, size
end

---@param runs tumble.PropertyRuns
---@param problem tumble.Request
---@param runner tumble.Runner
---@param centres table[][] the bodies at the start and at the end of the run
---@param displacement number as a share of the motion
---@return number[]? changes of the form of each pair, as shares of its terms; nil if a run failed
return function(runs, problem, runner, centres, displacement)
  local truth, changes = runs.test.truth, {}
  for _, holds in ipairs(groups_of(truth)) do
    local directions = {}
    for seed = 1, DIRECTIONS do
      directions[seed] = tangents(function(offset)
        local displaced = restart.perturbed(problem, seed, function(body, quantity)
          local spin = quantity == "orientation" or quantity == "angular_velocity"
          return holds(body, spin) and offset * displacement * truth.span[quantity] or 0
        end)
        return (runs:ends(displaced, runner))
      end, centres)
      if not directions[seed] then return nil end
    end
    for k, a in ipairs(directions) do
      local b = directions[k % DIRECTIONS + 1]
      local before, size = form(centres[1], a[1], b[1])
      table.insert(changes, size > 0 and (form(centres[2], a[2], b[2]) - before) / size or 0)
    end
  end
  return changes
end
