/* The plugin's memory during a job, and what its files offer one another. Velocities, accelerations and loads are six
 * numbers in the axes of a state, about the point that the body turns about. */
#ifndef BOUNDED_WORKSPACE_H
#define BOUNDED_WORKSPACE_H

#include <tumble/nonsmooth_abi.h>
#include <tumble/rotation.h>

#include "problem.h"

typedef double six[6];

static inline double dot_six(const six a, const six b) {
  const two sum = two_at(a, 0) * two_at(b, 0) + two_at(a, 1) * two_at(b, 1) + two_at(a, 2) * two_at(b, 2);
  return sum[0] + sum[1];
}

typedef struct {
  double motion[TB_MOTION_ROWS];
  tb_mat to_body; /* turns world axes into its principal axes */
  six mobility;   /* the diagonal of W */
  double radius;  /* of gyration, the largest; 0 for a particle */
  uint32_t mechanism, cluster;
  bool locks;               /* of a mechanism's first body: locking.c finds its impulses in this step */
  bool touches;             /* of a mechanism's first body: some body of it has a rigid contact */
  bool unsweepable;         /* of the island with this number; see stepping.c */
  uint32_t next_in_cluster; /* a list that starts at the root of its set */
} body;

/* A motor and a compliant point are no constraints, but they too have modes, guards and events. */
typedef enum { LIMIT, FRICTION, RIGID, COMPLIANT, MOTOR } bound_kind;

/* Its guard on the normal row, which is also a motor's, and that on its friction, or on a compliant point's depth. */
enum { NORMAL, TANGENTIAL };

typedef struct {
  bound_kind kind;
  tb_subject subject;
  uint32_t point; /* of its pair; of a joint, which of its modes */
  uint32_t ends, body[2];
  uint32_t normals, tangents; /* of rows */
  double restitution, friction;
  double limit, sign; /* a joint's distance is sign (value - limit). The sign is -1 for an upper limit, and else 1 */
  double size;        /* beside which a distance is small or not */
  bool travels;       /* it is of a joint whose value is a length, and so no finer than its bodies' positions */
  double slack;       /* as in its pair */
  tb_mode *mode;
  size_t guard; /* the number of its first */

  /* As last measured. Friction has the joint's value and rate, and a motor its effort beyond the bound. */
  double distance, rate;
  double margin; /* of a point that is held on a feature, as in tb_contact_point */
  double reach;  /* the size of the numbers in the distance, which sets its round-off */

  bool active;   /* it is to have rows */
  bool lockable; /* the joints' solver can hold it; between events, only if no contact could share its load */

  /* Of the step under way. */
  double floor[2]; /* each guard fires below this */
  double room[2];  /* what each guard without a rate has left: an acceleration, a slip's speed or a motor's effort */
  bool touched;    /* at the start, and at rest there */
  tb_vec closing;  /* of two bodies, the velocity of one against the other there */
  bool due[2];     /* the guard was negative */
  double slow;     /* a slip below this speed keeps its direction; see forces.c */
  double push;     /* its normal force, if all that touch were held */
  tb_mode next;    /* the mode that is being chosen */
} bound;

/* A row of H. Its rate is jacobian . u, and the rate of that is jacobian . u' + bias. */
typedef struct {
  six jacobian[2];
  double bias;
  tb_vec axis;        /* of a contact, its direction in world axes; of a joint, x */
  double rate, terms; /* `terms` is the sum of the magnitudes in the rate */
} row;

/* An active bound. */
typedef struct {
  bound *bound;
  row *rows;
  block *block;
  problem *problem;
  double scale; /* its multipliers are this times x, and w is this times its rates */

  /* With joints, where the response to its first row is. The limits and the friction of one joint share theirs, which
   * is that to the joint's value: their `sign` turns it into their own. */
  size_t column;
} active;

/* The impulses that a joint's active bounds allow along its value. */
typedef struct {
  tb_value_impulse *given;
  bound *first;
  body *mechanism;
  bound *last;
  double least, most;
} interval;

