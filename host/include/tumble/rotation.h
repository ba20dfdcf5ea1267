/* Quaternions (Hamilton's, body to world) and rotation matrices of tb_real. */
#ifndef TUMBLE_ROTATION_H
#define TUMBLE_ROTATION_H

#include "elementary.h"
#include "vector.h"

typedef struct {
  tb_real w;
  tb_vec v;
} tb_quat;

TB_INLINE tb_quat tb_quat_of(const double q[4]) { return (tb_quat){TB_REAL(q[0]), tb_vec_of(q + 1)}; }
TB_INLINE tb_quat tb_conjugate(tb_quat q) { return (tb_quat){q.w, tb_negate(q.v)}; }
TB_INLINE tb_quat tb_scale_quat(tb_real s, tb_quat q) { return (tb_quat){s * q.w, tb_scale(s, q.v)}; }
TB_INLINE tb_real tb_dot_quat(tb_quat a, tb_quat b) { return tb_fma(a.w, b.w, tb_dot(a.v, b.v)); }

/* a + s b */
TB_INLINE tb_quat tb_madd_quat(tb_quat a, tb_real s, tb_quat b) {
  return (tb_quat){tb_fma(s, b.w, a.w), tb_madd(a.v, s, b.v)};
}
#define tb_madd_quat(a, s, ...) tb_madd_quat(a, TB_REAL(s), __VA_ARGS__)

TB_INLINE tb_quat tb_select_quat(tb_mask where, tb_quat a, tb_quat b) {
  return (tb_quat){tb_select(where, a.w, b.w), tb_select_vec(where, a.v, b.v)};
}

/* q (0, a) */
TB_INLINE tb_quat tb_times_vector(tb_quat q, tb_vec a) {
  const tb_real w = tb_fnma(q.v.z, a.z, tb_fnma(q.v.y, a.y, tb_fnma(q.v.x, a.x, 0)));
  return (tb_quat){w, tb_add_cross(tb_scale(q.w, a), q.v, a)};
}

/* a b. The term in b.w comes last: for a small turn it is the large one, so the sum is rounded once at full size. */
TB_INLINE tb_quat tb_product(tb_quat a, tb_quat b) { return tb_madd_quat(tb_times_vector(a, b.v), b.w, a); }

/* q a q*, and q* a q, for a unit q. */
TB_INLINE tb_vec tb_rotate(tb_quat q, tb_vec a) {
  const tb_vec t = tb_cross(q.v, tb_add(a, a));
  return tb_add_cross(tb_madd(a, q.w, t), q.v, t);
}
TB_INLINE tb_vec tb_unrotate(tb_quat q, tb_vec a) { return tb_rotate((tb_quat){-q.w, q.v}, a); }

/* N(q) = q / |q|. After a good step |q| is so near 1 that three terms of a series replace the root and the division. */
TB_INLINE tb_quat tb_normalize(tb_quat q) {
  const tb_real d = tb_fma(q.w, q.w, tb_fma(q.v.x, q.v.x, -1)) + tb_fma(q.v.y, q.v.y, q.v.z * q.v.z);
  const tb_quat near = tb_madd_quat(q, d * tb_fma(d, 0.375, -0.5), q);
  const tb_mask far = tb_abs(d) > 0x1p-19;
  if (!TB_RARELY(tb_any(far))) return near;
  return tb_select_quat(far, tb_scale_quat(1 / tb_sqrt(tb_dot_quat(q, q)), q), near);
}

/* The same for the q of a stage, whose length is off by the square of the step. */
TB_INLINE tb_quat tb_normalize_stage(tb_quat q) {
  const tb_real d = tb_fma(q.w, q.w, tb_fma(q.v.x, q.v.x, -1)) + tb_fma(q.v.y, q.v.y, q.v.z * q.v.z), d2 = d * d;
  const tb_real higher = tb_fma(tb_fma(d, 231 / 1024., -63 / 256.), d2, tb_fma(d, 35 / 128., -5 / 16.));
  const tb_quat near = tb_madd_quat(q, tb_fma(higher, d * d2, d * tb_fma(d, 0.375, -0.5)), q);
  const tb_mask far = tb_abs(d) > 0x1p-8;
  if (!TB_RARELY(tb_any(far))) return near;
  return tb_select_quat(far, tb_scale_quat(1 / tb_sqrt(tb_dot_quat(q, q)), q), near);
}

/* E(2 a): the unit quaternion (cos |a|, a sinc |a|). */
TB_INLINE tb_quat tb_exp_half(tb_vec a) {
  const tb_circular half = tb_cos_sinc(tb_dot(a, a));
  return (tb_quat){half.cos, tb_scale(half.sinc, a)};
}

/* E(a): the turn by |a| about a, to round-off at every angle. */
TB_INLINE tb_quat tb_exp(tb_vec a) { return tb_exp_half(tb_scale(0.5, a)); }

/* q E(h w), for a unit q. The factor is one step of Newton's iteration for 1 / |q|, which keeps rounding errors in
 * the length from adding up. It is taken from the old q, so that the product need not wait for it. */
