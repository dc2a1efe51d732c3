// Compiled once for each SELVAGE_DIMENSION and SELVAGE_ORDER.

#include "dg/kernel.hpp"
#include "physics/advection.hpp"
#include "physics/euler.hpp"

namespace selvage::dg {
namespace {

template <class Batch, bool Update>
double run(const Sweep& sweep) {
  simd::Real rate(0.0);
  for (int index = sweep.first_batch; index < sweep.end_batch; ++index) {
    Batch batch(sweep, index);
    if (Update) batch.update();
    if (!Update || sweep.measure_rate) rate = simd::max(rate, batch.step_rate());
  }
  return simd::largest_lane(rate);
}

template <class Physics, int Order>
Kernel kernel_for(bool curved) {
  const auto describe = []<class Batch>(std::type_identity<Batch>) {
    constexpr std::size_t scratch_bytes = sizeof(typename Batch::Scratch);
    return Kernel{run<Batch, true>, run<Batch, false>, Batch::pack,
                  scratch_bytes / sizeof(double) + 1};
  };
  return curved ? describe(std::type_identity<BatchKernel<Physics, Order, true>>())
                : describe(std::type_identity<BatchKernel<Physics, Order, false>>());
}

}  // namespace

template <int Dimension, int Order>
Kernel kernel_of(const Constants& constants, bool curved) {
  return constants.equation.kind == physics::Equation::Kind::euler
             ? kernel_for<physics::Euler<Dimension>, Order>(curved)
             : kernel_for<physics::Advection<Dimension>, Order>(curved);
}

template Kernel kernel_of<SELVAGE_DIMENSION, SELVAGE_ORDER>(const Constants&, bool);

#if SELVAGE_DIMENSION == 2 && SELVAGE_ORDER == 1
const int kernel_lanes = simd::lanes;
#endif

}  // namespace selvage::dg
