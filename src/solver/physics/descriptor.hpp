#pragma once

#include <concepts>

#include "solver/physics/equation.hpp"
#include "solver/physics/logarithmic_mean.hpp"
#include "solver/physics/normal.hpp"

// An equation is one file. It holds the fluxes, which the kernel calls on vectors, and a
// descriptor, with the names and the functions of one node. This file says what they must offer.
namespace selvage::physics {

template <class F>
concept InviscidFluxes = requires(const F fluxes, typename F::State u, typename F::Derived derived,
                                  Real x, Normal<F::dimension> n) {
  requires std::constructible_from<F, Equation>;
  { fluxes.derive(u) } -> std::same_as<typename F::Derived>;
  { fluxes.admits(u, derived) } -> std::same_as<simd::Mask>;
  { fluxes.flow(u, derived, n) } -> std::same_as<Real>;
  { fluxes.flux(F::variables - 1, u, derived, x, n) } -> std::same_as<Real>;
  { fluxes.signal_speed(derived) } -> std::same_as<Real>;
  { fluxes.rusanov(u, derived, u, n, x) } -> std::same_as<typename F::State>;
};

// These also allow the split form, the other face fluxes, shock capturing and positivity. Any other
// equation has no kinetic energy, and half the sum of its squares for an entropy.
template <class F>
concept GasFluxes = InviscidFluxes<F> &&
    requires(const F fluxes, typename F::State u, typename F::Derived derived,
             typename F::PairPoint point, LogarithmicMeans means, Normal<F::dimension> n) {
  { fluxes.hllc(u, u, n) } -> std::same_as<typename F::State>;
  fluxes.find_pair_point(u, point);
  { fluxes.two_point_flux(point, point, means, n) } -> std::same_as<typename F::State>;
  { fluxes.shock_variable(u) } -> std::same_as<Real>;
  { fluxes.kinetic_energy(u, derived) } -> std::same_as<Real>;
  { fluxes.entropy(u, derived) } -> std::same_as<Real>;
};

// A descriptor derives from this, and hides what it does otherwise. Equation says what each means.
struct DescriptorDefaults {
  static constexpr bool gas = false;
  static constexpr bool viscous = false;
  static constexpr int reflected_vector = -1;

  // More than one only if a field has one variable.
  static int fields(const Equation& /*equation*/) { return 1; }
  static void to_conserved(const Equation& /*equation*/, std::span<double> /*node*/) {}
  static void to_primitive(const Equation& /*equation*/, std::span<double> /*node*/) {}
  static bool all_waves_leave(const Equation& /*equation*/, std::span<const double> /*conserved*/,
                              const Point& /*normal*/) {
    return false;
  }
  static std::string fault(const Equation& /*equation*/, std::span<const double> /*finite*/) {
    return {};
  }
};

template <class E>
concept Descriptor = std::derived_from<E, DescriptorDefaults> && requires(int dimension) {
  requires InviscidFluxes<typename E::template Fluxes<3>>;
  requires E::gas == GasFluxes<typename E::template Fluxes<3>>;
  { E::name } -> std::convertible_to<std::string>;
  { E::parameters() } -> std::same_as<std::vector<Parameter>>;
  { E::conserved_names(dimension) } -> std::same_as<Names>;
  { E::primitive_names(dimension) } -> std::same_as<Names>;
};

}  // namespace selvage::physics
