#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace selvage::halo {

// Guesses the next of a sequence of small numbers, as a branch predictor does: by what followed the
// last eight before, or else the last one. Equal sequences give equal guesses.
class Predictor {
 public:
  std::size_t next() const {
    if (const std::uint32_t known = after_history_[slot()]) return known - 1;
    if (const std::uint32_t known = after_latest_[history_ & 0xff]) return known - 1;
    return latest_;
  }

  void record(std::size_t number) {
    after_history_[slot()] = after_latest_[history_ & 0xff] = number + 1;
    history_ = history_ << 8 | ((number + 1) & 0xff);
    latest_ = number;
  }

 private:
  std::size_t slot() const { return history_ * 0x9e3779b97f4a7c15 >> 54; }

  std::uint64_t history_ = 0;
  std::size_t latest_ = 0;
  std::array<std::uint32_t, 1024> after_history_{};  // one more than the number; 0 if unknown
  std::array<std::uint32_t, 256> after_latest_{};
};

}  // namespace selvage::halo
