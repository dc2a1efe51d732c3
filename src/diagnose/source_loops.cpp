#include "diagnose/source_loops.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

namespace selvage::diagnose {
namespace {

bool starts_loop(std::string_view code) {
  const auto take_word = [&] {
    std::string word;
    for (const unsigned char letter : code) {
      if (std::isalnum(letter) == 0 && letter != '_') break;
      word += static_cast<char>(std::tolower(letter));
    }
    code.remove_prefix(std::min(code.size(), code.find_first_not_of(" \t", word.size())));
    return word;
  };
  std::string word = take_word();
  if (code.starts_with(':') && !code.starts_with("::")) {  // the name of a Fortran loop
    code.remove_prefix(std::min(code.size(), code.find_first_not_of(": \t")));
    word = take_word();
  }
  return word == "for" || word == "while" || word == "do";
}

}  // namespace

int enclosing_loop(std::string_view source, int function_line, int line) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start < source.size() && std::ssize(lines) < line;) {
    const std::size_t end = std::min(source.find('\n', start), source.size());
    lines.push_back(source.substr(start, end - start));
    start = end + 1;
  }
  if (std::ssize(lines) < line) return 0;
  std::size_t depth = std::string_view::npos;
  for (int number = line; number > std::max(function_line, 0); --number) {
    const std::string_view text = lines[number - 1];
    const std::size_t start = text.find_first_not_of(" \t\r");
    if (start == std::string_view::npos) continue;
    const std::string_view code = text.substr(start);
    const std::size_t indent = start + 7 * std::count(text.begin(), text.begin() + start, '\t');
    if (indent >= depth || code.find_first_of("!/*#") == 0) continue;
    if (starts_loop(code)) return number;
    // Labels and fixed-form comments stand at the margin, and a lone brace under its statement.
    if (indent > 0) depth = code.starts_with('{') ? indent + 1 : indent;
  }
  return 0;
}

}  // namespace selvage::diagnose
