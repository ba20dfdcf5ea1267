local catalog = require "tumble.runners.catalog"
local columns = require "tumble.base.columns"
local input = require "tumble.base.input"
local options = require "tumble.cli.options"

local KINDS = catalog.kinds

---@param order? number
---@return string
local function spelled(order) return order == math.huge and "exact" or order and ("%g"):format(order) or "-" end

---@param kind string
---@return string
local function listing(kind)
  local records = catalog.list(kind)
  local rows, ordered = { { kind } }, kind == "integrators"
  if ordered then rows[1] = { kind, "order", "if free" } end
  for i, record in ipairs(records) do
    local name, summary = record.name, record.summary or ""
    if record.available == false then summary = summary .. " (not installed)" end
    rows[i + 1] = ordered and { name, spelled(record.order), spelled(record.free_order), summary } or { name, summary }
  end
  return columns.table(rows, { true, not ordered, false, true }) .. "\n"
end

---@type tumble.Command
return {
  description = "Show what is installed. An integrator has an order under any loads, and one for free bodies.\n"
    .. 'At the prompt, help "NAME" gives the options or fields of each.',
  examples = { "tumble list", "tumble list integrators --plugin mine/mine.so", "tumble list scenes --format names" },
  configure = function(parser)
    parser:argument("kind", table.concat(KINDS, ", ") .. "; all of them if left out."):args "?"
    options.choice(parser, "--format", "What to print (default: table).", { "table", "names" })
    options.add(parser, "plugin")
  end,
  run = function(args)
    local blocks = {}
    for _, kind in ipairs(args.kind and { options.usage(input.choice, "kind", args.kind, KINDS) } or KINDS) do
      if args.format == "names" then
        for _, record in ipairs(catalog.list(kind)) do
          table.insert(blocks, record.name)
        end
      else
        table.insert(blocks, listing(kind))
      end
    end
    options.print(table.concat(blocks, "\n") .. (args.format == "names" and "\n" or ""))
  end,
}
