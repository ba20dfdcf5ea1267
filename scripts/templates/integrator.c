/* An integrator for tumble. This one is the explicit midpoint rule: change `step` and the claims below it.
 * tumble/method.h explains the span, and tumble/stages.h has the functions that are used here. */
#include <tumble/method.h>

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  TB_SPAN(tb_state, k);
  TB_SPAN(tb_state, u);

  tb_rates(c, t, y, k);         /* k = f(t, y) */
  tb_shift(c, u, y, h / 2, k);  /* u = y + h/2 k */
  tb_rates(c, t + h / 2, u, k); /* k = f(t + h/2, u) */
  tb_shift(c, y, y, h, k);      /* y += h k */
  tb_renormalize(c, y);
}

/* The attitude is one of TB_QUATERNION, TB_MATRIX and TB_LIE. */
TB_KERNEL(kernel, TB_QUATERNION, step)

static const tb_integrator integrator = {
    .size = sizeof(tb_integrator),
    .name = "@NAME@",
    .summary = "the explicit midpoint rule on a quaternion",
    .order = 2,
    .flags = TB_CHECKS_STATE,
    .attitude = kernel_holds,
    .advance = TB_VERSIONS(kernel),
};
TB_PLUGIN(TB_INTEGRATOR(integrator));
