/* Fixed-point iteration to round-off, for implicit stages:
 *
 *   while (tb_unsettled(c)) {
 *     tb_rates(c, t, u, k);
 *     EACH(i) { ...; tb_revise(c, i, &u[i], &better, &y[i], h); }
 *   }
 *
 * Coupled bodies settle together. Those that have settled are frozen while the others go on, so a result does not
 * depend on what shares its vector. */
#ifndef TUMBLE_ITERATION_H
#define TUMBLE_ITERATION_H

#include <float.h>

#include "stages.h"

enum { TB_MOST_ROUNDS = 400 };

#define TB_NO_CONVERGENCE "the method's solver did not converge; try a smaller step"

/* |a - b| over the size of a and of its value y at the start of the step, and over `floor` too. */
TB_INLINE tb_real tb_relative_change(tb_vec a, tb_vec b, tb_vec y, tb_real floor) {
  return tb_norm1(tb_sub(a, b)) / (tb_norm1(a) + (tb_norm1(y) + floor));
}

/* Replaces the iterate u by a better one where it has not settled, and notes how much that changed it. */
TB_INLINE void tb_revise(tb_context *c, size_t i, tb_state *u, const tb_state *better, const tb_state *y, double h) {
  tb_body *body = &c->body[i];
  const tb_real tiny = TB_REAL(DBL_MIN);
  const tb_quat dq = tb_madd_quat(better->q, -1, u->q);
  const tb_mat dR = tb_madd_mat(better->R, -1, u->R);
  tb_real pose = c->attitude == TB_MATRIX ? (tb_norm1(dR.x) + tb_norm1(dR.y) + tb_norm1(dR.z)) / 8
                                          : (tb_abs(dq.w) + tb_norm1(dq.v)) / 2;
  pose += tb_relative_change(better->x, u->x, y->x, tiny);
  const tb_real change =
      pose + tb_relative_change(better->v, u->v, y->v, tiny) + tb_relative_change(better->w, u->w, y->w, tiny);
  body->change += change;
  /* At rest under loads that cancel, v and w are all noise. What counts then is how far they move the body. */
  body->loose_change += c->form != TB_COUPLED
                            ? change
                            : pose + tb_relative_change(better->v, u->v, y->v, tiny + tb_norm1(y->x) * (1 / fabs(h))) +
                                  tb_relative_change(better->w, u->w, y->w, TB_REAL(1 / fabs(h)));
  u->x = tb_select_vec(body->active, better->x, u->x);
  u->v = tb_select_vec(body->active, better->v, u->v);
  u->w = tb_select_vec(body->active, better->w, u->w);
  if (c->attitude != TB_MATRIX) u->q = tb_select_quat(body->active, better->q, u->q);
  if (c->attitude == TB_MATRIX)
    u->R = (tb_mat){tb_select_vec(body->active, better->R.x, u->R.x), tb_select_vec(body->active, better->R.y, u->R.y),
                    tb_select_vec(body->active, better->R.z, u->R.z)};
}

/* Gives every body the largest changes of its island. */
static inline void tb_share_changes(tb_body *body, const uint32_t *islands, size_t count, double (*largest)[2]) {
  memset(largest, 0, count * sizeof *largest);
  for (size_t k = 0; k < count; k++) {
    const tb_body *b = &body[k / TB_LANES];
    const double change = TB_LANE(b->change, k % TB_LANES), loose = TB_LANE(b->loose_change, k % TB_LANES);
    double *island = largest[islands[k]];
    island[0] = change > island[0] ? change : island[0];
    island[1] = loose > island[1] ? loose : island[1];
  }
  for (size_t k = 0; k < count; k++) {
    tb_body *b = &body[k / TB_LANES];
    TB_LANE(b->change, k % TB_LANES) = largest[islands[k]][0];
    TB_LANE(b->loose_change, k % TB_LANES) = largest[islands[k]][1];
  }
}

/* A body has settled when a round changes nothing but last bits, or when rounding in the loads keeps a change that is
 * already tiny from falling further (Hairer, McLachlan and Razakarivony, BIT 48, 2008). */
TB_INLINE void tb_judge_round(tb_body *body) {
  body->stalls = tb_select(body->change < body->least_change, 0, body->stalls + 1);
  body->least_change = tb_min(body->change, body->least_change);
  const tb_mask stalled =
      ((body->stalls >= 2) & (body->loose_change < 1e-14)) | ((body->stalls >= 12) & (body->loose_change < 1e-9));
  body->active &= tb_not((body->change <= 2 * DBL_EPSILON) | stalled);
}

/* Whether another round is due. When none is, either all have settled or the step has failed. */
TB_INLINE bool tb_unsettled(tb_context *c) {
  tb_mask active = {0}, lost = {0};
  if (c->round > 0 && c->form == TB_COUPLED && c->job->islands) {
    EACH(i) lost |= c->body[i].active & tb_not(c->body[i].change < INFINITY);
    void *largest = tb_scratch(c, __COUNTER__, c->job->count * 2 * sizeof(double));
    if (largest) tb_share_changes(c->body, c->job->islands, c->job->count, largest);
  }
  EACH(i) {
    tb_body *body = &c->body[i];
    if (c->round == 0) {
      body->active = body->live, body->least_change = TB_REAL(INFINITY), body->stalls = TB_REAL(0);
    } else {
      /* A frozen body did not call for this round's evaluations. */
      body->tally -= tb_select(body->active, 0, (double)(c->evaluations - c->evaluations_before_round));
      lost |= body->active & tb_not(body->change < INFINITY);
      tb_judge_round(body);
    }
    body->change = body->loose_change = TB_REAL(0);
    active |= body->active;
  }
  /* A later round that runs away is the solver's failure, even if a force was the first to notice. */
  if (TB_RARELY(c->status == TB_DIVERGED && c->round > 1)) snprintf(c->job->message, TB_MESSAGE, TB_NO_CONVERGENCE);
  if (TB_RARELY(tb_any(lost) || c->round == TB_MOST_ROUNDS)) tb_fail(c, TB_DIVERGED, TB_NO_CONVERGENCE);
  const bool again = tb_any(active) && c->status == TB_OK;
  c->evaluations_before_round = c->evaluations;
  c->round = again ? c->round + 1 : 0;
  return again;
}

#endif
