#include <algorithm>
#include <array>

#include "recorder/record/json_fields.hpp"
#include "recorder/record/rule.hpp"

namespace selvage::diagnose {

SELVAGE_ROW(Module, path, built, function)
SELVAGE_ROW(Address, module, offset)
SELVAGE_ROW(RankList::Range, first, count, stride)
SELVAGE_ROW(Transition, from, to, count, first, last)
SELVAGE_ROW(Signature, hash, name, site, count, places)
SELVAGE_ROW(Channel, peer, tag, count, tag_sum, site, bytes, largest_site, largest_bytes,
            signatures, transitions, scattered)
SELVAGE_ROW(Collective, ordinal, site, root, reduction, bytes, signature, history, site_calls)
SELVAGE_ROW(Event, serial, thread, kind, site, communicator, peer, tag, ordinal)
SELVAGE_ROW(HeldLock, peer, exclusive, site)
SELVAGE_ROW(SiteTime, site, time, usual_time, sent, moved, completed_at, course, set_up)
SELVAGE_ROW(Stretch, from, to, after_failed_poll, count, work, least_work, course, first_call,
            last_call)
SELVAGE_ROW(MessageSample, started, completed, bytes, work_at_start, work_at_end, tag, match)
SELVAGE_ROW(Stream, site, direction, peer, count, bytes, least_bytes, most_bytes, cartesian, block,
            stride, samples, buffer)
SELVAGE_ROW(StackTime, path, samples, time, mean_call)
SELVAGE_ROW(Timings, taken, program, run, in_mpi, queued, concurrent, overflowed, sites, stretches,
            streams, stacks, sizes)
SELVAGE_ROW(Omission, wait, count, index, overwritten)

void to_json(Json& json, const RankList& list) { json = list.ranges; }
void from_json(const Json& json, RankList& list) { json.get_to(list.ranges); }

SELVAGE_OBJECT(Site, call, path, calls, last_age, open, piling, oldest_age, newest_age, omission)
SELVAGE_OBJECT(Operation, role, site, communicator, peer, tag, bytes, type, ordinal, serial, count,
               age, synchronous, cancelled, exclusive)
SELVAGE_OBJECT(Thread, id, activity, site, seconds, needs_all, awaits, system_id)
SELVAGE_OBJECT(Stack, kind, system_id, path, samples, detail, age, calls)
SELVAGE_OBJECT(Communicator, id, name, site, freed_site, members, window, uncounted, disordered,
               collectives, log, transitions, sent, received, locks)
SELVAGE_ROW(Misuse, kind, sure, site, problem, rule, advice, other_rank, other_site, other_role,
            site_calls, times, step, stage, sender, fault, place, on_stack, message)
SELVAGE_ROW(Pile, noun, site, made, open, rises, first_moment, last_moment, seconds, warned)
SELVAGE_ROW(Rejection, site, error, of_argument, truncation)
SELVAGE_ROW(Backlog, site, communicator, peer, tag, collective, started, waiting, ignored)
SELVAGE_ROW(StrayMatch, site, match, matches, communicator, sender, tag, usual_tag, usual_site,
            senders)
SELVAGE_ROW(TwinReceives, first_site, second_site, communicator, peer, tag)
SELVAGE_ROW(Reach, peer, site, place, bytes)
SELVAGE_ROW(TargetAccess, peer, site, place, start, end, writes, atomic, digest, fence, completions)
SELVAGE_ROW(WindowUse, id, site, size, unit, reaches, accesses)
SELVAGE_ROW(LargeSum, site, site_calls, communicator, ordinal, element, bits, place, ranks, summed,
            term, result)
SELVAGE_ROW(NotFinite, nan, received, reduced, site, site_calls, last_input, last_output, index,
            count, time, step, stage)
SELVAGE_OBJECT(Usage, moment, misuses, piles, rejection, backlogs, stray_matches, twins, windows,
               large_sums, no_watchpoints, not_finite, has_journal, repeats_to, cores,
               cores_allowed, busy_threads)
// One line for each part, so that they can be added to apart.
// clang-format off
SELVAGE_OBJECT(Record,
               version, job, rank, size, host, network, round, ending, ending_detail,
               strict, timeout, seconds, idle, step, stage, tag_limit, thread_level,
               usage,
               modules, sites, calls, transitions,
               profile,
               threads, stacks, may_move, unknown_call,
               open, open_complete, communicators,
               events)
// clang-format on

namespace {

// It kept the breaches of these rules in a list of their own.
void upgrade_from_2(Json& record) {
  constexpr std::array rules{&changed_send,  &cancelled_send,      &invalid_tag,
                             &short_receive, &maybe_short_receive, &tag_race};
  for (const Json& fault : record.value("faults", Json::array())) {
    const auto read = [&](const char* key, auto& field) { read_field(fault.at(key), field); };
    std::size_t kind = 0;
    Misuse when;
    read("kind", kind);
    read("other_site", when.other_site);
    read("site_calls", when.site_calls);
    read("times", when.times);
    read("step", when.step);
    read("stage", when.stage);
    if (kind >= rules.size()) continue;
    int tag_limit = 0;
    read_field(record.at("tag_limit"), tag_limit);
    record["usage"]["misuses"].push_back(
        breach_of(*rules[kind], fault.at("operation").get<Operation>(), tag_limit, when));
  }
}

// It knew one frame of a site, listed every member, and saw exclusive locks only.
void upgrade_from_1(Json& record) {
  Json modules = Json::array();
  for (Json& site : record.at("sites")) {
    const Json module = Json::array({site.at("module"), site.at("built")});
    if (module[0].get<std::string>().empty()) continue;
    const auto index = std::find(modules.begin(), modules.end(), module) - modules.begin();
    modules[index] = module;
    site["path"].push_back(Json::array({index, site.at("offset")}));
  }
  record["modules"] = modules;
  for (Json& communicator : record.at("communicators")) {
    std::vector<int> members;
    std::vector<int> locked;
    read_field(communicator.at("members"), members);
    read_field(communicator.at("locked"), locked);
    for (int& member : members) member = std::clamp(member, no_peer, most_ranks);
    communicator["members"] = RankList::of(members);
    for (const int peer : locked) {
      communicator["locks"].push_back(HeldLock{peer, true, no_site});
    }
  }
}

void upgrade(Json& record, int version) {
  if (version == 1) upgrade_from_1(record);
  if (version <= 2) upgrade_from_2(record);
}

bool ascends_within(const RankList& list, int size) {
  std::int64_t next = no_peer;
  for (const RankList::Range& range : list.ranges) {
    if (range.first < next || range.count < 1 || range.stride < 1) return false;
    next = range.first + std::int64_t{range.count - 1} * range.stride + 1;
  }
  return next <= size;
}

bool is_sound(const Record& record) {
  return record.rank >= 0 && record.rank < record.size && record.size <= most_ranks &&
         std::all_of(
             record.communicators.begin(), record.communicators.end(),
             [&](const Communicator& own) { return ascends_within(own.members, record.size); });
}

}  // namespace

const Module& Record::module(const Address& address) const {
  static const Module unknown;
  return address.module >= 0 && address.module < std::ssize(modules) ? modules[address.module]
                                                                     : unknown;
}

std::string to_text(const Record& record) {
  std::string text;
  append(text, record);
  text.back() = '\n';
  return text;
}

std::optional<Record> parse_record(std::string_view text) {
  std::optional<Record> record = parse<Record>(text, upgrade);
  if (record && !is_sound(*record)) record.reset();
  return record;
}

}  // namespace selvage::diagnose
