-- The checks of a shape: what holds for any matter, and that a uniform solid's surface encloses what it claims.
local native = require "tumble.native"
local samples = require "tumble.cli.check.samples"
local tumble = require "tumble"

local ROUND_OFF = 1e-10
-- A curved surface is drawn with flat facets. A sphere of 32 by 16 of them lacks 1.6% of its volume.
local FACETS = 0.04

local IDENTITY = tumble.mat { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }

---@param m tumble.Mat
---@return number
local function size_of(m) return math.sqrt((m:transpose() * m):trace()) end

---@param a tumble.Vec
---@return tumble.Mat a a^T
local function outer(a) return tumble.mat { a * a.x, a * a.y, a * a.z } end

---Sums signed tetrahedra from the claimed centre. Over one with the corners 0, a, b and c, the mean of r is s / 4 and
---that of r r^T is (a a^T + b b^T + c c^T + s s^T) / 20, with s = a + b + c.
---@param shape tumble.Shape
---@return number volume
---@return tumble.Vec offset of the centre
---@return tumble.Mat inertia for each unit of mass
local function integrate(shape)
  local corners, volume, first, second = shape:triangles(), 0, tumble.vec(0, 0, 0), IDENTITY * 0
  for k = 1, #corners, 9 do
    ---@param at integer
    ---@return tumble.Vec
    local function corner(at) return tumble.vec(table.unpack(corners, at, at + 2)) - shape.center end
    local a, b, c = corner(k), corner(k + 3), corner(k + 6)
    local part, s = a:dot(b:cross(c)) / 6, a + b + c
    volume, first = volume + part, first + s * (part / 4)
    second = second + (outer(a) + outer(b) + outer(c) + outer(s)) * (part / 20)
  end
  local per_volume = 1 / math.max(volume, shape.volume * ROUND_OFF)
  return volume, first * per_volume, (IDENTITY * second:trace() - second) * per_volume
end

---@param ellipsoids tumble.Ellipsoid[]
---@param direction tumble.Vec
---@return number largest of direction . p over their points p
local function reach(ellipsoids, direction)
  local farthest = -math.huge
  for _, e in ipairs(ellipsoids) do
    local d = e.axes:transpose() * direction
    local own = tumble.vec(e.radii.x * d.x, e.radii.y * d.y, e.radii.z * d.z):norm()
    farthest = math.max(farthest, direction:dot(e.center) + own)
  end
  return farthest
end

---Its function returns what is wrong, false where nothing is, and nil where it does not apply.
---@class tumble.ShapeClaim
---@field [1] string
---@field [2] fun(shape: tumble.Shape, fields: table, make: function): string|false|nil
---@field flag? string it is asked only of a shape whose record has this

---@type tumble.ShapeClaim[]
local CLAIMS = {
  {
    "its moments are those of some real body",
    function(shape)
      local least, middle, most = shape:principal():unpack()
      return least + middle < most * (1 - ROUND_OFF)
        and ("%g and %g add up to less than %g"):format(least, middle, most)
    end,
  },
  {
    "its mass is the one given, or density times volume",
    function(shape, fields)
      local due = fields.mass or fields.density and shape.volume > 0 and fields.density * shape.volume or nil
      return due and math.abs(shape.mass - due) > ROUND_OFF * due and ("it is %g, not %g"):format(shape.mass, due)
    end,
  },
  {
    "twice the density gives twice the tensor",
    function(shape, fields, make)
      if not fields.density then return nil end
      local heavier = make(samples.with(fields, { density = 2 * fields.density }))
      local off = size_of(heavier.inertia - shape.inertia * 2) / size_of(shape.inertia)
      return off > ROUND_OFF and ("it is off by %.2g of its size"):format(off)
    end,
  },
  {
    "its matter fits within its bounds",
    function(shape)
      if #shape:triangles() == 0 then return nil end
      local low, high = shape:bounds()
      local slack = FACETS * (high - low):norm()
      for i, axis in ipairs { "x", "y", "z" } do
        -- No variance on an interval exceeds the product of the mean's distances from its ends (Bhatia-Davis).
        local below, above = shape.center[i] - low[i] + slack, high[i] - shape.center[i] + slack
        if math.min(below, above) < 0 then return "the centre of mass lies outside them in " .. axis end
        local variance = (shape.inertia:trace() / 2 - shape.inertia[i][i]) / shape.mass
        if variance > below * above then return "the tensor spreads it beyond them in " .. axis end
      end
      return false
    end,
  },
  {
    "its surface encloses its volume, centre and tensor",
    function(shape, fields)
      -- A density says that the solid is uniform.
      if not fields.density or shape.volume == 0 or #shape:triangles() == 0 then return nil end
      local volume, offset, inertia = integrate(shape)
      if math.abs(volume - shape.volume) > FACETS * shape.volume then
        return ("the volume is %.4g, but the surface encloses %.4g"):format(shape.volume, volume)
      end
      if offset:norm() > FACETS / 2 * math.sqrt(inertia:trace()) then
        return ("the surface's centre lies (%.2g, %.2g, %.2g) from the one claimed"):format(offset:unpack())
      end
      local off = size_of(shape.inertia * (1 / shape.mass) - inertia) / size_of(inertia)
      return off > FACETS and ("the tensor differs from the surface's by %.0f%%"):format(100 * off)
    end,
  },
  {
    "its ellipsoids, by which it touches, reach as far as its bounds",
    function(shape)
      local touches, ellipsoids = pcall(native.shape_ellipsoids, shape)
      if not touches or #shape:triangles() == 0 then return nil end
      local low, high = shape:bounds()
      for k = 1, 20 do
        -- Not by its triangles, which may only mark where the matter is, as those of point masses do.
        local turn = tumble.quat.exp(2 * samples.vector(k))
        local _, farthest = tumble.shape.compound({ parts = { { shape = shape, orientation = turn } } }):bounds()
        local off = reach(ellipsoids, turn:conjugate() * tumble.vec(0, 0, 1)) - farthest.z
        if math.abs(off) > FACETS / 2 * (high - low):norm() then return ("they are off by %.2g"):format(off) end
      end
      return false
    end,
    flag = "touches",
  },
}

---@param record tumble.Record
---@param given table
---@param try tumble.Try
return function(record, given, try)
  local make = tumble.shape[record.name]
  local sets = samples.accepted(record, given, try, make)
  if not sets then return end
  for _, claim in ipairs(CLAIMS) do
    if not claim.flag or record[claim.flag] then
      try(claim[1], function()
        local holds = nil
        for _, fields in ipairs(sets) do
          local fault = claim[2](make(fields), fields, make)
          if fault then return false, ("with %s, %s"):format(samples.spell(fields), fault) end
          holds = holds or fault == false or nil
        end
        return holds, not holds and "it does not apply" or nil
      end)
    end
  end
end
