/* Newton's method for the rates k of implicit stages: k_j = f(t + c_j h, y + h (a_j1 k_1 + a_j2 k_2 + ...)).
 * Hairer and Wanner, Solving Ordinary Differential Equations II, IV.8.
 *
 * The iteration starts with one Jacobian for all stages, and keeps it for as long as each correction is under a quarter
 * of the last. One that is not is dropped, and the Jacobian is found again at each stage, which follows a stiff
 * direction that turns within the step. */
#ifndef NEWTON_H
#define NEWTON_H

#include "adaptive.h"
#include "linearized.h"

/* How the iteration stands for a vector of bodies. */
typedef struct {
  tb_mask has_jacobian, failed;
  tb_mask plain;       /* in: the Jacobian is taken to be zero, which makes this fixed-point iteration */
  tb_mask fresh;       /* the stages have moved only by round-off since it was found */
  tb_real updates;     /* of the Jacobian, in this step */
  tb_real first, last; /* the sizes of those corrections */
} iteration;

typedef struct {
  tb_context context;
  linearized matrix;
  bool adaptive; /* corrections are measured against the tolerance, not the size of the island */
  double target; /* for what the corrections to come would add up to */
  int most_iterations, most_updates;
  double span; /* of the world's step */

  /* Spans; the first three have one for each stage. */
  tb_state *u, *f, *correction;
  iteration *iteration;
  tb_mask *active, *updated, *some, *central, *solved;
  tb_real *size, *moved, *length; /* of the correction; how far it moves the island, as a share of its length */
  tb_real *speed, *angular_speed; /* the island's largest */
  tb_parts *increments;
} newton;

TB_OUTLINE void open_newton(newton *s, tb_context context, const tableau *method, double span, bool adaptive) {
  *s = (newton){.context = context, .adaptive = adaptive, .span = span};
  tb_context *c = &s->context;
  const size_t n = c->n, all = method->stages * n;
  s->target = 0x1p-30 * DBL_EPSILON;
  s->most_iterations = 100;
  s->most_updates = 30;
  if (adaptive) { /* a step's true error is below its estimate by about the root of the tolerance */
    s->target = fmin(0.03, sqrt(c->options[TOLERANCE].number));
    s->most_iterations = 12;
    s->most_updates = 4;
  }
  open_linearized(&s->matrix, c, method);
  s->u = tb_scratch(c, __COUNTER__, 3 * all * sizeof *s->u);
  s->iteration = tb_scratch(c, __COUNTER__, n * sizeof *s->iteration);
  s->active = tb_scratch(c, __COUNTER__, 5 * n * sizeof *s->active);
  s->size = tb_scratch(c, __COUNTER__, 5 * n * sizeof *s->size);
  s->increments = tb_scratch(c, __COUNTER__, n * sizeof *s->increments);
  if (c->status != TB_OK) return;
  s->f = s->u + all;
  s->correction = s->f + all;
  s->updated = s->active + n;
  s->some = s->updated + n;
  s->central = s->some + n;
  s->solved = s->central + n;
  s->moved = s->size + n;
  s->length = s->moved + n;
  s->speed = s->length + n;
  s->angular_speed = s->speed + n;
  memset(s->iteration, 0, n * sizeof *s->iteration);
}

/* How far a change of rates carries a body in the time h. */
TB_INLINE tb_real displacement(tb_real radius, tb_real h, tb_parts change) {
  return h * (tb_fma(h, change.v, change.x) + radius * tb_fma(h, change.w, change.attitude));
}

/* The loads may round positions to a length that no state shows, as a spring does whose end rests at the origin. So an
 * iteration that goes on for long assumes at least the length `hidden`. */
