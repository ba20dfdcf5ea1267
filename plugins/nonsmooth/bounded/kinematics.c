/* Reads the bodies, measures the bounds and writes their rows of H; and carries a change back into the state. */
#include "workspace.h"

static tb_vec linear_part(const six u) { return tb_vec_of(u); }
static tb_vec angular_part(const six u) { return tb_vec_of(u + 3); }

TB_INLINE void store_six(six out, tb_vec linear, tb_vec angular) {
  tb_store(out, linear);
  tb_store(out + 3, angular);
}

/* The stage has the centre of mass, and a motion the point that the body turns about. */
void read_body(const tb_job *job, size_t k) {
  const workspace *w = workspace_of(job);
  const double *stage = tb_at(job->stage, k), *mount = tb_at(job->mounts, k);
  const tb_quat q = tb_get_quat(stage, TB_ATTITUDE);
  const tb_mat to_world = tb_matrix(q);
  const tb_vec rates = tb_get_vec(stage, TB_RATES);
  const tb_vec velocity = tb_scale(tb_get(mount, TB_SLIDES), tb_get_vec(stage, TB_VELOCITY));
  body *it = &w->bodies[k];
  it->to_body = tb_transpose(to_world);
  tb_store(it->motion + TB_MOTION_X,
           tb_sub(tb_get_vec(stage, TB_POSITION), tb_apply(to_world, tb_get_vec(mount, TB_LEVER))));
  tb_store(it->motion + TB_MOTION_V, velocity);
  tb_store(it->motion + TB_MOTION_W, tb_apply(to_world, rates));
  tb_store_quat(it->motion + TB_MOTION_Q, q);
  store_six(w->velocities[k], velocity, rates);
}

void read_bodies(const tb_job *job) {
  for (size_t k = 0; k < job->count; k++) read_body(job, k);
}

void read_accelerations(const tb_job *job) {
  const workspace *w = workspace_of(job);
  const tb_vec gravity = tb_vec_of(job->gravity);
  for (size_t k = 0; k < job->count; k++) {
    const double *constants = tb_at(job->constants, k), *mount = tb_at(job->mounts, k), *sum = tb_at(job->sum, k);
    const body *it = &w->bodies[k];
    const tb_vec applied = tb_add(tb_get_vec(mount, TB_FORCE), tb_get_vec(sum, TB_FORCE));
    const tb_vec force = tb_madd(applied, tb_get(constants, TB_MASS), gravity);
    tb_vec torque = tb_add(tb_get_vec(mount, TB_TORQUE), tb_get_vec(sum, TB_TORQUE));
    torque = tb_add_cross(torque, tb_get_vec(mount, TB_LEVER), tb_apply(it->to_body, force));
    if (w->context.gyroscopic) {
      const tb_vec m = tb_get_vec(constants, TB_MOMENTS), r = angular_part(w->velocities[k]);
      torque =
          tb_add_times(torque, (tb_vec){m.y - m.z, m.z - m.x, m.x - m.y}, (tb_vec){r.y * r.z, r.z * r.x, r.x * r.y});
    }
    store_six(w->accelerations[k], tb_times(linear_part(it->mobility), force),
              tb_times(angular_part(it->mobility), torque));
  }
}

static const double *motion_of(const workspace *w, const bound *b, size_t end) {
  return end < b->ends ? w->bodies[b->body[end]].motion : tb_world_motion;
}

static double extent(const workspace *w, const bound *b) {
  return tb_largest(tb_vec_of(motion_of(w, b, 0))) + tb_largest(tb_vec_of(motion_of(w, b, 1)));
}

void measure_motor(const workspace *w, bound *b, double value, double rate) {
  const tb_joint_state *joint = joint_of(w, b);
  const double effort = joint->effort + joint->kp * (joint->target - value) - joint->kd * rate;
  b->distance = fabs(effort) - joint->max_effort;
  b->rate = copysign(1, effort);
  b->reach = fabs(joint->effort) + joint->kp * (fabs(joint->target) + fabs(value)) + joint->kd * fabs(rate);
}

