/* Factoring, solving, measuring violations and projecting, for all the mechanisms of a job at once. */
#ifndef SOLVER_SOLVE_H
#define SOLVER_SOLVE_H

#include "extensions.h"
#include "passes.h"

/* An equation is satisfied to round-off within this share of the coordinates in it. */
static const double ROUND_OFF = 16 * DBL_EPSILON;

enum { MOST_ITERATIONS = 30 };

/* ---- Linear systems ---- */

/* Drops the equations that are not independent. One of a loop is also dropped from any factorization in which its pivot
 * is no more than round-off. Rotors and virtual inertias are no part of the unit metric. */
static void set_thresholds(const tb_job *job, const mechanism *m) {
  const workspace *w = workspace_of(job);
  CONSTRAINTS_OF (m, c) {
    double linear[METRICS] = {0}, angular[METRICS] = {0}; /* the size of a regular pivot */
    if (m->looped) {
      for (size_t e = 0; e < c->ends; e++) {
        const double *constants = tb_at(job->constants, c->body[e]);
        const double moments =
            constants[(size_t)TB_MOMENTS * TB_BLOCK] + constants[(size_t)(TB_MOMENTS + 1) * TB_BLOCK];
        linear[MASS_METRIC] += 1 / constants[(size_t)TB_MASS * TB_BLOCK];
        angular[MASS_METRIC] += 1 / moments;
      }
      linear[UNIT_METRIC] = 1;
      angular[UNIT_METRIC] = 1 / (m->length * m->length);
    }
    for (size_t i = 0; i < MOST; i++) {
      const double *regular = i < c->linear ? linear : angular;
      const bool independent = is_independent(w, c, i);
      UP_TO (by, METRICS)
        *constraint_cell(w, c, THRESHOLD + MOST * by + i) = independent ? ROUND_OFF * regular[by] : INFINITY;
      if (m->extended && inertia_of(w, c, i) != 0)
        *constraint_cell(w, c, THRESHOLD + MOST * MASS_METRIC + i) = -INFINITY;
    }
  }
}

static void start_factorization(const tb_job *job, metric by) {
  workspace *w = workspace_of(job);
  BODIES (k) start_inverse_inertia(tb_at(w->bodies, k), tb_matrix(tb_get_quat(tb_at(w->motion, k), TB_MOTION_Q)), by);
  evaluate_jacobian(w);
  w->factored_for_loads = false;
}

/* Takes J at the motion, and factors J W J^T. */
static void factor(const tb_job *job, metric by) {
  start_factorization(job, by);
  factor_fronts(workspace_of(job), by, false, NULL);
}

/* The first half of `solve`. It leaves in MULTIPLIER each equation's residual once those before it hold. */
static void solve_forward(const tb_job *job, right_side side) {
  const workspace *w = workspace_of(job);
  BODIES (k) {
    double *body = tb_at(w->bodies, k);
    start_unconstrained(body, tb_get_mat(body, ROTATION), get_spatial(change_at(w, k), 0));
  }
  if (w->plan->extended && side.goals) set_compliant_goals(w, side);
  forward_fronts(w, side);
}

/* change += W J^T lambda, the least for which  J change + violation g + bias gamma = 0.  The metric must be that of
 * the last factorization. */
static void solve_for(const tb_job *job, metric by, right_side side) {
  const workspace *w = workspace_of(job);
  solve_forward(job, side);
  backward_fronts(w);
  BODIES (k) {
    const double *body = tb_at(w->bodies, k);
    const spatial load = load_in_state_axes(body), inverse = get_spatial(body, INVERSE_MASS + 6 * by);
    const spatial before = get_spatial(change_at(w, k), 0);
    put_spatial(change_at(w, k), 0,
                (spatial){tb_add_times(before.linear, inverse.linear, load.linear),
                          tb_add_times(before.angular, inverse.angular, load.angular)});
  }
}

static void solve(const tb_job *job, metric by, double violation, double bias) {
  solve_for(job, by, (right_side){violation, bias, .goals = by == MASS_METRIC});
}

/* Projects `change` on J u = 0. */
static void project_change(const tb_job *job, metric by) { solve(job, by, 0, 0); }

