/* Says when a mode has come to its end:
 *
 *   open        the distance falls through zero
 *   sliding     the slip reverses, or turns far from its direction at the step's start
 *   closed      it would accelerate apart, if it weren't held; or it passes from a face to an edge, or the like
 *   stuck       it would accelerate along
 *   motor       its effort crosses the bound
 *
 * The first two are measured from a floor just below their value at the step's start, so that the round-off of the last
 * event cannot set one off again. */
#include "workspace.h"

/* An acceleration counts once it is this many times the error of its problem. modes.c lets go at a hundredth of that.
 */
static const double SIGNIFICANT = 1e3;

static const tb_guard idle = {INFINITY, NAN, 0};

static tb_guard *guard_of(const bound *b, tb_guard *guards, int which) {
  return guards + b->guard + (which == TANGENTIAL && b->normals);
}

TB_INLINE void set_guard(tb_guard *guards, bound *b, int which, bool at_start, double value, double rate,
                         double noise) {
  if (at_start) b->floor[which] = (value < 0 ? value : 0) - noise;
  *guard_of(b, guards, which) = (tb_guard){value - b->floor[which], rate, noise};
}

/* An overlap of two bodies that begins and ends within a piece may be missed if it is below this share of their size.
 * Without that, bodies that move close by each other would cut their steps without end. */
static const double GRAZE = 1e-4;

/* The distance from a convex shape is convex along a straight line. So it bends down by no more than the acceleration
 * of the other shape's core, as seen from this one: the relative, the Coriolis and the centrifugal. */
static double bend_of(const workspace *w, bound *b, bool at_start, double h) {
  const double *sweep = contact_of(w, b)->pair->sweep;
  const double *motion[2] = {w->bodies[b->body[0]].motion, w->bodies[b->body[1]].motion};
  const tb_vec closing = tb_sub(tb_vec_of(motion[0] + TB_MOTION_V), tb_vec_of(motion[1] + TB_MOTION_V));
  if (at_start) b->closing = closing;
  if (at_start || h == 0) return 0;
  double bend = tb_norm(tb_sub(closing, b->closing)) / fabs(h), spin = 0;
  for (size_t e = 0; e < 2; e++)
    if (sweep[e] > NEGLIGIBLE * b->size) spin += tb_norm(tb_vec_of(motion[e] + TB_MOTION_W));
  if (spin > 0) {
    const double apart = tb_norm(tb_sub(tb_vec_of(motion[0] + TB_MOTION_X), tb_vec_of(motion[1] + TB_MOTION_X)));
    bend += spin * (2 * tb_norm(closing) + spin * (apart + sweep[0] + sweep[1]));
  }
  return bend * h * h / 8 > GRAZE * b->size ? bend : 0;
}

/* Up to this turn in a piece, in radians, the cubic through a guard's values and rates follows it to about GRAZE. */
static const double FOLLOWED_TURN = 0.5;

/* A body that turns further can dip through a plane and come back whatever those rates are, so they are withheld. What
 * is left is a bound on its points' acceleration: the origin's, the centripetal, and as much again for a free body's
 * angular acceleration. */
static void allow_for_turning(const workspace *w, bound *b, bool at_start, double h, tb_guard *guard) {
  const double sweep = contact_of(w, b)->pair->sweep[0], *motion = w->bodies[b->body[0]].motion;
  const tb_vec velocity = tb_vec_of(motion + TB_MOTION_V), spin = tb_vec_of(motion + TB_MOTION_W);
  if (at_start) b->closing = velocity;
  if (at_start || tb_dot(spin, spin) * h * h <= FOLLOWED_TURN * FOLLOWED_TURN || sweep <= NEGLIGIBLE * b->size) return;
  if (b->distance > 2 * sweep + (tb_norm(velocity) + tb_norm(b->closing)) * fabs(h)) return;
  guard->rate = NAN;
  guard->bend = tb_norm(tb_sub(velocity, b->closing)) / fabs(h) + 2 * sweep * tb_dot(spin, spin);
}

/* It is on zero, and neither rebounds nor arrives. One that has sunk already has the method's error in its rate too. */
static bool rests_on_zero(const workspace *w, const bound *b) {
  const double near = touching_distance(w, b), travel = b->rate * w->h;
  return b->distance <= near && travel <= near && (travel >= -near || b->distance < -2 * distance_noise(w, b));
}

/* Whether a method's error could be all that has sunk it: it began the piece at rest on zero, and has not gone far. */
static bool has_sunk(const bound *b, const tb_guard *guard) {
  return b->touched && (b->kind == LIMIT || b->kind == RIGID) && !b->mode->closed && guard->value < 0 &&
         guard->value > -GRAZE * b->size;
}

