/* world:add, and assignments to a body's state. Both read and check everything before they change anything. */
#include "core/contacts.h"
#include "core/joints.h"
#include "lua/params.h"

/* What rounding may leave out of the plane, as a share of the whole; and the largest number that can be rotated. */
static const double OUT_OF_PLANE = 1e-12, LARGEST = 1e300;

enum {
  POSITION,
  VELOCITY,
  ORIENTATION,
  ANGLE,
  ANGULAR_VELOCITY,
  BODY_RATES,
  SPIN,
  SHAPE,
  MASS,
  INERTIA,
  PIVOT,
  FIELDS
};
static const tb_param fields[FIELDS + 1] = {
    {"position"}, {"velocity"}, {"orientation"}, {"angle"}, {"angular_velocity"}, {"body_rates"}, {"spin"},
    {"shape"},    {"mass"},     {"inertia"},     {"pivot"},
};

/* The fields that give each part of a state, or NULL for a part that stays. */
typedef struct {
  const tb_param *position, *velocity, *attitude, *rates;
  tb_view to;
} change;

static tb_vec read_vector(lua_State *L, int index, const tb_name *name, uint32_t flags) {
  const tb_vec a = tb_to_vec(L, index, name, flags);
  if (tb_largest(a) > LARGEST)
    tb_check_status(L, TB_DIVERGED, name, lua_pushfstring(L, "is too large to stay finite: %s", tb_show(L, index)));
  return a;
}

static tb_vec about_z(lua_State *L, int index, const tb_name *name, tb_vec a, double size) {
  if (hypot(a.x, a.y) > OUT_OF_PLANE * size) tb_must_be(L, index, name, "about z in a planar world");
  return (tb_vec){.z = a.z};
}

static void read_motion(lua_State *L, int index, const tb_name *name, int field, bool planar, change *made) {
  tb_vec a = read_vector(L, index, name, planar ? TB_FLAT : 0);
  if (field == POSITION) {
    made->position = &fields[field];
    made->to.position = a;
    return;
  }
  if (planar && fabs(a.z) > OUT_OF_PLANE * tb_norm(a)) tb_must_be(L, index, name, "in the plane of a planar world");
  if (planar) a.z = 0;
  made->velocity = &fields[field];
  made->to.velocity = a;
}

static void read_attitude(lua_State *L, int index, const tb_name *name, int field, bool planar, change *made) {
  if (made->attitude) tb_refuse(L, name, "cannot be given with %s", made->attitude->name);
  const double half = field == ANGLE ? tb_to_number(L, index, name) / 2 : 0;
  tb_quat q = field == ANGLE ? (tb_quat){cos(half), {.z = sin(half)}} : tb_to_orientation(L, index, name);
  if (planar) q.v = about_z(L, index, name, q.v, 1);
  made->attitude = &fields[field];
  made->to.orientation = q;
}

static void read_rates(lua_State *L, int index, const tb_name *name, int field, bool planar, change *made) {
  if (made->rates) tb_refuse(L, name, "cannot be given with %s", made->rates->name);
  if (field == SPIN) tb_to_number(L, index, name);
  const tb_vec a = read_vector(L, index, name, planar ? TB_AXIAL : 0);
  made->rates = &fields[field];
  made->to.rates = planar ? about_z(L, index, name, a, tb_norm(a)) : a;
}

static void read_state(lua_State *L, int index, const tb_name *name, int field, const tb_body_record *body, bool planar,
                       change *made) {
  if ((field == ANGLE || field == SPIN) && !planar) tb_refuse(L, name, "belongs to planar worlds");
  if (field <= VELOCITY && body->pivoted) tb_refuse(L, name, "follows from the rotation, since the body has a pivot");
  (field <= VELOCITY ? read_motion : field <= ANGLE ? read_attitude : read_rates)(L, index, name, field, planar, made);
  if (body->particle && tb_largest(made->to.rates) > 0)
    tb_refuse(L, name, "must be zero for a particle, got %s; give the body an inertia or a shape", tb_show(L, index));
}

