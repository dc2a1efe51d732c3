#include "diagnose/evidence.hpp"

#include <algorithm>

namespace selvage::diagnose {

Evidence::Evidence(const Job& job, SourceLines& lines) : job_(job), lines_(lines) {
  for (const std::optional<Record>& record : job.records) {
    if (!record) continue;
    records_.push_back(&*record);
    if (record->ending == Ending::terminated) ++terminated_;
    for (const Communicator& entry : record->communicators) {
      if (entry.id != 0) communicators_[{record->rank, entry.id}] = &entry;
    }
  }
}

const Record* Evidence::record(int rank) const {
  return rank >= 0 && rank < size() && job_.records[rank] ? &*job_.records[rank] : nullptr;
}

const Site& Evidence::site(int rank, int site) const {
  static const Site& unknown = *new Site{"an MPI call", {}};  // still needed during exit()
  const Record* owner = record(rank);
  return owner != nullptr && site >= 0 && site < std::ssize(owner->sites) ? owner->sites[site]
                                                                          : unknown;
}

const Communicator* Evidence::communicator(int rank, std::uint64_t id) const {
  const auto found = communicators_.find({rank, id});
  return found != communicators_.end() ? found->second : nullptr;
}

// The records of a running job are up to a second apart.
double Evidence::patience(const Record& record) const {
  if (job_.stopped) return 0;
  const double seconds = size() > 100 ? 2 : 1;
  return record.timeout > 0 ? std::min(seconds, record.timeout / 2) : seconds;
}

bool Evidence::stuck(const Record& record, const Thread& thread) const {
  return thread.activity != Activity::outside && thread.seconds >= patience(record);
}

bool Evidence::idle(const Record& record) const { return record.idle >= patience(record); }

bool Evidence::dead(int rank) const {
  const Record* own = record(rank);
  if (own == nullptr) return std::binary_search(job_.lost.begin(), job_.lost.end(), rank);
  // A signal to the whole job says nothing about any one rank.
  if (own->ending == Ending::terminated) {
    return job_.lost.empty() && 2 * terminated_ <= std::ssize(records_);
  }
  return own->ending != Ending::none && own->ending != Ending::finalize;
}

std::string Evidence::line(int rank, int index) const {
  const Site& own = site(rank, index);
  return fmt::format("{} at {}", own.call,
                     own.path.empty() ? "an unknown place" : lines_.find(*record(rank), own));
}

std::string Evidence::place(int rank, int index) const {
  return fmt::format("{}, call {} there", line(rank, index), site(rank, index).calls);
}

Path Evidence::path(int rank, int index, std::string role) const {
  const Site& own = site(rank, index);
  Frame frame;
  if (!own.path.empty()) frame.function = lines_.find(*record(rank), own);
  return {{rank}, std::move(role), own.call, {frame}};
}

std::string Evidence::key(int rank, int index) const { return line(rank, index); }

std::string Evidence::communicator_name(int rank, std::uint64_t id) const {
  const Communicator* own = communicator(rank, id);
  if (own == nullptr) return "an untracked communicator";
  if (!own->name.empty()) return own->name;
  const bool file = site(rank, own->site).call == "MPI_File_open";
  const char* object = own->window ? "window" : file ? "file" : "communicator";
  return fmt::format("the {} from {}", object, line(rank, own->site));
}

std::string Evidence::operation(int rank, const Operation& operation) const {
  const std::string on = communicator_name(rank, operation.communicator);
  std::string peer =
      operation.peer == any_peer ? "any rank" : fmt::format("rank {}", operation.peer);
  const std::string tag = operation.tag == any_tag && operation.role != Role::send
                              ? "any tag"
                              : fmt::format("tag {}", operation.tag);
  const std::string size =
      fmt::format("{} of {}", counted(operation.bytes, "byte"), operation.type);
  switch (operation.role) {
    case Role::send:
      return fmt::format("a send to {} ({}, {}, on {})", peer, tag, size, on);
    case Role::receive:
      return fmt::format("a receive from {} ({}, {}, on {})", peer, tag, size, on);
    case Role::probe:
      return fmt::format("a message from {} ({}, on {})", peer, tag, on);
    case Role::collective:
      return fmt::format("collective {} on {}", operation.ordinal, on);
    case Role::epoch:
      return fmt::format("{} to call {} on {}", peer,
                         operation.tag == 0 ? "MPI_Win_post" : "MPI_Win_complete", on);
    case Role::lock:
      return fmt::format("access to {} on {}", peer, on);
    case Role::flag:
      return peer;
    default:
      return "an operation whose peers are not recorded";
  }
}

std::string Evidence::position(int rank, const Thread& thread) const {
  const Record& own = *record(rank);
  const std::string step = step_phrase(own.step, own.stage);
  if (thread.activity == Activity::outside) {
    return fmt::format("has been outside MPI for {:.0f} s{}, since {}", thread.seconds, step,
                       place(rank, thread.site));
  }
  return fmt::format("{} {}{}", thread.activity == Activity::polling ? "polls" : "waits in",
                     place(rank, thread.site), step.empty() ? "" : "," + step);
}

std::string Evidence::position(int rank) const {
  const Record* own = record(rank);
  if (own == nullptr) return "left no record";
  if (own->threads.empty()) return "is outside MPI";
  // The longest wait, or else the thread that was in MPI last.
  const auto weight = [](const Thread& thread) {
    return thread.activity == Activity::outside ? -1 - thread.seconds : thread.seconds;
  };
  return position(rank, *std::max_element(own->threads.begin(), own->threads.end(),
                                          [&](auto& a, auto& b) { return weight(a) < weight(b); }));
}

}  // namespace selvage::diagnose
