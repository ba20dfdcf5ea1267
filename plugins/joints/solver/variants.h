/* Runs one front through the code that is compiled for its shape and its use of the lanes. */
#ifndef SOLVER_VARIANTS_H
#define SOLVER_VARIANTS_H

#include "eliminate.h"
#include "substitute.h"

typedef enum { FACTOR_SIMPLE, FACTOR_GENERAL, FORWARD, BACKWARD, APPLY_EFFORT, FIND_RATE } pass;
typedef enum { ONE_MECHANISM, EIGHT_MECHANISMS, EIGHT_COLUMNS } lane_use;

typedef struct {
  metric by;
  bool selecting; /* constraints that have a SELECTION_THRESHOLD select their independent equations */
  right_side side;
} pass_arguments;

TB_INLINE void run_at(pass what, variant v, cursor at, const pass_arguments *arguments) {
  if (what == FACTOR_SIMPLE || what == FACTOR_GENERAL) {
    const size_t ends = v.gear ? MOST_ENDS : 2;
    UP_TO (e, ends) {
      const bool needs_zeros = at.f->untouched >> e & 1 && !(v.chained && e == at.f->parent);
      if (needs_zeros) fill_in_zeros(v, v.gear ? body_at(at, end_body(v, at, e)) : at.end[e]);
    }
  }
  if (what == FACTOR_SIMPLE) factor_simple(v, at, arguments->by);
  if (what == FACTOR_GENERAL) factor_general(v, at, arguments->by, arguments->selecting);
  if (what == FORWARD) substitute_forward(v, at, v.columns ? (right_side){0} : arguments->side);
  if (what == BACKWARD) substitute_backward(v, at);
  if (what == APPLY_EFFORT) apply_effort(v, at);
  if (what == FIND_RATE) find_rate(v, at);
}

TB_INLINE void run_lanes(pass what, lane_use use, variant v, const workspace *w, const front *f, size_t first,
                         const pass_arguments *arguments) {
  v.wide = use == EIGHT_MECHANISMS;
  v.columns = use == EIGHT_COLUMNS;
  if (!v.columns) {
    for (size_t lane = 0; lane < (v.wide ? TB_BLOCK : 1); lane += TB_LANES)
      run_at(what, v, cursor_at(w, f, v.wide ? lane : first), arguments);
    return;
  }
  for (size_t lane = 0; lane < (f->wide ? TB_BLOCK : 1); lane++) {
    cursor at = cursor_at(w, f, lane);
    for (at.column = 0; at.column < TB_BLOCK; at.column += TB_LANES) run_at(what, v, at, arguments);
  }
}

/* A hinge with a rotor is like a weld. Any other shape is padded with rows that are zero, and dropped. */
TB_INLINE void run_front(pass what, lane_use use, const workspace *w, const front *f, size_t lane,
                         const pass_arguments *arguments) {
#define RUN(...) run_lanes(what, use, (variant){__VA_ARGS__}, w, f, lane, arguments)
  if (what == APPLY_EFFORT || what == FIND_RATE) {
    RUN(.count = 1);
    return;
  }
  if (what != FACTOR_GENERAL && f->planar) {
    RUN(.pinned = true, .linear = 2, .count = 2, .planar = true);
    return;
  }
  if (what != FACTOR_GENERAL && f->chained) {
    if (f->shape == HINGE_LIKE)
      RUN(.pinned = true, .linear = 3, .count = 5, .chained = true);
    else
      RUN(.pinned = true, .linear = 3, .count = 6, .compliant = 1, .chained = true);
    return;
  }
  switch (f->shape) {
  case BALL_LIKE: RUN(.pinned = true, .linear = 3, .count = 3); break;
  case UNIVERSAL_LIKE: RUN(.pinned = true, .linear = 3, .count = 4); break;
  case HINGE_LIKE: RUN(.pinned = true, .linear = 3, .count = 5); break;
  case WELD_LIKE: RUN(.pinned = true, .linear = 3, .count = 6, .compliant = 1); break;
  case ROD_LIKE: RUN(.linear = 1, .count = 1); break;
  case SLIDER_LIKE: RUN(.linear = 2, .count = 5); break;
  case GEAR_LIKE:
    if (what != FACTOR_SIMPLE) RUN(.gear = true, .count = 1);
    break;
  default: RUN(.linear = MOST, .count = MOST, .compliant = MOST);
  }
#undef RUN
}

#define PASS_PARAMETERS const workspace *w, const front *f, size_t lane, const pass_arguments *arguments

/* The passes of narrow.c, which has a version with fused products and one without. */
#if TB_LANES == 8
#define NARROW(name) name##_narrow_avx2
#else
#define NARROW(name) TB_VERSIONED(name##_narrow)
#endif
void NARROW(factor_simple_front)(PASS_PARAMETERS), NARROW(factor_general_front)(PASS_PARAMETERS),
    NARROW(forward_front)(PASS_PARAMETERS), NARROW(backward_front)(PASS_PARAMETERS),
    NARROW(apply_effort_front)(PASS_PARAMETERS), NARROW(find_rate_front)(PASS_PARAMETERS);

#endif
