#include "solver/dg/distant_faces.hpp"

#include <algorithm>

namespace selvage::dg {

void DistantFaces::add(const Piece& piece) {
  // The centre tells a face, however it is turned.
  const std::int64_t twice_centre =
      2 * piece.offset + std::int64_t{order_ - 1} * (piece.stride_i + piece.stride_j);
  const std::pair face(piece.origin, twice_centre);
  while (!fetched_.empty() && fetched_.front().batch < batch_ - memory_) fetched_.pop_front();
  if (std::ranges::find(fetched_, face, &Fetch::face) == fetched_.end()) {
    pieces_.push_back(piece);
  }
  fetched_.push_back({batch_, face});
}

void DistantFaces::finish_batch() {
  first_.push_back(static_cast<int>(pieces_.size()));
  ++batch_;
}

}  // namespace selvage::dg
