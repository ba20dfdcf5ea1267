/* The part of the plugin ABI that is about bounded constraints: joints' limits, dry friction, and rigid contact. Each
 * is a row of the Jacobian, or three for a point of contact, whose multiplier has bounds.
 *
 * Most methods need none of this. The bounded constraints' forces are then among their loads, and the host cuts their
 * steps at events. A method with the flag TB_TIME_STEPPING steps through events, and finds their impulses itself. */
#ifndef TUMBLE_BOUNDS_ABI_H
#define TUMBLE_BOUNDS_ABI_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  TB_BOUND_LIMIT,    /* one row, whose multiplier is at least zero */
  TB_BOUND_FRICTION, /* one row, whose multiplier is at most `friction` in size */
  TB_BOUND_CONTACT,  /* a normal row as for a limit, and two tangent rows in Coulomb's cone */
};

/* One bounded constraint, for a method that takes them in turn. Velocities are as in tb_joint_view. */
typedef struct {
  size_t size;
  uint32_t kind;
  size_t count;         /* of rows. A contact without friction has one */
  size_t ends, body[2]; /* the job's numbers for its bodies; 1 end if the other is the world */
  double distance;      /* of a limit or contact: negative in overlap, and 0 within round-off. Of friction, the value */
  double rate;          /* of that distance */
  double restitution, friction;
  double jacobian[3][2][6];
  double mobility[2][6]; /* the diagonal of W */
  double force[3];       /* in these rows, as the last call of `keep` left it */
} tb_bound_view;

/* job->bounds. The functions read the poses and velocities in job->stage. */
typedef struct tb_bounds {
  size_t size;
  tb_blocks velocities; /* six rows for each body, as in a state */

  /* Moreau's impulses over a step of h, on all constraints that touch at the stage. `velocities` holds those that the
   * bodies would have without constraints, and gets those with them. Newton's law of impact takes the stage's
   * velocities for those before. The joints' impulses are included, as by their `linearize` and `hold_velocities`.
   * Returns TB_DIVERGED, with a message that names a constraint, if the iterations don't find them. */
  int (*impulses)(tb_job *job, double h, double bias_share, size_t iterations);

  /* For a step of h, lists all joints' friction, and the limits and contacts that touch or that bore a force in the
   * last step. The other two calls take a place in that list. It leaves out the islands that sweeps
   * would get wrong at any step: mechanisms with an impact within h, and those that are `articulated`. These get
   * Moreau's impulses in `velocities`, by at most that many iterations. A failure is to be returned as it is. */
  int (*gather)(tb_job *job, double h, size_t iterations, size_t *count);
  void (*examine)(tb_job *job, size_t place, tb_bound_view *view);

  /* Records the mean force of this step, in the rows of the last `examine`. It is the next step's warm start, and
   * events are read from it. A constraint that gets no such call bore none. */
  void (*keep)(tb_job *job, size_t place, const double force[3]);
} tb_bounds;

#ifdef __cplusplus
}
#endif
#endif
