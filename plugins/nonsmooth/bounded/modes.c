/* What happens at an event, for all constraints that touch at once:
 *
 * 1. If any approaches, an impact: Newton's law, with Coulomb's on the impulse (Moreau, Unilateral Contact and Dry
 *    Friction in Finite Freedom Dynamics, 1988). A joint's friction takes no part, since it is only a finite effort.
 * 2. What then moves apart is open, and what moves along slides.
 * 3. For the rest the accelerations decide, as a complementarity problem (Pfeiffer and Glocker, Multibody Dynamics with
 *    Unilateral Contacts, 1996).
 * 4. A rebound too low to leave the touching distance is none. That ends Zeno's bounces. */
#include "workspace.h"

/* An acceleration lets go once it is this many times the error of its problem. */
static const double SIGNIFICANT = 10;

/* The rate of a row that counts as zero. The problem's scale must be that of its velocities. */
static double rate_noise(const workspace *w, const active *a, size_t r) {
  const bound *b = a->bound;
  const bool held = b->mode->closed && (r < b->normals || !b->mode->sliding);
  const double shared =
      a->scale > 0 ? fmax(NEGLIGIBLE, SIGNIFICANT * a->problem->error) * a->problem->scale / a->scale : 0;
  return shared + NEGLIGIBLE * sqrt(b->next.acceleration * b->size) + 16 * w->context.epsilon * a->rows[r].terms +
         (held ? b->mode->drift[1] : 0);
}

static bool approaches(const workspace *w, const active *a) {
  return a->bound->normals && a->scale > 0 && a->rows->rate < -rate_noise(w, a, 0);
}

static void note(tb_job *job, uint32_t kind, const bound *b, double t) {
  workspace_of(job)->context.note(job, kind, b->subject, t);
}

/* The impulses x make u+ + e u- complementary to them, where that is approaching. A rate within its noise counts as
 * zero. Redundant rows then contradict one another by that much, which no impulse can mend. */
static bool solve_impact(const workspace *w, problem *p, bool elastic) {
  double dropped = 0;
  ACTIVES_OF (p, a) {
    const bound *b = a->bound;
    a->block->normal = BOUNDED;
    a->block->tangential = b->kind == FRICTION ? UNLOADED : BOUNDED;
    for (size_t r = 0; r < row_count(b); r++) {
      const double rate = a->scale * a->rows[r].rate;
      b_of(a)[r] = fabs(a->rows[r].rate) > rate_noise(w, a, r) ? rate : 0;
      dropped += fabs(rate - b_of(a)[r]);
    }
    if (elastic && approaches(w, a)) *b_of(a) *= 1 + b->restitution;
  }
  memset(p->x, 0, p->size * sizeof *p->x);
  return solve_complementarity(p, TOLERANCE + dropped / p->scale, ITERATIONS);
}

/* Notes what a study must know of an impact. The kinetic energy changes by x (u- + u+) / 2. */
static void review_impact(tb_job *job, const problem *p, double t) {
  const workspace *w = workspace_of(job);
  const bound *struck = NULL, *loaded = NULL;
  bool several = false, elastic = false;
  double gain = 0;
  ACTIVES_OF (p, a) {
    for (size_t r = 0; r < row_count(a->bound); r++)
      gain += x_of(a)[r] * (a->scale * a->rows[r].rate + (w_of(a)[r] - b_of(a)[r]) / 2);
    if (approaches(w, a)) {
      if (!struck || !same_subject(struck, a->bound)) note(job, TB_IMPACT, a->bound, t);
      struck = a->bound;
      elastic |= struck->restitution > 0;
    }
    if (!a->bound->normals || *x_of(a) <= sqrt(TOLERANCE) * p->scale) continue;
    several |= loaded && !same_subject(loaded, a->bound);
    loaded = a->bound;
  }
  if (struck && gain > sqrt(TOLERANCE) * p->scale * p->scale) note(job, TB_GAINS_ENERGY, struck, t);
  if (struck && several && elastic) note(job, TB_SIMULTANEOUS, struck, t);
}

