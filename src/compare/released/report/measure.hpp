#pragma once

// The name under which report::compare was released.
#include "compare/case.hpp"

namespace selvage::report {
using selvage::comparing::compare;
}