static void guard_motor(const workspace *w, bound *b, bool at_start, tb_guard *guards) {
  const double side = joint_of(w, b)->motor_mode == TB_MOTOR_AT_MIN ? -1 : 1, most = joint_of(w, b)->max_effort;
  const double value = b->mode->closed ? side * b->rate * (b->distance + most) - most : -b->distance;
  b->room[NORMAL] = value;
  set_guard(guards, b, NORMAL, at_start, value, NAN, distance_noise(w, b));
}

TB_INLINE void guard_distance(const workspace *w, bound *b, bool at_start, tb_guard *guards) {
  const double noise = distance_noise(w, b), sign = b->mode->closed ? -1 : 1;
  if (at_start) b->touched = rests_on_zero(w, b);
  set_guard(guards, b, NORMAL, at_start, sign * b->distance, sign * b->rate, noise);
  /* Just after a release, a method's error can sink a point that is in fact leaving. */
  if (has_sunk(b, &guards[b->guard]) && b->rate > 0) guards[b->guard].value = noise;
}

/* A long step can meet a stiff contact in stages that have no weight, be thrown clear of it in the others, and seem
 * exact. So under a tolerance an overlap may only grow a few times in a step, from this share of its size. */
static const double FIRST_OVERLAP = 1e-6;

static tb_guard depth_guard(bound *b, bool at_start) {
  if (at_start) b->floor[TANGENTIAL] = 4 * fmin(b->distance, 0) - FIRST_OVERLAP * b->size;
  return (tb_guard){b->distance - b->floor[TANGENTIAL], b->rate, -b->floor[TANGENTIAL]};
}

/* A slow slip whose direction is kept through a step can seem to end when it only turns. One that has been mistaken so
 * may go back in the next step by this share of the speed `slow`, or it would be stopped and started without end. */
static const double RESUMED_SHARE = 0.25;

static void guard_slip(const workspace *w, bound *b, bool at_start, tb_guard *guards) {
  double along = b->mode->direction[0] * b->rate, speed = fabs(along);
  if (b->kind == RIGID) {
    tb_contact_point point;
    if (!locate_point(w, b, &point)) {
      set_guard(guards, b, TANGENTIAL, at_start, INFINITY, NAN, 0);
      return;
    }
    const tb_vec n = tb_vec_of(point.normal), u = point_velocity(w, b, &point);
    const tb_vec slip = tb_madd(u, -tb_dot(n, u), n), kept = tb_vec_of(b->mode->direction);
    const double across = tb_dot(n, tb_cross(kept, slip));
    along = tb_dot(slip, kept) - turning_share(b, tb_norm(slip)) * fabs(across) / MOST_TURN;
    if (b->mode->resumed) along += RESUMED_SHARE * b->slow;
    speed = 0;
    for (size_t e = 0; e < b->ends; e++) speed += largest(w->velocities[b->body[e]], 3);
  }
  /* Where a point of contact lies can be far less sure than the state, as on a disc that is nearly flat. */
  const double share = 4 * w->context.epsilon + (b->kind == RIGID ? NEGLIGIBLE : 0);
  const double noise = share * (speed + sqrt(b->mode->acceleration * b->size));
  b->room[TANGENTIAL] = along;
  set_guard(guards, b, TANGENTIAL, at_start, along, NAN, noise);
}

/* It shares the guard of the normal force: whichever is nearer to firing. */
static void guard_feature(const workspace *w, const bound *b, tb_guard *guard) {
  const double noise = touching_distance(w, b) / b->size, value = b->margin / b->size + noise;
  if (value < guard->value) *guard = (tb_guard){value, NAN, noise};
}

/* Redundant constraints have many sets of forces, and one may leave the cone while another holds. Their accelerations
 * are unique, though. So the forces that hold them are only the guess for the problem with its inequalities, and each
 * guard is the room that its force has left, less the acceleration that it then has. */
static void force_guards(const tb_job *job, problem *p, tb_guard *guards) {
  const workspace *w = workspace_of(job);
  ACTIVES_OF (p, a) {
    block *k = a->block;
    /* Redundant rows contradict one another by the method's error, which no force could mend. */
    for (size_t r = 0; r < row_count(a->bound); r++)
      if (r < k->normals || k->tangential == HELD) b_of(a)[r] -= w_of(a)[r];
    k->normal = BOUNDED;
    if (k->tangential == HELD) k->tangential = BOUNDED;
  }
  const bool solved = solve_complementarity(p, TOLERANCE, ITERATIONS);
  const double scale = p->scale > 0 ? p->scale : 1, margin = SIGNIFICANT * fmax(p->error, TOLERANCE);
  ACTIVES_OF (p, a) {
    const block *k = a->block;
    tb_vec slip;
    const bool apart = is_carried_on(job, a, &slip);
    if (k->normals) {
      const double room = room_of(a, NORMAL);
      a->bound->room[NORMAL] = a->scale > 0 ? room / a->scale : 0;
      *guard_of(a->bound, guards, NORMAL) = (tb_guard){solved && !apart ? margin + room / scale : -1, NAN, margin};
      if (a->bound->mode->feature) guard_feature(workspace_of(job), a->bound, guard_of(a->bound, guards, NORMAL));
    }
    if (k->tangents && k->tangential == BOUNDED) {
      const double room = room_of(a, TANGENTIAL);
      a->bound->room[TANGENTIAL] = a->scale > 0 ? room / a->scale : 0;
      const bool holds = solved && tb_largest(slip) == 0;
      *guard_of(a->bound, guards, TANGENTIAL) = (tb_guard){holds ? margin + room / scale : -1, NAN, margin};
    }
  }
  if (!solved) memset(p->x, 0, p->size * sizeof *p->x);
}

