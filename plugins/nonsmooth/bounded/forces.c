/* The loads between events. Every closed constraint is held at the level of accelerations, whatever force that takes,
 * so the loads are smooth in the state even beyond an event. guards.c says when a force has left its bounds. */
#include "workspace.h"

/* Friction opposes the slip u. Two things would make u / |u| fail a method near the end or the start of a slip:
 *
 * - A stage may lie beyond the end. There the direction is the mode's, so the slip goes on through zero. It returns to
 *   that without a jump, where u has turned by more than its guard allows.
 * - The direction of a slow slip is stiff, and a stage's error can turn it anywhere. So that too is the mode's, which
 *   projection.c turns between steps. */
static void find_direction(const active *a, const tb_mode *mode, double out[2]) {
  const row *t = a->rows + a->bound->normals;
  const tb_vec kept = tb_vec_of(mode->direction);
  if (a->bound->tangents == 1) {
    out[0] = kept.x;
    return;
  }
  const double d[2] = {tb_dot(t[0].axis, kept), tb_dot(t[1].axis, kept)}, u[2] = {t[0].rate, t[1].rate};
  double along = dot(u, d, 2), across = turning_share(a->bound, sqrt(dot(u, u, 2))) * (d[0] * u[1] - d[1] * u[0]);
  if (along <= 0) {
    along = 1;
    across = 0;
  }
  if (fabs(across) > MOST_TURN * along) across = MOST_TURN * along * MOST_TURN * along / across;
  out[0] = along * d[0] - across * d[1];
  out[1] = along * d[1] + across * d[0];
  const double length = hypot(out[0], out[1]);
  for (int k = 0; length > 0 && k < 2; k++) out[k] /= length;
}

void follow_mode(active *a, const tb_mode *mode) {
  block *k = a->block;
  k->normal = mode->closed ? HELD : UNLOADED;
  k->tangential = !mode->closed ? UNLOADED : mode->sliding ? SLIDING : HELD;
  if (!k->tangents || k->tangential != SLIDING) return;
  find_direction(a, mode, k->direction);
  if (!k->normals) a->problem->scale = fmax(a->problem->scale, k->friction); /* a joint's is then one of the loads */
}

void solve_modes(const workspace *w) {
  guess_from_modes(w, 1);
  EACH_ACTIVE (a) follow_mode(a, a->bound->mode);
  EACH_PROBLEM (p) solve_linear(p);
}

/* A point that has yet to meet its event exerts nothing, or a long step could leap into the overlap and out again. */
static void add_compliant_loads(const tb_job *job, double (*forces)[3]) {
  const workspace *w = workspace_of(job);
  read_bodies(job);
  if (w->stepping) measure_contacts(w);
  EACH_POINT (b) {
    tb_contact_point point;
    if (b->kind != COMPLIANT || !(w->stepping ? b->distance < 0 : b->mode->closed)) continue;
    if (!locate_point(w, b, &point) || !(point.distance < 0)) continue;
    const tb_job_contact *contact = contact_of(w, b);
    double u[3], force[3];
    tb_store(u, point_velocity(w, b, &point));
    contact->force(contact->args, point.distance, point.normal, u, force);
    const row load = contact_row(w, b, &point, tb_vec_of(force));
    add_row_load(job, b, &load, 1);
    for (size_t k = 0; forces && k < 3; k++) forces[b->subject.number][k] += force[k];
  }
}

/* `forces`, unless it is NULL, gets those of the compliant contacts. */
static int add_applied_loads(tb_job *job, double t, double (*forces)[3]) {
  const workspace *w = workspace_of(job);
  const int status = w->context.smooth_loads(job, t);
  if (status == TB_OK && w->compliant_count) add_compliant_loads(job, forces);
  return status;
}

static void add_reactions(tb_job *job) {
  if (job->joints) ((const tb_solver_context *)job->joints)->add_reactions(job);
}

/* From the applied loads in job->sum to the problems of the active bounds. It adds the joints' reactions on the way. */
static int pose_problems(tb_job *job) {
  add_reactions(job);
  read_bodies(job);
  read_accelerations(job);
  const int status = assemble(job);
  if (status == TB_OK && !workspace_of(job)->stepping) pose_accelerations(job);
  return status;
}

