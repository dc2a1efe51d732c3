#pragma once

#include <cstdint>
#include <map>

#include "diagnose/evidence.hpp"
#include "diagnose/matching.hpp"

// The parts of a diagnosis, each in a file of its own.
namespace selvage::diagnose {

// local_faults.cpp: what a rank saw by itself.
void find_local_faults(const Evidence& evidence, Findings& findings);
// The rank is held in a call that only starts a request, with many open.
bool out_of_requests(const Evidence& evidence, const Record& record);

// message_faults.cpp: sends that disagree with their receives.
void find_size_mismatches(const Evidence& evidence, const Matching& matching, Findings& findings);
void find_type_mismatches(const Evidence& evidence, Findings& findings);
void find_unreceived_messages(const Evidence& evidence, const Matching& matching,
                              Findings& findings);

// collectives.cpp. Returns, by communicator, the first collective that its ranks disagree on.
using Mismatches = std::map<std::uint64_t, std::int64_t>;
Mismatches find_collective_mismatches(const Evidence& evidence, Findings& findings);

// stalls.cpp: who is at fault for the waits that nothing above explains.
void find_stalls(const Evidence& evidence, const Matching& matching, const Mismatches& mismatches,
                 Findings& findings);

// unsafe_sends.cpp
void find_unsafe_sends(const Evidence& evidence, Findings& findings);

}  // namespace selvage::diagnose
