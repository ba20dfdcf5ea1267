/* A hinge's value counts whole turns, which the joints' solver takes from the trapezoidal rule on its rates. An
 * implicit method can turn a body far between two states at which it hardly moves, as when a stiff servo reaches its
 * goal within one step. The count would then be wrong, and a spring on the hinge would wind it on for ever. */
#ifndef TURNS_H
#define TURNS_H

#include <tumble/jointed.h>
#include <tumble/solver_abi.h>

#include "islands.h"

/* Half a turn, less the half radian by which the solver's count may lag, and a margin. */
static const double MOST_UNSEEN_TURN = 2.5;

/* The angle by which the trapezoidal rule misses the turn from y to u, a time h later. Quaternions show it only up to
 * two whole turns, so the method's own integral `turn` of the rates rules those out. */
TB_INLINE tb_real unseen_turn(const tb_state *y, const tb_state *u, double h, tb_vec turn) {
  const tb_vec predicted = tb_scale(h / 2, tb_add(y->w, u->w)), excess = tb_sub(turn, predicted);
  const tb_quat miss = tb_product(tb_conjugate(tb_product(y->q, tb_exp(predicted))), u->q);
  const tb_real angle = 2 * tb_atan2(tb_sqrt(tb_dot(miss.v, miss.v)), miss.w);
  return tb_select(tb_dot(excess, excess) > 4 * TB_PI * TB_PI, INFINITY, angle);
}

/* Whether the rule may miss much, where that can be told without trigonometry. */
TB_INLINE tb_mask turns_far(const tb_state *y, const tb_state *u, double h, tb_vec turn) {
  return tb_fma(fabs(h) / 2, tb_norm1(y->w) + tb_norm1(u->w), tb_norm1(turn)) > MOST_UNSEEN_TURN / 2;
}

/* A damper may stop a hinge at the very start of a step, so that its first rate says nothing of its turn. The solver is
 * then told to count as from rest. That is too late for a spring or a servo, whose stages have used the rule. */
static bool count_from_rest(tb_job *job, size_t joint, bool at_end) {
  tb_joint_state *state = &((const tb_solver_context *)job->joints)->states[joint];
  if (at_end) state->rate = 0;
  return state->stiffness == 0 && state->kp == 0;
}

/* Fails if the unseen turns of its two bodies are too much for some joint that leaves one angle free. `from_rest` is a
 * bound on what they would be without the first rates. */
TB_OUTLINE int check_hinges(tb_job *job, const tb_real *unseen, const tb_real *from_rest, bool at_end) {
  for (size_t k = 0; k < job->joints->count; k++) {
    tb_joint_view view = {.size = sizeof view};
    job->joints->examine(job, k, &view);
    double angle = 0, other = 0;
    for (size_t end = 0; end < view.ends; end++) {
      angle += OF_BODY(unseen, view.body[end]);
      other += OF_BODY(from_rest, view.body[end]);
    }
    if (view.count - view.linear != 2 || angle <= MOST_UNSEEN_TURN) continue;
    if (other <= MOST_UNSEEN_TURN && count_from_rest(job, k, at_end)) continue;
    snprintf(job->message, TB_MESSAGE, "a hinge turns too far in one step to count its turns; try a smaller step");
    return TB_DIVERGED;
  }
  return TB_OK;
}

/* For a stage u, a time h after y, in a job with joints. `turn` is the method's integral of the rates in between. */
TB_INLINE void check_turns(tb_context *c, const tb_state *y, const tb_state *u, double h, const tb_vec *turn,
                           bool at_end) {
  TB_SPAN(tb_real, unseen);
  TB_SPAN(tb_real, from_rest);
  tb_mask far = {0};
  EACH (i) far |= c->body[i].live & turns_far(&y[i], &u[i], h, turn[i]);
  if (!TB_RARELY(tb_any(far)) || c->status != TB_OK) return;
  EACH (i) {
    const tb_vec miss = tb_madd(turn[i], -h / 2, u[i].w);
    unseen[i] = unseen_turn(&y[i], &u[i], h, turn[i]);
    from_rest[i] = tb_sqrt(tb_dot(miss, miss));
  }
  c->status = check_hinges(c->job, unseen, from_rest, at_end);
}

#endif
