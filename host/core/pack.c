#include "core/pack.h"

#include "core/contacts.h"
#include "core/joints.h"
#include "core/packing.h"

/* Banks the tallies, which a change of bodies would confuse, and drops the bodies that were removed. Banking at
 * any other time, as after a restore, would change the count: a sum of maxima is not the maximum of the sums. */
static void compact(tb_world *world) {
  tb_contents *now = &world->now;
  now->evaluations = tb_evaluations(world);
  size_t kept = 0;
  for (size_t k = 0; k < now->count; k++) {
    tb_put(tb_state_of(world, &now->bodies[k]), TB_TALLY, 0);
    if (!now->bodies[k].removed) now->bodies[kept++] = now->bodies[k];
  }
  now->count = kept;
  now->removed = 0;
  now->regrouped = false;
}

static bool allocate(tb_packing *p) {
  tb_layout *layout = &p->layout;
  layout->first_loaded = p->slot_count;
  for (size_t k = layout->batch_count; k-- > 0 && layout->batches[k].loading != TB_NO_LOADS;)
    layout->first_loaded = layout->batches[k].first;
  const size_t blocks = p->slot_count / TB_BLOCK, loaded = blocks - layout->first_loaded / TB_BLOCK;
  layout->bodies = TB_NEW(uint32_t, p->slot_count);
  layout->islands = TB_NEW(uint32_t, p->slot_count);
  layout->constants = (tb_blocks){tb_new_rows(blocks * TB_CONSTANT_ROWS), TB_CONSTANT_ROWS};
  layout->mounts = (tb_blocks){tb_new_zero_rows(loaded * TB_MOUNT_ROWS), TB_MOUNT_ROWS};
  layout->next = tb_new_rows(blocks * p->world->now.state.stride);
  return layout->bodies && layout->islands && layout->constants.rows && layout->mounts.rows && layout->next;
}

static void describe_body(tb_packing *p, uint32_t k) {
  tb_layout *layout = &p->layout;
  const tb_body_record *body = &p->world->now.bodies[k];
  const tb_island *island = &p->islands[p->roots[k]];
  tb_batch *batch = &layout->batches[island->batch];
  const size_t slot = p->slots[k];
  layout->bodies[slot] = k;
  if (batch->coupled) layout->islands[slot] = island->first - (uint32_t)batch->first;
  tb_put(tb_at(layout->constants, slot), TB_MASS, tb_kernel_mass(body));
  tb_put_vec(tb_at(layout->constants, slot), TB_MOMENTS, body->moments);
  if (batch->loading == TB_NO_LOADS) return;

  double *mount = tb_at(layout->mounts, slot - layout->first_loaded);
  tb_put_vec(mount, TB_LEVER, tb_lever(body));
  tb_put(mount, TB_SLIDES, !body->pivoted);
  tb_put(mount, TB_TURNS, !body->particle);
  if (body->pivoted) batch->traits |= TB_PIVOTS;
  if (body->pivoted && tb_norm1(p->world->gravity) > 0) layout->general_loads = true;
}

static void add_constant_load(tb_packing *p, const tb_listed_term *term) {
  tb_layout *layout = &p->layout;
  double *mount = tb_at(layout->mounts, p->slots[term->bodies[0]] - layout->first_loaded);
  for (size_t row = 0; row < TB_LOAD_ROWS; row++) tb_put(mount, row, tb_get(mount, row) + term->data[row]);
  layout->has_forces = true;
  if (tb_norm1(tb_vec_of(term->data + TB_TORQUE)) != 0 || p->world->now.bodies[term->bodies[0]].pivoted)
    layout->general_loads = true;
}

static void describe_bodies(tb_packing *p) {
  tb_layout *layout = &p->layout;
  double *constants = (double *)layout->constants.rows;
  for (size_t k = 0; k < p->slot_count * TB_CONSTANT_ROWS; k++) constants[k] = 1; /* what padding keeps */
  layout->has_forces = tb_norm1(p->world->gravity) > 0;
  for (uint32_t k = 0; k < p->world->now.count; k++) describe_body(p, k);
  for (size_t k = 0; k < p->term_count; k++)
    if (p->terms[k].traits & TB_CONSTANT) add_constant_load(p, &p->terms[k]);
}

static tb_batch *batch_of(const tb_packing *p, const tb_joint_record *joint) {
  return &p->layout.batches[p->islands[p->roots[joint->constraint.body[0]]].batch];
}

static bool plan_batch(const tb_packing *p, tb_batch *batch) {
  const tb_layout *layout = &p->layout;
  tb_constraint *constraints = layout->constraints + batch->first_joint;
  for (size_t j = 0; j < batch->joint_count; j++) {
    const tb_joint_record *joint = &p->world->now.joints[layout->joints[batch->first_joint + j]];
    constraints[j] = tb_constraint_of(p->world, joint);
    if (p->world->method.integrator->flags & TB_TREATS_INERTIAS && tb_is_bounded(&joint->state))
      constraints[j].armature = fmax(constraints[j].armature, TB_WEIGHTLESS_ROTOR);
    if (joint->leader) constraints[j].leader = tb_leader_of(joint)->listed - (uint32_t)batch->first_joint + 1;
    for (size_t e = 0; e < tb_ends_of(joint); e++)
      constraints[j].body[e] = p->slots[joint->constraint.body[e]] - (uint32_t)batch->first;
  }
  const tb_blocks mounts = tb_from_block(layout->mounts, (batch->first - layout->first_loaded) / TB_BLOCK);
  batch->plan =
      p->world->solver->plan(constraints, batch->joint_count, batch->count, mounts, p->world->planar ? TB_PLANAR : 0);
  return batch->plan;
}

