#include "report/measure.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "base/stopwatch.hpp"
#include "comm/agree.hpp"
#include "halo/verify.hpp"
#include "report/checks.hpp"
#include "report/job.hpp"
#include "report/statistics.hpp"
#include "report/timing.hpp"
#include "solver/commands.hpp"
#include "solver/measures.hpp"

namespace selvage::report {
namespace {

constexpr int usual_repeats = 21;
constexpr double share_for_steps = 0.6;
constexpr double share_for_exchanges = 0.2;
constexpr double share_for_sizes = 0.2;
// Spread out first, so that a range cut short by the clock still spans the plot.
const std::vector<int> standard_sizes{4096, 64, 262144, 512, 32768};
// A user's routine may hang, and the recorder then ends the job with a diagnosis.
constexpr double usual_timeout_seconds = 60;

// Collective. Rank 0 gets every rank's items, in the order of the ranks.
template <class Item>
std::vector<Item> gather(const std::vector<Item>& mine, MPI_Comm comm) {
  const int bytes = static_cast<int>(mine.size() * sizeof(Item));
  std::vector<int> counts(comm::size(comm));
  MPI_Gather(&bytes, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, comm);
  std::vector<int> starts{0};
  for (const int count : counts) starts.push_back(starts.back() + count);
  std::vector<Item> all(starts.back() / sizeof(Item));
  MPI_Gatherv(mine.data(), bytes, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE, 0,
              comm);
  return all;
}

std::vector<Message> gather_messages(const halo::Pattern& pattern) {
  std::vector<Message> mine;
  mine.reserve(pattern.peers.size());
  for (const halo::Peer& peer : pattern.peers) {
    mine.push_back({comm::rank(pattern.comm), peer.rank,
                    static_cast<std::int64_t>(peer.send_count * sizeof(double))});
  }
  return gather(mine, pattern.comm);
}

std::string physics_of(const config::Case& setup, int dimension) {
  physics::Equation equation = setup.equation;
  equation.dimension = dimension;
  return fmt::format("{}D {}, {} variable{}, {} form, {} flux", dimension,
                     config::name_of(equation.kind), equation.variables(),
                     equation.variables() == 1 ? "" : "s", config::name_of(setup.scheme.volume),
                     config::name_of(setup.scheme.flux));
}

// All its functions are collective.
class Measurer {
 public:
  Measurer(const Options& options, MPI_Comm comm, Comparison& comparison)
      : options_(options), comm_(comm), comparison_(comparison) {}

  void measure_order(solver::Simulation& simulation) {
    Workload& workload = comparison_.workloads.emplace_back();
    const Reference reference = find_reference(simulation);
    workload.order = simulation.setup().scheme.order;
    workload.nodes = simulation.global_nodes();
    workload.steps = reference.steps;
    workload.messages = gather_messages(simulation.exchange().pattern());

    std::vector<std::shared_ptr<halo::Exchange>> exchanges;
    for (const std::string& name : strategies_to_compare(options_)) {
      try {
        exchanges.push_back(simulation.make_exchange(name));
      } catch (const halo::Unavailable& reason) {
        skip(name, reason.what());
        continue;
      }
      workload.results.push_back(check(simulation, exchanges.back(), reference));
    }
    time_workload(workload, simulation, exchanges);
  }

  void measure_sizes(const std::vector<grid::Peer>& neighbours) {
    const bool standard = options_.sizes.empty();
    const std::vector<int>& sizes = standard ? standard_sizes : options_.sizes;
    const Budget budget{share_for_sizes * options_.seconds / std::ssize(sizes), fewest_repeats,
                        fewest_repeats};
    // A job that has overrun by far, as on too few cores, is not made longer still.
    const double allowed = 3 * options_.seconds * std::ssize(comparison_.workloads);
    for (const int bytes : sizes) {
      double elapsed = since_start_.seconds();
      solver::reduce({&elapsed, 1}, MPI_MAX, comm_);
      if (standard && elapsed > allowed) {
        skip(bytes == sizes.front() ? "other message sizes" : "some message sizes",
             "the time ran out; give more --seconds, or name --sizes");
        break;
      }
      measure_size(neighbours, bytes, budget);
    }
    std::stable_sort(comparison_.sizes.begin(), comparison_.sizes.end(),
                     [](const SizeTrial& a, const SizeTrial& b) { return a.bytes < b.bytes; });
  }

 private:
  Budget budget_for(double share) const {
    const bool fixed = options_.repeats > 0;
    return {share * options_.seconds, fixed ? options_.repeats : fewest_repeats,
            fixed ? options_.repeats : usual_repeats};
  }

  void skip(const std::string& name, const std::string& reason) {
    std::vector<Skipped>& skipped = comparison_.skipped;
    if (std::none_of(skipped.begin(), skipped.end(),
                     [&](const Skipped& s) { return s.name == name; })) {
      skipped.push_back({name, reason});
    }
  }

