/* The pairs of shapes that a world's contacts declare. A pair has a fixed number of points, each with a mode. */
#ifndef CORE_CONTACT_LIST_H
#define CORE_CONTACT_LIST_H

#include <stdbool.h>
#include <tumble/contact_abi.h>
#include <tumble/nonsmooth_abi.h>

/* A law of contact with its arguments. */
typedef struct {
  tb_contact kind;
  double restitution, friction; /* of a rigid one */
  tb_value args[];
} tb_contact_law;

/* The geometry and the law stay the caller's, and are not read once the pair is out of the world. */
typedef struct {
  uint64_t serial;    /* of its contact, whose pairs are consecutive */
  uint64_t bodies[2]; /* their serials; the second is 0 for a plane */
  uint32_t places[2]; /* of those in the world's list when it was last looped over, or TB_THE_WORLD */
  const tb_pair *geometry;
  const tb_contact_law *law;
  uint32_t first_mode, modes; /* one for each point, and then room for its rims */
  uint32_t listed;            /* its place in the layout */
  bool removed;
  double overlap; /* while `moved`: what it was before */
} tb_pair_record;

/* Part of a world's contents. */
typedef struct {
  tb_pair_record *pairs; /* in order of serial */
  size_t count, room;
  tb_mode *modes;
  size_t mode_count, mode_room;
  bool moved; /* poses have been assigned since the last step */
} tb_contacts;

void tb_free_contacts(tb_contacts *contacts);

/* False if there is no memory for that many more. */
bool tb_reserve_pairs(tb_contacts *list, size_t pairs, size_t points);

/* Needs that room. Without `modes` every point is open. */
void tb_append_pair(tb_contacts *list, tb_pair_record pair, const tb_mode *modes);

/* False if there is no memory. */
bool tb_copy_contacts(tb_contacts *copy, const tb_contacts *list);

/* Copies the modes of a list that was built alike. False if it was not. */
bool tb_take_contact_modes(tb_contacts *to, const tb_contacts *from);

#endif
