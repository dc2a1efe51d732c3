#pragma once

#include "solver/physics/descriptor.hpp"

namespace selvage::dg {

// Any face flux of a gas, along any normal. Only Rusanov's is cheap enough to gain from being
// compiled into each loop.
template <physics::GasFluxes Gas>
[[gnu::noinline]] void face_flux(const Gas& gas, physics::FaceFlux kind,
                                 const typename Gas::State& left, const typename Gas::State& right,
                                 const physics::Normal<Gas::dimension>& n,
                                 typename Gas::State& flux) {
  using physics::FaceFlux;
  using simd::Real;
  switch (kind) {
    case FaceFlux::rusanov:
    case FaceFlux::central:
      flux =
          gas.rusanov(left, gas.derive(left), right, n, Real(kind == FaceFlux::rusanov ? 1. : 0.));
      return;
    case FaceFlux::hllc:
      flux = gas.hllc(left, right, n);
      return;
    case FaceFlux::ranocha:
      typename Gas::PairPoint a;
      typename Gas::PairPoint b;
      gas.find_pair_point(left, a);
      gas.find_pair_point(right, b);
      physics::LogarithmicMeans means;
      physics::close_means<1>(
          [&](int /*pair*/, int end) -> auto& { return end == 0 ? a : b; }, &means);
      physics::widen(means, a, b, [](const auto& point) { return physics::logarithms(point); });
      flux = gas.two_point_flux(a, b, means, n * Real(0.5));
      return;
  }
}

}  // namespace selvage::dg
