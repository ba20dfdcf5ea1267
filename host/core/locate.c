#include "core/locate.h"

#include <float.h>

/* A try, at a share of the step. */
typedef struct {
  double at;
  tb_guard *guards;
} trial;

/* No event comes before `low`. The two latest tries may lie on either side. */
typedef struct {
  size_t count;
  double h;
  trial low, high, latest, previous;
  int tries;
} bracket;

/* A guard between two tries, as Hermite's cubic in x from 0 to 1. Slopes are NaN where it has no rates. */
typedef struct {
  double first, last, first_slope, last_slope;
} cubic;

static cubic cubic_between(trial low, trial high, size_t k, double h) {
  const double time = (high.at - low.at) * h;
  return (cubic){low.guards[k].value, high.guards[k].value, time * low.guards[k].rate, time * high.guards[k].rate};
}

static double value_at(cubic c, double x) {
  const double rise = c.last - c.first;
  return c.first + x * (rise + (1 - x) * ((1 - x) * (c.first_slope - rise) - x * (c.last_slope - rise)));
}

/* Where the cubic has its local minimum; NaN if it has none. */
static double lowest_point(cubic c) {
  const double rise = c.last - c.first;
  const double square = 3 * rise - 2 * c.first_slope - c.last_slope, cube = c.first_slope + c.last_slope - 2 * rise;
  const double root = sqrt(square * square - 3 * cube * c.first_slope);
  return square > 0 ? -c.first_slope / (square + root) : (root - square) / (3 * cube);
}

/* With a second derivative of at most `bend`, a guard stays above the parabola that sags from its chord by that much.
 * So does the least of several such guards, though it has corners. The result is kept away from the ends, so that a
 * search which finds nothing there gets on. */
static double dip_below_chord(cubic c, double noise, double bend) {
  const double x = 0.5 - (c.last - c.first) / bend;
  return x > 0 && x < 1 && c.first - bend * x * x / 2 < -noise ? fmin(fmax(x, 0.25), 0.75) : NAN;
}

/* Where a guard that is negative at neither end may be so between them; NaN if nowhere. One that falls and then rises
 * stays above its two tangents as long as it is convex, as the distance of a ball that flies through another is. With a
 * second derivative of at least -bend, it stays above the parabolas that bend down from them by that much. */
static double dip_of(cubic c, double noise, double bend) {
  if (bend > 0 && isnan(c.last_slope)) return dip_below_chord(c, noise, bend);
  const double fall = fabs(c.first_slope) + fabs(c.last_slope) + bend;
  if (!(fall > c.first || fall > c.last) || isinf(c.first + c.last)) return NAN;
  if (c.first_slope < bend && c.last_slope > -bend) {
    const double x = (c.first - c.last + c.last_slope + bend / 2) / (c.last_slope - c.first_slope + bend);
    if (x > 0 && x < 1 && c.first + x * (c.first_slope - x * bend / 2) < -noise) return x;
  }
  /* One that starts from rest on zero may rise as any power of the time, which no cubic follows. */
  const double x = lowest_point(c);
  return c.first > 2 * noise && x > 0 && x < 1 && value_at(c, x) < -noise ? x : NAN;
}

/* The earliest of all guards' dips, as a share of the step; NaN if there is none. */
static double first_dip(const bracket *b, trial low, trial high) {
  const double time = (high.at - low.at) * b->h;
  double x = NAN;
  for (size_t k = 0; k < b->count; k++) {
    if (isnan(high.guards[k].rate) && high.guards[k].bend == 0) continue;
    /* One that bends, and is on zero at `high`, may have been below it before. */
    if (high.guards[k].value < (high.guards[k].bend > 0 ? -high.guards[k].noise : 0)) continue;
    const double own =
        dip_of(cubic_between(low, high, k, b->h), high.guards[k].noise, high.guards[k].bend * time * time);
    if (!isnan(own)) x = fmin(x, own);
  }
  return low.at + x * (high.at - low.at);
}