static void make_change(tb_world *world, const tb_body_record *body, const change *made) {
  double *at = tb_state_of(world, body);
  if (body->first_joint) tb_note_assignment(world, body, made->position || made->attitude);
  if (made->position || made->attitude) tb_note_overlaps(world);
  if (made->position) tb_put_vec(at, TB_POSITION, made->to.position);
  if (made->velocity) tb_put_vec(at, TB_VELOCITY, made->to.velocity);
  if (made->attitude) tb_put_attitude(at, world->now.attitude, tb_principal_orientation(body, made->to.orientation));
  if (made->rates == &fields[ANGULAR_VELOCITY] && !world->planar)
    tb_put_vec(at, TB_RATES, tb_unrotate(tb_get_attitude(at, world->now.attitude), made->to.rates));
  else if (made->rates)
    tb_put_vec(at, TB_RATES, tb_to_principal(body, made->to.rates));
  tb_note_change(world);
}

int tb_assign_state(lua_State *L) {
  tb_lua_body *handle = tb_self(L, &tb_body_class, 2);
  tb_check_access(L, handle->world, TB_MAY_CHANGE, "change a body");
  int field = 0;
  while (strcmp(fields[field].name, lua_tostring(L, 2)) != 0) field++;
  const tb_body_record body = *tb_check_body(L, handle);
  change made = {0};
  read_state(L, 3, TB_KEY(NULL, fields[field].name), field, &body, handle->world->core.planar, &made);
  make_change(&handle->world->core, tb_check_body(L, handle), &made);
  return 0;
}

/* world:add puts each field on the stack, after the world and the table. */
#define AT(field) (3 + (field))
#define GIVEN(field) (!lua_isnil(L, AT(field)))
#define NAME(field) TB_ARG("add", fields[field].name)

static double read_positive(lua_State *L, int field) {
  const double number = tb_to_number(L, AT(field), NAME(field));
  if (number <= 0) tb_must_be(L, AT(field), NAME(field), "positive");
  return number;
}

/* One number stands for a flat body with equal moments in its plane. */
static tb_mat read_mass(lua_State *L, tb_body_record *body, bool planar) {
  if (GIVEN(SHAPE)) {
    const tb_solid *solid = tb_check(L, AT(SHAPE), &tb_shape_class, NAME(SHAPE));
    if (GIVEN(MASS) || GIVEN(INERTIA))
      tb_refuse(L, NAME(GIVEN(MASS) ? MASS : INERTIA), "comes from the shape; give one or the other");
    body->mass = solid->mass;
    body->center = tb_vec_of(solid->center);
    return tb_mat_of(solid->inertia);
  }
  if (body->virtual_inertia.mass > 0) return tb_to_tensor(L, AT(INERTIA), NAME(INERTIA), TB_NONNEGATIVE);
  if (!GIVEN(MASS)) tb_refuse(L, TB_CALL("add"), "a body needs a shape or a mass");
  body->mass = read_positive(L, MASS);
  body->particle = !GIVEN(INERTIA);
  if (body->particle) return (tb_mat){0};
  if (!planar || lua_type(L, AT(INERTIA)) != LUA_TNUMBER)
    return tb_to_tensor(L, AT(INERTIA), NAME(INERTIA), TB_POSITIVE);
  const double moment = read_positive(L, INERTIA);
  return tb_diagonal((tb_vec){moment / 2, moment / 2, moment});
}

static void read_pivot(lua_State *L, tb_body_record *body, bool planar, change *made) {
  static const tb_param parts[] = {{"point"}, {"at"}, {0}};
  if (body->particle)
    tb_refuse(L, NAME(PIVOT), "needs a body with an inertia or a shape, since a particle doesn't turn");
  tb_check_fields(L, AT(PIVOT), NAME(PIVOT), parts);
  tb_vec *const points[] = {&body->pivot, &made->to.position};
  for (int k = 0; k < 2; k++, lua_pop(L, 1))
    if (lua_getfield(L, AT(PIVOT), parts[k].name) != LUA_TNIL)
      *points[k] = read_vector(L, -1, TB_KEY(NAME(PIVOT), parts[k].name), planar ? TB_FLAT : 0);
  body->pivoted = true;
  made->position = &fields[PIVOT];
}

