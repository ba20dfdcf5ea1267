/* The passes of tb_pack: list the forces' terms, give each body its slot, and lay out the terms and the contacts. */
#ifndef CORE_PACKING_H
#define CORE_PACKING_H

#include "core/memory.h"
#include "core/world.h"

typedef struct {
  const tb_force *law;
  const double *data; /* a constant term's is its load */
  uint32_t bodies[TB_MOST_ENDS];
  uint32_t ends, traits;
  uint32_t batch, group, tile, rank, island; /* the order of the layout */
} tb_listed_term;

typedef struct {
  uint32_t size, batch;
  uint32_t first, stride; /* its body number k has the slot first + k stride */
  uint32_t placed;
  tb_loading loading;
  uint32_t build;   /* a digest of how its joints connect its bodies; 0 without joints */
  bool articulated; /* it has rotors, gears or bodies that lack a mass or a moment */
  bool timed;       /* some load of it may read the time */
  bool bounded;     /* it has bounded constraints, and so events */
} tb_island;

typedef struct {
  tb_world *world;
  tb_layout layout;
  tb_listed_term *terms;
  size_t term_count;
  double *term_data;
  uint32_t *roots;    /* for each body, the first body of its island */
  tb_island *islands; /* by root */
  uint32_t *slots;    /* for each body */
  size_t slot_count;
} tb_packing;

/* Each is false when there is no memory. */
bool tb_list_terms(tb_packing *packing);
bool tb_place_islands(tb_packing *packing);
bool tb_lay_out_terms(tb_packing *packing);
bool tb_lay_out_contacts(tb_packing *packing);

#endif
