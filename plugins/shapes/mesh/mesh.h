/* A mesh on its way from a file to a solid. Each step returns a status, with the reason in the solid's message. */
#ifndef TUMBLE_MESH_H
#define TUMBLE_MESH_H

#include <tumble/shape.h>

typedef struct {
  uint32_t vertex[3];
} face;

typedef struct {
  tb_solid *solid;
  const char *path;
  tb_vec *vertices;
  face *faces;
  size_t vertex_count, face_count;
  uint32_t *shells;     /* for each face, the first face of the connected surface that it belongs to */
  tb_vec rounding;      /* how far single precision may have moved a vertex along each axis */
  double welded_volume; /* how much the faces swept as their corners were welded */
} mesh;

/* read.c: fills in the faces, which share the vertices that are equal. */
int read_mesh(mesh *m);

/* edges.c: welds cracks, refuses a surface that is still open or wound both ways, and finds the shells. */
int close_mesh(mesh *m);

/* shells.c: refuses a shell that faces inward and is no cavity, and warns of overlaps. */
int check_shells(const mesh *m, double volume, double area);

/* report.c: a failure and a warning, each a sentence whose subject is the file. */
__attribute__((format(printf, 2, 3))) int refuse(const mesh *m, const char *format, ...);
__attribute__((format(printf, 2, 3))) void caution(const mesh *m, const char *format, ...);

/* Far quicker than tb_norm, and safe within the range of floats. */
TB_INLINE double length(tb_vec a) { return sqrt(tb_dot(a, a)); }

TB_INLINE tb_vec corner(const mesh *m, size_t f, int k) { return m->vertices[m->faces[f].vertex[k]]; }

TB_INLINE tb_vec area_vector(const mesh *m, size_t f) {
  const tb_vec a = corner(m, f, 0);
  return tb_scale(0.5, tb_cross(tb_sub(corner(m, f, 1), a), tb_sub(corner(m, f, 2), a)));
}

TB_INLINE bool has_collapsed(face f) {
  return f.vertex[0] == f.vertex[1] || f.vertex[1] == f.vertex[2] || f.vertex[2] == f.vertex[0];
}

#endif
