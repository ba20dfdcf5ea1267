/* Steps a world in chunks. A chunk is written beside the state, and replaces it only once every batch has succeeded. */
#include "core/step.h"

#include <omp.h>

#include "core/bounded.h"
#include "core/contacts.h"
#include "core/job.h"
#include "core/joints.h"
#include "core/memory.h"
#include "core/pack.h"
#include "core/status.h"

/* In steps of a free body: what a batch may do before Ctrl-C is seen, what a chunk should do, and what pays for waking
 * the threads. A chunk of fewer steps than SHORTEST_CHUNK would be bound by memory. */
static const double BATCH_WORK = 1 << 20, CHUNK_WORK = 1 << 24, THREADED_WORK = 1 << 14, SHORTEST_CHUNK = 128;

static double longest_chunk(const tb_world *world) {
  const tb_layout *layout = &world->layout;
  if (layout->batch_count == 0) return INFINITY;
  const double fair = CHUNK_WORK / layout->cost + SHORTEST_CHUNK, most = BATCH_WORK / layout->largest_cost + 1;
  return (fmin(fair, most) - 1) / (double)world->method.substeps + 1;
}

static int adopt_failure(tb_world *world, const tb_workspace *workspace, int status) {
  if (status != TB_OK) {
    memcpy(world->message, workspace->message, TB_MESSAGE);
    world->culprit = workspace->culprit;
    world->culprit_source = workspace->culprit_source;
  }
  return status;
}

/* Makes the joints' states those that their jobs left. */
static void commit_joints(tb_world *world, bool stepped) {
  tb_contents *now = &world->now;
  for (size_t k = 0; k < now->joint_count; k++) {
    now->joints[k].state = world->layout.next_joints[now->joints[k].listed];
    now->joints[k].moved = false;
    now->joints[k].posed &= !stepped;
  }
  now->stale_joints = false;
  world->reactions_of = NULL;
}

static void commit(tb_world *world, int64_t steps) {
  tb_row *const old = world->now.state.rows;
  world->now.state.rows = world->layout.next;
  world->layout.next = old;
  world->now.clock.steps += steps;
}

static int run_in_turn(tb_world *world, int64_t steps) {
  for (size_t k = 0; k < world->layout.batch_count; k++) {
    if (k > 0 && world->interrupted(world)) return TB_INTERRUPTED;
    const int status = tb_run_batch(world->workspaces, &world->layout.batches[k], steps);
    if (status != TB_OK) return adopt_failure(world, world->workspaces, status);
  }
  return TB_OK;
}

/* The failure that counts is that of the first batch to have one, as it would be on one thread. */
static int run_in_threads(tb_world *world, int64_t steps) {
  const size_t count = world->layout.batch_count;
  size_t failed = count;
  int failure = TB_OK;
#pragma omp parallel for schedule(guided) num_threads(world->machine.threads)
  for (size_t k = 0; k < count; k++) {
    tb_workspace *workspace = &world->workspaces[omp_get_thread_num()];
    const bool stop = world->interrupted(world);
    const int status = stop ? TB_INTERRUPTED : tb_run_batch(workspace, &world->layout.batches[k], steps);
    if (status == TB_OK) continue;
#pragma omp critical
    if (k < failed) {
      failed = k;
      failure = adopt_failure(world, workspace, status);
    }
  }
  return failure;
}

static int run_chunk(tb_world *world, int64_t steps) {
  const tb_layout *layout = &world->layout;
  const bool threaded = layout->batch_count > 1 && world->machine.threads > 1 && !world->method.engine &&
                        layout->cost * (double)(steps * world->method.substeps) >= THREADED_WORK;
  const size_t threads = threaded ? (size_t)world->machine.threads : 1;
  if (threads > world->workspace_count && !tb_reserve_workspaces(world, threads)) return TB_NO_MEMORY;
  const int status = threaded ? run_in_threads(world, steps) : run_in_turn(world, steps);
  if (status != TB_OK) return status;
  if (layout->events && !tb_commit_modes(world)) return TB_NO_MEMORY;
  commit(world, steps);
  if (world->now.joint_count) commit_joints(world, true);
  return TB_OK;
}

