#pragma once

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>

#include "solver/physics/descriptor.hpp"
#include "solver/physics/gas.hpp"

namespace selvage::physics {

// The compressible Euler equations of an ideal gas.
template <int Dimension>
class EulerFluxes {
 public:
  static constexpr int dimension = Dimension;
  static constexpr int variables = dimension + 2;
  static constexpr int density = 0;
  static constexpr int momentum = 1;
  static constexpr int energy = dimension + 1;
  using State = std::array<Real, variables>;

  // What every flux at a node needs, worked out once.
  struct Derived {
    Real inverse_density;
    Real pressure;
  };

  explicit EulerFluxes(const Equation& equation)
      : gamma_(gas::gamma(equation)),
        gamma_less_one_(gamma_ - 1),
        four_over_gamma_less_one_(4 / (gamma_ - 1)) {}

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
    const Real pressures = at_left.pressure + at_right.pressure;
    simd::unrolled<energy>([&](auto v) SELVAGE_INLINE_LAMBDA {
      f[v] = left[v] * from_left + right[v] * from_right;
      if constexpr (v != density) f[v] = half.add_component(v - momentum, pressures, f[v]);
    });
    f[energy] = fused(left[energy], from_left, at_left.pressure * flow_left) +
                fused(right[energy], from_right, at_right.pressure * flow_right);
    return f;
  }

  // Toro's HLLC flux with Einfeldt's wave speeds. All speeds carry the length of n.
  SELVAGE_INLINE State hllc(const State& left, const State& right, const auto& n) const {
    const Real zero(0.0);
    const Real area_squared = n.length_squared();
    Derived at_left = derive(left);
    Derived at_right = derive(right);
    const Real flow_left = flow(left, at_left, n);
    const Real flow_right = flow(right, at_right, n);
    const auto sound = [&](Real t) { return simd::sqrt(t * (Real(gamma_) * area_squared)); };

    // Roe's average, in a form whose temperature cannot be negative.
    const Real root = simd::sqrt(left[density] * right[density]);
    const Real inverse_sum = Real(1.0) / fused(Real(2.0), root, left[density] + right[density]);
    const Real weight_left = (left[density] + root) * inverse_sum;
    const Real weight_right = (right[density] + root) * inverse_sum;
    std::array<Real, dimension> jump;
    for (int d = 0; d < dimension; ++d) {
      jump[d] = right[momentum + d] * at_right.inverse_density -
                left[momentum + d] * at_left.inverse_density;
    }
    const Real mean_flow = weight_left * flow_left + weight_right * flow_right;
    const Real mean_sound =
        sound(fused(weight_left * weight_right * Real(0.5 * gamma_less_one_ / gamma_),
                    dot<dimension>(jump.data(), jump.data()),
                    weight_left * temperature(at_left) + weight_right * temperature(at_right)));
    const Real slowest = simd::min(flow_left - sound(temperature(at_left)), mean_flow - mean_sound);
    const Real fastest =
        simd::max(flow_right + sound(temperature(at_right)), mean_flow + mean_sound);

    const Real mass_left = left[density] * (slowest - flow_left);
    const Real mass_right = right[density] * (fastest - flow_right);
    const Real contact = fused(area_squared, at_right.pressure - at_left.pressure,
                               mass_left * flow_left - mass_right * flow_right) /
                         (mass_left - mass_right);
    // The mean of the two sides' equal values, so that a contact at rest favours neither.
    const Real star_pressure =
        Real(0.5) *
        ((at_left.pressure + at_right.pressure) +
         (mass_left * (contact - flow_left) + mass_right * (contact - flow_right)) / area_squared);

    const simd::Mask from_left = (slowest >= zero) | ((fastest > zero) & (contact >= zero));
    const simd::Mask supersonic = (slowest >= zero) | (fastest <= zero);
    const Real wave = simd::select(supersonic, zero, simd::select(from_left, slowest, fastest));
    const Real share = simd::select(supersonic, Real(-1.0), contact / (wave - contact));
    const Real upwind_flow = simd::select(from_left, flow_left, flow_right);
    const Real upwind_push = -share * simd::select(from_left, at_left.pressure, at_right.pressure);
    const Real star_push = (Real(1.0) + share) * star_pressure;
    const Real carried = share * (wave - upwind_flow);

    State f;
    for (int v = 0; v < variables; ++v) f[v] = carried * simd::select(from_left, left[v], right[v]);
    for (int d = 0; d < dimension; ++d) {
      f[momentum + d] = n.add_component(d, upwind_push + star_push, f[momentum + d]);
    }
    f[energy] = fused(star_push, contact, fused(upwind_push, upwind_flow, f[energy]));
    return f;
  }

