-- Slope guides: for each order among a panel's curves, a short line of exactly that slope, where there is room for it.
-- Everything here is in fractions of the panel's width and height.
local axis = require "tumble.output.axis"

local LENGTH, GAP, STOPS = 0.18, 0.05, 12

---@alias tumble.Point number[] x and y

---@param path tumble.Point[] in order of x
---@param x number
---@return number? y
local function height(path, x)
  for i = 2, #path do
    local a, b = path[i - 1], path[i]
    if (a[1] - x) * (b[1] - x) <= 0 and a[1] ~= b[1] then return a[2] + (b[2] - a[2]) * (x - a[1]) / (b[1] - a[1]) end
  end
end

---How far a guide and its label keep from the frame and from every path.
---@param guide { line: tumble.Point[], at: tumble.Point }
---@param paths tumble.Point[][]
---@return number
local function clearance(guide, paths)
  local at, least = guide.at, 0.8 * GAP
  for _, p in ipairs { guide.line[1], guide.line[2], at, { at[1] - 0.06, at[2] }, { at[1] + 0.06, at[2] } } do
    least = math.min(least, p[1], 1 - p[1], p[2], 1 - p[2])
    for _, path in ipairs(paths) do
      least = math.min(least, math.abs((height(path, p[1]) or math.huge) - p[2]))
    end
  end
  return least
end

---The places beside a path at which it runs parallel to the slope, each with how much it departs from that.
---@param path tumble.Point[]
---@param slope number
---@param found table[]
local function add_candidates(path, slope, found)
  local half = math.min(LENGTH, 0.3 / math.abs(slope)) / 2
  for stop = 1, STOPS - 1 do
    local x = stop / STOPS
    local left, y, right = height(path, x - half), height(path, x), height(path, x + half)
    local departure = left and right and math.abs((right - left) / (2 * half * slope) - 1) or math.huge
    for side = -1, departure < 0.3 and 1 or -2, 2 do
      local middle = y + side * GAP * math.sqrt(1 + slope ^ 2 / 2)
      found[#found + 1] = {
        line = { { x - half, middle - half * slope }, { x + half, middle + half * slope } },
        at = { x - side * (slope > 0 and 0.05 or -0.05), middle + side * 0.035 },
        penalty = 0.02 * departure + 0.004 * math.abs(x - 0.5) + 0.001 * side,
      }
    end
  end
end

---@param figure tumble.Figure with logarithmic axes
---@param curves tumble.Curve[]
---@return { order: integer, line: tumble.Point[], at: tumble.Point }[]
return function(figure, curves)
  local paths, guides, orders = {}, {}, {}
  local aspect = math.log(figure.x.to / figure.x.from) / (math.log(figure.y.to) - math.log(figure.y.from))
  for i, curve in ipairs(curves) do
    paths[i] = {}
    for k = 1, #curve.points, math.max(1, #curve.points // 50) do
      local point = curve.points[k]
      if point then table.insert(paths[i], { axis.place(figure.x, point[1]), axis.place(figure.y, point[2]) }) end
    end
    local order = math.floor((curve.order or 0) + 0.5)
    if order >= 1 and math.abs(curve.order - order) < 0.3 + order / 20 then
      if not orders[order] then guides[#guides + 1] = { order = order } end
      orders[order] = orders[order] or {}
      add_candidates(paths[i], figure.slope * order * aspect, orders[order])
    end
  end
  local placed = {}
  for _, guide in ipairs(guides) do
    local best = -0.01
    for _, candidate in ipairs(orders[guide.order]) do
      local score = clearance(candidate, paths) - candidate.penalty
      if score > best then
        best, guide.line, guide.at = score, candidate.line, candidate.at
      end
    end
    if guide.line then
      placed[#placed + 1] = guide
      paths[#paths + 1] = guide.line
      paths[#paths + 1] = { { guide.at[1] - 0.07, guide.at[2] }, { guide.at[1] + 0.07, guide.at[2] } }
    end
  end
  return placed
end
