/* Solves (J W J^T + C) lambda = r, one constraint at a time. C is diagonal, and zero but for the rows of extensions.h.
 *
 * Once a constraint holds, its bodies answer a load differently: with K = J W and S = K J^T + C = L D L^T for its rows,
 *
 *   W <- W - K^T S^-1 K = W - Y^T D^-1 Y,      Y = L^-1 K.
 *
 * This is the update of a Kalman filter, so Y is called the gain. Only the blocks of W among the frontal bodies
 * (order.h) are needed again, so a tree costs the same for each joint, however many meet at one body. In all it is
 * Cholesky's method, without ever forming J W J^T. A freedom that a body lacks is a zero in W, and a dependent equation
 * is a zero in D^-1.
 *
 * Every lane does the same arithmetic, so a mechanism has the same bits alone as among seven others. */
#ifndef SOLVER_ELIMINATE_H
#define SOLVER_ELIMINATE_H

#include "front.h"

/* Keeps the compiler from holding what it has read in registers, of which there are too few, and so spilling it. */
#if TB_LANES > 1
#define READ_AFRESH() __asm__ volatile("" ::: "memory")
#else
#define READ_AFRESH()
#endif

/* Starts a body's block of W as it is without constraints: a diagonal, and R diag R^T. The zeros are left to the first
 * front that needs them. */
TB_INLINE void start_inverse_inertia(double *body, tb_mat r, metric by) {
  const spatial diagonal = get_spatial(body, INVERSE_MASS + 6 * by);
  const tb_vec rows[] = {r.x, r.y, r.z};
  tb_put_mat(body, ROTATION, r);
  UP_TO (i, 3) {
    tb_put(body, INVERSE_INERTIA + triangle(i, i), component(diagonal, i));
    UP_TO (j, i + 1)
      tb_put(body, INVERSE_INERTIA + triangle(3 + i, 3 + j), tb_dot(tb_times(rows[i], diagonal.angular), rows[j]));
  }
}

TB_INLINE void fill_in_zeros(variant v, double *body) {
  UP_TO (row, 3)
    UP_TO (column, 6)
      if (column > row) put(v, body, INVERSE_INERTIA + triangle(row, column), TB_REAL(0));
}

/* ---- The parts of every front ---- */

/* Row i of L and D, from row i of K J^T up to the diagonal. */
TB_INLINE void decompose_row(variant v, double *rows, const double *thresholds, size_t i, tb_real s[MOST]) {
  if (is_compliant(v, i)) s[i] += get(v, rows, COMPLIANCE + i);
  UP_TO (j, i)
    UP_TO (m, j) s[j] = tb_fnma(s[m], get(v, rows, LOWER + triangle(j - 1, m)), s[j]);
  UP_TO (j, i) {
    const tb_real factor = s[j] * get(v, rows, INVERSE_PIVOT + j);
    s[i] = tb_fnma(factor, s[j], s[i]);
    put(v, rows, LOWER + triangle(i - 1, j), factor);
  }
  put(v, rows, INVERSE_PIVOT + i, tb_select(s[i] > get(v, thresholds, i), 1 / s[i], 0));
}

TB_INLINE const double *thresholds_at(cursor at, metric by) {
  return at.rows + (size_t)(THRESHOLD + MOST * by) * TB_BLOCK;
}

/* Turns a frontal body's K into Y = L^-1 K. */
TB_INLINE void finish_gain(variant v, const double *rows, double *gain) {
  UP_TO (column, 6) {
    tb_real y[MOST];
    READ_AFRESH();
    UP_TO (i, v.count) {
      if (is_zero(v, i, column)) continue;
      y[i] = get(v, gain, 6 * i + column);
      UP_TO (j, i)
        if (!is_zero(v, j, column)) y[i] = tb_fnma(get(v, rows, LOWER + triangle(i - 1, j)), y[j], y[i]);
      if (i > 0) put(v, gain, 6 * i + column, y[i]);
    }
  }
}

