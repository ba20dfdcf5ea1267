/* A world's handle. The library's world.lua adds the methods and fields that are not hot. */
#include "core/contacts.h"
#include "core/joints.h"
#include "core/pack.h"
#include "lua/handles.h"
#include "lua/module.h"
#include "lua/step.h"

static tb_lua_world *self(lua_State *L) { return tb_check_world(L, 0, TB_MAY_READ, "read it"); }

/* native.world(own, planar), with the machine as its upvalue. It needs a method before anything else. */
static int make(lua_State *L) {
  tb_lua_world *world = tb_new(L, &tb_world_class, sizeof *world, 1);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  world->mark = &tb_world_class;
  world->core.planar = lua_toboolean(L, 2);
  world->core.interrupted = tb_was_interrupted;
  world->core.machine = *(const tb_machine *)lua_touserdata(L, lua_upvalueindex(1));
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  world->main = lua_tothread(L, -1);
  lua_pop(L, 1);
  return 1;
}

/* A script's finaliser can bring a world back, and the program can end from inside a step. */
static int collect(lua_State *L) {
  tb_lua_world *world = lua_touserdata(L, 1);
  if (world->access == TB_MAY_STEP) tb_free_world(&world->core);
  return 0;
}

static int get_time(lua_State *L) { return tb_push_number(L, tb_time(&self(L)->core)); }
static int get_evaluations(lua_State *L) { return tb_push_integer(L, (lua_Integer)tb_evaluations(&self(L)->core)); }
static int get_accepted(lua_State *L) {
  return tb_push_integer(L, (lua_Integer)tb_step_statistic(&self(L)->core, TB_ACCEPTED));
}
static int get_rejected(lua_State *L) {
  return tb_push_integer(L, (lua_Integer)tb_step_statistic(&self(L)->core, TB_REJECTED));
}
static int get_planar(lua_State *L) { return tb_push_flag(L, self(L)->core.planar); }
static int get_gravity(lua_State *L) { return tb_push_vec(L, self(L)->core.gravity); }
static int get_threads(lua_State *L) { return tb_push_integer(L, self(L)->core.machine.threads); }

static int set_gravity(lua_State *L) {
  tb_world *core = &tb_check_world(L, 2, TB_MAY_CHANGE, "change gravity")->core;
  const tb_name *name = TB_KEY(NULL, "gravity");
  core->gravity = tb_to_vec(L, 3, name, core->planar ? TB_FLAT : 0);
  if (core->planar) core->gravity.z = 0;
  tb_note_rebuild(core);
  return 0;
}

static int set_threads(lua_State *L) {
  tb_world *core = &tb_check_world(L, 2, TB_MAY_CHANGE, "change the threads")->core;
  const lua_Integer threads = lua_type(L, 3) == LUA_TNUMBER ? lua_tointeger(L, 3) : 0;
  if (threads < 1 || threads > TB_MOST_THREADS)
    tb_must_be(L, 3, TB_KEY(NULL, "threads"), "a whole number from 1 to 1024");
  core->machine.threads = (int)threads;
  return 0;
}

static int get_loads(lua_State *L) {
  tb_lua_world *world = self(L);
  tb_refresh(L, world);
  tb_check_status(L, tb_pack(&world->core), NULL, "");
  const bool general = world->core.script_forces || world->ticking || world->core.layout.general_loads;
  lua_pushstring(L, general ? "general" : world->core.layout.has_forces ? "uniform" : "none");
  return 1;
}

/* Handles are made when they are first asked for, since most bodies of a large world never need one. */
static int get_bodies(lua_State *L) {
  const tb_contents *now = &self(L)->core.now;
  if (tb_push_own(L, 1, "bodies") == LUA_TTABLE) return 1;
  tb_push_hook(L, "show_bodies");
  lua_pushvalue(L, 1);
  lua_createtable(L, (int)(now->count - now->removed), 0);
  lua_Integer length = 0;
  for (size_t k = 0; k < now->count; k++)
    if (!now->bodies[k].removed) {
      tb_push_body(L, now->bodies[k].serial);
      lua_rawseti(L, -2, ++length);
    }
  lua_call(L, 2, 1);
  return 1;
}

static int get_gap(lua_State *L) {
  const tb_world *core = &self(L)->core;
  double gap = 0;
  for (size_t k = 0; k < core->now.joint_count; k++)
    if (!core->now.joints[k].removed) gap = fmax(gap, tb_gap_of(core, &core->now.joints[k]));
  return tb_push_number(L, gap);
}

static int get_penetration(lua_State *L) {
  const double least = tb_contact_distance(&self(L)->core, TB_ALL_CONTACTS);
  return tb_push_number(L, least < 0 ? -least : 0);
}

static int get_mended(lua_State *L) {
  const tb_world *core = &self(L)->core;
  uint32_t flags = 0;
  for (size_t k = 0; k < core->now.joint_count; k++)
    flags |= core->now.joints[k].removed ? 0 : core->now.joints[k].state.flags;
  return tb_push_flag(L, (flags & TB_FORCED_PROJECTION) != 0);
}

/* native.totals(world): energy, momentum, angular momentum, the magnitudes of the first and the last, and the potential
 * energy. */
