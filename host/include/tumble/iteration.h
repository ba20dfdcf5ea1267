/* Fixed-point iteration to round-off on the rates k of implicit stages, which move a state y for a time h:
 *
 *   while (tb_unsettled(c, y, h)) {
 *     tb_shift(c, u, y, h, k);
 *     tb_rates(c, t, u, better);
 *     tb_revise(c, k, better);
 *   }
 *
 * Coupled bodies converge ("settle") together. The rates of those that have converged are frozen while the others go
 * on, so a result does not depend on what shares its vector. */
#ifndef TUMBLE_ITERATION_H
#define TUMBLE_ITERATION_H

#include <float.h>

#include "stages.h"

enum { TB_MANY_ROUNDS = 16, TB_MOST_ROUNDS = 400 };

#define TB_NO_CONVERGENCE "the method's solver did not converge; try a smaller step"

/* Replaces a rate by its next iterate where it is not frozen, and returns how far apart they were. */
TB_INLINE tb_real tb_improve(tb_mask frozen, tb_vec *rate, tb_vec better) {
  const tb_real distance = tb_norm1(tb_sub(better, *rate));
  *rate = tb_select_vec(frozen, *rate, better);
  return distance;
}

TB_INLINE tb_mask tb_frozen(const tb_body *body) { return body->live & ~body->progress.active; }

/* The same for the rates of v and w, noting the change. */
TB_INLINE void tb_improve_acceleration(tb_progress *p, tb_mask frozen, tb_vec *linear, tb_vec *angular,
                                       tb_acceleration better) {
  p->moved.v += tb_improve(frozen, linear, better.linear);
  p->size.v = tb_norm1(better.linear);
  p->moved.w += tb_improve(frozen, angular, better.angular);
  p->size.w = tb_norm1(better.angular);
}

TB_INLINE void tb_improve_state(const tb_context *c, tb_progress *p, tb_mask frozen, tb_state *k,
                                const tb_state *better) {
  p->moved.x += tb_improve(frozen, &k->x, better->x);
  p->size.x = tb_norm1(better->x);
  tb_improve_acceleration(p, frozen, &k->v, &k->w, (tb_acceleration){better->v, better->w});
  if (c->attitude == TB_LIE) p->moved.attitude += tb_improve(frozen, &k->theta, better->theta);
  if (c->attitude == TB_MATRIX)
    p->moved.attitude += tb_improve(frozen, &k->R.x, better->R.x) + tb_improve(frozen, &k->R.y, better->R.y) +
                         tb_improve(frozen, &k->R.z, better->R.z);
  if (c->attitude == TB_QUATERNION) {
    const tb_real distance = tb_abs(better->q.w - k->q.w) + tb_improve(frozen, &k->q.v, better->q.v);
    p->moved.attitude = tb_fma(0.5, distance, p->moved.attitude);
    k->q.w = tb_select(frozen, k->q.w, better->q.w);
  }
}

/* Takes the next iterate of the accelerations, for one span element. */
TB_INLINE void tb_revise_acceleration(tb_body *body, tb_vec *linear, tb_vec *angular, tb_acceleration better) {
  tb_improve_acceleration(&body->progress, tb_frozen(body), linear, angular, better);
}

/* Takes the next iterate of the rates of whole states. In most iterations nothing is frozen, and nothing need be
 * selected. */
TB_INLINE void tb_revise(tb_context *c, tb_state *k, const tb_state *better) {
  EACH (i) {
    const tb_mask frozen = tb_frozen(&c->body[i]);
    if (TB_RARELY(tb_any(frozen)))
      tb_improve_state(c, &c->body[i].progress, frozen, &k[i], &better[i]);
    else
      tb_improve_state(c, &c->body[i].progress, (tb_mask){0}, &k[i], &better[i]);
  }
}

/* How far the iteration moved the state, each part relative to the power of two below its own size. The loose measure
 * is for a body at rest under loads that cancel, whose v and w are all noise: they count by how far they carry it. */
TB_INLINE tb_real tb_relative_change(const tb_progress *p, const tb_state *y, double h, bool loose) {
  const double per_time = 1 / fabs(h);
  const tb_real x = tb_fma(tb_norm1(y->x), per_time, DBL_MIN) + p->size.x;
  const tb_real v = tb_fma(loose ? tb_norm1(y->v) + x : tb_norm1(y->v), per_time, DBL_MIN) + p->size.v;
  const tb_real w = tb_fma(loose ? tb_norm1(y->w) + per_time : tb_norm1(y->w), per_time, DBL_MIN) + p->size.w;
  return tb_fma(fabs(h), p->moved.attitude, p->moved.x * tb_unit_scale(x)) +
         tb_fma(p->moved.v, tb_unit_scale(v), p->moved.w * tb_unit_scale(w));
}

