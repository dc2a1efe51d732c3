#include "output/history.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"

namespace selvage::output {
namespace {

constexpr double seconds_between_writes = 10;
constexpr std::size_t max_waiting_bytes = 64 << 10;

// The length of the heading and of the whole rows before the step.
std::int64_t bytes_before(const std::filesystem::path& path, std::int64_t step) {
  std::ifstream file(path, std::ios::binary);
  std::int64_t bytes = 0;
  for (std::string line; std::getline(file, line) && !file.eof(); bytes += std::ssize(line) + 1) {
    if (std::strtoll(line.c_str(), nullptr, 10) >= step) break;
  }
  return bytes;
}

}  // namespace

History::History(std::filesystem::path path, const std::vector<std::string>& columns,
                 std::int64_t first_step)
    : path_(std::move(path)) {
  const std::int64_t kept = bytes_before(path_, first_step);
  if (kept == 0) {
    write_file(path_, fmt::format("step,{}\n", fmt::join(columns, ",")));
    return;
  }
  std::error_code failure;
  std::filesystem::resize_file(path_, kept, failure);
  if (failure) throw bad_input("{}: cannot write the file: {}", path_.string(), failure.message());
}

void History::add(std::int64_t step, const std::vector<double>& values) {
  waiting_ += fmt::format("{},{}\n", step, fmt::join(values, ","));
  if (waiting_.size() > max_waiting_bytes || since_flush_.seconds() > seconds_between_writes) {
    flush();
  }
}

void History::flush() {
  since_flush_.lap();
  if (waiting_.empty()) return;
  std::ofstream file(path_, std::ios::binary | std::ios::app);
  file << waiting_;
  file.close();
  if (!file) throw bad_input("{}: cannot write the file: {}", path_.string(), std::strerror(errno));
  waiting_.clear();
}

}  // namespace selvage::output
