#pragma once

#include <array>

#include "common/simd.hpp"

// The logarithmic mean (b - a) / (log b - log a) of two nodes' densities, and the inverse of that
// of their betas, which are the inverses of their temperatures.
//
// For close values the definition would cancel. But the mean is (a + b) / 2 times a smooth function
// of the gap (a - b)^2 / (a b), and its inverse is (1 / a + 1 / b) / 2 times another. Each node has
// its inverses at hand, so a pair then takes neither a logarithm nor a division.
namespace selvage::physics {

struct LogarithmicMeans {
  simd::Real half_density;
  simd::Real half_inverse_beta;
};

struct Logarithms {
  simd::Real density;
  simd::Real beta;
};

struct Gaps {
  simd::Real density;
  simd::Real beta;
};

// That of values which are 37% apart.
inline constexpr double widest_close_gap = 0.1;

SELVAGE_INLINE Gaps gaps(const auto& a, const auto& b) {
  return {(a.density - b.density) * (b.inverse_density - a.inverse_density),
          (a.beta - b.beta) * (b.temperature - a.temperature)};
}

// Finds the means of `Count` pairs, whose points are point(pair, 0) and point(pair, 1), and returns
// their widest gap. The pairs go in step, since each polynomial is one long chain of arithmetic.
template <int Count>
SELVAGE_INLINE simd::Real close_means(const auto& point, LogarithmicMeans* means) {
  using simd::Real;
  // They interpolate at Chebyshev's points, the first of them 0, and err by 2.4e-16 at most.
  constexpr int degree = 6;
  constexpr std::array<std::array<double, degree + 1>, 2> terms{
      {{3.264279900061467e-05, -0.00015409803190464334, 0.0006880826068216851, -0.00315806799164283,
        0.01527777776558162, -0.08333333333327068, 1},
       {7.685735610582126e-05, -0.0003599004553845588, 0.0015872455359383936, -0.00714285526752052,
        0.03333333330443406, -0.1666666666665182, 1}}};
  std::array<Gaps, Count> gap;
  std::array<Real, Count> of_density;
  std::array<Real, Count> of_beta;
  simd::unrolled<Count>([&](auto p) SELVAGE_INLINE_LAMBDA {
    gap[p] = gaps(point(p, 0), point(p, 1));
    of_density[p] = Real(terms[0][0] / 4);
    of_beta[p] = Real(terms[1][0] / 4);
  });
  simd::unrolled<degree>([&](auto term) SELVAGE_INLINE_LAMBDA {
    simd::unrolled<Count>([&](auto p) SELVAGE_INLINE_LAMBDA {
      of_density[p] = simd::fused(gap[p].density, of_density[p], Real(terms[0][term + 1] / 4));
      of_beta[p] = simd::fused(gap[p].beta, of_beta[p], Real(terms[1][term + 1] / 4));
    });
  });
  Real widest(0.0);
  simd::unrolled<Count>([&](auto p) SELVAGE_INLINE_LAMBDA {
    means[p].half_density = (point(p, 0).density + point(p, 1).density) * of_density[p];
    means[p].half_inverse_beta = (point(p, 0).temperature + point(p, 1).temperature) * of_beta[p];
    widest = simd::max(widest, simd::max(gap[p].density, gap[p].beta));
  });
  return widest;
}

// Values of opposite signs have a gap of -4 or less, and their logarithms then show the fault.
SELVAGE_INLINE simd::Mask is_close(simd::Real gap) {
  return simd::abs(gap) < simd::Real(widest_close_gap);
}

SELVAGE_INLINE Logarithms logarithms(const auto& point) {
  return {simd::log(point.density), simd::log(point.beta)};
}

// Corrects those lanes of the close means that are not close. It asks for the logarithms of the two
// points only if there are any.
SELVAGE_INLINE void widen(LogarithmicMeans& means, const auto& a, const auto& b,
                          const auto& logarithms_of) {
  using simd::Real;
  Gaps gap = gaps(a, b);
  if (simd::all(is_close(gap.density) & is_close(gap.beta))) return;
  const auto& log_a = logarithms_of(a);
  const auto& log_b = logarithms_of(b);
  means.half_density =
      simd::select(is_close(gap.density), means.half_density,
                   Real(0.5) * (b.density - a.density) / (log_b.density - log_a.density));
  means.half_inverse_beta = simd::select(is_close(gap.beta), means.half_inverse_beta,
                                         Real(0.5) * (log_b.beta - log_a.beta) / (b.beta - a.beta));
}

}  // namespace selvage::physics
