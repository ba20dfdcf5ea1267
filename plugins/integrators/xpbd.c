/* Extended position-based dynamics, for constraints without compliance. The bodies move as if free, each constraint in
 * turn moves its two back, and the velocities are then read off the change of pose. One sweep leaves the joints a
 * little open, which many short steps mend better than more sweeps: use it with `substeps`. Müller, Macklin, Chentanez,
 * Jeschke and Kim, Detailed Rigid Body Simulation with Extended Position Based Dynamics, 2020, algorithm 2. */
#define TB_ABREAST 1
#include "gauss_seidel.h"
#include "islands.h"

enum { ITERATIONS };
static const tb_param options[] = {
    {"iterations", TB_INTEGER, TB_RANGE, "sweeps over the constraints in each step", .preset = 1, .low = 1,
     .high = 1e6},
    {0},
};

/* An impact's step gets this many more sweeps over poses and over velocities. What they left would show in the rebound,
 * however short the step. */
enum { IMPACT_SWEEPS = 50 };

/* The paper's turn, which is linear in the angle: N(q + q angle / 2). */
TB_INLINE tb_quat turned(tb_quat q, tb_vec angle) {
  return tb_normalize(tb_madd_quat(q, 0.5, tb_times_vector(q, angle)));
}

/* The velocities that take a body from one pose to another in the time h. */
TB_INLINE tb_acceleration velocities_between(const tb_state *from, const tb_state *to, double h) {
  const tb_quat turn = tb_product(tb_conjugate(from->q), to->q);
  return (tb_acceleration){tb_scale(1 / h, tb_sub(to->x, from->x)),
                           tb_scale(tb_select(turn.w < 0, -2 / h, 2 / h), turn.v)};
}

/* Moves body k alone, and shows the constraints where it now is. */
TB_INLINE void displace(const tb_context *c, tb_state *y, size_t k, const six by) {
  tb_state *u = &y[k / TB_LANES];
  const tb_mask lane = tb_first_lanes(k % TB_LANES + 1) & ~tb_first_lanes(k % TB_LANES);
  u->x = tb_select_vec(lane, tb_add(u->x, tb_vec_of(by)), u->x);
  u->q = tb_select_quat(lane, turned(u->q, tb_vec_of(by + 3)), u->q);
  tb_context one = *c;
  one.n = 1;
  one.first += k / TB_LANES * TB_LANES;
  one.body += k / TB_LANES;
  tb_show_joints(&one, u);
}

/* The bodies move by -W J^T (J W J^T)^-1 g. The paper corrects a joint only along its error, which is the first step of
 * a descent toward this, and leaves slender bodies wobbling. */
TB_INLINE void project_joint(const tb_context *c, size_t k, joint *j, tb_state *y) {
  six change[2] = {0};
  examine_joint(c->job, k, j);
  for (size_t r = 0; r < j->count; r++) apply_impulse(&j->row[r], -j->mass[r] * j->row[r].g, change[0], change[1]);
  for (size_t end = 0; end < 2 && j->body[end] < c->job->count; end++) displace(c, y, j->body[end], change[end]);
}

/* The bodies move out of their overlap, and friction takes back as much of the step's slip as it can. Both are found as
 * impulses on the step's mean velocities: an impulse is the paper's multiplier over h. */
TB_INLINE void project_bound(const tb_context *c, double h, const constraints *all, bound *b, const tb_state *before,
                             tb_state *y) {
  examine_bound(c->job, (size_t)(b - all->bounds), b);
  const size_t ends = b->body[1] < c->job->count ? 2 : 1;
  six mean[2];
  for (size_t end = 0; end < ends; end++) {
    const size_t k = b->body[end];
    const tb_acceleration u = velocities_between(&before[k / TB_LANES], &y[k / TB_LANES], h);
    for (size_t n = 0; n < 6; n++) all->u[k][n] = mean[end][n] = VELOCITY(&u, k % TB_LANES, n);
  }
  b->least_rate = bound_rate(b, 0, all->u) - b->distance / h;
  relax_normal(b, all->u);
  relax_friction(b, h, all->u);
  for (size_t end = 0; end < ends; end++) {
    six change;
    for (size_t n = 0; n < 6; n++) change[n] = h * (all->u[b->body[end]][n] - mean[end][n]);
    displace(c, y, b->body[end], change);
  }
}

