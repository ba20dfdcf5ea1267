/* The uniform solid inside a closed mesh.
 *
 * The solid is a sum of signed tetrahedra (0, a, b, c), one for each face. With s = a + b + c, the mean of r over such
 * a tetrahedron is s / 4, and that of r r^T is (a a^T + b b^T + c c^T + s s^T) / 20. */
#include <stdlib.h>

#include "mesh/mesh.h"

enum { PATH = TB_OWN_PARAMS, SCALE };
static const tb_param params[] = {
    TB_MASS_OR_DENSITY("volume, after scaling"),
    [PATH] = {"file", TB_STRING, TB_REQUIRED, "a closed surface, as .stl, .obj, .ply, .gltf or .glb"},
    [SCALE] = {"scale", TB_NUMBER, TB_POSITIVE, "multiplies every length: 0.001 turns mm into m", .preset = 1},
    {0},
};

typedef struct {
  double volume, area;
  double doubt; /* the volume that the faces could sweep as their corners are rounded */
  tb_vec first;
  tb_mat second;
} integrals;

static integrals integrate(const mesh *m, tb_vec origin) {
  integrals sum = {.doubt = m->welded_volume};
  for (size_t f = 0; f < m->face_count; f++) {
    const tb_vec a = tb_sub(corner(m, f, 0), origin), b = tb_sub(corner(m, f, 1), origin);
    const tb_vec c = tb_sub(corner(m, f, 2), origin), s = tb_add(tb_add(a, b), c), area = area_vector(m, f);
    const double volume = tb_dot(a, area) / 3;
    const tb_mat squares = tb_add_outer(tb_add_outer(tb_add_outer(tb_add_outer((tb_mat){0}, 1, a), 1, b), 1, c), 1, s);
    sum.volume += volume;
    sum.area += length(area);
    sum.doubt += tb_norm1(tb_times(area, m->rounding));
    sum.first = tb_madd(sum.first, volume / 4, s);
    sum.second = tb_madd_mat(sum.second, volume / 20, squares);
  }
  return sum;
}

static void turn_inside_out(mesh *m) {
  for (face *f = m->faces; f < m->faces + m->face_count; f++) *f = (face){{f->vertex[0], f->vertex[2], f->vertex[1]}};
}

static int check_precision(const mesh *m, integrals sum) {
  const double share = sum.doubt / fabs(sum.volume);
  const char *advice = "Meshes are read in single precision, so export a small part near the origin";
  if (!(share < 0.1))
    return refuse(m,
                  "encloses no volume that can be measured: it is flat, its shells wind opposite ways, or it lies "
                  "too far away. %s",
                  advice);
  if (share > 1e-4) caution(m, "has a volume that rounding may have changed by up to %.2g%%. %s", 100 * share, advice);
  return TB_OK;
}

static int keep_scaled(tb_solid *solid, const mesh *m, double scale) {
  mesh *kept = solid->keep(solid, sizeof *kept + m->vertex_count * sizeof(tb_vec) + m->face_count * sizeof(face));
  if (!kept) return TB_NO_MEMORY;
  *kept = (mesh){.vertices = (tb_vec *)(kept + 1), .vertex_count = m->vertex_count, .face_count = m->face_count};
  kept->faces = memcpy(kept->vertices + m->vertex_count, m->faces, m->face_count * sizeof(face));
  for (size_t v = 0; v < m->vertex_count; v++) kept->vertices[v] = tb_scale(scale, m->vertices[v]);
  solid->kept = kept;
  return TB_OK;
}

/* Everything is judged in the file's own units, which are those that a message must give. */
static int measure_file(tb_solid *solid, mesh *m) {
  TB_TRY(read_mesh(m));
  TB_TRY(close_mesh(m));
  const tb_vec origin = m->vertices[0];
  const integrals rough = integrate(m, origin);
  TB_TRY(check_precision(m, rough));
  if (rough.volume < 0) turn_inside_out(m);
  const double volume = fabs(rough.volume), scale = solid->args[SCALE].number;
  TB_TRY(check_shells(m, volume, rough.area));

  const tb_vec center = tb_madd(origin, 1 / rough.volume, rough.first);
  const tb_mat spread = tb_scale_mat(scale * scale / volume, integrate(m, center).second);
  TB_TRY(keep_scaled(solid, m, scale));
  return tb_uniform_solid(solid, volume * scale * scale * scale, tb_scale(scale, center), spread);
}

static int measure(tb_solid *solid) {
  TB_TRY(tb_check_mass_or_density(solid));
  mesh m = {.solid = solid, .path = solid->args[PATH].text};
  if (strlen(m.path) != solid->args[PATH].count) return TB_REFUSE(solid, "file has a zero byte in its name");
  const int status = measure_file(solid, &m);
  free(m.vertices), free(m.faces), free(m.shells);
  return status;
}

static int surface(const tb_solid *solid, tb_sink *sink) {
  const mesh *m = solid->kept;
  for (size_t f = 0; f < m->face_count; f++)
    TB_TRY(tb_triangle(sink, corner(m, f, 0), corner(m, f, 1), corner(m, f, 2)));
  return TB_OK;
}

static double reach(const tb_solid *solid, const double direction[3]) {
  const mesh *m = solid->kept;
  double farthest = -INFINITY;
  for (size_t f = 0; f < m->face_count; f++)
    for (int k = 0; k < 3; k++) farthest = tb_max(farthest, tb_dot(corner(m, f, k), tb_vec_of(direction)));
  return farthest;
}

static const tb_shape shape = {
    sizeof(tb_shape), "mesh", "the solid inside a closed STL, OBJ, PLY or glTF mesh", params, measure, surface, reach,
};
TB_PLUGIN(TB_SOLID(shape));
