#include "core/memory.h"
#include "core/world.h"

bool tb_reserve_workspaces(tb_world *world, size_t threads) {
  if (threads <= world->workspace_count) return true;
  tb_workspace *workspaces = realloc(world->workspaces, threads * sizeof *workspaces);
  if (!workspaces) return false;
  for (size_t k = world->workspace_count; k < threads; k++) workspaces[k] = (tb_workspace){.world = world};
  world->workspaces = workspaces, world->workspace_count = threads;
  return true;
}

void tb_free_workspace(tb_workspace *workspace) {
  for (size_t k = 0; k < workspace->count; k++) free(workspace->buffers[k].rows);
  free(workspace->buffers);
}

tb_row *tb_lend(tb_workspace *workspace, size_t index, size_t rows) {
  if (index >= workspace->count) {
    tb_buffer *buffers = reallocarray(workspace->buffers, index + 1, sizeof *buffers);
    if (!buffers) return NULL;
    memset(buffers + workspace->count, 0, (index + 1 - workspace->count) * sizeof *buffers);
    workspace->buffers = buffers, workspace->count = index + 1;
  }
  tb_buffer *buffer = &workspace->buffers[index];
  if (!buffer->rows || buffer->count < rows) {
    free(buffer->rows);
    *buffer = (tb_buffer){tb_new_zero_rows(rows), rows};
  }
  return buffer->rows;
}

const tb_member *tb_member_of(const tb_job *job, size_t k) {
  const tb_workspace *workspace = job->host;
  const tb_world *world = workspace->world;
  return &world->now.members[world->layout.members[workspace->batch->first + k]];
}
