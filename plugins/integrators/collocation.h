/* A fixed step of an implicit Runge-Kutta method on y = (x, v, q, w), solved to round-off. */
#ifndef COLLOCATION_H
#define COLLOCATION_H

#define TB_ABREAST 1
#include "fallback.h"
#include "turns.h"

/* Uncoupled bodies lend it copies, so that they themselves can stay in registers. */
TB_INLINE void restart_by_newton(tb_context *c, const tableau *method, const tb_mask *lanes, double t, double h,
                                 const tb_state *y, tb_state *k) {
  if (c->form == TB_COUPLED) {
    c->status = solve_by_newton(*c, method, NULL, lanes, t, h, y, k);
    return;
  }
  const tb_body *own = c->body;
  tb_body body = {.mass = own->mass,
                  .moments = own->moments,
                  .gyroscopic = own->gyroscopic,
                  .steady = own->steady,
                  .mobility = own->mobility,
                  .lever = own->lever,
                  .weight = own->weight,
                  .live = own->live};
  const tb_context copied = {.form = c->form, .n = 1, .body = &body, .traits = c->traits, .job = c->job};
  tb_state start, rates[MOST_STAGES] = {0};
  const tb_mask these = *lanes;
  tb_copy(c, &start, y);
  c->status = solve_by_newton(copied, method, NULL, &these, t, h, &start, rates);
  TB_UNROLL for (size_t j = 0; j < method->stages; j++) copy_where(these, &k[j], &rates[j]);
  c->body->tally += body.tally;
}

/* Checks the turns from y to each stage of the rates k, and to the end of the step. */
TB_OUTLINE int check_stages(tb_context copy, const tableau *method, double h, const tb_state *y, const tb_state *k) {
  tb_context *c = &copy;
  c->attitude = TB_QUATERNION;
  c->abreast = 1;
  const size_t s = method->stages, n = c->n;
  tb_state *u = tb_scratch(c, __COUNTER__, (s + 1) * n * sizeof *u);
  tb_vec *turn = tb_scratch(c, __COUNTER__, n * sizeof *turn);
  for (size_t j = 0; j <= s && c->status == TB_OK; j++)
    tb_shift_by_sum(c, u + j * n, y, h, j < s ? method->a[j] : method->b, k, s);
  for (size_t j = 0; j <= s && c->status == TB_OK; j++) {
    const double *a = j < s ? method->a[j] : method->b;
    EACH (i) {
      turn[i] = (tb_vec){0};
      for (size_t l = 0; l < s; l++) turn[i] = tb_madd(turn[i], h * a[l], u[l * n + i].w);
    }
    check_turns(c, y, u + j * n, j < s ? method->c[j] * h : h, turn, j == s);
  }
  return c->status;
}

TB_INLINE void collocate(tb_context *c, double t, double h, tb_state *y, const tableau *method) {
  const size_t s = method->stages, n = c->n;
  TB_SPANS(tb_state, u, s, MOST_STAGES);
  TB_SPANS(tb_state, k, s, MOST_STAGES);
  TB_SPAN(tb_state, better);
  TB_SPAN(tb_mask, dropped);
  TB_SPANS(tb_real, changes, 3, 3);

  tb_rates(c, t + h / 2, y, better); /* the first guess at every stage */
  TB_UNROLL for (size_t j = 0; j < s; j++) EACH (i) tb_weigh(c, &k[j * n + i], 1, &better[i]);
  EACH (i) {
    dropped[i] = (tb_mask){0};
    changes[i] = TB_REAL(INFINITY);
  }

  while (tb_unsettled(c, y, h)) { /* k_j = f(t + c_j h, y + h (a_j1 k_1 + a_j2 k_2 + ...)) */
    TB_UNROLL for (size_t j = 0; j < s; j++) tb_shift_by_sum(c, u + j * n, y, h, method->a[j], k, s);
    TB_UNROLL for (size_t j = 0; j < s; j++) {
      tb_rates(c, t + method->c[j] * h, u + j * n, better);
      tb_revise(c, k + j * n, better);
    }
    drop_diverging(c, y, h, dropped, changes);
  }
  if (needs_newton(c, dropped)) restart_by_newton(c, method, dropped, t, h, y, k);
  if (tb_joints_of(c)) c->status = check_stages(*c, method, h, y, k);

  tb_shift_by_sum(c, y, y, h, method->b, k, s);
  tb_renormalize(c, y);
}

#endif
