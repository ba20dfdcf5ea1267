/* The scalar interface, as an integrator: each body goes to the engine in the user's axes, with its full tensor. */
#include "core/user_axes.h"

/* One call of the engine, for body i of the span y. */
typedef struct {
  tb_context *c;
  const tb_engine *engine;
  const tb_member *member;
  tb_state *y;
  size_t i;
} call;

static tb_state state_of(const call *of, const tb_rigid *rigid) {
  const tb_quat q = tb_unit(tb_quat_of(rigid->orientation));
  const tb_vec rates = of->engine->rates == TB_WORLD_AXES ? tb_unrotate(q, tb_vec_of(rigid->angular_velocity))
                                                          : tb_vec_of(rigid->body_rates);
  tb_state u = {.x = tb_vec_of(rigid->position),
                .v = tb_vec_of(rigid->velocity),
                .w = tb_to_held(of->member, rates),
                .q = tb_held_orientation(of->member, q)};
  tb_constrain(of->member, of->c->traits & TB_PLANAR, &u, &of->y[of->i]);
  return u;
}

static void set_loads(tb_rigid *rigid, const tb_member *member, tb_acceleration a) {
  const tb_vec torque = tb_user_torque(member, a);
  tb_store(rigid->force, tb_scale(member->mass, a.linear));
  tb_store(rigid->body_torque, torque);
  tb_store(rigid->torque, tb_rotate(tb_unit(tb_quat_of(rigid->orientation)), torque));
}

static int stage_loads(tb_rigid *stage, double t) {
  const call *of = stage->host;
  tb_context *c = of->c;
  if (c->job->islands)
    tb_fail(c, TB_UNSUPPORTED, "an engine that asks for loads at its stages cannot step bodies that may be coupled");
  if (c->status != TB_OK) return c->status;
  const tb_state start = of->y[of->i];
  of->y[of->i] = state_of(of, stage);
  if (tb_has_forces(c)) tb_call_forces(c, t, of->y);
  set_loads(stage, of->member, tb_acceleration_of(c, of->y, of->i));
  of->y[of->i] = start;
  c->body[of->i].tally++;
  return c->status;
}

static void step_one(call *of, double t, double h, tb_acceleration a) {
  const tb_member *member = of->member;
  tb_state *y = &of->y[of->i];
  const tb_quat q = tb_user_orientation(member, y->q);
  const tb_vec rates = tb_to_user(member, y->w);
  tb_rigid rigid = {
      .size = sizeof rigid, .mass = member->mass, .options = of->c->options, .loads = stage_loads, .host = of};
  tb_store(rigid.position, y->x), tb_store(rigid.velocity, y->v), tb_store_quat(rigid.orientation, q);
  tb_store(rigid.body_rates, rates), tb_store(rigid.angular_velocity, tb_rotate(q, rates));
  tb_store_mat(rigid.inertia, tb_turning_inertia(member, of->c->traits & TB_PLANAR));
  set_loads(&rigid, member, a);
  of->engine->step(&rigid, t, h);
  *y = state_of(of, &rigid);
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  const tb_workspace *workspace = c->job->host;
  TB_SPAN(tb_acceleration, a);
  tb_evaluate(c, t, y);
  EACH (i) a[i] = tb_acceleration_of(c, y, i);
  EACH (i) {
    call of = {c, workspace->world->method.engine, tb_member_of(c->job, i), y, i};
    if (c->status == TB_OK) step_one(&of, t, h, a[i]);
  }
}

static int advance(tb_job *job) { return tb_run_job(job, TB_COUPLED, TB_QUATERNION, step, NULL); }

const tb_integrator tb_engine_integrator = {
    .size = sizeof(tb_integrator), .flags = TB_CHECKS_STATE, .advance = {advance}};
