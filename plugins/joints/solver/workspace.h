/* The solver's memory during a job, and the passes over all its bodies. Inside the solver everything is in world axes,
 * and a pivoted body's origin is its pivot. "State axes" are those of a state's velocities: the world's for the linear
 * part, and the body's principal axes for the angular part. */
#ifndef SOLVER_WORKSPACE_H
#define SOLVER_WORKSPACE_H

#define TB_WIDE
#include <float.h>
#include <tumble/rotation.h>

#include "plan.h"

#define MOST TB_MOST_EQUATIONS
#define UP_TO(i, count) TB_UNROLL for (size_t i = 0; (i) < (count); (i)++)

/* Two choices of W. Which equations are dependent is a matter of geometry alone, so the second takes all masses as 1
 * and all radii of gyration as the mechanism's length. A pivot is then the squared distance of its row of J from the
 * span of the rows before it. */
typedef enum { MASS_METRIC, UNIT_METRIC, METRICS } metric;

/* A body's rows. */
enum {
  ROTATION = 0,                         /* R, where J was taken */
  INVERSE_INERTIA = ROTATION + 9,       /* the lower triangle of its block of W, as earlier fronts have left it */
  UNCONSTRAINED = INVERSE_INERTIA + 21, /* the velocity or acceleration that the multipliers are to correct */
  LOAD = UNCONSTRAINED + 6,             /* J^T lambda */
  INVERSE_MASS = LOAD + 6,              /* for each metric the diagonal of W, in state axes */
  STEADY_ACCELERATION = INVERSE_MASS + 6 * METRICS,  /* from gravity and the constant loads, in state axes */
  GYROSCOPIC = STEADY_ACCELERATION + 6,              /* (Iy - Iz) / Ix and so on */
  WEIGHT = GYROSCOPIC + 3,                           /* with the constant force */
  IS_PROJECTED = WEIGHT + 3,                         /* 1 while its mechanism is being projected, else 0 */
  START_VELOCITY,                                    /* of its state before the step */
  START_MOTION = START_VELOCITY + 6,                 /* the same state as a motion */
  COARSENESS = START_MOTION + TB_MOTION_ROWS,        /* see tb_joints */
  BRANCH_MOTION,                                     /* near a singular pose: its motion as projected on the branch */
  BRANCH_LOAD = BRANCH_MOTION + TB_MOTION_ROWS,      /* and J^T lambda there, in state axes */
  LINEARIZED_MOTION = BRANCH_LOAD + 6,               /* where the method last called `linearize` */
  PROBE_MOTION = LINEARIZED_MOTION + TB_MOTION_ROWS, /* a point of the branch, on its way to a crossing */
  BODY_ROWS = PROBE_MOTION + TB_MOTION_ROWS,
};

/* A constraint's rows, after those that a joint's kernel writes. */
enum {
  LOWER = TB_JOINT_ROWS,                       /* L of its block L D L^T, below the diagonal */
  INVERSE_PIVOT = LOWER + 15,                  /* 1 / D; zero for an equation that is dropped */
  MULTIPLIER = INVERSE_PIVOT + MOST,           /* L^-1 of the residual after the forward pass, and then lambda */
  THRESHOLD = MULTIPLIER + MOST,               /* for each metric: an equation whose pivot is no larger is dropped */
  COMPLIANCE = THRESHOLD + MOST * METRICS,     /* added to the diagonal of J W J^T; zero for a rigid equation */
  COMPLIANT_GOAL = COMPLIANCE + MOST,          /* what a compliant row times the motion is drawn to */
  SELECTION_THRESHOLD = COMPLIANT_GOAL + MOST, /* while equations are being selected, the least pivot; else zero */
  LENGTH,                                      /* of its mechanism */
  EQUATION_COUNT,
  LAST_VALUE, /* the rest are a joint's, from its state */
  LAST_RATE,
  STIFFNESS,
  REST,
  DAMPING,
  EFFORT,
  KP,
  KD,
  TARGET,
  LEAST_EFFORT,
  MOST_EFFORT,
  SLIDING_EFFORT,
  TOTAL_EFFORT, /* what these come to */
  FINAL_RATE,   /* after `hold_values` */
  CONSTRAINT_ROWS,
};

enum { BLOCK_ROWS = 36 }; /* of a gain or a coupling: six by six, row by row */

/* Sets of a job's mechanisms. A function that is given one works on its members, and leaves the others' states alone.
 */
