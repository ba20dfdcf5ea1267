/* Forward and back substitution with the factors of eliminate.h, one front at a time. */
#ifndef SOLVER_SUBSTITUTE_H
#define SOLVER_SUBSTITUTE_H

#include "front.h"

/* The multipliers are to make  J u + C lambda + violation g + bias gamma = 0,  for the corrected motion u. */
typedef struct {
  double violation, bias;
  bool goals;                       /* the compliant rows' zero is their COMPLIANT_GOAL */
  double step;                      /* for those goals: the time since the motion, or 0 in a projection */
  const tb_value_impulse *impulses; /* along the joints' values; may be NULL */
} right_side;

/* ---- Where right sides and solutions are: among a body's and a constraint's rows, or in the columns ---- */

TB_INLINE variant of_vectors(variant v) { return (variant){.wide = v.wide || v.columns}; }

/* A body's UNCONSTRAINED or LOAD. */
TB_INLINE double *body_vector(variant v, cursor at, size_t body, size_t row) {
  if (v.columns) return at.w->body_columns[body + at.lane][row - UNCONSTRAINED].lane + at.column;
  return body_at(at, body) + row * TB_BLOCK;
}

TB_INLINE double *end_vector(variant v, cursor at, size_t e, size_t row) {
  return v.columns || v.gear ? body_vector(v, at, end_body(v, at, e), row) : at.end[e] + row * TB_BLOCK;
}

TB_INLINE double *multipliers_at(variant v, cursor at) {
  if (v.columns) return at.w->multiplier_columns[at.f->slot + at.lane][0].lane + at.column;
  return at.rows + (size_t)MULTIPLIER * TB_BLOCK;
}

/* From a motion in state axes. */
TB_INLINE void start_unconstrained(double *body, tb_mat r, spatial u) {
  put_spatial(body, UNCONSTRAINED, (spatial){u.linear, tb_apply(r, u.angular)});
  put_spatial(body, LOAD, (spatial){0});
}

/* J^T lambda in state axes. */
TB_INLINE spatial load_in_state_axes(const double *body) {
  const spatial load = get_spatial(body, LOAD);
  return (spatial){load.linear, tb_apply(tb_transpose(tb_get_mat(body, ROTATION)), load.angular)};
}

/* ---- Forward ---- */

/* y = -J u, for the motion u as the earlier fronts have corrected it. */
TB_INLINE void start_residual(variant v, cursor at, tb_real y[MOST]) {
  if (v.gear) {
    tb_real sum = {0};
    for (size_t e = 0; e < at.f->ends; e++)
      sum = add_end_term(v, at, e, 0, (tb_vec){0}, get6(of_vectors(v), end_vector(v, at, e, UNCONSTRAINED), 0), sum);
    y[0] = -sum;
    return;
  }
  const spatial a = get6(of_vectors(v), end_vector(v, at, 0, UNCONSTRAINED), 0);
  const spatial b = get6(of_vectors(v), end_vector(v, at, 1, UNCONSTRAINED), 0);
  UP_TO (i, v.count)
    y[i] = row_times(v, at.rows, i, arm_at(v, at, 1), b) - row_times(v, at.rows, i, arm_at(v, at, 0), a);
}

/* y = L^-1 times the residual, and each frontal body's motion gains Y^T D^-1 y. */
TB_INLINE void substitute_forward(variant v, cursor at, right_side side) {
  tb_real y[MOST], scaled[MOST];
  start_residual(v, at, y);
  if (side.violation != 0)
    UP_TO (i, v.count) y[i] = tb_fnma(side.violation, get(v, at.rows, equation(i) + TB_G), y[i]);
  if (side.bias != 0)
    UP_TO (i, v.count) y[i] = tb_fnma(side.bias, get(v, at.rows, equation(i) + TB_BIAS), y[i]);
  UP_TO (i, v.count) {
    if (is_compliant(v, i) && side.goals) y[i] += get(v, at.rows, COMPLIANT_GOAL + i);
    UP_TO (j, i) y[i] = tb_fnma(get(v, at.rows, LOWER + triangle(i - 1, j)), y[j], y[i]);
    put(of_vectors(v), multipliers_at(v, at), i, y[i]);
    scaled[i] = y[i] * get(v, at.rows, INVERSE_PIVOT + i);
  }
  for (size_t n = 0; n < at.f->frontal_count; n++) {
    const double *gain = gain_at(at, n), sign = gain_sign(at);
    double *motion = body_vector(v, at, frontal_at(at, n)->body, UNCONSTRAINED);
    UP_TO (column, 6) {
      if (is_frozen(v, column)) continue;
      const size_t first = v.chained && column < 3 ? column : 0;
      tb_real sum = scaled[first] * get(v, gain, 6 * first + column);
      UP_TO (i, v.count)
        if (i > first) sum = tb_fma(scaled[i], get(v, gain, 6 * i + column), sum);
      put(of_vectors(v), motion, column, tb_fma(sign, sum, get(of_vectors(v), motion, column)));
    }
  }
}

