/* A shape against a plane. Each of its ellipsoids touches at its lowest point, the support point in the direction d
 * into the plane. In the ellipsoid's own axes, and with D the diagonal of its squared radii, that is
 *
 *   p = D d / s,    s = sqrt(d . D d).
 *
 * As the body turns, d' = d x w in its axes, and the point travels over the surface at p' = (D d' - p (p . d')) / s.
 *
 * A disc that lies flat has no lowest point, and rests on its whole rim. So a disc has four points, a quarter turn
 * apart: the lowest, the highest, and two at the sides that reach the plane just as it falls flat. While it is flat
 * they turn to put a corner of their square toward the centre of pressure, so that it tips as a circle would. */
#include "pair.h"

/* Below this tilt, in radians, errors of integration decide which point of a rim is lowest. */
static const double flat_tilt = 1e-9;

/* A flat rim's first point is where it is tilting, from this rate on. To follow a slower one would be too stiff. */
static const double least_tilting = 1e-4;

/* The lowest point runs round the rim at a rate that grows as 1 / tilt. Below this tilt that is left out: it would last
 * too short a time to matter, but a stage that met it would spread it over a whole step. */
static const double least_rolling_tilt = 1e-7;

/* A centre of pressure within this share of the radius from the line of the first point is on it. */
static const double off_bearing = 1e-12;

typedef struct {
  tb_pair pair;
  placement place;
  const tb_ellipsoid *ellipsoids; /* first the discs, which have the rims */
  tb_vec point, normal;
  tb_vec downhill; /* of unit length, in the plane */
  double gravity;
} plane_pair;
_Static_assert(sizeof(plane_pair) <= PAIR_BYTES, "a pair must fit");

/* Directions in the shape's axes. */
typedef struct {
  tb_vec down, down_rate, downhill;
  const tb_rim *rims;
  const tb_mat *to_world;
} directions;

/* A point of the shape, from the origin of the body's motion, and its velocity over the shape. Both in its axes. */
typedef struct {
  tb_vec arm, travel;
  bool level; /* it travels parallel to the plane, as a lowest or highest point does */
} surface_point;

TB_INLINE directions directions_of(const plane_pair *pair, const motion *body, const tb_rim *rims) {
  const tb_vec down = tb_negate(pair->normal);
  directions in_shape = {apply_transpose(body->R, down), apply_transpose(body->R, tb_cross(down, body->w)),
                         .rims = rims, .to_world = &body->R};
  if (pair->pair.rim_count) in_shape.downhill = apply_transpose(body->R, pair->downhill);
  return in_shape;
}

TB_INLINE bool is_sphere(const tb_ellipsoid *e) { return e->radii[0] == e->radii[1] && e->radii[0] == e->radii[2]; }

/* These three give a point from the ellipsoid's centre. */

TB_INLINE surface_point lowest_of_sphere(double radius, const directions *in_shape) {
  return (surface_point){tb_scale(radius, in_shape->down), tb_scale(radius, in_shape->down_rate), true};
}

static surface_point lowest_of_ellipsoid(const tb_ellipsoid *e, const directions *in_shape) {
  const tb_mat axes = tb_mat_of(e->axes);
  const tb_vec d = apply_transpose(axes, in_shape->down), d_rate = apply_transpose(axes, in_shape->down_rate);
  const tb_vec squares = tb_times(tb_vec_of(e->radii), tb_vec_of(e->radii));
  const double s = sqrt(tb_dot(d, tb_times(squares, d)));
  const tb_vec p = tb_over(tb_times(squares, d), s);
  const tb_vec travel = tb_over(tb_madd(tb_times(squares, d_rate), -tb_dot(p, d_rate), p), s);
  return (surface_point){tb_apply(axes, p), tb_apply(axes, travel), true};
}

/* In the disc's axes, where it is tilted or about to tilt; zero if it lies flat and still. */
static tb_vec tilt_of(const tb_ellipsoid *e, const directions *in_shape) {
  const tb_mat axes = tb_mat_of(e->axes);
  const tb_vec d = apply_transpose(axes, in_shape->down), d_rate = apply_transpose(axes, in_shape->down_rate);
  if (hypot(d.x, d.y) > flat_tilt) return (tb_vec){d.x, d.y, 0};
  return hypot(d_rate.x, d_rate.y) > least_tilting ? (tb_vec){d_rate.x, d_rate.y, 0} : (tb_vec){0};
}

