/* What the host asks of the plugin that solves bounded constraints: "tumble.nonsmooth", revision 1. This record is
 * private to a release of tumble, and the next may replace it.
 *
 * Between events each bounded constraint stays in one mode, so the loads are smooth. The host's loop is then
 *
 *   start; guards; the method's step; guards; where one is negative, shorter steps from the same start; accept.
 *
 * Only `settle` and `accept` change modes, so a step can be tried any number of times. */
#ifndef TUMBLE_NONSMOOTH_ABI_H
#define TUMBLE_NONSMOOTH_ABI_H

#include "bounds_abi.h"
#include "solver_abi.h"

/* ---- Pairs of shapes, as the plugin for geometry gives them ---- */

/* One point at which two shapes may touch, in world axes. Each arm leads from the origin of a body's motion to the
 * point. With u the velocity of a's material there less that of b's,
 *
 *   u = (va + wa x arm[0]) - (vb + wb x arm[1]),    distance' = normal . u. */
typedef struct {
  double distance;       /* negative in overlap; INFINITY while there is no such point, and then nothing else is set */
  double normal[3];      /* of unit length, from b toward a */
  double normal_rate[3]; /* its derivative in time */
  double arm[2][3];
  double bias[3]; /* what u' would be if neither body accelerated, the point's travel over both included */

  /* The bias jumps where a point passes from one feature of a shape to the next, as from a face to an edge. Examined by
   * the number `point + feature * points`, it stays on that feature, or on its smooth extension. */
  uint32_t feature; /* that it is on; 0 if it has only one, and then `margin` isn't set */
  double margin;    /* its distance from that feature's border, negative beyond it */
} tb_contact_point;

/* A disc that lies flat rests on its whole rim, for which four points stand in. They must turn to where the load is.
 * A pair's rims have its first points, each in this order. */
enum { TB_RIM_LOWEST, TB_RIM_LEFT, TB_RIM_HIGHEST, TB_RIM_RIGHT, TB_RIM_POINTS };
typedef struct {
  double bearing[3]; /* of its first point, in world axes; zero at first */
} tb_rim;

/* A pair has a fixed number of points. `a` and `b` are its bodies' motions; a plane's is tb_world_motion. `rims` may be
 * NULL, which is as if they were zero. */
typedef struct tb_pair {
  size_t points;
  double size; /* a length of its shapes, beside which a distance is small or not */
  void (*distances)(const struct tb_pair *pair, const double *a, const double *b, const tb_rim *rims, double *distances,
                    double *rates);
  void (*examine)(const struct tb_pair *pair, const double *a, const double *b, const tb_rim *rims,
                  const uint32_t *points, size_t count, tb_contact_point *out);

  /* How long it may take until a point's loads are no longer smooth; NULL if they always are. */
  double (*smooth_time)(const struct tb_pair *pair, size_t point, const double *a);
  double slack; /* its points touch within this distance, since nearer than that it can't tell them apart */

  /* Turns the rims that are flat, by the normal force at each point: zero before it lands, and NaN if that isn't
   * known. Returns whether points have moved. */
  size_t rim_count;
  int (*turn_rims)(const struct tb_pair *pair, const double *a, const double *forces, tb_rim *rims);

  /* How fast a point of each shape's core moves, at most, for each unit of its body's angular speed. */
  double sweep[2];
} tb_pair;

/* ---- What lasts from step to step ---- */

/* Of a mode's two guards, at the end of the last piece of a step. It only sets the next one's length. */
typedef struct {
  float value[2], slope[2], curvature[2];
  float largest;         /* of its forces so far, as an acceleration */
  float length, horizon; /* of that piece, and the most for the next */
  uint32_t samples;      /* that it has had, up to two */
} tb_history;

/* Of a limit, a joint's friction, a motor, or a point of contact. It starts as zero, and only the plugin reads it. */
typedef struct {
  uint16_t closed, sliding;
  uint16_t feature;    /* on which a point is held, up to the next event */
  uint8_t resumed;     /* its slip seemed to end at the last event, but went on the same way */
  uint8_t proven;      /* under time stepping: its force has served for more than one step */
  double level;        /* the distance, or the joint's value, at which it is held */
  double force[3];     /* the latest; of a contact in world axes, and otherwise in [0] */
  double direction[3]; /* of its slip, likewise */
  double acceleration; /* the size of the terms that make up its own */
  double drift[2];     /* what the last projection may have left of its distance, and of its rate */
  tb_history history;
} tb_mode;

enum { TB_LOWER_MODE, TB_UPPER_MODE, TB_FRICTION_MODE, TB_MOTOR_MODE, TB_JOINT_MODES };

static inline int tb_is_bounded(const tb_joint_state *joint) {
  return joint->lower > -INFINITY || joint->upper < INFINITY || joint->friction > 0 || joint->max_effort < INFINITY;
}

