/* A sphere against a sphere, capsule or box, and two capsules.
 *
 * Each is a core with a radius round it: a point, a segment, or a box with no radius. With d the vector between the
 * closest points of the two cores, the distance is |d| less the radii, and the normal is along d. A closest point
 * inside a segment, an edge or a face slides along it so as to keep e . d = 0 for each of its directions e. The
 * derivative of those equations gives the rates of sliding, and with them the rates of the normal and of the arms. */
#include "pair.h"

/* Segments nearer to parallel than this sine have no point of crossing that round-off leaves. Their ends are then no
 * further apart than the crossing, but for its square. */
static const double parallel = 1e-6;

/* A box about its centre, along its shape's axes. A segment lies along z, and a point has no extent. */
typedef struct {
  placement place;
  tb_vec center, half;
  double radius;
} core;

typedef struct {
  tb_pair pair;
  core core[2];
  bool swapped; /* core[0] is b's, so that a sphere always comes first */
} body_pair;
_Static_assert(sizeof(body_pair) <= PAIR_BYTES, "a pair must fit");

/* The two cores at an instant, in world axes. */
typedef struct {
  const core *core;
  motion body[2];
  tb_vec center[2]; /* from the origin of its body's motion */
  tb_vec offset;    /* from the second origin to the first */
} posed;

/* A point of each core, in world axes. */
typedef struct {
  tb_vec arm[2];
  double length; /* of d; negative inside a box, and INFINITY if there are no such points */
  tb_vec normal;
  int directions; /* along which they slide */
  tb_vec direction[2];
  int owner[2];
  uint32_t feature; /* as in tb_contact_point, and likewise: */
  double margin;
} closest;

TB_INLINE tb_vec axis_of(const posed *p, int k) { return tb_transpose(p->body[k].R).z; }
TB_INLINE tb_vec separation(const posed *p, const tb_vec arm[2]) { return tb_add(p->offset, tb_sub(arm[0], arm[1])); }

static void set_normal(const posed *p, closest *c) {
  const tb_vec d = separation(p, c->arm);
  c->length = sqrt(tb_dot(d, d));
  c->normal = c->length > 0 ? tb_over(d, c->length) : tb_transpose(p->body[1].R).x;
}

/* A feature of a core has two bits for each axis, which say where it lies along that. */
enum { BETWEEN = 1, LOW_END, HIGH_END };

/* From the point of core `from` that lies `along` its axis, to a feature of the other core, or with 0 to the nearest.
 */
static closest point_to_core(const posed *p, int from, double along, uint32_t feature) {
  const int to = !from;
  closest c = {.arm = {p->center[0], p->center[1]}, .margin = INFINITY};
  c.arm[from] = tb_madd(c.arm[from], along, axis_of(p, from));
  const tb_mat columns = tb_transpose(p->body[to].R);
  const tb_vec axes[3] = {columns.x, columns.y, columns.z};
  double at[3], half[3];
  tb_store(at, tb_scale(from ? -1 : 1, tb_apply(columns, separation(p, c.arm))));
  tb_store(half, p->core[to].half);

  /* From inside a box, the way out is through the nearest face. */
  int face = 0;
  for (int k = 1; k < 3; k++)
    if (fabs(at[k]) - half[k] > fabs(at[face]) - half[face]) face = k;
  const bool inside = !feature && fabs(at[face]) < half[face];
  for (int k = 0; k < 3; k++) {
    const bool between = fabs(at[k]) < half[k] && !(inside && k == face);
    const uint32_t nearest = between ? BETWEEN : signbit(at[k]) ? LOW_END : HIGH_END;
    const uint32_t where = feature ? feature >> 2 * k & 3 : nearest;
    const double side = where == LOW_END ? -1 : 1;
    c.feature |= where << 2 * k;
    if (half[k] > 0) c.margin = fmin(c.margin, where == BETWEEN ? half[k] - fabs(at[k]) : side * at[k] - half[k]);
    c.arm[to] = tb_madd(c.arm[to], where == BETWEEN ? at[k] : side * half[k], axes[k]);
    if (where != BETWEEN) continue;
    c.direction[c.directions] = axes[k];
    c.owner[c.directions++] = to;
  }
  set_normal(p, &c);
  if (inside) {
    c.feature = 0;
    c.length = fabs(at[face]) - half[face];
    c.normal = tb_scale(copysign(1, at[face]), axes[face]);
  }
  return c;
}

/* ---- Two capsules ---- */

enum { ENDS = 4 };

/* From one of the four ends to the other segment. Ends 0 and 1 are the low ones. */
static closest from_end(const posed *p, size_t end) {
  const int from = (int)(end % 2);
  return point_to_core(p, from, (end < 2 ? -1 : 1) * p->core[from].half.z, 0);
}

