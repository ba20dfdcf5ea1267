/* The solver for the joints' constraints, g = 0. It works in absolute coordinates, with Lagrange multipliers.
 *
 *   once for a set of joints   plan.c finds the mechanisms, and order.c the order of elimination
 *   linear algebra             eliminate.h factors J W J^T, substitute.h solves, and passes.h runs both over the fronts
 *   its compiled forms         variants.h for each shape of front, narrow.c for a lone mechanism
 *   rows of J                  the joints' kernels; values.h; extensions.h for gears, rotors and bodies without mass
 *   in each evaluation         drives.h and reactions.h; singular.h near a singular pose
 *   between steps              steps.h, refresh.h; redundancy.h, branches.h and corners.h for loops; solve.h projects
 *   for others                 methods.h for methods that treat joints themselves, response.h for bounded constraints
 *   world:assemble             assemble.c
 *
 * This file lays out a job's memory, and fills in what is constant. */
#include "solver/assemble.h"
#include "solver/methods.h"
#include "solver/reactions.h"
#include "solver/refresh.h"
#include "solver/response.h"

static size_t rows_for(size_t bytes) { return bytes / sizeof(tb_row) + 1; }

/* Cuts the memory at `base` into a job's arrays, and returns its size in rows. Without a base it only counts. */
static size_t lay_out(const plan *p, workspace *base) {
  const size_t body_blocks = p->order.ground / TB_BLOCK + 1;
  workspace counted, *w = base ? base : &counted;
  tb_blocks statuses, former, addresses, body_columns, multiplier_columns;
  const struct {
    tb_blocks *array;
    size_t blocks, stride;
  } parts[] = {{&statuses, 1, rows_for(p->mechanism_count * sizeof(mechanism_status))},
               {&former, 1, rows_for(p->joint_count * sizeof(uint32_t))},
               {&addresses, 1, rows_for(p->order.front_count * sizeof(front_addresses))},
               {&w->motion, body_blocks, TB_MOTION_ROWS},
               {&w->valued_motion, body_blocks, TB_MOTION_ROWS},
               {&w->bodies, body_blocks, BODY_ROWS},
               {&w->context.joints.change, body_blocks, 6},
               {&w->constraints, blocks_for(p->slot_count), CONSTRAINT_ROWS},
               {&w->gains, blocks_for(p->order.gain_slots) + 1, BLOCK_ROWS},
               {&w->couplings, blocks_for(p->order.coupling_slots), BLOCK_ROWS},
               {&body_columns, body_blocks * TB_BLOCK, TB_LENGTH(*w->body_columns)},
               {&multiplier_columns, p->slot_count, TB_LENGTH(*w->multiplier_columns)}};
  size_t rows = rows_for(sizeof(workspace));
  UP_TO (k, TB_LENGTH(parts)) {
    *parts[k].array = (tb_blocks){base ? (tb_row *)base + rows : NULL, parts[k].stride};
    rows += parts[k].blocks * parts[k].stride;
  }
  w->statuses = (void *)statuses.rows;
  w->former = (void *)former.rows;
  w->addresses = (void *)addresses.rows;
  w->body_columns = (void *)body_columns.rows;
  w->multiplier_columns = (void *)multiplier_columns.rows;
  return rows;
}

static size_t context_size(const void *made) { return lay_out(made, NULL) * sizeof(tb_row); }

/* W and the constant loads, as tb_load_mount of tumble/driver.h has them for a method. */
static void load_bodies(const tb_job *job) {
  const workspace *w = workspace_of(job);
  const double in_space = job->traits & TB_PLANAR ? 0 : 1;
  const tb_vec gravity = tb_vec_of(job->gravity);
  BODIES (k) {
    const double *constants = tb_at(job->constants, k), *mount = tb_at(job->mounts, k);
    const tb_real mass = tb_get(constants, TB_MASS), slides = tb_get(mount, TB_SLIDES), turns = tb_get(mount, TB_TURNS);
    const tb_vec m = tb_get_vec(constants, TB_MOMENTS), inverse_moments = {1 / m.x, 1 / m.y, 1 / m.z};
    const tb_vec gyroscopic = tb_times((tb_vec){m.y - m.z, m.z - m.x, m.x - m.y}, inverse_moments);
    const spatial free = {{slides, slides, in_space * slides}, {in_space * turns, in_space * turns, turns}};
    const spatial inverse = {tb_scale(1 / mass, free.linear), tb_times(free.angular, inverse_moments)};
    const spatial load = get_spatial(mount, 0);
    double *body = tb_at(w->bodies, k);
    put_spatial(body, INVERSE_MASS + 6 * MASS_METRIC, inverse);
    put_spatial(body, INVERSE_MASS + 6 * UNIT_METRIC, free);
    put_spatial(body, STEADY_ACCELERATION,
                (spatial){tb_add_times(tb_scale(slides, gravity), inverse.linear, load.linear),
                          tb_times(inverse.angular, load.angular)});
    tb_put_vec(body, GYROSCOPIC, tb_scale((double)w->context.gyroscopic, gyroscopic));
    tb_put_vec(body, WEIGHT, tb_madd(load.linear, mass, gravity));
    tb_put(body, IS_PROJECTED, TB_REAL(0));
    tb_put(body, COARSENESS, TB_REAL(0));
    put_spatial(change_at(w, k), 0, (spatial){0});
  }
}

