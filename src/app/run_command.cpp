#include "app/commands.hpp"
#include "solver/commands.hpp"

namespace selvage::app {

cli::Command run_command() { return solver::run_command("selvage", solver::time_loop); }

}  // namespace selvage::app
