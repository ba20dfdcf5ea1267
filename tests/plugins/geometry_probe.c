/* A Lua module that asks the geometry plugin directly, at any poses. Numbers go in as strings of packed doubles. */
#include <dlfcn.h>
#include <lauxlib.h>
#include <string.h>
#include <tumble/geometry_abi.h>

/* From a primitive, then packed ellipsoids, then a packed origin and axes. */
static tb_collider collider_at(lua_State *L, int index) {
  tb_collider collider = {"shape", (uint32_t)lua_tointeger(L, index), (const void *)lua_tostring(L, index + 1),
                          lua_rawlen(L, index + 1) / sizeof(tb_ellipsoid)};
  const double *place = (const void *)lua_tostring(L, index + 2);
  memcpy(collider.origin, place, sizeof collider.origin);
  memcpy(collider.axes, place + 3, sizeof collider.axes);
  return collider;
}

/* probe(plugin, a..., b..., plane and gravity, planar, compliant, a's motion, b's motion) gives for each point a packed
 * distance, its rate and its tb_contact_point. */
static int probe(lua_State *L) {
  const tb_plugin *plugin = dlsym(dlopen(lua_tostring(L, 1), RTLD_NOW), "tumble_plugin");
  const tb_geometry *geometry = plugin->entries->record;
  char message[TB_MESSAGE];
  tb_pairing pairing = {collider_at(L, 2), collider_at(L, 5), .planar = lua_toboolean(L, 9),
                        .compliant = lua_toboolean(L, 10), .message = message};
  const double *plane = (const void *)lua_tostring(L, 8);
  memcpy(pairing.point, plane, sizeof pairing.point);
  memcpy(pairing.normal, plane + 3, sizeof pairing.normal);
  memcpy(pairing.gravity, plane + 6, sizeof pairing.gravity);
  tb_pair *pair = lua_newuserdatauv(L, geometry->pair_bytes, 0);
  if (geometry->pair(&pairing, pair) != TB_OK) return luaL_error(L, "%s", message);

  const double *a = (const void *)lua_tostring(L, 11), *b = (const void *)lua_tostring(L, 12);
  double *distances = lua_newuserdatauv(L, 2 * pair->points * sizeof(double), 0), *rates = distances + pair->points;
  pair->distances(pair, a, b, NULL, distances, rates);
  lua_newtable(L);
  for (size_t k = 0; k < pair->points; k++) {
    struct {
      double distance, rate;
      tb_contact_point point;
    } found = {distances[k], rates[k]};
    pair->examine(pair, a, b, NULL, &(uint32_t){(uint32_t)k}, 1, &found.point);
    lua_pushlstring(L, (const char *)&found, sizeof found);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
  return 1;
}

__attribute__((visibility("default"))) int luaopen_geometry_probe(lua_State *L) {
  lua_pushcfunction(L, probe);
  return 1;
}
