/* Moreau's impulses on a tree that touches nothing, at a cost that is linear in its joints.
 *
 * A joint's friction and its inelastic limits together allow an interval of impulses along its value. Within that
 * interval the joint stands still, and at either end it may move against the impulse. So once it is known which joints
 * stand, their own solver can lock those, and give the others their impulses, with no matrix of Delassus.
 *
 * The first guess is that of the last step. All joints that prove it wrong then change sides at once: block principal
 * pivoting, Judice and Pires, Computers & Operations Research 21, 1994. That can cycle, so after a few guesses a
 * mechanism is left to the general solver. */
#include "workspace.h"

enum { GUESSES = 4 };

static body *mechanism_of(const workspace *w, const bound *b, size_t end) {
  return &w->bodies[w->bodies[b->body[end]].mechanism];
}

/* A rebound, a lifted limit or a contact needs the general solver, which then takes all of its mechanism. Returns
 * whether any does. */
static bool choose_mechanisms(const tb_job *job, double h) {
  const workspace *w = workspace_of(job);
  bool any = false;
  for (size_t k = 0; k < job->count; k++) w->bodies[k].locks = true;
  EACH_BOUND (b) {
    if (!b->active || (b->lockable && b->restitution == 0 && h > 0 && lift_of(w, b) == 0)) continue;
    EACH_END (b, e) mechanism_of(w, b, e)->locks = false;
    any = true;
  }
  return any;
}

/* A joint's bounds are consecutive. Returns the end of the list. */
static interval *list_intervals(const workspace *w, double h) {
  interval *end = w->intervals;
  EACH_JOINT_BOUND (b) {
    if (!b->active || !mechanism_of(w, b, 0)->locks) continue;
    tb_value_impulse *given = &w->impulses[b->subject.number];
    if (end == w->intervals || end[-1].given != given) *end++ = (interval){given, b, mechanism_of(w, b, 0)};
    interval *it = end - 1;
    it->last = b;
    it->most += b->kind == FRICTION ? h * b->friction : b->point == TB_LOWER_MODE ? INFINITY : 0;
    it->least -= b->kind == FRICTION ? h * b->friction : b->point == TB_UPPER_MODE ? INFINITY : 0;
  }
  return end;
}

/* Friction is the last of a joint's bounds. */
static void guess(const workspace *w, const interval *it) {
  const bound *b = it->last;
  const bool stood = b->kind == FRICTION ? !b->mode->sliding : b->mode->force[0] > 0;
  it->given->impulse = w->values[b->subject.number].rate > 0 ? it->least : it->most;
  it->given->locked = stood || isinf(it->given->impulse);
}

/* The size of the terms in a joint's rate, which sets its round-off. */
static double speed_of(const workspace *w, const bound *b) {
  const double *u = tb_at(w->context.bounds.velocities, b->body[0]);
  const double speed = tb_largest(tb_get_vec(u, 0)), radius = w->bodies[b->body[0]].radius;
  return radius > 0 ? b->size * (speed / radius + tb_largest(tb_get_vec(u, 3))) : speed;
}

/* Returns whether the guess was right, and otherwise makes the next. */
static bool review(const workspace *w, const interval *it) {
  tb_value_impulse *given = it->given;
  if (given->locked) {
    if (given->impulse >= it->least && given->impulse <= it->most) return true;
    given->impulse = given->impulse > it->most ? it->most : it->least;
  } else {
    const double against = given->impulse == it->most ? -given->rate : given->rate;
    if (against >= 0 || against >= -STEP_TOLERANCE * speed_of(w, it->first)) return true;
  }
  given->locked = !given->locked;
  return false;
}

/* Friction bears what it can, and a limit the rest. */
static void keep_impulse(const workspace *w, const interval *it, double h) {
  const tb_vec along = {1, 0, 0};
  const double force = it->given->impulse / h, most = it->last->kind == FRICTION ? it->last->friction : 0;
  const bool sliding = !it->given->locked && fabs(it->given->rate) > SATURATED * speed_of(w, it->first);
  const double friction = force > most ? most : force < -most ? -most : force;
  const double excess = it->given->locked ? force - friction : 0;
  for (bound *b = it->first; b <= it->last; b++) {
    if (!b->active) continue;
    keep_force(w, b, (tb_vec){b->kind == FRICTION ? friction : fmax(b->sign * excess, 0), 0, 0}, along,
               b->tangents && sliding);
    b->active = false;
  }
}

bool hold_joints(tb_job *job, double h, double bias_share) {
  const workspace *w = workspace_of(job);
  const size_t bytes = (job->count + TB_BLOCK - 1) / TB_BLOCK * 6 * sizeof(tb_row);
  bool any_left = choose_mechanisms(job, h);
  const interval *const end = list_intervals(w, h);
  memset(w->impulses, 0, job->joints->count * sizeof *w->impulses);
  for (const interval *it = w->intervals; it < end; it++) guess(w, it);

  for (int guesses = 1, wrong = true; wrong; guesses++) {
    memcpy(job->joints->change.rows, job->bounds->velocities.rows, bytes);
    w->context.joints->hold_values(job, h, bias_share, w->impulses);
    wrong = false;
    for (const interval *it = w->intervals; it < end; it++) {
      if (!it->mechanism->locks || review(w, it)) continue;
      it->mechanism->locks = guesses < GUESSES;
      wrong = true;
    }
    for (const interval *it = w->intervals; wrong && it < end; it++)
      if (!it->mechanism->locks) *it->given = (tb_value_impulse){0};
  }
  for (const interval *it = w->intervals; it < end; it++) {
    if (it->mechanism->locks) keep_impulse(w, it, h);
    any_left |= !it->mechanism->locks;
  }
  memcpy(job->bounds->velocities.rows, job->joints->change.rows, bytes);
  return any_left;
}
