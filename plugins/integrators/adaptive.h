/* The option `tolerance`: each island crosses the world's step in inner steps of its own choosing.
 *
 *   step_control control;
 *   for (begin_control(c, &control, t, h, order); next_attempt(c, &control, y); judge_attempt(c, &control, y)) {
 *     ... from control.rate and control.h, find control.slope and control.error ...
 *   }
 *
 * A step is accepted if its estimated error is within the tolerance, and the next is 0.9 error^(-1 / order) times as
 * long, within limits. Hairer, Norsett and Wanner, Solving Ordinary Differential Equations I, II.4. */
#ifndef ADAPTIVE_H
#define ADAPTIVE_H

#include <tumble/jointed.h>

#include "compensated.h"
#include "islands.h"

enum { TOLERANCE, POSITION_SCALE, VELOCITY_SCALE, RATES_SCALE, RELATIVE, MAX_STEP, MAX_ATTEMPTS };
static const tb_param adaptive_options[] = {
    [TOLERANCE] = {"tolerance", TB_NUMBER, TB_POSITIVE,
                   "takes inner steps, each with an error below this share of (scale + size) of each part of a state"},
    [POSITION_SCALE] = {"position_scale", TB_NUMBER, TB_POSITIVE,
                        "the scale of positions; by default the motion's, up to 1"},
    [VELOCITY_SCALE] = {"velocity_scale", TB_NUMBER, TB_POSITIVE, "the scale of velocities, likewise"},
    [RATES_SCALE] = {"rates_scale", TB_NUMBER, TB_POSITIVE, "the scale of angular velocities, likewise"},
    [RELATIVE] = {"relative", TB_BOOLEAN, 0, "false judges position and velocity by their scales alone", .preset = 1},
    [MAX_STEP] = {"max_step", TB_NUMBER, TB_POSITIVE, "the longest inner step"},
    [MAX_ATTEMPTS] = {"max_attempts", TB_INTEGER, TB_POSITIVE, "the most inner steps to try in one step of the world",
                      .preset = 1e6},
    {0},
};

/* The memory: the host's rows, what rounding has dropped from the sums that make x, v and w, and the highest speeds and
 * accelerations so far. */
enum { LOST_X = TB_PACE_ROWS, LOST_V = LOST_X + 3, LOST_W = LOST_V + 3 };
enum { LINEAR_PEAKS = LOST_W + 3, ANGULAR_PEAKS = LINEAR_PEAKS + 2, ADAPTIVE_ROWS = ANGULAR_PEAKS + 2 };

/* Its inverse can be squared, even with the least tolerance. */
static const double LEAST_SCALE = 1e-120;

static const double SAFETY = 0.9, LEAST_FACTOR = 0.2, LARGEST_FACTOR = 10;

/* How far a vector of bodies has come. Its times and steps are positive, whichever way the world's step goes. */
typedef struct {
  tb_real elapsed, lost; /* their sum is the time since the world's step began */
  tb_real proposed;      /* the step that the error allows */
  tb_real attempts;
  tb_mask unfinished, is_last, rejected; /* the last two, of its latest attempt */
  tb_mask knows_rate;
} progress;

typedef struct {
  double start, span;  /* of the world's step */
  double order;        /* the power of h in the estimated error */
  double least_growth; /* a step that could grow by less than this factor stays as it is */
  progress *progress;

  /* An attempt, in spans. The loads are told the times of one island; the others that try with it don't read them. */
  double t, lead_h;
  tb_mask *trying;
  tb_real *h;
  tb_state *rate;           /* f(t, y) */
  tb_state *slope;          /* out: the step ends at y + h slope */
  tb_real *error;           /* out: as a share of what is allowed */
  const tb_state *end_rate; /* out: f at the end, from a method that has it anyway */
} step_control;

/* The radius of gyration turns angles into lengths. A particle has none. */
TB_INLINE tb_real gyration_radius(const tb_context *c, const tb_body *body) {
  const tb_real radius = tb_sqrt(tb_largest(body->moments)) / tb_sqrt(body->mass);
  return c->job->mounts.rows ? tb_select(body->mobility.angular.z != 0, radius, 0) : radius;
}

