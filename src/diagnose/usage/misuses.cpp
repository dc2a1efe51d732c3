#include <algorithm>

#include "diagnose/usage/usage.hpp"

namespace selvage::diagnose {
namespace {

// A request that nothing completes seems to hold its buffer for ever. The leak is the fault.
bool follows_from_leak(const Evidence& evidence, const Record& record, const Misuse& misuse,
                       const Findings& findings) {
  return misuse.kind == name(Kind::buffer_overlap) && findings.has(Kind::request_leak) &&
         evidence.site(record.rank, misuse.other_site).open > 0;
}

// Libraries reject some calls of ranks that disagree, and calls to a rank that has gone.
bool may_follow_from_other_rank(const Evidence& evidence, const Record& record) {
  for (const Record* other : evidence.records()) {
    if (evidence.dead(other->rank) && other->ending != Ending::mpi_error) return true;
    for (const Communicator& own : record.communicators) {
      const Communicator* theirs = evidence.communicator(other->rank, own.id);
      if (theirs == nullptr || own.log.empty()) continue;
      for (const Collective& entry : theirs->log) {
        if (entry.ordinal == own.log.back().ordinal && entry.history != own.log.back().history)
          return true;
      }
    }
  }
  return !evidence.job().lost.empty();
}

bool is_in_collective(const Record& record, int site) {
  return std::any_of(record.threads.begin(), record.threads.end(), [&](const Thread& thread) {
    return thread.site == site && !thread.awaits.empty() &&
           std::all_of(thread.awaits.begin(), thread.awaits.end(),
                       [](const Operation& one) { return one.role == Role::collective; });
  });
}

}  // namespace

bool has_broken_a_rule(const Record& record) {
  return std::any_of(record.usage.misuses.begin(), record.usage.misuses.end(), [](auto& misuse) {
    return misuse.sure &&
           (misuse.kind == name(Kind::invalid_argument) ||
            misuse.kind == name(Kind::epoch_violation) || misuse.kind == name(Kind::thread_level));
  });
}

void find_misuses(const Evidence& evidence, const Record& record, Findings& findings) {
  constexpr std::string_view placeholder = "{other}";
  const int rank = record.rank;
  for (const Misuse& misuse : record.usage.misuses) {
    const std::optional<Kind> kind = kind_named(misuse.kind);
    if (!kind || follows_from_leak(evidence, record, misuse, findings)) continue;
    const int other = misuse.other_rank >= 0 ? misuse.other_rank : rank;
    std::string problem = misuse.problem;
    if (const std::size_t place = problem.find(placeholder); place != std::string::npos)
      problem.replace(place, placeholder.size(), evidence.line(other, misuse.other_site));
    Finding finding{
        *kind,
        {rank, other},
        fmt::format("On rank {}, in {}, {} ({}call {} there{}). {}", rank,
                    evidence.line(rank, misuse.site), problem,
                    misuse.times > 1 ? fmt::format("{} times, first at ", misuse.times) : "",
                    misuse.site_calls, step_phrase(misuse.step, misuse.stage), misuse.rule),
        misuse.advice,
        {evidence.path(rank, misuse.site, "called")}};
    if (misuse.other_site != no_site)
      finding.paths.push_back(evidence.path(other, misuse.other_site, misuse.other_role));
    if (misuse.sure && evidence.dead(rank) && has_broken_a_rule(record))
      finding.message += fmt::format(" The rank then {}.", record.ending_detail);
    const std::string key = evidence.key(rank, misuse.site) + misuse.rule;
    misuse.sure ? findings.add(std::move(finding), key) : findings.hint(std::move(finding), key);
  }
}

void find_rejection(const Evidence& evidence, const Record& record, Findings& findings) {
  const Rejection& rejection = record.usage.rejection;
  const int rank = record.rank;
  if (rejection.site == no_site || findings.names(rank)) return;
  if (rejection.truncation && !is_in_collective(record, rejection.site)) return;
  if (!rejection.of_argument && may_follow_from_other_rank(evidence, record)) return;
  findings.add(
      {rejection.truncation ? Kind::collective_mismatch : Kind::invalid_argument,
       {rank},
       fmt::format("The library rejected rank {}'s {}{}: {}", rank,
                   evidence.line(rank, rejection.site), step_phrase(record.step, record.stage),
                   sentence(rejection.error)),
       rejection.truncation
           ? "Another rank sent more than this one expects. Run with --strict to see both counts."
           : "Compare this call's arguments with the library's message; the other ranks only wait.",
       {evidence.path(rank, rejection.site, "called")}},
      evidence.key(rank, rejection.site));
}

}  // namespace selvage::diagnose
