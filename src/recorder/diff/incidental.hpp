#pragma once

#include "recorder/diff/pairing.hpp"

// Values that differ between any two runs, and are no part of the answer.
namespace selvage::diff {

// A round number could be a time, and could be anything else.
enum class Likelihood { none, possible, sure };

// Tells timings by their digits. A clock counts in ticks, so the difference of two readings, or a
// sum of such, is a whole number of ticks and no longer than the run. A computed value almost never
// is that in both runs.
class Timings {
 public:
  Timings(const journal::Header& first, const journal::Header& second) : headers_{first, second} {}

  // That all the values which differ are times, or follow from times in a common way.
  Likelihood of(const Event& first, const Event& second);

 private:
  Likelihood of_times(Both<double> times, bool plain) const;
  Likelihood follows_from_times(Both<double> values);

  Both<journal::Header> headers_;
  Both<double> elapsed_{};
  double terms_ = 1;
  std::deque<Both<double>> latest_;
  std::int64_t last_sure_ = INT32_MIN;
  bool in_company_ = false;
  double divisor_ = 1;
  int searches_ = 0;
};

// Whether all the values that differ are addresses.
bool are_addresses(const Event& first, const Event& second);

// Whether those that differ look like memory that was never set: reals of wild sizes, or bytes with
// no type that hold no reals.
bool looks_unset(const Event& first, const Event& second);

}  // namespace selvage::diff
