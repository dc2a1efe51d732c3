#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "diagnose/source_lines.hpp"
#include "watch/capture.hpp"
#include "watch/operations.hpp"
#include "watch/watchdog.hpp"

namespace selvage::watch {
namespace {

// Of all the ranks that leak at one line, only the first to notice speaks.
bool is_first_to_notice(const diagnose::Site& site) {
  return !watchdog->options().folder_chosen ||
         watchdog->folder().claim(fmt::format("warned-{:x}", site.offset));
}

void warn(diagnose::Record record, int index) {
  for (diagnose::Site& site : record.sites) site.piling = &site == &record.sites[index];
  for (const diagnose::Finding& finding : diagnose::diagnose_alone(std::move(record))) {
    if (finding.kind != diagnose::Kind::request_leak) continue;
    print(fmt::format(
        "selvage: warning: request-leak, unless they are completed later. {}\n  What to do: {}\n",
        finding.message, finding.advice));
  }
}

}  // namespace

// The thread that started the request speaks, since the library may end the job at any moment.
void announce_alerts() {
  std::vector<Site*> piling;
  std::vector<int> withdrawn;
  {
    const Lock lock;
    recorder->alerts = false;
    for (Site& site : recorder->sites) {
      if (site.piling && !std::exchange(site.announced, true)) piling.push_back(&site);
      if (!site.piling && std::exchange(site.warned, false)) withdrawn.push_back(site.index);
    }
  }
  if (piling.empty() && withdrawn.empty()) return;
  const diagnose::Record record = capture();
  for (Site* site : piling) {
    if (!is_first_to_notice(record.sites[site->index])) continue;
    warn(record, site->index);
    const Lock lock;
    site->warned = true;
  }
  for (const int index : withdrawn) {
    diagnose::SourceLines lines;
    print(fmt::format(
        "selvage: the warning is withdrawn: rank {} is completing its requests from {}.\n",
        record.rank, diagnose::LineFinder(lines).find(record.sites[index])));
  }
}

}  // namespace selvage::watch
