#pragma once

#include <array>

#include "common/point.hpp"
#include "common/simd.hpp"
#include "solver/dg/pieces.hpp"

namespace selvage::dg {

// Asks for the next batch's distant faces, an even share with each line of this one. In bursts,
// the requests would fill their queue.
template <int Variables, int N, int Dimension>
class Lookahead {
  static constexpr int face_nodes = power(N, Dimension - 1);
  static constexpr int lines = Dimension * face_nodes;
  static constexpr int faces = 2 * Dimension;

 public:
  SELVAGE_INLINE void plan(const Distant& distant, std::ptrdiff_t next_batch) {
    if constexpr (N == 1) return;
    const Piece* const end = distant.pieces + distant.first[next_batch + 1];
    simd::prefetch(distant.first + next_batch + 16, 1);
    simd::prefetch(end + faces, 2 * faces);
    const double** to = nodes_.data();
    for (const Piece* piece = distant.pieces + distant.first[next_batch]; piece < end; ++piece) {
      const double* row = distant.origins[piece->origin] + piece->offset;
      const std::ptrdiff_t stride_i = piece->stride_i;
      const std::ptrdiff_t stride_j = piece->stride_j;
      for (int j = 0; j < face_nodes / N; ++j, row += stride_j) {
        for (int i = 0; i < N; ++i) *to++ = row + i * stride_i;
      }
    }
    count_ = to - nodes_.data();
  }

  SELVAGE_INLINE void fetch(std::size_t line) const {
    if constexpr (N == 1) return;
    const std::size_t end = count_ * (line + 1) / lines;
#pragma GCC unroll 1
    for (std::size_t node = count_ * line / lines; node < end; ++node) {
      simd::prefetch(nodes_[node], Variables * simd::lanes);
    }
  }

 private:
  std::size_t count_;
  // Each lane of a face may have its own piece, and the batch's own face is one more.
  std::array<const double*, faces*(simd::lanes + 1) * face_nodes> nodes_;
};

}  // namespace selvage::dg
