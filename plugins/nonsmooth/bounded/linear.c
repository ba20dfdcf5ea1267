/* The contact problem once its modes are known, which is linear: w = 0 in the rows that are held, and a sliding point's
 * friction is proportional to its normal force. */
#include <stdint.h>
#include <string.h>

#include "problem.h"

/* A row whose pivot is no larger depends on the others. That is an angle of 1e-5, as for the joints' equations. */
static const double LEAST_PIVOT = 1e-10;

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

/* Among the rows that are held, S = L L^T. */
typedef struct {
  size_t count, rank;
  size_t *rows;     /* in the order of pivoting, so the first `rank` are independent */
  double *factor;   /* L: entry (i, k) is at i * count + k */
  double *inverses; /* of its diagonal */
  double *scratch;  /* the rest of the problem's work */
} held_rows;

static held_rows list_held(const problem *p) {
  held_rows held = {.rows = (size_t *)p->work, .factor = p->work + p->size};
  for (const block *k = p->blocks; k < p->blocks + p->count; k++) {
    if (k->normals && k->normal == HELD) held.rows[held.count++] = k->row;
    for (size_t t = 0; k->tangential == HELD && t < k->tangents; t++) held.rows[held.count++] = k->row + k->normals + t;
  }
  held.inverses = held.factor + held.count * held.count;
  held.scratch = held.inverses + held.count;
  return held;
}

/* Cholesky's method with pivoting, which stops at the rank. Higham, Accuracy and Stability of Numerical Algorithms,
 * 10.3. */
static void factor(const problem *p, held_rows *held) {
  const size_t m = held->count;
  double *l = held->factor, *pivots = held->scratch;
  for (size_t i = 0; i < m; i++) pivots[i] = p->delassus[held->rows[i] * (p->size + 1)];
  for (size_t k = 0; k < m; k++) {
    size_t best = k;
    for (size_t i = k + 1; i < m; i++)
      if (pivots[i] > pivots[best]) best = i;
    if (!(pivots[best] > LEAST_PIVOT)) return;
    const size_t row = held->rows[best];
    const double root = sqrt(pivots[best]), inverse = 1 / root;
    held->rows[best] = held->rows[k];
    held->rows[k] = row;
    pivots[best] = pivots[k];
    for (size_t j = 0; j < k; j++) {
      const double kept = l[k * m + j];
      l[k * m + j] = l[best * m + j];
      l[best * m + j] = kept;
    }
    l[k * m + k] = root;
    held->inverses[k] = inverse;
    for (size_t i = k + 1; i < m; i++) {
      l[i * m + k] = (p->delassus[row * p->size + held->rows[i]] - dot(l + i * m, l + k * m, k)) * inverse;
      pivots[i] -= l[i * m + k] * l[i * m + k];
    }
    held->rank++;
  }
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
static void solve_symmetric(const problem *p, const held_rows *held) {
  const size_t m = held->count;
  const double *l = held->factor;
  double *y = held->scratch;
  for (size_t i = 0; i < held->rank; i++) y[i] = (-p->w[held->rows[i]] - dot(l + i * m, y, i)) * held->inverses[i];
  for (size_t i = held->rank; i-- > 0;) {
    y[i] *= held->inverses[i];
    for (size_t j = 0; j < i; j++) y[j] -= l[i * m + j] * y[i];
    p->x[held->rows[i]] += y[i];
  }
}

/* Takes from v its parts along the first `count` vectors of an orthonormal basis. */
static void orthogonalize(double *v, const double *basis, size_t count, size_t size) {
  for (const double *q = basis; q < basis + count * size; q += size) {
    const double along = dot(q, v, size);
    for (size_t i = 0; i < size; i++) v[i] -= along * q[i];
  }
}

/* The change of w for a change v of x in the rows that are held, with the friction that follows from it. */
static void respond(const problem *p, const held_rows *held, const double *v, double *x, double *w) {
  memset(x, 0, p->size * sizeof *x);
  for (size_t i = 0; i < held->count; i++) x[held->rows[i]] = v[i];
  for (const block *k = p->blocks; k < p->blocks + p->count; k++)
    for (size_t t = 0; k->normals && k->tangential == SLIDING && t < k->tangents; t++)
      x[k->row + 1 + t] = -friction_bound(k, x) * k->direction[t];
  for (size_t i = 0; i < p->size; i++) w[i] = dot(p->delassus + i * p->size, x, p->size);
}

/* With sliding, the motion may depend on how redundant rows share a load. The change of x is then taken from the range
 * of S, as it would be if the points were stiff springs. Q is an orthonormal basis of that range. */
static void solve_sliding(problem *p, const held_rows *held) {
  const size_t m = held->count, rank = held->rank;
  double *q = held->scratch, *reduced = q + m * m, *y = reduced + m * m, *v = y + m, *x = v + m, *w = x + p->size;
  for (size_t k = 0; k < rank; k++) {
    double *column = q + k * m;
    for (size_t i = 0; i < m; i++) column[i] = rank == m ? i == k : i < k ? 0 : held->factor[i * m + k];
    if (rank == m) continue;
    orthogonalize(column, q, k, m);
    const double inverse = 1 / sqrt(dot(column, column, m));
    for (size_t i = 0; i < m; i++) column[i] *= inverse;
  }
  for (size_t k = 0; k < rank; k++) {
    respond(p, held, q + k * m, x, w);
    for (size_t i = 0; i < m; i++) v[i] = w[held->rows[i]];
    for (size_t j = 0; j < rank; j++) reduced[j * rank + k] = dot(q + j * m, v, m);
  }
  for (size_t i = 0; i < m; i++) v[i] = -p->w[held->rows[i]];
  for (size_t j = 0; j < rank; j++) y[j] = dot(q + j * m, v, m);
  const bool regular = solve_by_elimination(reduced, y, rank);
  for (size_t k = 0; k < rank; k++)
    for (size_t i = 0; i < m; i++) p->x[held->rows[i]] += regular ? y[k] * q[k * m + i] : NAN;
  fill_in(p, p->x);

  /* Forces that cancel in the rows that are held may still move the bodies, by their friction. */
  for (size_t dependent = rank; dependent < m && !p->indeterminate; dependent++) {
    for (size_t i = 0; i < m; i++) v[i] = i == dependent;
    orthogonalize(v, q, rank, m);
    respond(p, held, v, x, w);
    p->indeterminate = largest(w, p->size) > sqrt(LEAST_PIVOT);
  }
}

void solve_linear(problem *p) {
  held_rows held = list_held(p);
  const bool coupled = fill_in(p, p->x);
  p->indeterminate = false;
  update_w(p);
  factor(p, &held);
  if (coupled)
    solve_sliding(p, &held);
  else
    solve_symmetric(p, &held);
  update_w(p);
}