/* Runs only the batches with joints, for no steps or to project them. */
static int run_joints(tb_world *world, int64_t what) {
  const tb_layout *layout = &world->layout;
  const size_t stride = world->now.state.stride;
  if (!tb_reserve_workspaces(world, 1)) return TB_NO_MEMORY;
  for (size_t k = 0; k < layout->batch_count; k++) {
    const int status =
        layout->batches[k].joint_count ? tb_run_batch(world->workspaces, &layout->batches[k], what) : TB_OK;
    if (status != TB_OK) return adopt_failure(world, world->workspaces, status);
  }
  for (size_t k = 0; k < layout->batch_count; k++) {
    const size_t first = layout->batches[k].first / TB_BLOCK * stride,
                 rows = tb_blocks_for(layout->batches[k].count) * stride;
    if (layout->batches[k].joint_count)
      memcpy(world->now.state.rows + first, layout->next + first, rows * sizeof(tb_row));
  }
  commit_joints(world, false);
  return TB_OK;
}

int tb_project_world(tb_world *world) {
  if (tb_pack(world) != TB_OK) return TB_NO_MEMORY;
  tb_note_change(world);
  return run_joints(world, TB_TO_PROJECT);
}

/* One run gives all of a batch's reactions. They are kept, unless a script's forces might change unseen. */
static int find_reactions_at(tb_world *world, const tb_body_record *body) {
  tb_layout *layout = &world->layout;
  if (!layout->reactions && !(layout->reactions = TB_NEW(tb_reaction, world->now.joint_count))) return TB_NO_MEMORY;
  const tb_batch *batch = layout->batches;
  for (size_t count = layout->batch_count; count > 1; count -= count / 2)
    if (batch[count / 2].first <= body->slot) batch += count / 2;
  const int status = batch == world->reactions_of ? TB_OK : tb_run_batch(world->workspaces, batch, TB_TO_REACT);
  world->reactions_of = status == TB_OK && !world->script_forces ? batch : NULL;
  return adopt_failure(world, world->workspaces, status);
}

int tb_find_reaction(tb_world *world, uint64_t serial, tb_reaction *reaction) {
  if (tb_pack(world) != TB_OK || !tb_reserve_workspaces(world, 1)) return TB_NO_MEMORY;
  const tb_joint_record *joint = tb_find_joint(world, serial, &(uint32_t){0});
  if (!joint) return tb_fail_with(world->message, "the joint has been removed from its world");
  const int status = find_reactions_at(world, &world->now.bodies[joint->constraint.body[0]]);
  if (status == TB_OK) *reaction = world->layout.reactions[joint->listed];
  return status;
}

int tb_find_contact_force(tb_world *world, uint64_t serial, tb_vec *force) {
  if (tb_pack(world) != TB_OK || !tb_reserve_workspaces(world, 1)) return TB_NO_MEMORY;
  *force = (tb_vec){0};
  TB_PAIRS_OF (world, serial, pair) {
    const int status = find_reactions_at(world, &world->now.bodies[pair->places[0]]);
    if (status != TB_OK) return status;
    *force = tb_add(*force, tb_vec_of(world->layout.contact_forces[pair->listed]));
  }
  return TB_OK;
}

/* Before any piece of a step, since a script may have changed the world. */
static int prepare(tb_world *world) {
  if (!world->packed && tb_pack(world) != TB_OK) return TB_NO_MEMORY;
  if (world->now.stale_joints && tb_check_poses(world) != TB_OK) return TB_FAILED;
  if (tb_check_overlaps(world, &world->culprit) == TB_OK) return TB_OK;
  world->culprit_source = TB_OF_CONTACT;
  return TB_FAILED;
}

