/* A joint's handle. tumble.joint.NAME makes it from its fields, and world:add_joint puts it in a world, once. */
#include "lua/joint.h"

#include "core/step.h"
#include "lua/module.h"
#include "lua/param_views.h"
#include "lua/step.h"

tb_located_joint tb_locate_joint(lua_State *L, int arguments) {
  tb_lua_joint *h = tb_self(L, &tb_joint_class, arguments);
  tb_joint_record *joint = tb_joint_behind(h);
  if (!joint)
    tb_refuse(L, NULL,
              h->world ? "the joint has been removed from its world"
                       : "the joint is in no world yet; give it to world:add_joint");
  return (tb_located_joint){h->world, &h->world->core, joint};
}

/* ---- Making ---- */

/* What a table of fields comes to. */
typedef struct {
  const tb_value *args;
  tb_reading reading;
  tb_drive drive;
  int drive_fields; /* the stack index of a table with those that are not the kind's own */
} recipe;

/* Leaves on the stack what the result points to. */
static recipe read_recipe(lua_State *L, int fields, const tb_joint *kind) {
  recipe made = {.drive = tb_read_drive(L, fields, kind)};
  const int declared = lua_gettop(L);
  const size_t bytes = tb_count_params(kind->params) * sizeof(tb_value);
  tb_value *args = memset(lua_newuserdatauv(L, bytes, 0), 0, bytes);
  lua_newtable(L);
  made.args = args;
  made.reading.anchors = lua_gettop(L);
  made.drive_fields = declared - 1;
  tb_read_params(L, declared, TB_CALL(kind->name), kind->params, args, &made.reading);
  return made;
}

static tb_joint_record attached_joint(lua_State *L, const tb_joint *kind, const recipe *given) {
  const tb_reading *reading = &given->reading;
  tb_world *world = &reading->world->core;
  const tb_body_record *ends[2] = {NULL};
  for (size_t e = 0; e < reading->ends; e++)
    ends[e] = tb_check_body(L, &(tb_lua_body){reading->world, reading->serials[e]});
  tb_joint_record joint = tb_joint_between(world, ends[0], ends[1]);
  tb_check_status(L, tb_attach_joint(world, &joint, kind, given->args), TB_CALL(kind->name), world->message);
  return joint;
}

/* native.joint(code, fields). Its bodies may yet move before it is added, so only the fields are checked here. */
static int make(lua_State *L) {
  lua_settop(L, 2);
  const tb_joint *kind = &tb_code_at(L, 1)->joint;
  const recipe given = read_recipe(L, 2, kind);
  tb_new(L, &tb_joint_class, sizeof(tb_lua_joint), TB_JOINT_KIND_NAME);
  tb_push_arguments(L, kind->params, given.args, given.reading.anchors);
  lua_pushnil(L);
  while (lua_next(L, given.drive_fields)) lua_setfield(L, -3, lua_tostring(L, -2));
  lua_setiuservalue(L, -2, TB_JOINT_FIELDS);
  lua_pushstring(L, kind->name);
  lua_setiuservalue(L, -2, TB_JOINT_KIND_NAME);
  return 1;
}

/* native.add_joint(world, joint, code, solver) */
static int add(lua_State *L) {
  tb_lua_world *world = tb_check_world(L, 3, TB_MAY_CHANGE, "add a joint");
  tb_lua_joint *h = tb_check(L, 2, &tb_joint_class, NULL);
  const tb_joint *kind = &tb_code_at(L, 3)->joint;
  lua_getiuservalue(L, 2, TB_JOINT_FIELDS);
  const recipe given = read_recipe(L, 5, kind);
  if (given.reading.world != world)
    tb_refuse(L, TB_CALL("add_joint"), "the %s holds a body of another world", kind->name);
  if (h->world) tb_refuse(L, TB_CALL("add_joint"), "a finaliser added it meanwhile");
  tb_joint_record joint = attached_joint(L, kind, &given);
  const tb_joint_record *leader = tb_give_drive(L, &given.drive, world, &joint);
  joint.serial = ++world->core.last_constraint_serial;
  tb_check_status(L, tb_add_joint(&world->core, &joint, leader), TB_CALL("add_joint"), world->core.message);
  if (!world->core.solver) world->core.solver = &tb_code_at(L, 4)->solver;
  *h = (tb_lua_joint){world, joint.serial};
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, 2, TB_JOINT_WORLD);
  if (joint.serial % 1024 == 0) tb_account_for_bodies(L, 1024);
  return 0;
}

