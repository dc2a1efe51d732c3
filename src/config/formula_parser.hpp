#pragma once

#include <string>
#include <vector>

#include "config/formula.hpp"
#include "config/formula_tokens.hpp"
#include "dg/expression.hpp"

namespace selvage::config {

// An expression with one result. Throws bad input that gives the cause.
dg::Expression parse_formula(const std::vector<Token>& tokens, const Constants& constants);

// The variables, pi and the functions: what a constant cannot be called.
std::vector<std::string> built_in_names();

}  // namespace selvage::config
