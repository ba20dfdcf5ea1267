/* Copies of this process, which go on from where it stands. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "module.h"

static int start(lua_State *L) {
  fflush(NULL); /* or both processes would write what is buffered */
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return 0;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    /* It is for the parent to save what there is, and to end this process. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    lua_sethook(L, NULL, 0, 0);
  }
  lua_pushinteger(L, child);
  return 1;
}

/* No finalizer runs, since all that they would close is the parent's. */
static int finish(lua_State *L) {
  fflush(NULL);
  _exit(0);
}

static pid_t check_child(lua_State *L) {
  const lua_Integer child = luaL_checkinteger(L, 1);
  luaL_argcheck(L, child > 0 && child == (pid_t)child, 1, "no process");
  return (pid_t)child;
}

static int has_ended(lua_State *L) {
  lua_pushboolean(L, waitpid(check_child(L), NULL, WNOHANG) != 0);
  return 1;
}

static int stop(lua_State *L) {
  const pid_t child = check_child(L);
  if (waitpid(child, NULL, WNOHANG) == 0) {
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
  }
  return 0;
}

static int pause_briefly(lua_State *L) {
  nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  return 0;
}

MODULE(fork) {
  static const luaL_Reg functions[] = {{"start", start}, {"finish", finish},       {"has_ended", has_ended},
                                       {"stop", stop},   {"pause", pause_briefly}, {0}};
  luaL_newlib(L, functions);
  return 1;
}
