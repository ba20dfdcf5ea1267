-- tumble inertia ROBOT.urdf: the audit of its links.
local audit = require "tumble.model.robot.audit"
local file = require "tumble.base.file"
local formats = require "tumble.render.audit"
local input = require "tumble.base.input"
local options = require "tumble.cli.options"

---@param args table those of `tumble inertia`
return function(args)
  for _, name in ipairs { "mass", "density", "scale", "shell" } do
    if args[name] then options.wrong(("--%s is for a mesh or a shape; a robot's links have their own"):format(name)) end
  end
  local format = formats[args.format or "table"]
  if not format then options.wrong "--format takes table, csv or json for a robot" end
  for _, path in ipairs(args.out) do
    if not formats[file.extension(path)] then options.wrong "--out takes .csv or .json for a robot" end
  end
  local packages = {}
  for _, given in ipairs(args.package) do
    local name, folder = given:match "^([^=]+)=(.+)$"
    if not name then options.wrong(("--package takes NAME=FOLDER, got %s"):format(input.show(given))) end
    packages[name] = folder
  end
  local found = audit(args.file, { packages = packages })
  for _, path in ipairs(args.out) do
    file.save(path, formats[file.extension(path)](found))
  end
  options.print(format(found))
end
