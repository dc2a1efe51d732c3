#pragma once

#include <array>
#include <limits>

#include "base/simd.hpp"
#include "dg/face_reader.hpp"
#include "dg/line_derivative.hpp"
#include "dg/sweep.hpp"
#include "physics/normal.hpp"

namespace selvage::dg {

// One Runge-Kutta stage on one batch of cells, a cell in each lane, while the batch is in cache.
// N is the order. Locals that hold several vectors are not const, since GCC would keep them in
// memory.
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

 public:
  struct Scratch {
    std::array<Derived, nodes> derived;
    std::array<typename Physics::PairPoint, nodes> pair_points;
  };

  BatchKernel(const Sweep& sweep, std::ptrdiff_t batch)
      : sweep_(sweep),
        constants_(*sweep.constants),
        physics_(constants_.equation),
        scratch_(*reinterpret_cast<Scratch*>(sweep.scratch)),
        batch_(batch),
        u_(reinterpret_cast<State*>(sweep.state) + batch * nodes),
        k_(reinterpret_cast<State*>(sweep.increment) + batch * nodes),
        metrics_(reinterpret_cast<const Real*>(sweep.metrics) +
                 (Curved ? batch * layout.size() : 0)),
        tasks_(sweep.tasks + batch * 2 * dimension) {}

