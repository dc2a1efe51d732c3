#pragma once

#include <array>
#include <limits>

#include "physics/equation.hpp"
#include "physics/normal.hpp"

namespace selvage::physics {

// One component carried at a constant velocity. The kernel runs once for each component.
template <int Dimension>
class Advection {
 public:
  static constexpr int dimension = Dimension;
  static constexpr int variables = 1;
  static constexpr bool has_two_point_flux = false;
  using State = std::array<Real, variables>;
  struct Derived {};
  struct PairPoint {};

  explicit Advection(const Equation& equation) {
    for (int d = 0; d < dimension; ++d) velocity_[d] = equation.velocity[d];
  }

  SELVAGE_INLINE Derived derive(const State& /*u*/) const { return {}; }

  SELVAGE_INLINE simd::Mask admits(const State& u, const Derived& /*derived*/) const {
    return simd::abs(u[0]) < Real(std::numeric_limits<double>::infinity());
  }

  SELVAGE_INLINE Real flow(const State& /*u*/, const Derived& /*derived*/, const auto& n) const {
    return n.dot(velocity_.data());
  }

  SELVAGE_INLINE Real flux(int /*variable*/, const State& u, const Derived& /*derived*/, Real flow,
                           const auto& /*n*/) const {
    return u[0] * flow;
  }

  SELVAGE_INLINE Real signal_speed(const Derived& /*derived*/) const { return Real(0.0); }

  SELVAGE_INLINE State rusanov(const State& left, const Derived& derived, const State& right,
                               const auto& n, Real upwinding) const {
    const Real half_flow = flow(left, derived, n * Real(0.5));
    const Real damping = upwinding * simd::abs(half_flow);
    return {left[0] * (half_flow + damping) + right[0] * (half_flow - damping)};
  }

 private:
  std::array<Real, dimension> velocity_;
};

}  // namespace selvage::physics
