#pragma once

#include <algorithm>
#include <array>
#include <variant>

#include "solver/dg/batch_metrics.hpp"
#include "solver/dg/face_flux.hpp"
#include "solver/dg/face_reader.hpp"
#include "solver/dg/line_derivative.hpp"
#include "solver/dg/lookahead.hpp"
#include "solver/dg/positivity.hpp"
#include "solver/dg/shock_indicator.hpp"
#include "solver/dg/split_form.hpp"
#include "solver/dg/step_rate.hpp"
#include "solver/dg/subcells.hpp"
#include "solver/dg/survey.hpp"

namespace selvage::dg {

// One Runge-Kutta stage on one batch of cells, a cell in each lane, while the batch is in cache.
// N is the order. Locals that hold several vectors are not const, since GCC would keep them in
// memory.
template <class Physics, int N, class Metrics>
class UpdateKernel {
  using Real = simd::Real;
  using State = typename Physics::State;
  using Derived = typename Physics::Derived;

  static constexpr int dimension = Physics::dimension;
  static constexpr int variables = Physics::variables;
  static constexpr int nodes = power(N, dimension);
  static constexpr int face_nodes = power(N, dimension - 1);
  static constexpr int planes = face_nodes / N;
  static constexpr bool gas = physics::GasFluxes<Physics>;
  using Reader = FaceReader<variables, N, dimension>;
  using ViscousReader = FaceReader<dimension + 1, N, dimension>;

 public:
  struct Scratch {
    std::array<Derived, nodes> derived;  // first, since the survey may overwrite it
    typename Reader::Face room;
    typename ViscousReader::Face viscous_room;
    std::conditional_t<(gas && N > 1), SplitForm<Physics, N>, std::monostate> split;
    Lookahead<variables, N, dimension> lookahead;
    Lookahead<dimension + 1, N, dimension> viscous_lookahead;
  };

  UpdateKernel(const Sweep& sweep, std::ptrdiff_t batch)
      : sweep_(sweep),
        constants_(*sweep.constants),
        physics_(constants_.equation),
        metrics_(sweep, batch),
        scratch_(*reinterpret_cast<Scratch*>(sweep.scratch)),
        batch_(batch),
        u_(reinterpret_cast<State*>(sweep.state) + batch * nodes),
        k_(reinterpret_cast<State*>(sweep.increment) + batch * nodes),
        tasks_(sweep.tasks + batch * 2 * dimension) {}

  void update() {
    simd::prefetch(tasks_ + (Reader::ahead + 1) * 2 * dimension, 2 * dimension);
    Reader::prefetch_pieces(tasks_[2 * dimension - 1].pieces, sweep_.pieces, sweep_.origins);
    if (gas && sweep_.viscous_fluxes != nullptr) {
      ViscousReader::prefetch_plan(sweep_.viscous_fluxes_across, batch_);
      scratch_.viscous_lookahead.plan(sweep_.distant_viscous_fluxes, batch_ + 1);
    }
    scratch_.lookahead.plan(sweep_.distant, batch_ + 1);
    if constexpr (gas && N > 1) {
      if (constants_.scheme.blends()) ShockIndicator<Physics, N>::prefetch(sweep_, batch_);
    }
    derive();
    if constexpr (N == 1) {
      // With one node on a face, the calls would cost as much as the fluxes.
      simd::unrolled<2 * dimension>([&](auto turn) SELVAGE_INLINE_LAMBDA {
        settle_face<turn % dimension>(1 - turn / dimension);
      });
    } else {
      for (const int side : {1, 0}) {
        simd::unrolled<dimension>([&](auto direction)
                                      __attribute__((noinline)) { settle_face<direction>(side); });
      }
    }
    if constexpr (gas && N > 1) {
      if (constants_.scheme.volume == VolumeForm::split) return update_by_split_form();
    }
    start_increment<VolumeForm::weak>();
#pragma GCC unroll 1
    for (int plane = 0; plane < planes; ++plane) advance<VolumeForm::weak>(plane);
    if constexpr (gas) {
      if (!constants_.scheme.positivity) return;
      Survey<Physics> survey;
      survey.add(sweep_, u_, 0, nodes);
      limit(survey);
    }
  }

  Real step_rate(const double* blending) const {
    return dg::step_rate<N>(physics_, metrics_, sweep_, blending, batch_);
  }

 private:
  static constexpr std::ptrdiff_t vectors_in(std::size_t bytes) { return bytes / sizeof(Real); }

  State* slot(std::ptrdiff_t index) const {
    return reinterpret_cast<State*>(sweep_.slots) + index * face_nodes;
  }

