/* The frictional contact problem, apart from any bodies: find the multipliers x for which x and
 *
 *   w = S x + b
 *
 * obey a law in each block of rows. S = H W H^T is Delassus' matrix, which is singular where constraints are redundant.
 * x are forces and w accelerations, or x impulses and w velocities. Each block has been scaled so that its largest
 * entry on the diagonal of S is 1, which gives x and w one unit. Acary and Brogliato, Numerical Methods for Nonsmooth
 * Dynamical Systems, 2008. */
#ifndef BOUNDED_PROBLEM_H
#define BOUNDED_PROBLEM_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
  UNLOADED, /* x = 0 */
  HELD,     /* w = 0 */
  BOUNDED,  /* of a normal row, Signorini's 0 <= x, 0 <= w, x w = 0; of tangent rows, Coulomb's law */
  SLIDING,  /* of tangent rows: x is at its bound, against a given direction */
} law;

/* A limit has a normal row, a joint's friction a tangent row, and a point of contact a normal and then two tangents. */
typedef struct {
  size_t row, normals, tangents;
  law normal, tangential;
  double friction;     /* the bound on the tangential x: for each unit of the normal x, or as it is without one */
  double direction[2]; /* for SLIDING, of unit length */
} block;

typedef struct {
  size_t size, count; /* of rows, and of blocks */
  block *blocks;
  double *delassus; /* row by row */
  double *b;
  double *x; /* a guess, and then the solution */
  double *w;
  double *work;       /* of work_size(size) numbers */
  double scale;       /* the size of the terms that b was summed from, which sets its round-off */
  double error;       /* out: what the laws still lack, as a share of the scale */
  bool indeterminate; /* out of solve_linear: x is not unique, and w depends on the choice */
} problem;

static inline size_t work_size(size_t size) { return 2 * size * size + 18 * size; }

/* The size of a block's tangential part of x or w. */
static inline double tangential_norm(const block *k, const double *values) {
  const double *t = values + k->row + k->normals;
  return k->tangents == 2 ? sqrt(t[0] * t[0] + t[1] * t[1]) : fabs(t[0]);
}

static inline double friction_bound(const block *k, const double *x) {
  return k->normals ? k->friction * x[k->row] : k->friction;
}

/* Two neighbouring numbers of any array, which every processor takes at once. */
typedef double two __attribute__((vector_size(16), aligned(8), may_alias));

static inline two two_at(const double *numbers, size_t n) { return ((const two *)numbers)[n]; }

static inline double dot(const double *a, const double *b, size_t size) {
  two sum = {size % 2 ? a[size - 1] * b[size - 1] : 0};
  for (size_t n = 0; n < size / 2; n++) sum += two_at(a, n) * two_at(b, n);
  return sum[0] + sum[1];
}

/* a += s b */
static inline void add_multiple(double *a, double s, const double *b, size_t size) {
  for (size_t n = 0; n < size / 2; n++) ((two *)a)[n] += s * two_at(b, n);
  if (size % 2) a[size - 1] += s * b[size - 1];
}

static inline double largest(const double *a, size_t size) {
  double most = 0;
  for (size_t i = 0; i < size; i++)
    if (fabs(a[i]) > most) most = fabs(a[i]);
  return most;
}

/* w = S x + b */
static inline void update_w(const problem *p) {
  for (size_t i = 0; i < p->size; i++) p->w[i] = p->b[i] + dot(p->delassus + i * p->size, p->x, p->size);
}

/* linear.c. For a problem without BOUNDED laws. Of the solutions it takes one near the guess. */
void solve_linear(problem *p);

/* complementarity.c. For any problem. False if that many iterations find no solution. */
bool solve_complementarity(problem *p, double tolerance, size_t iterations);

/* complementarity.c. Whether x and w obey the laws already. It doesn't read the matrix, and x counts toward the scale.
 */
bool is_solved(problem *p, double tolerance);

/* ---- matrices.c ---- */

/* Overwrites b with the solution of a x = b, and spoils a. False if a is singular. */
bool solve_by_elimination(double *a, double *b, size_t size);

/* S = L L^T among some of its rows. */
typedef struct {
  size_t count, rank;
  size_t *rows;
  size_t *order;    /* the place among those of each column's pivot. Later columns are zero there */
  double *inverses; /* of each column's entry in that place */
  double *pivots;
  double *columns; /* of L, each of `count` numbers */
} cholesky;

/* One without rows, for a problem of that size. It takes the work up to end_of. */
static inline cholesky cholesky_in(double *work, size_t size) {
  return (cholesky){0, 0, (size_t *)work, (size_t *)work + size, work + 2 * size, work + 3 * size, work + 4 * size};
}

static inline double *end_of(const cholesky *c) { return c->columns + c->rank * c->count; }

/* Cholesky's method with pivoting, which stops where no pivot is above the least. False if that takes more than `most`
 * columns. */
bool factor_semidefinite(const problem *p, cholesky *c, double least_pivot, size_t most);

/* ---- newton.c ---- */

/* The derivative of a function of x and w whose rows each depend on their own block: dF = A dx + B dw. Each row has its
 * entries of A and B for the rows of its block. */
typedef struct {
  double a[3], b[3];
} derivative;

/* S = L L^T, if that is worth having; otherwise with a count of zero. It takes the work up to end_of. */
cholesky find_low_rank(const problem *p, double *work);

/* As update_w, through L if there is one. */
void update_w_by(const problem *p, const cholesky *low_rank);

/* Overwrites f with the solution d of (A + B S) d = f. It uses the work after `low_rank`. False if there is none. */
bool solve_newton(const problem *p, const cholesky *low_rank, const derivative *rows, double *f);

#endif
