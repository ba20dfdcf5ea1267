/* world:assemble. Hands the solver one mechanism at a time, and changes the world only once all have a pose. */
#include "core/contacts.h"
#include "core/joints.h"
#include "core/memory.h"

/* The bodies and joints of the mechanisms visited so far, by their places in the world, one mechanism after another. */
typedef struct {
  tb_world *world;
  const tb_target *targets; /* in order of place */
  size_t target_count, body_count, count, room;
  uint32_t *bodies, *joints;
  tb_assembly_body *posed;
  tb_constraint *constraints;
  tb_goal *goals;
} gathering;

static int by_place(const void *left, const void *right) {
  const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

static uint32_t index_of(uint32_t place, const uint32_t *sorted, size_t count) {
  return (uint32_t)((const uint32_t *)bsearch(&place, sorted, count, sizeof *sorted, by_place) - sorted);
}

static bool make_room(gathering *g) {
  if (g->body_count < g->room && g->count < g->room) return true;
  const size_t room = 2 * g->room + TB_BLOCK;
  const bool grown = TB_RESIZE(g->bodies, room) && TB_RESIZE(g->joints, room) && TB_RESIZE(g->posed, room) &&
                     TB_RESIZE(g->constraints, room) && TB_RESIZE(g->goals, room);
  if (grown) g->room = room;
  return grown;
}

static bool visit(gathering *g, uint32_t body) {
  if (body == TB_THE_WORLD || g->world->now.bodies[body].visited) return true;
  if (!make_room(g)) return false;
  g->world->now.bodies[body].visited = true;
  g->bodies[g->body_count++] = body;
  return true;
}

/* Appends the mechanism of a body that has not been visited, with all that gears couple to it. Each joint is listed
 * from its end a. */
static bool gather(gathering *g, uint32_t body) {
  const tb_world *world = g->world;
  size_t next = g->body_count;
  for (bool room = visit(g, body); room; next++) {
    if (next == g->body_count) return true;
    TB_JOINTS_OF (world, &world->now.bodies[g->bodies[next]], joint) {
      const tb_joint_record *leader = tb_leader_of(joint);
      if (leader) room = room && visit(g, leader->constraint.body[0]);
      TB_FOLLOWERS_OF (joint, follower) room = room && visit(g, follower->constraint.body[0]);
      room = room && visit(g, joint->constraint.body[0]) && visit(g, joint->constraint.body[1]) && make_room(g);
      if (room && joint->constraint.body[0] == g->bodies[next])
        g->joints[g->count++] = (uint32_t)(joint - world->now.joints);
    }
  }
  return false;
}

static int pose_mechanism(gathering *g, uint32_t body) {
  tb_world *world = g->world;
  const size_t first_body = g->body_count, first = g->count;
  if (!make_room(g) || !gather(g, body)) return TB_NO_MEMORY;
  tb_assembly call = {g->body_count - first_body,
                      g->count - first,
                      g->posed + first_body,
                      g->constraints + first,
                      g->goals + first,
                      world->planar,
                      0,
                      world->message};
  uint32_t *bodies = g->bodies + first_body;
  qsort(bodies, call.body_count, sizeof *bodies, by_place);
  qsort(g->joints + first, call.count, sizeof *g->joints, by_place);
  for (size_t k = 0; k < call.body_count; k++) {
    tb_motion_of(world, bodies[k], call.bodies[k].motion);
    call.bodies[k].pivoted = world->now.bodies[bodies[k]].pivoted;
  }
  for (size_t j = first; j < g->count; j++) {
    const tb_joint_record *joint = &world->now.joints[g->joints[j]];
    const tb_target *target = bsearch(&g->joints[j], g->targets, g->target_count, sizeof *target, by_place);
    double rows[TB_JOINT_ROWS];
    tb_read_joint(world, joint, rows);
    g->goals[j] = target ? target->goal : (tb_goal){0};
    g->goals[j].present = rows[TB_VALUE + TB_G];
    g->constraints[j] = joint->constraint;
    for (size_t e = 0; e < tb_ends_of(joint); e++)
      g->constraints[j].body[e] = index_of(joint->constraint.body[e], bodies, call.body_count);
    if (tb_leader_of(joint))
      g->constraints[j].leader = 1 + index_of(g->joints[j] + joint->leader, g->joints + first, call.count);
  }
  const int status = world->solver->assemble(&call);
  if (status == TB_FAILED) world->culprit = world->now.joints[g->joints[first + call.culprit]].serial;
  return status;
}

/* Leaves out what rounding has put into the freedoms that a body lacks. */
static void put_body(tb_world *world, const tb_body_record *body, const double *motion) {
  double *at = tb_state_of(world, body);
  tb_vec x = tb_vec_of(motion + TB_MOTION_X), v = tb_vec_of(motion + TB_MOTION_V), w = tb_vec_of(motion + TB_MOTION_W);
  tb_quat q = tb_quat_of(motion + TB_MOTION_Q);
  if (world->planar) {
    x.z = tb_get(at, TB_POSITION + 2);
    v.z = w.x = w.y = q.v.x = q.v.y = 0;
  }
  if (!body->pivoted) {
    tb_put_vec(at, TB_POSITION, x);
    tb_put_vec(at, TB_VELOCITY, v);
  }
  if (!body->particle) {
    tb_put_attitude(at, world->now.attitude, q);
    tb_put_vec(at, TB_RATES, tb_unrotate(q, w));
  }
}

static void commit(const gathering *g) {
  tb_world *world = g->world;
  tb_note_overlaps(world);
  for (size_t k = 0; k < g->body_count; k++) put_body(world, &world->now.bodies[g->bodies[k]], g->posed[k].motion);
  for (size_t j = 0; j < g->count; j++) {
    tb_joint_record *joint = &world->now.joints[g->joints[j]];
    joint->moved = false;
    joint->posed = true;
    joint->state.value = g->goals[j].present;
    joint->state.flags = (joint->state.flags & ~TB_STRUCK) | TB_STALE_SELECTION | TB_STALE_VELOCITIES;
    memset(joint->state.memory, 0, sizeof joint->state.memory);
    world->now.stale_joints = true;
  }
  tb_note_change(world);
}

int tb_assemble(tb_world *world, tb_target *targets, size_t count) {
  gathering g = {world, targets, count};
  qsort(targets, count, sizeof *targets, by_place);
  int status = TB_OK;
  for (size_t k = 0; k < (count ? count : world->now.joint_count) && status == TB_OK; k++) {
    const tb_joint_record *joint = &world->now.joints[count ? targets[k].place : k];
    if (!joint->removed && !world->now.bodies[joint->constraint.body[0]].visited)
      status = pose_mechanism(&g, joint->constraint.body[0]);
  }
  if (status == TB_OK) commit(&g);
  for (size_t k = 0; k < g.body_count; k++) world->now.bodies[g.bodies[k]].visited = false;
  free(g.bodies);
  free(g.joints);
  free(g.posed);
  free(g.constraints);
  free(g.goals);
  return status;
}
