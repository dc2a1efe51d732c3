#include "solver/dg/viscous_terms.hpp"

#include <algorithm>
#include <array>

namespace selvage::dg {
namespace {

// Enough work to pay for changing between the two kernels.
constexpr int nodes_per_turn = 256;

Shape shape_of_fluxes(Shape shape, const ViscousPlan& plan) {
  shape.variables = shape.dimension + 1;
  shape.by_face = true;
  shape.blocks = plan.blocks.data();
  return shape;
}

}  // namespace

ViscousTerms::ViscousTerms(const grid::Subdomain& subdomain, const Batches& batches,
                           Boundaries& boundaries, const FacePlan& faces, const Shape& of_state,
                           const Kernel& kernel)
    : kernel_(kernel),
      boundaries_(boundaries),
      plan_(plan_viscosity(subdomain, batches, of_state.lanes,
                           std::max(1, nodes_per_turn / of_state.nodes()))),
      shape_(shape_of_fluxes(of_state, plan_)),
      pool_(plan_.block_count * shape_.batch_doubles()),
      states_across_(plan_neighbours(subdomain, batches, of_state, boundaries.faces())),
      fluxes_across_(plan_neighbours(subdomain, batches, shape_, boundaries.faces())),
      messages_(subdomain, batches, shape_, kernel.pack_viscous_fluxes),
      flux_origins_(first_peer + subdomain.peers.size()) {
  flux_origins_[state_origin] = pool_.data();
  flux_origins_[boundary_origin] = boundaries.mirrored_fluxes();
  find_distant_faces(faces, of_state);
}

void ViscousTerms::find_distant_faces(const FacePlan& faces, const Shape& of_state) {
  const int per_cell = 2 * shape_.dimension;
  const int node_doubles = shape_.variables * shape_.lanes;
  distant_states_ = distant_fluxes_ = of_state.no_distant_faces();
  for (int turn = 0; turn < std::ssize(plan_.blocks); ++turn) {
    for (int face = 0; face < per_cell && shape_.order > 1; ++face) {
      for (const Piece& piece : states_across_.of(plan_.order[turn] * per_cell + face)) {
        const std::int64_t batch = piece.offset / of_state.batch_doubles();
        if (piece.origin == state_origin && batch != plan_.order[turn] &&
            batch != plan_.order[std::max(0, turn - 1)]) {
          distant_states_.add(piece);
        }
      }
      if (faces.tasks[turn * per_cell + face].action != FaceTask::Action::compute) continue;
      distant_fluxes_.add({shape_.start_of(turn) + face * shape_.slot_doubles(), node_doubles,
                           shape_.order * node_doubles});
      for (const Piece& piece : fluxes_across_.of(turn * per_cell + face)) {
        if (piece.origin == state_origin) distant_fluxes_.add(piece);
      }
    }
    distant_states_.finish_batch();
    distant_fluxes_.finish_batch();
  }
  distant_states_.finish_batch();
  distant_fluxes_.finish_batch();
}

void ViscousTerms::lend_to(Sweep& sweep, const std::vector<const double*>& inviscid_origins) {
  state_origins_ = inviscid_origins;
  state_origins_[boundary_origin] = boundaries_.mirrored_states();
  sweep.viscous_fluxes = pool_.data();
  sweep.distant_states = distant_states_.view(state_origins_.data());
  sweep.distant_viscous_fluxes = distant_fluxes_.view(flux_origins_.data());
  sweep.viscous_blocks = plan_.blocks.data();
  sweep.states_across = {states_across_.ranges.data(), states_across_.pieces.data(),
                         state_origins_.data()};
  sweep.viscous_fluxes_across = {fluxes_across_.ranges.data(), fluxes_across_.pieces.data(),
                                 flux_origins_.data()};
}

void ViscousTerms::form(Sweep& sweep, std::span<const int> order, int first, int end) {
  sweep.gradient_order = order.data();
  sweep.first_batch = first;
  sweep.end_batch = end;
  kernel_.viscous_terms(sweep);
  for (const int batch : order.subspan(first, end - first)) {
    boundaries_.update_fluxes(batch, &pool_[shape_.start_of(batch)]);
  }
}

double ViscousTerms::update_interior(Sweep& sweep) {
  double largest = 0;
  ViscousPlan::Turn done{plan_.end_of_border, 0};
  for (const ViscousPlan::Turn& turn : plan_.turns) {
    form(sweep, plan_.order, done.end_gradient, turn.end_gradient);
    sweep.first_batch = done.end_batch;
    sweep.end_batch = turn.end_batch;
    largest = std::max(largest, kernel_.update(sweep));
    done = turn;
  }
  return largest;
}

void ViscousTerms::prepare_alone(Sweep& sweep, int batch) {
  form(sweep, std::array{batch, batch}, 0, 1);
}

}  // namespace selvage::dg
