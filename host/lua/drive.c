/* What acts along a joint's value: its spring, damper, motor, limits, friction, rotor and gear.
 *
 * A kind declares only TB_DRIVE_PARAMS, and the host adds the rest to every kind that has a value. Where a kind has a
 * parameter of its own under one of those names, the name means the kind's. */
#include "lua/joint.h"
#include "lua/param_views.h"

typedef struct {
  tb_param param; /* an infinite default is no bound, which scripts see as nil */
  size_t offset;  /* of its number in a joint's record */
} setting;

#define STATE(name) offsetof(tb_joint_record, state.name)
#define CONSTRAINT(name) offsetof(tb_joint_record, constraint.name)

/* The first four are those of TB_DRIVE_PARAMS. */
enum { DECLARED = TB_DRIVE_ARGS - TB_JOINT_ARGS, LOWER = DECLARED, UPPER, RATIO = TB_SETTINGS - 1 };
static const setting settings[TB_SETTINGS] = {
    {{"effort"}, STATE(effort)},
    {{"stiffness", TB_NUMBER, TB_NONNEGATIVE}, STATE(stiffness)},
    {{"rest"}, STATE(rest)},
    {{"damping", TB_NUMBER, TB_NONNEGATIVE}, STATE(damping)},
    {{"lower", TB_NUMBER, 0, "a rigid limit below its value", -INFINITY}, STATE(lower)},
    {{"upper", TB_NUMBER, 0, "a rigid limit above its value", INFINITY}, STATE(upper)},
    {{"restitution", TB_NUMBER, TB_RANGE, "the share of its rate with which it leaves a limit", .high = 1},
     STATE(restitution)},
    {{"friction", TB_NUMBER, TB_NONNEGATIVE, "the effort of dry friction, which really sticks"}, STATE(friction)},
    {{"armature", TB_NUMBER, TB_NONNEGATIVE, "a rotor's inertia, as the joint feels it"}, CONSTRAINT(armature)},
    {{"kp", TB_NUMBER, TB_NONNEGATIVE, "its motor gives effort + kp (target - value) - kd rate"}, STATE(kp)},
    {{"kd", TB_NUMBER, TB_NONNEGATIVE, "the motor's gain on the rate"}, STATE(kd)},
    {{"target", TB_NUMBER, 0, "the value that the motor seeks"}, STATE(target)},
    {{"max_effort", TB_NUMBER, TB_NONNEGATIVE, "the most that the motor gives, either way", INFINITY},
     STATE(max_effort)},
    {{"ratio", TB_NUMBER, 0, "of its rate to that of the joint that it follows", 1}, CONSTRAINT(ratio)},
};
static const tb_param follows = {"follows", TB_JOINT_HANDLE, 0, "the joint to which a gear couples it"};

static double *number_of(tb_joint_record *joint, const setting *s) { return (double *)((char *)joint + s->offset); }

/* Whether the kind has a parameter of that name, beyond those that all driven kinds have. */
static bool is_taken(const tb_joint *kind, const char *name) {
  for (const tb_param *param = kind->params + (tb_has_value(kind) ? TB_DRIVE_ARGS : 0); param->name; param++)
    if (strcmp(param->name, name) == 0) return true;
  return false;
}

/* Fills `added` with the fields that the host adds to a kind, and returns their number. */
static size_t list_added(const tb_joint *kind, tb_param *added) {
  size_t count = 0;
  for (size_t k = DECLARED; k <= TB_SETTINGS && tb_has_value(kind); k++) {
    const tb_param *param = k < TB_SETTINGS ? &settings[k].param : &follows;
    if (!is_taken(kind, param->name)) added[count++] = *param;
  }
  return count;
}

void tb_push_drive_params(lua_State *L, const tb_joint *kind) {
  tb_param added[TB_SETTINGS + 2] = {0};
  list_added(kind, added);
  tb_push_params(L, added);
}

/* ---- Checks ---- */

/* Of the value on top of the stack. */
static double read_setting(lua_State *L, const tb_name *name, const tb_param *param) {
  const bool infinite = lua_type(L, -1) == LUA_TNUMBER && lua_tonumber(L, -1) == param->preset;
  if (isinf(param->preset) && (infinite || lua_isnil(L, -1))) return param->preset;
  return tb_check_bounds(L, name, param, tb_to_number(L, -1, name));
}

