#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "solver/dg/pieces.hpp"

namespace selvage::dg {

// What the last few batches fetched or left behind is still in cache.
inline constexpr std::int64_t cached_doubles = 16'000;

// The pieces that a pass fetches a batch ahead, noted batch by batch in the pass's order.
class DistantFaces {
 public:
  DistantFaces() = default;
  // `memory` is the number of batches for which a face stays in cache.
  DistantFaces(int order, std::int64_t memory) : order_(order), memory_(memory) {}

  void add(const Piece& piece);
  void finish_batch();

  // One more batch must have been finished than the pass has.
  Distant view(const double* const* origins) const {
    return {pieces_.data(), first_.data(), origins};
  }

 private:
  struct Fetch {
    std::int64_t batch;
    std::pair<std::int32_t, std::int64_t> face;
  };

  int order_ = 0;
  std::int64_t memory_ = 0;
  std::int64_t batch_ = 0;
  std::deque<Fetch> fetched_;
  std::vector<Piece> pieces_;
  std::vector<int> first_{0};
};

}  // namespace selvage::dg