typedef struct {
  tb_nonsmooth_context context;
  bool stepping; /* the method has TB_TIME_STEPPING */
  double h;      /* of the step under way */

  tb_guard *guards; /* the last that were found */
  tb_blocks state;  /* job->out */
  body *bodies;
  six *velocities, *accelerations, *changes; /* for each body */
  six *unconstrained;                        /* of a time step: the velocities without the active bounds */
  uint32_t *parents;                         /* for finding clusters */
  tb_row *saved_sum;
  tb_value_row *values;       /* for each joint */
  tb_value_impulse *impulses; /* likewise, for locking.c */
  interval *intervals;
  double *distances, *rates; /* for the points of any one pair, as are the next two */
  uint32_t *numbers;
  tb_contact_point *examined;
  bound *bounds, *points, *end;       /* the joints' come first, and then the points of contact */
  size_t held_count, compliant_count; /* of the bounds that need rows between events, and of compliant contacts */
  uint32_t *locked;                   /* the joints of those that are held and lockable */
  size_t locked_count;
  bool has_rims, has_motors;
  uint32_t *listed;                 /* by job->bounds->gather */
  tb_vec (*axes)[3];                /* of the rows of those */
  tb_solver_context *second_solver; /* for a method that treats joints itself, whose own factors must last */

  /* Of the last `assemble`. Actives that can push one another form a cluster, and each cluster is one problem. */
  active *actives; /* cluster by cluster */
  size_t active_count;
  problem *problems;
  size_t problem_count;
  active **firsts;        /* each problem's first active */
  tb_row (*responses)[6]; /* W H^T, with joints: column c of a body's cluster is lane c % 8 of element c / 8 * bodies +
                             body */
} workspace;

static inline workspace *workspace_of(const tb_job *job) { return (workspace *)job->bounds; }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_BOUND(b) for (bound *b = w->bounds; b < w->end; b++)
#define EACH_JOINT_BOUND(b) for (bound *b = w->bounds; b < w->points; b++)
#define EACH_POINT(b) for (bound *b = w->points; b < w->end; b++)
#define EACH_PAIR(first) for (bound *first = w->points; first < w->end; first += contact_of(w, first)->pair->points)
#define EACH_ACTIVE(a) for (active *a = w->actives; a < w->actives + w->active_count; a++)
#define EACH_PROBLEM(p) for (problem *p = w->problems; p < w->problems + w->problem_count; p++)
#define ACTIVES_OF(p, a) for (active *a = w->firsts[p - w->problems], *end = a + p->count; a < end; a++)
/* These two are written so that the compiler knows their few counts, and unrolls them. */
#define EACH_END(b, e) for (size_t e = 0, e##_end = (b)->ends; e < 2 && (e == 0 || e##_end > 1); e++)
#define EACH_ROW(b, r) for (size_t r = 0, r##_end = row_count(b); r < 3 && (r == 0 || r##_end > 1); r++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A share of a length or a speed that counts as nothing. It leaves room for the error of solve_complementarity. */
static const double NEGLIGIBLE = 1e-12, TOLERANCE = 1e-13;
enum { ITERATIONS = 500 };

static inline double distance_noise(const workspace *w, const bound *b) { return 4 * w->context.epsilon * b->reach; }

/* A bound touches within this distance. */
static inline double touching_distance(const workspace *w, const bound *b) {
  return 4 * distance_noise(w, b) + NEGLIGIBLE * b->size + b->slack;
}

/* Whether it needs rows between events. A joint's sliding friction is only an effort. */
static inline bool is_held(const bound *b) {
  return b->kind <= RIGID && b->mode->closed && !(b->kind == FRICTION && b->mode->sliding);
}

/* How much of a slip's turning its friction follows: none while it is slow, and all from twice that speed on. */
static inline double turning_share(const bound *b, double speed) {
  const double ramp = speed >= 2 * b->slow ? 1 : speed > b->slow ? speed / b->slow - 1 : 0;
  return ramp * ramp * (3 - 2 * ramp);
}

