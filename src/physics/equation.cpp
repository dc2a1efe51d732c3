#include "physics/equation.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace selvage::physics {
namespace {

double dot(std::span<const double> a, const double* b) {
  return std::inner_product(a.begin(), a.end(), b, 0.0);
}

// Euler's variables are the density, a vector, and the energy or the pressure.
template <class T>
std::span<T> vector_part(std::span<T> values) {
  return values.subspan(1, values.size() - 2);
}

double pressure_of(const Equation& equation, std::span<const double> conserved) {
  return (equation.gamma - 1) * (conserved.back() - equation.kinetic_energy(conserved));
}

std::vector<std::string> names(const Equation& equation, std::vector<std::string> euler_3d) {
  if (equation.kind == Equation::Kind::euler) {
    if (equation.dimension == 2) euler_3d.erase(euler_3d.begin() + 3);
    return euler_3d;
  }
  if (equation.components == 1) return {"u"};
  std::vector<std::string> components;
  for (int i = 1; i <= equation.components; ++i) components.push_back(fmt::format("u{}", i));
  return components;
}

}  // namespace

std::vector<std::string> Equation::conserved_names() const {
  return names(*this, {"rho", "rho_u", "rho_v", "rho_w", "E"});
}

std::vector<std::string> Equation::primitive_names() const {
  return names(*this, {"rho", "u", "v", "w", "p"});
}

void Equation::to_conserved(std::span<double> values) const {
  if (kind != Kind::euler) return;
  for (double& component : vector_part(values)) component *= values[0];
  values.back() = values.back() / (gamma - 1) + kinetic_energy(values);
}

void Equation::to_primitive(std::span<double> values) const {
  if (kind != Kind::euler) return;
  values.back() = pressure_of(*this, values);
  for (double& component : vector_part(values)) component /= values[0];
}

void Equation::reflect(std::span<double> conserved, const Point& normal) const {
  if (kind != Kind::euler) {
    // The mean of the two sides, and so the central flux through the wall, is zero.
    for (double& component : conserved) component = -component;
    return;
  }
  const std::span<double> momentum = vector_part(conserved);
  const double outward = dot(momentum, normal.data());
  for (int d = 0; d < dimension; ++d) momentum[d] -= 2 * outward * normal[d];
}

void Equation::impose_pressure_if_subsonic(std::span<double> conserved, const Point& normal,
                                           double pressure) const {
  if (kind != Kind::euler) return;
  const double outward = dot(vector_part(conserved), normal.data()) / conserved[0];
  if (outward < std::sqrt(gamma * pressure_of(*this, conserved) / conserved[0])) {
    conserved.back() = pressure / (gamma - 1) + kinetic_energy(conserved);
  }
}

std::string Equation::fault(std::span<const double> conserved) const {
  if (kind == Kind::euler && conserved[0] <= 0) {
    return fmt::format("the density is {:.6g}", conserved[0]);
  }
  for (std::size_t v = 0; v < conserved.size(); ++v) {
    if (!std::isfinite(conserved[v])) return conserved_names()[v] + " is not finite";
  }
  if (kind == Kind::euler && pressure_of(*this, conserved) <= 0) {
    return fmt::format("the pressure is {:.6g}", pressure_of(*this, conserved));
  }
  return {};
}

double Equation::kinetic_energy(std::span<const double> conserved) const {
  if (kind != Kind::euler) return 0;
  return 0.5 * dot(vector_part(conserved), &conserved[1]) / conserved[0];
}

double Equation::entropy(std::span<const double> conserved) const {
  if (kind != Kind::euler) return 0.5 * dot(conserved, conserved.data());
  const double specific = std::log(pressure_of(*this, conserved)) - gamma * std::log(conserved[0]);
  return -conserved[0] * specific / (gamma - 1);
}

}  // namespace selvage::physics
