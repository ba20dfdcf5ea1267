/* The uniform solid inside a mesh, or the thin shell on it.
 *
 * The solid is a sum of signed tetrahedra (0, a, b, c), one for each face. With s = a + b + c, the mean of r over such
 * a tetrahedron is s / 4, and that of r r^T is (a a^T + b b^T + c c^T + s s^T) / 20. Over the face alone they are
 * s / 3, and the same sum over 12. */
#include <stdlib.h>

#include "hull.h"
#include "mesh/mesh.h"

enum { PATH = TB_OWN_PARAMS, SCALE, SHELL };
static const tb_param params[] = {
    TB_MASS_OR_DENSITY("volume, or of a shell's area, after scaling"),
    [PATH] = {"file", TB_STRING, TB_REQUIRED, "a surface, as .stl, .obj, .ply, .gltf, .glb, .dae or .3mf"},
    [SCALE] = {"scale", TB_VECTOR, 0, "multiplies every length, or each axis: 0.001 turns mm into m", .preset = 1},
    [SHELL] = {"shell", TB_BOOLEAN, 0, "spreads the mass over the surface, which then need not be closed"},
    {0},
};

static const double most_uncertainty = 0.01; /* of the volume, from a mesh's defects */

typedef struct {
  double extent;          /* volume or area */
  double rounding_volume; /* the volume that the faces could sweep as their corners are rounded */
  tb_vec center;
  tb_mat second_moments;
} integrals;

static integrals integrate(const mesh *m, tb_vec origin, bool shell) {
  integrals sum = {0};
  tb_vec first = {0};
  tb_mat second = {0};
  for (size_t f = 0; f < m->face_count; f++) {
    const tb_vec a = tb_sub(corner(m, f, 0), origin), b = tb_sub(corner(m, f, 1), origin);
    const tb_vec c = tb_sub(corner(m, f, 2), origin), s = tb_add(tb_add(a, b), c), area = area_vector(m, f);
    const double extent = shell ? length(area) : tb_dot(a, area) / 3;
    const tb_mat squares = tb_add_outer(tb_add_outer(tb_add_outer(tb_add_outer((tb_mat){0}, 1, a), 1, b), 1, c), 1, s);
    sum.extent += extent;
    sum.rounding_volume += tb_norm1(tb_times(area, m->rounding));
    first = tb_madd(first, extent, s);
    second = tb_madd_mat(second, extent, squares);
  }
  const tb_vec offset = tb_over(first, sum.extent * (shell ? 3 : 4));
  sum.center = tb_add(origin, offset);
  sum.second_moments = tb_add_outer(tb_scale_mat(1 / (sum.extent * (shell ? 12 : 20)), second), -1, offset);
  return sum;
}

/* Sums about a point close any holes with cones to it. The middle of the boundary closes a single flat hole exactly. */
static tb_vec apex_of(const mesh *m) {
  tb_vec sum = {0};
  for (size_t e = 0; e < m->boundary_count; e++)
    sum = tb_add(sum, tb_sub(m->vertices[m->boundary[e].from], m->vertices[0]));
  return tb_madd(m->vertices[0], m->boundary_count ? 1 / (double)m->boundary_count : 0, sum);
}

/* ---- How far to trust it. Places are in the file's own units. ---- */

#define PLACE "(%.7g, %.7g, %.7g)"
#define XYZ(p) (p).x, (p).y, (p).z

static int check_precision(const mesh *m, integrals sum) {
  const double share = (sum.rounding_volume + m->welded_volume) / fabs(sum.extent);
  const char *advice = "A file in single precision keeps most digits of a small part near the origin";
  if (!(share < 0.1))
    return refuse(m,
                  "encloses no volume that can be measured: it is flat or two-sided, its shells wind opposite ways, "
                  "or it lies too far away. %s",
                  advice);
  if (share > 1e-4) WARN(m, "has a volume that rounding may have changed by up to %.2g%%. %s", 100 * share, advice);
  return TB_OK;
}

