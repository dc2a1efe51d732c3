#include "report/checks.hpp"

#include <algorithm>

#include "halo/verify.hpp"
#include "report/rehearsal.hpp"
#include "solver/measures.hpp"
#include "watch/hooks.hpp"

namespace selvage::report {
namespace {

constexpr std::int64_t usual_steps = 20;
constexpr std::int64_t most_steps = 100;
constexpr int known_exchanges = 20;
// A race may spoil only one halo in a hundred.
constexpr int known_exchanges_for_suspects = 200;

// Collective. The checksum after the steps, which throw if the state turns unphysical.
std::string solve(solver::Simulation& simulation, std::int64_t steps) {
  simulation.reset();
  do {
    simulation.step();
  } while (simulation.now().step < steps && !simulation.finished());
  simulation.synchronise();
  return solver::checksum(simulation);
}

void check_known_messages(Result& result, halo::Exchange& exchange) {
  const bool trusted = exchange.strategy().built_in && exchange.strategy().safe();
  const halo::Verification found =
      halo::verify(exchange, trusted ? known_exchanges : known_exchanges_for_suspects);
  result.halos = found.halos;
  result.wrong_halos = found.wrong_halos;
  if (!found.passed()) result.faults.emplace_back("it delivers wrong halos");
}

void check_solution(Result& result, solver::Simulation& simulation, const Reference& reference) {
  try {
    result.checksum = solve(simulation, reference.steps);
  } catch (const CollectiveError&) {
    result.faults.push_back(
        fmt::format("the solution broke down in step {}, and with {} it does not",
                    simulation.now().step, halo::default_strategy));
    return;
  }
  if (result.checksum != reference.checksum) {
    result.faults.push_back(fmt::format("its checksum differs from {}, which {} gives",
                                        reference.checksum, halo::default_strategy));
  }
}

}  // namespace

Reference find_reference(solver::Simulation& simulation) {
  const std::optional<std::int64_t> wanted = simulation.setup().time.steps;
  std::string checksum = solve(simulation, wanted && *wanted <= most_steps ? *wanted : usual_steps);
  return {simulation.now().step, std::move(checksum)};
}

Result check(solver::Simulation& simulation, const std::shared_ptr<halo::Exchange>& exchange,
             const Reference& reference) {
  Result result;
  result.name = exchange->strategy().name;
  result.chosen = exchange->chosen();
  result.warning = exchange->strategy().warning;
  if (exchange->strategy().needs_buffering) {
    if (const std::optional<std::string> send = find_unbuffered_send(exchange->pattern())) {
      result.faults.push_back(fmt::format("it would deadlock, so it was not run: {}", *send));
      return result;
    }
  }

  const std::int64_t open_before = watch::open_requests();
  check_known_messages(result, *exchange);
  simulation.use_exchange(exchange);
  check_solution(result, simulation, reference);

  // Only the recorder sees a user's requests; without it, the strategy's own count has to do.
  const halo::Statistics counted = exchange->statistics();
  result.exchanges = counted.exchanges;
  result.open_requests = std::max(watch::open_requests() - open_before, counted.open_requests);
  solver::reduce({&result.open_requests, 1}, MPI_MAX, simulation.communicator());
  if (result.open_requests > 0) result.faults.emplace_back("it leaves requests open");
  return result;
}

}  // namespace selvage::report