int evaluate_state(tb_job *job, double t) {
  workspace *w = workspace_of(job);
  w->context.stage(job);
  w->context.evaluations++;
  const int status = add_applied_loads(job, t, NULL);
  return status == TB_OK ? pose_problems(job) : status;
}

/* Adds the active bounds' own loads to job->sum, without the reactions of joints. */
static int add_bare_loads(tb_job *job) {
  const workspace *w = workspace_of(job);
  const size_t bytes = (job->count + TB_BLOCK - 1) / TB_BLOCK * TB_LOAD_ROWS * sizeof(tb_row);
  memcpy(w->saved_sum, job->sum.rows, bytes);
  const int status = pose_problems(job);
  if (status != TB_OK) return status;
  if (w->stepping)
    guess_from_modes(w, 1);
  else
    solve_modes(w);
  memcpy(job->sum.rows, w->saved_sum, bytes);
  EACH_ACTIVE (a)
    for (size_t r = 0; r < row_count(a->bound); r++) add_row_load(job, a->bound, &a->rows[r], a->scale * x_of(a)[r]);
  return TB_OK;
}

/* The same with those reactions: the loads that give each body its share of W H^T x. */
static int add_whole_loads(tb_job *job) {
  const workspace *w = workspace_of(job);
  const int status = pose_problems(job);
  if (status != TB_OK) return status;
  solve_modes(w);
  find_changes(job);
  for (size_t k = 0; k < job->count; k++) {
    double *sum = tb_at(job->sum, k);
    const double *constants = tb_at(job->constants, k);
    for (size_t i = 0; i < 6; i++)
      tb_put(sum, i, tb_get(sum, i) + w->changes[k][i] * tb_get(constants, i < 3 ? TB_MASS : TB_MOMENTS + i - 3));
  }
  return TB_OK;
}

void count_held(workspace *w) {
  w->held_count = w->locked_count = 0;
  EACH_BOUND (b) {
    if (!is_held(b)) continue;
    w->held_count++;
    if (b->lockable) w->locked[w->locked_count++] = b->subject.number;
  }
}

/* A stage needs only the loads, and not the bounds' forces. So the joints' solver holds what it can, which is cheaper.
 */
static int add_held_loads(tb_job *job) {
  const workspace *w = workspace_of(job);
  int status = TB_OK;
  for (size_t k = 0; k < w->locked_count; k++) w->context.joints->lock(job, w->locked[k], true);
  if (w->locked_count < w->held_count) {
    EACH_BOUND (b) b->active = is_held(b) && !b->lockable;
    status = add_whole_loads(job);
  } else {
    add_reactions(job);
  }
  for (size_t k = 0; k < w->locked_count; k++) w->context.joints->lock(job, w->locked[k], false);
  return status;
}

int add_loads(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  const bool holds = w->held_count > 0;
  int status = add_applied_loads(job, t, NULL);
  if (status != TB_OK) return status;
  if (!job->joints || !(w->context.method_flags & TB_TREATS_JOINTS)) {
    if (holds) return add_held_loads(job);
    add_reactions(job);
    return TB_OK;
  }
  if (holds) {
    EACH_BOUND (b) b->active = is_held(b);
    tb_job aside = *job;
    aside.joints = &w->second_solver->joints;
    status = add_bare_loads(&aside);
  }
  if (!(w->context.method_flags & TB_TREATS_INERTIAS)) w->context.joints->add_extended_reactions(job);
  return status;
}

/* A time-stepping method's forces are the means over its last step. */
int find_forces(tb_job *job, double t, double (*forces)[3]) {
  const workspace *w = workspace_of(job);
  if (w->context.contact_count) memset(forces, 0, w->context.contact_count * sizeof *forces);
  EACH_BOUND (b) b->active = w->stepping ? b->kind <= RIGID && b->mode->closed : is_held(b);
  w->context.stage(job);
  int status = add_applied_loads(job, t, forces);
  if (status == TB_OK) status = add_bare_loads(job);
  if (status != TB_OK) return status;
  add_reactions(job);
  if (!forces) return TB_OK; /* the world has no contacts */
  EACH_ACTIVE (a) {
    if (a->bound->kind != RIGID) continue;
    double *total = forces[a->bound->subject.number];
    tb_store(total, tb_add(tb_vec_of(total), force_of(a)));
  }
  return TB_OK;
}
