/* All that a force includes, before any other header of tumble's.
 *
 * A force is a law, written for a vector of terms, and its potential:
 *
 *   TB_INLINE void law(const tb_terms *terms, const double *data, const tb_motion *end, tb_load *load) { ... }
 *   TB_INLINE tb_real potential(const tb_terms *terms, const double *data, const tb_motion *end) { ... }
 *   TB_LAW(mine, 1, law)
 *   TB_POTENTIAL(mine, 1, potential)
 *
 * `data` holds what `prepare` wrote, to be read with tb_get and its kin. Gathering the ends and adding up the loads is
 * done here. */
#ifndef TUMBLE_FORCE_H
#define TUMBLE_FORCE_H

#define TB_WIDE
#include "rotation.h"

/* A body at a stage: x and v of its centre of mass in world axes, and w and the unit q of its held axes. Unless the
 * term has the trait TB_USES_VELOCITY, v and w may be zero. */
typedef struct {
  tb_vec x, v, w;
  tb_quat q;
} tb_motion;

/* A force in world axes, and a torque about the centre of mass in held axes. Both start as zero. */
typedef struct {
  tb_vec force, torque;
} tb_load;

typedef void tb_law(const tb_terms *terms, const double *data, const tb_motion *end, tb_load *load);
typedef tb_real tb_potential(const tb_terms *terms, const double *data, const tb_motion *end);

/* For `prepare`: a direction in the user's body axes, in held axes. */
static inline void tb_held_direction(const tb_end *end, const double d[3], double out[3]) {
  for (int k = 0; k < 3; k++) out[k] = end->axes[k][0] * d[0] + end->axes[k][1] * d[1] + end->axes[k][2] * d[2];
}

/* For `prepare`: the arm from the centre of mass to a point on the body, in held axes; zero if none was given. */
static inline void tb_held_arm(const tb_end *end, const tb_value *point, double out[3]) {
  double arm[3] = {0};
  for (int k = 0; k < 3 && point->given; k++) arm[k] = point->vector[k] - end->center[k];
  tb_held_direction(end, arm, out);
}

/* The load of a force in world axes that acts at the end of an arm in held axes. */
TB_INLINE tb_load tb_force_at(const tb_motion *end, tb_vec force, tb_vec arm) {
  return (tb_load){force, tb_cross(arm, tb_unrotate(end->q, force))};
}

/* The bodies at end e of the vector of terms that starts with number `first`. */
TB_INLINE const uint32_t *tb_bodies_at(const tb_terms *terms, size_t first, size_t e) {
  return terms->bodies + (first / TB_BLOCK * terms->ends + e) * TB_BLOCK + first % TB_BLOCK;
}

TB_INLINE tb_real tb_gather(const double *const *at, size_t row) {
  tb_real x = {0};
  TB_UNROLL for (int k = 0; k < TB_LANES; k++) TB_LANE(x, k) = at[k][row * TB_BLOCK];
  return x;
}

TB_INLINE tb_vec tb_gather_vec(const double *const *at, size_t row) {
  return (tb_vec){tb_gather(at, row), tb_gather(at, row + 1), tb_gather(at, row + 2)};
}

TB_INLINE tb_motion tb_motion_at(const tb_terms *terms, size_t first, size_t e) {
  const uint32_t *bodies = tb_bodies_at(terms, first, e);
  if (terms->aligned[first / TB_BLOCK]) {
    const double *at = tb_at(terms->stage, bodies[0]);
    return (tb_motion){tb_get_vec(at, TB_POSITION), tb_get_vec(at, TB_VELOCITY), tb_get_vec(at, TB_RATES),
                       tb_get_quat(at, TB_ATTITUDE)};
  }
  const double *at[TB_LANES];
  TB_UNROLL for (int k = 0; k < TB_LANES; k++) at[k] = tb_at(terms->stage, bodies[k]);
  tb_motion end = {.x = tb_gather_vec(at, TB_POSITION),
                   .q = {tb_gather(at, TB_ATTITUDE), tb_gather_vec(at, TB_ATTITUDE + 1)}};
  if (terms->traits & TB_USES_VELOCITY) end.v = tb_gather_vec(at, TB_VELOCITY), end.w = tb_gather_vec(at, TB_RATES);
  return end;
}

