/* SPIRAL, in its form without leapfrog: the attitude turns by the rates and by their rate of change, and the rates
 * follow the strong-stability-preserving Runge-Kutta method of order 3, with the starting torque fixed in body axes.
 * del Valle and others, Comput. Phys. Commun. 297, 2024. */
#include <tumble/method.h>

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  tb_evaluate(c, t, y);
  EACH (i) {
    const tb_acceleration a = tb_acceleration_of(c, y, i);
    const tb_vec w = y[i].w;
    const tb_vec k1 = tb_euler_equations(&c->body[i], w, a.angular);
    const tb_vec k2 = tb_euler_equations(&c->body[i], tb_madd(w, h, k1), a.angular);
    const tb_vec k3 = tb_euler_equations(&c->body[i], tb_madd(w, h / 4, tb_add(k1, k2)), a.angular);
    y[i].q = tb_product(tb_turn(y[i].q, h, w), tb_exp(tb_scale(h / 2, tb_scale(h, k1))));
    y[i].w = tb_madd(w, h / 6, tb_madd(tb_add(k1, k2), 4, k3));
    y[i].v = tb_madd(y[i].v, h, a.linear);
    y[i].x = tb_madd(y[i].x, h, y[i].v);
  }
}

TB_KERNEL(spiral, TB_TURNED, step)

TB_METHOD(spiral, 0, .summary = "SPIRAL, from simulations of granular matter", .order = 1, .free_order = 2);
TB_PLUGIN(TB_INTEGRATOR(spiral));
