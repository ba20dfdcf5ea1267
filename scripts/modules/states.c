/* Reads the bodies' states from a line of the simulators' protocol.
 *
 * Jansson would read those at a tenth of the speed, and would refuse what programs really print: NaN, inf, and whole
 * numbers of 20 digits. */
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "module.h"

/* The layout of the packed result. */
typedef struct {
  double position[3], velocity[3], angular_velocity[3], orientation[4];
} state;

/* Each function below moves the cursor along the text, and returns false where that is not what it should be. */
typedef struct {
  const char *at;
  locale_t plain; /* with a decimal point */
} cursor;

static void skip_spaces(cursor *c) {
  while (*c->at == ' ' || *c->at == '\t' || *c->at == '\r') c->at++;
}

static bool take(cursor *c, char mark) {
  skip_spaces(c);
  if (*c->at != mark) return false;
  c->at++;
  return true;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* The usual number, of up to 19 digits w with a point k places from their end, at a tenth of the cost of strtod. It is
 * w / 5^k / 2^k, and the quotient is found to 64 bits or more. A sticky bit for the remainder makes it round right. */
static bool read_plain_decimal(cursor *c, double *number) {
  const bool negative = *c->at == '-';
  const char *at = c->at + negative;
  if (!is_digit(*at)) return false;
  uint64_t digits = 0, fives = 1;
  int places = 0;
  for (bool past_point = false; is_digit(*at) || (*at == '.' && !past_point); at++) {
    if (*at == '.') {
      past_point = true;
      continue;
    }
    if (digits >= UINT64_C(1000000000000000000) || places == 27) return false;
    digits = 10 * digits + (uint64_t)(*at - '0');
    places += past_point;
    fives *= past_point ? 5 : 1;
  }
  if (*at != ',' && *at != ']' && *at != '}') return false;
  const int shift = 64 + __builtin_clzll(digits | 1);
  const unsigned __int128 scaled = (unsigned __int128)digits << shift, quotient = scaled / fives;
  const double size = ldexp((double)(quotient | (quotient * fives != scaled)), -shift - places);
  *number = negative ? -size : size;
  c->at = at;
  return true;
}

static bool read_number(cursor *c, double *number) {
  skip_spaces(c);
  const char *start = c->at;
  if (*start == 'n' && strncmp(start, "null", 4) == 0) {
    *number = NAN;
    c->at += 4;
  } else if (!read_plain_decimal(c, number)) {
    *number = strtod_l(start, (char **)&c->at, c->plain);
  }
  return c->at > start;
}

static bool read_vector(cursor *c, double vector[3]) {
  for (int k = 0; k < 3; k++)
    if (!take(c, k == 0 ? '[' : ',') || !read_number(c, &vector[k])) return false;
  return take(c, ']');
}

/* Its place among the names, which is `count` for any other key, and -1 if there is none. */
static int read_key(cursor *c, const char *const names[], int count) {
  if (!take(c, '"')) return -1;
  const size_t length = strcspn(c->at, "\"");
  int k = 0;
  while (k < count && (strncmp(c->at, names[k], length) != 0 || names[k][length])) k++;
  c->at += length;
  return take(c, '"') && take(c, ':') ? k : -1;
}

static bool read_quaternion(cursor *c, double q[4]) {
  static const char *const names[] = {"w", "x", "y", "z"};
  for (int seen = 0; seen != 15;) {
    const int k = take(c, seen ? ',' : '{') ? read_key(c, names, 4) : -1;
    if (k < 0 || k == 4 || !read_number(c, &q[k])) return false;
    seen |= 1 << k;
  }
  return take(c, '}') && (q[0] != 0 || q[1] != 0 || q[2] != 0 || q[3] != 0);
}

static bool skip_value(cursor *c) {
  bool quoted = false;
  for (int depth = 0; *c->at; c->at++) {
    if (quoted && c->at[0] == '\\' && c->at[1])
      c->at++;
    else if (*c->at == '"')
      quoted = !quoted;
    else if (!quoted && depth == 0 && strchr(",}", *c->at))
      return true;
    else if (!quoted)
      depth += (strchr("[{", *c->at) != NULL) - (strchr("]}", *c->at) != NULL);
  }
  return false;
}

enum { POSITION, VELOCITY, ORIENTATION, ANGULAR_VELOCITY, FIELDS };

/* Reads the first `needed` fields, and passes over all others. Returns the fault, if there is one. */
static const char *read_state(cursor *c, state *body, int needed) {
  static const char *const names[] = {"position", "velocity", "orientation", "angular_velocity"};
  static const char *const faults[] = {"position must be three numbers", "velocity must be three numbers",
                                       "orientation must have w, x, y and z, not all zero",
                                       "angular_velocity must be three numbers", "it must be a JSON object"};
  double *const vectors[] = {body->position, body->velocity, NULL, body->angular_velocity};
  int seen = 0;
  for (char mark = '{'; take(c, mark); mark = ',') {
    int k = read_key(c, names, needed);
    if (k < 0) return faults[FIELDS];
    if (k == needed) k = FIELDS;
    const bool good = k == FIELDS  ? skip_value(c)
                      : vectors[k] ? read_vector(c, vectors[k])
                                   : read_quaternion(c, body->orientation);
    if (!good) return faults[k];
    seen |= 1 << k;
  }
  if (!seen || !take(c, '}')) return faults[FIELDS];
  for (int k = 0; k < needed; k++)
    if (!(seen & 1 << k)) return faults[k];
  return NULL;
}

/* A quaternion rotates by q v q*, which also scales by |q|^2. This is the Frobenius norm of R'R - 1 for that matrix. */
static double deformation_by(const double q[4]) {
  const double scale = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
  return sqrt(3) * fabs(scale * scale - 1);
}

/* states(text, kinds): thirteen doubles for each body, nil, and the largest deformation; or nil and the fault. `kinds`
 * has a letter for each body, which is "p" for a particle. */
static int read_states(lua_State *L) {
  cursor c = {luaL_checkstring(L, 1), *(locale_t *)lua_touserdata(L, lua_upvalueindex(1))};
  const char *kinds = luaL_checkstring(L, 2);
  const int count = (int)strlen(kinds);
  double deformation = 0;
  luaL_Buffer packed;
  luaL_buffinit(L, &packed);
  for (int i = 0; i < count; i++) {
    state body = {0};
    const bool missing = !take(&c, i == 0 ? '[' : ',') || take(&c, ']');
    const char *fault = missing ? NULL : read_state(&c, &body, kinds[i] == 'p' ? ORIENTATION : FIELDS);
    if (missing || fault) {
      lua_pushnil(L);
      if (missing) lua_pushfstring(L, "body %d of %d is missing", i + 1, count);
      if (fault) lua_pushfstring(L, "body %d: %s", i + 1, fault);
      return 2;
    }
    luaL_addlstring(&packed, (const char *)&body, sizeof body);
    if (kinds[i] != 'p') deformation = fmax(deformation, deformation_by(body.orientation));
  }
  luaL_pushresult(&packed);
  lua_pushnil(L);
  if (take(&c, ']')) {
    lua_pushnumber(L, deformation);
    return 3;
  }
  lua_pushfstring(L, "bodies must be a list of %d", count);
  return 2;
}

static int free_locale(lua_State *L) {
  freelocale(*(locale_t *)lua_touserdata(L, 1));
  return 0;
}

MODULE(states) {
  locale_t *plain = lua_newuserdatauv(L, sizeof(locale_t), 0);
  *plain = newlocale(LC_ALL_MASK, "C", NULL);
  if (!*plain) return luaL_error(L, "not enough memory");
  define_class(L, "tumble.locale", (const luaL_Reg[]){{"__gc", free_locale}, {0}});
  lua_setmetatable(L, -2);
  lua_pushcclosure(L, read_states, 1);
  return 1;
}
