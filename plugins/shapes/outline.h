/* Cuts a polygon in the xy plane into triangles, or finds two of its edges that meet, in one sweep along x.
 *
 * The edges that the sweep line crosses are kept in order, and the first two to meet must become neighbours in it
 * (Shamos and Hoey, FOCS 1976). Each gap between them that lies inside keeps the chain of corners behind the line that
 * still bound uncut area, and a new corner cuts off what it can see of that chain (de Berg and others, Computational
 * Geometry, chapter 3, where this takes two passes). The time grows as n log n. */
#ifndef TUMBLE_OUTLINE_H
#define TUMBLE_OUTLINE_H

#include <stdlib.h>
#include <tumble/shape.h>

enum { DOWN, UP };

typedef struct chain_link {
  uint32_t corner;
  struct chain_link *next[2];
} chain_link;

/* An edge under the sweep line: a node of a treap, and of a list in the same order. */
typedef struct active_edge {
  uint32_t edge, priority;
  struct active_edge *parent, *child[2], *next[2];
  bool floor;                  /* the gap above it is inside */
  chain_link *end[2], *newest; /* of that gap's chain */
} active_edge;

/* Edge i runs from corner i to the next. No corner may repeat the one before it. */
typedef struct {
  const tb_vec *corners;
  size_t count;
  uint32_t (*triangles)[3]; /* room for count - 2, which come out anticlockwise */
  size_t meeting[2];        /* the two edges, after TB_FAILED */

  size_t cut;
  active_edge head, *nodes, **node_of; /* the head lies below all edges, and the treap is its upper child */
  chain_link *links;
} sweep;

/* Twice the signed area of a triangle: positive if it runs anticlockwise. */
static inline double orientation(tb_vec a, tb_vec b, tb_vec c) { return tb_cross(tb_sub(b, a), tb_sub(c, a)).z; }
static inline bool precedes(tb_vec a, tb_vec b) { return a.x != b.x ? a.x < b.x : a.y < b.y; }
static inline tb_vec corner_at(const sweep *s, size_t i) { return s->corners[i < s->count ? i : 0]; }

/* ---- Edges that meet ---- */

static inline bool on_one_side(tb_vec a, tb_vec b, tb_vec c, tb_vec d) {
  const double s = orientation(a, b, c), t = orientation(a, b, d);
  return (s > 0 && t > 0) || (s < 0 && t < 0);
}

static inline int meeting(sweep *s, size_t e, size_t f) {
  s->meeting[0] = e < f ? e : f;
  s->meeting[1] = e < f ? f : e;
  return TB_FAILED;
}

static inline int check_neighbours(sweep *s, const active_edge *low) {
  if (low == &s->head || !low->next[UP]) return TB_OK;
  const size_t e = low->edge, f = low->next[UP]->edge;
  const size_t apart = e < f ? f - e : e - f;
  if (apart == 1 || apart == s->count - 1) return TB_OK;
  const tb_vec a = corner_at(s, e), b = corner_at(s, e + 1), c = corner_at(s, f), d = corner_at(s, f + 1);
  if (fmax(a.y, b.y) < fmin(c.y, d.y) || fmax(c.y, d.y) < fmin(a.y, b.y)) return TB_OK;
  return on_one_side(a, b, c, d) || on_one_side(c, d, a, b) ? TB_OK : meeting(s, e, f);
}

/* ---- The order of the edges ---- */

/* An edge behind the line has its node, which the analyser cannot see.
 * NOLINTBEGIN(clang-analyzer-core.NullDereference) */

static inline void rotate_up(active_edge *node) {
  active_edge *parent = node->parent, *above = parent->parent;
  const int side = parent->child[UP] == node;
  parent->child[side] = node->child[!side];
  if (parent->child[side]) parent->child[side]->parent = parent;
  above->child[above->child[UP] == parent] = node;
  node->child[!side] = parent;
  node->parent = above;
  parent->parent = node;
}

static inline active_edge *edge_below(sweep *s, tb_vec p) {
  active_edge *below = &s->head;
  for (active_edge *node = s->head.child[UP]; node;) {
    const tb_vec a = corner_at(s, node->edge), b = corner_at(s, node->edge + 1);
    const bool over = (orientation(a, b, p) > 0) == precedes(a, b);
    if (over) below = node;
    node = node->child[over];
  }
  return below;
}

static inline active_edge *insert_above(sweep *s, active_edge *below, uint32_t edge) {
  active_edge *node = s->node_of[edge] = &s->nodes[edge], *above = below->next[UP];
  const uint64_t hash = (edge + 1) * 0x9E3779B97F4A7C15u;
  *node = (active_edge){edge, (hash ^ hash >> 32) * 0x9E3779B97F4A7C15u >> 32, below->child[UP] ? above : below,
                        .next = {below, above}, .floor = !below->floor};
  node->parent->child[node->parent == below] = below->next[UP] = node;
  if (above) above->next[DOWN] = node;
  while (node->parent != &s->head && node->priority > node->parent->priority) rotate_up(node);
  return node;
}

static inline void take_out(active_edge *node) {
  for (active_edge **child = node->child; child[DOWN] || child[UP];)
    rotate_up(child[!child[DOWN] || (child[UP] && child[UP]->priority > child[DOWN]->priority)]);
  node->parent->child[node->parent->child[UP] == node] = NULL;
  node->next[DOWN]->next[UP] = node->next[UP];
  if (node->next[UP]) node->next[UP]->next[DOWN] = node->next[DOWN];
}

