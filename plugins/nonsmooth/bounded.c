/* The solver of bounded constraints: joints' limits, dry friction and rigid contact. Each is a row of a Jacobian H, or
 * three, whose multiplier has bounds. The joints' own equations stay with their solver, which shows here only as the
 * inverse mass W that they leave the bodies.
 *
 *   problem.h, complementarity.c, linear.c   the mathematical problem, and its solution
 *   newton.c, matrices.c                     the linear algebra for that
 *   kinematics.c, delassus.c                 from the bodies to that problem, and back
 *   forces.c, guards.c, projection.c         between events: the loads, the end of a mode, and drift
 *   horizon.c                                under a tolerance: how far a step may go before the guards are asked
 *   modes.c, events.c                        at an event: the impact, and the modes that follow
 *   stepping.c, locking.c                    for methods that step through events
 *
 * This file sets up a job. */
#include <tumble/disjoint_sets.h>

#include "bounded/workspace.h"

/* Under a tolerance, a slip counts as slow below this share of the speed that its acceleration gives it over its own
 * size. The error in the slip is then of that order, and friction itself soon takes it out again. */
static const double SLOW_SHARE = 1e-5;

static size_t joint_count(const tb_nonsmooth_context *context) {
  return context->joints ? context->joints->joints.count : 0;
}

static bool has_mode(const tb_joint_state *joint, uint32_t which) {
  const bool has[TB_JOINT_MODES] = {isfinite(joint->lower), isfinite(joint->upper), joint->friction > 0,
                                    isfinite(joint->max_effort)};
  return has[which];
}

static bool needs_second_solver(const tb_nonsmooth_context *context) {
  return context->joints && (context->method_flags & (TB_TREATS_JOINTS | TB_TIME_STEPPING)) == TB_TREATS_JOINTS;
}

/* Counts an array into `used`, and returns where it is in the memory at `base`, if there is any. */
static void *carve(char *base, size_t *used, size_t count, size_t size) {
  void *array = base ? base + *used : NULL;
  *used += (count * size + sizeof(tb_row) - 1) / sizeof(tb_row) * sizeof(tb_row);
  return array;
}

/* Gives `w` its arrays, which follow the workspace at `base`, and returns the bytes of it all. */
static size_t lay_out(const tb_job *job, const tb_nonsmooth_context *context, workspace *w, char *base) {
  const size_t blocks = (job->count + TB_BLOCK - 1) / TB_BLOCK;
  size_t used = 0, bounds = 0, most_points = 0;
  for (size_t j = 0; j < joint_count(context); j++)
    for (uint32_t which = 0; which < TB_JOINT_MODES; which++) bounds += has_mode(&context->joints->states[j], which);
  for (size_t k = 0; k < context->contact_count; k++) {
    const size_t points = context->contacts[k].pair->points;
    bounds += points;
    most_points = points > most_points ? points : most_points;
  }
  const size_t listed = context->method_flags & TB_TIME_STEPPING ? bounds : 0;
  carve(base, &used, 1, sizeof *w);
  w->bodies = carve(base, &used, job->count, sizeof(body));
  w->velocities = carve(base, &used, job->count, sizeof(six));
  w->accelerations = carve(base, &used, job->count, sizeof(six));
  w->unconstrained = carve(base, &used, job->count, sizeof(six));
  w->changes = carve(base, &used, job->count, sizeof(six));
  w->parents = carve(base, &used, job->count, sizeof(uint32_t));
  w->saved_sum = carve(base, &used, blocks * TB_LOAD_ROWS, sizeof(tb_row));
  w->context.bounds.velocities.rows = carve(base, &used, blocks * 6, sizeof(tb_row));
  w->values = carve(base, &used, joint_count(context), sizeof(tb_value_row));
  w->impulses = carve(base, &used, joint_count(context), sizeof(tb_value_impulse));
  w->intervals = carve(base, &used, joint_count(context), sizeof(interval));
  w->distances = carve(base, &used, most_points, sizeof(double));
  w->rates = carve(base, &used, most_points, sizeof(double));
  w->numbers = carve(base, &used, most_points, sizeof(uint32_t));
  w->examined = carve(base, &used, most_points, sizeof(tb_contact_point));
  w->bounds = w->end = carve(base, &used, bounds, sizeof(bound));
  w->locked = carve(base, &used, bounds, sizeof(uint32_t));
  w->listed = carve(base, &used, listed, sizeof(uint32_t));
  w->axes = carve(base, &used, listed, sizeof *w->axes);
  w->second_solver = NULL;
  if (needs_second_solver(context))
    w->second_solver = carve(base, &used, 1, context->solver->context_size(context->plan));
  return used;
}

static size_t room(const tb_job *job, const tb_nonsmooth_context *context) {
  workspace counted;
  return lay_out(job, context, &counted, NULL);
}

