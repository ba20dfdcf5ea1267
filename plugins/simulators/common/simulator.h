/* What the simulators that come with tumble share: docs/simulators.md's protocol, and the laws of the forces. Each
 * program adds one `engine`, which puts a problem to its library. */
#ifndef SIMULATOR_H
#define SIMULATOR_H

#include <tumble/inertia.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of the centre of mass, in world axes. q turns the body's principal axes into those. */
typedef struct {
  tb_vec x, v, w;
  tb_quat q;
} sim_state;

/* A planar problem is put as one in space that is symmetric about z = 0, and so stays there exactly: bodies and joints
 * are moved onto that plane, each body has its moment about z three times, and loads lose their parts out of it. */
typedef struct {
  double mass;
  tb_vec moments; /* a particle has some too, and never a torque */
  bool particle;
  sim_state now;
  tb_vec force, torque;           /* in world axes, without gravity */
  tb_vec held_force, held_torque; /* the part of those that the last command gave */

  tb_quat frame;  /* principal axes to the scene's body axes */
  tb_mat inertia; /* the true tensor in the principal axes, in a planar problem too */
  double height;  /* its true z, less that of `now` */
} sim_body;

typedef enum { SIM_SPRING, SIM_CONSTANT, SIM_DRAG, SIM_CENTRAL, SIM_MUTUAL } sim_force_kind;

/* Vectors on a body are in its principal axes, from its centre. */
typedef struct {
  sim_force_kind kind;
  int a, b;
  tb_vec a_point, b_point, force, torque;
  double stiffness, length, damping, linear, angular, strength;
  bool in_body_axes, gradient;
} sim_force;

typedef enum { SIM_BALL, SIM_HINGE, SIM_SLIDER, SIM_UNIVERSAL, SIM_WELD, SIM_ROD, SIM_PLANE } sim_joint_kind;

/* A joint's frame on one of its bodies, in that body's principal axes. `normal` is at right angles to `axis`. */
typedef struct {
  int body;
  tb_vec point, axis, normal;
} sim_end;

/* At the start the ends agree, but for a rod's points and a universal's axes. */
typedef struct sim_joint {
  sim_joint_kind kind;
  sim_end a, b;
  double value, rate;
  bool commanded;                            /* a command has numbers for it */
  double effort, target, kp, kd, max_effort; /* its motor */
  double stiffness, rest, damping, friction, armature;
  double lower, upper, restitution; /* a limit that it lacks is infinite */
  const struct sim_joint *leader;   /* of a gear, or NULL */
  double ratio;
} sim_joint;

typedef enum { SIM_HALF_SPACE, SIM_SPHERE, SIM_CAPSULE, SIM_BOX, SIM_CYLINDER, SIM_ELLIPSOID, SIM_HULL } sim_solid_kind;

/* A convex solid, placed in its body's principal axes. A half-space is on the world, below the solid's own z = 0. */
typedef struct {
  sim_solid_kind kind;
  int body;
  tb_vec position;
  tb_quat orientation;
  tb_vec half; /* its half extents; of a capsule or a cylinder, the radius twice and half the straight part */
  tb_vec *points;
  int point_count;
} sim_solid;

/* Two solids that may touch, by their places in the problem. */
typedef struct {
  int a, b;
  double restitution, friction;
} sim_contact;

typedef struct {
  double dt; /* the engine's own step */
  tb_vec gravity;
  bool planar;
  bool guided;   /* planar, but with contacts, which break its symmetry: the engine must keep the bodies in the plane */
  bool scripted; /* commands change the held loads and the joints' drives between steps */
  bool massless; /* some link has no mass, or a moment of zero */
  int body_count, force_count, joint_count, solid_count, contact_count;
  sim_body *bodies; /* from 1; 0 is the world, at rest at the origin */
  sim_force *forces;
  sim_joint *joints;
  sim_solid *solids;
  sim_contact *contacts;
} sim_problem;

typedef enum { SIM_NUMBER, SIM_INTEGER, SIM_BOOLEAN, SIM_CHOICE } sim_type;

typedef struct {
  const char *name;
  sim_type type;
  double value; /* the default, and then what was asked. Of a choice, its place */
  const char *help;
  double low, high;
  const char *choices[6]; /* of a number, one word, which stands for 0 */
} sim_option;

