/* A method written in Lua, as an integrator. It sees the whole world, in the user's axes and in the order of
 * world.bodies. As in the scalar interface, a pivoted body shows the pivot's position and the tensor about it. */
#include <tumble/user_axes.h>

#include "lua/step.h"

typedef struct tb_scripted_step {
  tb_lua_world *world;
  tb_context *c;
  double t, h;
  tb_state *y, *u; /* at the start of the step; at a stage, or at the end */
} scripted_step;

static lua_Integer place_of(const scripted_step *step, size_t i) { return step->world->core.layout.bodies[i] + 1; }

static void push_state(lua_State *L, const scripted_step *step, size_t i) {
  const tb_user_axes body = tb_user_axes_of(step->c, i);
  const tb_state *y = &step->y[i];
  lua_createtable(L, 0, 6);
  tb_set_vec(L, "position", y->x);
  tb_set_vec(L, "velocity", y->v);
  if (step->c->attitude == TB_MATRIX)
    tb_push_mat(L, tb_compose(y->R, tb_transpose(tb_matrix(body.frame))));
  else
    tb_push_quat(L, tb_product(y->q, tb_conjugate(body.frame)));
  lua_setfield(L, -2, "orientation");
  tb_set_vec(L, "body_rates", tb_rotate(body.frame, y->w));
  tb_set_number(L, "mass", body.mass);
  tb_push_mat(L, body.inertia);
  lua_setfield(L, -2, "inertia");
}

static tb_vec vector_field(lua_State *L, const tb_name *name, const char *key) {
  lua_getfield(L, -1, key);
  const tb_vec a = tb_to_vec(L, -1, TB_KEY(name, key), 0);
  lua_pop(L, 1);
  return a;
}

static void read_attitude(lua_State *L, const tb_name *name, tb_quat frame, tb_attitude attitude, tb_state *u) {
  lua_getfield(L, -1, "orientation");
  if (tb_means_mat(L, -1)) {
    u->R = tb_compose(tb_to_mat(L, -1, name), tb_matrix(frame));
    if (tb_largest_entry(u->R) == 0) tb_refuse(L, name, "must not be the zero matrix");
    if (attitude != TB_MATRIX) u->q = tb_nearest(u->R);
  } else {
    u->q = tb_product(tb_to_orientation(L, -1, name), frame);
    u->R = tb_matrix(u->q);
  }
  lua_pop(L, 1);
}

/* Reads the list on top of the stack into step->u. */
static void read_states(lua_State *L, const scripted_step *step, const tb_name *list) {
  const tb_context *c = step->c;
  if (!lua_istable(L, -1) || lua_rawlen(L, -1) != c->n) tb_must_be(L, -1, list, "a list with a table for each body");
  EACH (i) {
    const tb_user_axes body = tb_user_axes_of(c, i);
    const tb_name *name = TB_ITEM(list, place_of(step, i));
    if (lua_rawgeti(L, -1, name->index) != LUA_TTABLE) tb_must_be(L, -1, name, "a table");
    tb_state u = {.x = vector_field(L, name, "position")};
    u.v = vector_field(L, name, "velocity");
    u.w = tb_unrotate(body.frame, vector_field(L, name, "body_rates"));
    read_attitude(L, TB_KEY(name, "orientation"), body.frame, c->attitude, &u);
    tb_keep_fixed(&body, &u, &step->y[i]);
    step->u[i] = u;
    lua_pop(L, 1);
  }
}

static void push_acceleration(lua_State *L, const scripted_step *step, size_t i) {
  const tb_user_axes body = tb_user_axes_of(step->c, i);
  const tb_acceleration a = tb_acceleration_of(step->c, step->u, i);
  const tb_vec angular = tb_euler_equations(&step->c->body[i], step->u[i].w, a.angular);
  lua_createtable(L, 0, 4);
  tb_set_vec(L, "linear", a.linear);
  tb_set_vec(L, "force", tb_scale(body.mass, a.linear));
  tb_set_vec(L, "angular", tb_rotate(body.frame, angular));
  tb_set_vec(L, "body_torque", tb_user_torque(&body, a));
}

