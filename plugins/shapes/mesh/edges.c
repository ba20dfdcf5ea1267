/* A surface bounds a solid if its faces run along every edge as often one way as the other. That is once each way as
 * a rule, and more often where parts touch. */
#include "mesh.h"

#include <stdlib.h>
#include <tumble/disjoint_sets.h>

static const double weld_tolerance = 1e-5; /* of the mesh's size; text formats often keep only six digits */

/* A half-edge: one side of a face. It is listed under the lower of its two vertices. */
typedef struct {
  uint32_t upper, apex; /* its other vertex, and the face's third */
  uint32_t upward : 1, face : 31;
} side;

typedef struct {
  mesh *mesh;
  uint32_t *ends; /* vertex v's sides lie from ends[v] to ends[v + 1] */
  side *sides;
  bool *on_boundary;  /* for each vertex: it is on an unmatched edge */
  bool open, repeats; /* some edge has an odd number of faces; some face is there twice */
  struct patch *patches;
  uint32_t *same_side;
} edge_table;

/* ---- Edges ---- */

/* A counting sort, which keeps the time in proportion to the faces. */
static void bucket_sides(const mesh *m, edge_table *s) {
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

/* A vertex has six sides on average, for which insertion is several times as fast as qsort. */
static void sort_sides(side *sides, size_t count) {
  if (count > 32) return qsort(sides, count, sizeof *sides, by_key);
  for (size_t i = 1; i < count; i++) {
    const side moved = sides[i];
    size_t k = i;
    for (; k > 0 && key(&sides[k - 1]) > key(&moved); k--) sides[k] = sides[k - 1];
    sides[k] = moved;
  }
}

static void each_edge(edge_table *s, void (*visit)(edge_table *s, uint32_t lower, const side *sides, size_t count)) {
  for (uint32_t v = 0; v < s->mesh->vertex_count; v++)
    for (const side *first = s->sides + s->ends[v], *end = s->sides + s->ends[v + 1], *next = first; first < end;
         first = next) {
      while (next < end && next->upper == first->upper) next++;
      visit(s, v, first, next - first);
    }
}

/* Counts the boundary, and fills it in once it has memory. */
static void check_edge(edge_table *s, uint32_t lower, const side *sides, size_t count) {
  int excess = 0;
  for (size_t i = 0; i < count; i++) {
    excess += sides[i].upward ? 1 : -1;
    s->repeats |= i > 0 && key(&sides[i]) == key(&sides[i - 1]);
  }
  if (!excess) return;
  s->open |= count % 2;
  s->on_boundary[lower] = s->on_boundary[sides->upper] = true;
  if (s->mesh->boundary) s->mesh->boundary[s->mesh->boundary_count] = (boundary_edge){lower, sides->upper, excess};
  s->mesh->boundary_count++;
}

static void check_edges(edge_table *s) {
  s->open = s->repeats = false;
  s->mesh->boundary_count = 0;
  bucket_sides(s->mesh, s);
  for (uint32_t v = 0; v < s->mesh->vertex_count; v++) sort_sides(s->sides + s->ends[v], s->ends[v + 1] - s->ends[v]);
  each_edge(s, check_edge);
}

/* ---- Doubled and flipped faces ---- */

/* A face is there once, is the first of several that face both ways, or repeats an earlier one. */
enum { SINGLE, TWO_SIDED, COPY };

typedef struct patch {
  uint8_t kind;
  double area[2]; /* of a patch's first face: that of the single faces which face its way, and the other */
} patch;

/* Faces that meet two to an edge form a patch, which has two sides. Face f's front is element 2 f of the disjoint sets,
 * and its back 2 f + 1. Returns the patch's first face, and toggles `opposed` if f faces the other way. */
static uint32_t patch_of(edge_table *s, uint32_t f, bool *opposed) {
  const uint32_t root = tb_find_set(s->same_side, 2 * f);
  *opposed ^= root % 2;
  return root / 2;
}

/* Of the faces that have the same three vertices, the first stands for all. */
static void join_at_edge(edge_table *s, uint32_t lower, const side *sides, size_t count) {
  const side *distinct[2];
  size_t found = 0;
  for (size_t i = 0, end = 0; i < count; i = end) {
    const side *first = &sides[i];
    for (; end < count && sides[end].apex == sides[i].apex; end++) {
      s->patches[sides[end].face].kind = COPY;
      if (sides[end].face < first->face) first = &sides[end];
    }
    s->patches[first->face].kind = sides[i].upward == sides[end - 1].upward ? SINGLE : TWO_SIDED;
    distinct[found++ % 2] = first;
  }
  if (found != 2) return;
  bool opposed = distinct[0]->upward == distinct[1]->upward;
  const uint32_t f = patch_of(s, distinct[0]->face, &opposed);
  const uint32_t g = patch_of(s, distinct[1]->face, &opposed);
  if (f == g) return;
  tb_unite_sets(s->same_side, 2 * f, 2 * g + opposed);
  tb_unite_sets(s->same_side, 2 * f + 1, 2 * g + !opposed);
}

/* Which way a patch faces says whether it is a part or a cavity, so it takes two thirds of its area to decide. One that
 * is two-sided throughout is a wall between parts that touch, or a fin, and bounds nothing. */
static int orient(edge_table *s, mesh *m) {
  patch *patches = s->patches = calloc(m->face_count + 1, sizeof *patches);
  s->same_side = calloc(2 * m->face_count + 1, sizeof *s->same_side);
  if (!patches || !s->same_side) return TB_NO_MEMORY;
  for (uint32_t k = 0; k < 2 * m->face_count; k++) s->same_side[k] = k;
  each_edge(s, join_at_edge);
  for (uint32_t f = 0; f < m->face_count; f++) {
    bool opposed = false;
    patch *root = &patches[patch_of(s, f, &opposed)];
    if (patches[f].kind == SINGLE) root->area[opposed] += length(area_vector(m, f));
  }
  size_t kept = 0;
  for (uint32_t f = 0; f < m->face_count; f++) {
    bool opposed = false;
    const double *area = patches[patch_of(s, f, &opposed)].area;
    m->doubled += patches[f].kind == COPY;
    if (patches[f].kind == COPY || (patches[f].kind == TWO_SIDED && area[0] + area[1] == 0)) continue;
    const bool flipped = area[!opposed] > 2 * area[opposed];
    m->flipped += flipped && patches[f].kind == SINGLE;
    m->faces[kept++] = flipped ? reversed(m->faces[f]) : m->faces[f];
  }
  m->face_count = kept;
  return TB_OK;
}

/* ---- Welding ---- */

typedef struct {
  uint64_t cell;
  uint32_t vertex;
} grid_entry;

static int by_cell(const void *a, const void *b) {
  const grid_entry *p = a, *q = b;
  return p->cell != q->cell ? (p->cell < q->cell ? -1 : 1) : (p->vertex > q->vertex) - (p->vertex < q->vertex);
}

/* Of four grids, each a quarter of a cell further along the diagonal, one has any two points in one cell if they are
 * within a quarter of a cell: along each axis, the walls of only one grid can come between them. */
static void merge_in_grid(const mesh *m, const bool *on_boundary, double cell, int grid, grid_entry *list,
                          uint32_t *target) {
  size_t count = 0;
  for (uint32_t v = 0; v < m->vertex_count; v++) {
    if (!on_boundary[v] || target[v] != v) continue;
    const tb_vec p = tb_scale(1 / cell, tb_sub(m->vertices[v], m->vertices[0]));
    const double shift = (1 << 20) + grid / 4.0;
    list[count++] =
        (grid_entry){(uint64_t)(p.x + shift) << 42 | (uint64_t)(p.y + shift) << 21 | (uint64_t)(p.z + shift), v};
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
      welded.vertex[k] = tb_find_set(target, m->faces[f].vertex[k]);
      moved += length(tb_sub(m->vertices[welded.vertex[k]], corner(m, f, k))) / 3;
    }
    m->welded_volume += moved * length(area_vector(m, f));
    if (!has_collapsed(welded)) m->faces[kept++] = welded;
  }
  m->face_count = kept;
}