typedef enum {
  ALL,
  STALE,       /* some joint of it has the flag that is being answered */
  MOVED,       /* a loop that the last step has advanced */
  AMBIGUOUS,   /* a loop whose branch is in doubt */
  TO_SELECT,   /* its independent equations are to be selected */
  SELECTING,   /* that selection is not finished */
  TO_PROJECT,  /* its state is to be projected on the constraints */
  TO_SAMPLE,   /* it needs another point of its branch */
  TO_FIT,      /* its crossing is to be found */
  TO_PROBE,    /* its last step may have jumped across a corner */
  APPROACHING, /* its probe has not reached the crossing */
} subset;

/* What has been found out about a mechanism. */
typedef struct {
  uint32_t subsets;       /* a bit for each that it is in */
  bool violated;          /* its constraints are, by more than round-off */
  bool reselected;        /* its independent equations have changed after this step */
  bool on_branch;         /* BRANCH_MOTION and BRANCH_LOAD are good... */
  bool interpolated;      /* ...and were interpolated across a singular pose */
  uint32_t stalled_steps; /* inner steps in a row that have ended all but on a singular pose */
  uint32_t worst_joint;   /* with the largest g */
  uint32_t weakest_joint; /* with the least pivot */
  uint32_t rank;
  double gap;        /* the largest g, as a share of its length */
  double pivot;      /* the least, in the unit metric */
  double pivots[3];  /* the same before, at and beyond the pose where a parabola was last fitted */
  double correction; /* the size of Newton's first correction of its pose, as a share of its length */
  double speed;      /* in lengths and radians */
  double elapsed;    /* in the last step */

  /* Times along its velocity: to the pose that is being looked at, to a crossing, and between interpolation nodes. */
  double ahead, crossing, spacing;
} mechanism_status;

/* Where a front's numbers are. One without frontal bodies writes its gain to a spare block. */
typedef struct {
  double *rows, *end[2], *gain;
} front_addresses;

typedef struct {
  tb_solver_context context;
  const plan *plan;
  tb_blocks valued_motion; /* that at which the values' rows were written, if `reuses_values` */
  tb_blocks motion, bodies, constraints, gains, couplings;
  tb_row (*body_columns)[12];         /* for `respond`: each body's UNCONSTRAINED and LOAD, a right side in each lane */
  tb_row (*multiplier_columns)[MOST]; /* and each constraint's MULTIPLIER */
  mechanism_status *statuses;
  front_addresses *addresses;
  uint32_t *former;        /* for each joint, its independent equations before a new selection */
  double uncounted_turn;   /* the most that any joint can have turned since whole turns were last counted */
  bool driven, motorized;  /* some joint has a load of its own; some has more than a spring and a constant effort */
  bool reuses_values;      /* several parts will ask for them */
  bool near_singular;      /* some mechanism is */
  bool inner_steps;        /* the method has reported its own during this step */
  bool factored_for_loads; /* the factorization is that of the last loads, and no longer that of `linearize` */
} workspace;

static inline workspace *workspace_of(const tb_job *job) { return (workspace *)job->joints; }

/* ---- Loops. The job must be called `job`, and the workspace `w`. ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their arguments. */

/* Over the job's bodies, a vector at a time. */
#define BODIES(k) for (size_t k = 0; k < job->count; k += TB_LANES)

/* Over mechanisms m, with their statuses s. */
#define MECHANISMS(m, s)                                                                                               \
  for (mechanism_status *s = w->statuses; s < w->statuses + w->plan->mechanism_count; s++)                             \
    for (const mechanism *m = w->plan->mechanisms + (s - w->statuses); m; m = NULL)
