/* A body's handle: what scripts read from it, and the loads and impulses that they put on it. */
#include "core/joints.h"
#include "lua/handles.h"
#include "lua/module.h"

/* The body at index 1, good until the next call into Lua. */
typedef struct {
  tb_world *world;
  const tb_body_record *record;
} body;

static body find(lua_State *L, int arguments) {
  tb_lua_body *handle = tb_self(L, &tb_body_class, arguments);
  return (body){&handle->world->core, tb_check_body(L, handle)};
}

static tb_view view(lua_State *L) {
  const body b = find(L, 0);
  return tb_view_of(b.world, b.record);
}

/* For a field that depends on velocities. */
static lua_State *moving(lua_State *L, const char *field) {
  tb_check_velocity(L, (tb_lua_world *)find(L, 0).world, field);
  return L;
}

static tb_view planar_view(lua_State *L, const char *field) {
  if (!find(L, 0).world->planar) tb_refuse(L, TB_KEY(NULL, field), "belongs to planar worlds");
  return view(L);
}

static int get_position(lua_State *L) { return tb_push_vec(L, view(L).position); }
static int get_velocity(lua_State *L) { return tb_push_vec(L, view(moving(L, "velocity")).velocity); }
static int get_orientation(lua_State *L) { return tb_push_quat(L, view(L).orientation); }
static int get_body_rates(lua_State *L) { return tb_push_vec(L, view(moving(L, "body_rates")).rates); }
static int get_spin(lua_State *L) { return tb_push_number(L, planar_view(moving(L, "spin"), "spin").rates.z); }
static int get_mass(lua_State *L) { return tb_push_number(L, find(L, 0).record->mass); }
static int get_inertia(lua_State *L) { return tb_push_mat(L, tb_inertia_of(find(L, 0).record)); }
static int get_particle(lua_State *L) { return tb_push_flag(L, find(L, 0).record->particle); }

static int get_angular_velocity(lua_State *L) {
  const tb_view now = view(moving(L, "angular_velocity"));
  return tb_push_vec(L, tb_rotate(now.orientation, now.rates));
}

static int get_angle(lua_State *L) {
  const tb_quat q = planar_view(L, "angle").orientation;
  const double angle = 2 * atan2(q.w < 0 ? -q.v.z : q.v.z, fabs(q.w));
  return tb_push_number(L, angle <= -M_PI ? M_PI : angle);
}

static int get_world_inertia(lua_State *L) {
  return tb_push_mat(L, tb_rotate_inertia(tb_inertia_of(find(L, 0).record), tb_matrix(view(L).orientation)));
}

static int get_angular_momentum(lua_State *L) {
  const body b = find(moving(L, "angular_momentum"), 0);
  const tb_view now = tb_view_of(b.world, b.record);
  return tb_push_vec(L, tb_rotate(now.orientation, tb_spin_momentum(b.world, b.record, now.rates)));
}

static int get_kinetic_energy(lua_State *L) {
  const body b = find(moving(L, "kinetic_energy"), 0);
  const tb_view now = tb_view_of(b.world, b.record);
  return tb_push_number(L, tb_kinetic_energy(b.world, b.record, &now));
}

static int get_raw_matrix(lua_State *L) {
  const body b = find(L, 0);
  return tb_push_mat(L, tb_raw_matrix(b.world, b.record));
}

static int get_deformation(lua_State *L) {
  const body b = find(L, 0);
  return tb_push_number(L, tb_deformation(b.world, b.record));
}

static int get_shape(lua_State *L) {
  const uint64_t serial = find(L, 0).record->serial;
  lua_getiuservalue(L, 1, 1);
  tb_push_own(L, -1, "shapes");
  lua_rawgeti(L, -1, (lua_Integer)serial);
  return 1;
}

static int get_pivot(lua_State *L) {
  const body b = find(L, 0);
  if (!b.record->pivoted) return 0;
  const tb_vec point = b.record->pivot, at = tb_get_vec(tb_state_of(b.world, b.record), TB_POSITION);
  lua_createtable(L, 0, 2);
  tb_set_vec(L, "point", point);
  tb_set_vec(L, "at", at);
  return 1;
}

/* A vector, and the arm from the centre of mass to the point that may follow it. */
typedef struct {
  body on;
  tb_vec vector, arm;
} action;

