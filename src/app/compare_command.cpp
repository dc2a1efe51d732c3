#include "app/commands.hpp"
#include "report/command.hpp"

namespace selvage::app {

cli::Command compare_command() { return report::compare_command("selvage"); }

}  // namespace selvage::app
