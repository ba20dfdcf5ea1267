/* For the solver of bounded constraints, which works over this one: the rows of the joints' values, and products with
 * the constrained inverse mass  W~ = W - W J^T (J W J^T + C)^-1 J W. */
#ifndef SOLVER_RESPONSE_H
#define SOLVER_RESPONSE_H

#include "methods.h"

static void values(tb_job *job, tb_value_row *out) {
  const workspace *w = workspace_of(job);
  read_stage(job);
  evaluate_values(w);
  CONSTRAINTS (c) {
    if (!c->has_value) continue;
    out[c->joint].value = unwrapped_value(w, c->joint);
    out[c->joint].rate = *constraint_cell(w, c, TB_VALUE + TB_BIAS);
  }
}

static void value_rows(tb_job *job, tb_value_row *out) {
  const workspace *w = workspace_of(job);
  values(job, out);
  CONSTRAINTS (c) {
    if (!c->has_value) continue;
    tb_value_row *row = &out[c->joint];
    row->bias = value_bias(w, c);
    if (c->ends == 1) memset(row->jacobian[1], 0, sizeof row->jacobian[1]);
    for (size_t e = 0; e < c->ends; e++) {
      const double *motion = tb_at(w->motion, c->body[e]);
      const tb_quat q = {get(ONE_LANE, motion, TB_MOTION_Q), get3(ONE_LANE, motion, TB_MOTION_Q + 1)};
      const spatial in_world_axes = value_jacobian(w, c->joint, e);
      const spatial in_state_axes = {in_world_axes.linear, tb_unrotate(q, in_world_axes.angular)};
      UP_TO (k, 6) row->jacobian[e][k] = component(in_state_axes, k)[0];
    }
  }
}

/* The values of a tree are independent, so its rotors' rows can be made rigid without any loss of rank. */
static int can_lock(const tb_job *job, size_t joint) { return workspace_of(job)->plan->lockable[joint]; }

static void lock(tb_job *job, size_t j, int locked) {
  const workspace *w = workspace_of(job);
  const tb_constraint *joint = &w->plan->joints[j];
  *cell(w->constraints, w->plan->slots[j], COMPLIANCE + tb_equation_count(joint->kind)) =
      locked ? 0 : 1 / joint->armature;
}

/* A locked row's lambda is the impulse less what the rotor has lost. The rates are read from the bodies, since those
 * that the lambdas give would be mostly round-off where a rotor is light. */
static void hold_values(tb_job *job, double h, double bias_share, tb_value_impulse *impulses) {
  const workspace *w = workspace_of(job);
  const unsigned mode = flush_subnormals();
  for (size_t j = 0; j < w->plan->joint_count; j++)
    if (impulses[j].locked) lock(job, j, true);
  linearize(job);
  solve_for(job, MASS_METRIC, (right_side){.bias = bias_share, .goals = true, .step = h, .impulses = impulses});
  BODIES (k) {
    double *body = tb_at(w->bodies, k);
    start_unconstrained(body, tb_get_mat(body, ROTATION), get_spatial(change_at(w, k), 0));
  }
  FRONTS (f)
    if (f->has_value) find_rate_front(w, f, NULL);
  CONSTRAINTS (c) {
    if (!c->has_rotor) continue;
    tb_value_impulse *given = &impulses[c->joint];
    given->rate = *constraint_cell(w, c, FINAL_RATE);
    if (!given->locked) continue;
    const size_t row = c->rotor_row;
    given->impulse = *constraint_cell(w, c, MULTIPLIER + row) - inertia_of(w, c, row) * inertial_rate(w, c, row, h);
    lock(job, c->joint, false);
  }
  restore_arithmetic(mode);
}

/* W f for one body, in state axes. */
TB_INLINE spatial times_inverse_mass(const double *body, spatial load) {
  const spatial inverse = get6(ONE_LANE, body, INVERSE_MASS);
  return (spatial){tb_times(inverse.linear, load.linear), tb_times(inverse.angular, load.angular)};
}

static void respond(tb_job *job, tb_row (*x)[6]) {
  const workspace *w = workspace_of(job);
  const unsigned mode = flush_subnormals();
  const size_t grounds = w->plan->mechanism_count < TB_BLOCK ? 1 : TB_BLOCK; /* a wide front reads one for each lane */
  memset(w->body_columns + w->plan->order.ground, 0, grounds * sizeof *w->body_columns);
  for (size_t k = 0; k < job->count; k++) {
    const double *body = tb_at(w->bodies, k);
    for (size_t column = 0; column < TB_BLOCK; column += TB_LANES) {
      const spatial free = times_inverse_mass(body, get_spatial(x[k][0].lane + column, 0));
      double *vectors = w->body_columns[k][0].lane + column;
      put_spatial(vectors, 0, (spatial){free.linear, tb_apply(rotation_of(body), free.angular)});
      put_spatial(vectors, LOAD - UNCONSTRAINED, (spatial){0});
    }
  }
  solve_columns(w);
  for (size_t k = 0; k < job->count; k++) {
    const double *body = tb_at(w->bodies, k);
    for (size_t column = 0; column < TB_BLOCK; column += TB_LANES) {
      double *given = x[k][0].lane + column;
      const spatial load = get_spatial(given, 0);
      const spatial reaction = get_spatial(w->body_columns[k][0].lane + column, LOAD - UNCONSTRAINED);
      const tb_vec torque = tb_add(load.angular, tb_apply(tb_transpose(rotation_of(body)), reaction.angular));
      put_spatial(given, 0, times_inverse_mass(body, (spatial){tb_add(load.linear, reaction.linear), torque}));
    }
  }
  restore_arithmetic(mode);
}

#endif
