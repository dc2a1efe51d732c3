#pragma once

#include <functional>
#include <vector>

#include "diagnose/analyses.hpp"

namespace selvage::diagnose {

// One thing that a thread waits for, and the ranks that could supply it.
struct Need {
  const Operation* operation;  // null for MPI_Finalize
  std::vector<int> ranks;
  bool any_will_do = false;

  bool collective() const { return operation == nullptr || operation->role == Role::collective; }
};

struct Wait {
  int rank;
  const Thread* thread;
  std::vector<Need> needs;      // that their ranks have not acted on
  std::vector<Need> under_way;  // that both ends have started
  bool explained = false;       // by a finding
};

// Who waits for whom, among the threads that are stuck.
class WaitGraph {
 public:
  WaitGraph(const Evidence& evidence, const Matching& matching, const Mismatches& mismatches);

  std::vector<Wait>& waits() { return waits_; }

  // The groups of ranks that wait for each other for ever, counting only the needs that `counts`
  // accepts and the waits that are not explained.
  std::vector<std::vector<int>> cycles(const std::function<bool(const Need&)>& counts) const;

 private:
  std::vector<bool> hopeless(const std::function<bool(const Need&)>& counts) const;

  int size_;
  std::vector<Wait> waits_;
  std::vector<bool> still_;  // ranks that wait, and make no progress in any other thread
};

}  // namespace selvage::diagnose
