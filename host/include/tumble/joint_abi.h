/* The part of the plugin ABI that is about joints: their kinds, what methods see of them, and their solver.
 *
 * A joint constrains a frame fixed in body a against one fixed in body b, or in the world, by up to six equations
 * g = 0. "Held axes" are a body's principal axes. With u the bodies' velocities, g' = J u and g'' = J u' + bias. */
#ifndef TUMBLE_JOINT_ABI_H
#define TUMBLE_JOINT_ABI_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TB_MOST_EQUATIONS = 6, TB_JOINT_CONSTANTS = 4 };

/* ---- Kinds of joint: "tumble.joint", revision 1. tumble/joint.h turns the equations into the kernel. ---- */

/* A kind's table of parameters begins with TB_JOINT_PARAMS, and goes on with TB_DRIVE_PARAMS if it has a value. */
enum { TB_ARG_A, TB_ARG_B, TB_ARG_NAME, TB_JOINT_ARGS };
enum { TB_ARG_EFFORT = TB_JOINT_ARGS, TB_ARG_STIFFNESS, TB_ARG_REST, TB_ARG_DAMPING, TB_DRIVE_ARGS };

/* clang-format off */
#define TB_JOINT_PARAMS                                                                                                \
  {"a", TB_BODY, TB_REQUIRED, "the body that it holds"},                                                               \
  {"b", TB_BODY, 0, "the body that it connects a to; by default the world"},                                               \
  {"name", TB_STRING, 0, "what messages and results call it"}
#define TB_DRIVE_PARAMS                                                                                                \
  {"effort", TB_NUMBER, 0, "a torque or force that raises its value"},                                                 \
  {"stiffness", TB_NUMBER, TB_NONNEGATIVE, "of a spring on its value"},                                                \
  {"rest", TB_NUMBER, 0, "the value at which that spring is slack"},                                                   \
  {"damping", TB_NUMBER, TB_NONNEGATIVE, "the effort against each unit of its rate"}
/* clang-format on */

/* A body as it stands when the joint is added. The world is a body at the origin that is not turned. */
typedef struct {
  double position[3]; /* of the centre of mass */
  double axes[3][3];  /* turns a vector from the user's body axes into world axes */
  double center[3];   /* of mass, in the user's body axes, from where points on the body are measured */
  uint32_t particle;
} tb_standing;

/* Where a joint's frames are at first, in world axes. Each starts at a's centre, with its axis along z. */
typedef struct {
  size_t size;
  const tb_value *args;
  tb_standing end[2];
  double point[2][3], axis[2][3];       /* out. Equal axes, of any length but zero, give equal frames */
  double constants[TB_JOINT_CONSTANTS]; /* out: for the kernel */
  char *message;
} tb_joining;

/* A joint's data: each frame's point and quaternion in its body's held axes, and then the constants. */
enum { TB_FRAME_POINT = 0, TB_FRAME_TURN = 3, TB_FRAME_ROWS = 7 };
enum { TB_JOINT_CONSTANT = 2 * TB_FRAME_ROWS, TB_JOINT_DATA_ROWS = TB_JOINT_CONSTANT + TB_JOINT_CONSTANTS };

/* A body's motion, in world axes: of the point that it turns about, its angular velocity, and its held axes. */
enum { TB_MOTION_X = 0, TB_MOTION_V = 3, TB_MOTION_W = 6, TB_MOTION_Q = 9, TB_MOTION_ROWS = 13 };

/* An equation's rows. Its row of J is the load that its multiplier puts on a, in world axes: a force at the end of a's
 * arm, and a torque. The opposite load acts on b at the end of b's arm. So TB_PUSH and TB_TWIST are the linear and the
 * angular part of the Jacobian. */
enum { TB_G = 0, TB_BIAS = 1, TB_PUSH = 2, TB_TWIST = 5, TB_EQUATION_ROWS = 8 };

/* What a kernel writes for a joint. */
enum {
  TB_ARMS = 0,      /* a's and then b's; both end at a's point, unless the joint is pinned */
  TB_EQUATIONS = 6, /* of pinned equations only g and the bias count, and of turning ones all but the push */
  TB_VALUE = TB_EQUATIONS + TB_MOST_EQUATIONS * TB_EQUATION_ROWS, /* like an equation, with the rate for a bias */
  TB_VALUE_ARMS = TB_VALUE + TB_EQUATION_ROWS,
  TB_REACH = TB_VALUE_ARMS + 6, /* the size of the coordinates in g, which sets its round-off */
  TB_GAP_DISTANCE,
  TB_GAP_ANGLE,
  TB_VALUE_BIAS, /* since 1.1: the value's, written with it by a kind that has TB_GIVES_VALUE_BIAS */
  TB_JOINT_ROWS,
};

/* What is asked of a kernel, which writes no other rows. */
enum {
  TB_WANT_JACOBIAN, /* the arms, and the equations but for g */
  TB_WANT_G,        /* g and the reach */
  TB_WANT_VALUE,    /* the value and its arms */
  TB_WANT_ALL,
};