/* The length to which the positions of span element i are rounded in a step from y. */
TB_INLINE tb_real rounding_length(const tb_context *c, size_t i, const tb_state *y, tb_real h) {
  const tb_real radius = gyration_radius(c, &c->body[i]), speed = tb_largest(y[i].v);
  const tb_real length = tb_fma(h, tb_fma(h, tb_largest(c->body[i].steady.linear), speed), tb_largest(y[i].x) + radius);
  if (!tb_joints_of(c)) return length;
  const tb_real travel = h * tb_fma(radius, tb_largest(y[i].w), speed);
  return length * tb_fma(tb_get(tb_rows(c, c->job->joints->coarseness, i), 0), travel * travel, 1);
}

/* What `own` holds for the present attempt: the three scales, where their options are; that of the attitude; and the
 * most that the size of x may add to its scale. */
enum { ATTITUDE_SCALE = RATES_SCALE + 1, MOST_POSITION };

TB_INLINE tb_real scale_of(const tb_context *c, size_t i, size_t which) { return c->body[i].own[which]; }

/* The sizes of a translation or of a rotation. */
typedef struct {
  tb_real extent, speed;
} motion_size;

/* Its speed is the highest so far, or after an Euler step of h. Its extent is speed^2 / acceleration, which is a
 * swing's amplitude or an orbit's radius, wherever the origin is. Neither asks for an error below the rounding of the
 * time, or of a pose of the size `length`: a body at rest under loads that cancel would have its noise resolved. */
TB_INLINE motion_size size_of_motion(double *peaks, tb_vec velocity, tb_vec acceleration, tb_real length, tb_real h,
                                     double time, double tolerance) {
  const tb_real v = tb_largest(velocity), a = tb_largest(acceleration);
  const tb_real peak_v = tb_max(v, tb_get(peaks, 0)), peak_a = tb_max(a, tb_get(peaks, 1));
  tb_put(peaks, 0, peak_v);
  tb_put(peaks, 1, peak_a);
  const tb_real speed = tb_max(peak_v, tb_fma(h, a, v));
  const tb_real extent = tb_select(peak_a > 0, speed * tb_max(speed / peak_a, h), INFINITY);
  const double rounding = DBL_EPSILON / tolerance;
  return (motion_size){tb_fma(rounding, tb_fma(time, speed, length), extent) + LEAST_SCALE,
                       tb_fma(rounding, tb_fma(time, a, length / h), speed) + LEAST_SCALE};
}

/* For attempts of the lengths control->h. A scale that is not given is the motion's, but at most 1. A step below the
 * rounding of the time gets 1, which lets it cross a jump that starts a body from rest. */
TB_OUTLINE int find_scales(tb_context copy, const step_control *control, const tb_state *y) {
  tb_context *c = &copy;
  const tb_value *options = c->options;
  const double tolerance = options[TOLERANCE].number, time = fabs(control->start) + fabs(control->span);
  const bool given = options[POSITION_SCALE].given && options[VELOCITY_SCALE].given && options[RATES_SCALE].given;
  tb_real *length = control->error;
  for (size_t i = 0; !given && i < c->n; i++) length[i] = rounding_length(c, i, y, tb_abs(control->h[i]));
  if (!given) island_maximum(c, length);
  for (size_t i = 0; i < c->n; i++) {
    tb_real *scale = c->body[i].own;
    if (!given) {
      double *memory = tb_memory(c, i);
      const tb_real h = tb_abs(control->h[i]), radius = gyration_radius(c, &c->body[i]);
      const tb_real angle = tb_select(radius > 0, length[i] / radius, 1);
      const motion_size linear = size_of_motion(memory + (size_t)LINEAR_PEAKS * TB_BLOCK, y[i].v, control->rate[i].v,
                                                length[i], h, time, tolerance);
      const motion_size angular = size_of_motion(memory + (size_t)ANGULAR_PEAKS * TB_BLOCK, y[i].w, control->rate[i].w,
                                                 angle, h, time, tolerance);
      scale[POSITION_SCALE] = scale[MOST_POSITION] = linear.extent;
      scale[VELOCITY_SCALE] = linear.speed;
      scale[ATTITUDE_SCALE] = angular.extent;
      scale[RATES_SCALE] = angular.speed;
      for (size_t k = POSITION_SCALE; k <= ATTITUDE_SCALE; k++)
        scale[k] = tb_select(h > DBL_EPSILON * time, tb_min(scale[k], TB_REAL(1)), 1);
    }
    for (size_t k = POSITION_SCALE; k <= RATES_SCALE; k++)
      if (options[k].given) scale[k] = TB_REAL(options[k].number);
    if (options[POSITION_SCALE].given) scale[MOST_POSITION] = TB_REAL(INFINITY);
    if (options[RATES_SCALE].given) scale[ATTITUDE_SCALE] = TB_REAL(1);
  }
  return c->status;
}