static closest nearer(closest a, closest b) { return b.length < a.length ? b : a; }

/* Where the segments' common perpendicular meets both, or else at an end of one. */
static closest between_segments(const posed *p) {
  const tb_vec e[2] = {axis_of(p, 0), axis_of(p, 1)}, across = tb_cross(e[0], e[1]), d = separation(p, p->center);
  const double square = tb_dot(across, across);
  if (square > parallel * parallel) {
    const double s = tb_dot(tb_cross(e[1], d), across) / square, t = tb_dot(tb_cross(e[0], d), across) / square;
    if (fabs(s) < p->core[0].half.z && fabs(t) < p->core[1].half.z) {
      closest c = {.arm = {tb_madd(p->center[0], s, e[0]), tb_madd(p->center[1], t, e[1])},
                   .directions = 2,
                   .direction = {e[0], e[1]},
                   .owner = {0, 1}};
      set_normal(p, &c);
      if (c.length == 0) c.normal = tb_over(across, sqrt(square));
      return c;
    }
  }
  return nearer(nearer(from_end(p, 0), from_end(p, 1)), nearer(from_end(p, 2), from_end(p, 3)));
}

/* A compliant law pushes at every point, so none may repeat another. Capsules that lie side by side get a second one,
 * at the end of their common stretch where they are further apart. Those that meet tip to tip have no such stretch. */
static closest far_end(const posed *p) {
  const bool opposed = tb_dot(axis_of(p, 0), axis_of(p, 1)) < 0;
  const closest low = nearer(from_end(p, 0), from_end(p, opposed ? 3 : 1));
  const closest high = nearer(from_end(p, 2), from_end(p, opposed ? 1 : 3));
  const double stretch = tb_norm(tb_sub(high.arm[0], low.arm[0])), other = tb_norm(tb_sub(high.arm[1], low.arm[1]));
  if (fmin(stretch, other) <= parallel * (p->core[0].radius + p->core[1].radius)) return (closest){.length = INFINITY};
  return high.length < low.length ? low : high;
}

/* ---- Points of contact ---- */

static posed pose(const body_pair *pair, const double *a, const double *b) {
  posed p = {.core = pair->core};
  for (int k = 0; k < 2; k++) {
    const core *own = &pair->core[k];
    p.body[k] = motion_of(k == pair->swapped ? a : b, &own->place);
    p.center[k] = tb_apply(p.body[k].R, tb_sub(own->center, own->place.origin));
  }
  p.offset = tb_sub(p.body[0].x, p.body[1].x);
  return p;
}

/* Under the rigid law two capsules have a point at each end too, since parallel ones rest on two. */
static closest find_point(const body_pair *pair, const posed *p, size_t point) {
  if (pair->pair.points == 1) return point_to_core(p, 0, 0, (uint32_t)point);
  if (point == 0) return between_segments(p);
  return pair->pair.points == 1 + ENDS ? from_end(p, point - 1) : far_end(p);
}

TB_INLINE tb_vec material_velocity(const posed *p, const closest *c) {
  const motion *body = p->body;
  return tb_sub(tb_add_cross(body[0].v, body[0].w, c->arm[0]), tb_add_cross(body[1].v, body[1].w, c->arm[1]));
}

TB_INLINE double distance_of(const posed *p, const closest *c) {
  return c->length - (p->core[0].radius + p->core[1].radius);
}

static void distances(const tb_pair *head, const double *a, const double *b, const tb_rim *rims, double *found,
                      double *rates) {
  const body_pair *pair = (const body_pair *)head;
  const posed p = pose(pair, a, b);
  for (size_t k = 0; k < head->points; k++) {
    const closest c = find_point(pair, &p, k);
    found[k] = distance_of(&p, &c);
    if (rates) rates[k] = tb_dot(c.normal, material_velocity(&p, &c));
  }
}

/* Sliding adds the sum of rate[i] e[i] to d'. The rates solve e[i] . d' + (w x e[i]) . d = 0. */
static void find_sliding(const posed *p, const closest *c, tb_vec material, double rate[2]) {
  double right[2] = {0};
  for (int i = 0; i < c->directions; i++) {
    const tb_vec e = c->direction[i];
    right[i] = -tb_dot(e, material) - c->length * tb_dot(tb_cross(p->body[c->owner[i]].w, e), c->normal);
  }
  const tb_vec across = tb_cross(c->direction[0], c->direction[1]);
  const double cosine = tb_dot(c->direction[0], c->direction[1]);
  const double determinant = c->directions == 2 ? tb_dot(across, across) : 1;
  for (int i = 0; i < 2; i++) rate[i] = (right[i] - cosine * right[!i]) / determinant;
}

