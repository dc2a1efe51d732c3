#pragma once

#include "recorder/diagnose/diagnosis.hpp"
#include "recorder/record/usage.hpp"

namespace selvage::diagnose {

// A rule of the standard, and what to do about a breach. One that is not `sure` gives a hint.
struct Rule {
  Kind kind;
  const char* text;
  const char* advice;
  bool sure = true;
};

// One whose breach is judged together with the peer's record, and so gives no early warning.
struct MessageRule : Rule {
  const char* problem = "";  // "{0}" is the tag, and "{1}" the largest that the library allows
  const char* other_role = "";
};

extern const MessageRule changed_send;
extern const MessageRule cancelled_send;
extern const MessageRule invalid_tag;
extern const MessageRule tag_race;
extern const MessageRule short_receive;
extern const MessageRule maybe_short_receive;  // one of several in a call that failed

// `when` gives the other site, the calls and the labels.
Misuse breach_of(const MessageRule& rule, const Operation& message, int tag_limit, Misuse when);

}  // namespace selvage::diagnose
