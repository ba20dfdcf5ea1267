local lu, tumble, s = require "luaunit", require "tumble", require "support"
local vec, mat, quat, near, refuses = tumble.vec, tumble.mat, tumble.quat, s.near, s.refuses
local T = {}

local identity = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }

T["test vectors have their algebra"] = function()
  local a = vec(1, 2, 3)
  lu.assertTrue(a + { 1, 1, 1 } == vec(2, 3, 4) and { x = 1, y = 1, z = 1 } - a == vec(0, -1, -2))
  lu.assertTrue(2 * a == vec(2, 4, 6) and a * 2 == 2 * a and a / 2 == vec(0.5, 1, 1.5) and -a == -1 * a)
  lu.assertTrue(a:cross { 4, 5, 6 } == vec(-3, 6, -3))
  lu.assertEquals({ a:dot { 4, 5, 6 }, vec(2, 3, 6):norm(), #a, a[2], a.z, a[4] }, { 32, 7, 3, 2, 3 })
  lu.assertEquals({ a:unpack() }, { 1, 2, 3 })
  lu.assertEquals(tostring(vec(0.5, -0.0, 1e20)), "vec(0.5, 0, 1e+20)")
end

T["test lengths and directions hold at any scale"] = function()
  for _, scale in ipairs { 1e-300, 1, 1e300 } do
    near(vec(3 * scale, 4 * scale, 0):norm() / scale, 5, 1e-15)
    near(vec(3 * scale, 4 * scale, 0):unit(), { 0.6, 0.8, 0 }, 3e-16)
    near(quat(scale, 0, 0, scale):matrix(), { { 0, -1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } }, 1e-15)
  end
end

T["test matrices have their algebra"] = function()
  local m = mat { { 1, 2, 3 }, { 0, 1, 4 }, { 5, 6, 0 } }
  lu.assertEquals({ m:det(), m:trace(), m[3][1], m:transpose()[3][1] }, { 1, 2, 5, 3 })
  near(m:inverse(), { { -24, 18, 5 }, { 20, -15, -4 }, { -5, 4, 1 } }, 1e-13)
  near(m * m:inverse(), identity, 1e-13)
  lu.assertTrue(m * { 1, 0, -1 } == vec(-2, -4, 5) and m + m == 2 * m and m - m * 2 == -m and m / 2 + m / 2 == m)
  near((1e-200 * m):inverse() * 1e-200, m:inverse(), 1e-11)
  refuses("singular", m.inverse, mat { { 0.1, 0.2, 0.3 }, { 0.4, 0.5, 0.6 }, { 0.7, 0.8, 0.9 } })
end

T["test quaternions are Hamilton's, and turn the body into the world"] = function()
  lu.assertTrue(quat(0, 1, 0, 0) * quat(0, 0, 1, 0) == quat(0, 0, 0, 1))
  local quarter = quat.axis_angle({ 0, 0, 5 }, math.pi / 2)
  near(quarter * { 1, 0, 0 }, { 0, 1, 0 }, 1e-15)
  near(quarter:conjugate() * vec(0, 1, 0), { 1, 0, 0 }, 1e-15)
  near(quat(0.5, 0.5, 0.5, 0.5):matrix(), { { 0, 0, 1 }, { 1, 0, 0 }, { 0, 1, 0 } }, 0)
  lu.assertEquals({ (quat(1, 2, 3, 4) * 2 - quat(1, 1, 1, 1) / 2):unpack() }, { 1.5, 3.5, 5.5, 7.5 })
end

T["test log undoes exp, and angles keep their digits"] = function()
  for _, angle in ipairs { 0, 1e-170, 1e-9, 1, 3.14159 } do
    local turn = vec(2, -3, 6) / 7 * angle
    near(quat.exp(turn):log(), turn, 1e-15 * angle)
    near((-quat.exp(turn)):log(), turn, 1e-15 * angle)
    near(quat.exp(turn):angle_to { w = -1, x = 0, y = 0, z = 0 }, angle, 1e-15 * angle)
  end
end

T["test from_matrix takes the nearest rotation and refuses a mirror"] = function()
  local turn = quat.exp { 2, -1, 2.1 }
  local stretch = mat { { 3, 0.5, 0 }, { 0.5, 1, 0.2 }, { 0, 0.2, 2 } } -- so R S is a polar decomposition
  near(quat.from_matrix(turn:matrix() * stretch):angle_to(turn), 0, 2e-15)
  refuses("determinant", quat.from_matrix, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, -1 } })
end

T["test values are immutable and refuse what they are not"] = function()
  refuses("cannot be changed", function() vec(1, 2, 3).x = 0 end)
  refuses("did you mean 'norm'", function() return vec(1, 2, 3).nrom end)
  refuses("colon", vec(1, 2, 3).norm)
  refuses("y must be finite, got nan", vec, 1, 0 / 0, 3)
  refuses("z must be a number, got '3'", vec, 1, 2, "3")
  refuses("got { 1, 2, 3, 4 }", vec, { 1, 2, 3, 4 })
  refuses("rows[2]", mat, { { 1, 2, 3 }, { 1, 2 }, { 1, 2, 3 } })
  refuses("where w is", quat, { 0, 0, 0, 1 })
  refuses("zero", quat.axis_angle, { 0, 0, 0 }, 1)
  refuses(":dot", function() return vec(1, 2, 3) * vec(1, 2, 3) end)
end

return T
