/* The linear system of a Newton step, (A + B S) d = f, where A and B have only blocks on their diagonals.
 *
 * The points on one body move in at most six ways, however many they are, as under the flat sole of a mesh. Then
 * S = L L^T with few columns, and with y = L^T d the system shrinks to their number (Woodbury's identity):
 *
 *   (1 + L^T A^-1 B L) y = L^T A^-1 f,    d = A^-1 f - A^-1 B L y. */
#include <string.h>

#include "problem.h"

/* What is left of S beyond this pivot is round-off. */
static const double LEAST_PIVOT = 1e-14;

/* Woodbury's way is the cheaper where S has this many rows for each column of L. */
enum { ROWS_PER_COLUMN = 4 };

cholesky find_low_rank(const problem *p, double *work) {
  cholesky c = cholesky_in(work, p->size);
  for (; c.count < p->size; c.count++) c.rows[c.count] = c.count;
  if (!factor_semidefinite(p, &c, LEAST_PIVOT, p->size / ROWS_PER_COLUMN)) c.count = 0;
  return c;
}

void update_w_by(const problem *p, const cholesky *low_rank) {
  const size_t n = p->size;
  if (!low_rank->count) {
    update_w(p);
    return;
  }
  memcpy(p->w, p->b, n * sizeof *p->w);
  for (const double *column = low_rank->columns; column < end_of(low_rank); column += n)
    add_multiple(p->w, dot(column, p->x, n), column, n);
}

static bool solve_whole(const problem *p, const derivative *rows, double *f, double *matrix) {
  const size_t n = p->size;
  memset(matrix, 0, n * n * sizeof *matrix);
  for (const block *k = p->blocks; k < p->blocks + p->count; k++) {
    const size_t count = k->normals + k->tangents;
    for (size_t i = k->row; i < k->row + count; i++) {
      for (size_t j = 0; j < count; j++) {
        if (rows[i].b[j] != 0) add_multiple(matrix + i * n, rows[i].b[j], p->delassus + (k->row + j) * n, n);
        matrix[i * n + k->row + j] += rows[i].a[j];
      }
    }
  }
  return solve_by_elimination(matrix, f, n);
}

/* v = A^-1 v in one block. A normal row depends on no tangent. */
static void divide(const derivative *rows, size_t count, double *v) {
  v[0] /= rows[0].a[0];
  if (count == 1) return;
  const double *first = rows[1].a, *second = rows[2].a, u[2] = {v[1] - first[0] * v[0], v[2] - second[0] * v[0]};
  const double determinant = first[1] * second[2] - first[2] * second[1];
  v[1] = (second[2] * u[0] - first[2] * u[1]) / determinant;
  v[2] = (first[1] * u[1] - second[1] * u[0]) / determinant;
}

static bool solve_reduced(const problem *p, const cholesky *c, const derivative *rows, double *f) {
  const size_t n = p->size, rank = c->rank;
  double *weighted = end_of(c), *matrix = weighted + rank * n, *y = matrix + rank * rank; /* A^-1 B L comes first */
  for (const block *k = p->blocks; k < p->blocks + p->count; k++) {
    const size_t count = k->normals + k->tangents;
    divide(rows + k->row, count, f + k->row);
    for (size_t at = k->row; at < rank * n; at += n) {
      for (size_t i = 0; i < count; i++) weighted[at + i] = dot(rows[k->row + i].b, c->columns + at, count);
      divide(rows + k->row, count, weighted + at);
    }
  }
  for (size_t i = 0; i < rank; i++) {
    y[i] = dot(c->columns + i * n, f, n);
    for (size_t j = 0; j < rank; j++) matrix[i * rank + j] = (i == j) + dot(c->columns + i * n, weighted + j * n, n);
  }
  if (!solve_by_elimination(matrix, y, rank)) return false;
  for (size_t j = 0; j < rank; j++) add_multiple(f, -y[j], weighted + j * n, n);
  return true;
}

bool solve_newton(const problem *p, const cholesky *low_rank, const derivative *rows, double *f) {
  return low_rank->count ? solve_reduced(p, low_rank, rows, f) : solve_whole(p, rows, f, end_of(low_rank));
}
