/* Runs a program, with no shell, so that nothing of it outlives its handle.
 *
 * A keeper stands between us and the program. It adopts every orphan, even one that made itself a daemon, and kills
 * them all when the program ends or when its line to us closes. The kernel closes that line however we die. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "module.h"

#define CLASS "tumble.process"

/* LINE is the socket to the keeper. */
enum { INPUT, OUTPUT, ERRORS, LINE, CHANNELS };

/* A helper, such as Python's resource tracker, ends by itself just after its parent. */
enum { GRACE_MILLISECONDS = 500 };

typedef struct {
  int error; /* that kept it from starting */
  int status;
  bool left_children;
} ending;

typedef struct {
  pid_t keeper;
  int ours[CHANNELS], theirs[CHANNELS];
  int commands[2]; /* a pipe that the program opens by its path. Both ends stay open here, so no write raises SIGPIPE */
  ending ending;
} process;

/* The keeper is a fork of a program with threads, so it allocates nothing and uses no streams. */

static int start(pid_t *program, char **words) {
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigdefault(&settings, &all);
  posix_spawnattr_setsigmask(&settings, &none);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  return posix_spawnp(program, words[0], NULL, &settings, words, environ);
}

static void watch(pid_t program, ending *end) {
  sigset_t deaths;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  struct pollfd events[] = {{LINE, POLLIN}, {signalfd(-1, &deaths, 0), POLLIN}};
  for (int patience = -1; poll(events, 2, patience) > 0 && !events[0].revents;) {
    struct signalfd_siginfo death;
    if (read(events[1].fd, &death, sizeof death) < 0) break;
    pid_t dead;
    for (int status; (dead = waitpid(-1, &status, WNOHANG)) > 0;)
      if (dead == program) {
        end->status = status;
        patience = GRACE_MILLISECONDS;
      }
    if (dead < 0) return;
  }
  end->left_children = true;
  kill(-program, SIGKILL);
}

/* Returns whether there were any. Their own children are ours next. */
static bool kill_children(void) {
  char list[4096] = "", *at = list;
  const int file = open("/proc/thread-self/children", O_RDONLY);
  bool any = false;
  if (read(file, list, sizeof list - 1) > 0)
    for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0 && *at == ' ';)
      if (kill(child, SIGKILL) == 0) any = waitpid(child, NULL, 0) == child;
  close(file);
  return any;
}

static _Noreturn void keep(int *channels, char **words) {
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);
  for (int k = 0; k < CHANNELS; k++) channels[k] = fcntl(channels[k], F_DUPFD, CHANNELS);
  for (int k = 0; k < CHANNELS; k++) dup3(channels[k], k, k == LINE ? O_CLOEXEC : 0);
  closefrom(CHANNELS);
  pid_t program;
  ending end = {.error = start(&program, words)};
  if (!end.error) watch(program, &end);
  while (kill_children()) continue;
  _exit(write(LINE, &end, sizeof end) < 0);
}

static void close_once(int *descriptor) {
  if (*descriptor >= 0) close(*descriptor);
  *descriptor = -1;
}

static int release(lua_State *L) {
  process *p = luaL_checkudata(L, 1, CLASS);
  for (int k = 0; k < CHANNELS; k++) {
    close_once(&p->ours[k]);
    close_once(&p->theirs[k]);
  }
  close_once(&p->commands[0]);
  close_once(&p->commands[1]);
  while (p->keeper > 0 && waitpid(p->keeper, NULL, 0) < 0 && errno == EINTR) continue;
  p->keeper = 0;
  return 0;
}

/* The input is a file in memory, so neither side waits for the other to read it. */
static bool connect_channels(process *p, const char *input, size_t size) {
  if ((p->theirs[INPUT] = memfd_create("input", MFD_CLOEXEC)) < 0) return false;
  for (ssize_t done = 0, more; (size_t)done < size; done += more)
    if ((more = pwrite(p->theirs[INPUT], input + done, size - (size_t)done, done)) < 0) return false;
  for (int k = OUTPUT, ends[2]; k < CHANNELS; k++) {
    if (k == LINE ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) : pipe2(ends, O_CLOEXEC)) return false;
    p->ours[k] = ends[0];
    p->theirs[k] = ends[1];
  }
  return true;
}

