#pragma once

#include <array>

#include "common/simd.hpp"
#include "solver/dg/sweep.hpp"

namespace selvage::dg {

// Walks over a face whose lanes each come from a place of their own.
template <int N>
class LaneWalk {
 public:
  SELVAGE_INLINE LaneWalk(PieceRange range, const Piece* pieces, const double* const* origins) {
    simd::unrolled<simd::lanes>([&](auto lane) SELVAGE_INLINE_LAMBDA {
      const Piece& piece = pieces[range.first + range.piece_of(lane)];
      from_[lane] = origins[piece.origin] + piece.offset + piece.from_lane[lane];
      to_next_node_[lane] = piece.stride_i;
      to_next_row_[lane] = piece.stride_j - N * piece.stride_i;
    });
  }

  SELVAGE_INLINE simd::Real read(int variable) const {
    return simd::gather(from_, variable * simd::lanes);
  }
  SELVAGE_INLINE void next_node() { advance(to_next_node_); }
  SELVAGE_INLINE void next_row() { advance(to_next_row_); }

 private:
  using Steps = std::array<std::ptrdiff_t, simd::lanes>;

  SELVAGE_INLINE void advance(const Steps& steps) {
    simd::unrolled<simd::lanes>([&](auto lane) SELVAGE_INLINE_LAMBDA {
      const double* next = from_[lane] + steps[lane];
      asm("" : "+r"(next));  // or the pointers go into a vector, and have to be taken out again
      from_[lane] = next;
    });
  }

  std::array<const double*, simd::lanes> from_;
  Steps to_next_node_;
  Steps to_next_row_;
};

// What lies across one face of a batch, put together from the plan's pieces.
template <int Variables, int N, int Dimension>
class FaceReader {
  static constexpr int rows = power(N, Dimension - 2);
  static constexpr int node_doubles = Variables * simd::lanes;

  static constexpr std::ptrdiff_t faces = 2 * Dimension;

 public:
  // How many batches ahead a pass asks for its data. A small one takes less time than memory does.
  static constexpr std::ptrdiff_t ahead = 1 + 11 / power(N, Dimension);

  using Values = std::array<simd::Real, Variables>;
  using Face = std::array<Values, rows * N>;

  SELVAGE_INLINE FaceReader(PieceRange range, const Piece* pieces, const double* const* origins,
                            Face& room)
      : range_(range),
        pieces_(pieces),
        origins_(origins),
        room_(reinterpret_cast<double*>(room.data())) {}

  // Calls visit(i, j, values across) for node j * N + i of the face. Values that already lie lane
  // for lane are read in place, and others are copied to the room first. With `Gathers`, scattered
  // ones are fetched as they are visited, which hides that work but compiles `visit` twice.
  template <bool Gathers = false>
  SELVAGE_INLINE void for_each(const auto& visit) const {
    if constexpr (Gathers) {
      if (!range_.lane_for_lane && range_.count > few_pieces) {
        return gather_each({range_, pieces_, origins_}, visit);
      }
    }
    const double* start = room_;
    std::ptrdiff_t stride_i = node_doubles;
    std::ptrdiff_t stride_j = N * node_doubles;
    if (range_.lane_for_lane) {
      const Piece& piece = pieces_[range_.first];
      start = origins_[piece.origin] + piece.offset;
      stride_i = piece.stride_i;
      stride_j = piece.stride_j;
    } else {
      copy(range_, pieces_, origins_, room_);
    }
    for (std::ptrdiff_t j = 0; j < rows; ++j) {
#pragma GCC unroll 1
      for (std::ptrdiff_t i = 0; i < N; ++i) {
        const double* const from = start + i * stride_i + j * stride_j;
        Values values;
        // A message need not be aligned.
        simd::unrolled<Variables>([&](auto v) SELVAGE_INLINE_LAMBDA {
          values[v] = simd::Real::load_unaligned(from + v * simd::lanes);
        });
        visit(i, j, values);
      }
    }
  }

  // Asks for what follows a batch's last range of pieces, which is as much as the next may have.
  // Order 1 lists no distant faces, but in a block of cells those follow the last face's too.
  SELVAGE_INLINE static void prefetch_pieces(const PieceRange& last, const Piece* pieces,
                                             const double* const* origins) {
    const Piece* const above = pieces + last.first;
    if constexpr (N > 1) return simd::prefetch(above + last.count, faces * simd::lanes);
    simd::prefetch(above + ahead * faces, faces);
    simd::prefetch(origins[above->origin] + above->offset + ahead * node_doubles, node_doubles);
  }
  SELVAGE_INLINE static void prefetch_plan(const Across& across, std::ptrdiff_t batch) {
    const PieceRange* const next = across.ranges + (batch + 1) * faces;
    simd::prefetch(next + ahead * faces, faces);
    prefetch_pieces(next[-1], across.pieces, across.origins);
  }

  static void pack(const Across& sent, std::int64_t count, double* message) {
    for (std::int64_t i = 0; i < count; ++i) {
      copy(sent.ranges[i], sent.pieces, sent.origins, message + i * rows * N * node_doubles);
    }
  }

  [[gnu::noinline]] static void copy(PieceRange range, const Piece* pieces,
                                     const double* const* origins, double* __restrict to) {
#ifdef SELVAGE_MOVES_LANES
    if (range.count <= few_pieces) return copy_by_piece(range, pieces, origins, to);
#endif
    gather_each({range, pieces, origins},
                [&](auto /*i*/, auto /*j*/, const Values& values) SELVAGE_INLINE_LAMBDA {
                  for (int v = 0; v < Variables; ++v)
                    values[v].store_unaligned(to + v * simd::lanes);
                  to += node_doubles;
                });
  }

 private:
  SELVAGE_INLINE static void gather_each(LaneWalk<N> walk, const auto& visit) {
#pragma GCC unroll 1
    for (std::ptrdiff_t j = 0; j < rows; ++j, walk.next_row()) {
#pragma GCC unroll 1
      for (std::ptrdiff_t i = 0; i < N; ++i, walk.next_node()) {
        Values values;
        simd::unrolled<Variables>([&](auto v) SELVAGE_INLINE_LAMBDA { values[v] = walk.read(v); });
        visit(i, j, values);
      }
    }
  }

#ifdef SELVAGE_MOVES_LANES
  static constexpr int few_pieces = 3;

  // Where the neighbours share a few batches, this takes one load and one move for each.
  SELVAGE_INLINE static void copy_by_piece(PieceRange range, const Piece* pieces,
                                           const double* const* origins, double* __restrict to) {
    pieces += range.first;
    std::array<simd::LaneMove, few_pieces> moves;
    std::array<const double*, few_pieces> starts;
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
  static constexpr int few_pieces = 0;
#endif

  PieceRange range_;
  const Piece* pieces_;
  const double* const* origins_;
  double* room_;
};

// The node of a cell that is node (i, j) of the face on one side of a direction.
template <int N, int Direction>
SELVAGE_INLINE std::ptrdiff_t node_of_face(std::ptrdiff_t i, std::ptrdiff_t j, int side) {
  constexpr std::ptrdiff_t across = (N - 1) * power(N, Direction);
  return i * (Direction == 0 ? N : 1) + j * (Direction == 2 ? N : N * N) + side * across;
}

}  // namespace selvage::dg
