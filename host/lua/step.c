/* world:step, the calls back into Lua while it runs, and the clock. */
#include "lua/step.h"
#include "core/step.h"
#include "lua/handles.h"
#include "lua/module.h"

static const double MOST_STEPS = 1e12;

/* On Ctrl-C both main.c and lua.c set a hook of this kind on the main thread. */
bool tb_was_interrupted(const tb_world *core) {
  const tb_lua_world *world = (const tb_lua_world *)core;
  return lua_gethook(world->main) != world->hook && lua_gethookcount(world->main) == 1;
}

/* While scripts take part in a step, the registry has the world's table under the world's address. */
int tb_call_in_step(tb_lua_world *world, int arguments) {
  lua_State *L = world->L;
  if (lua_pcall(L, arguments, 0, 0) == LUA_OK) return TB_OK;
  lua_rawgetp(L, LUA_REGISTRYINDEX, world);
  lua_insert(L, -2);
  if (world->raised)
    lua_pop(L, 1); /* the first error stands */
  else
    lua_setfield(L, -2, "error");
  lua_pop(L, 1);
  world->raised = true;
  return TB_FAILED;
}

int tb_run_script_forces(tb_world *core, double t) {
  tb_lua_world *world = (tb_lua_world *)core;
  lua_rawgetp(world->L, LUA_REGISTRYINDEX, world);
  lua_getfield(world->L, -1, "apply");
  lua_pushnumber(world->L, t);
  const int status = tb_call_in_step(world, 1);
  lua_pop(world->L, 1);
  world->hides_velocity = false;
  return status;
}

static noreturn void report(lua_State *L, tb_lua_world *world, int status, const char *call) {
  if (world->core.method.scripted && !call) tb_note_change(&world->core); /* its memory may be half written */
  if (world->raised) {
    tb_push_own(L, 1, "error");
    lua_error(L);
  }
  if (status == TB_INTERRUPTED) lua_sethook(world->main, NULL, 0, 0);
  const double time = tb_time(&world->core);
  tb_failure failure = {.status = status, .text = lua_pushstring(L, world->core.message), .time = &time};
  if (world->core.culprit && (status == TB_FAILED || status == TB_DIVERGED || status == TB_EXHAUSTED)) {
    tb_push_hook(L, world->core.culprit_source == TB_OF_CONTACT ? "name_contact" : "name_joint");
    lua_pushvalue(L, 1);
    lua_pushinteger(L, (lua_Integer)world->core.culprit);
    lua_call(L, 2, 1);
    failure.culprit = lua_tostring(L, -1);
  }
  if (!call) {
    tb_push_own(L, 1, "method");
    lua_getfield(L, -1, "label");
    tb_push_numbers(L, ", in the step from time ", &time, 1, "");
    lua_concat(L, 2);
    call = lua_tostring(L, -1);
  }
  tb_raise(L, TB_CALL(call), failure);
}

inline tb_access tb_enter_core(lua_State *L, tb_lua_world *world) {
  const tb_world *core = &world->core;
  if (tb_calls_scripts(core)) {
    lua_getiuservalue(L, 1, 1);
    tb_set_flag(L, "error", false); /* so that storing an error needs no memory */
    if (core->now.memory_owner != core->method.integrator) tb_set_flag(L, "memory", false);
    lua_rawsetp(L, LUA_REGISTRYINDEX, world);
  }
  const tb_access before = world->access;
  world->L = L;
  world->hook = lua_gethook(world->main);
  world->raised = false;
  world->access = TB_MAY_READ;
  world->core.culprit = 0;
  world->core.culprit_source = TB_OF_JOINT;
  return before;
}

inline void tb_leave_core(lua_State *L, tb_lua_world *world, tb_access before, int status, const char *call) {
  world->access = before;
  if (tb_calls_scripts(&world->core)) {
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, world);
  }
  if (status != TB_OK) report(L, world, status, call);
}

