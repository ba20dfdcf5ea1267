#include "lua/errors.h"

#include <stdlib.h>
#include <string.h>
#include <tumble/plugin.h>

#include "lua/module.h"

/* Keys of the registry. */
static const char hooks, last_error, last_status;

/* What lua.c raises on Ctrl-C, so that the module sees the same under either program. */
static const char interrupted[] = "interrupted!";

int tb_push_hook(lua_State *L, const char *name) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &hooks);
  const int type = lua_getfield(L, -1, name);
  lua_remove(L, -2);
  return type;
}

static void push_place(lua_State *L) {
  tb_push_hook(L, "library");
  const char *library = lua_tostring(L, -1);
  lua_Debug frame;
  for (int level = 0; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline <= 0 || (library && strncmp(frame.source, library, strlen(library)) == 0)) continue;
    lua_pop(L, 1);
    lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
    return;
  }
  lua_pop(L, 1);
  lua_pushliteral(L, "");
}

static void push_name(lua_State *L, const tb_name *name) {
  if (name->within) push_name(L, name->within);
  const char *joint = !name->within ? "" : name->within->call ? " " : ".";
  if (name->key)
    lua_pushfstring(L, "%s%s%s", joint, name->key, name->call ? ":" : "");
  else
    lua_pushfstring(L, "[%I]", name->index);
  if (name->within) lua_concat(L, 2);
}

void tb_raise(lua_State *L, int status, const tb_name *name, const char *format, ...) {
  push_place(L);
  if (name) push_name(L, name), lua_pushliteral(L, " ");
  va_list values;
  va_start(values, format);
  lua_pushvfstring(L, format, values);
  va_end(values);
  lua_concat(L, name ? 4 : 2);
  lua_pushvalue(L, -1), lua_rawsetp(L, LUA_REGISTRYINDEX, &last_error);
  lua_pushinteger(L, status), lua_rawsetp(L, LUA_REGISTRYINDEX, &last_status);
  lua_error(L);
  abort();
}

const char *tb_show(lua_State *L, int index) {
  const bool absent = lua_isnone(L, index);
  index = lua_absindex(L, index);
  tb_push_hook(L, "show");
  absent ? lua_pushnil(L) : lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  return lua_tostring(L, -1);
}

void tb_must_be(lua_State *L, int index, const tb_name *name, const char *what) {
  tb_refuse(L, name, "must be %s, got %s", what, tb_show(L, index));
}

void tb_unknown(lua_State *L, int index, const tb_name *name, const char *what) {
  index = lua_absindex(L, index);
  tb_push_hook(L, "unknown");
  lua_pushstring(L, what), lua_pushvalue(L, index), lua_pushvalue(L, -4);
  lua_call(L, 3, 1);
  tb_refuse(L, name, name && !name->call ? "has an %s" : "%s", lua_tostring(L, -1));
}

void tb_no_more(lua_State *L, const char *call, int arguments) {
  for (int index = arguments + 2; index <= lua_gettop(L); index++)
    if (!lua_isnil(L, index)) tb_refuse(L, TB_CALL(call), "takes no argument %d, got %s", index - 1, tb_show(L, index));
}

void tb_check_status(lua_State *L, int status, const tb_name *name, const char *message) {
  if (status == TB_OK) return;
  if (status == TB_INTERRUPTED) tb_raise(L, status, NULL, interrupted);
  if (status == TB_NO_MEMORY) message = "not enough memory";
  tb_raise(L, status, name, "%s", *message ? message : "the plugin failed, and gave no reason");
}

void tb_warn_once(lua_State *L, const char *key, const char *text) {
  tb_push_hook(L, "warn_once");
  lua_pushstring(L, key), lua_pushstring(L, text);
  lua_call(L, 2, 0);
}

static int raise_error(lua_State *L) { tb_refuse(L, NULL, "%s", luaL_checkstring(L, 1)); }

static int failure(lua_State *L) {
  if (lua_type(L, 1) != LUA_TSTRING) return lua_pushnil(L), 1;
  size_t length;
  const char *text = lua_tolstring(L, 1, &length);
  if (length >= strlen(interrupted) && strcmp(text + length - strlen(interrupted), interrupted) == 0)
    return lua_pushliteral(L, "interrupted"), 1;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &last_error), lua_rawgetp(L, LUA_REGISTRYINDEX, &last_status);
  const lua_Integer status = lua_rawequal(L, 1, -2) ? lua_tointeger(L, -1) : TB_FAILED;
  lua_pushstring(L, status == TB_DIVERGED ? "diverged" : status == TB_UNSUPPORTED ? "unsupported" : NULL);
  return 1;
}

static int call_through(lua_State *L) {
  const int arguments = (int)lua_tointeger(L, lua_upvalueindex(3));
  if (arguments > 0) tb_no_more(L, lua_tostring(L, lua_upvalueindex(2)), arguments);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static int make_public(lua_State *L) {
  lua_settop(L, 3);
  lua_pushcclosure(L, call_through, 3);
  return 1;
}

void tb_open_errors(lua_State *L) {
  static const luaL_Reg functions[] = {{"raise", raise_error}, {"failure", failure}, {"public", make_public}, {0}};
  luaL_setfuncs(L, functions, 0);
  luaL_getsubtable(L, -1, "hooks");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &hooks);
}
