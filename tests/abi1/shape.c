/* The octahedron |x| + |y| + |z| <= radius, on the bare ABI. Its volume is 4 r^3 / 3, and each moment m r^2 / 5. */
#include <tumble/plugin.h>

enum { RADIUS, DENSITY };
static const tb_param params[] = {
    {"radius", TB_NUMBER, TB_REQUIRED | TB_POSITIVE, "from the centre to a corner"},
    {"density", TB_NUMBER, TB_REQUIRED | TB_POSITIVE, "mass for each unit of volume"},
    {0},
};

static int measure(tb_solid *solid) {
  const double r = solid->args[RADIUS].number;
  if (r > 100) return TB_REFUSE(solid, "radius %g is too large", r);
  solid->volume = 4 * r * r * r / 3;
  solid->mass = solid->args[DENSITY].number * solid->volume;
  for (int i = 0; i < 3; i++) solid->inertia[i][i] = solid->mass * r * r / 5;
  return TB_OK;
}

static int surface(const tb_solid *solid, tb_sink *sink) {
  const double r = solid->args[RADIUS].number;
  int status = TB_OK;
  for (int k = 0; k < 8 && status == TB_OK; k++) {
    const double a[3] = {k & 1 ? r : -r}, b[3] = {0, k & 2 ? r : -r}, c[3] = {0, 0, k & 4 ? r : -r};
    status = a[0] * b[1] * c[2] > 0 ? sink->triangle(sink, a, b, c) : sink->triangle(sink, a, c, b);
  }
  return status;
}

static const tb_shape shape = {sizeof shape, "old_shape", "an octahedron", params, measure, surface, NULL};
TB_PLUGIN(TB_SOLID(shape));