/* W(n, n) -= Y^T D^-1 Y, for a frontal body n. */
TB_INLINE void update_own_block(variant v, const double *rows, const double *gain, double *body) {
  UP_TO (column, 6) {
    tb_real scaled[MOST];
    READ_AFRESH();
    UP_TO (i, v.count)
      if (!is_zero(v, i, column)) scaled[i] = get(v, gain, 6 * i + column) * get(v, rows, INVERSE_PIVOT + i);
    UP_TO (row, column + 1) {
      if (is_frozen(v, row) || is_frozen(v, column)) continue;
      const bool was_zero = v.chained && row < 3 && row != column;
      tb_real entry = was_zero ? TB_REAL(0) : get(v, body, INVERSE_INERTIA + triangle(row, column));
      UP_TO (i, v.count)
        if (!is_zero(v, i, column) && !is_zero(v, i, row)) entry = tb_fnma(scaled[i], get(v, gain, 6 * i + row), entry);
      put(v, body, INVERSE_INERTIA + triangle(row, column), entry);
    }
  }
}

/* ---- A simple front, as in a tree ---- */

/* Row i of K = J W, for one end's J and its own block of W. */
TB_INLINE spatial row_times_block(variant v, const double *rows, size_t i, tb_vec arm, const double *body) {
  tb_real k[6];
  UP_TO (column, 6) {
    tb_real u[6];
    UP_TO (row, 6) u[row] = get(v, body, INVERSE_INERTIA + triangle(row, column));
    k[column] = row_times(v, rows, i, arm, spatial_of(u));
  }
  return spatial_of(k);
}

/* The same where the block is as start_inverse_inertia left it, as it is for each new body of a chain. */
TB_INLINE spatial row_times_untouched(variant v, const double *rows, size_t i, tb_vec arm, const double *body) {
  tb_real k[6] = {0};
  if (i < 3) k[i] = get(v, body, INVERSE_INERTIA + triangle(i, i));
  UP_TO (column, 3) {
    const tb_vec u = {get(v, body, INVERSE_INERTIA + triangle(3, 3 + column)),
                      get(v, body, INVERSE_INERTIA + triangle(4, 3 + column)),
                      get(v, body, INVERSE_INERTIA + triangle(5, 3 + column))};
    k[3 + column] =
        i < 3 ? component((spatial){tb_cross(u, arm)}, i) : row_times(v, rows, i, arm, (spatial){.angular = u});
  }
  return spatial_of(k);
}

/* Each row is decomposed only once the next has been begun, which gives its division something to overlap with. The
 * world's block of W is zero. */
TB_INLINE void factor_simple(variant v, cursor at, metric by) {
  const size_t parent = at.f->parent;
  double *parent_body = parent ? at.end[1] : at.end[0], *gain = addresses_of(at.w, at.f)->gain + at.lane;
  const double *child_body = parent ? at.end[0] : at.end[1], *thresholds = thresholds_at(at, by);
  tb_real s[MOST][MOST];
  UP_TO (i, v.count) {
    READ_AFRESH();
    const tb_vec child_arm = arm_at(v, at, 1 - parent);
    const spatial child_k = row_times_block(v, at.rows, i, child_arm, child_body);
    UP_TO (j, i + 1) s[i][j] = row_times(v, at.rows, j, child_arm, child_k);
    READ_AFRESH();
    if (i > 0) decompose_row(v, at.rows, thresholds, i - 1, s[i - 1]);
    READ_AFRESH();
    const tb_vec arm = arm_at(v, at, parent);
    const spatial k = v.chained ? row_times_untouched(v, at.rows, i, arm, parent_body)
                                : row_times_block(v, at.rows, i, arm, parent_body);
    UP_TO (j, i + 1) s[i][j] += row_times(v, at.rows, j, arm, k);
    UP_TO (column, 6)
      if (!is_zero(v, i, column)) put(v, gain, 6 * i + column, component(k, column));
  }
  decompose_row(v, at.rows, thresholds, v.count - 1, s[v.count - 1]);
  if (at.f->frontal_count == 0) return;
  finish_gain(v, at.rows, gain);
  update_own_block(v, at.rows, gain, parent_body);
}