TB_INLINE tb_quat tb_turn(tb_quat q, double h, tb_vec w) {
  return tb_scale_quat(tb_fma(-0.5, tb_dot_quat(q, q), 1.5), tb_product(q, tb_exp_half(tb_scale(h / 2, w))));
}

/* The rate of theta in q E(theta), for a body whose rates are w: dexp^-1, in closed form. With x = |theta| / 2, the
 * last term's factor is (1 - x cot x) / (2 x)^2, whose series has Bernoulli's numbers. */
TB_INLINE tb_vec tb_dexp_inverse(tb_vec theta, tb_vec w) {
  static const double series[] = {1 / 12., 1 / 720., 1 / 30240., 1 / 1209600., 1 / 47900160.};
  const tb_real z = tb_dot(theta, theta);
  tb_real factor = tb_short_series(z, series);
  if (TB_RARELY(tb_any(z > 0x1p-5))) {
    const tb_circular half = tb_cos_sinc(z / 4);
    factor = tb_select(z > 0x1p-5, (half.sinc - half.cos) / (z * half.sinc), factor);
  }
  const tb_vec once = tb_cross(theta, w);
  return tb_madd(tb_madd(w, 0.5, once), factor, tb_cross(theta, once));
}

/* R [w], whose rows are those of R crossed with w. */
TB_INLINE tb_mat tb_times_cross(tb_mat r, tb_vec w) {
  return (tb_mat){tb_cross(r.x, w), tb_cross(r.y, w), tb_cross(r.z, w)};
}

/* The rotation matrix of a unit q. */
TB_INLINE tb_mat tb_matrix(tb_quat q) {
  const tb_vec v = q.v, twice = tb_add(v, v), square = tb_times(v, twice), w = tb_scale(q.w, twice);
  return (tb_mat){{1 - (square.y + square.z), tb_fma(v.x, twice.y, -w.z), tb_fma(v.x, twice.z, w.y)},
                  {tb_fma(v.x, twice.y, w.z), 1 - (square.x + square.z), tb_fma(v.y, twice.z, -w.x)},
                  {tb_fma(v.x, twice.z, -w.y), tb_fma(v.y, twice.z, w.x), 1 - (square.x + square.y)}};
}

/* A symmetric 4 by 4 matrix, by rows. */
typedef struct {
  tb_quat w, x, y, z;
} tb_symmetric4;

TB_INLINE tb_real tb_trace4(tb_symmetric4 b) { return (b.w.w + b.x.v.x) + (b.y.v.y + b.z.v.z); }

TB_INLINE tb_quat tb_apply4(tb_symmetric4 b, tb_quat q) {
  return (tb_quat){tb_dot_quat(b.w, q), {tb_dot_quat(b.x, q), tb_dot_quat(b.y, q), tb_dot_quat(b.z, q)}};
}

/* s b b */
TB_INLINE tb_symmetric4 tb_square4(tb_real s, tb_symmetric4 b) {
  const tb_quat w = tb_scale_quat(s, tb_apply4(b, b.w)), x = tb_scale_quat(s, tb_apply4(b, b.x));
  const tb_quat y = tb_scale_quat(s, tb_apply4(b, b.y)), z = tb_scale_quat(s, tb_apply4(b, b.z));
  return (tb_symmetric4){w, {w.v.x, x.v}, {w.v.y, {x.v.y, y.v.y, y.v.z}}, {w.v.z, {x.v.z, y.v.z, z.v.z}}};
}

/* A quaternion, of a length between 1e-3 and 1e3, for the rotation nearest to a matrix that is not zero, however
 * deformed.
 *
 * For a rotation the matrix b below is 4 q q^T, and for any matrix its dominant eigenvector is the nearest rotation
 * (Bar-Itzhack, J. Guid. Control Dyn. 23, 2000). Each squaring squares the share of the other eigenvectors, and so does
 * the last product of b with its largest row. Powers of two keep the numbers in range, so nothing is divided. */
