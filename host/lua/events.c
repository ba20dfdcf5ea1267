/* What the library's guards.lua and events.lua need of the core: tries of a step, the search, and the log. */
#include "core/locate.h"
#include "core/step.h"
#include "core/trial.h"
#include "lua/module.h"
#include "lua/step.h"

double tb_step_to_event(tb_world *core, double length, bool within_step) {
  tb_lua_world *world = (tb_lua_world *)core;
  lua_State *L = world->L;
  tb_trial trial;
  tb_leave_core(L, world, TB_MAY_STEP, tb_begin_trial(core, &trial) ? TB_OK : TB_NO_MEMORY, NULL);
  tb_push_hook(L, "step_to_event");
  lua_pushvalue(L, 1);
  lua_getiuservalue(L, 1, 1);
  const double piece = tb_next_piece(core, length, within_step);
  lua_pushnumber(L, piece);
  lua_pushboolean(L, core->method.locate);
  lua_pushboolean(L, piece < length);
  lua_pushboolean(L, core->now.assigned);
  world->trial = &trial;
  world->access = TB_MAY_WATCH;
  const int status = lua_pcall(L, 6, 1, 0);
  world->access = TB_MAY_STEP;
  world->trial = NULL;
  if (status != LUA_OK) {
    tb_cancel_trial(core, &trial);
    if (core->method.scripted) tb_note_change(core); /* its memory may be that of a try */
    lua_error(L);
  }
  core->now.assigned = false;
  length = lua_tonumber(L, -1);
  lua_pop(L, 1);
  tb_enter_core(L, world);
  return length;
}

/* native.try_step(world, length), from hooks.step_to_event. */
static int try_step(lua_State *L) {
  tb_lua_world *world = tb_self(L, &tb_world_class, 1);
  const double length = luaL_checknumber(L, 2);
  luaL_argcheck(L, world->trial, 1, "no step is being tried");
  tb_rewind_trial(&world->core, world->trial);
  const tb_access before = tb_enter_core(L, world);
  tb_leave_core(L, world, before, length == 0 ? TB_OK : tb_advance(&world->core, length, 1), NULL);
  return 0;
}

/* native.renew_pace(world, length), after the first try. */
static int renew_pace(lua_State *L) {
  const tb_lua_world *world = tb_self(L, &tb_world_class, 1);
  luaL_argcheck(L, world->trial, 1, "no step is being tried");
  lua_pushnumber(L, tb_renew_pace(&world->core, world->trial, luaL_checknumber(L, 2)));
  return 1;
}

/* The arguments of native.locate. */
enum { LENGTH = 1, VALUES, NOISES, MEASURE };

typedef struct {
  tb_search search;
  lua_State *L;
} script_search;

static void read_guards(lua_State *L, int values, size_t count, tb_guard *guards) {
  for (size_t k = 0; k < count; k++) {
    lua_rawgeti(L, values, (lua_Integer)k + 1);
    lua_rawgeti(L, NOISES, (lua_Integer)k + 1);
    guards[k] = (tb_guard){.value = lua_tonumber(L, -2), .rate = NAN, .noise = lua_tonumber(L, -1)};
    lua_pop(L, 2);
  }
}

static int measure(tb_search *search, double length, tb_guard *guards) {
  lua_State *L = ((script_search *)search)->L;
  lua_pushvalue(L, MEASURE);
  lua_pushnumber(L, length);
  lua_call(L, 1, 1);
  read_guards(L, lua_gettop(L), search->count, guards);
  lua_pop(L, 1);
  return TB_OK;
}

/* native.locate(length, values, noises, measure): the length at which the first value has just turned negative. */
static int locate(lua_State *L) {
  const size_t count = lua_rawlen(L, VALUES);
  script_search own = {{count, lua_newuserdatauv(L, 3 * count * sizeof(tb_guard), 0), measure}, L};
  read_guards(L, VALUES, count, own.search.guards);
  tb_locate(&own.search, lua_tonumber(L, LENGTH));
  return tb_push_number(L, own.search.length);
}

/* native.log_event(world, serial), of a guard. */
static int log_event(lua_State *L) {
  tb_world *core = &tb_check_world(L, 1, TB_MAY_STEP, "step a world")->core;
  tb_event_log *log = &core->now.events;
  const tb_event event = {tb_time(core), TB_IMPACT, TB_OF_GUARD, (uint64_t)luaL_checkinteger(L, 2)};
  tb_check_status(L, tb_list_event(&log->list, event) ? TB_OK : TB_NO_MEMORY, NULL, "");
  tb_admit_events(log, log->list.count - 1);
  return 0;
}

static int push_event(lua_State *L, tb_event event) {
  static const char *const sources[] = {[TB_OF_JOINT] = "joint", [TB_OF_CONTACT] = "contact", [TB_OF_GUARD] = "guard"};
  static const char *const kinds[] = {
      [TB_IMPACT] = "impact",
      [TB_RELEASE] = "release",
      [TB_STICK] = "stick",
      [TB_SLIP] = "slip",
      [TB_SATURATE] = "saturate",
      [TB_UNSATURATE] = "unsaturate",
      [TB_GAINS_ENERGY] = "gains_energy",
      [TB_SIMULTANEOUS] = "simultaneous",
      [TB_INDETERMINATE] = "indeterminate",
  };
  lua_pushnumber(L, event.time);
  lua_pushstring(L, event.source == TB_OF_GUARD ? "when" : kinds[event.kind]);
  lua_pushstring(L, sources[event.source]);
  lua_pushinteger(L, (lua_Integer)event.serial);
  return 4;
}

static const tb_event_log *log_of(lua_State *L) {
  return &tb_check_world(L, 1, TB_MAY_READ, "read it")->core.now.events;
}

/* native.event_range(world): the numbers of the first and the last event that it shows, and whether those may yet be
 * taken back. */
static int event_range(lua_State *L) {
  const tb_event_log *log = log_of(L);
  const size_t shown = log->list.count < TB_KEPT_EVENTS ? log->list.count : TB_KEPT_EVENTS;
  lua_pushinteger(L, (lua_Integer)log->total - (lua_Integer)shown + 1);
  lua_pushinteger(L, (lua_Integer)log->total);
  lua_pushboolean(L, ((const tb_lua_world *)lua_touserdata(L, 1))->trial != NULL);
  return 3;
}

/* native.event(world, number) */
static int event(lua_State *L) {
  const tb_event_log *log = log_of(L);
  const uint64_t later = log->total - (uint64_t)luaL_checkinteger(L, 2);
  return later < log->list.count ? push_event(L, log->list.items[log->list.count - 1 - later]) : 0;
}

/* native.notice(world, number) */
static int notice(lua_State *L) {
  const tb_event_log *log = log_of(L);
  const size_t k = (size_t)luaL_checkinteger(L, 2) - 1;
  return k < sizeof log->notices / sizeof *log->notices && log->notices[k].serial ? push_event(L, log->notices[k]) : 0;
}

void tb_open_events(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"try_step", try_step},       {"renew_pace", renew_pace}, {"locate", locate}, {"log_event", log_event},
      {"event_range", event_range}, {"event", event},           {"notice", notice}, {0},
  };
  luaL_setfuncs(L, functions, 0);
}
