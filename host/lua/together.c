/* Steps the cases of a sweep side by side. */
#include "core/together.h"
#include "core/merge.h"
#include "lua/handles.h"
#include "lua/module.h"

static bool is_unscripted(const tb_lua_world *world) {
  return world->core.interrupted && world->access == TB_MAY_STEP && !world->stale && !world->ticking &&
         !tb_calls_scripts(&world->core);
}

/* native.unscripted(world): how many bodies it has, unless its steps call Lua. */
static int unscripted(lua_State *L) {
  tb_lua_world *world = tb_check_world(L, 0, TB_MAY_STEP, "step a world");
  tb_refresh(L, world);
  if (!is_unscripted(world)) return 0;
  return tb_push_integer(L, (lua_Integer)world->core.now.count);
}

/* native.step_together(worlds, dt, steps): by its place in the list, the steps that each has not taken, if any. */
static int step_together(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const double h = luaL_checknumber(L, 2);
  const int64_t steps = luaL_checkinteger(L, 3);
  const size_t count = lua_rawlen(L, 1);
  tb_member *members = lua_newuserdatauv(L, count * sizeof *members, 0);
  size_t ready = 0;
  /* Loading a plugin, as a later build may do, leaves a world with changes to hand over. It and the rest stay put. */
  for (; ready < count; ready++, lua_pop(L, 1)) {
    lua_rawgeti(L, 1, (lua_Integer)ready + 1);
    tb_lua_world *world = tb_check(L, -1, &tb_world_class, NULL);
    if (!is_unscripted(world)) break;
    world->hook = lua_gethook(world->main);
    members[ready] = (tb_member){&world->core, steps};
  }
  tb_step_together(members, ready, h, (int)lua_tointeger(L, lua_upvalueindex(1)));
  lua_newtable(L);
  for (size_t k = 0; k < count; k++) {
    const int64_t left = k < ready ? members[k].left : steps;
    if (left > 0) {
      lua_pushinteger(L, left);
      lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
  }
  return 1;
}

/* native.take_state(world, from): whether they were built alike. */
static int take_state(lua_State *L) {
  tb_lua_world *world = tb_check_world(L, 1, TB_MAY_STEP, "change a world");
  const tb_lua_world *from = tb_check(L, 2, &tb_world_class, NULL);
  tb_refresh(L, world);
  lua_pushboolean(L, false);
  tb_keep_own(L, "shown_events", lua_gettop(L));
  return tb_push_flag(L, is_unscripted(world) && tb_take_state(&world->core, &from->core));
}

void tb_open_together(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"unscripted", unscripted}, {"step_together", step_together}, {"take_state", take_state}, {0}};
  lua_getfield(L, -1, "threads");
  luaL_setfuncs(L, functions, 1);
}
