#pragma once

#include "common/simd.hpp"
#include "solver/dg/sweep.hpp"
#include "solver/physics/normal.hpp"

// One batch's metrics, as the kernel reads them. line(direction, line)[layer] is
// normal(direction, line, layer), and is valid until the next line is asked for.
namespace selvage::dg {

// Any mesh's.
template <int Dimension, int N>
class GeneralMetrics {
  using Real = simd::Real;
  using Normal = physics::Normal<Dimension>;
  static constexpr int layers = MetricLayout{Dimension, N}.layers();
  static constexpr bool can_be_linear = Dimension == 3 && N > 2;

 public:
  static constexpr bool is_box = false;

  GeneralMetrics(const Sweep& sweep, std::ptrdiff_t batch) {
    const MetricLayout layout{Dimension, N, sweep.constants->metric_form};
    const Real* const stored =
        reinterpret_cast<const Real*>(sweep.metrics) + batch * layout.batch_stride();
    normals_ = reinterpret_cast<const Normal*>(stored);
    inverse_jacobians_ = stored + layout.inverse_jacobian(0);
    stored_size_ = layout.batch_stride();
    line_stride_ = layout.form == MetricForm::nodal ? layers : 0;
    direction_stride_ = layout.terms() * layers;
    linear_ = layout.form == MetricForm::linear;
    nodes_ = sweep.constants->nodes.data();
    formed_ = reinterpret_cast<Normal*>(sweep.formed_normals);
  }

  SELVAGE_INLINE const Normal* line(int direction, std::size_t index) const {
    if (!can_be_linear || !linear_) return stored(direction, index);
    const Normal* const terms = linear_terms(direction);
    const Real first(nodes_[index % N]);
    const Real second(nodes_[index / N]);
    for (int layer = 0; layer < N; ++layer) formed_[layer] = form(terms + layer, first, second);
    return formed_;
  }
  // The same by value, which keeps a short line's in registers.
  SELVAGE_INLINE auto held_line(int direction, std::size_t index) const {
    if constexpr (can_be_linear && N <= 4) {
      std::array<Normal, N> held;
      const auto fill = [&](const auto& normal_of) SELVAGE_INLINE_LAMBDA {
        simd::unrolled<N>([&](auto layer)
                              SELVAGE_INLINE_LAMBDA { held[layer] = normal_of(layer); });
      };
      if (linear_) {
        const Real first(nodes_[index % N]);
        const Real second(nodes_[index / N]);
        fill([&](int layer) SELVAGE_INLINE_LAMBDA {
          return form(linear_terms(direction) + layer, first, second);
        });
      } else {
        fill([&](int layer)
                 SELVAGE_INLINE_LAMBDA { return copy(stored(direction, index)[layer]); });
      }
      return held;
    } else {
      return line(direction, index);
    }
  }
  SELVAGE_INLINE Normal normal(int direction, std::size_t index, std::ptrdiff_t layer) const {
    if (!can_be_linear || !linear_) return copy(stored(direction, index)[layer]);
    return form(linear_terms(direction) + layer, Real(nodes_[index % N]), Real(nodes_[index / N]));
  }
  // A face's, as a function of its node (i, j). Nothing is fused, so that the bits are the same
  // however a cell numbers its nodes.
  SELVAGE_INLINE auto outward_normals(int direction, int side) const {
    const int layer = side * (layers - 1);
    const Real sign(side == 1 ? 1.0 : -1.0);
    const bool linear = can_be_linear && linear_;
    const Normal* const first = (linear ? linear_terms(direction) : stored(direction, 0)) + layer;
    Normal mean = first[0] * sign;
    Normal along_i = first[linear ? N : 0] * sign;
    Normal along_j = first[linear ? 2 * N : 0] * sign;
    return [=, stride = line_stride_, nodes = nodes_](std::ptrdiff_t i, std::ptrdiff_t j)
               SELVAGE_INLINE_LAMBDA {
                 if (!linear) return first[(j * N + i) * stride] * sign;
                 return mean + (along_i * Real(nodes[i]) + along_j * Real(nodes[j]));
               };
  }
  SELVAGE_INLINE Real inverse_jacobian(std::ptrdiff_t node) const {
    return inverse_jacobians_[node];
  }
  // Asks for one of `parts` parts of the next batch's.
  SELVAGE_INLINE void prefetch_next(std::ptrdiff_t part, std::size_t parts,
                                    std::ptrdiff_t ahead = 1) const {
    const std::ptrdiff_t share = (stored_size_ + parts - 1) / parts;
    const Real* const first =
        inverse_jacobians_ + power(N, Dimension) + (ahead - 1) * stored_size_ + part * share;
#pragma GCC unroll 1
    for (std::ptrdiff_t i = 0; i < share; i += simd::per_cache_line) simd::prefetch(first + i, 1);
  }
  bool lines_are_alike() const { return line_stride_ == 0 && !linear_; }
  const GeneralMetrics& general() const { return *this; }