static bool lay_out_joints(tb_packing *p) {
  tb_layout *layout = &p->layout;
  const tb_contents *now = &p->world->now;
  if (now->joint_count == 0) return true;
  layout->discard = p->world->solver->discard;
  layout->joints = TB_NEW(uint32_t, now->joint_count);
  layout->next_joints = TB_NEW(tb_joint_state, now->joint_count);
  layout->constraints = TB_NEW(tb_constraint, now->joint_count);
  bool made = layout->joints && layout->next_joints && layout->constraints;
  for (size_t k = 0; k < now->joint_count; k++)
    now->joints[k].listed = (uint32_t)batch_of(p, &now->joints[k])->joint_count++;
  for (size_t k = 1; k < layout->batch_count; k++)
    layout->batches[k].first_joint = layout->batches[k - 1].first_joint + layout->batches[k - 1].joint_count;
  for (uint32_t k = 0; made && k < now->joint_count; k++)
    layout->joints[now->joints[k].listed += (uint32_t)batch_of(p, &now->joints[k])->first_joint] = k;
  for (size_t k = 0; made && k < layout->batch_count; k++)
    made = !layout->batches[k].joint_count || plan_batch(p, &layout->batches[k]);
  return made;
}

static bool make_room_for_events(tb_packing *p) {
  tb_layout *layout = &p->layout;
  bool bounded = false;
  for (size_t k = 0; k < layout->batch_count; k++) bounded |= layout->batches[k].bounded;
  if (!bounded) {
    free(layout->constraints);
    layout->constraints = NULL;
    return true;
  }
  layout->events = TB_NEW(tb_event_list, layout->batch_count);
  layout->next_joint_modes = calloc(p->world->now.joint_count + 1, sizeof *layout->next_joint_modes);
  layout->contact_forces = calloc(p->world->now.contacts.count + 1, sizeof *layout->contact_forces);
  return layout->events && layout->next_joint_modes && layout->contact_forces;
}

static void describe_batches(tb_layout *layout, bool planar) {
  for (tb_batch *batch = layout->batches; batch && batch < layout->batches + layout->batch_count; batch++) {
    batch->traits |= (planar ? TB_PLANAR : 0) | (batch->loading == TB_VELOCITY_LOADS ? TB_USES_VELOCITY : 0);
    layout->general_loads |= batch->loading >= TB_VARYING_LOADS;
    double cost = (double)(tb_blocks_for(batch->count) * TB_BLOCK + 40 * batch->joint_count);
    for (size_t k = 0; k < batch->contact_count; k++)
      cost += 40 * (double)layout->contacts[batch->first_contact + k].pair->points;
    for (size_t k = 0; k < batch->set_count; k++) {
      const double terms = (double)batch->sets[k].terms.count;
      cost += terms * (batch->sets[k].law->flags & TB_COUPLES_ALL ? terms : 4);
    }
    layout->cost += cost;
    layout->largest_cost = fmax(layout->largest_cost, cost);
  }
}

/* Kernels need not write their padding, so both copies of the state start with bodies at rest there. */
static void pad(const tb_layout *layout, tb_blocks state, uint32_t attitude) {
  for (size_t k = 0; k < layout->batch_count; k++)
    for (size_t slot = layout->batches[k].first + layout->batches[k].count; slot % TB_BLOCK; slot++)
      tb_put_at_rest(state, slot, attitude);
}

static void move_in(tb_packing *p, tb_blocks state) {
  tb_contents *now = &p->world->now;
  for (size_t k = 0; k < now->count; k++) {
    const double *from = tb_at(now->state, now->bodies[k].slot);
    double *to = tb_at(state, now->bodies[k].slot = p->slots[k]);
    for (size_t row = 0; row < state.stride; row++) tb_put(to, row, tb_get(from, row));
  }
  free(now->state.rows);
  now->state = state;
  now->slots = now->slot_room = p->slot_count;
  pad(&p->layout, state, now->attitude);
  pad(&p->layout, (tb_blocks){p->layout.next, state.stride}, now->attitude);
}

int tb_pack(tb_world *world) {
  if (world->packed) return TB_OK;
  tb_free_layout(&world->layout);
  const bool thinned = world->now.joint_count && world->now.removed + world->now.removed_joints;
  if (thinned) tb_compact_joints(&world->now);
  if (world->now.regrouped) compact(world);
  for (size_t k = 0; thinned && k < world->now.joint_count; k++) tb_list_joint(&world->now, k);
  tb_compact_contacts(world);
  world->reactions_of = NULL;
  world->repeatable = false;
  tb_packing p = {.world = world};
  bool made = tb_list_terms(&p) && tb_place_islands(&p) && allocate(&p);
  if (made) describe_bodies(&p);
  made = made && tb_lay_out_terms(&p) && lay_out_joints(&p) && tb_lay_out_contacts(&p) && make_room_for_events(&p);
  free(p.terms);
  free(p.term_data);
  free(p.roots);
  free(p.islands);

  const size_t stride = world->now.state.stride;
  tb_row *rows = made ? tb_new_rows(p.slot_count / TB_BLOCK * stride) : NULL;
  if (rows) {
    describe_batches(&p.layout, world->planar);
    move_in(&p, (tb_blocks){rows, stride});
    world->layout = p.layout;
    world->packed = true;
  } else {
    tb_free_layout(&p.layout);
  }
  free(p.slots);
  return world->packed ? TB_OK : TB_NO_MEMORY;
}
