/* Finds the islands, and deals them into batches. */
#include <tumble/disjoint_sets.h>

#include "core/joints.h"
#include "core/packing.h"

/* Bodies in a batch. Uncoupled ones are stepped in registers, so their batches only share out the work. Points of
 * contact take much memory, and with more bodies they would outgrow the nearest cache. */
enum { UNCOUPLED_BATCH = 512, COUPLED_BATCH = 32, BOUNDED_BATCH = TB_BLOCK, LARGEST_TILED_ISLAND = 64 };

static void raise_loading(tb_island *island, tb_loading loading) {
  if (loading > island->loading) island->loading = loading;
}

/* Reactions depend on velocities. `slots` has each body's number in its island. */
static void note_joint(const tb_packing *p, const tb_joint_record *joint) {
  tb_island *island = &p->islands[p->roots[joint->constraint.body[0]]];
  island->articulated |= tb_is_articulated(p->world, joint);
  const bool reactions = island->articulated || !(p->world->method.integrator->flags & TB_TREATS_JOINTS);
  raise_loading(island,
                reactions || joint->state.damping > 0 || joint->state.kd > 0 ? TB_VELOCITY_LOADS : TB_VARYING_LOADS);
  if (tb_is_bounded(&joint->state)) {
    if (!(p->world->method.integrator->flags & TB_TIME_STEPPING)) raise_loading(island, TB_VELOCITY_LOADS);
    island->bounded = true;
  }
  uint32_t build = 31 * island->build + 8 * joint->constraint.kind->flags + joint->constraint.equations;
  build += 1024 * (joint->constraint.armature > 0) + 2048 * (joint->leader != 0);
  for (size_t e = 0; e < tb_ends_of(joint); e++) build = (build ^ p->slots[joint->constraint.body[e]]) * 16777619;
  island->build = build ? build : 1;
}

static void note_pair(const tb_packing *p, const tb_pair_record *pair) {
  tb_island *island = &p->islands[p->roots[pair->places[0]]];
  const bool impulses = p->world->method.integrator->flags & TB_TIME_STEPPING && !pair->law->kind.force;
  raise_loading(island, impulses ? TB_VARYING_LOADS : TB_VELOCITY_LOADS);
  island->bounded = true;
}

static void find_islands(tb_packing *p) {
  const tb_world *world = p->world;
  const bool whole = world->script_forces || world->method.scripted, gravity = tb_norm1(world->gravity) > 0;
  for (uint32_t k = 0; k < world->now.count; k++) p->roots[k] = whole ? 0 : k;
  for (const tb_listed_term *term = p->terms; term < p->terms + p->term_count; term++) {
    if (term->law->flags & TB_COUPLES_ALL) tb_unite_sets(p->roots, 0, term->bodies[0]);
    for (size_t e = 1; e < term->ends; e++) tb_unite_sets(p->roots, term->bodies[0], term->bodies[e]);
  }
  for (size_t k = 0; k < world->now.joint_count; k++) {
    const tb_joint_record *joint = &world->now.joints[k];
    tb_unite_sets(p->roots, joint->constraint.body[0], joint->constraint.body[tb_ends_of(joint) - 1]);
    tb_unite_sets(p->roots, joint->constraint.body[0], joint[joint->leader].constraint.body[0]);
  }
  const tb_contacts *contacts = &world->now.contacts;
  for (size_t k = 0; k < contacts->count; k++) {
    const tb_pair_record *pair = &contacts->pairs[k];
    if (pair->bodies[1]) tb_unite_sets(p->roots, pair->places[0], pair->places[1]);
  }
  for (uint32_t k = 0; k < world->now.count; k++) {
    tb_island *island = &p->islands[p->roots[k] = tb_find_set(p->roots, k)];
    p->slots[k] = island->size++;
    if (world->method.scripted || (gravity && world->now.bodies[k].pivoted)) raise_loading(island, TB_CONSTANT_LOADS);
    if (world->script_forces) {
      raise_loading(island, world->scripts_use_velocity ? TB_VELOCITY_LOADS : TB_VARYING_LOADS);
      island->timed = true;
    }
  }
  for (const tb_listed_term *term = p->terms; term < p->terms + p->term_count; term++) {
    const tb_loading varying = term->traits & TB_USES_VELOCITY ? TB_VELOCITY_LOADS : TB_VARYING_LOADS;
    tb_island *island = &p->islands[p->roots[term->bodies[0]]];
    raise_loading(island, term->traits & TB_CONSTANT ? TB_CONSTANT_LOADS : varying);
    island->timed |= !(term->traits & (TB_CONSTANT | TB_TIMELESS));
  }
  for (size_t k = 0; k < world->now.joint_count; k++) note_joint(p, &world->now.joints[k]);
  for (size_t k = 0; k < contacts->count; k++) note_pair(p, &contacts->pairs[k]);
}

