#include "recorder/intercept/operations.hpp"

#include <algorithm>
#include <utility>

#include "recorder/checks/hooks.hpp"
#include "recorder/checks/send_buffers.hpp"
#include "recorder/process/python.hpp"
#include "recorder/values/hooks.hpp"
#include "recorder/watchdog/alerts.hpp"

namespace selvage::watch {
namespace {

constexpr std::int64_t pile = 8192;
constexpr std::int64_t spread_pile = 2 * pile;
constexpr std::int64_t requests_between_looks = 256;
constexpr int rises_in_a_pile = 8;

bool is_message(const Operation& operation) {
  return (operation.role == Role::send || operation.role == Role::receive) &&
         operation.peer != no_peer;
}

bool is_in_call_on(const Thread& thread, const Channel& channel) {
  const auto uses = [&](const Operation& operation) { return operation.channel == &channel; };
  return thread.activity != diagnose::Activity::outside &&
         (std::any_of(thread.blocking.begin(), thread.blocking.end(), uses) ||
          std::any_of(thread.claimed.begin(), thread.claimed.end(), [&](const Request* request) {
            return request != nullptr && uses(request->operation);
          }));
}

// Threads race if their calls overlap or alternate. One may hand a channel over to another, and
// below MPI_THREAD_MULTIPLE the program has put all its calls in order.
[[gnu::cold]] void change_thread(Channel& channel, const Operation& operation) {
  const auto bit = [](int id) { return id < 64 ? std::uint64_t{1} << id : 0; };
  const auto last = std::find_if(recorder->threads.begin(), recorder->threads.end(),
                                 [&](const Thread& one) { return one.id == channel.thread; });
  const bool returns = (channel.earlier_threads & bit(locals.thread->id)) != 0;
  if (recorder->thread_level == diagnose::thread_multiple && channel.tag != diagnose::other_tags &&
      last != recorder->threads.end() && (returns || is_in_call_on(*last, channel))) {
    checks::note_breach(diagnose::tag_race, operation, operation.site->calls, channel.thread_site);
  }
  channel.earlier_threads |= bit(channel.thread);
  channel.thread = locals.thread->id;
}

void check_thread(const Operation& operation) {
  Channel& channel = *operation.channel;
  if (channel.thread != locals.thread->id) change_thread(channel, operation);
  channel.thread_site = operation.site->index;
}

void count(Channel& channel, const Operation& operation, std::int64_t bytes) {
  ++channel.count;
  channel.tag_sum += operation.tag;
  count_transition(channel.transitions, channel.site, operation.site->index, channel.count,
                   recorder->room_for_transitions);
  channel.site = operation.site->index;
  channel.bytes = bytes;
  if (bytes > channel.largest_bytes) {
    channel.largest_bytes = bytes;
    channel.largest_site = channel.site;
  }
}

void start_send(Operation& send) {
  if (send.channel == nullptr) {
    send.channel = &recorder->communicators.channel(send.communicator->sent, send.peer, send.tag);
  }
  count(*send.channel, send, send.bytes);
  send.ordinal = send.channel->tag == send.tag ? send.channel->count : 0;
  check_thread(send);
  if (send.channel->count % checks::sends_between_notes == 0) checks::sent_many(send);
  if (recorder->strict)
    count_signature(*send.channel, send.type, send.bytes, send.ordinal, send.site->index);
  recorder->note(EventKind::send_started, send);
}

void place_receive(Operation& receive) {
  if (receive.channel == nullptr) {
    receive.channel =
        &recorder->communicators.channel(receive.communicator->received, receive.peer, receive.tag);
  }
  ++receive.channel->posted;
  const bool known = receive.channel->tag == receive.tag && !receive.communicator->disordered;
  receive.ordinal = known ? receive.channel->posted : 0;
}

// The order of a channel's messages can matter only if they land in different places. A local
// variable is one place, whichever thread's it is.
void note_place(Channel& channel, std::uintptr_t buffer) {
  const std::uintptr_t variable = buffer - locals.thread->frame;
  if (channel.first_buffer == 0) {
    channel.first_buffer = buffer;
    channel.first_variable = variable;
  }
  channel.scattered |= buffer != channel.first_buffer && variable != channel.first_variable;
}

void start_receive(Operation& receive) {
  Communicator& on = *receive.communicator;
  // An open wildcard may yet take the message that this receive seems to be for.
  const bool overlaps =
      on.wildcard_tag == any_tag || receive.tag == any_tag || on.wildcard_tag == receive.tag;
  if (on.open_wildcards > 0 && overlaps) on.disordered = true;
  if (receive.wildcard()) {
    on.wildcard_tag =
        on.open_wildcards++ == 0 || on.wildcard_tag == receive.tag ? receive.tag : any_tag;
    return;
  }
  place_receive(receive);
  check_thread(receive);
  if (receive.bytes > 0 && !receive.chosen) note_place(*receive.channel, receive.buffer);
  recorder->note(EventKind::receive_started, receive);
}

void count_receive(const Operation& receive, const MPI_Status* status) {
  count(*receive.channel, receive, receive.bytes);
  if (!recorder->strict) return;
  MPI_Count bytes = MPI_UNDEFINED;
  if (status != nullptr) REAL(Get_elements_x)(status, MPI_BYTE, &bytes);
  const bool whole = bytes >= 0 && bytes <= receive.bytes;
  count_signature(*receive.channel, whole ? receive.type : nullptr, bytes, receive.ordinal,
                  receive.site->index);
}

void finish_wildcard(const Operation& receive, const MPI_Status* status) {
  --receive.communicator->open_wildcards;
  if (status == nullptr) {
    receive.communicator->uncounted = receive.communicator->disordered = true;
    return;
  }
  Operation resolved = receive;
  resolved.peer = receive.communicator->world_rank(status->MPI_SOURCE);
  resolved.tag = status->MPI_TAG;
  if (resolved.peer == no_peer) return;
  checks::matched(receive, resolved.peer, resolved.tag);
  place_receive(resolved);
  count_receive(resolved, status);
  // Nothing happened between the start and the end of a blocking receive.
  if (receive.serial == recorder->serial) recorder->note(EventKind::receive_started, resolved);
  recorder->note(EventKind::receive_chosen, resolved);
}

[[gnu::cold]] void note_pile(Site& site) {
  site.piling = true;
  raise_alert(diagnose::Kind::request_leak, site);
}

// A leak may be spread over many paths, as by an unrolled loop. The fullest then stands for all.
[[gnu::cold]] void look_for_spread_pile() {
  std::int64_t together = 0;
  Site* fullest = nullptr;
  for (Site& site : recorder->sites) {
    if (site.piling) return;
    if (site.rises < rises_in_a_pile) continue;
    together += site.open;
    if (fullest == nullptr || site.open > fullest->open) fullest = &site;
  }
  if (together >= spread_pile) note_pile(*fullest);
}

void note_growth(Site& site) {
  site.peak = site.open;
  if (site.progress_at_peak != recorder->progress && site.rises < rises_in_a_pile) ++site.rises;
  site.progress_at_peak = recorder->progress;
  if (!site.piling && site.open >= pile && site.rises == rises_in_a_pile) note_pile(site);
  if (recorder->open_requests < std::max(spread_pile, recorder->next_look_for_pile)) return;
  recorder->next_look_for_pile = recorder->open_requests + requests_between_looks;
  look_for_spread_pile();
}

void note_closed(Site& site) {
  --recorder->open_requests;
  if (--site.open > site.peak / 2) return;
  site.peak = site.open;
  site.rises = 0;
  if (std::exchange(site.piling, false)) withdraw_alert(diagnose::Kind::request_leak, site.index);
}

void note_reuse(const Request& request) {
  checks::note_breach(diagnose::changed_send, request.send ? *request.send : request.operation,
                      request.site_call, locals.thread->site->index);
}

void unlist(Request& request) {
  Site& site = *request.operation.site;
  (request.older != nullptr ? request.older->newer : site.oldest) = request.newer;
  (request.newer != nullptr ? request.newer->older : site.newest) = request.older;
  request.active = false;
}

// The site with most requests loses the details of its oldest but one.
[[gnu::cold]] void make_room() {
  Site*& fullest = recorder->fullest_site;
  const auto listed = [](const Site& site) { return site.open - site.forgotten; };
  if (fullest == nullptr || recorder->serial % 256 == 0 || listed(*fullest) < 2) {
    fullest =
        &*std::max_element(recorder->sites.begin(), recorder->sites.end(),
                           [&](const Site& a, const Site& b) { return listed(a) < listed(b); });
  }
  Request* victim = fullest->oldest != nullptr ? fullest->oldest->newer : nullptr;
  if (victim == nullptr || victim->claimed || victim->persistent) return;
  finish(*victim, nullptr, Seen::never);
  ++fullest->forgotten;
  unlist(*victim);
  remove_request(*victim);
}

}  // namespace

void start(Operation& operation) {
  if (!is_message(operation)) return;
  if (operation.site->calls != std::exchange(operation.site->counted_call, operation.site->calls)) {
    recorder->note_start(*operation.site);
  }
  operation.role == Role::send ? start_send(operation) : start_receive(operation);
  if (recorder->profiling()) profile::started(operation);
  if (recorder->tracker != nullptr) values::started(operation);
}

void withdraw(Operation& operation) {
  if (!is_message(operation)) return;
  if (recorder->profiling()) profile::withdrawn(operation);
  if (recorder->tracker != nullptr) values::withdrawn(operation);
  Communicator& on = *operation.communicator;
  if (operation.role == Role::send) {
    --operation.channel->count;
    operation.channel->tag_sum -= operation.tag;
  } else if (operation.wildcard()) {
    --on.open_wildcards;
  } else if (operation.channel->posted-- != operation.ordinal) {
    on.disordered = true;
  }
}

void finish(Operation& operation, const MPI_Status* status, Seen seen) {
  if (recorder->profiling() && seen != Seen::never) profile::finished(operation, status);
  const bool waited = seen == Seen::by_waiting;
  if (recorder->tracker != nullptr)
    values::finished(operation, status, seen != Seen::never, waited);
  if (operation.role == Role::collective && waited && operation.source != no_peer) {
    Operation awaited = operation;
    awaited.peer = operation.source;
    recorder->note(EventKind::collective_awaited, awaited);
  }
  if (!is_message(operation)) {
    if (recorder->strict && operation.role == Role::collective && seen != Seen::never)
      checks::ended(operation);
    return;
  }
  int cancelled = 0;
  // Another thread may have cancelled a receive while this one waited. Other statuses may be stale.
  const bool may_be_cancelled =
      operation.cancelled ||
      (recorder->cancels && operation.has_request && operation.role == Role::receive);
  if (may_be_cancelled && status != nullptr) REAL(Test_cancelled)(status, &cancelled);
  if (cancelled != 0) return withdraw(operation);
  if (operation.cancelled && status == nullptr) operation.communicator->uncounted = true;

  if (operation.role == Role::send) {
    if (!waited || operation.mode == Mode::local) return;
    recorder->note(operation.mode == Mode::standard ? EventKind::standard_send_awaited
                                                    : EventKind::synchronous_send_awaited,
                   operation);
  } else if (operation.wildcard()) {
    finish_wildcard(operation, status);
  } else {
    count_receive(operation, status);
    if (seen == Seen::never) return;
    recorder->note(
        waited && !operation.chosen ? EventKind::receive_awaited : EventKind::receive_chosen,
        operation);
  }
}

void finish(Request& request, const MPI_Status* status, Seen seen) {
  if (std::exchange(request.finished, true)) return;
  checks::finished(request, seen != Seen::never);
  if (request.send) finish(*request.send, nullptr, seen);
  // MPICH 4.0 leaves the status of MPI_Isendrecv unset.
  finish(request.operation, request.send ? nullptr : status, seen);
}

Request& add_request(const Call& call, const MPI_Request* handle, const Operation& operation) {
  if (recorder->requests.full()) make_room();
  const void* variable = call.new_variable(handle);
  if (const Request* old = recorder->requests.last_in(variable); old != nullptr && old->active) {
    ++old->operation.site->omission.overwritten;
  }
  Request& request = recorder->requests.add(*handle, variable);
  request.operation = operation;
  request.operation.has_request = true;
  if (recorder->python != nullptr) [[unlikely]]
    note_python_origin(reinterpret_cast<std::uintptr_t>(&request), *operation.site);
  if (operation.communicator != nullptr) ++operation.communicator->users;
  checks::added(request);
  return request;
}

void open_request(Request& request) {
  Site& site = *request.operation.site;
  request.active = true;
  request.finished = false;
  request.site_call = site.calls;
  request.newer = nullptr;
  request.older = site.newest;
  (site.newest != nullptr ? site.newest->newer : site.oldest) = &request;
  site.newest = &request;
  ++recorder->open_requests;
  if (!std::exchange(site.unwaited, true)) recorder->unwaited_sites.push_back(&site);
  if (++site.open > site.peak) note_growth(site);
  checks::opened(request);
}

void close_request(Request& request) {
  unlist(request);
  note_closed(*request.operation.site);
  if (!request.persistent) {
    remove_request(request);
  } else if (request.claimed) {
    recorder->requests.release(request);
  }
}

void remove_request(Request& request) {
  if (request.buffer) drop_buffer(request.buffer);
  checks::removed(request);
  if (recorder->tracker != nullptr) values::removed(request);
  if (recorder->python != nullptr) [[unlikely]]
    forget_python_origin(reinterpret_cast<std::uintptr_t>(&request));
  request.send.reset();
  if (request.operation.communicator != nullptr) --request.operation.communicator->users;
  recorder->requests.remove(request);
}

// Which site it came from is no longer known. Requests are mostly completed in the order in which
// they were started, so it is one whose oldest request, which is never forgotten, has gone.
[[gnu::cold]] bool close_forgotten_request() {
  const auto likelihood = [](const Site& site) {
    const bool oldest_gone =
        site.oldest == nullptr || site.oldest->claimed || site.open < site.peak;
    return std::tuple(site.forgotten > 0, oldest_gone, site.forgotten);
  };
  Site& site = *std::max_element(
      recorder->sites.begin(), recorder->sites.end(),
      [&](const Site& a, const Site& b) { return likelihood(a) < likelihood(b); });
  if (site.forgotten == 0) return false;
  --site.forgotten;
  note_closed(site);
  return true;
}

void arm(Request& request) {
  if (!request.buffer) return;
  request.buffer->armed = mapping_of(*request.buffer) == Mapping::whole;
  request.buffer->checksum = request.buffer->armed ? checksum(*request.buffer) : 0;
  request.buffer->armed = request.buffer->checksum != 0;
}

void verify_mapping(Request& request) {
  if (!request.buffer || !request.buffer->armed || request.ambiguous) return;
  const Mapping mapping = mapping_of(*request.buffer);
  request.buffer->armed = mapping == Mapping::whole;
  if (mapping == Mapping::gone) note_reuse(request);
}

void verify(Request& request) {
  verify_mapping(request);
  if (!request.buffer || request.ambiguous || !std::exchange(request.buffer->armed, false)) return;
  if (checksum(*request.buffer) != request.buffer->checksum) note_reuse(request);
}

[[gnu::cold]] void check_truncation(int error, const Operation& operation, std::int64_t site_call) {
  int kind = MPI_SUCCESS;
  REAL(Error_class)(error, &kind);
  if (kind == MPI_ERR_TRUNCATE && operation.role == Role::receive) {
    checks::note_breach(diagnose::short_receive, operation, site_call);
  }
}

void note_failed_poll(Thread& thread, bool needs_all) {
  if (thread.failed_polls++ == 0) {
    thread.first_poll = recorder->now();
    thread.poll_site = thread.site;
    thread.poll_needs_all = true;
    thread.polled.clear();
  }
  thread.poll_needs_all = thread.poll_needs_all && needs_all && thread.poll_site == thread.site;
  thread.poll_site = thread.site;
  thread.last_poll = recorder->now();
  for (const Operation& operation : thread.blocking) {
    const auto same =
        std::find_if(thread.polled.begin(), thread.polled.end(), [&](const Operation& old) {
          return old.communicator == operation.communicator && old.peer == operation.peer &&
                 old.tag == operation.tag;
        });
    if (same != thread.polled.end()) {
      same->started = operation.started;
    } else if (thread.polled.size() < 64) {
      thread.polled.push_back(operation);
    }
  }
}

}  // namespace selvage::watch
