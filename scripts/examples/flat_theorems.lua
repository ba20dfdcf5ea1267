-- Do the perpendicular-axis and stretch theorems hold for any outline?
--
-- For a flat shape Izz = Ixx + Iyy. Stretching it along z moves no mass away from that axis, so the prism keeps Izz,
-- while Ixx and Iyy each gain m h^2 / 12 and their sum no longer matches.
local tumble = require "tumble"

local ell = { { 0, 0 }, { 2, 0 }, { 2, 1 }, { 1, 1 }, { 1, 2 }, { 0, 2 } }

print "height   Ixx + Iyy        Izz"
for _, height in ipairs { 0, 1, 2 } do
  local inertia = tumble.shape.polygon({ points = ell, mass = 3, height = height > 0 and height or nil }).inertia
  print(("%6d %11.6f %10.6f"):format(height, inertia[1][1] + inertia[2][2], inertia[3][3]))
end
