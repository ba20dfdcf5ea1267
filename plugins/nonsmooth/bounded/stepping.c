/* job->bounds, for methods that step through events. A step leaves each bound's mean force in its `next` mode, and the
 * events are read from those at the step's end. */
#include "workspace.h"

/* Redundant points that stick and rebound contradict one another by a little, and the solver stalls on that. */
static const double SECOND_TOLERANCE = 1e-8;

/* A closed constraint is taken to have left once its distance is this share of its size. */
static const double LIFTED = 1e-8;

/* A rim that has sunk meets the plane with its sides before it is flat. They must wait for its highest point, or one
 * impact would become two, which lose less energy at any step. */
static void delay_sides(const workspace *w) {
  EACH_POINT (b) {
    if (b->kind != RIGID || b->point >= TB_RIM_POINTS * contact_of(w, b)->pair->rim_count) continue;
    if (b->point % TB_RIM_POINTS == TB_RIM_HIGHEST) b[-1].distance = b[1].distance = b->distance;
  }
}

/* With contacts, the bodies must have been read. */
static void measure_stage(tb_job *job) {
  const workspace *w = workspace_of(job);
  measure_contacts(w);
  if (w->has_rims) delay_sides(w);
  if (!w->context.joints) return;
  w->context.joints->values(job, w->values);
  EACH_JOINT_BOUND (b) measure_joint(w, b, w->values[b->subject.number].value, w->values[b->subject.number].rate);
}

/* The solver's error alone may lift a closed constraint, by a little in each step. */
static bool touches(const workspace *w, const bound *b) {
  if (b->kind > RIGID) return false;
  return b->kind == FRICTION || b->distance <= touching_distance(w, b) + (b->mode->closed ? LIFTED * b->size : 0);
}

/* A step along the tangent lifts a closed constraint off a path that curves away from it, by the order of h^2. Left out
 * of the next step, it would hop along. So it takes part, and may come down by this much. One that has truly left then
 * bears nothing. The lift is counted from a height at which it still touches, so that it sets in without a jolt. */
double lift_of(const workspace *w, const bound *b) {
  if (!b->mode->closed || b->kind == FRICTION || b->kind > RIGID || b->distance == INFINITY) return 0;
  const double lift = b->distance - touching_distance(w, b) - LIFTED / 2 * b->size;
  return lift > 0 ? lift : 0;
}

/* A redundant point may bear nothing for a step, and has not left for that. */
void keep_force(const workspace *w, bound *b, tb_vec force, tb_vec normal, bool sliding) {
  const double pressure = tb_dot(force, normal);
  b->next.closed = !b->normals || pressure > 0 || (b->mode->closed && touches(w, b));
  b->next.sliding = b->normals && pressure <= 0 ? b->mode->sliding : sliding;
  tb_store(b->next.force, force);
  tb_store(b->next.direction, tb_sub(tb_scale(b->normals * pressure, normal), force));
}

/* Newton's law of impact puts the laws on H (u1 + e u0). */
static void pose_impact(const workspace *w, problem *p, six *u) {
  pose_velocities(w, p, u);
  ACTIVES_OF (p, a) {
    const bound *b = a->bound;
    double terms;
    const double lift = lift_of(w, b);
    if (lift > 0) *b_of(a) += a->scale * lift / w->h;
    if (b->restitution == 0) continue;
    const double rate = b->subject.is_contact ? apply_row(b, a->rows, w->velocities, &terms) : b->rate;
    *b_of(a) += a->scale * b->restitution * rate;
  }
}

/* job->bounds->velocities = w->unconstrained + W H^T x, which it leaves in w->changes too. */
static void apply_impulses(tb_job *job) {
  const workspace *w = workspace_of(job);
  find_changes(job);
  for (size_t k = 0; k < job->count; k++) {
    double *velocity = tb_at(job->bounds->velocities, k);
    add_multiple(w->changes[k], 1, w->unconstrained[k], 6);
    for (size_t i = 0; i < 6; i++) tb_put(velocity, i, w->changes[k][i]);
  }
}

/* After apply_impulses. Those that correct an error are a poor guess: they would leave that error again in the next
 * step, and so on for ever. So a guess must first meet the solver's tolerance, and after that only ten times as much.
 */
static bool guess_serves(const workspace *w, problem *p) {
  bool proven = true;
  ACTIVES_OF (p, a) proven &= a->bound->mode->proven != 0;
  pose_impact(w, p, w->changes);
  memcpy(p->w, p->b, p->size * sizeof *p->w);
  const bool serves = is_solved(p, proven ? 10 * STEP_TOLERANCE : STEP_TOLERANCE);
  ACTIVES_OF (p, a) a->bound->next.proven = serves;
  return serves;
}

