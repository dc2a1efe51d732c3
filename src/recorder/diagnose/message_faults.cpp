#include <algorithm>

#include "recorder/diagnose/analyses.hpp"
#include "recorder/record/rule.hpp"

namespace selvage::diagnose {
namespace {

struct LongMessage {
  int sender = no_peer;
  int site = no_site;
  std::int64_t bytes = 0;
};

// A message that the receive could have matched and could not hold: the latest of its channel if
// that will do, and otherwise the largest.
LongMessage find_long_message(const Evidence& evidence, int receiver, const Operation& receive) {
  LongMessage found;
  std::vector<const Record*> named;
  if (const Record* peer = evidence.record(receive.peer)) named.push_back(peer);
  for (const Record* sender : receive.peer == any_peer ? evidence.records() : named) {
    const Communicator* own = evidence.communicator(sender->rank, receive.communicator);
    if (own == nullptr) continue;
    for (const Channel& channel : own->sent) {
      const bool fits =
          receive.tag == any_tag || channel.tag == other_tags || channel.tag == receive.tag;
      if (channel.peer != receiver || !fits) continue;
      if (channel.bytes > receive.bytes) return {sender->rank, channel.site, channel.bytes};
      if (channel.largest_bytes > receive.bytes) {
        found = {sender->rank, channel.largest_site, channel.largest_bytes};
      }
    }
  }
  return found;
}

// A wait may hang on a truncated receive without raising the error, as Open MPI's MPI_Waitall can.
// That shows if the receive is for the last message of its channel, whose size is on record.
void add_silent_truncations(const Evidence& evidence, const Matching& matching,
                            const Record& record, std::vector<Misuse>& faults) {
  for (const Thread& thread : record.threads) {
    for (const Operation& receive : thread.awaits) {
      if (receive.role != Role::receive || receive.count != 1 || !evidence.stuck(record, thread) ||
          matching.state(record.rank, receive) != Matching::State::matched)
        continue;
      for (const Channel& sent :
           evidence.communicator(matching.sender(receive), receive.communicator)->sent) {
        if (sent.peer == record.rank && sent.tag == receive.tag && sent.count == receive.ordinal &&
            sent.bytes > receive.bytes) {
          faults.push_back(breach_of(short_receive, receive, 0,
                                     {.site_calls = evidence.site(record.rank, receive.site).calls,
                                      .step = record.step,
                                      .stage = record.stage}));
        }
      }
    }
  }
}

std::int64_t signed_messages(const Channel& channel) {
  std::int64_t count = 0;
  for (const Signature& signature : channel.signatures) count += signature.count;
  return count;
}

const Signature* with_hash(const Channel& channel, std::uint64_t hash) {
  for (const Signature& signature : channel.signatures) {
    if (signature.hash == hash) return &signature;
  }
  return nullptr;
}

// A signature at one end of a channel that the other end contradicts. Only when both have seen
// the same messages can their numbers and places be compared.
const Signature* contradicted(const Channel& end, const Channel& other, bool same_messages,
                              bool ordered, const Signature* except = nullptr) {
  for (const Signature& own : end.signatures) {
    if (own.hash == 0 || (except != nullptr && own.hash == except->hash)) continue;
    const Signature* theirs = with_hash(other, own.hash);
    if (theirs == nullptr) return &own;
    if (same_messages &&
        (theirs->count != own.count || (ordered && theirs->places != own.places))) {
      return &own;
    }
  }
  return nullptr;
}

// A datatype that is not its variable's shows which end is wrong.
void add_causes(TypeMismatch& mismatch, const Record& record, const Channel& end) {
  const std::size_t before = mismatch.causes.size();
  for (const Misuse& misuse : record.usage.misuses) {
    if (misuse.rule == variable_type_rule &&
        std::ranges::count(end.signatures, misuse.site, &Signature::site) > 0)
      mismatch.causes.push_back(&misuse);
  }
  if (mismatch.causes.size() > before) {
    mismatch.finding.message +=
        fmt::format(" On rank {}, {}.", record.rank, mismatch.causes[before]->problem);
  }
}

void compare_types(const Evidence& evidence, const LinkKey& key, const Channel& sent,
                   const Channel& received, std::vector<TypeMismatch>& found) {
  if (signed_messages(sent) != sent.count || sent.count < received.count ||
      sent.signatures.empty() || with_hash(sent, 0) != nullptr) {
    return;
  }
  const bool same_messages = signed_messages(received) == sent.count && !with_hash(received, 0);
  const bool ordered = !evidence.communicator(key.receiver, key.communicator)->disordered;
  const Signature* taken = contradicted(received, sent, same_messages, ordered);
  if (taken == nullptr) return;
  const Signature* given = contradicted(sent, received, same_messages, ordered, taken);
  if (given == nullptr) given = &sent.signatures.front();
  TypeMismatch mismatch{
      {Kind::type_mismatch,
       {key.sender, key.receiver},
       fmt::format("Rank {} sends {} in {}, and rank {} receives it as {} in {} (tag {}, on {}).",
                   key.sender, given->name, evidence.place(key.sender, given->site), key.receiver,
                   taken->name, evidence.place(key.receiver, taken->site), sent.tag,
                   evidence.communicator_name(key.sender, key.communicator)),
       "Use the same sequence of basic types at both ends. If two kinds of message share this tag, "
       "receive them in the order in which they are sent, or give each its own tag.",
       {evidence.path(key.sender, given->site, "sent"),
        evidence.path(key.receiver, taken->site, "received")}},
      evidence.key(key.receiver, taken->site)};
  add_causes(mismatch, *evidence.record(key.sender), sent);
  add_causes(mismatch, *evidence.record(key.receiver), received);
  found.push_back(std::move(mismatch));
}

bool cancelled_send_to(const Record& record, int peer) {
  return std::ranges::any_of(record.usage.misuses, [&](const Misuse& misuse) {
    return misuse.kind == name(Kind::cancelled_send) && misuse.message.peer == peer;
  });
}

}  // namespace

void find_size_mismatches(const Evidence& evidence, const Matching& matching, Findings& findings) {
  for (const Record* record : evidence.records()) {
    std::vector<Misuse> faults = record->usage.misuses;
    add_silent_truncations(evidence, matching, *record, faults);
    for (const Misuse& fault : faults) {
      if (fault.kind != name(Kind::size_mismatch)) continue;
      const LongMessage message = find_long_message(evidence, record->rank, fault.message);
      const bool seen = message.sender != no_peer;
      if (!fault.sure && !seen) continue;
      const std::string& line = evidence.line(record->rank, fault.site);
      findings.add({Kind::size_mismatch,
                    {record->rank, seen ? message.sender : fault.message.peer},
                    fmt::format("Rank {} posted {} in {}, call {} there{}, but {}.", record->rank,
                                evidence.operation(record->rank, fault.message), line,
                                fault.site_calls, step_phrase(fault.step, fault.stage),
                                seen ? fmt::format("rank {} sent {} bytes in {}", message.sender,
                                                   message.bytes,
                                                   evidence.place(message.sender, message.site))
                                     : "the message was longer"),
                    fault.advice + ' ' + fault.rule,
                    {evidence.path(message.sender, message.site, "sent"),
                     evidence.path(record->rank, fault.site, "received")}},
                   evidence.key(record->rank, fault.site));
    }
  }
}

std::vector<TypeMismatch> type_mismatches(const Evidence& evidence) {
  std::vector<TypeMismatch> found;
  for (const auto& [key, link] : links(evidence)) {
    if (!link.by_tag || !evidence.record(key.receiver)->strict) continue;
    if (evidence.communicator(key.sender, key.communicator)->uncounted) continue;
    std::map<int, const Channel*> sent;
    for (const Channel* channel : link.sent) sent[channel->tag] = channel;
    for (const Channel* received : link.received) {
      if (sent.contains(received->tag)) {
        compare_types(evidence, key, *sent[received->tag], *received, found);
      }
    }
  }
  return found;
}

void find_unreceived_messages(const Evidence& evidence, const Matching& matching,
                              Findings& findings) {
  for (const Record* receiver : evidence.records()) {
    if (receiver->ending != Ending::finalize) continue;
    for (const Surplus& left : matching.surplus(receiver->rank)) {
      if (cancelled_send_to(*evidence.record(left.sender), receiver->rank) ||
          report_skipped_exchange(evidence, {receiver->rank, left.communicator, left.sender},
                                  nullptr, findings))
        continue;
      findings.add(
          {Kind::unmatched_message,
           {left.sender, receiver->rank},
           fmt::format(
               "Rank {} reached MPI_Finalize without receiving {} from rank {} ({}, on {}). "
               "The last was sent in {}.",
               receiver->rank, counted(left.count, "message"), left.sender,
               left.tag == other_tags ? "several tags" : fmt::format("tag {}", left.tag),
               evidence.communicator_name(left.sender, left.communicator),
               evidence.place(left.sender, left.channel->site)),
           "Give every send one receive with the same communicator and tag. A message that nobody "
           "receives goes unnoticed while it is small, and hangs its sender when it is large.",
           {evidence.path(left.sender, left.channel->site, "sent")}},
          evidence.key(left.sender, left.channel->site));
    }
  }
}

}  // namespace selvage::diagnose
