#include "app/commands.hpp"
#include "compare/command.hpp"

namespace selvage::app {

cli::Command compare_command() { return comparing::compare_command("selvage"); }

}  // namespace selvage::app