/* ---- Chains ---- */

static inline chain_link *new_link(sweep *s, uint32_t corner) {
  s->links->corner = corner;
  return s->links++;
}

/* Adds a corner at one end of a gap's chain, and cuts off the triangles that it sees; the last cuts off all. */
static inline void extend(sweep *s, active_edge *gap, int side, uint32_t corner, bool last) {
  chain_link *near = gap->end[side], *added = new_link(s, corner);
  for (chain_link *far; (far = near->next[!side]); near = far) {
    const uint32_t b = (side == UP ? near : far)->corner, c = (side == UP ? far : near)->corner;
    if (!last && orientation(s->corners[corner], s->corners[b], s->corners[c]) <= 0) break;
    memcpy(s->triangles[s->cut++], (uint32_t[]){corner, b, c}, sizeof *s->triangles);
  }
  near->next[side] = gap->end[side] = gap->newest = added;
  added->next[!side] = near;
}

/* Both edges lie ahead: the corner begins a gap, or splits one at its newest corner. */
static inline int open_edges(sweep *s, uint32_t v, uint32_t arriving) {
  const tb_vec p = s->corners[v];
  const bool leaving_lower = orientation(p, corner_at(s, v + 1), s->corners[arriving]) > 0;
  active_edge *below = edge_below(s, p), *low = insert_above(s, below, leaving_lower ? v : arriving);
  active_edge *high = insert_above(s, low, leaving_lower ? arriving : v);
  if (low->floor) {
    low->end[DOWN] = low->end[UP] = low->newest = new_link(s, v);
  } else {
    chain_link *split = below->newest, *copy = high->end[DOWN] = new_link(s, split->corner);
    high->end[UP] = split->next[UP] ? below->end[UP] : copy;
    copy->next[UP] = split->next[UP];
    if (copy->next[UP]) copy->next[UP]->next[DOWN] = copy;
    split->next[UP] = NULL;
    below->end[UP] = split;
    extend(s, below, UP, v, false);
    extend(s, high, DOWN, v, false);
  }
  TB_TRY(check_neighbours(s, below));
  return check_neighbours(s, high);
}

/* Both lie behind: it ends a gap, or joins two. */
static inline int close_edges(sweep *s, uint32_t v, active_edge *one, active_edge *other) {
  active_edge *low = one->next[UP] == other ? one : other, *high = low == one ? other : one, *below = low->next[DOWN];
  if (low->next[UP] != high) return meeting(s, v, (one->next[UP] ? one : other)->next[UP]->edge);
  if (low->floor) {
    extend(s, low, UP, v, true);
  } else {
    extend(s, below, UP, v, false);
    extend(s, high, DOWN, v, false);
    chain_link *rest = high->end[DOWN]->next[UP];
    below->newest->next[UP] = rest;
    rest->next[DOWN] = below->newest;
    below->end[UP] = high->end[UP];
  }
  take_out(low);
  take_out(high);
  return check_neighbours(s, below);
}

static inline int pass_corner(sweep *s, uint32_t v) {
  const uint32_t arriving = (v ? v : s->count) - 1;
  const tb_vec p = s->corners[v], before = s->corners[arriving], after = corner_at(s, v + 1);
  const bool arrived = precedes(before, p), left = precedes(after, p);
  if (arrived == left && orientation(before, p, after) == 0 && s->count > 3)
    return meeting(s, arriving, v); /* folds back */
  if (arrived == left)
    return arrived ? close_edges(s, v, s->node_of[arriving], s->node_of[v]) : open_edges(s, v, arriving);
  active_edge *node = s->node_of[v] = s->node_of[arriving] = s->node_of[arrived ? arriving : v];
  node->edge = arrived ? v : arriving;
  extend(s, node->floor ? node : node->next[DOWN], node->floor ? DOWN : UP, v, false);
  TB_TRY(check_neighbours(s, node->next[DOWN]));
  return check_neighbours(s, node);
}

/* NOLINTEND(clang-analyzer-core.NullDereference) */

static inline int by_place(const void *a, const void *b) {
  const tb_vec *p = *(const tb_vec *const *)a, *q = *(const tb_vec *const *)b;
  return precedes(*q, *p) - precedes(*p, *q);
}

static inline int triangulate(sweep *s) {
  const size_t n = s->count;
  const tb_vec **order = calloc(n, sizeof(const tb_vec *));
  chain_link *links = s->links = calloc(3 * n, sizeof *links);
  s->nodes = calloc(n, sizeof *s->nodes);
  s->node_of = calloc(n, sizeof(active_edge *));
  int status = order && links && s->nodes && s->node_of ? TB_OK : TB_NO_MEMORY;
  if (order) {
    for (size_t i = 0; i < n; i++) order[i] = s->corners + i;
    qsort(order, n, sizeof(const tb_vec *), by_place);
  }
  for (size_t i = 1; i < n && status == TB_OK; i++)
    if (!precedes(*order[i - 1], *order[i])) status = meeting(s, order[i - 1] - s->corners, order[i] - s->corners);
  for (size_t i = 0; i < n && status == TB_OK; i++) status = pass_corner(s, order[i] - s->corners);
  free(order);
  free(links);
  free(s->nodes);
  free(s->node_of);
  return status;
}

#endif
