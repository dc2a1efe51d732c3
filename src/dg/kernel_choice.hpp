#pragma once

#include "dg/sweep.hpp"

namespace selvage::dg {

Constants make_constants(const Problem& problem, const grid::Subdomain& subdomain);

Kernel choose_kernel(const Constants& constants, bool curved);

}  // namespace selvage::dg
