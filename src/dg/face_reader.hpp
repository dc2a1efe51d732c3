#pragma once

#include <array>

#include "base/simd.hpp"
#include "dg/sweep.hpp"

namespace selvage::dg {

// What lies across one face of a batch, put together from the plan's pieces.
template <int Variables, int N, int Dimension>
class FaceReader {
  static constexpr int rows = power(N, Dimension - 2);
  static constexpr int node_doubles = Variables * simd::lanes;

 public:
  using Values = std::array<simd::Real, Variables>;
  using Face = std::array<Values, rows * N>;

  // Values that already lie lane for lane are read in place, and others are copied to `room`.
  SELVAGE_INLINE FaceReader(PieceRange range, const Piece* pieces, const double* const* origins,
                            Face& room) {
    const Piece& piece = pieces[range.first];
    if (range.lane_for_lane) {
      start_ = origins[piece.origin] + piece.offset;
      stride_i_ = piece.stride_i;
      stride_j_ = piece.stride_j;
    } else {
      copy(range, pieces, origins, reinterpret_cast<double*>(room.data()));
      start_ = reinterpret_cast<const double*>(room.data());
    }
  }

  // Calls visit(i, j, values across) for node j * N + i of the face.
  SELVAGE_INLINE void for_each(const auto& visit) const {
    for (std::ptrdiff_t j = 0; j < rows; ++j) {
#pragma GCC unroll 1
      for (std::ptrdiff_t i = 0; i < N; ++i) {
        const double* const from = start_ + i * stride_i_ + j * stride_j_;
        Values values;
        // A message need not be aligned.
        for (int v = 0; v < Variables; ++v) {
          values[v] = simd::Real::load_unaligned(from + v * simd::lanes);
        }
        visit(i, j, values);
      }
    }
  }

  static void pack(const Across& faces, std::int64_t count, double* message) {
    for (std::int64_t i = 0; i < count; ++i) {
      copy(faces.ranges[i], faces.pieces, faces.origins, message + i * rows * N * node_doubles);
    }
  }

#ifdef SELVAGE_MOVES_LANES
  // Neighbours tend to share a batch, so this takes one load and one move for each piece.
  [[gnu::noinline]] static void copy(PieceRange range, const Piece* pieces,
                                     const double* const* origins, double* __restrict to) {
    pieces += range.first;
    std::array<simd::LaneMove, simd::lanes> moves;
    std::array<const double*, simd::lanes> starts;
    for (int p = 0; p < range.count; ++p) {
      moves[p] = simd::LaneMove(pieces[p].from_lane.data(), pieces[p].lanes);
      starts[p] = origins[pieces[p].origin] + pieces[p].offset;
    }
    for (int j = 0; j < rows; ++j) {
#pragma GCC unroll 1
      for (int i = 0; i < N; ++i, to += node_doubles) {
        Values values;
        values.fill(simd::Real(0.0));
#pragma GCC unroll 1
        for (int p = 0; p < range.count; ++p) {
          const double* from = starts[p] + (i * pieces[p].stride_i + j * pieces[p].stride_j);
          for (int v = 0; v < Variables; ++v) {
            values[v] = moves[p](values[v], simd::Real::load_unaligned(from + v * simd::lanes));
          }
        }
        for (int v = 0; v < Variables; ++v) values[v].store_unaligned(to + v * simd::lanes);
      }
    }
  }
#else
  [[gnu::noinline]] static void copy(PieceRange range, const Piece* pieces,
                                     const double* const* origins, double* __restrict to) {
    std::array<const double*, simd::lanes> from;
    std::array<std::ptrdiff_t, simd::lanes> next_node;
    std::array<std::ptrdiff_t, simd::lanes> next_row;
    for (int lane = 0; lane < simd::lanes; ++lane) {
      const Piece& piece = pieces[range.first + range.piece_of(lane)];
      from[lane] = origins[piece.origin] + piece.offset + piece.from_lane[lane];
      next_node[lane] = piece.stride_i;
      next_row[lane] = piece.stride_j;
    }
#pragma GCC unroll 1
    for (int j = 0; j < rows; ++j) {
#pragma GCC unroll 1
      for (int i = 0; i < N; ++i, to += node_doubles) {
        std::array<const double*, simd::lanes> node;
        simd::unrolled<simd::lanes>([&](auto lane) SELVAGE_INLINE_LAMBDA {
          node[lane] = from[lane] + i * next_node[lane] + j * next_row[lane];
        });
        for (int v = 0; v < Variables; ++v) {
          simd::gather(node, v * simd::lanes).store_unaligned(to + v * simd::lanes);
        }
      }
    }
  }
#endif

 private:
  const double* start_;
  std::ptrdiff_t stride_i_ = node_doubles;
  std::ptrdiff_t stride_j_ = N * node_doubles;
};

// The node of a cell that is node (i, j) of the face on one side of a direction.
template <int N, int Direction>
SELVAGE_INLINE std::ptrdiff_t node_of_face(std::ptrdiff_t i, std::ptrdiff_t j, int side) {
  constexpr std::ptrdiff_t across = (N - 1) * power(N, Direction);
  return i * (Direction == 0 ? N : 1) + j * (Direction == 2 ? N : N * N) + side * across;
}

}  // namespace selvage::dg
