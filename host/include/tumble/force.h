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

/* A body at a stage: x and v of its centre of mass in world axes, and w and the unit q of its principal axes. Unless
 * the term has the trait TB_USES_VELOCITY, v and w may be zero. */
typedef struct {
  tb_vec x, v, w;
  tb_quat q;
} tb_motion;

/* A force in world axes, and a torque about the centre of mass in principal axes. Both start as zero. */
typedef struct {
  tb_vec force, torque;
} tb_load;

typedef void tb_law(const tb_terms *terms, const double *data, const tb_motion *end, tb_load *load);
typedef tb_real tb_potential(const tb_terms *terms, const double *data, const tb_motion *end);

/* For `prepare`: a direction in the user's body axes, in principal axes (the "held axes" of plugin.h). */
static inline void tb_held_direction(const tb_end *end, const double d[3], double out[3]) {
  for (int k = 0; k < 3; k++) out[k] = end->axes[k][0] * d[0] + end->axes[k][1] * d[1] + end->axes[k][2] * d[2];
}

/* For `prepare`: the arm from the centre of mass to a point on the body, in principal axes; zero if none was given. */
static inline void tb_held_arm(const tb_end *end, const tb_value *point, double out[3]) {
  double arm[3] = {0};
  if (point->given)
    for (int k = 0; k < 3; k++) arm[k] = point->vector[k] - end->center[k];
  tb_held_direction(end, arm, out);
}

/* The load of a force in world axes that acts at the end of an arm in principal axes. */
TB_INLINE tb_load tb_force_at(const tb_motion *end, tb_vec force, tb_vec arm) {
  return (tb_load){force, tb_cross(arm, tb_unrotate(end->q, force))};
}

/* ---- The driver ---- */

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

/* How the bodies at the ends of a vector of terms lie in the stage. */
typedef enum {
  TB_ALIGNED,   /* each end is one vector of the stage, lane for lane: like islands side by side */
  TB_IN_A_ROW,  /* each end's bodies follow one another, across two vectors at most: chains and grids */
  TB_SCATTERED, /* anywhere */
} tb_spread;

TB_INLINE tb_spread tb_spread_of(const tb_terms *terms, size_t first) {
  if (terms->aligned[first / TB_BLOCK]) return TB_ALIGNED;
  uint32_t scattered = TB_LANES <= 2 || terms->ends > 2 || terms->count - first < TB_LANES;
  for (size_t e = 0; e < terms->ends; e++) {
    const uint32_t *bodies = tb_bodies_at(terms, first, e);
    TB_UNROLL for (uint32_t k = 1; k < TB_LANES; k++) scattered |= bodies[k] ^ (bodies[0] + k);
  }
  return scattered ? TB_SCATTERED : TB_IN_A_ROW;
}

/* A vector of bodies that starts `offset` lanes into one vector of some blocks, and ends in the next. */
typedef struct {
  double *head, *tail;
  size_t offset;
} tb_window;

TB_INLINE tb_window tb_window_at(tb_blocks blocks, size_t body) {
  const size_t offset = body % TB_LANES;
  return (tb_window){tb_at(blocks, body - offset), tb_at(blocks, offset ? body - offset + TB_LANES : body), offset};
}

TB_INLINE tb_real tb_window_row(tb_window w, size_t row) {
  return tb_roll(tb_select(tb_first_lanes(w.offset), tb_get(w.tail, row), tb_get(w.head, row)), w.offset);
}

/* Three rows of the stage, for the bodies at one end. */
TB_INLINE tb_vec tb_end_vec(const tb_terms *terms, const uint32_t *bodies, tb_spread spread, size_t row) {
  if (spread == TB_ALIGNED) return tb_get_vec(tb_at(terms->stage, bodies[0]), row);
  if (spread == TB_IN_A_ROW) {
    const tb_window w = tb_window_at(terms->stage, bodies[0]);
    return (tb_vec){tb_window_row(w, row), tb_window_row(w, row + 1), tb_window_row(w, row + 2)};
  }
  const double *at[TB_LANES];
  TB_UNROLL for (int k = 0; k < TB_LANES; k++) at[k] = tb_at(terms->stage, bodies[k]);
  return tb_gather_vec(at, row);
}

