/* Blocks of rows on the heap. */
#ifndef CORE_MEMORY_H
#define CORE_MEMORY_H

#include <stdlib.h>
#include <tumble/lanes.h>

static inline size_t tb_blocks_for(size_t count) { return (count + TB_BLOCK - 1) / TB_BLOCK; }

/* Not cleared, so that pages cost nothing until they are used. NULL only when there is no memory. */
static inline tb_row *tb_new_rows(size_t rows) { return aligned_alloc(alignof(tb_row), (rows + 1) * sizeof(tb_row)); }

static inline tb_row *tb_new_zero_rows(size_t rows) {
  tb_row *made = tb_new_rows(rows);
  return made ? memset(made, 0, rows * sizeof *made) : NULL;
}

/* Cleared; NULL only when there is no memory. */
#define TB_NEW(type, count) ((type *)calloc((count) + 1, sizeof(type)))

static inline tb_blocks tb_from_block(tb_blocks blocks, size_t block) {
  return (tb_blocks){blocks.rows + block * blocks.stride, blocks.stride};
}

#endif
