#include "lua/params.h"

size_t tb_count_params(const tb_param *params) {
  size_t count = 0;
  while (params && params[count].name) count++;
  return count;
}

static bool is_text(lua_State *L, int index, const char *text) {
  return lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == strlen(text) &&
         strcmp(lua_tostring(L, index), text) == 0;
}

void tb_check_fields(lua_State *L, int index, const tb_name *name, const tb_param *params) {
  if (!lua_istable(L, index) && name->call) tb_refuse(L, name, "takes a table of fields, got %s", tb_show(L, index));
  if (!lua_istable(L, index)) tb_must_be(L, index, name, "a table of fields");
  index = lua_absindex(L, index);
  const size_t count = tb_count_params(params);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    size_t k = 0;
    while (k < count && !is_text(L, -2, params[k].name)) k++;
    if (k < count) continue;
    lua_newtable(L);
    for (k = 0; k < count; k++) {
      lua_pushstring(L, params[k].name);
      lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    tb_unknown(L, -3, name, "field");
  }
}

/* Keeps the value on top of the stack alive under an address, and pops it. */
static void anchor(lua_State *L, const tb_reading *reading, const void *address) {
  lua_rawsetp(L, reading->anchors, address);
}

static void *allocate(lua_State *L, const tb_reading *reading, size_t bytes) {
  void *memory = memset(lua_newuserdatauv(L, bytes, 0), 0, bytes);
  anchor(L, reading, memory);
  return memory;
}

/* The functions below read the value on top of the stack, and leave it there. */

double tb_check_bounds(lua_State *L, const tb_name *name, const tb_param *param, double number) {
  if (param->flags & TB_POSITIVE && number <= 0) tb_must_be(L, -1, name, "positive");
  if (param->flags & TB_NONNEGATIVE && number < 0) tb_must_be(L, -1, name, "zero or more");
  if (param->flags & TB_RANGE && (number < param->low || number > param->high)) {
    tb_push_numbers(L, "from ", &param->low, 1, " to ");
    tb_push_numbers(L, lua_tostring(L, -1), &param->high, 1, "");
    tb_must_be(L, -3, name, lua_tostring(L, -1));
  }
  return number;
}

void tb_push_choices(lua_State *L, const char *const *choices) {
  lua_newtable(L);
  for (size_t k = 0; choices[k]; k++) {
    lua_pushstring(L, choices[k]);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
}

static double read_choice(lua_State *L, const tb_name *name, const char *const *choices) {
  for (size_t k = 0; choices[k]; k++)
    if (is_text(L, -1, choices[k])) return (double)k;
  tb_push_choices(L, choices);
  tb_unknown(L, -2, name, "value");
}

static void read_vector(lua_State *L, const tb_name *name, const tb_param *param, uint32_t flags, double out[3]) {
  tb_store(out, tb_to_vec(L, -1, name, flags));
  for (int k = 0; k < 3; k++) tb_check_bounds(L, name, param, out[k]);
}

/* Three numbers may be written as any vector, and so may a point in the plane. */
static void read_numbers(lua_State *L, const tb_name *name, const tb_param *param, size_t count, double *out) {
  if (count == 3) return read_vector(L, name, param, param->flags & TB_FLAT, out);
  if (count == 2 && tb_list_length(L, -1) < 0 && !lua_isnumber(L, -1)) {
    const tb_vec a = tb_to_vec(L, -1, name, TB_FLAT);
    if (a.z != 0) tb_must_be(L, -1, name, "two numbers");
    out[0] = tb_check_bounds(L, name, param, a.x);
    out[1] = tb_check_bounds(L, name, param, a.y);
    return;
  }
  if (tb_list_length(L, -1) != (lua_Integer)count)
    tb_refuse(L, name, "must be a list of %d numbers, got %s", (int)count, tb_show(L, -1));
  for (lua_Integer k = 1; k <= (lua_Integer)count; k++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, k);
    out[k - 1] = tb_check_bounds(L, TB_ITEM(name, k), param, tb_to_number(L, -1, TB_ITEM(name, k)));
  }
}

static uint32_t list_length(lua_State *L, const tb_name *name, const tb_param *param) {
  const lua_Integer length = tb_list_length(L, -1);
  if (param->length && length != (lua_Integer)param->length)
    tb_refuse(L, name, "must be a list of %d, got %s", (int)param->length, tb_show(L, -1));
  if (length < 1 || length > INT32_MAX) tb_must_be(L, -1, name, "a list that is not empty");
  return (uint32_t)length;
}

static void read_array(lua_State *L, const tb_name *name, const tb_param *param, tb_value *value, tb_reading *reading) {
  const size_t width = param->width;
  value->count = param->length && !width ? (uint32_t)param->length : list_length(L, name, param);
  double *numbers = allocate(L, reading, value->count * (width ? width : 1) * sizeof *numbers);
  value->numbers = numbers;
  if (!width) return read_numbers(L, name, param, value->count, numbers);
  for (lua_Integer k = 1; k <= value->count; k++, numbers += width, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, k);
    read_numbers(L, TB_ITEM(name, k), param, width, numbers);
  }
}

static void read_records(lua_State *L, const tb_name *name, const tb_param *param, tb_value *value,
                         tb_reading *reading) {
  const size_t width = tb_count_params(param->fields);
  value->count = list_length(L, name, param);
  tb_value *records = allocate(L, reading, value->count * width * sizeof *records);
  value->records = records;
  for (lua_Integer k = 1; k <= value->count; k++, records += width, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, k);
    tb_read_params(L, -1, TB_ITEM(name, k), param->fields, records, reading);
  }
}

