/* Laws of contact, and a contact's pairs in its world. The handle is the library's: see model/contacts.lua. */
#include "core/contacts.h"
#include "core/step.h"
#include "lua/module.h"
#include "lua/param_views.h"
#include "lua/step.h"

/* A tb_contact_law, from tb_new_instance. */
static const tb_class law_class = {.name = "law", .value = true};

/* native.contact_law(code, fields): the law, and the fields as it has read them. */
static int make_law(lua_State *L) {
  lua_settop(L, 2);
  const tb_contact *kind = &tb_code_at(L, 1)->contact;
  tb_contact_law *law = tb_new_instance(L, &law_class, sizeof *law, 2, kind->name, kind->params, &(tb_reading){0});
  law->kind = *kind;
  if (kind->coefficients) kind->coefficients(law->args, &law->restitution, &law->friction);
  if (!(law->restitution >= 0 && law->restitution <= 1 && law->friction >= 0 && law->friction < INFINITY))
    tb_refuse(L, TB_CALL(kind->name), "its restitution must come to between 0 and 1, and its friction to zero or more");
  tb_push_arguments(L, kind->params, law->args, 4);
  lua_remove(L, 4);
  return 2;
}

/* native.law_at(law, distance, normal, u): a compliant law's force and its potential, if it has one; or a rigid law's
 * restitution and friction. */
static int law_at(lua_State *L) {
  const tb_contact_law *law = tb_check(L, 1, &law_class, NULL);
  if (!law->kind.force) return tb_push_number(L, law->restitution) + tb_push_number(L, law->friction);
  const double distance = luaL_checknumber(L, 2);
  double normal[3], u[3], force[3] = {0};
  tb_store(normal, tb_to_direction(L, 3, TB_CALL("normal")));
  tb_store(u, tb_to_vec(L, 4, TB_CALL("u"), 0));
  law->kind.force(law->args, distance, normal, u, force);
  tb_push_list(L, force, 3);
  return law->kind.potential ? 1 + tb_push_number(L, law->kind.potential(law->args, distance)) : 1;
}

/* native.plane_vector(name, value, planar, is_direction) */
static int plane_vector(lua_State *L) {
  const tb_name *name = TB_KEY(NULL, luaL_checkstring(L, 1));
  const tb_vec given = tb_to_vec(L, 2, name, lua_toboolean(L, 3) ? TB_FLAT : 0);
  if (!lua_toboolean(L, 4)) return tb_push_vec(L, given);
  tb_push_vec(L, given);
  return tb_push_vec(L, tb_to_direction(L, -1, name));
}

/* ---- Adding ---- */

enum { WORLD = 1, STATE, LAW, GEOMETRY, ENDS, POINT, NORMAL };

/* Pushes the body and the shape of end number k, counted over all pairs, and says whether there is one. */
static bool push_end(lua_State *L, size_t k) {
  lua_rawgeti(L, ENDS, 2 * (lua_Integer)k + 1);
  return lua_rawgeti(L, ENDS, 2 * (lua_Integer)k + 2) == LUA_TUSERDATA;
}

static void place_collider(tb_collider *collider, const tb_body_record *body) {
  tb_store(collider->origin, body->pivoted ? body->pivot : body->center);
  tb_store_mat(collider->axes, tb_transpose(tb_matrix(body->frame)));
}

static void read_ends(lua_State *L, size_t k, const tb_name *call, tb_pairing *pairing, tb_pair_record *pair) {
  const tb_world *world = lua_touserdata(L, WORLD);
  for (size_t e = 0; e < 2; e++) {
    if (push_end(L, 2 * k + e)) {
      tb_collider *collider = e ? &pairing->b : &pairing->a;
      const tb_body_record *body = tb_check_body(L, tb_check(L, -2, &tb_body_class, call));
      tb_to_collider(L, -1, call, collider);
      place_collider(collider, body);
      pair->bodies[e] = body->serial;
      pair->places[e] = (uint32_t)(body - world->now.bodies);
    }
    lua_pop(L, 2);
  }
}

/* native.add_contact(world, state, law, geometry, ends, point, normal). `ends` has for each pair a's body and shape,
 * and then b's, or false twice. The table `state` gets the contact's `serial`, and keeps its `geometry` alive. */
