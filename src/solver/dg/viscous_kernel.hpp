#pragma once

#include <array>
#include <tuple>

#include "solver/dg/batch_metrics.hpp"
#include "solver/dg/face_reader.hpp"
#include "solver/dg/line_derivative.hpp"
#include "solver/dg/lookahead.hpp"

namespace selvage::dg {

// The first pass of Bassi and Rebay's scheme (BR1) on one batch. It only reads the state. It forms
// the gradients, starts the increment with the viscous volume term, and keeps each face's viscous
// flux for the update.
//
// The weak derivative has a minus sign, which the gradients and the fluxes here keep. So the fluxes
// are those to be added to the inviscid ones.
template <class Viscous, int N, class Metrics>
class ViscousKernel {
  using Real = simd::Real;
  using State = typename Viscous::State;
  using Values = typename Viscous::Values;

  static constexpr int dimension = Viscous::dimension;
  static constexpr int variables = Viscous::variables;
  static constexpr int nodes = power(N, dimension);
  static constexpr int face_nodes = power(N, dimension - 1);
  static constexpr int plane_nodes = N * N;
  using Reader = FaceReader<dimension + 2, N, dimension>;
  using Face = std::array<Values, face_nodes>;

 public:
  // A direction's entries hold the derivatives along it, and then the fluxes.
  struct Scratch {
    std::array<Values, nodes> primitives;
    std::array<Face, 2 * dimension> face_values;  // times the lift
    std::array<std::array<Values, plane_nodes>, 2> in_plane;
    std::array<Values, dimension == 3 ? nodes : 0> across_planes;
    typename Reader::Face room;
    Lookahead<dimension + 2, N, dimension> lookahead;
  };

  ViscousKernel(const Sweep& sweep, std::ptrdiff_t turn)
      : sweep_(sweep),
        constants_(*sweep.constants),
        viscous_(constants_.equation),
        turn_(turn),
        batch_(sweep.gradient_order[turn]),
        ahead_(sweep.gradient_order[turn + 1] - batch_ + Reader::ahead - 1),
        metrics_(sweep, batch_),
        scratch_(*reinterpret_cast<Scratch*>(sweep.scratch)),
        u_(reinterpret_cast<const State*>(sweep.state) + batch_ * nodes),
        k_(reinterpret_cast<State*>(sweep.increment) + batch_ * nodes),
        fluxes_(reinterpret_cast<Face*>(sweep.viscous_fluxes) +
                sweep.viscous_blocks[batch_] * 2 * dimension) {}

  void run() {
    Reader::prefetch_plan(sweep_.states_across, batch_);
    scratch_.lookahead.plan(sweep_.distant_states, turn_ + 1);
    for (int node = 0; node < nodes; ++node) {
      scratch_.primitives[node] = viscous_.primitives(u_[node]);
    }
    simd::unrolled<dimension>([&](auto direction) {
      for (const int side : {0, 1}) find_face_values<direction>(side);
    });
    if constexpr (N == 1) {
      run_finite_volumes();
    } else {
      run_lines();
    }
  }

 private:
  template <int Direction>
  void find_face_values(int side) {
    const int face = 2 * Direction + side;
    const Across& across = sweep_.states_across;
    const Real factor(side == 0 ? constants_.lift / 2 : -constants_.lift / 2);
    Reader(across.ranges[batch_ * 2 * dimension + face], across.pieces, across.origins,
           scratch_.room)
        .template for_each<!Metrics::is_box>(
            [&](auto i, auto j, const State& state) SELVAGE_INLINE_LAMBDA {
              simd::prefetch(&fluxes_[face][j * N + i], 1);
              Values theirs = viscous_.primitives(state);
              const Values& ours = scratch_.primitives[node_of_face<N, Direction>(i, j, side)];
              for (int v = 0; v < variables; ++v) {
                scratch_.face_values[face][j * N + i][v] = factor * (ours[v] + theirs[v]);
              }
            });
  }