TB_OUTLINE TB_PURE tb_quat tb_toward_nearest(tb_mat m) {
  tb_real squares = tb_dot(m.x, m.x) + tb_dot(m.y, m.y) + tb_dot(m.z, m.z);
  const tb_mask extreme = (squares < 0x1p-100) | (squares > 0x1p100);
  if (TB_RARELY(tb_any(extreme))) {
    m = tb_scale_mat(tb_select(extreme, tb_unit_scale(tb_largest_entry(m)), 1), m);
    squares = tb_dot(m.x, m.x) + tb_dot(m.y, m.y) + tb_dot(m.z, m.z);
  }
  const tb_real one = tb_sqrt(squares * (1 / 3.));
  const tb_real wx = m.z.y - m.y.z, wy = m.x.z - m.z.x, wz = m.y.x - m.x.y;
  const tb_real xy = m.x.y + m.y.x, xz = m.x.z + m.z.x, yz = m.y.z + m.z.y;
  tb_symmetric4 b = {{one + (m.x.x + (m.y.y + m.z.z)), {wx, wy, wz}},
                     {wx, {one + (m.x.x - (m.y.y + m.z.z)), xy, xz}},
                     {wy, {xy, one - (m.x.x - (m.y.y - m.z.z)), yz}},
                     {wz, {xz, yz, one - (m.x.x + (m.y.y - m.z.z))}}};
  tb_real scale = tb_unit_scale(4 * squares);
  tb_quat q = b.w;
  tb_mask active = tb_first_lanes(TB_LANES);
  for (int round = 0; round < 64 && tb_any(active); round++) {
    b = tb_square4(scale, b);
    const tb_real wx_entry = tb_max(b.w.w, b.x.v.x), yz_entry = tb_max(b.y.v.y, b.z.v.z), trace = tb_trace4(b);
    const tb_quat row = tb_select_quat(wx_entry >= yz_entry, tb_select_quat(b.w.w >= b.x.v.x, b.w, b.x),
                                       tb_select_quat(b.y.v.y >= b.z.v.z, b.y, b.z));
    q = tb_select_quat(active, tb_apply4(b, row), q);
    /* row.row over the row's diagonal entry is at most the largest eigenvalue, and the trace is the sum of all four. */
    active &= tb_dot_quat(row, row) < (1 - 5e-9) * trace * tb_max(wx_entry, yz_entry);
    scale = tb_unit_scale(trace * trace);
  }
  return q;
}

/* The same as a unit quaternion, with w >= 0. */
TB_INLINE tb_quat tb_nearest(tb_mat m) {
  const tb_quat q = tb_toward_nearest(m);
  return tb_scale_quat(tb_select(q.w < 0, -1, 1) / tb_sqrt(tb_dot_quat(q, q)), q);
}

/* q* a q, for a q of any length. This needs no root. */
TB_INLINE tb_vec tb_unrotate_by_any(tb_quat q, tb_vec a) {
  const tb_vec t = tb_cross(q.v, a);
  return tb_madd(a, 2 / tb_dot_quat(q, q), tb_add_cross(tb_scale(-q.w, t), q.v, t));
}

/* Q^T a, for the rotation Q nearest to m.
 *
 * With the strain e = m m^T - 1, the polar decomposition gives Q^T = m^T (1 + e)^(-1/2). Where e is small, each lane
 * takes as many terms of the binomial series as it needs for the last bit. */
TB_INLINE tb_vec tb_unrotate_by_nearest(tb_mat m, tb_vec a) {
  const tb_real xy = tb_dot(m.x, m.y), xz = tb_dot(m.x, m.z), yz = tb_dot(m.y, m.z);
  const tb_mat e = {{tb_dot(m.x, m.x) - 1, xy, xz}, {xy, tb_dot(m.y, m.y) - 1, yz}, {xz, yz, tb_dot(m.z, m.z) - 1}};
  const tb_vec diagonal = {e.x.x, e.y.y, e.z.z}, others = {xy, xz, yz};
  const tb_real square = tb_fma(2, tb_dot(others, others), tb_dot(diagonal, diagonal)); /* of e's norm */
  const tb_mask near = (square < 0x1p-8) & (tb_determinant(m) > 0);

  const tb_vec once = tb_apply(e, a);
  tb_vec power = tb_apply(e, once), more = tb_madd(tb_scale(-0.5, once), 0.375, power);
  tb_real left_out = square * square * square;
  double factor = 0.375;
  for (int k = 3; tb_any(near & (left_out > 0x1p-104)); k++, left_out *= square) {
    power = tb_apply(e, power);
    factor *= (0.5 - k) / k;
    more = tb_madd(more, tb_select(left_out > 0x1p-104, factor, 0), power);
  }
  const tb_vec turned = tb_apply(tb_transpose(m), tb_add(a, more));
  if (!TB_RARELY(tb_any(tb_not(near)))) return turned;
  return tb_select_vec(near, turned, tb_unrotate_by_any(tb_toward_nearest(m), a));
}

TB_INLINE tb_quat tb_get_quat(const double *at, size_t row) {
  return (tb_quat){tb_get(at, row), tb_get_vec(at, row + 1)};
}
TB_INLINE void tb_put_quat(double *at, size_t row, tb_quat q) {
  tb_put(at, row, q.w);
  tb_put_vec(at, row + 1, q.v);
}

#if TB_LANES == 1
TB_INLINE void tb_store_quat(double out[4], tb_quat q) {
  out[0] = q.w;
  tb_store(out + 1, q.v);
}

/* N(q) at any scale, for a q that is not zero. One that has unit length to round-off keeps its bits. */
TB_INLINE tb_quat tb_unit(tb_quat q) {
  if (fabs(tb_dot_quat(q, q) - 1) < 5e-16) return q;
  const double largest = fmax(fabs(q.w), tb_largest(q.v));
  return tb_normalize((tb_quat){q.w / largest, {q.v.x / largest, q.v.y / largest, q.v.z / largest}});
}
#endif

#endif
