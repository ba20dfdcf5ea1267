#include "core/pieces.h"

#include <float.h>

#include "core/locate.h"
#include "core/memory.h"

/* Of one step. A piece has stalled if it is shorter than that share of the time. */
enum { MOST_PIECES = 1000000, MOST_STALLS = 1000 };
static const double STALLED = 1e-11;

/* Of an adaptive method, in a piece that was meant to take one. */
enum { MOST_ATTEMPTS = 6 };

/* The part of a step from one event to the next. */
typedef struct {
  tb_search search;
  tb_job *job;
  tb_world *world;
  int (*step)(tb_job *job, bool exact);
  bool last;  /* it is of the job's last step */
  double t;   /* at its start */
  bool moved; /* a try has left the start, which is kept here: */
  tb_blocks state;
  tb_joint_state *joints;
} piece;

static size_t state_bytes(const tb_job *job) { return tb_blocks_for(job->count) * job->out.stride * sizeof(tb_row); }

static int remember_script(const piece *p, tb_memory_action action) {
  const tb_method *method = &p->world->method;
  return method->scripted ? method->script_memory(p->world, action) : TB_OK;
}

static int save_start(const piece *p) {
  const tb_solver_context *solver = tb_nonsmooth_of(p->job)->joints;
  memcpy(p->state.rows, p->job->out.rows, state_bytes(p->job));
  if (solver) memcpy(p->joints, solver->states, solver->joints.count * sizeof *p->joints);
  return remember_script(p, TB_SAVE_MEMORY);
}

static int return_to_start(const piece *p) {
  tb_job *job = p->job;
  const tb_solver_context *solver = tb_nonsmooth_of(job)->joints;
  tb_keep_tallies(p->state, job->out, job->count);
  memcpy(job->out.rows, p->state.rows, state_bytes(job));
  if (solver) {
    memcpy(solver->states, p->joints, solver->joints.count * sizeof *p->joints);
    solver->reload(job);
  }
  return remember_script(p, TB_RESTORE_MEMORY);
}

/* ---- Adaptive methods ----
 * The guards must see each of their inner steps, so they are given one at a time. One that needs many attempts for it
 * has often passed an event, beyond which the loads mean nothing. It is called back, and given a shorter piece. */

static double *pace_of(const tb_job *job) {
  const tb_integrator *integrator = ((const tb_workspace *)job->host)->world->method.integrator;
  return tb_from_block(job->out, 1).rows[-(ptrdiff_t)integrator->memory].lane;
}

static double attempts_of(const tb_job *job) {
  return tb_get(pace_of(job), TB_ACCEPTED) + tb_get(pace_of(job), TB_REJECTED);
}

static bool is_overdue(const tb_job *job) { return attempts_of(job) > ((const tb_workspace *)job->host)->last_attempt; }

static int interrupted_or_overdue(tb_job *job) {
  const tb_world *world = ((const tb_workspace *)job->host)->world;
  return is_overdue(job) || world->interrupted(world);
}

static double next_length(const piece *p, double left) {
  if (!p->world->method.adaptive || !p->world->method.locate) return left;
  const double wanted = tb_get(pace_of(p->job), TB_NEXT_STEP);
  if (wanted == 0) return TB_FIRST_PIECE * left;
  return tb_piece_of(left, wanted);
}

/* Goes back to the start of a piece that has proved too long, so that none of it has been taken. */
static int shorten(piece *p, double h) {
  const int status = return_to_start(p);
  const size_t row = p->job->out.stride - p->world->method.integrator->memory + TB_NEXT_STEP;
  for (size_t k = 0; k < p->job->count; k++) tb_put(tb_at(p->job->out, k), row, fabs(h) / 4);
  p->search.length = 0;
  p->search.fired = false;
  return status;
}

/* ---- One step ---- */

static int try_step(tb_search *search, double length, tb_guard *guards) {
  piece *p = (piece *)search;
  tb_job *job = p->job;
  int status = p->moved ? return_to_start(p) : TB_OK;
  p->moved = true;
  job->t0 = p->t;
  job->h = length;
  job->first = 0;
  if (status == TB_OK && length != 0) status = p->step(job, p->last || tb_nonsmooth_of(job)->reads_values);
  if (status == TB_OK)
    ((tb_workspace *)job->host)->last_attempt = INFINITY; /* the search's shorter tries have no limit */
  return status == TB_OK ? p->world->nonsmooth->guards(job, p->t + length, false, guards) : status;
}

