#include "core/trial.h"

#include "core/memory.h"
#include "core/pieces.h"

static size_t state_rows(const tb_contents *contents) {
  return tb_blocks_for(contents->slots) * contents->state.stride;
}

/* All that a step writes, apart from the log of events. */
static void copy_arrays(tb_contents *to, const tb_contents *from) {
  memcpy(to->state.rows, from->state.rows, state_rows(from) * sizeof(tb_row));
  if (from->joint_count) memcpy(to->joints, from->joints, from->joint_count * sizeof *from->joints);
  if (from->contacts.mode_count)
    memcpy(to->contacts.modes, from->contacts.modes, from->contacts.mode_count * sizeof(tb_mode));
}

bool tb_begin_trial(tb_world *world, tb_trial *trial) {
  const tb_contents *now = &world->now;
  const size_t bytes = now->joint_count * sizeof *now->joints + now->contacts.mode_count * sizeof(tb_mode);
  if (!tb_reserve_workspaces(world, 1)) return false;
  tb_row *rows = tb_lend(world->workspaces, TB_TRIAL_BUFFER, state_rows(now) + bytes / sizeof(tb_row) + 1);
  if (!rows) return false;
  *trial = (tb_trial){.start = *now};
  trial->start.state.rows = rows;
  trial->start.joints = (tb_joint_record *)(rows + state_rows(now));
  trial->start.contacts.modes = (tb_mode *)(trial->start.joints + now->joint_count);
  copy_arrays(&trial->start, now);
  return true;
}

void tb_cancel_trial(tb_world *world, const tb_trial *trial) {
  const tb_contents tried = world->now;
  tb_contents *now = &world->now;
  *now = trial->start;
  now->state = tried.state;
  now->joints = tried.joints;
  now->contacts = tried.contacts;
  copy_arrays(now, &trial->start);
  now->events.list = tried.events.list;
  now->events.list.count -= tried.events.total - now->events.total;
  world->reactions_of = NULL;
  world->repeatable = false;
}

void tb_rewind_trial(tb_world *world, tb_trial *trial) {
  if (trial->moved) {
    tb_keep_tallies(trial->start.state, world->now.state, world->now.slots);
    tb_cancel_trial(world, trial);
  }
  trial->moved = true;
}

double tb_next_piece(const tb_world *world, double left, bool within_step) {
  const tb_contents *now = &world->now;
  if (!world->method.adaptive || !world->method.locate) return left;
  const size_t row = now->state.stride - world->method.integrator->memory + TB_NEXT_STEP;
  double piece = INFINITY;
  for (size_t k = 0; k < now->count; k++) {
    const double wanted = tb_get(tb_state_of(world, &now->bodies[k]), row);
    piece = fmin(piece, wanted > 0 ? wanted : within_step ? INFINITY : TB_FIRST_PIECE * left);
  }
  return tb_piece_of(left, piece);
}

double tb_renew_pace(const tb_world *world, const tb_trial *trial, double length) {
  enum { MOST_STEPS = 3 }; /* a rejected attempt makes two or three of one */
  const tb_contents *now = &world->now;
  if (!world->method.adaptive || !world->method.locate || trial->start.memory_owner) return length;
  const size_t pace = now->state.stride - world->method.integrator->memory;
  double most = 1;
  for (const tb_body_record *body = now->bodies; body < now->bodies + now->count; body++) {
    double *start = tb_at(trial->start.state, body->slot);
    const double steps = tb_get(tb_state_of(world, body), pace + TB_ACCEPTED) - tb_get(start, pace + TB_ACCEPTED);
    if (steps <= MOST_STEPS || tb_get(start, pace + TB_NEXT_STEP) == 0) continue;
    tb_put(start, pace + TB_NEXT_STEP, fabs(length) / steps);
    most = fmax(most, steps);
  }
  return length / most;
}
