/* Finds a job's mechanisms and their constraints, puts identical mechanisms side by side in the lanes of a block, and
 * lays the joints out by kind. */
#include "plan.h"

#include <tumble/disjoint_sets.h>
#include <tumble/vector.h>

void discard_plan(void *made) {
  plan *p = made;
  if (!p) return;
  void *const arrays[] = {p->joints,       p->slots,         p->lockable,       p->mechanisms, p->constraints,
                          p->bodies,       p->sets,          p->data.rows,      p->ends,       p->aligned,
                          p->order.fronts, p->order.frontal, p->order.couplings};
  for (size_t k = 0; k < TB_LENGTH(arrays); k++) free(arrays[k]);
  free(p);
}

/* ---- Constraints ---- */

/* Adds those of a joint's bodies that the constraint doesn't have yet. */
static void add_ends(constraint *c, const tb_constraint *joint) {
  for (size_t e = 0; e < 2; e++) {
    bool known = joint->body[e] == TB_THE_WORLD;
    for (size_t k = 0; k < c->ends; k++) known |= c->body[k] == joint->body[e];
    if (!known) c->body[c->ends++] = joint->body[e];
  }
}

static row_shape shape_of(const tb_joint *kind, bool has_rotor) {
  const bool pinned = kind->flags & TB_PINNED;
  if (has_rotor) return pinned && kind->turning == 2 ? WELD_LIKE : ANY_SHAPE;
  if (pinned) return BALL_LIKE + kind->turning;
  if (kind->general == 2 && kind->turning == 3) return SLIDER_LIKE;
  return kind->general == 1 && kind->turning == 0 ? ROD_LIKE : ANY_SHAPE;
}

static constraint joint_constraint(const tb_constraint *joints, uint32_t j, uint32_t traits) {
  const tb_joint *kind = joints[j].kind;
  const bool has_rotor = joints[j].armature > 0 && tb_equation_count(kind) < TB_MOST_EQUATIONS;
  const bool pin = kind->flags & TB_PINNED && (kind->turning == 0 || (kind->turning == 2 && kind->flags & TB_WINDS));
  constraint c = {.joint = j,
                  .type = JOINT,
                  .shape = shape_of(kind, has_rotor),
                  .equations = (uint8_t)joints[j].equations,
                  .linear = (uint8_t)tb_linear_count(kind),
                  .rotor_row = (uint8_t)tb_equation_count(kind),
                  .has_value = has_value(kind),
                  .gives_value_bias = kind->flags & TB_GIVES_VALUE_BIAS,
                  .has_rotor = has_rotor,
                  .planar = traits & TB_PLANAR && pin && !has_rotor,
                  .needs_value_row = has_rotor};
  add_ends(&c, &joints[j]);
  return c;
}

/* Lists the joints, and then the gears and virtual inertias that come with them. `cancelled` has a false for each
 * body. Returns how many constraints there are. */
static size_t list_constraints(const plan *p, uint32_t traits, constraint *list, bool *cancelled) {
  size_t count = p->joint_count;
  for (uint32_t j = 0; j < p->joint_count; j++) list[j] = joint_constraint(p->joints, j, traits);
  for (uint32_t j = 0; j < p->joint_count; j++) {
    const tb_constraint *joint = &p->joints[j];
    if (joint->leader) {
      constraint *gear = &list[count++];
      *gear = (constraint){.joint = j, .type = GEAR, .shape = GEAR_LIKE, .equations = 1};
      add_ends(gear, joint);
      add_ends(gear, &p->joints[joint->leader - 1]);
      list[j].needs_value_row = list[joint->leader - 1].needs_value_row = true;
    }
    for (size_t e = 0; e < list[j].ends; e++) {
      const tb_virtual_inertia surplus = joint->virtual_inertia[e];
      if (cancelled[joint->body[e]] || (surplus.mass == 0 && surplus.moment == 0)) continue;
      cancelled[joint->body[e]] = true;
      list[count++] =
          (constraint){.joint = j, .body = {joint->body[e]}, .ends = 1, .type = VIRTUAL_INERTIA, .shape = ANY_SHAPE};
    }
  }
  return count;
}