/* At worst the holes are the two mouths of a bore through the whole part, whose wall is missing. */
static int check_holes(const mesh *m, double volume, double *uncertainty) {
  holes found;
  TB_TRY(measure_holes(m, &found));
  *uncertainty = found.area / 2 * size_of(m) / volume;
  if (!found.worst || *uncertainty <= most_uncertainty) return TB_OK;
  char share[32] = "more than its size";
  if (*uncertainty < 1) snprintf(share, sizeof share, "up to %.3g%%", 100 * *uncertainty);
  const bool open = found.worst->excess % 2;
  return refuse(m,
                "%s, which could change its volume by %s: %zu edges are unmatched, the worst from " PLACE " to " PLACE
                ". Mend it, or spread the mass over its surface (shell = true, or --shell)",
                open ? "is open" : "has an inconsistent winding", share, m->boundary_count,
                XYZ(m->vertices[found.worst->from]), XYZ(m->vertices[found.worst->to]));
}

/* A region that counts as negative may be meant as solid, which is twice its volume more. Faces that touch overlap by
 * their rounding, or by as much as six printed digits do, and that is no finding. */
static int check_overlaps(const mesh *m, integrals sum, double *uncertainty, region *negative) {
  const double volume = fabs(sum.extent), noise = sum.rounding_volume + m->welded_volume + 1e-6 * volume;
  region overlap = {0};
  TB_TRY(measure_overlaps(m, &overlap, negative));
  if (negative->volume <= noise) negative->volume = 0;
  *uncertainty += 2 * negative->volume / volume;
  if (*uncertainty > most_uncertainty)
    return refuse(m,
                  "has an inconsistent winding, which could change its volume by up to %.3g%%: the part at " PLACE
                  " is inside out beside the others, and no cavity in them",
                  100 * *uncertainty, XYZ(negative->place));
  if (overlap.volume > noise)
    WARN(m, "overlaps itself, as at " PLACE ": about %.2g%% of its volume counts twice", XYZ(overlap.place),
         100 * overlap.volume / volume);
  return TB_OK;
}

/* The uncertain volume changes a moment most where it lies farthest from that moment's axis. */
static void report_defects(const mesh *m, double uncertainty, const region *negative, const mesh *kept) {
  if (!m->boundary_count && !m->doubled && !m->flipped && !negative->volume) return;
  const tb_solid *solid = m->solid;
  const tb_principal principal = tb_diagonalize(tb_mat_of(solid->inertia));
  double leverage = 0;
  for (size_t v = 0; v < kept->vertex_count; v++) {
    const tb_vec p = tb_apply(tb_transpose(principal.axes), tb_sub(kept->vertices[v], tb_vec_of(solid->center)));
    const tb_vec q = tb_times(p, p), i = principal.moments;
    leverage = tb_max(leverage, tb_largest((tb_vec){(q.y + q.z) / i.x, (q.x + q.z) / i.y, (q.x + q.y) / i.z}));
  }
  char list[160] = "";
  const struct {
    size_t count;
    const char *name;
  } defects[] = {{m->boundary_count, "unmatched edge"}, {m->doubled, "doubled face"}, {m->flipped, "flipped face"}};
  for (size_t k = 0; k < TB_LENGTH(defects); k++)
    if (defects[k].count)
      snprintf(list + strlen(list), 40, ", %zu %s%s", defects[k].count, defects[k].name,
               defects[k].count > 1 ? "s" : "");
  if (negative->volume) snprintf(list + strlen(list), 40, ", a part that is inside out");
  if (uncertainty < 1e-12)
    WARN(m, "has defects that do not change its solid: %s", list + 2);
  else
    WARN(m, "has defects that could change its volume by up to %.2g%% and its moments by %.2g%%: %s", 100 * uncertainty,
         100 * uncertainty * leverage * solid->mass, list + 2);
}

/* ---- The shape ---- */

static void turn_inside_out(mesh *m) {
  for (size_t f = 0; f < m->face_count; f++) m->faces[f] = reversed(m->faces[f]);
}

