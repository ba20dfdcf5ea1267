/* A part known by its mass properties alone. Unless it borrows the surface of another shape, it is drawn and bounded as
 * the uniform box that has the same ones, and touches nothing. */
#include <tumble/shape.h>

enum { MASS, INERTIA, CENTER, SURFACE };
static const tb_param params[] = {
    [MASS] = {"mass", TB_NUMBER, TB_REQUIRED | TB_POSITIVE, "the whole mass"},
    [INERTIA] = {"inertia", TB_TENSOR, TB_REQUIRED | TB_NONNEGATIVE, "about the centre; Ixy is minus the sum of m x y"},
    [CENTER] = {"center", TB_VECTOR, TB_FLAT, "of mass"},
    [SURFACE] = {"surface", TB_SHAPE, 0, "the shape that it is drawn as, and touches with; that one's mass is ignored"},
    {0},
};

static int measure(tb_solid *solid) {
  solid->mass = solid->args[MASS].number;
  memcpy(solid->center, solid->args[CENTER].vector, sizeof solid->center);
  memcpy(solid->inertia, solid->args[INERTIA].matrix, sizeof solid->inertia);
  return TB_OK;
}

/* A box with the half edge a along x has Iyy + Izz - Ixx = 2 m a^2 / 3. Moments that no real body has make it flat. */
static tb_vec half_edges(tb_vec i, double mass) {
  const tb_vec excess = {fmax(i.y + i.z - i.x, 0), fmax(i.z + i.x - i.y, 0), fmax(i.x + i.y - i.z, 0)};
  return (tb_vec){sqrt(1.5 * excess.x / mass), sqrt(1.5 * excess.y / mass), sqrt(1.5 * excess.z / mass)};
}

static const tb_solid *borrowed_surface(const tb_solid *solid) {
  return solid->args[SURFACE].given ? solid->args[SURFACE].shape : NULL;
}

static int surface(const tb_solid *solid, tb_sink *sink) {
  const tb_solid *other = borrowed_surface(solid);
  if (other) return other->surface(other, sink);
  const tb_principal principal = tb_diagonalize(tb_mat_of(solid->inertia));
  tb_placement placed = tb_place(sink, principal.axes, tb_vec_of(solid->center));
  return tb_box_surface(&placed.sink, half_edges(principal.moments, solid->mass));
}

static double reach(const tb_solid *solid, const double direction[3]) {
  const tb_solid *other = borrowed_surface(solid);
  if (other) return other->reach(other, direction);
  const tb_principal principal = tb_diagonalize(tb_mat_of(solid->inertia));
  const tb_vec d = tb_vec_of(direction), own = tb_apply(tb_transpose(principal.axes), d);
  return tb_dot(d, tb_vec_of(solid->center)) + tb_norm1(tb_times(half_edges(principal.moments, solid->mass), own));
}

static int ellipsoids(const tb_solid *solid, tb_sink *sink) {
  const tb_solid *other = borrowed_surface(solid);
  return other ? other->ellipsoids(other, sink) : TB_OK;
}

static const tb_shape custom = {
    .size = sizeof(tb_shape),
    .name = "custom",
    .summary = "a part given by its mass, centre and tensor",
    .params = params,
    .measure = measure,
    .surface = surface,
    .reach = reach,
    .ellipsoids = ellipsoids,
};
TB_PLUGIN(TB_SOLID(custom));
