/* A surface bounds a solid if its faces run along every edge as often one way as the other. That is once each way as
 * a rule, and more often where parts touch. */
#include <stdlib.h>

#include "mesh.h"

static const double weld_tolerance = 1e-5; /* of the mesh's size; text formats often keep only six digits */

/* A face's side, filed under the lower of its two vertices. */
typedef struct {
  uint32_t upper, apex; /* its other vertex, and the face's third */
  uint32_t upward : 1, face : 31;
} side;

typedef struct {
  size_t count;
  tb_vec from, to; /* the first */
} fault;

typedef struct {
  fault open, wound, repeated;
  uint32_t *ends; /* vertex v's sides lie from ends[v] to ends[v + 1] */
  side *sides;
  bool *loose; /* for each vertex: it is on a faulty edge */
} survey;

/* ---- Shells, as disjoint sets of faces ---- */

static uint32_t root(uint32_t *shells, uint32_t f) {
  while (shells[f] != f) f = shells[f] = shells[shells[f]];
  return f;
}

static void join(uint32_t *shells, uint32_t f, uint32_t g) {
  f = root(shells, f), g = root(shells, g);
  shells[f > g ? f : g] = f > g ? g : f;
}

/* ---- Edges ---- */

/* A counting sort, which keeps the time in proportion to the faces. */
static void file_sides(const mesh *m, survey *s) {
  memset(s->ends, 0, (m->vertex_count + 1) * sizeof *s->ends);
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t f = 0; f < m->face_count; f++)
      for (int k = 0; k < 3; k++) {
        const uint32_t *v = m->faces[f].vertex, a = v[k], b = v[(k + 1) % 3], lower = a < b ? a : b;
        if (pass == 0) s->ends[lower]++;
        if (pass == 1) s->sides[--s->ends[lower]] = (side){a < b ? b : a, v[(k + 2) % 3], a < b, f};
      }
    for (size_t v = 0; pass == 0 && v < m->vertex_count; v++) s->ends[v + 1] += s->ends[v];
  }
}

static uint64_t key(const side *s) { return (uint64_t)s->upper << 32 | (uint64_t)s->apex << 1 | s->upward; }
static int by_key(const void *a, const void *b) { return (key(a) > key(b)) - (key(a) < key(b)); }

static void judge_edge(mesh *m, survey *s, uint32_t lower, const side *sides, size_t count) {
  size_t upward = 0;
  bool repeats = false;
  for (size_t i = 0; i < count; i++) {
    upward += sides[i].upward;
    repeats |= i > 0 && key(&sides[i]) == key(&sides[i - 1]);
  }
  if (count == 2) join(m->shells, sides[0].face, sides[1].face);
  fault *kind = count % 2 ? &s->open : 2 * upward != count ? &s->wound : repeats ? &s->repeated : NULL;
  if (!kind) return;
  if (kind->count++ == 0) kind->from = m->vertices[lower], kind->to = m->vertices[sides->upper];
  s->loose[lower] = s->loose[sides->upper] = true;
}

static void judge_edges(mesh *m, survey *s) {
  s->open.count = s->wound.count = s->repeated.count = 0;
  file_sides(m, s);
  for (uint32_t f = 0; f < m->face_count; f++) m->shells[f] = f;
  for (uint32_t v = 0; v < m->vertex_count; v++) {
    side *first = s->sides + s->ends[v], *const end = s->sides + s->ends[v + 1];
    qsort(first, end - first, sizeof *first, by_key);
    for (side *next = first; first < end; first = next) {
      while (next < end && next->upper == first->upper) next++;
      judge_edge(m, s, v, first, next - first);
    }
  }
  for (uint32_t f = 0; f < m->face_count; f++) m->shells[f] = root(m->shells, f);
}

/* ---- Welding ---- */

typedef struct {
  uint64_t cell;
  uint32_t vertex;
} resident;

static int by_cell(const void *a, const void *b) {
  const resident *p = a, *q = b;
  return p->cell != q->cell ? (p->cell < q->cell ? -1 : 1) : (p->vertex > q->vertex) - (p->vertex < q->vertex);
}

static double size_of(const mesh *m) {
  double size = 0;
  for (size_t v = 1; v < m->vertex_count; v++) size = tb_max(size, length(tb_sub(m->vertices[v], m->vertices[0])));
  return size;
}