#define MECHANISMS_IN(set, m, s)                                                                                       \
  MECHANISMS (m, s)                                                                                                    \
    for (bool s##_in = is_in(s, set); s##_in; s##_in = false)

#define SLICE(type, name, first, count)                                                                                \
  for (const type *name = (first), *name##_end = name + (count); name < name##_end; name++)
#define CONSTRAINTS_OF(m, c) SLICE(constraint, c, w->plan->constraints + (m)->first_constraint, (m)->constraints)
#define JOINTS_OF(m, c) SLICE(constraint, c, w->plan->constraints + (m)->first_constraint, (m)->joints)
#define BODIES_OF(m, k) SLICE(uint32_t, k, w->plan->bodies + (m)->first_body, (m)->bodies)
#define CONSTRAINTS(c) SLICE(constraint, c, w->plan->constraints, w->plan->constraint_count)
#define FRONTS(f) SLICE(front, f, w->plan->order.fronts, w->plan->order.front_count)
#define KIND_SETS(set) SLICE(kind_set, set, w->plan->sets, w->plan->set_count)

/* NOLINTEND(bugprone-macro-parentheses) */

TB_INLINE bool is_in(const mechanism_status *s, subset set) { return set == ALL || s->subsets >> set & 1; }

/* Puts a mechanism in a subset or takes it out, and returns `member`. */
TB_INLINE bool include(mechanism_status *s, subset set, bool member) {
  s->subsets = (s->subsets & ~(1U << set)) | (uint32_t)member << set;
  return member;
}

/* ---- Single numbers ---- */

TB_INLINE double *cell(tb_blocks blocks, size_t slot, size_t row) { return tb_at(blocks, slot) + row * TB_BLOCK; }
TB_INLINE double *body_cell(const workspace *w, size_t body, size_t row) { return cell(w->bodies, body, row); }
TB_INLINE double *change_cell(const workspace *w, size_t body, size_t row) {
  return cell(w->context.joints.change, body, row);
}
TB_INLINE double *constraint_cell(const workspace *w, const constraint *c, size_t row) {
  return cell(w->constraints, c->slot, row);
}

/* The first of the rows of equation i. */
TB_INLINE size_t equation(size_t i) { return TB_EQUATIONS + i * TB_EQUATION_ROWS; }

/* A gear has one equation. Its row of J, about the origin of end e, takes the place of the later ones. */
TB_INLINE size_t gear_jacobian(size_t e) { return equation(1 + e) + TB_PUSH; }

TB_INLINE tb_joint_state *state_of(const workspace *w, const constraint *c) { return &w->context.states[c->joint]; }

/* That of a mechanism's oldest joint, which keeps what is to last of the whole. */
TB_INLINE tb_joint_state *first_state(const workspace *w, const mechanism *m) {
  return state_of(w, &w->plan->constraints[m->first_constraint]);
}

/* The bit of a state's `independent` for equation i. A gear's comes after those of its follower. */
TB_INLINE uint32_t equation_bit(const constraint *c, size_t i) { return 1U << (c->type == GEAR ? MOST : i); }

TB_INLINE bool is_independent(const workspace *w, const constraint *c, size_t i) {
  return i < c->equations && state_of(w, c)->independent & equation_bit(c, i);
}

/* ---- Spatial vectors: a velocity, an acceleration or a load ---- */

typedef struct {
  tb_vec linear, angular;
} spatial;

TB_INLINE spatial get_spatial(const double *at, size_t row) {
  return (spatial){tb_get_vec(at, row), tb_get_vec(at, row + 3)};
}

TB_INLINE void put_spatial(double *at, size_t row, spatial u) {
  tb_put_vec(at, row, u.linear);
  tb_put_vec(at, row + 3, u.angular);
}

TB_INLINE spatial spatial_of(const tb_real u[6]) { return (spatial){{u[0], u[1], u[2]}, {u[3], u[4], u[5]}}; }

TB_INLINE tb_real component(spatial u, size_t k) {
  const tb_vec a = k < 3 ? u.linear : u.angular;
  return k % 3 == 0 ? a.x : k % 3 == 1 ? a.y : a.z;
}

/* `change` holds the right side and the result of a solve, in state axes. */
TB_INLINE double *change_at(const workspace *w, size_t k) { return tb_at(w->context.joints.change, k); }

/* Row i and column j of a symmetric matrix, in its lower triangle. */
TB_INLINE size_t triangle(size_t i, size_t j) { return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }

/* ---- The motion: the poses and velocities at which the constraints are evaluated ---- */

/* Either read_stage or read_state. */
typedef void motion_source(const tb_job *job);

TB_INLINE void put_motion(double *motion, tb_vec x, tb_vec v, tb_vec w, tb_quat q) {
  tb_put_vec(motion, TB_MOTION_X, x);
  tb_put_vec(motion, TB_MOTION_V, v);
  tb_put_vec(motion, TB_MOTION_W, w);
  tb_put_quat(motion, TB_MOTION_Q, q);
}

/* For one vector of bodies, whose R it returns. */
TB_INLINE tb_mat read_staged_bodies(const tb_job *job, size_t k, double *motion) {
  const double *stage = tb_at((tb_blocks){job->stage.rows, TB_STAGE_ROWS}, k);
  const tb_quat q = tb_get_quat(stage, TB_ATTITUDE);
  const tb_mat r = tb_matrix(q);
  tb_vec x = tb_get_vec(stage, TB_POSITION), v = tb_get_vec(stage, TB_VELOCITY);
  if (job->traits & TB_PIVOTS) {
    const double *mount = tb_at(job->mounts, k);
    x = tb_sub(x, tb_apply(r, tb_get_vec(mount, TB_LEVER)));
    v = tb_scale(tb_get(mount, TB_SLIDES), v);
  }
  put_motion(motion, x, v, tb_apply(r, tb_get_vec(stage, TB_RATES)), q);
  return r;
}

TB_OUTLINE void read_stage(const tb_job *job) {
  BODIES (k) read_staged_bodies(job, k, tb_at(workspace_of(job)->motion, k));
}

TB_INLINE tb_quat attitude_in(const workspace *w, const double *state) {
  if (w->context.attitude == TB_HOLDS_MATRIX) return tb_nearest(tb_get_mat(state, TB_ATTITUDE));
  return tb_normalize(tb_get_quat(state, TB_ATTITUDE));
}

TB_INLINE void put_state(const workspace *w, const double *state, double *motion) {
  const tb_quat q = attitude_in(w, state);
  put_motion(motion, tb_get_vec(state, TB_POSITION), tb_get_vec(state, TB_VELOCITY),
             tb_rotate(q, tb_get_vec(state, TB_RATES)), q);
}

/* From job->out. */
TB_OUTLINE void read_state(const tb_job *job) {
  const workspace *w = workspace_of(job);
  BODIES (k) put_state(w, tb_at(job->out, k), tb_at(w->motion, k));
}

/* From a motion that the bodies' rows hold. */
TB_OUTLINE void read_saved(const tb_job *job, size_t first_row) {
  const workspace *w = workspace_of(job);
  BODIES (k)
    UP_TO (row, TB_MOTION_ROWS) tb_put(tb_at(w->motion, k), row, tb_get(tb_at(w->bodies, k), first_row + row));
}

/* Moves the poses by `change`. A change of zero leaves their bits. */
TB_OUTLINE void move_poses(const tb_job *job) {
  const workspace *w = workspace_of(job);
  BODIES (k) {
    double *motion = tb_at(w->motion, k);
    const spatial change = get_spatial(change_at(w, k), 0);
    tb_put_vec(motion, TB_MOTION_X, tb_add(tb_get_vec(motion, TB_MOTION_X), change.linear));
    tb_put_quat(motion, TB_MOTION_Q, tb_product(tb_get_quat(motion, TB_MOTION_Q), tb_exp(change.angular)));
  }
}

/* Runs the joints' kernels on the motion. */
TB_OUTLINE void run_kernels(const workspace *w, uint32_t wanted) {
  const plan *p = w->plan;
  KIND_SETS (set) {
    if (!set->kind || (wanted == TB_WANT_VALUE && !has_value(set->kind))) continue;
    const size_t block = set->first / TB_BLOCK;
    const tb_joint_set joints = {sizeof joints,
                                 set->count,
                                 wanted,
                                 {p->data.rows + block * p->data.stride, p->data.stride},
                                 w->motion,
                                 {w->constraints.rows + block * CONSTRAINT_ROWS, CONSTRAINT_ROWS},
                                 p->ends + 2 * set->first,
                                 p->aligned + block};
    int version = w->context.instruction_set;
    while (!set->kind->equations[version]) version--;
    set->kind->equations[version](&joints);
  }
}

/* The rows of the joints' values at the motion. Drives, rotors and bounded constraints each ask for them at one stage.
 */
TB_OUTLINE void evaluate_values(const workspace *w) {
  if (w->reuses_values) {
    const size_t bytes = blocks_for(w->plan->order.ground) * TB_MOTION_ROWS * sizeof(tb_row);
    if (memcmp(w->valued_motion.rows, w->motion.rows, bytes) == 0) return;
    memcpy(w->valued_motion.rows, w->motion.rows, bytes);
  }
  run_kernels(w, TB_WANT_VALUE);
}

/* Ends the job with that status, and a message that the host heads with the joint's name. */
TB_OUTLINE int fail_at(const tb_job *job, int status, size_t joint, const char *why) {
  workspace_of(job)->context.culprit = joint;
  snprintf(job->message, TB_MESSAGE, "%s", why);
  return status;
}

#endif
