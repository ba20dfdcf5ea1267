/* A world's energy and momenta. */
#include "core/contacts.h"
#include "core/job.h"
#include "core/joints.h"
#include "core/memory.h"
#include "core/pack.h"

/* Sums over many bodies are kept in extended precision. */
typedef struct {
  long double total, terms;
} sum;

/* The potentials are also summed by themselves, since a large kinetic energy would hide them. */
typedef struct {
  sum all, potential;
} energies;

static void add(sum *to, double term) {
  to->total += term;
  to->terms += fabs(term);
}
static void add_potential(energies *to, double term) {
  add(&to->all, term);
  add(&to->potential, term);
}
static void add_vec(sum to[3], tb_vec term) {
  add(&to[0], term.x);
  add(&to[1], term.y);
  add(&to[2], term.z);
}
static tb_vec total_of(const sum s[3]) { return (tb_vec){(double)s[0].total, (double)s[1].total, (double)s[2].total}; }

/* While a script's forces run, their stage is the state that counts, and it is already in the buffer. */
static bool add_potentials(tb_world *world, const tb_batch *batch, energies *energy) {
  tb_workspace *workspace = world->workspaces;
  const size_t blocks = tb_blocks_for(batch->count);
  const tb_blocks stage = {tb_lend(workspace, TB_STAGE_BUFFER, blocks * TB_STAGE_ROWS), TB_STAGE_ROWS};
  if (!stage.rows) return false;
  for (size_t k = 0; k < batch->count && !world->stage; k++) {
    const tb_body_record *body = &world->now.bodies[world->layout.bodies[batch->first + k]];
    tb_put_stage(body, tb_state_of(world, body), world->now.attitude, tb_at(stage, k));
  }
  for (const tb_term_set *set = batch->sets; set < batch->sets + batch->set_count; set++) {
    if (!set->law->potential[TB_BASELINE]) continue;
    tb_terms terms = set->terms;
    terms.t = tb_time(world);
    terms.stage = stage;
    terms.energies = tb_lend(workspace, TB_ENERGY_BUFFER, tb_blocks_for(terms.count));
    if (!terms.energies) return false;
    TB_BEST(set->law->potential, world->machine.instruction_set)(&terms);
    for (size_t k = 0; k < terms.count; k++) add_potential(energy, terms.energies[k / TB_BLOCK].lane[k % TB_BLOCK]);
  }
  return true;
}

int tb_find_totals(tb_world *world, tb_totals *totals) {
  if (tb_pack(world) != TB_OK || !tb_reserve_workspaces(world, 1)) return TB_NO_MEMORY;
  const tb_layout *layout = &world->layout;
  energies energy = {0};
  sum momentum[3] = {0}, angular_momentum[3] = {0};
  double angular_terms = 0;
  for (size_t k = 0; k < world->now.count; k++) {
    const tb_body_record *body = &world->now.bodies[k];
    const tb_view view = tb_view_of(world, body);
    const tb_vec linear = tb_scale(body->mass, view.velocity), orbital = tb_cross(view.position, linear);
    const tb_vec spin = tb_rotate(view.orientation, tb_spin_momentum(world, body, view.rates));
    add(&energy.all, tb_kinetic_energy(world, body, &view));
    add_potential(&energy, -body->mass * tb_dot(world->gravity, view.position));
    if (body->slot >= layout->first_loaded) {
      const double *mount = tb_at(layout->mounts, body->slot - layout->first_loaded);
      add_potential(&energy, -tb_dot(tb_get_vec(mount, TB_FORCE), view.position));
    }
    add_vec(momentum, linear);
    add_vec(angular_momentum, orbital);
    add_vec(angular_momentum, spin);
    angular_terms += tb_norm(orbital) + tb_norm(spin);
  }
  for (size_t k = 0; k < layout->batch_count; k++)
    if (layout->batches[k].set_count && !add_potentials(world, &layout->batches[k], &energy)) return TB_NO_MEMORY;
  for (size_t k = 0; k < world->now.joint_count; k++) {
    const tb_joint_record *joint = &world->now.joints[k];
    if (joint->state.stiffness == 0 && joint->constraint.armature == 0) continue;
    double rows[TB_JOINT_ROWS];
    tb_read_joint(world, joint, rows);
    const double *value = rows + TB_VALUE;
    const tb_joint_energy stored =
        world->solver->energy(&joint->constraint, &joint->state, value[TB_G], value[TB_BIAS]);
    add(&energy.all, stored.kinetic);
    add_potential(&energy, stored.potential);
  }
  if (world->now.contacts.count) add_potential(&energy, tb_contact_potential(world));
  *totals = (tb_totals){(double)energy.all.total, (double)energy.all.terms,   (double)energy.potential.total,
                        total_of(momentum),       total_of(angular_momentum), angular_terms};
  return TB_OK;
}