/* ---- Backward ---- */

/* The force, and the torque about the joint's point, that multipliers put on a. */
TB_INLINE spatial load_at_joint(variant v, const double *rows, const tb_real *lambda) {
  spatial load = {0};
  if (v.pinned) load.linear = (tb_vec){lambda[0], lambda[1], v.planar ? TB_REAL(0) : lambda[2]};
  UP_TO (i, v.count) {
    if (v.pinned && i < 3) continue;
    if (i < v.linear) load.linear = tb_madd(load.linear, lambda[i], get3(v, rows, equation(i) + TB_PUSH));
    load.angular = tb_madd(load.angular, lambda[i], get3(v, rows, equation(i) + TB_TWIST));
  }
  return load;
}

/* Adds a load at the joint to a's LOAD, and takes it from b's. Their arms start at the row `arms`. */
TB_INLINE void apply_to_ends(variant v, cursor at, size_t arms, spatial load) {
  UP_TO (e, 2) {
    if (e == 1 && at.f->ends == 1) break;
    double *total = end_vector(v, at, e, LOAD);
    const spatial about_origin = {load.linear, tb_add_cross(load.angular, get3(v, at.rows, arms + 3 * e), load.linear)};
    UP_TO (k, 6) {
      const tb_real before = get(of_vectors(v), total, k);
      put(of_vectors(v), total, k, e ? before - component(about_origin, k) : before + component(about_origin, k));
    }
  }
}

TB_INLINE void apply_gear(variant v, cursor at, tb_real lambda) {
  for (size_t e = 0; e < at.f->ends; e++) {
    double *total = end_vector(v, at, e, LOAD);
    UP_TO (k, 6)
      put(of_vectors(v), total, k, tb_fma(lambda, get(v, at.rows, gear_jacobian(e) + k), get(of_vectors(v), total, k)));
  }
}

/* lambda = L^-T D^-1 (y - Y loads), where the loads are those of the later fronts. Then the loads gain J^T lambda. */
TB_INLINE void substitute_backward(variant v, cursor at) {
  tb_real lambda[MOST];
  UP_TO (i, v.count) lambda[i] = get(of_vectors(v), multipliers_at(v, at), i);
  for (size_t n = 0; n < at.f->frontal_count; n++) {
    const double *gain = gain_at(at, n), sign = gain_sign(at);
    const spatial load = get6(of_vectors(v), body_vector(v, at, frontal_at(at, n)->body, LOAD), 0);
    UP_TO (i, v.count) {
      tb_real sum =
          v.planar ? get(v, gain, 6 * i + 5) * load.angular.z : tb_dot(get3(v, gain, 6 * i + 3), load.angular);
      UP_TO (column, 3)
        if (!is_zero(v, i, column)) sum = tb_fma(get(v, gain, 6 * i + column), component(load, column), sum);
      lambda[i] = tb_fnma(sign, sum, lambda[i]);
    }
  }
  UP_TO (i, v.count) lambda[i] *= get(v, at.rows, INVERSE_PIVOT + i);
  UP_TO (back, v.count) {
    const size_t i = v.count - 1 - back;
    put(of_vectors(v), multipliers_at(v, at), i, lambda[i]);
    UP_TO (j, i) lambda[j] = tb_fnma(get(v, at.rows, LOWER + triangle(i - 1, j)), lambda[i], lambda[j]);
  }
  if (v.gear)
    apply_gear(v, at, lambda[0]);
  else
    apply_to_ends(v, at, TB_ARMS, load_at_joint(v, at.rows, lambda));
}

/* ---- Along a joint's value ---- */

/* Adds its TOTAL_EFFORT to its bodies' LOAD. */
TB_INLINE void apply_effort(variant v, cursor at) {
  const tb_real effort = get(v, at.rows, TOTAL_EFFORT);
  const spatial row = get6(v, at.rows, TB_VALUE + TB_PUSH);
  apply_to_ends(v, at, TB_VALUE_ARMS, (spatial){tb_scale(effort, row.linear), tb_scale(effort, row.angular)});
}

/* Its FINAL_RATE, from its bodies' UNCONSTRAINED. */
TB_INLINE void find_rate(variant v, cursor at) {
  const spatial row = get6(v, at.rows, TB_VALUE + TB_PUSH);
  tb_real rates[2];
  UP_TO (e, 2) {
    const spatial u = get6(v, at.end[e], UNCONSTRAINED);
    const tb_vec point = tb_add_cross(u.linear, u.angular, get3(v, at.rows, TB_VALUE_ARMS + 3 * e));
    rates[e] = tb_dot(row.linear, point) + tb_dot(row.angular, u.angular);
  }
  put(v, at.rows, FINAL_RATE, rates[0] - rates[1]);
}

#endif
