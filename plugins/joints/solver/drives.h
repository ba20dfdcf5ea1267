/* The efforts along joints' values: springs, dampers, motors and sliding friction, with the energy that they hold. */
#ifndef SOLVER_DRIVES_H
#define SOLVER_DRIVES_H

#include "passes.h"

/* Copies what the efforts depend on from the joints' states to their rows. */
static void load_drives(workspace *w) {
  w->driven = w->motorized = false;
  for (size_t j = 0; j < w->plan->joint_count; j++) {
    const tb_joint_state *state = &w->context.states[j];
    const uint32_t mode = state->motor_mode;
    const double bound = mode == TB_MOTOR_LINEAR ? INFINITY : state->max_effort;
    const double least = mode == TB_MOTOR_AT_MAX ? bound : -bound, most = mode == TB_MOTOR_AT_MIN ? -bound : bound;
    const double rows[] = {
        state->value, state->rate, state->stiffness, state->rest, state->damping, state->effort,
        state->kp,    state->kd,   state->target,    least,       most,           state->sliding_effort};
    _Static_assert(LAST_VALUE + TB_LENGTH(rows) == TOTAL_EFFORT, "one for each row");
    double *first = cell(w->constraints, w->plan->slots[j], LAST_VALUE);
    UP_TO (k, TB_LENGTH(rows)) first[k * TB_BLOCK] = rows[k];
    w->motorized |= state->kp != 0 || state->kd != 0 || state->sliding_effort != 0;
    w->motorized |= state->effort < least || state->effort > most;
    w->driven |= w->motorized || state->effort != 0 || state->stiffness != 0 || state->damping != 0;
  }
}

/* clamp(effort + kp (target - value) - kd rate) + sliding friction - stiffness (value - rest) - damping rate */
TB_INLINE tb_real total_effort(const workspace *w, const double *rows, tb_real value, tb_real rate) {
  tb_real effort = tb_get(rows, EFFORT);
  if (w->motorized) {
    effort = tb_fnma(tb_get(rows, KD), rate, tb_fma(tb_get(rows, KP), tb_get(rows, TARGET) - value, effort));
    effort = tb_select(effort > tb_get(rows, MOST_EFFORT), tb_get(rows, MOST_EFFORT), effort);
    effort = tb_select(effort < tb_get(rows, LEAST_EFFORT), tb_get(rows, LEAST_EFFORT), effort);
    effort += tb_get(rows, SLIDING_EFFORT);
  }
  effort = tb_fnma(tb_get(rows, STIFFNESS), value - tb_get(rows, REST), effort);
  return tb_fnma(tb_get(rows, DAMPING), rate, effort);
}

/* The spring has a potential, and the motor has none. */
static tb_joint_energy joint_energy(const tb_constraint *joint, const tb_joint_state *state, double value,
                                    double rate) {
  const double stretch = value - state->rest;
  return (tb_joint_energy){joint->armature * rate * rate / 2, state->stiffness * stretch * stretch / 2};
}

/* Fills TOTAL_EFFORT. An angle gets the whole turns that the trapezoidal rule predicts from its last value. */
TB_INLINE void find_efforts(const workspace *w, double t) {
  const double half_time = isnan(w->context.time) ? 0 : (t - w->context.time) / 2;
  KIND_SETS (set) {
    if (!set->kind || !has_value(set->kind)) continue;
    for (size_t k = 0; k < set->count; k += TB_LANES) {
      double *rows = tb_at(w->constraints, set->first + k);
      const tb_real rate = tb_get(rows, TB_VALUE + TB_BIAS);
      const tb_real guess = tb_fma(half_time, tb_get(rows, LAST_RATE) + rate, tb_get(rows, LAST_VALUE));
      tb_real value = tb_get(rows, TB_VALUE + TB_G);
      if (set->kind->flags & TB_WINDS) value += 2 * TB_PI * tb_round((guess - value) * (0.5 / TB_PI));
      tb_put(rows, TOTAL_EFFORT, total_effort(w, rows, value, rate));
    }
  }
}

/* Adds a load in state axes to job->sum. A pivot takes the force on its body, whose torque is about the pivot already.
 */
TB_INLINE void add_to_sum(const tb_job *job, size_t k, spatial load) {
  double *sum = tb_at(job->sum, k);
  const spatial before = get_spatial(sum, 0);
  put_spatial(sum, 0,
              (spatial){tb_madd(before.linear, tb_get(tb_at(job->mounts, k), TB_SLIDES), load.linear),
                        tb_add(before.angular, load.angular)});
}

static void add_drives(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  if (!w->driven) return;
  read_stage(job);
  evaluate_values(w);
  find_efforts(w, t);
  BODIES (k) put_spatial(tb_at(w->bodies, k), LOAD, (spatial){0});
  FRONTS (f)
    if (f->has_value) apply_effort_front(w, f, NULL);
  BODIES (k) {
    const spatial load = get_spatial(tb_at(w->bodies, k), LOAD);
    const tb_quat q = tb_get_quat(tb_at(w->motion, k), TB_MOTION_Q);
    add_to_sum(job, k, (spatial){load.linear, tb_unrotate(q, load.angular)});
  }
}

#endif
