#pragma once

#include <array>
#include <limits>
#include <type_traits>
#include <utility>

#include "base/simd.hpp"
#include "dg/face_reader.hpp"
#include "dg/sweep.hpp"
#include "physics/normal.hpp"

#ifndef EVEN_ODD_FROM
#define EVEN_ODD_FROM 5
#endif
#ifndef PREFETCH
#define PREFETCH 1
#endif
namespace selvage::dg {

// Calls body(0), ..., body(Count - 1), each index a compile-time constant.
template <int Count>
SELVAGE_INLINE void unrolled(auto&& body) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) __attribute__((always_inline)) {
    (body(std::integral_constant<int, Index>()), ...);
  }
  (std::make_integer_sequence<int, Count>());
}

// One Runge-Kutta stage on one batch of cells, a cell in each lane, while the batch is in cache.
template <class Physics, int N, bool Curved>
class BatchKernel {
  using Real = simd::Real;
  using State = typename Physics::State;
  using Derived = typename Physics::Derived;

  static constexpr int dimension = Physics::dimension;
  static constexpr int variables = Physics::variables;
  static constexpr int nodes = power(N, dimension);
  static constexpr int face_nodes = power(N, dimension - 1);
  static constexpr MetricLayout layout{dimension, N};

  static auto pair_point_type() {
    if constexpr (Physics::has_two_point_flux) {
      return typename Physics::PairPoint{};
    } else {
      return Derived{};
    }
  }

 public:
  struct Scratch {
    std::array<Derived, nodes> derived;
    std::array<decltype(pair_point_type()), nodes> pair_points;
  };

  BatchKernel(const Sweep& sweep, int batch)
      : sweep_(sweep),
        constants_(*sweep.constants),
        physics_(constants_.equation),
        scratch_(*reinterpret_cast<Scratch*>(sweep.scratch)),
        batch_(batch),
        u_(reinterpret_cast<State*>(sweep.state) + std::int64_t{batch} * nodes),
        k_(reinterpret_cast<State*>(sweep.increment) + std::int64_t{batch} * nodes),
        metrics_(Curved ? reinterpret_cast<const Real*>(sweep.metrics) +
                              std::int64_t{batch} * layout.size()
                        : nullptr),
        tasks_(sweep.tasks + std::int64_t{batch} * 2 * dimension) {}

  void update() {
    for (int node = 0; node < nodes; ++node) scratch_.derived[node] = physics_.derive(u_[node]);
    for (const int side : {1, 0}) {
      unrolled<dimension>([&](auto direction) { settle_face<direction>(side); });
    }
    if constexpr (Physics::has_two_point_flux && N > 1) {
      if (constants_.scheme.volume == VolumeForm::split) {
        for (int node = 0; node < nodes; ++node) {
          scratch_.pair_points[node] = physics_.pair_point(u_[node], scratch_.derived[node]);
        }
        sweep_lines<VolumeForm::split>();
        return;
      }
    }
    sweep_lines<VolumeForm::weak>();
  }

  // For each cell, order times the sum over directions of the fastest wave over the cell's width.
  Real step_rate() const {
    std::array<Real, dimension> fastest;
    fastest.fill(Real(0.0));
    simd::Mask admitted(true);
    for (int at = 0; at < layout.normal_nodes(); ++at) {
      const int node = N == 1 ? 0 : at;
      const Derived derived = physics_.derive(u_[node]);
      admitted = admitted & physics_.admits(u_[node], derived);
      unrolled<dimension>([&](auto d) {
        const Real speed = physics_.wave_speed(u_[node], derived, normal<d>(layout.normal(d, at)));
        fastest[d] = simd::max(fastest[d], speed * inverse_jacobian(node));
      });
    }
    Real sum = fastest[0];
    for (int d = 1; d < dimension; ++d) sum += fastest[d];
    return simd::select(admitted, sum * Real(0.5 * N),
                        Real(std::numeric_limits<double>::infinity()));
  }

 private:
  // Metrics

  template <int Direction>
  SELVAGE_INLINE auto normal(int place) const {
    if constexpr (Curved) {
      physics::Normal<dimension> n;
      for (int d = 0; d < dimension; ++d) n.components[d] = metrics_[place + d];
      return n;
    } else {
      return physics::AxisNormal<Direction>{Real(constants_.box_normal[Direction])};
    }
  }

  SELVAGE_INLINE Real inverse_jacobian(int node) const {
    if constexpr (Curved) return metrics_[layout.inverse_jacobian(node)];
    return Real(constants_.box_inverse_jacobian);
  }

  // Faces

  State* slot(int index) const {
    return reinterpret_cast<State*>(sweep_.slots) + std::int64_t{index} * face_nodes;
  }