/* An event makes a method's history that of another motion. */
static int forget_history(const piece *p) {
  const tb_job *job = p->job;
  const tb_integrator *integrator = p->world->method.integrator;
  if (integrator->flags & TB_WARM_STARTS) return TB_OK;
  const size_t rows = integrator->memory - (integrator->flags & TB_ADAPTS ? TB_PACE_ROWS : 0);
  for (size_t block = 0; block < tb_blocks_for(job->count); block++)
    memset(tb_from_block(job->out, block + 1).rows - rows, 0, rows * sizeof(tb_row));
  const tb_solver_context *solver = tb_nonsmooth_of(job)->joints;
  for (size_t j = 0; solver && j < solver->joints.count; j++)
    memset(solver->states[j].memory, 0, sizeof solver->states[j].memory);
  return remember_script(p, TB_CLEAR_MEMORY);
}

/* Steps by h, or as far as the first event, which it then lets happen. */
static int take_piece(piece *p, double h) {
  const tb_nonsmooth *plugin = p->world->nonsmooth;
  const bool locates = p->search.count > 0 && p->world->method.locate;
  p->moved = false;
  int status = plugin->start(p->job, p->t, &h);
  if (status == TB_OK) status = plugin->guards(p->job, p->t, true, p->search.guards);
  if (status == TB_OK && locates) status = save_start(p);
  if (status != TB_OK) return status;
  if (locates && p->world->method.adaptive) {
    const bool resolved = fabs(h) > STALLED * fabs(p->t) + DBL_MIN;
    ((tb_workspace *)p->job->host)->last_attempt = resolved ? attempts_of(p->job) + MOST_ATTEMPTS : INFINITY;
    p->job->interrupted = interrupted_or_overdue;
  }
  status = locates ? tb_locate(&p->search, h) : tb_step_past_events(&p->search, h);
  if (status == TB_INTERRUPTED && !p->world->interrupted(p->world)) return shorten(p, h);
  if (status == TB_OK) status = plugin->accept(p->job, p->t + p->search.length, p->search.fired);
  return status == TB_OK && p->search.fired ? forget_history(p) : status;
}

static int give_up(tb_job *job, int status, const char *why, double t) {
  tb_nonsmooth_of(job)->blames = status == TB_DIVERGED;
  snprintf(job->message, TB_MESSAGE, "at time %.15g %s", t, why);
  return status;
}

static int take_step(piece *p, double t, double h) {
  long double done = 0;
  for (size_t pieces = 0, events = 0, stalls = 0; pieces < MOST_PIECES; pieces++) {
    const double left = (double)(h - done);
    p->t = (double)(t + done);
    const int status = take_piece(p, next_length(p, left));
    if (status != TB_OK || p->search.length == left) return status;
    done += p->search.length;
    events += p->search.fired;
    const bool chosen = p->world->method.adaptive && !p->search.fired; /* by the method, for its error */
    stalls = !chosen && fabs(p->search.length) <= STALLED * fabs(p->t) ? stalls + 1 : 0;
    if (stalls > MOST_STALLS)
      return give_up(p->job, TB_DIVERGED, "it finds no mode that lasts, so its events have no end", p->t);
    if (events > TB_MOST_EVENTS_IN_STEP)
      return give_up(p->job, TB_DIVERGED, "it has had more than 10^5 events in one step", p->t);
  }
  return give_up(p->job, TB_EXHAUSTED, "one step has been cut into 10^6 pieces: the scene may be stiff", p->t);
}

int tb_step_in_pieces(tb_job *job, int (*step)(tb_job *job, bool exact)) {
  tb_workspace *workspace = job->host;
  tb_nonsmooth_context *context = tb_nonsmooth_of(job);
  const size_t joint_bytes = workspace->batch->joint_count * sizeof(tb_joint_state);
  const size_t bytes = state_bytes(job) + joint_bytes + 3 * context->guard_count * sizeof(tb_guard);
  char *memory = (char *)tb_lend(workspace, TB_SEARCH_BUFFER, bytes / sizeof(tb_row) + 1);
  if (!memory) return TB_NO_MEMORY;
  piece p = {.search = {context->guard_count, (tb_guard *)(memory + state_bytes(job) + joint_bytes), try_step},
             .job = job,
             .step = step,
             .world = workspace->world,
             .state = {(tb_row *)memory, job->out.stride},
             .joints = (tb_joint_state *)(memory + state_bytes(job))};

  const double t0 = job->t0, h = job->h;
  const int64_t first = job->first, end = first + job->steps;
  int status = TB_OK;
  for (int64_t k = first; k < end && status == TB_OK; k++) {
    p.last = k + 1 == end;
    status = take_step(&p, t0 + (double)k * h, h);
  }
  for (size_t k = 0; k < job->count; k++) {
    double *state = tb_at(job->out, k);
    tb_put(state, TB_TALLY, tb_get(state, TB_TALLY) + (double)context->evaluations);
  }
  return status;
}
