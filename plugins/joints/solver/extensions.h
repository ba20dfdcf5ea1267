/* The rows that no kernel writes: those of gears, rotors and virtual inertias.
 *
 * A gear is the rigid equation  value - ratio leader's value - offset = 0.
 *
 * The other two are inertias. One of size m that moves with the rate J u puts on the bodies the load J^T lambda, with
 * lambda = -m (J u' + bias). That is a constraint with the compliance 1 / m:
 *
 *   J u' + bias + lambda / m = 0.
 *
 * For a rotor m is the armature, and J the row of its joint's value. A virtual inertia is cancelled by six such rows
 * with J = 1 and m < 0; their bias is minus gravity, which cancels its weight too. */
#ifndef SOLVER_EXTENSIONS_H
#define SOLVER_EXTENSIONS_H

#include "substitute.h"
#include "values.h"

TB_INLINE const tb_constraint *joint_of(const workspace *w, const constraint *c) { return &w->plan->joints[c->joint]; }

/* The m of row i, or zero if that is no inertia. */
static double inertia_of(const workspace *w, const constraint *c, size_t i) {
  const tb_constraint *joint = joint_of(w, c);
  if (c->type != VIRTUAL_INERTIA) return c->has_rotor && i == c->rotor_row ? joint->armature : 0;
  const tb_virtual_inertia surplus = joint->virtual_inertia[joint->body[0] != c->body[0]];
  return i < 3 ? -surplus.mass : -surplus.moment;
}

/* Writes what is constant in the rows of a constraint whose shape has compliances, or rows that are only padding or
 * that a planar front passes over. */
static void load_constant_rows(const tb_job *job, const constraint *c) {
  const workspace *w = workspace_of(job);
  for (size_t i = 2; c->planar && i < MOST; i++)
    *constraint_cell(w, c, INVERSE_PIVOT + i) = *constraint_cell(w, c, MULTIPLIER + i) = 0;
  if (c->shape != ANY_SHAPE && c->shape != WELD_LIKE) return;
  for (size_t i = 0; i < MOST; i++) {
    const double inertia = inertia_of(w, c, i);
    *constraint_cell(w, c, COMPLIANCE + i) = inertia == 0 ? 0 : 1 / inertia;
    *constraint_cell(w, c, COMPLIANT_GOAL + i) = 0;
  }
  for (size_t row = TB_ARMS; row < TB_VALUE; row++) *constraint_cell(w, c, row) = 0;
  const size_t unit_rows = c->type == VIRTUAL_INERTIA ? 6 : joint_of(w, c)->kind->flags & TB_PINNED ? 3 : 0;
  for (size_t i = 0; i < unit_rows; i++) *constraint_cell(w, c, equation(i) + TB_PUSH + i) = 1;
  if (c->type == VIRTUAL_INERTIA)
    for (size_t i = 0; i < 3; i++) *constraint_cell(w, c, equation(i) + TB_BIAS) = -job->gravity[i];
}

/* ---- Gears ---- */

/* The factors of the follower's and of the leader's value in a gear's equation. They are scaled to make it an angle,
 * and its row of J about as long as a hinge's, whatever the ratio. */
static void gear_factors(const workspace *w, const constraint *gear, size_t joints[2], double factors[2]) {
  const tb_constraint *follower = joint_of(w, gear);
  double units[2];
  joints[0] = gear->joint;
  joints[1] = follower->leader - 1;
  for (size_t k = 0; k < 2; k++)
    units[k] = w->plan->joints[joints[k]].kind->flags & TB_TRAVELS ? *constraint_cell(w, gear, LENGTH) : 1;
  factors[0] = 1 / (units[0] + fabs(follower->ratio) * units[1]);
  factors[1] = -follower->ratio * factors[0];
}

static void write_gear_jacobian(const workspace *w, const constraint *gear) {
  size_t joints[2];
  double factors[2], *rows = tb_at(w->constraints, gear->slot), bias = 0;
  gear_factors(w, gear, joints, factors);
  for (size_t e = 0; e < gear->ends; e++) {
    spatial sum = {0};
    for (size_t k = 0; k < 2; k++) {
      for (size_t end = 0; end < 2; end++) {
        if (w->plan->joints[joints[k]].body[end] != gear->body[e]) continue;
        const spatial row = value_jacobian(w, joints[k], end);
        sum = (spatial){tb_madd(sum.linear, factors[k], row.linear), tb_madd(sum.angular, factors[k], row.angular)};
      }
    }
    put6(ONE_LANE, rows, gear_jacobian(e), sum);
  }
  for (size_t k = 0; k < 2; k++) bias += factors[k] * *cell(w->constraints, w->plan->slots[joints[k]], TB_VALUE_BIAS);
  *constraint_cell(w, gear, equation(0) + TB_BIAS) = bias;
}