/* Marks the bodies of each island in which a constraint has begun to push. False if there is none. */
TB_INLINE bool find_impacts(tb_context *c, const constraints *all, tb_real *struck) {
  bool any = false;
  EACH (i) struck[i] = TB_REAL(0);
  EACH_BOUND (all, b) {
    if (!b->normals || b->impulse[0] == 0 || b->last_force[0] > 0) continue;
    OF_BODY(struck, b->body[0]) = 1;
    any = true;
  }
  if (any) island_maximum(c, struck);
  return any;
}

/* Sweeps over the poses: of the bodies that are marked in the span `only`, or of all if that is NULL. */
TB_OUTLINE void solve_positions(tb_context copy, double h, const constraints *all, int sweeps, const tb_real *only,
                                const tb_state *before, tb_state *y) {
  tb_context *c = &copy;
  c->attitude = TB_TURNED;
  c->abreast = 1;
  for (int sweep = 0; sweep < sweeps; sweep++) {
    EACH_JOINT (all, j)
      if (!only || OF_BODY(only, j->body[0])) project_joint(c, (size_t)(j - all->joints), j, y);
    EACH_BOUND (all, b)
      if (!only || OF_BODY(only, b->body[0])) project_bound(c, h, all, b, before, y);
  }
}

/* The paper's pass over the velocities. Leaving an overlap has given a constraint a rate that depends on where in the
 * step it struck, and Newton's law replaces that. The stage still has the velocities of the step's start. */
TB_OUTLINE void solve_rebounds(tb_job *job, double h, const constraints *all, const tb_real *struck) {
  EACH_BOUND (all, b) {
    const double rate = examine_bound(job, (size_t)(b - all->bounds), b);
    b->least_rate = b->impulse[0] > 0 ? -b->restitution * fmin(rate, 0) : -fmax(b->distance, 0) / h;
  }
  for (int sweep = 0; sweep < IMPACT_SWEEPS; sweep++) {
    EACH_JOINT (all, j)
      if (OF_BODY(struck, j->body[0])) relax_joint(j, 0, all->u, (double[TB_MOST_EQUATIONS]){0});
    EACH_BOUND (all, b) {
      if (!OF_BODY(struck, b->body[0])) continue;
      relax_normal(b, all->u);
      relax_friction(b, h, all->u);
    }
  }
}

TB_INLINE void predict(const tb_context *c, double h, const tb_state *before, const tb_acceleration *u, tb_state *y) {
  EACH (i) {
    y[i].x = tb_madd(before[i].x, h, u[i].linear);
    y[i].q = turned(before[i].q, tb_scale(h, u[i].angular));
  }
}

/* From the poses that the bodies would reach if free, to their poses and velocities u under the constraints. */
TB_INLINE void solve_constraints(tb_context *c, double h, const tb_state *before, tb_state *y, tb_acceleration *u) {
  tb_show_joints(c, y);
  const constraints all = borrow_constraints(c, gather_bounds(c, h, u));
  TB_SPAN(tb_real, struck);
  if (c->status != TB_OK) return;
  if (bounds_of(c)) { /* gather_bounds may have changed u */
    predict(c, h, before, u, y);
    tb_show_joints(c, y);
  }
  memset(all.u[c->job->count], 0, sizeof(six));
  EACH_BOUND (&all, b) *b = (bound){0};
  solve_positions(*c, h, &all, (int)c->options[ITERATIONS].number, NULL, before, y);
  const bool impacts = find_impacts(c, &all, struck);
  if (impacts) solve_positions(*c, h, &all, IMPACT_SWEEPS, struck, before, y);
  EACH (i) u[i] = velocities_between(&before[i], &y[i], h);
  if (impacts) {
    list_velocities(c->job, u, all.u);
    solve_rebounds(c->job, h, &all, struck);
    unlist_velocities(c->job, all.u, u);
  }
  keep_forces(c->job, h, all.bounds, all.bound_count);
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  TB_SPAN(tb_state, before);
  TB_SPAN(tb_acceleration, u);
  EACH (i) tb_copy(c, &before[i], &y[i]);
  find_free_velocities(c, t, h, y, u);
  predict(c, h, before, u, y);
  if (tb_joints_of(c) || bounds_of(c))
    solve_constraints(c, h, before, y, u);
  else
    EACH (i) u[i] = velocities_between(&before[i], &y[i], h);
  set_velocities(c, y, u);
}

TB_KERNEL(xpbd, TB_TURNED, step)
TB_METHOD(xpbd, TIME_STEPPING, .summary = "extended position-based dynamics; meant for substeps", .order = 1,
          .params = options);
TB_PLUGIN(TB_INTEGRATOR(xpbd));