static int add(lua_State *L) {
  tb_world *world = &tb_check_world(L, NORMAL - 1, TB_MAY_CHANGE, "add a contact")->core;
  const tb_contact_law *law = tb_check(L, LAW, &law_class, NULL);
  const tb_geometry *geometry = &tb_code_at(L, GEOMETRY)->geometry;
  const tb_name *call = TB_CALL(law->kind.name);
  const size_t count = lua_rawlen(L, ENDS) / 4;
  tb_pairing common = {.planar = world->planar, .compliant = law->kind.force != NULL, .message = world->message};
  tb_store(common.point, tb_to_vec(L, POINT, call, 0));
  tb_store(common.normal, tb_to_vec(L, NORMAL, call, 0));
  tb_store(common.gravity, world->gravity);

  /* All that allocates comes first. */
  for (size_t k = 0; k < 2 * count; k++) {
    if (push_end(L, k)) tb_to_collider(L, -1, call, &(tb_collider){0});
    lua_pop(L, 2);
  }
  tb_pair_record *pairs = lua_newuserdatauv(L, count * sizeof *pairs, 0);
  char *memory = lua_newuserdatauv(L, count * geometry->pair_bytes, 0);
  lua_setfield(L, STATE, "geometry");

  const uint64_t serial = ++world->last_contact_serial;
  for (size_t k = 0; k < count; k++) {
    tb_pairing pairing = common;
    tb_pair *made = (tb_pair *)(memory + k * geometry->pair_bytes);
    pairs[k] = (tb_pair_record){serial, .places[1] = TB_THE_WORLD, .geometry = made, .law = law};
    read_ends(L, k, call, &pairing, &pairs[k]);
    tb_check_status(L, geometry->pair(&pairing, made), call, world->message);
    pairs[k].modes = (uint32_t)(made->points + made->rim_count);
  }
  tb_check_status(L, tb_add_contact(world, pairs, count), call, world->message);
  lua_pushinteger(L, (lua_Integer)serial);
  lua_setfield(L, STATE, "serial");
  return 0;
}

/* ---- Calls that take a world and a contact's serial ---- */

static tb_world *world_at(lua_State *L, int arguments, tb_access need, const char *action) {
  return &tb_check_world(L, arguments, need, action)->core;
}

static uint64_t serial_at(lua_State *L) { return (uint64_t)luaL_checkinteger(L, 2); }

static int has(lua_State *L) {
  return tb_push_flag(L, tb_next_pair(world_at(L, 1, TB_MAY_READ, "read it"), serial_at(L), NULL) != NULL);
}

static int remove_contact(lua_State *L) {
  tb_remove_contact(world_at(L, 1, TB_MAY_CHANGE, "remove a contact"), serial_at(L));
  return 0;
}

/* native.set_contact_law(world, serial, law) */
static int set_law(lua_State *L) {
  tb_set_contact_law(world_at(L, 2, TB_MAY_CHANGE, "change it"), serial_at(L), tb_check(L, 3, &law_class, NULL));
  return 0;
}

static int distance(lua_State *L) {
  return tb_push_number(L, tb_contact_distance(world_at(L, 1, TB_MAY_READ, "read it"), serial_at(L)));
}

static int force(lua_State *L) {
  tb_lua_world *world = tb_check_world(L, 1, TB_MAY_WATCH, "read a contact's force");
  const uint64_t serial = serial_at(L);
  tb_refresh(L, world);
  tb_vec total;
  const tb_access access = tb_enter_core(L, world);
  tb_leave_core(L, world, access, tb_find_contact_force(&world->core, serial, &total), "force");
  return tb_push_vec(L, total);
}

static void push_point(lua_State *L, const tb_pair_record *pair, tb_vec origin, const tb_contact_point *point) {
  lua_createtable(L, 0, 5);
  tb_set_vec(L, "position", tb_add(origin, tb_vec_of(point->arm[0])));
  tb_set_vec(L, "normal", tb_vec_of(point->normal));
  tb_set_number(L, "distance", point->distance);
  for (size_t e = 0; e < 2 && pair->bodies[e]; e++) {
    tb_push_body(L, pair->bodies[e]);
    lua_setfield(L, -2, e ? "b" : "a");
  }
}

/* Pushing a point may run a finaliser that changes the world, so pairs are copied, and followed by their places. */
static int points(lua_State *L) {
  const tb_world *world = world_at(L, 1, TB_MAY_READ, "read it");
  const tb_contacts *list = &world->now.contacts;
  const uint64_t serial = serial_at(L);
  lua_newtable(L);
  lua_Integer count = 0;
  for (const tb_pair_record *next = tb_next_pair(world, serial, NULL); next;) {
    const size_t place = (size_t)(next - list->pairs);
    const tb_pair_record pair = *next;
    const tb_posed_pair posed = tb_pose_pair(world, &pair);
    for (size_t k = 0; k < pair.geometry->points; k++) {
      tb_contact_point point;
      if (!tb_touches_at(&posed, k, &point)) continue;
      push_point(L, &pair, tb_vec_of(posed.motions[0] + TB_MOTION_X), &point);
      lua_rawseti(L, -2, ++count);
    }
    next = place < list->count ? tb_next_pair(world, serial, list->pairs + place) : NULL;
  }
  return 1;
}

void tb_open_contact(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"contact_law", make_law},
      {"law_at", law_at},
      {"plane_vector", plane_vector},
      {"add_contact", add},
      {"has_contact", has},
      {"remove_contact", remove_contact},
      {"set_contact_law", set_law},
      {"contact_distance", distance},
      {"contact_points", points},
      {"contact_force", force},
      {0},
  };
  tb_define_class(L, &law_class);
  luaL_setfuncs(L, functions, 0);
}
