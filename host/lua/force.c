/* A plugin's force with its arguments. The library keeps each world's list of them, and hands it over whole. */
#include "core/memory.h"
#include "lua/module.h"
#include "lua/param_views.h"
#include "lua/step.h"

/* native.force(code, fields) */
static int make(lua_State *L) {
  lua_settop(L, 2);
  const tb_force *law = &tb_code_at(L, 1)->force;
  tb_reading reading = {0};
  tb_lua_force *force = tb_new_instance(L, &tb_force_class, sizeof *force, 2, law->name, law->params, &reading);
  char message[TB_MESSAGE] = "";
  if (law->check) tb_check_status(L, law->check(force->args, message), TB_CALL(law->name), message);
  if (reading.ends == 0 && !(law->flags & TB_EVERY_BODY)) tb_refuse(L, TB_CALL(law->name), "give it a body to act on");
  force->applied = (tb_applied){law, force->args, reading.ends};
  memcpy(force->applied.serials, reading.serials, sizeof reading.serials);
  lua_pop(L, 1);
  return 1;
}

/* native.about_force(value): its name, its code and its bodies, or nothing for any other value. */
static int about(lua_State *L) {
  const tb_lua_force *force = tb_test(L, 1, &tb_force_class);
  if (!force) return 0;
  lua_getiuservalue(L, 1, TB_ANCHORS);
  const int anchors = lua_gettop(L);
  lua_pushstring(L, force->applied.law->name);
  lua_getiuservalue(L, 1, TB_CODE);
  for (size_t e = 0; e < force->applied.ends; e++) lua_rawgeti(L, anchors, (lua_Integer)e + 1);
  return lua_gettop(L) - anchors;
}

/* native.force_fields(force) */
static int fields(lua_State *L) {
  const tb_lua_force *force = tb_self(L, &tb_force_class, 0);
  lua_getiuservalue(L, 1, TB_ANCHORS);
  tb_push_arguments(L, force->applied.law->params, force->args, 2);
  return 1;
}

/* native.set_forces(world, forces, scripted, scripts_use_velocity). The list must not change afterward. */
static int set_forces(lua_State *L) {
  tb_world *core = &tb_check_world(L, 3, TB_MAY_CHANGE, "change the forces")->core;
  const size_t count = lua_rawlen(L, 2);
  tb_applied *forces = TB_NEW(tb_applied, count);
  if (!forces) tb_check_status(L, TB_NO_MEMORY, NULL, "");
  for (size_t k = 0; k < count; k++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, (lua_Integer)k + 1);
    forces[k] = ((const tb_lua_force *)lua_touserdata(L, -1))->applied;
  }
  tb_set_forces(core, forces, count);
  core->script_forces = lua_toboolean(L, 3) ? tb_run_script_forces : NULL;
  core->scripts_use_velocity = lua_isnil(L, 4) || lua_toboolean(L, 4);
  tb_keep_own(L, "applied", 2);
  return 0;
}

const tb_class tb_force_class = {
    .name = "force",
    .metamethods = (const luaL_Reg[]){{"__tostring", tb_text_from_library}, {0}},
    .value = true,
};

void tb_open_force(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"force", make}, {"about_force", about}, {"force_fields", fields}, {"set_forces", set_forces}, {0}};
  tb_define_class(L, &tb_force_class);
  luaL_setfuncs(L, functions, 0);
}
