/* An integrator with its options. */
#include "lua/module.h"
#include "lua/params.h"
#include "lua/step.h"

const tb_class tb_method_class = {.name = "method"};

/* native.method(code, name, options, float32, project, substeps, locate, engine). For a method in Lua, its attitude
 * stands in place of the code. With an engine, the code is the template that runs it; the caller keeps the engine. */
static int make(lua_State *L) {
  lua_settop(L, 8);
  const tb_code *code = tb_test(L, 1, &tb_code_class), *engine = tb_test(L, 8, &tb_code_class);
  tb_method method = {.engine = engine ? &engine->engine : NULL,
                      .scripted = !code,
                      .float32 = lua_toboolean(L, 4),
                      .project = lua_toboolean(L, 5),
                      .gyroscopic = true,
                      .substeps = luaL_optinteger(L, 6, 1),
                      .locate = lua_toboolean(L, 7),
                      .script_memory = code ? NULL : tb_script_memory};
  static const char *const attitudes[] = {"quat", "matrix", NULL};
  method.integrator = code ? &code->integrator : &tb_scripted_integrators[luaL_checkoption(L, 1, NULL, attitudes)];
  const tb_param *params = method.engine ? method.engine->params : method.integrator->params;

  tb_lua_method *made =
      tb_new_instance(L, &tb_method_class, sizeof *made, 3, luaL_checkstring(L, 2), params, &(tb_reading){0});
  lua_pop(L, 1);
  method.inner_steps = method.integrator->flags & TB_ADAPTS;
  for (size_t k = 0; params && params[k].name; k++) {
    if (params[k].type == TB_BOOLEAN && strcmp(params[k].name, "gyroscopic") == 0)
      method.gyroscopic = made->options[k].number != 0;
    if (method.integrator->flags & TB_ADAPTS && strcmp(params[k].name, "tolerance") == 0)
      method.adaptive = method.inner_steps = made->options[k].given || params[k].preset > 0;
  }
  made->method = method;
  made->method.options = made->options;
  return 1;
}

/* native.set_method(world, resolved) */
static int set_method(lua_State *L) {
  tb_world *core = &tb_check_world(L, 1, TB_MAY_CHANGE, "swap the integrator")->core;
  lua_getfield(L, 2, "native");
  const tb_lua_method *method = tb_check(L, -1, &tb_method_class, NULL);
  tb_check_status(L, tb_set_method(core, &method->method), NULL, "");
  tb_keep_own(L, "method", 2);
  return 0;
}

void tb_open_method(lua_State *L) {
  tb_define_class(L, &tb_method_class);
  luaL_setfuncs(L, (const luaL_Reg[]){{"method", make}, {"set_method", set_method}, {0}}, 0);
}
