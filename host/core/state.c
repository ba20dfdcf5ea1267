#include "core/state.h"

/* A view with the principal axes for the user's, from the rows of a state. */
TB_INLINE tb_view principal_view(const tb_body_record *body, const double *at, uint32_t attitude) {
  tb_view view = {tb_get_vec(at, TB_POSITION), tb_get_vec(at, TB_VELOCITY), tb_get_vec(at, TB_RATES),
                  tb_get_attitude(at, attitude)};
  if (body->pivoted) {
    view.position = tb_add(view.position, tb_rotate(view.orientation, tb_lever(body)));
    view.velocity = tb_rotate(view.orientation, tb_cross(view.rates, tb_lever(body)));
  }
  return view;
}

/* Under a script's forces the world is one batch, so a slot of the state is a slot of the stage. */
tb_view tb_principal_view(const tb_world *world, const tb_body_record *body) {
  if (!world->stage) return principal_view(body, tb_state_of(world, body), world->now.attitude);
  const double *at = tb_at(world->stage->stage, body->slot);
  return (tb_view){tb_get_vec(at, TB_POSITION), tb_get_vec(at, TB_VELOCITY), tb_get_vec(at, TB_RATES),
                   tb_get_attitude(at, TB_HOLDS_QUATERNION)};
}

void tb_put_stage(const tb_body_record *body, const double *state, uint32_t attitude, double *stage) {
  const tb_view principal = principal_view(body, state, attitude);
  tb_put_vec(stage, TB_POSITION, principal.position);
  tb_put_vec(stage, TB_VELOCITY, principal.velocity);
  tb_put_vec(stage, TB_RATES, principal.rates);
  tb_put_quat(stage, TB_ATTITUDE, principal.orientation);
}

tb_view tb_view_of(const tb_world *world, const tb_body_record *body) {
  const tb_view principal = tb_principal_view(world, body);
  return (tb_view){principal.position, principal.velocity, tb_to_user(body, principal.rates),
                   tb_user_orientation(body, principal.orientation)};
}

tb_mat tb_raw_matrix(const tb_world *world, const tb_body_record *body) {
  if (world->stage || world->now.attitude != TB_HOLDS_MATRIX) return tb_matrix(tb_view_of(world, body).orientation);
  return tb_compose(tb_get_mat(tb_state_of(world, body), TB_ATTITUDE), tb_transpose(tb_matrix(body->frame)));
}

double tb_deformation(const tb_world *world, const tb_body_record *body) {
  const tb_mat r = tb_raw_matrix(world, body);
  const tb_mat strain = tb_madd_mat(tb_compose(tb_transpose(r), r), -1, tb_diagonal((tb_vec){1, 1, 1}));
  return tb_norm((tb_vec){tb_norm(strain.x), tb_norm(strain.y), tb_norm(strain.z)});
}

tb_vec tb_spin_momentum(const tb_world *world, const tb_body_record *body, tb_vec rates) {
  return world->planar ? (tb_vec){.z = body->diagonal.z * rates.z} : tb_apply(tb_inertia_of(body), rates);
}

double tb_kinetic_energy(const tb_world *world, const tb_body_record *body, const tb_view *view) {
  const tb_vec spin = tb_spin_momentum(world, body, view->rates);
  return (tb_dot(tb_scale(body->mass, view->velocity), view->velocity) + tb_dot(view->rates, spin)) / 2;
}

bool tb_apply_impulse(tb_world *world, const tb_body_record *body, tb_vec impulse, tb_vec arm) {
  double *at = tb_state_of(world, body);
  if (world->planar) impulse.z = 0;
  const tb_vec principal_impulse = tb_unrotate(tb_get_attitude(at, world->now.attitude), impulse);
  tb_vec angular = tb_cross(tb_add(tb_to_principal(body, arm), tb_lever(body)), principal_impulse);
  if (world->planar) angular.x = angular.y = 0;
  const tb_vec m = body->moments, change = {angular.x / m.x, angular.y / m.y, angular.z / m.z};
  const tb_vec v = tb_madd(tb_get_vec(at, TB_VELOCITY), body->pivoted ? 0 : 1 / body->mass, impulse);
  const tb_vec w = tb_add(tb_get_vec(at, TB_RATES), body->particle ? (tb_vec){0} : change);
  if (!isfinite(tb_norm1(v) + tb_norm1(w))) return false;
  tb_put_vec(at, TB_VELOCITY, v);
  tb_put_vec(at, TB_RATES, w);
  tb_note_change(world);
  return true;
}

void tb_add_stage_load(const tb_world *world, const tb_body_record *body, tb_vec force, tb_vec torque) {
  double *sum = tb_at(world->stage->sum, body->slot);
  tb_put_vec(sum, TB_FORCE, tb_add(tb_get_vec(sum, TB_FORCE), force));
  tb_put_vec(sum, TB_TORQUE, tb_add(tb_get_vec(sum, TB_TORQUE), tb_to_principal(body, torque)));
}
