#include "recorder/state/capture.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "common/stopwatch.hpp"
#include "recorder/checks/hooks.hpp"
#include "recorder/process/python.hpp"
#include "recorder/state/recorder.hpp"

namespace selvage::watch {
namespace {

using diagnose::Activity;

constexpr std::size_t most_groups = 1024;
constexpr std::size_t events_shown = 32;

// Operations that differ only in their age become one entry.
class Groups {
 public:
  explicit Groups(std::vector<diagnose::Operation>& list) : list_(list) {}

  // False if there was no room.
  bool add(const Operation& operation) {
    const auto key = std::tuple(operation.site, operation.communicator, operation.role,
                                operation.peer, operation.tag, operation.cancelled);
    if (const auto found = places_.find(key); found != places_.end()) {
      diagnose::Operation& group = list_[found->second];
      ++group.count;
      group.ordinal = std::max(group.ordinal, operation.ordinal);
      return true;
    }
    if (list_.size() == most_groups) return false;
    places_[key] = list_.size();
    list_.push_back(stored(operation));
    return true;
  }

 private:
  std::vector<diagnose::Operation>& list_;
  std::map<std::tuple<Site*, Communicator*, Role, int, int, bool>, std::size_t> places_;
};

// A loop that sleeps between its polls still waits; a thread that polled once and left does not.
// For one that is held up inside a repeated poll, time stands still.
bool recent(const Thread& thread, double when) {
  const FailedPoll* repeated = thread.repeatable.in_progress.load();
  const double now = repeated != nullptr ? repeated->when : recorder->now();
  return now - when <= std::max(0.25, (now - thread.first_poll) / 2);
}

bool is_polling(const Thread& thread) {
  return thread.activity == Activity::polling ||
         (thread.activity == Activity::outside && thread.failed_polls > 1 &&
          recent(thread, thread.last_poll));
}

bool awaits(const Thread& thread, const Request& request) {
  return is_polling(thread) && request.poller == &thread &&
         request.poller_progress == thread.progress && recent(thread, request.polled);
}

diagnose::Thread stored(const Thread& thread) {
  diagnose::Thread copy{thread.id,
                        thread.activity,
                        thread.site != nullptr ? thread.site->index : diagnose::no_site,
                        recorder->now() - thread.since,
                        thread.needs_all,
                        {},
                        thread.system_id};
  if (is_polling(thread) && thread.failed_polls > 0) {
    copy.activity = Activity::polling;
    copy.site = thread.poll_site->index;
    copy.seconds = recorder->now() - thread.first_poll;
    copy.needs_all = thread.poll_needs_all;
  }
  return copy;
}

// Gives each open operation to the thread that waits for it, or else to the record's own list.
void copy_operations(diagnose::Record& record) {
  std::map<const Thread*, Groups> awaited;
  Groups open(record.open);
  const auto add = [&](Groups& groups, const Operation& operation) {
    if (!groups.add(operation) && operation.role == Role::receive) record.open_complete = false;
  };
  const auto add_request = [&](Groups& groups, const Request& request) {
    if (request.finished) {
      Operation done = request.operation;
      done.role = Role::other;
      return add(groups, done);
    }
    add(groups, request.operation);
    if (request.send) add(groups, *request.send);
  };
  record.threads.reserve(recorder->threads.size());
  for (const Thread& thread : recorder->threads) {
    Groups& groups =
        awaited.emplace(&thread, record.threads.emplace_back(stored(thread)).awaits).first->second;
    if (is_polling(thread) && thread.failed_polls > 0) {
      for (const Operation& operation : thread.polled) {
        if (recent(thread, operation.started)) add(groups, operation);
      }
    } else if (thread.activity != Activity::outside) {
      for (const Operation& operation : thread.blocking) add(groups, operation);
    }
    if (thread.activity == Activity::outside) continue;
    for (const Request* request : thread.claimed) {
      if (request == nullptr || !request->claimed) continue;
      add_request(groups, *request);
    }
  }
  for (const Site& site : recorder->sites) {
    for (const Request* request = site.oldest; request != nullptr; request = request->newer) {
      const auto poller = awaited.find(request->poller);
      const bool polled = poller != awaited.end() && awaits(*poller->first, *request);
      if (!request->claimed) add_request(polled ? poller->second : open, *request);
    }
  }
  // Requests that a thread is waiting for have not been forgotten, however many they are.
  for (const diagnose::Thread& thread : record.threads) {
    std::map<int, std::int64_t> by_site;
    for (const diagnose::Operation& operation : thread.awaits)
      by_site[operation.site] += operation.count;
    for (const auto& [site, count] : by_site) {
      if (2 * count > std::min<std::int64_t>(record.sites[site].open, most_groups))
        record.sites[site].piling = false;
    }
  }
}

diagnose::Site stored(const Site& site) {
  const auto age = [](const Request* request) {
    return request != nullptr ? recorder->now() - request->operation.started : 0;
  };
  return {site.call,
          site.path,
          site.calls,
          recorder->now() - site.last_call,
          site.open,
          site.piling,
          age(site.oldest),
          age(site.newest),
          site.open > 0 ? site.omission : diagnose::Omission{}};
}

std::vector<diagnose::Channel> stored(const Channels& channels) {
  std::vector<diagnose::Channel> list;
  list.reserve(channels.size());
  for (const auto& [key, channel] : channels) list.push_back(channel);
  std::sort(list.begin(), list.end(),
            [](auto& a, auto& b) { return std::tie(a.peer, a.tag) < std::tie(b.peer, b.tag); });
  return list;
}

// Sorts by a number that tells the entries apart, and drops repeats.
template <class Entry>
void put_in_order(std::vector<Entry>& entries, std::int64_t Entry::*key) {
  std::sort(entries.begin(), entries.end(), [&](auto& a, auto& b) { return a.*key < b.*key; });
  entries.erase(std::unique(entries.begin(), entries.end(),
                            [&](auto& a, auto& b) { return a.*key == b.*key; }),
                entries.end());
}

diagnose::Communicator stored(const Communicator& own) {
  const auto index = [](const Site* site) {
    return site != nullptr ? site->index : diagnose::no_site;
  };
  std::vector<diagnose::Collective> log = own.first_collectives;
  log.insert(log.end(), own.latest_collectives.begin(), own.latest_collectives.end());
  put_in_order(log, &diagnose::Collective::ordinal);
  std::vector<diagnose::Transition> transitions;
  for (const auto& [site, some] : own.transitions) {
    transitions.insert(transitions.end(), some.begin(), some.end());
  }
  put_in_order(transitions, &diagnose::Transition::first);
  return {own.id,
          own.name,
          index(own.site),
          index(own.freed_site),
          own.member_set,
          own.window,
          own.uncounted,
          own.disordered,
          own.collectives,
          log,
          transitions,
          stored(own.sent),
          stored(own.received),
          own.locks};
}

void copy_state(diagnose::Record& record) {
  record.job = recorder->job;
  record.rank = recorder->rank;
  record.size = recorder->size;
  record.ending = recorder->ending;
  record.strict = recorder->strict;
  record.seconds = recorder->now();
  record.step = recorder->step;
  record.stage = recorder->stage;
  record.tag_limit = recorder->tag_limit;
  record.thread_level = recorder->thread_level;
  record.modules = recorder->modules.all();
  record.unknown_call = recorder->unknown_call;
  record.usage = checks::stored_usage();
  record.calls = recorder->calls;
  for (const Site& site : recorder->sites) {
    record.sites.push_back(stored(site));
    record.transitions.insert(record.transitions.end(), site.transitions.begin(),
                              site.transitions.end());
  }
  for (const Communicator& own : recorder->communicators.all())
    record.communicators.push_back(stored(own));
  copy_operations(record);
  if (recorder->python != nullptr) add_python_origins(record);
  if (recorder->profiling()) profile::store(record);

  const auto& ring = recorder->latest_events;
  const std::int64_t shown = recorder->strict ? ring.size() : events_shown;
  record.events = recorder->kept_events;
  for (std::int64_t serial = std::max<std::int64_t>(0, recorder->events - shown);
       serial < recorder->events; ++serial) {
    record.events.push_back(ring[serial % ring.size()]);
  }
  put_in_order(record.events, &diagnose::Event::serial);
}

}  // namespace

diagnose::Record capture(bool desperate) {
  diagnose::Record record;
  bool held = false;
  for (const Stopwatch watch; !held && !(desperate && watch.seconds() > 0.3);) {
    held = recorder->lock.try_lock();
    if (!held) sched_yield();
  }
  copy_state(record);
  if (held) recorder->lock.unlock();

  char host[256] = "";
  gethostname(host, sizeof host - 1);
  record.host = host;
  std::error_code ignored;
  record.network = std::filesystem::read_symlink("/proc/self/ns/net", ignored);
  return record;
}

double longest_wait() {
  double longest = 0;
  for (const Thread& thread : recorder->threads) {
    const diagnose::Thread seen = stored(thread);
    if (seen.activity != Activity::outside) longest = std::max(longest, seen.seconds);
  }
  return longest;
}

}  // namespace selvage::watch
