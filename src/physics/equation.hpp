#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/point.hpp"

namespace selvage::physics {

enum class BoundaryType { state, slip_wall, outflow };

// An equation as chosen at run time, with its pointwise functions that are not in the kernel.
// Euler's conserved variables are rho, rho_u, rho_v, (rho_w,) E, and its primitive ones
// rho, u, v, (w,) p. Advection's are its components.
struct Equation {
  enum class Kind { advection, euler };

  Kind kind = Kind::euler;
  int dimension = 0;
  double gamma = 1.4;
  Point velocity{};
  int components = 1;

  int variables() const { return kind == Kind::euler ? dimension + 2 : components; }
  std::vector<std::string> conserved_names() const;
  std::vector<std::string> primitive_names() const;

  // These two convert one node's variables in place.
  void to_conserved(std::span<double> values) const;
  void to_primitive(std::span<double> values) const;

  // Turn the state inside a face into the state outside. `normal` is outward, of unit length.
  void reflect(std::span<double> conserved, const Point& normal) const;
  void impose_pressure_if_subsonic(std::span<double> conserved, const Point& normal,
                                   double pressure) const;

  // Why a state lies outside the physical range, as in "the pressure is -0.3"; empty if it is in.
  std::string fault(std::span<const double> conserved) const;

  // Per unit volume. For advection they are 0 and half the sum of squares.
  double kinetic_energy(std::span<const double> conserved) const;
  double entropy(std::span<const double> conserved) const;
};

}  // namespace selvage::physics
