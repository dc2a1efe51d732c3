#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "solver/dg/batch_metrics.hpp"
#include "solver/physics/descriptor.hpp"
#include "solver/physics/gas.hpp"

namespace selvage::dg {

// Finds each cell's share of finite volumes. Hennemann and Gassner's indicator (arXiv:2008.12044)
// says how rough a cell is, but a smooth vortex on a coarse mesh is rough too. So "auto" also asks
// for compression, as in a shock, or for a jump between nodes, as at a contact. It looks for those
// only in batches that have a rough cell.
template <class Gas, int N>
class ShockIndicator {
  using Real = simd::Real;
  using State = typename Gas::State;
  static constexpr int dimension = Gas::dimension;
  static constexpr int nodes = power(N, dimension);
  static constexpr int lines = power(N, dimension - 1);

 public:
  // Keeps the factor that the batch's own state asks for, which its neighbours read too. That
  // state must just have been surveyed.
  [[gnu::noinline]] static void indicate(const Sweep& sweep, std::ptrdiff_t batch) {
    Real alpha = roughness(sweep);
    if (sweep.constants->scheme.shock_capturing == Capturing::automatic &&
        simd::any(alpha > Real(0.0))) {
      alpha *= abruptness(sweep, batch);
    }
    alpha.store_aligned(sweep.next_blending + batch * simd::lanes);
  }

  // The factors are read too seldom to stay in cache, and all of the volume term waits for them.
  SELVAGE_INLINE static void prefetch(const Sweep& sweep, std::ptrdiff_t batch) {
    constexpr std::ptrdiff_t count = 2 * dimension * simd::lanes;
    const std::int32_t* const across = sweep.blending_across + batch * count;
    simd::prefetch(across + count, count);  // the next batch's
    simd::prefetch(sweep.blending + batch * simd::lanes, simd::lanes);
    simd::prefetch(sweep.next_blending + batch * simd::lanes, simd::lanes);
    for (std::ptrdiff_t i = 0; i < count; ++i) simd::prefetch(sweep.blending + across[i], 1);
  }

  // The larger of each cell's own factor and half of each neighbour's.
  static Real blending(const Sweep& sweep, std::ptrdiff_t batch) {
    Real alpha = Real::load_aligned(sweep.blending + batch * simd::lanes);
    const std::int32_t* across = sweep.blending_across + batch * 2 * dimension * simd::lanes;
    for (int face = 0; face < 2 * dimension; ++face) {
      std::array<const double*, simd::lanes> neighbours;
      for (const double*& neighbour : neighbours) neighbour = sweep.blending + *across++;
      alpha = simd::max(alpha, Real(0.5) * simd::gather(neighbours, 0));
    }
    return alpha;
  }

 private:
  // From 0 at `least` to 1 at twice that. Where the state is unphysical, and gives a NaN, it is 1.
  static Real ramp(Real measure, double least) {
    const Real share = simd::fused(measure, Real(1 / least), Real(-1.0));
    return simd::select(share < Real(1.0), simd::max(share, Real(0.0)), Real(1.0));
  }

  SELVAGE_INLINE static Real roughness(const Sweep& sweep) {
    const Constants& constants = *sweep.constants;
    Real* const modes = reinterpret_cast<Real*>(sweep.scratch);
    // Each round transforms the fastest direction, and makes it the slowest.
    Real* from = modes;
    Real* to = modes + nodes;
    for (int d = 0; d < dimension; ++d, std::swap(from, to)) to_modes(constants.modes, from, to);

    // The energies of the modes whose highest degree is the top one, the next, or any lower.
    std::array<Real, 3> shells{Real(0.0), Real(0.0), Real(0.0)};
#pragma GCC unroll 1
    for (int line = 0; line < lines; ++line, from += N) {
      const int highest = std::max(line % N, line / N);
      Real low(0.0);
      for (int i = 0; i < N - 2; ++i) low = simd::fused(from[i], from[i], low);
      const Real next = from[N - 2] * from[N - 2];
      shells[0] = simd::fused(from[N - 1], from[N - 1], shells[0]);
      if (highest == N - 1) {
        shells[0] += low + next;
      } else if (highest == N - 2) {
        shells[1] += low + next;
      } else {
        shells[1] += next;
        shells[2] += low;
      }
    }
    const Real below_top = shells[1] + shells[2];
    Real share = shells[0] / (shells[0] + below_top);
    // At order 2 the next mode is the mean.
    if (N > 2) share = simd::max(share, shells[1] / below_top);

    constexpr double sharpness = 9.21024036697585;  // ln 9999
    const Real one(1.0);
    const Real least(constants.scheme.blend_min);
    const Real exponent = Real(sharpness) * (one - share / Real(constants.shock_threshold));
    Real alpha = one / (one + simd::exp(simd::max(exponent, Real(-50.0))));
    alpha = simd::select(alpha >= least, alpha, Real(0.0));
    alpha = simd::select(alpha > one - least, one, alpha);
    return simd::min(alpha, Real(constants.scheme.blend_max));
  }

