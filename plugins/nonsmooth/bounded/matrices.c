/* Two dense factorizations. Both pass over zeros, of which a row of bodies that touch their neighbours has many. */
#include <string.h>

#include "problem.h"

bool solve_by_elimination(double *a, double *b, size_t size) {
  for (size_t k = 0; k < size; k++) {
    size_t best = k;
    for (size_t i = k + 1; i < size; i++)
      if (fabs(a[i * size + k]) > fabs(a[best * size + k])) best = i;
    if (!(fabs(a[best * size + k]) > 0)) return false;
    for (size_t j = k; best != k && j <= size; j++) {
      double *upper = j < size ? &a[k * size + j] : &b[k], *lower = j < size ? &a[best * size + j] : &b[best];
      const double kept = *upper;
      *upper = *lower;
      *lower = kept;
    }
    const double inverse = 1 / a[k * size + k];
    a[k * size + k] = inverse;
    for (size_t i = k + 1; i < size; i++) {
      const double factor = a[i * size + k] * inverse;
      if (factor == 0) continue;
      add_multiple(a + i * size + k + 1, -factor, a + k * size + k + 1, size - k - 1);
      b[i] -= factor * b[k];
    }
  }
  for (size_t k = size; k-- > 0;) b[k] = (b[k] - dot(a + k * size + k + 1, b + k + 1, size - k - 1)) * a[k * size + k];
  return true;
}

/* Higham, Accuracy and Stability of Numerical Algorithms, 10.3. A row that has been taken gets the pivot -INFINITY. */
bool factor_semidefinite(const problem *p, cholesky *c, double least_pivot, size_t most) {
  const size_t m = c->count;
  for (size_t i = 0; i < m; i++) c->pivots[i] = p->delassus[c->rows[i] * (p->size + 1)];
  for (c->rank = 0; c->rank < m; c->rank++) {
    size_t best = 0;
    for (size_t i = 1; i < m; i++)
      if (c->pivots[i] > c->pivots[best]) best = i;
    if (!(c->pivots[best] > least_pivot)) break;
    if (c->rank == most) return false;

    double *column = c->columns + c->rank * m;
    const double *entries = p->delassus + c->rows[best] * p->size, inverse = 1 / sqrt(c->pivots[best]);
    for (size_t i = 0; i < m; i++) column[i] = entries[c->rows[i]];
    for (const double *earlier = c->columns; earlier < column; earlier += m)
      if (earlier[best] != 0) add_multiple(column, -earlier[best], earlier, m);
    for (size_t i = 0; i < m; i++) {
      column[i] = c->pivots[i] > -INFINITY ? column[i] * inverse : 0;
      c->pivots[i] -= column[i] * column[i];
    }
    c->pivots[best] = -INFINITY;
    c->order[c->rank] = best;
    c->inverses[c->rank] = inverse;
  }
  return true;
}
