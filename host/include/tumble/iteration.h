/* Fixed-point iteration to round-off on the rates k of implicit stages, which move a state y for a time h:
 *
 *   while (tb_unsettled(c, y, h)) {
 *     tb_shift(c, u, y, h, k);
 *     tb_rates(c, t, u, better);
 *     tb_revise(c, k, better);
 *   }
 *
 * Coupled bodies settle together. The rates of those that have settled are frozen while the others go on, so a result
 * does not depend on what shares its vector. */
#ifndef TUMBLE_ITERATION_H
#define TUMBLE_ITERATION_H

#include <float.h>

#include "stages.h"

enum { TB_MOST_ROUNDS = 400 };

#define TB_NO_CONVERGENCE "the method's solver did not converge; try a smaller step"

/* Replaces a rate by a better one where it has not settled, and returns how far apart they were. */
TB_INLINE tb_real tb_improve(const tb_progress *p, tb_vec *rate, tb_vec better) {
  const tb_real distance = tb_norm1(tb_sub(better, *rate));
  *rate = tb_select_vec(p->active, better, *rate);
  return distance;
}

/* The same for the rates of v and w, noting the change. */
TB_INLINE void tb_revise_acceleration(tb_body *body, tb_vec *linear, tb_vec *angular, tb_acceleration better) {
  tb_progress *p = &body->progress;
  p->moved.v += tb_improve(p, linear, better.linear), p->size.v = tb_norm1(better.linear);
  p->moved.w += tb_improve(p, angular, better.angular), p->size.w = tb_norm1(better.angular);
}

/* The same for the rates of whole states. */
TB_INLINE void tb_revise(tb_context *c, tb_state *k, const tb_state *better) {
  EACH (i) {
    tb_progress *p = &c->body[i].progress;
    p->moved.x += tb_improve(p, &k[i].x, better[i].x), p->size.x = tb_norm1(better[i].x);
    tb_revise_acceleration(&c->body[i], &k[i].v, &k[i].w, (tb_acceleration){better[i].v, better[i].w});
    if (c->attitude == TB_LIE) p->moved.attitude += tb_improve(p, &k[i].theta, better[i].theta);
    if (c->attitude == TB_MATRIX)
      p->moved.attitude += tb_improve(p, &k[i].R.x, better[i].R.x) + tb_improve(p, &k[i].R.y, better[i].R.y) +
                           tb_improve(p, &k[i].R.z, better[i].R.z);
    if (c->attitude == TB_QUATERNION) {
      p->moved.attitude += tb_abs(better[i].q.w - k[i].q.w) + tb_improve(p, &k[i].q.v, better[i].q.v);
      k[i].q.w = tb_select(p->active, better[i].q.w, k[i].q.w);
    }
  }
}

/* How far the round moved the state, each part relative to its own size. The loose measure is for a body at rest under
 * loads that cancel, whose v and w are all noise: what counts then is how far they carry it. */
TB_INLINE tb_real tb_relative_change(const tb_progress *p, const tb_state *y, double h, bool loose) {
  const double per_time = 1 / fabs(h);
  const tb_real x = tb_fma(tb_norm1(y->x), per_time, DBL_MIN) + p->size.x;
  const tb_real v = tb_fma(loose ? tb_norm1(y->v) + x : tb_norm1(y->v), per_time, DBL_MIN) + p->size.v;
  const tb_real w = tb_fma(loose ? tb_norm1(y->w) + per_time : tb_norm1(y->w), per_time, DBL_MIN) + p->size.w;
  return tb_fma(fabs(h), p->moved.attitude, p->moved.x / x) + (p->moved.v / v + p->moved.w / w);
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

/* A body has settled when a round changes less than a last bit, or when rounding in the loads keeps a change that is
 * already tiny from falling further (Hairer, McLachlan and Razakarivony, BIT 48, 2008). */
TB_INLINE void tb_judge_round(const tb_context *c, tb_progress *p, const tb_state *y, double h) {
  const tb_mask stuck = p->active & (p->change >= p->least_change);
  p->least_change = tb_min(p->change, p->least_change);
  p->active &= tb_not(p->change <= DBL_EPSILON);
  if (!TB_RARELY(tb_any(stuck))) {
    p->stalls = TB_REAL(0);
    return;
  }
  const tb_real loose = c->form == TB_COUPLED ? p->loose_change : tb_relative_change(p, y, h, true);
  p->stalls = tb_select(stuck & (loose >= p->least_loose_change), p->stalls + 1, 0);
  p->least_loose_change = tb_select(stuck, tb_min(loose, p->least_loose_change), p->least_loose_change);
  p->active &= tb_not(((p->stalls >= 2) & (loose < 1e-14)) | ((p->stalls >= 12) & (loose < 1e-9)));
}

/* Takes stock of a round, and returns the lanes that have run away. */
TB_INLINE tb_mask tb_end_round(tb_context *c, const tb_state *y, double h) {
  tb_mask lost = {0};
  EACH (i) {
    tb_progress *p = &c->body[i].progress;
    p->change = tb_relative_change(p, &y[i], h, false);
    if (c->form == TB_COUPLED) p->loose_change = tb_relative_change(p, &y[i], h, true);
    lost |= p->active & tb_not((p->moved.x + p->moved.v) + (p->moved.w + p->moved.attitude) < INFINITY);
    /* A frozen body did not call for this round's evaluations. */
    c->body[i].tally -= tb_select(p->active, 0, (double)(c->evaluations - c->evaluations_before_round));
  }
  if (c->form == TB_COUPLED && c->job->islands && c->job->count > 1) {
    void *largest = tb_scratch(c, __COUNTER__, c->job->count * 2 * sizeof(double));
    if (largest) tb_share_changes(c->body, c->job->islands, c->job->count, largest);
  }
  EACH (i) tb_judge_round(c, &c->body[i].progress, &y[i], h);
  return lost;
}

/* Whether another round is due. When none is, either all have settled or the step has failed. */
TB_INLINE bool tb_unsettled(tb_context *c, const tb_state *y, double h) {
  if (c->round == 0) {
    EACH (i) {
      tb_progress *p = &c->body[i].progress;
      p->active = c->body[i].live, p->stalls = TB_REAL(0), p->least_change = p->least_loose_change = TB_REAL(INFINITY);
    }
  } else if (TB_RARELY(tb_any(tb_end_round(c, y, h)) || c->round == TB_MOST_ROUNDS)) {
    tb_fail(c, TB_DIVERGED, TB_NO_CONVERGENCE);
  }
  /* A later round that runs away is the solver's failure, even if a force was the first to notice. */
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
