/* Shapes: a plugin measures one when it is made, and is asked later for its surface, or for its ellipsoids. */
#include "core/memory.h"
#include "lua/module.h"
#include "lua/param_views.h"

/* A compound may use one part twice, so its surface can grow far faster than the script that builds it. */
static const double MOST_DEPTH = 4096, MOST_PIECES = 1e7, MOST_TRIANGLES = 3e7;
enum { MOST_ELLIPSOIDS = 1 << 20 };

static bool can_be_walked(const tb_lua_shape *shape) {
  return shape->depth <= MOST_DEPTH && shape->pieces <= MOST_PIECES;
}

static int surface(const tb_solid *solid, tb_sink *sink) {
  const tb_lua_shape *shape = (const tb_lua_shape *)solid;
  if (!can_be_walked(shape)) return TB_FAILED;
  return shape->kind->surface ? shape->kind->surface(solid, sink) : TB_OK;
}

typedef struct {
  tb_vec direction;
  double farthest;
} search;

static int reach_triangle(tb_sink *sink, const double a[3], const double b[3], const double c[3]) {
  search *found = sink->owner;
  const tb_vec reaches = tb_apply((tb_mat){tb_vec_of(a), tb_vec_of(b), tb_vec_of(c)}, found->direction);
  found->farthest = fmax(fmax(found->farthest, reaches.x), fmax(reaches.y, reaches.z));
  return TB_OK;
}

static double reach(const tb_solid *solid, const double direction[3]) {
  const tb_lua_shape *shape = (const tb_lua_shape *)solid;
  if (!can_be_walked(shape)) return INFINITY;
  if (shape->kind->reach) return shape->kind->reach(solid, direction);
  search found = {tb_vec_of(direction), tb_dot(tb_vec_of(direction), tb_vec_of(solid->center))};
  surface(solid, &(tb_sink){sizeof(tb_sink), reach_triangle, &found});
  return found.farthest;
}

static int ellipsoids(const tb_solid *solid, tb_sink *sink) {
  const tb_lua_shape *shape = (const tb_lua_shape *)solid;
  if (!can_be_walked(shape)) return TB_REFUSE(sink, "it has too many parts");
  if (!shape->kind->ellipsoids)
    return TB_REFUSE(sink, "the plugin of '%s' gives no ellipsoids for contact", shape->kind->name);
  return shape->kind->ellipsoids(solid, sink);
}

/* A Lua error must not unwind through a plugin, so what it asks of the host runs in a protected call. */

static int new_memory(lua_State *L) {
  void *memory = lua_newuserdatauv(L, (size_t)lua_tointeger(L, 2) + alignof(tb_row), 0);
  lua_rawsetp(L, 1, memory);
  lua_pushlightuserdata(L, memory);
  return 1;
}

static void *keep(tb_solid *solid, size_t bytes) {
  lua_State *L = ((tb_lua_shape *)solid)->L;
  if (!L || bytes > SIZE_MAX / 4) return NULL;
  lua_pushcfunction(L, new_memory);
  lua_pushvalue(L, -2);
  lua_pushinteger(L, (lua_Integer)bytes);
  char *memory = lua_pcall(L, 2, 1, 0) == LUA_OK ? lua_touserdata(L, -1) : NULL;
  lua_pop(L, 1);
  return memory ? memset(memory + -(uintptr_t)memory % alignof(tb_row), 0, bytes) : NULL;
}

static int write_warning(lua_State *L) {
  const tb_lua_shape *shape = lua_touserdata(L, 1);
  const char *text = lua_pushfstring(L, "%s: %s", shape->kind->name, lua_touserdata(L, 2));
  tb_warn_once(L, text, text);
  return 0;
}

static void warn(tb_solid *solid, const char *text) {
  lua_State *L = ((tb_lua_shape *)solid)->L;
  if (!L) return;
  lua_pushcfunction(L, write_warning);
  lua_pushlightuserdata(L, solid);
  lua_pushlightuserdata(L, (void *)text);
  if (lua_pcall(L, 2, 0, 0) != LUA_OK) lua_pop(L, 1);
}

static void check_measures(lua_State *L, const tb_solid *solid, const tb_name *call) {
  const tb_mat inertia = tb_mat_of(solid->inertia);
  const double tensor = tb_norm1(inertia.x) + tb_norm1(inertia.y) + tb_norm1(inertia.z);
  if (!isfinite(solid->mass + solid->volume + tb_norm1(tb_vec_of(solid->center)) + tensor))
    tb_refuse(L, call, "its mass, volume, centre or inertia is not finite");
  if (solid->mass <= 0) tb_refuse(L, call, "its mass must be positive, and comes to %f", solid->mass);
}

