/* All that a kind of joint includes, before any other header of tumble's.
 *
 * A kind says where its two frames are, and gives its equations for a vector of joints:
 *
 *   static int attach(tb_joining *joining) { return tb_attach(joining, &joining->args[AT], NULL); }
 *   TB_INLINE void equations(const tb_frame *a, const tb_frame *b, const double *constants, tb_equations *e) { ... }
 *   TB_JOINT(mine, equations, TB_PINNED, 0, 1, .summary = "...", .params = params, .attach = attach);
 *   TB_PLUGIN(TB_JOINT_KIND(mine));
 *
 * The equations are inlined once for each thing that may be wanted of them, so what is not wanted costs nothing. */
#ifndef TUMBLE_JOINT_H
#define TUMBLE_JOINT_H

#define TB_WIDE
#include "joint_abi.h"
#include "rotation.h"

/* A frame that is fixed in a body. Everything is in world axes. */
typedef struct {
  tb_vec origin, arm; /* its point is their sum; the body turns about the origin */
  tb_vec x, y, z;     /* its axes; z is the joint's */
  tb_quat q;          /* the same as a quaternion */
  tb_vec v, w;        /* the velocity of its point, and the angular velocity */
} tb_frame;

/* With p the velocity of a's point less that of the same place on b,
 *   g' = push . p + twist . (wa - wb),
 * so `push` and `twist` are the linear and the angular Jacobian. The bias is what g'' would be if neither body
 * accelerated. */
typedef struct {
  tb_real g, bias;
  tb_vec push, twist;
} tb_equation;

/* It starts as zero. */
typedef struct {
  tb_equation row[TB_MOST_EQUATIONS];
  tb_equation value; /* g is the value; its bias counts only under TB_GIVES_VALUE_BIAS */
  tb_real angle;     /* how far it is turned from holding, where the turning equations have false roots */
} tb_equations;

typedef void tb_joint_law(const tb_frame *a, const tb_frame *b, const double *constants, tb_equations *e);

/* ---- For `attach` ---- */

#define TB_AT_PARAM                                                                                                    \
  { "at", TB_VECTOR, 0, "its point, in world axes; by default a's centre of mass" }

/* Puts both frames at one point, on one axis. Either may be NULL, or not given. A particle can be held only at its
 * centre, so that is then the default. */
static inline int tb_attach(tb_joining *joining, const tb_value *at, const tb_value *axis) {
  const double *point = at && at->given ? at->vector : joining->end[joining->end[1].particle ? 1 : 0].position;
  for (int e = 0; e < 2; e++) {
    memcpy(joining->point[e], point, sizeof joining->point[e]);
    if (axis && axis->given) memcpy(joining->axis[e], axis->vector, sizeof joining->axis[e]);
  }
  return TB_OK;
}

/* ---- Equations that many kinds share ---- */

/* From b's point to a's. */
TB_INLINE tb_vec tb_offset(const tb_frame *a, const tb_frame *b) {
  return tb_add(tb_sub(a->origin, b->origin), tb_sub(a->arm, b->arm));
}

/* The acceleration of the tip of r, which turns with a frame at a steady rate. */
TB_INLINE tb_vec tb_centripetal(const tb_frame *frame, tb_vec r) { return tb_cross(frame->w, tb_cross(frame->w, r)); }

/* The bias of the offset. */
TB_INLINE tb_vec tb_offset_bias(const tb_frame *a, const tb_frame *b) {
  return tb_sub(tb_centripetal(a, a->arm), tb_centripetal(b, b->arm));
}

/* The first three equations of a pinned joint: the offset is zero. */
TB_INLINE void tb_pin(const tb_frame *a, const tb_frame *b, tb_equations *e) {
  const tb_vec d = tb_offset(a, b), bias = tb_offset_bias(a, b);
  e->row[0] = (tb_equation){d.x, bias.x, .push.x = TB_REAL(1)};
  e->row[1] = (tb_equation){d.y, bias.y, .push.y = TB_REAL(1)};
  e->row[2] = (tb_equation){d.z, bias.z, .push.z = TB_REAL(1)};
}

/* g = m . n, for m fixed in a and n fixed in b. Then g' = (m x n) . (wa - wb). */
TB_INLINE tb_equation tb_square(const tb_frame *a, tb_vec m, const tb_frame *b, tb_vec n) {
  const tb_vec twist_rate = tb_add_cross(tb_cross(tb_cross(a->w, m), n), m, tb_cross(b->w, n));
  return (tb_equation){tb_dot(m, n), tb_dot(twist_rate, tb_sub(a->w, b->w)), .twist = tb_cross(m, n)};
}