TB_INLINE tb_motion tb_spread_motion(const tb_terms *terms, size_t first, size_t e, tb_spread spread) {
  const uint32_t *bodies = tb_bodies_at(terms, first, e);
  tb_motion end = {
      .x = tb_end_vec(terms, bodies, spread, TB_POSITION),
      .q = {tb_end_vec(terms, bodies, spread, TB_ATTITUDE).x, tb_end_vec(terms, bodies, spread, TB_ATTITUDE + 1)}};
  if (spread == TB_ALIGNED || terms->traits & TB_USES_VELOCITY) {
    end.v = tb_end_vec(terms, bodies, spread, TB_VELOCITY);
    end.w = tb_end_vec(terms, bodies, spread, TB_RATES);
  }
  return end;
}

/* With tb_add_loads, for a kernel that has a loop of its own. */
TB_INLINE tb_motion tb_motion_at(const tb_terms *terms, size_t first, size_t e) {
  if (terms->aligned[first / TB_BLOCK]) return tb_spread_motion(terms, first, e, TB_ALIGNED);
  return tb_spread_motion(terms, first, e, TB_SCATTERED);
}

TB_INLINE void tb_add_load(double *sum, tb_load load) {
  tb_put_vec(sum, TB_FORCE, tb_add(tb_get_vec(sum, TB_FORCE), load.force));
  tb_put_vec(sum, TB_TORQUE, tb_add(tb_get_vec(sum, TB_TORQUE), load.torque));
}

TB_INLINE tb_load tb_load_where(tb_mask where, tb_load load) {
  const tb_vec none = {0};
  return (tb_load){tb_select_vec(where, load.force, none), tb_select_vec(where, load.torque, none)};
}

TB_INLINE void tb_add_in_a_row(const tb_terms *terms, size_t first, size_t e, tb_load load) {
  const tb_window w = tb_window_at(terms->sum, tb_bodies_at(terms, first, e)[0]);
  if (w.offset == 0) return tb_add_load(w.head, load);
  const size_t back = TB_LANES - w.offset;
  const tb_vec f = load.force, t = load.torque;
  const tb_load rolled = {{tb_roll(f.x, back), tb_roll(f.y, back), tb_roll(f.z, back)},
                          {tb_roll(t.x, back), tb_roll(t.y, back), tb_roll(t.z, back)}};
  tb_add_load(w.head, tb_load_where(tb_not(tb_first_lanes(w.offset)), rolled));
  tb_add_load(w.tail, tb_load_where(tb_first_lanes(w.offset), rolled));
}

/* Adds the loads of a vector of terms to the sums. Each body gets its loads in the order of the terms however they are
 * spread, so its bits do not depend on how it was packed. */
