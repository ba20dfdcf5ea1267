/* world:step, and the calls back into Lua while it runs. */
#ifndef LUA_STEP_H
#define LUA_STEP_H

#include "lua/handles.h"

int tb_step_method(lua_State *L);
double tb_step_to_event(tb_world *core, double length, bool within_step); /* in events.c */
bool tb_was_interrupted(const tb_world *core);
int tb_run_script_forces(tb_world *core, double t);

/* Around a call of the core that may run scripts' forces, for the world at index 1. `leave` takes what `enter` gave,
 * and raises the error of a status; `call` is what that names, or NULL for the step. */
tb_access tb_enter_core(lua_State *L, tb_lua_world *world);
void tb_leave_core(lua_State *L, tb_lua_world *world, tb_access before, int status, const char *call);

/* Calls the function on the stack of the step under way, and keeps its error for the end of that step. */
int tb_call_in_step(tb_lua_world *world, int arguments);

/* scripted.c: methods written in Lua, by the attitude that they hold, and their tb_method.script_memory. */
extern const tb_integrator tb_scripted_integrators[2];
int tb_script_memory(tb_world *core, tb_memory_action action);

#endif
