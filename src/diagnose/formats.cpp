#include "diagnose/formats.hpp"

#include "diagnose/diagnosis.hpp"
#include "diagnose/json_fields.hpp"

namespace selvage::diagnose {

SELVAGE_OBJECT(JobMark, version, job, size)
SELVAGE_OBJECT(Verdict, outcome, next_check, silent, kinds)

std::string to_text(const JobMark& mark) { return dump(mark); }
std::string to_text(const Verdict& verdict) { return dump(verdict); }
std::string to_text(const SourceLines& lines) { return dump(lines, 1); }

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
