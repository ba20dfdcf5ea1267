/* The objects that scripts hold, and what the files of this folder share about them.
 *
 * Any call into Lua that allocates may run a script's finaliser, and so change a world. Hence a function reads all its
 * arguments first, then looks at the world, and pushes its results last. */
#ifndef LUA_HANDLES_H
#define LUA_HANDLES_H

#include <tumble/geometry_abi.h>

#include "core/state.h"
#include "lua/values.h"

extern const tb_class tb_world_class, tb_body_class, tb_shape_class, tb_force_class, tb_method_class, tb_code_class;

/* A plugin's record, copied so that the fields that an older plugin lacks are zero. */
typedef union {
  tb_integrator integrator;
  tb_engine engine;
  tb_force force;
  tb_shape shape;
  tb_joint joint;
  tb_solver solver;
  tb_contact contact;
  tb_geometry geometry;
  tb_nonsmooth nonsmooth;
} tb_code;

static inline const tb_code *tb_code_at(lua_State *L, int index) { return tb_check(L, index, &tb_code_class, NULL); }

/* The next three come from tb_new_instance. Their user values are the anchors of their arguments, and their code. */
enum { TB_ANCHORS = 1, TB_CODE };

typedef struct {
  tb_solid solid;
  const tb_shape *kind;
  double depth, pieces;
  lua_State *L; /* during `measure`, with the anchors on top of its stack */
  tb_value args[];
} tb_lua_shape;

typedef struct {
  tb_applied applied;
  tb_value args[];
} tb_lua_force;

typedef struct {
  tb_method method;
  tb_value options[];
} tb_lua_method;

/* What a script may do to a world just now. Each allows less than the one before. */
typedef enum {
  TB_MAY_STEP,
  TB_MAY_CHANGE, /* in an observer, a tick or a handler */
  TB_MAY_WATCH,  /* in a guard, which may read reactions too */
  TB_MAY_READ,   /* in a force, a potential or a method */
} tb_access;

/* Its user value is the library's table for it, tumble.Own. */
typedef struct {
  tb_world core;
  const tb_class *mark;
  tb_access access;
  bool stale;   /* the library has changes to hand over before the next step */
  bool ticking; /* it has ticks or guards */

  /* Of the step under way. */
  lua_State *L, *main;
  lua_Hook hook;
  bool raised; /* a script's error waits in the table's field `error` */
  bool hides_velocity, favored;
  struct tb_scripted_step *scripted;
  struct tb_trial *trial; /* while guards are searched */
} tb_lua_world;

/* Before a script reads `what`, which depends on velocities. */
static inline void tb_check_velocity(lua_State *L, const tb_lua_world *world, const char *what) {
  if (world->hides_velocity)
    tb_refuse(L, TB_CALL(what), "a force added with uses_velocity = false cannot read a velocity");
}

/* Its user value is its world. */
typedef struct {
  tb_lua_world *world;
  uint64_t serial;
  uint32_t hint;
} tb_lua_body;

/* NULL once it has been removed. */
static inline tb_body_record *tb_body_behind(tb_lua_body *body) {
  return tb_find_body(&body->world->core, body->serial, &body->hint);
}

static inline const tb_body_record *tb_check_body(lua_State *L, tb_lua_body *body) {
  const tb_body_record *record = tb_body_behind(body);
  if (!record) tb_refuse(L, NULL, "the body has been removed from its world");
  return record;
}

/* The world at index 1, if a script may do that much to it. `action` is for the error: "add a body". */
tb_lua_world *tb_check_world(lua_State *L, int arguments, tb_access need, const char *action);
void tb_check_access(lua_State *L, const tb_lua_world *world, tb_access need, const char *action);

/* Pushes a field of the table of the world at that index. */
int tb_push_own(lua_State *L, int world, const char *key);

/* Sets a field of the table of the world at index 1. What the core points to is stored by the call that hands it over,
 * since Ctrl-C can strike between any two lines of Lua. */
void tb_keep_own(lua_State *L, const char *key, int index);

/* Has the library hand over its changes to the world at index 1. */
void tb_refresh(lua_State *L, tb_lua_world *world);

/* Lets Lua's collector know of memory that it doesn't see. */
static inline void tb_account_for_bodies(lua_State *L, size_t count) { lua_gc(L, LUA_GCSTEP, (int)(count / 2 + 1)); }

/* The same handle each time, for the world at index 1. */
void tb_push_body(lua_State *L, uint64_t serial);

/* body_state.c: world:add, native.add_link, and the assignment of a body's state. */
int tb_add_method(lua_State *L);
int tb_add_link(lua_State *L);
int tb_assign_state(lua_State *L);

/* shape.c. Fills all but the placement, or refuses a shape that cannot touch. The ellipsoids last as long as the shape.
 * Only the first call for a shape allocates. */
void tb_to_collider(lua_State *L, int index, const tb_name *call, tb_collider *collider);

#endif
