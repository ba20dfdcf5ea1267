/* Springs to the origin with one fault each, for `tumble check` to find. */
#include <tumble/force.h>

static const tb_param params[] = {{"body", TB_BODY, TB_REQUIRED, "what it pulls"}, {0}};

static void prepare(tb_term *term) {}

/* The spring holds the body here, in held axes. */
TB_INLINE tb_vec arm(void) { return tb_vec_of((const double[]){0.3, 0, 0}); }
TB_INLINE tb_vec offset(const tb_motion *end) { return tb_add(end->x, tb_rotate(end->q, arm())); }

TB_INLINE tb_real energy(const tb_terms *terms, const double *data, const tb_motion *end) {
  return tb_dot(offset(end), offset(end)) / 2;
}
TB_POTENTIAL(spring, 1, energy)

#define FORCE(its_name, its_load)                                                                                      \
  TB_INLINE void its_name##_law(const tb_terms *terms, const double *data, const tb_motion *end, tb_load *load) {      \
    const tb_vec pull = tb_scale(-1.0, offset(end));                                                                   \
    load[0] = (its_load);                                                                                              \
  }                                                                                                                    \
  TB_LAW(its_name, 1, its_name##_law)                                                                                  \
  static const tb_force its_name = {.size = sizeof(tb_force),                                                          \
                                    .name = #its_name,                                                                 \
                                    .params = params,                                                                  \
                                    .rows = 1,                                                                         \
                                    .prepare = prepare,                                                                \
                                    .apply = TB_VERSIONS(its_name##_apply),                                            \
                                    .potential = TB_VERSIONS(spring_potential)}

FORCE(sound, tb_force_at(end, pull, arm()));
FORCE(too_strong, tb_force_at(end, tb_scale(1.001, pull), arm()));
FORCE(no_torque, ((tb_load){.force = pull}));
FORCE(wrong_axes, ((tb_load){pull, tb_cross(arm(), pull)}));
FORCE(infinite, tb_force_at(end, tb_scale((double)INFINITY, pull), arm()));
FORCE(hides_drag, tb_force_at(end, tb_sub(pull, end->v), arm()));
FORCE(feels_company, tb_force_at(end, tb_scale(terms->count > 1 ? 1 + 1e-13 : 1.0, pull), arm()));

TB_PLUGIN(TB_FORCE_LAW(sound), TB_FORCE_LAW(too_strong), TB_FORCE_LAW(no_torque), TB_FORCE_LAW(wrong_axes),
          TB_FORCE_LAW(infinite), TB_FORCE_LAW(hides_drag), TB_FORCE_LAW(feels_company));
