#pragma once

#include <span>

#include "dg/discretisation.hpp"
#include "dg/metrics.hpp"
#include "dg/sweep.hpp"

namespace selvage::dg {

// See Discretisation::read_gradients.
void cell_gradients(const Discretisation& solution, const Metrics& metrics,
                    const Constants& constants, int cell, double time, std::span<Point> gradients);

}  // namespace selvage::dg
