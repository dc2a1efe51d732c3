#include "report/command.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <memory>
#include <sstream>

#include "base/files.hpp"
#include "base/spelling.hpp"
#include "comm/agree.hpp"
#include "output/disk.hpp"
#include "report/measure.hpp"
#include "report/outputs.hpp"
#include "report/saved.hpp"
#include "report/statistics.hpp"
#include "solver/commands.hpp"

namespace selvage::report {
namespace {

using Path = std::filesystem::path;

constexpr int most_repeats = 10000;
constexpr double most_seconds = 86400;
constexpr int largest_size = 1 << 28;

// As they were typed.
struct Arguments {
  std::vector<std::string> files;
  std::vector<std::string> settings;
  std::string summary;
  std::string output;
  std::vector<std::string> strategies;
  std::vector<std::string> orders;
  std::vector<std::string> sizes;
  Options options;
};

// What they mean.
struct Request {
  std::string case_file;  // empty for a report on saved runs alone
  std::vector<Path> saved;
  Options options;
};

std::vector<std::string> words_of(const std::string& flag, const std::vector<std::string>& lists) {
  std::vector<std::string> words;
  for (std::string list : lists) {
    std::replace(list.begin(), list.end(), ',', ' ');
    std::istringstream stream(list);
    for (std::string word; stream >> word;) words.push_back(lower_case(word));
  }
  if (words.empty() && !lists.empty()) throw bad_input("{}: the list is empty", flag);
  return words;
}

// Ascending, and each once.
std::vector<int> numbers_of(const std::string& flag, const std::vector<std::string>& words,
                            int unit, int most) {
  std::vector<int> numbers;
  for (const std::string& word : words) {
    int number = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, number).ptr != end || number < unit || number > most ||
        number % unit != 0) {
      throw bad_input("{}: '{}' is not a {} from {} to {}", flag, word,
                      unit == 1 ? "whole number" : fmt::format("multiple of {}", unit), unit, most);
    }
    numbers.push_back(number);
  }
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

Options read_options(const Arguments& arguments) {
  Options options = arguments.options;
  options.strategies = words_of("--strategies", arguments.strategies);
  options.orders = numbers_of("--orders", words_of("--orders", arguments.orders), 1, dg::max_order);
  const std::vector<std::string> sizes = words_of("--sizes", arguments.sizes);
  options.time_sizes = sizes != std::vector<std::string>{"none"};
  if (options.time_sizes)
    options.sizes = numbers_of("--sizes", sizes, sizeof(double), largest_size);
  if (!(options.seconds > 0 && options.seconds <= most_seconds)) {
    throw bad_input("--seconds: {} is not above 0 and at most {}", options.seconds, most_seconds);
  }
  if (options.repeats != 0 &&
      (options.repeats < fewest_repeats || options.repeats > most_repeats)) {
    throw bad_input("--repeats: {} is not from {} to {}; fewer could not tell a tie from a win",
                    options.repeats, fewest_repeats, most_repeats);
  }
  strategies_to_compare(options);
  return options;
}

Request read_request(const Arguments& arguments) {
  Request request{"", {}, read_options(arguments)};
  for (const std::string& file : arguments.files) {
    if (lower_case(file).ends_with(".json")) {
      request.saved.emplace_back(file);
    } else if (request.case_file.empty()) {
      request.case_file = file;
    } else {
      throw bad_input("{} and {} are two cases; give one, and saved runs that end in .json",
                      request.case_file, file);
    }
  }
  if (request.case_file.empty() && (request.options != Options{} || !arguments.settings.empty())) {
    throw bad_input("saved runs are shown as they are: with no case, only -o and --summary apply");
  }
  return request;
}

// The files to write. An empty path is not written.
struct Destination {
  Path html;
  Path csv;
  Path json;
  Path summary;
};

// Makes the folders, so that a long comparison is not lost at its end.
Destination prepare(const Arguments& arguments, const Request& request, const Path& usual_stem,
                    OutputGuard guard) {
  Path stem = arguments.output.empty() ? usual_stem : Path(arguments.output);
  if (!stem.has_filename() || std::filesystem::is_directory(stem)) stem /= usual_stem.filename();
  for (const char* extension : {".html", ".csv", ".json"}) {
    if (stem.extension() == extension) stem.replace_extension();
  }
  Destination to{stem.string() + ".html", stem.string() + ".csv",
                 request.case_file.empty() ? "" : stem.string() + ".json", arguments.summary};
  for (const Path& saved : request.saved) guard.reads("a saved run", saved);
  // The summary may be the saved run itself, since they hold the same text.
  OutputGuard(guard).writes("-o", to.json);
  guard.writes("-o", to.html).writes("-o", to.csv).writes("--summary", to.summary);
  for (const Path& file : {to.html, to.csv, to.json, to.summary}) {
    if (file.empty()) continue;
    if (!std::filesystem::exists(file))
      output::prepare_folder(std::filesystem::absolute(file).parent_path());
    require_writable_file(file == to.summary ? "--summary" : "-o", file);
  }
  return to;
}

std::vector<Comparison> read_all(const std::vector<Path>& files) {
  std::vector<Comparison> runs;
  runs.reserve(files.size());
  for (const Path& file : files) runs.push_back(read_saved(file));
  return runs;
}

void write_outputs(const Destination& to, const std::vector<Comparison>& runs,
                   const std::string& json) {
  for (const Path& file : {to.json, to.summary}) {
    if (!file.empty()) write_file(file, json);
  }
  write_file(to.csv, to_csv(runs));
  write_file(to.html, to_html(runs));
  fmt::print("\nWrote {} and {}{}\n", to.html.string(), to.csv.string(),
             to.json.empty() ? "" : "; saved the run as " + to.json.string());
}

ExitCode report_on_saved(const Arguments& arguments, const Request& request) {
  std::vector<Comparison> runs = read_all(request.saved);
  std::stable_sort(runs.begin(), runs.end(), [](const Comparison& a, const Comparison& b) {
    return std::pair(a.job.ranks, a.cells) < std::pair(b.job.ranks, b.cells);
  });
  const Destination to = prepare(arguments, request, "compare", {});
  for (const Comparison& run : runs) {
    fmt::print("{}{}", &run == &runs.front() ? "" : "\n\n", to_terminal(run));
  }
  write_outputs(to, runs, to_json(runs));
  return ExitCode::done;
}

// Collective over the job.
ExitCode measure_and_report(const Arguments& arguments, const Request& request,
                            const config::Case& setup) {
  const bool writes = comm::rank(MPI_COMM_WORLD) == 0;
  std::vector<Comparison> runs;
  Destination to;
  comm::agree(MPI_COMM_WORLD, [&] {
    if (!writes) return;
    runs = read_all(request.saved);
    to = prepare(arguments, request,
                 setup.output.dir / fmt::format("compare-{}ranks", comm::size(MPI_COMM_WORLD)),
                 config::guard_for(setup));
  });

  const Comparison& run =
      *runs.insert(runs.begin(), compare(setup, request.options, MPI_COMM_WORLD));
  comm::agree(MPI_COMM_WORLD, [&] {
    if (!writes) return;
    fmt::print("{}", to_terminal(run));
    write_outputs(to, runs, to_json(run));
    if (run.workloads.front().results.empty())
      throw bad_input("none of these strategies can run here");
  });
  return found_fault(run) ? ExitCode::check_failed : ExitCode::done;
}

ExitCode run(const Arguments& arguments) {
  Request request;
  try {
    request = read_request(arguments);
  } catch (const Error& error) {
    return cli::print({nullptr, fmt::format("selvage: {}\n", error.what()), error.code()});
  }
  if (request.case_file.empty()) return report_on_saved(arguments, request);

  int thread_level = MPI_THREAD_SINGLE;
  for (const std::string& name : strategies_to_compare(request.options)) {
    thread_level = std::max(thread_level, halo::find_strategy(name).thread_level);
  }
  solver::CaseArguments with_case{request.case_file, arguments.settings, ""};
  // Strict checks change how messages travel, and so would be timed in place of the strategies.
  with_case.settings.emplace_back("watch.strict=false");
  return solver::run_with_case(
      with_case,
      [&](const config::Case& setup) { return measure_and_report(arguments, request, setup); },
      thread_level);
}

}  // namespace