/* ---- Mechanisms ---- */

/* Leaves in `homes` each body's mechanism, or NONE. Mechanisms are numbered by their oldest bodies. */
static bool number_mechanisms(plan *p, const constraint *list, size_t bodies, uint32_t *homes) {
  uint32_t *parents = NEW(uint32_t, bodies);
  if (!parents) return false;
  for (uint32_t k = 0; k < bodies; k++) {
    parents[k] = k;
    homes[k] = NONE;
  }
  for (const constraint *c = list; c < list + p->constraint_count; c++) {
    for (size_t e = 0; e < c->ends; e++) {
      tb_unite_sets(parents, c->body[0], c->body[e]);
      homes[c->body[e]] = 0;
    }
  }
  for (uint32_t k = 0; k < bodies; k++) {
    if (homes[k] == NONE) continue;
    homes[k] = parents[k] == k ? (uint32_t)p->mechanism_count++ : homes[tb_find_set(parents, k)];
  }
  free(parents);
  return true;
}

/* Sorts constraints and bodies by mechanism, and turns each body's mechanism, in `places`, into its place there. */
static bool list_mechanisms(plan *p, const constraint *list, size_t bodies, uint32_t *places) {
  p->mechanisms = NEW(mechanism, p->mechanism_count);
  p->constraints = NEW(constraint, p->constraint_count);
  p->bodies = NEW(uint32_t, bodies);
  if (!p->mechanisms || !p->constraints || !p->bodies) return false;
  for (size_t k = 0; k < p->constraint_count; k++) p->mechanisms[places[list[k].body[0]]].constraints++;
  for (size_t k = 0; k < bodies; k++)
    if (places[k] != NONE) p->mechanisms[places[k]].bodies++;

  mechanism next = {0};
  for (mechanism *m = p->mechanisms; m < p->mechanisms + p->mechanism_count; m++) {
    const mechanism counted = *m;
    *m = next;
    next.first_constraint += counted.constraints;
    next.first_body += counted.bodies;
  }
  for (const constraint *c = list; c < list + p->constraint_count; c++) {
    mechanism *m = &p->mechanisms[places[c->body[0]]];
    p->constraints[m->first_constraint + m->constraints++] = *c;
    m->joints += c->type == JOINT;
    m->extended |= c->type != JOINT || c->has_rotor;
  }
  for (uint32_t k = 0; k < bodies; k++) {
    if (places[k] == NONE) continue;
    mechanism *m = &p->mechanisms[places[k]];
    places[k] = m->bodies++;
    p->bodies[m->first_body + places[k]] = k;
  }
  return true;
}

/* A pivot holds its body to the world, as a joint would. Gears make no loops: each fixes a value of its own.
 * `parents` has room for the mechanism's bodies and the world. */
static void describe(const plan *p, mechanism *m, tb_blocks mounts, uint32_t traits, const uint32_t *places,
                     uint32_t *parents) {
  const uint32_t world = m->bodies;
  bool particles = false;
  for (uint32_t k = 0; k <= world; k++) parents[k] = k;
  for (uint32_t k = 0; k < m->bodies; k++) {
    const double *mount = tb_at(mounts, p->bodies[m->first_body + k]);
    if (tb_get(mount, TB_SLIDES) == 0) tb_unite_sets(parents, k, world);
    particles |= tb_get(mount, TB_TURNS) == 0;
  }
  for (size_t j = 0; j < m->joints; j++) {
    const constraint *c = &p->constraints[m->first_constraint + j];
    const tb_constraint *joint = &p->joints[c->joint];
    m->looped |= !tb_unite_sets(parents, places[c->body[0]], c->ends == 2 ? places[c->body[1]] : world);
    m->length = fmax(m->length, joint->separation);
    for (size_t e = 0; e < c->ends; e++)
      m->length = fmax(m->length, tb_norm(tb_vec_of(joint->data + e * TB_FRAME_ROWS)));
  }
  if (!(m->length > 1e-100)) m->length = 1;
  m->full_rank = !m->looped && !particles && !(traits & TB_PLANAR);
}

