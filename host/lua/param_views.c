#include "lua/param_views.h"

enum { DEEPEST_RECORDS = 8 };

static const char *const type_names[] = {
    [TB_NUMBER] = "number",
    [TB_INTEGER] = "integer",
    [TB_BOOLEAN] = "boolean",
    [TB_CHOICE] = "choice",
    [TB_STRING] = "string",
    [TB_VECTOR] = "vector",
    [TB_ORIENTATION] = "orientation",
    [TB_TENSOR] = "tensor",
    [TB_ARRAY] = "array",
    [TB_BODY] = "body",
    [TB_SHAPE] = "shape",
    [TB_RECORDS] = "records",
    [TB_JOINT_HANDLE] = "joint",
};

static bool has_default_choice(const tb_param *param) {
  for (size_t k = 0; param->choices && param->choices[k]; k++)
    if ((double)k == param->preset) return true;
  return false;
}

static const char *fault_at_depth(const tb_param *params, int bodies_allowed, int depth) {
  if (depth > DEEPEST_RECORDS) return "its records nest too deeply";
  for (const tb_param *param = params; param && param->name; param++) {
    if (param->type < TB_NUMBER || param->type > TB_RECORDS) return "a parameter has an unknown type";
    if (param->type == TB_CHOICE && !has_default_choice(param)) return "a choice's default is not among its choices";
    if (param->type == TB_BODY && bodies_allowed-- == 0) return "it takes more bodies than it may";
    const char *fault = param->type == TB_RECORDS ? fault_at_depth(param->fields, 0, depth + 1) : NULL;
    if (fault) return fault;
  }
  return NULL;
}

const char *tb_fault_in_params(const tb_param *params, int bodies_allowed) {
  return fault_at_depth(params, bodies_allowed, 0);
}

void tb_push_list(lua_State *L, const double *numbers, size_t count) {
  lua_createtable(L, (int)count, 0);
  for (size_t k = 0; k < count; k++) {
    lua_pushnumber(L, numbers[k]);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
}

static void push_elements(lua_State *L, const tb_param *param, const tb_value *value, int anchors) {
  if (param->type == TB_ARRAY && !param->width) return tb_push_list(L, value->numbers, value->count);
  lua_createtable(L, (int)value->count, 0);
  for (size_t k = 0; k < value->count; k++) {
    if (param->type == TB_ARRAY)
      tb_push_list(L, value->numbers + k * param->width, param->width);
    else
      tb_push_arguments(L, param->fields, value->records + k * tb_count_params(param->fields), anchors);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
}

static void push_value(lua_State *L, const tb_param *param, const tb_value *value, int anchors) {
  lua_Integer whole;
  switch (param->type) {
  case TB_NUMBER: lua_pushnumber(L, value->number); break;
  case TB_INTEGER:
    lua_numbertointeger(value->number, &whole) ? lua_pushinteger(L, whole) : lua_pushnumber(L, value->number);
    break;
  case TB_BOOLEAN: lua_pushboolean(L, value->number != 0); break;
  case TB_CHOICE: lua_pushstring(L, param->choices[(size_t)value->number]); break;
  case TB_STRING: lua_pushstring(L, value->text); break;
  case TB_VECTOR: tb_push_vec(L, tb_vec_of(value->vector)); break;
  case TB_ORIENTATION: tb_push_quat(L, tb_quat_of(value->quaternion)); break;
  case TB_TENSOR: tb_push_mat(L, tb_mat_of(value->matrix)); break;
  case TB_BODY: lua_rawgeti(L, anchors, value->count); break;
  case TB_SHAPE: lua_rawgetp(L, anchors, value->shape); break;
  default: push_elements(L, param, value, anchors);
  }
}

void tb_push_arguments(lua_State *L, const tb_param *params, const tb_value *values, int anchors) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_newtable(L);
  for (size_t k = 0; params && params[k].name; k++)
    if (values[k].given) {
      push_value(L, &params[k], &values[k], anchors);
      lua_setfield(L, -2, params[k].name);
    }
}

static void describe(lua_State *L, const tb_param *param) {
  lua_newtable(L);
  tb_set_text(L, "name", param->name);
  tb_set_text(L, "type", type_names[param->type]);
  tb_set_text(L, "help", param->help);
  tb_set_flag(L, "required", (param->flags & TB_REQUIRED) != 0);
  const bool forbidden = (param->flags & TB_POSITIVE && param->preset <= 0) || isinf(param->preset);
  if (param->type <= TB_CHOICE && !(param->flags & TB_REQUIRED) && !forbidden) {
    push_value(L, param, &(tb_value){.number = param->preset}, 0);
    lua_setfield(L, -2, "default");
  }
  if (param->flags & TB_RANGE) {
    tb_set_number(L, "low", param->low);
    tb_set_number(L, "high", param->high);
  }
  if (param->length) tb_set_whole(L, "length", (double)param->length);
  if (param->width) tb_set_whole(L, "width", (double)param->width);
  if (param->type == TB_RECORDS) {
    tb_push_params(L, param->fields);
    lua_setfield(L, -2, "fields");
  }
  if (param->type == TB_CHOICE) {
    tb_push_choices(L, param->choices);
    lua_setfield(L, -2, "choices");
  }
}

void tb_push_params(lua_State *L, const tb_param *params) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_newtable(L);
  for (size_t k = 0; params && params[k].name; k++) {
    describe(L, &params[k]);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
}