/* ---- Any front ---- */

/* Where the entries of a block of W are, by column and row: in a body's triangle, in a coupling, and in a coupling
 * that is stored transposed. */
static const uint8_t entries[3][6][6] = {{{0, 1, 3, 6, 10, 15},
                                          {1, 2, 4, 7, 11, 16},
                                          {3, 4, 5, 8, 12, 17},
                                          {6, 7, 8, 9, 13, 18},
                                          {10, 11, 12, 13, 14, 19},
                                          {15, 16, 17, 18, 19, 20}},
                                         {{0, 6, 12, 18, 24, 30},
                                          {1, 7, 13, 19, 25, 31},
                                          {2, 8, 14, 20, 26, 32},
                                          {3, 9, 15, 21, 27, 33},
                                          {4, 10, 16, 22, 28, 34},
                                          {5, 11, 17, 23, 29, 35}},
                                         {{0, 1, 2, 3, 4, 5},
                                          {6, 7, 8, 9, 10, 11},
                                          {12, 13, 14, 15, 16, 17},
                                          {18, 19, 20, 21, 22, 23},
                                          {24, 25, 26, 27, 28, 29},
                                          {30, 31, 32, 33, 34, 35}}};

/* The columns of K for body n: the sum of J(e) W(e, n) over the ends e, whose couplings with n are `with`. */
TB_INLINE void rows_times_blocks(variant v, cursor at, uint32_t n, const coupling *with, tb_real k[MOST][6]) {
  memset(k, 0, v.count * sizeof *k);
  for (size_t e = 0; e < at.f->ends; e++) {
    const bool own = end_body(v, at, e) == n;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): only a gear has more than two ends */
    if (!own && with[e].slot == UNCOUPLED) continue;
    const double *block =
        own ? body_at(at, n) + (size_t)INVERSE_INERTIA * TB_BLOCK : tb_at(at.w->couplings, with[e].slot) + at.lane;
    const tb_vec arm = arm_at(v, at, e);
    for (size_t column = 0; column < 6; column++) {
      tb_real u[6];
      UP_TO (row, 6) u[row] = get(v, block, entries[own ? 0 : 1 + with[e].transposed][column][row]);
      UP_TO (i, v.count) k[i][column] = add_end_term(v, at, e, i, arm, spatial_of(u), k[i][column]);
    }
  }
}

/* W(m, n) -= Y(m)^T D^-1 Y(n), for each frontal body m before n. */
TB_INLINE void update_couplings(variant v, cursor at, size_t n) {
  const uint32_t *slots = at.w->plan->order.couplings;
  const double *y = gain_at(at, n);
  for (size_t m = 0; m < n; m++) {
    const double *gain = gain_at(at, m);
    double *block = tb_at(at.w->couplings, slots[at.f->first_coupling + n * (n - 1) / 2 + m]) + at.lane;
    for (size_t row = 0; row < 6; row++) {
      tb_real sum[6];
      UP_TO (column, 6) sum[column] = get(v, block, 6 * row + column);
      UP_TO (i, v.count) {
        const tb_real scaled = get(v, gain, 6 * i + row) * get(v, at.rows, INVERSE_PIVOT + i);
        UP_TO (column, 6) sum[column] = tb_fnma(scaled, get(v, y, 6 * i + column), sum[column]);
      }
      UP_TO (column, 6) put(v, block, 6 * row + column, sum[column]);
    }
  }
}

/* Selects one constraint's independent equations by Cholesky's method with diagonal pivoting on its S, for as long as
 * some pivot exceeds its SELECTION_THRESHOLD. They get a THRESHOLD of zero, and the others an infinite one. */
