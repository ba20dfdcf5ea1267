/* What shapes share: mass or density, tensors from second moments, surfaces, and ellipsoids for contact. */
#ifndef TUMBLE_SHAPE_H
#define TUMBLE_SHAPE_H

#include "inertia.h"

/* Returns the status of a call that failed. */
#define TB_TRY(call)                                                                                                   \
  do {                                                                                                                 \
    const int tb_status = (call);                                                                                      \
    if (tb_status != TB_OK) return tb_status;                                                                          \
  } while (0)

/* ---- Mass properties ---- */

/* A uniform shape's table begins with TB_MASS_OR_DENSITY("volume"), and its own parameters count from TB_OWN_PARAMS. */
enum { TB_GIVEN_MASS, TB_GIVEN_DENSITY, TB_OWN_PARAMS };
#define TB_MASS_OR_DENSITY(extent)                                                                                     \
  {"mass", TB_NUMBER, TB_POSITIVE, "the whole mass, in place of density"}, {                                           \
    "density", TB_NUMBER, TB_POSITIVE, "mass for each unit of " extent                                                 \
  }

static inline int tb_check_mass_or_density(tb_solid *solid) {
  const bool mass = solid->args[TB_GIVEN_MASS].given, density = solid->args[TB_GIVEN_DENSITY].given;
  return mass != density ? TB_OK : TB_REFUSE(solid, "give either mass or density%s", mass ? ", not both" : "");
}

/* The tensor tr(S) 1 - S of the second moments S, the integral of r r^T dm. Each moment is formed as a sum of two, so
 * that of a needle about its own axis keeps its digits. 0 - x, unlike -x, leaves no negative zero. */
TB_INLINE tb_mat tb_inertia_of(tb_mat s) {
  const double xy = 0 - s.x.y, xz = 0 - s.x.z, yz = 0 - s.y.z;
  return (tb_mat){{s.y.y + s.z.z, xy, xz}, {xy, s.x.x + s.z.z, yz}, {xz, yz, s.x.x + s.y.y}};
}

/* s + weight a a^T */
TB_INLINE tb_mat tb_add_outer(tb_mat s, double weight, tb_vec a) {
  return tb_madd_mat(s, weight, (tb_mat){tb_scale(a.x, a), tb_scale(a.y, a), tb_scale(a.z, a)});
}

/* Fills in a uniform solid. `second_moments` is the mean of r r^T over it, with r measured from its centre. */
static inline int tb_uniform_solid(tb_solid *solid, double volume, tb_vec center, tb_mat second_moments) {
  TB_TRY(tb_check_mass_or_density(solid));
  const tb_value *mass = &solid->args[TB_GIVEN_MASS];
  solid->mass = mass->given ? mass->number : solid->args[TB_GIVEN_DENSITY].number * volume;
  solid->volume = volume;
  tb_store(solid->center, center);
  tb_store_mat(solid->inertia, tb_inertia_of(tb_scale_mat(solid->mass, second_moments)));
  return TB_OK;
}

/* The same for a flat shape, whose density is for each unit of area. */
static inline int tb_uniform_sheet(tb_solid *solid, double area, tb_vec center, tb_mat second_moments) {
  TB_TRY(tb_uniform_solid(solid, area, center, second_moments));
  solid->volume = 0;
  return TB_OK;
}

/* ---- Surfaces ---- */

static inline int tb_triangle(tb_sink *sink, tb_vec a, tb_vec b, tb_vec c) {
  return sink->triangle(sink, (double[]){a.x, a.y, a.z}, (double[]){b.x, b.y, b.z}, (double[]){c.x, c.y, c.z});
}

static inline int tb_quadrilateral(tb_sink *sink, tb_vec a, tb_vec b, tb_vec c, tb_vec d) {
  TB_TRY(tb_triangle(sink, a, b, c));
  return tb_triangle(sink, a, c, d);
}