/* native.renew_joint(joint, code, solver): the same joint on reloaded code. */
static int renew(lua_State *L) {
  const tb_located_joint before = tb_locate_joint(L, 2);
  const tb_joint *kind = &tb_code_at(L, 2)->joint;
  const tb_solver *solver = &tb_code_at(L, 3)->solver;
  if (kind == before.joint->constraint.kind && solver == before.world->solver) return 0;
  lua_getiuservalue(L, 1, TB_JOINT_FIELDS);
  const tb_value *args = read_recipe(L, 4, kind).args;
  const tb_located_joint j = tb_locate_joint(L, lua_gettop(L) - 1);
  tb_check_status(L, tb_attach_joint(j.world, j.joint, kind, args), TB_CALL(kind->name), j.world->message);
  j.world->solver = solver;
  j.world->now.stale_joints = true;
  tb_note_rebuild(j.world);
  return 0;
}

/* native.about_joint(value): its kind, its fields, its world if it was ever added, whether it is still there, and its
 * serial; or nothing for any other value. */
static int about(lua_State *L) {
  tb_lua_joint *h = tb_test(L, 1, &tb_joint_class);
  if (!h) return 0;
  lua_getiuservalue(L, 1, TB_JOINT_KIND_NAME);
  lua_getiuservalue(L, 1, TB_JOINT_FIELDS);
  lua_getiuservalue(L, 1, TB_JOINT_WORLD);
  lua_pushboolean(L, tb_joint_behind(h) != NULL);
  lua_pushinteger(L, (lua_Integer)h->serial);
  return 5;
}

/* native.remove_joint(joint) */
static int remove_joint(lua_State *L) {
  const tb_located_joint j = tb_locate_joint(L, 0);
  tb_check_access(L, j.home, TB_MAY_CHANGE, "remove a joint");
  tb_remove_joint(j.world, j.joint);
  return 0;
}

/* ---- Reading ---- */

static int get_kind(lua_State *L) {
  lua_getiuservalue(L, 1, TB_JOINT_KIND_NAME);
  return 1;
}

int tb_get_given(lua_State *L) {
  lua_getiuservalue(L, 1, TB_JOINT_FIELDS);
  lua_getfield(L, -1, lua_tostring(L, 2));
  return 1;
}

static int get_gap(lua_State *L) {
  const tb_located_joint j = tb_locate_joint(L, 0);
  return tb_push_number(L, tb_gap_of(j.world, j.joint));
}

static int push_value_row(lua_State *L, size_t row) {
  const tb_located_joint j = tb_locate_joint(L, 0);
  double rows[TB_JOINT_ROWS];
  if (!tb_has_value(j.joint->constraint.kind)) return 0;
  if (row == TB_BIAS) tb_check_velocity(L, j.home, "rate");
  tb_read_joint(j.world, j.joint, rows);
  return tb_push_number(L, rows[TB_VALUE + row] + 0.);
}

static int get_value(lua_State *L) { return push_value_row(L, TB_G); }
static int get_rate(lua_State *L) { return push_value_row(L, TB_BIAS); }

