/* The explicit midpoint rule on the scalar interface, with the loads of its second stage from the host. */
#include "rotate.h"

/* to += h f(at) */
static void move(tb_rigid *to, double h, const tb_rigid *at) {
  double momentum[3] = {0}, torque[3], row[3];
  for (int i = 0; i < 9; i++) momentum[i / 3] += at->inertia[i / 3][i % 3] * at->body_rates[i % 3];
  cross(torque, momentum, at->body_rates);
  turn(to->orientation, h, at->body_rates);
  for (int i = 0; i < 3; i++) {
    double above = 0, determinant = 0;
    cross(row, at->inertia[(i + 1) % 3], at->inertia[(i + 2) % 3]);
    for (int j = 0; j < 3; j++)
      above += row[j] * (torque[j] + at->body_torque[j]), determinant += row[j] * at->inertia[i][j];
    to->body_rates[i] += h * above / determinant;
    to->position[i] += h * at->velocity[i];
    to->velocity[i] += h * at->force[i] / at->mass;
  }
}

static void step(tb_rigid *body, double t, double h) {
  tb_rigid half = *body;
  move(&half, h / 2, body);
  if (body->loads(&half, t + h / 2) == TB_OK) move(body, h, &half);
}

static const tb_engine engine = {sizeof engine, "old_engine", "the midpoint rule", NULL, 2, 0, 0, TB_BODY_AXES, step};
TB_PLUGIN(TB_ENGINE(engine));
