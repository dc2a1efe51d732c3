#pragma once

#include <array>
#include <limits>

#include "physics/equation.hpp"
#include "physics/normal.hpp"

namespace selvage::physics {

// The compressible Euler equations of an ideal gas.
template <int Dimension>
class Euler {
 public:
  static constexpr int dimension = Dimension;
  static constexpr int variables = dimension + 2;
  static constexpr bool has_two_point_flux = true;
  using State = std::array<Real, variables>;

  // What every flux at a node needs, worked out once.
  struct Derived {
    Real inverse_density;
    Real pressure;
  };

  explicit Euler(const Equation& equation)
      : gamma_(equation.gamma),
        gamma_less_one_(equation.gamma - 1),
        inverse_gamma_less_one_(1 / (equation.gamma - 1)) {}

  SELVAGE_INLINE Derived derive(const State& u) const {
    const Real inverse_density = Real(1.0) / u[density];
    const Real momentum_squared = dot<dimension>(&u[momentum], &u[momentum]);
    const Real internal = fused(momentum_squared * Real(-0.5), inverse_density, u[energy]);
    return {inverse_density, Real(gamma_less_one_) * internal};
  }

  SELVAGE_INLINE simd::Mask admits(const State& u, const Derived& derived) const {
    const Real zero(0.0);
    const Real infinity(std::numeric_limits<double>::infinity());
    return (u[density] > zero) & (derived.pressure > zero) & (u[density] + u[energy] < infinity);
  }

  // The velocity along n.
  SELVAGE_INLINE Real flow(const State& u, const Derived& derived, const auto& n) const {
    return n.dot(&u[momentum]) * derived.inverse_density;
  }

  // One variable at a time, so that a line of nodes fits in the registers.
  SELVAGE_INLINE Real flux(int variable, const State& u, const Derived& derived, Real flow,
                           const auto& n) const {
    if (variable == density) return n.dot(&u[momentum]);
    if (variable == energy) return (u[energy] + derived.pressure) * flow;
    return n.add_component(variable - momentum, derived.pressure, u[variable] * flow);
  }

  // How fast waves outrun the flow.
  SELVAGE_INLINE Real signal_speed(const Derived& derived) const {
    return simd::sqrt(Real(gamma_) * temperature(derived));
  }

  // With `upwinding` 0 in place of 1, this is the central flux.
  SELVAGE_INLINE State rusanov(const State& left, const Derived& at_left, const State& right,
                               const auto& n, Real upwinding) const {
    const auto half = n * Real(0.5);
    Derived at_right = derive(right);
    const Real flow_left = flow(left, at_left, half);
    const Real flow_right = flow(right, at_right, half);
    const Real hotter = simd::max(temperature(at_left), temperature(at_right));
    const Real fastest = simd::max(simd::abs(flow_left), simd::abs(flow_right)) +
                         simd::sqrt(hotter * (Real(gamma_) * half.length_squared()));
    const Real from_left = fused(upwinding, fastest, flow_left);
    const Real from_right = fused(-upwinding, fastest, flow_right);

    State f;
    for (int v = 0; v < energy; ++v) f[v] = left[v] * from_left + right[v] * from_right;
    const Real pressures = at_left.pressure + at_right.pressure;
    for (int d = 0; d < dimension; ++d) {
      f[momentum + d] = half.add_component(d, pressures, f[momentum + d]);
    }
    f[energy] = fused(left[energy], from_left, at_left.pressure * flow_left) +
                fused(right[energy], from_right, at_right.pressure * flow_right);
    return f;
  }

  // What the two-point flux needs of each node. A node's logarithms serve all its pairs.
  struct PairPoint {
    Real density;
    Real log_density;
    Real beta;  // density over pressure
    Real log_beta;
    Real pressure;
    std::array<Real, dimension> velocity;
  };

  SELVAGE_INLINE PairPoint pair_point(const State& u, const Derived& derived) const {
    const Real beta = u[density] / derived.pressure;
    PairPoint point{u[density], simd::log(u[density]), beta, simd::log(beta), derived.pressure, {}};
    for (int d = 0; d < dimension; ++d) {
      point.velocity[d] = u[momentum + d] * derived.inverse_density;
    }
    return point;
  }

  // Ranocha's entropy-conserving, kinetic-energy-preserving flux (doi:10.1145/3625559).
  SELVAGE_INLINE State two_point_flux(const PairPoint& a, const PairPoint& b, const auto& n) const {
    const auto half = n * Real(0.5);
    Fraction mean_density = logarithmic_mean(a.density, a.log_density, b.density, b.log_density);
    Fraction mean_beta = logarithmic_mean(a.beta, a.log_beta, b.beta, b.log_beta);
    const Real flow_a = half.dot(a.velocity.data());
    const Real flow_b = half.dot(b.velocity.data());

    State f;
    f[density] = mean_density.numerator / mean_density.denominator * (flow_a + flow_b);
    const Real half_mass = Real(0.5) * f[density];
    for (int d = 0; d < dimension; ++d) {
      f[momentum + d] = half.add_component(d, a.pressure + b.pressure,
                                           half_mass * (a.velocity[d] + b.velocity[d]));
    }
    const Real internal =
        Real(inverse_gamma_less_one_) * mean_beta.denominator / mean_beta.numerator;
    const Real work = a.pressure * flow_b + b.pressure * flow_a;
    f[energy] = fused(half_mass, dot<dimension>(a.velocity.data(), b.velocity.data()),
                      fused(f[density], internal, work));
    return f;
  }

 private:
  static constexpr int density = 0;
  static constexpr int momentum = 1;
  static constexpr int energy = dimension + 1;

  struct Fraction {
    Real numerator;
    Real denominator;
  };

  // (b - a) / (log b - log a). For close values that cancels, and the mean is taken as
  // (a + b) / 2 * tanh(x) / x, with x half the difference of the logarithms, by its series.
  SELVAGE_INLINE static Fraction logarithmic_mean(Real a, Real log_a, Real b, Real log_b) {
    const Real log_ratio = log_b - log_a;
    const Real z = log_ratio * log_ratio;
    Real series = fused(z, Real(31.0 / 725760), Real(-17.0 / 40320));
    series = fused(z, series, Real(1.0 / 240));
    series = fused(z, series, Real(-1.0 / 24));
    series = fused(z, series, Real(0.5));
    const simd::Mask close = z < Real(2e-3);
    return {simd::select(close, (a + b) * series, b - a),
            simd::select(close, Real(1.0), log_ratio)};
  }

  SELVAGE_INLINE static Real temperature(const Derived& derived) {
    return derived.pressure * derived.inverse_density;
  }

  double gamma_;
  double gamma_less_one_;
  double inverse_gamma_less_one_;
};

}  // namespace selvage::physics
