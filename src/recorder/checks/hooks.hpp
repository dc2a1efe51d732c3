#pragma once

#include "recorder/record/rule.hpp"
#include "recorder/state/state.hpp"

// What the checks learn from the rest of the recorder. All else reaches them through calls.def.
namespace selvage::watch::checks {

// In MPI_Init. The checks send each other notes on the recorder's communicator, with this tag.
// Collective.
inline constexpr int note_tag = 7001;
void begin();
// In MPI_Finalize, once every rank has come. Collective.
void end();

// The library has rejected this thread's call, and is about to end the job. Without the lock.
void note_rejection(int error);

// For the watchdog: clears the watchpoints that have had their time.
void limit_watchpoints();

// The rest need the lock.

[[gnu::cold]] void note_breach(const diagnose::MessageRule& rule, const Operation& message,
                               std::int64_t site_calls, int other_site = diagnose::no_site);

// One of several threads is starting a collective.
void joined(const Operation& collective);
// In strict mode: a collective is complete, or a wait will not return before all that it has
// claimed.
void ended(const Operation& collective);
void awaits_claimed();

// A receive or probe with a wildcard has found a message, not yet counted.
void matched(const Operation& wildcard, int world_rank, int tag);

// The count of a send's channel has reached a multiple of this.
inline constexpr std::int64_t sends_between_notes = 1024;
void sent_many(const Operation& send);

// The life of a request. A persistent one is opened and finished many times.
void added(Request& request);
void opened(Request& request);
void finished(Request& request, bool seen);  // or else the program will never know
void removed(Request& request);

diagnose::Usage stored_usage();

}  // namespace selvage::watch::checks
