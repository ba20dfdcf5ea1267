/* The contact problem once its modes are known, which is linear: w = 0 in the rows that are held, and a sliding point's
 * friction is proportional to its normal force. */
#include <string.h>

#include "problem.h"

/* A row whose pivot is no larger depends on the others. That is an angle of 1e-5, as for the joints' equations. */
static const double LEAST_PIVOT = 1e-10;

static cholesky factor_held(const problem *p) {
  cholesky held = cholesky_in(p->work, p->size);
  for (const block *k = p->blocks; k < p->blocks + p->count; k++) {
    if (k->normals && k->normal == HELD) held.rows[held.count++] = k->row;
    for (size_t t = 0; k->tangential == HELD && t < k->tangents; t++) held.rows[held.count++] = k->row + k->normals + t;
  }
  factor_semidefinite(p, &held, LEAST_PIVOT, held.count);
  return held;
}

/* Gives x the values that its laws fix. Returns whether some friction depends on a normal force that is sought. */
static bool fill_in(const problem *p, double *x) {
  bool coupled = false;
  for (const block *k = p->blocks; k < p->blocks + p->count; k++) {
    if (k->normals && k->normal == UNLOADED) x[k->row] = 0;
    for (size_t t = 0; k->tangential != HELD && t < k->tangents; t++)
      x[k->row + k->normals + t] = k->tangential == SLIDING ? -friction_bound(k, x) * k->direction[t] : 0;
    coupled |= k->normals && k->tangents && k->normal == HELD && k->tangential == SLIDING;
  }
  return coupled;
}

/* Without sliding, w is the same whichever of the redundant rows take up the change of x. */
static void solve_symmetric(const problem *p, const cholesky *held) {
  const size_t m = held->count;
  double *y = end_of(held), *v = y + m;
  for (size_t i = 0; i < m; i++) v[i] = -p->w[held->rows[i]];
  for (size_t k = 0; k < held->rank; k++) {
    y[k] = v[held->order[k]] * held->inverses[k];
    add_multiple(v, -y[k], held->columns + k * m, m);
  }
  memset(v, 0, m * sizeof *v);
  for (size_t k = held->rank; k-- > 0;)
    v[held->order[k]] = (y[k] - dot(held->columns + k * m, v, m)) * held->inverses[k];
  for (size_t i = 0; i < m; i++) p->x[held->rows[i]] += v[i];
}

/* Takes from v its parts along the first `count` vectors of an orthonormal basis. */
static void orthogonalize(double *v, const double *basis, size_t count, size_t size) {
  for (const double *q = basis; q < basis + count * size; q += size) add_multiple(v, -dot(q, v, size), q, size);
}

/* The change of w for a change v of x in the rows that are held, with the friction that follows from it. */
static void respond(const problem *p, const cholesky *held, const double *v, double *x, double *w) {
  memset(x, 0, p->size * sizeof *x);
  memset(w, 0, p->size * sizeof *w);
  for (size_t i = 0; i < held->count; i++) x[held->rows[i]] = v[i];
  for (const block *k = p->blocks; k < p->blocks + p->count; k++)
    for (size_t t = 0; k->normals && k->tangential == SLIDING && t < k->tangents; t++)
      x[k->row + 1 + t] = -friction_bound(k, x) * k->direction[t];
  for (size_t i = 0; i < p->size; i++)
    if (x[i] != 0) add_multiple(w, x[i], p->delassus + i * p->size, p->size);
}

/* Turns the columns of L into an orthonormal basis Q of their span: at full rank, the unit vectors. */
static void orthonormalize(const cholesky *held) {
  const size_t m = held->count;
  for (size_t k = 0; k < held->rank; k++) {
    double *column = held->columns + k * m;
    if (held->rank < m) orthogonalize(column, held->columns, k, m);
    const double inverse = 1 / sqrt(dot(column, column, m));
    for (size_t i = 0; i < m; i++) column[i] = held->rank < m ? column[i] * inverse : i == k;
  }
}

/* Q^T times the rows of w that are held, into every `stride`-th number of `out`. */
static void reduce(const cholesky *held, const double *w, double *v, double *out, size_t stride) {
  const size_t m = held->count;
  for (size_t i = 0; i < m; i++) v[i] = w[held->rows[i]];
  for (size_t k = 0; k < held->rank; k++) out[k * stride] = held->rank < m ? dot(held->columns + k * m, v, m) : v[k];
}

/* With sliding, the motion may depend on how redundant rows share a load. The change of x is then taken from the range
 * of S, as it would be if the points were stiff springs. */
static void solve_sliding(problem *p, const cholesky *held) {
  const size_t m = held->count, rank = held->rank;
  const double *q = held->columns;
  double *reduced = end_of(held), *y = reduced + m * m, *v = y + m, *x = v + m, *w = x + p->size;
  orthonormalize(held);
  for (size_t k = 0; k < rank; k++) {
    respond(p, held, q + k * m, x, w);
    reduce(held, w, v, reduced + k, rank);
  }
  reduce(held, p->w, v, y, 1);
  const bool regular = solve_by_elimination(reduced, y, rank);
  for (size_t k = 0; k < rank; k++)
    for (size_t i = 0; i < m; i++) p->x[held->rows[i]] -= regular ? y[k] * q[k * m + i] : NAN;
  fill_in(p, p->x);
  if (rank == m) return;

  /* Forces that cancel in the rows that are held may still move the bodies, by their friction. If any do, then so do
   * those that are left of numbers with no pattern. */
  for (size_t i = 0; i < m; i++) v[i] = sin((double)((i + 1) * (i + 1)));
  orthogonalize(v, q, rank, m);
  const double size = largest(v, m);
  respond(p, held, v, x, w);
  p->indeterminate = largest(w, p->size) > sqrt(LEAST_PIVOT) * size;
}

void solve_linear(problem *p) {
  const bool coupled = fill_in(p, p->x);
  const cholesky held = factor_held(p);
  p->indeterminate = false;
  update_w(p);
  if (coupled)
    solve_sliding(p, &held);
  else
    solve_symmetric(p, &held);
  update_w(p);
}
