#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnose/job.hpp"

namespace selvage::diagnose {

// Causes come before their effects.
enum class Kind {
  request_leak,
  buffer_reuse,
  cancelled_send,
  invalid_tag,
  size_mismatch,
  type_mismatch,
  tag_race,
  collective_mismatch,
  unmatched_message,
  absent_rank,
  undelivered_message,
  unsafe_send,
  deadlock
};

std::string_view name(Kind kind);

struct Finding {
  Kind kind;
  std::vector<int> ranks;
  std::string message;
  std::string advice;
};

struct Diagnosis {
  std::string job;
  std::vector<Finding> findings;
  std::vector<std::string> states;  // where the ranks are, those alike on one line
  std::vector<std::string> notes;
};

// Adds to the job's source lines those that it had to look up.
Diagnosis diagnose(Job& job);

// Only what a rank can tell without the others.
std::vector<Finding> diagnose_alone(Record record);

// For a terminal: under 28 lines, whatever the size of the job.
std::string report(const Diagnosis& diagnosis);

// As JSON.
std::string summary(const Diagnosis& diagnosis);

}  // namespace selvage::diagnose