static int push_frame(lua_State *L, size_t end, bool axis) {
  const tb_located_joint j = tb_locate_joint(L, 0);
  const double *data = j.joint->constraint.data + end * TB_FRAME_ROWS;
  double motion[TB_MOTION_ROWS];
  tb_motion_of(j.world, j.joint->constraint.body[end], motion);
  const tb_quat q = tb_quat_of(motion + TB_MOTION_Q);
  if (axis) return tb_push_vec(L, tb_rotate(q, tb_rotate(tb_quat_of(data + TB_FRAME_TURN), (tb_vec){.z = 1})));
  return tb_push_vec(L, tb_add(tb_vec_of(motion + TB_MOTION_X), tb_rotate(q, tb_vec_of(data + TB_FRAME_POINT))));
}

/* Only a kind that takes an axis has one. */
static int push_axis(lua_State *L, size_t end) {
  for (const tb_param *param = tb_locate_joint(L, 0).joint->constraint.kind->params; param->name; param++)
    if (strcmp(param->name, "axis") == 0) return push_frame(L, end, true);
  return 0;
}

static int get_at(lua_State *L) { return push_frame(L, 0, false); }
static int get_b_at(lua_State *L) { return push_frame(L, 1, false); }
static int get_axis(lua_State *L) { return push_axis(L, 0); }
static int get_b_axis(lua_State *L) { return push_axis(L, 1); }

static int get_reaction(lua_State *L) {
  tb_lua_joint *h = tb_self(L, &tb_joint_class, 0);
  tb_check_access(L, tb_locate_joint(L, 0).home, TB_MAY_WATCH, "read a reaction");
  lua_getiuservalue(L, 1, TB_JOINT_WORLD);
  lua_insert(L, 1);
  tb_refresh(L, h->world);
  tb_reaction reaction;
  const tb_access access = tb_enter_core(L, h->world);
  const int status = tb_find_reaction(&h->world->core, h->serial, &reaction);
  tb_leave_core(L, h->world, access, status, "reaction");
  if (reaction.redundant)
    tb_warn_once(L, "redundant joints",
                 "a mechanism has redundant joints, so its reactions are not unique: rigid bodies do not say how they "
                 "share a load");
  lua_createtable(L, 0, 2);
  tb_set_vec(L, "force", tb_vec_of(reaction.load));
  tb_set_vec(L, "torque", tb_vec_of(reaction.load + 3));
  return 1;
}

