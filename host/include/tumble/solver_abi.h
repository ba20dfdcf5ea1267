/* What the host asks of the plugin that solves the joints' constraints: "tumble.solver", revision 1. A world has one
 * solver for all its kinds of joint. This record is private to a release of tumble, and the next may replace it. */
#ifndef TUMBLE_SOLVER_ABI_H
#define TUMBLE_SOLVER_ABI_H

#include <math.h>

#include "joint_abi.h"

#define TB_THE_WORLD UINT32_MAX /* in place of a body's number */
#define TB_NO_JOINT SIZE_MAX

/* A joint state's flags. Unless it says otherwise, a flag on one joint holds for its whole mechanism. */
enum {
  TB_STALE_SELECTION = 1,    /* joints or poses have changed, so `independent` must be found again */
  TB_STALE_VELOCITIES = 2,   /* velocities may violate the constraints, and must be projected */
  TB_REDUNDANT = 4,          /* out: the reactions are not unique */
  TB_NEAR_SINGULAR = 8,      /* the solver's: the next step may come near a singular pose */
  TB_FORCED_PROJECTION = 16, /* out, and it stays: the solver has projected the loop, though the method did not ask */
  TB_STRUCK = 32,            /* of this joint alone: a body of it has had an impulse, but its rotor still has `rate` */
};

/* Which piece of its law a motor follows. Holding one piece through a step keeps the loads smooth. */
enum { TB_MOTOR_CLAMPED, TB_MOTOR_LINEAR, TB_MOTOR_AT_MAX, TB_MOTOR_AT_MIN };

/* What may change about a joint from step to step. */
typedef struct {
  double value, rate;              /* after the last step, whole turns included */
  double stiffness, rest, damping; /* the passive spring and damper */
  double effort, kp, kd, target;   /* the motor gives effort + kp (target - value) - kd rate... */
  double max_effort;               /* ...clamped to this in either direction. INFINITY for no bound */
  double lower, upper;             /* limits of the value; -INFINITY and INFINITY for none */
  double restitution, friction;
  double sliding_effort; /* that of dry friction, while it slides */
  uint32_t motor_mode;
  uint32_t flags;
  uint32_t independent;  /* the solver's: a bit for each equation that is solved; the others follow from these */
  double selected_pivot; /* the solver's: the largest that their least pivot has been since they were selected... */
  double largest_pivot;  /* ...and ever */
  double memory[TB_MOST_EQUATIONS]; /* the method's */
} tb_joint_state;

/* That of a new joint. */
static const tb_joint_state tb_idle_joint = {.max_effort = INFINITY, .lower = -INFINITY, .upper = INFINITY};

/* Methods divide by a body's mass and moments. So one that lacks them is given this much more mass, and this much more
 * of each moment, and the solver applies the loads that cancel both. */
typedef struct {
  double mass, moment;
} tb_virtual_inertia;

/* What a plan depends on: a change of any of this needs a new plan. */
typedef struct {
  const tb_joint *kind;
  uint32_t body[2];
  uint32_t equations; /* how many of the kind's count: a particle has no attitude for the angular ones to hold */
  double separation;  /* of its two points, when it was added */
  double data[TB_JOINT_DATA_ROWS];
  double armature;      /* the kinetic energy gains armature rate^2 / 2 */
  uint32_t leader;      /* of a gear: 1 + the number of the joint that it follows, in the same array; otherwise 0 */
  double ratio, offset; /* of a gear: value = ratio * the leader's value + offset */
  tb_virtual_inertia virtual_inertia[2]; /* of its bodies */
} tb_constraint;

/* With u the velocities of a joint's bodies as in a state, rate = jacobian . u and value'' = jacobian . u' + bias. */
typedef struct {
  double value, rate, bias; /* the value has the whole turns that bring it nearest to the state's */
  double jacobian[2][6];
} tb_value_row;

/* What acts along a joint's value in a step. In: an impulse, or that the joint is locked. Out: the rate that follows,
 * or the impulse that has stopped it. */
typedef struct {
  double impulse, rate;
  int locked;
} tb_value_impulse;

/* Only a joint with a rotor can be locked. This one is too light to change any other result. */
#define TB_WEIGHTLESS_ROTOR 0x1p-500

