/* The contact problem with its inequalities. Alart and Curnier (CMAME 92, 1991) write each law as an equation,
 *
 *   F = x - P(x - r w) = 0,
 *
 * where P projects on the forces that the law allows: a half line, or a disc whose radius is the friction's bound.
 * Newton's method solves that in a few steps, if S is regular and the guess is good. To make both so, it is given a
 * sequence of proximal problems, with S x + b + rho (x - c) for w, each centred on the solution c of the last. A large
 * rho makes one easy, and a small one makes it nearly the real one. Rockafellar, SIAM J. Control Optim. 14, 1976. */
#include <float.h>
#include <string.h>
#include <tumble/lanes.h>

#include "problem.h"

static const double FIRST_RHO = 1e-10, LEAST_RHO = 1e-13, SAFE_RHO = 1e-2;

/* A solution whose forces are this many times the loads is one of round-off: the true problem has none. */
static const double JAMMED = 1e9;

/* Where iterating no longer helps, this many times the tolerance will do. */
static const double LEEWAY = 1e4;

/* Iterating no longer helps where this many iterations don't halve the residual. */
enum { PATIENCE = 6 };

enum { NEWTON_STEPS = 12, HALVINGS = 8 };

typedef struct {
  const problem *p;
  double rho, r; /* r = 1 / (1 + rho) */
  const double *centre;
  double *f;        /* F */
  derivative *rows; /* its derivative; NULL while that isn't wanted */
} proximal;

/* Adds to a row of the derivative that of own x[i] + other r w[i], for the row i of its block. */
static inline void add_derivative(const proximal *at, size_t row, size_t i, double own, double other) {
  if (!at->rows) return;
  at->rows[row].a[i] += own + other * at->r * at->rho;
  at->rows[row].b[i] += other * at->r;
}

/* r w[i] of the proximal problem. */
static inline double scaled_w(const proximal *at, size_t i) {
  return at->r * (at->p->w[i] + at->rho * (at->p->x[i] - at->centre[i]));
}

/* Returns the normal force that P gives. */
TB_INLINE double normal_equation(const proximal *at, const block *k) {
  const double x = at->p->x[k->row], w = scaled_w(at, k->row);
  const bool closed = k->normal == HELD || (k->normal == BOUNDED && x - w > 0);
  at->f[k->row] = closed ? w : x;
  add_derivative(at, k->row, 0, !closed, closed);
  return closed ? x - w : 0;
}

/* A joint's friction, whose P clamps to an interval. */
TB_INLINE void interval_equation(const proximal *at, const block *k) {
  const double x = at->p->x[k->row], w = scaled_w(at, k->row), z = k->tangential == SLIDING ? -k->direction[0] : x - w;
  const bool stuck = k->tangential == HELD || (k->tangential == BOUNDED && fabs(z) < k->friction);
  at->f[k->row] = stuck ? w : x - (k->tangential == UNLOADED ? 0 : copysign(k->friction, z));
  add_derivative(at, k->row, 0, !stuck, stuck);
}

TB_INLINE void tangential_equations(const proximal *at, const block *k, double normal_force) {
  const size_t first = k->row + 1;
  const double *x = at->p->x + first;
  const double radius = k->tangential == UNLOADED ? 0 : k->friction * normal_force;
  double w[2] = {0}, z[2] = {0};
  for (size_t t = 0; t < 2; t++) {
    w[t] = scaled_w(at, first + t);
    z[t] = k->tangential == SLIDING ? -k->direction[t] : x[t] - w[t];
  }
  const double length = sqrt(z[0] * z[0] + z[1] * z[1]);
  const bool stuck = k->tangential == HELD || (k->tangential == BOUNDED && length < radius);
  for (size_t t = 0; t < 2; t++) {
    const size_t row = first + t;
    at->f[row] = stuck ? w[t] : x[t];
    add_derivative(at, row, 1 + t, !stuck, stuck);
    if (stuck || radius == 0) continue;
    /* On the rim, P = radius z / |z|. */
    const double unit = z[t] / length;
    at->f[row] -= radius * unit;
    if (!at->rows) continue;
    add_derivative(at, row, 0, -k->friction * unit, k->friction * unit);
    for (size_t s = 0; k->tangential == BOUNDED && s < 2; s++) {
      const double turning = radius / length * ((s == t) - unit * z[s] / length);
      add_derivative(at, row, 1 + s, -turning, turning);
    }
  }
}

