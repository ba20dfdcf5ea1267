/* A plugin's table of parameters, and the reading of a script's arguments by it. */
#ifndef LUA_PARAMS_H
#define LUA_PARAMS_H

#include "lua/handles.h"

/* What reading finds out beyond the values. */
typedef struct {
  int anchors;         /* in: the stack index of a table, which keeps alive what the values point to */
  tb_lua_world *world; /* of the bodies, which are also anchors[1] to anchors[ends] */
  size_t ends;
  uint64_t serials[TB_MOST_ENDS];
  double depth, pieces; /* of the shapes: the deepest nesting, and the solids in all */
} tb_reading;

/* NULL counts as an empty table. */
size_t tb_count_params(const tb_param *params);

/* Refuses anything but a table with no fields beyond these. Only their names are looked at. */
void tb_check_fields(lua_State *L, int index, const tb_name *name, const tb_param *params);

/* Fills one value, which must be zero, for each parameter. */
void tb_read_params(lua_State *L, int index, const tb_name *name, const tb_param *params, tb_value *values,
                    tb_reading *reading);

/* Pushes an object of `size` bytes that ends with the arguments read from `fields`, and then their anchors. The value
 * at index 1 is its code. */
void *tb_new_instance(lua_State *L, const tb_class *class, size_t size, int fields, const char *name,
                      const tb_param *params, tb_reading *reading);

/* Refuses a number that the parameter's flags forbid. The value that it came from is on top of the stack. */
double tb_check_bounds(lua_State *L, const tb_name *name, const tb_param *param, double number);

/* Pushes a list of the strings before the NULL. */
void tb_push_choices(lua_State *L, const char *const *choices);

#endif
