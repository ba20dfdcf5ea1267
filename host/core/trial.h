/* Steps that can be taken back, for the search for the zero of a script's guard. Between tries the world is only read.
 * A try here is of the whole world, since a script may read any of it; pieces.c tries one job, on any thread. */
#ifndef CORE_TRIAL_H
#define CORE_TRIAL_H

#include "core/world.h"

typedef struct tb_trial {
  tb_contents start; /* its state, joints and modes are copies; its other arrays are the world's */
  bool moved;        /* the world has left it */
} tb_trial;

/* For a packed world. False if there is no memory. */
bool tb_begin_trial(tb_world *world, tb_trial *trial);

/* Before each try: goes back to the start. What earlier tries have cost stays in the tallies. */
void tb_rewind_trial(tb_world *world, tb_trial *trial);

/* Puts the world back as it was. */
void tb_cancel_trial(tb_world *world, const tb_trial *trial);

/* How much of `left` the method should be given at once. A guard must see each inner step of an adaptive one. */
double tb_next_piece(const tb_world *world, double left, bool within_step);

/* After the first try of such a piece. A script's change, as when a tick starts a motor, may have made it many inner
 * steps. The trial then starts at their pace. Returns the length to try instead, or the same. */
double tb_renew_pace(const tb_world *world, const tb_trial *trial, double length);

#endif
