#pragma once

// The name under which report::compare_command was released.
#include "compare/command.hpp"

namespace selvage::report {
using selvage::comparing::compare_command;
}