/* spawn(words, input) */
static int spawn(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const size_t count = lua_rawlen(L, 1);
  luaL_argcheck(L, count > 0, 1, "there is no program");
  char **words = lua_newuserdatauv(L, (count + 1) * sizeof(char *), 0);
  for (size_t k = 0; k < count; k++) {
    luaL_argcheck(L, lua_rawgeti(L, 1, (lua_Integer)k + 1) == LUA_TSTRING, 1, "each word must be a string");
    words[k] = (char *)lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  words[count] = NULL;

  process *p = lua_newuserdatauv(L, sizeof *p, 0);
  *p = (process){0, {-1, -1, -1, -1}, {-1, -1, -1, -1}, {-1, -1}, {.status = SIGKILL}};
  luaL_setmetatable(L, CLASS);
  if (lua_isfunction(L, 2)) {
    if (pipe2(p->commands, O_CLOEXEC | O_NONBLOCK) != 0) return luaL_fileresult(L, 0, NULL);
    lua_pushvalue(L, 2);
    lua_pushfstring(L, "/proc/%d/fd/%d", (int)getpid(), p->commands[0]);
    lua_call(L, 1, 1);
    lua_replace(L, 2);
  }
  size_t size;
  const char *input = luaL_checklstring(L, 2, &size);
  if (!connect_channels(p, input, size)) return luaL_fileresult(L, 0, NULL);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if ((p->keeper = fork()) == 0) keep(p->theirs, words);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (p->keeper < 0) return luaL_fileresult(L, 0, NULL);
  for (int k = 0; k < CHANNELS; k++) close_once(&p->theirs[k]);
  return 1;
}

/* process:write(text): what the pipe of commands had no room for. */
static int write_some(lua_State *L) {
  const process *p = luaL_checkudata(L, 1, CLASS);
  size_t size;
  const char *text = luaL_checklstring(L, 2, &size);
  const ssize_t result = write(p->commands[1], text, size);
  const size_t written = result > 0 ? (size_t)result : 0;
  lua_pushlstring(L, text + written, size - written);
  return 1;
}

/* process:read(seconds, writing). Ctrl-C cuts the wait short, so that Lua sees it, and so does room for commands. */
static int read_some(lua_State *L) {
  process *p = luaL_checkudata(L, 1, CLASS);
  const double seconds = fmin(luaL_checknumber(L, 2), 60);
  struct pollfd events[CHANNELS];
  for (int k = 0; k < CHANNELS; k++) events[k] = (struct pollfd){p->ours[k], POLLIN};
  if (lua_toboolean(L, 3)) events[INPUT] = (struct pollfd){p->commands[1], POLLOUT};
  const bool ended = p->ours[LINE] < 0;
  if (ended) events[INPUT].fd = -1;
  if (poll(events, CHANNELS, ended || seconds <= 0 ? 0 : (int)(seconds * 1000) + 1) == 0 && ended) return 0;
  for (int k = OUTPUT; k <= ERRORS; k++) {
    char text[1 << 16];
    const ssize_t length = events[k].revents ? read(p->ours[k], text, sizeof text) : 0;
    if (events[k].revents && length <= 0) close_once(&p->ours[k]);
    lua_pushlstring(L, text, length > 0 ? (size_t)length : 0);
  }
  if (events[LINE].revents && read(p->ours[LINE], &p->ending, sizeof p->ending) >= 0) close_once(&p->ours[LINE]);
  return 2;
}

/* process:fault() */
static int fault(lua_State *L) {
  const ending end = ((const process *)luaL_checkudata(L, 1, CLASS))->ending;
  if (end.error)
    lua_pushfstring(L, "could not be started: %s", strerror(end.error));
  else if (WIFSIGNALED(end.status))
    lua_pushfstring(L, "crashed with signal %d (%s)", WTERMSIG(end.status), strsignal(WTERMSIG(end.status)));
  else if (WEXITSTATUS(end.status))
    lua_pushfstring(L, "ended with status %d", WEXITSTATUS(end.status));
  else
    lua_pushstring(L, end.left_children ? "left other processes running, which were ended" : NULL);
  lua_pushboolean(L, !end.error);
  return 2;
}

MODULE(process) {
  static const luaL_Reg methods[] = {{"read", read_some},  {"write", write_some}, {"fault", fault},
                                     {"__close", release}, {"__gc", release},     {0}};
  define_class(L, CLASS, methods);
  lua_pushcfunction(L, spawn);
  return 1;
}
