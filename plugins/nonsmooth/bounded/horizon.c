/* How long a piece may be under a tolerance. A method's error says nothing of a guard that has no rate: a stuck joint
 * makes none, so one step could pass over a whole slip. So each such guard's last three values give it a slope s and a
 * curvature c, and with its value g a piece may last
 *
 *   sqrt(2 g / |c|)   which lies between the roots of a parabola that dips below zero, as their geometric mean;
 *   2 g / |s|         since near an inflection the curvature tells nothing. */
#include <float.h>

#include "workspace.h"

/* A dip may pass unseen if it is this share of the guard's size, or moves its constraint by a negligible distance. */
static const double UNSEEN = 1e-6;

/* Of the length that the method wants, for the first piece in a mode. */
static const double FIRST_SHARE = 0x1p-8;

static bool is_watched(const bound *b) { return b->kind == MOTOR || (b->kind <= RIGID && b->mode->closed); }

/* A force may change in a piece by this share of the largest that it has been, so that an oscillation gets some ten
 * pieces. Slips and motors follow the state, which the method resolves itself. */
static const double RESOLVED = 0.2;

/* Two oscillations may cancel in one piece's curvature. So a force keeps this share of the last that it had. */
static const double FADING = 0.5;

/* A piece is at most this many times as long as the last, unless something else cut that short. */
static const double GROWTH = 4;

static double reach_of(const workspace *w, const bound *b, int which, double h) {
  tb_history *history = &b->mode->history;
  const bool is_force = b->kind != MOTOR && (which == NORMAL || !b->mode->sliding);
  const double value = b->room[which], slope = (value - history->value[which]) / h;
  double curvature = fabs(2 * (slope - history->slope[which]) / (h + history->length));
  history->value[which] = (float)value;
  history->slope[which] = (float)slope;
  if (history->samples < 2) return INFINITY;

  double unseen = NEGLIGIBLE * b->size / h, room = 2 * fmax(value, 0);
  if (b->kind == MOTOR) unseen = UNSEEN * joint_of(w, b)->max_effort;
  if (is_force) {
    history->largest = fmaxf(history->largest, (float)fmax(value, b->next.acceleration));
    unseen = unseen / h + UNSEEN * history->largest;
    room = fmin(room, RESOLVED * history->largest);
    curvature = fmax(curvature, FADING * history->curvature[which]);
    history->curvature[which] = (float)fmin(curvature, FLT_MAX);
  }
  return fmin((room + unseen) / fabs(slope), sqrt((room + unseen) / curvature));
}

void watch_guards(const workspace *w, double h) {
  EACH_BOUND (b) {
    if (!is_watched(b)) continue;
    tb_history *history = &b->mode->history;
    double reach = fmax(GROWTH * h, history->horizon);
    if (b->normals) reach = fmin(reach, reach_of(w, b, NORMAL, h));
    if (b->tangents) reach = fmin(reach, reach_of(w, b, TANGENTIAL, h));
    history->samples += history->samples < 2;
    history->length = (float)h;
    history->horizon = (float)(reach > FLT_MIN ? reach : h);
  }
}

/* A force that was steady allows any length. If it has then changed by this share of its size, and by far more than its
 * slope foretold, nothing is known of the way between. */
static const double SURPRISING = 1e-4, FORETOLD = 100;

bool is_surprised(const workspace *w, double h) {
  EACH_ACTIVE (a) {
    const bound *b = a->bound;
    const tb_history *history = &b->mode->history;
    const double least = SURPRISING * b->next.acceleration + NEGLIGIBLE * b->size / (h * h);
    for (int which = !b->normals; history->samples == 2 && which <= (b->tangents && !b->mode->sliding); which++) {
      const double foretold = FORETOLD * fabsf(history->slope[which]) * h + UNSEEN * fabs(b->room[which]);
      if (fabs(b->room[which] - history->value[which]) > least + foretold) return true;
    }
  }
  return false;
}

double horizon(const workspace *w, double wanted) {
  double least = wanted;
  EACH_BOUND (b)
    if (is_watched(b))
      least = fmin(least, b->mode->history.horizon > 0 ? b->mode->history.horizon : FIRST_SHARE * wanted);
  return least;
}