/* The square of the change h k, as a share of the error that is allowed at y. A rate of q is one of the angle. */
TB_INLINE tb_real squared_norm(const tb_context *c, size_t i, const tb_state *y, tb_real h, const tb_state *k) {
  const double relative = c->options[RELATIVE].number;
  const tb_real *scale = c->body[i].own, s = h / c->options[TOLERANCE].number;
  const tb_real position = tb_min(scale[MOST_POSITION], tb_largest(y->x));
  const tb_vec x = tb_scale(s / tb_fma(relative, position, scale[POSITION_SCALE]), k->x);
  const tb_vec v = tb_scale(s / tb_fma(relative, tb_largest(y->v), scale[VELOCITY_SCALE]), k->v);
  const tb_vec w = tb_scale(s / (tb_largest(y->w) + scale[RATES_SCALE]), k->w);
  const tb_quat q = tb_scale_quat(s / scale[ATTITUDE_SCALE], k->q);
  return (tb_dot(x, x) + tb_dot(v, v)) + (tb_dot(w, w) + tb_dot_quat(q, q));
}

TB_OUTLINE int fail_at(tb_job *job, int status, const char *cause, double t) {
  snprintf(job->message, TB_MESSAGE, "at time %.15g %s", t, cause);
  return status;
}

/* Ends the job if any of these lanes of span element i is set. */
TB_INLINE void fail_where(tb_context *c, const step_control *control, size_t i, tb_mask lanes, int status,
                          const char *cause) {
  if (!TB_RARELY(tb_any(lanes))) return;
  for (int k = 0; k < TB_LANES && c->status == TB_OK; k++)
    if (TB_LANE(lanes, k))
      c->status = fail_at(c->job, status, cause,
                          control->start + copysign(TB_LANE(control->progress[i].elapsed, k), control->span));
}

TB_INLINE void begin_control(tb_context *c, step_control *control, double t, double h, double order) {
  *control = (step_control){.start = t, .span = h, .order = order, .least_growth = 1};
  control->progress = tb_scratch(c, __COUNTER__, c->n * sizeof(progress));
  control->trying = tb_scratch(c, __COUNTER__, 2 * c->n * sizeof(tb_mask));
  control->h = tb_scratch(c, __COUNTER__, 2 * c->n * sizeof(tb_real));
  control->rate = tb_scratch(c, __COUNTER__, 2 * c->n * sizeof(tb_state));
  if (c->status != TB_OK) return;
  control->error = control->h + c->n;
  control->slope = control->rate + c->n;

  /* Islands may have merged since the last step. */
  EACH (i) control->h[i] = tb_get(tb_memory(c, i), TB_NEXT_STEP);
  island_maximum(c, control->h);
  EACH (i) control->progress[i] = (progress){.proposed = control->h[i], .unfinished = c->body[i].live};
  if (c->options[TOLERANCE].number < DBL_EPSILON / 4)
    c->status = fail_at(c->job, TB_DIVERGED, "the tolerance cannot be met: it is below the rounding of the state", t);
}

/* One call of the loads has one time. Where they may read it, islands therefore take turns. Returns the first body that
 * tries, or the number of lanes if all have arrived. */
TB_INLINE size_t choose_islands(const tb_context *c, step_control *control) {
  const size_t lanes = c->n * TB_LANES;
  EACH (i) control->trying[i] = control->progress[i].unfinished;
  size_t lead = 0;
  while (lead < lanes && !OF_BODY(control->trying, lead)) lead++;
  if (!tb_has_forces(c) || c->traits & TB_TIMELESS) return lead;
  for (size_t k = lead + 1; k < c->job->count; k++)
    if (!has_islands(c) || c->job->islands[k] != c->job->islands[lead]) OF_BODY(control->trying, k) = 0;
  return lead;
}

/* Finds f(t, y) for those that lack it. Those that have no step yet get one in which they would move by the share
 * tolerance^(1 / order) of their size, which is right if every derivative is as large as the first suggests. */
