/* A mesh on its way from a file to a solid. Each step returns a status, with the reason in the solid's message. */
#ifndef TUMBLE_MESH_H
#define TUMBLE_MESH_H

#include <stdarg.h>
#include <tumble/shape.h>

typedef struct {
  uint32_t vertex[3];
} face;

/* An edge along which more faces run one way than the other. */
typedef struct {
  uint32_t from, to;
  int excess; /* odd beside a hole, and even between faces that point opposite ways */
} boundary_edge;

typedef struct {
  tb_solid *solid;
  const char *path;
  tb_vec *vertices;
  face *faces;
  boundary_edge *boundary;
  size_t vertex_count, face_count, boundary_count;
  size_t doubled, flipped; /* faces that were mended */
  tb_vec rounding;         /* how far the file's precision may have moved a vertex along each axis */
  double welded_volume;    /* how much the faces swept as their corners were welded */
  bool self_touching;      /* some polygon touches itself, so its triangles overlap, with opposite signs */
} mesh;

/* Far quicker than tb_norm, and safe within the range of floats. */
TB_INLINE double length(tb_vec a) { return sqrt(tb_dot(a, a)); }

TB_INLINE tb_vec corner(const mesh *m, size_t f, int k) { return m->vertices[m->faces[f].vertex[k]]; }

TB_INLINE tb_vec area_vector(const mesh *m, size_t f) {
  const tb_vec a = corner(m, f, 0);
  return tb_scale(0.5, tb_cross(tb_sub(corner(m, f, 1), a), tb_sub(corner(m, f, 2), a)));
}

TB_INLINE face reversed(face f) { return (face){{f.vertex[0], f.vertex[2], f.vertex[1]}}; }

TB_INLINE bool has_collapsed(face f) {
  return f.vertex[0] == f.vertex[1] || f.vertex[1] == f.vertex[2] || f.vertex[2] == f.vertex[0];
}

/* The longest side of the bounding box. */
static inline double size_of(const mesh *m) {
  tb_vec low = m->vertices[0], high = low;
  for (const tb_vec *p = m->vertices; p < m->vertices + m->vertex_count; p++) {
    low = (tb_vec){tb_min(low.x, p->x), tb_min(low.y, p->y), tb_min(low.z, p->z)};
    high = (tb_vec){tb_max(high.x, p->x), tb_max(high.y, p->y), tb_max(high.z, p->z)};
  }
  return tb_largest(tb_sub(high, low));
}

/* Writes a sentence whose subject is the file. A long path loses its beginning, so that the reason still fits. */
__attribute__((format(printf, 2, 3))) static inline int refuse(const mesh *m, const char *format, ...) {
  enum { LONGEST = 120 };
  const char *path = m->path, *tail = strlen(path) > LONGEST ? path + strlen(path) - LONGEST : path;
  while (tail > path && (*tail & 0xC0) == 0x80) tail++; /* not within a UTF-8 character */
  const int used = snprintf(m->solid->message, TB_MESSAGE, "file '%s%s' ", tail > path ? "..." : "", tail);
  va_list values;
  va_start(values, format);
  vsnprintf(m->solid->message + used, TB_MESSAGE - used, format, values);
  va_end(values);
  return TB_FAILED;
}

/* The same sentence, as a warning. */
#define WARN(m, ...)                                                                                                   \
  do {                                                                                                                 \
    refuse(m, __VA_ARGS__);                                                                                            \
    (m)->solid->warn((m)->solid, (m)->solid->message);                                                                 \
    *(m)->solid->message = 0;                                                                                          \
  } while (0)

/* ---- The steps, in their order ---- */

/* read.c. Fills in the faces, which share the vertices that are equal. */
int read_mesh(mesh *m);

/* edges.c. Welds cracks, drops doubled faces, turns flipped ones, and lists the edges that stay unmatched. */
int mend_mesh(mesh *m);

typedef struct {
  double area;
  const boundary_edge *worst; /* beside the most of it */
} holes;

/* winding.c. About the least area that would close the boundary: zero for a seam with T-junctions. */
int measure_holes(const mesh *m, holes *found);

typedef struct {
  double volume, deepest;
  tb_vec place;
} region;

/* winding.c. The volume that the integrals count more than once, and that which they count as negative. */
int measure_overlaps(const mesh *m, region *overlap, region *negative);

#endif
