/* For implicit methods that end each step on the joints themselves: g = 0, which makes their equations of index 3.
 *
 * The unknowns are accelerations k. From them follow the end of the step, which moves by s for each unit of k,
 * and the accelerations f that the loads would give without the joints. Then k = f + W J^T lambda, where g = 0 at the
 * end. One step of Newton's method on lambda gives the better
 *
 *   k + d + W J^T lambda,   with d = f - k and J (d + W J^T lambda) + g / s = 0.
 *
 * Below, s is the `sensitivity`. */
#ifndef INDEX3_H
#define INDEX3_H

#define TB_ABREAST 1
#include <tumble/jointed.h>

#include "fallback.h"

enum { USUAL_ITERATIONS = 6 };

/* a + s b */
TB_INLINE tb_acceleration plus(tb_acceleration a, double s, tb_acceleration b) {
  return (tb_acceleration){tb_madd(a.linear, s, b.linear), tb_madd(a.angular, s, b.angular)};
}

/* On a long chain the solver's round-off is the same in each round, and would creep on without end. A second pass
 * takes most of it away, and what then moves a body by under a thousandth of its last bit counts as nothing. */
TB_INLINE void drop_round_off(const tb_context *c, const tb_state *end, double sensitivity, tb_acceleration *d) {
  const double least = 0x1p-10 * DBL_EPSILON / sensitivity;
  tb_hold_joints(c, d, 1 / sensitivity, 0);
  EACH (i) {
    const tb_real length = tb_largest(end[i].x) + gyration_radius(c, &c->body[i]);
    d[i].linear = tb_select_vec(tb_largest(d[i].linear) < least * length, (tb_vec){0}, d[i].linear);
    d[i].angular = tb_select_vec(tb_largest(d[i].angular) < least, (tb_vec){0}, d[i].angular);
  }
}

/* Turns f into the better k. */
TB_INLINE void add_reactions(const tb_context *c, const tb_state *end, double sensitivity, const tb_acceleration *k,
                             tb_acceleration *f) {
  EACH (i) f[i] = plus(f[i], -1, k[i]);
  tb_joints_open(c, end);
  tb_hold_joints(c, f, 1 / sensitivity, 0);
  if (c->round > USUAL_ITERATIONS) drop_round_off(c, end, sensitivity, f);
  EACH (i) f[i] = plus(f[i], 1, k[i]);
}

/* Solves k = G(k), or fails by the name of the joint that stays most violated. */
TB_INLINE void solve_on_joints(tb_context *c, const tb_state *y, double h, tb_acceleration *k, acceleration_map *G,
                               void *data) {
  if (c->status != TB_OK) return;
  solve_accelerations(c, y, h, k, G, data);
  if (c->status != TB_DIVERGED || !tb_joints_of(c)) return;
  c->status = TB_OK;
  tb_blame_joint(c, "the method's solver could not satisfy it; try a smaller step");
}

/* Gives the velocities the impulse after which J u = 0, with the J of the last tb_linearize. */
TB_INLINE void project_velocities(const tb_context *c, tb_state *y, tb_acceleration *spare) {
  if (!tb_joints_of(c)) return;
  EACH (i) spare[i] = (tb_acceleration){y[i].v, y[i].w};
  tb_hold_joints(c, spare, 0, 0);
  EACH (i) {
    y[i].v = spare[i].linear;
    y[i].w = spare[i].angular;
  }
}

/* Whether the last step was of another length than h, or is forgotten. That row of the memory holds it. */
TB_INLINE bool starts_afresh(const tb_context *c, size_t row, double h) {
  const bool afresh = tb_any(c->body[0].live & (tb_abs(tb_get(tb_memory(c, 0), row) - h) > 1e-6 * fabs(h)));
  EACH (i) tb_put(tb_memory(c, i), row, TB_REAL(h));
  return afresh;
}

/* Newton's method for g = 0, on the poses alone, after tb_linearize. Another method may have left a gap, and a step
 * that had to close it would take on the velocity gap / h, which has no bound as an event cuts the step short. */
TB_INLINE void project_poses(const tb_context *c, tb_state *y, tb_acceleration *d) {
  for (int round = 0; round < USUAL_ITERATIONS && tb_joints_open(c, y); round++) {
    EACH (i) d[i] = (tb_acceleration){0};
    tb_hold_joints(c, d, 1, 0);
    EACH (i) {
      y[i].x = tb_add(y[i].x, d[i].linear);
      y[i].q = tb_select_quat(tb_largest(d[i].angular) > 0, tb_turn(y[i].q, 1, d[i].angular), y[i].q);
    }
    tb_linearize(c, y);
  }
}

TB_INLINE tb_acceleration get_memory(const tb_context *c, size_t i, size_t row) {
  return (tb_acceleration){tb_get_vec(tb_memory(c, i), row), tb_get_vec(tb_memory(c, i), row + 3)};
}

TB_INLINE void put_memory(const tb_context *c, size_t i, size_t row, tb_acceleration a) {
  tb_put_vec(tb_memory(c, i), row, a.linear);
  tb_put_vec(tb_memory(c, i), row + 3, a.angular);
}

#endif
