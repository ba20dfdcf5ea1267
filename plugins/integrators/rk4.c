/* The classical fourth-order Runge-Kutta method, on y = (x, v, attitude, w).
 * Kutta, Z. Math. Phys. 46, 1901. */
#include "options.h"

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  TB_SPAN(tb_state, u);
  TB_SPANS(tb_state, k, 4, 4);
  tb_state *k1 = k, *k2 = k1 + c->n, *k3 = k2 + c->n, *k4 = k3 + c->n;

  tb_rates(c, t, y, k1); /* k1 = f(t, y) */

  tb_shift(c, u, y, h / 2, k1);
  tb_rates(c, t + h / 2, u, k2); /* k2 = f(t + h/2, y + h/2 k1) */

  tb_shift(c, u, y, h / 2, k2);
  tb_rates(c, t + h / 2, u, k3); /* k3 = f(t + h/2, y + h/2 k2) */

  tb_shift(c, u, y, h, k3);
  tb_rates(c, t + h, u, k4); /* k4 = f(t + h, y + h k3) */

  TB_SHIFT(c, y, y, h / 6, k, 1, 2, 2, 1); /* y += h/6 (k1 + 2 k2 + 2 k3 + k4) */
  tb_renormalize(c, y);
  apply_orthonormalize(c, y);
}

TB_KERNEL_WITH(rk4_matrix, TB_MATRIX, step, apply_gyroscopic)
TB_KERNEL_WITH(rk4_quat, TB_QUATERNION, step, apply_gyroscopic)

TB_METHOD(rk4_matrix, 0, .summary = "classical Runge-Kutta on a rotation matrix", .order = 4, .params = matrix_options);
TB_METHOD(rk4_quat, 0, .summary = "classical Runge-Kutta on a quaternion", .order = 4, .params = quat_options);
TB_PLUGIN(TB_INTEGRATOR(rk4_matrix), TB_INTEGRATOR(rk4_quat));
