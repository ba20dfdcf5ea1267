/* Explicit Euler: everything moves along its rate at the old state.
 * Euler, Institutionum calculi integralis, 1768. */
#include "options.h"

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  tb_evaluate(c, t, y);
  EACH (i) {
    const tb_acceleration a = tb_acceleration_of(c, y, i);
    const tb_vec v = y[i].v, w = y[i].w;
    y[i].x = tb_madd(y[i].x, h, v);
    y[i].v = tb_madd(v, h, a.linear);
    y[i].w = tb_madd(w, h, tb_euler_equations(&c->body[i], w, a.angular));
    if (c->attitude == TB_MATRIX) y[i].R = tb_madd_mat(y[i].R, h, tb_times_cross(y[i].R, w));
    if (c->attitude == TB_TURNED) y[i].q = tb_turn(y[i].q, h, w);
  }
  apply_orthonormalize(c, y);
}

TB_KERNEL_WITH(euler_matrix, TB_MATRIX, step, apply_gyroscopic)
TB_KERNEL_WITH(euler_quat, TB_TURNED, step, apply_gyroscopic)

TB_METHOD(euler_matrix, 0, .summary = "explicit Euler on a rotation matrix", .order = 1, .params = matrix_options);
TB_METHOD(euler_quat, 0, .summary = "explicit Euler, turning a quaternion", .order = 1, .params = quat_options);
TB_PLUGIN(TB_INTEGRATOR(euler_matrix), TB_INTEGRATOR(euler_quat));
