/* An explicit Runge-Kutta method from a user's Butcher tableau, on a quaternion, on a matrix, or on theta in
 * q E(theta) (Munthe-Kaas, Appl. Numer. Math. 29, 1999). tumble.integrator.tableau makes methods of these. */
#define TB_ABREAST 1
#include <tumble/method.h>

enum { MOST = 64 };

enum { A, B };
static const tb_param params[] = {
    [A] = {"a", TB_ARRAY, 0, "the strict lower triangle, row after row; its row sums are the nodes"},
    [B] = {"b", TB_ARRAY, TB_REQUIRED, "the weights"},
    {0},
};

TB_INLINE void check(tb_context *c, double h) {
  const size_t stages = c->options[B].count, entries = c->options[A].given ? c->options[A].count : 0;
  if (stages < 1 || stages > MOST) tb_fail(c, TB_FAILED, "b must have from 1 to 64 weights");
  if (entries != stages * (stages - 1) / 2)
    tb_fail(c, TB_FAILED, "a must have s (s - 1) / 2 entries for s weights in b");
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  const size_t stages = c->options[B].count;
  TB_SPAN(tb_state, u);
  TB_SPANS(tb_state, k, stages, MOST);

  tb_rates(c, t, y, k);
  for (size_t j = 1; j < stages; j++) {
    const double *a = c->options[A].numbers + j * (j - 1) / 2;
    double node = 0;
    for (size_t l = 0; l < j; l++) node += a[l];
    tb_shift_by_sum(c, u, y, h, a, k, j);
    tb_rates(c, t + node * h, u, k + j * c->n);
    if (c->attitude == TB_LIE)
      EACH (i) k[j * c->n + i].theta = tb_dexp_inverse(u[i].theta, u[i].w);
  }
  tb_shift_by_sum(c, y, y, h, c->options[B].numbers, k, stages);
  tb_renormalize(c, y);
}

TB_KERNEL_WITH(tableau_quat, TB_QUATERNION, step, check)
TB_KERNEL_WITH(tableau_matrix, TB_MATRIX, step, check)
TB_KERNEL_WITH(tableau_lie, TB_LIE, step, check)

TB_METHOD(tableau_quat, TB_TEMPLATE, .summary = "a Butcher tableau on a quaternion", .params = params);
TB_METHOD(tableau_matrix, TB_TEMPLATE, .summary = "a Butcher tableau on a rotation matrix", .params = params);
TB_METHOD(tableau_lie, TB_TEMPLATE, .summary = "a Butcher tableau as a Munthe-Kaas method", .params = params);
TB_PLUGIN(TB_INTEGRATOR(tableau_quat), TB_INTEGRATOR(tableau_matrix), TB_INTEGRATOR(tableau_lie));