  void update() {
    if constexpr (Curved) {
      // Too many bytes for prefetch instructions, of which only so many can be under way.
      simd::stream_in(k_->data(), nodes * variables);
      simd::stream_in(metrics_, layout.size());
    }
    for (int node = 0; node < nodes; ++node) scratch_.derived[node] = physics_.derive(u_[node]);

    for (const int side : {1, 0}) {
      simd::unrolled<dimension>([&](auto direction) { settle_face<direction>(side); });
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

  // Writes a vector's worth of faces to the message for each range.
  static void pack(const Sweep& sweep, std::span<const PieceRange> ranges, double* message) {
    for (const PieceRange& range : ranges) {
      FaceReader<State, N, dimension>(range, sweep).copy_to(message);
      message += face_nodes * variables * simd::lanes;
    }
  }

  // For each cell, the order times the sum over directions of its fastest wave over its width.
  Real step_rate() const {
    std::array<Real, dimension> fastest;
    fastest.fill(Real(0.0));
    simd::Mask admitted(true);
    for (int at = 0; at < layout.normal_nodes(); ++at) {
      const int node = N == 1 ? 0 : at;
      Derived derived = physics_.derive(u_[node]);
      admitted = admitted & physics_.admits(u_[node], derived);
      const Real signal = physics_.signal_speed(derived);
      simd::unrolled<dimension>([&](auto d) SELVAGE_INLINE_LAMBDA {
        auto n = normal<d>(at);
        const Real flow = simd::abs(physics_.flow(u_[node], derived, n));
        const Real speed = simd::fused(signal, n.length(), flow);
        fastest[d] = simd::max(fastest[d], speed * inverse_jacobian(node));
      });
    }
    Real sum = fastest[0];
    for (int d = 1; d < dimension; ++d) sum += fastest[d];
    const Real infinity(std::numeric_limits<double>::infinity());
    return simd::select(admitted, sum * Real(0.5 * N), infinity);
  }

 private:
  // J grad(xi) of one direction at a node.
  template <int Direction>
  SELVAGE_INLINE auto normal(std::ptrdiff_t node) const {
    if constexpr (Curved) {
      constexpr int start = layout.normal(Direction, 0);
      physics::Normal<dimension> n;
      for (int d = 0; d < dimension; ++d) n.components[d] = metrics_[start + node * dimension + d];
      return n;
    } else {
      return physics::AxisNormal<Direction>{Real(constants_.box_normal[Direction])};
    }
  }

  SELVAGE_INLINE Real inverse_jacobian(std::ptrdiff_t node) const {
    constexpr int start = layout.inverse_jacobian(0);
    return Curved ? metrics_[start + node] : Real(constants_.box_inverse_jacobian);
  }

  // A line along a direction joins the same node of that direction's two faces.
  template <int Direction>
  static std::ptrdiff_t node_on_line(int line, int i) {
    constexpr std::ptrdiff_t stride = power(N, Direction);
    return cell_node(N, 2 * Direction, line) + i * stride;
  }

  State* slot(std::ptrdiff_t index) const {
    return reinterpret_cast<State*>(sweep_.slots) + index * face_nodes;
  }

  // Leaves the face's flux in its slot, by the means that the plan gives.
  template <int Direction>
  void settle_face(int side) {
    const FaceTask& task = tasks_[2 * Direction + side];
    if (task.action == FaceTask::Action::reuse) return;
    const FaceReader<State, N, dimension> across(task.pieces, sweep_);
    State* const flux = slot(task.flux_slot);
    if (task.action == FaceTask::Action::collect) {
      across.copy_to(reinterpret_cast<double*>(flux));
      return;
    }

    const Real outward(side == 1 ? 1.0 : -1.0);
    const auto compute = [&](auto face_flux) {
      across.for_each([&](int at, const State& theirs) SELVAGE_INLINE_LAMBDA {
        const std::ptrdiff_t node = node_on_line<Direction>(at, side * (N - 1));
        flux[at] = face_flux(u_[node], scratch_.derived[node], theirs,
                             normal<Direction>(N == 1 ? side : node) * outward);
      });
    };
    if (constants_.scheme.flux != FaceFlux::ranocha) {
      const Real upwinding(constants_.scheme.flux == FaceFlux::rusanov ? 1.0 : 0.0);
      compute([&](const State& ours, const Derived& derived, const State& theirs, const auto& n)
                  SELVAGE_INLINE_LAMBDA {
                    return physics_.rusanov(ours, derived, theirs, n, upwinding);
                  });
    } else if constexpr (Physics::has_two_point_flux) {
      compute([&](const State& ours, const Derived& derived, const State& theirs, const auto& n) {
        return physics_.two_point_flux(physics_.pair_point(ours, derived),
                                       physics_.pair_point(theirs, physics_.derive(theirs)), n);
      });
    }

    if (task.trace_slot < 0) return;
    State* const trace = slot(task.trace_slot);
    for (int at = 0; at < face_nodes; ++at) {
      const State& ours = u_[node_on_line<Direction>(at, side * (N - 1))];
      for (int v = 0; v < variables; ++v) trace[at][v] = ours[v];
    }
  }

  // The last direction starts the increment, and the first completes it and advances the state.
  // In 3D the other two go plane by plane, since a whole batch outgrows the first-level cache.
  template <VolumeForm Form>
  void sweep_lines() {
    update_lines<Form, dimension - 1>(0, face_nodes);
    if (sweep_.source != nullptr) add_source(sweep_, batch_, reinterpret_cast<double*>(k_));
    for (int first = 0; first < face_nodes; first += N) {
      if constexpr (dimension == 3) update_lines<Form, 1>(first, first + N);
      update_lines<Form, 0>(first, first + N);
    }
  }

  template <VolumeForm Form, int Direction>
  void update_lines(int first_line, int end_line) {
    // A flux that the neighbour computed points out of the neighbour.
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
    constexpr int stride = power(N, Direction);

    for (int line = first_line; line < end_line; ++line) {
      prefetch_for_next_batch<Direction>(line);
      const std::ptrdiff_t first = node_on_line<Direction>(line, 0);
      State* const u = u_ + first;
      State* const k = k_ + first;

      // The volume term of variable v at node i is added between these two.
      const auto begin = [&](int i, int v) SELVAGE_INLINE_LAMBDA {
        Real sum = k[i * stride][v];
        if (Direction == dimension - 1) sum *= keep;
        if (i == 0) sum = simd::fused(lower_lift, lower_flux[line][v], sum);
        if (i == N - 1) sum = simd::fused(upper_lift, upper_flux[line][v], sum);
        return sum;
      };
      const auto end = [&](int i, int v, Real sum) SELVAGE_INLINE_LAMBDA {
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
  SELVAGE_INLINE void weak_line(std::ptrdiff_t first, const auto& begin, const auto& end) const {
    constexpr int stride = power(N, Direction);
    const State* const u = u_ + first;
    const Derived* const derived = &scratch_.derived[first];
    Line<N> flow;
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
      const int at = i * stride;
      flow[i] = physics_.flow(u[at], derived[at], normal<Direction>(first + at));
    }
    // `end` may overwrite its variable, so a flux can read only its own and later ones.
#pragma GCC unroll 8
    for (int v = 0; v < variables; ++v) {
      Line<N> flux;
      Line<N> sum;
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) {
        const int at = i * stride;
        flux[i] = physics_.flux(v, u[at], derived[at], flow[i], normal<Direction>(first + at));
        sum[i] = begin(i, v);
      }
      add_weak_derivative(constants_, flux, sum);
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) end(i, v, sum[i]);
    }
  }

  // The two-point flux is symmetric, so each pair of nodes is visited once.
  template <int Direction>
  SELVAGE_INLINE void split_line(std::ptrdiff_t first, const auto& begin, const auto& end) const {
    constexpr int stride = power(N, Direction);
    std::array<State, N> sum;
    for (int i = 0; i < N; ++i) {
      for (int v = 0; v < variables; ++v) sum[i][v] = begin(i, v);
    }
    for (int i = 0; i < N; ++i) {
      const std::ptrdiff_t a = first + i * stride;
      State own;
      for (int v = 0; v < variables; ++v) own[v] = sum[i][v];
      for (int j = i + 1; j < N; ++j) {
        const std::ptrdiff_t b = first + j * stride;
        State flux = physics_.two_point_flux(scratch_.pair_points[a], scratch_.pair_points[b],
                                             normal<Direction>(a).mean_with(normal<Direction>(b)));
        for (int v = 0; v < variables; ++v) {
          own[v] = simd::fused(Real(constants_.volume[i][j]), flux[v], own[v]);
          sum[j][v] = simd::fused(Real(constants_.volume[j][i]), flux[v], sum[j][v]);
        }
      }
      for (int v = 0; v < variables; ++v) end(i, v, own[v]);
    }
  }

  // Each line asks for its share, so that the memory works while this batch is computed.
  template <int Direction>
  SELVAGE_INLINE void prefetch_for_next_batch(int line) const {
    if constexpr (!Curved) {
      constexpr int share = (N * variables + dimension - 1) / dimension;
      const std::ptrdiff_t start = nodes * variables + (Direction * face_nodes + line) * share;
      simd::prefetch(u_->data() + start, share);
      simd::prefetch(k_->data() + start, share);
    }
    const int* const range = sweep_.first_distant + (batch_ + 1) * dimension + Direction;
    for (int p = range[0]; p < range[1]; ++p) {
      const Piece& piece = sweep_.distant[p];
      const double* const values = sweep_.origins[piece.origin] + piece.offset +
                                   line % N * piece.stride_i + line / N * piece.stride_j;
      simd::prefetch(reinterpret_cast<const Real*>(values), variables);
    }
  }

  const Sweep& sweep_;
  const Constants& constants_;
  const Physics physics_;
  Scratch& scratch_;
  const std::ptrdiff_t batch_;
  State* const u_;
  State* const k_;
  const Real* const metrics_;
  const FaceTask* const tasks_;
};

}  // namespace selvage::dg