/* A method's error leaves the bodies rates that their joints forbid, and that no impulse can change. A point with few
 * ways to move could then never stick. So this solves the impact without those rates. */
static bool solve_within_joints(const workspace *w, problem *p) {
  pose_velocities(w, p, w->velocities);
  ACTIVES_OF (p, a) a->block->normal = a->block->tangential = HELD;
  memset(p->x, 0, p->size * sizeof *p->x);
  solve_linear(p);
  ACTIVES_OF (p, a)
    for (size_t r = 0; a->scale > 0 && r < row_count(a->bound); r++) a->rows[r].rate -= w_of(a)[r] / a->scale;
  return solve_impact(w, p, true) || solve_impact(w, p, false);
}

/* Between two walls that both touch, a body has no room for Newton's rebound, and bounces itself to rest at once. */
static int resolve_impacts(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  EACH_PROBLEM (p) {
    bool struck = false;
    ACTIVES_OF (p, a) struck |= approaches(w, a);
    memset(p->x, 0, p->size * sizeof *p->x);
    if (!struck) continue;
    if (w->h < 0) return refuse_going_back(job);
    if (!solve_impact(w, p, true) && !solve_impact(w, p, false) && !solve_within_joints(w, p))
      return blame(job, p, "no impulse was found that obeys the law of impact");
    review_impact(job, p, t);
  }
  find_changes(job);
  change_velocities(job);
  for (size_t k = 0; k < job->count; k++)
    for (size_t i = 0; i < 6; i++) w->velocities[k][i] += w->changes[k][i];
  EACH_ACTIVE (a) {
    double terms;
    for (row *r = a->rows; r < a->rows + row_count(a->bound); r++)
      r->rate = apply_row(a->bound, r, w->velocities, &terms);
  }
  return TB_OK;
}

static tb_vec slip_of(const active *a) {
  tb_vec slip = {0};
  for (size_t r = a->bound->normals; r < row_count(a->bound); r++)
    slip = tb_madd(slip, a->rows[r].rate, a->rows[r].axis);
  return slip;
}

static bool was_struck(const active *a) { return largest(a->problem->x, a->problem->size) > 0; }

static bool slip_has_ended(const active *a) {
  const bound *b = a->bound;
  if (!b->due[TANGENTIAL] || !b->mode->sliding || was_struck(a)) return false;
  return b->kind == FRICTION || tb_norm(slip_of(a)) <= 2 * b->slow;
}

/* What is left of a slip that has ended is no motion, and no more so at the other points of its pair. */
static double left_over(const workspace *w, const active *a) {
  const problem *p = a->problem;
  double speed = 0;
  ACTIVES_OF (p, other)
    if (same_subject(other->bound, a->bound) && slip_has_ended(other)) speed = fmax(speed, 2 * tb_norm(slip_of(other)));
  return speed;
}

/* A slip that goes on keeps its direction, which is better than that of u while it is slow. A method that steps
 * through events leaves a force in its place, of any length. */
static void read_slip(const workspace *w, const active *a) {
  bound *b = a->bound;
  const tb_vec slip = slip_of(a);
  double noise = 0;
  for (size_t r = b->normals; r < row_count(b); r++) noise += rate_noise(w, a, r);
  const double speed = tb_norm(slip);
  b->next.sliding = speed > noise + left_over(w, a) && !slip_has_ended(a);
  const tb_vec kept = tb_vec_of(b->mode->direction);
  const bool is_unit = fabs(tb_norm(kept) - 1) < NEGLIGIBLE;
  const bool goes_on = b->mode->sliding && is_unit && !was_struck(a) && tb_dot(slip, kept) > 0.9 * speed;
  if (b->next.sliding && !goes_on) tb_store(b->next.direction, tb_over(slip, speed));
}

static void read_velocities(const workspace *w) {
  EACH_ACTIVE (a) {
    bound *b = a->bound;
    b->next.closed = !b->normals || is_immobile(a) || a->rows->rate <= rate_noise(w, a, 0);
    if (b->tangents) read_slip(w, a);
  }
}

