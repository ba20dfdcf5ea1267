/* Moreau's time-stepping scheme. It finds no events: each step has one impulse P for every limit and contact that
 * touches at its midpoint, and one for every joint's friction. With u the velocities and M the masses and moments,
 *
 *            qm = q0 E((1 - theta) h u0)
 *   M (u1 - u0) = h f(qm, u0) + J(qm)^T lambda + H(qm)^T P
 *            q1 = qm E(theta h u1).
 *
 * P obeys Signorini's and Coulomb's laws on H (u1 + e u0), which is Newton's law of impact with the restitution e. The
 * joints' impulses lambda make J(q1) u1 = 0, to first order in q1 - qm.
 *
 * Moreau, Unilateral Contact and Dry Friction in Finite Freedom Dynamics, 1988; Jean, CMAME 177, 1999. */
#define TB_ABREAST 1
#include "time_stepping.h"

enum { THETA, ITERATIONS };
static const tb_param options[] = {
    {"theta", TB_NUMBER, TB_RANGE, "the share of a step that moves at the new velocities", .preset = 0.5, .low = 0.5,
     .high = 1},
    {"iterations", TB_INTEGER, TB_RANGE, "the most that the solver of the impulses may take in a step",
     .preset = USUAL_ITERATIONS, .low = 1, .high = 1e6},
    {0},
};

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  TB_SPAN(tb_acceleration, u);
  const double theta = c->options[THETA].number;

  drift(c, (1 - theta) * h, y);
  find_free_velocities(c, t + (1 - theta) * h, h, y, u);
  add_impulses(c, h, theta * h, (size_t)c->options[ITERATIONS].number, u);
  set_velocities(c, y, u);
  drift(c, theta * h, y);
}

TB_KERNEL(moreau, TB_TURNED, step)
TB_METHOD(moreau, TIME_STEPPING | TB_TREATS_INERTIAS,
          .summary = "Moreau and Jean's time stepping, through impacts and friction", .order = 1, .params = options);
TB_PLUGIN(TB_INTEGRATOR(moreau));
