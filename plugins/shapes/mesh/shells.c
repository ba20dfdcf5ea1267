/* Sound edges leave two ways to a wrong mass: a separate shell that is inside out, and shells that overlap.
 *
 * The integrals count each point as often as the surface winds around it, which must be once or not at all. That number
 * is the sum, over the faces that a ray from the point passes, of +1 for a way out and -1 for a way in. It is taken on
 * both sides of a face of every shell that faces inward, and at points spread evenly over the surface. */
#include <stdlib.h>

#include "../ears.h"
#include "mesh.h"

enum { SAMPLES = 512 };

typedef struct {
  tb_vec at; /* sheared */
  int below, above;
  bool inward;   /* it stands for a shell that faces inward */
  tb_vec place;  /* in the file's axes */
  uint32_t next; /* in its cell, plus one */
} probe;

typedef struct {
  double volume, largest_area;
  uint32_t largest_face;
} shell;

/* The probes, in a square grid across the rays. */
typedef struct {
  probe *probes;
  size_t count, side;
  uint32_t *cells; /* the first probe of each, plus one */
  tb_vec low, high;
} grid;

/* Rays run along z after this shear, which no regular model lines up with. It keeps orientation. */
static tb_vec shear(const mesh *m, tb_vec point) {
  const tb_vec p = tb_sub(point, m->vertices[0]);
  return (tb_vec){p.x - 0.3183098861837907 * p.z, p.y - 0.2718281828459045 * p.z, p.z};
}

/* Multiples of two irrational numbers fill the unit square evenly, and its far half is folded onto the triangle. */
static tb_vec point_on(const mesh *m, size_t f, size_t number) {
  double u = fmod((double)number * 0.7548776662466927, 1), v = fmod((double)number * 0.5698402909980532, 1);
  if (u + v > 1) u = 1 - u, v = 1 - v;
  const tb_vec a = corner(m, f, 0);
  return tb_madd(tb_madd(a, u, tb_sub(corner(m, f, 1), a)), v, tb_sub(corner(m, f, 2), a));
}

static void add_probe(grid *g, const mesh *m, size_t f, bool inward) {
  const tb_vec place = point_on(m, f, inward ? 1 : g->count + 1), p = shear(m, place);
  g->low = g->count ? (tb_vec){fmin(g->low.x, p.x), fmin(g->low.y, p.y)} : p;
  g->high = g->count ? (tb_vec){fmax(g->high.x, p.x), fmax(g->high.y, p.y)} : p;
  g->probes[g->count++] = (probe){p, .inward = inward, .place = place};
}

static int choose_probes(grid *g, const mesh *m, double area) {
  shell *shells = calloc(m->face_count, sizeof *shells);
  if (!shells) return TB_NO_MEMORY;
  size_t count = 0;
  for (size_t f = 0; f < m->face_count; f++) {
    shell *s = &shells[m->shells[f]];
    const tb_vec a = area_vector(m, f);
    count += m->shells[f] == f;
    s->volume += tb_dot(tb_sub(corner(m, f, 0), corner(m, m->shells[f], 0)), a) / 3;
    if (length(a) > s->largest_area) s->largest_area = length(a), s->largest_face = f;
  }
  g->probes = calloc(count + SAMPLES, sizeof *g->probes);
  double passed = 0;
  int samples = 0;
  for (size_t f = 0; g->probes && f < m->face_count; f++) {
    if (m->shells[f] == f && shells[f].volume < 0) add_probe(g, m, shells[f].largest_face, true);
    passed += length(area_vector(m, f));
    for (; samples < SAMPLES && passed > area * (samples + 0.5) / SAMPLES; samples++) add_probe(g, m, f, false);
  }
  free(shells);
  return g->probes ? TB_OK : TB_NO_MEMORY;
}

static size_t index_of(const grid *g, double x, double low, double high) {
  return x <= low ? 0 : x >= high ? g->side - 1 : (size_t)((x - low) / (high - low) * (double)(g->side - 1));
}
static size_t column(const grid *g, double x) { return index_of(g, x, g->low.x, g->high.x); }
static size_t row(const grid *g, double y) { return index_of(g, y, g->low.y, g->high.y); }

static int fill_cells(grid *g) {
  g->side = 2 + (size_t)sqrt((double)g->count);
  g->cells = calloc(g->side * g->side, sizeof *g->cells);
  if (!g->cells) return TB_NO_MEMORY;
  for (size_t i = 0; i < g->count; i++) {
    uint32_t *cell = &g->cells[row(g, g->probes[i].at.y) * g->side + column(g, g->probes[i].at.x)];
    g->probes[i].next = *cell, *cell = i + 1;
  }
  return TB_OK;
}

static void cross(probe *p, tb_vec a, tb_vec b, tb_vec c, double gap) {
  const double u = turn(p->at, b, c), v = turn(p->at, c, a), w = turn(p->at, a, b);
  const int way = (u > 0 && v > 0 && w > 0) - (u < 0 && v < 0 && w < 0);
  if (!way) return;
  const double height = (u * a.z + v * b.z + w * c.z) / (u + v + w) - p->at.z;
  if (height > -gap) p->below += way;
  if (height > gap) p->above += way;
}

static void cast_rays(grid *g, const mesh *m, double gap) {
  for (size_t f = 0; f < m->face_count; f++) {
    const tb_vec a = shear(m, corner(m, f, 0)), b = shear(m, corner(m, f, 1)), c = shear(m, corner(m, f, 2));
    const size_t left = column(g, tb_min(a.x, tb_min(b.x, c.x))), right = column(g, tb_max(a.x, tb_max(b.x, c.x)));
    const size_t bottom = row(g, tb_min(a.y, tb_min(b.y, c.y))), top = row(g, tb_max(a.y, tb_max(b.y, c.y)));
    for (size_t y = bottom; y <= top; y++)
      for (size_t x = left; x <= right; x++)
        for (uint32_t i = g->cells[y * g->side + x]; i; i = g->probes[i - 1].next)
          cross(&g->probes[i - 1], a, b, c, gap);
  }
}

static int judge(const grid *g, const mesh *m) {
  const probe *overlap = NULL;
  for (const probe *p = g->probes; p < g->probes + g->count; p++) {
    const bool negative = p->below < 0 || p->above < 0;
    const tb_vec at = p->place;
    if (negative && p->inward)
      return refuse(m,
                    "has an inconsistent winding: the shell at (%.7g, %.7g, %.7g) is inside out beside the others, "
                    "and no cavity in them",
                    at.x, at.y, at.z);
    if (!overlap && (negative || p->below > 1 || p->above > 1)) overlap = p;
  }
  if (overlap) {
    const tb_vec at = overlap->place;
    caution(m, "overlaps itself near (%.7g, %.7g, %.7g), where its volume counts %s", at.x, at.y, at.z,
            overlap->below < 0 || overlap->above < 0 ? "as negative" : "twice");
  }
  return TB_OK;
}

int check_shells(const mesh *m, double volume, double area) {
  /* Far thinner than the walls, and wide enough to step over two faces that touch. */
  const double gap = fmax(1e-3 * volume / area, 8 * tb_largest(m->rounding));
  grid g = {0};
  int status = choose_probes(&g, m, area);
  if (status == TB_OK) status = fill_cells(&g);
  if (status == TB_OK) cast_rays(&g, m, gap), status = judge(&g, m);
  free(g.probes), free(g.cells);
  return status;
}