/* It is compiled twice: with the derivative, and without. */
TB_INLINE double evaluate(const proximal *at) {
  const problem *p = at->p;
  if (at->rows) memset(at->rows, 0, p->size * sizeof *at->rows);
  for (const block *k = p->blocks; k < p->blocks + p->count; k++) {
    if (!k->normals) {
      interval_equation(at, k);
      continue;
    }
    const double normal_force = normal_equation(at, k);
    if (k->tangents) tangential_equations(at, k, normal_force);
  }
  return sqrt(dot(at->f, at->f, p->size));
}

/* |F| at the problem's x and w. The second also writes the derivative. */
static double residual(const proximal *at) { return evaluate(&(proximal){at->p, at->rho, at->r, at->centre, at->f}); }
static double linearize(const proximal *at) { return evaluate(at); }

/* Newton's method with halved steps, until |F| <= goal. `work` has room for two vectors and a derivative. */
static bool solve_proximal(const proximal *at, const cholesky *low_rank, double goal, double *work) {
  const problem *p = at->p;
  const size_t n = p->size;
  double *step = work, *before = work + n;
  const proximal linearized = {p, at->rho, at->r, at->centre, step, (derivative *)(work + 2 * n)};
  for (int iteration = 0; iteration < NEWTON_STEPS; iteration++) {
    const double size = linearize(&linearized);
    if (!solve_newton(p, low_rank, linearized.rows, step)) return false;
    memcpy(before, p->x, n * sizeof *before);
    double reached = INFINITY;
    for (int halving = 0; halving <= HALVINGS && !(reached < size); halving++) {
      const double share = 1.0 / (1 << halving);
      for (size_t i = 0; i < n; i++) p->x[i] = before[i] - share * step[i];
      update_w_by(p, low_rank);
      reached = residual(at);
    }
    if (reached <= goal) return true;
    if (!(reached < size)) return false;
  }
  return false;
}

/* The |F| that counts as zero, where the multipliers are of the size `forces`. */
static double allowed_residual(const problem *p, double tolerance, double scale, double forces) {
  return tolerance * scale + 4 * DBL_EPSILON * (double)p->size * forces;
}

bool is_solved(problem *p, double tolerance) {
  const double forces = largest(p->x, p->size);
  p->scale = fmax(p->scale, forces);
  return residual(&(proximal){p, 0, 1, p->x, p->work, NULL}) <= allowed_residual(p, tolerance, p->scale, forces);
}

bool solve_complementarity(problem *p, double tolerance, size_t iterations) {
  const size_t n = p->size, bytes = n * sizeof(double);
  double *centre = p->work, *best = centre + n, *f = best + n;
  const proximal real = {p, 0, 1, p->x, f, NULL};
  if (p->scale == 0) memset(p->x, 0, bytes);
  const double scale = fmax(p->scale, largest(p->x, n));
  double rho = FIRST_RHO, least = INFINITY, least_before = INFINITY;
  cholesky low_rank = {0};
  update_w(p);
  for (size_t iteration = 0;; iteration++) {
    const double size = residual(&real), forces = largest(p->x, n);
    const double allowed = allowed_residual(p, tolerance, scale, forces);
    if (size < least && forces <= JAMMED * scale) {
      least = size;
      memcpy(best, p->x, bytes);
      p->error = size > 0 ? size / scale : 0;
      if (size <= allowed) return true;
    }
    if (iteration == iterations) break;
    if (iteration % PATIENCE == 0) {
      if (least <= LEEWAY * tolerance * scale && least > least_before / 2) break;
      least_before = least;
    }
    if (iteration == 0) low_rank = find_low_rank(p, f + 9 * n);
    memcpy(centre, p->x, bytes);
    const proximal at = {p, rho, 1 / (1 + rho), centre, f, NULL};
    if (solve_proximal(&at, &low_rank, fmax(allowed, 1e-2 * size) / (2 + rho), f + n)) {
      rho = fmax(rho / 10, LEAST_RHO);
    } else {
      rho = fmax(30 * rho, fmin(SAFE_RHO, size / scale));
      memcpy(p->x, centre, bytes);
      update_w_by(p, &low_rank);
    }
  }
  if (!(least <= LEEWAY * tolerance * scale)) return false;
  memcpy(p->x, best, bytes);
  update_w(p);
  return true;
}