/* The tangent of the angle by which a slip may turn before its mode is renewed. */
static const double MOST_TURN = 2;

static inline tb_joint_state *joint_of(const workspace *w, const bound *b) {
  return &w->context.joints->states[b->subject.number];
}

static inline const tb_job_contact *contact_of(const workspace *w, const bound *b) {
  return &w->context.contacts[b->subject.number];
}

static inline double *x_of(const active *a) { return a->problem->x + a->block->row; }
static inline double *w_of(const active *a) { return a->problem->w + a->block->row; }
static inline double *b_of(const active *a) { return a->problem->b + a->block->row; }
static inline size_t row_count(const bound *b) { return (size_t)b->normals + b->tangents; }

static inline bool same_subject(const bound *a, const bound *b) {
  return a->subject.is_contact == b->subject.is_contact && a->subject.number == b->subject.number;
}

/* jacobian . u, and in `terms` the sum of its magnitudes. */
static inline double apply_row(const bound *b, const row *r, six *u, double *terms) {
  two sum = {0}, magnitudes = {0};
  EACH_END (b, e) {
    TB_UNROLL for (size_t n = 0; n < 3; n++) {
      const two term = two_at(r->jacobian[e], n) * two_at(u[b->body[e]], n);
      sum += term;
      magnitudes += (two){fabs(term[0]), fabs(term[1])};
    }
  }
  *terms = magnitudes[0] + magnitudes[1];
  return sum[0] + sum[1];
}

/* ---- kinematics.c: the bodies at job->stage, and each bound's distance and rows ---- */

void read_body(const tb_job *job, size_t k);
void read_bodies(const tb_job *job);

/* Those under the loads in job->sum, as the method would find them. */
void read_accelerations(const tb_job *job);

void measure_contacts(const workspace *w);
void measure_motor(const workspace *w, bound *b, double value, double rate);

static inline void measure_joint(const workspace *w, bound *b, double value, double rate) {
  b->distance = b->sign * (value - b->limit);
  b->rate = b->sign * rate;
  b->reach = b->size + fabs(value);
  for (size_t e = 0; b->travels && e < b->ends; e++)
    b->reach += tb_largest(tb_get_vec(tb_at(w->state, b->body[e]), TB_POSITION));
  if (b->kind == MOTOR) measure_motor(w, b, value, rate);
}

/* With `solved`, to meet the bounds' `push`. Returns whether some points have moved. */
bool turn_rims(const workspace *w, bool solved);

/* False while the point doesn't exist. */
bool locate_point(const workspace *w, const bound *b, tb_contact_point *point);
tb_vec point_velocity(const workspace *w, const bound *b, const tb_contact_point *point);

/* Those of `count` actives. A joint's are made from w->values. Time stepping gets their Jacobians and axes alone. */
void make_rows(const workspace *w, const active *first, size_t count);

/* Adds jacobian^T times a multiplier to job->sum. */
void add_row_load(const tb_job *job, const bound *b, const row *r, double multiplier);
row contact_row(const workspace *w, const bound *b, const tb_contact_point *point, tb_vec axis);

/* These add w->changes to job->out, and keep the joints' states in step. */
void change_velocities(tb_job *job);
void change_poses(tb_job *job);

/* ---- delassus.c: the active bounds as problems ---- */

/* The bodies must have been read, and the joints factored, at job->stage. */
int assemble(tb_job *job);

/* Its two halves, for a caller that has read w->values there too, and may not need every matrix. */
int list_problems(tb_job *job);
void form_delassus(const tb_job *job, const problem *p);

/* Sets b to the rows' rates at `u`, and the problem's scale. */
void pose_velocities(const workspace *w, problem *p, six *u);

/* Sets b to the rates of their rates at w->accelerations. */
void pose_accelerations(const tb_job *job);

/* Whether no force can move its first row; and whether it then opens all the same, with in `slip` how it slips. */
bool is_immobile(const active *a);
bool is_carried_on(const tb_job *job, const active *a, tb_vec *slip);