static void check_limits(lua_State *L, const tb_name *name, double lower, double upper) {
  if (lower > upper) tb_refuse(L, name, "its limits would cross: lower is %f and upper is %f", lower, upper);
}

void tb_check_driven(lua_State *L, const tb_joint_record *joint, const tb_name *name, double amount) {
  const tb_joint *kind = joint->constraint.kind;
  if (!tb_has_value(kind)) tb_refuse(L, name, "a %s joint has no value to drive", kind->name);
  if (amount != 0 && !tb_can_drive(&joint->constraint))
    tb_refuse(L, name, "a particle does not turn, so its joint has no drive");
}

/* Whether a setting would do anything to a joint. `rest` alone does not. */
static bool acts(const setting *s, double number) { return number != s->param.preset && s->offset != STATE(rest); }

static tb_joint_record *find_leader(lua_State *L, const tb_name *name, tb_lua_joint *handle, tb_lua_world *world) {
  tb_joint_record *leader = tb_joint_behind(handle);
  if (!leader || handle->world != world) tb_refuse(L, name, "must be a joint that is in the same world already");
  if (!tb_can_drive(&leader->constraint))
    tb_refuse(L, name, "must be a joint with a value, such as a hinge or a slider, that holds no particle by a turn");
  return leader;
}

/* ---- A new joint ---- */

/* Pushes a table with those of the fields that the params name. */
static void push_part(lua_State *L, int fields, const tb_param *params, size_t count) {
  lua_newtable(L);
  for (size_t k = 0; k < count; k++) {
    lua_getfield(L, fields, params[k].name);
    lua_setfield(L, -2, params[k].name);
  }
}

tb_drive tb_read_drive(lua_State *L, int fields, const tb_joint *kind) {
  const tb_name *call = TB_CALL(kind->name);
  const size_t declared = tb_count_params(kind->params);
  tb_param *all = lua_newuserdatauv(L, (declared + TB_SETTINGS + 1) * sizeof *all, 0);
  memcpy(all, kind->params, declared * sizeof *all);
  const size_t added = list_added(kind, all + declared);
  all[declared + added] = (tb_param){0};
  tb_check_fields(L, fields, call, all);
  push_part(L, fields, all + declared, added);
  push_part(L, fields, all, declared);

  tb_drive drive = {0};
  for (size_t k = 0; k < TB_SETTINGS; k++) {
    const tb_param *param = &settings[k].param;
    const bool given = lua_getfield(L, k < DECLARED ? -1 : -2, param->name) != LUA_TNIL && tb_has_value(kind);
    drive.numbers[k] = given ? read_setting(L, TB_KEY(call, param->name), param) : param->preset;
    lua_pop(L, 1);
  }
  if (lua_getfield(L, -2, follows.name) != LUA_TNIL)
    drive.leader = tb_check(L, -1, &tb_joint_class, TB_KEY(call, follows.name));
  lua_pop(L, 1);
  if (!drive.leader && drive.numbers[RATIO] != 1)
    tb_refuse(L, TB_KEY(call, "ratio"), "belongs to a gear; give the joint that it follows");
  check_limits(L, call, drive.numbers[LOWER], drive.numbers[UPPER]);
  return drive;
}

tb_joint_record *tb_give_drive(lua_State *L, const tb_drive *drive, tb_lua_world *world, tb_joint_record *joint) {
  const tb_name *call = TB_CALL(joint->constraint.kind->name);
  for (size_t k = 0; k < TB_SETTINGS; k++) {
    if (acts(&settings[k], drive->numbers[k])) tb_check_driven(L, joint, call, 1);
    *number_of(joint, &settings[k]) = drive->numbers[k];
  }
  if (!drive->leader) return NULL;
  tb_check_driven(L, joint, call, 1);
  return find_leader(L, TB_KEY(call, follows.name), drive->leader, world);
}