/* native.shape(code, fields) */
static int make(lua_State *L) {
  lua_settop(L, 2);
  const tb_shape *kind = &tb_code_at(L, 1)->shape;
  tb_reading reading = {0};
  tb_lua_shape *shape = tb_new_instance(L, &tb_shape_class, sizeof *shape, 2, kind->name, kind->params, &reading);

  char message[TB_MESSAGE] = "";
  shape->solid = (tb_solid){.size = sizeof(tb_solid),
                            .args = shape->args,
                            .surface = surface,
                            .reach = reach,
                            .keep = keep,
                            .warn = warn,
                            .message = message,
                            .ellipsoids = ellipsoids};
  shape->kind = kind;
  shape->depth = reading.depth + 1;
  shape->pieces = reading.pieces + 1;
  shape->L = L;
  const int status = kind->measure(&shape->solid);
  shape->L = NULL;
  shape->solid.message = NULL;
  tb_check_status(L, status, TB_CALL(kind->name), message);
  check_measures(L, &shape->solid, TB_CALL(kind->name));
  lua_pop(L, 1);
  return 1;
}

static const tb_lua_shape *self(lua_State *L, int arguments) { return tb_self(L, &tb_shape_class, arguments); }

static int get_kind(lua_State *L) {
  lua_pushstring(L, self(L, 0)->kind->name);
  return 1;
}
static int get_mass(lua_State *L) { return tb_push_number(L, self(L, 0)->solid.mass); }
static int get_volume(lua_State *L) { return tb_push_number(L, self(L, 0)->solid.volume); }
static int get_center(lua_State *L) { return tb_push_vec(L, tb_vec_of(self(L, 0)->solid.center)); }
static int get_inertia(lua_State *L) { return tb_push_mat(L, tb_mat_of(self(L, 0)->solid.inertia)); }
static int principal(lua_State *L) { return tb_push_principal(L, tb_mat_of(self(L, 0)->solid.inertia)); }

static tb_vec offset_of(lua_State *L, int index, const tb_solid *solid, const char *call) {
  return tb_sub(tb_to_vec(L, index, TB_ARG(call, "point"), TB_FLAT), tb_vec_of(solid->center));
}

static int inertia_about(lua_State *L) {
  const tb_solid *solid = &self(L, 1)->solid;
  return tb_push_mat(L,
                     tb_shift_inertia(tb_mat_of(solid->inertia), solid->mass, offset_of(L, 2, solid, "inertia_about")));
}

/* From the distance to the line, so that a point far along it costs no digits. */
static int moment(lua_State *L) {
  const tb_solid *solid = &self(L, 2)->solid;
  const tb_vec n = tb_to_direction(L, 2, TB_ARG("moment", "axis"));
  const tb_vec away = lua_isnil(L, 3) ? (tb_vec){0} : tb_cross(n, offset_of(L, 3, solid, "moment"));
  return tb_push_number(L, tb_dot(n, tb_apply(tb_mat_of(solid->inertia), n)) + solid->mass * tb_dot(away, away));
}

static int bounds(lua_State *L) {
  const tb_lua_shape *shape = self(L, 0);
  if (!can_be_walked(shape)) tb_refuse(L, TB_CALL("bounds"), "the shape has too many parts");
  for (int sign = -1; sign <= 1; sign += 2) {
    double corner[3];
    for (int k = 0; k < 3; k++) {
      double direction[3] = {0};
      direction[k] = sign;
      corner[k] = sign * reach(&shape->solid, direction);
    }
    tb_push_vec(L, tb_vec_of(corner));
  }
  return 2;
}

/* The surface is walked twice: to count it, and then to fill a list that needs no more memory. */
typedef struct {
  lua_State *L;
  lua_Integer count, room;
} corners;

static int take_triangle(tb_sink *sink, const double a[3], const double b[3], const double c[3]) {
  corners *list = sink->owner;
  if (list->count + 9 > list->room) return TB_FAILED;
  const double *const points[] = {a, b, c};
  for (int k = 0; k < 9 && list->L; k++) {
    lua_pushnumber(list->L, points[k / 3][k % 3]);
    lua_rawseti(list->L, -2, list->count + k + 1);
  }
  list->count += 9;
  return TB_OK;
}

static int triangles(lua_State *L) {
  const tb_solid *solid = &self(L, 0)->solid;
  corners list = {.room = (lua_Integer)(9 * MOST_TRIANGLES)};
  tb_sink sink = {sizeof sink, take_triangle, &list};
  tb_check_status(L, surface(solid, &sink), TB_CALL("triangles"), "the surface is too large, or its plugin failed");
  lua_createtable(L, (int)list.count, 0);
  list = (corners){L, 0, list.count};
  tb_check_status(L, surface(solid, &sink), TB_CALL("triangles"), "");
  return 1;
}

/* ---- Contact ---- */

typedef struct {
  tb_ellipsoid *all;
  size_t count, room;
} ellipsoid_list;