  SELVAGE_INLINE void derive() {
    if constexpr (gas && N > 1) {
      if (constants_.scheme.volume == VolumeForm::split) {
        derived_stride_ = vectors_in(sizeof(typename Physics::PairPoint));
        first_derived_ = reinterpret_cast<const Real*>(scratch_.split.points());
        return scratch_.split.prepare(physics_, u_);
      }
    }
    for (int node = 0; node < nodes; ++node) scratch_.derived[node] = physics_.derive(u_[node]);
  }

  void update_by_split_form() {
    const Scheme& scheme = constants_.scheme;
    const Real alpha =
        scheme.blends() ? ShockIndicator<Physics, N>::blending(sweep_, batch_) : Real(0.0);
    scratch_.split.set_weight(Real(1.0) - alpha);
    start_increment<VolumeForm::split>();
    if (simd::any(alpha > Real(0.0))) {
      add_subcell_fluxes<N>(physics_, constants_, metrics_.general(), alpha, u_, k_);
    }
    Survey<Physics> survey;
#pragma GCC unroll 1
    for (int plane = 0; plane < planes; ++plane) {
      advance<VolumeForm::split>(plane);
      if (scheme.positivity || scheme.blends())
        survey.add(sweep_, u_, plane * N * N, (plane + 1) * N * N);
    }
    if (scheme.positivity && limit(survey)) survey.add(sweep_, u_, 0, nodes);
    if (scheme.blends()) ShockIndicator<Physics, N>::indicate(sweep_, batch_);
  }

  // Returns whether the state may have changed.
  SELVAGE_INLINE bool limit(const Survey<Physics>& survey) {
    const simd::Mask at_risk = ~survey.is_far_from_vacuum(constants_);
    if (!simd::any(at_risk)) return false;
    PositivityLimiter<Physics, N>::limit(sweep_, batch_, at_risk);
    return true;
  }

  // Leaves the face's flux in its slot, by the means that the plan gives.
  template <int Direction>
  SELVAGE_INLINE void settle_face(int side) {
    const FaceTask& task = tasks_[2 * Direction + side];
    if (task.action == FaceTask::Action::reuse) return;
    State* const flux = slot(task.flux_slot);
    if (task.action == FaceTask::Action::collect) {
      Reader::copy(task.pieces, sweep_.pieces, sweep_.origins, reinterpret_cast<double*>(flux));
      return;
    }
    compute_flux<Direction>(Reader(task.pieces, sweep_.pieces, sweep_.origins, scratch_.room), side,
                            flux);
    if constexpr (gas) {
      if (sweep_.viscous_fluxes != nullptr) add_viscous_flux(2 * Direction + side, flux);
    }
    if (task.trace_slot < 0) return;
    State* const trace = slot(task.trace_slot);
    for (int j = 0; j < face_nodes / N; ++j) {
#pragma GCC unroll 1
      for (int i = 0; i < N; ++i) {
        const State& ours = u_[node_of_face<N, Direction>(i, j, side)];
        for (int v = 0; v < variables; ++v) trace[j * N + i][v] = ours[v];
      }
    }
  }

  template <int Direction>
  SELVAGE_INLINE void compute_flux(const Reader& across, int side, State* flux) {
    const FaceFlux kind = constants_.scheme.flux;
    const State* const u = u_;
    const Real* const first_derived = first_derived_;
    const std::ptrdiff_t derived_stride = derived_stride_;
    auto normal = metrics_.outward_normals(along<Direction>, side);
    if (kind == FaceFlux::rusanov || kind == FaceFlux::central) {
      const Real upwinding(kind == FaceFlux::rusanov ? 1.0 : 0.0);
      const auto visit = [&](auto i, auto j, const State& theirs) SELVAGE_INLINE_LAMBDA {
        const std::ptrdiff_t node = node_of_face<N, Direction>(i, j, side);
        const auto& derived =
            *reinterpret_cast<const Derived*>(first_derived + node * derived_stride);
        State through = physics_.rusanov(u[node], derived, theirs, normal(i, j), upwinding);
        simd::unrolled<variables>([&](auto v)
                                      SELVAGE_INLINE_LAMBDA { flux[j * N + i][v] = through[v]; });
      };
      across.template for_each<(gas && !Metrics::is_box)>(visit);
    } else if constexpr (gas) {
      across.for_each([&](auto i, auto j, const State& theirs) SELVAGE_INLINE_LAMBDA {
        physics::Normal<dimension> n;
        for (int d = 0; d < dimension; ++d) n.components[d] = normal(i, j)[d];
        face_flux(physics_, kind, u[node_of_face<N, Direction>(i, j, side)], theirs, n,
                  flux[j * N + i]);
      });
    }
  }

