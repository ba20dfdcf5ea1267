/* A damped spring between points on two bodies, or between a body and a fixed anchor. It pulls along the line between
 * its points with the tension stiffness (distance - length) + damping (rate of stretch). */
#include <tumble/force.h>

enum { A, B, ANCHOR, A_POINT, B_POINT, STIFFNESS, LENGTH, DAMPING };
static const tb_param params[] = {
    [A] = {"a", TB_BODY, TB_REQUIRED, "the body at one end"},
    [B] = {"b", TB_BODY, 0, "the body at the other end"},
    [ANCHOR] = {"anchor", TB_VECTOR, 0, "a world point, in place of b"},
    [A_POINT] = {"a_point", TB_VECTOR, 0, "where it holds a; the centre of mass if left out"},
    [B_POINT] = {"b_point", TB_VECTOR, 0, "where it holds b; the centre of mass if left out"},
    [STIFFNESS] = {"stiffness", TB_NUMBER, TB_REQUIRED | TB_NONNEGATIVE, "tension for each unit of stretch"},
    [LENGTH] = {"length", TB_NUMBER, TB_NONNEGATIVE, "at rest"},
    [DAMPING] = {"damping", TB_NUMBER, TB_NONNEGATIVE, "tension for each unit of the rate of stretch"},
    {0},
};

enum { ARM_A = 0, ARM_B = 3, OFF_CENTER = 6, K = 8, REST, C, ROWS }; /* OFF_CENTER has a flag for each arm */

static int check(const tb_value *args, char *message) {
  const char *fault = NULL;
  if (args[B].given == args[ANCHOR].given)
    fault = "give either b or anchor";
  else if (args[B_POINT].given && !args[B].given)
    fault = "b_point needs b; an anchor is a world point already";
  if (!fault) return TB_OK;
  snprintf(message, TB_MESSAGE, "%s", fault);
  return TB_FAILED;
}

/* An anchor is a point on the world, which stands in for the missing end. */
static void prepare(tb_term *term) {
  const tb_value *args = term->args;
  tb_held_arm(term->end[0], &args[A_POINT], &term->data[ARM_A]);
  if (args[B].given) tb_held_arm(term->end[1], &args[B_POINT], &term->data[ARM_B]);
  if (args[ANCHOR].given) memcpy(&term->data[ARM_B], args[ANCHOR].vector, sizeof args->vector);
  for (int k = 0; k < 6; k++)
    if (term->data[ARM_A + k] != 0) term->data[OFF_CENTER + k / 3] = 1;
  term->data[K] = args[STIFFNESS].number;
  term->data[REST] = args[LENGTH].number;
  term->data[C] = args[DAMPING].number;
  term->traits = TB_TIMELESS | (args[DAMPING].number > 0 ? TB_USES_VELOCITY : 0);
}

/* What concerns an arm is skipped where no spring of the vector has one. */
TB_INLINE bool has_arm(const double *data, int e) { return tb_any(tb_get(data, OFF_CENTER + e) != 0); }
TB_INLINE tb_vec arm(const double *data, int e) { return tb_get_vec(data, e == 0 ? ARM_A : ARM_B); }

/* From a's point to b's. The centres are subtracted first, so that a pair far from the origin keeps its digits. */
TB_INLINE tb_vec separation(const double *data, const tb_motion *end) {
  tb_vec d = tb_sub(end[1].x, end[0].x);
  if (has_arm(data, 0)) d = tb_sub(d, tb_rotate(end[0].q, arm(data, 0)));
  if (has_arm(data, 1)) d = tb_add(d, tb_rotate(end[1].q, arm(data, 1)));
  return d;
}

/* The torque of the force d at end e. Its product with w is also what the spin adds to d . (velocity of the point). */
TB_INLINE tb_vec moment(const double *data, const tb_motion *end, int e, tb_vec d) {
  return has_arm(data, e) ? tb_force_at(&end[e], d, arm(data, e)).torque : (tb_vec){0};
}

TB_INLINE tb_vec point_velocity(const double *data, const tb_motion *end, int e) {
  return tb_add(end[e].v, tb_rotate(end[e].q, tb_cross(end[e].w, arm(data, e))));
}

/* The force on a is pull * d. Points that meet define no line, but are about to part along their relative velocity, so
 * that takes the place of d. Otherwise a damped oscillator that starts at its anchor would lower every order. */
TB_INLINE void act(bool damped, const double *data, const tb_motion *end, tb_load *load) {
  tb_vec d = separation(data, end);
  const tb_real distance = tb_sqrt(tb_dot(d, d)), inverse = 1 / tb_select(distance == 0, INFINITY, distance);
  if (damped && TB_RARELY(tb_any(distance == 0)))
    d = tb_select_vec(distance == 0, tb_sub(point_velocity(data, end, 1), point_velocity(data, end, 0)), d);
  const tb_vec moment_a = moment(data, end, 0, d), moment_b = moment(data, end, 1, d);
  const tb_real tension = tb_get(data, K) * (distance - tb_get(data, REST));
  tb_real pull = tension * inverse;
  if (damped) {
    const tb_real spin = tb_dot(moment_b, end[1].w) - tb_dot(moment_a, end[0].w);
    const tb_real stretching = tb_dot(d, tb_sub(end[1].v, end[0].v)) + spin;
    pull = tb_select(distance == 0, tb_get(data, C), tb_fma(tb_get(data, C) * stretching, inverse, tension) * inverse);
  }
  load[0] = (tb_load){tb_scale(pull, d), tb_scale(pull, moment_a)};
  load[1] = (tb_load){tb_negate(load[0].force), tb_scale(-pull, moment_b)};
}

TB_INLINE void law(const tb_terms *terms, const double *data, const tb_motion *end, tb_load *load) {
  if (terms->traits & TB_USES_VELOCITY)
    act(true, data, end, load);
  else
    act(false, data, end, load);
}

TB_INLINE tb_real potential(const tb_terms *terms, const double *data, const tb_motion *end) {
  const tb_vec d = separation(data, end);
  const tb_real stretch = tb_sqrt(tb_dot(d, d)) - tb_get(data, REST);
  return tb_get(data, K) * stretch * stretch / 2;
}

TB_LAW(spring, 2, law)
TB_POTENTIAL(spring, 2, potential)

static const tb_force spring = {
    .size = sizeof(tb_force),
    .name = "spring",
    .summary = "a damped spring between two bodies, or a body and an anchor",
    .params = params,
    .rows = ROWS,
    .check = check,
    .prepare = prepare,
    .apply = TB_VERSIONS(spring_apply),
    .potential = TB_VERSIONS(spring_potential),
};
TB_PLUGIN(TB_FORCE_LAW(spring));
