#include "recorder/record/rule.hpp"

#include <fmt/core.h>

namespace selvage::diagnose {

constexpr MessageRule changed_send{
    {Kind::buffer_reuse, "MPI may read a send's buffer until the send is complete.",
     "Wait for the send before writing to its buffer, or give each send in flight a buffer of its "
     "own."},
    "the buffer of {{message}} was changed before that completed, as was seen in {{other}}",
    "completed it"};
constexpr MessageRule cancelled_send{
    {Kind::cancelled_send, "Libraries hang or crash on that, and MPI 4.0 deprecates it.",
     "Do not cancel a send. Agree on the last message, and have the peer receive all that were "
     "started."},
    "{{message}} was started, and the program then called {{other}} on it",
    "cancelled"};
constexpr MessageRule invalid_tag{
    {Kind::invalid_tag, "A tag must lie within the attribute MPI_TAG_UB.",
     "Keep tags between 0 and 32767, which every library allows. Do not build them from step or "
     "cell numbers."},
    "the call was given tag {0}, and tags go from 0 to {1} here"};
constexpr MessageRule tag_race{
    {Kind::tag_race, "Their messages match in whichever order the threads happen to run.",
     "Give each thread or each chunk a tag of its own, or each thread a duplicate of the "
     "communicator. MPI_Ssend does not cure it."},
    "a thread makes {{message}}, and another uses that communicator, peer and tag in {{other}}",
    "called, in another thread"};
constexpr MessageRule short_receive{
    {Kind::size_mismatch, "A receive may be longer than its message, never shorter.",
     "Compute the count in the same way at both ends, or ask for it with MPI_Probe and "
     "MPI_Get_count."}};
constexpr MessageRule maybe_short_receive{
    {Kind::size_mismatch, short_receive.text, short_receive.advice, false}};

Misuse breach_of(const MessageRule& rule, const Operation& message, int tag_limit, Misuse when) {
  when.kind = name(rule.kind);
  when.sure = rule.sure;
  when.site = message.site;
  when.problem = fmt::vformat(rule.problem, fmt::make_format_args(message.tag, tag_limit));
  when.rule = rule.text;
  when.advice = rule.advice;
  when.other_role = rule.other_role;
  when.message = message;
  return when;
}

}  // namespace selvage::diagnose
