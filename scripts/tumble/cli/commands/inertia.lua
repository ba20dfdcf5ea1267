local file = require "tumble.base.file"
local inertial = require "tumble.render.inertial"
local input = require "tumble.base.input"
local options = require "tumble.cli.options"
local scenes = require "tumble.model.scene"
local spelling = require "tumble.base.spelling"
local system = require "tumble.modules.system"

---@param args table
---@return table shape
local function read_mesh(args)
  local density = args.density or not args.mass and 1 or nil
  local mesh = require("tumble").shape.mesh {
    file = args.file,
    mass = args.mass,
    density = density,
    scale = args.scale,
    shell = args.shell,
  }
  if not args.mass and not args.density then input.warn "the density is taken as 1; give --density or --mass" end
  return mesh
end

---@param args table
---@return table shape
---@return number weight what multiplies its mass
---@return number scale and its lengths
local function read_script(args)
  local scale, y, z = table.unpack(args.scale or { 1, 1, 1 })
  if args.shell or scale < 0 or y ~= scale or z ~= scale then
    options.wrong "--shell, and a --scale that mirrors or goes by axis, are for meshes"
  end
  if args.scale and not args.mass and not args.density then
    options.wrong "--scale on a Lua shape needs --mass or --density, to say how heavy the scaled shape is"
  end
  local shape = scenes.run_file(args.file)
  if type(shape) ~= "userdata" or not pcall(function() return assert(shape.bounds) end) then
    error(("%s must return a shape, got %s"):format(input.show(args.file), input.show(shape)), 0)
  end
  if args.density and shape.volume == 0 then error("the shape has no volume to give a --density to; use --mass", 0) end
  local mass = args.mass or args.density and args.density * shape.volume * scale ^ 3 or shape.mass
  return shape, mass / shape.mass, scale
end

---@param vector table
---@param factor number
---@return number[]
local function list(vector, factor)
  local numbers = {}
  for i = 1, 3 do
    numbers[i] = vector[i] * factor + 0.0 -- no negative zero
    if numbers[i] - numbers[i] ~= 0 then error("the mass properties are too large for a double", 0) end
  end
  return numbers
end

---@param m table a matrix
---@param factor number
---@return number[][]
local function rows(m, factor) return { list(m[1], factor), list(m[2], factor), list(m[3], factor) } end

---@param args table
---@return tumble.MassProperties
local function measure(args)
  local shape, weight, scale
  if file.extension(args.file) == "lua" then
    shape, weight, scale = read_script(args)
  else
    shape, weight, scale = read_mesh(args), 1, 1
  end
  local low, high = shape:bounds()
  local moments, axes = shape:principal()
  return {
    file = args.file,
    mass = args.mass or shape.mass * weight,
    volume = shape.volume * scale ^ 3,
    center = list(shape.center, scale),
    inertia = rows(shape.inertia, weight * scale ^ 2),
    principal = { moments = list(moments, weight * scale ^ 2), axes = rows(axes, 1) },
    bounds = { min = list(low, scale), max = list(high, scale), size = list(high - low, scale) },
  }
end

---@param name string
---@param text string
---@return number[] factors for x, y and z
local function read_scale(name, text)
  local factors = spelling.split(text, ",") --[[@as any[] ]]
  for i, factor in ipairs(factors) do
    factors[i] = spelling.number(name, factor)
    if factors[i] == 0 then input.refuse("%s must not be zero, got '%s'", name, text) end
  end
  if #factors ~= 1 and #factors ~= 3 then input.refuse("%s takes one number, or X,Y,Z; got '%s'", name, text) end
  return { factors[1], factors[2] or factors[1], factors[3] or factors[1] }
end

---@type table<string, any> formats by extension
local SAVED = { json = "json", csv = "csv", urdf = "urdf", xml = "mjcf", mjcf = "mjcf" }

---@param path string
local function check_destination(path)
  local format = SAVED[file.extension(path)]
  if not format then
    options.wrong(("cannot save %s: --out takes .json, .csv, .urdf, or .xml for MJCF"):format(input.show(path)))
  end
  local draft <close>, problem = file.draft(path)
  if not draft then options.wrong(tostring(problem)) end
  if (format == "urdf" or format == "mjcf") and system.stat(path) and file.read(path):find "<joint[%s/>]" then
    local loss = "cannot save %s: one part would replace the mechanism in it; --format %s prints an element to paste"
    options.wrong(loss:format(input.show(path), format))
  end
end

---@param path string
---@param args table
---@param properties tumble.MassProperties
local function save(path, args, properties)
  local format = SAVED[file.extension(path)]
  if format == "json" or format == "csv" then return file.save(path, inertial[format](properties)) end
  local folder, mesh = system.realpath(path:match "^.*/" or ".") .. "/", assert(system.realpath(args.file))
  if mesh:sub(1, #folder) == folder then mesh = mesh:sub(#folder + 1) end
  local surface = file.extension(args.file) ~= "lua" and { path = mesh, scale = args.scale or { 1, 1, 1 } } or nil
  file.save(path, inertial.model(format, properties, surface))
end

---@type tumble.Command
return {
  description = "Give the mass properties of a mesh or of the shape that a Lua file returns, or audit a robot's.",
  examples = {
    "tumble inertia bracket.stl --density 2700 --scale 0.001",
    "tumble inertia link.obj --mass 1.2 --format urdf",
    "tumble inertia part.3mf --density 1240 --out part.urdf",
    "tumble inertia robot.urdf",
    "tumble inertia gripper.lua --format json",
  },
  configure = function(parser)
    parser
      :argument("file", "A mesh (.stl, .obj, .ply, .gltf, .glb, .dae, .3mf), a Lua file, or a robot in URDF or MJCF.")
      :argname "FILE"
    parser:mutex(
      options.value(parser, "--density", "D", "Mass for each unit of volume, after scaling.", spelling.positive),
      options.value(parser, "--mass", "M", "The whole mass.", spelling.positive)
    )
    options.value(
      parser,
      "--scale",
      "S",
      "Multiplies every length: 0.001 turns mm into m. --scale=-1,1,1 goes by axis, and mirrors.",
      read_scale
    )
    parser:flag("--shell", "Spread the mass over the mesh's surface, which may be open; the density is by area.")
    parser:option("--package", "Where a robot's package://NAME is; repeatable."):argname("NAME=FOLDER"):count "*"
    options.choice(parser, "--format", "What to print (default: table).", { "table", "csv", "json", "urdf", "mjcf" })
    parser
      :option("--out", "Save as .json, .csv, or a model of the part: .urdf, or .xml for MJCF; repeatable.")
      :argname("FILE")
      :count "*"
    options.add(parser, "plugin")
  end,
  run = function(args)
    for _, path in ipairs(args.out) do
      check_destination(path)
    end
    if scenes.is_robot(args.file) then return require "tumble.cli.commands.inertia_robot"(args) end
    local properties = measure(args)
    for _, path in ipairs(args.out) do
      save(path, args, properties)
    end
    options.print(inertial[args.format or "table"](properties))
  end,
}
