#include "recorder/record/rule.hpp"

#include <fmt/core.h>

namespace selvage::diagnose {

Misuse breach_of(const MessageRule& rule, const Operation& message, int tag_limit, Misuse when) {
  when.kind = name(rule.kind);
  when.sure = rule.sure;
  when.site = message.site;
  when.problem = fmt::vformat(rule.problem, fmt::make_format_args(message.tag, tag_limit));
  when.rule = rule.text;
  when.advice = rule.advice;
  when.other_role = rule.other_role;
  when.message = message;
  return when;
}

}  // namespace selvage::diagnose