/* A pair in a job, with its law. */
typedef struct {
  const tb_pair *pair;
  uint32_t body[2]; /* the job's numbers; b may be TB_THE_WORLD */
  double restitution, friction;

  /* NULL for the rigid law. Otherwise the force on a, in world axes, at a point that overlaps and has that u. */
  void (*force)(const tb_value *args, double distance, const double normal[3], const double u[3], double force[3]);
  const tb_value *args;
  tb_mode *modes; /* one for each point */
  tb_rim *rims;
} tb_job_contact;

/* ---- A job ---- */

/* An event is due once `value` is negative. */
typedef struct {
  double value; /* INFINITY while it guards nothing */
  double rate;  /* NaN where it isn't known */
  double noise; /* a search may end where -noise <= value < 0 */

  /* Its rate may have fallen as fast as this on the way here; 0 if it is convex near zero. Without a rate, this bounds
   * the size of its second derivative. */
  double bend;
} tb_guard;

enum {
  TB_IMPACT,
  TB_RELEASE,
  TB_STICK,
  TB_SLIP,
  TB_SATURATE,
  TB_UNSATURATE,
  /* These are no events, but what a study must know of the true motion. */
  TB_GAINS_ENERGY,  /* an impact did */
  TB_SIMULTANEOUS,  /* an impact with restitution met several pairs or limits at once, so their order would matter */
  TB_INDETERMINATE, /* the normal forces of sliding points are not unique, and the motion depends on them */
};

/* A joint or a contact of the job, by its number. */
typedef struct {
  uint32_t is_contact, number;
} tb_subject;

enum { TB_LOANS = 2 };

/* The plugin at work on one job. The host lends the memory, fills what is marked, and points job->bounds here. */
typedef struct {
  tb_bounds bounds;

  /* In. */
  const tb_solver *solver; /* these five are NULL without joints */
  const void *plan;
  tb_solver_context *joints; /* begun */
  const tb_constraint *constraints;
  tb_mode *joint_modes; /* TB_JOINT_MODES for each joint */
  const tb_job_contact *contacts;
  size_t contact_count;
  uint32_t attitude;          /* of job->out */
  uint32_t method_flags;      /* its tb_integrator's */
  int gyroscopic;             /* whether the method has that term */
  int locates;                /* whether steps are cut at events */
  double epsilon;             /* the rounding of the state: that of a float, if it is stored or computed in those */
  void (*stage)(tb_job *job); /* puts job->out on job->stage, and clears job->sum */
  int (*smooth_loads)(tb_job *job, double t); /* adds the forces and the joints' drives to job->sum */
  void (*note)(tb_job *job, uint32_t kind, tb_subject subject, double t);

  /* At least `bytes`, aligned as a row, or NULL. A call forgets what that index held. No index reaches TB_LOANS. */
  void *(*lend)(tb_job *job, size_t index, size_t bytes);

  /* Out. */
  size_t guard_count;
  int reads_values;   /* the joints' states must have their values and rates after every step */
  tb_subject culprit; /* what a failure's message is about, if `blames`; otherwise whose guard fired last */
  int blames;
  int64_t evaluations; /* of the loads, beyond the method's own; the host may clear it */
} tb_nonsmooth_context;

typedef struct {
  size_t size;
  const char *name, *summary;

  /* The bytes, aligned as a row, that this context takes, once what is marked "in" has been filled. */
  size_t (*room)(const tb_job *job, const tb_nonsmooth_context *context);
  void (*begin)(tb_job *job);

  /* To be job->loads: all of them, with the joints' reactions unless the method treats joints itself. */
  int (*loads)(tb_job *job, double t);

  /* The rest work on job->out, which is the state at time t. A failure's reason is in job->message. */

  /* Reads the modes from the state, after a script may have changed anything. An impact is resolved at once. */
  int (*settle)(tb_job *job, double t);

  /* Before the tries of a step of up to h, which it shortens if the loads may not be smooth for so long. */
  int (*start)(tb_job *job, double t, double *h);

  /* Writes `guard_count` guards. With `at_start` the state is that of a step's start, and those that would cost an
   * evaluation of the loads get INFINITY. None is negative there. A time-stepping method has no guards. Under a
   * tolerance, TB_INTERRUPTED asks for a shorter step in place of this one. */
  int (*guards)(tb_job *job, double t, int at_start, tb_guard *guards);

  /* The state is that of the last `guards`, if there are any, and is kept. Projects it on the closed constraints; if
   * one of those guards was negative, also resolves impacts and changes modes. Returns TB_OK or a failure. */
  int (*accept)(tb_job *job, double t, int fired);

  /* The total force on a of each contact, in world axes. The joints' `reaction` is then good too. */
  int (*forces)(tb_job *job, double t, double (*forces)[3]);
} tb_nonsmooth;

#define TB_NONSMOOTH(record)                                                                                           \
  { "tumble.nonsmooth", 1, &(record) }

#endif