  // From 0 in a smooth flow to 1 at a discontinuity.
  [[gnu::noinline]] static Real abruptness(const Sweep& sweep, std::ptrdiff_t batch) {
    const Constants& constants = *sweep.constants;
    const Gas gas(constants.equation);
    const GeneralMetrics<dimension, N> metrics(sweep, batch);
    const State* const u = reinterpret_cast<const State*>(sweep.state) + batch * nodes;
    auto* const derived = reinterpret_cast<typename Gas::Derived*>(sweep.scratch);
    Real temperature(0.0);
#pragma GCC unroll 1
    for (int node = 0; node < nodes; ++node) {
      derived[node] = gas.derive(u[node]);
      temperature += Gas::temperature(derived[node]);
    }

    const Real inverse_gamma(1 / physics::gas::gamma(constants.equation));
    const auto relative = [](Real a, Real b) { return (a - b) / (a + b); };
    Real jump(0.0);
    Real entropy_jump(0.0);
    Real inflow(0.0);
    Real least_section(std::numeric_limits<double>::infinity());
#pragma GCC unroll 1
    for (int direction = 0, stride = 1; direction < dimension; ++direction, stride *= N) {
      least_section =
          simd::min(least_section, metrics.normal(direction, lines / 2, N / 2).length());
#pragma GCC unroll 1
      for (int line = 0; line < lines; ++line) {
        const int first = line % stride + line / stride * stride * N;
        const int last = first + (N - 1) * stride;
        const Row& w = constants.weights;
        const Real share(w[line % N] / 2 * (dimension == 3 ? w[line / N] / 2 : 1));
        inflow +=
            share * (gas.flow(u[first], derived[first], metrics.normal(direction, line, 0)) -
                     gas.flow(u[last], derived[last], metrics.normal(direction, line, N - 1)));
#pragma GCC unroll 1
        for (int a = first, b = a + stride; a < last; a = b, b += stride) {
          const Real density = relative(u[a][Gas::density], u[b][Gas::density]);
          const Real isentropic =
              inverse_gamma * relative(derived[a].pressure, derived[b].pressure);
          jump = simd::max(jump, simd::max(simd::abs(density), simd::abs(isentropic)));
          entropy_jump = simd::max(entropy_jump, simd::abs(density - isentropic));
        }
      }
    }
    // For a shock, this is its jump in velocity over the speed of sound, at any order.
    const Real compression =
        inflow / (least_section * gas.signal_speed({Real(1.0 / nodes), temperature}));
    // Left alone, the split form would keep a jump that expands, since it makes no entropy.
    const Real by_flow = simd::max(ramp(compression, constants.least_compression),
                                   ramp(-compression, constants.least_expansion));
    return simd::max(by_flow, simd::max(ramp(jump, constants.least_jump),
                                        ramp(entropy_jump, constants.least_entropy_jump)));
  }

  // Even modes need only the sums of mirrored nodes, and odd ones only their differences.
  [[gnu::noinline]] static void to_modes(const Square& matrix, const Real* __restrict from,
                                         Real* __restrict to) {
#pragma GCC unroll 1
    for (int line = 0; line < lines; ++line, from += N) {
      std::array<std::array<Real, (N + 1) / 2>, 2> halves;
      for (int j = 0; j < N / 2; ++j) {
        halves[0][j] = from[j] + from[N - 1 - j];
        halves[1][j] = from[j] - from[N - 1 - j];
      }
      if (N % 2 == 1) halves[0][N / 2] = from[N / 2];
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) {
        Real sum = Real(matrix[i][0]) * halves[i % 2][0];
        for (int j = 1; j < (N + 1 - i % 2) / 2; ++j) {
          sum = simd::fused(Real(matrix[i][j]), halves[i % 2][j], sum);
        }
        to[i * lines + line] = sum;
      }
    }
  }
};

}  // namespace selvage::dg
