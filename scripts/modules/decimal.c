/* A double as printf's %.15g, %.16g or %.17g writes it: the first that reads back as the same number, and with a point
 * whatever the locale. Trajectories are little else, so numbers of ordinary size are done in integers, exactly. */
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "module.h"

typedef unsigned __int128 wide;

enum { LONGEST = 36 };
static const uint64_t LEAST_MANTISSA = UINT64_C(1) << 52, LEAST_DIGITS = 10000000000000000;

static char *write_by_printf(char *text, double x) {
  char local[LONGEST], shorter[LONGEST];
  snprintf(local, LONGEST, "%.16g", x);
  snprintf(shorter, LONGEST, "%.15g", x);
  const char *from = local;
  if (strtod(local, NULL) != x)
    snprintf(local, LONGEST, "%.17g", x);
  else if (strtod(shorter, NULL) == x)
    from = shorter;
  for (const char *start = text; *from; from++) {
    const bool point = (unsigned char)*from > 127 || !(isalnum(*from) || *from == '+' || *from == '-');
    if (!point || text == start || text[-1] != '.') *text++ = (char)(point ? '.' : *from);
  }
  return text;
}

/* A positive x, times the power of ten that leaves it 17 digits before the point, is `value` / 2^shift. */
typedef struct {
  wide value, spacing; /* the next double is `spacing` further on */
  int shift;
} scaled;

static scaled scale(uint64_t mantissa, int twos, int tens) {
  wide fives = 1;
  for (uint64_t square = 5, k = (uint64_t)tens / 2; k; k /= 2, square *= square)
    if (k & 1) fives *= square;
  fives *= fives * (tens % 2 ? 5 : 1);
  return (scaled){mantissa * fives, fives, -(twos + tens)};
}

/* The nearest multiple of `unit`, with ties to even; or 0 if that would read back as another double. */
static inline uint64_t round_to(uint64_t unit, scaled x, bool power_of_two) {
  const uint64_t units = (uint64_t)(x.value >> x.shift) / unit;
  const wide below = x.value - ((wide)(units * unit) << x.shift), above = ((wide)unit << x.shift) - below;
  if (below > above || (below == above && units % 2)) return 2 * above < x.spacing ? (units + 1) * unit : 0;
  return (power_of_two ? 4 : 2) * below < x.spacing ? units * unit : 0;
}

/* Lays out 17 digits, the first of which counts 10^exponent, for an exponent from -99 to 14. */
static char *write_digits(char *text, uint64_t number, int exponent) {
  char digits[17];
  for (int k = 17; k-- > 0; number /= 10) digits[k] = (char)('0' + number % 10);
  int count = 17;
  while (digits[count - 1] == '0') count--;
  const int whole = exponent < -4 ? 1 : exponent + 1;
  if (whole <= 0) return mempcpy(mempcpy(text, "0.000", (size_t)(2 - whole)), digits, (size_t)count);
  text = mempcpy(text, digits, (size_t)whole);
  if (count > whole) {
    *text++ = '.';
    text = mempcpy(text, digits + whole, (size_t)(count - whole));
  }
  return exponent < -4 ? mempcpy(text, (char[]){'e', '-', (char)('0' - exponent / 10), (char)('0' - exponent % 10)}, 4)
                       : text;
}

/* Below 2e-16, the mantissa times the power of five would not fit in 128 bits. */
static char *write_float(char *text, double x) {
  const double size = fabs(x);
  if (x != 0 && !(size > 2e-16 && size < 1e14)) return write_by_printf(text, x);
  if (signbit(x)) *text++ = '-';
  if (x == 0) return mempcpy(text, "0", 1);

  int twos;
  const uint64_t mantissa = (uint64_t)(frexp(size, &twos) * 0x1p53);
  int exponent = (int)floor(twos * (M_LN2 / M_LN10)); /* right, or one too large */
  scaled exact = scale(mantissa, twos - 53, 16 - exponent);
  if (exact.value >> exact.shift < LEAST_DIGITS) exact = scale(mantissa, twos - 53, 16 - --exponent);

  const bool power_of_two = mantissa == LEAST_MANTISSA;
  const uint64_t sixteen = round_to(10, exact, power_of_two);
  const uint64_t fifteen = sixteen ? round_to(100, exact, power_of_two) : 0;
  const uint64_t digits = fifteen ? fifteen : sixteen ? sixteen : round_to(1, exact, power_of_two);
  return digits < 10 * LEAST_DIGITS ? write_digits(text, digits, exponent)
                                    : write_digits(text, LEAST_DIGITS, exponent + 1);
}

/* decimals(number, ...): the numbers, with commas between them. */
static int decimals(lua_State *L) {
  const int count = lua_gettop(L);
  luaL_Buffer line;
  char *const start = luaL_buffinitsize(L, &line, (size_t)count * LONGEST);
  char *text = start;
  for (int k = 1; k <= count; k++) {
    if (k > 1) *text++ = ',';
    if (lua_isinteger(L, k))
      text += snprintf(text, LONGEST, LUA_INTEGER_FMT, lua_tointeger(L, k));
    else
      text = write_float(text, luaL_checknumber(L, k));
  }
  luaL_pushresultsize(&line, (size_t)(text - start));
  return 1;
}

MODULE(decimal) {
  lua_pushcfunction(L, decimals);
  return 1;
}