static void find_lengths(newton *s, const tb_real *h, const tb_state *y, int number) {
  tb_context *c = &s->context;
  const tb_real assumed = TB_REAL(number > 10 ? 1 : DBL_MIN / DBL_EPSILON);
  const tb_state *last = s->u + (s->matrix.method->stages - 1) * c->n;
  for (size_t i = 0; i < c->n; i++) {
    const tb_real hidden = s->adaptive ? scale_of(c, i, POSITION_SCALE) : assumed;
    s->length[i] = tb_max(rounding_length(c, i, y, tb_abs(h[i])), tb_largest(last[i].x) + hidden);
  }
  island_maximum(c, s->length);
}

/* A difference is best over the geometric mean of a number's rounding and the range in which the loads change. For a
 * position that range is taken to be the way that the body goes in the step, which does not depend on the origin. A
 * body's loads are rounded like its neighbours', so one that stands still among them is not perturbed much less. */
static void choose_increments(newton *s, const tb_real *h, const tb_state *u, const tb_state *f) {
  tb_context *c = &s->context;
  const double root = 0x1p-26, slowest = 0x1p-18 / fabs(s->span);
  for (size_t i = 0; i < c->n; i++) {
    s->speed[i] = tb_largest(u[i].v);
    s->angular_speed[i] = tb_largest(u[i].w);
  }
  island_maximum(c, s->speed);
  island_maximum(c, s->angular_speed);
  for (size_t i = 0; i < c->n; i++) {
    const tb_real time = tb_abs(h[i]), v = tb_fma(time, tb_largest(f[i].v), tb_largest(u[i].v));
    const tb_real length = tb_max(s->length[i], root * time * v);
    const tb_real speed = s->adaptive ? scale_of(c, i, VELOCITY_SCALE) : TB_REAL(0);
    const tb_real rates = s->adaptive ? scale_of(c, i, RATES_SCALE) : TB_REAL(0);
    const tb_real x =
        root * length * tb_sqrt(tb_max(tb_min(time * tb_largest(u[i].v) / length, TB_REAL(1)), TB_REAL(root)));
    s->increments[i] = (tb_parts){
        .x = x,
        .v = root * (tb_fma(slowest, length, tb_max(v, s->speed[i] / 16)) + speed),
        .w = root * (tb_fma(time, tb_largest(f[i].w), tb_max(tb_largest(u[i].w), s->angular_speed[i] / 16)) +
                     (slowest + rates)),
        .attitude = tb_max(tb_min(x / gyration_radius(c, &c->body[i]), TB_REAL(0x1p-12)), TB_REAL(root)),
    };
    /* A method's own equation has no unknown poses. Its velocities stand for them, and must move the body as far. */
    if (!s->matrix.implicit_equation) continue;
    s->increments[i].v = tb_max(s->increments[i].v, root * length / time);
    s->increments[i].w = tb_max(s->increments[i].w, s->increments[i].attitude / time);
  }
}

/* Finds the Jacobians of the lanes in `renewed`, at the present stages. */
static void update_jacobians(newton *s, double t, double lead_h, const tb_real *h) {
  const tableau *method = s->matrix.method;
  const size_t n = s->context.n;
  for (size_t i = 0; i < n; i++) s->central[i] = s->iteration[i].updates >= 3;
  for (size_t j = 0; j < method->stages; j++) {
    for (size_t i = 0; i < n; i++)
      s->some[i] = j == method->stages / 2 ? s->updated[i] : s->updated[i] & s->iteration[i].has_jacobian;
    if (!any_of(&s->context, s->some)) continue;
    choose_increments(s, h, s->u + j * n, s->f + j * n);
    differentiate(&s->matrix, s->some, s->central, j, t + method->c[j] * lead_h, s->u + j * n, s->f + j * n,
                  s->increments);
  }
  for (size_t i = 0; i < n; i++) {
    s->some[i] = s->updated[i] & tb_not(s->iteration[i].has_jacobian);
    s->iteration[i].updates += tb_select(s->updated[i], 1, 0);
    s->iteration[i].has_jacobian |= s->updated[i];
  }
  use_for_all_stages(&s->matrix, s->some);
}

