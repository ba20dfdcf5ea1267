/* Vectors and 3 by 3 matrices of tb_real. */
#ifndef TUMBLE_VECTOR_H
#define TUMBLE_VECTOR_H

#include "lanes.h"

typedef struct {
  tb_real x, y, z;
} tb_vec;

typedef struct {
  tb_vec x, y, z; /* its rows */
} tb_mat;

TB_INLINE tb_vec tb_vec_of(const double a[3]) { return (tb_vec){TB_REAL(a[0]), TB_REAL(a[1]), TB_REAL(a[2])}; }
TB_INLINE tb_vec tb_add(tb_vec a, tb_vec b) { return (tb_vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
TB_INLINE tb_vec tb_sub(tb_vec a, tb_vec b) { return (tb_vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
TB_INLINE tb_vec tb_negate(tb_vec a) { return (tb_vec){-a.x, -a.y, -a.z}; }

/* a / s, with one rounding in each component */
TB_INLINE tb_vec tb_over(tb_vec a, tb_real s) { return (tb_vec){a.x / s, a.y / s, a.z / s}; }

/* Component by component, as a diagonal matrix acts. */
TB_INLINE tb_vec tb_times(tb_vec a, tb_vec b) { return (tb_vec){a.x * b.x, a.y * b.y, a.z * b.z}; }

/* s a. Here and in tb_madd, s may be a plain number. */
TB_INLINE tb_vec tb_scale(tb_real s, tb_vec a) { return (tb_vec){s * a.x, s * a.y, s * a.z}; }
#define tb_scale(s, ...) tb_scale(TB_REAL(s), __VA_ARGS__)

/* a + s b */
TB_INLINE tb_vec tb_madd(tb_vec a, tb_real s, tb_vec b) {
  return (tb_vec){tb_fma(s, b.x, a.x), tb_fma(s, b.y, a.y), tb_fma(s, b.z, a.z)};
}
#define tb_madd(a, s, ...) tb_madd(a, TB_REAL(s), __VA_ARGS__)

/* a + d b, for a diagonal d */
TB_INLINE tb_vec tb_add_times(tb_vec a, tb_vec d, tb_vec b) {
  return (tb_vec){tb_fma(d.x, b.x, a.x), tb_fma(d.y, b.y, a.y), tb_fma(d.z, b.z, a.z)};
}

TB_INLINE tb_real tb_dot(tb_vec a, tb_vec b) { return tb_fma(a.z, b.z, tb_fma(a.y, b.y, a.x * b.x)); }

TB_INLINE tb_vec tb_cross(tb_vec a, tb_vec b) {
  return (tb_vec){tb_fnma(a.z, b.y, a.y * b.z), tb_fnma(a.x, b.z, a.z * b.x), tb_fnma(a.y, b.x, a.x * b.y)};
}

/* sum + a x b */
TB_INLINE tb_vec tb_add_cross(tb_vec sum, tb_vec a, tb_vec b) {
  return (tb_vec){tb_fma(a.y, b.z, tb_fnma(a.z, b.y, sum.x)), tb_fma(a.z, b.x, tb_fnma(a.x, b.z, sum.y)),
                  tb_fma(a.x, b.y, tb_fnma(a.y, b.x, sum.z))};
}

/* The sum and the largest of the components' magnitudes. */
TB_INLINE tb_real tb_norm1(tb_vec a) { return tb_abs(a.x) + tb_abs(a.y) + tb_abs(a.z); }
TB_INLINE tb_real tb_largest(tb_vec a) { return tb_max(tb_max(tb_abs(a.x), tb_abs(a.y)), tb_abs(a.z)); }

TB_INLINE tb_vec tb_select_vec(tb_mask where, tb_vec a, tb_vec b) {
  return (tb_vec){tb_select(where, a.x, b.x), tb_select(where, a.y, b.y), tb_select(where, a.z, b.z)};
}

TB_INLINE tb_mat tb_mat_of(const double m[3][3]) { return (tb_mat){tb_vec_of(m[0]), tb_vec_of(m[1]), tb_vec_of(m[2])}; }

TB_INLINE tb_mat tb_diagonal(tb_vec d) { return (tb_mat){{.x = d.x}, {.y = d.y}, {.z = d.z}}; }

TB_INLINE tb_mat tb_transpose(tb_mat m) {
  return (tb_mat){{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

/* m a */
TB_INLINE tb_vec tb_apply(tb_mat m, tb_vec a) { return (tb_vec){tb_dot(m.x, a), tb_dot(m.y, a), tb_dot(m.z, a)}; }

/* a b */
TB_INLINE tb_mat tb_compose(tb_mat a, tb_mat b) {
  const tb_mat columns = tb_transpose(b);
  return (tb_mat){tb_apply(columns, a.x), tb_apply(columns, a.y), tb_apply(columns, a.z)};
}

TB_INLINE tb_mat tb_scale_mat(tb_real s, tb_mat m) {
  return (tb_mat){tb_scale(s, m.x), tb_scale(s, m.y), tb_scale(s, m.z)};
}

/* a + s b */
TB_INLINE tb_mat tb_madd_mat(tb_mat a, tb_real s, tb_mat b) {
  return (tb_mat){tb_madd(a.x, s, b.x), tb_madd(a.y, s, b.y), tb_madd(a.z, s, b.z)};
}
#define tb_madd_mat(a, s, ...) tb_madd_mat(a, TB_REAL(s), __VA_ARGS__)

TB_INLINE tb_real tb_largest_entry(tb_mat m) {
  return tb_max(tb_max(tb_largest(m.x), tb_largest(m.y)), tb_largest(m.z));
}

TB_INLINE tb_real tb_determinant(tb_mat m) { return tb_dot(m.x, tb_cross(m.y, m.z)); }

/* The x with m x = b, by Cramer's rule. */
TB_INLINE tb_vec tb_solve(tb_mat m, tb_vec b) {
  const tb_vec yz = tb_cross(m.y, m.z), zx = tb_cross(m.z, m.x), xy = tb_cross(m.x, m.y);
  return tb_scale(1 / tb_dot(m.x, yz), tb_madd(tb_madd(tb_scale(b.x, yz), b.y, zx), b.z, xy));
}

TB_INLINE tb_vec tb_get_vec(const double *at, size_t row) {
  return (tb_vec){tb_get(at, row), tb_get(at, row + 1), tb_get(at, row + 2)};
}

TB_INLINE void tb_put_vec(double *at, size_t row, tb_vec a) {
  tb_put(at, row, a.x);
  tb_put(at, row + 1, a.y);
  tb_put(at, row + 2, a.z);
}

TB_INLINE tb_mat tb_get_mat(const double *at, size_t row) {
  return (tb_mat){tb_get_vec(at, row), tb_get_vec(at, row + 3), tb_get_vec(at, row + 6)};
}

TB_INLINE void tb_put_mat(double *at, size_t row, tb_mat m) {
  tb_put_vec(at, row, m.x);
  tb_put_vec(at, row + 3, m.y);
  tb_put_vec(at, row + 6, m.z);
}

#if TB_LANES == 1
TB_INLINE void tb_store(double out[3], tb_vec a) {
  out[0] = a.x;
  out[1] = a.y;
  out[2] = a.z;
}
TB_INLINE void tb_store_mat(double out[3][3], tb_mat m) {
  tb_store(out[0], m.x);
  tb_store(out[1], m.y);
  tb_store(out[2], m.z);
}

TB_INLINE bool tb_same(tb_vec a, tb_vec b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

/* Of a symmetric matrix. */
TB_INLINE bool tb_is_diagonal(tb_mat m) { return m.x.y == 0 && m.y.z == 0 && m.z.x == 0; }

/* The length, at any scale. */
TB_INLINE double tb_norm(tb_vec a) { return hypot(hypot(a.x, a.y), a.z); }
#endif

#endif