void measure_contacts(const workspace *w) {
  EACH_PAIR (first) {
    const tb_pair *pair = contact_of(w, first)->pair;
    const double reach = first->size + extent(w, first);
    pair->distances(pair, motion_of(w, first, 0), motion_of(w, first, 1), contact_of(w, first)->rims, w->distances,
                    w->rates);
    for (size_t k = 0; k < pair->points; k++) {
      first[k].distance = w->distances[k];
      first[k].rate = w->rates[k];
      first[k].reach = reach;
    }
  }
}

bool turn_rims(const workspace *w, bool solved) {
  bool moved = false;
  EACH_PAIR (first) {
    if (first->kind != RIGID || contact_of(w, first)->pair->rim_count == 0) continue;
    const tb_pair *pair = contact_of(w, first)->pair;
    double *forces = w->distances;
    for (size_t k = 0; k < pair->points; k++) forces[k] = solved ? first[k].push : first[k].mode->closed ? NAN : 0;
    moved |= pair->turn_rims(pair, motion_of(w, first, 0), forces, contact_of(w, first)->rims);
  }
  return moved;
}

/* Between located events a point keeps its feature, so that the loads are smooth. */
static uint32_t number_of(const workspace *w, const bound *b) {
  return b->point + (w->stepping ? 0 : b->mode->feature * (uint32_t)contact_of(w, b)->pair->points);
}

bool locate_point(const workspace *w, const bound *b, tb_contact_point *point) {
  const tb_pair *pair = contact_of(w, b)->pair;
  const uint32_t number = number_of(w, b);
  pair->examine(pair, motion_of(w, b, 0), motion_of(w, b, 1), contact_of(w, b)->rims, &number, 1, point);
  return point->distance < INFINITY;
}

tb_vec point_velocity(const workspace *w, const bound *b, const tb_contact_point *point) {
  tb_vec u = {0};
  EACH_END (b, e) {
    const double *motion = motion_of(w, b, e);
    const tb_vec own =
        tb_add_cross(tb_vec_of(motion + TB_MOTION_V), tb_vec_of(motion + TB_MOTION_W), tb_vec_of(point->arm[e]));
    u = tb_madd(u, e ? -1 : 1, own);
  }
  return u;
}

TB_INLINE void write_contact_row(const workspace *w, const bound *b, const tb_contact_point *point, tb_vec axis,
                                 row *restrict r) {
  r->axis = axis;
  EACH_END (b, e) {
    const tb_vec force = e ? tb_negate(axis) : axis;
    store_six(r->jacobian[e], force,
              tb_apply(w->bodies[b->body[e]].to_body, tb_cross(tb_vec_of(point->arm[e]), force)));
  }
}

row contact_row(const workspace *w, const bound *b, const tb_contact_point *point, tb_vec axis) {
  row r = {0};
  write_contact_row(w, b, point, axis, &r);
  return r;
}

/* The first tangent is level where it can be, so in a planar world the second is z, along which nothing moves. */
static void make_point_rows(const workspace *w, bound *b, const tb_contact_point *point, row *restrict rows) {
  b->distance = point->distance;
  if (!(point->distance < INFINITY)) {
    memset(rows, 0, row_count(b) * sizeof *rows);
    return;
  }
  const tb_vec n = tb_vec_of(point->normal);
  write_contact_row(w, b, point, n, &rows[0]);
  if (b->tangents) {
    const tb_vec across = fabs(n.z) < 0.7 ? (tb_vec){-n.y, n.x, 0} : (tb_vec){n.z, 0, -n.x};
    const tb_vec tangent = tb_scale(1 / sqrt(tb_dot(across, across)), across);
    write_contact_row(w, b, point, tangent, &rows[1]);
    write_contact_row(w, b, point, tb_cross(n, tangent), &rows[2]);
  }
  if (w->stepping) return;
  b->next.feature = w->context.locates ? (uint16_t)point->feature : 0;
  if (point->feature) b->margin = point->margin;
  EACH_ROW (b, r) rows[r].bias = tb_dot(rows[r].axis, tb_vec_of(point->bias));
  rows[0].bias += tb_dot(tb_vec_of(point->normal_rate), point_velocity(w, b, point));
}

