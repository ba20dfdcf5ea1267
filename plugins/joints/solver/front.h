/* Access to the numbers of one front, and products with its rows of J. */
#ifndef SOLVER_FRONT_H
#define SOLVER_FRONT_H

#include "workspace.h"

/* What the code of a front is compiled for. All of it is constant, so the loops over rows vanish. */
typedef struct {
  bool wide;    /* a mechanism in each lane; otherwise one mechanism, the same in every lane... */
  bool columns; /* ...but perhaps with a different right side in each */
  bool pinned;  /* the first three rows are those of a shared point */
  bool chained, gear;
  bool planar;          /* W is zero but for x, y and the turn about z */
  size_t linear, count; /* of rows that have a linear part, and of all */
  size_t compliant;     /* how many at the end may have a compliance */
} variant;

/* One mechanism, and rows of any shape. */
static const variant ONE_LANE = {.linear = MOST, .count = MOST};

TB_INLINE bool is_compliant(variant v, size_t i) { return i + v.compliant >= v.count; }

TB_INLINE bool is_frozen(variant v, size_t column) { return v.planar && column >= 2 && column <= 4; }

/* Whether that entry of a gain is zero by structure. It is then neither written nor read. */
TB_INLINE bool is_zero(variant v, size_t i, size_t column) {
  return is_frozen(v, column) || (v.chained && i < column && column < 3);
}

TB_INLINE tb_real get(variant v, const double *at, size_t row) {
  return v.wide ? tb_get(at, row) : TB_REAL(at[row * TB_BLOCK]);
}

TB_INLINE void put(variant v, double *at, size_t row, tb_real x) {
  if (v.wide)
    tb_put(at, row, x);
  else
    at[row * TB_BLOCK] = TB_LANE(x, 0);
}

TB_INLINE tb_vec get3(variant v, const double *at, size_t row) {
  return (tb_vec){get(v, at, row), get(v, at, row + 1), get(v, at, row + 2)};
}

TB_INLINE spatial get6(variant v, const double *at, size_t row) {
  return (spatial){get3(v, at, row), get3(v, at, row + 3)};
}

TB_INLINE void put6(variant v, double *at, size_t row, spatial u) {
  UP_TO (k, 6) put(v, at, row + k, component(u, k));
}

/* The ROTATION of one body, in every lane. */
TB_INLINE tb_mat rotation_of(const double *body) {
  return (tb_mat){get3(ONE_LANE, body, ROTATION), get3(ONE_LANE, body, ROTATION + 3),
                  get3(ONE_LANE, body, ROTATION + 6)};
}

/* A front, from one lane of its blocks on. */
typedef struct {
  const workspace *w;
  const front *f;
  size_t lane;
  double *rows, *end[2]; /* of its constraint, and of its first two bodies */
  size_t column;         /* the first lane of the right sides, where there are several */
} cursor;

TB_INLINE const front_addresses *addresses_of(const workspace *w, const front *f) {
  return &w->addresses[f - w->plan->order.fronts];
}

TB_INLINE cursor cursor_at(const workspace *w, const front *f, size_t lane) {
  const front_addresses *at = addresses_of(w, f);
  return (cursor){w, f, lane, at->rows + lane, {at->end[0] + lane, at->end[1] + lane}};
}

TB_INLINE double *body_at(cursor at, size_t body) {
  return tb_at((tb_blocks){at.w->bodies.rows, BODY_ROWS}, body) + at.lane;
}

TB_INLINE const frontal_body *frontal_at(cursor at, size_t n) {
  return &at.w->plan->order.frontal[at.f->first_frontal + n];
}

TB_INLINE double *gain_at(cursor at, size_t n) {
  return tb_at((tb_blocks){at.w->gains.rows, BLOCK_ROWS}, frontal_at(at, n)->gain) + at.lane;
}

/* A simple front stores its gain without the sign of its parent's end. */
TB_INLINE double gain_sign(cursor at) { return at.f->simple && at.f->parent ? -1 : 1; }

TB_INLINE const frontal_body *gear_end(cursor at, size_t e) { return frontal_at(at, at.f->frontal_count + e); }

TB_INLINE uint32_t end_body(variant v, cursor at, size_t e) { return v.gear ? gear_end(at, e)->body : at.f->body[e]; }

/* From an end's origin to the joint's point. */
TB_INLINE tb_vec arm_at(variant v, cursor at, size_t e) {
  return v.gear ? (tb_vec){0} : get3(v, at.rows + e * 3 * TB_BLOCK, TB_ARMS);
}

/* Row i of a joint's J, times the motion u of the end with that arm. The sign of b is left to the caller. */
TB_INLINE tb_real row_times(variant v, const double *rows, size_t i, tb_vec arm, spatial u) {
  if (v.planar) return i == 0 ? tb_fnma(u.angular.z, arm.y, u.linear.x) : tb_fma(u.angular.z, arm.x, u.linear.y);
  if (i >= v.linear) return tb_dot(get3(v, rows, equation(i) + TB_TWIST), u.angular);
  const tb_vec point = tb_add_cross(u.linear, u.angular, arm);
  if (v.pinned) return component((spatial){point}, i);
  return tb_dot(get3(v, rows, equation(i) + TB_PUSH), point) + tb_dot(get3(v, rows, equation(i) + TB_TWIST), u.angular);
}

/* sum + J(e) u, for row i and the end e with that arm. */
TB_INLINE tb_real add_end_term(variant v, cursor at, size_t e, size_t i, tb_vec arm, spatial u, tb_real sum) {
  if (!v.gear) return tb_fma(e ? -1. : 1., row_times(v, at.rows, i, arm, u), sum);
  const spatial row = get6(v, at.rows, gear_jacobian(e));
  return sum + (tb_dot(row.linear, u.linear) + tb_dot(row.angular, u.angular));
}

#endif