  // In 3D the first two directions go plane by plane, which stays in the first-level cache.
  void run_lines() {
    if constexpr (dimension == 3) {
      differentiate<2, plane_nodes, 1>(0, face_nodes, scratch_.primitives.data(),
                                       scratch_.across_planes.data());
    }
    for (int plane = 0; plane < nodes / plane_nodes; ++plane) {
      const Values* const primitives = &scratch_.primitives[plane * plane_nodes];
      differentiate<1, N, 1>(plane * N, N, primitives, scratch_.in_plane[1].data());
      differentiate<0, 1, N>(plane * N, N, primitives, scratch_.in_plane[0].data());
      find_fluxes(plane);
      State* const k = k_ + plane * plane_nodes;
      add_divergence<0, 1, N>(plane * N, N, scratch_.in_plane[0].data(), k);
      add_divergence<1, N, 1>(plane * N, N, scratch_.in_plane[1].data(), k);
    }
    if constexpr (dimension == 3) {
      add_divergence<2, plane_nodes, 1>(0, face_nodes, scratch_.across_planes.data(), k_);
    }
  }

  // A line's nodes are `Stride` apart, and its start is `Step` from that of the last line.
  template <int Direction, int Stride, int Step>
  SELVAGE_INLINE void differentiate(int first_line, int count, const Values* from, Values* to) {
#pragma GCC unroll 1
    for (int line = first_line; line < first_line + count; ++line, from += Step, to += Step) {
      prefetch_for_next_batch<Direction>(u_, line);
#pragma GCC unroll 4
      for (int v = 0; v < variables; ++v) {
        Line<N> values;
        Line<N> sum;
#pragma GCC unroll 8
        for (int i = 0; i < N; ++i) {
          values[i] = from[i * Stride][v];
          sum[i] = Real(0.0);
        }
        sum[0] = scratch_.face_values[2 * Direction][line][v];
        sum[N - 1] = scratch_.face_values[2 * Direction + 1][line][v];
        add_weak_derivative(constants_, values, sum);
#pragma GCC unroll 8
        for (int i = 0; i < N; ++i) to[i * Stride][v] = sum[i];
      }
    }
  }

  SELVAGE_INLINE void find_fluxes(std::ptrdiff_t plane) {
#pragma GCC unroll 1
    for (std::ptrdiff_t j = 0; j < N; ++j) {
#pragma GCC unroll 1
      for (std::ptrdiff_t i = 0; i < N; ++i) {
        const std::ptrdiff_t node = plane * plane_nodes + j * N + i;
        metrics_.prefetch_next(node, nodes, ahead_);
        if (node < dimension * face_nodes) scratch_.lookahead.fetch(node);
        const auto entry = [&](auto d) SELVAGE_INLINE_LAMBDA -> Values& {
          if constexpr (d == 2) {
            return scratch_.across_planes[node];
          } else {
            return scratch_.in_plane[d][j * N + i];
          }
        };
        auto n0 = metrics_.normal(along<0>, plane * N + j, i);
        auto n1 = metrics_.normal(along<1>, plane * N + i, j);
        auto n2 = metrics_.normal(along<dimension - 1>, j * N + i, plane);  // unused in 2D
        const auto normal = [&](auto d) SELVAGE_INLINE_LAMBDA -> auto& {
          return std::get<d>(std::tie(n0, n1, n2));
        };
        typename Viscous::Vectors gradients;
        simd::unrolled<dimension>([&](auto c) SELVAGE_INLINE_LAMBDA {
          for (int v = 0; v < variables; ++v) {
            const auto first = along < Metrics::is_box ? decltype(c)::value : 0 > ;
            gradients[v][c] = normal(first)[c] * entry(first)[v];
            if constexpr (!Metrics::is_box) {
              simd::unrolled<dimension - 1>([&](auto later) SELVAGE_INLINE_LAMBDA {
                const auto d = along<decltype(later)::value + 1>;
                gradients[v][c] = simd::fused(normal(d)[c], entry(d)[v], gradients[v][c]);
              });
            }
          }
        });
        auto flux =
            viscous_.flux(scratch_.primitives[node], gradients, metrics_.inverse_jacobian(node));
        simd::unrolled<dimension>([&](auto d) SELVAGE_INLINE_LAMBDA {
          for (int v = 0; v < variables; ++v) entry(d)[v] = normal(d).dot(flux[v].data());
        });
      }
    }
  }

