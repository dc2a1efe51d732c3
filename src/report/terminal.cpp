#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "report/outputs.hpp"
#include "report/wording.hpp"

namespace selvage::report {
namespace {

// A saved file may come from anyone, and must not steer the terminal.
void add_line(std::string& text, std::string line) {
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  text += line + "\n";
}

void add_lines(std::string& text, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) add_line(text, line);
}

void add_table(std::string& text, Table table) {
  std::vector<std::string> headings;
  for (const Column& column : table.columns) headings.push_back(column.heading);
  table.rows.insert(table.rows.begin(), headings);

  std::vector<std::string> lines(table.rows.size());
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    std::size_t width = 0;
    for (const auto& row : table.rows) width = std::max(width, row[i].size());
    // A column with no heading belongs to the one before it.
    const char* gap = headings[i].empty() ? " " : "  ";
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const std::string& cell = table.rows[row][i];
      lines[row] += table.columns[i].numeric ? fmt::format("{}{:>{}}", gap, cell, width)
                                             : fmt::format("{}{:<{}}", gap, cell, width);
    }
  }
  add_lines(text, lines);
}

}  // namespace

std::string to_terminal(const Comparison& run) {
  std::string text;
  if (!run.label.empty()) add_line(text, run.label);
  add_lines(text, describe(run));
  add_line(text, std::string(table_key));
  for (const Workload& workload : run.workloads) {
    text += "\n";
    add_lines(text, describe(workload, run.job.ranks));
    text += "\n";
    add_table(text, tabulate(workload));
    text += "\n";
    add_lines(text, conclusions(workload));
  }
  add_lines(text, omissions(run));
  return text;
}

}  // namespace selvage::report