/* The world is a block of bodies at rest, whose W is zero. */
static void load_ground(const workspace *w) {
  for (size_t k = w->plan->order.ground; k < w->plan->order.ground + TB_BLOCK; k += TB_LANES) {
    for (size_t row = 0; row < TB_MOTION_ROWS; row++) tb_put(tb_at(w->motion, k), row, TB_REAL(tb_world_motion[row]));
    for (size_t row = INVERSE_INERTIA; row < LOAD; row++) tb_put(tb_at(w->bodies, k), row, TB_REAL(0));
  }
}

static void load_mechanism(const tb_job *job, const mechanism *m, mechanism_status *s) {
  const workspace *w = workspace_of(job);
  const uint32_t oldest = w->plan->constraints[m->first_constraint].joint;
  *s = (mechanism_status){.worst_joint = oldest, .weakest_joint = oldest};
  BODIES_OF (m, k)
    UP_TO (row, 3) *body_cell(w, *k, INVERSE_MASS + 6 * UNIT_METRIC + 3 + row) *= 1 / (m->length * m->length);
  CONSTRAINTS_OF (m, c) {
    *constraint_cell(w, c, SELECTION_THRESHOLD) = 0;
    *constraint_cell(w, c, LENGTH) = m->length;
    *constraint_cell(w, c, EQUATION_COUNT) = c->equations;
    load_constant_rows(job, c);
  }
  if (!w->plan->looped) set_thresholds(job, m); /* without loops no step changes them */
}

static void find_addresses(const workspace *w, const front *f) {
  const elimination *order = &w->plan->order;
  const size_t spare = blocks_for(order->gain_slots) * TB_BLOCK;
  const size_t gain = f->frontal_count ? order->frontal[f->first_frontal].gain : spare;
  w->addresses[f - order->fronts] = (front_addresses){tb_at(w->constraints, f->slot),
                                                      {tb_at(w->bodies, f->body[0]), tb_at(w->bodies, f->body[1])},
                                                      tb_at(w->gains, gain)};
}

/* Takes in the joints' states, and job->out as the start of the next step. */
static void reload(tb_job *job) {
  workspace *w = workspace_of(job);
  w->uncounted_turn = 0;
  w->inner_steps = false;
  load_drives(w);
  if (!w->plan->looped) return;
  MECHANISMS (m, s) set_thresholds(job, m);
  update_coarseness(w);
  save_start(job);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define BEGIN_PARAMETERS tb_job *job, const void *made, tb_solver_context *context
__attribute__((weak, visibility("hidden"))) void begin_baseline(BEGIN_PARAMETERS), begin_avx2(BEGIN_PARAMETERS),
    begin_avx512(BEGIN_PARAMETERS);

void TB_VERSIONED(begin)(BEGIN_PARAMETERS) {
  workspace *w = (workspace *)context;
  w->plan = made;
  w->near_singular = w->factored_for_loads = false;
  w->reuses_values = w->plan->extended;
  for (size_t j = 0; j < w->plan->joint_count; j++) w->reuses_values |= context->states[j].friction > 0;
  context->joints = (tb_joints){.size = sizeof(tb_joints),
                                .count = w->plan->joint_count,
                                .linearize = linearize,
                                .measure = measure,
                                .hold = hold,
                                .examine = examine,
                                .blame = blame,
                                .hold_velocities = hold_velocities,
                                .pass = finish_inner_step,
                                .articulated = w->plan->extended};
  context->add_drives = add_drives;
  context->add_reactions = add_reactions;
  context->add_extended_reactions = add_extended_reactions;
  context->reaction = last_reaction;
  context->refresh = refresh;
  context->finish_step = finish_step;
  context->project = project;
  context->reload = reload;
  context->values = values;
  context->value_rows = value_rows;
  context->respond = respond;
  context->can_lock = can_lock;
  context->lock = lock;
  context->hold_values = hold_values;
  context->culprit = TB_NO_JOINT;
  lay_out(made, w);
  context->joints.coarseness = (tb_blocks){w->bodies.rows + COARSENESS, BODY_ROWS};

  *cell(w->valued_motion, 0, TB_MOTION_Q) = INFINITY; /* which no motion has */
  load_bodies(job);
  load_ground(w);
  FRONTS (f) find_addresses(w, f);
  MECHANISMS (m, s) load_mechanism(job, m, s);
  reload(job);
}

static const tb_solver solver = {
    .size = sizeof(tb_solver),
    .name = "solver",
    .summary = "the reactions of joints, by elimination from the leaves inward",
    .plan = make_plan,
    .discard = discard_plan,
    .context_size = context_size,
    .begin = TB_VERSIONS(begin),
    .assemble = assemble,
    .energy = joint_energy,
};
TB_PLUGIN(TB_SOLVER(solver));
