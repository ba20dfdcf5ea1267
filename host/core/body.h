/* One body: what is constant about it, and its axes. Users see their own, and kernels the principal ones. */
#ifndef CORE_BODY_H
#define CORE_BODY_H

#include <tumble/inertia.h>
#include <tumble/solver_abi.h>

typedef struct {
  uint64_t serial;
  uint32_t slot;
  uint32_t first_joint; /* 1 + the place of its newest joint; 0 if it has none */
  bool particle, pivoted, removed;
  bool visited; /* by a search that is under way */
  double mass;
  tb_vec diagonal, products; /* of the tensor about the centre, in the user's axes; products are yz, zx, xy */
  tb_vec center, pivot;      /* points on the body */
  tb_quat frame;             /* principal axes to the user's */
  tb_vec moments;            /* in principal axes, about the pivot if there is one */

  /* Of a link that lacks a mass or a moment. `moments` includes it; `mass` and the tensor don't. */
  tb_virtual_inertia virtual_inertia;
} tb_body_record;

static inline bool tb_lacks_inertia(const tb_body_record *body) {
  return body->virtual_inertia.mass > 0 || body->virtual_inertia.moment > 0;
}

/* The mass that methods divide by. */
static inline double tb_kernel_mass(const tb_body_record *body) { return body->mass + body->virtual_inertia.mass; }

tb_mat tb_inertia_of(const tb_body_record *body);

/* Chooses the principal axes, given the rest of the record. False if the body cannot turn about one of them. */
bool tb_find_principal_axes(tb_body_record *body, tb_mat inertia, bool planar);

TB_INLINE tb_vec tb_to_principal(const tb_body_record *body, tb_vec a) { return tb_unrotate(body->frame, a); }
TB_INLINE tb_vec tb_to_user(const tb_body_record *body, tb_vec a) { return tb_rotate(body->frame, a); }
TB_INLINE tb_quat tb_principal_orientation(const tb_body_record *body, tb_quat q) { return tb_product(q, body->frame); }
TB_INLINE tb_quat tb_user_orientation(const tb_body_record *body, tb_quat q) {
  return tb_product(q, tb_conjugate(body->frame));
}

/* From the point that it turns about to its centre of mass, in principal axes. */
TB_INLINE tb_vec tb_lever(const tb_body_record *body) {
  return body->pivoted ? tb_to_principal(body, tb_sub(body->center, body->pivot)) : (tb_vec){0};
}

/* The tensor that the equations of motion use, in the user's axes. */
tb_mat tb_turning_inertia(const tb_body_record *body, bool planar);

/* The attitude in the rows of a state, as a unit quaternion of the principal axes. */
tb_quat tb_get_attitude(const double *at, uint32_t attitude);
void tb_put_attitude(double *at, uint32_t attitude, tb_quat q);
void tb_put_at_rest(tb_blocks state, size_t slot, uint32_t attitude);

#endif
