#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace selvage::output {

std::filesystem::path snapshot_path(const std::filesystem::path& folder, std::int64_t step);

// The file that shows ParaView a folder's snapshots as a time series. One rank keeps it.
class Series {
 public:
  // Keeps the folder's snapshots from before `first_step`, and deletes those that it replaces.
  Series(std::filesystem::path folder, std::int64_t first_step);

  void add(std::int64_t step, double time);

 private:
  void write() const;

  std::filesystem::path folder_;
  std::map<std::int64_t, std::string> entries_;  // by step
};

}  // namespace selvage::output