int tb_settle_world(tb_world *world) {
  const int status = prepare(world);
  return status == TB_OK && world->now.stale_joints ? run_joints(world, 0) : status;
}

/* A change to the world ends a method's history. A warm start is only a guess, and stays. */
static void claim_memory(tb_world *world) {
  const tb_integrator *integrator = world->method.integrator;
  if (world->now.memory_owner != integrator && !(integrator->flags & TB_WARM_STARTS))
    tb_clear_memory(world, integrator->flags & TB_ADAPTS ? TB_PACE_ROWS : 0);
  world->now.memory_owner = integrator;
}

/* Whether a step is one call of a kernel, which runs no script, and is far from overflowing the time. */
static bool is_plain(const tb_world *world) {
  const tb_method *method = &world->method;
  return world->layout.batch_count == 1 && world->workspaces->keeps_job && !method->scripted && method->substeps == 1 &&
         fabs(world->now.clock.h) + fabs(world->now.clock.epoch) < 1e270;
}

int tb_advance(tb_world *world, double h, int64_t steps) {
  tb_clock *clock = &world->now.clock;
  if (h != clock->h) {
    *clock = tb_clock_now(*clock);
    clock->h = h;
  }
  claim_memory(world);
  const int status = run_chunk(world, steps);
  world->repeatable = status == TB_OK && is_plain(world);
  return status;
}

/* The step loop. Each round runs the scripts that are due, and then takes a chunk of whole steps or one piece of a
 * step: as far as its end, the next tick, or the first zero of a guard. */
int tb_step_world(tb_world *world, double h, int64_t *steps, const tb_scripts *scripts) {
  tb_agenda next = {.tick = scripts ? -INFINITY : INFINITY};
  tb_clock start = {0}; /* of the step under way */
  bool cut = false;     /* a piece of it has been taken */
  world->resumed = true;
  for (int64_t longest = INT64_MAX;;) {
    const tb_clock now = tb_clock_now(world->now.clock);
    if (scripts && (next.guarded || next.tick - now.epoch <= next.slack)) next = scripts->run_due(world, cut);
    if (*steps == 0) return TB_OK;
    if (world->interrupted(world)) return TB_INTERRUPTED;
    int status = prepare(world);
    if (status == TB_OK && world->now.stale_modes && world->layout.events) status = tb_check_limits(world);
    if (status != TB_OK) return status;
    if (!(fabs(now.epoch) + (double)*steps * fabs(h) < 1e300))
      return tb_fail_with(world->message, "the time would overflow");

    if (!cut) start = now;
    const double left = h - tb_time_between(start, now);
    const double to_tick = next.tick - now.epoch, reach = to_tick + next.slack;
    double length = left <= reach ? left : to_tick;
    int64_t count = 1;
    if (!cut && length == h && !next.guarded && *steps > 1 && !tb_calls_scripts(world))
      count = (int64_t)fmin(fmin(reach / fabs(h), (double)*steps), fmin((double)longest, longest_chunk(world)));

    if (length != 0 && next.guarded)
      length = scripts->step_to_event(world, length, cut);
    else if (length != 0)
      status = tb_advance(world, length, count);

    /* After a divergence the chunks halve, until the step that fails is found. */
    if ((status == TB_DIVERGED || status == TB_EXHAUSTED) && count > 1) {
      longest = count / 2;
      continue;
    }
    if (status != TB_OK) return status;
    if (length != 0) world->resumed = false;
    if (length == left) *steps -= count;
    if (length == left && cut) tb_set_clock(world, tb_clock_moved(start, 1, h));
    cut = length != left;
  }
}

int tb_step_again(tb_world *world) {
  const int status = tb_repeat_job(world->workspaces);
  if (status != TB_OK) return adopt_failure(world, world->workspaces, status);
  commit(world, 1);
  return TB_OK;
}
