/* tumble.quat. It keeps its length, so that methods in Lua can add and scale it; as a rotation it is made unit. */
#include "lua/module.h"
#include "lua/values.h"

static tb_quat self(lua_State *L, int arguments) { return *(tb_quat *)tb_self(L, &tb_quat_class, arguments); }
static tb_quat operand(lua_State *L, int index) { return tb_to_quat(L, index, TB_KEY(NULL, "an operand")); }
static tb_quat as_turn(lua_State *L, int index) { return tb_to_orientation(L, index, TB_KEY(NULL, "a turn")); }

static int make(lua_State *L) {
  lua_remove(L, 1); /* the table tumble.quat */
  if (lua_gettop(L) == 1) return tb_push_quat(L, tb_to_quat(L, 1, TB_ARG("quat", "the argument")));
  if (lua_gettop(L) > 4) tb_refuse(L, TB_CALL("quat"), "takes four numbers, got %d", lua_gettop(L));
  static const char *const names[] = {"w", "x", "y", "z"};
  double q[4];
  for (int k = 0; k < 4; k++) q[k] = tb_to_number(L, k + 1, TB_ARG("quat", names[k]));
  return tb_push_quat(L, tb_quat_of(q));
}

static int axis_angle(lua_State *L) {
  const tb_name *axis = TB_ARG("axis_angle", "axis");
  const bool no_axis = tb_largest(tb_to_vec(L, 1, axis, 0)) == 0;
  const double half = tb_to_number(L, 2, TB_ARG("axis_angle", "angle")) / 2;
  if (no_axis && half == 0) return tb_push_quat(L, (tb_quat){.w = 1});
  return tb_push_quat(L, (tb_quat){cos(half), tb_scale(sin(half), tb_to_direction(L, 1, axis))});
}

static int exponential(lua_State *L) {
  const tb_vec a = tb_scale(0.5, tb_to_vec(L, 1, TB_ARG("exp", "the rotation vector"), 0));
  const double half = tb_norm(a);
  return tb_push_quat(L, (tb_quat){cos(half), tb_scale(half == 0 ? 1 : sin(half) / half, a)});
}

static int from_matrix(lua_State *L) {
  const tb_name *name = TB_ARG("from_matrix", "the matrix");
  const tb_mat given = tb_to_mat(L, 1, name), m = tb_scale_mat(1 / tb_largest_entry(given), given);
  if (!(tb_determinant(m) > 0)) tb_must_be(L, 1, name, "near a rotation, with a positive determinant");
  return tb_push_quat(L, tb_nearest(m));
}

static int get_w(lua_State *L) { return tb_push_number(L, self(L, 0).w); }
static int get_x(lua_State *L) { return tb_push_number(L, self(L, 0).v.x); }
static int get_y(lua_State *L) { return tb_push_number(L, self(L, 0).v.y); }
static int get_z(lua_State *L) { return tb_push_number(L, self(L, 0).v.z); }

static int add(lua_State *L) { return tb_push_quat(L, tb_madd_quat(operand(L, 1), 1, operand(L, 2))); }
static int subtract(lua_State *L) { return tb_push_quat(L, tb_madd_quat(operand(L, 1), -1, operand(L, 2))); }
static int negate(lua_State *L) { return tb_push_quat(L, tb_scale_quat(-1, self(L, 0))); }

static int multiply(lua_State *L) {
  const tb_name *factor = TB_KEY(NULL, "a quat's factor");
  if (lua_type(L, 1) == LUA_TNUMBER) lua_insert(L, 1);
  const tb_quat q = operand(L, 1);
  if (lua_type(L, 2) == LUA_TNUMBER) return tb_push_quat(L, tb_scale_quat(tb_to_number(L, 2, factor), q));
  if (tb_means_quat(L, 2)) return tb_push_quat(L, tb_product(q, operand(L, 2)));
  return tb_push_vec(L, tb_rotate(as_turn(L, 1), tb_to_vec(L, 2, factor, TB_FLAT)));
}

static int divide(lua_State *L) {
  const double d = tb_to_divisor(L, 2, &tb_quat_class);
  const tb_quat q = self(L, 0);
  return tb_push_quat(L, (tb_quat){q.w / d, tb_over(q.v, d)});
}

static int equal(lua_State *L) {
  const tb_quat *a = tb_test(L, 1, &tb_quat_class), *b = tb_test(L, 2, &tb_quat_class);
  return tb_push_flag(L, a && b && a->w == b->w && tb_same(a->v, b->v));
}

static int conjugate(lua_State *L) { return tb_push_quat(L, tb_conjugate(self(L, 0))); }
static int matrix(lua_State *L) {
  self(L, 0);
  return tb_push_mat(L, tb_matrix(as_turn(L, 1)));
}
static int unit(lua_State *L) {
  self(L, 0);
  return tb_push_quat(L, as_turn(L, 1));
}

static int norm(lua_State *L) {
  const tb_quat q = self(L, 0);
  return tb_push_number(L, hypot(q.w, tb_norm(q.v)));
}

static int unpack(lua_State *L) {
  const tb_quat q = self(L, 0);
  lua_pushnumber(L, q.w);
  lua_pushnumber(L, q.v.x);
  lua_pushnumber(L, q.v.y);
  lua_pushnumber(L, q.v.z);
  return 4;
}

/* The shorter way round, since q and -q are one turn. */
static int logarithm(lua_State *L) {
  self(L, 0);
  const tb_quat q = as_turn(L, 1);
  const double sine = tb_norm(q.v), ratio = sine == 0 ? 1 : atan2(sine, fabs(q.w)) / sine;
  return tb_push_vec(L, tb_scale(q.w < 0 ? -2 * ratio : 2 * ratio, q.v));
}

static double distance(tb_quat a, double sign, tb_quat b) {
  const tb_quat d = tb_madd_quat(a, sign, b);
  return hypot(d.w, tb_norm(d.v));
}

/* From the two diagonals of the rhombus that a and b span, which keeps its digits at every angle. */
static int angle_to(lua_State *L) {
  self(L, 1);
  const tb_quat a = as_turn(L, 1), b = tb_to_orientation(L, 2, TB_ARG("angle_to", "the other orientation"));
  const double apart = distance(a, -1, b), together = distance(a, 1, b);
  return tb_push_number(L, 4 * atan2(fmin(apart, together), fmax(apart, together)));
}

const tb_class tb_quat_class = {
    .name = "quat",
    .metamethods = (const luaL_Reg[]){{"__add", add},
                                      {"__sub", subtract},
                                      {"__unm", negate},
                                      {"__mul", multiply},
                                      {"__div", divide},
                                      {"__eq", equal},
                                      {"__tostring", tb_text_from_library},
                                      {0}},
    .methods = (const luaL_Reg[]){{"conjugate", conjugate},
                                  {"matrix", matrix},
                                  {"log", logarithm},
                                  {"angle_to", angle_to},
                                  {"norm", norm},
                                  {"unit", unit},
                                  {"unpack", unpack},
                                  {0}},
    .fields = (const tb_field[]){{"w", get_w}, {"x", get_x}, {"y", get_y}, {"z", get_z}, {0}},
    .value = true,
};

void tb_open_quat(lua_State *L) {
  static const luaL_Reg makers[] = {
      {"axis_angle", axis_angle}, {"exp", exponential}, {"from_matrix", from_matrix}, {0}};
  tb_define_class(L, &tb_quat_class);
  luaL_newlib(L, makers);
  lua_newtable(L);
  lua_pushcfunction(L, make);
  lua_setfield(L, -2, "__call");
  lua_setmetatable(L, -2);
  lua_setfield(L, -2, "quat");
}