/* u_j = y + h (a_j1 k_1 + a_j2 k_2 + ...), and f_j = f(t + c_j h, u_j) */
static void evaluate_stages(newton *s, double t, double lead_h, const tb_real *h, const tb_state *y,
                            const tb_state *k) {
  const tableau *method = s->matrix.method;
  const size_t n = s->context.n;
  for (size_t j = 0; j < method->stages; j++) {
    for (size_t i = 0; i < n; i++) {
      tb_state sum;
      tb_weighted_sum(&(tb_context){.attitude = TB_QUATERNION, .n = n}, &sum, i, method->a[j], k, method->stages);
      move_by(&s->u[j * n + i], &y[i], h[i], &sum);
    }
    evaluate(&s->matrix, s->active, t + method->c[j] * lead_h, s->u + j * n, s->f + j * n);
  }
}

/* Divides s->correction by Newton's matrix for the steps h, in some lanes. */
static void divide_corrections(newton *s, const tb_mask *lanes, const tb_real *h) {
  for (size_t i = 0; i < s->context.n; i++) s->solved[i] = lanes[i] & tb_not(s->iteration[i].plain);
  factor(&s->matrix, s->solved, h);
  solve(&s->matrix, s->solved, s->correction);
}

/* Solves for the corrections to k, and measures each island's largest. */
static void find_corrections(newton *s, const tb_real *h, const tb_state *y, const tb_state *k) {
  tb_context *c = &s->context;
  const size_t all = s->matrix.method->stages * c->n;
  for (size_t i = 0; i < all; i++)
    for (size_t e = 0; e < ENTRIES; e++) ENTRY(&s->correction[i], e) = ENTRY(&s->f[i], e) - ENTRY(&k[i], e);
  divide_corrections(s, s->active, h);
  for (size_t i = 0; i < c->n; i++) {
    tb_real moved = TB_REAL(0), squares = TB_REAL(0);
    for (const tb_state *d = s->correction + i; d < s->correction + all; d += c->n) {
      const tb_parts parts = {tb_norm1(d->x), tb_norm1(d->v), tb_norm1(d->w), tb_abs(d->q.w) + tb_norm1(d->q.v)};
      moved += displacement(gyration_radius(c, &c->body[i]), tb_abs(h[i]), parts);
      if (s->adaptive) squares += squared_norm(c, i, &y[i], h[i], d);
    }
    s->moved[i] = moved / s->length[i];
    s->size[i] = s->adaptive ? tb_sqrt(squares / (double)s->matrix.method->stages) : s->moved[i];
  }
  island_maximum(c, s->size);
  island_maximum(c, s->moved);
}

TB_INLINE tb_mask is_slow(const newton *s, size_t i) { return s->size[i] > 0.25 * s->iteration[i].last; }

/* Whether a correction is small enough to be round-off. The more new Jacobians have failed to reduce it, the noisier
 * the loads are taken to be. They may round the state, or lose up to half the digits of the step's own change, as the
 * reactions on a body with hardly any moment of inertia do. */
TB_INLINE tb_mask is_noise(const newton *s, size_t i) {
  const iteration *own = &s->iteration[i];
  const tb_real failures = tb_select(s->updated[i], tb_min(own->updates, TB_REAL(16)), 0), square = failures * failures;
  const tb_mask of_state = s->moved[i] <= 16 * DBL_EPSILON * (square + 1);
  const tb_mask of_change = s->size[i] <= 4 * DBL_EPSILON * square * square * square * tb_min(own->first, TB_REAL(1));
  return (of_state | of_change) & (s->size[i] <= 1);
}

/* Fixed-point iteration corrects poses and velocities by turns, so the ratio of two corrections predicts nothing. */
TB_INLINE tb_mask has_converged(const newton *s, size_t i, int number) {
  const tb_real size = s->size[i], ratio = size / s->iteration[i].last;
  if (number == 1) return size == 0;
  const tb_mask plain = s->iteration[i].plain, predicted = ratio * size <= (1 - ratio) * s->target;
  return (size == 0) | (is_slow(s, i) & is_noise(s, i)) | (predicted & (tb_not(plain) | (size <= s->target)));
}

