/* The child process that reads a mesh file. Its code may give up at any point, and frees only what is large. */
#ifndef TUMBLE_MESH_CHILD_H
#define TUMBLE_MESH_CHILD_H

#include <tumble/shape.h>

/* In memory that the two processes share. A child that leaves it unfinished has crashed. */
typedef struct {
  bool finished;
  int status;
  char reason[TB_MESSAGE];
  tb_vec rounding;
} outcome;

typedef struct {
  char *bytes; /* with a zero after them */
  size_t size;
  size_t faces; /* that screening counted; 0 where it doesn't count */
  outcome *outcome;
} document;

/* import.c: writes the file's triangles to `out`, three tb_vec each, and ends the process. */
_Noreturn void import(const char *path, FILE *out, outcome *result);
__attribute__((format(printf, 2, 3))) _Noreturn void give_up(outcome *result, const char *format, ...);
_Noreturn void run_out_of_memory(outcome *result);

/* Each gives up on a damaged file, and leaves a sound one in the form that Assimp reads correctly. */
void screen_stl(document *file), screen_obj(document *file), screen_ply(document *file), screen_gltf(document *file);

#endif
