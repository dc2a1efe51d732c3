#include <algorithm>
#include <cstdlib>
#include <thread>

#include "compare/failures/failure.hpp"
#include "compare/failures/ring.hpp"
#include "solver/run/process.hpp"
#include "solver/run/soak.hpp"

namespace selvage::reproduce {
namespace {

#ifdef OPEN_MPI
constexpr bool open_mpi = true;
#else
constexpr bool open_mpi = false;
#endif

// Order 1 then stays below the size from which the library's sends leak, and order 2 is above it.
constexpr int usual_faces = open_mpi ? 16 : 300;
constexpr int usual_order = 2;

constexpr const char* pool_variable = "OMPI_MCA_pml_ob1_free_list_max";
constexpr int open_mpi_pool = 1 << 17;
constexpr int smallest_pool = 1 << 14;  // still lets the recorder's warning come first
constexpr int mpich_pool = 1 << 18;     // built into MPICH 4.0

constexpr double most_seconds = open_mpi ? 40 : 100;  // the others have a larger pool to empty
constexpr int progress_lines = 8;

std::int64_t number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

// Ranks that share a core are slow, so they get a smaller pool to exhaust in the same time.
std::int64_t usual_pool() {
  const std::int64_t ranks_per_core =
      number_in("OMPI_COMM_WORLD_LOCAL_SIZE") / std::max(1U, std::thread::hardware_concurrency());
  return std::max<std::int64_t>(smallest_pool,
                                open_mpi_pool / std::max<std::int64_t>(1, ranks_per_core / 3));
}

// Open MPI's pool would otherwise grow until the node has no memory left. A bound given to mpirun
// stands, unless --pool replaces it.
void bound_pool(const Options& options) {
  if (!open_mpi || (options.pool == 0 && number_in(pool_variable) > 0)) return;
  setenv(pool_variable, std::to_string(options.pool > 0 ? options.pool : usual_pool()).c_str(), 1);
}

std::string describe_pool() {
  if (!open_mpi) return "Pool      not bounded: this library runs with no tuning";
  return fmt::format("Pool      bounded by {}={}", pool_variable, number_in(pool_variable));
}

// Well past the point at which a leak would have emptied the pool.
std::int64_t steps_to_take(const driver::Simulation& simulation) {
  const std::int64_t pool = open_mpi ? number_in(pool_variable) : mpich_pool;
  const std::int64_t exchanges = pool / simulation.exchange().statistics().peers;
  return exchanges * 8 / 5 / driver::stages_per_step + 1;
}

std::string describe_state(const driver::Simulation& simulation) {
  return fmt::format("{} exchanges, with {} open requests and {:.0f} MiB on rank 0",
                     simulation.exchange().statistics().exchanges,
                     driver::open_requests(simulation),
                     static_cast<double>(driver::resident_bytes()) / (1 << 20));
}

Observation run(const Options& options) {
  say(describe_pool());
  driver::Simulation simulation = solver_on_ring(options.fixed ? "waitall-both" : "naive",
                                                 options.order > 0 ? options.order : usual_order,
                                                 options.faces > 0 ? options.faces : usual_faces);
  const std::int64_t steps = steps_to_take(simulation);
  enum Stop { not_yet, out_of_time, far_enough };
  const auto wish_to_stop = [&] {
    if (simulation.now().step >= steps) return far_enough;
    return driver::seconds_since_launch() > most_seconds ? out_of_time : not_yet;
  };

  int stop = not_yet;
  while ((stop = simulation.synchronise(wish_to_stop())) == not_yet) {
    simulation.begin_step();
    simulation.complete_step();
    if (simulation.now().step % (steps / progress_lines + 1) == 0) {
      say("          " + describe_state(simulation));
    }
  }
  return {false, (stop == far_enough ? "finished " : "ran out of time after ") +
                     describe_state(simulation)};
}

}  // namespace

Failure leak() {
  return {.name = "leak",
          .fault = "the solver waits for its receives, and never for its sends",
          .symptom = "a hang or an abort in MPI_Isend, long after the start",
          .cure = "the solver waits for its sends too",
          .run = run,
          .in_solver = true,
          .bound_pool = bound_pool};
}

}  // namespace selvage::reproduce