static const tb_joint *kind_of(const plan *p, const constraint *c) {
  return c->type == JOINT ? p->joints[c->joint].kind : NULL;
}

/* Whether `other` is the same constraint as `first`, that many lanes further along the same blocks of bodies. */
static bool is_in_lane(const plan *p, const constraint *first, const constraint *other, uint32_t lane) {
  if (other->type != first->type || kind_of(p, other) != kind_of(p, first)) return false;
  if (other->ends != first->ends || other->has_rotor != first->has_rotor) return false;
  for (size_t e = 0; e < first->ends; e++)
    if (first->body[e] % TB_BLOCK || other->body[e] != first->body[e] + lane) return false;
  return true;
}

static bool is_wide(const plan *p, const mechanism *m) {
  if (m + TB_BLOCK > p->mechanisms + p->mechanism_count) return false;
  for (uint32_t lane = 1; lane < TB_BLOCK; lane++) {
    if (m[lane].constraints != m->constraints) return false;
    for (size_t k = 0; k < m->constraints; k++) {
      const constraint *other = &p->constraints[m[lane].first_constraint + k];
      if (!is_in_lane(p, &p->constraints[m->first_constraint + k], other, lane)) return false;
    }
  }
  return true;
}

static void find_lockable(const plan *p, const mechanism *m) {
  const constraint *first = p->constraints + m->first_constraint;
  bool is_tree = !m->looped;
  for (const constraint *c = first; c < first + m->constraints; c++) is_tree &= c->type != GEAR;
  for (const constraint *c = first; c < first + m->joints; c++) p->lockable[c->joint] = is_tree && c->has_rotor;
}

/* ---- Slots ---- */

static kind_set *set_for(plan *p, const constraint *c) {
  for (kind_set *set = p->sets; set < p->sets + p->set_count; set++)
    if (set->kind == kind_of(p, c)) return set;
  p->sets[p->set_count].kind = kind_of(p, c);
  return &p->sets[p->set_count++];
}

/* Gives slots to the constraints of the wide mechanisms, or to those of the others. */
static void assign_slots(plan *p, bool wide) {
  for (const mechanism *m = p->mechanisms; m < p->mechanisms + p->mechanism_count; m += m->wide ? TB_BLOCK : 1) {
    if (m->wide != wide) continue;
    for (size_t k = 0; k < m->constraints; k++) {
      kind_set *set = set_for(p, &p->constraints[m->first_constraint + k]);
      if (wide) p->aligned[(set->first + set->count) / TB_BLOCK] = true;
      for (size_t lane = 0; lane < (wide ? TB_BLOCK : 1); lane++)
        p->constraints[m[lane].first_constraint + k].slot = (uint32_t)(set->first + set->count++);
    }
  }
}

static void fill_slot(plan *p, const constraint *c) {
  p->slots[c->joint] = c->slot;
  for (size_t row = 0; row < TB_JOINT_DATA_ROWS; row++)
    tb_put(tb_at(p->data, c->slot), row, p->joints[c->joint].data[row]);
  for (size_t e = 0; e < c->ends; e++)
    p->ends[(c->slot / TB_BLOCK * 2 + e) * TB_BLOCK + c->slot % TB_BLOCK] = c->body[e];
}

