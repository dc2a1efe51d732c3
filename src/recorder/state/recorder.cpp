#include "recorder/state/recorder.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace selvage::watch {

std::atomic<bool> active = false;
Recorder* recorder = nullptr;

namespace {

constexpr std::size_t most_whole_paths = 3072;
constexpr std::size_t most_sites = 4096;
constexpr std::size_t most_kept_events = 6144;
constexpr std::int64_t events_kept_per_site = 128;

void forget_thread(void* thread) {
  const Lock lock;
  recorder->threads.remove_if([&](const Thread& one) { return &one == thread; });
  locals.thread = nullptr;
}

}  // namespace

Recorder::Recorder() { pthread_key_create(&at_thread_exit_, forget_thread); }

Site& Recorder::site_for(const char* call, const std::vector<std::uintptr_t>& path) {
  std::vector<std::uintptr_t> callers = path;
  callers.erase(callers.begin(), callers.begin() + frames_of_tools(call, path));
  std::erase_if(callers, is_in_recorder);  // a callback's path leads through another call
  return recorder->find_or_add(call, recorder->modules.locate(callers));
}

Site& Recorder::find_or_add(const char* call, diagnose::CallPath path) {
  auto hash = reinterpret_cast<std::uintptr_t>(call);
  for (const diagnose::Address& address : path) hash = mix(hash, address.offset);
  for (auto [known, end] = sites_by_hash_.equal_range(hash); known != end; ++known) {
    if (known->second->call == call && known->second->path == path) return *known->second;
  }
  if (sites.size() >= most_whole_paths && path.size() > 1) return find_or_add(call, {path[0]});
  if (sites.size() >= most_sites && !path.empty()) return find_or_add(call, {});
  Site& added = sites.emplace_back();
  added.call = call;
  added.call_hash = std::hash<std::string_view>{}(call);
  added.path = std::move(path);
  added.index = static_cast<int>(sites.size()) - 1;
  sites_by_hash_.emplace(hash, &added);
  keep_until = std::max(keep_until, events + events_kept_per_site);
  return added;
}

Thread& Recorder::add_thread() {
  locals.thread = &threads.emplace_back();
  locals.thread->id = ++threads_seen_;
  locals.thread->system_id = static_cast<int>(syscall(SYS_gettid));
  pthread_setspecific(at_thread_exit_, locals.thread);
  return *locals.thread;
}

void Recorder::note(EventKind kind, const Operation& operation) {
  diagnose::Event& event = latest_events[static_cast<std::size_t>(events) % latest_events.size()];
  event = {events,
           locals.thread->id,
           kind,
           operation.site->index,
           operation.communicator->id,
           operation.peer,
           operation.tag,
           operation.ordinal};
  if (strict && events < keep_until && kept_events.size() < most_kept_events)
    kept_events.push_back(event);
  ++events;
}

diagnose::Operation stored(const Operation& operation) {
  return {.role = operation.role,
          .site = operation.site->index,
          .communicator = operation.communicator != nullptr ? operation.communicator->id : 0,
          .peer = operation.peer,
          .tag = operation.tag,
          .bytes = operation.bytes,
          .type = operation.type != nullptr ? operation.type->name : "",
          .ordinal = operation.ordinal,
          .serial = operation.serial,
          .age = recorder->now() - operation.started,
          .synchronous = operation.mode == Mode::synchronous,
          .cancelled = operation.cancelled,
          .exclusive = operation.exclusive};
}

}  // namespace selvage::watch
