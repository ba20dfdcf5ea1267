/* Along a line, a winding number goes up by one at each way in and down at each way out. So the crossings of many
 * parallel lines, sorted, give the measure of the points that have each number. */
#include "mesh.h"

#include <stdlib.h>

typedef struct {
  int32_t row, column; /* of the line */
  double at;           /* along it */
  int32_t change;
  uint32_t source; /* the face or edge that it crosses */
} crossing;

typedef struct {
  crossing *all;
  size_t count, room;
} crossings;

static int add(crossings *list, crossing c) {
  if (list->count == list->room) {
    list->room = 2 * list->room + 1024;
    crossing *more = realloc(list->all, list->room * sizeof c);
    if (!more) return TB_NO_MEMORY;
    list->all = more;
  }
  list->all[list->count++] = c;
  return TB_OK;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_value(const void *a, const void *b) { return ORDER(*(const double *)a, *(const double *)b); }
static int by_line(const crossing *p, const crossing *q) {
  return 2 * ORDER(p->row, q->row) + ORDER(p->column, q->column);
}
static int by_place(const void *a, const void *b) {
  return 2 * by_line(a, b) + ORDER(((const crossing *)a)->at, ((const crossing *)b)->at);
}

/* A rotation into axes that no regular model lines up with. */
static const tb_mat skew = {{0.859670285485, -0.295134700442, 0.416968234821},
                            {0.509449135505, 0.555689585846, -0.657016485726},
                            {-0.037796542018, 0.777241656614, 0.628065942903}};
static tb_vec skewed(const mesh *m, uint32_t v) { return tb_apply(skew, tb_sub(m->vertices[v], m->vertices[0])); }

/* ---- Holes ----
 * Seen from one side, the boundary winds around just those lines of sight that enter the mesh and never leave. Their
 * area, summed over three views at right angles, is no less than that of a flat hole. */

typedef struct {
  double x, y;
} flat;

static flat projected(const mesh *m, uint32_t v, int view) {
  const tb_vec p = skewed(m, v);
  return view == 0 ? (flat){p.x, p.y} : view == 1 ? (flat){p.y, p.z} : (flat){p.z, p.x};
}

/* The lines run through the middle of the bands between these levels. A band at each vertex of the boundary misses no
 * hole. A long boundary takes every few of those, and even ones besides, so that no band is wide. */
static size_t choose_levels(const mesh *m, int view, double *levels, size_t even) {
  const size_t ends = 2 * m->boundary_count, stride = 1 + ends / (2 * even);
  for (size_t i = 0; i < ends; i++)
    levels[i] = projected(m, i % 2 ? m->boundary[i / 2].from : m->boundary[i / 2].to, view).y;
  qsort(levels, ends, sizeof *levels, by_value);
  const double low = levels[0], high = levels[ends - 1];
  size_t count = 0;
  for (size_t i = 0; i < ends; i += stride) levels[count++] = levels[i];
  for (size_t i = 1; i <= even; i++) levels[count++] = low + (high - low) * (double)i / (double)even;
  qsort(levels, count, sizeof *levels, by_value);
  return count;
}

static double middle(const double *levels, size_t band) { return (levels[band] + levels[band + 1]) / 2; }

static size_t first_band_from(const double *levels, size_t bands, double y) {
  size_t low = 0;
  for (size_t high = bands; low < high;) {
    const size_t half = (low + high) / 2;
    if (middle(levels, half) < y)
      low = half + 1;
    else
      high = half;
  }
  return low;
}

/* Fails once there are more than `most` crossings. */
static int cross_boundary(const mesh *m, int view, const double *levels, size_t bands, crossings *list, size_t most) {
  list->count = 0;
  for (uint32_t e = 0; e < m->boundary_count && list->count <= most; e++) {
    const flat a = projected(m, m->boundary[e].from, view), b = projected(m, m->boundary[e].to, view);
    const int change = a.y < b.y ? m->boundary[e].excess : -m->boundary[e].excess;
    for (size_t i = first_band_from(levels, bands, tb_min(a.y, b.y)); i < bands && middle(levels, i) < tb_max(a.y, b.y);
         i++)
      TB_TRY(
          add(list, (crossing){(int32_t)i, 0, a.x + (b.x - a.x) * (middle(levels, i) - a.y) / (b.y - a.y), change, e}));
  }
  return list->count <= most ? TB_OK : TB_FAILED;
}

enum { MOST_BANDS = 2048 };

/* Adds the area that leaks to the edges on either side of it, half to each. */
static int project_boundary(const mesh *m, int view, double *levels, crossings *list, double *leaks) {
  int status = TB_FAILED;
  for (size_t even = MOST_BANDS; status == TB_FAILED; even = (even + 1) / 2)
    status = cross_boundary(m, view, levels, choose_levels(m, view, levels, even) - 1, list,
                            (1 << 18) + 4 * m->boundary_count);
  if (status != TB_OK || !list->count) return status;
  qsort(list->all, list->count, sizeof *list->all, by_place);
  int winding = 0;
  for (const crossing *c = list->all; c + 1 < list->all + list->count; c++) {
    winding += c->change;
    if (!winding) continue;
    const double area = abs(winding) * (c[1].at - c->at) * (levels[c->row + 1] - levels[c->row]);
    leaks[c->source] += area / 2;
    leaks[c[1].source] += area / 2;
  }
  return TB_OK;
}

int measure_holes(const mesh *m, holes *found) {
  *found = (holes){0, m->boundary};
  if (!m->boundary_count) return TB_OK;
  double *levels = calloc(2 * m->boundary_count + MOST_BANDS, sizeof *levels),
         *leaks = calloc(m->boundary_count, sizeof *leaks);
  crossings list = {0};
  int status = levels && leaks ? TB_OK : TB_NO_MEMORY;
  for (int view = 0; view < 3 && status == TB_OK; view++) status = project_boundary(m, view, levels, &list, leaks);
  for (size_t e = 0; e < m->boundary_count && status == TB_OK; e++) {
    found->area += leaks[e];
    if (leaks[e] > leaks[found->worst - m->boundary]) found->worst = m->boundary + e;
  }
  free(levels);
  free(leaks);
  free(list.all);
  return status;
}

/* ---- Overlaps ----
 * Rays run along the skew z axis, from the points of a square grid. */

/* The spacing that gives about 2^15 crossings, unless slivers would then pass too many rows between them. */
static double choose_spacing(const mesh *m) {
  double shadow = 0, height = 0;
  for (size_t f = 0; f < m->face_count; f++) {
    shadow += fabs(tb_dot(skew.z, area_vector(m, f)));
    for (int k = 1; k < 3; k++) height += fabs(tb_dot(skew.y, tb_sub(corner(m, f, k), corner(m, f, 0))));
  }
  return fmax(fmax(sqrt(shadow / (1 << 15)), height / (1 << 25)), size_of(m) / (1 << 29));
}

static const tb_vec grid_shift = {0.318309886, 0.271828183, 0}; /* keeps the rays off the first vertex */

/* Where an edge passes a row. Both of its faces get the same bits, so no ray slips between them. */
static tb_vec on_row(tb_vec low, tb_vec high, double y) {
  return tb_madd(low, (y - low.y) / (high.y - low.y), tb_sub(high, low));
}

static int cross_face(const mesh *m, uint32_t f, double spacing, crossings *list) {
  tb_vec p[3];
  for (int k = 0; k < 3; k++) p[k] = tb_madd(grid_shift, 1 / spacing, skewed(m, m->faces[f].vertex[k]));
  const double top = tb_max(p[0].y, tb_max(p[1].y, p[2].y));
  for (int32_t row = (int32_t)ceil(tb_min(p[0].y, tb_min(p[1].y, p[2].y))); row < top; row++) {
    tb_vec up = {0}, down = {0}; /* on the edges that rise and fall through the row */
    for (int k = 0; k < 3; k++) {
      const tb_vec a = p[k], b = p[(k + 1) % 3];
      if (a.y <= row && row < b.y) up = on_row(a, b, row);
      if (b.y <= row && row < a.y) down = on_row(b, a, row);
    }
    for (int32_t x = (int32_t)ceil(tb_min(up.x, down.x)); x < tb_max(up.x, down.x); x++) {
      const double z = up.z + (down.z - up.z) * (x - up.x) / (down.x - up.x);
      TB_TRY(add(list, (crossing){row, x, z, up.x < down.x ? 1 : -1, f}));
    }
  }
  return TB_OK;
}

static void grow(region *r, const mesh *m, const crossing *c, int times, double spacing) {
  const double depth = (c[1].at - c->at) * spacing;
  r->volume += times * depth * spacing * spacing;
  if (depth <= r->deepest) return;
  const tb_vec centre = tb_sub((tb_vec){c->column, c->row, (c->at + c[1].at) / 2}, grid_shift);
  r->deepest = depth;
  r->place = tb_madd(m->vertices[0], spacing, tb_apply(tb_transpose(skew), centre));
}

int measure_overlaps(const mesh *m, region *overlap, region *negative) {
  const double spacing = choose_spacing(m);
  crossings list = {0};
  int status = TB_OK;
  for (uint32_t f = 0; f < m->face_count && status == TB_OK; f++) status = cross_face(m, f, spacing, &list);
  if (list.count) qsort(list.all, list.count, sizeof *list.all, by_place);
  for (size_t first = 0, end = 0; first < list.count; first = end) {
    int balance = 0, winding = 0;
    for (; end < list.count && !by_line(list.all + first, list.all + end); end++) balance += list.all[end].change;
    for (size_t i = first; i < end && !balance; i++) { /* a ray through a hole tells nothing */
      winding += list.all[i].change;
      if (winding > 1) grow(overlap, m, list.all + i, winding - 1, spacing);
      if (winding < 0) grow(negative, m, list.all + i, -winding, spacing);
    }
  }
  free(list.all);
  return status;
}