  // What the two-point flux needs of each node.
  struct PairPoint : Derived {
    Real density;
    Real beta;  // density over pressure
    Real temperature;
    std::array<Real, dimension> velocity;
  };

  // In place, since GCC would write a returned one twice.
  SELVAGE_INLINE void find_pair_point(const State& u, PairPoint& point) const {
    Derived derived = derive(u);
    point.inverse_density = derived.inverse_density;
    point.pressure = derived.pressure;
    point.density = u[density];
    point.beta = u[density] / derived.pressure;
    point.temperature = temperature(derived);
    for (int d = 0; d < dimension; ++d) {
      point.velocity[d] = u[momentum + d] * derived.inverse_density;
    }
  }

  // Ranocha's entropy-conserving, kinetic-energy-preserving flux (doi:10.1145/3625559), along
  // twice `half`.
  SELVAGE_INLINE State two_point_flux(const PairPoint& a, const PairPoint& b,
                                      const LogarithmicMeans& means, const auto& half) const {
    const Real flow_a = half.dot(a.velocity.data());
    const Real flow_b = half.dot(b.velocity.data());
    const Real half_mass = means.half_density * (flow_a + flow_b);

    State f;
    f[density] = half_mass + half_mass;
    for (int d = 0; d < dimension; ++d) {
      f[momentum + d] = half.add_component(d, a.pressure + b.pressure,
                                           half_mass * (a.velocity[d] + b.velocity[d]));
    }
    const Real specific = fused(Real(four_over_gamma_less_one_), means.half_inverse_beta,
                                dot<dimension>(a.velocity.data(), b.velocity.data()));
    f[energy] = fused(half_mass, specific, a.pressure * flow_b + b.pressure * flow_a);
    return f;
  }

  // Density times pressure, up to a constant factor, which shows where the shocks are.
  SELVAGE_INLINE static Real shock_variable(const State& u) {
    return fused(dot<dimension>(&u[momentum], &u[momentum]), Real(-0.5), u[density] * u[energy]);
  }

  // Both per unit volume.
  SELVAGE_INLINE static Real kinetic_energy(const State& u, const Derived& derived) {
    return Real(0.5) * dot<dimension>(&u[momentum], &u[momentum]) * derived.inverse_density;
  }
  SELVAGE_INLINE Real entropy(const State& u, const Derived& derived) const {
    const Real specific = fused(Real(-gamma_), simd::log(u[density]), simd::log(derived.pressure));
    return u[density] * specific * Real(-1 / gamma_less_one_);
  }

  // Times the gas constant.
  SELVAGE_INLINE static Real temperature(const Derived& derived) {
    return derived.pressure * derived.inverse_density;
  }

 private:
  double gamma_;
  double gamma_less_one_;
  double four_over_gamma_less_one_;
};

struct Euler : DescriptorDefaults {
  template <int Dimension>
  using Fluxes = EulerFluxes<Dimension>;

  static constexpr const char* name = "euler";
  static constexpr bool gas = true;
  static constexpr int reflected_vector = 1;

  static std::vector<Parameter> parameters() {
    return {{.key = "gamma", .fallback = 1.4, .above = 1}};
  }

  static Names conserved_names(int dimension) {
    return in(dimension, {"rho", "rho_u", "rho_v", "rho_w", "E"});
  }
  static Names primitive_names(int dimension) { return in(dimension, {"rho", "u", "v", "w", "p"}); }

  static void to_conserved(const Equation& equation, std::span<double> node) {
    for (double& component : gas::vector_part(node)) component *= node[0];
    gas::set_pressure(equation, node, node.back());
  }

  static void to_primitive(const Equation& equation, std::span<double> node) {
    node.back() = gas::pressure(equation, node);
    for (double& component : gas::vector_part(node)) component /= node[0];
  }

  static bool all_waves_leave(const Equation& equation, std::span<const double> conserved,
                              const Point& normal) {
    return gas::velocity_along(conserved, normal) >= gas::sound_speed(equation, conserved);
  }

  static std::string fault(const Equation& equation, std::span<const double> finite) {
    if (finite[0] <= 0) return fmt::format("the density is {:.6g}", finite[0]);
    const double p = gas::pressure(equation, finite);
    return p <= 0 ? fmt::format("the pressure is {:.6g}", p) : "";
  }

 private:
  static Names in(int dimension, Names names) {
    if (dimension == 2) names.erase(names.begin() + 3);
    return names;
  }
};

}  // namespace selvage::physics