/* In the disc's axes. */
static tb_vec toward_first_point(const tb_ellipsoid *e, size_t rim, const directions *in_shape) {
  const tb_vec tilt = tilt_of(e, in_shape);
  if (tb_norm1(tilt) > 0) return tilt;
  const tb_vec bearing = in_shape->rims ? tb_vec_of(in_shape->rims[rim].bearing) : (tb_vec){0};
  const tb_vec own = tb_norm1(bearing) > 0 ? apply_transpose(*in_shape->to_world, bearing) : in_shape->downhill;
  return apply_transpose(tb_mat_of(e->axes), own);
}

static surface_point point_of_rim(const tb_ellipsoid *e, size_t rim, size_t quarters, const directions *in_shape) {
  const tb_mat axes = tb_mat_of(e->axes);
  const tb_vec d = apply_transpose(axes, in_shape->down), d_rate = apply_transpose(axes, in_shape->down_rate);
  const tb_vec toward = toward_first_point(e, rim, in_shape);
  const double tilt = hypot(d.x, d.y);
  tb_vec p = tb_scale(e->radii[0] / hypot(toward.x, toward.y), (tb_vec){toward.x, toward.y, 0});
  for (size_t k = 0; k < quarters; k++) p = (tb_vec){-p.y, p.x, 0};
  const double turning = tilt > least_rolling_tilt ? tb_cross(d, d_rate).z / (tilt * tilt) : 0;
  return (surface_point){tb_apply(axes, p), tb_apply(axes, (tb_vec){-turning * p.y, turning * p.x, 0}),
                         quarters % 2 == 0};
}

TB_INLINE surface_point find_point(const plane_pair *pair, size_t point, const directions *in_shape) {
  const bool on_rim = point < TB_RIM_POINTS * pair->pair.rim_count;
  const tb_ellipsoid *e =
      &pair->ellipsoids[on_rim ? point / TB_RIM_POINTS : point - (TB_RIM_POINTS - 1) * pair->pair.rim_count];
  surface_point found;
  if (on_rim)
    found = point_of_rim(e, point / TB_RIM_POINTS, point % TB_RIM_POINTS, in_shape);
  else if (is_sphere(e))
    found = lowest_of_sphere(e->radii[0], in_shape);
  else
    found = lowest_of_ellipsoid(e, in_shape);
  found.arm = tb_add(tb_sub(tb_vec_of(e->center), pair->place.origin), found.arm);
  return found;
}

TB_INLINE double height_of(const plane_pair *pair, const motion *body) {
  return tb_dot(pair->normal, tb_sub(body->x, pair->point));
}

static void distances(const tb_pair *head, const double *a, const double *b, const tb_rim *rims, double *found,
                      double *rates) {
  const plane_pair *pair = (const plane_pair *)head;
  const motion body = motion_of(a, &pair->place);
  const directions in_shape = directions_of(pair, &body, rims);
  const double height = height_of(pair, &body), climb = tb_dot(pair->normal, body.v);
  for (size_t k = 0; k < head->points; k++) {
    const surface_point p = find_point(pair, k, &in_shape);
    found[k] = height - tb_dot(in_shape.down, p.arm);
    if (rates) rates[k] = climb - tb_dot(in_shape.down_rate, p.arm) - (p.level ? 0 : tb_dot(in_shape.down, p.travel));
  }
}

/* The side points of a rim bear a load only when it is flat, and are then points of the material. */
static void examine(const tb_pair *head, const double *a, const double *b, const tb_rim *rims, const uint32_t *points,
                    size_t count, tb_contact_point *restrict out) {
  const plane_pair *pair = (const plane_pair *)head;
  const motion body = motion_of(a, &pair->place);
  const directions in_shape = directions_of(pair, &body, rims);
  const double height = height_of(pair, &body);
  for (size_t k = 0; k < count; k++) {
    const surface_point p = find_point(pair, points[k], &in_shape);
    const tb_vec arm = tb_apply(body.R, p.arm), travel = p.level ? tb_apply(body.R, p.travel) : (tb_vec){0};
    out[k].distance = height - tb_dot(in_shape.down, p.arm);
    out[k].feature = 0;
    tb_store(out[k].normal, pair->normal);
    tb_store(out[k].normal_rate, (tb_vec){0});
    tb_store(out[k].arm[0], arm);
    tb_store(out[k].arm[1], tb_add(body.x, arm));
    tb_store(out[k].bias, tb_cross(body.w, tb_add_cross(travel, body.w, arm)));
  }
}

/* Of a disc, in world axes. */
static tb_vec axis_of(const tb_ellipsoid *e, const motion *body) {
  return tb_apply(body->R, tb_transpose(tb_mat_of(e->axes)).z);
}

/* Near the flat pose a rim's lowest point can race round it, however slowly the disc turns. A stage that met that would
 * spread a great force over a whole step. So a step may change the disc's axis by half its tilt. Its weight also swings
 * that point from side to side, at a rate of about sqrt(g / (radius tilt)). */
