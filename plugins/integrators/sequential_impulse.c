/* Sequential impulses, as in Box2D and most game engines: semi-implicit Euler, with sweeps of Gauss-Seidel over the
 * constraints between its kick and its drift. Each sweep gives one joint after another the impulse that makes
 *
 *   J u = -erp g / h,
 *
 * which closes a share of its gap in this step (Baumgarte). Then come the limits, dry friction and contacts, whose
 * total impulses are clamped. Catto, Iterative Dynamics with Temporal Coherence, 2005. */
#define TB_ABREAST 1
#include "gauss_seidel.h"

enum { ITERATIONS, ERP, WARM_START };
static const tb_param options[] = {
    {"iterations", TB_INTEGER, TB_RANGE, "sweeps over the constraints in each step", .preset = 50, .low = 1,
     .high = 1e6},
    {"erp", TB_NUMBER, TB_RANGE, "the share of a gap or an overlap that one step closes", .preset = 0.2, .low = 0,
     .high = 1},
    {"warm_start", TB_BOOLEAN, 0, "begins with 1 - erp of the last step's reactions", .preset = 1},
    {0},
};

/* A constraint that touches rebounds by Newton's law. One that has lifted off a little may close its distance. */
TB_INLINE void examine_all(tb_job *job, double h, const constraints *all) {
  EACH_JOINT (all, j) examine_joint(job, (size_t)(j - all->joints), j);
  EACH_BOUND (all, b) {
    *b = (bound){0};
    const double rate = examine_bound(job, (size_t)(b - all->bounds), b);
    b->least_rate = b->distance > 0 ? -b->distance / h : -b->restitution * fmin(rate, 0);
  }
}

/* Where the sweeps converge slowly, a warm start with the share s of the last reactions acts s / (1 - s) steps late,
 * and a lag of more than 1 / erp steps makes a gap ring up. So s is 1 - erp; engines use a constant near 0.85. */
TB_INLINE void warm_start(const tb_value *option, double h, const constraints *all) {
  const double share = option[WARM_START].number ? 1 - option[ERP].number : 0;
  EACH_JOINT (all, j) {
    for (size_t r = 0; r < j->count; r++) {
      j->reaction[r] *= j->mass[r] > 0 ? share : 0;
      apply_impulse(&j->row[r], h * j->reaction[r], all->u[j->body[0]], all->u[j->body[1]]);
    }
  }
  EACH_BOUND (all, b)
    for (size_t r = 0; r < b->count; r++) set_impulse(b, r, share * h * b->last_force[r], all->u);
}

TB_OUTLINE void solve_velocities(tb_job *job, double h, const constraints *all) {
  const tb_value *option = job->options;
  const double closing = option[ERP].number / h, per_time = 1 / h;
  examine_all(job, h, all);
  warm_start(option, h, all);
  for (int sweep = 0; sweep < (int)option[ITERATIONS].number; sweep++) {
    EACH_JOINT (all, j) {
      double impulse[TB_MOST_EQUATIONS];
      relax_joint(j, closing, all->u, impulse);
      for (size_t r = 0; r < j->count; r++) j->reaction[r] += impulse[r] * per_time;
    }
    EACH_BOUND (all, b) {
      relax_normal(b, all->u);
      relax_friction(b, h, all->u);
    }
  }
  keep_forces(job, h, all->bounds, all->bound_count);
}

/* Split impulses. Baumgarte's term on an overlap would add a share of the impact speed to every bounce, at any step. So
 * further impulses find velocities `push` against the overlap that all->u would leave. They move only the poses.
 * False if nothing overlaps. */
TB_OUTLINE bool solve_overlaps(const tb_value *option, double h, const constraints *all, six *push) {
  bool overlaps = false;
  EACH_BOUND (all, b) {
    const double reached = b->distance + h * bound_rate(b, 0, all->u);
    b->impulse[0] = 0;
    b->least_rate = -reached / h * (reached < 0 ? option[ERP].number : 1);
    overlaps |= b->normals && b->distance < 0;
    if (b->distance >= 0) b->least_rate = fmin(b->least_rate, 0);
  }
  for (int sweep = 0; overlaps && sweep < (int)option[ITERATIONS].number; sweep++) {
    EACH_JOINT (all, j) relax_joint(j, 0, push, (double[TB_MOST_EQUATIONS]){0});
    EACH_BOUND (all, b) relax_normal(b, push);
  }
  return overlaps;
}

TB_INLINE void apply_impulses(tb_context *c, double h, tb_state *y, tb_acceleration *u) {
  TB_SPAN(tb_acceleration, shift);
  const constraints all = borrow_constraints(c, gather_bounds(c, h, u));
  six *push = tb_scratch(c, __COUNTER__, (c->job->count + 1) * sizeof(six));
  if (c->status != TB_OK) return;
  list_velocities(c->job, u, all.u);
  solve_velocities(c->job, h, &all);
  unlist_velocities(c->job, all.u, u);

  memset(push, 0, (c->job->count + 1) * sizeof(six));
  if (!solve_overlaps(c->options, h, &all, push)) return;
  EACH (i) shift[i] = (tb_acceleration){0};
  unlist_velocities(c->job, push, shift);
  EACH (i) {
    y[i].x = tb_madd(y[i].x, h, shift[i].linear);
    y[i].q = tb_product(y[i].q, tb_exp(tb_scale(h, shift[i].angular)));
  }
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  TB_SPAN(tb_acceleration, u);
  find_free_velocities(c, t, h, y, u);
  if (tb_joints_of(c) || bounds_of(c)) apply_impulses(c, h, y, u);
  set_velocities(c, y, u);
  drift(c, h, y);
}

TB_KERNEL(sequential_impulse, TB_TURNED, step)
TB_METHOD(sequential_impulse, TIME_STEPPING, .summary = "Catto's sequential impulses, the solver of most game engines",
          .order = 1, .params = options);
TB_PLUGIN(TB_INTEGRATOR(sequential_impulse));