static mesh *keep_scaled(const mesh *m, tb_vec scale) {
  mesh *kept = m->solid->keep(m->solid, sizeof *kept + m->vertex_count * sizeof(tb_vec) + m->face_count * sizeof(face));
  if (!kept) return NULL;
  *kept = (mesh){.vertices = (tb_vec *)(kept + 1), .vertex_count = m->vertex_count, .face_count = m->face_count};
  kept->faces = memcpy(kept->vertices + m->vertex_count, m->faces, m->face_count * sizeof(face));
  for (size_t v = 0; v < m->vertex_count; v++) kept->vertices[v] = tb_times(scale, m->vertices[v]);
  if ((scale.x < 0) ^ (scale.y < 0) ^ (scale.z < 0)) turn_inside_out(kept);
  m->solid->kept = kept;
  return kept;
}

static int measure_shell(mesh *m, tb_vec scale) {
  const mesh *kept = keep_scaled(m, scale);
  if (!kept) return TB_NO_MEMORY;
  const integrals sum = integrate(kept, integrate(kept, kept->vertices[0], true).center, true);
  if (!(sum.extent > 0)) return refuse(m, "has no area");
  if (m->self_touching) WARN(m, "has a polygon that touches itself, whose area comes out too large; export triangles");
  return tb_uniform_sheet(m->solid, sum.extent, sum.center, sum.second_moments);
}

static int measure_solid(mesh *m, tb_vec scale) {
  TB_TRY(mend_mesh(m));
  integrals sum = integrate(m, apex_of(m), false);
  double uncertainty = 0;
  region negative = {0};
  TB_TRY(check_holes(m, fabs(sum.extent), &uncertainty));
  TB_TRY(check_precision(m, sum));
  if (sum.extent < 0) turn_inside_out(m);
  TB_TRY(check_overlaps(m, sum, &uncertainty, &negative));
  if (!m->boundary_count) sum = integrate(m, sum.center, false); /* which keeps the most digits */

  const mesh *kept = keep_scaled(m, scale);
  if (!kept) return TB_NO_MEMORY;
  const tb_mat stretch = tb_diagonal(scale),
               second_moments = tb_compose(stretch, tb_compose(sum.second_moments, stretch));
  TB_TRY(tb_uniform_solid(m->solid, fabs(sum.extent * scale.x * scale.y * scale.z), tb_times(scale, sum.center),
                          second_moments));
  report_defects(m, uncertainty, &negative, kept);
  return TB_OK;
}

static int measure(tb_solid *solid) {
  TB_TRY(tb_check_mass_or_density(solid));
  const tb_vec scale = tb_vec_of(solid->args[SCALE].vector);
  if (scale.x == 0 || scale.y == 0 || scale.z == 0) return TB_REFUSE(solid, "scale must not be zero along any axis");
  mesh m = {.solid = solid, .path = solid->args[PATH].text};
  int status = read_mesh(&m);
  if (status == TB_OK) status = (solid->args[SHELL].number ? measure_shell : measure_solid)(&m, scale);
  free(m.vertices);
  free(m.faces);
  free(m.boundary);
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

/* Mending may have left vertices that no face uses. */
static int ellipsoids(const tb_solid *solid, tb_sink *sink) {
  const mesh *m = solid->kept;
  tb_vec *points = calloc(m->vertex_count, sizeof *points);
  bool *listed = calloc(m->vertex_count, sizeof *listed);
  int status = TB_NO_MEMORY;
  if (points && listed) {
    size_t count = 0;
    for (size_t f = 0; f < m->face_count; f++)
      for (int k = 0; k < 3; k++) {
        const uint32_t v = m->faces[f].vertex[k];
        if (!listed[v]) points[count++] = m->vertices[v];
        listed[v] = true;
      }
    status = hull_vertices(sink, points, count);
  }
  free(points);
  free(listed);
  return status;
}

static const tb_shape shape = {
    .size = sizeof(tb_shape),
    .name = "mesh",
    .summary = "the solid inside an STL, OBJ, PLY, glTF, COLLADA or 3MF mesh",
    .params = params,
    .measure = measure,
    .surface = surface,
    .reach = reach,
    .ellipsoids = ellipsoids,
};
TB_PLUGIN(TB_SOLID(shape));
