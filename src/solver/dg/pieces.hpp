#pragma once

#include <array>
#include <cstdint>

// The parts of a face plan that the kernel reads: see face_plan.hpp.
namespace selvage::dg {

inline constexpr int max_lanes = 8;

// The arrays that pieces read. All hold faces a vector's worth at a time, as
// [node][variable][lane]. Peer p's message is origin `first_peer + p`; its last few faces, which do
// not fill a vector, are copied to `leftover_origin`.
enum Origin : int { state_origin, slot_origin, boundary_origin, leftover_origin, first_peer };

// Those lanes of a face's outside values that come from one place. Node (i, j) of the face is at
// offset + i * stride_i + j * stride_j, in doubles.
struct Piece {
  std::int64_t offset = 0;
  std::int32_t stride_i = 0;
  std::int32_t stride_j = 0;
  std::int32_t origin = state_origin;
  std::uint8_t lanes = 0;  // a bit for each lane filled
  std::array<std::uint8_t, max_lanes> from_lane{};
};

struct PieceRange {
  std::int64_t first = 0;
  std::uint32_t lane_pieces = 0;  // four bits for each lane
  std::uint8_t count = 0;
  bool lane_for_lane = false;  // there is one piece, and each lane reads its own

  constexpr int piece_of(int lane) const { return static_cast<int>(lane_pieces >> 4 * lane & 15); }
};

// Pieces that are unlikely to be in cache. A batch's start at first[batch].
struct Distant {
  const Piece* pieces = nullptr;
  const int* first = nullptr;
  const double* const* origins = nullptr;
};

struct FaceTask {
  enum class Action : std::uint8_t {
    compute,  // the pieces are the neighbours' values; the outward flux goes to `flux_slot`
    collect,  // the pieces are the neighbours' outward fluxes, and go to `flux_slot`
    reuse,    // those fluxes already lie in `flux_slot`, lane for lane
  };

  PieceRange pieces;
  std::int32_t flux_slot = -1;
  std::int32_t trace_slot = -1;  // where to leave this face's old values, if anyone needs them
  Action action = Action::compute;
};

}  // namespace selvage::dg
