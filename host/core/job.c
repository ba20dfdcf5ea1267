#include "core/job.h"

#include "core/bounded.h"
#include "core/memory.h"
#include "core/state.h"
#include "core/status.h"

const tb_body_record *tb_body_of(const tb_job *job, size_t k) {
  const tb_workspace *workspace = job->host;
  const tb_world *world = workspace->world;
  return &world->now.bodies[world->layout.bodies[workspace->batch->first + k]];
}

static void describe(const tb_job *job, size_t k, tb_user_body *out) {
  const tb_body_record *body = tb_body_of(job, k);
  tb_store_quat(out->frame, body->frame);
  tb_store_mat(out->inertia, tb_turning_inertia(body, job->traits & TB_PLANAR));
  out->pivoted = body->pivoted;
  out->particle = body->particle;
}

static int not_finite(char *message) {
  (void)tb_fail_with(message, "the state is no longer finite");
  return TB_DIVERGED;
}

static bool is_sound(tb_blocks state, size_t count, size_t rows) {
  for (size_t k = 0; k < count; k++) {
    const double *at = tb_at(state, k);
    double motion = 0, attitude = 0;
    for (size_t row = 0; row < TB_TALLY; row++) motion += fabs(tb_get(at, row));
    for (size_t row = TB_ATTITUDE; row < rows; row++) attitude += fabs(tb_get(at, row));
    if (!(attitude > 1e-300 && motion + attitude < INFINITY)) return false;
  }
  return true;
}

static int add_loads(tb_job *job, double t) {
  const tb_workspace *workspace = job->host;
  const tb_batch *batch = workspace->batch;
  for (const tb_term_set *set = batch->sets; set && set < batch->sets + batch->set_count; set++) {
    tb_terms terms = set->terms;
    terms.t = t;
    terms.stage = job->stage;
    terms.sum = job->sum;
    TB_BEST(set->law->apply, workspace->instruction_set)(&terms);
  }
  tb_world *world = workspace->world;
  if (!world->script_forces) return TB_OK;
  if (!is_sound(job->stage, job->count, TB_STAGE_ROWS)) return not_finite(job->message);
  world->stage = job;
  world->stage_time = t;
  const int status = world->script_forces(world, t);
  world->stage = NULL;
  return status;
}

static int add_applied_loads(tb_job *job, double t) {
  const int status = add_loads(job, t);
  if (status == TB_OK && job->joints) ((const tb_solver_context *)job->joints)->add_drives(job, t);
  return status;
}

static int add_reactions(tb_job *job, double t) {
  const int status = add_applied_loads(job, t);
  if (status == TB_OK) ((const tb_solver_context *)job->joints)->add_reactions(job);
  return status;
}

static int add_extended_reactions(tb_job *job, double t) {
  const int status = add_applied_loads(job, t);
  if (status == TB_OK) ((const tb_solver_context *)job->joints)->add_extended_reactions(job);
  return status;
}

static void *lend_scratch(tb_job *job, size_t index, size_t bytes) {
  return tb_lend(job->host, TB_METHOD_BUFFERS + index, bytes / sizeof(tb_row) + 1);
}

static int interrupted(tb_job *job) {
  const tb_world *world = ((const tb_workspace *)job->host)->world;
  return world->interrupted(world);
}

/* A pivot is not state, though its position is kept in the same rows. */
static void round_to_floats(const tb_job *job, size_t rows) {
  for (size_t k = 0; k < job->count; k++) {
    double *at = tb_at(job->out, k);
    for (size_t row = tb_body_of(job, k)->pivoted ? TB_RATES : 0; row < rows; row++)
      if (row != TB_TALLY) tb_put(at, row, (float)tb_get(at, row));
  }
}

static inline int advance(tb_job *job, const tb_method *method, int instruction_set) {
  const tb_integrator *integrator = method->integrator;
  const size_t rows = job->out.stride - integrator->memory;
  const int status = TB_BEST(integrator->advance, instruction_set)(job);
  if (status != TB_OK) return status;
  if (method->float32) round_to_floats(job, rows);
  const bool checked = integrator->flags & TB_CHECKS_STATE && !method->float32;
  return checked || is_sound(job->out, job->count, rows) ? TB_OK : not_finite(job->message);
}