/* Joints of one kind, eight to a block. Lanes past `count` are padding. */
typedef struct {
  size_t size;
  size_t count;
  uint32_t wanted;
  tb_blocks data, motion, out;
  const uint32_t *bodies; /* end e of joint k is body number bodies[(k / 8 * 2 + e) * 8 + k % 8] of the motion */
  const uint8_t *aligned; /* for each block: each of its ends is one block of the motion, lane for lane */
} tb_joint_set;

/* A kind's flags. */
enum {
  TB_PINNED = 1,           /* its first three equations are a's point minus b's; then none is `general` */
  TB_TRAVELS = 2,          /* it has a value, which is a length */
  TB_WINDS = 4,            /* it has a value, which is an angle. The kernel gives it up to whole turns */
  TB_GIVES_VALUE_BIAS = 8, /* since 1.1. Without it, rotors, gears and limits find that bias by finite differences */
};

typedef struct {
  size_t size;
  const char *name, *summary;
  const tb_param *params;
  uint32_t flags;
  uint32_t general, turning; /* how many equations are lengths, and how many after them are angles with no push */
  int (*attach)(tb_joining *joining);
  void (*equations[TB_INSTRUCTION_SETS])(const tb_joint_set *set);
} tb_joint;

static inline size_t tb_equation_count(const tb_joint *kind) {
  return (kind->flags & TB_PINNED ? 3 : kind->general) + (size_t)kind->turning;
}

/* ---- What a method sees: job->joints. tumble/jointed.h has it in terms of spans. ----
 * Velocities are as in a state: three in world axes, and three in held axes. W is the inverse of the masses and
 * moments, with a zero for each freedom that a body lacks. A mechanism is a set of bodies that joints connect. */

/* One joint, for a method that takes them in turn. Its equations are all there, redundant or not. */
typedef struct {
  size_t size;
  size_t ends, body[2]; /* the job's numbers for a and b; 1 end if b is the world */
  size_t count, linear; /* of equations, and of those at their head that are lengths; the others are angles */
  double g[TB_MOST_EQUATIONS];
  double jacobian[TB_MOST_EQUATIONS][2][6];
  double mobility[2][6]; /* the diagonal of W */
  double *memory;        /* TB_MOST_EQUATIONS numbers that last between steps, as the method's rows for a body do */
} tb_joint_view;

/* The functions read the poses and velocities in job->stage. */
typedef struct tb_joints {
  size_t size;
  size_t count;     /* a mechanism's joints are numbered in order of age */
  tb_blocks change; /* six rows for each body */

  /* Finds J and the bias, and factors J W J^T. They last until the step ends, whatever else is called. */
  void (*linearize)(tb_job *job);

  /* Finds g, and returns how many mechanisms violate their constraints by more than round-off. The others' g counts as
   * zero. */
  size_t (*measure)(tb_job *job);

  /* Adds W J^T lambda to `change`, so that J change + gaps g + bias_share bias = 0. */
  void (*hold)(tb_job *job, double gaps, double bias_share);

  void (*examine)(tb_job *job, size_t joint, tb_joint_view *view);

  /* Returns TB_DIVERGED, with a message that names the joint that the last `measure` found most violated. */
  int (*blame)(tb_job *job, const char *why);

  /* For a method with TB_ADAPTS: the stage is a state that it has accepted, and `elapsed` has for each body the time
   * since its last one, which is zero if it has not moved. Turns are counted and independent equations selected there,
   * as between steps, and a loop near a singular pose is projected. The first row of `change` is then 1 for its bodies,
   * whose new states are in the stage, and 0 for all others. A failure is to be returned as it is. */
  int (*pass)(tb_job *job, const double *elapsed);

  /* One row for each body, which is zero but near a singular pose. There a step that moves it by d has its rounding
   * magnified 1 + coarseness d^2 times, which an iteration must allow for. */
  tb_blocks coarseness;

  /* Since 1.1: some mechanism has rotors, gears or links without mass. `linearize`, `measure` and `hold` know them, and
   * such a mechanism's reactions are among the loads even under TB_TREATS_JOINTS. But `examine` can't show them, so a
   * method must not take these joints one at a time. */
  int articulated;

  /* Since 1.1, for a method with TB_TREATS_INERTIAS. `change` holds the velocities u that the bodies would have a time
   * h after the stage of `linearize`, under the loads alone. Adds the impulses of the joints, for which J u +
   * bias_share bias = 0, and those by which rotors and links without mass resist the change. */
  void (*hold_velocities)(tb_job *job, double h, double bias_share);
} tb_joints;

/* Since 1.1. An integrator's flag, with TB_TREATS_JOINTS: its loads have no reactions, even where `articulated`. */
enum { TB_TREATS_INERTIAS = 1024 };

#define TB_JOINT_KIND(record)                                                                                          \
  { "tumble.joint", 1, &(record) }

#ifdef __cplusplus
}
#endif
#endif