/* Islands share a batch only if they agree in this, so that none changes how a method treats another. */
static uint32_t sort_of(const tb_island *island) {
  return 16 * island->loading + 8 * island->bounded + 4 * island->articulated + 2 * (island->build != 0) +
         island->timed;
}

static int by_loading_and_size(const void *left, const void *right, void *islands) {
  const uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
  const tb_island *a = (tb_island *)islands + i, *b = (tb_island *)islands + j;
  if (sort_of(a) != sort_of(b)) return sort_of(a) < sort_of(b) ? -1 : 1;
  if (a->build != b->build) return a->build < b->build ? -1 : 1;
  return a->size != b->size ? (a->size < b->size ? -1 : 1) : (i > j) - (i < j);
}

/* An event cuts the step of a whole job, and must not cut that of another island. */
static bool steps_alone(const tb_packing *p, const tb_island *island) {
  return island->bounded && !(p->world->method.integrator->flags & TB_TIME_STEPPING);
}

/* The batch that takes the next `bodies`; NULL if there is no memory. */
static tb_batch *batch_for(tb_packing *p, const tb_island *island, size_t bodies, bool tiled) {
  tb_layout *layout = &p->layout;
  const size_t count = layout->batch_count, coupled_room = island->bounded ? BOUNDED_BATCH : COUPLED_BATCH;
  const size_t room = island->loading < TB_VARYING_LOADS ? UNCOUPLED_BATCH : coupled_room;
  tb_batch *last = count ? &layout->batches[count - 1] : NULL;
  const bool alike = last && last->sort == sort_of(island) && !steps_alone(p, island);
  if (alike && last->count + bodies <= room && !(tiled && last->count % TB_BLOCK)) return last;
  const bool full = !last || (count & (count - 1)) == 0; /* the room doubles at each power of two */
  if (full && !TB_RESIZE(layout->batches, 2 * count + 1)) return NULL;
  p->slot_count = tb_blocks_for(p->slot_count) * TB_BLOCK;
  layout->batches[count] = (tb_batch){.first = p->slot_count,
                                      .sort = sort_of(island),
                                      .loading = island->loading,
                                      .bounded = island->bounded,
                                      .traits = island->timed ? 0 : TB_TIMELESS};
  return &layout->batches[layout->batch_count++];
}

/* Eight small islands of one size form a tile, with an island in each lane. If they are also built alike, a vector of
 * terms then finds each of its ends in one block. */
static bool deal(tb_packing *p, const uint32_t *sorted, size_t count) {
  for (size_t k = 0; k < count;) {
    const tb_island *island = &p->islands[sorted[k]];
    const tb_island *eighth = k + TB_BLOCK <= count ? &p->islands[sorted[k + TB_BLOCK - 1]] : NULL;
    const bool tiled = eighth && sort_of(eighth) == sort_of(island) && eighth->size == island->size &&
                       eighth->build == island->build && island->size <= LARGEST_TILED_ISLAND &&
                       !steps_alone(p, island);
    const uint32_t width = tiled ? TB_BLOCK : 1;
    const size_t bodies = (size_t)width * island->size;
    tb_batch *batch = batch_for(p, island, bodies, tiled);
    if (!batch) return false;
    for (uint32_t lane = 0; lane < width; lane++) {
      tb_island *dealt = &p->islands[sorted[k++]];
      dealt->batch = (uint32_t)(batch - p->layout.batches);
      dealt->first = (uint32_t)p->slot_count + lane;
      dealt->stride = width;
    }
    batch->count += bodies;
    p->slot_count += bodies;
    batch->coupled |= island->size > 1;
  }
  p->slot_count = tb_blocks_for(p->slot_count) * TB_BLOCK;
  return true;
}

bool tb_place_islands(tb_packing *p) {
  const size_t count = p->world->now.count;
  p->roots = TB_NEW(uint32_t, count);
  p->islands = TB_NEW(tb_island, count);
  p->slots = TB_NEW(uint32_t, count);
  if (!p->roots || !p->islands || !p->slots) return false;
  find_islands(p);

  uint32_t *sorted = p->slots; /* which are not needed yet */
  size_t islands = 0;
  bool in_order = true;
  for (uint32_t k = 0; k < count; k++) {
    if (p->roots[k] != k) continue;
    in_order = in_order && (islands == 0 || by_loading_and_size(&sorted[islands - 1], &k, p->islands) < 0);
    sorted[islands++] = k;
  }
  if (!in_order) qsort_r(sorted, islands, sizeof *sorted, by_loading_and_size, p->islands);
  if (!deal(p, sorted, islands)) return false;
  for (size_t k = 0; k < count; k++) {
    tb_island *island = &p->islands[p->roots[k]];
    p->slots[k] = island->first + island->placed++ * island->stride;
  }
  return true;
}
