#include "report/timing.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "base/stopwatch.hpp"
#include "halo/round_trip.hpp"
#include "report/statistics.hpp"
#include "solver/measures.hpp"

namespace selvage::report {
namespace {

constexpr double microseconds = 1e6;
constexpr int most_exchanges_per_turn = 2000;
// A faulty strategy may leak with each exchange, and must stay far below what MPI can hold.
constexpr int most_faulty_exchanges_per_turn = 10;
constexpr int most_faulty_steps_per_turn = 2;

// Collective. Every rank gets the same number, and so takes the same decisions.
double largest(double value, MPI_Comm comm) {
  solver::reduce({&value, 1}, MPI_MAX, comm);
  return value;
}

// Collective. The reduction also lines the ranks up for the next turn.
double seconds_each(const Runner& runner, int count, MPI_Comm comm) {
  return largest(runner.run(count), comm) / count;
}

// Collective. A second, longer try corrects for the first one's cold caches.
int count_that_lasts(double seconds, const Runner& runner, MPI_Comm comm) {
  const auto fitting = [&](double wanted, double each) {
    return static_cast<int>(std::clamp<double>(wanted / each, 1, runner.largest_count));
  };
  const double first = seconds_each(runner, 1, comm);
  const double second = seconds_each(runner, fitting(seconds / 4, first), comm);
  return fitting(seconds, std::min(first, second));
}

Phases phases_per_step(const solver::PhaseSeconds& seconds, int steps) {
  const auto of = [&](solver::Phase phase) {
    return seconds[static_cast<int>(phase)] * microseconds / steps;
  };
  using enum solver::Phase;
  return {of(pack), of(post), of(interior), of(wait), of(border), of(reduction) + of(other)};
}

}  // namespace

void take_turns(std::vector<Runner>& runners, const Budget& budget, MPI_Comm comm) {
  const Stopwatch watch;
  const double turn_seconds = budget.seconds / budget.most_repeats / std::ssize(runners);
  std::vector<int> counts;
  counts.reserve(runners.size());
  for (const Runner& runner : runners)
    counts.push_back(count_that_lasts(turn_seconds, runner, comm));

  std::vector<std::size_t> order(runners.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 same_on_all_ranks;
  for (int repeat = 0; repeat < budget.most_repeats; ++repeat) {
    const bool spare = repeat >= budget.fewest_repeats;
    if (spare && largest(watch.seconds(), comm) > 2 * budget.seconds) return;
    std::shuffle(order.begin(), order.end(), same_on_all_ranks);
    for (const std::size_t i : order) {
      if (runners[i].bounded && repeat >= fewest_repeats) continue;
      runners[i].samples_us.push_back(microseconds * seconds_each(runners[i], counts[i], comm));
    }
  }
}

Runner exchange_runner(std::shared_ptr<halo::Exchange> exchange) {
  const bool faulty = !exchange->strategy().safe();
  std::vector<double> values(exchange->statistics().largest_message_bytes / sizeof(double));
  auto run = [exchange = std::move(exchange), values = std::move(values)](int count) mutable {
    const auto once = [&] { halo::round_trip(*exchange, exchange->pattern().peers, values); };
    once();
    const Stopwatch watch;
    for (int i = 0; i < count; ++i) once();
    return watch.seconds();
  };
  return {std::move(run), faulty ? most_faulty_exchanges_per_turn : most_exchanges_per_turn,
          faulty};
}

Runner step_runner(solver::Simulation& simulation, std::shared_ptr<halo::Exchange> exchange,
                   std::int64_t sound_steps, std::vector<Phases>& turns) {
  const bool faulty = !exchange->strategy().safe();
  int largest_count = static_cast<int>(std::max<std::int64_t>(sound_steps - 1, 1));
  if (faulty) largest_count = std::min(largest_count, most_faulty_steps_per_turn);

  auto run = [=, &simulation, &turns, exchange = std::move(exchange)](int count) {
    // One step that is long enough to fill a turn gains nothing from another before it.
    const int warm_up = count > 1 ? 1 : 0;
    if (simulation.now().step + warm_up + count > sound_steps) simulation.reset();
    simulation.use_exchange(exchange);
    if (warm_up > 0) simulation.step();
    simulation.synchronise();

    simulation.reset_phases();
    const Stopwatch watch;
    for (int i = 0; i < count; ++i) simulation.step();
    const double seconds = watch.seconds();
    turns.push_back(phases_per_step(simulation.phase_seconds(), count));
    // What a faulty strategy does to the state must not reach the others.
    if (faulty) simulation.reset();
    return seconds;
  };
  return {std::move(run), largest_count, faulty};
}

}  // namespace selvage::report