  // Leaves the face's flux in its slot, as the plan says.
  template <int Direction>
  void settle_face(int side) {
    const int face = 2 * Direction + side;
    const FaceTask& task = tasks_[face];
    if (task.action == FaceTask::Action::reuse) return;
    const FaceReader<State, N, dimension> outside(task, sweep_.pieces, sweep_.origins);
    State* const flux = slot(task.flux_slot);
    if (task.action == FaceTask::Action::collect) {
      outside.for_each([&](int at, const State& theirs) { flux[at] = theirs; });
      return;
    }

    const Real outward(side == 1 ? 1.0 : -1.0);
    const int first_node = cell_node(N, face, 0);
    const int first_normal = layout.face_normal(face, 0) - layout.normal(0, first_node);
    const auto compute = [&](auto face_flux) {
      outside.for_each([&](int at, const State& theirs) {
        const int node = first_node + cell_node(N, 2 * Direction, at);
        flux[at] = face_flux(u_[node], scratch_.derived[node], theirs,
                             normal<Direction>(first_normal + layout.normal(0, node)) * outward);
      });
    };
    if (constants_.scheme.flux != FaceFlux::ranocha) {
      const Real upwinding(constants_.scheme.flux == FaceFlux::rusanov ? 1.0 : 0.0);
      compute([&](const State& ours, const Derived& derived, const State& theirs, const auto& n) {
        return physics_.rusanov(ours, derived, theirs, n, upwinding);
      });
    } else if constexpr (Physics::has_two_point_flux) {
      compute([&](const State& ours, const Derived& derived, const State& theirs, const auto& n) {
        return physics_.two_point_flux(physics_.pair_point(ours, derived),
                                       physics_.pair_point(theirs, physics_.derive(theirs)), n);
      });
    }

    if (task.trace_slot >= 0) {
      State* const trace = slot(task.trace_slot);
      for (int at = 0; at < face_nodes; ++at) {
        trace[at] = u_[first_node + cell_node(N, 2 * Direction, at)];
      }
    }
  }

  // Lines

  // The last direction starts the increment, and the first completes it and advances the state.
  // In 3D the other two go plane by plane, since a whole batch outgrows the first-level cache.
  template <VolumeForm Form>
  void sweep_lines() {
    update_lines<Form, dimension - 1>(0, face_nodes);
    if (sweep_.source != nullptr) add_source();
    for (int first = 0; first < face_nodes; first += N) {
      if constexpr (dimension == 3) update_lines<Form, 1>(first, first + N);
      update_lines<Form, 0>(first, first + N);
    }
  }

  void add_source() {
    const State* source =
        reinterpret_cast<const State*>(sweep_.source) + std::int64_t{batch_} * nodes;
    for (int node = 0; node < nodes; ++node) {
      for (int v = 0; v < variables; ++v) k_[node][v] += source[node][v];
    }
  }

  // A line along a direction joins the same node of that direction's two faces.
  template <VolumeForm Form, int Direction>
  void update_lines(int first_line, int end_line) {
    constexpr int stride = power(N, Direction);
    const auto lift_of = [&](const FaceTask& task) {
      return Real(task.action == FaceTask::Action::compute ? -constants_.lift : constants_.lift);
    };
    const FaceTask& lower = tasks_[2 * Direction];
    const FaceTask& upper = tasks_[2 * Direction + 1];
    const State* const lower_flux = slot(lower.flux_slot);
    const State* const upper_flux = slot(upper.flux_slot);
    const Real lower_lift = lift_of(lower);
    const Real upper_lift = lift_of(upper);
    const Real keep(sweep_.keep);
    const Real advance(sweep_.advance);

    for (int line = first_line; line < end_line; ++line) {
      const int first = cell_node(N, 2 * Direction, line);
      State* const u = u_ + first;
      State* const k = k_ + first;
      prefetch_next_batch<Direction>(line);

      const auto begin = [&](int i, int v) __attribute__((always_inline)) {
        Real sum = k[i * stride][v];
        if (Direction == dimension - 1) sum *= keep;
        if (i == 0) sum = simd::fused(lower_lift, lower_flux[line][v], sum);
        if (i == N - 1) sum = simd::fused(upper_lift, upper_flux[line][v], sum);
        return sum;
      };
      const auto end = [&](int i, int v, Real sum) __attribute__((always_inline)) {
        k[i * stride][v] = sum;
        if (Direction == 0) {
          u[i][v] = simd::fused(advance * inverse_jacobian(first + i), sum, u[i][v]);
        }
      };
      if constexpr (Form == VolumeForm::weak) {
        weak_line<Direction>(first, begin, end);
      } else {
        split_line<Direction>(first, begin, end);
      }
    }
  }

