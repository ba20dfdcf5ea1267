#include "core/joints.h"

#include "core/memory.h"
#include "core/status.h"

/* What a script's own rounding may add to a gap, as a share of the coordinates. */
static const double SLACK = 1e-9;

/* By how much a joint may start beyond a limit, as a share of that, or of a radian or a unit of length. */
static const double LIMIT_SLACK = 1e-6;

tb_joint_record *tb_find_joint(const tb_world *world, uint64_t serial, uint32_t *hint) {
  const tb_contents *now = &world->now;
  const bool found = tb_find_serial(now->joints, now->joint_count, sizeof(tb_joint_record), serial, hint);
  return found && !now->joints[*hint].removed ? &now->joints[*hint] : NULL;
}

tb_joint_record *tb_next_joint(const tb_world *world, const tb_body_record *body, const tb_joint_record *after) {
  const uint32_t place = (uint32_t)(body - world->now.bodies);
  for (;;) {
    const uint32_t next = after ? after->next[after->constraint.body[0] != place] : body->first_joint;
    if (next == 0) return NULL;
    after = &world->now.joints[next - 1];
    if (!after->removed) return &world->now.joints[next - 1];
  }
}

tb_joint_record *tb_next_follower(const tb_joint_record *leader, const tb_joint_record *after) {
  for (;;) {
    const int32_t distance = after ? after->next_follower : leader->first_follower;
    if (distance == 0) return NULL;
    after = (after ? after : leader) + distance;
    if (!after->removed) return (tb_joint_record *)after;
  }
}

tb_joint_record tb_joint_between(const tb_world *world, const tb_body_record *a, const tb_body_record *b) {
  tb_joint_record joint = {.constraint.body = {TB_THE_WORLD, TB_THE_WORLD},
                           .state = tb_idle_joint,
                           .posed = true,
                           .added[1].orientation.w = 1};
  for (size_t e = 0; e < (b ? 2 : 1); e++) {
    const tb_view view = tb_view_of(world, e ? b : a);
    joint.constraint.body[e] = (uint32_t)((e ? b : a) - world->now.bodies);
    joint.added[e].position = view.position;
    joint.added[e].orientation = view.orientation;
  }
  return joint;
}

static const tb_body_record *end_of(const tb_world *world, const tb_joint_record *joint, size_t e) {
  static const tb_body_record the_world = {.frame.w = 1};
  return e < tb_ends_of(joint) ? &world->now.bodies[joint->constraint.body[e]] : &the_world;
}

/* A frame whose z is along an axis. One of its other axes is the world's z wherever that can be, so that in a planar
 * world each equation is either in the plane or out of it. */
static tb_quat frame_along(tb_vec axis) {
  const tb_vec scaled = tb_over(axis, tb_largest(axis)), z = tb_over(scaled, tb_norm(scaled));
  const tb_vec across = fabs(z.z) < 0.9 ? tb_cross((tb_vec){.z = 1}, z) : tb_cross((tb_vec){.y = 1}, z);
  const tb_vec x = tb_over(across, tb_norm(across));
  return tb_nearest(tb_transpose((tb_mat){x, tb_cross(z, x), z}));
}

static int fix_frame(tb_world *world, const tb_joint_record *joint, size_t e, const tb_joining *joining,
                     tb_constraint *constraint) {
  const tb_body_record *body = end_of(world, joint, e);
  const tb_vec point = tb_vec_of(joining->point[e]), axis = tb_vec_of(joining->axis[e]);
  const tb_quat principal = tb_principal_orientation(body, joint->added[e].orientation);
  tb_vec arm = tb_sub(point, joint->added[e].position);
  if (!(tb_norm1(arm) < 1e150)) return tb_fail_with(world->message, "its point is too far from its body");
  if (!(tb_largest(axis) > 0)) return tb_fail_with(world->message, "its axis must not be zero");
  if (body->particle) {
    if (hypot(hypot(arm.x, arm.y), world->planar ? 0 : arm.z) > SLACK * tb_norm(point))
      return tb_fail_with(world->message,
                          "%c is a particle, which can be held only at its centre; a rod holds one from afar", "ab"[e]);
    arm.x = arm.y = 0;
    arm.z *= world->planar;
    constraint->equations = (uint32_t)tb_linear_count(constraint->kind);
  }
  double *data = constraint->data + e * TB_FRAME_ROWS;
  tb_store(data + TB_FRAME_POINT, tb_add(tb_unrotate(principal, arm), tb_lever(body)));
  tb_store_quat(data + TB_FRAME_TURN, tb_unit(tb_product(tb_conjugate(principal), frame_along(axis))));
  return TB_OK;
}

