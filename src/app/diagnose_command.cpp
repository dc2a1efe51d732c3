#include "app/diagnose_command.hpp"

#include <memory>

#include "base/files.hpp"
#include "base/output_guard.hpp"
#include "diagnose/diagnosis.hpp"
#include "diagnose/folder.hpp"
#include "diagnose/phrases.hpp"

namespace selvage::app {

ExitCode explain(diagnose::Job& job, const std::string& summary) {
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(job);
  fmt::print("{}: {}{}\n{}", job.folder, counted(std::ssize(job.records), "rank"),
             job.stopped ? ", stopped for making no progress" : "", diagnose::report(diagnosis));
  if (!summary.empty()) write_file(summary, diagnose::summary(diagnosis));
  return diagnosis.findings.empty() && !job.stopped ? ExitCode::done : ExitCode::check_failed;
}

static ExitCode explain_stored(const RecordArguments& arguments) {
  int older = 0;
  diagnose::Job job = diagnose::JobFolder::newest(arguments.folder, &older).load();
  if (older > 0) {
    job.notes.push_back(
        fmt::format("Ignored the records left by {}; name a job's own folder to see it.",
                    counted(older, "earlier job")));
  }
  return explain(job, arguments.summary);
}

cli::Command record_command(const char* name, const char* help,
                            ExitCode (*run)(const RecordArguments&)) {
  const auto arguments = std::make_shared<RecordArguments>();
  return {name,
          help,
          fmt::format("selvage {} selvage-records", name),
          {{"dir", "The folder of the records; of several jobs in it, the newest is taken",
            &arguments->folder, true},
           {"--summary", "Write the findings to this file, as JSON", &arguments->summary}},
          [arguments, run] {
            OutputGuard()
                .reads("the records", arguments->folder)
                .writes("--summary", arguments->summary);
            require_writable_file("--summary", arguments->summary);
            return run(*arguments);
          }};
}

cli::Command diagnose_command() {
  return record_command("diagnose", "Explain what the records of a job show.", explain_stored);
}

}  // namespace selvage::app
