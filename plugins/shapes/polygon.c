/* A simple polygon in z = 0, or the prism over it.
 *
 * The polygon is a sum of signed triangles (0, a, b), one for each edge. Over such a triangle the mean of r is
 * (a + b) / 3, and that of r r^T is (a a^T + b b^T + (a + b) (a + b)^T) / 12. */
#include <stdlib.h>

#include "ears.h"

enum { POINTS = TB_OWN_PARAMS, HEIGHT };
static const tb_param params[] = {
    TB_MASS_OR_DENSITY("area, or of volume with a height"),
    [POINTS] = {"points", TB_ARRAY, TB_REQUIRED, "the corners { x, y } in order, either way round", .width = 2},
    [HEIGHT] = {"height", TB_NUMBER, TB_POSITIVE, "makes a prism, from z = -height / 2 to height / 2"},
    {0},
};

typedef struct {
  tb_vec at;
  size_t number; /* in the user's list */
} corner;

/* No corner repeats the one before it. Once measured, they run anticlockwise. */
typedef struct {
  size_t count;
  corner corners[];
} outline;

static tb_vec at(const outline *o, size_t i) { return o->corners[i % o->count].at; }
static size_t number(const outline *o, size_t i) { return o->corners[i % o->count].number; }
static bool same(tb_vec a, tb_vec b) { return a.x == b.x && a.y == b.y; }

/* A last point that closes the outline is dropped, also where rounding moved it, as in (cos 2 pi, sin 2 pi). */
static void trace(outline *o, const tb_value *points) {
  double size = 0;
  o->count = 0;
  for (size_t i = 0; i < points->count; i++) {
    const tb_vec p = {points->numbers[2 * i], points->numbers[2 * i + 1], 0};
    if (i == 0 || !same(p, at(o, o->count - 1))) o->corners[o->count++] = (corner){p, i + 1};
    size = fmax(size, tb_largest(tb_sub(p, at(o, 0))));
  }
  if (o->count > 1 && tb_largest(tb_sub(at(o, o->count - 1), at(o, 0))) <= 1e-15 * size) o->count--;
}

/* ---- Crossings ---- */

typedef struct {
  double left, right;
  size_t edge;
} span;

static int by_left(const void *a, const void *b) {
  const span *p = a, *q = b;
  return p->left != q->left ? (p->left < q->left ? -1 : 1) : (p->edge > q->edge) - (p->edge < q->edge);
}

static bool on_one_side(tb_vec a, tb_vec b, tb_vec c, tb_vec d) {
  const double s = turn(a, b, c), t = turn(a, b, d);
  return (s > 0 && t > 0) || (s < 0 && t < 0);
}

/* For two edges whose spans in x overlap. */
static bool meet(tb_vec a, tb_vec b, tb_vec c, tb_vec d) {
  if (fmax(a.y, b.y) < fmin(c.y, d.y) || fmax(c.y, d.y) < fmin(a.y, b.y)) return false;
  return !on_one_side(a, b, c, d) && !on_one_side(c, d, a, b);
}

/* Sweeps along x, so that only edges which lie above one another are compared. */
static int refuse_crossings(tb_solid *solid, const outline *o) {
  const size_t n = o->count;
  span *spans = malloc(n * sizeof *spans);
  if (!spans) return TB_NO_MEMORY;
  for (size_t i = 0; i < n; i++)
    spans[i] = (span){fmin(at(o, i).x, at(o, i + 1).x), fmax(at(o, i).x, at(o, i + 1).x), i};
  qsort(spans, n, sizeof *spans, by_left);
  int status = TB_OK;
  for (size_t i = 0; i < n && status == TB_OK; i++)
    for (size_t j = i + 1; j < n && spans[j].left <= spans[i].right && status == TB_OK; j++) {
      const size_t e = spans[i].edge, f = spans[j].edge;
      if ((e + 1) % n == f || (f + 1) % n == e || !meet(at(o, e), at(o, e + 1), at(o, f), at(o, f + 1))) continue;
      status = TB_REFUSE(solid,
                         "points must outline a polygon that does not cross or touch itself, but the edge from "
                         "point %zu to %zu meets the edge from %zu to %zu",
                         number(o, e), number(o, e + 1), number(o, f), number(o, f + 1));
    }
  free(spans);
  return status;
}

/* ---- Mass properties ---- */

typedef struct {
  double area, terms; /* signed; and the size of the products that were summed for it */
  tb_vec first;
  tb_mat second;
} integrals;

