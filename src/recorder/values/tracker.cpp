#include "recorder/values/tracker.hpp"

#include <algorithm>

#include "recorder/state/options.hpp"
#include "recorder/values/hooks.hpp"

namespace selvage::watch::values {
namespace {

using journal::Entry;
using journal::Form;
using journal::Kind;

Tracker& tracker() { return *recorder->tracker; }

// A rank with nothing to offer gives an infinity to a minimum or a maximum. This is its sign.
int neutral_infinity(const Entry& entry) {
  if (entry.kind != Kind::contribution && entry.kind != Kind::result) return 0;
  const std::string_view name = diagnose::reduction_names[entry.tag];
  return name.starts_with("MPI_MIN") ? 1 : name.starts_with("MPI_MAX") ? -1 : 0;
}

std::vector<std::int64_t> calls_at_copies(const Site& site) {
  constexpr std::size_t most_copies = 256;
  std::vector<std::int64_t> calls{site.index, site.calls};
  for (const Site& other : recorder->sites) {
    if (&other != &site && other.call == site.call && calls.size() < 2 * most_copies)
      calls.insert(calls.end(), {other.index, other.calls});
  }
  return calls;
}

// Keeps the first NaN and the first infinity that the rank sends or receives.
void look_for_not_finite(const Entry& entry, const Values& values) {
  std::vector<diagnose::NotFinite>& found = recorder->checks.found.not_finite;
  for (const bool nan : {false, true}) {
    if (std::any_of(found.begin(), found.end(), [&](auto& known) { return known.nan == nan; }))
      continue;
    const std::int64_t index = find_not_finite(values, nan, neutral_infinity(entry));
    if (index < 0) continue;
    found.push_back({nan, entry.is_input(), entry.kind == Kind::result && entry.tag != 0,
                     entry.site, calls_at_copies(recorder->sites[entry.site]), tracker().last_input,
                     tracker().last_output, index, values.count(), nanoseconds_since_1970(),
                     recorder->step, recorder->stage});
  }
}

bool has_reals(const Buffer& buffer) {
  return std::any_of(buffer.begin(), buffer.end(), [](const Piece& piece) {
    return piece.shape && is_real(piece.shape->element());
  });
}

Entry entry_for(Kind kind, const Operation& operation) {
  return {.kind = kind,
          .site = operation.site->index,
          .peer = operation.peer,
          .tag = operation.tag,
          .communicator = operation.communicator->id};
}

// False if it was cancelled.
bool read_status(const Operation& receive, const MPI_Status& status, Entry& entry,
                 std::int64_t& bytes) {
  int cancelled = 0;
  if (recorder->cancels && receive.has_request) REAL(Test_cancelled)(&status, &cancelled);
  if (cancelled != 0) return false;
  if (receive.wildcard()) {
    entry.peer = receive.communicator->world_rank(status.MPI_SOURCE);
    entry.tag = status.MPI_TAG;
    entry.flags |= journal::chosen | journal::wildcard;
  }
  MPI_Count received = MPI_UNDEFINED;
  REAL(Get_elements_x)(&status, MPI_BYTE, &received);
  if (received >= 0) bytes = received;
  return true;
}

}  // namespace

void Tracker::note(Entry entry, const Buffer& buffer, bool in_call, std::int64_t bytes) {
  const bool wanted = (file && file->is_open()) || has_reals(buffer);
  note(entry, wanted ? reader.read(buffer, in_call, bytes) : std::nullopt);
}

// What arrives is on record where it left, so its digest is enough, unless a reduction has made it.
void Tracker::note(Entry entry, const std::optional<Values>& values) {
  const bool journals = file && file->is_open();
  journal::Sketch sketch;
  std::string_view data;
  if (values) {
    const bool detailed = !entry.is_input() || (entry.kind == Kind::result && entry.tag != 0);
    entry.form = !journals || !detailed                    ? Form::digest
                 : file->takes_whole(values->bytes.size()) ? Form::whole
                                                           : Form::sketch;
    if (entry.form == Form::whole) data = values->bytes;
    if (entry.form == Form::sketch) data = journal::bytes_of(sketch);
    const auto digest = digest_of(*values, entry.form == Form::sketch ? &sketch : nullptr);
    entry.element = values->element;
    entry.count = values->count();
    entry.digest = digest.hash;
    if (!digest.finite) look_for_not_finite(entry, *values);
  }
  if (journals) file->add(entry, data);
  if (entry.is_input()) last_input = entry.completed_at;
  last_output = entry.is_input() ? diagnose::no_site : entry.site;
}

void begin(const std::string& job_folder) {
  const bool journals = std::getenv(values_variable) != nullptr;
  if (!journals && !recorder->strict) return;
  auto* const made = new Tracker(journals);
  if (journals) recorder->worker.run([&] { made->file.emplace(job_folder); });
  const Lock lock;
  recorder->checks.found.has_journal = journals;
  recorder->tracker = made;
}

// Its datatypes must go while MPI still works.
void end() {
  if (recorder->tracker == nullptr) return;
  const Lock lock;
  Tracker& own = tracker();
  if (own.file) own.file->close(Kind::end);
  own.message.clear();
  own.awaited.clear();
  own.persistent.clear();
  own.reader.forget_all();
}

// A thread that has crashed may hold the lock for ever.
void flush() {
  if (recorder->tracker == nullptr || !tracker().file) return;
  for (int tries = 0; tries < 100; ++tries, nap(50e-6)) {
    if (!recorder->lock.try_lock()) continue;
    tracker().file->flush();
    return recorder->lock.unlock();
  }
}

void described(const Operation& message, const void* buffer, std::int64_t count,
               MPI_Datatype type) {
  Tracker& own = tracker();
  if (internal_depth > 0 || message.peer == no_peer) return;
  own.described = message.serial;
  // A matched probe stands for its receive, whose values are not read.
  own.message.assign(1, own.reader.piece(buffer, message.role == Role::probe ? -1 : count, type));
}

void started(const Operation& message) {
  Tracker& own = tracker();
  if (own.described != message.serial) return;
  if (message.role == Role::send) {
    own.note(entry_for(Kind::send, message), own.message, true);
  } else {
    own.awaited[message.serial] = {std::move(own.message), entry_for(Kind::receive, message)};
  }
  own.message.clear();
}

void joined(const Operation& collective, const diagnose::Collective& entry) {
  Tracker& own = tracker();
  if (internal_depth > 0) return;
  auto known = own.about_to_join.extract(&locals);
  Exchange exchange = known ? std::move(known.mapped()) : Exchange{};
  Entry common = entry_for(Kind::contribution, collective);
  common.peer = entry.root;
  common.tag = entry.reduction;
  own.note(common, exchange.out, true);
  if (exchange.in.empty()) return;
  common.kind = Kind::result;
  if (exchange.is_common && std::ssize(*collective.communicator->peers) == recorder->size)
    common.flags = journal::job_wide;
  own.awaited[collective.serial] = {std::move(exchange.in), common};
}

void finished(const Operation& operation, const MPI_Status* status, bool seen, bool waited) {
  if (operation.role == Role::send) return;
  auto known = tracker().awaited.extract(operation.serial);
  if (!known || !seen) return;
  auto& [buffer, entry] = known.mapped();
  std::int64_t bytes = INT64_MAX;
  entry.completed_at = locals.thread->site->index;
  if (!waited || operation.chosen) entry.flags |= journal::chosen;
  if (operation.chosen) entry.flags |= journal::wildcard;
  if (operation.role == Role::receive && status != nullptr &&
      !read_status(operation, *status, entry, bytes))
    return;
  tracker().note(entry, buffer, !operation.has_request, bytes);
}

void withdrawn(const Operation& message) { tracker().awaited.erase(message.serial); }

void prepared(const Request& request, const void* buffer, std::int64_t count, MPI_Datatype type) {
  tracker().message.clear();
  if (internal_depth == 0)
    tracker().persistent[&request] = tracker().reader.piece(buffer, count, type);
}

void restarted(const Request& request) {
  Tracker& own = tracker();
  const auto known = own.persistent.find(&request);
  if (known == own.persistent.end() || internal_depth > 0) return;
  own.described = request.operation.serial;
  own.message.assign(1, known->second);
}

void removed(const Request& request) {
  if (!tracker().persistent.empty()) tracker().persistent.erase(&request);
}

void freed(MPI_Datatype type) { tracker().reader.forget(type); }

}  // namespace selvage::watch::values
