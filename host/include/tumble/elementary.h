/* Sines and arctangents on lanes, to round-off. A lane's result never depends on the others: branches only skip work
 * that no lane needs. */
#ifndef TUMBLE_ELEMENTARY_H
#define TUMBLE_ELEMENTARY_H

#include "lanes.h"

/* c[0] + c[1] z + ..., for an odd number of terms. The even and odd halves run side by side, to halve the latency. */
TB_INLINE tb_real tb_polynomial(tb_real z, const double *c, int terms) {
  const tb_real square = z * z;
  tb_real even = TB_REAL(c[terms - 1]), odd = TB_REAL(c[terms - 2]);
  TB_UNROLL for (int k = terms - 3; k >= 2; k -= 2) {
    even = tb_fma(even, square, c[k]);
    odd = tb_fma(odd, square, c[k - 1]);
  }
  return c[0] + tb_fma(even, square, odd * z);
}

typedef struct {
  tb_real cos, sinc; /* cos x and sin x / x */
} tb_circular;

/* Taylor's series in z = x^2. Five terms reach round-off for z up to 2^-7, and eleven for x up to pi / 2. */
static const double tb_cos_series[] = {1,
                                       -1 / 2.,
                                       1 / 24.,
                                       -1 / 720.,
                                       1 / 40320.,
                                       -1 / 3628800.,
                                       1 / 479001600.,
                                       -1 / 87178291200.,
                                       1 / 20922789888000.,
                                       -1 / 6402373705728000.,
                                       1 / 2432902008176640000.};
static const double tb_sinc_series[] = {1,
                                        -1 / 6.,
                                        1 / 120.,
                                        -1 / 5040.,
                                        1 / 362880.,
                                        -1 / 39916800.,
                                        1 / 6227020800.,
                                        -1 / 1307674368000.,
                                        1 / 355687428096000.,
                                        -1 / 121645100408832000.,
                                        1 / 51090942171709440000.};

/* Five terms, in three dependent operations (Estrin's scheme). */
TB_INLINE tb_real tb_short_series(tb_real z, const double *c) {
  return tb_fma(tb_fma(tb_fma(c[4], z, c[3]), z * z, tb_fma(c[2], z, c[1])), z, c[0]);
}

/* For x up to pi, from the half angle. */
TB_INLINE tb_circular tb_within_half_turn(tb_real z) {
  const tb_real cos = tb_polynomial(z / 4, tb_cos_series, 11), sinc = tb_polynomial(z / 4, tb_sinc_series, 11);
  return (tb_circular){tb_fma(-z / 2 * sinc, sinc, 1), sinc * cos};
}

/* Takes whole turns off x first. 2 pi is split in three, so that the products are exact (Cody and Waite, 1980). */
TB_OUTLINE TB_PURE tb_circular tb_beyond_half_turn(tb_real z) {
  const tb_real x = tb_sqrt(z);
  tb_real rest = x;
  for (tb_mask far; tb_any(far = tb_abs(rest) > 3.1416);) {
    const tb_real turns = tb_round(rest * (0.5 / TB_PI));
    const tb_real less = tb_fma(-turns, 0x1.110b46p-24, tb_fma(-turns, 0x1.921fb5p2, rest));
    rest = tb_select(far, tb_fma(-turns, 0x1.1a62633145c07p-52, less), rest);
  }
  const tb_circular near = tb_within_half_turn(rest * rest);
  return (tb_circular){near.cos, near.sinc * rest / x};
}

TB_INLINE tb_circular tb_select_circular(tb_mask where, tb_circular a, tb_circular b) {
  return (tb_circular){tb_select(where, a.cos, b.cos), tb_select(where, a.sinc, b.sinc)};
}

/* cos x and sin x / x, from z = x^2. Small angles need no square root and no division. */
TB_INLINE tb_circular tb_cos_sinc(tb_real z) {
  tb_circular result = {tb_short_series(z, tb_cos_series), tb_short_series(z, tb_sinc_series)};
  if (TB_RARELY(tb_any(z > 0x1p-7))) {
    result = tb_select_circular(z > 0x1p-7, tb_within_half_turn(z), result);
    if (TB_RARELY(tb_any(z > TB_PI * TB_PI)))
      result = tb_select_circular(z > TB_PI * TB_PI, tb_beyond_half_turn(z), result);
  }
  return result;
}

/* atan t / t, from z = t^2 up to 1. Above tan^2(pi / 16), where the series is slow, the angle is halved twice. */
TB_INLINE tb_real tb_atanc(tb_real z) {
  static const double series[] = {1,       -1 / 3.,  1 / 5.,  -1 / 7.,  1 / 9., -1 / 11.,
                                  1 / 13., -1 / 15., 1 / 17., -1 / 19., 1 / 21.};
  const tb_mask large = z > 0.0396;
  if (!tb_any(large)) return tb_polynomial(z, series, 11);
  const tb_real half = 1 + tb_sqrt(1 + z), quarter = half + tb_sqrt(tb_fma(half, half, z));
  const tb_real shrink = tb_select(large, 1 / quarter, 1);
  return tb_select(large, 4 * shrink, 1) * tb_polynomial(z * shrink * shrink, series, 11);
}

/* The angle of the point (x, y), from -pi to pi; zero at the origin. */
TB_INLINE tb_real tb_atan2(tb_real y, tb_real x) {
  const tb_real across = tb_abs(x), up = tb_abs(y), larger = tb_max(across, up);
  const tb_real t = tb_min(up, across) / tb_select(larger == 0, 1, larger);
  const tb_real octant = t * tb_atanc(t * t);
  const tb_real quadrant = tb_select(up > across, TB_PI / 2 - octant, octant);
  const tb_real half = tb_select(x < 0, TB_PI - quadrant, quadrant);
  return tb_select(y < 0, -half, half);
}

#endif
