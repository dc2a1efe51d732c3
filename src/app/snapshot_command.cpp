#include "app/diagnose_command.hpp"
#include "diagnose/folder.hpp"

namespace selvage::app {
namespace {

ExitCode explain_running(const RecordArguments& arguments) {
  const diagnose::JobFolder folder = diagnose::JobFolder::newest(arguments.folder);
  std::optional<diagnose::Job> job = folder.snapshot();
  if (!job) {
    throw bad_input("{}: the job does not answer; if it has ended, use `selvage diagnose`",
                    folder.path().string());
  }
  const ExitCode code = explain(*job, arguments.summary);
  folder.save(job->lines);
  return code;
}

}  // namespace

cli::Command snapshot_command() {
  return record_command("snapshot", "Save and explain the records of a running job, which goes on.",
                        explain_running);
}

}  // namespace selvage::app
