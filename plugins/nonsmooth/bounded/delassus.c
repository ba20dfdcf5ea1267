/* Turns the active bounds into contact problems. With H their rows, Delassus' matrix is H W H^T, where W is the inverse
 * mass that the joints leave the bodies. The joints' solver applies that to eight rows at a time. Without joints it is
 * diagonal.
 *
 * Each cluster has a problem of its own, so time and memory go with the size of the clusters, and no body's bits depend
 * on another cluster. */
#include <tumble/disjoint_sets.h>

#include "workspace.h"

enum { ROWS_LOAN, MATRICES_LOAN };
#define NO_CLUSTER UINT32_MAX
#define NO_BODY UINT32_MAX

/* Joints can leave a bound no freedom. Its entry on the diagonal is then this share of what it would be without them.
 */
static const double IMMOBILE = 1e-14;

/* out = W load, for a body with that mobility. */
static inline void weigh(six out, const six mobility, const six load) {
  TB_UNROLL for (size_t n = 0; n < 3; n++)((two *)out)[n] = two_at(mobility, n) * two_at(load, n);
}

/* Takes an array from the head of some memory. */
static void *take(char **memory, size_t count, size_t size) {
  void *array = *memory;
  *memory += count * size;
  return array;
}

/* Numbers the clusters in the order of their bounds, and counts each one's blocks and rows. */
static void find_clusters(const tb_job *job) {
  workspace *w = workspace_of(job);
  for (size_t k = 0; k < job->count; k++) {
    w->parents[k] = w->bodies[k].mechanism;
    w->bodies[k].cluster = NO_CLUSTER;
    w->bodies[k].next_in_cluster = NO_BODY;
  }
  EACH_POINT (b)
    if (b->active && b->kind == RIGID && b->ends == 2) tb_unite_sets(w->parents, b->body[0], b->body[1]);
  EACH_BOUND (b) {
    if (!b->active) continue;
    uint32_t *cluster = &w->bodies[tb_find_set(w->parents, b->body[0])].cluster;
    if (*cluster == NO_CLUSTER) {
      *cluster = (uint32_t)w->problem_count++;
      w->problems[*cluster] = (problem){0};
    }
    w->problems[*cluster].count++;
  }
  for (uint32_t k = 0; k < job->count; k++) {
    body *root = &w->bodies[tb_find_set(w->parents, k)], *it = &w->bodies[k];
    if (it == root) continue;
    it->cluster = root->cluster;
    it->next_in_cluster = root->next_in_cluster;
    root->next_in_cluster = k;
  }
}

static bool of_one_joint(const bound *a, const bound *b) { return !a->subject.is_contact && same_subject(a, b); }

static size_t column_count(const workspace *w, const problem *p) {
  const active *last = w->firsts[p - w->problems] + p->count - 1;
  return last->column + row_count(last->bound);
}

static bool list_rows(tb_job *job) {
  workspace *w = workspace_of(job);
  size_t count = 0, rows = 0;
  EACH_BOUND (b) {
    count += b->active;
    rows += b->active ? row_count(b) : 0;
  }
  w->active_count = w->problem_count = 0;
  if (count == 0) return true;
  const size_t each = sizeof(active) + sizeof(block) + sizeof(problem) + sizeof(active *);
  char *memory = w->context.lend(job, ROWS_LOAN, count * each + rows * sizeof(row));
  if (!memory) return false;
  w->actives = take(&memory, count, sizeof(active));
  w->problems = take(&memory, count, sizeof(problem));
  w->firsts = take(&memory, count, sizeof(active *));
  find_clusters(job);
  EACH_PROBLEM (p) {
    w->firsts[p - w->problems] = w->actives + w->active_count;
    w->active_count += p->count;
    p->blocks = take(&memory, p->count, sizeof(block));
    p->count = 0;
  }
  EACH_BOUND (b) {
    if (!b->active) continue;
    const uint32_t cluster = w->bodies[b->body[0]].cluster;
    problem *p = &w->problems[cluster];
    active *a = &w->firsts[cluster][p->count];
    *a = (active){b, take(&memory, row_count(b), sizeof(row)), &p->blocks[p->count], p};
    *a->block = (block){p->size, b->normals, b->tangents, .friction = b->friction};
    if (p->count > 0) a->column = a[-1].column + (of_one_joint(a[-1].bound, b) ? 0 : row_count(a[-1].bound));
    p->count++;
    p->size += row_count(b);
  }
  make_rows(w, w->actives, w->active_count);
  return true;
}

