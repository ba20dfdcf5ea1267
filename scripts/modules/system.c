/* What the library needs from the operating system, and Lua lacks. */
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "module.h"

static int monotonic_clock(lua_State *L) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec * 1e-9);
  return 1;
}

static int list_paths(lua_State *L) {
  const glob_t *found = lua_touserdata(L, 1);
  lua_newtable(L);
  for (size_t k = 0; k < found->gl_pathc; k++) {
    lua_pushstring(L, found->gl_pathv[k]);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
  return 1;
}

/* system.glob(start, pattern). The start is a path as users name it, so its wildcards are escaped. */
static int match_paths(lua_State *L) {
  const char *start = luaL_checkstring(L, 1), *pattern = luaL_checkstring(L, 2);
  luaL_Buffer whole;
  for (luaL_buffinit(L, &whole); *start; start++) {
    if (strchr("[]*?\\", *start)) luaL_addchar(&whole, '\\');
    luaL_addchar(&whole, *start);
  }
  luaL_addstring(&whole, pattern);
  luaL_pushresult(&whole);
  glob_t found = {0};
  if (glob(lua_tostring(L, -1), 0, NULL, &found) == GLOB_NOSPACE) return luaL_error(L, "not enough memory");
  lua_pushcfunction(L, list_paths);
  lua_pushlightuserdata(L, &found);
  const int status = lua_pcall(L, 1, 1, 0);
  globfree(&found);
  return status == LUA_OK ? 1 : lua_error(L);
}

static int real_path(lua_State *L) {
  char path[PATH_MAX];
  if (!realpath(luaL_checkstring(L, 1), path)) return luaL_fileresult(L, 0, NULL);
  lua_pushstring(L, path);
  return 1;
}

static int describe_file(lua_State *L) {
  struct stat about;
  if (stat(luaL_checkstring(L, 1), &about) != 0) return luaL_fileresult(L, 0, NULL);
  lua_pushstring(L, S_ISREG(about.st_mode) ? "file" : S_ISDIR(about.st_mode) ? "folder" : "other");
  lua_pushinteger(L, about.st_size);
  return 2;
}

static int same_file(lua_State *L) {
  const char *one = luaL_checkstring(L, 1), *other = luaL_checkstring(L, 2);
  struct stat a, b;
  lua_pushboolean(L, stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino);
  return 1;
}

static int make_folder(lua_State *L) { return luaL_fileresult(L, mkdir(luaL_checkstring(L, 1), 0777) == 0, NULL); }

static int is_terminal(lua_State *L) {
  const luaL_Stream *stream = luaL_testudata(L, 1, LUA_FILEHANDLE);
  lua_pushboolean(L, stream && stream->closef && isatty(fileno(stream->f)));
  return 1;
}

MODULE(system) {
  static const luaL_Reg functions[] = {
      {"clock", monotonic_clock}, {"glob", match_paths},  {"realpath", real_path}, {"stat", describe_file},
      {"same_file", same_file},   {"mkdir", make_folder}, {"isatty", is_terminal}, {0},
  };
  luaL_newlib(L, functions);
  return 1;
}
