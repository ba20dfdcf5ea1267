/* JSON through Jansson, which writes the 17 digits that a double needs in order to read back bit for bit. */
#include <jansson.h>

#include "module.h"

#define OWNER "tumble.json"

static int release(lua_State *L) {
  json_t **owner = luaL_checkudata(L, 1, OWNER);
  json_decref(*owner);
  *owner = NULL;
  return 0;
}

/* A slot on the stack that frees its tree when the function returns or Lua raises. */
static json_t **push_owner(lua_State *L) {
  json_t **owner = lua_newuserdatauv(L, sizeof(json_t *), 0);
  *owner = NULL;
  luaL_setmetatable(L, OWNER);
  lua_toclose(L, -1);
  return owner;
}

/* The node for the value on top of the stack, a table's still empty; NULL if JSON has no such value. */
static json_t *new_node(lua_State *L) {
  switch (lua_type(L, -1)) {
  case LUA_TBOOLEAN: return json_boolean(lua_toboolean(L, -1));
  case LUA_TNUMBER: return lua_isinteger(L, -1) ? json_integer(lua_tointeger(L, -1)) : json_real(lua_tonumber(L, -1));
  case LUA_TSTRING: return json_stringn(lua_tostring(L, -1), lua_rawlen(L, -1));
  case LUA_TTABLE:
    if (lua_rawlen(L, -1) > 0) return json_array();
    if (luaL_getmetafield(L, -1, "list") == LUA_TNIL) return json_object();
    lua_pop(L, 1);
    return json_array();
  default: return NULL;
  }
}

/* Fills a node from the value on top of the stack, and pops that. A child joins the tree before anything can raise. */
static void fill(lua_State *L, json_t *node, int depth) {
  if (depth > JSON_PARSER_MAX_DEPTH) luaL_error(L, "tables nest too deeply for JSON");
  luaL_checkstack(L, 4, NULL);
  if (json_is_array(node)) {
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++) {
      json_t *child = new_node(L);
      if (json_array_append_new(node, child)) luaL_error(L, "cannot write item %I as JSON", i);
      fill(L, child, depth + 1);
    }
    lua_pop(L, 1);
  } else if (json_is_object(node)) {
    for (lua_pushnil(L); lua_next(L, -2);) {
      if (lua_type(L, -2) != LUA_TSTRING) luaL_error(L, "a key in JSON must be a string");
      const char *key = lua_tostring(L, -2);
      json_t *child = new_node(L);
      if (json_object_set_new(node, key, child)) luaL_error(L, "cannot write '%s' as JSON", key);
      fill(L, child, depth + 1);
    }
  }
  lua_pop(L, 1);
}

static int encode(lua_State *L) {
  luaL_checkany(L, 1);
  const size_t flags = JSON_ENCODE_ANY | JSON_SORT_KEYS | (lua_toboolean(L, 2) ? JSON_COMPACT : JSON_INDENT(2));
  json_t **root = push_owner(L);
  lua_pushvalue(L, 1);
  *root = new_node(L);
  luaL_argcheck(L, *root, 1, "cannot be written as JSON");
  fill(L, *root, 1);
  /* Measured first and written second, so that Lua allocates, and may raise, outside Jansson's frames. */
  const size_t size = json_dumpb(*root, NULL, 0, flags);
  luaL_Buffer text;
  if (size == 0 || json_dumpb(*root, luaL_buffinitsize(L, &text, size), size, flags) != size)
    return luaL_error(L, "not enough memory");
  luaL_pushresultsize(&text, size);
  return 1;
}

static void push(lua_State *L, json_t *node) {
  luaL_checkstack(L, 2, NULL);
  size_t index;
  const char *key;
  json_t *child;
  switch (json_typeof(node)) {
  case JSON_OBJECT:
    lua_newtable(L);
    json_object_foreach(node, key, child) {
      push(L, child);
      lua_setfield(L, -2, key);
    }
    break;
  case JSON_ARRAY:
    lua_newtable(L);
    json_array_foreach(node, index, child) {
      push(L, child);
      lua_rawseti(L, -2, (lua_Integer)index + 1);
    }
    break;
  case JSON_STRING: lua_pushlstring(L, json_string_value(node), json_string_length(node)); break;
  case JSON_INTEGER: lua_pushinteger(L, json_integer_value(node)); break;
  case JSON_REAL: lua_pushnumber(L, json_real_value(node)); break;
  case JSON_TRUE:
  case JSON_FALSE: lua_pushboolean(L, json_is_true(node)); break;
  case JSON_NULL: lua_pushnil(L); break;
  }
}

static int decode(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  json_t **root = push_owner(L);
  json_error_t error;
  *root = json_loadb(text, size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
  if (*root) {
    push(L, *root);
    return 1;
  }
  lua_pushnil(L);
  lua_pushfstring(L, "line %d: %s", error.line, error.text);
  return 2;
}

MODULE(json) {
  define_class(L, OWNER, (const luaL_Reg[]){{"__close", release}, {0}});
  static const luaL_Reg functions[] = {{"encode", encode}, {"decode", decode}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
