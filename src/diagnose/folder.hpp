#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "diagnose/job.hpp"

namespace selvage::diagnose {

// The folder of one job, through which its ranks' watchdogs and the commands talk.
//
// Whoever wants every rank's record claims the next round, by creating that round's file. Each
// watchdog answers with its record. The claimant gathers them and writes its verdict into the file.
// Nothing relies on file locks. A function that writes returns whether it could.
class JobFolder {
 public:
  explicit JobFolder(std::filesystem::path path) : path_(std::move(path)) {}

  // The newest job at or below `folder`, and how many older ones there are. Throws bad input.
  static JobFolder newest(const std::filesystem::path& folder, int* older = nullptr);

  const std::filesystem::path& path() const { return path_; }

  bool create(const std::string& job, int size) const;
  bool save(const Record& record) const;
  bool save(const SourceLines& lines) const;

  // One file for a job that has finished, with a record on each line.
  bool save_final(const std::string& records) const;
  void remove(bool empty_parent_too) const;

  // True for the first caller in the job to give this name, and for all if none can write.
  bool claim(const std::string& name) const;
  bool claim_round(int round) const;
  int latest_round(int known) const;
  bool decide(int round, const Verdict& verdict) const;
  std::optional<Verdict> verdict(int round) const;

  // Waits up to `seconds` for the ranks to answer the round. `own` need not have been saved.
  Job gather(int round, double seconds, std::optional<Record> own = {}) const;

  // Leads a round from outside the job. Nothing if no rank answers.
  std::optional<Job> snapshot() const;

  // Whatever the folder holds, with notes on what it lacks. Throws bad input if it has no record.
  Job load() const;

 private:
  std::filesystem::path round_file(int round) const;
  std::filesystem::path rank_file(int rank) const;

  std::filesystem::path path_;
};

// How often each watchdog looks for a new round, and how long a leader waits for the answers.
double poll_seconds(int ranks);
double answer_seconds(int ranks);

}  // namespace selvage::diagnose