  template <int Direction, int Stride, int Step>
  SELVAGE_INLINE void add_divergence(int first_line, int count, const Values* from, State* k) {
    const Real keep(sweep_.keep);
    Face* const fluxes = fluxes_ + 2 * Direction;
#pragma GCC unroll 1
    for (int line = first_line; line < first_line + count; ++line, from += Step, k += Step) {
      prefetch_for_next_batch<Direction>(k_, line);
      if constexpr (Direction == 0) {
        for (int i = 0; i < N; ++i) k[i][0] *= keep;
      }
#pragma GCC unroll 4
      for (int v = 0; v < variables; ++v) {
        Line<N> flux;
        Line<N> sum;
#pragma GCC unroll 8
        for (int i = 0; i < N; ++i) {
          flux[i] = from[i * Stride][v];
          sum[i] = Direction == 0 ? keep * k[i * Stride][v + 1] : k[i * Stride][v + 1];
        }
        fluxes[0][line][v] = Real(-0.5) * flux[0];
        fluxes[1][line][v] = Real(0.5) * flux[N - 1];
        add_weak_derivative(constants_, flux, sum);
#pragma GCC unroll 8
        for (int i = 0; i < N; ++i) k[i * Stride][v + 1] = sum[i];
      }
    }
  }

  // At order 1 the gradients are Green and Gauss's, and there is no volume term.
  void run_finite_volumes() {
    simd::prefetch(u_ + ahead_, 1);
    simd::prefetch(k_ + ahead_, 1);
    metrics_.prefetch_next(0, 1, ahead_);
    typename Viscous::Vectors gradients;
    for (auto& gradient : gradients) gradient.fill(Real(0.0));
    const auto& metrics = metrics_.general();
    for (int face = 0; face < 2 * dimension; ++face) {
      for (int v = 0; v < variables; ++v) {
        for (int c = 0; c < dimension; ++c) {
          gradients[v][c] +=
              metrics.line(face / 2, 0)[face % 2][c] * scratch_.face_values[face][0][v];
        }
      }
    }
    auto flux = viscous_.flux(scratch_.primitives[0], gradients, metrics.inverse_jacobian(0));
    for (int face = 0; face < 2 * dimension; ++face) {
      auto n = metrics.line(face / 2, 0)[face % 2] * Real(face % 2 - 0.5);
      for (int v = 0; v < variables; ++v) fluxes_[face][0][v] = n.dot(flux[v].data());
    }
    for (Real& value : k_[0]) value *= Real(sweep_.keep);
  }

  // Each line asks for its share, both when it is differentiated and for its divergence. In bursts,
  // the requests would fill their queue.
  template <int Direction>
  SELVAGE_INLINE void prefetch_for_next_batch(const State* array, int line) const {
    constexpr int share = (N * (dimension + 2) + dimension - 1) / dimension;
    simd::prefetch(array[ahead_ * nodes].data() + (Direction * face_nodes + line) * share, share);
  }

  const Sweep& sweep_;
  const Constants& constants_;
  const Viscous viscous_;
  const std::ptrdiff_t turn_;
  const std::ptrdiff_t batch_;
  const std::ptrdiff_t ahead_;  // how far on the batch lies that is asked for
  const Metrics metrics_;
  Scratch& scratch_;
  const State* const u_;
  State* const k_;
  Face* const fluxes_;
};

}  // namespace selvage::dg
