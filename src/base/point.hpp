#pragma once

#include <array>

namespace selvage {

// A position or a vector. In two dimensions the third entry takes no part in the geometry.
using Point = std::array<double, 3>;

constexpr int power(int base, int exponent) {
  return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

}  // namespace selvage