/* native.set_gear(joint, leader, ratio, offset): from now on its value is ratio times the leader's, plus the offset. */
int tb_set_gear(lua_State *L) {
  const tb_name *name = TB_CALL(follows.name);
  const double ratio = tb_to_number(L, 3, TB_KEY(NULL, "ratio")), offset = tb_to_number(L, 4, TB_KEY(NULL, "offset"));
  const tb_located_joint j = tb_locate_joint(L, 3);
  tb_check_access(L, j.home, TB_MAY_CHANGE, "add a gear");
  tb_check_driven(L, j.joint, name, 1);
  tb_joint_record *leader = find_leader(L, name, tb_check(L, 2, &tb_joint_class, name), j.home);
  if (j.joint->leader) tb_refuse(L, name, "the %s has a gear already", luaL_tolstring(L, 1, NULL));
  for (const tb_joint_record *ahead = leader; ahead; ahead = tb_leader_of(ahead))
    if (ahead == j.joint) tb_refuse(L, name, "the %s would follow itself", luaL_tolstring(L, 1, NULL));
  tb_add_gear(j.world, j.joint, leader, ratio, offset);
  lua_getiuservalue(L, 1, TB_JOINT_FIELDS);
  lua_pushvalue(L, 2);
  lua_setfield(L, -2, follows.name);
  lua_pushnumber(L, ratio);
  lua_setfield(L, -2, "ratio");
  return 0;
}

/* ---- Fields of a handle, whose key is at index 2 ---- */

static const setting *named_setting(lua_State *L) {
  const char *key = lua_tostring(L, 2);
  const setting *s = settings;
  while (*s->param.name != *key || strcmp(s->param.name, key) != 0) s++;
  return s;
}

static bool is_kinds_own(const tb_joint_record *joint, const setting *s) {
  return s - settings >= DECLARED && is_taken(joint->constraint.kind, s->param.name);
}

int tb_get_setting(lua_State *L) {
  tb_joint_record *joint = tb_locate_joint(L, 1).joint;
  const setting *s = named_setting(L);
  if (!tb_has_value(joint->constraint.kind) || is_kinds_own(joint, s)) return tb_get_given(L);
  const double number = *number_of(joint, s);
  return isinf(number) ? 0 : tb_push_number(L, number);
}

/* A gear goes when its leader is removed. */
int tb_get_leader(lua_State *L) {
  const tb_joint_record *joint = tb_locate_joint(L, 1).joint;
  return tb_leader_of(joint) || is_taken(joint->constraint.kind, follows.name) ? tb_get_given(L) : 0;
}

int tb_set_setting(lua_State *L) {
  const setting *s = named_setting(L);
  const tb_name *name = TB_CALL(s->param.name);
  lua_settop(L, 3);
  const double number = read_setting(L, TB_KEY(NULL, s->param.name), &s->param);
  const tb_located_joint j = tb_locate_joint(L, 2);
  tb_check_driven(L, j.joint, name, acts(s, number));
  if (is_kinds_own(j.joint, s))
    tb_refuse(L, name, "a %s joint takes it once, when it is made", j.joint->constraint.kind->name);
  tb_check_access(L, j.home, TB_MAY_CHANGE, "change a drive (a force calls joint:apply_effort)");
  if (s == &settings[LOWER]) check_limits(L, name, number, j.joint->state.upper);
  if (s == &settings[UPPER]) check_limits(L, name, j.joint->state.lower, number);
  tb_set_joint_number(j.world, j.joint, number_of(j.joint, s), number);
  return 0;
}

int tb_apply_effort(lua_State *L) {
  const tb_name *name = TB_CALL("apply_effort");
  tb_no_more(L, "apply_effort", 1);
  tb_locate_joint(L, 1);
  const double effort = tb_to_number(L, 2, TB_KEY(name, "effort"));
  const tb_located_joint j = tb_locate_joint(L, 1);
  tb_check_driven(L, j.joint, name, effort);
  if (!j.world->stage) tb_refuse(L, name, "it belongs inside a function given to add_force, of the joint's own world");
  double rows[TB_JOINT_ROWS];
  tb_read_joint(j.world, j.joint, rows);
  for (size_t e = 0; e < tb_ends_of(j.joint); e++) {
    const tb_body_record *body = &j.world->now.bodies[j.joint->constraint.body[e]];
    tb_vec row[2];
    tb_jacobian_row(j.world, j.joint, e, rows + TB_VALUE_ARMS, rows + TB_VALUE, row);
    tb_add_stage_load(j.world, body, tb_scale(effort, row[0]),
                      tb_unrotate(tb_view_of(j.world, body).orientation, tb_scale(effort, row[1])));
  }
  return 0;
}
