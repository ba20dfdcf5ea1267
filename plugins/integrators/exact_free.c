/* Jacobi's solution for a free body, as the drift between half kicks. It holds for any step. Only ratios are squared,
 * so it holds at any scale, and symmetric bodies need no case of their own.
 * Celledoni, Fasso, Safstrom and Zanna, SIAM J. Sci. Comput. 30, 2008. */
#define TB_ABREAST 1
#include "compensated.h"
#include "elliptic.h"
#include "kick.h"

/* The momentum m = G n circles axis 3 of this frame, whose moment is the largest or the least, and n1, n3 >= 0. */
typedef struct {
  tb_mat axes; /* e1, e2 and e3, in the body's */
  tb_real I1, I2, I3, xi, eta, delta;
} frame;

TB_INLINE tb_vec axis(tb_mask x, tb_mask y) {
  return (tb_vec){tb_select(x, 1, 0), tb_select(y & tb_not(x), 1, 0), tb_select(x | y, 0, 1)};
}

TB_INLINE tb_vec along(tb_vec e, tb_vec n) { return tb_select_vec(tb_dot(e, n) < 0, tb_negate(e), e); }

/* A number to twice the precision, as a sum. */
typedef struct {
  tb_real high, low;
} doubled;

TB_INLINE doubled times(doubled a, tb_real b) {
  return (doubled){a.high * b, tb_fma(a.low, b, tb_product_error(a.high, b))};
}

/* I (larger - smaller) w^2 */
TB_INLINE doubled side(tb_real I, tb_real larger, tb_real smaller, tb_real w) {
  const tb_real gap = larger - smaller;
  return times(times(times((doubled){gap, (larger - gap) - smaller}, I), w), w);
}

/* a - b, or zero if that is below their precision. */
TB_INLINE tb_real difference(doubled a, doubled b) {
  const tb_real d = (a.high - b.high) + (a.low - b.low);
  return tb_select(tb_abs(d) < 0x1p-100 * a.high, 0, d);
}

/* delta = eta n3^2 - xi n1^2 is the distance from the separatrix, and sets the period. Near there its terms cancel, so
 * they are found in doubled precision from moments and rates that no division has rounded. */
TB_INLINE frame find_frame(tb_vec I, tb_vec w, tb_real G) {
  const tb_real least = tb_min(tb_min(I.x, I.y), I.z), most = tb_largest(I);
  const tb_real middle = tb_max(tb_min(I.x, I.y), tb_min(tb_max(I.x, I.y), I.z));
  const tb_vec minor = along(axis(I.x == least, I.y == least), w), major = along(axis(I.x == most, I.y == most), w);
  const tb_real per_range = 1 / (middle * (most - least));
  const tb_real xi = most * (middle - least) * per_range, eta = least * (most - middle) * per_range;
  const doubled outer = side(most, most, middle, tb_dot(major, w)),
                inner = side(least, middle, least, tb_dot(minor, w));
  const tb_real delta = difference(outer, inner) * (least * most * per_range / (G * G));

  const tb_mask swap = delta < 0; /* the other side of the separatrix */
  const tb_vec e1 = tb_select_vec(swap, major, minor), e3 = tb_select_vec(swap, minor, major);
  return (frame){.axes = {e1, tb_cross(e3, e1), e3},
                 .I1 = tb_select(swap, most, least),
                 .I2 = middle,
                 .I3 = tb_select(swap, least, most),
                 .xi = tb_select(swap, eta, xi),
                 .eta = tb_select(swap, xi, eta),
                 .delta = tb_abs(delta)};
}

/* The two integrals at a point of the orbit: its argument u, and 3 B A3 times W, the one of the third kind. */
typedef struct {
  tb_real u, third;
} integrals;

TB_INLINE integrals integrals_at(jacobi at, tb_real nu) {
  const tb_real lift = nu * at.sn * at.sn;
  const carlson r = carlson_at(at.cn * at.cn, at.dn * at.dn, 1 + lift);
  return (integrals){at.sn * r.rf, lift * at.sn * r.rj};
}

/* The part of the angle about m that depends on the place in the orbit alone, in each of its two forms. */
TB_INLINE tb_real phase(tb_mask first_form, jacobi at, tb_real B, tb_vec n) {
  return tb_atan2(tb_select(first_form, -at.sn, n.x * n.y * (1 - n.z)),
                  tb_select(first_form, B * at.cn, tb_fma(n.x * n.x, n.z, n.y * n.y)));
}