/* One step, and what follows it. The joints' solver counts turns and watches loops there. */
static int take_step(tb_job *job, bool last) {
  const tb_workspace *workspace = job->host;
  const tb_method *method = &workspace->world->method;
  tb_solver_context *solver = (tb_solver_context *)job->joints;
  job->steps = 1;
  if (solver) solver->time = method->inner_steps ? NAN : job->t0 + (double)job->first * job->h;
  int status = interrupted(job) ? TB_INTERRUPTED : advance(job, method, workspace->instruction_set);
  job->in = job->out;
  if (status != TB_OK || !solver) return status;
  status = solver->finish_step(job, last);
  if (status == TB_OK && method->float32) round_to_floats(job, job->out.stride - method->integrator->memory);
  return status;
}

/* For a job that has something to do between any two steps. Any other leaves the whole count to its method. */
static int take_steps_singly(tb_job *job) {
  const int64_t end = job->first + job->steps;
  int status = TB_OK;
  for (; job->first < end && status == TB_OK; job->first++) status = take_step(job, job->first + 1 == end);
  return status;
}

static void stage_state(tb_job *job) {
  const tb_world *world = ((const tb_workspace *)job->host)->world;
  for (size_t k = 0; k < job->count; k++) {
    tb_put_stage(tb_body_of(job, k), tb_at(job->out, k), world->now.attitude, tb_at(job->stage, k));
    for (size_t row = 0; row < TB_LOAD_ROWS; row++) tb_put(tb_at(job->sum, k), row, 0);
  }
}

static const tb_job_calls calls = {add_applied_loads, stage_state, take_step};

static int find_reactions(tb_job *job) {
  const tb_workspace *workspace = job->host;
  const tb_world *world = workspace->world;
  const tb_solver_context *solver = (const tb_solver_context *)job->joints;
  stage_state(job);
  const int status =
      workspace->batch->bounded ? tb_find_bounded_forces(job, &calls) : add_reactions(job, tb_time(world));
  for (size_t j = 0; j < workspace->batch->joint_count && status == TB_OK; j++) {
    tb_reaction *reaction = &world->layout.reactions[workspace->batch->first_joint + j];
    solver->reaction(job, j, reaction->load);
    reaction->redundant = solver->states[j].flags & TB_REDUNDANT;
  }
  return status;
}

static int begin_joints(tb_job *job) {
  tb_workspace *workspace = job->host;
  const tb_world *world = workspace->world;
  const tb_batch *batch = workspace->batch;
  const uint32_t *places = world->layout.joints + batch->first_joint;
  tb_solver_context *solver = (tb_solver_context *)tb_lend(workspace, TB_SOLVER_BUFFER,
                                                           world->solver->context_size(batch->plan) / sizeof(tb_row));
  if (!solver) return TB_NO_MEMORY;
  *solver = (tb_solver_context){.states = world->layout.next_joints + batch->first_joint,
                                .attitude = world->now.attitude,
                                .instruction_set = workspace->instruction_set,
                                .gyroscopic = world->method.gyroscopic,
                                .projects = world->method.project,
                                .treats_joints = (world->method.integrator->flags & TB_TREATS_JOINTS) != 0,
                                .time = NAN};
  for (size_t j = 0; j < batch->joint_count; j++) solver->states[j] = world->now.joints[places[j]].state;
  job->joints = &solver->joints;
  job->loads = world->method.integrator->flags & TB_TREATS_JOINTS ? add_extended_reactions : add_reactions;
  if (world->method.integrator->flags & TB_TREATS_INERTIAS) job->loads = add_applied_loads;
  TB_BEST(world->solver->begin, workspace->instruction_set)(job, batch->plan, solver);
  return world->now.stale_joints ? solver->refresh(job) : TB_OK;
}

