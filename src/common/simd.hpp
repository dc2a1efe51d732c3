#pragma once

// The one SIMD header, for SSE2, AVX2 with FMA, AVX-512 and NEON. Only the kernel's files may run
// what it declares, since only they are built for the chosen instruction set.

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
#if defined(__x86_64__) && !defined(__AVX512F__)
inline constexpr int registers = 16;
#else
inline constexpr int registers = 32;
#endif

using xsimd::abs;
using xsimd::all;
using xsimd::any;
using xsimd::exp;
using xsimd::log;
using xsimd::max;
using xsimd::min;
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
#elif defined(__aarch64__)
  return vfmaq_f64(c, a, b);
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

#if defined(__AVX512F__)
// From the intrinsic, GCC 12 would load into a register first, and need the one port that shuffles.
SELVAGE_INLINE void load_lane(__m512d& values, int lane, const double& value) {
  asm("vbroadcastsd %1, %0%{%2%}"
      : "+v"(values)
      : "m"(value), "Yk"(static_cast<__mmask8>(1 << lane)));
}
#endif

// A vector of the values at `offset` from an address for each lane. Each processor's own gather
// instruction is slower than this.
SELVAGE_INLINE Real gather(const std::array<const double*, lanes>& from, std::ptrdiff_t offset) {
#if defined(__AVX512F__)
  __m512d values = _mm512_set1_pd(from[0][offset]);
  unrolled<lanes - 1>([&](auto before) SELVAGE_INLINE_LAMBDA {
    load_lane(values, before + 1, from[before + 1][offset]);
  });
  return values;
#elif defined(__AVX2__)
  const auto spread = [&](int lane) SELVAGE_INLINE_LAMBDA {
    return _mm256_broadcast_sd(from[lane] + offset);
  };
  return _mm256_blend_pd(_mm256_blend_pd(spread(0), spread(1), 0b0010),
                         _mm256_blend_pd(spread(2), spread(3), 0b1000), 0b1100);
#elif defined(__aarch64__)
  return vld1q_lane_f64(from[1] + offset, vld1q_dup_f64(from[0] + offset), 1);
#else
  // Compilers keep this array in registers.
  std::array<double, lanes> values{};
  for (int lane = 0; lane < lanes; ++lane) values[lane] = from[lane][offset];
  return Real::load_unaligned(values.data());
#endif
}

#if defined(__AVX512F__)
// Where one instruction can permute and merge lanes, that beats a gather.
#define SELVAGE_MOVES_LANES

// Moves lanes from one vector into another: lane i takes lane from[i], if bit i of `mask` is set.
class LaneMove {
 public:
  LaneMove() = default;
  SELVAGE_INLINE LaneMove(const std::uint8_t* from, std::uint8_t mask)
      : from_(_mm512_maskz_cvtepu8_epi64(0xff, _mm_loadu_si64(from))), mask_(mask) {}
  SELVAGE_INLINE Real operator()(Real into, Real values) const {
    return _mm512_mask_permutexvar_pd(into, mask_, from_, values);
  }

 private:
  __m512i from_;
  __mmask8 mask_;
};
#endif

inline constexpr std::size_t cache_line = 64;
inline constexpr std::ptrdiff_t per_cache_line = cache_line / sizeof(Real);

// Asks for `count` objects to be brought into the second-level cache, and does not wait.
template <class Object>
SELVAGE_INLINE void prefetch(const Object* first, std::size_t count) {
#pragma GCC unroll 64
  for (std::size_t byte = 0; byte < count * sizeof(Object); byte += cache_line) {
    __builtin_prefetch(reinterpret_cast<const char*>(first) + byte, 0, 2);
  }
}

}  // namespace selvage::simd