static bool solve_afresh(problem *p, size_t iterations) {
  memset(p->x, 0, p->size * sizeof *p->x);
  return solve_complementarity(p, SECOND_TOLERANCE, iterations);
}

/* Friction can wedge a body between two walls, and leave it no room for Newton's rebound. As in modes.c, it then has
 * none. */
static bool solve_impulses(const tb_job *job, problem *p, size_t iterations) {
  const workspace *w = workspace_of(job);
  form_delassus(job, p);
  pose_impact(w, p, w->unconstrained);
  if (solve_complementarity(p, STEP_TOLERANCE, iterations) || solve_afresh(p, iterations)) return true;
  bool elastic = false;
  ACTIVES_OF (p, a) elastic |= a->bound->restitution > 0;
  pose_velocities(w, p, w->unconstrained);
  return elastic && solve_afresh(p, iterations);
}

/* A body that rests or slides steadily needs the impulses of the last step again, and without joints that is cheaper to
 * test than the matrix is to form. */
static int solve_problems(tb_job *job, size_t iterations) {
  const workspace *w = workspace_of(job);
  const bool tests_guess = !job->joints;
  bool changed = false;
  if (tests_guess) apply_impulses(job);
  EACH_PROBLEM (p) {
    if (tests_guess && guess_serves(w, p)) continue;
    changed = true;
    if (!solve_impulses(job, p, iterations))
      return blame(job, p, "its impulses did not converge; try more iterations, or a smaller step");
  }
  if (changed) apply_impulses(job);
  return TB_OK;
}

/* Of the active bounds, on job->bounds->velocities. */
static int add_impulses(tb_job *job, double h, size_t iterations) {
  const workspace *w = workspace_of(job);
  bool of_joints = false;
  EACH_JOINT_BOUND (b) of_joints |= b->active;
  if (of_joints) w->context.joints->value_rows(job, w->values);
  int status = list_problems(job);
  if (status != TB_OK || w->active_count == 0) return status;
  if (h < 0) return refuse_going_back(job);

  for (size_t k = 0; k < job->count; k++)
    for (size_t i = 0; i < 6; i++) w->unconstrained[k][i] = tb_get(tb_at(job->bounds->velocities, k), i);
  guess_from_modes(w, h);
  EACH_ACTIVE (a) a->block->normal = a->block->tangential = BOUNDED;
  status = solve_problems(job, iterations);
  if (status != TB_OK) return status;
  EACH_ACTIVE (a) {
    const bool sliding = a->block->tangents && tangential_norm(a->block, a->problem->w) > SATURATED * a->problem->scale;
    keep_force(w, a->bound, tb_scale(1 / h, force_of(a)), a->rows->axis, sliding);
  }
  return TB_OK;
}

static int impulses(tb_job *job, double h, double bias_share, size_t iterations) {
  const workspace *w = workspace_of(job);
  if (w->context.contact_count) read_bodies(job);
  measure_stage(job);
  EACH_BOUND (b) b->active = touches(w, b) || lift_of(w, b) > 0;
  if (job->joints && !hold_joints(job, h, bias_share)) return TB_OK;
  return add_impulses(job, h, iterations);
}

static bool is_about_to_strike(const workspace *w, const bound *b, double h) {
  return b->kind <= RIGID && !b->mode->closed && b->rate < 0 && b->distance + h * b->rate <= touching_distance(w, b);
}

static body *island_of(const tb_job *job, const bound *b) {
  return &workspace_of(job)->bodies[job->islands ? job->islands[b->body[0]] : b->body[0]];
}

/* Sweeps leave a share of an impulse unsolved. Of an impact on a mechanism that stays as large however short the step,
 * and with rotors, gears or links without mass they would not even use the right masses. Marks those islands. */
static void find_unsweepable(const tb_job *job, double h) {
  const workspace *w = workspace_of(job);
  for (size_t k = 0; k < job->count; k++) w->bodies[k].unsweepable = job->joints && job->joints->articulated;
  if (job->joints)
    EACH_BOUND (b) island_of(job, b)->unsweepable |= b->normals && is_about_to_strike(w, b, h);
}

static int gather(tb_job *job, double h, size_t iterations, size_t *count) {
  const workspace *w = workspace_of(job);
  bool any_active = false;
  read_bodies(job);
  measure_stage(job);
  find_unsweepable(job, h);
  *count = 0;
  EACH_BOUND (b) {
    const bool closed = touches(w, b) || (b->kind <= RIGID && b->mode->closed);
    b->active = island_of(job, b)->unsweepable && (closed || is_about_to_strike(w, b, h));
    any_active |= b->active;
    if (closed && !b->active) w->listed[(*count)++] = (uint32_t)(b - w->bounds);
    b->next.level = b->active; /* an impact's force is no guess for the next step */
  }
  if (*count > 0 && h < 0) return refuse_going_back(job);
  if (!any_active) return TB_OK;
  job->joints->linearize(job);
  return add_impulses(job, h, iterations);
}

