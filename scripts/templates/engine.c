/* An engine's step for tumble, through the scalar interface: plain C that steps one body, in the body's own axes and
 * with its full tensor. This one is semi-implicit Euler: put your code in `step`, and your claims below it.
 * tb_rigid is in tumble/plugin.h. */
#include <math.h>
#include <tumble/plugin.h>

static double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void cross(double out[3], const double a[3], const double b[3]) {
  for (int i = 0; i < 3; i++) out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static void step(tb_rigid *body, double t, double h) {
  double(*inertia)[3] = body->inertia, *w = body->body_rates, *q = body->orientation;
  for (int i = 0; i < 3; i++) {
    body->velocity[i] += h * body->force[i] / body->mass;
    body->position[i] += h * body->velocity[i];
  }

  /* w += h I^-1 (torque - w x I w). A row of the symmetric I^-1 is the cross product of two rows of I, over det I. */
  double momentum[3], torque[3], row[3];
  for (int i = 0; i < 3; i++) momentum[i] = dot(inertia[i], w);
  cross(torque, momentum, w);
  for (int i = 0; i < 3; i++) torque[i] += body->body_torque[i];
  for (int i = 0; i < 3; i++) {
    cross(row, inertia[(i + 1) % 3], inertia[(i + 2) % 3]);
    w[i] += h * dot(row, torque) / dot(row, inertia[i]);
  }

  /* q += h/2 q (0, w), and back to unit length. */
  double rate[4] = {-dot(q + 1, w)};
  cross(rate + 1, q + 1, w);
  for (int i = 0; i < 3; i++) rate[i + 1] += q[0] * w[i];
  for (int i = 0; i < 4; i++) q[i] += h / 2 * rate[i];
  const double length = sqrt(q[0] * q[0] + dot(q + 1, q + 1));
  for (int i = 0; i < 4; i++) q[i] /= length;
}

static const tb_engine engine = {
    .size = sizeof(tb_engine),
    .name = "@NAME@",
    .summary = "semi-implicit Euler, in plain C",
    .order = 1,            /* 0 claims none, and leaves it to be measured */
    .rates = TB_BODY_AXES, /* `step` updates body_rates; TB_WORLD_AXES if it updates angular_velocity */
    .step = step,
};
TB_PLUGIN(TB_ENGINE(engine));
