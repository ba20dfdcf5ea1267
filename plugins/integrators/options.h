/* The options of the six core methods, which reproduce what tutorials and engines do. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <tumble/method.h>

enum { GYROSCOPIC, ORTHONORMALIZE };

#define GYROSCOPIC_OPTION                                                                                              \
  { "gyroscopic", TB_BOOLEAN, 0, "false drops the term -w x I w, as game-physics tutorials do", .preset = 1 }

static const tb_param quat_options[] = {GYROSCOPIC_OPTION, {0}};
static const tb_param matrix_options[] = {
    GYROSCOPIC_OPTION,
    {"orthonormalize", TB_BOOLEAN, 0, "replaces the matrix by the nearest rotation after each step"},
    {0},
};

TB_INLINE void apply_gyroscopic(tb_context *c, double h) {
  (void)h;
  if (!c->options[GYROSCOPIC].number)
    EACH (i) c->body[i].gyroscopic = (tb_vec){0};
}

TB_INLINE void apply_orthonormalize(const tb_context *c, tb_state *y) {
  if (c->attitude == TB_MATRIX && c->options[ORTHONORMALIZE].number)
    EACH (i) y[i].R = tb_matrix(tb_nearest(y[i].R));
}

#endif
