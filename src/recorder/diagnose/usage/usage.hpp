#pragma once

#include "recorder/diagnose/evidence.hpp"
#include "recorder/diagnose/matching.hpp"

// The analyses of how a program uses MPI.
namespace selvage::diagnose {

// Comes after the search for leaks of requests, and before that for stalls, so a rank named here is
// not blamed again for the error that ended it. For an early warning, the evidence holds one rank's
// record alone.
void find_usage_faults(const Evidence& evidence, const Matching& matching, Findings& findings);

// Comes last, and can ask which faults have been found.
void find_usage_hints(const Evidence& evidence, const Matching& matching, Findings& findings);

// If so, the finding of the misuse tells of the crash, which needs none of its own.
bool crashed_after_misuse(const Record& record, const Findings& findings);

// If so, a checksum of that call's buffer has nothing to add but its rank.
bool is_writer_known(const Evidence& evidence, int rank, int site);

// Their parts.
void fill_in(std::string& problem, std::string_view placeholder, const std::string& words);
Finding finding_of(const Evidence& evidence, const Record& record, const Misuse& misuse);
bool follows_from_other_fault(const Evidence& evidence, const Record& record, const Misuse& misuse,
                              const Findings& findings);
void find_buffer_faults(const Evidence& evidence, Findings& findings);
void find_conflicts_in_windows(const Evidence& evidence, Findings& findings);
void find_overflows(const Evidence& evidence, Findings& findings);
void find_misuses(const Evidence& evidence, const Record& record, Findings& findings);
void find_rejection(const Evidence& evidence, const Record& record, Findings& findings);
void find_handle_leaks(const Evidence& evidence, const Record& record, Findings& findings);
void find_accesses_past_windows(const Evidence& evidence, const Record& record, Findings& findings);
void find_locks_at_the_end(const Evidence& evidence, const Record& record, Findings& findings);
void find_backlogs(const Evidence& evidence, const Matching& matching, const Record& record,
                   Findings& findings);
void find_wildcard_races(const Evidence& evidence, const Record& record, Findings& findings);
void find_ambiguous_matches(const Evidence& evidence, const Record& record, Findings& findings);
void find_stuck_loop(const Evidence& evidence, const Record& record, Findings& findings);
void find_not_finite(const Evidence& evidence, Findings& findings);
void find_shared_cores(const Evidence& evidence, Findings& findings);

}  // namespace selvage::diagnose
