/* What a safe save needs and Lua's io library lacks: a temporary file in a given folder, fsync, and the chance to
 * remove that file when a pipe closes. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "module.h"

static int close_stream(lua_State *L) {
  const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  return luaL_fileresult(L, fclose(stream->f) == 0, NULL);
}

/* Those of the file that is replaced, or else those that any new file gets. */
static mode_t permissions(const char *target) {
  struct stat old;
  if (stat(target, &old) == 0) return old.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

static int open_beside(lua_State *L) {
  const char *target = luaL_checkstring(L, 1);
  /* A rename would replace a read-only file too. */
  if (access(target, W_OK) != 0 && errno != ENOENT) return luaL_fileresult(L, 0, NULL);

  static const char pattern[] = ".tumble-XXXXXX";
  const char *slash = strrchr(target, '/');
  const size_t folder = slash ? (size_t)(slash - target) + 1 : 0;
  char *path = lua_newuserdatauv(L, folder + sizeof pattern, 0);
  memcpy(path, target, folder);
  memcpy(path + folder, pattern, sizeof pattern);

  luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
  stream->closef = NULL;
  luaL_setmetatable(L, LUA_FILEHANDLE);
  const int descriptor = mkostemp(path, O_CLOEXEC);
  if (descriptor < 0) return luaL_fileresult(L, 0, NULL);
  (void)fchmod(descriptor, permissions(target)); /* FAT has no permissions, and a save there is still good */
  stream->f = fdopen(descriptor, "wb");
  if (!stream->f) {
    close(descriptor);
    unlink(path);
    return luaL_error(L, "not enough memory");
  }
  stream->closef = close_stream;
  lua_pushstring(L, path);
  return 2;
}

static int sync_file(lua_State *L) {
  const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  luaL_argcheck(L, stream->closef, 1, "the file is closed");
  return luaL_fileresult(L, fflush(stream->f) == 0 && fsync(fileno(stream->f)) == 0, NULL);
}

static int outlive_pipes(lua_State *L) { return luaL_fileresult(L, signal(SIGPIPE, SIG_IGN) != SIG_ERR, NULL); }

MODULE(files) {
  static const luaL_Reg functions[] = {
      {"open_beside", open_beside}, {"sync", sync_file}, {"outlive_pipes", outlive_pipes}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
