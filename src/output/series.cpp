#include "output/series.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "base/files.hpp"
#include "output/disk.hpp"

namespace selvage::output {
namespace {

namespace fs = std::filesystem;

constexpr const char* series_name = "snapshots.pvd";
constexpr std::string_view prefix = "snapshot-";

}  // namespace

fs::path snapshot_path(const fs::path& folder, std::int64_t step) {
  return folder / fmt::format("{}{:08}.vtu", prefix, step);
}

Series::Series(fs::path folder, std::int64_t first_step) : folder_(std::move(folder)) {
  std::ifstream old(folder_ / series_name);
  for (std::string line; std::getline(old, line);) {
    const std::size_t at = line.find(prefix);
    if (at == std::string::npos) continue;
    const std::int64_t step = std::strtoll(&line[at + prefix.size()], nullptr, 10);
    std::error_code ignored;
    if (step >= first_step) {
      fs::remove(snapshot_path(folder_, step), ignored);
    } else if (fs::exists(snapshot_path(folder_, step), ignored)) {
      entries_[step] = line;
    }
  }
  write();
}

void Series::add(std::int64_t step, double time) {
  entries_[step] =
      fmt::format(R"(<DataSet timestep="{}" file="{}"/>)", time, snapshot_path({}, step).string());
  write();
}

void Series::write() const {
  std::string xml = "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n";
  xml += "<Collection>\n";
  for (const auto& entry : entries_) xml += entry.second + '\n';
  write_file(partial_path(folder_ / series_name), xml + "</Collection>\n</VTKFile>\n");
  publish(folder_ / series_name);
}

}  // namespace selvage::output