TB_INLINE void tb_add_spread_loads(const tb_terms *terms, size_t first, const tb_load *load, size_t most_ends,
                                   tb_spread spread) {
  const size_t live = terms->count - first;
  if (spread == TB_ALIGNED) {
    TB_UNROLL for (size_t e = 0; e < most_ends; e++) {
      if (e >= terms->ends) break;
      double *sum = tb_at(terms->sum, tb_bodies_at(terms, first, e)[0]);
      tb_add_load(sum, TB_RARELY(live < TB_LANES) ? tb_load_where(tb_first_lanes(live), load[e]) : load[e]);
    }
    return;
  }
  if (spread == TB_IN_A_ROW) {
    /* Where two rows overlap, the one that starts further on reaches a body with the earlier term. */
    const bool two = most_ends > 1 && terms->ends > 1;
    const bool second_first = two && *tb_bodies_at(terms, first, 1) > *tb_bodies_at(terms, first, 0);
    if (second_first) tb_add_in_a_row(terms, first, 1, load[1]);
    tb_add_in_a_row(terms, first, 0, load[0]);
    if (two && !second_first) tb_add_in_a_row(terms, first, 1, load[1]);
    return;
  }
  tb_row rows[TB_MOST_ENDS][TB_LOAD_ROWS];
  TB_UNROLL for (size_t e = 0; e < most_ends; e++) {
    tb_put_vec((double *)rows[e], TB_FORCE, load[e].force);
    tb_put_vec((double *)rows[e], TB_TORQUE, load[e].torque);
  }
  for (size_t k = 0; k < TB_LANES && k < live; k++) {
    for (size_t e = 0; e < terms->ends && e < most_ends; e++) {
      double *sum = tb_at(terms->sum, tb_bodies_at(terms, first, e)[k]);
      TB_UNROLL for (size_t row = 0; row < TB_LOAD_ROWS; row++) sum[row * TB_BLOCK] += rows[e][row].lane[k];
    }
  }
}

TB_INLINE void tb_add_loads(const tb_terms *terms, size_t first, const tb_load *load, size_t most_ends) {
  tb_add_spread_loads(terms, first, load, most_ends, terms->aligned[first / TB_BLOCK] ? TB_ALIGNED : TB_SCATTERED);
}

TB_INLINE void tb_run_vector(const tb_terms *terms, size_t first, size_t most_ends, tb_spread spread, tb_law *law,
                             tb_potential *potential) {
  tb_motion end[TB_MOST_ENDS];
  tb_load load[TB_MOST_ENDS];
  TB_UNROLL for (size_t e = 0; e < most_ends; e++) {
    if (e >= terms->ends)
      end[e] = (tb_motion){.q.w = TB_REAL(1)};
    else if (spread == TB_IN_A_ROW && *tb_bodies_at(terms, first, e) % TB_LANES == 0)
      end[e] = tb_spread_motion(terms, first, e, TB_ALIGNED);
    else
      end[e] = tb_spread_motion(terms, first, e, spread);
    load[e] = (tb_load){0};
  }
  const double *data = tb_at(terms->data, first);
  if (law) {
    law(terms, data, end, load);
    tb_add_spread_loads(terms, first, load, most_ends, spread);
  }
  if (potential) tb_put(tb_at((tb_blocks){terms->energies, 1}, first), 0, potential(terms, data, end));
}

TB_INLINE void tb_run_vectors(const tb_terms *terms, size_t most_ends, tb_law *law) {
  for (size_t first = 0; first < terms->count; first += TB_LANES) {
    const tb_spread spread = tb_spread_of(terms, first);
    if (spread == TB_ALIGNED)
      tb_run_vector(terms, first, most_ends, TB_ALIGNED, law, NULL);
    else if (spread == TB_IN_A_ROW)
      tb_run_vector(terms, first, most_ends, TB_IN_A_ROW, law, NULL);
    else
      tb_run_vector(terms, first, most_ends, TB_SCATTERED, law, NULL);
  }
}

/* A law is compiled for each spread, and again for the usual terms, which have all their ends and use no velocity. It
 * then loads only the rows that it reads. */
TB_INLINE void tb_run_terms(const tb_terms *terms, size_t most_ends, tb_law *law, tb_potential *potential) {
  tb_terms own = *terms; /* which no store can change */
  if (law && own.ends == most_ends && !(own.traits & TB_USES_VELOCITY)) {
    own.ends = most_ends;
    own.traits &= ~TB_USES_VELOCITY;
    tb_run_vectors(&own, most_ends, law);
  } else if (law) {
    tb_run_vectors(&own, most_ends, law);
  }
  if (!potential) return;
  for (size_t first = 0; first < terms->count; first += TB_LANES)
    tb_run_vector(terms, first, most_ends, terms->aligned[first / TB_BLOCK] ? TB_ALIGNED : TB_SCATTERED, NULL,
                  potential);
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
