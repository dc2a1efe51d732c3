#pragma once

#include <algorithm>
#include <array>
#include <bitset>

#include "solver/dg/sweep.hpp"
#include "solver/physics/descriptor.hpp"

namespace selvage::dg {

// Flux differencing along the lines of one batch.
template <class Gas, int N>
class SplitForm {
  using Real = simd::Real;
  using State = typename Gas::State;
  using PairPoint = typename Gas::PairPoint;
  static constexpr int nodes = power(N, Gas::dimension);
  static constexpr int pairs = N * (N - 1) / 2;
  static constexpr int in_step = simd::registers / 5;  // pairs whose means are found together
  using Means = std::array<physics::LogarithmicMeans, pairs>;
  static constexpr auto ends = [] {
    std::array<std::array<int, 2>, pairs> all{};
    for (int i = 0, pair = 0; i < N; ++i) {
      for (int j = i + 1; j < N; ++j) all[pair++] = {i, j};
    }
    return all;
  }();

 public:
  SELVAGE_INLINE void prepare(const Gas& gas, const State* u) {
    Real least(1.0);
    for (int node = 0; node < nodes; ++node) {
      gas.find_pair_point(u[node], points_[node]);
      least = simd::min(least, simd::min(points_[node].density, points_[node].pressure));
    }
    // With all values positive, so are the gaps, and their largest tells all.
    surely_close_ = simd::all(least > Real(0.0)) ? physics::widest_close_gap : -1;
    has_logarithms_.reset();
  }

  const PairPoint* points() const { return points_.data(); }

  // It multiplies the whole volume term.
  SELVAGE_INLINE void set_weight(Real weight) { quarter_weight_ = Real(0.25) * weight; }

  // The two-point flux is symmetric, so each pair of nodes is visited once.
  template <int Stride>
  SELVAGE_INLINE void add_line(const Gas& gas, const Square& matrix, std::ptrdiff_t first,
                               const auto& normals, const auto& begin, const auto& end) {
    find_means(first, Stride);
    const PairPoint* const points = &points_[first];
    const physics::LogarithmicMeans* means = means_.data();
    std::array<State, N> sum;
    const auto start = [&](int i) SELVAGE_INLINE_LAMBDA {
      for (int v = 0; v < Gas::variables; ++v) sum[i][v] = begin(i, v);
    };
    const auto add_pair = [&](int i, int j, State& own) SELVAGE_INLINE_LAMBDA {
      State flux = gas.two_point_flux(points[i * Stride], points[j * Stride], *means++,
                                      (normals[i] + normals[j]) * quarter_weight_);
      for (int v = 0; v < Gas::variables; ++v) {
        own[v] = simd::fused(Real(matrix[i][j]), flux[v], own[v]);
        sum[j][v] = simd::fused(Real(matrix[j][i]), flux[v], sum[j][v]);
      }
    };
    if constexpr (N <= 4) {
      // A short line's sums stay in registers.
      simd::unrolled<N>([&](auto i) SELVAGE_INLINE_LAMBDA {
        if (i == 0) start(0);
        simd::unrolled<N - 1 - i>([&](auto later) SELVAGE_INLINE_LAMBDA {
          if (i == 0) start(1 + later);
          add_pair(i, i + 1 + later, sum[i]);
        });
        for (int v = 0; v < Gas::variables; ++v) end(i, v, sum[i][v]);
      });
    } else {
      for (int i = 0; i < N; ++i) start(i);
      for (int i = 0; i < N; ++i) {
        State own;
        for (int v = 0; v < Gas::variables; ++v) own[v] = sum[i][v];
        for (int j = i + 1; j < N; ++j) add_pair(i, j, own);
        for (int v = 0; v < Gas::variables; ++v) end(i, v, own[v]);
      }
    }
  }

 private:
  // In a function of their own, the means have all the registers.
  [[gnu::noinline]] void find_means(std::ptrdiff_t first, std::ptrdiff_t stride) {
    const PairPoint* const points = &points_[first];
    Real widest(0.0);
    simd::unrolled<(pairs + in_step - 1) / in_step>([&](auto group) SELVAGE_INLINE_LAMBDA {
      constexpr int first_pair = group * in_step;
      const auto point = [&](int pair, int end) SELVAGE_INLINE_LAMBDA -> auto& {
        return points[ends[first_pair + pair][end] * stride];
      };
      widest = simd::max(widest, physics::close_means<std::min(in_step, pairs - first_pair)>(
                                     point, &means_[first_pair]));
    });
    if (!simd::all(widest < Real(surely_close_))) widen_means(points, stride);
  }

  [[gnu::noinline]] void widen_means(const PairPoint* points, std::ptrdiff_t stride) {
#pragma GCC unroll 1
    for (int pair = 0; pair < pairs; ++pair) {
      physics::widen(
          means_[pair], points[ends[pair][0] * stride],
          points[ends[pair][1] * stride], [this](const PairPoint& point) -> auto& {
            return logarithms_of(point);
          });
    }
  }

  [[gnu::noinline]] const physics::Logarithms& logarithms_of(const PairPoint& point) {
    const std::size_t node = &point - points_.data();
    if (!has_logarithms_[node]) logarithms_[node] = physics::logarithms(point);
    has_logarithms_[node] = true;
    return logarithms_[node];
  }

  Real quarter_weight_;
  Means means_;
  std::array<PairPoint, nodes> points_;
  std::array<physics::Logarithms, nodes> logarithms_;
  std::bitset<nodes> has_logarithms_;
  double surely_close_;
};

}  // namespace selvage::dg
