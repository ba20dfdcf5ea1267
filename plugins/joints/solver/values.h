/* A joint's value as a row of J: value' = row . u and value'' = row . u' + bias. */
#ifndef SOLVER_VALUES_H
#define SOLVER_VALUES_H

#include "front.h"

/* The motion of a body, or of the world, as plain numbers. */
static void copy_motion(const workspace *w, uint32_t body, double motion[TB_MOTION_ROWS]) {
  for (size_t row = 0; row < TB_MOTION_ROWS; row++)
    motion[row] = body == TB_THE_WORLD ? tb_world_motion[row] : *cell(w->motion, body, row);
}

/* The rate after both ends have coasted for a time, as seen by an observer who travels with b. */
static double rate_after(const tb_constraint *joint, double motion[2][TB_MOTION_ROWS], double time) {
  double moved[2][TB_MOTION_ROWS], out[TB_JOINT_ROWS];
  memcpy(moved, motion, sizeof moved);
  for (size_t e = 0; e < 2; e++) {
    const double *from = motion[e];
    const tb_quat q = {TB_REAL(from[TB_MOTION_Q]), tb_vec_of(from + TB_MOTION_Q + 1)};
    const tb_quat turned = tb_product(tb_exp(tb_scale(time, tb_vec_of(from + TB_MOTION_W))), q);
    moved[e][TB_MOTION_Q] = turned.w[0];
    for (size_t k = 0; k < 3; k++) {
      moved[e][TB_MOTION_Q + 1 + k] = component((spatial){turned.v}, k)[0];
      moved[e][TB_MOTION_V + k] = from[TB_MOTION_V + k] - motion[1][TB_MOTION_V + k];
      moved[e][TB_MOTION_X + k] = from[TB_MOTION_X + k] - motion[1][TB_MOTION_X + k] + time * moved[e][TB_MOTION_V + k];
    }
  }
  tb_evaluate_joint(joint, moved[0], moved[1], out);
  return out[TB_VALUE + TB_BIAS];
}

/* The bias of a kind that doesn't give it: the derivative of the rate while both ends coast, by central differences of
 * order 6. Their step of a thousandth of a radian or a length leaves an error of about 1e-13 of speed^2. */
static double differenced_bias(const workspace *w, const constraint *c) {
  static const double weights[] = {3. / 4, -3. / 20, 1. / 60};
  const tb_constraint *joint = &w->plan->joints[c->joint];
  double motion[2][TB_MOTION_ROWS], speed = 0, bias = 0;
  copy_motion(w, joint->body[0], motion[0]);
  copy_motion(w, joint->body[1], motion[1]);
  for (size_t k = 0; k < 3; k++) {
    speed += fabs(motion[0][TB_MOTION_V + k] - motion[1][TB_MOTION_V + k]) / *constraint_cell(w, c, LENGTH);
    speed += fabs(motion[0][TB_MOTION_W + k]) + fabs(motion[1][TB_MOTION_W + k]);
  }
  if (speed < 1e-150) return 0; /* its square underflows */
  const double step = 1e-3 / speed;
  for (size_t k = 0; k < TB_LENGTH(weights); k++) {
    const double time = (double)(k + 1) * step;
    bias += weights[k] * (rate_after(joint, motion, time) - rate_after(joint, motion, -time));
  }
  return bias / step;
}

/* These three follow evaluate_values. */

TB_INLINE double value_bias(const workspace *w, const constraint *c) {
  return c->gives_value_bias ? *constraint_cell(w, c, TB_VALUE_BIAS) : differenced_bias(w, c);
}

/* With the whole turns that bring it nearest to the last value that was counted. */
TB_INLINE double unwrapped_value(const workspace *w, size_t joint) {
  const double value = *cell(w->constraints, w->plan->slots[joint], TB_VALUE + TB_G);
  return tb_unwrap(w->plan->joints[joint].kind, value, w->context.states[joint].value);
}

/* The row for end e, about that body's origin. */
TB_INLINE spatial value_jacobian(const workspace *w, size_t joint, size_t e) {
  const double *rows = tb_at(w->constraints, w->plan->slots[joint]), sign = e ? -1 : 1;
  const spatial row = get6(ONE_LANE, rows, TB_VALUE + TB_PUSH);
  const tb_vec angular = tb_add_cross(row.angular, get3(ONE_LANE, rows, TB_VALUE_ARMS + 3 * e), row.linear);
  return (spatial){tb_scale(sign, row.linear), tb_scale(sign, angular)};
}

#endif
