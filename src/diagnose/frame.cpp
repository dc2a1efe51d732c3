#include "diagnose/frame.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace selvage::diagnose {
namespace {

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// What the user called: the outermost of a run of library frames that has a name.
std::string entry_point(const Frame* first, const Frame* end) {
  for (const Frame* frame = end; frame-- != first && frame->module == end[-1].module;) {
    if (!frame->function.empty()) return frame->function;
  }
  return base_name(end[-1].module);
}

}  // namespace

std::string frame_phrase(const Frame& frame) {
  if (frame.line > 0) {
    return fmt::format("{}:{}{}{}", base_name(frame.file), frame.line,
                       frame.exact ? "" : " or near",
                       frame.function.empty() ? "" : " (" + frame.function + ")");
  }
  if (frame.module.empty()) return frame.function.empty() ? "an unknown place" : frame.function;
  const std::string address = fmt::format("{}+{:#x}", base_name(frame.module), frame.offset);
  return frame.function.empty() ? address : fmt::format("{} ({})", frame.function, address);
}

std::string path_phrase(const std::string& call, const std::vector<Frame>& frames,
                        std::size_t most_frames) {
  const auto own = [](const Frame& frame) { return !frame.library; };
  const Frame* const end = frames.data() + frames.size();
  std::vector<std::string> steps;
  std::string text = call;
  for (const Frame* frame = frames.data(); frame != end;) {
    const Frame* user = std::find_if(frame, end, own);
    if (user == end && !steps.empty()) break;
    const std::string called = user != frame ? entry_point(frame, user) : "";
    if (steps.empty() && !called.empty()) text += (text.empty() ? "" : " in ") + called;
    if (user == end) return text;
    std::string step = frame_phrase(*user);
    if (!steps.empty() && !called.empty()) step = fmt::format("{} at {}", called, step);
    if (steps.empty() || steps.back() != step) steps.push_back(step);  // recursion shows once
    frame = user + 1;
  }
  if (steps.empty()) steps.emplace_back("an unknown place");
  if (most_frames == 1) steps.resize(1);
  if (steps.size() > most_frames) {
    const auto left_out = static_cast<std::ptrdiff_t>(steps.size() - most_frames + 1);
    const auto gap = steps.erase(steps.end() - 2 - left_out, steps.end() - 2);
    steps.insert(gap, fmt::format("{} more", left_out));
  }
  for (const std::string& step : steps) {
    text += (&step != steps.data() ? " < " : text.empty() ? "" : " at ") + step;
  }
  return text;
}

}  // namespace selvage::diagnose