/* Of four grids, each a quarter of a cell further along the diagonal, one has any two points in one cell if they are
 * within a quarter of a cell: along each axis, the walls of only one grid can come between them. */
static void merge_in_grid(const mesh *m, const bool *loose, double cell, int grid, resident *list, uint32_t *target) {
  size_t count = 0;
  for (uint32_t v = 0; v < m->vertex_count; v++) {
    if (!loose[v] || target[v] != v) continue;
    const tb_vec p = tb_scale(1 / cell, tb_sub(m->vertices[v], m->vertices[0]));
    const double shift = (1 << 20) + grid / 4.0;
    list[count++] =
        (resident){(uint64_t)(p.x + shift) << 42 | (uint64_t)(p.y + shift) << 21 | (uint64_t)(p.z + shift), v};
  }
  qsort(list, count, sizeof *list, by_cell);
  size_t first = 0, kept = 0; /* the present cell's survivors, gathered at its start */
  for (size_t i = 0; i < count; i++) {
    if (list[i].cell != list[first].cell) first = kept = i;
    const uint32_t v = list[i].vertex;
    for (size_t j = first; j < kept && target[v] == v; j++)
      if (length(tb_sub(m->vertices[v], m->vertices[list[j].vertex])) <= cell / 4) target[v] = list[j].vertex;
    if (target[v] == v) list[kept++] = list[i];
  }
}

static void move_corners(mesh *m, uint32_t *target) {
  size_t kept = 0;
  for (size_t f = 0; f < m->face_count; f++) {
    face welded;
    double moved = 0;
    for (int k = 0; k < 3; k++) {
      welded.vertex[k] = root(target, m->faces[f].vertex[k]);
      moved += length(tb_sub(m->vertices[welded.vertex[k]], corner(m, f, k))) / 3;
    }
    m->welded_volume += moved * length(area_vector(m, f));
    if (!has_collapsed(welded)) m->faces[kept++] = welded;
  }
  m->face_count = kept;
}

/* Only the vertices of faulty edges move, so fine detail elsewhere is safe from the tolerance. */
static int weld(mesh *m, const bool *loose, double tolerance) {
  resident *list = malloc(m->vertex_count * sizeof *list);
  uint32_t *target = malloc(m->vertex_count * sizeof *target);
  const int status = list && target ? TB_OK : TB_NO_MEMORY;
  if (status == TB_OK) {
    for (uint32_t v = 0; v < m->vertex_count; v++) target[v] = v;
    for (int grid = 0; grid < 4; grid++) merge_in_grid(m, loose, 4 * tolerance, grid, list, target);
    move_corners(m, target);
  }
  free(list), free(target);
  return status;
}

/* ---- The verdict ---- */

static int refuse_edges(const mesh *m, const fault *f, const char *problem, const char *edges) {
  return refuse(m, "%s: %zu %s %s, such as the one from (%.7g, %.7g, %.7g) to (%.7g, %.7g, %.7g)", problem, f->count,
                f->count == 1 ? "edge" : "edges", edges, f->from.x, f->from.y, f->from.z, f->to.x, f->to.y, f->to.z);
}

static int judge_and_weld(mesh *m, survey *s) {
  judge_edges(m, s);
  if (s->open.count) {
    TB_TRY(weld(m, s->loose, weld_tolerance * size_of(m)));
    judge_edges(m, s);
  }
  if (s->open.count) return refuse_edges(m, &s->open, "is open, so it bounds no solid", "with an unmatched face");
  if (s->wound.count)
    return refuse_edges(m, &s->wound, "has an inconsistent winding", "between faces that point opposite ways");
  if (s->repeated.count) return refuse_edges(m, &s->repeated, "holds a surface twice", "with a repeated face");
  return TB_OK;
}

int close_mesh(mesh *m) {
  survey s = {.ends = malloc((m->vertex_count + 1) * sizeof *s.ends),
              .sides = malloc(3 * m->face_count * sizeof *s.sides),
              .loose = calloc(m->vertex_count, sizeof *s.loose)};
  m->shells = malloc(m->face_count * sizeof *m->shells);
  const int status = s.ends && s.sides && s.loose && m->shells ? judge_and_weld(m, &s) : TB_NO_MEMORY;
  free(s.ends), free(s.sides), free(s.loose);
  return status;
}
