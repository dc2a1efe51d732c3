#include "app/commands.hpp"
#include "solver/commands.hpp"

namespace selvage::app {

cli::Command soak_command() { return solver::soak_command("selvage", solver::time_loop); }

}  // namespace selvage::app
