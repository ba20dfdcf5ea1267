/* Semi-implicit Euler on the bare ABI, a body at a time. With `lag` it uses the last step's force, which it remembers.
 */
#include "rotate.h"

enum { MEMORY = TB_ATTITUDE + 4 };

static const tb_param params[] = {{"lag", TB_BOOLEAN, 0, "use the last step's force"}, {0}};

typedef struct {
  double x[3], v[3], w[3], q[4], last[3];
} state;

static double mount(const tb_job *job, size_t body, size_t row, double otherwise) {
  return job->mounts.rows ? *cell(job->mounts, body, row) : otherwise;
}

static void show_stage(tb_job *job, size_t body, const state *y) {
  double lever[3], arm[3], swing[3];
  for (int i = 0; i < 3; i++) lever[i] = mount(job, body, TB_LEVER + i, 0);
  cross(swing, y->w, lever);
  rotate(arm, y->q, 1, lever), rotate(swing, y->q, 1, swing);
  for (int i = 0; i < 3; i++) {
    *cell(job->stage, body, TB_POSITION + i) = y->x[i] + arm[i];
    *cell(job->stage, body, TB_VELOCITY + i) = y->v[i] + swing[i];
    *cell(job->stage, body, TB_RATES + i) = y->w[i];
  }
  for (int i = 0; i < 4; i++) *cell(job->stage, body, TB_ATTITUDE + i) = y->q[i];
  for (int i = 0; i < TB_LOAD_ROWS; i++) *cell(job->sum, body, i) = 0;
}

static void step(const tb_job *job, size_t body, state *y) {
  const double h = job->h, mass = *cell(job->constants, body, TB_MASS);
  double force[3], torque[3], lever[3], moments[3], held[3], about_pivot[3], momentum[3], gyroscopic[3];
  for (int i = 0; i < 3; i++) {
    force[i] = mass * job->gravity[i] + mount(job, body, TB_FORCE + i, 0);
    torque[i] = mount(job, body, TB_TORQUE + i, 0);
    if (job->loads) force[i] += *cell(job->sum, body, TB_FORCE + i), torque[i] += *cell(job->sum, body, TB_TORQUE + i);
    lever[i] = mount(job, body, TB_LEVER + i, 0);
    moments[i] = *cell(job->constants, body, TB_MOMENTS + i);
    momentum[i] = moments[i] * y->w[i];
  }
  rotate(held, y->q, -1, force);
  cross(about_pivot, lever, held), cross(gyroscopic, momentum, y->w);
  for (int i = 0; i < 3; i++) {
    const bool planar = job->traits & TB_PLANAR;
    const double slides = planar && i == 2 ? 0 : mount(job, body, TB_SLIDES, 1);
    const double turns = planar && i != 2 ? 0 : mount(job, body, TB_TURNS, 1);
    y->v[i] += h * slides * (job->options[0].number != 0 ? y->last[i] : force[i]) / mass;
    y->x[i] += h * y->v[i];
    y->w[i] += h * turns * (torque[i] + about_pivot[i] + gyroscopic[i]) / moments[i];
    y->last[i] = force[i];
  }
  turn(y->q, h, y->w);
}

static int advance(tb_job *job) {
  state *y = job->scratch(job, 0, job->count * sizeof *y);
  if (!y) return TB_NO_MEMORY;
  for (size_t body = 0; body < job->count; body++) {
    for (int i = 0; i < 3; i++) {
      y[body].x[i] = *cell(job->in, body, TB_POSITION + i), y[body].v[i] = *cell(job->in, body, TB_VELOCITY + i);
      y[body].w[i] = *cell(job->in, body, TB_RATES + i), y[body].last[i] = *cell(job->in, body, MEMORY + i);
    }
    for (int i = 0; i < 4; i++) y[body].q[i] = *cell(job->in, body, TB_ATTITUDE + i);
  }
  for (int64_t k = job->first; k < job->first + job->steps; k++) {
    for (size_t body = 0; job->loads && body < job->count; body++) show_stage(job, body, &y[body]);
    const int status = job->loads ? job->loads(job, job->t0 + (double)k * job->h) : TB_OK;
    if (status != TB_OK) return status;
    for (size_t body = 0; body < job->count; body++) step(job, body, &y[body]);
  }
  for (size_t body = 0; body < job->count; body++) {
    for (int i = 0; i < 3; i++) {
      *cell(job->out, body, TB_POSITION + i) = y[body].x[i], *cell(job->out, body, TB_VELOCITY + i) = y[body].v[i];
      *cell(job->out, body, TB_RATES + i) = y[body].w[i], *cell(job->out, body, MEMORY + i) = y[body].last[i];
    }
    for (int i = 0; i < 4; i++) *cell(job->out, body, TB_ATTITUDE + i) = y[body].q[i];
    *cell(job->out, body, TB_TALLY) = *cell(job->in, body, TB_TALLY) + (double)job->steps;
  }
  return TB_OK;
}

static const tb_integrator integrator = {
    sizeof integrator, "old_integrator", "semi-implicit Euler", params, 1, 0, 0, TB_HOLDS_QUATERNION, 3, {advance}};
TB_PLUGIN(TB_INTEGRATOR(integrator));