static void describe_bodies(const tb_job *job) {
  const workspace *w = workspace_of(job);
  const double spatial = job->traits & TB_PLANAR ? 0 : 1;
  for (uint32_t k = 0; k < job->count; k++) {
    const double *constants = tb_at(job->constants, k), *mount = tb_at(job->mounts, k);
    const double per_mass = tb_get(mount, TB_SLIDES) / tb_get(constants, TB_MASS), turns = tb_get(mount, TB_TURNS);
    const tb_vec m = tb_get_vec(constants, TB_MOMENTS);
    tb_store(w->bodies[k].mobility, (tb_vec){per_mass, per_mass, spatial * per_mass});
    tb_store(w->bodies[k].mobility + 3, (tb_vec){spatial * turns / m.x, spatial * turns / m.y, turns / m.z});
    w->bodies[k].radius = turns * sqrt(tb_largest(m) / tb_get(constants, TB_MASS));
    w->bodies[k].touches = false;
    w->parents[k] = k;
  }
  for (size_t j = 0; j < joint_count(&w->context); j++) {
    const tb_constraint *joint = &w->context.constraints[j];
    if (joint->body[1] != TB_THE_WORLD) tb_unite_sets(w->parents, joint->body[0], joint->body[1]);
    if (joint->leader) tb_unite_sets(w->parents, joint->body[0], w->context.constraints[joint->leader - 1].body[0]);
  }
  for (uint32_t k = 0; k < job->count; k++) w->bodies[k].mechanism = tb_find_set(w->parents, k);
  for (size_t k = 0; k < w->context.contact_count; k++) {
    const tb_job_contact *contact = &w->context.contacts[k];
    for (size_t e = 0; e < 2 && !contact->force && contact->body[e] != TB_THE_WORLD; e++)
      w->bodies[w->bodies[contact->body[e]].mechanism].touches = true;
  }
}

static bound *add_bound(workspace *w, bound_kind kind, const uint32_t ends[2], tb_mode *mode) {
  bound *b = w->end++;
  *b = (bound){
      .kind = kind, .ends = ends[1] == TB_THE_WORLD ? 1 : 2, .body = {ends[0], ends[1]}, .sign = 1, .mode = mode};
  b->normals = kind != FRICTION;
  return b;
}

/* A slider's size is its body's radius of gyration, and a hinge's one radian. */
static void describe_joint(const tb_job *job, uint32_t j) {
  static const bound_kind kinds[TB_JOINT_MODES] = {LIMIT, LIMIT, FRICTION, MOTOR};
  workspace *w = workspace_of(job);
  const tb_constraint *joint = &w->context.constraints[j];
  const tb_joint_state *state = &w->context.joints->states[j];
  const body *its_body = &w->bodies[joint->body[0]];
  const double range = state->upper - state->lower; /* a particle has no other length than this, or else the unit */
  const double length = its_body->radius > 0 ? its_body->radius : range > 0 ? fmin(range, 1) : 1;
  w->has_motors |= has_mode(state, TB_MOTOR_MODE);
  for (uint32_t which = 0; which < TB_JOINT_MODES; which++) {
    if (!has_mode(state, which)) continue;
    bound *b = add_bound(w, kinds[which], joint->body, &w->context.joint_modes[j * TB_JOINT_MODES + which]);
    b->subject = (tb_subject){0, j};
    b->point = which;
    b->limit = which == TB_LOWER_MODE ? state->lower : which == TB_UPPER_MODE ? state->upper : 0;
    if (which == TB_UPPER_MODE) b->sign = -1;
    b->lockable = w->context.joints->can_lock(job, j) && (w->stepping || !w->bodies[its_body->mechanism].touches);
    b->tangents = b->kind == FRICTION;
    b->restitution = b->kind == LIMIT ? state->restitution : 0;
    b->friction = state->friction;
    b->travels = joint->kind->flags & TB_TRAVELS;
    b->size = joint->kind->flags & TB_WINDS ? 1 : length;
  }
}

static void describe_contact(workspace *w, uint32_t k) {
  const tb_job_contact *contact = &w->context.contacts[k];
  w->has_rims |= !contact->force && contact->pair->rim_count;
  w->compliant_count += contact->force != NULL;
  for (uint32_t point = 0; point < contact->pair->points; point++) {
    bound *b = add_bound(w, contact->force ? COMPLIANT : RIGID, contact->body, &contact->modes[point]);
    b->subject = (tb_subject){1, k};
    b->point = point;
    b->tangents = b->kind == RIGID && contact->friction > 0 ? 2 : 0;
    b->restitution = contact->restitution;
    b->friction = contact->friction;
    b->size = contact->pair->size;
    b->slack = contact->pair->slack;
  }
}

