/* The library's modules in C, which know nothing of physics. NAME.c is `require "tumble.modules.NAME"`. */
#ifndef MODULES_MODULE_H
#define MODULES_MODULE_H

#include <lauxlib.h>

/* Begins the definition of the function that `require` calls. */
#define MODULE(name) __attribute__((visibility("default"))) int luaopen_tumble_modules_##name(lua_State *L)

/* Pushes a new metatable, which is also where its objects find their methods. */
static inline void define_class(lua_State *L, const char *name, const luaL_Reg *methods) {
  luaL_newmetatable(L, name);
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
}

#endif