/* A box about the origin. Bits 0, 1 and 2 of a corner's number are its signs in x, y and z. */
static inline int tb_box_surface(tb_sink *sink, tb_vec half) {
  static const int faces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
  tb_vec corner[8];
  for (int k = 0; k < 8; k++) corner[k] = tb_times(half, (tb_vec){k & 1 ? 1 : -1, k & 2 ? 1 : -1, k & 4 ? 1 : -1});
  for (int f = 0; f < (half.z == 0 ? 2 : 6); f++)
    TB_TRY(tb_quadrilateral(sink, corner[faces[f][0]], corner[faces[f][1]], corner[faces[f][2]], corner[faces[f][3]]));
  return TB_OK;
}

typedef struct {
  double radius, z;
} tb_ring;

enum { TB_SECTORS = 32 };

/* A profile, given from the bottom up, turned about z and then stretched along each axis. */
static inline int tb_revolve(tb_sink *sink, const tb_ring *profile, size_t rings, tb_vec stretch) {
  for (int sector = 0; sector < TB_SECTORS; sector++) {
    const double from = 2 * TB_PI * sector / TB_SECTORS, to = 2 * TB_PI * ((sector + 1) % TB_SECTORS) / TB_SECTORS;
    const tb_vec left = tb_times(stretch, (tb_vec){cos(from), sin(from), 1});
    const tb_vec right = tb_times(stretch, (tb_vec){cos(to), sin(to), 1});
    for (const tb_ring *ring = profile; ring + 1 < profile + rings; ring++) {
      const tb_vec low = {ring[0].radius, ring[0].radius, ring[0].z};
      const tb_vec high = {ring[1].radius, ring[1].radius, ring[1].z};
      if (low.x > 0) TB_TRY(tb_triangle(sink, tb_times(low, left), tb_times(low, right), tb_times(high, right)));
      if (high.x > 0) TB_TRY(tb_triangle(sink, tb_times(low, left), tb_times(high, right), tb_times(high, left)));
    }
  }
  return TB_OK;
}

/* ---- Contact ---- */

/* An ellipsoid along the shape's axes: a disc about z if radii.z is 0, and a point if all are. */
static inline int tb_give_ellipsoid(tb_sink *sink, tb_vec center, tb_vec radii) {
  return sink->ellipsoid(
      sink,
      &(tb_ellipsoid){{center.x, center.y, center.z}, {radii.x, radii.y, radii.z}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
}

/* ---- Parts ---- */

/* A sink that turns and moves each triangle or ellipsoid, and passes it on. */
typedef struct {
  tb_sink sink, *next;
  tb_mat turn;
  tb_vec position;
  bool inside_out;
} tb_placement;

static inline int tb_place_triangle(tb_sink *sink, const double a[3], const double b[3], const double c[3]) {
  const tb_placement *place = (const tb_placement *)sink;
  const double *corners[3] = {a, place->inside_out ? c : b, place->inside_out ? b : c};
  tb_vec p[3];
  for (int k = 0; k < 3; k++) p[k] = tb_add(place->position, tb_apply(place->turn, tb_vec_of(corners[k])));
  return tb_triangle(place->next, p[0], p[1], p[2]);
}

static inline int tb_place_ellipsoid(tb_sink *sink, const tb_ellipsoid *ellipsoid) {
  const tb_placement *place = (const tb_placement *)sink;
  tb_ellipsoid placed = *ellipsoid;
  tb_store(placed.center, tb_add(place->position, tb_apply(place->turn, tb_vec_of(ellipsoid->center))));
  tb_store_mat(placed.axes, tb_compose(place->turn, tb_mat_of(ellipsoid->axes)));
  return place->next->ellipsoid(place->next, &placed);
}

static inline tb_placement tb_place(tb_sink *next, tb_mat turn, tb_vec position) {
  return (tb_placement){{sizeof(tb_sink), tb_place_triangle, NULL, tb_place_ellipsoid,
                         next->size >= sizeof(tb_sink) ? next->message : NULL},
                        next,
                        turn,
                        position,
                        false};
}

#endif
