// The peer: Boost.odeint's classical Runge-Kutta on the equations of rk4_quat. Prints nanoseconds for each body-step.
// With -DLANES=8 each of its numbers is a vector of eight bodies.
//   odeint BODIES STEPS
#include <array>
#include <boost/numeric/odeint/stepper/runge_kutta4_classic.hpp>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

#ifdef LANES
using Real = double __attribute__((vector_size(LANES * sizeof(double))));
double first(Real x) { return x[0]; }
Real root(Real x) {
  for (int k = 0; k < LANES; k++) x[k] = std::sqrt(x[k]);
  return x;
}
#else
enum { LANES = 1 };
using Real = double;
double first(Real x) { return x; }
Real root(Real x) { return std::sqrt(x); }
#endif

constexpr Real zero = {};

using State = std::array<Real, 13>;
enum { X = 0, V = 3, W = 6, Q = 9 };

struct Body {
  State y;
  std::array<Real, 3> gyroscopic; // (Iy - Iz) / Ix and so on

  void operator()(const State &u, State &rate, double /*t*/) const {
    const Real *w = &u[W], *q = &u[Q + 1];
    for (int i = 0; i < 3; i++) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      rate[X + i] = u[V + i];
      rate[V + i] = zero + (i == 2 ? -9.81 : 0);
      rate[W + i] = gyroscopic[i] * w[j] * w[k];
      rate[Q + 1 + i] = (u[Q] * w[i] + q[j] * w[k] - q[k] * w[j]) / 2;
    }
    rate[Q] = -(q[0] * w[0] + q[1] * w[1] + q[2] * w[2]) / 2;
  }
};

} // namespace

int main(int count, char **words) {
  if (count != 3) return std::fputs("Usage: odeint BODIES STEPS\n", stderr), 2;
  const long steps = std::strtol(words[2], nullptr, 10);
  Body tumbler = {{}, {zero - 0.5, zero + 0.75, zero - 0.4}};
  tumbler.y[W] += 1, tumbler.y[W + 1] += 0.5, tumbler.y[W + 2] += 1.5, tumbler.y[Q] += 1;
  std::vector<Body> bodies(std::strtoul(words[1], nullptr, 10) / LANES, tumbler);
  boost::numeric::odeint::runge_kutta4_classic<State> stepper;

  const auto start = std::chrono::steady_clock::now();
  for (long step = 0; step < steps; step++) {
    for (Body &body : bodies) {
      State &y = body.y;
      stepper.do_step(std::cref(body), y, 0., 1e-3);
      const Real scale = 1 / root(y[Q] * y[Q] + y[Q + 1] * y[Q + 1] + y[Q + 2] * y[Q + 2] + y[Q + 3] * y[Q + 3]);
      for (int i = Q; i < Q + 4; i++) y[i] *= scale;
    }
  }
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  std::printf("%g %.17g\n", taken.count() / double(steps) / double(bodies.size() * LANES), first(bodies.back().y[Q]));
}
