/* For methods that step through events, and find the impulses of limits, dry friction and rigid contact themselves.
 * Their velocities u are spans of tb_acceleration, the type that tumble/jointed.h projects. */
#ifndef TIME_STEPPING_H
#define TIME_STEPPING_H

#include <tumble/bounds_abi.h>
#include <tumble/jointed.h>

enum { TIME_STEPPING = TB_TREATS_JOINTS | TB_TIME_STEPPING | TB_WARM_STARTS };
enum { USUAL_ITERATIONS = 200 }; /* of job->bounds->impulses */

/* NULL where there are none. */
TB_INLINE const tb_bounds *bounds_of(const tb_context *c) { return c->form == TB_COUPLED ? c->job->bounds : NULL; }

/* The poses move at their velocities for a time h. */
TB_INLINE void drift(const tb_context *c, double h, tb_state *y) {
  EACH (i) {
    y[i].x = tb_madd(y[i].x, h, y[i].v);
    y[i].q = tb_turn(y[i].q, h, y[i].w);
  }
}

/* The velocities after a time h without constraints, by one evaluation of the loads. That leaves y in job->stage. */
TB_INLINE void find_free_velocities(tb_context *c, double t, double h, const tb_state *y, tb_acceleration *u) {
  tb_evaluate(c, t, y);
  EACH (i) {
    const tb_acceleration a = tb_acceleration_of(c, y, i);
    u[i].linear = tb_madd(y[i].v, h, a.linear);
    u[i].angular = tb_madd(y[i].w, h, tb_euler_equations(&c->body[i], y[i].w, a.angular));
  }
}

TB_INLINE void set_velocities(const tb_context *c, tb_state *y, const tb_acceleration *u) {
  EACH (i) {
    y[i].v = u[i].linear;
    y[i].w = u[i].angular;
  }
}

TB_INLINE void put_velocities(const tb_context *c, tb_blocks blocks, const tb_acceleration *u) {
  EACH (i) {
    tb_put_vec(tb_rows(c, blocks, i), 0, u[i].linear);
    tb_put_vec(tb_rows(c, blocks, i), 3, u[i].angular);
  }
}

TB_INLINE void get_velocities(const tb_context *c, tb_blocks blocks, tb_acceleration *u) {
  EACH (i) u[i] = (tb_acceleration){tb_get_vec(tb_rows(c, blocks, i), 0), tb_get_vec(tb_rows(c, blocks, i), 3)};
}

/* Adds to the free velocities u what all constraints do in a step of h: the joints, which u then satisfies a time
 * `ahead` of the stage, and all the bounded ones that touch in the stage. For a method with TB_TREATS_INERTIAS. */
TB_INLINE void add_impulses(tb_context *c, double h, double ahead, size_t iterations, tb_acceleration *u) {
  const tb_joints *joints = tb_joints_of(c);
  const tb_bounds *bounds = bounds_of(c);
  if (c->status != TB_OK || !(joints || bounds)) return;
  const tb_blocks velocities = bounds ? bounds->velocities : joints->change;
  put_velocities(c, velocities, u);
  if (bounds) {
    c->status = bounds->impulses(c->job, h, ahead, iterations);
  } else {
    joints->linearize(c->job);
    joints->hold_velocities(c->job, h, ahead);
  }
  get_velocities(c, velocities, u);
}

#endif