/* Sets x to the modes' forces, times a duration; and gives a joint's friction its bound for that duration. */
void guess_from_modes(const workspace *w, double duration);
tb_vec force_of(const active *a);

/* A bound on how fast its slip changes: the magnitudes of what all friction does to it, and of what is left. */
double slip_acceleration(const active *a);

/* w->changes = W H^T x */
void find_changes(const tb_job *job);

/* Returns TB_DIVERGED, and names the bound that is loaded most. */
int blame(tb_job *job, const problem *p, const char *why);

#define PAINLEVE "its friction jams it (Painleve's paradox): the rigid law has no finite force here"

static inline int refuse_going_back(tb_job *job) {
  snprintf(job->message, TB_MESSAGE, "impacts, friction and closed limits or contacts cannot be stepped backward");
  return TB_UNSUPPORTED;
}

/* ---- forces.c: the loads between events ---- */

/* Evaluates all other loads at job->out, and poses the accelerations of the active bounds there. */
int evaluate_state(tb_job *job, double t);

/* Follows a change of modes, but not under time stepping, which holds nothing between its steps. */
void count_held(workspace *w);

/* Gives a block the laws of a mode. */
void follow_mode(active *a, const tb_mode *mode);
void solve_modes(const workspace *w);
int add_loads(tb_job *job, double t);
int find_forces(tb_job *job, double t, double (*forces)[3]);

/* ---- guards.c ---- */

/* What a solved bound's normal force, or its friction, has left to its bound, less the acceleration that it has. */
static inline double room_of(const active *a, int which) {
  const block *k = a->block;
  const problem *p = a->problem;
  if (which == NORMAL) return *x_of(a) - *w_of(a);
  return friction_bound(k, p->x) - tangential_norm(k, p->x) - tangential_norm(k, p->w);
}

int find_guards(tb_job *job, double t, int at_start, tb_guard *guards);

/* Notes in the bounds which of the last guards were negative. */
void mark_due(workspace *w);

/* ---- horizon.c: for methods with TB_ADAPTS. Lengths are positive ---- */

static inline bool chooses_pieces(const workspace *w) {
  return w->context.locates && w->context.method_flags & TB_ADAPTS;
}

/* After the guards of a piece: whether it must be taken again shorter; and, if it is kept, what they foretell. */
bool is_surprised(const workspace *w, double h);
void watch_guards(const workspace *w, double h);
double horizon(const workspace *w, double wanted);

/* ---- projection.c ---- */

/* After the guards of a step that is kept. */
int keep_step(tb_job *job, double t);

/* ---- modes.c ---- */

/* Resolves impacts at job->out, and chooses the modes that follow. */
int choose_modes(tb_job *job, double t);

/* ---- events.c ---- */

/* Makes each constraint's `next` its mode, and notes the events between them. */
void adopt_modes(tb_job *job, double t);

/* These take their modes from their last measurement. */
void switch_motor(tb_job *job, const bound *b, double t);
void switch_compliant(tb_job *job, const bound *first, double t);

/* ---- stepping.c and locking.c: for methods with TB_TIME_STEPPING ---- */

/* A method of first order gains nothing from impulses that are exact to round-off. */
static const double STEP_TOLERANCE = 1e-11;

/* Friction within this share of its bound counts as sliding, and so does a slip beyond this share of the speeds. */
static const double SATURATED = 1e-6;

extern const tb_bounds stepping_calls;
void begin_time_step(const workspace *w);
void end_time_step(tb_job *job, double t);

/* How far a closed constraint has risen off its surface. */
double lift_of(const workspace *w, const bound *b);

/* Makes a bound's mean force in this step its `next` mode. */
void keep_force(const workspace *w, bound *b, tb_vec force, tb_vec normal, bool sliding);

/* Adds the joints' impulses to job->bounds->velocities, and those of what bounds it can. These are no longer active.
 * Returns whether any still are. */
bool hold_joints(tb_job *job, double h, double bias_share);

#endif
