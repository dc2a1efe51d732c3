#include "solver/run/simulation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "common/hooks.hpp"
#include "common/spelling.hpp"
#include "halo/comm/agree.hpp"
#include "solver/case/group_checks.hpp"
#include "solver/case/problem.hpp"
#include "solver/files/load_subdomain.hpp"
#include "solver/physics/boundary.hpp"
#include "solver/run/advice.hpp"
#include "solver/run/first_step.hpp"
#include "solver/run/measures.hpp"
#include "solver/run/memory.hpp"
#include "solver/run/transfer.hpp"

namespace selvage::driver {
namespace {

// What can be refused before the mesh is read, which may take long.
void check_before_loading(const config::Setup& setup, MPI_Comm communicator) {
  comm::agree(communicator, [&] {
    dg::require_supported_processor();
    check_halo_settings(setup);
  });
  if (const std::optional<grid::Box>& box = setup.mesh.box) {
    require_memory(setup, box->dimension, share_of(*box, communicator), communicator);
  }
}

bool is_closed_gas(const config::Setup& setup, const dg::Problem& problem) {
  const auto rho = setup.source.find("rho");
  const bool makes_mass = rho != setup.source.end() && rho->second.front().text() != "0";
  return problem.equation.is_gas() && !makes_mass && problem.sponge.targets.empty() &&
         std::ranges::none_of(problem.boundaries, [](const auto& one) { return one.type->open; });
}

// Collective.
Point extent_of(const grid::Subdomain& mesh, MPI_Comm communicator) {
  std::array<double, 6> most{};
  most.fill(std::numeric_limits<double>::lowest());
  for (const Point& x : mesh.points) {
    for (int i = 0; i < 6; ++i) most[i] = std::max(most[i], i < 3 ? x[i] : -x[i - 3]);
  }
  reduce(most, MPI_MAX, communicator);
  return {most[0] + most[3], most[1] + most[4], most[2] + most[5]};
}

}  // namespace

void check_halo_settings(const config::Setup& setup) {
  try {
    halo::find_strategy(setup.halo.strategy);
  } catch (const Error& error) {
    throw setup.place("halo.strategy").error("{}", error.what());
  }
  const std::vector<std::string> names = halo::reduction_names();
  if (std::find(names.begin(), names.end(), lower_case(setup.halo.reduction)) == names.end()) {
    throw setup.place("halo.reduction")
        .error("unknown choice \"{}\" (choose {})", setup.halo.reduction,
               config::listed(names, "or"));
  }
}

std::shared_ptr<const grid::Subdomain> load_mesh(const config::Setup& setup,
                                                 MPI_Comm communicator) {
  check_before_loading(setup, communicator);
  try {
    return std::make_shared<grid::Subdomain>(io::load_subdomain(setup.mesh, communicator));
  } catch (const CollectiveError& error) {
    const config::Place place = setup.place(setup.mesh.box ? "mesh" : "mesh.file");
    throw CollectiveError(error.code(), place.error("{}", error.what()).what());
  } catch (const std::bad_alloc&) {
    if (!setup.mesh.box) throw;
    throw out_of_memory(setup, setup.mesh.box->dimension, share_of(*setup.mesh.box, communicator));
  }
}

Simulation::Simulation(const config::Setup& setup, MPI_Comm communicator)
    : Simulation(setup, load_mesh(setup, communicator), communicator) {}

Simulation::Simulation(config::Setup setup, std::shared_ptr<const grid::Subdomain> mesh,
                       MPI_Comm communicator)
    : setup_(std::move(setup)),
      communicator_(comm::duplicate(communicator)),
      mesh_(std::move(mesh)),
      reduction_(communicator, setup_.halo.reduction) {
  MPI_Comm_set_name(communicator_, "selvage solver");
  if (!setup_.mesh.box) require_memory(setup_, mesh_->dimension, mesh_->cells(), communicator_);
  dg::Problem problem = comm::agree(communicator_, [&] {
    initial_ = config::initial_state(setup_, mesh_->dimension);
    dg::Problem posed = config::make_problem(setup_, *mesh_);
    config::check_groups(setup_, *mesh_);
    return posed;
  });
  problem.extent = extent_of(*mesh_, communicator_);
  discretise(std::move(problem));
  exchanges_ = make_exchanges(setup_.halo.strategy);
  reset();
}

void Simulation::discretise(dg::Problem problem) {
  std::array<std::int64_t, 3> most{
      static_cast<int>(dg::simplest_metrics(*mesh_, setup_.scheme.order)), dg::simd_bits(),
      -dg::simd_bits()};
  reduce(most, MPI_MAX, communicator_);
  // Messages are laid out by vectors, and only the wider builds fuse a multiply and an add.
  if (most[1] != -most[2]) {
    throw CollectiveError(
        ExitCode::bad_input,
        fmt::format("some ranks run a build for vectors of {} bits, and others one for {} bits. "
                    "Build once, with the CMake option SELVAGE_SIMD set to what every node has",
                    -most[2], most[1]));
  }
  comm::agree(communicator_, [&] {
    try {
      solution_ = std::make_unique<dg::Discretisation>(*mesh_, std::move(problem),
                                                       static_cast<dg::MetricForm>(most[0]));
    } catch (const std::bad_alloc&) {
      throw out_of_memory(setup_, mesh_->dimension, mesh_->cells());
    }
  });
  if (mesh_->box_cell_size) return;
  solution_->agree_on_normals(
      swap_with_peers(solution_->halo_normals(), solution_->normal_values_per_face()));
}

std::vector<halo::Peer> Simulation::peers(int values_per_face) const {
  std::vector<halo::Peer> all;
  for (const grid::Peer& peer : mesh_->peers) {
    all.push_back({peer.rank, peer.faces * values_per_face, peer.faces * values_per_face});
  }
  return all;
}

// Set-up has to be right even if the case's strategy is faulty, so it has an exchange of its own.
std::vector<double> Simulation::swap_with_peers(const std::vector<double>& mine, int width) const {
  const std::vector<halo::Peer> all = peers(width);
  halo::Exchange exchange(communicator_, all, halo::plain_strategy);
  const double* next = mine.data();
  for (std::size_t i = 0; i < all.size(); next += all[i++].send_count) {
    std::copy_n(next, all[i].send_count, exchange.outgoing()[i]);
  }
  exchange.start();
  const std::span<const double* const> incoming = exchange.finish();
  std::vector<double> theirs;
  for (std::size_t i = 0; i < all.size(); ++i) {
    theirs.insert(theirs.end(), incoming[i], incoming[i] + all[i].receive_count);
  }
  return theirs;
}

Exchanges Simulation::make_exchanges(std::string_view strategy) const {
  Exchanges all;
  for (int pass = 0; pass < solution_->passes(); ++pass) {
    all.push_back(std::make_shared<halo::Exchange>(
        communicator_, peers(solution_->values_per_face(pass)), strategy));
  }
  return all;
}

halo::Statistics Simulation::halo_statistics() const {
  halo::Statistics sum;
  for (const std::shared_ptr<halo::Exchange>& exchange : exchanges_) {
    const halo::Statistics one = exchange->statistics();
    sum.exchanges += one.exchanges;
    sum.peers = one.peers;
    sum.largest_message_bytes = std::max(sum.largest_message_bytes, one.largest_message_bytes);
    sum.bytes_sent_per_exchange += one.bytes_sent_per_exchange / std::ssize(exchanges_);
    sum.open_requests += one.open_requests;
    sum.post_seconds += one.post_seconds;
    sum.wait_seconds += one.wait_seconds;
  }
  return sum;
}

// An exchange of its own keeps the case's to one for each pass.
std::vector<dg::Load> Simulation::boundary_loads(std::span<const grid::CellFace> faces) const {
  std::span<const double* const> incoming;
  if (solution_->problem().equation.is_viscous()) {
    if (!for_loads_) {
      for_loads_ = std::make_unique<halo::Exchange>(
          communicator_, peers(solution_->values_per_face()), halo::plain_strategy);
    }
    solution_->pack_traces(for_loads_->outgoing());
    for_loads_->start();
    incoming = for_loads_->finish();
  }
  return solution_->boundary_loads(faces, now_.time, incoming);
}

void Simulation::reset() {
  now_ = {};
  solution_->forget_the_past();
  if (!setup_.initial_from) {
    solution_->set_state(initial_, 0);
  } else if (!setup_.initial_from->empty()) {
    now_.time = start_from_checkpoint(*this);
  }
  first_rate_ = 0;
  step_ = {};
  reset_phases();
}

std::int64_t Simulation::global_nodes() const {
  return mesh_->global_cells * solution_->geometry().nodes_per_cell();
}

void Simulation::step() {
  synchronise();
  begin_step();
  complete_step();
}

void Simulation::complete_step() {
#pragma GCC unroll 1  // the stages keep one call path
  for (int i = 0; i < stages_per_step; ++i) stage();
  end_step();
}

int Simulation::synchronise(int signal) {
  std::array<double, 2> values{solution_->step_rate(), static_cast<double>(signal)};
  timer_.end(Phase::other);
  reduction_.maximum(values);
  timer_.end(Phase::reduction);
  rate_ = values[0];
  if (!std::isfinite(rate_)) throw unphysical();
  if (first_rate_ == 0) first_rate_ = rate_;
  return static_cast<int>(values[1]);
}

void Simulation::begin_step() {
  // With a source the solution changes even where nothing moves, so one leap would not do.
  const bool can_leap = setup_.time.end && !finished() && !solution_->has_source();
  if (!setup_.time.dt && rate_ == 0 && !can_leap) {
    const Error error =
        setup_.place("time.cfl")
            .error("every wave speed is zero, so cfl gives no step size; set time.dt instead");
    throw CollectiveError(error.code(), error.what());
  }
  if (now_.step == 0 && !first_caution_) {
    first_caution_ = first_step_caution(*solution_, communicator_);
  }
  step_ = plan_step(now_, setup_.time, now_.step == 0 ? first_caution_.value_or(1) * rate_ : rate_);
  if (step_.start + step_.size == step_.start) {
    throw CollectiveError(
        ExitCode::unphysical,
        fmt::format("after step {} the step size is {:.3g}, too small to advance t = {:.9g}: the "
                    "wave speeds have blown up. {}",
                    now_.step, step_.size, now_.time, advice_on_blow_up(setup_, first_rate_)));
  }
  if (setup_.time.steady && rate_ > 0) {
    solution_->take_local_steps(rate_);
    if (is_closed_gas(setup_, solution_->problem())) mass_to_keep_ = totals(*this).conserved[0];
  }
  stage_ = 0;
  timer_.end(Phase::other);
}

void Simulation::stage() {
  start_exchange();
  update_interior();
  finish_exchange();
  update_border();
}

void Simulation::start_exchange() {
  watch::label(step_.next.step, stage_ + 1);
  halo::Exchange& exchange = *exchanges_[solution_->pass()];
  solution_->pack_traces(exchange.outgoing());
  timer_.end(Phase::pack);
  exchange.start();
  timer_.end(Phase::post);
}

void Simulation::update_interior() {
  solution_->update_interior(stage_, step_.start, step_.size);
  timer_.end(Phase::interior);
}

void Simulation::finish_exchange() {
  incoming_ = exchanges_[solution_->pass()]->finish();
  timer_.end(Phase::wait);
}

void Simulation::update_border() {
  solution_->update_border(incoming_);
  timer_.end(Phase::border);
  if (solution_->pass() == 0) {
    ++stage_;
  } else {
    stage();
  }
}

void Simulation::end_step() {
  if (setup_.time.steady && setup_.equation.is_gas()) solution_->damp_sound(step_.size);
  // Local steps do not conserve, and where nothing can enter or leave, the mass decides which
  // steady state is reached. Scaling leaves the velocity and the temperature alone.
  if (mass_to_keep_) {
    const double factor = *mass_to_keep_ / totals(*this).conserved[0];
    if (std::isfinite(factor)) solution_->scale_state(factor);
  }
  now_ = step_.next;
  watch::label(now_.step, -1);
}

CollectiveError Simulation::unphysical() const {
  const std::string fault = describe_fault(*this);
  if (now_.step == 0) {
    return {ExitCode::unphysical,
            setup_.place("initial")
                .error("the state is outside the physical range at step 0: {}", fault)
                .what()};
  }
  return blow_up(fault);
}

CollectiveError Simulation::blow_up(const std::string& fault) const {
  return {ExitCode::unphysical,
          fmt::format("the solution left the physical range in step {} (t = {:.9g}): {}. {}",
                      now_.step, now_.time, fault, advice_on_blow_up(setup_, first_rate_))};
}

}  // namespace selvage::driver
