-- What is the inertia of an assembly?
--
-- An aluminium plate with a bore, a steel shaft along one edge, and a motor known from its data sheet. SI units.
local tumble = require "tumble"
local shape = tumble.shape

local aluminium, steel = 2700, 7850
local plate = shape.box { size = { 0.2, 0.1, 0.01 }, density = aluminium }
local bore = shape.cylinder { radius = 0.02, height = 0.01, density = aluminium }
local shaft = shape.cylinder { radius = 0.005, height = 0.2, density = steel }
local motor = shape.custom { mass = 0.3, inertia = { 9e-5, 9e-5, 6e-5 }, center = { 0, 0, 0.025 } }

local assembly = shape.compound {
  parts = {
    { shape = plate },
    { shape = bore, position = { 0.05, 0, 0 }, subtract = true },
    { shape = shaft, position = { 0, 0.055, 0 }, orientation = tumble.quat.axis_angle({ 0, 1, 0 }, math.pi / 2) },
    { shape = motor, position = { -0.06, 0, 0.005 } },
  },
}

print(("mass               %.6g"):format(assembly.mass))
print(("centre of mass     %.6g %.6g %.6g"):format(assembly.center:unpack()))
print(("principal moments  %.6g %.6g %.6g"):format(assembly:principal():unpack()))
print(("about the shaft    %.6g"):format(assembly:moment({ 1, 0, 0 }, { 0, 0.055, 0 })))
