#pragma once

#include "base/simd.hpp"
#include "dg/sweep.hpp"
#include "physics/normal.hpp"

// One batch's metrics, as the kernel reads them. line(direction, line)[layer] is a normal.
namespace selvage::dg {

// Any mesh's.
template <int Dimension, int N>
class GeneralMetrics {
  using Real = simd::Real;
  using Normal = physics::Normal<Dimension>;
  static constexpr int layers = MetricLayout{Dimension, N}.layers();
  static constexpr int lines = power(N, Dimension - 1);

 public:
  static constexpr bool is_box = false;

  GeneralMetrics(const Sweep& sweep, std::ptrdiff_t batch) {
    const MetricLayout layout{Dimension, N, sweep.constants->metric_form};
    const Real* const stored =
        reinterpret_cast<const Real*>(sweep.metrics) + batch * layout.batch_stride();
    normals_ = reinterpret_cast<const Normal*>(stored);
    inverse_jacobians_ = stored + layout.inverse_jacobian(0);
    stored_size_ = layout.batch_stride();
    line_stride_ = layout.form >= MetricForm::linear ? layers : 0;
    direction_stride_ = layout.form >= MetricForm::linear ? lines * layers : layers;
    if constexpr (Dimension == 3 && N > 2) {
      if (layout.form != MetricForm::linear) return;
      auto* const formed = reinterpret_cast<Normal*>(sweep.formed_normals);
      form_normals(normals_, sweep.constants->nodes, formed);
      normals_ = formed;
    }
  }

  SELVAGE_INLINE const Normal* line(int direction, std::ptrdiff_t index) const {
    return normals_ + direction * direction_stride_ + index * line_stride_;
  }
  SELVAGE_INLINE Real inverse_jacobian(std::ptrdiff_t node) const {
    return inverse_jacobians_[node];
  }
  // Asks for one of `parts` parts of the next batch's.
  SELVAGE_INLINE void prefetch_next(std::ptrdiff_t part, std::size_t parts) const {
    const std::ptrdiff_t share = (stored_size_ + parts - 1) / parts;
    const Real* const first = inverse_jacobians_ + power(N, Dimension) + part * share;
#pragma GCC unroll 1
    for (std::ptrdiff_t i = 0; i < share; i += simd::per_cache_line) simd::prefetch(first + i, 1);
  }
  bool lines_are_alike() const { return line_stride_ == 0; }
  const GeneralMetrics& general() const { return *this; }

 private:
  // Nothing is fused, so that a face's normals have the same bits however a cell numbers its nodes.
  [[gnu::noinline]] static void form_normals(const Normal* __restrict terms, const Row& nodes,
                                             Normal* __restrict formed) {
    for (int direction = 0; direction < 3; ++direction, terms += 3 * N, formed += lines * N) {
      for (int layer = 0; layer < N; ++layer) {
        for (int d = 0; d < 3; ++d) {
          const Real mean = terms[layer][d];
          std::array<Real, N> first;
          for (int i = 0; i < N; ++i) first[i] = terms[N + layer][d] * Real(nodes[i]);
          for (int j = 0; j < N; ++j) {
            const Real second = terms[2 * N + layer][d] * Real(nodes[j]);
            for (int i = 0; i < N; ++i) {
              formed[(j * N + i) * N + layer].components[d] = mean + (first[i] + second);
            }
          }
        }
      }
    }
  }

  const Normal* normals_;
  const Real* inverse_jacobians_;
  std::size_t stored_size_;
  std::ptrdiff_t line_stride_;
  std::ptrdiff_t direction_stride_;
};

// A box's, whose zeros need no arithmetic.
template <int Dimension, int N>
class BoxMetrics {
  using Real = simd::Real;
  static constexpr MetricLayout layout{Dimension, N, MetricForm::box};

  template <int Direction>
  struct Line {
    Real component;
    SELVAGE_INLINE physics::AxisNormal<Direction> operator[](std::ptrdiff_t /*layer*/) const {
      return {component};
    }
  };

 public:
  static constexpr bool is_box = true;

  BoxMetrics(const Sweep& sweep, std::ptrdiff_t /*batch*/)
      : sweep_(sweep), stored_(reinterpret_cast<const Real*>(sweep.metrics)) {}

  template <int Direction>
  SELVAGE_INLINE Line<Direction> line(std::integral_constant<int, Direction> /*direction*/,
                                      std::ptrdiff_t /*index*/) const {
    constexpr int entry = layout.normal(Direction, 0, 0) + Direction;
    return {stored_[entry]};
  }
  SELVAGE_INLINE Real inverse_jacobian(std::ptrdiff_t /*node*/) const {
    constexpr int entry = layout.inverse_jacobian(0);
    return stored_[entry];
  }
  static void prefetch_next(std::ptrdiff_t /*part*/, std::size_t /*parts*/) {}
  static constexpr bool lines_are_alike() { return true; }
  // For work that is too rare to be compiled twice.
  GeneralMetrics<Dimension, N> general() const { return {sweep_, 0}; }

 private:
  const Sweep& sweep_;
  const Real* stored_;
};

template <int Direction>
inline constexpr std::integral_constant<int, Direction> along;

}  // namespace selvage::dg