/* g = n . d, for the offset d and n fixed in b. Then g'' = n . d'' + 2 n' . d' + n'' . d. */
TB_INLINE tb_equation tb_along(const tb_frame *a, const tb_frame *b, tb_vec n) {
  const tb_vec d = tb_offset(a, b);
  const tb_real coriolis = 2 * tb_dot(tb_cross(b->w, n), tb_sub(a->v, b->v));
  return (tb_equation){tb_dot(n, d), tb_dot(n, tb_offset_bias(a, b)) + coriolis + tb_dot(tb_centripetal(b, n), d), n};
}

TB_INLINE tb_real tb_angle_between(tb_vec m, tb_vec n) {
  const tb_vec normal = tb_cross(m, n);
  return tb_atan2(tb_sqrt(tb_dot(normal, normal)), tb_dot(m, n));
}

/* Three equations from number `first` on: the frames are parallel. */
TB_INLINE void tb_lock_turns(const tb_frame *a, const tb_frame *b, tb_equations *e, int first) {
  e->row[first] = tb_square(a, a->y, b, b->z);
  e->row[first + 1] = tb_square(a, a->z, b, b->x);
  e->row[first + 2] = tb_square(a, a->x, b, b->y);
  const tb_quat turn = tb_product(tb_conjugate(b->q), a->q);
  e->angle = 2 * tb_atan2(tb_sqrt(tb_dot(turn.v, turn.v)), tb_abs(turn.w));
}

/* ---- The driver ---- */

#if TB_LANES == 8 && !defined(__clang__)
/* The motions of any eight bodies. One shuffle takes all that lie in the same block, as a mechanism's mostly do. */
TB_INLINE void tb_gather_motions(tb_blocks motions, const uint32_t *bodies, tb_real m[TB_MOTION_ROWS]) {
  const tb_mask numbers = {bodies[0], bodies[1], bodies[2], bodies[3], bodies[4], bodies[5], bodies[6], bodies[7]};
  TB_UNROLL for (size_t row = 0; row < TB_MOTION_ROWS; row++) m[row] = TB_REAL(0);
  for (unsigned left = 0xff; left;) {
    const size_t first = bodies[__builtin_ctz(left)] / TB_BLOCK * TB_BLOCK;
    const tb_mask here = (numbers & -TB_BLOCK) == (int64_t)first;
    TB_UNROLL for (size_t row = 0; row < TB_MOTION_ROWS; row++) m[row] =
        tb_select(here, __builtin_shuffle(tb_get(tb_at(motions, first), row), numbers), m[row]);
    left &= ~(unsigned)TB_X86(movemask)(here);
  }
}
#else
TB_INLINE void tb_gather_motions(tb_blocks motions, const uint32_t *bodies, tb_real m[TB_MOTION_ROWS]) {
  TB_UNROLL for (size_t row = 0; row < TB_MOTION_ROWS; row++) {
    tb_real x = {0};
    TB_UNROLL for (int k = 0; k < TB_LANES; k++) x[k] = tb_at(motions, bodies[k])[row * TB_BLOCK];
    m[row] = x;
  }
}
#endif

/* The frames at one end of the vector of joints that starts with number `first`. */
TB_INLINE tb_frame tb_frame_at(const tb_joint_set *set, size_t first, size_t end, bool aligned) {
  const uint32_t *bodies = set->bodies + (first / TB_BLOCK * 2 + end) * TB_BLOCK + first % TB_BLOCK;
  tb_real m[TB_MOTION_ROWS];
  if (aligned)
    TB_UNROLL for (size_t row = 0; row < TB_MOTION_ROWS; row++) m[row] = tb_get(tb_at(set->motion, bodies[0]), row);
  else
    tb_gather_motions(set->motion, bodies, m);
  const double *data = tb_at(set->data, first) + end * TB_FRAME_ROWS * TB_BLOCK;
  const tb_quat principal = {m[9], {m[10], m[11], m[12]}}, q = tb_product(principal, tb_get_quat(data, TB_FRAME_TURN));
  const tb_vec arm = tb_rotate(principal, tb_get_vec(data, TB_FRAME_POINT)), w = {m[6], m[7], m[8]};
  const tb_mat axes = tb_transpose(tb_matrix(q));
  return (tb_frame){
      {m[0], m[1], m[2]}, arm, axes.x, axes.y, axes.z, q, tb_add_cross((tb_vec){m[3], m[4], m[5]}, w, arm), w};
}

TB_INLINE void tb_put_value(double *out, const tb_frame *a, const tb_frame *b, tb_equation value) {
  const tb_vec d = tb_offset(a, b), sliding = tb_sub(a->v, tb_add_cross(b->v, b->w, d));
  tb_put(out, TB_VALUE + TB_G, value.g);
  tb_put(out, TB_VALUE + TB_BIAS, tb_dot(value.push, sliding) + tb_dot(value.twist, tb_sub(a->w, b->w)));
  tb_put_vec(out, TB_VALUE + TB_PUSH, value.push);
  tb_put_vec(out, TB_VALUE + TB_TWIST, value.twist);
  tb_put_vec(out, TB_VALUE_ARMS, a->arm);
  tb_put_vec(out, TB_VALUE_ARMS + 3, tb_add(b->arm, d));
}