/* A turn that takes n to e3, not normalised. */
TB_INLINE tb_quat upright(tb_vec n) { return (tb_quat){1 + n.z, {.x = n.y, .y = -n.x}}; }

/* Moves the unit momentum n on by the time h, where Gh = G h, and returns the body's turn, not normalised. */
TB_INLINE tb_quat tumble(frame f, tb_real Gh, tb_vec *direction) {
  const tb_vec n0 = tb_apply(f.axes, *direction);

  /* n = (A1 cn u, A1 sn u / B, A3 dn u), where u grows at a steady rate. It is brought within K by j half periods. */
  const tb_real B = tb_sqrt(f.eta), A1 = tb_sqrt(tb_fma(f.eta * n0.y, n0.y, n0.x * n0.x));
  const tb_real A3 = tb_sqrt(tb_fma(f.xi * n0.y, n0.y, n0.z * n0.z));
  modulus k;
  find_modulus(&k, tb_min(TB_REAL(1), tb_max(TB_REAL(1e-120), tb_sqrt(f.delta) / (B * A3))));
  const tb_real K = k.quarter_period;

  /* The two forms keep nu <= 1. Either alone would lose digits on nearly symmetric bodies. */
  const tb_mask first_form = f.xi <= f.eta;
  const tb_real nu = tb_select(first_form, f.xi, A1 * A1) / tb_select(first_form, f.eta, A3 * A3);

  const jacobi start = {B * n0.y / A1, n0.x / A1, n0.z / A3};
  const integrals before = integrals_at(start, nu);
  const tb_real rate = B * A3 * (f.I3 - f.I1) / (f.I1 * f.I3), u = tb_fma(rate, Gh, before.u);
  const tb_real j = tb_select(f.delta == 0, 0, tb_round(u / (2 * K)));
  const tb_real within = tb_min(K, tb_max(-K, tb_fma(-2 * j, K, u)));
  const jacobi end = jacobi_at(&k, within);
  const tb_real signed_A1 = tb_select(j == 2 * tb_round(j / 2), A1, -A1);
  const tb_vec n = {signed_A1 * end.cn, signed_A1 * end.sn / B, A3 * end.dn};

  /* The body has turned about m by psi. */
  tb_real third = integrals_at(end, nu).third - before.third;
  if (tb_any(tb_abs(j) > 0))
    third = tb_fma(2 * j, integrals_at((jacobi){.sn = TB_REAL(1), .dn = k.complement}, nu).third, third);
  const tb_real D = third / (3 * B * A3), phases = phase(first_form, end, B, n) - phase(first_form, start, B, n0);
  /* The separatrix has no period. By u = K it is within 1e-120 of the middle axis, and then spins about that. */
  const tb_real moving = tb_select((f.delta == 0) & (tb_abs(u) > K), (within - before.u) / rate, Gh);
  const tb_real spin = moving / tb_select(first_form, f.I1, f.I3) + (Gh - moving) / f.I2;
  const tb_real psi = spin + tb_select(first_form, -D - j * TB_PI, D) + phases;
  const tb_quat r = tb_product(tb_product(tb_conjugate(upright(n0)), tb_exp((tb_vec){.z = psi})), upright(n));

  const tb_mat back = tb_transpose(f.axes);
  *direction = tb_apply(back, n);
  return (tb_quat){r.w, tb_apply(back, r.v)};
}

TB_INLINE tb_real unless_tiny(tb_real x, tb_real I) { return tb_select(tb_abs(I * x) >= 1e-100, x, 0); }

