#include "core/world.h"

#include "core/memory.h"

void tb_free_contents(tb_contents *contents) {
  free(contents->bodies);
  free(contents->joints);
  free(contents->state.rows);
  tb_free_contacts(&contents->contacts);
  free(contents->events.list.items);
  *contents = (tb_contents){0};
}

void tb_free_world(tb_world *world) {
  tb_free_contents(&world->now);
  tb_free_layout(&world->layout);
  for (size_t k = 0; k < world->workspace_count; k++) tb_free_workspace(&world->workspaces[k]);
  free(world->workspaces);
  free(world->forces);
  *world = (tb_world){0};
}

double tb_time(const tb_world *world) {
  return world->stage ? world->stage_time : tb_clock_now(world->now.clock).epoch;
}

double tb_evaluations(const tb_world *world) {
  const tb_contents *now = &world->now;
  double most = 0;
  for (size_t k = 0; k < now->count; k++) most = fmax(most, tb_get(tb_at(now->state, now->bodies[k].slot), TB_TALLY));
  return now->evaluations + most;
}

double tb_step_statistic(const tb_world *world, size_t row) {
  const tb_integrator *integrator = world->method.integrator;
  const size_t first = world->now.state.stride - integrator->memory;
  double most = 0;
  for (size_t k = 0; integrator->flags & TB_ADAPTS && k < world->now.count; k++)
    most = fmax(most, tb_get(tb_state_of(world, &world->now.bodies[k]), first + row));
  return most;
}

void tb_clear_memory(tb_world *world, size_t first) {
  const tb_contents *now = &world->now;
  const size_t rows = world->method.integrator->memory - first, stride = now->state.stride;
  for (size_t block = 0; rows && block < tb_blocks_for(now->slots); block++)
    memset(now->state.rows + (block + 1) * stride - rows, 0, rows * sizeof(tb_row));
  for (size_t k = 0; k < now->joint_count; k++)
    memset(now->joints[k].state.memory, 0, sizeof now->joints->state.memory);
}

static uint64_t serial_at(const void *records, size_t size, size_t place) {
  return *(const uint64_t *)((const char *)records + place * size);
}

size_t tb_search_serial(const void *records, size_t count, size_t size, uint64_t serial) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (serial_at(records, size, middle) < serial)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

bool tb_find_serial(const void *records, size_t count, size_t size, uint64_t serial, uint32_t *hint) {
  if (*hint < count && serial_at(records, size, *hint) == serial) return true;
  const size_t place = tb_search_serial(records, count, size, serial);
  if (place == count || serial_at(records, size, place) != serial) return false;
  *hint = (uint32_t)place;
  return true;
}

tb_body_record *tb_find_body(const tb_world *world, uint64_t serial, uint32_t *hint) {
  const tb_contents *now = &world->now;
  const bool found = tb_find_serial(now->bodies, now->count, sizeof(tb_body_record), serial, hint);
  return found && !now->bodies[*hint].removed ? &now->bodies[*hint] : NULL;
}

void tb_list_joint(tb_contents *now, size_t place) {
  tb_joint_record *joint = &now->joints[place];
  for (size_t e = 0; e < tb_ends_of(joint); e++) {
    tb_body_record *body = &now->bodies[joint->constraint.body[e]];
    joint->next[e] = body->first_joint;
    body->first_joint = (uint32_t)place + 1;
  }
}

static size_t bytes_of_state(const tb_contents *contents) {
  return tb_blocks_for(contents->slots) * contents->state.stride * sizeof(tb_row);
}

static bool make_room(tb_contents *now) {
  if (!TB_RESERVE(now->bodies, now->room, now->count + 1)) return false;
  if (now->slots == now->slot_room) {
    const size_t blocks = 2 * tb_blocks_for(now->slots) + 1;
    tb_row *rows = tb_new_rows(blocks * now->state.stride);
    if (!rows) return false;
    if (now->slots) memcpy(rows, now->state.rows, bytes_of_state(now));
    free(now->state.rows);
    now->state.rows = rows;
    now->slot_room = blocks * TB_BLOCK;
  }
  return true;
}

static void note_change(tb_world *world) {
  world->now.regrouped = true;
  tb_note_rebuild(world);
}

int tb_add_body(tb_world *world, const tb_body_record *record) {
  tb_contents *now = &world->now;
  if (!make_room(now)) return TB_NO_MEMORY;
  tb_body_record *added = &now->bodies[now->count++];
  *added = *record;
  added->slot = (uint32_t)now->slots++;
  tb_put_at_rest(now->state, added->slot, now->attitude);
  note_change(world);
  return TB_OK;
}

