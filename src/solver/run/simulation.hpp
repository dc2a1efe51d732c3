#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "halo/comm/communicator.hpp"
#include "halo/exchange.hpp"
#include "halo/reduction.hpp"
#include "solver/case/case.hpp"
#include "solver/dg/discretisation.hpp"
#include "solver/numerics/runge_kutta.hpp"
#include "solver/run/clock.hpp"
#include "solver/run/phases.hpp"
#include "solver/simulation.hpp"

namespace selvage::driver {

using solver::stages_per_step;

// Collective. This rank's part of the case's mesh, which several simulations can share.
std::shared_ptr<const grid::Subdomain> load_mesh(const config::Setup& setup, MPI_Comm communicator);

// One for each pass of a stage, all with the same strategy.
using Exchanges = std::vector<std::shared_ptr<halo::Exchange>>;

// A case's solution on a communicator, and the steps that advance it. It prints and writes
// nothing; Run adds that. Its errors are CollectiveErrors.
class Simulation {
 public:
  // Collective, as is destruction. Starts from [initial], with the case's strategy.
  Simulation(const config::Setup& setup, MPI_Comm communicator);
  Simulation(config::Setup setup, std::shared_ptr<const grid::Subdomain> mesh,
             MPI_Comm communicator);

  // Collective. Takes a step; after time.end, a whole one.
  void step();

  // The parts of step(), all collective:
  //   synchronise, begin_step, then for each stage the next four, and end_step.
  // synchronise is the step's one reduction. It finds the step size, throws if the state is
  // unphysical, and returns the largest of the ranks' `signal`s. The four serve a stage's first
  // pass, and update_border goes on through any others, with their exchanges.
  int synchronise(int signal = 0);
  void begin_step();
  void start_exchange();
  void update_interior();
  void finish_exchange();
  void update_border();
  void end_step();
  void stage();          // the four in turn
  void complete_step();  // all that follows begin_step

  // Returns to [initial] at step 0.
  void reset();
  // For a state that was loaded into solution().
  void resume_at(const Instant& instant) { now_ = instant; }

  // Collective. Exchanges that fit this simulation; throws halo::Unavailable if they cannot run.
  Exchanges make_exchanges(std::string_view strategy) const;
  // Between steps, and on all ranks alike.
  void use_exchanges(Exchanges exchanges) { exchanges_ = std::move(exchanges); }
  const Exchanges& exchanges() const { return exchanges_; }
  // Over all of them. The bytes sent are those of the mean exchange.
  halo::Statistics halo_statistics() const;

  // That of the first pass.
  halo::Exchange& exchange() const { return *exchanges_.front(); }

  const config::Setup& setup() const { return setup_; }
  MPI_Comm communicator() const { return communicator_; }
  const grid::Subdomain& mesh() const { return *mesh_; }
  dg::Discretisation& solution() { return *solution_; }
  const dg::Discretisation& solution() const { return *solution_; }
  const dg::Field& initial_state() const { return initial_; }
  std::int64_t global_nodes() const;

  // Collective, between steps. For each node of these faces of this rank's, in turn.
  std::vector<dg::Load> boundary_loads(std::span<const grid::CellFace> faces) const;

  const Instant& now() const { return now_; }
  double step_size() const { return step_.size; }  // of the step under way, or the last
  bool finished() const { return is_finished(now_, setup_.time); }

  // The error for a state that is wrong in this way, with advice.
  CollectiveError blow_up(const std::string& fault) const;

  // This rank's time since construction or reset_phases().
  const PhaseSeconds& phase_seconds() const { return timer_.seconds(); }
  void reset_phases() { timer_ = {}; }

 private:
  std::vector<halo::Peer> peers(int values_per_face) const;
  std::vector<double> swap_with_peers(const std::vector<double>& mine, int width) const;
  void discretise(dg::Problem problem);
  CollectiveError unphysical() const;

  config::Setup setup_;
  comm::Communicator communicator_;
  std::shared_ptr<const grid::Subdomain> mesh_;
  dg::Field initial_;
  std::unique_ptr<dg::Discretisation> solution_;
  Exchanges exchanges_;
  mutable std::unique_ptr<halo::Exchange> for_loads_;
  halo::Reduction reduction_;

  Instant now_;
  double rate_ = 0;
  double first_rate_ = 0;  // before any instability could have raised it
  std::optional<double> first_caution_;
  std::optional<double> mass_to_keep_;
  Step step_;
  int stage_ = 0;
  std::span<const double* const> incoming_;
  PhaseTimer timer_;
};

// Throws bad input, naming the place, if the strategy or the reduction is unknown. Needs no MPI.
void check_halo_settings(const config::Setup& setup);

}  // namespace selvage::driver
