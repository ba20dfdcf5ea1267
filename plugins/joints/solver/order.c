/* A minimum-degree order. A front costs the square of its number of frontal bodies, so the next constraint is always
 * one that leaves few: in a tree one at most, and in a loop two. Of equals the one that has waited longest goes first,
 * which works inward from all leaves at once, and lets the processor overlap their fronts. */
#include "order.h"

#include <tumble/disjoint_sets.h>

/* Only bodies with this few constraints left have their degrees updated after each front, which keeps a hub linear. */
enum { FEW_CONSTRAINTS = 8 };

/* In place of a constraint's degree. */
#define ELIMINATED NONE
#define NOT_QUEUED (NONE - 1)

typedef struct {
  uint32_t left;          /* constraints still to come */
  uint32_t first, listed; /* its constraints in `incident`, among them some that are eliminated */
  uint32_t last_front;    /* of a cluster's root: its latest, or NONE */
  uint32_t place;         /* among the frontal bodies of that front */
} node;

typedef struct {
  uint64_t key; /* the degree, and then the time of entry */
  uint32_t constraint;
} entry;

typedef struct {
  elimination *out;
  const constraint_graph *graph;
  node *nodes;
  uint32_t *clusters; /* of the nodes, as a union-find forest */
  uint32_t *incident;
  uint32_t *degrees; /* for each constraint, that of its latest entry in the heap */
  entry *heap;
  size_t entries, room;
  uint32_t clock;
} ordering;

/* Makes room for `needed` elements in the array that `array` points to. */
static bool reserve(void *array, size_t *room, size_t needed, size_t size) {
  if (needed <= *room) return true;
  void *larger = needed < UNCOUPLED / TB_BLOCK ? realloc(*(void **)array, 2 * needed * size) : NULL;
  if (!larger) return false;
  *(void **)array = larger;
  *room = 2 * needed;
  return true;
}

/* ---- Clusters ---- */

static node *node_of(const ordering *o, uint32_t body) { return &o->nodes[o->graph->places[body]]; }

static uint32_t cluster_of(const ordering *o, uint32_t body) {
  return tb_find_set(o->clusters, o->graph->places[body]);
}

/* NULL while the body is untouched. */
static const front *last_front(const ordering *o, uint32_t body) {
  const uint32_t last = o->nodes[cluster_of(o, body)].last_front;
  return last == NONE ? NULL : &o->out->fronts[last];
}

static bool shares_earlier_cluster(const ordering *o, const constraint *c, size_t end) {
  for (size_t e = 0; e < end; e++)
    if (cluster_of(o, c->body[e]) == cluster_of(o, c->body[end])) return true;
  return false;
}

/* How many frontal bodies there would be if it were eliminated next. */
static uint32_t degree_of(const ordering *o, const constraint *c) {
  uint32_t count = 0;
  for (size_t e = 0; e < c->ends; e++) {
    const front *before = last_front(o, c->body[e]);
    if (!shares_earlier_cluster(o, c, e)) count += before ? before->frontal_count : 1;
    if (node_of(o, c->body[e])->left == 1) count--;
  }
  return count;
}

/* A body's virtual inertia is cancelled only after all its other constraints. The bodies eliminated so far then have a
 * positive definite mass matrix whenever the whole mechanism has, so no pivot is zero. */
static bool is_ready(const ordering *o, const constraint *c) {
  return c->type != VIRTUAL_INERTIA || node_of(o, c->body[0])->left == 1;
}

/* ---- The queue, a binary heap ---- */

static bool enqueue(ordering *o, uint32_t number, uint32_t degree) {
  if (!reserve(&o->heap, &o->room, o->entries + 1, sizeof *o->heap)) return false;
  const entry added = {(uint64_t)degree << 32 | o->clock++, number};
  size_t k = o->entries++;
  for (; k > 0 && o->heap[(k - 1) / 2].key > added.key; k = (k - 1) / 2) o->heap[k] = o->heap[(k - 1) / 2];
  o->heap[k] = added;
  o->degrees[number] = degree;
  return true;
}

static entry dequeue(ordering *o) {
  const entry least = o->heap[0], last = o->heap[--o->entries];
  size_t k = 0;
  for (size_t child = 1; child < o->entries; child = 2 * k + 1) {
    if (child + 1 < o->entries && o->heap[child + 1].key < o->heap[child].key) child++;
    if (o->heap[child].key >= last.key) break;
    o->heap[k] = o->heap[child];
    k = child;
  }
  o->heap[k] = last;
  return least;
}