/* Of the leading actives that are points of one pair. Returns how many those are. */
static size_t make_pair_rows(const workspace *w, const active *first, size_t most) {
  const bound *b = first->bound;
  const tb_job_contact *contact = contact_of(w, b);
  size_t count = 0;
  for (; count < most && same_subject(first[count].bound, b); count++)
    w->numbers[count] = number_of(w, first[count].bound);
  contact->pair->examine(contact->pair, motion_of(w, b, 0), motion_of(w, b, 1), contact->rims, w->numbers, count,
                         w->examined);
  for (size_t k = 0; k < count; k++) make_point_rows(w, first[k].bound, &w->examined[k], first[k].rows);
  return count;
}

static void make_joint_row(const workspace *w, bound *b, row *r) {
  const tb_value_row *value = &w->values[b->subject.number];
  const double sign = b->sign;
  measure_joint(w, b, value->value, value->rate);
  r->bias = sign * value->bias;
  r->axis = (tb_vec){1, 0, 0};
  EACH_END (b, e)
    TB_UNROLL for (size_t n = 0; n < 3; n++)((two *)r->jacobian[e])[n] = sign * two_at(value->jacobian[e], n);
}

void make_rows(const workspace *w, const active *first, size_t count) {
  for (size_t k = 0; k < count; k++) {
    if (first[k].bound->subject.is_contact)
      k += make_pair_rows(w, first + k, count - k) - 1;
    else
      make_joint_row(w, first[k].bound, first[k].rows);
  }
  for (const active *a = first; !w->stepping && a < first + count; a++)
    EACH_ROW (a->bound, r) a->rows[r].rate = apply_row(a->bound, &a->rows[r], w->velocities, &a->rows[r].terms);
}

/* A pivot takes the force on its body, whose torque is about the pivot already. */
void add_row_load(const tb_job *job, const bound *b, const row *r, double multiplier) {
  for (size_t e = 0; e < b->ends; e++) {
    double *sum = tb_at(job->sum, b->body[e]);
    const double slides = tb_get(tb_at(job->mounts, b->body[e]), TB_SLIDES);
    for (size_t k = 0; k < 6; k++)
      tb_put(sum, k, tb_get(sum, k) + (k < 3 ? slides : 1) * multiplier * r->jacobian[e][k]);
  }
}

/* How w->changes move a joint's value or rate. */
static double joint_change(const workspace *w, size_t j) {
  const tb_constraint *joint = &w->context.constraints[j];
  if (!(joint->kind->flags & (TB_TRAVELS | TB_WINDS))) return 0;
  double sum = 0;
  for (size_t e = 0; e < 2 && joint->body[e] != TB_THE_WORLD; e++)
    sum += dot(w->values[j].jacobian[e], w->changes[joint->body[e]], 6);
  return sum;
}

void change_velocities(tb_job *job) {
  const workspace *w = workspace_of(job);
  for (size_t k = 0; k < job->count; k++) {
    double *state = tb_at(job->out, k);
    for (size_t i = 0; i < 6; i++) tb_put(state, TB_VELOCITY + i, tb_get(state, TB_VELOCITY + i) + w->changes[k][i]);
  }
  tb_solver_context *joints = w->context.joints;
  if (!joints) return;
  for (size_t j = 0; j < joints->joints.count; j++) joints->states[j].rate += joint_change(w, j);
  joints->reload(job);
}

/* A matrix turns, and stays as deformed as it was. */
void change_poses(tb_job *job) {
  const workspace *w = workspace_of(job);
  for (size_t k = 0; k < job->count; k++) {
    double *state = tb_at(job->out, k);
    const tb_quat turn = tb_exp(angular_part(w->changes[k]));
    tb_put_vec(state, TB_POSITION, tb_add(tb_get_vec(state, TB_POSITION), linear_part(w->changes[k])));
    if (w->context.attitude == TB_HOLDS_MATRIX)
      tb_put_mat(state, TB_ATTITUDE, tb_compose(tb_get_mat(state, TB_ATTITUDE), tb_matrix(turn)));
    else
      tb_put_quat(state, TB_ATTITUDE, tb_product(tb_get_quat(state, TB_ATTITUDE), turn));
  }
  tb_solver_context *joints = w->context.joints;
  for (size_t j = 0; joints && j < joints->joints.count; j++) joints->states[j].value += joint_change(w, j);
}
