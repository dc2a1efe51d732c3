#pragma once

#include "config/case.hpp"
#include "dg/problem.hpp"
#include "grid/subdomain.hpp"

// What a case means on a given mesh. These throw the same bad input on every rank.
namespace selvage::config {

dg::Problem make_problem(const Case& setup, const grid::MeshFacts& mesh);

// In primitive variables.
dg::Field initial_state(const Case& setup, int dimension);

}  // namespace selvage::config