/* Queues a constraint again if its degree has fallen. */
static bool update_degree(ordering *o, uint32_t number) {
  const constraint *c = &o->graph->constraints[number];
  if (!is_ready(o, c)) return true;
  const uint32_t degree = degree_of(o, c);
  return degree >= o->degrees[number] || enqueue(o, number, degree);
}

static bool update_degrees_at(ordering *o, node *body) {
  if (body->left > FEW_CONSTRAINTS) return true;
  uint32_t *incident = o->incident + body->first;
  for (uint32_t k = 0; k < body->listed;) {
    if (o->degrees[incident[k]] == ELIMINATED)
      incident[k] = incident[--body->listed];
    else if (!update_degree(o, incident[k++]))
      return false;
  }
  return true;
}

/* ---- One front ---- */

/* W(n, m) before the front that is being made. */
static coupling coupling_of(const ordering *o, uint32_t n, uint32_t m) {
  if (n == m || cluster_of(o, n) != cluster_of(o, m)) return (coupling){UNCOUPLED};
  const size_t older = node_of(o, n < m ? n : m)->place, younger = node_of(o, n < m ? m : n)->place;
  return (coupling){o->out->couplings[last_front(o, n)->first_coupling + younger * (younger - 1) / 2 + older], n > m};
}

static frontal_body coupled_to_ends(const ordering *o, const constraint *c, uint32_t body) {
  frontal_body coupled = {body};
  for (size_t e = 0; e < MOST_ENDS; e++)
    coupled.with[e] = e < c->ends ? coupling_of(o, c->body[e], body) : (coupling){UNCOUPLED};
  return coupled;
}

/* A wide front takes a whole block. */
static uint32_t new_slot(const ordering *o, size_t *slots) {
  const size_t slot = o->graph->wide ? blocks_for(*slots) * TB_BLOCK : *slots;
  *slots = slot + (o->graph->wide ? TB_BLOCK : 1);
  return (uint32_t)slot;
}

static int by_body(const void *left, const void *right) {
  const frontal_body *a = left, *b = right;
  return (a->body > b->body) - (a->body < b->body);
}

/* Lists the frontal bodies of the ends' clusters that have constraints left. */
static void list_frontal(ordering *o, front *f, const constraint *c) {
  frontal_body *list = o->out->frontal + f->first_frontal;
  for (size_t e = 0; e < c->ends; e++) {
    const front *before = last_front(o, c->body[e]);
    if (!before) f->untouched |= 1 << e;
    if (shares_earlier_cluster(o, c, e)) continue;
    for (uint32_t k = 0; k < (before ? before->frontal_count : 1); k++) {
      const uint32_t body = before ? o->out->frontal[before->first_frontal + k].body : c->body[e];
      if (node_of(o, body)->left) list[f->frontal_count++] = coupled_to_ends(o, c, body);
    }
  }
  qsort(list, f->frontal_count, sizeof *list, by_body);
  o->out->frontal_count += f->frontal_count;
  if (c->type != GEAR) return;
  for (size_t e = 0; e < c->ends; e++) o->out->frontal[o->out->frontal_count++] = coupled_to_ends(o, c, c->body[e]);
}

/* Gives a slot to each gain, and to each block of W that fills in. */
static bool allocate_blocks(ordering *o, const front *f) {
  elimination *out = o->out;
  frontal_body *list = out->frontal + f->first_frontal;
  const size_t pairs = (size_t)f->frontal_count * (f->frontal_count - 1) / 2;
  if (!reserve(&out->couplings, &out->coupling_room, out->coupling_count + pairs, sizeof *out->couplings)) return false;
  for (uint32_t n = 0; n < f->frontal_count; n++) {
    list[n].gain = new_slot(o, &out->gain_slots);
    for (uint32_t m = 0; m < n; m++) {
      const uint32_t known = coupling_of(o, list[m].body, list[n].body).slot;
      out->couplings[out->coupling_count++] = known == UNCOUPLED ? new_slot(o, &out->coupling_slots) : known;
    }
  }
  return true;
}

