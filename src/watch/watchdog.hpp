#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <mutex>
#include <thread>

#include "diagnose/diagnosis.hpp"
#include "diagnose/folder.hpp"
#include "watch/options.hpp"

namespace selvage::watch {

// The thread that keeps time, notices a stall and saves the record. It makes no MPI call: it talks
// to the other ranks' watchdogs in rounds, through the job's folder.
class Watchdog {
 public:
  explicit Watchdog(Options options);
  void stop();

  Options options() const;
  void set_options(Options options);
  diagnose::JobFolder folder() const;

  // Has every rank's record saved, because this one is about to end. Returns when that is done, or
  // after `seconds`. Safe in a signal handler. If the process
  // `may_survive`, this returns as soon as its own record is saved.
  void last_words(diagnose::Ending ending, const char* detail, double seconds,
                  bool may_survive = false);

  // Has the watchdog end the process with this signal, once the records are saved.
  void raise_afterwards(int signal) { signal_afterwards_ = signal; }

  void request_round(diagnose::Kind kind) {
    requested_ |= std::uint64_t{1} << static_cast<int>(kind);
  }

 private:
  std::atomic<std::uint64_t> requested_ = 0;
  void run();
  void tick(double seconds);
  bool stalled() const;
  diagnose::Record record() const;
  void answer();
  void read_verdict();
  void accept(const diagnose::Verdict& verdict);
  void lead();
  diagnose::Verdict judge(const diagnose::Job& job) const;
  void see_off();
  void lead_last_round(diagnose::Record own, bool may_survive);

  mutable std::mutex options_mutex_;
  Options options_;
  std::thread thread_;
  sem_t wake_{};
  std::atomic<bool> stopping_ = false;

  std::atomic<bool> ending_claimed_ = false;
  std::atomic<diagnose::Ending> ending_ = diagnose::Ending::none;
  std::array<char, 200> ending_detail_{};
  std::atomic<bool> may_survive_ = false;
  std::atomic<bool> seen_off_ = false;
  std::atomic<int> signal_afterwards_ = 0;

  // Only the watchdog's own thread uses the rest.
  std::int64_t progress_ = 0;
  double last_progress_ = 0;
  double next_poll_ = 0;
  double next_check_ = 0;
  double verdict_due_ = 0;  // while a round that another leads is open
  int round_ = 0;
  int reports_ = 0;
  bool reported_ = false;  // the present stall
  bool marked_ = false;
  bool frozen_ = false;  // the job is ending, and the records show why
};

// Null before MPI_Init. Never destroyed.
extern Watchdog* watchdog;

// Writes the summaries that were asked for.
void write_summaries(const Options& options, const diagnose::Diagnosis& diagnosis);

// To standard error, in one piece, whatever locks the program holds.
void print(const std::string& text);

}  // namespace selvage::watch