/* The responses take `sweeps` of eight columns, and are zero. */
static bool lend_matrices(tb_job *job, size_t *sweeps) {
  workspace *w = workspace_of(job);
  size_t most = 0, columns = 0, numbers = 0;
  EACH_PROBLEM (p) {
    most = p->size > most ? p->size : most;
    columns = column_count(w, p) > columns ? column_count(w, p) : columns;
    numbers += p->size * (p->size + 3);
  }
  *sweeps = job->joints ? (columns + TB_BLOCK - 1) / TB_BLOCK : 0;
  const size_t bytes = *sweeps * job->count * sizeof *w->responses;
  char *memory = w->context.lend(job, MATRICES_LOAN, bytes + (numbers + work_size(most)) * sizeof(double));
  if (!memory) return false;
  w->responses = memset(take(&memory, 1, bytes), 0, bytes);
  double *work = take(&memory, work_size(most), sizeof(double));
  EACH_PROBLEM (p) {
    p->delassus = take(&memory, p->size * p->size, sizeof(double));
    p->b = take(&memory, p->size, sizeof(double));
    p->x = take(&memory, p->size, sizeof(double));
    p->w = take(&memory, p->size, sizeof(double));
    p->work = work;
  }
  return true;
}

/* The six rows of body k in which that column is a lane. */
static tb_row *response_of(const tb_job *job, size_t column, size_t k) {
  return workspace_of(job)->responses[column / TB_BLOCK * job->count + k];
}

static void find_responses(tb_job *job, size_t sweeps) {
  const workspace *w = workspace_of(job);
  EACH_ACTIVE (a) {
    const bound *b = a->bound;
    for (size_t r = 0, column = a->column; r < row_count(b); r++, column++) {
      for (size_t e = 0; e < b->ends; e++) {
        tb_row *response = response_of(job, column, b->body[e]);
        TB_UNROLL for (size_t k = 0; k < 6; k++) response[k].lane[column % TB_BLOCK] =
            a->bound->sign * a->rows[r].jacobian[e][k];
      }
    }
  }
  for (size_t sweep = 0; sweep < sweeps; sweep++)
    ((tb_solver_context *)job->joints)->respond(job, w->responses + sweep * job->count);
}

/* A row's entry on the diagonal of Delassus' matrix, as it would be without joints, and as it is with them. */
static inline double free_entry(const workspace *w, const bound *b, const row *r) {
  double entry = 0;
  EACH_END (b, e) {
    six motion;
    weigh(motion, w->bodies[b->body[e]].mobility, r->jacobian[e]);
    entry += dot_six(r->jacobian[e], motion);
  }
  return entry;
}

static double jointed_entry(const tb_job *job, const active *a, size_t r) {
  const size_t column = a->column + r;
  double entry = 0;
  EACH_END (a->bound, e) {
    const tb_row *response = response_of(job, column, a->bound->body[e]);
    six motion;
    TB_UNROLL for (size_t k = 0; k < 6; k++) motion[k] = response[k].lane[column % TB_BLOCK];
    entry += a->bound->sign * dot_six(a->rows[r].jacobian[e], motion);
  }
  return entry;
}

/* Zero for a bound that can't move, whose rows then vanish from the problem. */
static double scale_of(const tb_job *job, const active *a) {
  double largest_entry = 0, unjointed = 0;
  EACH_ROW (a->bound, r) {
    const double free = free_entry(workspace_of(job), a->bound, &a->rows[r]);
    const double entry = job->joints ? jointed_entry(job, a, r) : free;
    unjointed += free;
    largest_entry = entry > largest_entry ? entry : largest_entry;
  }
  return largest_entry > IMMOBILE * unjointed ? 1 / sqrt(largest_entry) : 0;
}

int list_problems(tb_job *job) {
  const workspace *w = workspace_of(job);
  size_t sweeps;
  if (!list_rows(job)) return TB_NO_MEMORY;
  if (w->active_count == 0) return TB_OK;
  if (!lend_matrices(job, &sweeps)) return TB_NO_MEMORY;
  if (job->joints) find_responses(job, sweeps);
  EACH_ACTIVE (a) a->scale = scale_of(job, a);
  return TB_OK;
}

/* One row of H times the responses. `out` gets whole sweeps of eight. */
static void multiply(const tb_job *job, const bound *b, const row *r, size_t columns, double *out) {
  for (size_t first = 0; first < columns; first += TB_BLOCK) {
    two sum[TB_BLOCK / 2] = {0};
    for (size_t e = 0; e < b->ends; e++) {
      const tb_row *response = response_of(job, first, b->body[e]);
      TB_UNROLL for (size_t k = 0; k < 6; k++) {
        TB_UNROLL for (size_t n = 0; n < TB_BLOCK / 2; n++) sum[n] += r->jacobian[e][k] * two_at(response[k].lane, n);
      }
    }
    memcpy(out + first, sum, sizeof sum);
  }
}