  // A strategy that is faulty on purpose is there to be seen, so it is timed if it can run at all.
  void time_workload(Workload& workload, solver::Simulation& simulation,
                     const std::vector<std::shared_ptr<halo::Exchange>>& exchanges) {
    std::vector<Result*> timed;
    std::vector<Runner> alone;
    std::vector<Runner> stepping;
    std::vector<std::vector<Phases>> turns(exchanges.size());
    for (std::size_t i = 0; i < exchanges.size(); ++i) {
      Result& result = workload.results[i];
      if (result.checksum.empty() || (result.warning.empty() && !result.faults.empty())) continue;
      alone.push_back(exchange_runner(exchanges[i]));
      stepping.push_back(
          step_runner(simulation, exchanges[i], workload.steps, turns[timed.size()]));
      timed.push_back(&result);
    }
    if (timed.empty()) return;

    simulation.reset();
    take_turns(alone, budget_for(share_for_exchanges), comm_);
    take_turns(stepping, budget_for(share_for_steps), comm_);
    for (std::size_t i = 0; i < timed.size(); ++i) {
      timed[i]->exchange.samples_us = alone[i].samples_us;
      timed[i]->step.samples_us = stepping[i].samples_us;
      // The first turns only found how many steps fit into one.
      turns[i].erase(turns[i].begin(), turns[i].end() - std::ssize(stepping[i].samples_us));
      timed[i]->phases_by_rank =
          gather(std::vector{phases_at_median(turns[i], stepping[i].samples_us)}, comm_);
    }
  }

  // A user's routine is left out, since it might hang at a size that the case never sends, and so
  // is a strategy that only hands the work to another.
  void measure_size(const std::vector<grid::Peer>& neighbours, int bytes, const Budget& budget) {
    const int doubles = bytes / static_cast<int>(sizeof(double));
    std::vector<halo::Peer> peers;
    peers.reserve(neighbours.size());
    for (const grid::Peer& neighbour : neighbours)
      peers.push_back({neighbour.rank, doubles, doubles});

    std::vector<std::string> names;
    std::vector<Runner> runners;
    for (Result& result : comparison_.workloads.back().results) {
      const halo::StrategyInfo info = halo::find_strategy(result.name);
      if (!info.built_in || !info.safe() || !result.faults.empty() || result.chosen != result.name)
        continue;
      std::shared_ptr<halo::Exchange> exchange;
      try {
        exchange = std::make_shared<halo::Exchange>(comm_, peers, result.name);
      } catch (const halo::Unavailable& reason) {
        skip(fmt::format("{} at {} bytes", result.name, bytes), reason.what());
        continue;
      }
      if (halo::verify(*exchange, 3).passed()) {
        names.push_back(result.name);
        runners.push_back(exchange_runner(exchange));
      } else {
        result.faults.push_back(fmt::format("it delivers wrong halos of {} bytes", bytes));
      }
    }
    if (!runners.empty()) take_turns(runners, budget, comm_);
    for (std::size_t i = 0; i < runners.size(); ++i) {
      comparison_.sizes.push_back({names[i], bytes, runners[i].samples_us});
    }
  }

  const Options& options_;
  MPI_Comm comm_;
  Comparison& comparison_;
  Stopwatch since_start_;
};

}  // namespace

std::vector<std::string> strategies_to_compare(const Options& options) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  };
  for (const std::string& name : options.strategies) add(halo::find_strategy(name).name);
  for (const halo::StrategyInfo& info : halo::strategies()) {
    if (info.safe() ? options.strategies.empty() : options.faulty) add(info.name);
  }
  return names;
}

Comparison compare(const config::Case& setup, const Options& options, MPI_Comm comm) {
  comm::agree(comm, [&] { strategies_to_compare(options); });
  const std::shared_ptr<const grid::Subdomain> mesh = solver::load_mesh(setup, comm);
  config::Case variant = setup;
  variant.halo.strategy = halo::default_strategy;
  if (variant.watch.timeout == 0) variant.watch.timeout = usual_timeout_seconds;
  solver::configure_watch(variant);

  Comparison comparison;
  comparison.label = options.label;
  comparison.date = fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(std::time(nullptr)));
  comparison.case_name = setup.file.filename().string();
  comparison.physics = physics_of(setup, mesh->dimension);
  comparison.cells = mesh->global_cells;
  comparison.job = describe_job(comm);

  Measurer measurer(options, comm, comparison);
  for (const int order :
       options.orders.empty() ? std::vector{setup.scheme.order} : options.orders) {
    variant.scheme.order = order;
    solver::Simulation simulation(variant, mesh, comm);
    measurer.measure_order(simulation);
  }
  // With nothing to send, no strategy can be better than another.
  if (comparison.job.ranks == 1 || comparison.cells == 1) return comparison;
  if (options.time_sizes) measurer.measure_sizes(mesh->peers);
  for (Workload& workload : comparison.workloads) rank_results(workload.results);
  return comparison;
}

bool found_fault(const Comparison& comparison) {
  for (const Workload& workload : comparison.workloads) {
    for (const Result& result : workload.results) {
      if (!result.faults.empty()) return true;
    }
  }
  return false;
}

}  // namespace selvage::report
