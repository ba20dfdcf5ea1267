/* An assembly of shapes, each turned and placed. A hole is a part of negative mass.
 *
 * The common centre is found first, and each part's tensor is shifted straight to it. Summing about the origin and
 * shifting back would lose the digits of an assembly that lies far away. */
#include <tumble/shape.h>

enum { SHAPE, POSITION, ORIENTATION, SUBTRACT, FIELDS };
static const tb_param fields[] = {
    [SHAPE] = {"shape", TB_SHAPE, TB_REQUIRED, "any shape, a compound too"},
    [POSITION] = {"position", TB_VECTOR, TB_FLAT, "of the part's own origin"},
    [ORIENTATION] = {"orientation", TB_ORIENTATION, 0, "turns the part about its own origin"},
    [SUBTRACT] = {"subtract", TB_BOOLEAN, 0, "makes it a hole; give it the density of what it is cut from"},
    {0},
};

enum { PARTS, MASS };
static const tb_param params[] = {
    [PARTS] = {"parts", TB_RECORDS, TB_REQUIRED, "the shapes and their places; overlaps count twice", .fields = fields},
    [MASS] = {"mass", TB_NUMBER, TB_POSITIVE, "scales every part's mass, to give this total"},
    {0},
};

/* The share of a sum's terms below which rounding decides the sum. */
static const double noise = 1e-13;

typedef struct {
  const tb_solid *shape;
  tb_vec position;
  tb_mat turn;
  double sign; /* -1 for a hole */
} part;

static size_t count(const tb_solid *solid) { return solid->args[PARTS].count; }

static part part_at(const tb_solid *solid, size_t index) {
  const tb_value *record = solid->args[PARTS].records + index * FIELDS;
  return (part){record[SHAPE].shape, tb_vec_of(record[POSITION].vector),
                tb_matrix(tb_quat_of(record[ORIENTATION].quaternion)), record[SUBTRACT].number ? -1 : 1};
}

static tb_vec center_from(const part *p, tb_vec base) {
  return tb_add(tb_sub(p->position, base), tb_apply(p->turn, tb_vec_of(p->shape->center)));
}

static double part_reach(const part *p, tb_vec direction) {
  double own[3];
  tb_store(own, tb_apply(tb_transpose(p->turn), direction));
  return tb_dot(direction, p->position) + p->shape->reach(p->shape, own);
}

/* Holes are left out, so one that takes off a whole end does not shorten it. */
static double reach(const tb_solid *solid, const double direction[3]) {
  double farthest = -INFINITY;
  for (size_t i = 0; i < count(solid); i++) {
    const part p = part_at(solid, i);
    if (p.sign > 0) farthest = fmax(farthest, part_reach(&p, tb_vec_of(direction)));
  }
  return farthest;
}

static int surface(const tb_solid *solid, tb_sink *sink) {
  for (size_t i = 0; i < count(solid); i++) {
    const part p = part_at(solid, i);
    tb_placement placed = tb_place(sink, p.turn, p.position);
    placed.inside_out = p.sign < 0;
    TB_TRY(p.shape->surface(p.shape, &placed.sink));
  }
  return TB_OK;
}

/* In CAD a drill may be longer than the plate, but here all of its mass is taken away. Looks along the axes of the
 * first part, and lets pass what a mesh's single precision explains. */
static void warn_of_overhang(tb_solid *solid) {
  const tb_mat rows = tb_transpose(part_at(solid, 0).turn);
  const tb_vec sides[] = {rows.x, rows.y, rows.z, tb_negate(rows.x), tb_negate(rows.y), tb_negate(rows.z)};
  double limit[6], size = 0;
  for (int k = 0; k < 6; k++) {
    limit[k] = reach(solid, (double[]){sides[k].x, sides[k].y, sides[k].z});
    size += limit[k];
  }
  for (size_t i = 0; i < count(solid); i++) {
    const part hole = part_at(solid, i);
    if (hole.sign > 0) continue;
    for (int k = 0; k < 6; k++) {
      const double overhang = part_reach(&hole, sides[k]) - limit[k];
      if (overhang <= 1e-6 * size + noise * fabs(limit[k])) continue;
      char text[TB_MESSAGE];
      snprintf(text, sizeof text, "the hole parts[%zu] sticks out by %.3g, yet all of it is subtracted", i + 1,
               overhang);
      solid->warn(solid, text);
      return;
    }
  }
}

