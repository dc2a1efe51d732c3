#include "recorder/checks/hooks.hpp"
#include "recorder/checks/inspection.hpp"
#include "recorder/watchdog/alerts.hpp"

namespace selvage::watch::checks {

struct Breaches {
  std::vector<const Rule*> rules;  // one for each of the misuses
  std::vector<diagnose::Misuse> misuses;
};

namespace {

// Counts a breach that is on record. Returns whether it is a new one, for which there is room.
bool admit(const Rule& rule, int site, int peer) {
  constexpr std::size_t most_breaches = 192;
  auto& [rules, misuses] = *recorder->checks.breaches;
  bool tells_little = !rule.sure;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    if (rules[index] != &rule || misuses[index].site != site) continue;
    if (misuses[index].message.peer == peer) return ++misuses[index].times, false;
    tells_little = true;
  }
  // Hints, and more peers of a known fault, leave room for other faults.
  if (rules.size() >= (tells_little ? most_breaches / 2 : most_breaches)) return false;
  rules.push_back(&rule);
  return true;
}

}  // namespace

int note_breach(const Rule& rule, const Site& site, std::int64_t site_calls, const Other& other,
                fmt::string_view problem, fmt::format_args values) {
  if (!admit(rule, site.index, no_peer)) return -1;
  std::vector<diagnose::Misuse>& misuses = recorder->checks.breaches->misuses;
  misuses.push_back({std::string(name(rule.kind)), rule.sure, site.index,
                     fmt::vformat(problem, values), rule.text, rule.advice, other.rank, other.site,
                     other.role, site_calls, 1, recorder->step, recorder->stage, other.sender});
  if (rule.sure) raise_alert(rule.kind, site);
  return static_cast<int>(misuses.size()) - 1;
}

void note_breach(const diagnose::MessageRule& rule, const Operation& message,
                 std::int64_t site_calls, int other_site) {
  if (!admit(rule, message.site->index, message.peer)) return;
  recorder->checks.breaches->misuses.push_back(breach_of(rule, stored(message), recorder->tag_limit,
                                                         {.other_site = other_site,
                                                          .site_calls = site_calls,
                                                          .step = recorder->step,
                                                          .stage = recorder->stage}));
}

diagnose::Misuse& breach(int index) { return recorder->checks.breaches->misuses[index]; }

std::vector<diagnose::Misuse> stored_breaches() { return recorder->checks.breaches->misuses; }

}  // namespace selvage::watch::checks
