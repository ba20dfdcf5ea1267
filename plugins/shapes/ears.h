/* Cuts a polygon in the xy plane into triangles, an ear at a time. */
#ifndef TUMBLE_EARS_H
#define TUMBLE_EARS_H

#include <tumble/shape.h>

/* A corner in a ring that runs anticlockwise. */
typedef struct {
  tb_vec at;
  size_t before, after;
} ring_corner;

/* Twice the area of a triangle; positive if it runs anticlockwise. */
static inline double turn(tb_vec a, tb_vec b, tb_vec c) { return tb_cross(tb_sub(b, a), tb_sub(c, a)).z; }

static inline ring_corner ring_corner_of(tb_vec at, size_t i, size_t count) {
  return (ring_corner){at, (i + count - 1) % count, (i + 1) % count};
}

/* An ear is a convex corner whose triangle holds no other corner. */
static inline bool is_ear(const ring_corner *ring, size_t i) {
  const tb_vec a = ring[ring[i].before].at, b = ring[i].at, c = ring[ring[i].after].at;
  if (turn(a, b, c) <= 0) return false;
  for (size_t k = ring[ring[i].after].after; k != ring[i].before; k = ring[k].after)
    if (turn(c, a, ring[k].at) >= 0 && turn(a, b, ring[k].at) >= 0 && turn(b, c, ring[k].at) >= 0) return false;
  return true;
}

/* Takes an ear out of a ring of `left` corners, looking from corner i on, and returns it with its links intact.
 * A simple polygon always has one (Meisters, Amer. Math. Monthly 82, 1975). Where none is found any corner goes, since
 * the signed triangles add up to the polygon whichever are cut. */
static inline size_t cut_ear(ring_corner *ring, size_t left, size_t i) {
  for (size_t tried = 0; tried < left && !is_ear(ring, i); tried++) i = ring[i].after;
  ring[ring[i].before].after = ring[i].after;
  ring[ring[i].after].before = ring[i].before;
  return i;
}

#endif
