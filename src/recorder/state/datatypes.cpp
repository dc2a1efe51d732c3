#include "recorder/state/datatypes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string_view>

namespace selvage::watch {
namespace {

using Run = TypeSignature::Run;
using Runs = std::vector<Run>;

constexpr std::size_t most_runs = 64;
constexpr std::size_t most_signatures = 256;
constexpr std::size_t most_signatures_per_channel = 8;

struct Envelope {
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = MPI_COMBINER_NAMED;
  bool large = false;  // it was made with large counts, so the plain calls refuse it
};

Envelope envelope_of(MPI_Datatype type) {
  using LargeCall = int(MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*);
  static auto* const large_call =
      reinterpret_cast<LargeCall*>(library_object("PMPI_Type_get_envelope_c"));
  Envelope e;
  if (large_call == nullptr) {
    REAL(Type_get_envelope)(type, &e.integers, &e.addresses, &e.types, &e.combiner);
    return e;
  }
  std::array<MPI_Count, 4> counts{};
  large_call(type, &counts[0], &counts[1], &counts[2], &counts[3], &e.combiner);
  return {static_cast<int>(counts[0]), static_cast<int>(counts[1]), static_cast<int>(counts[3]),
          e.combiner, counts[2] > 0};
}

std::int64_t size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  REAL(Type_size_x)(type, &size);
  return size;
}

std::string name_of(MPI_Datatype type) {
  char name[MPI_MAX_OBJECT_NAME] = "";
  int length = 0;
  REAL(Type_get_name)(type, name, &length);
  return name;
}

// Types of one family and size, such as MPI_REAL8 and MPI_DOUBLE, count as one. Bytes, packed data
// and the pairs of MPI_MAXLOC have no family, and are not checked.
std::uint64_t family_of(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!name.starts_with("MPI_") || has("MPI_2") ||
      (name.ends_with("_INT") && name != "MPI_INT" && !has("LONG_LONG")))
    return 0;
  if (has("COMPLEX")) return 1;
  if (has("REAL") || has("FLOAT") || has("DOUBLE")) return 2;
  if (has("LOGICAL") || has("BOOL")) return 3;
  if (has("CHAR")) return 4;
  if (has("UNSIGNED") || has("UINT")) return 5;
  return has("INT") || has("LONG") || has("SHORT") ? 6 : 0;
}

bool append(Runs& runs, const Runs& part, std::int64_t times) {
  if (part.size() == 1 && times > 1) {
    return append(runs, {{part[0].name, part[0].basic, part[0].size, part[0].count * times}}, 1);
  }
  for (; times > 0 && !part.empty(); --times) {
    for (const Run& run : part) {
      if (!runs.empty() && runs.back().basic == run.basic) {
        runs.back().count += run.count;
      } else {
        runs.push_back(run);
      }
    }
    if (runs.size() > most_runs) return false;
  }
  return true;
}

// Nothing if the type cannot be checked.
std::optional<Runs> flatten(MPI_Datatype type) {
  const std::int64_t size = size_of(type);
  const Envelope envelope = envelope_of(type);
  if (size == 0) return Runs{};
  if (envelope.large) return std::nullopt;
  if (envelope.types == 0) {
    const std::string name = name_of(type);
    const std::uint64_t family = family_of(name);
    if (family == 0) return std::nullopt;
    return Runs{{name, mix(family, size), size, 1}};
  }
  const Contents contents(type);
  Runs runs;
  for (std::size_t index = 0; index < contents.types.size(); ++index) {
    const std::int64_t times = contents.combiner == MPI_COMBINER_STRUCT
                                   ? contents.integers[index + 1]
                                   : size / size_of(contents.types[index]);
    const std::optional<Runs> part = flatten(contents.types[index]);
    if (!part || !append(runs, *part, times)) return std::nullopt;
  }
  return runs;
}

