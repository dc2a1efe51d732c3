#include <algorithm>

#include "recorder/diagnose/usage/usage.hpp"

// Buffers that the program used, or lost, while their operations were open.
namespace selvage::diagnose {
namespace {

constexpr const char* avoid_copy =
    "The compiler passes a copy of an array section that is not contiguous, such as u(0, :), and "
    "of "
    "an expression. Copy the section to an array of your own that lasts until the wait, or pass "
    "its "
    "first element with a datatype from MPI_Type_vector or MPI_Type_create_subarray.";

bool is_in_fortran(const Frame& frame) {
  const std::size_t dot = frame.file.rfind('.');
  return dot != std::string::npos && (frame.file[dot + 1] == 'f' || frame.file[dot + 1] == 'F');
}

// The statement that made the call also freed the buffer, or copied it back from the stack.
bool is_temporary_copy(const Misuse& misuse, const Path& call, const Path& place) {
  const std::vector<const Frame*> frames = user_frames(place.frames);
  const bool freed = misuse.fault == BufferFault::freed;
  if (frames.empty() || !is_in_fortran(*frames.back()) ||
      !(freed || (misuse.on_stack && misuse.kind == name(Kind::early_read))))
    return false;
  const Frame& there = *frames.back();
  // The source may change the words, but not the kind.
  return std::any_of(call.frames.begin(), call.frames.end(), [&](const Frame& frame) {
    return frame.function == there.function && frame.file == there.file &&
           (there.line == (frame.table_line > 0 ? frame.table_line : frame.line) ||
            (freed && there.line == frame.line));
  });
}

Finding describe(const Evidence& evidence, const Record& record, Misuse misuse) {
  const int rank = record.rank;
  const Path call = evidence.path(rank, misuse.site, "called");
  Stack stack;
  stack.path = misuse.place;
  const Path place = evidence.path(rank, stack,
                                   misuse.fault == BufferFault::freed      ? "freed it"
                                   : misuse.kind == name(Kind::early_read) ? "used it"
                                                                           : "wrote to it");
  const bool is_copy = is_temporary_copy(misuse, call, place);
  if (is_copy) {
    misuse.kind = name(Kind::buffer_reuse);
    misuse.problem = fmt::format(
        "the buffer is a temporary copy that the compiler made {}, which was freed at the end of "
        "that statement, before {{other}} completed the call",
        at_phrase({*user_frames(place.frames).back()}));
    misuse.rule = "MPI then uses memory that is no longer the buffer.";
    misuse.advice = avoid_copy;
  } else if (misuse.on_stack && misuse.kind == name(Kind::buffer_reuse) && !misuse.place.empty() &&
             std::any_of(call.frames.begin(), call.frames.end(), is_in_fortran)) {
    misuse.advice += fmt::format(" Or the buffer may be a temporary. {}", avoid_copy);
  }
  fill_in(misuse.problem, "{place}", at_phrase(place.frames));
  Finding finding = finding_of(evidence, record, misuse);
  if (!misuse.place.empty() && !is_copy) finding.paths.insert(finding.paths.begin(), place);
  return finding;
}

}  // namespace

bool is_writer_known(const Evidence& evidence, int rank, int site) {
  return std::any_of(evidence.records().begin(), evidence.records().end(), [&](const Record* own) {
    return std::any_of(own->usage.misuses.begin(), own->usage.misuses.end(),
                       [&](const Misuse& one) {
                         return one.sure && one.fault == BufferFault::touched &&
                                one.kind == name(Kind::buffer_reuse) &&
                                evidence.id(own->rank, one.site) == evidence.id(rank, site);
                       });
  });
}

// One fault shows in several ways, from one exchange and one rank to the next. The one that says
// most comes first, and the rest join its finding.
void find_buffer_faults(const Evidence& evidence, Findings& findings) {
  std::vector<std::pair<const Record*, const Misuse*>> faults;
  for (const Record* record : evidence.records()) {
    for (const Misuse& misuse : record->usage.misuses) {
      if (misuse.fault != BufferFault::none && kind_named(misuse.kind) &&
          !follows_from_other_fault(evidence, *record, misuse, findings))
        faults.emplace_back(record, &misuse);
    }
  }
  std::stable_sort(faults.begin(), faults.end(),
                   [](const auto& a, const auto& b) { return a.second->fault > b.second->fault; });
  std::set<std::string> lost;  // what else happens to such a buffer follows from that
  for (const auto& [record, misuse] : faults) {
    const std::string key = evidence.key(record->rank, misuse->site);
    const bool is_lost = misuse->fault > BufferFault::touched;
    if (is_lost) lost.insert(key);
    if (!is_lost && lost.contains(key)) continue;
    Finding finding = describe(evidence, *record, *misuse);
    if (misuse->fault == BufferFault::changed &&
        is_writer_known(evidence, record->rank, misuse->site))
      finding.paths.clear();
    misuse->sure ? findings.add(std::move(finding), key) : findings.hint(std::move(finding), key);
  }
}

}  // namespace selvage::diagnose