static void form_with_joints(const tb_job *job, const problem *p) {
  const workspace *w = workspace_of(job);
  const size_t columns = column_count(w, p);
  double *products = p->work;
  ACTIVES_OF (p, a) {
    for (size_t r = 0; r < row_count(a->bound); r++) {
      double *out = p->delassus + (a->block->row + r) * p->size;
      multiply(job, a->bound, &a->rows[r], columns, products);
      for (const active *other = end - p->count; other < end; other++) {
        const double factor = a->scale * other->scale * other->bound->sign;
        for (size_t s = 0; s < row_count(other->bound); s++) *out++ = factor * products[other->column + s];
      }
    }
  }
}

/* Two rows are then coupled only by a body that they share. */
static void form_without_joints(const workspace *w, const problem *p) {
  memset(p->delassus, 0, p->size * p->size * sizeof *p->delassus);
  ACTIVES_OF (p, a) {
    const bound *b = a->bound;
    for (size_t r = 0; r < row_count(b); r++) {
      double *out = p->delassus + (a->block->row + r) * p->size;
      for (size_t e = 0; e < b->ends; e++) {
        six motion;
        weigh(motion, w->bodies[b->body[e]].mobility, a->rows[r].jacobian[e]);
        for (const active *other = end - p->count; other <= a; other++) {
          const size_t shared = other->bound->body[0] != b->body[e];
          if (other->bound->body[shared] != b->body[e]) continue;
          for (size_t s = 0; s < row_count(other->bound); s++)
            out[other->block->row + s] += a->scale * other->scale * dot_six(other->rows[s].jacobian[shared], motion);
        }
      }
    }
  }
  for (size_t i = 0; i < p->size; i++)
    for (size_t j = 0; j < i; j++) p->delassus[j * p->size + i] = p->delassus[i * p->size + j];
}

void form_delassus(const tb_job *job, const problem *p) {
  if (job->joints)
    form_with_joints(job, p);
  else
    form_without_joints(workspace_of(job), p);
}

int assemble(tb_job *job) {
  const workspace *w = workspace_of(job);
  if (job->joints) ((tb_solver_context *)job->joints)->value_rows(job, w->values);
  const int status = list_problems(job);
  if (status == TB_OK)
    EACH_PROBLEM (p) form_delassus(job, p);
  return status;
}

void pose_velocities(const workspace *w, problem *p, six *u) {
  double scale = 0, *b = p->b;
  ACTIVES_OF (p, a) {
    EACH_ROW (a->bound, r) {
      double terms;
      *b++ = a->scale * apply_row(a->bound, &a->rows[r], u, &terms);
      scale = a->scale * terms > scale ? a->scale * terms : scale;
    }
  }
  p->scale = scale;
}

/* Gravity counts among a contact's terms even where other loads cancel it, since its round-off remains. */
void pose_accelerations(const tb_job *job) {
  const workspace *w = workspace_of(job);
  EACH_PROBLEM (p) p->scale = 0;
  EACH_ACTIVE (a) {
    bound *b = a->bound;
    b->next.acceleration = b->kind == RIGID ? tb_largest(tb_vec_of(job->gravity)) : 0;
    for (size_t r = 0; r < row_count(b); r++) {
      double terms;
      b_of(a)[r] = a->scale * (apply_row(b, &a->rows[r], w->accelerations, &terms) + a->rows[r].bias);
      terms += fabs(a->rows[r].bias);
      if (terms > b->next.acceleration) b->next.acceleration = terms;
    }
    a->problem->scale = fmax(a->problem->scale, a->scale * b->next.acceleration);
  }
}

bool is_immobile(const active *a) { return a->problem->delassus[a->block->row * (a->problem->size + 1)] <= IMMOBILE; }

/* At a dead centre, as of a crank's piston, no force can hold a bound, and the motion carries it on. Its acceleration
 * is then of the order of the squared rates. That of a bound which the joints lock for good is the error of those, or
 * of the bodies' accelerations, and is far larger than the squared rates only where they are round-off too. */
