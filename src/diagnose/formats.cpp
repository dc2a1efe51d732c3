#include "diagnose/formats.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "diagnose/diagnosis.hpp"

// Everything that this library reads or writes as JSON, in the one file that compiles the parser.
namespace selvage::diagnose {

using Json = nlohmann::json;

#define SELVAGE_OBJECT NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

// Things that come by the thousand are stored as rows, without the names of their fields.
#define SELVAGE_PUT_CELL(field) row.push_back(value.field);
#define SELVAGE_GET_CELL(field) row.at(column++).get_to(value.field);
#define SELVAGE_ROW(Type, ...)                                               \
  void to_json(Json& row, const Type& value) {                               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SELVAGE_PUT_CELL, __VA_ARGS__)) \
  }                                                                          \
  void from_json(const Json& row, Type /* NOLINT: a type */& value) {        \
    std::size_t column = 0;                                                  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SELVAGE_GET_CELL, __VA_ARGS__)) \
  }

SELVAGE_ROW(Signature, hash, name, site, count, places)
SELVAGE_ROW(Channel, peer, tag, count, tag_sum, site, bytes, largest_site, largest_bytes,
            signatures)
SELVAGE_ROW(Collective, ordinal, site, root, reduction, bytes, signature, history, site_calls)
SELVAGE_ROW(Event, serial, thread, kind, site, communicator, peer, tag, ordinal)
SELVAGE_OBJECT(Site, call, module, built, offset, calls, open, piling, oldest_age, newest_age)
SELVAGE_OBJECT(Operation, role, site, communicator, peer, tag, bytes, type, ordinal, serial, count,
               age, synchronous, cancelled)
SELVAGE_OBJECT(Thread, id, activity, site, seconds, needs_all, awaits)
SELVAGE_OBJECT(Communicator, id, name, site, freed_site, members, window, uncounted, disordered,
               collectives, log, sent, received, locked)
SELVAGE_OBJECT(Fault, kind, operation, other_site, site_calls, times, step, stage)
SELVAGE_OBJECT(Record, version, job, rank, size, host, network, round, ending, ending_detail,
               strict, timeout, seconds, idle, step, stage, tag_limit, open_complete, sites,
               threads, open, communicators, faults, events)
SELVAGE_OBJECT(JobMark, version, job, size)
SELVAGE_OBJECT(Verdict, outcome, next_check, silent)

namespace {

constexpr int most_ranks = 1 << 20;

// A path need not be UTF-8.
std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class T>
std::optional<T> parse(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (const int version = json.value("version", 0); version > record_version) {
      throw bad_input("the records have format version {}, and this Selvage reads up to {}",
                      version, record_version);
    }
    return json.get<T>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string to_text(const Record& record) { return dump(record); }
std::string to_text(const JobMark& mark) { return dump(mark); }
std::string to_text(const Verdict& verdict) { return dump(verdict); }
std::string to_text(const SourceLines& lines) { return dump(lines, 1); }

std::optional<Record> parse_record(std::string_view text) {
  std::optional<Record> record = parse<Record>(text);
  if (!record || record->rank < 0 || record->rank >= record->size || record->size > most_ranks) {
    return std::nullopt;
  }
  return record;
}

std::optional<JobMark> parse_mark(std::string_view text) {
  std::optional<JobMark> mark = parse<JobMark>(text);
  return mark && mark->size > 0 && mark->size <= most_ranks ? mark : std::nullopt;
}

std::optional<Verdict> parse_verdict(std::string_view text) { return parse<Verdict>(text); }
std::optional<SourceLines> parse_lines(std::string_view text) { return parse<SourceLines>(text); }

std::string summary(const Diagnosis& diagnosis) {
  Json findings = Json::array();
  for (const Finding& finding : diagnosis.findings) {
    findings.push_back({{"kind", name(finding.kind)},
                        {"ranks", finding.ranks},
                        {"message", finding.message},
                        {"advice", finding.advice}});
  }
  return dump({{"job", diagnosis.job},
               {"findings", findings},
               {"states", diagnosis.states},
               {"notes", diagnosis.notes}},
              2);
}

}  // namespace selvage::diagnose