static double cubic_root(cubic c, double level) {
  const double lowest = lowest_point(c);
  double low = 0, high = lowest > 0 && lowest < 1 && value_at(c, lowest) < level ? lowest : 1;
  while (high - low > DBL_EPSILON * high) {
    const double middle = (low + high) / 2;
    *(value_at(c, middle) < level ? &high : &low) = middle;
  }
  return high;
}

static double secant_root(trial a, trial b, size_t k, double level) {
  const double from = a.guards[k].value, to = b.guards[k].value;
  return isinf(from + to) ? NAN : a.at + (b.at - a.at) * (level - from) / (to - from);
}

/* Where a guard that is negative at `high` has fallen by half its noise below zero. Its rate is that of the true
 * motion, and not quite that of the method's steps. So rates give the first guesses, and secants the later ones. */
static double root_of(const bracket *b, size_t k) {
  const double level = -b->high.guards[k].noise / 2, width = b->high.at - b->low.at;
  const cubic c = cubic_between(b->low, b->high, k, b->h);
  if (isinf(c.first)) return b->tries == 1 ? 0 : b->low.at + width / 2;
  if (!isnan(c.first_slope + c.last_slope) && (b->tries < 3 || c.first_slope > 0))
    return b->low.at + width * cubic_root(c, level);
  const double secant = secant_root(b->latest, b->previous, k, level);
  return secant > b->low.at && secant < b->high.at ? secant : secant_root(b->low, b->high, k, level);
}

/* Where to look next; NaN once `high` will do. */
static double next_guess(const bracket *b) {
  double guess = first_dip(b, b->low, b->high);
  for (size_t k = 0; k < b->count; k++)
    if (b->high.guards[k].value < -b->high.guards[k].noise) guess = fmin(guess, root_of(b, k));
  return guess;
}

static bool any_negative(const tb_guard *guards, size_t count) {
  for (size_t k = 0; k < count; k++)
    if (guards[k].value < 0) return true;
  return false;
}

/* The latest try is always one of the bracket's ends, so the third set of guards is free. */
static tb_guard *spare_guards(const tb_search *search, const bracket *b) {
  tb_guard *spare = search->guards;
  while (spare == b->low.guards || spare == b->high.guards) spare += search->count;
  return spare;
}

int tb_step_past_events(tb_search *search, double h) {
  tb_guard *end = search->guards + search->count;
  const int status = search->try_step(search, h, end);
  search->length = h;
  search->end = end;
  search->fired = status == TB_OK && any_negative(end, search->count);
  return status;
}

int tb_locate(tb_search *search, double h) {
  int status = tb_step_past_events(search, h);
  const trial start = {0, search->guards}, whole = {1, search->guards + search->count};
  bracket b = {search->count, h, .low = start, .high = whole, .latest = whole, .previous = start, .tries = 1};

  /* As in Brent's method, it bisects unless each move is less than half the one before the last. */
  double moves[2] = {INFINITY, INFINITY};
  for (; status == TB_OK; b.tries++) {
    double guess = next_guess(&b);
    const double least = DBL_EPSILON * fmax(b.high.at, DBL_EPSILON);
    if (isnan(guess) || b.high.at - b.low.at <= 4 * least) break;
    if (guess > 0 || b.tries > 1) {
      guess = fmin(fmax(guess, b.low.at + least), b.high.at - least);
      if (!(fabs(guess - b.latest.at) < moves[1] / 2)) guess = (b.low.at + b.high.at) / 2;
    }
    moves[1] = moves[0];
    moves[0] = fabs(guess - b.latest.at);

    b.previous = b.latest;
    b.latest = (trial){guess, spare_guards(search, &b)};
    status = search->try_step(search, guess * h, b.latest.guards);
    if (status != TB_OK) return status;
    const bool before = any_negative(b.latest.guards, b.count) || !isnan(first_dip(&b, b.low, b.latest));
    *(before ? &b.high : &b.low) = b.latest;
  }
  if (status != TB_OK || b.tries == 1) return status;
  search->length = b.high.at * h;
  search->end = b.high.guards;
  if (b.latest.guards != b.high.guards) status = search->try_step(search, search->length, b.high.guards);
  search->fired = any_negative(b.high.guards, b.count);
  return status;
}
