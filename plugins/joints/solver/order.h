/* The symbolic factorization: in which order constraints are eliminated, and which blocks of W each one touches.
 *
 * The words are those of the multifrontal method (Duff and Reid, ACM Trans. Math. Softw. 9, 1983). Eliminated
 * constraints join bodies into clusters. The bodies of a cluster that still have constraints to come are frontal, and a
 * front is the elimination of one constraint from the blocks of W among them. */
#ifndef SOLVER_ORDER_H
#define SOLVER_ORDER_H

#include "common.h"

enum { MOST_ENDS = 4 };

typedef enum {
  JOINT,           /* its equations, and after them a row for its rotor if it has one */
  GEAR,            /* one equation among the bodies of two joints */
  VIRTUAL_INERTIA, /* six rows that cancel that of one body */
} constraint_type;

/* The layouts of rows that have code of their own. The first four begin with the three rows of a shared point. */
typedef enum {
  BALL_LIKE,
  UNIVERSAL_LIKE,
  HINGE_LIKE,
  WELD_LIKE,
  SLIDER_LIKE,
  ROD_LIKE,
  ANY_SHAPE,
  GEAR_LIKE
} row_shape;

/* Rows of J that are eliminated together. */
typedef struct {
  uint32_t joint;           /* its own; of a gear the follower; of a virtual inertia one on its body */
  uint32_t slot;            /* where its numbers are */
  uint32_t body[MOST_ENDS]; /* all different, and never the world */
  uint8_t ends;
  uint8_t type, shape;
  uint8_t equations, linear; /* how many rigid equations count, and how many at their head are lengths */
  uint8_t rotor_row;         /* the row after a joint's equations */
  bool has_value, gives_value_bias, has_rotor;
  bool planar;          /* it is a pin in a planar world, so all its equations but the first two hold by themselves */
  bool needs_value_row; /* a rotor or a gear is built on it */
} constraint;

/* Where the block W(n, m) of two different bodies is. Each is stored once, with the older body's rows. */
typedef struct {
  uint32_t slot : 31; /* UNCOUPLED while it is zero */
  uint32_t transposed : 1;
} coupling;
enum { UNCOUPLED = INT32_MAX };

typedef struct {
  uint32_t body;
  uint32_t gain;            /* the slot of its block of L^-1 J W */
  coupling with[MOST_ENDS]; /* W(e, this body) for each end e of the constraint */
} frontal_body;

typedef struct {
  uint32_t slot, body[2]; /* the constraint's; body[1] is `ground` if it has one end */
  uint8_t ends, shape;
  uint8_t linear;
  bool has_value, planar;
  bool wide;         /* it is that of eight identical mechanisms, one in each lane */
  bool simple;       /* as in a tree: its ends are not coupled yet, and no body but one of them is frontal afterwards */
  bool chained;      /* it is a simple hinge whose parent is untouched: the commonest front, with the most zeros */
  uint8_t parent;    /* of a simple front: the end that is frontal afterwards, if either is */
  uint8_t untouched; /* a bit for each end that no earlier front has touched */
  coupling cross;    /* W(a, b) */

  /* The bodies that are frontal afterwards, oldest first. A gear's ends follow them in the same list. */
  uint32_t frontal_count, first_frontal;
  uint32_t first_coupling; /* the slots of W(m, n) follow for each frontal body n, and each m before it */
} front;

/* The fronts of all the mechanisms of a job. */
typedef struct {
  uint32_t ground; /* the slot of a block of bodies that stand for the world, after the job's own */
  size_t front_count, frontal_count, coupling_count;
  front *fronts; /* with room for every constraint */
  frontal_body *frontal;
  uint32_t *couplings;
  size_t frontal_room, coupling_room;
  size_t gain_slots, coupling_slots;
} elimination;

/* The bodies and constraints of one mechanism. */
typedef struct {
  const constraint *constraints;
  size_t constraint_count, body_count;
  const uint32_t *places; /* for each body of the job, its place among those of its mechanism */
  bool wide;
} constraint_graph;

/* Appends the graph's fronts. False if there is no memory. */
bool order_constraints(elimination *out, const constraint_graph *graph);

#endif
