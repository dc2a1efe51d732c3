#pragma once

// The one SIMD header. Only the kernel's files include it, since only they are built for the
// chosen instruction set.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

// GCC 12 warns about the deliberately undefined vectors in its own intrinsics (its bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#define SELVAGE_INLINE [[gnu::always_inline]] inline
#define SELVAGE_INLINE_LAMBDA __attribute__((always_inline))

namespace selvage::simd {

using Real = xsimd::batch<double>;
using Mask = xsimd::batch_bool<double>;
inline constexpr int lanes = Real::size;

using xsimd::abs;
using xsimd::all;
using xsimd::log;
using xsimd::max;
using xsimd::select;
using xsimd::sqrt;

// Calls body(0), ..., body(Count - 1), each index a compile-time constant.
template <int Count>
SELVAGE_INLINE void unrolled(auto&& body) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) SELVAGE_INLINE_LAMBDA {
    (body(std::integral_constant<int, Index>()), ...);
  }
  (std::make_integer_sequence<int, Count>());
}

// a * b + c. xsimd 8 does not fuse it at every width.
SELVAGE_INLINE Real fused(Real a, Real b, Real c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(a, b, c);
#elif defined(__FMA__)
  return _mm256_fmadd_pd(a, b, c);
#else
  return xsimd::fma(a, b, c);
#endif
}

SELVAGE_INLINE double largest_lane(Real values) {
  std::array<double, lanes> each{};
  values.store_unaligned(each.data());
  double largest = each[0];
  for (const double value : each) largest = value > largest ? value : largest;
  return largest;
}

// Moves lanes from one vector into another: lane i takes lane from[i], if bit i of `mask` is set.
class LaneMove {
 public:
  LaneMove() = default;

#if defined(__AVX512F__)
  SELVAGE_INLINE LaneMove(const std::uint8_t* from, std::uint8_t mask)
      : from_(_mm512_maskz_cvtepu8_epi64(0xff, _mm_loadu_si64(from))), mask_(mask) {}
  SELVAGE_INLINE Real operator()(Real into, Real values) const {
    return _mm512_mask_permutexvar_pd(into, mask_, from_, values);
  }

 private:
  __m512i from_;
  __mmask8 mask_;

#elif defined(__AVX2__)
  // AVX2 permutes by a variable index only in units of 32 bits.
  SELVAGE_INLINE LaneMove(const std::uint8_t* from, std::uint8_t mask)
      : from_(_mm256_setr_epi32(2 * from[0], 2 * from[0] + 1, 2 * from[1], 2 * from[1] + 1,
                                2 * from[2], 2 * from[2] + 1, 2 * from[3], 2 * from[3] + 1)),
        mask_(_mm256_castsi256_pd(
            _mm256_sllv_epi64(_mm256_set1_epi64x(mask), _mm256_setr_epi64x(63, 62, 61, 60)))) {}
  SELVAGE_INLINE Real operator()(Real into, Real values) const {
    const __m256 moved = _mm256_permutevar8x32_ps(_mm256_castpd_ps(values), from_);
    return _mm256_blendv_pd(into, _mm256_castps_pd(moved), mask_);
  }

 private:
  __m256i from_;
  __m256d mask_;

#else
  static_assert(lanes == 2, "build for SSE2, AVX2 with FMA, or AVX-512");
  SELVAGE_INLINE LaneMove(const std::uint8_t* from, std::uint8_t mask)
      : from_upper_(lanes_set(from[0], from[1])), mask_(lanes_set(mask & 1, mask & 2)) {}
  SELVAGE_INLINE Real operator()(Real into, Real values) const {
    const Real moved =
        select(from_upper_, xsimd::zip_hi(values, values), xsimd::zip_lo(values, values));
    return select(mask_, moved, into);
  }

 private:
  SELVAGE_INLINE static __m128d lanes_set(int lower, int upper) {
    return _mm_cmpneq_pd(_mm_setr_pd(lower, upper), _mm_setzero_pd());
  }

  Mask from_upper_;
  Mask mask_;
#endif
};

inline constexpr std::ptrdiff_t per_cache_line = 64 / sizeof(Real);

// Asks for `count` vectors to be brought into the second-level cache, and does not wait.
SELVAGE_INLINE void prefetch(const Real* first, std::ptrdiff_t count) {
#pragma GCC unroll 64
  for (std::ptrdiff_t i = 0; i < count; i += per_cache_line) __builtin_prefetch(first + i, 0, 2);
}

// Reads the vectors in order, which the hardware serves at the full rate of the memory.
SELVAGE_INLINE void stream_in(const Real* first, std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; i += per_cache_line) {
    [[maybe_unused]] const double read = *reinterpret_cast<const volatile double*>(first + i);
  }
}

}  // namespace selvage::simd