bool is_carried_on(const tb_job *job, const active *a, tb_vec *slip) {
  static const double ORDER = 1e-6, NOISE = 1e-9;
  const workspace *w = workspace_of(job);
  const bound *b = a->bound;
  double squares = 0, noise = 0, terms;
  *slip = (tb_vec){0};
  if (!is_immobile(a)) return false;
  for (uint32_t k = tb_find_set(w->parents, b->body[0]); k != NO_BODY; k = w->bodies[k].next_in_cluster) {
    const double *u = w->velocities[k], *du = w->accelerations[k];
    const double length = w->bodies[k].radius > 0 ? w->bodies[k].radius : b->size;
    squares = fmax(squares, dot(u, u, 3) / (length * length) + dot(u + 3, u + 3, 3));
    noise = fmax(noise, NOISE * ((largest(du, 3) + largest(job->gravity, 3)) / length + largest(du + 3, 3)));
  }
  bool apart = b->normals && !b->mode->closed && !b->due[NORMAL]; /* it bears nothing, so it need not close yet */
  EACH_ROW (b, r) {
    const double acceleration = (apply_row(b, &a->rows[r], w->accelerations, &terms) + a->rows[r].bias) / b->size;
    if (fabs(acceleration) <= ORDER * squares + noise || ORDER * fabs(acceleration) > squares) continue;
    if (r < b->normals)
      apart = acceleration > 0;
    else if (a->scale == 0)
      *slip = tb_madd(*slip, acceleration, a->rows[r].axis);
  }
  return apart;
}

void guess_from_modes(const workspace *w, double duration) {
  EACH_ACTIVE (a) {
    const bound *b = a->bound;
    const double factor = a->scale > 0 ? duration / a->scale : 0;
    const tb_vec force = tb_vec_of(b->mode->force);
    EACH_ROW (b, r) x_of(a)[r] = factor * tb_dot(a->rows[r].axis, force);
    if (b->kind == FRICTION) a->block->friction = factor * b->friction;
  }
}

tb_vec force_of(const active *a) {
  tb_vec force = {0};
  EACH_ROW (a->bound, r) force = tb_madd(force, a->scale * x_of(a)[r], a->rows[r].axis);
  return force;
}

double slip_acceleration(const active *a) {
  const problem *p = a->problem;
  double most = 0;
  for (size_t t = 0; t < a->block->tangents; t++) {
    const double *coupling = p->delassus + (a->block->row + a->block->normals + t) * p->size;
    double sum = 0;
    for (const block *k = p->blocks; k < p->blocks + p->count; k++)
      if (k->tangents) sum += tangential_norm(k, coupling) * tangential_norm(k, p->x);
    most = fmax(most, sum);
  }
  return a->scale > 0 ? (most + tangential_norm(a->block, p->w)) / a->scale : 0;
}

static void add_changes_without_joints(const workspace *w) {
  EACH_ACTIVE (a) {
    const bound *b = a->bound;
    EACH_END (b, e) {
      const double *mobility = w->bodies[b->body[e]].mobility, scale = a->scale;
      two *change = (two *)w->changes[b->body[e]], load[3] = {0};
      EACH_ROW (b, r)
        for (size_t n = 0; n < 3; n++) load[n] += x_of(a)[r] * two_at(a->rows[r].jacobian[e], n);
      for (size_t n = 0; n < 3; n++) change[n] += scale * load[n] * two_at(mobility, n);
    }
  }
}

/* `multipliers` has one for each column of the body's cluster, and a zero after them. */
static void add_responses(const tb_job *job, size_t number, const double *multipliers, size_t columns) {
  two sums[6] = {0};
  for (size_t column = 0; column < columns; column += 2) {
    const tb_row *response = response_of(job, column, number);
    for (size_t k = 0; k < 6; k++)
      sums[k] += two_at(multipliers + column, 0) * two_at(response[k].lane + column % TB_BLOCK, 0);
  }
  for (size_t k = 0; k < 6; k++) workspace_of(job)->changes[number][k] = sums[k][0] + sums[k][1];
}

void find_changes(const tb_job *job) {
  const workspace *w = workspace_of(job);
  memset(w->changes, 0, job->count * sizeof(six));
  if (!job->joints) {
    add_changes_without_joints(w);
    return;
  }
  EACH_PROBLEM (p) {
    double *multipliers = p->work;
    const size_t columns = column_count(w, p);
    memset(multipliers, 0, (columns + 1) * sizeof *multipliers);
    ACTIVES_OF (p, a)
      for (size_t r = 0; r < row_count(a->bound); r++)
        multipliers[a->column + r] += a->bound->sign * a->scale * x_of(a)[r];
    const uint32_t first = tb_find_set(w->parents, w->firsts[p - w->problems]->bound->body[0]);
    for (uint32_t k = first; k != NO_BODY; k = w->bodies[k].next_in_cluster)
      add_responses(job, k, multipliers, columns);
  }
}

int blame(tb_job *job, const problem *p, const char *why) {
  workspace *w = workspace_of(job);
  const active *worst = w->firsts[p - w->problems];
  ACTIVES_OF (p, a)
    if (fabs(*x_of(a)) > fabs(*x_of(worst))) worst = a;
  w->context.culprit = worst->bound->subject;
  w->context.blames = 1;
  snprintf(job->message, TB_MESSAGE, "%s", why);
  return TB_DIVERGED;
}