/* The solver at work on one job. The host lends the memory, and points job->joints here. */
typedef struct {
  tb_joints joints;
  tb_joint_state *states; /* in, for each joint. Values may lag by half a radian, until the job's last step */
  uint32_t attitude;      /* in: of job->out */
  int instruction_set;    /* in */
  int gyroscopic;         /* in: whether the method has that term */
  int projects;           /* in: `finish_step` is to project, where otherwise it does so only near a singular pose... */
  int treats_joints;      /* in: ...and not even there, since the method has TB_TREATS_JOINTS */
  double time;            /* in: at which the states' values hold; NaN where stages are not to be dated from it */
  size_t culprit;         /* out: the joint that a failure's message is about */

  /* For job->loads: add the loads of springs, dampers and motors to job->sum, and then the reactions. */
  void (*add_drives)(tb_job *job, double t);
  void (*add_reactions)(tb_job *job);

  /* In place of `add_reactions`, for a method that treats joints itself. It adds them only for the mechanisms that have
   * rotors, gears or virtual inertias. */
  void (*add_extended_reactions)(tb_job *job);

  /* At job->stage, these fill rows[j] for each joint j that has a value: the first only its value and rate. The
   * factorization stays. */
  void (*values)(tb_job *job, tb_value_row *rows);
  void (*value_rows)(tb_job *job, tb_value_row *rows);

  /* x[body] holds eight loads in the axes of a state, one in each lane, and gets the accelerations that they cause
   * under the joints, gears and rotors. It uses the factorization of the last reactions, or of `joints.linearize`. */
  void (*respond)(tb_job *job, tb_row (*x)[6]);

  /* While a joint is locked, the reactions hold its value's acceleration at zero too. That costs nothing, but only some
   * joints allow it. */
  int (*can_lock)(const tb_job *job, size_t joint);
  void (*lock)(tb_job *job, size_t joint, int locked);

  /* `joints.linearize` and `joints.hold_velocities`, with impulses[j] for each joint j: zero if it can't be locked. */
  void (*hold_values)(tb_job *job, double h, double bias_share, tb_value_impulse *impulses);

  /* To be called after the states or job->out have been changed between two steps. */
  void (*reload)(tb_job *job);

  /* The last reaction on a, in world axes: a force, and a torque about the joint's point. */
  void (*reaction)(tb_job *job, size_t joint, double load[6]);

  /* These work on job->out. `refresh` clears the states' TB_STALE flags, `finish_step` follows each step, and
   * `project` makes poses and velocities satisfy the constraints by the least change. */
  int (*refresh)(tb_job *job);
  int (*finish_step)(tb_job *job, int last);
  int (*project)(tb_job *job);
} tb_solver_context;

/* A body to be posed. */
typedef struct {
  double motion[TB_MOTION_ROWS];
  uint32_t pivoted;
} tb_assembly_body;

typedef struct {
  double value, rate;
  uint32_t has_value, has_rate; /* whether they are asked for */
  double present;               /* the value as it stands */
} tb_goal;

/* One mechanism to be posed, with all that gears couple to it. Its bodies and its joints are in order of age. */
typedef struct {
  size_t body_count, count;
  tb_assembly_body *bodies; /* in and out */
  const tb_constraint *constraints;
  tb_goal *goals; /* out: `present` follows the motion */
  uint32_t planar;
  size_t culprit;
  char *message;
} tb_assembly;

typedef struct {
  double kinetic, potential;
} tb_joint_energy;

typedef struct {
  size_t size;
  const char *name, *summary;

  /* For the joints of a job that has that many bodies, with those mounts and traits. NULL if there is no memory. */
  void *(*plan)(const tb_constraint *constraints, size_t count, size_t bodies, tb_blocks mounts, uint32_t traits);
  void (*discard)(void *plan);

  /* The bytes, aligned as a row, that a tb_solver_context of this plan takes. */
  size_t (*context_size)(const void *plan);
  void (*begin[TB_INSTRUCTION_SETS])(tb_job *job, const void *plan, tb_solver_context *context);

  int (*assemble)(tb_assembly *assembly);

  /* What a joint's rotor and spring hold at that value and rate. */
  tb_joint_energy (*energy)(const tb_constraint *constraint, const tb_joint_state *state, double value, double rate);
} tb_solver;

#define TB_SOLVER(record)                                                                                              \
  { "tumble.solver", 1, &(record) }

static const double tb_world_motion[TB_MOTION_ROWS] = {[TB_MOTION_Q] = 1};

/* One joint's kernel, outside any job: `out` gets what TB_WANT_ALL gives for the motions of its two ends. */
static inline void tb_evaluate_joint(const tb_constraint *constraint, const double *a, const double *b,
                                     double out[TB_JOINT_ROWS]) {
  static const uint32_t bodies[2 * TB_BLOCK] = {[TB_BLOCK] = TB_BLOCK};
  static const uint8_t aligned = 1;
  tb_row data[TB_JOINT_DATA_ROWS], motion[2][TB_MOTION_ROWS], rows[TB_JOINT_ROWS];
  for (size_t row = 0; row < TB_JOINT_DATA_ROWS; row++)
    data[row] = (tb_row){{constraint->data[row], constraint->data[row]}};
  for (size_t row = 0; row < TB_MOTION_ROWS; row++) {
    motion[0][row] = (tb_row){{a[row], a[row]}};
    motion[1][row] = (tb_row){{b[row], b[row]}};
  }
  for (size_t row = 0; row < TB_JOINT_ROWS; row++) rows[row].lane[0] = 0;
  const tb_joint_set set = {sizeof set, 1,      TB_WANT_ALL, {data, 0}, {motion[0], TB_MOTION_ROWS},
                            {rows, 0},  bodies, &aligned};
  constraint->kind->equations[TB_BASELINE](&set);
  for (size_t row = 0; row < TB_JOINT_ROWS; row++) out[row] = rows[row].lane[0];
  if (constraint->equations < tb_equation_count(constraint->kind)) out[TB_GAP_ANGLE] = 0;
}

/* The value that a kernel gave, with the whole turns that bring it nearest to a guess. */
static inline double tb_unwrap(const tb_joint *kind, double value, double guess) {
  const double turn = 6.283185307179586;
  return kind->flags & TB_WINDS ? value + turn * rint((guess - value) * (1 / turn)) : value;
}

/* How many of a kind's equations are lengths. */
static inline size_t tb_linear_count(const tb_joint *kind) { return tb_equation_count(kind) - kind->turning; }

#endif
