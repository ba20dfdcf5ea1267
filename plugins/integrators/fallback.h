/* Plain iteration needs no matrix, so it goes first. An island on which it fails, as it does on a stiff one, starts
 * again by Newton's method. */
#ifndef FALLBACK_H
#define FALLBACK_H

#include "newton.h"

/* Whether the changes of a round are far above round-off. */
TB_INLINE tb_mask is_large(const tb_context *c, const tb_progress *p) {
  return c->round > 2 ? (c->form == TB_COUPLED ? p->loose_change : p->change) > 1e-3 : (tb_mask){0};
}

/* Takes islands out of the iteration before it would give up on them. Those are `dropped` whose changes are large and
 * have grown to four times their least, or have long stopped falling above the rounding of the island's positions. */
TB_INLINE void drop_diverging(tb_context *c, const tb_state *y, double h, tb_mask *dropped, tb_real *spans) {
  enum { STALLED = 10 };
  tb_real *least = spans, *now = least + c->n, *length = now + c->n;
  tb_mask suspect = {0};
  EACH (i) {
    const tb_progress *p = &c->body[i].progress;
    const tb_real moved = (p->moved.x + p->moved.v) + (p->moved.w + p->moved.attitude);
    const double most = c->round == TB_MOST_ROUNDS - 1 ? 0 : c->form == TB_COUPLED && c->round > 4 ? 1e100 : INFINITY;
    now[i] = tb_select(moved < most, 0, INFINITY);
    suspect |= p->active & ((now[i] > 0) | is_large(c, p) | (p->stalls >= (double)STALLED));
  }
  if (!TB_RARELY(tb_any(suspect))) return;
  EACH (i) {
    now[i] += displacement(gyration_radius(c, &c->body[i]), TB_REAL(fabs(h)), c->body[i].progress.moved);
    length[i] = rounding_length(c, i, y, TB_REAL(fabs(h)));
  }
  island_maximum(c, now);
  island_maximum(c, length);
  EACH (i) {
    tb_progress *p = &c->body[i].progress;
    const tb_mask large = is_large(c, p), stalled = p->stalls >= (double)STALLED;
    const tb_mask noise = stalled & (now[i] <= 256 * DBL_EPSILON * length[i]);
    const tb_mask ends = p->active & ((now[i] == INFINITY) | stalled | (large & (now[i] > 4 * least[i])));
    least[i] = tb_select(large, tb_min(now[i], least[i]), least[i]);
    dropped[i] |= ends & tb_not(noise);
    p->active &= tb_not(ends);
    c->body[i].tally += tb_select(ends, (double)(c->evaluations - c->evaluations_before_round), 0);
  }
}

/* After the iteration. If a force in Lua was the first to notice it run away, its whole world is dropped. */
TB_INLINE bool needs_newton(tb_context *c, tb_mask *dropped) {
  if (TB_RARELY(c->status == TB_DIVERGED)) {
    EACH (i) dropped[i] = c->body[i].live;
    c->status = TB_OK;
  }
  return TB_RARELY(any_of(c, dropped)) && c->status == TB_OK;
}

/* Solves for the stages of a step of h, and leaves in `lanes` those that succeed. The guess is that the stages lie
 * where the rates k took them in a step `share` times as long. */
static void solve_from(newton *s, tb_mask *lanes, double share, double t, double h, const tb_state *y, tb_state *k) {
  tb_context *c = &s->context;
  tb_real *steps = tb_scratch(c, __COUNTER__, c->n * sizeof *steps);
  if (c->status != TB_OK) return;
  for (size_t i = 0; i < c->n; i++) {
    steps[i] = TB_REAL(h);
    s->iteration[i].has_jacobian = (tb_mask){0};
    for (size_t j = i; j < s->matrix.method->stages * c->n; j += c->n) {
      tb_state guess = {0};
      if (share > 0) tb_weigh(&(tb_context){.attitude = TB_QUATERNION}, &guess, share, &k[j]);
      copy_where(lanes[i], &k[j], &guess);
    }
  }
  solve_stages(s, lanes, t, h, steps, y, k);
  for (size_t i = 0; i < c->n; i++) lanes[i] &= tb_not(s->iteration[i].failed);
}

/* The start of a step may be too far from its stages for Newton's method, as when an impact has flung a light link that
 * its damper stops at once. Such an island goes by continuation: it solves ever longer steps, each from the last. */
TB_OUTLINE int solve_by_newton(tb_context context, const tableau *method, const implicit_equation *own,
                               const tb_mask *lanes, double t, double h, const tb_state *y, tb_state *k) {
  enum { RUNGS = 12 }; /* each is four times as long as the last */
  newton s;
  open_newton(&s, context, method, h, false);
  s.matrix.implicit_equation = own;
  tb_context *c = &s.context;
  tb_mask *direct = tb_scratch(c, __COUNTER__, 2 * c->n * sizeof *direct);
  if (direct) {
    tb_mask *continued = direct + c->n;
    memcpy(direct, lanes, c->n * sizeof *direct);
    solve_from(&s, direct, 0, t, h, y, k);
    for (size_t i = 0; i < c->n; i++) continued[i] = lanes[i] & tb_not(direct[i]);
    for (int rung = RUNGS; rung >= 0 && any_of(c, continued); rung--)
      solve_from(&s, continued, rung == RUNGS ? 0 : 0.25, t, ldexp(h, -2 * rung), y, k);
    for (size_t i = 0; i < c->n; i++)
      if (tb_any(lanes[i] & tb_not(direct[i] | continued[i])))
        tb_fail(c, TB_DIVERGED, "Newton's method did not converge; try a smaller step");
  }
  close_linearized(&s.matrix);
  return c->status;
}

/* Solves a = G(a) to round-off, starting from the guess in the span a, for accelerations that change the v and w of y
 * for about the time h. Only islands under varying loads can be stiff, so only they go on to Newton's method. */
TB_INLINE void solve_accelerations(tb_context *c, const tb_state *y, double h, tb_acceleration *a, acceleration_map *G,
                                   void *data) {
  TB_SPAN(tb_acceleration, better);
  TB_SPAN(tb_mask, dropped);
  TB_SPANS(tb_real, changes, 3, 3);
  EACH (i) {
    dropped[i] = (tb_mask){0};
    changes[i] = TB_REAL(INFINITY);
  }
  while (tb_unsettled(c, y, h)) {
    G(c, data, a, better);
    EACH (i) tb_revise_acceleration(&c->body[i], &a[i].linear, &a[i].angular, better[i]);
    if (c->form == TB_COUPLED) drop_diverging(c, y, h, dropped, changes);
  }
  if (c->form != TB_COUPLED || !needs_newton(c, dropped)) return;
  static const tableau backward = {1, {{1}}, {1}, {1}};
  TB_SPAN(tb_state, k);
  c->status = solve_by_newton(*c, &backward, &(implicit_equation){G, data, y, h}, dropped, 0, h, y, k);
  EACH (i) {
    a[i].linear = tb_select_vec(dropped[i], k[i].v, a[i].linear);
    a[i].angular = tb_select_vec(dropped[i], k[i].w, a[i].angular);
  }
}

#endif
