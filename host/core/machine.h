/* What the processor offers, unless TUMBLE_SIMD or TUMBLE_THREADS says otherwise. */
#ifndef CORE_MACHINE_H
#define CORE_MACHINE_H

#include <tumble/plugin.h>

enum { TB_MOST_THREADS = 1024 };

typedef struct {
  int instruction_set, threads;
} tb_machine;

extern const char *const tb_instruction_sets[TB_INSTRUCTION_SETS];

/* Fails on a setting that makes no sense here. */
int tb_detect_machine(tb_machine *machine, char *message);

#endif