static void begin(tb_job *job) {
  workspace *w = workspace_of(job);
  *w = (workspace){.context = w->context, .state = job->out, .stepping = w->context.method_flags & TB_TIME_STEPPING};
  w->context.bounds = stepping_calls;
  lay_out(job, &w->context, w, (char *)w);
  memset(w->context.bounds.velocities.rows, 0, (job->count + TB_BLOCK - 1) / TB_BLOCK * 6 * sizeof(tb_row));
  describe_bodies(job);
  for (uint32_t j = 0; j < joint_count(&w->context); j++) describe_joint(job, j);
  w->points = w->end;
  for (uint32_t k = 0; k < w->context.contact_count; k++) describe_contact(w, k);
  if (!w->stepping) count_held(w);
  w->context.reads_values = !w->stepping || w->has_motors;
  w->context.guard_count = 0;
  EACH_BOUND (b) {
    b->guard = w->context.guard_count;
    if (!w->stepping) w->context.guard_count += b->normals + (b->tangents > 0 || b->kind == COMPLIANT);
  }
}

/* A script may have taken a limit, friction or a motor's bound away, or changed the method. */
static void forget_stale_modes(tb_job *job) {
  const workspace *w = workspace_of(job);
  tb_solver_context *joints = w->context.joints;
  if (!joints) return;
  for (size_t j = 0; j < joints->joints.count; j++) {
    joints->states[j].sliding_effort = 0;
    joints->states[j].motor_mode = TB_MOTOR_CLAMPED;
    for (uint32_t which = 0; which < TB_JOINT_MODES; which++)
      if (!has_mode(&joints->states[j], which)) w->context.joint_modes[j * TB_JOINT_MODES + which] = (tb_mode){0};
  }
  joints->reload(job);
}

static int settle(tb_job *job, double t) {
  forget_stale_modes(job);
  return workspace_of(job)->stepping ? TB_OK : choose_modes(job, t);
}

static double smooth_time(tb_job *job) {
  const workspace *w = workspace_of(job);
  double least = INFINITY;
  bool staged = false;
  EACH_POINT (b) {
    const tb_pair *pair = b->kind == RIGID && b->mode->closed ? contact_of(w, b)->pair : NULL;
    if (!pair || !pair->smooth_time) continue;
    if (!staged) w->context.stage(job);
    staged = true;
    read_body(job, b->body[0]);
    least = fmin(least, pair->smooth_time(pair, b->point, w->bodies[b->body[0]].motion));
  }
  return least;
}

/* With a fixed step, a slip is slow if one step could undo it. */
static int start(tb_job *job, double t, double *h) {
  workspace *w = workspace_of(job);
  w->h = *h;
  if (w->stepping) {
    begin_time_step(w);
    return TB_OK;
  }
  if (*h < 0)
    EACH_BOUND (b)
      if (b->kind <= RIGID && b->mode->closed) return refuse_going_back(job);
  if (chooses_pieces(w)) *h = copysign(horizon(w, fabs(*h)), *h);
  EACH_POINT (b) b->slow = 0;
  if (w->held_count == 0) return TB_OK;
  if (w->context.locates) *h = fmin(*h, smooth_time(job));
  EACH_POINT (b) {
    if (b->kind != RIGID || !b->mode->closed) continue;
    b->slow = *h * b->mode->acceleration;
    if (w->context.method_flags & TB_ADAPTS)
      b->slow = fmin(b->slow, SLOW_SHARE * sqrt(b->mode->acceleration * b->size));
  }
  if (w->second_solver) {
    tb_job aside = *job;
    *w->second_solver = *w->context.joints;
    aside.joints = &w->second_solver->joints;
    int version = w->second_solver->instruction_set;
    while (!w->context.solver->begin[version]) version--;
    w->context.solver->begin[version](&aside, w->context.plan, w->second_solver);
  }
  return TB_OK;
}

static int accept(tb_job *job, double t, int fired) {
  if (workspace_of(job)->stepping) {
    end_time_step(job, t);
    return TB_OK;
  }
  if (chooses_pieces(workspace_of(job)) && job->h != 0) watch_guards(workspace_of(job), fabs(job->h));
  if (fired) mark_due(workspace_of(job));
  const int status = keep_step(job, t);
  return status == TB_OK && fired ? choose_modes(job, t) : status;
}

static const tb_nonsmooth bounded = {
    .size = sizeof(tb_nonsmooth),
    .name = "bounded",
    .summary = "limits, dry friction and rigid contact, by a proximal Newton method",
    .room = room,
    .begin = begin,
    .loads = add_loads,
    .settle = settle,
    .start = start,
    .guards = find_guards,
    .accept = accept,
    .forces = find_forces,
};
TB_PLUGIN(TB_NONSMOOTH(bounded));