/* Gives every body the largest changes of its island. */
TB_OUTLINE void tb_share_changes(tb_body *body, const uint32_t *islands, size_t count, double (*largest)[2]) {
  memset(largest, 0, count * sizeof *largest);
  for (size_t k = 0; k < count; k++) {
    const tb_progress *p = &body[k / TB_LANES].progress;
    const double change = TB_LANE(p->change, k % TB_LANES), loose = TB_LANE(p->loose_change, k % TB_LANES);
    double *island = largest[islands[k]];
    island[0] = change > island[0] ? change : island[0];
    island[1] = loose > island[1] ? loose : island[1];
  }
  for (size_t k = 0; k < count; k++) {
    tb_progress *p = &body[k / TB_LANES].progress;
    TB_LANE(p->change, k % TB_LANES) = largest[islands[k]][0];
    TB_LANE(p->loose_change, k % TB_LANES) = largest[islands[k]][1];
  }
}

/* The stopping criterion: the increment is below the last bit, or it is already tiny and rounding in the loads keeps
 * it from falling further (Hairer, McLachlan and Razakarivony, BIT 48, 2008). */
TB_INLINE void tb_judge_round(const tb_context *c, tb_progress *p, const tb_state *y, double h) {
  const tb_mask stuck = p->active & (p->change >= p->least_change);
  p->least_change = tb_min(p->change, p->least_change);
  p->active &= tb_not(p->change <= 1.5 * DBL_EPSILON);
  if (!TB_RARELY(tb_any(stuck) || c->round >= TB_MANY_ROUNDS)) {
    p->stalls = TB_REAL(0);
    return;
  }
  const tb_real loose = c->form == TB_COUPLED ? p->loose_change : tb_relative_change(p, y, h, true);
  p->stalls = tb_select(stuck & (loose >= p->least_loose_change), p->stalls + 1, 0);
  p->least_loose_change = tb_select(stuck, tb_min(loose, p->least_loose_change), p->least_loose_change);
  /* A wave that enters bodies at rest reaches one more in each iteration, long after it has faded to nothing. */
  if (c->round >= TB_MANY_ROUNDS) p->active &= tb_not(loose < DBL_EPSILON * DBL_EPSILON);
  p->active &= tb_not(((p->stalls >= 2) & (loose < 1e-14)) | ((p->stalls >= 12) & (loose < 1e-9)));
}

/* Applies the stopping criterion after an iteration, and returns the lanes that diverge. */
TB_INLINE tb_mask tb_end_round(tb_context *c, const tb_state *y, double h) {
  tb_mask diverging = {0};
  EACH (i) {
    tb_progress *p = &c->body[i].progress;
    p->change = tb_relative_change(p, &y[i], h, false);
    if (c->form == TB_COUPLED) p->loose_change = tb_relative_change(p, &y[i], h, true);
    const tb_real moved = (p->moved.x + p->moved.v) + (p->moved.w + p->moved.attitude);
    diverging |= p->active & tb_not(moved < INFINITY);
    /* Stop short of overflow, which would be reported as an error in a script's force. */
    if (c->form == TB_COUPLED && c->round > 4) diverging |= p->active & (moved > 1e100) & (p->change > 1);
    /* A frozen body did not need this iteration's evaluations. */
    c->body[i].tally -= tb_select(p->active, 0, (double)(c->evaluations - c->evaluations_before_round));
  }
  if (c->form == TB_COUPLED && c->job->islands && c->job->count > 1) {
    void *largest = tb_scratch(c, __COUNTER__, c->job->count * 2 * sizeof(double));
    if (largest) tb_share_changes(c->body, c->job->islands, c->job->count, largest);
  }
  EACH (i) tb_judge_round(c, &c->body[i].progress, &y[i], h);
  return diverging;
}

/* Whether another iteration is due. When none is, either all have converged or the step has failed. */
TB_INLINE bool tb_unsettled(tb_context *c, const tb_state *y, double h) {
  if (c->round == 0) {
    EACH (i) {
      tb_progress *p = &c->body[i].progress;
      p->active = c->body[i].live;
      p->stalls = TB_REAL(0);
      p->least_change = p->least_loose_change = TB_REAL(INFINITY);
    }
  } else if (TB_RARELY(tb_any(tb_end_round(c, y, h)) || c->round == TB_MOST_ROUNDS)) {
    tb_fail(c, TB_DIVERGED, TB_NO_CONVERGENCE);
  }
  /* A stage that overflows after the first iteration is the solver's failure, though a force reports it. */
  if (TB_RARELY(c->form == TB_COUPLED && c->status == TB_DIVERGED && c->round > 1))
    snprintf(c->job->message, TB_MESSAGE, TB_NO_CONVERGENCE);

  tb_mask active = {0};
  EACH (i) {
    tb_progress *p = &c->body[i].progress;
    p->moved = p->size = (tb_parts){0};
    active |= p->active;
  }
  const bool again = tb_any(active) && c->status == TB_OK;
  c->evaluations_before_round = c->evaluations;
  c->round = again ? c->round + 1 : 0;
  return again;
}

#endif