/* A planar world would lock a joint whose one freedom leaves the plane. */
static int check_plane(tb_world *world, const tb_joint *kind, const tb_joining *joining) {
  const tb_vec axis = tb_vec_of(joining->axis[1]);
  if (kind->flags & TB_WINDS && hypot(axis.x, axis.y) > SLACK * fabs(axis.z))
    return tb_fail_with(world->message, "its axis must be along z in a planar world");
  if (kind->flags & TB_TRAVELS && fabs(axis.z) > SLACK * hypot(axis.x, axis.y))
    return tb_fail_with(world->message, "its axis must be in the plane of a planar world");
  return TB_OK;
}

int tb_attach_joint(tb_world *world, tb_joint_record *joint, const tb_joint *kind, const tb_value *args) {
  tb_joining joining = {.size = sizeof joining, .args = args, .message = world->message};
  for (size_t e = 0; e < 2; e++) {
    tb_standing *end = &joining.end[e];
    tb_store(end->position, joint->added[e].position);
    tb_store_mat(end->axes, tb_matrix(joint->added[e].orientation));
    tb_store(end->center, end_of(world, joint, e)->center);
    end->particle = end_of(world, joint, e)->particle;
    tb_store(joining.point[e], joint->added[0].position);
    joining.axis[e][2] = 1;
  }
  tb_constraint constraint = joint->constraint;
  constraint.kind = kind;
  constraint.equations = (uint32_t)tb_equation_count(kind);
  world->message[0] = 0;
  int status = kind->attach(&joining) == TB_OK ? TB_OK : TB_FAILED;
  for (size_t e = 0; e < 2 && status == TB_OK; e++) status = fix_frame(world, joint, e, &joining, &constraint);
  if (status == TB_OK && world->planar) status = check_plane(world, kind, &joining);
  if (status != TB_OK) return status;
  if (!tb_has_value(kind) && (tb_leader_of(joint) || tb_next_follower(joint, NULL)))
    return tb_fail_with(world->message, "its new code has no value, which its gear needs");
  if (!tb_has_value(kind)) {
    joint->state = tb_idle_joint;
    constraint.armature = 0;
  }
  memcpy(constraint.data + TB_JOINT_CONSTANT, joining.constants, sizeof joining.constants);
  constraint.separation = tb_norm(tb_sub(tb_vec_of(joining.point[0]), tb_vec_of(joining.point[1])));
  joint->constraint = constraint;
  joint->state.flags |= TB_STALE_SELECTION | TB_STALE_VELOCITIES;
  return TB_OK;
}

static void note_change(tb_world *world) {
  world->now.stale_joints = true;
  tb_note_rebuild(world);
}

static double value_of(const tb_world *world, const tb_joint_record *joint) {
  double rows[TB_JOINT_ROWS];
  tb_read_joint(world, joint, rows);
  return rows[TB_VALUE + TB_G];
}

static void list_follower(tb_joint_record *joint) {
  tb_joint_record *leader = joint + joint->leader;
  joint->next_follower = leader->first_follower ? joint->leader + leader->first_follower : 0;
  leader->first_follower = -joint->leader;
}

void tb_add_gear(tb_world *world, tb_joint_record *joint, tb_joint_record *leader, double ratio, double offset) {
  joint->leader = (int32_t)(leader - joint);
  joint->constraint.ratio = ratio;
  joint->constraint.offset = offset;
  joint->state.flags |= TB_STALE_SELECTION | TB_STALE_VELOCITIES;
  list_follower(joint);
  note_change(world);
}