 private:
  SELVAGE_INLINE const Normal* stored(int direction, std::ptrdiff_t index) const {
    return normals_ + direction * direction_stride_ + index * line_stride_;
  }
  SELVAGE_INLINE const Normal* linear_terms(int direction) const {
    return normals_ + direction * 3 * N;
  }
  // GCC would move a whole normal through memory.
  SELVAGE_INLINE static Normal copy(const Normal& from) {
    Normal n;
    for (int d = 0; d < Dimension; ++d) n.components[d] = from[d];
    return n;
  }
  SELVAGE_INLINE static Normal form(const Normal* terms, Real first, Real second) {
    Normal n;
    for (int d = 0; d < Dimension; ++d) {
      n.components[d] =
          simd::fused(terms[N][d], first, simd::fused(terms[2 * N][d], second, terms[0][d]));
    }
    return n;
  }

  const Normal* normals_;
  const Real* inverse_jacobians_;
  std::size_t stored_size_;
  std::ptrdiff_t line_stride_;
  std::ptrdiff_t direction_stride_;
  bool linear_;
  const double* nodes_;
  Normal* formed_;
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
  SELVAGE_INLINE auto held_line(auto direction, std::ptrdiff_t index) const {
    return line(direction, index);
  }
  SELVAGE_INLINE auto normal(auto direction, std::ptrdiff_t /*index*/,
                             std::ptrdiff_t /*layer*/) const {
    return line(direction, 0)[0];
  }
  SELVAGE_INLINE auto outward_normals(auto direction, int side) const {
    auto n = line(direction, 0)[0] * Real(side == 1 ? 1.0 : -1.0);
    return [n](std::ptrdiff_t /*i*/, std::ptrdiff_t /*j*/) SELVAGE_INLINE_LAMBDA { return n; };
  }
  SELVAGE_INLINE Real inverse_jacobian(std::ptrdiff_t /*node*/) const {
    constexpr int entry = layout.inverse_jacobian(0);
    return stored_[entry];
  }
  static void prefetch_next(std::ptrdiff_t /*part*/, std::size_t /*parts*/,
                            std::ptrdiff_t /*ahead*/ = 1) {}
  static constexpr bool lines_are_alike() { return true; }
  // For work that is too rare to be compiled twice.
  GeneralMetrics<Dimension, N> general() const { return {sweep_, 0}; }

 private:
  const Sweep& sweep_;
  const Real* stored_;
};

// What multiplies the increment, for each cell.
SELVAGE_INLINE simd::Real advance_of(const Sweep& sweep, std::ptrdiff_t batch) {
  const simd::Real common(sweep.advance);
  if (sweep.cell_rates == nullptr) return common;
  return common / simd::Real::load_aligned(sweep.cell_rates + batch * simd::lanes);
}

template <int Direction>
inline constexpr std::integral_constant<int, Direction> along;

}  // namespace selvage::dg