static int totals(lua_State *L) {
  tb_lua_world *world = self(L);
  tb_check_velocity(L, world, "energy or momentum");
  tb_refresh(L, world);
  tb_totals sums;
  tb_check_status(L, tb_find_totals(&world->core, &sums), NULL, "");
  lua_pushnumber(L, sums.energy);
  tb_push_vec(L, sums.momentum);
  tb_push_vec(L, sums.angular_momentum);
  lua_pushnumber(L, sums.energy_terms);
  lua_pushnumber(L, sums.angular_momentum_terms);
  lua_pushnumber(L, sums.potential);
  return 6;
}

static tb_access access_at(lua_State *L, int index) {
  return luaL_checkoption(L, index, NULL, (const char *[]){"step", "change", "watch", "read", NULL});
}

/* native.own(world, need, action): its table, if a script may do that much to it. */
static int own(lua_State *L) {
  tb_check_world(L, 2, access_at(L, 2), lua_tostring(L, 3));
  lua_getiuservalue(L, 1, 1);
  return 1;
}

/* native.restricted(world, access, callback, argument) */
static int restricted(lua_State *L) {
  tb_lua_world *world = tb_self(L, &tb_world_class, 3);
  const tb_access before = world->access, asked = access_at(L, 2);
  world->access = asked > before ? asked : before;
  const int status = lua_pcall(L, 1, 1, 0);
  world->access = before;
  return status == LUA_OK ? 1 : lua_error(L);
}

/* native.mark(world, stale, ticking), where `ticking` counts once it is no longer stale. */
static int mark(lua_State *L) {
  tb_lua_world *world = tb_self(L, &tb_world_class, 2);
  world->stale = lua_toboolean(L, 2);
  world->ticking = lua_toboolean(L, 3);
  return 0;
}

/* native.set_nonsmooth(world, code) */
static int set_nonsmooth(lua_State *L) {
  tb_world *core = &tb_check_world(L, 1, TB_MAY_CHANGE, "change it")->core;
  const tb_code *code = tb_test(L, 2, &tb_code_class);
  tb_keep_own(L, "nonsmooth", 2);
  core->nonsmooth = code ? &code->nonsmooth : NULL;
  return 0;
}

/* native.hide_velocity(world, hidden), until the forces in Lua return. */
static int hide_velocity(lua_State *L) {
  tb_lua_world *world = tb_self(L, &tb_world_class, 1);
  world->hides_velocity = lua_toboolean(L, 2) && world->core.stage;
  return 0;
}

static int forget(lua_State *L) {
  tb_end_history(&self(L)->core);
  return 0;
}

/* native.remove_body(world, body): its serial. The library has checked that it is there. */
static int remove_body(lua_State *L) {
  tb_lua_world *world = tb_check_world(L, 1, TB_MAY_CHANGE, "remove a body");
  tb_lua_body *body = tb_check(L, 2, &tb_body_class, NULL);
  tb_body_record *record = body->world == world ? tb_body_behind(body) : NULL;
  if (record) {
    TB_JOINTS_OF (&world->core, record, joint) tb_remove_joint(&world->core, joint);
    tb_remove_body(&world->core, record);
  }
  return tb_push_integer(L, (lua_Integer)body->serial);
}

static int to_string(lua_State *L) {
  const tb_world *core = &((tb_lua_world *)tb_self(L, &tb_world_class, 0))->core;
  const int count = (int)(core->now.count - core->now.removed);
  lua_getfield(L, 1, "integrator");
  lua_pushfstring(L, "world of %d bod%s, stepped by %s", count, count == 1 ? "y" : "ies", lua_tostring(L, -1));
  tb_push_numbers(L, ", at time ", (double[]){tb_time(core)}, 1, "");
  lua_concat(L, 2);
  return 1;
}

static const tb_field fields[] = {
    {"time", get_time},
    {"bodies", get_bodies},
    {"gap", get_gap},
    {"penetration", get_penetration},
    {"mended", get_mended},
    {"evaluations", get_evaluations},
    {"accepted_steps", get_accepted},
    {"rejected_steps", get_rejected},
    {"gravity", get_gravity, set_gravity},
    {"planar", get_planar},
    {"loads", get_loads},
    {"threads", get_threads, set_threads},
    {0},
};

const tb_class tb_world_class = {
    .name = "world",
    .metamethods = (const luaL_Reg[]){{"__gc", collect}, {"__tostring", to_string}, {0}},
    .methods = (const luaL_Reg[]){{"add", tb_add_method}, {"step", tb_step_method}, {0}},
    .fields = fields,
};

void tb_open_world(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"world", make},
      {"own", own},
      {"add_link", tb_add_link},
      {"restricted", restricted},
      {"mark", mark},
      {"set_nonsmooth", set_nonsmooth},
      {"forget", forget},
      {"totals", totals},
      {"remove_body", remove_body},
      {"hide_velocity", hide_velocity},
      {0},
  };
  tb_define_class(L, &tb_world_class);
  char message[TB_MESSAGE];
  tb_machine machine;
  tb_check_status(L, tb_detect_machine(&machine, message), NULL, message);
  tb_set_text(L, "simd", tb_instruction_sets[machine.instruction_set]);
  lua_pushinteger(L, machine.threads);
  lua_setfield(L, -2, "threads");
  *(tb_machine *)lua_newuserdatauv(L, sizeof machine, 0) = machine;
  luaL_setfuncs(L, functions, 1);
}