TB_OUTLINE void select_equations_in(double *rows, size_t linear, double s[MOST][MOST]) {
  const double length = rows[(size_t)LENGTH * TB_BLOCK];
  const size_t count = (size_t)rows[(size_t)EQUATION_COUNT * TB_BLOCK];
  double *thresholds = rows + (size_t)(THRESHOLD + MOST * UNIT_METRIC) * TB_BLOCK;
  for (size_t i = 0; i < count; i++) thresholds[i * TB_BLOCK] = INFINITY;
  for (;;) {
    size_t best = count;
    double largest = rows[(size_t)SELECTION_THRESHOLD * TB_BLOCK];
    for (size_t i = 0; i < count; i++) {
      const double pivot = s[i][i] * (i < linear ? 1 : length * length);
      if (thresholds[i * TB_BLOCK] == 0 || !(pivot > largest)) continue;
      best = i;
      largest = pivot;
    }
    if (best == count) return;
    thresholds[best * TB_BLOCK] = 0;
    for (size_t i = 0; i < count; i++)
      for (size_t j = 0; j < count; j++)
        if (i != best && j != best) s[i][j] -= s[i][best] * s[best][j] / s[best][best];
  }
}

TB_OUTLINE void select_in_lanes(double *rows, size_t lanes, size_t linear, size_t count, tb_real s[MOST][MOST]) {
  for (size_t lane = 0; lane < lanes; lane++) {
    if (rows[(size_t)SELECTION_THRESHOLD * TB_BLOCK + lane] == 0) continue;
    double one[MOST][MOST];
    for (size_t i = 0; i < count; i++)
      for (size_t j = 0; j <= i; j++) one[i][j] = one[j][i] = TB_LANE(s[i][j], lane);
    select_equations_in(rows + lane, linear, one);
  }
}

TB_INLINE void factor_general(variant v, cursor at, metric by, bool selecting) {
  const front *f = at.f;
  const coupling across[2][2] = {{{UNCOUPLED}, {f->cross.slot, !f->cross.transposed}}, {f->cross, {UNCOUPLED}}};
  tb_real of_end[MOST_ENDS][MOST][6], of_other[MOST][6], s[MOST][MOST];
  UP_TO (i, v.count)
    UP_TO (j, i + 1) s[i][j] = TB_REAL(0);
  for (size_t e = 0; e < f->ends; e++) {
    rows_times_blocks(v, at, end_body(v, at, e), v.gear ? gear_end(at, e)->with : across[e], of_end[e]);
    UP_TO (i, v.count)
      UP_TO (j, i + 1) s[i][j] = add_end_term(v, at, e, j, arm_at(v, at, e), spatial_of(of_end[e][i]), s[i][j]);
  }
  /* NOLINTNEXTLINE(bugprone-branch-clone): narrow.c has one lane */
  if (selecting) select_in_lanes(at.rows, v.wide ? TB_LANES : 1, f->linear, v.count, s);
  UP_TO (i, v.count) decompose_row(v, at.rows, thresholds_at(at, by), i, s[i]);

  for (size_t n = 0; n < f->frontal_count; n++) {
    const frontal_body *frontal = frontal_at(at, n);
    tb_real(*k)[6] = of_other;
    for (size_t e = 0; e < f->ends; e++)
      if (frontal->body == end_body(v, at, e)) k = of_end[e];
    if (k == of_other) rows_times_blocks(v, at, frontal->body, frontal->with, k);

    double *gain = gain_at(at, n);
    UP_TO (i, v.count)
      UP_TO (column, 6) put(v, gain, 6 * i + column, gain_sign(at) * k[i][column]);
    finish_gain(v, at.rows, gain);
    update_own_block(v, at.rows, gain, body_at(at, frontal->body));
    update_couplings(v, at, n);
  }
}

#endif
