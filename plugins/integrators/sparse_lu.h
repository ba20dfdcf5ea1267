/* Sparse matrices, factored by SuiteSparse's KLU (Davis and Palamadai Natarajan, ACM Trans. Math. Softw. 37, 2010). It
 * starts no threads, and is opened only when it is needed, so that no other run waits for it to load. */
#ifndef SPARSE_LU_H
#define SPARSE_LU_H

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <suitesparse/klu.h>

#define KLU_NAMED(version) "libklu.so." #version
#define KLU_LIBRARY(version) KLU_NAMED(version)

typedef struct {
  void *library;
  klu_common common;
  __typeof__(klu_analyze) *analyze;
  __typeof__(klu_factor) *factor;
  __typeof__(klu_solve) *solve;
  __typeof__(klu_free_symbolic) *free_symbolic;
  __typeof__(klu_free_numeric) *free_numeric;
} klu;

/* If it fails, dlerror says why. */
static bool open_klu(klu *k) {
  k->library = dlopen(KLU_LIBRARY(KLU_MAIN_VERSION), RTLD_LAZY | RTLD_NODELETE);
  if (!k->library) return false;
  k->analyze = dlsym(k->library, "klu_analyze");
  k->factor = dlsym(k->library, "klu_factor");
  k->solve = dlsym(k->library, "klu_solve");
  k->free_symbolic = dlsym(k->library, "klu_free_symbolic");
  k->free_numeric = dlsym(k->library, "klu_free_numeric");
  __typeof__(klu_defaults) *defaults = dlsym(k->library, "klu_defaults");
  defaults(&k->common);
  /* Pivots stay on the diagonal unless they are tiny, where they fill in least. Newton's iteration mends the loss. */
  k->common.btf = 0;
  k->common.tol = 1e-6;
  return true;
}

/* Column j has the entries from starts[j] up to starts[j + 1]. */
typedef struct {
  int *starts, *rows;
  double *values;
  int columns, count, room;
} sparse;

/* These two return false if there is no memory. */
static bool clear_sparse(sparse *m, size_t columns) {
  if (!m->starts) m->starts = calloc(columns + 1, sizeof *m->starts);
  m->columns = m->count = 0;
  return m->starts;
}

static bool reserve_entries(sparse *m, size_t more) {
  if (m->count + more <= (size_t)m->room) return true;
  const size_t room = 2 * (m->count + more);
  int *rows = room <= INT_MAX ? realloc(m->rows, room * sizeof *rows) : NULL;
  if (rows) m->rows = rows;
  double *values = rows ? realloc(m->values, room * sizeof *values) : NULL;
  if (values) {
    m->values = values;
    m->room = (int)room;
  }
  return values;
}

static inline void add_entry(sparse *m, size_t row, double value) {
  m->rows[m->count] = (int)row;
  m->values[m->count++] = value;
}

static inline void end_column(sparse *m) { m->starts[++m->columns] = m->count; }

static void free_sparse(sparse *m) {
  free(m->starts);
  free(m->rows);
  free(m->values);
}

typedef struct {
  klu_symbolic *order;
  klu_numeric *factors; /* NULL for a singular matrix */
} sparse_lu;

static void free_lu(klu *k, sparse_lu *lu) {
  k->free_symbolic(&lu->order, &k->common);
  k->free_numeric(&lu->factors, &k->common);
}

/* The order of elimination is kept until free_lu, so the entries must stay in their places. False if there is no
 * memory. */
static bool factor_sparse(klu *k, sparse_lu *lu, const sparse *m) {
  k->free_numeric(&lu->factors, &k->common);
  if (!lu->order) lu->order = k->analyze(m->columns, m->starts, m->rows, &k->common);
  if (lu->order) lu->factors = k->factor(m->starts, m->rows, m->values, lu->order, &k->common);
  return k->common.status >= KLU_OK;
}

#endif