TB_OUTLINE void turn_freely(tb_vec moments, tb_real h, tb_quat *q, tb_vec *w) {
  /* Powers of two bring the moments and the momentum near 1, and round nothing. */
  const tb_vec I = tb_scale(tb_unit_scale(tb_largest(moments)), moments);
  const tb_real scale = tb_unit_scale(tb_largest(tb_times(I, *w)));
  const tb_vec rates = {unless_tiny(scale * w->x, I.x), unless_tiny(scale * w->y, I.y), unless_tiny(scale * w->z, I.z)};
  const tb_vec m = tb_times(I, rates);
  const tb_real length = tb_sqrt(tb_dot(m, m)), G = length / scale;

  /* A sphere, or a spin about a principal axis, keeps its rates. So does one that is not finite, to be found later. */
  const tb_mask tumbles =
      ((I.x != I.y) & (m.x * m.y != 0)) | ((I.y != I.z) & (m.y * m.z != 0)) | ((I.z != I.x) & (m.z * m.x != 0));
  const tb_quat steady = tb_any(tb_not(tumbles)) ? tb_turn(*q, 1, tb_scale(h, *w)) : *q;
  if (!tb_any(tumbles)) {
    *q = steady;
    return;
  }
  tb_vec n = tb_scale(tb_select(tumbles, 1 / length, NAN), m);
  const tb_quat turned = tb_product(*q, tumble(find_frame(I, rates, length), G * h, &n));
  *q = tb_select_quat(tumbles, tb_normalize(turned), steady);
  *w = tb_select_vec(tumbles, (tb_vec){G * n.x / I.x, G * n.y / I.y, G * n.z / I.z}, *w);
}

/* The memory: where the free motion began, the time since, where it has led, and what rounding took from three sums. */
enum {
  FIRST_Q = LAST_LOADS_ROWS,
  FIRST_W = FIRST_Q + 4,
  ELAPSED = FIRST_W + 3,
  LAST_Q,
  LAST_W = LAST_Q + 4,
  LOST_TIME = LAST_W + 3,
  LOST_X,
  LOST_V = LOST_X + 3,
  ROWS = LOST_V + 3
};

/* Like steps round alike, so their errors would add up. Until something else changes q or w, each state is therefore
 * found from the first. */
TB_INLINE void turn_on(tb_vec moments, double h, tb_state *y, double *memory) {
  const tb_quat last = tb_get_quat(memory, LAST_Q);
  const tb_real change =
      tb_abs(y->q.w - last.w) + tb_norm1(tb_sub(y->q.v, last.v)) + tb_norm1(tb_sub(y->w, tb_get_vec(memory, LAST_W)));
  const tb_mask goes_on = change == 0;
  y->q = tb_select_quat(goes_on, tb_get_quat(memory, FIRST_Q), y->q);
  y->w = tb_select_vec(goes_on, tb_get_vec(memory, FIRST_W), y->w);
  tb_real elapsed = tb_select(goes_on, tb_get(memory, ELAPSED), 0),
          lost = tb_select(goes_on, tb_get(memory, LOST_TIME), 0);
  add_compensated(tb_first_lanes(TB_LANES), &elapsed, &lost, TB_REAL(h));
  tb_put_quat(memory, FIRST_Q, y->q);
  tb_put_vec(memory, FIRST_W, y->w);
  tb_put(memory, ELAPSED, elapsed);
  tb_put(memory, LOST_TIME, lost);
  turn_freely(moments, elapsed, &y->q, &y->w);
  tb_put_quat(memory, LAST_Q, y->q);
  tb_put_vec(memory, LAST_W, y->w);
}

TB_INLINE void compensated_kick(tb_context *c, double t, double h, tb_state *y, bool known) {
  TB_SPAN(tb_acceleration, a);
  find_kick(c, t, h, y, known, a);
  EACH (i) {
    add_vector_compensated(c->body[i].live, &y[i].v, tb_memory(c, i), LOST_V, tb_scale(h, a[i].linear));
    if (c->form != TB_FREE) y[i].w = tb_madd(y[i].w, h, a[i].angular);
  }
}

TB_INLINE void step(tb_context *c, double t, double h, tb_state *y) {
  begin_kicks(c, t, h, y);
  compensated_kick(c, t, h / 2, y, true);
  EACH (i) {
    add_vector_compensated(c->body[i].live, &y[i].x, tb_memory(c, i), LOST_X, tb_scale(h, y[i].v));
    turn_on(c->body[i].moments, h, &y[i], tb_memory(c, i));
  }
  compensated_kick(c, end_time(c, t, h), h / 2, y, false);
  keep_last_loads(c, y);
}

TB_KERNEL(exact_free, TB_TURNED, step)

TB_METHOD(exact_free, TB_SYMMETRIC | TB_KEEPS_MOMENTUM | TB_KEEPS_ENERGY,
          .summary = "the exact free motion between half kicks", .order = 2, .free_order = INFINITY, .memory = ROWS);
TB_PLUGIN(TB_INTEGRATOR(exact_free));
