#include "core/contacts.h"

#include "core/joints.h"
#include "core/packing.h"
#include "core/status.h"

/* Within this share of a pair's size, its shapes touch and don't overlap. */
static const double TOUCHING = 1e-6;

/* ---- The list ---- */

/* Also brings its places up to date. */
static bool is_present(const tb_world *world, tb_pair_record *pair) {
  return !pair->removed && tb_find_body(world, pair->bodies[0], &pair->places[0]) &&
         (!pair->bodies[1] || tb_find_body(world, pair->bodies[1], &pair->places[1]));
}

tb_pair_record *tb_next_pair(const tb_world *world, uint64_t serial, const tb_pair_record *after) {
  const tb_contacts *list = &world->now.contacts;
  size_t k = after ? (size_t)(after - list->pairs) + 1
                   : tb_search_serial(list->pairs, list->count, sizeof *list->pairs, serial);
  for (; k < list->count && (serial == TB_ALL_CONTACTS || list->pairs[k].serial == serial); k++)
    if (is_present(world, &list->pairs[k])) return &list->pairs[k];
  return NULL;
}

void tb_compact_contacts(tb_world *world) {
  tb_contacts *list = &world->now.contacts;
  const size_t count = list->count;
  list->count = list->mode_count = 0;
  for (size_t k = 0; k < count; k++)
    if (is_present(world, &list->pairs[k]))
      tb_append_pair(list, list->pairs[k], list->modes + list->pairs[k].first_mode);
}

void tb_remove_contact(tb_world *world, uint64_t serial) {
  TB_PAIRS_OF (world, serial, pair) pair->removed = true;
  tb_note_rebuild(world);
}

void tb_set_contact_law(tb_world *world, uint64_t serial, const tb_contact_law *law) {
  TB_PAIRS_OF (world, serial, pair) {
    if (pair->law == law) continue;
    pair->law = law;
    tb_note_rebuild(world);
  }
}

/* ---- In the layout ---- */

static tb_batch *batch_of(const tb_packing *p, const tb_pair_record *pair) {
  return &p->layout.batches[p->islands[p->roots[pair->places[0]]].batch];
}

static tb_job_contact job_contact_of(const tb_packing *p, const tb_pair_record *pair) {
  const tb_contact_law *law = pair->law;
  tb_job_contact made = {.pair = pair->geometry,
                         .body[1] = TB_THE_WORLD,
                         .restitution = law->restitution,
                         .friction = law->friction,
                         .force = law->kind.force,
                         .args = law->args,
                         .modes = p->layout.next_modes + pair->first_mode};
  made.rims = (tb_rim *)(made.modes + pair->geometry->points);
  for (size_t e = 0; e < 2 && pair->bodies[e]; e++)
    made.body[e] = p->slots[pair->places[e]] - (uint32_t)batch_of(p, pair)->first;
  return made;
}

bool tb_lay_out_contacts(tb_packing *p) {
  tb_layout *layout = &p->layout;
  const tb_contacts *list = &p->world->now.contacts;
  if (list->count == 0) return true;
  layout->pairs = TB_NEW(uint32_t, list->count);
  layout->contacts = TB_NEW(tb_job_contact, list->count);
  layout->next_modes = TB_NEW(tb_mode, list->mode_count);
  if (!layout->pairs || !layout->contacts || !layout->next_modes) return false;
  for (tb_pair_record *pair = list->pairs; pair < list->pairs + list->count; pair++)
    pair->listed = (uint32_t)batch_of(p, pair)->contact_count++;
  for (size_t k = 1; k < layout->batch_count; k++)
    layout->batches[k].first_contact = layout->batches[k - 1].first_contact + layout->batches[k - 1].contact_count;
  for (uint32_t k = 0; k < list->count; k++) {
    tb_pair_record *pair = &list->pairs[k];
    pair->listed += (uint32_t)batch_of(p, pair)->first_contact;
    layout->pairs[pair->listed] = k;
    layout->contacts[pair->listed] = job_contact_of(p, pair);
  }
  return true;
}

const tb_job_contact *tb_begin_contacts(const tb_world *world, const tb_batch *batch) {
  if (batch->contact_count == 0) return NULL;
  const tb_job_contact *contacts = world->layout.contacts + batch->first_contact;
  for (size_t k = 0; k < batch->contact_count; k++) {
    const tb_pair_record *pair = &world->now.contacts.pairs[world->layout.pairs[batch->first_contact + k]];
    memcpy(contacts[k].modes, world->now.contacts.modes + pair->first_mode, pair->modes * sizeof(tb_mode));
  }
  return contacts;
}

void tb_commit_contacts(tb_world *world) {
  const tb_contacts *list = &world->now.contacts;
  if (list->count) memcpy(list->modes, world->layout.next_modes, list->mode_count * sizeof *list->modes);
}

