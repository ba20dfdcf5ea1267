/* A plugin to rebuild. Its integrator moves a body along x at the speed VERSION, its force pushes with VERSION, and its
 * shape has that mass. The other macros make it unfit in one way each. */
#include <tumble/plugin.h>

#ifndef VERSION
#define VERSION 1
#endif
#ifndef MAJOR
#define MAJOR TB_ABI_MAJOR
#endif
#ifndef MINOR
#define MINOR TB_ABI_MINOR
#endif
#ifndef NAME
#define NAME "versioned"
#endif
#ifndef REVISION
#define REVISION 1
#endif
#ifndef STEP
#define STEP step
#endif

__attribute__((unused)) static void step(tb_rigid *body, double t, double h) { body->position[0] += VERSION * h; }

static void prepare(tb_term *term) { term->traits = TB_CONSTANT, term->force[0] = VERSION; }
static void apply(const tb_terms *terms) {}

static int measure(tb_solid *solid) {
  solid->mass = VERSION;
  for (int k = 0; k < 3; k++) solid->inertia[k][k] = 1;
  return TB_OK;
}

static const tb_param params[] = {{"body", TB_BODY, TB_REQUIRED, "what it pushes"}, {0}};
static const tb_engine engine = {.size = sizeof engine, .name = NAME, .step = STEP};
static const tb_force force = {
    .size = sizeof force, .name = NAME, .params = params, .prepare = prepare, .apply = {apply}};
static const tb_shape shape = {.size = sizeof shape, .name = NAME, .measure = measure};

static const tb_entry entries[] = {TB_ENGINE(engine), TB_FORCE_LAW(force), {"tumble.shape", REVISION, &shape}};
const tb_plugin tumble_plugin = {sizeof(tb_plugin), MAJOR, MINOR, sizeof entries / sizeof *entries, entries};