/* Every engine's table has this one. */
#define SIM_SUBSTEPS                                                                                                   \
  { "substeps", SIM_INTEGER, 1, "takes each step as this many equal ones", 1, 1e6 }

typedef struct {
  sim_option *options; /* up to one without a name */
  const char *(*version)(void);
  void (*build)(sim_problem *problem);
  void (*step)(sim_problem *problem); /* under the bodies' force and torque */
  void (*read)(sim_problem *problem); /* into the bodies' `now` */
  bool finds_loads;                   /* it calls sim_find_loads itself, drives the joints, and reads their values */
} sim_engine;

extern const sim_engine engine;

struct json_t;

/* answer.c. Prints a line, and frees it. */
void sim_say(struct json_t *line);
void sim_report(const sim_problem *problem, long long step);

/* These end the program. */
#define sim_unsupported(...) sim_give_up("unsupported", __VA_ARGS__)
#define sim_diverged(...) sim_give_up("diverged", __VA_ARGS__)
__attribute__((noreturn, format(printf, 2, 3))) void sim_give_up(const char *status, const char *format, ...);
__attribute__((noreturn, format(printf, 1, 2))) void sim_fail(const char *format, ...);

/* Zeroed, and kept until the program ends. */
void *sim_new(size_t count, size_t size);

/* decimal.cpp. Writes the shortest decimal that reads back as the same number, and returns its end. */
enum { SIM_NUMBER_BYTES = 24 };
char *sim_write_number(char *text, double number);

/* options.c */
struct json_t *sim_describe_options(const sim_option *options);
void sim_read_options(sim_option *options, struct json_t *given);
sim_option *sim_find_option(sim_option *options, const char *name);

/* problem.c */
void sim_read_problem(const struct json_t *asked, sim_problem *problem);
void sim_read_command(const char *command, sim_problem *problem);
extern const char *const sim_joint_names[], *const sim_solid_names[];

/* A compliance, as a velocity for each unit of force, that makes redundant joints solvable. It is ODE's default for a
 * unit mass, and as hard in any other unit. */
double sim_least_compliance(const sim_problem *problem);

/* loads.c */
void sim_find_loads(sim_problem *problem);
void sim_add_drives(sim_problem *problem);

/* Finds each hinge's and slider's rate, and its value, counting turns from the one that it had `elapsed` ago. */
void sim_follow_joints(sim_problem *problem, double elapsed);

static inline bool sim_has_value(const sim_joint *joint) {
  return joint->kind == SIM_HINGE || joint->kind == SIM_SLIDER;
}

static inline bool sim_has_limits(const sim_joint *joint) { return isfinite(joint->lower) || isfinite(joint->upper); }

static inline tb_vec sim_velocity_at(const sim_state *now, tb_vec point) {
  return tb_add_cross(now->v, now->w, tb_sub(point, now->x));
}

/* An end in world axes. */
static inline sim_end sim_placed(const sim_problem *problem, const sim_end *end) {
  const sim_state *now = &problem->bodies[end->body].now;
  const sim_end placed = {end->body, tb_add(now->x, tb_rotate(now->q, end->point)), tb_rotate(now->q, end->axis),
                          tb_rotate(now->q, end->normal)};
  return placed;
}

/* tree.c, for engines that work in the joints' own coordinates. */
typedef struct {
  int body, depth;        /* a root has depth 0, and hangs from the world or is free */
  const sim_joint *joint; /* to its parent; NULL if it is free */
  sim_end own, parent;
  double sign; /* -1 where this body is the joint's b */
  bool closes; /* the joint closes a loop, so this is a leaf for a body that has its place elsewhere */
} sim_link;

/* Each link comes just before those below it. Rods are left out. */
sim_link *sim_grow_trees(const sim_problem *problem, int *count);

/* The rates of a link's joint, up to three. A ball's are in the link's axes; a universal's are about the parent's axis
 * and then its own; a plane's are along `normal`, along `axis` x `normal`, and about `axis`. */
int sim_link_rates(const sim_problem *problem, const sim_link *link, double rates[3]);

#ifdef __cplusplus
}
#endif

#endif