/* Adds the loads of a vector of terms to the sums. Each body gets its loads in the order of the terms either way, so
 * its bits do not depend on how it was packed. */
TB_INLINE void tb_add_loads(const tb_terms *terms, size_t first, const tb_load *load, size_t most_ends) {
  const size_t live = terms->count - first;
  if (terms->aligned[first / TB_BLOCK]) {
    TB_UNROLL for (size_t e = 0; e < most_ends; e++) {
      if (e >= terms->ends) break;
      double *sum = tb_at(terms->sum, tb_bodies_at(terms, first, e)[0]);
      tb_load more = load[e];
      if (live < TB_LANES) {
        more.force = tb_select_vec(tb_first_lanes(live), more.force, (tb_vec){0});
        more.torque = tb_select_vec(tb_first_lanes(live), more.torque, (tb_vec){0});
      }
      tb_put_vec(sum, TB_FORCE, tb_add(tb_get_vec(sum, TB_FORCE), more.force));
      tb_put_vec(sum, TB_TORQUE, tb_add(tb_get_vec(sum, TB_TORQUE), more.torque));
    }
    return;
  }
  tb_row rows[TB_MOST_ENDS][TB_LOAD_ROWS];
  TB_UNROLL for (size_t e = 0; e < most_ends; e++) {
    tb_put_vec((double *)rows[e], TB_FORCE, load[e].force), tb_put_vec((double *)rows[e], TB_TORQUE, load[e].torque);
  }
  for (size_t k = 0; k < TB_LANES && k < live; k++) {
    for (size_t e = 0; e < terms->ends && e < most_ends; e++) {
      double *sum = tb_at(terms->sum, tb_bodies_at(terms, first, e)[k]);
      TB_UNROLL for (size_t row = 0; row < TB_LOAD_ROWS; row++) sum[row * TB_BLOCK] += rows[e][row].lane[k];
    }
  }
}

TB_INLINE void tb_run_terms(const tb_terms *terms, size_t most_ends, tb_law *law, tb_potential *potential) {
  for (size_t first = 0; first < terms->count; first += TB_LANES) {
    tb_motion end[TB_MOST_ENDS];
    tb_load load[TB_MOST_ENDS];
    TB_UNROLL for (size_t e = 0; e < most_ends; e++) {
      end[e] = e < terms->ends ? tb_motion_at(terms, first, e) : (tb_motion){.q.w = TB_REAL(1)};
      load[e] = (tb_load){0};
    }
    const double *data = tb_at(terms->data, first);
    if (law) law(terms, data, end, load), tb_add_loads(terms, first, load, most_ends);
    if (potential) tb_put(tb_at((tb_blocks){terms->energies, 1}, first), 0, potential(terms, data, end));
  }
}

/* Defines this compilation's version of a kernel; its body follows. */
#define TB_TERMS_KERNEL(name)                                                                                          \
  TB_DECLARE_VERSIONS(void, name, const tb_terms *);                                                                   \
  void TB_VERSIONED(name)(const tb_terms *terms)

/* Make the kernels TB_VERSIONS(name_apply) and TB_VERSIONS(name_potential). An end that a term lacks is the world: at
 * rest at the origin, and not turned. */
#define TB_LAW(name, most_ends, law)                                                                                   \
  TB_TERMS_KERNEL(name##_apply) { tb_run_terms(terms, most_ends, law, NULL); }
#define TB_POTENTIAL(name, most_ends, potential)                                                                       \
  TB_TERMS_KERNEL(name##_potential) { tb_run_terms(terms, most_ends, NULL, potential); }

#endif
