// The peer: Boost.odeint's classical Runge-Kutta on the equations of rk4_quat. Prints nanoseconds for each body-step.
//   odeint BODIES STEPS
#include <array>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

using State = std::array<double, 13>;
enum { X = 0, V = 3, W = 6, Q = 9 };

struct Body {
  State y;
  std::array<double, 3> gyroscopic; // (Iy - Iz) / Ix and so on

  void operator()(const State &u, State &rate, double /*t*/) const {
    const double *w = &u[W], *q = &u[Q + 1];
    for (int i = 0; i < 3; i++) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      rate[X + i] = u[V + i];
      rate[V + i] = i == 2 ? -9.81 : 0;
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
  const Body tumbler = {{0, 0, 0, 0, 0, 0, 1, 0.5, 1.5, 1, 0, 0, 0}, {-0.5, 0.75, -0.4}};
  std::vector<Body> bodies(std::strtoul(words[1], nullptr, 10), tumbler);
  boost::numeric::odeint::runge_kutta4<State> stepper;

  const auto start = std::chrono::steady_clock::now();
  for (long step = 0; step < steps; step++) {
    for (Body &body : bodies) {
      State &y = body.y;
      stepper.do_step(std::cref(body), y, 0., 1e-3);
      const double scale = 1 / std::sqrt(y[Q] * y[Q] + y[Q + 1] * y[Q + 1] + y[Q + 2] * y[Q + 2] + y[Q + 3] * y[Q + 3]);
      for (int i = Q; i < Q + 4; i++) y[i] *= scale;
    }
  }
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  std::printf("%g %.17g\n", taken.count() / double(steps) / double(bodies.size()), bodies.back().y[Q]);
}