uint64_t tb_contact_serial(const tb_world *world, const tb_batch *batch, size_t number) {
  return world->now.contacts.pairs[world->layout.pairs[batch->first_contact + number]].serial;
}

/* ---- Distances ---- */

tb_posed_pair tb_pose_pair(const tb_world *world, const tb_pair_record *pair) {
  tb_posed_pair posed = {pair->geometry};
  for (size_t e = 0; e < 2; e++) tb_motion_of(world, pair->places[e], posed.motions[e]);
  return posed;
}

bool tb_touches_at(const tb_posed_pair *posed, size_t k, tb_contact_point *point) {
  const uint32_t number = (uint32_t)k;
  posed->geometry->examine(posed->geometry, posed->motions[0], posed->motions[1], NULL, &number, 1, point);
  return point->distance <= TOUCHING * posed->geometry->size;
}

static double distance_at(const tb_posed_pair *posed, size_t k) {
  tb_contact_point point;
  tb_touches_at(posed, k, &point);
  return point.distance;
}

static double pair_distance(const tb_world *world, const tb_pair_record *pair) {
  const tb_posed_pair posed = tb_pose_pair(world, pair);
  double least = INFINITY;
  for (size_t k = 0; k < pair->geometry->points; k++) least = fmin(least, distance_at(&posed, k));
  return least;
}

double tb_contact_distance(const tb_world *world, uint64_t serial) {
  double least = INFINITY;
  TB_PAIRS_OF (world, serial, pair) least = fmin(least, pair_distance(world, pair));
  return least;
}

double tb_contact_potential(const tb_world *world) {
  double sum = 0;
  TB_PAIRS_OF (world, TB_ALL_CONTACTS, pair) {
    if (!pair->law->kind.potential) continue;
    const tb_posed_pair posed = tb_pose_pair(world, pair);
    for (size_t k = 0; k < pair->geometry->points; k++) {
      const double distance = distance_at(&posed, k);
      if (distance < 0) sum += pair->law->kind.potential(pair->law->args, distance);
    }
  }
  return sum;
}

/* ---- Overlaps that a script makes ---- */

/* Its index in world.bodies. */
static size_t number_of(const tb_world *world, uint32_t place) {
  size_t number = 1;
  for (size_t k = 0; k < place; k++) number += !world->now.bodies[k].removed;
  return number;
}

static int check_overlap(tb_world *world, const tb_pair_record *pair, const char *cause) {
  if (pair->law->kind.force) return TB_OK;
  const double overlap = -pair_distance(world, pair);
  if (overlap <= 2 * pair->overlap + TOUCHING * pair->geometry->size) return TB_OK;
  char other[32] = "the plane";
  if (pair->bodies[1]) (void)snprintf(other, sizeof other, "body %zu", number_of(world, pair->places[1]));
  return tb_fail_with(world->message, "%sbody %zu overlaps %s by %.3g, which a rigid law does not allow", cause,
                      number_of(world, pair->places[0]), other, overlap);
}

void tb_note_overlaps(tb_world *world) {
  if (world->now.contacts.count == 0 || world->now.contacts.moved) return;
  TB_PAIRS_OF (world, TB_ALL_CONTACTS, pair) pair->overlap = fmax(0, -pair_distance(world, pair));
  world->now.contacts.moved = true;
}

int tb_check_overlaps(tb_world *world, uint64_t *culprit) {
  if (!world->now.contacts.moved) return TB_OK;
  TB_PAIRS_OF (world, TB_ALL_CONTACTS, pair) {
    if (check_overlap(world, pair, "at the assigned pose, ") == TB_OK) continue;
    *culprit = pair->serial;
    return TB_FAILED;
  }
  world->now.contacts.moved = false;
  return TB_OK;
}

static bool fits(const tb_contacts *list, size_t pairs, size_t points) {
  return list->count + pairs <= TB_MOST_PAIRS && list->mode_count + points <= TB_MOST_POINTS;
}

int tb_add_contact(tb_world *world, const tb_pair_record *pairs, size_t count) {
  tb_contacts *list = &world->now.contacts;
  size_t points = 0;
  for (size_t k = 0; k < count; k++) points += pairs[k].modes;
  if (!fits(list, count, points)) {
    tb_compact_contacts(world);
    world->packed = false;
  }
  if (!fits(list, count, points))
    return tb_fail_with(world->message, "a world holds at most 2^20 pairs, with 2^24 points of contact in all");
  for (size_t k = 0; k < count; k++)
    if (check_overlap(world, &pairs[k], "") != TB_OK) return TB_FAILED;
  if (!tb_reserve_pairs(list, count, points)) return TB_NO_MEMORY;
  for (size_t k = 0; k < count; k++) tb_append_pair(list, pairs[k], NULL);
  tb_note_rebuild(world);
  return TB_OK;
}
