#pragma once

#include <array>

#include "base/simd.hpp"
#include "dg/sweep.hpp"

namespace selvage::dg {

// Assembles what lies across one face of a batch from the plan's pieces. Neighbours tend to share
// a batch, so a load and a lane permutation for each piece cost far less than a gather.
template <class State, int N, int Dimension>
class FaceReader {
 public:
  SELVAGE_INLINE FaceReader(PieceRange range, const Sweep& sweep)
      : pieces_(sweep.pieces + range.first), count_(range.count) {
    for (int p = 0; p < count_; ++p) {
      moves_[p] = simd::LaneMove(pieces_[p].from_lane.data(), pieces_[p].lanes);
      starts_[p] = sweep.origins[pieces_[p].origin] + pieces_[p].offset;
    }
  }

  // Calls visit(node of the face, values across).
  SELVAGE_INLINE void for_each(const auto& visit) const {
    constexpr int rows = power(N, Dimension - 2);
    for (int j = 0; j < rows; ++j) {
#pragma GCC unroll 1
      for (int i = 0; i < N; ++i) visit(j * N + i, at(i, j));
    }
  }

  SELVAGE_INLINE void copy_to(double* face) const {
    for_each([face](std::size_t at, const State& values) SELVAGE_INLINE_LAMBDA {
      for (std::size_t v = 0; v < values.size(); ++v) {
        values[v].store_unaligned(face + (at * values.size() + v) * simd::lanes);
      }
    });
  }

 private:
  SELVAGE_INLINE State at(int i, int j) const {
    State values;
    values.fill(simd::Real(0.0));
#pragma GCC unroll 1
    for (int p = 0; p < count_; ++p) {
      const double* from = starts_[p] + (i * pieces_[p].stride_i + j * pieces_[p].stride_j);
      for (std::size_t v = 0; v < values.size(); ++v) {
        // A message need not be aligned.
        values[v] = moves_[p](values[v], simd::Real::load_unaligned(from + v * simd::lanes));
      }
    }
    return values;
  }

  std::array<simd::LaneMove, simd::lanes> moves_;
  std::array<const double*, simd::lanes> starts_;
  const Piece* pieces_;
  int count_;
};

}  // namespace selvage::dg
