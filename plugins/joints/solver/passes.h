/* Passes over all fronts. */
#ifndef SOLVER_PASSES_H
#define SOLVER_PASSES_H

#include "variants.h"

#define PASS_FOR(name, what, use)                                                                                      \
  TB_OUTLINE void name(PASS_PARAMETERS) { run_front(what, use, w, f, lane, arguments); }

/* The passes are most of the time that a build takes. So an instruction set that the build doesn't tune takes a wide
 * front a lane at a time. */
#ifdef TB_SPARE
#define WIDE_PASS(name, what)                                                                                          \
  TB_OUTLINE void name##_wide(PASS_PARAMETERS) {                                                                       \
    for (; lane < TB_BLOCK; lane++) NARROW(name)(w, f, lane, arguments);                                               \
  }
#else
#define WIDE_PASS(name, what) PASS_FOR(name##_wide, what, EIGHT_MECHANISMS)
#endif
#define PASS(name, what)                                                                                               \
  WIDE_PASS(name, what)                                                                                                \
  TB_INLINE void name(const workspace *w, const front *f, const pass_arguments *arguments) {                           \
    (f->wide ? name##_wide : NARROW(name))(w, f, 0, arguments);                                                        \
  }
PASS(factor_simple_front, FACTOR_SIMPLE)
PASS(factor_general_front, FACTOR_GENERAL)
PASS(forward_front, FORWARD)
PASS(backward_front, BACKWARD)
PASS(apply_effort_front, APPLY_EFFORT)
PASS(find_rate_front, FIND_RATE)
PASS_FOR(forward_columns, FORWARD, EIGHT_COLUMNS)
PASS_FOR(backward_columns, BACKWARD, EIGHT_COLUMNS)

/* With a right side, each front also substitutes forward, while its numbers are in the cache. */
static void factor_fronts(const workspace *w, metric by, bool selecting, const right_side *side) {
  const pass_arguments arguments = {by, selecting, side ? *side : (right_side){0}};
  const size_t coupling_blocks = blocks_for(w->plan->order.coupling_slots);
  if (coupling_blocks) memset(w->couplings.rows, 0, coupling_blocks * BLOCK_ROWS * sizeof(tb_row));
  FRONTS (f) {
    if (f->simple && !selecting)
      factor_simple_front(w, f, &arguments);
    else
      factor_general_front(w, f, &arguments);
    if (side) forward_front(w, f, &arguments);
  }
}

static void forward_fronts(const workspace *w, right_side side) {
  const pass_arguments arguments = {.side = side};
  FRONTS (f) forward_front(w, f, &arguments);
}

static void backward_fronts(const workspace *w) {
  for (size_t k = w->plan->order.front_count; k-- > 0;) backward_front(w, &w->plan->order.fronts[k], NULL);
}

/* Both substitutions, for the right sides in the bodies' columns. */
static void solve_columns(const workspace *w) {
  FRONTS (f) forward_columns(w, f, 0, NULL);
  for (size_t k = w->plan->order.front_count; k-- > 0;) backward_columns(w, &w->plan->order.fronts[k], 0, NULL);
}

#endif