static noreturn void refuse_inertia(lua_State *L, const tb_body_record *body) {
  tb_push_mat(L, tb_turning_inertia(body, false));
  tb_refuse(L, TB_CALL("add"), "the inertia%s must be finite and positive definite, got %s%s",
            body->pivoted ? " about the pivot" : "", tb_show(L, -1),
            body->pivoted ? "" : "; a mass alone makes a particle");
}

static void check_triangle_inequality(lua_State *L, const tb_body_record *body) {
  const tb_vec m = body->pivoted ? tb_diagonalize(tb_inertia_of(body)).moments : body->moments;
  if (2 * tb_largest(m) <= (1 + 1e-9) * (m.x + m.y + m.z)) return;
  tb_push_numbers(L, "no real body has the principal moments ", (double[]){m.x, m.y, m.z}, 3,
                  ": they break the triangle inequality");
  tb_warn_once(L, "triangle inequality", lua_tostring(L, -1));
}

/* Tells the library's tables of the body that is about to get this serial, and leaves its handle on the stack. */
static void register_body(lua_State *L, uint64_t serial) {
  if (GIVEN(SHAPE)) {
    tb_push_own(L, 1, "shapes");
    lua_pushvalue(L, AT(SHAPE));
    lua_rawseti(L, -2, (lua_Integer)serial);
  }
  tb_push_body(L, serial);
}

static int add_body(lua_State *L, tb_virtual_inertia virtual_inertia) {
  tb_world *world = &tb_check_world(L, 1, TB_MAY_CHANGE, "add a body")->core;
  tb_check_fields(L, 2, TB_CALL("add"), fields);
  luaL_checkstack(L, FIELDS + LUA_MINSTACK, NULL);
  for (int field = 0; field < FIELDS; field++) lua_getfield(L, 2, fields[field].name);

  tb_body_record body = {.virtual_inertia = virtual_inertia};
  change made = {0};
  const tb_mat inertia = read_mass(L, &body, world->planar);
  if (GIVEN(PIVOT)) read_pivot(L, &body, world->planar, &made);
  if (!tb_find_principal_axes(&body, inertia, world->planar) || !isfinite(tb_norm1(body.moments)))
    refuse_inertia(L, &body);
  for (int field = POSITION; field <= SPIN; field++)
    if (GIVEN(field)) read_state(L, AT(field), NAME(field), field, &body, world->planar, &made);
  if (!made.attitude) {
    made.attitude = &fields[ORIENTATION];
    made.to.orientation.w = 1;
  }
  if (!world->planar) check_triangle_inequality(L, &body);
  if (world->last_serial % 1024 == 1023) tb_account_for_bodies(L, 1024);
  if (world->now.count - world->now.removed >= TB_MOST_BODIES)
    tb_refuse(L, TB_CALL("add"), "a world holds at most 2^24 bodies");

  /* The handle is made first, so that a lack of memory for it leaves no body behind. */
  body.serial = ++world->last_serial;
  register_body(L, body.serial);
  if (body.serial != world->last_serial) tb_refuse(L, TB_CALL("add"), "a finaliser added another body meanwhile");
  tb_check_status(L, tb_add_body(world, &body), NULL, "");
  make_change(world, &world->now.bodies[world->now.count - 1], &made);
  if (tb_push_own(L, 1, "list") == LUA_TTABLE) {
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  lua_pop(L, 1);
  return 1;
}

int tb_add_method(lua_State *L) {
  tb_no_more(L, "add", 1);
  return add_body(L, (tb_virtual_inertia){0});
}

/* native.add_link(world, fields, mass, moment): world:add with a virtual inertia, for a link that lacks a real one. */
int tb_add_link(lua_State *L) {
  const tb_virtual_inertia virtual_inertia = {luaL_checknumber(L, 3), luaL_checknumber(L, 4)};
  return add_body(L, virtual_inertia);
}