static uint32_t read_body(lua_State *L, const tb_name *name, tb_reading *reading) {
  tb_lua_body *body = tb_check(L, -1, &tb_body_class, name);
  if (!tb_body_behind(body)) tb_refuse(L, name, "has been removed from its world");
  if (reading->world && reading->world != body->world) tb_refuse(L, name, "is a body of another world");
  for (size_t e = 0; e < reading->ends; e++)
    if (reading->serials[e] == body->serial) tb_refuse(L, name, "must not be the same body as another end");
  reading->world = body->world;
  reading->serials[reading->ends++] = body->serial;
  lua_pushvalue(L, -1);
  lua_rawseti(L, reading->anchors, (lua_Integer)reading->ends);
  return (uint32_t)reading->ends;
}

static const tb_solid *read_shape(lua_State *L, const tb_name *name, tb_reading *reading) {
  const tb_lua_shape *shape = tb_check(L, -1, &tb_shape_class, name);
  reading->depth = fmax(reading->depth, shape->depth);
  reading->pieces += shape->pieces;
  lua_pushvalue(L, -1);
  anchor(L, reading, &shape->solid);
  return &shape->solid;
}

static void read_value(lua_State *L, const tb_name *name, const tb_param *param, tb_value *value, tb_reading *reading) {
  const bool planar = reading->world && reading->world->core.planar;
  switch (param->type) {
  case TB_NUMBER:
  case TB_INTEGER:
    value->number = tb_check_bounds(L, name, param, tb_to_number(L, -1, name));
    if (param->type == TB_INTEGER && value->number != floor(value->number)) tb_must_be(L, -1, name, "a whole number");
    break;
  case TB_BOOLEAN:
    if (!lua_isboolean(L, -1)) tb_must_be(L, -1, name, "true or false");
    value->number = lua_toboolean(L, -1);
    break;
  case TB_STRING:
    if (lua_type(L, -1) != LUA_TSTRING || !is_text(L, -1, lua_tostring(L, -1)))
      tb_must_be(L, -1, name, "a string with no zero byte");
    value->text = lua_tostring(L, -1);
    value->count = (uint32_t)lua_rawlen(L, -1);
    lua_pushvalue(L, -1);
    anchor(L, reading, value->text);
    break;
  case TB_VECTOR:
    if (param->preset != 0 && lua_type(L, -1) == LUA_TNUMBER)
      value->vector[0] = value->vector[1] = value->vector[2] =
          tb_check_bounds(L, name, param, tb_to_number(L, -1, name));
    else
      read_vector(L, name, param, planar ? TB_FLAT | param->flags : param->flags & TB_FLAT, value->vector);
    break;
  case TB_CHOICE: value->number = read_choice(L, name, param->choices); break;
  case TB_ORIENTATION: tb_store_quat(value->quaternion, tb_to_orientation(L, -1, name)); break;
  case TB_TENSOR: tb_store_mat(value->matrix, tb_to_tensor(L, -1, name, param->flags)); break;
  case TB_ARRAY: read_array(L, name, param, value, reading); break;
  case TB_BODY: value->count = read_body(L, name, reading); break;
  case TB_SHAPE: value->shape = read_shape(L, name, reading); break;
  default: read_records(L, name, param, value, reading);
  }
}

static void read_field(lua_State *L, int index, const tb_name *name, const tb_param *param, tb_value *value,
                       tb_reading *reading) {
  value->given = lua_getfield(L, index, param->name) != LUA_TNIL;
  if (value->given)
    read_value(L, name, param, value, reading);
  else if (param->flags & TB_REQUIRED)
    tb_refuse(L, name, param->help ? "is missing (%s)" : "is missing", param->help);
  else if (param->type == TB_ORIENTATION)
    value->quaternion[0] = 1;
  else if (param->type == TB_VECTOR)
    value->vector[0] = value->vector[1] = value->vector[2] = param->preset;
  else if (param->type <= TB_CHOICE)
    value->number = param->preset;
  lua_pop(L, 1);
}

void tb_read_params(lua_State *L, int index, const tb_name *name, const tb_param *params, tb_value *values,
                    tb_reading *reading) {
  index = lua_absindex(L, index);
  tb_check_fields(L, index, name, params);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  /* Bodies come first: their world decides whether a vector may be flat. */
  for (int bodies = 1; bodies >= 0; bodies--)
    for (size_t k = 0; params && params[k].name; k++)
      if ((params[k].type == TB_BODY) == bodies)
        read_field(L, index, TB_KEY(name, params[k].name), &params[k], &values[k], reading);
}

void *tb_new_instance(lua_State *L, const tb_class *class, size_t size, int fields, const char *name,
                      const tb_param *params, tb_reading *reading) {
  char *object = tb_new(L, class, size + tb_count_params(params) * sizeof(tb_value), 2);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, TB_CODE);
  lua_newtable(L);
  lua_setiuservalue(L, -2, TB_ANCHORS);
  lua_getiuservalue(L, -1, TB_ANCHORS);
  reading->anchors = lua_gettop(L);
  tb_read_params(L, fields, TB_CALL(name), params, (tb_value *)(object + size), reading);
  return object;
}