/* Only the vertices of unmatched edges move, so fine detail elsewhere is safe from the tolerance. */
static int weld(mesh *m, const bool *on_boundary, double tolerance) {
  grid_entry *list = malloc(m->vertex_count * sizeof *list);
  uint32_t *target = malloc(m->vertex_count * sizeof *target);
  const int status = list && target ? TB_OK : TB_NO_MEMORY;
  if (status == TB_OK) {
    for (uint32_t v = 0; v < m->vertex_count; v++) target[v] = v;
    for (int grid = 0; grid < 4; grid++) merge_in_grid(m, on_boundary, 4 * tolerance, grid, list, target);
    move_corners(m, target);
  }
  free(list);
  free(target);
  return status;
}

static int mend(edge_table *s, mesh *m) {
  check_edges(s);
  if (s->open) {
    TB_TRY(weld(m, s->on_boundary, weld_tolerance * size_of(m)));
    check_edges(s);
  }
  if (!m->boundary_count && !s->repeats) return TB_OK;
  TB_TRY(orient(s, m));
  check_edges(s);
  if (!m->boundary_count) return TB_OK;
  m->boundary = malloc(m->boundary_count * sizeof *m->boundary);
  if (!m->boundary) return TB_NO_MEMORY;
  m->boundary_count = 0;
  each_edge(s, check_edge);
  return TB_OK;
}

int mend_mesh(mesh *m) {
  edge_table s = {m, .ends = malloc((m->vertex_count + 1) * sizeof *s.ends),
                  .sides = malloc(3 * m->face_count * sizeof *s.sides),
                  .on_boundary = calloc(m->vertex_count, sizeof *s.on_boundary)};
  const int status = s.ends && s.sides && s.on_boundary ? mend(&s, m) : TB_NO_MEMORY;
  free(s.ends);
  free(s.sides);
  free(s.patches);
  free(s.same_side);
  free(s.on_boundary);
  return status;
}