TB_INLINE void find_first_rates(tb_context *c, step_control *control, const tb_state *y) {
  tb_mask *lacking = control->trying + c->n, without_step = {0};
  EACH (i) lacking[i] = control->trying[i] & tb_not(control->progress[i].knows_rate);
  if (!any_of(c, lacking)) return;
  rates_for(c, lacking, control->t, y, control->slope);
  EACH (i) {
    const tb_state *k = &control->slope[i];
    copy_where(lacking[i], &control->rate[i], k);
    control->progress[i].knows_rate |= lacking[i];
    without_step |= lacking[i] & (control->progress[i].proposed == 0);
    fail_where(c, control, i, lacking[i] & tb_not(tb_norm1(k->v) + tb_norm1(k->w) < INFINITY), TB_DIVERGED,
               "the loads are not finite");
  }
  if (!tb_any(without_step)) return;
  const double tolerance = c->options[TOLERANCE].number, span = fabs(control->span);
  const double share = pow(tolerance, 1 / control->order);
  EACH (i) control->h[i] = TB_REAL(share * span);
  if (c->status == TB_OK) c->status = find_scales(*c, control, y);
  EACH (i) control->error[i] = tb_sqrt(squared_norm(c, i, &y[i], TB_REAL(span * tolerance), &control->rate[i]));
  island_maximum(c, control->error);
  EACH (i) {
    const tb_real first = span * tb_max(share / tb_max(control->error[i], TB_REAL(share)), TB_REAL(0x1p-40));
    control->progress[i].proposed =
        tb_select(lacking[i] & (control->progress[i].proposed == 0), first, control->progress[i].proposed);
  }
}

/* Whether another attempt is due. When none is, either all have arrived or the step has failed. */
TB_INLINE bool next_attempt(tb_context *c, step_control *control, const tb_state *y) {
  poll_interrupt(c);
  if (c->status != TB_OK) return false;
  const size_t lead = choose_islands(c, control);
  if (lead == c->n * TB_LANES) return false;
  const double sign = copysign(1, control->span), span = fabs(control->span);
  const double longest = c->options[MAX_STEP].given ? c->options[MAX_STEP].number : INFINITY;
  control->t = control->start + sign * TB_LANE(control->progress[lead / TB_LANES].elapsed, lead % TB_LANES);
  find_first_rates(c, control, y);
  EACH (i) {
    progress *p = &control->progress[i];
    /* A step stretches a little, rather than leave a sliver. */
    const tb_real left = (span - p->elapsed) - p->lost;
    p->is_last = (left <= 1.01 * p->proposed) & (left <= (1 + 1e-9) * longest);
    control->h[i] =
        tb_select(control->trying[i], sign * tb_select(p->is_last, left, tb_min(p->proposed, TB_REAL(longest))), 0);
    fail_where(c, control, i, control->trying[i] & (p->attempts >= c->options[MAX_ATTEMPTS].number), TB_EXHAUSTED,
               "the tolerance was not met within max_attempts inner steps: the scene may be stiff, a force may "
               "chatter, or the loads may be too coarsely rounded for the scales");
  }
  control->lead_h = OF_BODY(control->h, lead);
  if (c->status == TB_OK) c->status = find_scales(*c, control, y);
  return c->status == TB_OK;
}

TB_INLINE void accept_step(const tb_context *c, step_control *control, size_t i, tb_mask lanes, tb_state *y) {
  double *memory = tb_memory(c, i);
  progress *p = &control->progress[i];
  const tb_real h = control->h[i];
  const tb_state *k = &control->slope[i];
  add_vector_compensated(lanes, &y->x, memory, LOST_X, tb_scale(h, k->x));
  add_vector_compensated(lanes, &y->v, memory, LOST_V, tb_scale(h, k->v));
  add_vector_compensated(lanes, &y->w, memory, LOST_W, tb_scale(h, k->w));
  y->q = tb_select_quat(lanes, tb_normalize(tb_madd_quat(y->q, h / 2, k->q)), y->q);
  add_compensated(lanes, &p->elapsed, &p->lost, tb_abs(h));
  p->unfinished &= tb_not(lanes & p->is_last);
  if (control->end_rate) copy_where(lanes, &control->rate[i], &control->end_rate[i]);
  if (!control->end_rate) p->knows_rate &= tb_not(lanes);
}

