/* RATTLE: half a kick, a drift that ends on the joints, and half a kick after which the velocities keep to them.
 * Andersen, J. Comput. Phys. 52, 1983; Hairer, Lubich and Wanner, Geometric Numerical Integration, VII.1.
 *
 * The drift turns a body at constant rates, as in the variational form for Lie groups (Hante and Arnold, J. Comput.
 * Appl. Math. 387, 2021). With u the velocities of the drift, M the masses and moments, and T(a) = dexp^-1 at a,
 *
 *   T(h u) M u = M u0 + h/2 (f(q0, u) + J(q0)^T lambda)
 *           q1 = q0 E(h u),                                        where g(q1) = 0
 *         M u1 = T(-h u) M u + h/2 (f(q1, u) + J(q1)^T mu),        where J(q1) u1 = 0. */
#include "index3.h"
#include "last_loads.h"

/* The last half kick, as a first guess at the next, and the length of its step. */
enum { LAST_KICK = LAST_LOADS_ROWS, LAST_STEP = LAST_KICK + 6, MEMORY };

/* I^-1 T(h w) I w - w */
TB_INLINE tb_vec dexp_correction(const tb_body *body, double h, tb_vec w) {
  const tb_vec m = tb_times(body->moments, w);
  return tb_times(body->inverse, tb_sub(tb_dexp_inverse(tb_scale(h, w), m), m));
}

typedef struct {
  double t, h;
  const tb_state *start;
  tb_state *u; /* the velocities of the drift, with the pose at one of its ends */
} drift;

/* u = u0 + h/2 k, at q0. */
TB_INLINE void kick(const tb_context *c, const drift *d, const tb_acceleration *k) {
  EACH (i) {
    const tb_state *y = &d->start[i];
    d->u[i].x = y->x;
    d->u[i].q = y->q;
    d->u[i].v = tb_madd(y->v, d->h / 2, k[i].linear);
    d->u[i].w = tb_madd(y->w, d->h / 2, k[i].angular);
  }
}

TB_INLINE void move(const tb_context *c, double h, tb_state *u) {
  EACH (i) {
    u[i].x = tb_madd(u[i].x, h, u[i].v);
    u[i].q = tb_turn(u[i].q, h, u[i].w);
  }
}

/* The first two equations, which are implicit in k. */
TB_INLINE void first_half(tb_context *c, void *data, const tb_acceleration *k, tb_acceleration *better) {
  const drift *d = data;
  kick(c, d, k);
  if (loads_use_velocity(c)) tb_evaluate(c, d->t, d->u);
  EACH (i) {
    better[i] = tb_acceleration_of(c, d->u, i);
    better[i].angular = tb_madd(better[i].angular, -2 / d->h, dexp_correction(&c->body[i], d->h, d->u[i].w));
  }
  if (!tb_joints_of(c)) return;
  move(c, d->h, d->u);
  add_reactions(c, d->u, d->h * d->h / 2, k, better);
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  TB_SPAN(tb_state, u);
  TB_SPAN(tb_acceleration, k);
  drift d = {t, h, y, u};

  tb_linearize(c, y);
  if (tb_joints_of(c) && starts_afresh(c, LAST_STEP, h)) project_poses(c, y, k);
  if (!loads_use_velocity(c)) recall_last_loads(c, t, h, y);
  EACH (i) k[i] = get_memory(c, i, LAST_KICK);
  solve_on_joints(c, y, h / 2, k, first_half, &d);
  kick(c, &d, k);
  move(c, h, u);

  tb_evaluate(c, end_time(c, t, h), u);
  keep_last_loads(c, u);
  EACH (i) {
    const tb_acceleration a = tb_acceleration_of(c, u, i);
    y[i].x = u[i].x;
    y[i].q = u[i].q;
    y[i].v = tb_madd(u[i].v, h / 2, a.linear);
    y[i].w = tb_madd(tb_add(u[i].w, dexp_correction(&c->body[i], -h, u[i].w)), h / 2, a.angular);
  }
  tb_linearize(c, y);
  project_velocities(c, y, k);
  EACH (i) {
    const tb_vec v = tb_sub(y[i].v, u[i].v), w = tb_sub(y[i].w, u[i].w);
    put_memory(c, i, LAST_KICK, (tb_acceleration){tb_scale(2 / h, v), tb_scale(2 / h, w)});
  }
}

TB_KERNEL(rattle, TB_TURNED, step)
TB_METHOD(rattle, TB_TREATS_JOINTS | TB_SYMMETRIC | TB_KEEPS_MOMENTUM,
          .summary = "RATTLE on the rotation group; symplectic, and keeps joints satisfied", .order = 2,
          .memory = MEMORY);
TB_PLUGIN(TB_INTEGRATOR(rattle));