/* native.joint_equations(joint): g, its bias, and its rows of J for each end, at the present state. */
static int equations(lua_State *L) {
  const tb_located_joint j = tb_locate_joint(L, 0);
  const size_t count = j.joint->constraint.equations;
  double rows[TB_JOINT_ROWS], bias[TB_MOST_EQUATIONS];
  tb_vec jacobian[TB_MOST_EQUATIONS][2][2] = {0};
  tb_read_joint(j.world, j.joint, rows);
  for (size_t i = 0; i < count; i++) {
    const double *equation = rows + TB_EQUATIONS + i * TB_EQUATION_ROWS;
    bias[i] = equation[TB_BIAS];
    for (size_t e = 0; e < tb_ends_of(j.joint); e++)
      tb_jacobian_row(j.world, j.joint, e, rows + TB_ARMS, equation, jacobian[i][e]);
  }
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    lua_newtable(L);
    tb_set_number(L, "g", rows[TB_EQUATIONS + i * TB_EQUATION_ROWS + TB_G]);
    tb_set_number(L, "gamma", bias[i]);
    for (size_t e = 0; e < 2; e++) {
      double row[6];
      tb_store(row, jacobian[i][e][0]);
      tb_store(row + 3, jacobian[i][e][1]);
      tb_push_list(L, row, 6);
      lua_setfield(L, -2, e ? "b" : "a");
    }
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* ---- Posing ---- */

/* native.wind(joint, value): gives it the whole turns that bring its value nearest to this one. */
static int wind(lua_State *L) {
  const double value = luaL_checknumber(L, 2);
  tb_locate_joint(L, 1).joint->state.value = value;
  return 0;
}

/* native.assemble(world, targets), where the targets are checked: each joint, its value or false, its rate or false. */
static int assemble(lua_State *L) {
  tb_lua_world *world = tb_check_world(L, 1, TB_MAY_CHANGE, "assemble a mechanism");
  tb_refresh(L, world);
  const size_t count = lua_rawlen(L, 2) / 3;
  tb_target *targets = lua_newuserdatauv(L, (count + 1) * sizeof *targets, 0);
  for (size_t k = 0; k < count; k++) {
    for (lua_Integer i = 1; i <= 3; i++) lua_rawgeti(L, 2, 3 * (lua_Integer)k + i);
    const tb_joint_record *joint = tb_joint_behind(lua_touserdata(L, -3));
    if (!joint) tb_refuse(L, TB_CALL("assemble"), "a joint has been removed from its world");
    if (lua_toboolean(L, -2) || lua_toboolean(L, -1)) tb_check_driven(L, joint, TB_CALL("assemble"), 1);
    targets[k] = (tb_target){(uint32_t)(joint - world->core.now.joints),
                             {lua_tonumber(L, -2), lua_tonumber(L, -1), lua_toboolean(L, -2), lua_toboolean(L, -1)}};
    lua_pop(L, 3);
  }
  const tb_access access = tb_enter_core(L, world);
  tb_leave_core(L, world, access, tb_assemble(&world->core, targets, count), "assemble");
  return 0;
}

/* native.project(world) */
static int project(lua_State *L) {
  tb_lua_world *world = tb_check_world(L, 0, TB_MAY_CHANGE, "change a body");
  tb_refresh(L, world);
  const tb_access access = tb_enter_core(L, world);
  tb_leave_core(L, world, access, tb_project_world(&world->core), "project");
  return 0;
}

/* native.accept_state(world) */
static int accept_state(lua_State *L) {
  tb_accept_states(&tb_check_world(L, 0, TB_MAY_CHANGE, "change a body")->core);
  return 0;
}

static const tb_field fields[] = {
    {"kind", get_kind},
    {"name", tb_get_given},
    {"a", tb_get_given},
    {"b", tb_get_given},
    {"at", get_at},
    {"b_at", get_b_at},
    {"axis", get_axis},
    {"b_axis", get_b_axis},
    {"gap", get_gap},
    {"reaction", get_reaction},
    {"value", get_value},
    {"rate", get_rate},
    {"effort", tb_get_setting, tb_set_setting},
    {"stiffness", tb_get_setting, tb_set_setting},
    {"rest", tb_get_setting, tb_set_setting},
    {"damping", tb_get_setting, tb_set_setting},
    {"lower", tb_get_setting, tb_set_setting},
    {"upper", tb_get_setting, tb_set_setting},
    {"restitution", tb_get_setting, tb_set_setting},
    {"friction", tb_get_setting, tb_set_setting},
    {"armature", tb_get_setting, tb_set_setting},
    {"kp", tb_get_setting, tb_set_setting},
    {"kd", tb_get_setting, tb_set_setting},
    {"target", tb_get_setting, tb_set_setting},
    {"max_effort", tb_get_setting, tb_set_setting},
    {"follows", tb_get_leader},
    {"ratio", tb_get_setting},
    {0},
};

const tb_class tb_joint_class = {"joint", (const luaL_Reg[]){{"__tostring", tb_text_from_library}, {0}},
                                 (const luaL_Reg[]){{"apply_effort", tb_apply_effort}, {0}}, fields};

void tb_open_joint(lua_State *L) {
  static const luaL_Reg functions[] = {{"joint", make},
                                       {"add_joint", add},
                                       {"renew_joint", renew},
                                       {"about_joint", about},
                                       {"remove_joint", remove_joint},
                                       {"joint_equations", equations},
                                       {"set_gear", tb_set_gear},
                                       {"wind", wind},
                                       {"assemble", assemble},
                                       {"project", project},
                                       {"accept_state", accept_state},
                                       {0}};
  tb_define_class(L, &tb_joint_class);
  luaL_setfuncs(L, functions, 0);
}
