/* The little that these plugins need beyond the frozen header. */
#include <math.h>
#include <stdbool.h>
#include <tumble/plugin.h>

static inline double *cell(tb_blocks blocks, size_t body, size_t row) {
  return &blocks.rows[body / TB_BLOCK * blocks.stride + row].lane[body % TB_BLOCK];
}

static inline void cross(double out[3], const double a[3], const double b[3]) {
  for (int i = 0; i < 3; i++) out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* Turns a by q, or with a sense of -1 by its conjugate. */
static inline void rotate(double out[3], const double q[4], double sense, const double a[3]) {
  double once[3], twice[3];
  cross(once, q + 1, a), cross(twice, q + 1, once);
  for (int i = 0; i < 3; i++) out[i] = a[i] + 2 * (sense * q[0] * once[i] + twice[i]);
}

/* q <- q E(h w) */
static inline void turn(double q[4], double h, const double w[3]) {
  const double rate = sqrt(w[0] * w[0] + w[1] * w[1] + w[2] * w[2]), scalar = q[0];
  const double c = cos(h * rate / 2), s = rate > 0 ? sin(h * rate / 2) / rate : 0;
  double across[3];
  cross(across, q + 1, w);
  q[0] = c * scalar - s * (q[1] * w[0] + q[2] * w[1] + q[3] * w[2]);
  for (int i = 0; i < 3; i++) q[i + 1] = c * q[i + 1] + s * (scalar * w[i] + across[i]);
}