cli::Command compare_command(const std::string& program) {
  const auto arguments = std::make_shared<Arguments>();
  Options& options = arguments->options;
  return {
      "compare",
      "Check and time the exchange strategies on a case, or report on saved comparisons.",
      fmt::format("mpirun -n 4 {} compare inputs/vortex.toml --orders 2,4,8", program),
      {{"files", "The case, and any saved runs (.json) to overlay; those alone need no mpirun",
        &arguments->files, true},
       {"--set", "Replace a key of the case: section.key=value; may be repeated",
        &arguments->settings},
       {"--summary", "Write the result to this file as JSON", &arguments->summary},
       {"-o,--output",
        "Write NAME.html, NAME.csv and NAME.json; by default compare-Rranks in output.dir",
        &arguments->output},
       {"--strategies", "Their names, with commas; by default every safe one",
        &arguments->strategies},
       {"--faulty", "Add the strategies that are faulty on purpose", &options.faulty},
       {"--orders", "The orders to sweep, with commas; by default the case's", &arguments->orders},
       {"--sizes", "Message sizes in bytes to time besides the case's, with commas, or none",
        &arguments->sizes},
       {"--seconds", "Roughly how long to time each order; by default 2", &options.seconds},
       {"--repeats", "How often to time each strategy; by default 21, or fewer if time is short",
        &options.repeats},
       {"--label", "A name for this run in reports", &options.label}},
      [arguments] { return run(*arguments); }};
}

}  // namespace selvage::report
