/* Runs a job that has limits, dry friction, motors that saturate, or contacts, with the plugin that solves them. */
#ifndef CORE_BOUNDED_H
#define CORE_BOUNDED_H

#include "core/world.h"

/* What it needs of a job. */
typedef struct {
  int (*applied_loads)(tb_job *job, double t); /* adds those of forces and of the joints' drives to job->sum */
  void (*stage)(tb_job *job);                  /* puts job->out on job->stage, and clears that sum */
  int (*step)(tb_job *job, bool exact); /* takes one of job->h on job->out. Joints' values may lag unless `exact` */
} tb_job_calls;

/* For both, job->out has the state, and the joints' solver, if there is one, has begun. */

/* Takes the job's steps, and leaves their events in the layout. */
int tb_step_bounded(tb_job *job, const tb_job_calls *calls);

/* Puts the contacts' forces in the layout. The joints' solver then has their reactions. */
int tb_find_bounded_forces(tb_job *job, const tb_job_calls *calls);

/* Makes the modes and the events that the jobs left those of the world. False if there is no memory. */
bool tb_commit_modes(tb_world *world);

#endif
