#include "dg/kernel_choice.hpp"

#include <utility>

#include "base/error.hpp"
#include "dg/discretisation.hpp"
#include "numerics/lagrange.hpp"
#include "numerics/quadrature.hpp"

namespace selvage::dg {
namespace {

template <int Dimension, int... Degree>
constexpr auto kernels(std::integer_sequence<int, Degree...> /*degrees*/) {
  return std::array{kernel_of<Dimension, Degree + 1>...};
}

int supported_bits() {
  if (__builtin_cpu_supports("avx512f")) return 512;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 256 : 128;
}

const char* simd_name(int bits) { return bits == 512 ? "avx512" : bits == 256 ? "avx2" : "sse2"; }

}  // namespace

int simd_bits() { return 64 * kernel_lanes; }

void require_supported_processor() {
  if (simd_bits() <= supported_bits()) return;
  throw bad_input(
      "this program was built for {0}, and this processor has only {1}. Build it again with the "
      "CMake option -DSELVAGE_SIMD={1}",
      simd_name(simd_bits()), simd_name(supported_bits()));
}

Constants make_constants(const Problem& problem, const grid::Subdomain& subdomain) {
  Constants constants{problem.equation, problem.scheme};
  const int order = problem.scheme.order;
  const numerics::Quadrature rule = numerics::lobatto(order);
  const numerics::Matrix derivative = numerics::derivative(rule.nodes, rule.nodes);
  constants.lift = 1 / rule.weights[0];
  Square& volume = constants.volume;
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j < order; ++j) {
      volume[i][j] = problem.scheme.volume == VolumeForm::weak
                         ? rule.weights[j] * derivative(j, i) / rule.weights[i]
                         : -2 * derivative(i, j);
    }
    for (int j = 0; 2 * j < order; ++j) {
      const int mirror = order - 1 - j;
      constants.even[i][j] = j == mirror ? volume[i][j] : (volume[i][j] + volume[i][mirror]) / 2;
      constants.odd[i][j] = (volume[i][j] - volume[i][mirror]) / 2;
    }
  }
  if (subdomain.box_cell_size) {
    const Point& size = *subdomain.box_cell_size;
    double jacobian = 1;
    for (int d = 0; d < subdomain.dimension; ++d) jacobian *= size[d] / 2;
    for (int d = 0; d < subdomain.dimension; ++d) constants.box_normal[d] = 2 * jacobian / size[d];
    constants.box_inverse_jacobian = 1 / jacobian;
  }
  return constants;
}

Kernel choose_kernel(const Constants& constants, bool curved) {
  require_supported_processor();
  constexpr auto degrees = std::make_integer_sequence<int, max_order>();
  const auto table = constants.equation.dimension == 2 ? kernels<2>(degrees) : kernels<3>(degrees);
  return table.at(constants.scheme.order - 1)(constants, curved);
}

}  // namespace selvage::dg
