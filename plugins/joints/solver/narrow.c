/* The passes for one mechanism, on plain numbers. They are a quarter faster than with a number in every lane, since an
 * instruction can then take its operand from memory. */
#define TB_LANES 1
#include "variants.h"

#define NARROW_PASS(name, what)                                                                                        \
  void NARROW(name)(PASS_PARAMETERS) { run_front(what, ONE_MECHANISM, w, f, lane, arguments); }
NARROW_PASS(factor_simple_front, FACTOR_SIMPLE)
NARROW_PASS(factor_general_front, FACTOR_GENERAL)
NARROW_PASS(forward_front, FORWARD)
NARROW_PASS(backward_front, BACKWARD)
NARROW_PASS(apply_effort_front, APPLY_EFFORT)
NARROW_PASS(find_rate_front, FIND_RATE)