/* change = Newton's correction of the poses, for the g that was last evaluated. */
static void find_correction(const tb_job *job, metric by) {
  BODIES (k) put_spatial(change_at(workspace_of(job), k), 0, (spatial){0});
  solve(job, by, 1, 0);
}

/* change = the velocities of the motion. */
static void copy_velocities_to_change(const tb_job *job) {
  const workspace *w = workspace_of(job);
  BODIES (k) {
    const double *motion = tb_at(w->motion, k);
    const tb_vec rates = tb_unrotate(tb_get_quat(motion, TB_MOTION_Q), tb_get_vec(motion, TB_MOTION_W));
    put_spatial(change_at(w, k), 0, (spatial){tb_get_vec(motion, TB_MOTION_V), rates});
  }
}

/* The largest component of a mechanism's `change`, in lengths and radians. */
static double size_of_change(const workspace *w, const mechanism *m) {
  double size = 0;
  BODIES_OF (m, k) {
    UP_TO (row, 6) {
      const double part = fabs(*change_cell(w, *k, row)) * (row < 3 ? 1 : m->length);
      size = part > size ? part : size;
    }
  }
  return size / m->length;
}

/* ---- Violations ---- */

/* What turns equation i into a length. */
TB_INLINE double weight_of(const mechanism *m, const constraint *c, size_t i) { return i < c->linear ? 1 : m->length; }

/* The g that rounding alone can give it. */
TB_INLINE double round_off_of(const workspace *w, const mechanism *m, const constraint *c, size_t i) {
  if (i < c->linear) return ROUND_OFF * (*constraint_cell(w, c, TB_REACH) + m->length);
  return c->type == GEAR ? ROUND_OFF * *constraint_cell(w, c, TB_REACH) : ROUND_OFF;
}

static void measure_mechanism(const workspace *w, const mechanism *m, mechanism_status *s) {
  double largest = 0;
  s->worst_joint = w->plan->constraints[m->first_constraint].joint;
  CONSTRAINTS_OF (m, c) {
    for (size_t i = 0; i < c->equations; i++) {
      const double g = fabs(*constraint_cell(w, c, equation(i) + TB_G)), gap = g * weight_of(m, c, i);
      s->violated |= is_independent(w, c, i) & !(g <= round_off_of(w, m, c, i));
      if (!(gap > largest)) continue;
      largest = gap;
      s->worst_joint = c->joint;
    }
  }
  s->gap = largest / m->length;
}

/* Takes g at the motion, and counts the members whose constraints are violated. The g of all others becomes zero. */
static size_t measure_violations(const workspace *w, subset members) {
  size_t count = 0;
  evaluate_violation(w);
  MECHANISMS (m, s) {
    s->violated = false;
    if (is_in(s, members)) measure_mechanism(w, m, s);
    count += s->violated;
    if (s->violated) continue;
    CONSTRAINTS_OF (m, c)
      UP_TO (i, MOST) *constraint_cell(w, c, equation(i) + TB_G) = 0;
  }
  return count;
}

/* ---- Projection of the motion ---- */

/* Newton's method for g = 0. It ends with a factorization there, and says whether all members have converged. */
static bool project_poses(const tb_job *job, subset members, metric by) {
  for (int iteration = 0;; iteration++) {
    factor(job, by);
    if (measure_violations(workspace_of(job), members) == 0) return true;
    if (iteration == MOST_ITERATIONS) return false;
    find_correction(job, by);
    move_poses(job);
  }
}

/* Poses and velocities, for loops near a singular pose. That magnifies the g which passes for round-off, so they get
 * one more iteration. `change` is left with the new velocities. */
static void project_on_branch(const tb_job *job, subset members, metric by) {
  const workspace *w = workspace_of(job);
  project_poses(job, members, by);
  evaluate_violation(w);
  find_correction(job, by);
  move_poses(job);

  factor(job, by);
  copy_velocities_to_change(job);
  project_change(job, by);
  BODIES (k) {
    double *motion = tb_at(w->motion, k);
    const spatial velocity = get_spatial(change_at(w, k), 0);
    tb_put_vec(motion, TB_MOTION_V, velocity.linear);
    tb_put_vec(motion, TB_MOTION_W, tb_rotate(tb_get_quat(motion, TB_MOTION_Q), velocity.angular));
  }
}

#endif
