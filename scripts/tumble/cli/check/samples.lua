-- What `tumble check` tries a plugin on: bodies with nothing special about them, and fields made up from its table.
local input = require "tumble.base.input"
local tumble = require "tumble"

local samples = {}

local MOST_OPTIONAL = 8

---Stands for a body in a set of fields, since each trial has its own world.
samples.any_body = {}

---@param text? string what --fields gave
---@return table
function samples.parse(text)
  local chunk = load("return " .. (text or "{}"), "=--fields", "t", setmetatable({ tumble = tumble }, { __index = _G }))
  local fields = chunk and chunk()
  if type(fields) ~= "table" then input.refuse("--fields takes a Lua table such as '{ n = 3 }', got '%s'", text) end
  return fields --[[@as table]]
end

---@param k number
---@return tumble.Vec vector of about unit length, different for each k
function samples.vector(k)
  local x, y, z = math.sin(1.7 * k), math.cos(2.3 * k + 0.4), 0.8 * math.sin(0.9 * k + 2)
  return tumble.vec(x, y, z)
end

---@param k number
---@return tumble.Mat tensor that is not diagonal
local function tensor(k)
  return tumble.inertia.rotate({ 1.5, 2 + 0.2 * math.sin(k), 3 }, tumble.quat.exp(samples.vector(k)))
end

---@param k integer
---@return tumble.BodyFields fields of a body that is different for each k
function samples.body(k)
  return {
    mass = 1.5 + math.sin(k) / 2,
    inertia = tensor(k),
    position = 2 * samples.vector(k + 0.1),
    velocity = samples.vector(k + 0.3) / 2,
    orientation = tumble.quat.exp(samples.vector(k + 0.5)),
    body_rates = 1.5 * samples.vector(k + 0.7),
  }
end

---@param fields table
---@param changes table
---@return table copy
function samples.with(fields, changes)
  local copy = {}
  for _, source in ipairs { fields, changes } do
    for key, value in pairs(source) do
      copy[key] = value
    end
  end
  return copy
end

---@param body tumble.Body
---@return string state exact
function samples.bits(body)
  local numbers, rows = {}, body.raw_matrix
  for i, vector in ipairs { body.position, body.velocity, body.body_rates, rows[1], rows[2], rows[3] } do
    numbers[i] = ("%a %a %a"):format(vector:unpack())
  end
  return table.concat(numbers, " ")
end

---@param param tumble.Param
---@param k integer
---@return number number positive, or within the parameter's range
local function number(param, k)
  local share, low, high = 0.55 + 0.3 * math.sin(k), param.low or -math.huge, param.high or math.huge
  if high - low < 1e6 then return low + share * (high - low) end
  if type(param.default) == "number" and param.default ~= 0 then share = param.default * (0.8 + share / 2) end
  return math.min(math.max(share, low), high)
end

local tetrahedron = setmetatable({}, {
  __gc = function(self)
    if self.path then os.remove(self.path) end
  end,
})

---@return string path of a small mesh, which lasts as long as the process
local function mesh_file()
  if tetrahedron.path then return tetrahedron.path end
  local stem = os.tmpname()
  tetrahedron.path = stem .. ".obj"
  assert(os.rename(stem, tetrahedron.path))
  local text = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
  require("tumble.base.file").save(tetrahedron.path, text)
  return tetrahedron.path
end

---A value for each type.
---@type table<string, fun(param: tumble.Param, k: integer): any>
local makers = {
  number = number,
  integer = function(param, k)
    return math.floor(param.default ~= 0 and param.default or number(param, k) + (param.high and 0 or 3))
  end,
  boolean = function(param) return not param.default end,
  choice = function(param) return param.choices[#param.choices] end,
  string = function(param) return param.name == "file" and mesh_file() or nil end,
  vector = function(_, k) return tumble.vec(0.6, 0.7, 0.8) + samples.vector(k) / 2 end,
  orientation = function(_, k) return tumble.quat.exp(samples.vector(k)) end,
  tensor = function(_, k) return tensor(k) end,
  -- As an outline, it must have room for the made-up mass, centre and tensor.
  shape = function(_, k) return tumble.shape.box { size = { 9, 8, 10 + math.sin(k) }, density = 1 } end,
  body = function() return samples.any_body end,
}

---Elements with a width lie in order around an ellipse, so that they can be a polygon's corners.
function makers.array(param, k)
  local list, count = {}, param.length or 5
  for i = 1, count do
    local angle, element = 2 * math.pi * i / count, {}
    for j = 1, param.width or 0 do
      element[j] = j == 1 and 2 + math.cos(angle) or j == 2 and 1 + 0.6 * math.sin(angle) or number(param, k + i * j)
    end
    list[i] = param.width and element or number(param, k + i)
  end
  return list
end

function makers.records(param, k)
  local list = { {}, {} }
  for i, record in ipairs(list) do
    for j, field in ipairs(param.fields) do
      if field.required or field.type ~= "boolean" then
        record[field.name] = makers[field.type](field, k + 5 * i + j)
      end
    end
  end
  return list
end

---The required fields with each subset of the optional ones, subsets first. The plugin is free to refuse some.
---@param params? tumble.Param[]
---@param given table values that all sets have
---@return table[]
local function field_sets(params, given)
  local sets, optional = { samples.with(given, {}) }, {}
  for k, param in ipairs(params or {}) do
    if given[param.name] == nil then
      local value = makers[param.type](param, k)
      if param.required then sets[1][param.name] = value end
      if not param.required and value ~= nil then optional[#optional + 1] = { [param.name] = value } end
    end
  end
  for k, field in ipairs(optional) do
    -- Beyond the first few, a field joins only the latest sets, which keeps their number from doubling.
    local first = k <= MOST_OPTIONAL and 1 or #sets - 15
    for i = first, #sets do
      sets[#sets + 1] = samples.with(sets[i], field)
    end
  end
  return sets
end

---Keeps the sets that a constructor accepts, as the test of a claim.
---@param record tumble.Record
---@param given table
---@param try tumble.Try
---@param make fun(fields: table)
---@return table[]? accepted nil if there are none
function samples.accepted(record, given, try, make)
  local accepted = {}
  local can_be_made = try("it can be made", function()
    local sets, refusal = field_sets(record.params, given), nil
    for _, fields in ipairs(sets) do
      local made, problem = pcall(make, fields)
      accepted[#accepted + 1] = made and fields or nil
      refusal = made and refusal or problem
    end
    if #accepted > 0 then return true, ("with %d of %d sets of fields"):format(#accepted, #sets) end
    return false, input.reason(refusal) .. " (if the made-up fields are at fault, use --fields)"
  end)
  return can_be_made and accepted or nil
end

---@param fields table
---@return string
function samples.spell(fields) return "{ " .. table.concat(input.keys(fields), ", ") .. " }" end

return samples