/* Both bodies are loaded at one point, midway between their surfaces, so the pair keeps its angular momentum. */
static void examine_point(const body_pair *pair, const posed *p, size_t point, tb_contact_point *out) {
  const closest c = find_point(pair, p, point);
  out->distance = distance_of(p, &c);
  if (c.length == INFINITY) return;
  out->feature = pair->pair.points == 1 ? c.feature : 0;
  out->margin = c.margin;

  const tb_vec n = c.normal, material = material_velocity(p, &c);
  double sliding[2];
  find_sliding(p, &c, material, sliding);
  tb_vec travel[2] = {0};
  for (int i = 0; i < c.directions; i++)
    travel[c.owner[i]] = tb_madd(travel[c.owner[i]], c.owner[i] ? -sliding[i] : sliding[i], c.direction[i]);
  const double distance_rate = tb_dot(n, material);
  const tb_vec across = tb_madd(tb_add(material, tb_sub(travel[0], travel[1])), -distance_rate, n);
  const tb_vec normal_rate = c.length != 0 ? tb_over(across, c.length) : (tb_vec){0};

  tb_vec turning[2];
  for (int k = 0; k < 2; k++) {
    const double outward = k ? 1 : -1, reach = outward * (p->core[k].radius + out->distance / 2);
    const tb_vec reach_rate = tb_madd(tb_scale(reach, normal_rate), outward * distance_rate / 2, n);
    const tb_vec arm_rate = tb_add(tb_add_cross(travel[k], p->body[k].w, c.arm[k]), reach_rate);
    tb_store(out->arm[k != pair->swapped], tb_madd(c.arm[k], reach, n));
    turning[k] = tb_cross(p->body[k].w, arm_rate);
  }
  const double sign = pair->swapped ? -1 : 1;
  tb_store(out->normal, tb_scale(sign, n));
  tb_store(out->normal_rate, tb_scale(sign, normal_rate));
  tb_store(out->bias, tb_scale(sign, tb_sub(turning[0], turning[1])));
}

static void examine(const tb_pair *head, const double *a, const double *b, const tb_rim *rims, const uint32_t *points,
                    size_t count, tb_contact_point *out) {
  const body_pair *pair = (const body_pair *)head;
  const posed p = pose(pair, a, b);
  for (size_t k = 0; k < count; k++) examine_point(pair, &p, points[k], &out[k]);
}

/* ---- Pairing ---- */

static uint32_t primitive_of(const tb_collider *shape, bool planar) {
  if (shape->primitive != TB_DISC_SHAPE) return shape->primitive;
  return planar ? TB_SPHERE_SHAPE : TB_OTHER_SHAPE;
}

static core core_of(const tb_collider *shape, uint32_t primitive) {
  const tb_vec low = tb_vec_of(shape->ellipsoids[0].center),
               high = tb_vec_of(shape->ellipsoids[shape->count - 1].center);
  const tb_vec half = primitive == TB_SPHERE_SHAPE ? (tb_vec){0} : tb_scale(0.5, tb_sub(high, low));
  return (core){placement_of(shape), tb_scale(0.5, tb_add(low, high)), half, shape->ellipsoids->radii[0]};
}

static double sweep_of(const core *c) { return tb_norm(tb_sub(c->center, c->place.origin)) + tb_norm(c->half); }

int pair_bodies(const tb_pairing *pairing, tb_pair *pair) {
  const bool swapped = primitive_of(&pairing->a, pairing->planar) != TB_SPHERE_SHAPE;
  const tb_collider *first = swapped ? &pairing->b : &pairing->a, *second = swapped ? &pairing->a : &pairing->b;
  const uint32_t one = primitive_of(first, pairing->planar), other = primitive_of(second, pairing->planar);
  const bool capsules = one == TB_CAPSULE_SHAPE && other == TB_CAPSULE_SHAPE;
  if (!capsules && (one != TB_SPHERE_SHAPE || other == TB_OTHER_SHAPE))
    return TB_REFUSE(pairing, "the shapes '%s' and '%s' cannot touch each other. %s; any shape can touch a plane",
                     pairing->a.name, pairing->b.name,
                     pairing->planar ? "A disc can touch a disc or a rectangle"
                                     : "A sphere can touch a sphere, a capsule or a box, and a capsule a capsule");
  const size_t points = !capsules ? 1 : pairing->compliant ? 2 : 1 + ENDS;
  *(body_pair *)pair = (body_pair){
      .pair = {points, fmin(size_of(first), size_of(second)), distances, examine},
      .core = {core_of(first, one), core_of(second, other)},
      .swapped = swapped,
  };
  for (int k = 0; k < 2; k++) pair->sweep[k != swapped] = sweep_of(&((body_pair *)pair)->core[k]);
  return TB_OK;
}