/* accelerate(t, state), with the world as its upvalue. A script may keep it, or call it from a coroutine. */
static int accelerate(lua_State *L) {
  tb_lua_world *world = lua_touserdata(L, lua_upvalueindex(1));
  const scripted_step *step = world->scripted;
  if (!step || world->core.stage) tb_refuse(L, TB_CALL("accelerate"), "only the step that was given it may call it");
  tb_context *c = step->c;
  lua_settop(L, 2);
  const double t = tb_to_number(L, 1, TB_ARG("accelerate", "t"));
  read_states(L, step, TB_ARG("accelerate", "state"));
  lua_State *stepper = world->L;
  world->L = L;
  tb_evaluate(c, t, step->u);
  world->L = stepper;
  if (world->raised) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, world);
    lua_getfield(L, -1, "error");
    return lua_error(L);
  }
  tb_check_status(L, c->status, NULL, c->job->message);
  lua_createtable(L, (int)c->n, 0);
  EACH (i) {
    push_acceleration(L, step, i);
    lua_rawseti(L, -2, place_of(step, i));
  }
  return 1;
}

static int call_script(lua_State *L) {
  const scripted_step *step = lua_touserdata(L, 1);
  const tb_context *c = step->c;
  tb_push_hook(L, "scripted_step");
  lua_rawgetp(L, LUA_REGISTRYINDEX, step->world);
  lua_createtable(L, (int)c->n, 0);
  EACH (i) {
    push_state(L, step, i);
    lua_rawseti(L, -2, place_of(step, i));
  }
  lua_pushnumber(L, step->t);
  lua_pushnumber(L, step->h);
  lua_pushvalue(L, 2);
  lua_pushcclosure(L, accelerate, 1);
  lua_call(L, 5, 2);
  if (lua_isnil(L, -2) && lua_type(L, -1) == LUA_TSTRING) {
    tb_fail(step->c, TB_DIVERGED, lua_rawlen(L, -1) ? lua_tostring(L, -1) : "the method gave up");
    return 0;
  }
  lua_pop(L, 1);
  read_states(L, step, TB_KEY(NULL, "the step's returned state"));
  return 0;
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  tb_lua_world *world = (tb_lua_world *)((const tb_workspace *)c->job->host)->world;
  TB_SPAN(tb_state, u);
  scripted_step current = {world, c, t, h, y, u};
  world->scripted = &current;
  lua_pushcfunction(world->L, call_script);
  lua_pushlightuserdata(world->L, &current);
  lua_pushvalue(world->L, 1); /* the world, in the frame of world:step */
  if (tb_call_in_step(world, 2) != TB_OK) tb_fail(c, TB_FAILED, "");
  if (c->status == TB_OK) memcpy(y, u, c->n * sizeof *y);
  world->scripted = NULL;
}

static int call_memory_hook(lua_State *L) {
  static const char *const hooks[] = {"save_memory", "restore_memory", "clear_memory"};
  tb_push_hook(L, hooks[lua_tointeger(L, 2)]);
  lua_rawgetp(L, LUA_REGISTRYINDEX, lua_touserdata(L, 1));
  lua_call(L, 1, 0);
  return 0;
}

int tb_script_memory(tb_world *core, tb_memory_action action) {
  tb_lua_world *world = (tb_lua_world *)core;
  lua_pushcfunction(world->L, call_memory_hook);
  lua_pushlightuserdata(world->L, world);
  lua_pushinteger(world->L, action);
  return tb_call_in_step(world, 2);
}

static int advance_quaternions(tb_job *job) { return tb_run_job(job, TB_COUPLED, TB_QUATERNION, step, NULL); }
static int advance_matrices(tb_job *job) { return tb_run_job(job, TB_COUPLED, TB_MATRIX, step, NULL); }

const tb_integrator tb_scripted_integrators[2] = {
    {.flags = TB_CHECKS_STATE, .attitude = TB_HOLDS_QUATERNION, .advance = {advance_quaternions}},
    {.flags = TB_CHECKS_STATE, .attitude = TB_HOLDS_MATRIX, .advance = {advance_matrices}},
};
