/* Gaussian elimination with partial pivoting, on a small matrix in each lane. Zeros in all lanes are skipped. */
#ifndef LANE_LU_H
#define LANE_LU_H

#include <tumble/method.h>

TB_INLINE void swap_where(tb_mask lanes, tb_real *a, tb_real *b) {
  const tb_real was = *a;
  *a = tb_select(lanes, *b, was);
  *b = tb_select(lanes, was, *b);
}

/* Overwrites the n by n matrix a, row after row, with its factors. Row k was swapped with row pivots[k]. */
TB_OUTLINE void factor_lanes(size_t n, tb_real *a, tb_real *pivots) {
  for (size_t k = 0; k < n; k++) {
    tb_real *const top = a + k * n, largest = tb_abs(top[k]), pivot = TB_REAL((double)k);
    for (size_t r = k + 1; r < n; r++) {
      const tb_mask larger = tb_abs(a[r * n + k]) > largest;
      largest = tb_select(larger, tb_abs(a[r * n + k]), largest);
      pivot = tb_select(larger, (double)r, pivot);
    }
    pivots[k] = pivot;
    for (size_t r = k + 1; r < n && tb_any(pivot >= (double)r); r++)
      if (tb_any(pivot == (double)r))
        for (size_t j = 0; j < n; j++) swap_where(pivot == (double)r, &top[j], &a[r * n + j]);

    top[k] = 1 / top[k];
    for (tb_real *row = top + n; row < a + n * n; row += n) {
      if (!tb_any(row[k] != 0)) continue;
      const tb_real multiple = row[k] *= top[k];
      for (size_t j = k + 1; j < n; j++) row[j] = tb_fnma(multiple, top[j], row[j]);
    }
  }
}

/* Overwrites b with the solution. */
TB_OUTLINE void solve_lanes(size_t n, const tb_real *a, const tb_real *pivots, tb_real *b) {
  for (size_t k = 0; k < n; k++)
    for (size_t r = k + 1; r < n && tb_any(pivots[k] >= (double)r); r++)
      swap_where(pivots[k] == (double)r, &b[k], &b[r]);
  for (size_t k = 0; k < n; k++) {
    const tb_real known = b[k];
    if (tb_any(known != 0))
      for (size_t r = k + 1; r < n; r++) b[r] = tb_fnma(a[r * n + k], known, b[r]);
  }
  for (size_t k = n; k-- > 0;) {
    const tb_real known = b[k] *= a[k * n + k];
    if (tb_any(known != 0))
      for (size_t r = 0; r < k; r++) b[r] = tb_fnma(a[r * n + k], known, b[r]);
  }
}

#endif