/* Takes from the rows that are to be held what they still have of a rate. */
static void stop_held_rows(tb_job *job) {
  const workspace *w = workspace_of(job);
  EACH_PROBLEM (p) pose_velocities(w, p, w->velocities);
  EACH_ACTIVE (a) {
    const tb_mode *next = &a->bound->next;
    a->block->normal = next->closed ? HELD : UNLOADED;
    a->block->tangential = next->closed && !next->sliding ? HELD : UNLOADED;
  }
  EACH_PROBLEM (p) {
    memset(p->x, 0, p->size * sizeof *p->x);
    solve_linear(p);
  }
  find_changes(job);
  change_velocities(job);
}

static int solve_accelerations(tb_job *job) {
  const workspace *w = workspace_of(job);
  guess_from_modes(w, 1);
  EACH_PROBLEM (p) {
    bool sliding = false;
    ACTIVES_OF (p, a) {
      block *k = a->block;
      follow_mode(a, &a->bound->next);
      sliding |= k->normals && k->tangents && k->tangential == SLIDING;
      if (k->normal == HELD) k->normal = BOUNDED;
      if (k->tangential == HELD) k->tangential = BOUNDED;
    }
    if (solve_complementarity(p, TOLERANCE, ITERATIONS)) continue;
    memset(p->x, 0, p->size * sizeof *p->x);
    if (!solve_complementarity(p, TOLERANCE, ITERATIONS))
      return blame(job, p, sliding ? PAINLEVE : "no finite force was found that holds it: it may be wedged");
  }
  return TB_OK;
}

/* Closes what would rise by less than the touching distance before it fell back. */
static bool close_low_rebounds(const workspace *w) {
  bool any = false;
  EACH_ACTIVE (a) {
    bound *b = a->bound;
    if (b->next.closed || a->scale == 0) continue;
    b->next.closed = a->rows->rate * a->rows->rate < -2 * *w_of(a) / a->scale * touching_distance(w, b);
    any |= b->next.closed;
  }
  return any;
}

/* A slip that begins goes against the friction that could not stop it, or without any the way that it accelerates. */
static void begin_slip(const active *a) {
  const block *k = a->block;
  const bool loaded = tangential_norm(k, a->problem->x) > tangential_norm(k, a->problem->w);
  tb_vec direction = {0};
  for (size_t r = k->normals; r < row_count(a->bound); r++)
    direction = tb_madd(direction, loaded ? -x_of(a)[r] : w_of(a)[r], a->rows[r].axis);
  const tb_mode *was = a->bound->mode;
  tb_mode *next = &a->bound->next;
  next->sliding = true;
  next->resumed = was->sliding && k->tangents == 2 && tb_dot(direction, tb_vec_of(was->direction)) > 0;
  tb_store(next->direction, tb_over(direction, tb_norm(direction)));
}

static void pass_dead_centre(const tb_job *job, const active *a) {
  tb_mode *next = &a->bound->next;
  tb_vec slip;
  if (is_carried_on(job, a, &slip)) next->closed = false;
  if (next->sliding || tb_norm(slip) == 0) return;
  next->sliding = true;
  tb_store(next->direction, tb_over(slip, tb_norm(slip)));
}

/* A guard's problem leaves out the joints that slide, so it may see an acceleration that is noise beside their loads.
 * What it has found due therefore lets go unless this problem holds it clearly, or the guard would fire for ever.
 * The points of a rim have moved since. */
static void read_accelerations_of(const workspace *w, const active *a) {
  bound *b = a->bound;
  const problem *p = a->problem;
  const double least = SIGNIFICANT * fmax(p->error, TOLERANCE) * p->scale;
  const bool was_held = is_held(b) && a->scale > 0 && !(b->kind == RIGID && contact_of(w, b)->pair->rim_count);
  if (b->normals && (*w_of(a) > least || (was_held && b->due[NORMAL] && *x_of(a) < least))) b->next.closed = false;
  if (b->next.closed && b->tangents && !b->next.sliding) {
    const double force = tangential_norm(a->block, p->x), acceleration = tangential_norm(a->block, p->w);
    const bool due = was_held && !b->mode->sliding && b->due[TANGENTIAL] && force > 0;
    if (acceleration > least || (due && force > friction_bound(a->block, p->x) - least)) begin_slip(a);
  }
  if (b->tangents && b->next.sliding && a->scale > 0) b->next.acceleration = slip_acceleration(a);
  tb_store(b->next.force, force_of(a));
  for (int which = !b->normals; a->scale > 0 && which <= (b->tangents && !b->next.sliding);
       which++) /* a jump here is no trend */
    b->next.history.value[which] = (float)(room_of(a, which) / a->scale);

  const bool stays = is_held(b) && fabs(b->distance - b->mode->level) <= touching_distance(w, b) + b->mode->drift[0];
  if (!stays) b->next.level = b->kind == FRICTION ? b->distance : fmin(b->distance, 0);
}

