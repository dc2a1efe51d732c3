#include <algorithm>

#include "recorder/diagnose/analyses.hpp"

namespace selvage::diagnose {
namespace {

constexpr std::int64_t enough_to_exhaust = 64;

// A call that only starts a request blocks or fails when the library has run out of them.
bool exhausted(const Evidence& evidence, const Record& record) {
  return std::any_of(record.threads.begin(), record.threads.end(), [&](const Thread& thread) {
    const std::string& call = evidence.site(record.rank, thread.site).call;
    const bool starts = call.starts_with("MPI_I") && call != "MPI_Intercomm_create" &&
                        call != "MPI_Intercomm_merge";
    return starts && thread.activity == Activity::inside &&
           (evidence.stuck(record, thread) || evidence.dead(record.rank));
  });
}

// Whether the requests lie in the array of the next wait, beyond its count. If any before them in
// memory is completed, they belong to another array that happens to lie there.
bool count_is_too_small(const Evidence& evidence, const Record& record, const Omission& omission) {
  if (omission.index < 0) return false;
  double left_out = 0;  // by each call of the wait
  for (const Site& site : record.sites) {
    if (site.open > 0 && site.omission.index >= 0 && site.omission.wait == omission.wait)
      left_out += static_cast<double>(site.open) / evidence.site(record.rank, omission.wait).calls;
  }
  return omission.index == omission.count || left_out > omission.index - omission.count;
}

std::string omission_phrase(const Evidence& evidence, const Record& record,
                            const Omission& omission) {
  if (count_is_too_small(evidence, record, omission)) {
    return fmt::format(
        " The count of {} is too small: it is {}, and this is request {} of its array.",
        evidence.line(record.rank, omission.wait), omission.count, omission.index + 1);
  }
  if (omission.overwritten > 0) {
    return fmt::format(" The handle was overwritten by a later request's, {}.",
                       counted(omission.overwritten, "time"));
  }
  return {};
}

std::string leak_message(const Evidence& evidence, const Record& record, int index) {
  const Site whole = evidence.whole_site(record.rank, index);
  const Site& site = record.sites[index];
  std::string text =
      fmt::format("Rank {} has {} from {} that nothing has completed, after {} there{}",
                  record.rank, counted(whole.open, "request"), evidence.line(record.rank, index),
                  counted(whole.calls, "call"), step_phrase(record.step, record.stage));
  if (record.ending == Ending::finalize) text += ", and has reached MPI_Finalize";
  text += '.';
  if (whole.open > 2) {
    text +=
        fmt::format(" They grow by {:.3g} per call", static_cast<double>(whole.open) / whole.calls);
    const double span = site.oldest_age - site.newest_age;
    text += span > 0.25 ? fmt::format(", {:.0f} per second.", whole.open / span) : ".";
  }
  const auto example = std::find_if(record.open.begin(), record.open.end(),
                                    [&](const Operation& open) { return open.site == index; });
  if (example != record.open.end() && example->peer != no_peer) {
    text += fmt::format(" {} {}.", whole.open > 1 ? "One is" : "It is",
                        evidence.operation(record.rank, *example));
  }
  text += omission_phrase(evidence, record, site.omission);
  if (exhausted(evidence, record)) {
    text += fmt::format(" The library seems to have run out of requests: the rank {}.",
                        evidence.position(record.rank));
  }
  return text;
}

void find_leaks(const Evidence& evidence, const Record& record, Findings& findings) {
  std::vector<int> leaking;
  for (int index = 0; index < std::ssize(record.sites); ++index) {
    const Site& site = record.sites[index];
    if (site.piling || (site.open > 0 && record.ending == Ending::finalize) ||
        (site.open >= enough_to_exhaust && !evidence.dead(record.rank) &&
         exhausted(evidence, record))) {
      leaking.push_back(index);
    }
  }
  std::stable_sort(leaking.begin(), leaking.end(),
                   [&](int a, int b) { return record.sites[a].open > record.sites[b].open; });
  for (const int index : leaking) {
    const Omission& omission = record.sites[index].omission;
    const int wait = count_is_too_small(evidence, record, omission) ? omission.wait : no_site;
    // One missing wait loses all that was started before the next one.
    const std::string key = evidence.key(record.rank, omission.wait);
    findings.add({Kind::request_leak,
                  {record.rank},
                  leak_message(evidence, record, index),
                  "Pass every request to MPI_Wait or MPI_Waitall, those of sends too, before its "
                  "buffer or its variable is used again. A request holds memory in the library "
                  "until then, even if the message has arrived.",
                  {evidence.path(record.rank, index, "started it"),
                   evidence.path(record.rank, wait, "left it out")}},
                 key);
  }
}

}  // namespace

bool out_of_requests(const Evidence& evidence, const Record& record) {
  return exhausted(evidence, record) &&
         std::any_of(record.sites.begin(), record.sites.end(),
                     [](const Site& site) { return site.open >= enough_to_exhaust; });
}

void find_request_leaks(const Evidence& evidence, Findings& findings) {
  for (const Record* record : evidence.records()) find_leaks(evidence, *record, findings);
}

}  // namespace selvage::diagnose
