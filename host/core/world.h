/* A world: its bodies, the forces on them, the method that steps them, and the time. */
#ifndef CORE_WORLD_H
#define CORE_WORLD_H

#include "core/body.h"
#include "core/clock.h"
#include "core/contact_list.h"
#include "core/layout.h"
#include "core/machine.h"
#include "core/records.h"
#include "core/workspace.h"

enum { TB_MOST_BODIES = 1 << 24 };

/* A force law with its arguments. */
typedef struct tb_applied {
  const tb_force *law;
  const tb_value *args;
  size_t ends;
  uint64_t serials[TB_MOST_ENDS];
} tb_applied;

/* A step may be tried several times, each from the same memory. */
typedef enum { TB_SAVE_MEMORY, TB_RESTORE_MEMORY, TB_CLEAR_MEMORY } tb_memory_action;

typedef struct {
  const tb_integrator *integrator;
  const tb_engine *engine; /* what the integrator wraps, if it is the template "engine" */
  const tb_value *options;
  bool scripted;    /* it needs the whole world in one job, a step at a time */
  bool float32;     /* the state is rounded to floats after each step */
  bool project;     /* it is put back on the joints after each step */
  bool gyroscopic;  /* the method has the term w x I w, so reactions must hold against it */
  bool adaptive;    /* it has TB_ADAPTS, and has been given a tolerance */
  bool inner_steps; /* it is adaptive, or has TB_ADAPTS and no such option */
  bool locate;      /* steps are cut at events, which otherwise wait for their ends */
  int64_t substeps;
  int (*script_memory)(struct tb_world *world, tb_memory_action action); /* of a scripted one, which Lua holds */
} tb_method;

/* All that a snapshot copies. */
typedef struct {
  tb_body_record *bodies; /* in order of serial */
  size_t count, room, removed;
  tb_blocks state; /* a body's is in its slot */
  size_t slots, slot_room;
  tb_joint_record *joints; /* in order of serial */
  size_t joint_count, joint_room, removed_joints;
  bool stale_joints; /* some joint's state has flags to be answered */
  tb_contacts contacts;
  bool stale_modes; /* a script may have changed which constraints hold, slide or are open */
  bool assigned;    /* a script has changed the state since the last piece that guards watched */
  tb_event_log events;
  uint32_t attitude;
  const tb_integrator *memory_owner; /* whose memory follows the attitude; NULL once that is stale */
  tb_clock clock;
  double evaluations; /* those that are no longer in the bodies' tallies */
  bool regrouped;     /* bodies have come or gone since the tallies were last banked */
} tb_contents;

typedef struct tb_world {
  tb_contents now;
  uint64_t last_serial, last_constraint_serial; /* never reused, so a stale handle cannot name another body */
  uint64_t last_contact_serial;
  tb_vec gravity;
  bool planar;
  tb_machine machine;
  tb_method method;
  tb_applied *forces;
  size_t force_count;
  const tb_solver *solver; /* once there has been a joint */
  const tb_nonsmooth *nonsmooth;

  tb_layout layout; /* good while `packed` */
  bool packed;
  bool repeatable; /* tb_step_again can repeat its last step, since nothing has changed, not even the clock */
  const tb_batch *reactions_of; /* whose reactions the layout has for the present state, or NULL */
  tb_workspace *workspaces;     /* one for each thread */
  size_t workspace_count;

  int (*script_forces)(struct tb_world *world, double t); /* or NULL; they add to the sums of `stage` */
  bool scripts_use_velocity;
  bool resumed;        /* their variables may have changed since the last step */
  const tb_job *stage; /* while they run */
  double stage_time;
  bool (*interrupted)(const struct tb_world *world); /* polled from any thread */
  char message[TB_MESSAGE];
  uint64_t culprit; /* the serial of what the message is about, or 0 */
  tb_source culprit_source;
} tb_world;

/* A function that returns a status leaves the world as it was when it fails. TB_NO_MEMORY comes with no message. */

void tb_free_world(tb_world *world);
double tb_time(const tb_world *world);
double tb_evaluations(const tb_world *world);

/* The largest of one of the bodies' pace rows; zero unless the method adapts. */
double tb_step_statistic(const tb_world *world, size_t row);

/* Zeroes the method's memory from that row on. */
void tb_clear_memory(tb_world *world, size_t first);

/* Among records that begin with their serials, in order: the first place with that serial or a later one. */
size_t tb_search_serial(const void *records, size_t count, size_t size, uint64_t serial);

/* Whether one has just that serial. Leaves its place in `hint`, and looks there first. */
bool tb_find_serial(const void *records, size_t count, size_t size, uint64_t serial, uint32_t *hint);

/* Puts the joint in that place at the head of its bodies' lists. */
void tb_list_joint(tb_contents *now, size_t place);

/* The rows of a body's state. Those of a pivoted body hold the pivot's position and no velocity. */
static inline double *tb_state_of(const tb_world *world, const tb_body_record *body) {
  return tb_at(world->now.state, body->slot);
}

/* False if there is no memory for that many threads' workspaces. */
bool tb_reserve_workspaces(tb_world *world, size_t threads);

/* NULL for a body that is not in the world. `hint` remembers where it was last found. */
tb_body_record *tb_find_body(const tb_world *world, uint64_t serial, uint32_t *hint);

/* Adds a body at rest at the origin, whose serial is the last one. It is then the last in the list. */
int tb_add_body(tb_world *world, const tb_body_record *record);
void tb_remove_body(tb_world *world, tb_body_record *record); /* which must have no joints */

int tb_set_method(tb_world *world, const tb_method *method);

/* Takes over a list from malloc. Arguments stay the caller's, and must last until the next list. */
void tb_set_forces(tb_world *world, tb_applied *forces, size_t count);

/* Whether its steps call Lua, for forces or for the method. */
static inline bool tb_calls_scripts(const tb_world *world) { return world->script_forces || world->method.scripted; }

/* Clears the method's memory before the next step. */
static inline void tb_end_history(tb_world *world) {
  world->now.memory_owner = NULL;
  world->repeatable = false;
  world->now.stale_modes = true;
  world->reactions_of = NULL;
}

/* After a script has assigned a state, so that the motion may jump. */
static inline void tb_note_change(tb_world *world) {
  tb_end_history(world);
  world->now.assigned = true;
}

/* After a change that needs a new layout. */
static inline void tb_note_rebuild(tb_world *world) {
  world->packed = false;
  tb_note_change(world);
}

static inline void tb_set_clock(tb_world *world, tb_clock clock) {
  world->now.clock = clock;
  world->repeatable = false;
}

int tb_copy_contents(tb_contents *copy, const tb_contents *contents);
void tb_free_contents(tb_contents *contents);
int tb_restore(tb_world *world, const tb_contents *contents, const tb_method *method);

/* totals.c. Potentials of scripts are not included. */
typedef struct {
  double energy, energy_terms; /* `terms` is the sum of the magnitudes of what was added up */
  double potential;            /* the part of the energy that is not kinetic */
  tb_vec momentum, angular_momentum;
  double angular_momentum_terms;
} tb_totals;
int tb_find_totals(tb_world *world, tb_totals *totals);

#endif