std::string derived_name(const Runs& runs) {
  if (runs.empty()) return "a derived type";
  if (runs.size() == 1) return runs[0].name + " in a derived type";
  std::string list;
  for (std::size_t index = 0; index < std::min<std::size_t>(runs.size(), 4); ++index) {
    list += fmt::format("{}{} {}", index > 0 ? ", " : "", runs[index].count, runs[index].name);
  }
  return fmt::format("a derived type ({}{})", list, runs.size() > 4 ? ", ..." : "");
}

}  // namespace

std::uint64_t message_hash(const Runs& runs, std::int64_t bytes) {
  if (bytes == 0) return 1;
  if (runs.size() < 2) return runs.empty() ? 0 : runs[0].basic;
  std::uint64_t hash = 0;
  std::uint64_t basic = runs[0].basic;
  std::int64_t count = 0;
  for (std::size_t index = 0, changes = 0; bytes > 0 && changes < most_runs; ++index) {
    const Run& run = runs[index % runs.size()];
    if (run.basic != basic) {
      hash = mix(mix(hash, basic), count);
      basic = run.basic;
      count = 0;
      ++changes;
    }
    count += std::min(run.count, bytes / run.size);
    bytes -= run.count * run.size;
  }
  return hash == 0 ? basic : mix(mix(hash, basic), bytes > 0 ? 0 : count);
}

Datatype Datatypes::look_up(MPI_Datatype handle, bool strict) {
  if (handle == MPI_DATATYPE_NULL || handle == MPI_Datatype{}) return {handle, 0, &unknown_};
  TypeSignature signature;
  signature.predefined = envelope_of(handle).combiner == MPI_COMBINER_NAMED;
  if (strict || signature.predefined) signature.runs = flatten(handle).value_or(Runs{});
  signature.name = signature.predefined ? name_of(handle) : derived_name(signature.runs);

  std::uint64_t key = std::hash<std::string>{}(signature.name);
  for (const Run& run : signature.runs) {
    key = mix(mix(key, run.basic), signature.runs.size() > 1 ? run.count : 0);
  }
  const bool room =
      signature.predefined || signatures_.size() < most_signatures || signatures_.contains(key);
  return {handle, size_of(handle),
          room ? &signatures_.try_emplace(key, std::move(signature)).first->second : &unknown_};
}

void count_signature(Channel& channel, const TypeSignature* type, std::int64_t bytes,
                     std::int64_t ordinal, int site) {
  const std::uint64_t hash = type != nullptr ? message_hash(type->runs, bytes) : 0;
  auto known = std::find_if(channel.signatures.begin(), channel.signatures.end(),
                            [&](const diagnose::Signature& other) { return other.hash == hash; });
  if (known == channel.signatures.end()) {
    if (channel.signatures.size() == most_signatures_per_channel) return;
    known = channel.signatures.insert(known, {hash,
                                              hash == 0   ? ""
                                              : hash == 1 ? "an empty message"
                                                          : type->name,
                                              site});
  }
  ++known->count;
  known->places += mix(0, ordinal);
}

Extents extents_of(MPI_Datatype type) {
  MPI_Count size = 0;
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  MPI_Count span = 0;
  REAL(Type_size_x)(type, &size);
  REAL(Type_get_extent_x)(type, &lower, &extent);
  REAL(Type_get_true_extent_x)(type, &lower, &span);
  return {size, extent, lower, span};
}

std::int64_t parts_of(MPI_Datatype type) { return envelope_of(type).types; }

Contents::Contents(MPI_Datatype type) {
  const Envelope envelope = envelope_of(type);
  if (envelope.large || envelope.types == 0) return;
  combiner = envelope.combiner;
  integers.resize(envelope.integers);
  addresses.resize(envelope.addresses);
  types.resize(envelope.types);
  REAL(Type_get_contents)
  (type, envelope.integers, envelope.addresses, envelope.types, integers.data(), addresses.data(),
   types.data());
}

Contents::~Contents() {
  for (MPI_Datatype& part : types) {
    if (parts_of(part) > 0) REAL(Type_free)(&part);
  }
}

}  // namespace selvage::watch