/* One joint's row of w->values, at a cost that doesn't grow with the others. It has no bias. */
static void read_value(const workspace *w, const bound *b) {
  const tb_constraint *joint = &w->context.constraints[b->subject.number];
  tb_value_row *value = &w->values[b->subject.number];
  double out[TB_JOINT_ROWS];
  tb_evaluate_joint(joint, w->bodies[b->body[0]].motion, b->ends == 2 ? w->bodies[b->body[1]].motion : tb_world_motion,
                    out);
  value->value = tb_unwrap(joint->kind, out[TB_VALUE + TB_G], joint_of(w, b)->value);
  value->rate = out[TB_VALUE + TB_BIAS];
  for (size_t e = 0; e < b->ends; e++) {
    const double sign = e ? -1 : 1;
    const tb_vec force = tb_scale(sign, tb_vec_of(out + TB_VALUE + TB_PUSH));
    const tb_vec torque = tb_add_cross(tb_scale(sign, tb_vec_of(out + TB_VALUE + TB_TWIST)),
                                       tb_vec_of(out + TB_VALUE_ARMS + 3 * e), force);
    tb_store(value->jacobian[e], force);
    tb_store(value->jacobian[e] + 3, tb_apply(w->bodies[b->body[e]].to_body, torque));
  }
}

/* The rows' axes wait in the bound for `keep`. Its rate stays that of the step's start. */
static void examine(tb_job *job, size_t place, tb_bound_view *view) {
  const workspace *w = workspace_of(job);
  bound *b = &w->bounds[w->listed[place]];
  const double rate = b->rate;
  row rows[3];
  double terms;
  for (size_t e = 0; e < b->ends; e++) read_body(job, b->body[e]);
  if (!b->subject.is_contact) read_value(w, b);
  make_rows(w, &(active){b, rows}, 1);
  b->rate = rate;
  *view = (tb_bound_view){.size = sizeof *view,
                          .kind = b->kind == LIMIT      ? TB_BOUND_LIMIT
                                  : b->kind == FRICTION ? TB_BOUND_FRICTION
                                                        : TB_BOUND_CONTACT,
                          .count = row_count(b),
                          .ends = b->ends,
                          .body = {b->body[0], b->body[b->ends - 1]},
                          .distance = b->normals && fabs(b->distance) <= touching_distance(w, b) ? 0 : b->distance,
                          .rate = apply_row(b, rows, w->velocities, &terms),
                          .restitution = b->restitution,
                          .friction = b->friction};
  for (size_t e = 0; e < b->ends; e++) {
    memcpy(view->mobility[e], w->bodies[b->body[e]].mobility, sizeof(six));
    for (size_t r = 0; r < view->count; r++) memcpy(view->jacobian[r][e], rows[r].jacobian[e], sizeof(six));
  }
  for (size_t r = 0; r < view->count; r++) {
    w->axes[place][r] = rows[r].axis;
    view->force[r] = b->mode->level != 0 ? 0 : tb_dot(rows[r].axis, tb_vec_of(b->mode->force));
  }
}

static void keep(tb_job *job, size_t place, const double force[3]) {
  const workspace *w = workspace_of(job);
  bound *b = &w->bounds[w->listed[place]];
  const block k = {0, b->normals, b->tangents, .friction = b->friction};
  tb_vec total = {0};
  for (size_t r = 0; r < row_count(b); r++) total = tb_madd(total, force[r], w->axes[place][r]);
  const bool sliding = b->tangents && tangential_norm(&k, force) >= (1 - SATURATED) * friction_bound(&k, force);
  keep_force(w, b, total, w->axes[place][0], sliding);
}

const tb_bounds stepping_calls = {sizeof(tb_bounds), {NULL, 6}, impulses, gather, examine, keep};

void begin_time_step(const workspace *w) {
  EACH_BOUND (b) {
    b->next.closed = b->kind == FRICTION;
    if (b->kind == FRICTION) b->next.force[0] = b->next.sliding = 0;
  }
}

void end_time_step(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  adopt_modes(job, t);
  for (bound *b = w->bounds; w->has_motors && b < w->points; b++) {
    if (b->kind != MOTOR) continue;
    measure_motor(w, b, joint_of(w, b)->value, joint_of(w, b)->rate);
    switch_motor(job, b, t);
  }
  if (!w->compliant_count) return;
  w->context.stage(job);
  read_bodies(job);
  measure_contacts(w);
  EACH_PAIR (first)
    if (first->kind == COMPLIANT) switch_compliant(job, first, t);
}
