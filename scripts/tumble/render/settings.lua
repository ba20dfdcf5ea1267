-- The options of `result:save`: what each takes, and its check.
local input = require "tumble.base.input"

---@param name string
---@param value any
---@param check fun(name: string, value: any): number
---@return number[]
local function pair(name, value, check)
  if type(value) ~= "table" or #value ~= 2 then
    input.refuse("%s must be two numbers, got %s", name, input.show(value))
  end
  return { check(name, value[1]), check(name, value[2]) }
end

---@alias tumble.Check fun(name: string, value: any): any

---@param expected type
---@return tumble.Check
local function typed(expected)
  return function(name, value) return input.typed(name, value, expected) end
end

---@param ... string
---@return tumble.Check
local function one_of(...)
  local choices = { ... }
  return function(name, value) return input.choice(name, value, choices) end
end

---@param least integer
---@param most integer
---@return tumble.Check
local function whole(least, most)
  return function(name, value) return input.whole(name, value, least, most) end
end

---@type tumble.Check
local function range(name, value)
  local ends = pair(name, value, input.finite)
  if ends[1] == ends[2] then input.refuse("%s needs two different ends, got %s twice", name, input.show(value[1])) end
  return ends
end

---@type table<string, tumble.Check>
local CHECKS = {
  x = typed "string",
  y = typed "string",
  xscale = one_of("log", "linear"),
  yscale = one_of("log", "linear"),
  xrange = range,
  yrange = range,
  xlabel = typed "string",
  ylabel = typed "string",
  title = function(name, value) return value and input.typed(name, value, "string") end,
  size = function(name, value) return pair(name, value, whole(200, 4000)) end,
  panels = whole(1, 100),
  guides = typed "boolean",
  floor = typed "boolean",
  replay = function(name, value) return type(value) ~= "boolean" and input.positive(name, value) or value end,
  scene = function(_, value) return require("tumble.model.scene").resolve(value) end,
}

---@param options any as given to `result:save`
---@param quantities string[] what `y` may be
---@param axes string[] what `x` may be
---@return tumble.SaveOptions checked a copy
return function(options, quantities, axes)
  local checked = {}
  for name, value in pairs(input.fields("save", options == nil and {} or options, input.keys(CHECKS))) do
    checked[name] = CHECKS[name](name, value)
  end
  for side, choices in pairs { x = axes, y = quantities } do
    if checked[side] and #choices == 0 then input.refuse("this kind of result has no choice of %s", side) end
    if checked[side] then input.choice(side, checked[side], choices) end
  end
  return checked
end