int tb_add_joint(tb_world *world, const tb_joint_record *joint, const tb_joint_record *leader) {
  tb_contents *now = &world->now;
  const ptrdiff_t leader_place = leader ? leader - now->joints : -1;
  if (now->joint_count - now->removed_joints >= TB_MOST_JOINTS)
    return tb_fail_with(world->message, "a world holds at most 2^20 joints");
  if (!TB_RESERVE(now->joints, now->joint_room, now->joint_count + 1)) return TB_NO_MEMORY;
  tb_joint_record *added = &now->joints[now->joint_count];
  *added = *joint;
  tb_list_joint(now, now->joint_count++);
  note_change(world);
  if (leader_place >= 0) {
    const double ratio = joint->constraint.ratio;
    const double offset = value_of(world, added) - ratio * value_of(world, &now->joints[leader_place]);
    tb_add_gear(world, added, &now->joints[leader_place], ratio, offset);
  }
  return TB_OK;
}

/* Its mechanism may fall apart. So one joint of each part is flagged, for the solver to select that part's equations
 * again. A flagged joint that is removed in turn hands its flags on. */
void tb_remove_joint(tb_world *world, tb_joint_record *joint) {
  const uint32_t flags = TB_STALE_SELECTION | (joint->state.flags & TB_STALE_VELOCITIES);
  joint->removed = true;
  world->now.removed_joints++;
  for (size_t e = 0; e < tb_ends_of(joint); e++) {
    tb_body_record *body = &world->now.bodies[joint->constraint.body[e]];
    tb_joint_record *left = tb_next_joint(world, body, NULL);
    body->first_joint = left ? (uint32_t)(left - world->now.joints) + 1 : 0;
    if (left) left->state.flags |= flags;
  }
  if (tb_leader_of(joint)) tb_leader_of(joint)->state.flags |= flags;
  TB_FOLLOWERS_OF (joint, follower) follower->state.flags |= flags;
  note_change(world);
}

/* For the moment, each body's `first_joint` and each joint's `listed` hold their new places. */
void tb_compact_joints(tb_contents *now) {
  tb_joint_record *const end = now->joints + now->joint_count;
  uint32_t bodies = 0, kept = 0;
  for (size_t k = 0; k < now->count; k++) {
    now->bodies[k].first_joint = bodies;
    bodies += !now->bodies[k].removed;
  }
  for (tb_joint_record *joint = now->joints; joint < end; joint++) {
    joint->listed = kept;
    kept += !joint->removed;
  }
  for (tb_joint_record *joint = now->joints; joint < end; joint++) {
    const tb_joint_record *leader = tb_leader_of(joint);
    joint->leader = leader ? (int32_t)leader->listed - (int32_t)joint->listed : 0;
    joint->first_follower = 0;
    for (size_t e = 0; e < tb_ends_of(joint) && !joint->removed; e++)
      joint->constraint.body[e] = now->bodies[joint->constraint.body[e]].first_joint;
  }
  for (const tb_joint_record *joint = now->joints; joint < end; joint++)
    if (!joint->removed) now->joints[joint->listed] = *joint;
  for (size_t k = 0; k < kept; k++)
    if (now->joints[k].leader) list_follower(&now->joints[k]);
  for (size_t k = 0; k < now->count; k++) now->bodies[k].first_joint = 0;
  now->joint_count = kept;
  now->removed_joints = 0;
}

/* What the layout depends on: whether its loads use velocities, and which bounded constraints it has. */
static uint32_t traits_of(const tb_joint_state *state) {
  return (state->damping > 0 || state->kd > 0) | isfinite(state->lower) << 1 | isfinite(state->upper) << 2 |
         (state->friction > 0) << 3 | isfinite(state->max_effort) << 4;
}

void tb_set_joint_number(tb_world *world, tb_joint_record *joint, double *number, double value) {
  const uint32_t traits = traits_of(&joint->state);
  if (*number == value) return;
  *number = value;
  if (traits_of(&joint->state) != traits) world->packed = false;
  tb_end_history(world);
  if (number != &joint->constraint.armature) return;
  joint->state.flags |= TB_STALE_SELECTION;
  note_change(world);
}