static bool lay_out_constraints(plan *p) {
  p->sets = NEW(kind_set, p->constraint_count);
  p->slots = NEW(uint32_t, p->joint_count);
  if (!p->sets || !p->slots) return false;
  for (size_t k = 0; k < p->constraint_count; k++) set_for(p, &p->constraints[k])->count++;
  for (kind_set *set = p->sets; set < p->sets + p->set_count; set++) {
    set->first = p->slot_count;
    p->slot_count += blocks_for(set->count) * TB_BLOCK;
    set->count = 0;
  }

  const size_t blocks = blocks_for(p->slot_count), bytes = (blocks * TB_JOINT_DATA_ROWS + 1) * sizeof(tb_row);
  p->data = (tb_blocks){aligned_alloc(alignof(tb_row), bytes), TB_JOINT_DATA_ROWS};
  p->ends = NEW(uint32_t, 2 * p->slot_count);
  p->aligned = NEW(uint8_t, blocks);
  if (!p->data.rows || !p->ends || !p->aligned) return false;
  memset(p->data.rows, 0, bytes);
  assign_slots(p, true); /* first, so that they fill whole blocks */
  assign_slots(p, false);
  for (size_t k = 0; k < 2 * p->slot_count; k++) p->ends[k] = p->order.ground + k % TB_BLOCK;
  for (size_t k = 0; k < p->constraint_count; k++)
    if (p->constraints[k].type == JOINT) fill_slot(p, &p->constraints[k]);
  return true;
}

/* ---- The plan ---- */

static bool find_mechanisms(plan *p, size_t bodies, tb_blocks mounts, uint32_t traits, uint32_t *places) {
  constraint *list = NEW(constraint, 2 * p->joint_count + bodies);
  bool *cancelled = NEW(bool, bodies);
  uint32_t *parents = NEW(uint32_t, bodies + 1);
  p->lockable = NEW(bool, p->joint_count);
  bool found = list && cancelled && parents && p->lockable;
  if (found) p->constraint_count = list_constraints(p, traits, list, cancelled);
  found = found && number_mechanisms(p, list, bodies, places) && list_mechanisms(p, list, bodies, places);
  for (size_t k = 0; found && k < p->mechanism_count; k++) {
    describe(p, &p->mechanisms[k], mounts, traits, places, parents);
    find_lockable(p, &p->mechanisms[k]);
    p->looped |= p->mechanisms[k].looped;
    p->extended |= p->mechanisms[k].extended;
  }
  free(list);
  free(cancelled);
  free(parents);
  return found;
}

static bool fill_plan(plan *p, size_t bodies, tb_blocks mounts, uint32_t traits, uint32_t *places) {
  if (!find_mechanisms(p, bodies, mounts, traits, places)) return false;
  mechanism *const end = p->mechanisms + p->mechanism_count;
  for (mechanism *m = p->mechanisms; m < end; m += m->wide ? TB_BLOCK : 1) m->wide = is_wide(p, m);
  p->order.fronts = NEW(front, p->constraint_count);
  if (!p->order.fronts || !lay_out_constraints(p)) return false;
  for (const mechanism *m = p->mechanisms; m < end; m += m->wide ? TB_BLOCK : 1) {
    const constraint_graph graph = {p->constraints + m->first_constraint, m->constraints, m->bodies, places, m->wide};
    if (!order_constraints(&p->order, &graph)) return false;
  }
  return true;
}

void *make_plan(const tb_constraint *joints, size_t count, size_t bodies, tb_blocks mounts, uint32_t traits) {
  plan *p = calloc(1, sizeof *p);
  if (!p) return NULL;
  p->joint_count = count;
  p->joints = NEW(tb_constraint, count);
  p->order.ground = (uint32_t)(blocks_for(bodies) * TB_BLOCK);
  if (p->joints) memcpy(p->joints, joints, count * sizeof *joints);
  uint32_t *places = NEW(uint32_t, bodies);
  const bool made = places && p->joints && fill_plan(p, bodies, mounts, traits, places);
  free(places);
  if (made) return p;
  discard_plan(p);
  return NULL;
}