/* A Jacobian from an earlier guess, at which a spring was stretched, is far too stiff across the spring, and makes
 * every correction small. So an iteration that has needed several ends only on one found where it ends. With a
 * tolerance the step's estimate of its error is the guard. */
TB_INLINE tb_mask needs_jacobian(const newton *s, size_t i, int number) {
  const iteration *own = &s->iteration[i];
  tb_mask needs = is_slow(s, i) & tb_not(is_noise(s, i));
  if (!s->adaptive) needs |= has_converged(s, i, number) & (own->updates >= 2) & tb_not(own->fresh);
  return s->active[i] & tb_not(own->plain) & needs & (own->updates < s->most_updates);
}

/* Applies the corrections, and ends the iterations that have succeeded or failed. A matrix that is nearly singular
 * could throw the iteration to some far solution, which is not the motion's. So a correction that is larger than the
 * first is cut to four times the last. */
static void correct(newton *s, tb_state *k, int number) {
  const size_t n = s->context.n;
  for (size_t i = 0; i < n; i++) {
    iteration *own = &s->iteration[i];
    const tb_real size = s->size[i], ratio = size / own->last;
    if (number == 1) own->first = size;
    const tb_real share = tb_min(tb_max(own->first, 4 * own->last) / size, TB_REAL(1));
    for (size_t j = i; j < s->matrix.method->stages * n; j += n)
      for (size_t e = 0; e < ENTRIES; e++)
        ENTRY(&k[j], e) += tb_select(s->active[i], share * ENTRY(&s->correction[j], e), 0);
    const tb_mask done = has_converged(s, i, number);
    own->fresh = (own->fresh | s->updated[i]) & is_noise(s, i);
    const tb_mask runs_away = own->plain & (size > 4 * own->first);
    const tb_mask hopeless = tb_not(size < INFINITY) | runs_away | ((ratio >= 1) & (own->updates >= s->most_updates));
    own->failed |= s->active[i] & tb_not(done) & (number < s->most_iterations ? hopeless : s->active[i]);
    s->active[i] &= tb_not(done | own->failed);
    own->last = share * size;
  }
}

/* Improves the guess k in some lanes, until it is right or their iteration has `failed`. Returns the job's status. */
TB_OUTLINE int solve_stages(newton *s, const tb_mask *lanes, double t, double lead_h, const tb_real *h,
                            const tb_state *y, tb_state *k) {
  tb_context *c = &s->context;
  for (size_t i = 0; i < c->n; i++) {
    s->active[i] = lanes[i];
    s->iteration[i] = (iteration){
        .has_jacobian = s->iteration[i].has_jacobian, .plain = s->iteration[i].plain, .last = TB_REAL(INFINITY)};
  }
  for (int number = 1; c->status == TB_OK && any_of(c, s->active); number++) {
    evaluate_stages(s, t, lead_h, h, y, k);
    find_lengths(s, h, y, number);
    for (size_t i = 0; i < c->n; i++)
      s->updated[i] = s->active[i] & tb_not(s->iteration[i].has_jacobian | s->iteration[i].plain);
    if (any_of(c, s->updated)) update_jacobians(s, t, lead_h, h);
    find_corrections(s, h, y, k);
    for (size_t i = 0; i < c->n; i++) s->updated[i] = needs_jacobian(s, i, number);
    if (any_of(c, s->updated)) {
      update_jacobians(s, t, lead_h, h);
      find_corrections(s, h, y, k);
    }
    correct(s, k, number);
  }
  /* Forces in Lua refuse a stage that is not finite. Their world is one island, whose iteration has run away. */
  if (c->status == TB_DIVERGED)
    for (size_t i = 0; i < c->n; i++) {
      s->iteration[i].failed = lanes[i];
      c->status = TB_OK;
    }
  return c->status;
}

#endif