tb_constraint tb_constraint_of(const tb_world *world, const tb_joint_record *joint) {
  tb_constraint constraint = joint->constraint;
  for (size_t e = 0; e < 2; e++) constraint.virtual_inertia[e] = end_of(world, joint, e)->virtual_inertia;
  return constraint;
}

bool tb_is_articulated(const tb_world *world, const tb_joint_record *joint) {
  return joint->constraint.armature > 0 || tb_leader_of(joint) || tb_lacks_inertia(end_of(world, joint, 0)) ||
         tb_lacks_inertia(end_of(world, joint, 1));
}

void tb_motion_of(const tb_world *world, uint32_t body, double motion[TB_MOTION_ROWS]) {
  if (body == TB_THE_WORLD) {
    memcpy(motion, tb_world_motion, sizeof tb_world_motion);
    return;
  }
  const tb_body_record *record = &world->now.bodies[body];
  tb_view principal = tb_principal_view(world, record);
  if (record->pivoted) {
    principal.position = tb_get_vec(tb_state_of(world, record), TB_POSITION);
    principal.velocity = (tb_vec){0};
  }
  tb_store(motion + TB_MOTION_X, principal.position);
  tb_store(motion + TB_MOTION_V, principal.velocity);
  tb_store(motion + TB_MOTION_W, tb_rotate(principal.orientation, principal.rates));
  tb_store_quat(motion + TB_MOTION_Q, principal.orientation);
}

void tb_read_joint(const tb_world *world, const tb_joint_record *joint, double rows[TB_JOINT_ROWS]) {
  double a[TB_MOTION_ROWS], b[TB_MOTION_ROWS], *value = rows + TB_VALUE;
  tb_motion_of(world, joint->constraint.body[0], a);
  tb_motion_of(world, joint->constraint.body[1], b);
  tb_evaluate_joint(&joint->constraint, a, b, rows);
  const tb_solver_context *solver = world->stage ? (const tb_solver_context *)world->stage->joints : NULL;
  const tb_joint_state *last = solver ? &solver->states[joint->listed] : &joint->state;
  const double since = solver && !isnan(solver->time) ? world->stage_time - solver->time : 0;
  value[TB_G] = tb_unwrap(joint->constraint.kind, value[TB_G], last->value + since * (last->rate + value[TB_BIAS]) / 2);
}

/* In the follower's unit if that moves the less, and otherwise in the leader's. */
static double gear_gap(const tb_world *world, const tb_joint_record *joint, double value) {
  const tb_joint_record *leader = tb_leader_of(joint);
  if (!leader) return 0;
  const double ratio = joint->constraint.ratio;
  return fabs(value - ratio * value_of(world, leader) - joint->constraint.offset) / fmax(1, fabs(ratio));
}

double tb_gap_of(const tb_world *world, const tb_joint_record *joint) {
  double rows[TB_JOINT_ROWS];
  tb_read_joint(world, joint, rows);
  return fmax(fmax(rows[TB_GAP_DISTANCE], rows[TB_GAP_ANGLE]), gear_gap(world, joint, rows[TB_VALUE + TB_G]));
}

void tb_jacobian_row(const tb_world *world, const tb_joint_record *joint, size_t end, const double *arms,
                     const double *equation, tb_vec row[2]) {
  const tb_body_record *body = end_of(world, joint, end);
  const tb_vec arm =
      tb_sub(tb_vec_of(arms + 3 * end), tb_rotate(tb_principal_view(world, body).orientation, tb_lever(body)));
  row[0] = tb_scale(end ? -1. : 1., tb_vec_of(equation + TB_PUSH));
  row[1] = tb_add_cross(tb_scale(end ? -1. : 1., tb_vec_of(equation + TB_TWIST)), arm, row[0]);
}

