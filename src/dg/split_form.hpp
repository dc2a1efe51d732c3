#pragma once

#include <array>

#include "dg/sweep.hpp"
#include "physics/equations.hpp"

namespace selvage::dg {

// Flux differencing along the lines of one batch.
template <class Gas, int N>
class SplitForm {
  using Real = simd::Real;
  using State = typename Gas::State;
  using PairPoint = typename Gas::PairPoint;
  static constexpr int nodes = power(N, Gas::dimension);
  using Means = std::array<physics::LogarithmicMeans, N*(N - 1) / 2>;

 public:
  // `weight` multiplies the whole volume term.
  SELVAGE_INLINE void prepare(const Gas& gas, const State* u, const typename Gas::Derived* derived,
                              Real weight) {
    for (int node = 0; node < nodes; ++node) points_[node] = gas.pair_point(u[node], derived[node]);
    quarter_weight_ = Real(0.25) * weight;
    has_logarithms_ = false;
  }

  // The two-point flux is symmetric, so each pair of nodes is visited once.
  template <int Stride>
  SELVAGE_INLINE void add_line(const Gas& gas, const Square& matrix, std::ptrdiff_t first,
                               const auto& normals, const auto& begin, const auto& end) {
    find_means(first, Stride);
    const PairPoint* const points = &points_[first];
    const physics::LogarithmicMeans* means = means_.data();
    std::array<State, N> sum;
    for (int i = 0; i < N; ++i) {
      for (int v = 0; v < Gas::variables; ++v) sum[i][v] = begin(i, v);
    }
    for (int i = 0; i < N; ++i) {
      State own;
      for (int v = 0; v < Gas::variables; ++v) own[v] = sum[i][v];
      for (int j = i + 1; j < N; ++j) {
        State flux = gas.two_point_flux(points[i * Stride], points[j * Stride], *means++,
                                        (normals[i] + normals[j]) * quarter_weight_);
        for (int v = 0; v < Gas::variables; ++v) {
          own[v] = simd::fused(Real(matrix[i][j]), flux[v], own[v]);
          sum[j][v] = simd::fused(Real(matrix[j][i]), flux[v], sum[j][v]);
        }
      }
      for (int v = 0; v < Gas::variables; ++v) end(i, v, own[v]);
    }
  }

 private:
  // In a loop of their own, the pairs' long chains of arithmetic overlap.
  [[gnu::noinline]] void find_means(std::ptrdiff_t first, std::ptrdiff_t stride) {
    const PairPoint* const points = &points_[first];
    physics::LogarithmicMeans* means = means_.data();
    Real spread(0.0);
    for (int i = 0; i < N; ++i) {
      for (int j = i + 1; j < N; ++j) {
        physics::MeanSeries series = physics::mean_series(points[i * stride], points[j * stride]);
        *means++ = series.means;
        spread = simd::max(spread, series.spread);
      }
    }
    if (!simd::all(spread < Real(physics::surely_close))) find_distant_means(first, stride);
  }

  [[gnu::noinline]] void find_distant_means(std::ptrdiff_t first, std::ptrdiff_t stride) {
    if (!has_logarithms_) {
#pragma GCC unroll 1
      for (int node = 0; node < nodes; ++node)
        logarithms_[node] = physics::logarithms(points_[node]);
      has_logarithms_ = true;
    }
    physics::LogarithmicMeans* means = means_.data();
#pragma GCC unroll 1
    for (std::ptrdiff_t a = first; a < first + N * stride; a += stride) {
      for (std::ptrdiff_t b = a + stride; b < first + N * stride; b += stride, ++means) {
        *means = physics::logarithmic_means(*means, points_[a], logarithms_[a], points_[b],
                                            logarithms_[b]);
      }
    }
  }

  Real quarter_weight_;
  Means means_;
  std::array<PairPoint, nodes> points_;
  std::array<physics::Logarithms, nodes> logarithms_;
  bool has_logarithms_;
};

}  // namespace selvage::dg
