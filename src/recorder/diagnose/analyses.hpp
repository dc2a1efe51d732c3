#pragma once

#include <set>

#include "recorder/diagnose/wait_graph.hpp"

// The parts of a diagnosis, in the order in which they run. Each takes the waits that it explains
// out of the graph, so a rank that only waits on a fault is in no cycle when the later ones look.
namespace selvage::diagnose {

// request_leaks.cpp
void find_request_leaks(const Evidence& evidence, Findings& findings);
// The rank is held in a call that only starts a request, with many open.
bool out_of_requests(const Evidence& evidence, const Record& record);

// message_faults.cpp: sends that disagree with their receives.
void find_size_mismatches(const Evidence& evidence, const Matching& matching, Findings& findings);

struct TypeMismatch {
  Finding finding;
  std::string key;
  std::vector<const Misuse*> causes = {};  // which the finding tells of
};
std::vector<TypeMismatch> type_mismatches(const Evidence& evidence);

void find_unreceived_messages(const Evidence& evidence, const Matching& matching,
                              Findings& findings);

// absent_ranks.cpp. Returns the ranks that an exception or an early MPI_Finalize took from the
// others.
std::set<int> find_early_departures(const Evidence& evidence, const Mismatches& mismatches,
                                    WaitGraph& graph, Findings& findings);
// Those that are dead, or outside MPI.
void find_absent_ranks(const Evidence& evidence, WaitGraph& graph, Findings& findings);

// collectives.cpp
Mismatches first_mismatches(const Evidence& evidence);
void find_collective_mismatches(const Evidence& evidence, const Mismatches& mismatches,
                                const std::set<int>& departed, WaitGraph& graph,
                                Findings& findings);

// unmatched_waits.cpp: waits for a message that the peer will not send or receive.
void find_unmatched_waits(const Evidence& evidence, const Matching& matching, WaitGraph& graph,
                          Findings& findings);

// skipped_calls.cpp. One end of the link has made an exchange that the other has not; `awaited`
// is the receiver's open receive, if any. Returns whether that was found.
bool report_skipped_exchange(const Evidence& evidence, const LinkKey& link,
                             const Operation* awaited, Findings& findings);
// Some ranks wait in a collective that others have passed by, to wait for a message.
void find_skipped_collectives(const Evidence& evidence, WaitGraph& graph, Findings& findings);

// stalls.cpp: the waits that nothing above explains.
void find_deadlocks(const Evidence& evidence, WaitGraph& graph, Findings& findings);
void find_undelivered(const Evidence& evidence, const WaitGraph& graph, Findings& findings);

// unsafe_sends.cpp
void find_unsafe_sends(const Evidence& evidence, Findings& findings);

}  // namespace selvage::diagnose
