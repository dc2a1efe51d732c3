#include "recorder/diagnose/diagnosis.hpp"

#include <algorithm>

#include "recorder/diagnose/analyses.hpp"
#include "recorder/diagnose/usage/usage.hpp"

namespace selvage::diagnose {
namespace {

constexpr std::string_view kind_names[] = {
    "request-leak",    "handle-leak",       "invalid-argument", "buffer-overlap",
    "buffer-reuse",    "early-read",        "file-overlap",     "thread-level",
    "epoch-violation", "cancelled-send",    "invalid-tag",      "wildcard-race",
    "size-mismatch",   "type-mismatch",     "tag-race",         "collective-mismatch",
    "message-backlog", "unmatched-message", "absent-rank",      "undelivered-message",
    "unsafe-send",     "deadlock",          "integer-overflow", "not-finite",
    "ambiguous-match", "stuck-loop",        "placement"};
static_assert(std::size(kind_names) == static_cast<std::size_t>(Kind::placement) + 1);

// Leaves out what differs between ranks that are in the same place.
std::string state(const Evidence& evidence, const Record& record) {
  if (record.threads.empty() && record.ending == Ending::crash) return record.ending_detail;
  std::vector<std::string> places;
  for (const Thread& thread : record.threads) {
    if (thread.activity == Activity::outside) continue;
    places.push_back((thread.activity == Activity::polling ? "polling " : "in ") +
                     evidence.whole_line(record.rank, thread.site));
  }
  std::sort(places.begin(), places.end());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  std::string text = record.ending_detail.empty() ? "" : record.ending_detail + ", ";
  for (const std::string& place : places) text += (&place == places.data() ? "" : " and ") + place;
  if (places.empty()) text += "outside MPI";
  if (places.empty() && !record.threads.empty()) {
    text += ", after " + evidence.whole_line(record.rank, record.threads.front().site);
  }
  return text;
}

// The rank waits in a call that has broken a rule of that kind.
bool is_in_misused_call(const Record& record, const Thread& thread, Kind kind) {
  const std::vector<Misuse>& all = record.usage.misuses;
  return std::any_of(all.begin(), all.end(), [&](const Misuse& misuse) {
    return misuse.sure && misuse.site == thread.site && misuse.kind == name(kind);
  });
}

std::vector<std::string> states(const Evidence& evidence) {
  std::map<std::string, std::vector<int>> groups;
  for (const Record* record : evidence.records())
    groups[state(evidence, *record)].push_back(record->rank);
  std::map<std::vector<int>, std::string> by_rank;
  for (const auto& [text, ranks] : groups) by_rank[ranks] = text;
  std::vector<std::string> lines;
  for (const auto& [ranks, text] : by_rank) {
    const Record& first = *evidence.record(ranks.front());
    const bool one_step = std::all_of(ranks.begin(), ranks.end(), [&](int rank) {
      return evidence.record(rank)->step == first.step &&
             evidence.record(rank)->stage == first.stage;
    });
    lines.push_back(fmt::format("{}: {}{}", ranks_phrase(ranks), text,
                                one_step ? step_phrase(first.step, first.stage) : ""));
  }
  return lines;
}

bool any_frame(const Diagnosis& diagnosis, bool (*test)(const Frame&)) {
  for (const std::vector<Finding>* list : {&diagnosis.findings, &diagnosis.hints}) {
    for (const Finding& finding : *list) {
      for (const Path& path : finding.paths) {
        if (std::any_of(path.frames.begin(), path.frames.end(), test)) return true;
      }
    }
  }
  return false;
}

void add_notes_on_lines(const Evidence& evidence, Diagnosis& diagnosis) {
  const bool python =
      any_frame(
          diagnosis,
          [](const Frame& frame) { return frame.module.find("/mpi4py/") != std::string::npos; }) &&
      !any_frame(diagnosis, [](const Frame& frame) { return frame.file.ends_with(".py"); });
  const bool bare =
      any_frame(diagnosis, [](const Frame& frame) { return !frame.library && frame.line == 0; }) &&
      !any_frame(diagnosis, [](const Frame& frame) { return !frame.library && frame.line > 0; });
  // The analyses also look up lines that are never shown.
  const bool all_known =
      !diagnosis.findings.empty() && !any_frame(diagnosis, [](const Frame& frame) {
        return frame.function.empty() && frame.line == 0;
      });
  if (!evidence.lines().changed_modules().empty() && !all_known) {
    diagnosis.notes.push_back(
        fmt::format("{} has changed or gone since the job ran, so some of its lines are unknown.",
                    evidence.lines().changed_modules().front()));
  } else if (python) {
    diagnosis.notes.emplace_back(
        "For Python's lines, start the script with `import faulthandler; "
        "faulthandler.dump_traceback_later(SECONDS, repeat=True)`.");
  } else if (bare) {
    diagnosis.notes.emplace_back("Compile with -g, and do not strip, to see files and lines.");
  }
}

void add_note_on_watchpoints(const Evidence& evidence, Diagnosis& diagnosis) {
  std::vector<int> ranks;
  for (const Record* record : evidence.records()) {
    if (!record->usage.no_watchpoints.empty()) ranks.push_back(record->rank);
  }
  if (ranks.empty()) return;
  diagnosis.notes.push_back(fmt::format(
      "{} on {} ({}). Open receives of real numbers were filled with NaN instead: an early read is "
      "then found only if its result is sent, and no line is named for it or for a reused buffer.",
      no_watchpoints, ranks_phrase(ranks), evidence.record(ranks[0])->usage.no_watchpoints));
}

}  // namespace

std::string_view name(Kind kind) { return kind_names[static_cast<int>(kind)]; }

std::optional<Kind> kind_named(std::string_view name) {
  const auto* found = std::find(std::begin(kind_names), std::end(kind_names), name);
  if (found == std::end(kind_names)) return std::nullopt;
  return static_cast<Kind>(found - std::begin(kind_names));
}

Diagnosis diagnose(Job& job) {
  const Evidence evidence(job);
  const Matching matching(evidence);
  Findings findings(evidence);
  const std::vector<TypeMismatch> other_types = type_mismatches(evidence);
  for (const TypeMismatch& one : other_types) findings.account_for(one.causes);
  find_request_leaks(evidence, findings);
  find_usage_faults(evidence, matching, findings);
  find_size_mismatches(evidence, matching, findings);
  for (const TypeMismatch& one : other_types) findings.add(one.finding, one.key);

  const Mismatches mismatches = first_mismatches(evidence);
  WaitGraph graph(evidence, matching, mismatches);
  for (const Wait& wait : graph.waits()) {
    if (findings.names(wait.rank) &&
        is_in_misused_call(*evidence.record(wait.rank), *wait.thread, Kind::invalid_argument))
      graph.explain(wait.rank);
  }
  const std::set<int> departed = find_early_departures(evidence, mismatches, graph, findings);
  find_collective_mismatches(evidence, mismatches, departed, graph, findings);
  find_absent_ranks(evidence, graph, findings);
  find_unmatched_waits(evidence, matching, graph, findings);
  find_deadlocks(evidence, graph, findings);
  find_undelivered(evidence, graph, findings);
  if (!findings.has(Kind::unmatched_message) && !graph.has_explanation())
    find_unreceived_messages(evidence, matching, findings);
  find_unsafe_sends(evidence, findings);
  find_usage_hints(evidence, matching, findings);

  Diagnosis diagnosis{job.name, findings.sorted(), findings.sorted_hints(),
                      {},       job.notes,         findings.suppressed()};
  std::vector<int> missing;
  bool finished = true;
  for (int rank = 0; rank < evidence.size(); ++rank) {
    const Record* record = evidence.record(rank);
    if (record == nullptr) missing.push_back(rank);
    finished = finished && (record == nullptr || record->ending == Ending::finalize);
  }
  if (!finished) diagnosis.states = states(evidence);
  if (!missing.empty()) {
    diagnosis.notes.push_back(fmt::format(
        "The record is missing for {} of {}; only what the others support is concluded.",
        ranks_phrase(missing), evidence.size()));
  }
  add_notes_on_lines(evidence, diagnosis);
  add_note_on_watchpoints(evidence, diagnosis);
  if (diagnosis.suppressed > 0) {
    diagnosis.notes.push_back(
        fmt::format("The suppression file hid {}.", counted(diagnosis.suppressed, "finding")));
  } else if (job.stopped && diagnosis.findings.empty()) {
    diagnosis.notes.emplace_back(
        "The job was stopped for making no progress, and these records do not show why.");
  }
  return diagnosis;
}

std::vector<Finding> diagnose_alone(Record record, const std::string& suppressions) {
  Job job;
  job.suppressions = suppressions;
  job.records.resize(record.size);
  job.records[record.rank] = std::move(record);
  const Evidence evidence(job);
  Findings findings(evidence);
  find_request_leaks(evidence, findings);
  const Matching matching(evidence);
  find_usage_faults(evidence, matching, findings);
  find_size_mismatches(evidence, matching, findings);
  return findings.sorted();
}

std::optional<int> rank_in_completable_call(const Job& job) {
  SourceLines lines;
  const Evidence evidence(job, lines);
  const Matching matching(evidence);
  const WaitGraph graph(evidence, matching, first_mismatches(evidence));
  std::set<const Thread*> blocked;
  for (const Wait& wait : graph.waits()) {
    if (wait.explained ||
        (!wait.needs.empty() && (wait.thread->needs_all || wait.under_way.empty()))) {
      blocked.insert(wait.thread);
    }
  }
  for (const Record* record : evidence.records()) {
    if (evidence.dead(record->rank) || out_of_requests(evidence, *record)) continue;
    for (const Thread& thread : record->threads) {
      // A rank that expects more of a collective than it is sent may wait though all are in it.
      if (thread.activity != Activity::outside && !blocked.contains(&thread) &&
          !is_in_misused_call(*record, thread, Kind::collective_mismatch)) {
        return record->rank;
      }
    }
  }
  return std::nullopt;
}

}  // namespace selvage::diagnose
