/* The prompt's line editor, through libedit. */
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "module.h"

#define EDITOR "tumble.editor"

enum { HISTORY_ENTRIES = 1000 };
enum { SELF = 1, PROMPT, COMPLETE }; /* the arguments of `read` */

typedef struct {
  EditLine *line;
  History *history;
  locale_t utf8; /* in force only inside libedit, which drops what the locale cannot spell */
  lua_State *L;  /* during `read` */
} editor;

static volatile sig_atomic_t cancelled;

static void cancel(int signal) { cancelled = 1; }

static editor *editor_of(EditLine *line) {
  void *self = NULL;
  el_get(line, EL_CLIENTDATA, &self);
  return self;
}

static const char *prompt_of(EditLine *line) { return lua_tostring(editor_of(line)->L, PROMPT); }

static int call_completer(lua_State *L) {
  const LineInfo *info = lua_touserdata(L, 2);
  lua_settop(L, 1);
  lua_pushlstring(L, info->buffer, (size_t)(info->cursor - info->buffer));
  lua_call(L, 1, 2);
  return 2;
}

/* The call is protected, since an error must not jump across libedit's frames. */
static unsigned char complete(EditLine *line, int key) {
  lua_State *L = editor_of(line)->L;
  const int top = lua_gettop(L);
  unsigned char outcome = CC_ERROR;
  lua_pushcfunction(L, call_completer);
  lua_pushvalue(L, COMPLETE);
  lua_pushlightuserdata(L, (void *)el_line(line));
  if (lua_pcall(L, 2, 2, 0) == LUA_OK) {
    if (lua_type(L, -2) == LUA_TSTRING && el_insertstr(line, lua_tostring(L, -2)) == 0) outcome = CC_REFRESH;
    if (lua_type(L, -1) == LUA_TSTRING) {
      printf("\n%s\n", lua_tostring(L, -1));
      outcome = CC_REDISPLAY;
    }
  }
  lua_settop(L, top);
  return outcome;
}

static int editor_read(lua_State *L) {
  editor *self = luaL_checkudata(L, SELF, EDITOR);
  luaL_checkstring(L, PROMPT);
  luaL_checktype(L, COMPLETE, LUA_TFUNCTION);
  luaL_argcheck(L, self->line, SELF, "closed");
  self->L = L;

  /* Without SA_RESTART, Ctrl-C ends the wait for a key. */
  struct sigaction waiting = {.sa_handler = cancel}, running;
  cancelled = 0;
  sigaction(SIGINT, &waiting, &running);
  locale_t locale = uselocale(self->utf8);
  int count = 0;
  const char *text = el_gets(self->line, &count);
  uselocale(locale);
  sigaction(SIGINT, &running, NULL);

  if (cancelled) {
    lua_pushboolean(L, false);
    return 1;
  }
  if (!text) {
    lua_pushnil(L);
    return 1;
  }
  const size_t length = strlen(text);
  lua_pushlstring(L, text, length - (length > 0 && text[length - 1] == '\n'));
  return 1;
}

/* The methods of the history differ only in their operation, which is the upvalue. */
static int editor_history(lua_State *L) {
  editor *self = luaL_checkudata(L, SELF, EDITOR);
  const char *text = luaL_checkstring(L, 2);
  luaL_argcheck(L, self->history, SELF, "closed");
  HistEvent event;
  locale_t locale = uselocale(self->utf8);
  const bool done = history(self->history, &event, (int)lua_tointeger(L, lua_upvalueindex(1)), text) >= 0;
  uselocale(locale);
  lua_pushboolean(L, done);
  return 1;
}

static int editor_close(lua_State *L) {
  editor *self = luaL_checkudata(L, SELF, EDITOR);
  if (self->line) el_end(self->line);
  if (self->history) history_end(self->history);
  if (self->utf8) freelocale(self->utf8);
  *self = (editor){0};
  return 0;
}

static void configure(editor *self) {
  HistEvent event;
  history(self->history, &event, H_SETSIZE, HISTORY_ENTRIES);
  history(self->history, &event, H_SETUNIQUE, 1);
  el_set(self->line, EL_CLIENTDATA, self);
  el_set(self->line, EL_PROMPT, prompt_of);
  el_set(self->line, EL_EDITOR, "emacs");
  el_set(self->line, EL_SIGNAL, 1);
  el_set(self->line, EL_HIST, history, self->history);
  el_set(self->line, EL_ADDFN, "complete", "complete a name", complete);
  static const char *const keys[][2] = {
      {"^I", "complete"},           {"^R", "em-inc-search-prev"}, {"^W", "ed-delete-prev-word"},
      {"\\e[1~", "ed-move-to-beg"}, {"\\e[4~", "ed-move-to-end"}, {"\\e[3~", "ed-delete-next-char"},
      {"\\e[1;5D", "ed-prev-word"}, {"\\e[1;5C", "em-next-word"},
  };
  for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) el_set(self->line, EL_BIND, keys[k][0], keys[k][1], NULL);
  el_source(self->line, NULL);
}

static int new_editor(lua_State *L) {
  editor *self = lua_newuserdatauv(L, sizeof(editor), 0);
  *self = (editor){0};
  luaL_setmetatable(L, EDITOR);
  self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  locale_t locale = uselocale(self->utf8);
  self->history = history_init();
  self->line = el_init("tumble", stdin, stdout, stderr);
  if (self->history && self->line) configure(self);
  uselocale(locale);
  return self->history && self->line ? 1 : luaL_error(L, "not enough memory");
}

MODULE(editor) {
  static const luaL_Reg methods[] = {{"read", editor_read}, {"__gc", editor_close}, {"__close", editor_close}, {0}};
  static const struct {
    const char *name;
    int operation;
  } operations[] = {{"remember", H_ENTER}, {"load", H_LOAD}, {"save", H_SAVE}};
  define_class(L, EDITOR, methods);
  for (size_t k = 0; k < sizeof operations / sizeof *operations; k++) {
    lua_pushinteger(L, operations[k].operation);
    lua_pushcclosure(L, editor_history, 1);
    lua_setfield(L, -2, operations[k].name);
  }
  lua_pushcfunction(L, new_editor);
  return 1;
}
