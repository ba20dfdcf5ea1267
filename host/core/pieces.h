/* Takes the steps of a job that has bounded constraints, each in pieces that end on its events. */
#ifndef CORE_PIECES_H
#define CORE_PIECES_H

#include "core/memory.h"
#include "core/world.h"

/* An adaptive method that has yet to choose a step starts with this share of the world's. */
static const double TB_FIRST_PIECE = 0x1p-16;

/* How much of `left` to give a method that wants such a step. It stretches a little, rather than leave a sliver. */
static inline double tb_piece_of(double left, double wanted) {
  return fabs(left) <= 1.01 * wanted ? left : copysign(wanted, left);
}

/* Before that many bodies go back to the start of a piece: what its tries have cost stays in their tallies. */
static inline void tb_keep_tallies(tb_blocks start, tb_blocks tried, size_t count) {
  for (size_t block = 0; block < tb_blocks_for(count); block++)
    tb_from_block(start, block).rows[TB_TALLY] = tb_from_block(tried, block).rows[TB_TALLY];
}

static inline tb_nonsmooth_context *tb_nonsmooth_of(const tb_job *job) { return (tb_nonsmooth_context *)job->bounds; }

/* The plugin must have begun. `step` is as in tb_job_calls. */
int tb_step_in_pieces(tb_job *job, int (*step)(tb_job *job, bool exact));

#endif
