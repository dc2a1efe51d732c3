#include <cstdio>
#include <exception>

#include "app/commands.hpp"

int main(int argc, char** argv) {
  using namespace selvage;
  const cli::Command program{"selvage",
                             "A high-order solver for studying MPI halo exchanges and their hangs.",
                             "mpirun -n 4 selvage run inputs/vortex.toml",
                             {},
                             {}};
  const std::vector<cli::Command> commands {
#if __has_include("app/run_command.cpp")
    app::run_command(),
#endif
#if __has_include("app/compare_command.cpp")
        app::compare_command(),
#endif
#if __has_include("app/soak_command.cpp")
        app::soak_command(),
#endif
#if __has_include("app/reproduce_command.cpp")
        app::reproduce_command(),
#endif
#if __has_include("app/check_mpi_command.cpp")
        app::check_mpi_command(),
#endif
#if __has_include("app/watch_command.cpp")
        app::watch_command(),
#endif
#if __has_include("app/snapshot_command.cpp")
        app::snapshot_command(),
#endif
#if __has_include("app/diagnose_command.cpp")
        app::diagnose_command(),
#endif
#if __has_include("app/mesh_command.cpp")
        app::mesh_command(),
#endif
#if __has_include("app/partition_command.cpp")
        app::partition_command(),
#endif
  };
  const cli::Parsed parsed = cli::parse(program, commands, {argv + 1, argv + argc});
  if (parsed.command == nullptr) return static_cast<int>(cli::print(parsed));
  try {
    return static_cast<int>(parsed.command->run());
  } catch (const Error& error) {
    std::fprintf(stderr, "selvage: %s\n", error.what());
    return static_cast<int>(error.code());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "selvage: %s\n", error.what());
    return static_cast<int>(ExitCode::check_failed);
  }
}
