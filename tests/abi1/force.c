/* A spring of no length from the centre of one body to a point of another, on the bare ABI. */
#include "rotate.h"

enum { A, B, POINT, STIFFNESS };
static const tb_param params[] = {
    {"a", TB_BODY, TB_REQUIRED, "held at its centre"},
    {"b", TB_BODY, TB_REQUIRED, "held at the point"},
    {"b_point", TB_VECTOR, TB_REQUIRED, "the point"},
    {"stiffness", TB_NUMBER, TB_POSITIVE, "force for each unit of distance", 1},
    {0},
};

enum { ARM = 0, K = 3, ROWS };

static void prepare(tb_term *term) {
  const tb_end *b = term->end[B];
  for (int i = 0; i < 9; i++)
    term->data[ARM + i / 3] += b->axes[i / 3][i % 3] * (term->args[POINT].vector[i % 3] - b->center[i % 3]);
  term->data[K] = term->args[STIFFNESS].number;
}

typedef struct {
  size_t a, b;
  double q[4], arm[3], gap[3], stiffness;
} spring;

static spring spring_of(const tb_terms *terms, size_t k) {
  const uint32_t *ends = terms->bodies + k / TB_BLOCK * terms->ends * TB_BLOCK + k % TB_BLOCK;
  spring s = {ends[0], ends[TB_BLOCK], .stiffness = *cell(terms->data, k, K)};
  for (int i = 0; i < 4; i++) s.q[i] = *cell(terms->stage, s.b, TB_ATTITUDE + i);
  for (int i = 0; i < 3; i++) s.arm[i] = *cell(terms->data, k, ARM + i);
  rotate(s.gap, s.q, 1, s.arm);
  for (int i = 0; i < 3; i++)
    s.gap[i] += *cell(terms->stage, s.b, TB_POSITION + i) - *cell(terms->stage, s.a, TB_POSITION + i);
  return s;
}

static void apply(const tb_terms *terms) {
  for (size_t k = 0; k < terms->count; k++) {
    const spring s = spring_of(terms, k);
    double held[3], torque[3];
    rotate(held, s.q, -1, s.gap);
    cross(torque, held, s.arm);
    for (int i = 0; i < 3; i++) {
      *cell(terms->sum, s.a, TB_FORCE + i) += s.stiffness * s.gap[i];
      *cell(terms->sum, s.b, TB_FORCE + i) -= s.stiffness * s.gap[i];
      *cell(terms->sum, s.b, TB_TORQUE + i) += s.stiffness * torque[i];
    }
  }
}

static void potential(const tb_terms *terms) {
  for (size_t k = 0; k < terms->count; k++) {
    const spring s = spring_of(terms, k);
    const double square = s.gap[0] * s.gap[0] + s.gap[1] * s.gap[1] + s.gap[2] * s.gap[2];
    terms->energies[k / TB_BLOCK].lane[k % TB_BLOCK] = s.stiffness * square / 2;
  }
}

static const tb_force force = {sizeof force, "old_force", "a spring", params,  0,
                               ROWS,         NULL,        prepare,    {apply}, {potential}};
TB_PLUGIN(TB_FORCE_LAW(force));