  template <int Direction>
  SELVAGE_INLINE void weak_line(int first, const auto& begin, const auto& end) const {
    constexpr int stride = power(N, Direction);
    const State* const u = u_ + first;
    const Derived* const derived = &scratch_.derived[first];
    const auto normal_at = [&](int i) __attribute__((always_inline)) {
      return normal<Direction>(layout.normal(Direction, first + i * stride));
    };
    std::array<Real, N> flow;
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
      flow[i] = physics_.flow(u[i * stride], derived[i * stride], normal_at(i));
    }
    // In order, since the first flux may read other variables, and `end` may overwrite its own.
#pragma GCC unroll 8
    for (int v = 0; v < variables; ++v) {
      std::array<Real, N> flux;
      std::array<Real, N> sum;
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) {
        flux[i] = physics_.flux(v, u[i * stride], derived[i * stride], flow[i], normal_at(i));
        sum[i] = begin(i, v);
      }
      add_derivative(flux, sum);
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) end(i, v, sum[i]);
    }
  }

  SELVAGE_INLINE void add_derivative(const std::array<Real, N>& flux,
                                     std::array<Real, N>& sum) const {
    if constexpr (N < EVEN_ODD_FROM) {
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) {
#pragma GCC unroll 8
        for (int j = 0; j < N; ++j) {
          // On Lobatto nodes the diagonal is zero but for its ends.
          if (i == j && (N == 1 || (i != 0 && i != N - 1))) continue;
          sum[i] = simd::fused(Real(constants_.volume[i][j]), flux[j], sum[i]);
        }
      }
    } else {
      // Mirrored nodes share their products, which halves the multiplications.
      constexpr int pairs = N / 2;
      std::array<Real, N - pairs> even;
      std::array<Real, pairs> odd;
#pragma GCC unroll 8
      for (int j = 0; j < pairs; ++j) {
        even[j] = flux[j] + flux[N - 1 - j];
        odd[j] = flux[j] - flux[N - 1 - j];
      }
      if (N % 2 == 1) even.back() = flux[pairs];
      const auto row =
          [](const auto& matrix_row, const auto& values) __attribute__((always_inline)) {
        Real product = Real(matrix_row[0]) * values[0];
#pragma GCC unroll 8
        for (std::size_t j = 1; j < values.size(); ++j) {
          product = simd::fused(Real(matrix_row[j]), values[j], product);
        }
        return product;
      };
#pragma GCC unroll 8
      for (int i = 0; i < pairs; ++i) {
        const Real from_even = row(constants_.even[i], even);
        const Real from_odd = row(constants_.odd[i], odd);
        sum[i] += from_odd + from_even;
        sum[N - 1 - i] += from_odd - from_even;
      }
      if (N % 2 == 1) sum[pairs] += row(constants_.odd[pairs], odd);
    }
  }

  // The two-point flux is symmetric, so each pair of nodes is visited once.
  template <int Direction>
  SELVAGE_INLINE void split_line(int first, const auto& begin, const auto& end) const {
    constexpr int stride = power(N, Direction);
    const auto* const points = &scratch_.pair_points[first];
    const auto normal_at = [&](int i) __attribute__((always_inline)) {
      return normal<Direction>(layout.normal(Direction, first + i * stride));
    };
    std::array<State, N> sum;
    for (int i = 0; i < N; ++i) {
      for (int v = 0; v < variables; ++v) sum[i][v] = begin(i, v);
    }
    for (int i = 0; i < N; ++i) {
      State own = sum[i];
      for (int j = i + 1; j < N; ++j) {
        const State flux = physics_.two_point_flux(points[i * stride], points[j * stride],
                                                   normal_at(i).mean_with(normal_at(j)));
        for (int v = 0; v < variables; ++v) {
          own[v] = simd::fused(Real(constants_.volume[i][j]), flux[v], own[v]);
          sum[j][v] = simd::fused(Real(constants_.volume[j][i]), flux[v], sum[j][v]);
        }
      }
      for (int v = 0; v < variables; ++v) end(i, v, own[v]);
    }
  }

  // Each line asks for its share of the next batch, so memory works while this one is computed.
  template <int Direction>
  SELVAGE_INLINE void prefetch_next_batch(int line) const {
    constexpr int lines = dimension * face_nodes;
    const int turn = Direction * face_nodes + line;
    const auto share = [&](const Real* batch, int size) __attribute__((always_inline)) {
      const int count = (size + lines - 1) / lines;
      simd::prefetch(batch + size + turn * count, count);
    };
    if (PREFETCH) {
      share(u_->data(), nodes * variables);
      share(k_->data(), nodes * variables);
      if constexpr (Curved) share(metrics_, layout.size());
    }
  }

  const Sweep& sweep_;
  const Constants& constants_;
  const Physics physics_;
  Scratch& scratch_;
  const int batch_;
  State* const u_;
  State* const k_;
  const Real* const metrics_;
  const FaceTask* const tasks_;
};

}  // namespace selvage::dg