/* g, and in TB_REACH the size of the numbers in it. An angle is rounded like 1, and a travel like its coordinates. */
static void write_gear_violation(const workspace *w, const constraint *gear) {
  size_t joints[2];
  double factors[2];
  gear_factors(w, gear, joints, factors);
  double g = -factors[0] * joint_of(w, gear)->offset, reach = fabs(g);
  for (size_t k = 0; k < 2; k++) {
    const double value = unwrapped_value(w, joints[k]);
    const bool travels = w->plan->joints[joints[k]].kind->flags & TB_TRAVELS;
    g += factors[k] * value;
    reach +=
        fabs(factors[k]) * (fabs(value) + (travels ? *cell(w->constraints, w->plan->slots[joints[k]], TB_REACH) : 1));
  }
  *constraint_cell(w, gear, equation(0) + TB_G) = g;
  *constraint_cell(w, gear, TB_REACH) = reach;
}

/* ---- All rows, at the motion ---- */

TB_OUTLINE void write_extended_jacobian(const workspace *w) {
  evaluate_values(w);
  CONSTRAINTS (c) {
    double *rows = tb_at(w->constraints, c->slot);
    if (c->needs_value_row) rows[(size_t)TB_VALUE_BIAS * TB_BLOCK] = value_bias(w, c);
    if (c->type == GEAR) write_gear_jacobian(w, c);
    if (!c->has_rotor) continue;
    const size_t rotor = equation(c->rotor_row);
    put6(ONE_LANE, rows, rotor + TB_PUSH, get6(ONE_LANE, rows, TB_VALUE + TB_PUSH));
    rows[(rotor + TB_BIAS) * TB_BLOCK] = rows[(size_t)TB_VALUE_BIAS * TB_BLOCK];
  }
}

/* J and the bias. */
TB_INLINE void evaluate_jacobian(const workspace *w) {
  run_kernels(w, TB_WANT_JACOBIAN);
  if (w->plan->extended) write_extended_jacobian(w);
}

/* g. That of a compliant row stays zero. */
static void evaluate_violation(const workspace *w) {
  run_kernels(w, TB_WANT_G);
  if (w->plan->constraint_count == w->plan->joint_count) return;
  evaluate_values(w);
  CONSTRAINTS (c)
    if (c->type == GEAR) write_gear_violation(w, c);
}

/* Row i of a joint or a virtual inertia, times the bodies' UNCONSTRAINED. */
TB_OUTLINE double row_times_unconstrained(const workspace *w, const constraint *c, size_t i) {
  const double *rows = tb_at(w->constraints, c->slot);
  double sum = 0;
  for (size_t e = 0; e < c->ends; e++) {
    const spatial u = get6(ONE_LANE, tb_at(w->bodies, c->body[e]), UNCONSTRAINED);
    sum += (e ? -1 : 1) * row_times(ONE_LANE, rows, i, get3(ONE_LANE, rows, TB_ARMS + 3 * e), u)[0];
  }
  return sum;
}

/* The rate J u at which the inertia of row i would go on by itself. In a projection it starts out moving with the
 * motion that is projected, and only an impulse on a body leaves the rotors of its joints behind, at their last rates.
 * Over a step it starts from the motion. */
TB_INLINE double inertial_rate(const workspace *w, const constraint *c, size_t i, double step) {
  _Static_assert(TB_MOTION_W == TB_MOTION_V + 3, "a virtual inertia's rows are v and then w");
  if (step != 0) {
    const double rate =
        c->has_rotor ? *constraint_cell(w, c, TB_VALUE + TB_BIAS) : *cell(w->motion, c->body[0], TB_MOTION_V + i);
    return rate - step * *constraint_cell(w, c, equation(i) + TB_BIAS);
  }
  if (!c->has_rotor) return *body_cell(w, c->body[0], UNCONSTRAINED + i);
  return state_of(w, c)->flags & TB_STRUCK ? state_of(w, c)->rate : row_times_unconstrained(w, c, i);
}

/* An impulse P along a rotor's row joins its lambda, and so adds P / m to its goal. A locked one has the goal 0. The
 * right side's share of the bias is meant for the rigid rows, so the goals cancel it. */
static void set_compliant_goals(const workspace *w, right_side side) {
  CONSTRAINTS (c) {
    const size_t first = c->has_rotor ? c->rotor_row : 0, count = c->type == VIRTUAL_INERTIA ? 6 : c->has_rotor;
    const tb_value_impulse *given = side.impulses && c->has_rotor ? &side.impulses[c->joint] : NULL;
    for (size_t i = first; i < first + count; i++) {
      double rate = inertial_rate(w, c, i, side.step);
      if (given) rate = given->locked ? 0 : rate + given->impulse * *constraint_cell(w, c, COMPLIANCE + i);
      *constraint_cell(w, c, COMPLIANT_GOAL + i) = rate + side.bias * *constraint_cell(w, c, equation(i) + TB_BIAS);
    }
  }
}

#endif