static int measure(tb_solid *solid) {
  part heaviest = part_at(solid, 0);
  double added = 0, removed = 0, volume = 0;
  for (size_t i = 0; i < count(solid); i++) {
    const part p = part_at(solid, i);
    if (p.sign > 0)
      added += p.shape->mass;
    else
      removed += p.shape->mass;
    volume += p.sign * p.shape->volume;
    if (p.shape->mass > heaviest.shape->mass) heaviest = p;
  }
  const double mass = added - removed;
  if (!isfinite(mass)) return TB_REFUSE(solid, "the masses of the parts are too large to add up");
  if (mass <= noise * added)
    return TB_REFUSE(solid, "the parts with subtract = true take away a mass of %g, of only %g", removed, added);

  const tb_vec base = heaviest.position;
  tb_vec center = {0};
  for (size_t i = 0; i < count(solid); i++) {
    const part p = part_at(solid, i);
    center = tb_madd(center, p.sign * p.shape->mass / mass, center_from(&p, base));
  }

  tb_mat inertia = {0};
  double terms = 0;
  for (size_t i = 0; i < count(solid); i++) {
    const part p = part_at(solid, i);
    const tb_mat turned = tb_rotate_inertia(tb_mat_of(p.shape->inertia), p.turn);
    const tb_mat shifted = tb_shift_inertia(turned, p.shape->mass, tb_sub(center_from(&p, base), center));
    inertia = tb_madd_mat(inertia, p.sign, shifted);
    terms += tb_largest_entry(shifted);
  }

  if (removed > 0) {
    const tb_vec moments = tb_diagonalize(inertia).moments;
    if (fmin(fmin(moments.x, moments.y), moments.z) < -noise * terms)
      return TB_REFUSE(solid, "the parts with subtract = true leave a negative moment of inertia: a hole must lie "
                              "inside the other parts, and have their density");
    warn_of_overhang(solid);
  }
  solid->mass = solid->args[MASS].given ? solid->args[MASS].number : mass;
  solid->volume = fmax(volume, 0);
  tb_store(solid->center, tb_add(base, center));
  tb_store_mat(solid->inertia, tb_scale_mat(solid->mass / mass, inertia));
  return TB_OK;
}

/* A hole changes the convex hull only if it takes away an extreme point of it, as a notch at a corner does, and a bore
 * through a plate does not. Such a point is the farthest in many directions, which a Fibonacci lattice samples. */
static int check_holes(const tb_solid *solid, tb_sink *sink) {
  enum { DIRECTIONS = 500 };
  for (int k = 0; k < DIRECTIONS; k++) {
    const double z = (2 * k + 1.0) / DIRECTIONS - 1, angle = (k + 0.5) * TB_PI * (3 - sqrt(5));
    const double d[3] = {sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
    const double farthest = reach(solid, d), size = farthest + reach(solid, (double[]){-d[0], -d[1], -d[2]});
    for (size_t i = 0; i < count(solid); i++) {
      const part hole = part_at(solid, i);
      if (hole.sign < 0 && part_reach(&hole, tb_vec_of(d)) >= farthest - noise * (size + fabs(farthest)))
        return TB_REFUSE(sink, "the hole parts[%zu] cuts into its convex hull. Give the contact a shape without holes",
                         i + 1);
    }
  }
  return TB_OK;
}

static int ellipsoids(const tb_solid *solid, tb_sink *sink) {
  bool has_holes = false;
  for (size_t i = 0; i < count(solid); i++) {
    const part p = part_at(solid, i);
    tb_placement placed = tb_place(sink, p.turn, p.position);
    if (p.sign > 0) TB_TRY(p.shape->ellipsoids(p.shape, &placed.sink));
    has_holes |= p.sign < 0;
  }
  return has_holes ? check_holes(solid, sink) : TB_OK;
}

static const tb_shape compound = {
    .size = sizeof(tb_shape),
    .name = "compound",
    .summary = "an assembly of turned and placed shapes, with holes",
    .params = params,
    .measure = measure,
    .surface = surface,
    .reach = reach,
    .ellipsoids = ellipsoids,
};
TB_PLUGIN(TB_SOLID(compound));