static void measure_joints(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  w->context.joints->values(job, w->values);
  EACH_JOINT_BOUND (b) {
    tb_joint_state *joint = joint_of(w, b);
    joint->value = w->values[b->subject.number].value;
    joint->rate = w->values[b->subject.number].rate;
    joint->sliding_effort = 0;
    measure_joint(w, b, joint->value, joint->rate);
    if (b->kind == MOTOR) switch_motor(job, b, t);
  }
  w->context.joints->reload(job);
}

/* Measures every bound at job->out. Motors and compliant points take their modes from that alone. */
static void measure_state(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  w->context.stage(job);
  read_bodies(job);
  measure_contacts(w);
  if (w->context.joints) measure_joints(job, t);
  EACH_PAIR (first)
    if (first->kind == COMPLIANT) switch_compliant(job, first, t);
}

/* A flat rim's centre of pressure is found with all its points held, so it may lie outside the rim. Points that move
 * there have other slips. */
static int turn_rims_to_loads(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  guess_from_modes(w, 0);
  EACH_ACTIVE (a) follow_mode(a, &a->bound->next);
  EACH_PROBLEM (p) solve_linear(p);
  EACH_BOUND (b) b->push = NAN;
  EACH_ACTIVE (a)
    if (a->bound->next.closed) a->bound->push = a->scale * *x_of(a);
  if (!turn_rims(w, true)) return TB_OK;
  const int status = evaluate_state(job, t);
  if (status != TB_OK) return status;
  EACH_ACTIVE (a) {
    const tb_vec slip = slip_of(a);
    if (a->bound->kind == RIGID && a->bound->next.sliding && tb_norm(slip) > 2 * a->bound->slow)
      tb_store(a->bound->next.direction, tb_over(slip, tb_norm(slip)));
  }
  return TB_OK;
}

static int find_next_modes(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  int status = evaluate_state(job, t);
  if (status != TB_OK) return status;
  EACH_PROBLEM (p) pose_velocities(w, p, w->velocities);
  status = resolve_impacts(job, t);
  if (status != TB_OK) return status;
  read_velocities(w);
  do {
    stop_held_rows(job);
    measure_state(job, t);
    status = evaluate_state(job, t);
    if (status == TB_OK && w->has_rims) status = turn_rims_to_loads(job, t);
    if (status == TB_OK) status = solve_accelerations(job);
  } while (status == TB_OK && close_low_rebounds(w));
  if (status != TB_OK) return status;
  EACH_ACTIVE (a) {
    pass_dead_centre(job, a);
    read_accelerations_of(w, a);
  }
  return TB_OK;
}

int choose_modes(tb_job *job, double t) {
  const workspace *w = workspace_of(job);
  bool any = false;
  measure_state(job, t);
  if (w->has_rims && turn_rims(w, false)) measure_contacts(w);
  EACH_BOUND (b) {
    const bool touches =
        b->distance <= touching_distance(w, b) + b->mode->drift[0] || (b->due[NORMAL] && !b->mode->closed);
    b->active = b->kind == FRICTION || (b->kind <= RIGID && touches);
    b->mode->feature = 0;
    b->next = b->active ? *b->mode : (tb_mode){0};
    any |= b->active;
  }
  const int status = any ? find_next_modes(job, t) : TB_OK;
  if (status == TB_OK) adopt_modes(job, t);
  return status;
}