static int take_ellipsoid(tb_sink *sink, const tb_ellipsoid *e) {
  ellipsoid_list *list = sink->owner;
  const double *r = e->radii;
  const bool sound = (r[0] > 0 && r[1] > 0 && r[2] > 0) || (r[0] >= 0 && r[1] == r[0] && r[2] == 0);
  if (!sound || !isfinite(tb_norm1(tb_vec_of(e->center)) + tb_norm1(tb_vec_of(r))))
    return TB_REFUSE(sink, "its plugin gives what is no ellipsoid, disc or point");
  if (list->count == MOST_ELLIPSOIDS) return TB_REFUSE(sink, "it has more than %d points of contact", MOST_ELLIPSOIDS);
  if (!TB_RESERVE(list->all, list->room, list->count + 1)) return TB_NO_MEMORY;
  list->all[list->count++] = *e;
  return TB_OK;
}

static int push_discs_first(lua_State *L) {
  const ellipsoid_list *list = lua_touserdata(L, 1);
  tb_ellipsoid *next = lua_newuserdatauv(L, list->count * sizeof *next, 0);
  for (int discs = 1; discs >= 0; discs--)
    for (size_t k = 0; k < list->count; k++)
      if (tb_is_disc(&list->all[k]) == discs) *next++ = list->all[k];
  return 1;
}

/* Pushes a userdata that holds them all. */
static void collect_ellipsoids(lua_State *L, const tb_lua_shape *shape, const tb_name *call) {
  char message[TB_MESSAGE] = "";
  ellipsoid_list list = {0};
  int status = ellipsoids(&shape->solid, &(tb_sink){sizeof(tb_sink), NULL, &list, take_ellipsoid, message});
  lua_pushcfunction(L, push_discs_first);
  lua_pushlightuserdata(L, &list);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) status = TB_NO_MEMORY;
  free(list.all);
  if (status == TB_FAILED) tb_refuse(L, call, "the shape '%s' cannot touch anything: %s", shape->kind->name, message);
  tb_check_status(L, status, call, message);
  if (list.count == 0) tb_refuse(L, call, "the shape '%s' has no surface to touch with", shape->kind->name);
}

/* They are found when first asked for, and kept among the shape's anchors. */
void tb_to_collider(lua_State *L, int index, const tb_name *call, tb_collider *collider) {
  const tb_lua_shape *shape = tb_check(L, index, &tb_shape_class, call);
  lua_getiuservalue(L, index, TB_ANCHORS);
  if (lua_getfield(L, -1, "ellipsoids") == LUA_TNIL) {
    lua_pop(L, 1);
    collect_ellipsoids(L, shape, call);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "ellipsoids");
  }
  collider->name = shape->kind->name;
  collider->primitive = shape->kind->primitive <= TB_DISC_SHAPE ? shape->kind->primitive : TB_OTHER_SHAPE;
  collider->ellipsoids = lua_touserdata(L, -1);
  collider->count = lua_rawlen(L, -1) / sizeof(tb_ellipsoid);
  lua_pop(L, 2);
}

/* native.shape_ellipsoids(shape) */
static int list_ellipsoids(lua_State *L) {
  tb_collider collider;
  tb_to_collider(L, 1, TB_CALL("contact"), &collider);
  lua_createtable(L, (int)collider.count, 0);
  for (size_t k = 0; k < collider.count; k++) {
    lua_createtable(L, 0, 3);
    tb_set_vec(L, "center", tb_vec_of(collider.ellipsoids[k].center));
    tb_set_vec(L, "radii", tb_vec_of(collider.ellipsoids[k].radii));
    tb_push_mat(L, tb_mat_of(collider.ellipsoids[k].axes));
    lua_setfield(L, -2, "axes");
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
  return 1;
}

/* native.shape_fields(shape) */
static int fields(lua_State *L) {
  const tb_lua_shape *shape = self(L, 0);
  lua_getiuservalue(L, 1, TB_ANCHORS);
  tb_push_arguments(L, shape->kind->params, shape->args, 2);
  return 1;
}

const tb_class tb_shape_class = {
    .name = "shape",
    .metamethods = (const luaL_Reg[]){{"__tostring", tb_text_from_library}, {0}},
    .methods = (const luaL_Reg[]){{"inertia_about", inertia_about},
                                  {"moment", moment},
                                  {"principal", principal},
                                  {"bounds", bounds},
                                  {"triangles", triangles},
                                  {0}},
    .fields = (const tb_field[]){{"kind", get_kind},
                                 {"mass", get_mass},
                                 {"volume", get_volume},
                                 {"center", get_center},
                                 {"inertia", get_inertia},
                                 {0}},
    .value = true,
};

void tb_open_shape(lua_State *L) {
  tb_define_class(L, &tb_shape_class);
  luaL_setfuncs(
      L, (const luaL_Reg[]){{"shape", make}, {"shape_fields", fields}, {"shape_ellipsoids", list_ellipsoids}, {0}}, 0);
}