static void kinematic_guards(tb_job *job, bool at_start, tb_guard *guards) {
  const workspace *w = workspace_of(job);
  if (w->context.contact_count) {
    w->context.stage(job);
    read_bodies(job);
    measure_contacts(w);
  }
  EACH_JOINT_BOUND (b) {
    measure_joint(w, b, joint_of(w, b)->value, joint_of(w, b)->rate);
    if (is_held(b))
      guards[b->guard] = idle;
    else if (b->kind == LIMIT)
      guard_distance(w, b, at_start, guards);
    else if (b->kind == MOTOR)
      guard_motor(w, b, at_start, guards);
    else
      guard_slip(w, b, at_start, guards);
  }
  EACH_POINT (b) {
    tb_guard *normal = guard_of(b, guards, NORMAL), *tangential = guard_of(b, guards, TANGENTIAL);
    const bool closed = b->mode->closed;
    if (is_held(b))
      *normal = idle;
    else if (b->distance == INFINITY)
      set_guard(guards, b, NORMAL, at_start, closed ? -1 : INFINITY, NAN, 0);
    else
      guard_distance(w, b, at_start, guards);
    if (!closed && b->ends == 2) normal->bend = bend_of(w, b, at_start, job->h);
    if (!closed && b->ends == 1) allow_for_turning(w, b, at_start, job->h, normal);
    if (b->kind == COMPLIANT)
      *tangential = closed && w->context.method_flags & TB_ADAPTS ? depth_guard(b, at_start) : idle;
    if (b->tangents) *tangential = idle;
    if (b->tangents && closed && b->mode->sliding) guard_slip(w, b, at_start, guards);
  }
}

/* A release begins with no acceleration, so for a while a method's error in the rate can outweigh it too. Were that an
 * impact, it would be released at once and sink again, in ever so short pieces. Only what accelerates back returns. */
static int excuse_leaving_bounds(tb_job *job, double t, tb_guard *guards) {
  const workspace *w = workspace_of(job);
  bool any = false;
  EACH_BOUND (b) any |= has_sunk(b, guard_of(b, guards, NORMAL));
  if (!any) return TB_OK;
  EACH_BOUND (b) b->active = is_held(b) || has_sunk(b, guard_of(b, guards, NORMAL));
  const int status = evaluate_state(job, t);
  if (status != TB_OK) return status;
  solve_modes(w);
  EACH_ACTIVE (a) {
    if (is_held(a->bound) || !(*w_of(a) > 0)) continue;
    tb_guard *guard = guard_of(a->bound, guards, NORMAL);
    *guard = (tb_guard){guard->noise, NAN, guard->noise};
  }
  return TB_OK;
}

int find_guards(tb_job *job, double t, int at_start, tb_guard *guards) {
  workspace *w = workspace_of(job);
  if (w->stepping) return TB_OK;
  w->guards = guards;
  kinematic_guards(job, at_start, guards);
  if (at_start) return TB_OK;
  int status = excuse_leaving_bounds(job, t, guards);
  if (status != TB_OK) return status;
  if (w->held_count) {
    EACH_BOUND (b) b->active = is_held(b);
    status = evaluate_state(job, t);
    if (status != TB_OK) return status;
    solve_modes(w);
    EACH_PROBLEM (p) force_guards(job, p, guards);
    if (chooses_pieces(w) && is_surprised(w, fabs(job->h))) return TB_INTERRUPTED;
  }
  return TB_OK;
}

void mark_due(workspace *w) {
  EACH_BOUND (b) {
    b->due[NORMAL] = b->kind != FRICTION && guard_of(b, w->guards, NORMAL)->value < 0;
    b->due[TANGENTIAL] = b->tangents && guard_of(b, w->guards, TANGENTIAL)->value < 0;
    if (b->due[NORMAL] || b->due[TANGENTIAL]) w->context.culprit = b->subject;
  }
}
