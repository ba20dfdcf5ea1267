-- Builds a plugin of the tests with its baseline kernels alone: compile("x.so", "plugins/shapes.c", "-DVERSION=2").
local support = require "support"

return function(target, source, flags)
  local command = "cc -std=c17 -O1 -ffp-contract=off -fvisibility=hidden -shared -fPIC %s -I%s %s -o %s -lm"
  local include, path = support.quote(support.root .. "/host/include"), support.root .. "/tests/" .. source
  support.succeeds(command:format(flags or "", include, support.quote(path), support.quote(target)))
  return target
end