static void note_gaps(const tb_world *world, tb_joint_record *joint) {
  if (joint->moved) return;
  double rows[TB_JOINT_ROWS];
  tb_read_joint(world, joint, rows);
  joint->moved = true;
  joint->distance = rows[TB_GAP_DISTANCE];
  joint->angle = rows[TB_GAP_ANGLE];
  joint->gear_gap = gear_gap(world, joint, rows[TB_VALUE + TB_G]);
}

void tb_note_assignment(tb_world *world, const tb_body_record *body, bool pose) {
  TB_JOINTS_OF (world, body, joint) {
    joint->state.flags = (joint->state.flags & ~TB_STRUCK) | TB_STALE_VELOCITIES;
    world->now.stale_joints = true;
    if (!pose) continue;
    joint->state.flags |= TB_STALE_SELECTION;
    memset(joint->state.memory, 0, sizeof joint->state.memory); /* no guess for another pose */
    note_gaps(world, joint);
    TB_FOLLOWERS_OF (joint, follower) note_gaps(world, follower);
  }
}

void tb_note_impulse(tb_world *world, const tb_body_record *body) {
  TB_JOINTS_OF (world, body, joint) {
    if (joint->constraint.armature > 0 && !(joint->state.flags & TB_STRUCK)) {
      double rows[TB_JOINT_ROWS];
      tb_read_joint(world, joint, rows);
      joint->state.rate = rows[TB_VALUE + TB_BIAS];
      joint->state.flags |= TB_STRUCK;
    }
    joint->state.flags |= TB_STALE_VELOCITIES;
    world->now.stale_joints = true;
  }
}

/* The gap that a method has left is no fault of the script's, and may stay. */
int tb_check_poses(tb_world *world) {
  for (const tb_body_record *body = world->now.bodies; body < world->now.bodies + world->now.count; body++)
    if (tb_lacks_inertia(body) && !body->removed && !body->first_joint)
      return tb_fail_with(world->message, "a link that lacks a mass or a moment has lost its joints; remove it too");
  for (size_t k = 0; k < world->now.joint_count; k++) {
    const tb_joint_record *joint = &world->now.joints[k];
    if (!joint->moved || joint->removed) continue;
    double rows[TB_JOINT_ROWS];
    tb_read_joint(world, joint, rows);
    const double distance = rows[TB_GAP_DISTANCE], angle = rows[TB_GAP_ANGLE], value = rows[TB_VALUE + TB_G];
    const double gear = gear_gap(world, joint, value);
    const bool holds = distance <= 2 * joint->distance + SLACK * rows[TB_REACH] && angle <= 2 * joint->angle + SLACK;
    if (holds && gear <= 2 * joint->gear_gap + SLACK * (1 + rows[TB_REACH] + fabs(value))) continue;
    world->culprit = joint->serial;
    return tb_fail_with(world->message, "an assigned pose violates %s by %.3g; world:assemble poses a mechanism",
                        holds ? "its gear" : "it", holds ? gear : fmax(distance, angle));
  }
  return TB_OK;
}

/* A follower is where its leader puts it. */
int tb_check_limits(tb_world *world) {
  for (size_t k = 0; k < world->now.joint_count; k++) {
    const tb_joint_record *joint = &world->now.joints[k];
    if (!joint->posed || !tb_is_bounded(&joint->state) || tb_leader_of(joint)) continue;
    double rows[TB_JOINT_ROWS];
    tb_read_joint(world, joint, rows);
    const double value = rows[TB_VALUE + TB_G], nearest = fmin(fmax(value, joint->state.lower), joint->state.upper);
    if (fabs(value - nearest) <= LIMIT_SLACK * (1 + fabs(nearest))) continue;
    world->culprit = joint->serial;
    return tb_fail_with(world->message, "it starts at %.6g, beyond its limit of %.6g; world:assemble sets its value",
                        value, nearest);
  }
  return TB_OK;
}

void tb_accept_states(tb_world *world) {
  for (size_t k = 0; k < world->now.joint_count; k++) {
    world->now.joints[k].moved = world->now.joints[k].posed = false;
    world->now.joints[k].state.flags &= ~TB_STALE_VELOCITIES;
  }
}
