#pragma once

// The names under which the charts were released.
#include "display/svg.hpp"

namespace selvage::report {
using namespace display;
}