  // Each side has kept half of its own outward flux, so their mean is a difference.
  [[gnu::noinline]] void add_viscous_flux(int face, State* flux) {
    const Across& across = sweep_.viscous_fluxes_across;
    const std::ptrdiff_t index = batch_ * 2 * dimension + face;
    const auto& ours = reinterpret_cast<const typename ViscousReader::Face*>(
        sweep_.viscous_fluxes)[sweep_.viscous_blocks[batch_] * 2 * dimension + face];
    ViscousReader(across.ranges[index], across.pieces, across.origins, scratch_.viscous_room)
        .template for_each<!Metrics::is_box>(
            [&](auto i, auto j, const auto& theirs) SELVAGE_INLINE_LAMBDA {
              for (int v = 0; v <= dimension; ++v) {
                flux[j * N + i][v + 1] += ours[j * N + i][v] - theirs[v];
              }
            });
  }

  // The last direction starts the increment.
  template <VolumeForm Form>
  void start_increment() {
    update_lines<Form, dimension - 1>(0, face_nodes);
    if (sweep_.source != nullptr) add_source(sweep_, batch_, reinterpret_cast<double*>(k_));
  }

  // The first direction completes the increment and advances the state. In 3D it and the second go
  // plane by plane, since a whole batch outgrows the first-level cache.
  template <VolumeForm Form>
  void advance(int plane) {
    if constexpr (dimension == 3) update_lines<Form, 1>(plane * N, (plane + 1) * N);
    update_lines<Form, 0>(plane * N, (plane + 1) * N);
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
    // The viscous terms have already started the increment.
    const Real keep(sweep_.viscous_fluxes ? 1 : sweep_.keep);
    const Real advance = advance_of(sweep_, batch_);
    constexpr int stride = power(N, Direction);
    const Metrics metrics = metrics_;

#pragma GCC unroll 1
    for (int line = first_line; line < end_line; ++line) {
      prefetch_for_next_batch<Direction>(line);
      const std::ptrdiff_t first = node_on_line(N, Direction, line, 0);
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
          u[i][v] = simd::fused(advance * metrics.inverse_jacobian(first + i), sum, u[i][v]);
        }
      };
      if constexpr (Form == VolumeForm::weak) {
        auto normals = metrics.held_line(along<Direction>, line);
        weak_line<stride>(first, normals, begin, end);
      } else {
        const auto normals = metrics.line(along<Direction>, line);
        scratch_.split.template add_line<stride>(physics_, constants_.split, first, normals, begin,
                                                 end);
      }
    }
  }

  template <int Stride>
  SELVAGE_INLINE void weak_line(std::ptrdiff_t first, const auto& normals, const auto& begin,
                                const auto& end) const {
    const State* u = u_ + first;
    const Derived* const derived = &scratch_.derived[first];
    // `end` overwrites the first direction's states one variable after another. A gas's fluxes read
    // only their own and later ones; any other system gets a copy.
    [[maybe_unused]] std::array<State, N> copy;
    if constexpr (Stride == 1 && !gas && variables > 1) {
      std::copy_n(u, N, copy.begin());
      u = copy.data();
    }
    Line<N> flow;
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
      const int at = i * Stride;
      flow[i] = physics_.flow(u[at], derived[at], normals[i]);
    }
#pragma GCC unroll 8
    for (int v = 0; v < variables; ++v) {
      Line<N> flux;
      Line<N> sum;
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) {
        const int at = i * Stride;
        flux[i] = physics_.flux(v, u[at], derived[at], flow[i], normals[i]);
        sum[i] = begin(i, v);
      }
      add_weak_derivative(constants_, flux, sum);
#pragma GCC unroll 8
      for (int i = 0; i < N; ++i) end(i, v, sum[i]);
    }
  }

  // Each line asks for its share, so that the memory works while this batch is computed.
  template <int Direction>
  SELVAGE_INLINE void prefetch_for_next_batch(int line) const {
    constexpr int share = (N * variables + dimension - 1) / dimension;
    const std::ptrdiff_t turn = Direction * face_nodes + line;
    simd::prefetch(u_[Reader::ahead * nodes].data() + turn * share, share);
    simd::prefetch(k_[Reader::ahead * nodes].data() + turn * share, share);
    metrics_.prefetch_next(turn, dimension * face_nodes, Reader::ahead);
    scratch_.lookahead.fetch(turn);
    if (gas && sweep_.viscous_fluxes != nullptr) scratch_.viscous_lookahead.fetch(turn);
  }

  const Sweep& sweep_;
  const Constants& constants_;
  const Physics physics_;
  const Metrics metrics_;
  Scratch& scratch_;
  const std::ptrdiff_t batch_;
  State* const u_;
  State* const k_;
  const FaceTask* const tasks_;
  // The split form keeps them within its points.
  const Real* first_derived_ = reinterpret_cast<const Real*>(scratch_.derived.data());
  std::ptrdiff_t derived_stride_ = vectors_in(sizeof(Derived));
};

}  // namespace selvage::dg