/* For a batch with joints or contacts, whose solvers work on job->out. */
static int run_constrained(tb_job *job, int64_t steps) {
  tb_workspace *workspace = job->host;
  const tb_world *world = workspace->world;
  const tb_batch *batch = workspace->batch;
  memcpy(job->out.rows, job->in.rows, tb_blocks_for(job->count) * job->in.stride * sizeof(tb_row));
  job->in = job->out;
  int status = batch->joint_count ? begin_joints(job) : TB_OK;
  tb_solver_context *solver = (tb_solver_context *)job->joints;
  if (status == TB_OK && steps == TB_TO_PROJECT && solver) status = solver->project(job);
  if (status == TB_OK && steps == TB_TO_REACT) status = find_reactions(job);
  if (status == TB_OK && steps > 0) status = batch->bounded ? tb_step_bounded(job, &calls) : take_steps_singly(job);
  if (solver && solver->culprit != TB_NO_JOINT)
    workspace->culprit = world->now.joints[world->layout.joints[batch->first_joint + solver->culprit]].serial;
  return status;
}

int tb_run_batch(tb_workspace *workspace, const tb_batch *batch, int64_t steps) {
  const tb_world *world = workspace->world;
  const tb_layout *layout = &world->layout;
  const tb_clock *clock = &world->now.clock;
  const size_t block = batch->first / TB_BLOCK, blocks = tb_blocks_for(batch->count);
  const tb_blocks none = {NULL, 0};
  const int64_t parts = world->method.substeps;
  const bool varying = batch->loading >= TB_VARYING_LOADS;
  /* Every field is named, which spares a short call the clearing of the whole record. */
  tb_job job = {
      .size = sizeof job,
      .count = batch->count,
      .traits = batch->traits | (world->resumed && world->script_forces ? TB_RESUMED : 0),
      .options = world->method.options,
      .t0 = clock->epoch,
      .h = parts == 1 ? clock->h : clock->h / (double)parts,
      .first = clock->steps * parts,
      .steps = steps * parts,
      .gravity = {world->gravity.x, world->gravity.y, world->gravity.z},
      .in = tb_from_block(world->now.state, block),
      .out = tb_from_block((tb_blocks){layout->next, world->now.state.stride}, block),
      .constants = tb_from_block(layout->constants, block),
      .mounts = batch->loading ? tb_from_block(layout->mounts, block - layout->first_loaded / TB_BLOCK) : none,
      .loads = varying ? add_loads : NULL,
      .stage = {varying ? tb_lend(workspace, TB_STAGE_BUFFER, blocks * TB_STAGE_ROWS) : NULL, TB_STAGE_ROWS},
      .sum = {varying ? tb_lend(workspace, TB_SUM_BUFFER, blocks * TB_LOAD_ROWS) : NULL, TB_LOAD_ROWS},
      .islands = batch->coupled ? layout->islands + batch->first : NULL,
      .scratch = lend_scratch,
      .message = workspace->message,
      .host = workspace,
      .joints = NULL,
      .interrupted = interrupted,
      .bounds = NULL,
      .describe = describe,
      .engine = world->method.engine,
  };
  if (varying && (!job.stage.rows || !job.sum.rows)) return TB_NO_MEMORY;

  /* A few bodies fit in the narrower vectors, which give the same bits sooner. */
  const int widest = world->machine.instruction_set;
  workspace->instruction_set = widest == TB_AVX512 && batch->count <= 4 ? TB_AVX2 : widest;
  workspace->batch = batch;
  workspace->keeps_job = false;
  workspace->message[0] = 0;
  workspace->culprit = 0;
  workspace->culprit_source = TB_OF_JOINT;
  if (batch->joint_count || batch->bounded) return run_constrained(&job, steps);
  if (world->method.float32) return take_steps_singly(&job);
  if (steps > 1 || world->script_forces) return advance(&job, &world->method, workspace->instruction_set);
  memcpy(&workspace->kept_job, &job, sizeof job);
  const int status = advance(&job, &world->method, workspace->instruction_set);
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the copy has the same padding */
  workspace->keeps_job = memcmp(&workspace->kept_job, &job, sizeof job) == 0;
  return status;
}

int tb_repeat_job(tb_workspace *workspace) {
  const tb_world *world = workspace->world;
  tb_job *job = &workspace->kept_job;
  job->first = world->now.clock.steps;
  job->in.rows = world->now.state.rows;
  job->out.rows = world->layout.next;
  return advance(job, &world->method, workspace->instruction_set);
}