/* Between the pieces of a step, scripts find the world as they do between steps. */
static tb_agenda run_due(tb_world *core, bool within_step) {
  tb_lua_world *world = (tb_lua_world *)core;
  lua_State *L = world->L;
  tb_leave_core(L, world, TB_MAY_STEP, TB_OK, NULL);
  tb_push_hook(L, "run_due");
  lua_pushvalue(L, 1);
  lua_getiuservalue(L, 1, 1);
  lua_pushnumber(L, tb_time(core));
  lua_pushboolean(L, within_step);
  lua_call(L, 4, 3);
  const tb_agenda next = {lua_tonumber(L, -3), lua_tonumber(L, -2), lua_toboolean(L, -1)};
  lua_pop(L, 3);
  tb_refresh(L, world);
  tb_enter_core(L, world);
  return next;
}

static const tb_scripts scripts = {run_due, tb_step_to_event};

static __attribute__((noinline)) int check_and_step(lua_State *L, tb_lua_world *world) {
  const bool single = lua_gettop(L) < 3 || lua_isnil(L, 3);
  if (!world) world = tb_self(L, &tb_world_class, 2);
  tb_check_access(L, world, TB_MAY_STEP, "step a world");
  const double h = tb_to_number(L, 2, TB_ARG("step", "dt"));
  if (h == 0) tb_refuse(L, TB_ARG("step", "dt"), "must not be zero");
  const double steps = single ? 1 : tb_to_number(L, 3, TB_ARG("step", "n"));
  if (steps < 0 || steps > MOST_STEPS || steps != (double)(int64_t)steps)
    tb_must_be(L, 3, TB_ARG("step", "n"), "a whole number of steps from 0 to 10^12");
  if (world->stale) tb_refresh(L, world);
  if (world->ticking && steps > 0) {
    tb_push_hook(L, "begin_steps");
    lua_getiuservalue(L, 1, 1);
    lua_pushnumber(L, h);
    lua_pushnumber(L, steps);
    lua_call(L, 3, 0);
  }
  int64_t left = (int64_t)steps;
  tb_enter_core(L, world);
  const int status = left == 0 ? tb_settle_world(&world->core)
                               : tb_step_world(&world->core, h, &left, world->ticking ? &scripts : NULL);
  tb_leave_core(L, world, TB_MAY_STEP, status, NULL);
  return 0;
}

/* A loop in Lua may call this for every step, so the usual call asks Lua as little as it can, and knows a world by its
 * mark. Any other goes the long way. */
int tb_step_method(lua_State *L) {
  tb_lua_world *world = lua_touserdata(L, 1);
  if (!world || lua_rawlen(L, 1) != sizeof *world || world->mark != &tb_world_class) return check_and_step(L, NULL);
  const bool ready =
      world->access == TB_MAY_STEP && !world->stale && !world->ticking && world->core.packed && world->core.repeatable;
  if (!ready || lua_gettop(L) != 2 || lua_type(L, 2) != LUA_TNUMBER || lua_tonumber(L, 2) != world->core.now.clock.h)
    return check_and_step(L, world);
  if (TB_RARELY(!world->favored)) {
    world->favored = true;
    tb_push_hook(L, "speed_up_step");
    lua_pushvalue(L, 1);
    lua_call(L, 1, 0);
    return check_and_step(L, world);
  }
  world->hook = lua_gethook(world->main);
  const int status = tb_step_again(&world->core);
  if (status == TB_OK) return 0;
  world->raised = false;
  report(L, world, status, NULL);
}

/* native.epoch(world): its time, and what rounding that to a double drops. */
static int epoch(lua_State *L) {
  const tb_clock now = tb_clock_now(tb_check_world(L, 0, TB_MAY_READ, "read it")->core.now.clock);
  lua_pushnumber(L, now.epoch);
  lua_pushnumber(L, now.residue);
  return 2;
}

/* native.land(world, epoch, residue, span): makes the time exactly that span after an epoch. */
static int land(lua_State *L) {
  tb_world *core = &tb_check_world(L, 3, TB_MAY_STEP, "step a world")->core;
  const tb_clock start = {.epoch = luaL_checknumber(L, 2), .residue = luaL_checknumber(L, 3)};
  tb_set_clock(core, tb_clock_moved(start, 1, luaL_checknumber(L, 4)));
  return 0;
}

void tb_open_step(lua_State *L) { luaL_setfuncs(L, (const luaL_Reg[]){{"epoch", epoch}, {"land", land}, {0}}, 0); }
