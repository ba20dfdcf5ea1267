/* After each step. A constraint that is held at the level of accelerations drifts by the method's error, so a resting
 * body would sink and a stuck joint creep. Projecting poses and velocities back, by the least change in the metric of
 * the masses, keeps the method's order. Hairer, Lubich and Wanner, Geometric Numerical Integration, IV.4. */
#include "workspace.h"

/* Turns a slip's direction d toward u + h u', where the slip is heading. With `damping` at least the rate at which d
 * acts on u', the update is stable however slow the slip. It leaves a slip that doesn't turn as it is. */
static void turn_direction(const active *a, double h, double damping) {
  tb_mode *mode = a->bound->mode;
  tb_vec direction = {0};
  for (size_t r = 1; r <= 2; r++) {
    const row *t = &a->rows[r];
    const double kept = tb_dot(t->axis, tb_vec_of(mode->direction));
    direction = tb_madd(direction, t->rate + h * (w_of(a)[r] / a->scale + damping * kept), t->axis);
  }
  const double length = tb_norm(direction);
  if (length > 0) tb_store(mode->direction, tb_over(direction, length));
}

static void remember_forces(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  EACH_ACTIVE (a) {
    bound *b = a->bound;
    tb_store(b->mode->force, force_of(a));
    b->mode->acceleration = b->next.acceleration;
    if (b->kind != RIGID || !b->tangents || !b->mode->sliding || a->scale == 0) continue;
    if (a->problem->indeterminate) w->context.note(job, TB_INDETERMINATE, b->subject, t);
    b->mode->acceleration = slip_acceleration(a);
    b->mode->resumed = false;
    if (!b->due[TANGENTIAL]) turn_direction(a, job->h, b->mode->acceleration);
  }
}

static void solve_projection(tb_job *job) {
  const workspace *w = workspace_of(job);
  EACH_PROBLEM (p) {
    memset(p->x, 0, p->size * sizeof *p->x);
    solve_linear(p);
  }
  find_changes(job);
}

/* What redundant rows have kept of their errors. */
static double leftover(const active *a, size_t rows) { return a->scale > 0 ? largest(w_of(a), rows) / a->scale : 0; }

/* How far w->changes move its bodies, in radians or in its own size. */
static double displacement(const workspace *w, const bound *b) {
  double sum = 0;
  for (size_t e = 0; e < b->ends; e++)
    sum += largest(w->changes[b->body[e]], 3) / b->size + largest(w->changes[b->body[e]] + 3, 3);
  return sum;
}

/* One step of Newton's method, and both halves use H where the method left the state. So they leave errors of second
 * order, which the mode's `drift` keeps modes.c from taking for motion. */
static void project(tb_job *job) {
  const workspace *w = workspace_of(job);
  EACH_ACTIVE (a) {
    const bound *b = a->bound;
    a->block->normal = HELD;
    a->block->tangential = b->mode->sliding ? UNLOADED : HELD;
    memset(b_of(a), 0, row_count(b) * sizeof(double));
    if (b->distance < INFINITY) *b_of(a) = a->scale * (b->distance - b->mode->level);
  }
  solve_projection(job);
  change_poses(job);
  EACH_ACTIVE (a) {
    const bound *b = a->bound;
    const double moved = displacement(w, b);
    double terms = 0;
    for (size_t r = 0; r < row_count(b); r++) terms += a->rows[r].terms;
    b->mode->drift[0] = 2 * leftover(a, 1) + 4 * moved * moved * b->size;
    b->mode->drift[1] = 4 * moved * terms;
  }
  EACH_PROBLEM (p) pose_velocities(w, p, w->velocities);
  solve_projection(job);
  change_velocities(job);
  EACH_ACTIVE (a) a->bound->mode->drift[1] += 2 * leftover(a, a->bound->mode->sliding ? 1 : row_count(a->bound));
}

/* Sliding friction can press a point into its own surface. Its normal force then grows without bound. */
static const double JAMMING = 1e6;

int keep_step(tb_job *job, double t) {
  workspace *w = workspace_of(job);
  if (w->held_count == 0) return TB_OK;
  EACH_ACTIVE (a)
    if (a->bound->kind == RIGID && a->block->tangents && a->block->tangential == SLIDING &&
        *x_of(a) > JAMMING * a->problem->scale && a->problem->scale > 0)
      return blame(job, a->problem, PAINLEVE);
  remember_forces(job, t);
  project(job);
  EACH_ACTIVE (a) {
    if (a->bound->distance < INFINITY) continue;
    *a->bound->mode = (tb_mode){0};
    count_held(w);
  }
  return TB_OK;
}