void tb_remove_body(tb_world *world, tb_body_record *record) {
  record->removed = true;
  world->now.removed++;
  note_change(world);
}

/* Lays the state out for an integrator. A matrix stays as it is, or gives way to the nearest rotation. */
static int convert(tb_contents *contents, const tb_integrator *integrator) {
  const bool matrix = integrator->attitude == TB_HOLDS_MATRIX, had_matrix = contents->attitude == TB_HOLDS_MATRIX;
  const size_t rows = TB_ATTITUDE + (matrix ? 9 : 4), stride = rows + integrator->memory;
  if (matrix == had_matrix && stride == contents->state.stride) return TB_OK;
  const size_t blocks = tb_blocks_for(contents->slots);
  const tb_blocks state = {tb_new_zero_rows(blocks * stride), stride};
  if (!state.rows) return TB_NO_MEMORY;
  for (size_t k = 0; k < contents->count; k++) {
    const double *from = tb_at(contents->state, contents->bodies[k].slot);
    double *to = tb_at(state, contents->bodies[k].slot);
    for (size_t row = 0; row < (matrix == had_matrix ? rows : TB_ATTITUDE); row++) tb_put(to, row, tb_get(from, row));
    if (matrix != had_matrix) tb_put_attitude(to, integrator->attitude, tb_get_attitude(from, contents->attitude));
  }
  free(contents->state.rows);
  contents->state = state;
  contents->slot_room = blocks * TB_BLOCK;
  contents->attitude = integrator->attitude;
  return TB_OK;
}

int tb_set_method(tb_world *world, const tb_method *method) {
  const tb_contents before = world->now;
  if (convert(&world->now, method->integrator) != TB_OK) return TB_NO_MEMORY;
  if (world->now.attitude != before.attitude || world->now.state.stride != before.state.stride ||
      method->scripted != world->method.scripted || world->now.joint_count || world->now.contacts.count)
    world->packed = false;
  world->method = *method;
  world->now.stale_modes = true;
  tb_clear_memory(world, 0);
  tb_note_change(world);
  return TB_OK;
}

void tb_set_forces(tb_world *world, tb_applied *forces, size_t count) {
  free(world->forces);
  world->forces = forces;
  world->force_count = count;
  world->packed = false;
}

int tb_copy_contents(tb_contents *copy, const tb_contents *contents) {
  *copy = *contents;
  copy->contacts = (tb_contacts){0};
  copy->bodies = TB_NEW(tb_body_record, contents->count);
  copy->state.rows = tb_new_rows(tb_blocks_for(contents->slots) * contents->state.stride);
  copy->joints = TB_NEW(tb_joint_record, contents->joint_count);
  copy->joint_room = contents->joint_count;
  if (!tb_copy_event_log(&copy->events, &contents->events) || !copy->bodies || !copy->state.rows || !copy->joints ||
      !tb_copy_contacts(&copy->contacts, &contents->contacts)) {
    tb_free_contents(copy);
    return TB_NO_MEMORY;
  }
  copy->room = contents->count;
  copy->slot_room = tb_blocks_for(contents->slots) * TB_BLOCK;
  if (contents->count) memcpy(copy->bodies, contents->bodies, contents->count * sizeof(tb_body_record));
  if (contents->joint_count) memcpy(copy->joints, contents->joints, contents->joint_count * sizeof(tb_joint_record));
  if (contents->slots) memcpy(copy->state.rows, contents->state.rows, bytes_of_state(contents));
  return TB_OK;
}

int tb_restore(tb_world *world, const tb_contents *contents, const tb_method *method) {
  tb_contents copy;
  if (tb_copy_contents(&copy, contents) != TB_OK) return TB_NO_MEMORY;
  if (convert(&copy, method->integrator) != TB_OK) {
    tb_free_contents(&copy);
    return TB_NO_MEMORY;
  }
  tb_free_contents(&world->now);
  world->now = copy;
  world->method = *method;
  world->packed = false;
  return TB_OK;
}

bool tb_reserve_workspaces(tb_world *world, size_t threads) {
  if (threads <= world->workspace_count) return true;
  if (!TB_RESIZE(world->workspaces, threads)) return false;
  while (world->workspace_count < threads) world->workspaces[world->workspace_count++] = (tb_workspace){.world = world};
  return true;
}
