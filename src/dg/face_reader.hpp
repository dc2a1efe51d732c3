#pragma once

#include <array>

#include "base/simd.hpp"
#include "dg/face_plan.hpp"

namespace selvage::dg {

// Assembles what lies across one face of a batch from the plan's pieces. Neighbours tend to share
// a batch, so a load and a lane permutation for each piece cost far less than a gather.
template <class State, int N, int Dimension>
class FaceReader {
 public:
  SELVAGE_INLINE FaceReader(const FaceTask& task, const Piece* pieces, const double* const* origins)
      : pieces_(pieces + task.first_piece), vector_count_(task.vector_pieces), count_(task.pieces) {
    for (int p = 0; p < count_; ++p) {
      moves_[p] = simd::LaneMove(pieces_[p].from_lane.data(), pieces_[p].lanes);
      starts_[p] = origins[pieces_[p].origin] + pieces_[p].offset;
    }
  }

  // Calls visit(node of the face, values across).
  SELVAGE_INLINE void for_each(const auto& visit) const {
    for (int j = 0; j < (Dimension == 3 ? N : 1); ++j) {
#pragma GCC unroll 1
      for (int i = 0; i < N; ++i) visit(j * N + i, at(i, j));
    }
  }

 private:
  SELVAGE_INLINE State at(int i, int j) const {
    State values;
    values.fill(simd::Real(0.0));
    const auto take = [&]<class Value>(int p) SELVAGE_INLINE_LAMBDA {
      const auto* from = reinterpret_cast<const Value*>(
          starts_[p] + (i * pieces_[p].stride_i + j * pieces_[p].stride_j));
      for (std::size_t v = 0; v < values.size(); ++v) values[v] = moves_[p](values[v], from[v]);
    };
#pragma GCC unroll 1
    for (int p = 0; p < vector_count_; ++p) take.template operator()<simd::Real>(p);
#pragma GCC unroll 1
    for (int p = vector_count_; p < count_; ++p) take.template operator()<double>(p);
    return values;
  }

  std::array<simd::LaneMove, simd::lanes> moves_;
  std::array<const double*, simd::lanes> starts_;
  const Piece* pieces_;
  int vector_count_;
  int count_;
};

}  // namespace selvage::dg
