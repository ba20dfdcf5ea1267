/* A time limit, SIGTERM and SIGHUP, which act as Ctrl-C does in `lua`: they set a hook, which long calls into C poll,
 * and which raises an error at the next Lua instruction. */
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "module.h"

static lua_State *main_thread;
static struct sigaction displaced;
static volatile sig_atomic_t rang;

static void stop(lua_State *L, lua_Debug *frame) {
  lua_sethook(L, NULL, 0, 0);
  lua_pushliteral(L, "interrupted!"); /* with no place, which would most often be in the library */
  lua_error(L);
}

static void interrupt(lua_State *L) {
  lua_sethook(L, stop, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT, 1);
}

static lua_State *main_thread_of(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  return lua_tothread(L, -1);
}

/* ---- The time limit ---- */

static void ring(int number) {
  rang = 1;
  interrupt(main_thread);
}

static int set_alarm(lua_State *L) {
  const double seconds = luaL_checknumber(L, 1);
  luaL_argcheck(L, seconds > 0 && seconds <= 1e9, 1, "out of range");
  if (main_thread) return luaL_error(L, "max_seconds is set already, by a study that is still running");
  main_thread = main_thread_of(L);
  rang = 0;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ring, .sa_flags = SA_RESTART}, &displaced);
  const long long microseconds = (long long)(seconds * 1e6) + 1; /* a timer of 0 would never ring */
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {microseconds / 1000000, microseconds % 1000000}}, NULL);
  return 0;
}

static int clear_alarm(lua_State *L) {
  if (main_thread) {
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &displaced, NULL);
    if (lua_gethook(main_thread) == stop) lua_sethook(main_thread, NULL, 0, 0);
    main_thread = NULL;
  }
  lua_pushboolean(L, rang);
  return 1;
}

/* ---- Termination ---- */

/* One request may come as several signals: `timeout` sends one to the process, and one to its group. */
enum { SAME_REQUEST_SECONDS = 2 };

static lua_State *volatile to_interrupt;
static volatile time_t requested;

static void terminate(int number) {
  const time_t now = time(NULL);
  if (!requested) {
    requested = now;
    if (to_interrupt) interrupt(to_interrupt);
  } else if (now - requested > SAME_REQUEST_SECONDS) {
    signal(number, SIG_DFL);
    raise(number);
  }
}

/* From now on the first request to end interrupts Lua, and a later one ends the program. `nohup` still holds. */
static int catch_termination(lua_State *L) {
  to_interrupt = main_thread_of(L);
  const int numbers[] = {SIGTERM, SIGHUP};
  for (size_t k = 0; k < 2; k++) {
    struct sigaction before;
    sigaction(numbers[k], NULL, &before);
    if (before.sa_handler != SIG_IGN)
      sigaction(numbers[k], &(struct sigaction){.sa_handler = terminate, .sa_flags = SA_RESTART}, NULL);
  }
  return 0;
}

/* For a program that has only its results left to save: the first request no longer interrupts it. */
static int finish_first(lua_State *L) {
  to_interrupt = NULL;
  return 0;
}

MODULE(alarm) {
  static const luaL_Reg functions[] = {{"set", set_alarm},
                                       {"clear", clear_alarm},
                                       {"catch_termination", catch_termination},
                                       {"finish_first", finish_first},
                                       {0}};
  luaL_newlib(L, functions);
  return 1;
}
