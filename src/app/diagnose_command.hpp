#pragma once

#include "app/commands.hpp"
#include "diagnose/job.hpp"

// What `snapshot` shares with `diagnose`: they differ only in where the records come from.
namespace selvage::app {

struct RecordArguments {
  std::string folder;
  std::string summary;
};

cli::Command record_command(const char* name, const char* help,
                            ExitCode (*run)(const RecordArguments&));

// Prints the diagnosis, and writes the summary if a file is named.
ExitCode explain(diagnose::Job& job, const std::string& summary);

}  // namespace selvage::app