static double smooth_time(const tb_pair *head, size_t point, const double *a) {
  const plane_pair *pair = (const plane_pair *)head;
  if (point >= TB_RIM_POINTS * head->rim_count) return INFINITY;
  const motion body = motion_of(a, &pair->place);
  const tb_ellipsoid *e = &pair->ellipsoids[point / TB_RIM_POINTS];
  const tb_vec axis = axis_of(e, &body);
  const double tilt = tb_norm(tb_cross(axis, pair->normal));
  if (tilt <= flat_tilt) return INFINITY;
  return fmin(tilt / 2 / tb_norm(tb_cross(body.w, axis)), sqrt(e->radii[0] * tilt / pair->gravity));
}

/* The line from the first point to the third is laid through the centre of pressure; or, as the rim lands, along its
 * motion, where friction will put that. */
__attribute__((nonnull)) static int turn_rims(const tb_pair *head, const double *a, const double *forces,
                                              tb_rim *rims) {
  const plane_pair *pair = (const plane_pair *)head;
  const motion body = motion_of(a, &pair->place);
  const directions in_shape = directions_of(pair, &body, rims);
  bool moved = false;
  for (size_t k = 0; k < head->rim_count; k++) {
    const tb_ellipsoid *e = &pair->ellipsoids[k];
    const double *f = forces + TB_RIM_POINTS * k;
    const double load = fabs(f[0]) + fabs(f[1]) + fabs(f[2]) + fabs(f[3]);
    if (isnan(load) || tb_norm1(tilt_of(e, &in_shape)) > 0) continue;
    const tb_vec first = tb_apply(body.R, point_of_rim(e, k, 0, &in_shape).arm);
    const tb_vec second = tb_cross(axis_of(e, &body), first);
    const double along = load > 0 ? f[0] - f[2] : tb_dot(body.v, first);
    const double across = load > 0 ? f[1] - f[3] : tb_dot(body.v, second);
    if (fabs(across) <= off_bearing * (load > 0 ? load : tb_norm(body.v) * e->radii[0])) continue;
    const double scale = copysign(1 / hypot(along, across), along);
    tb_store(rims[k].bearing, tb_madd(tb_scale(scale * along, first), scale * across, second));
    moved = true;
  }
  return moved;
}

/* On a level plane any direction in it will do. */
static tb_vec downhill_of(tb_vec normal, tb_vec gravity) {
  tb_vec across = tb_cross(gravity, normal);
  if (tb_norm(across) <= flat_tilt * tb_norm(gravity))
    across = tb_cross(fabs(normal.x) < 0.7 ? (tb_vec){1, 0, 0} : (tb_vec){0, 1, 0}, normal);
  const tb_vec along = tb_cross(normal, across);
  return tb_over(along, tb_norm(along));
}

/* A sphere's lowest point moves as its centre does. */
static double sweep_of(const tb_collider *shape) {
  double sweep = 0;
  for (const tb_ellipsoid *e = shape->ellipsoids; e < shape->ellipsoids + shape->count; e++) {
    const double lever = tb_norm(tb_sub(tb_vec_of(e->center), tb_vec_of(shape->origin)));
    sweep = fmax(sweep, lever + (is_sphere(e) ? 0 : tb_largest(tb_vec_of(e->radii))));
  }
  return sweep;
}

int pair_with_plane(const tb_pairing *pairing, tb_pair *pair) {
  const tb_collider *shape = &pairing->a;
  size_t discs = 0;
  while (discs < shape->count && tb_is_disc(&shape->ellipsoids[discs])) discs++;
  /* A lone point has no size but its lever, if it has that. */
  double size = size_of(shape);
  if (size == 0) size = tb_norm(tb_sub(tb_vec_of(shape->ellipsoids->center), tb_vec_of(shape->origin)));
  if (size == 0) size = 1;
  const tb_vec normal = tb_vec_of(pairing->normal);
  *(plane_pair *)pair = (plane_pair){
      .pair = {shape->count + (TB_RIM_POINTS - 1) * discs,
               size,
               distances,
               examine,
               discs ? smooth_time : NULL,
               discs ? 20 * flat_tilt * size : 0,
               discs,
               turn_rims,
               {sweep_of(shape)}},
      .place = placement_of(shape),
      .ellipsoids = shape->ellipsoids,
      .point = tb_vec_of(pairing->point),
      .normal = normal,
      .downhill = downhill_of(normal, tb_vec_of(pairing->gravity)),
      .gravity = tb_norm(tb_vec_of(pairing->gravity)),
  };
  return TB_OK;
}
