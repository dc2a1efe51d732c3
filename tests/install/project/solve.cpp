#include "solver/commands.hpp"

// Usage: solve CASE.toml --summary FILE
int main(int /*argc*/, char** argv) {
  using namespace selvage::solver;
  const CaseArguments arguments{argv[1], {}, argv[3]};
  return static_cast<int>(run_with_case(arguments, [&](const selvage::config::Case& setup) {
    RunOptions options;
    options.summary = arguments.summary;
    Run run(setup, options, MPI_COMM_WORLD);
    time_loop(run);
    return run.finish();
  }));
}
