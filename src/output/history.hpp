#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"

namespace selvage::output {

// A CSV file whose first column is the step. One rank keeps it. Rows wait in memory, so that a
// shared file system sees a write only every few seconds.
class History {
 public:
  // Keeps the rows that the file has from before `first_step`.
  History(std::filesystem::path path, const std::vector<std::string>& columns,
          std::int64_t first_step);

  void add(std::int64_t step, const std::vector<double>& values);
  void flush();

 private:
  std::filesystem::path path_;
  std::string waiting_;
  Stopwatch since_flush_;
};

}  // namespace selvage::output
