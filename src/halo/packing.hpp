#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace selvage::halo {

// Some entries of an array, and the copies between them and a message that holds them in order.
class Selection {
 public:
  explicit Selection(std::vector<int> indices);

  std::span<const int> indices() const { return indices_; }
  std::size_t size() const { return indices_.size(); }
  // The fewest entries that an array can have.
  std::size_t extent() const { return extent_; }

  void gather(const std::byte* array, std::size_t entry_bytes, std::byte* message) const;
  void scatter(const std::byte* message, std::size_t entry_bytes, std::byte* array) const;

 private:
  struct Run {
    int first = 0;
    int length = 0;
  };

  bool runs_pay(std::size_t entry_bytes) const;

  std::vector<int> indices_;
  std::vector<Run> runs_;  // of consecutive indices; empty if they are too short to pay
  std::size_t extent_ = 0;
};

}  // namespace selvage::halo