/* Which of the special cases of the numerical factorization it is. */
static void classify(front *f, const constraint *c, const frontal_body *list) {
  f->parent = f->frontal_count == 1 && list->body == f->body[1];
  const bool only_parent = f->frontal_count == 0 || (f->frontal_count == 1 && list->body == f->body[f->parent]);
  f->simple = c->type != GEAR && f->cross.slot == UNCOUPLED && only_parent;
  const bool hinge = f->shape == HINGE_LIKE || (f->shape == WELD_LIKE && c->has_rotor);
  f->chained = f->simple && hinge && !f->planar && f->untouched >> f->parent & 1;
}

static bool eliminate(ordering *o, uint32_t number) {
  elimination *out = o->out;
  const constraint *c = &o->graph->constraints[number];
  const size_t needed = out->frontal_count + o->degrees[number] + MOST_ENDS;
  if (!reserve(&out->frontal, &out->frontal_room, needed, sizeof *out->frontal)) return false;
  front *f = &out->fronts[out->front_count];
  *f = (front){.slot = c->slot,
               .body = {c->body[0], c->ends > 1 ? c->body[1] : out->ground},
               .ends = c->ends,
               .shape = c->shape,
               .planar = c->planar,
               .linear = c->linear,
               .has_value = c->has_value,
               .wide = o->graph->wide,
               .cross = c->ends > 1 ? coupling_of(o, c->body[0], c->body[1]) : (coupling){UNCOUPLED},
               .first_frontal = (uint32_t)out->frontal_count,
               .first_coupling = (uint32_t)out->coupling_count};
  o->degrees[number] = ELIMINATED;
  for (size_t e = 0; e < c->ends; e++) node_of(o, c->body[e])->left--;
  list_frontal(o, f, c);
  if (!allocate_blocks(o, f)) return false;
  const frontal_body *list = out->frontal + f->first_frontal;
  classify(f, c, list);

  for (size_t e = 1; e < c->ends; e++)
    tb_unite_sets(o->clusters, o->graph->places[c->body[0]], o->graph->places[c->body[e]]);
  o->nodes[cluster_of(o, c->body[0])].last_front = (uint32_t)out->front_count++;
  for (uint32_t n = 0; n < f->frontal_count; n++) node_of(o, list[n].body)->place = n;
  for (uint32_t n = 0; n < f->frontal_count; n++)
    if (!update_degrees_at(o, node_of(o, list[n].body))) return false;
  return true;
}

/* ---- All of them ---- */

static void list_incidence(ordering *o) {
  const constraint *constraints = o->graph->constraints;
  for (size_t k = 0; k < o->graph->constraint_count; k++)
    for (size_t e = 0; e < constraints[k].ends; e++) node_of(o, constraints[k].body[e])->left++;
  uint32_t first = 0;
  for (uint32_t k = 0; k < o->graph->body_count; k++) {
    o->nodes[k].first = first;
    o->nodes[k].last_front = NONE;
    o->clusters[k] = k;
    first += o->nodes[k].left;
  }
  for (uint32_t k = 0; k < o->graph->constraint_count; k++) {
    o->degrees[k] = NOT_QUEUED;
    for (size_t e = 0; e < constraints[k].ends; e++) {
      node *body = node_of(o, constraints[k].body[e]);
      o->incident[body->first + body->listed++] = k;
    }
  }
}

/* A degree that has risen is noticed only when its entry comes up. */
static bool eliminate_all(ordering *o) {
  list_incidence(o);
  for (uint32_t k = 0; k < o->graph->constraint_count; k++)
    if (!update_degree(o, k)) return false;
  while (o->entries) {
    const entry next = dequeue(o);
    const uint32_t queued = o->degrees[next.constraint];
    if (next.key >> 32 != queued) continue;
    const uint32_t degree = degree_of(o, &o->graph->constraints[next.constraint]);
    const bool done = degree > queued ? enqueue(o, next.constraint, degree) : eliminate(o, next.constraint);
    if (!done) return false;
  }
  return true;
}

bool order_constraints(elimination *out, const constraint_graph *graph) {
  ordering o = {.out = out,
                .graph = graph,
                .nodes = NEW(node, graph->body_count),
                .clusters = NEW(uint32_t, graph->body_count),
                .incident = NEW(uint32_t, MOST_ENDS * graph->constraint_count),
                .degrees = NEW(uint32_t, graph->constraint_count)};
  const bool done = o.nodes && o.clusters && o.incident && o.degrees && eliminate_all(&o);
  free(o.nodes);
  free(o.clusters);
  free(o.incident);
  free(o.degrees);
  free(o.heap);
  return done;
}