static action read_action(lua_State *L, const char *call, const char *what, uint32_t planar_flags) {
  tb_no_more(L, call, 2);
  const uint32_t flags = find(L, 2).world->planar ? planar_flags : 0;
  const tb_vec vector = tb_to_vec(L, 2, TB_ARG(call, what), flags);
  const bool centred = lua_isnil(L, 3);
  if (!centred && planar_flags != TB_FLAT)
    tb_refuse(L, TB_CALL(call), "a torque acts at no point, got %s", tb_show(L, 3));
  const tb_vec point = centred ? (tb_vec){0} : tb_to_vec(L, 3, TB_ARG(call, "point"), flags);
  const body b = find(L, 2);
  return (action){b, vector, centred ? point : tb_sub(point, b.record->center)};
}

static int point(lua_State *L) {
  tb_no_more(L, "point", 1);
  const action a = read_action(L, "point", "the point", TB_FLAT);
  const tb_view now = tb_view_of(a.on.world, a.on.record);
  return tb_push_vec(L, tb_add(now.position, tb_rotate(now.orientation, tb_sub(a.vector, a.on.record->center))));
}

static int apply_impulse(lua_State *L) {
  const action a = read_action(L, "apply_impulse", "impulse", TB_FLAT);
  tb_check_access(L, (tb_lua_world *)a.on.world, TB_MAY_CHANGE, "apply an impulse");
  if (tb_lacks_inertia(a.on.record))
    tb_refuse(L, TB_CALL("apply_impulse"), "the link lacks a mass or a moment; strike one that has both");
  tb_note_impulse(a.on.world, a.on.record);
  if (!tb_apply_impulse(a.on.world, a.on.record, a.vector, a.arm))
    tb_check_status(L, TB_DIVERGED, TB_ARG("apply_impulse", "impulse"),
                    "is so large that the motion would not be finite");
  return 0;
}

static int apply(lua_State *L, const char *call, bool torque, bool body_axes) {
  const action a = read_action(L, call, torque ? "torque" : "force", torque ? TB_AXIAL : TB_FLAT);
  if (!a.on.world->stage)
    tb_refuse(L, TB_CALL(call), "it belongs inside a function given to add_force, of the body's own world");
  const tb_quat q = tb_view_of(a.on.world, a.on.record).orientation;
  const tb_vec in_body = body_axes ? a.vector : tb_unrotate(q, a.vector);
  if (torque) {
    tb_add_stage_load(a.on.world, a.on.record, (tb_vec){0}, in_body);
    return 0;
  }
  tb_add_stage_load(a.on.world, a.on.record, body_axes ? tb_rotate(q, a.vector) : a.vector, tb_cross(a.arm, in_body));
  return 0;
}

static int apply_force(lua_State *L) { return apply(L, "apply_force", false, false); }
static int apply_torque(lua_State *L) { return apply(L, "apply_torque", true, false); }
static int apply_body_force(lua_State *L) { return apply(L, "apply_body_force", false, true); }
static int apply_body_torque(lua_State *L) { return apply(L, "apply_body_torque", true, true); }

/* native.about_body(value): its world and whether it is still there, or nothing for any other value. */
static int about(lua_State *L) {
  tb_lua_body *handle = tb_test(L, 1, &tb_body_class);
  if (!handle) return 0;
  lua_getiuservalue(L, 1, 1);
  lua_pushboolean(L, tb_body_behind(handle) != NULL);
  return 2;
}

static const tb_field fields[] = {
    {"position", get_position, tb_assign_state},
    {"velocity", get_velocity, tb_assign_state},
    {"orientation", get_orientation, tb_assign_state},
    {"angular_velocity", get_angular_velocity, tb_assign_state},
    {"body_rates", get_body_rates, tb_assign_state},
    {"angle", get_angle, tb_assign_state},
    {"spin", get_spin, tb_assign_state},
    {"mass", get_mass},
    {"inertia", get_inertia},
    {"world_inertia", get_world_inertia},
    {"angular_momentum", get_angular_momentum},
    {"kinetic_energy", get_kinetic_energy},
    {"raw_matrix", get_raw_matrix},
    {"deformation", get_deformation},
    {"particle", get_particle},
    {"shape", get_shape},
    {"pivot", get_pivot},
    {0},
};

static const luaL_Reg methods[] = {
    {"point", point},
    {"apply_impulse", apply_impulse},
    {"apply_force", apply_force},
    {"apply_torque", apply_torque},
    {"apply_body_force", apply_body_force},
    {"apply_body_torque", apply_body_torque},
    {0},
};

const tb_class tb_body_class = {"body", (const luaL_Reg[]){{"__tostring", tb_text_from_library}, {0}}, methods, fields};

void tb_open_body(lua_State *L) {
  tb_define_class(L, &tb_body_class);
  lua_pushcfunction(L, about);
  lua_setfield(L, -2, "about_body");
}
