#pragma once

#include <array>

#include "solver/physics/euler.hpp"
#include "solver/physics/viscosity.hpp"

namespace selvage::physics {

// What the compressible Navier-Stokes equations add to Euler's: Newtonian stress with Stokes's
// hypothesis, and Fourier's heat flux, with a constant Prandtl number.
template <int Dimension>
class ViscousFluxes {
 public:
  static constexpr int dimension = Dimension;
  // The velocity and p / rho have gradients, and momentum and energy have viscous fluxes.
  static constexpr int variables = dimension + 1;
  using State = typename EulerFluxes<dimension>::State;
  using Values = std::array<Real, variables>;
  using Vectors = std::array<std::array<Real, dimension>, variables>;

  explicit ViscousFluxes(const Equation& equation)
      : inviscid_(equation),
        law_(equation),
        viscosity_(gas::viscosity(equation)),
        conductivity_(viscosity_ * gas::gamma(equation) /
                      ((gas::gamma(equation) - 1) * gas::prandtl(equation))) {}

  SELVAGE_INLINE Values primitives(const State& u) const {
    auto derived = inviscid_.derive(u);
    Values values;
    for (int d = 0; d < dimension; ++d) values[d] = u[1 + d] * derived.inverse_density;
    values[dimension] = inviscid_.temperature(derived);
    return values;
  }

  // `scale` multiplies the gradients.
  SELVAGE_INLINE Vectors flux(const Values& values, const Vectors& gradients, Real scale) const {
    scale = law_.scaled(scale, values[dimension]);
    const Real viscosity = Real(viscosity_) * scale;
    Real divergence = gradients[0][0];
    for (int d = 1; d < dimension; ++d) divergence += gradients[d][d];
    const Real bulk = divergence * viscosity * Real(-2.0 / 3);

    Vectors f;
    for (int i = 0; i < dimension; ++i) {
      f[i][i] = fused(viscosity + viscosity, gradients[i][i], bulk);
      for (int j = 0; j < i; ++j) {
        // A chained assignment would cost a further store with GCC.
        f[i][j] = viscosity * (gradients[i][j] + gradients[j][i]);
        f[j][i] = viscosity * (gradients[i][j] + gradients[j][i]);
      }
    }
    for (int d = 0; d < dimension; ++d) {
      f[dimension][d] = fused(Real(conductivity_) * scale, gradients[dimension][d],
                              dot<dimension>(f[d].data(), values.data()));
    }
    return f;
  }

 private:
  EulerFluxes<dimension> inviscid_;
  ViscosityLaw law_;
  double viscosity_;
  double conductivity_;
};

struct NavierStokes : Euler {
  template <int Dimension>
  using Viscous = ViscousFluxes<Dimension>;

  static constexpr const char* name = "navier-stokes";
  static constexpr bool viscous = true;

  static std::vector<Parameter> parameters() {
    return {Euler::parameters().front(),
            {.key = "viscosity", .meaning = "the dynamic viscosity", .at_least = 0},
            {.key = "prandtl", .fallback = 0.72, .above = 0},
            {.key = "gas_constant", .fallback = 1, .above = 0},
            {.key = "sutherland",
             .fallback = 0,
             .form = Parameter::Form::table,
             .entries = {"T", "S"}}};
  }
};

}  // namespace selvage::physics