static integrals integrate(const outline *o, tb_vec base, tb_vec offset) {
  integrals sum = {0};
  for (size_t i = 0; i < o->count; i++) {
    const tb_vec a = tb_sub(tb_sub(at(o, i), base), offset), b = tb_sub(tb_sub(at(o, i + 1), base), offset);
    const double area = tb_cross(a, b).z / 2;
    sum.area += area;
    sum.terms += fabs(a.x * b.y) + fabs(a.y * b.x);
    sum.first = tb_madd(sum.first, area / 3, tb_add(a, b));
    sum.second =
        tb_add_outer(tb_add_outer(tb_add_outer(sum.second, area / 12, a), area / 12, b), area / 12, tb_add(a, b));
  }
  return sum;
}

static int measure(tb_solid *solid) {
  outline *o = solid->keep(solid, sizeof *o + solid->args[POINTS].count * sizeof(corner));
  if (!o) return TB_NO_MEMORY;
  solid->kept = o;
  trace(o, &solid->args[POINTS]);
  if (o->count < 3) return TB_REFUSE(solid, "points must hold at least 3 different corners, got %zu", o->count);
  TB_TRY(refuse_crossings(solid, o));

  const tb_vec base = at(o, 0);
  const integrals rough = integrate(o, base, (tb_vec){0});
  if (fabs(rough.area) <= 1e-14 * rough.terms) return TB_REFUSE(solid, "points enclose no area: they lie on one line");
  for (size_t i = 0, j = o->count - 1; rough.area < 0 && i < j; i++, j--) {
    const corner swapped = o->corners[i];
    o->corners[i] = o->corners[j], o->corners[j] = swapped;
  }
  const tb_vec offset = tb_scale(1 / rough.area, rough.first), center = tb_add(base, offset);
  const integrals central = integrate(o, base, offset);
  tb_mat spread = tb_scale_mat(1 / central.area, central.second);
  if (!solid->args[HEIGHT].given) return tb_uniform_sheet(solid, fabs(rough.area), center, spread);
  const double height = solid->args[HEIGHT].number;
  spread.z.z = height * height / 12;
  return tb_uniform_solid(solid, fabs(rough.area) * height, center, spread);
}

/* ---- Surface ---- */

static int faces(const outline *o, ring_corner *ring, tb_vec up, tb_sink *sink) {
  for (size_t i = 0; i < o->count; i++) ring[i] = ring_corner_of(at(o, i), i, o->count);
  for (size_t left = o->count, i = 0; left > 2; left--, i = ring[ring[i].after].after) {
    i = cut_ear(ring, left, i);
    const tb_vec a = at(o, ring[i].before), b = at(o, i), c = at(o, ring[i].after);
    TB_TRY(tb_triangle(sink, tb_add(a, up), tb_add(b, up), tb_add(c, up)));
    TB_TRY(tb_triangle(sink, tb_sub(a, up), tb_sub(c, up), tb_sub(b, up)));
  }
  return TB_OK;
}

static int walls(const outline *o, tb_vec up, tb_sink *sink) {
  for (size_t i = 0; i < o->count; i++) {
    const tb_vec a = at(o, i), b = at(o, i + 1);
    TB_TRY(tb_quadrilateral(sink, tb_sub(a, up), tb_sub(b, up), tb_add(b, up), tb_add(a, up)));
  }
  return TB_OK;
}

static int surface(const tb_solid *solid, tb_sink *sink) {
  const outline *o = solid->kept;
  const tb_vec up = {0, 0, solid->args[HEIGHT].number / 2};
  ring_corner *ring = calloc(o->count, sizeof *ring);
  const int status = ring ? faces(o, ring, up, sink) : TB_NO_MEMORY;
  free(ring);
  return status == TB_OK && up.z > 0 ? walls(o, up, sink) : status;
}

static double reach(const tb_solid *solid, const double direction[3]) {
  const outline *o = solid->kept;
  double farthest = -INFINITY;
  for (size_t i = 0; i < o->count; i++) farthest = fmax(farthest, tb_dot(at(o, i), tb_vec_of(direction)));
  return farthest + fabs(direction[2]) * solid->args[HEIGHT].number / 2;
}

static const tb_shape polygon = {
    sizeof(tb_shape), "polygon", "a flat polygon in z = 0, convex or not, or its prism", params, measure,
    surface,          reach,
};
TB_PLUGIN(TB_SOLID(polygon));
