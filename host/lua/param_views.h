/* Lua's view of a plugin's table of parameters, and of the arguments that were read by it. */
#ifndef LUA_PARAM_VIEWS_H
#define LUA_PARAM_VIEWS_H

#include "lua/params.h"

/* The type of a parameter that only the host declares. */
enum { TB_JOINT_HANDLE = TB_RECORDS + 1 };

/* What is wrong with a table that a plugin brings, or NULL. */
const char *tb_fault_in_params(const tb_param *params, int bodies_allowed);

void tb_push_list(lua_State *L, const double *numbers, size_t count);

/* Pushes a list of tumble.Param. */
void tb_push_params(lua_State *L, const tb_param *params);

/* Pushes a table of the arguments that were given, which reads back to the same values. */
void tb_push_arguments(lua_State *L, const tb_param *params, const tb_value *values, int anchors);

#endif
