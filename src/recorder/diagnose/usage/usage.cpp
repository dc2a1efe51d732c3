#include "recorder/diagnose/usage/usage.hpp"

namespace selvage::diagnose {

void find_usage_faults(const Evidence& evidence, const Matching& matching, Findings& findings) {
  // A send's checksum only adds to what a watchpoint has shown.
  find_buffer_faults(evidence, findings);
  for (const Record* record : evidence.records()) {
    find_locks_at_the_end(evidence, *record, findings);
    find_handle_leaks(evidence, *record, findings);
    find_misuses(evidence, *record, findings);
    find_accesses_past_windows(evidence, *record, findings);
  }
  find_conflicts_in_windows(evidence, findings);
  for (const Record* record : evidence.records()) find_rejection(evidence, *record, findings);
  for (const Record* record : evidence.records())
    find_backlogs(evidence, matching, *record, findings);
}

void find_usage_hints(const Evidence& evidence, const Matching& /*matching*/, Findings& findings) {
  for (const Record* record : evidence.records()) {
    find_wildcard_races(evidence, *record, findings);
    find_ambiguous_matches(evidence, *record, findings);
    find_stuck_loop(evidence, *record, findings);
  }
  find_overflows(evidence, findings);
  find_not_finite(evidence, findings);
  find_shared_cores(evidence, findings);
}

}  // namespace selvage::diagnose