TB_INLINE void tb_run_joint(const tb_joint_set *set, size_t first, bool aligned, uint32_t wanted, tb_joint_law *law,
                            uint32_t flags, size_t general, size_t turning) {
  const tb_frame a = tb_frame_at(set, first, 0, aligned), b = tb_frame_at(set, first, 1, aligned);
  const bool all = wanted == TB_WANT_ALL, pinned = flags & TB_PINNED;
  const bool jacobian = all || wanted == TB_WANT_JACOBIAN, g = all || wanted == TB_WANT_G;
  const bool value = all || wanted == TB_WANT_VALUE;
  const size_t linear = pinned ? 3 : general;
  double *out = tb_at(set->out, first);
  tb_equations e = {0};
  law(&a, &b, tb_at(set->data, first) + (size_t)TB_JOINT_CONSTANT * TB_BLOCK, &e);

  tb_real squares[2] = {0};
  TB_UNROLL for (size_t r = 0; r < linear + turning; r++) {
    const size_t row = TB_EQUATIONS + r * TB_EQUATION_ROWS;
    if (g) tb_put(out, row + TB_G, e.row[r].g);
    if (jacobian) tb_put(out, row + TB_BIAS, e.row[r].bias);
    if (all || (jacobian && r < general)) tb_put_vec(out, row + TB_PUSH, e.row[r].push);
    if (all || (jacobian && !(pinned && r < 3))) tb_put_vec(out, row + TB_TWIST, e.row[r].twist);
    squares[r >= linear] += e.row[r].g * e.row[r].g;
  }
  if (jacobian) tb_put_vec(out, TB_ARMS, a.arm);
  if (jacobian) tb_put_vec(out, TB_ARMS + 3, pinned ? b.arm : tb_add(b.arm, tb_offset(&a, &b)));
  if (g) tb_put(out, TB_REACH, (tb_largest(a.origin) + tb_largest(a.arm)) + (tb_largest(b.origin) + tb_largest(b.arm)));
  if (value) tb_put_value(out, &a, &b, e.value);
  if (value && flags & TB_GIVES_VALUE_BIAS) tb_put(out, TB_VALUE_BIAS, e.value.bias);
  if (all) tb_put(out, TB_GAP_DISTANCE, tb_sqrt(squares[0]));
  if (all) tb_put(out, TB_GAP_ANGLE, tb_max(e.angle, tb_sqrt(squares[1])));
}

TB_INLINE void tb_run_joints(const tb_joint_set *given, uint32_t wanted, tb_joint_law *law, uint32_t flags,
                             size_t general, size_t turning) {
  const tb_joint_set set = *given;
  for (size_t first = 0; first < set.count; first += TB_LANES) {
    if (set.aligned[first / TB_BLOCK])
      tb_run_joint(&set, first, true, wanted, law, flags, general, turning);
    else
      tb_run_joint(&set, first, false, wanted, law, flags, general, turning);
  }
}

/* Defines the descriptor `kind` and its kernels, from its equations, its flags, its numbers of general and of turning
 * equations, and its other fields. */
#define TB_JOINT_NAMED(kind, text, law, its_flags, its_general, its_turning, ...)                                      \
  TB_DECLARE_VERSIONS(void, kind##_equations, const tb_joint_set *);                                                   \
  void TB_VERSIONED(kind##_equations)(const tb_joint_set *set) {                                                       \
    switch (set->wanted) {                                                                                             \
    case TB_WANT_JACOBIAN: tb_run_joints(set, TB_WANT_JACOBIAN, law, its_flags, its_general, its_turning); break;      \
    case TB_WANT_G: tb_run_joints(set, TB_WANT_G, law, its_flags, its_general, its_turning); break;                    \
    case TB_WANT_VALUE: tb_run_joints(set, TB_WANT_VALUE, law, its_flags, its_general, its_turning); break;            \
    default: tb_run_joints(set, TB_WANT_ALL, law, its_flags, its_general, its_turning);                                \
    }                                                                                                                  \
  }                                                                                                                    \
  static const tb_joint kind = {.size = sizeof(tb_joint),                                                              \
                                .name = (text),                                                                        \
                                .flags = (its_flags),                                                                  \
                                .general = (its_general),                                                              \
                                .turning = (its_turning),                                                              \
                                .equations = TB_VERSIONS(kind##_equations),                                            \
                                __VA_ARGS__}

/* The same, for a kind whose name is that of its descriptor. */
#define TB_JOINT(kind, ...) TB_JOINT_NAMED(kind, #kind, __VA_ARGS__)

#endif
