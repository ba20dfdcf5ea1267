/* The generalized-alpha method on a Lie group, with the joints as equations of index 3.
 * Brüls, Cardona and Arnold, Mech. Mach. Theory 48, 2012.
 *
 * Beside the true accelerations u' it carries a filtered a, and takes Newmark's step with that:
 *
 *   (1 - alpha_m) a1 + alpha_m a0 = (1 - alpha_f) u1' + alpha_f u0'
 *                              q1 = q0 E(h u0 + h^2 ((1/2 - beta) a0 + beta a1))
 *                              u1 = u0 + h ((1 - gamma) a0 + gamma a1)
 *                           M u1' = f(q1, u1) + J(q1)^T lambda,   where g(q1) = 0.
 *
 * The velocities keep to the joints only to the method's order. */
#include "index3.h"
#include "turns.h"

enum { RHO };
static const tb_param options[] = {
    {"rho", TB_NUMBER, TB_RANGE, "what a step leaves of a vibration that is far too fast for it", .preset = 0.9,
     .low = 0, .high = 1},
    {0},
};

enum { FILTERED = 0, ACCELERATION = 6, LAST_STEP = 12, MEMORY };

typedef struct {
  double t, h, alpha_m, alpha_f, beta, gamma;
  const tb_state *start;
  tb_state *end;
  tb_vec *turn; /* from one to the other */
} newmark;

/* Chung and Hulbert's choice (J. Appl. Mech. 60, 1993), which damps slow motion least. */
TB_INLINE newmark weights(double rho) {
  const double alpha_m = (2 * rho - 1) / (rho + 1), alpha_f = rho / (rho + 1), gamma = 0.5 + alpha_f - alpha_m;
  return (newmark){.alpha_m = alpha_m, .alpha_f = alpha_f, .beta = (gamma + 0.5) * (gamma + 0.5) / 4, .gamma = gamma};
}

/* The first three equations, for span element i and a given u1'. Returns a1. */
TB_INLINE tb_acceleration advance(const tb_context *c, const newmark *n, size_t i, tb_acceleration k) {
  const double h = n->h, per = 1 / (1 - n->alpha_m);
  const tb_state *y = &n->start[i];
  const tb_acceleration a0 = get_memory(c, i, FILTERED), u0 = {y->v, y->w};
  tb_acceleration a1 = plus((tb_acceleration){0}, (1 - n->alpha_f) * per, k);
  a1 = plus(plus(a1, n->alpha_f * per, get_memory(c, i, ACCELERATION)), -n->alpha_m * per, a0);
  const tb_acceleration mean = plus(plus(u0, h * (0.5 - n->beta), a0), h * n->beta, a1);
  const tb_acceleration u1 = plus(plus(u0, h * (1 - n->gamma), a0), h * n->gamma, a1);
  n->end[i].x = tb_madd(y->x, h, mean.linear);
  n->end[i].q = tb_turn(y->q, h, mean.angular);
  n->turn[i] = tb_scale(h, mean.angular);
  n->end[i].v = u1.linear;
  n->end[i].w = u1.angular;
  return a1;
}

/* M^-1 f, with the gyroscopic term. */
TB_INLINE void accelerate(tb_context *c, double t, const tb_state *u, tb_acceleration *k) {
  tb_evaluate(c, t, u);
  EACH (i) {
    k[i] = tb_acceleration_of(c, u, i);
    k[i].angular = tb_euler_equations(&c->body[i], u[i].w, k[i].angular);
  }
}

/* The last equation, which is implicit in u1'. */
TB_INLINE void balance(tb_context *c, void *data, const tb_acceleration *k, tb_acceleration *better) {
  const newmark *n = data;
  EACH (i) advance(c, n, i, k[i]);
  accelerate(c, n->t + n->h, n->end, better);
  if (!tb_joints_of(c)) return;
  tb_linearize(c, n->end);
  add_reactions(c, n->end, n->h * n->h * n->beta * (1 - n->alpha_f) / (1 - n->alpha_m), k, better);
}

/* What is remembered fits one length of step: a much shorter one would take the velocities' error for a jolt. So a new
 * length starts afresh, from a = u' and a state that keeps to the joints. */
TB_INLINE void start(tb_context *c, double t, double h, tb_state *y, tb_acceleration *k) {
  if (!starts_afresh(c, LAST_STEP, h)) return;
  tb_linearize(c, y);
  project_poses(c, y, k);
  project_velocities(c, y, k);
  accelerate(c, t, y, k);
  tb_linearize(c, y);
  tb_hold_joints(c, k, 0, 1);
  EACH (i) {
    put_memory(c, i, FILTERED, k[i]);
    put_memory(c, i, ACCELERATION, k[i]);
  }
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  TB_SPAN(tb_state, end);
  TB_SPAN(tb_acceleration, k);
  TB_SPAN(tb_vec, turn);
  newmark n = weights(c->options[RHO].number);
  n.t = t;
  n.h = h;
  n.start = y;
  n.end = end;
  n.turn = turn;

  start(c, t, h, y, k);
  EACH (i) k[i] = get_memory(c, i, ACCELERATION);
  solve_on_joints(c, y, h, k, balance, &n);
  EACH (i) {
    put_memory(c, i, FILTERED, advance(c, &n, i, k[i]));
    put_memory(c, i, ACCELERATION, k[i]);
  }
  if (tb_joints_of(c)) check_turns(c, y, end, h, turn, true);
  EACH (i) tb_copy(c, &y[i], &end[i]);
}

TB_KERNEL(generalized_alpha, TB_TURNED, step)
TB_METHOD(generalized_alpha, TB_TREATS_JOINTS,
          .summary = "generalized-alpha on the rotation group; keeps joints satisfied", .order = 2, .params = options,
          .memory = MEMORY);
TB_PLUGIN(TB_INTEGRATOR(generalized_alpha));