/* The step to try after one of length h. */
TB_INLINE tb_real next_step(const step_control *control, const progress *p, tb_mask trying, tb_real h, tb_real error) {
  tb_real factor = TB_REAL(1);
  for (int k = 0; k < TB_LANES; k++)
    if (TB_LANE(trying, k)) TB_LANE(factor, k) = SAFETY * pow(TB_LANE(error, k), -1 / control->order);
  factor = tb_max(tb_min(factor, tb_select(p->rejected, 1, LARGEST_FACTOR)), TB_REAL(LEAST_FACTOR));
  factor = tb_select((factor > 1) & (factor < control->least_growth), 1, factor);
  /* A step that was cut short says nothing against a longer one. */
  return tb_select((factor >= 1) & p->is_last, tb_max(factor * h, p->proposed), factor * h);
}

/* Accepts or rejects each island's attempt, and chooses its next. */
TB_INLINE void judge_attempt(tb_context *c, step_control *control, tb_state *y) {
  /* Forces in Lua refuse a stage that is not finite. Their world is one island, whose step was too long. */
  const bool overflowed = c->status == TB_DIVERGED;
  if (overflowed) c->status = TB_OK;
  if (c->status != TB_OK) return;
  island_maximum(c, control->error);
  EACH (i) {
    progress *p = &control->progress[i];
    double *memory = tb_memory(c, i);
    const tb_real error = overflowed ? TB_REAL(INFINITY) : control->error[i];
    const tb_mask trying = control->trying[i], good = trying & (error <= 1), bad = trying & tb_not(good);
    p->proposed = tb_select(trying, next_step(control, p, trying, tb_abs(control->h[i]), error), p->proposed);
    p->attempts += tb_select(trying, 1, 0);
    p->rejected = bad | (p->rejected & tb_not(trying));
    if (tb_any(good)) accept_step(c, control, i, good, &y[i]);
    tb_put(memory, TB_ACCEPTED, tb_get(memory, TB_ACCEPTED) + tb_select(good, 1, 0));
    tb_put(memory, TB_REJECTED, tb_get(memory, TB_REJECTED) + tb_select(bad, 1, 0));
    tb_put(memory, TB_NEXT_STEP, p->proposed);
    /* The time is kept to twice the precision, so a jump in a force can be crossed in less than its last bit. */
    const tb_real least_step = 0x1p-64 * tb_max(p->elapsed, TB_REAL(0x1p-40 * fabs(control->span)));
    fail_where(c, control, i, trying & p->unfinished & (p->proposed < least_step), TB_DIVERGED,
               "the step shrank to nothing: the motion may be singular there");
    control->h[i] = tb_select(good, control->h[i], 0);
  }
  tb_real *projected = control->error;
  tb_pass_joints(c, y, control->h, projected);
  EACH (i) control->progress[i].knows_rate &= projected[i] == 0;
}

TB_INLINE int check_fixed_options(tb_job *job) {
  for (size_t k = TOLERANCE + 1; adaptive_options[k].name; k++)
    if (job->options[k].given) return TB_REFUSE(job, "the option %s needs a tolerance", adaptive_options[k].name);
  return TB_OK;
}

/* Makes the method `name` from its fixed step and the one that it takes with a tolerance. Its memory is at least
 * ADAPTIVE_ROWS. */
#define ADAPTIVE_METHOD(name, step, adaptive_step, ...)                                                                \
  TB_FAMILY(name, TB_QUATERNION, step, NULL)                                                                           \
  TB_FORM(name##_adaptive, TB_STEADY, TB_QUATERNION, adaptive_step, NULL)                                              \
  TB_FORM(name##_adaptive, TB_COUPLED, TB_QUATERNION, adaptive_step, NULL)                                             \
  TB_DECLARE_VERSIONS(int, name, tb_job *);                                                                            \
  int TB_VERSIONED(name)(tb_job * job) {                                                                               \
    if (job->options[TOLERANCE].given)                                                                                 \
      return job->loads ? name##_adaptive_TB_COUPLED(job, NULL) : name##_adaptive_TB_STEADY(job, NULL);                \
    return check_fixed_options(job) == TB_OK ? name##_run(job, NULL) : TB_FAILED;                                      \
  }                                                                                                                    \
  enum { name##_holds = TB_HOLDS_QUATERNION };                                                                         \
  TB_METHOD(name, TB_ADAPTS, .params = adaptive_options, __VA_ARGS__)

#endif
