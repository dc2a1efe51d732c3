#include "watch/watchdog.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "watch/capture.hpp"
#include "watch/recorder.hpp"

namespace selvage::watch {

using diagnose::Activity;
using diagnose::Ending;
using diagnose::Outcome;

Watchdog* watchdog = nullptr;

namespace {

constexpr long tick_nanoseconds = 50'000'000;

void nap(double seconds) {
  const timespec span{0, static_cast<long>(seconds * 1e9)};
  nanosleep(&span, nullptr);
}

// How long some thread of the rank has been in one wait, with no progress in any.
double time_waiting(const diagnose::Record& record, bool with_file_io) {
  double longest = 0;
  for (const diagnose::Thread& thread : record.threads) {
    if (thread.activity == Activity::file_io && !with_file_io) return 0;
    if (thread.activity != Activity::outside) longest = std::max(longest, thread.seconds);
  }
  return std::min(longest, record.idle);
}

void publish(const std::string& headline, const diagnose::Diagnosis& diagnosis,
             const diagnose::Job& job) {
  print(fmt::format("selvage: {}\n{}selvage: the records are in {}\n", headline,
                    diagnose::report(diagnosis), job.folder));
}

// When one rank exits, MPICH's launcher kills the rest and reports their signal, unless it is told
// the job's exit code in the PMI-1 protocol, as MPI_Abort tells it.
[[noreturn]] void exit_hung() {
  const int code = static_cast<int>(ExitCode::hung);
  const char* launcher = std::getenv("PMI_FD");
  if (launcher != nullptr && std::getenv("MPI_LOCALNRANKS") != nullptr) {
    nap(0.2);  // for the diagnosis to be passed on first
    const std::string request = fmt::format("cmd=abort exitcode={}\n", code);
    if (::send(std::atoi(launcher), request.data(), request.size(), MSG_NOSIGNAL) > 0) nap(0.9);
  }
  _exit(code);
}

}  // namespace

void print(const std::string& text) {
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t written = write(STDERR_FILENO, text.data() + done, text.size() - done);
    if (written < 0 && errno != EINTR) return;
    done += std::max<ssize_t>(written, 0);
  }
}

void write_summaries(const Options& options, const diagnose::Diagnosis& diagnosis) {
  for (const std::filesystem::path& file : options.summaries) {
    try {
      write_file(file, diagnose::summary(diagnosis));
    } catch (const Error& error) {
      print(fmt::format("selvage: {}\n", error.what()));
    }
  }
}

Watchdog::Watchdog(Options options) : options_(std::move(options)) {
  sem_init(&wake_, 0, 0);
  // The new thread inherits a full mask, so that the program's signals go to its own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this] { run(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Watchdog::stop() {
  if (stopping_.exchange(true)) return;
  sem_post(&wake_);
  thread_.join();
}

Options Watchdog::options() const {
  const std::lock_guard lock(options_mutex_);
  return options_;
}

void Watchdog::set_options(Options options) {
  const std::lock_guard lock(options_mutex_);
  options_ = std::move(options);
}

diagnose::JobFolder Watchdog::folder() const {
  return diagnose::JobFolder(options().folder / recorder->job);
}

void Watchdog::run() {
  for (Stopwatch watch; !stopping_;) {
    try {
      // A job that was suspended has not been stalled.
      tick(std::min(watch.lap(), 1.0));
    } catch (const std::exception& error) {
      print(fmt::format("selvage: the watchdog of rank {} has failed: {}\n", recorder->rank,
                        error.what()));
      frozen_ = seen_off_ = true;
      ending_ = Ending::none;
    }
    timespec until{};
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + tick_nanoseconds) / 1'000'000'000;
    until.tv_nsec = (until.tv_nsec + tick_nanoseconds) % 1'000'000'000;
    sem_clockwait(&wake_, CLOCK_MONOTONIC, &until);
  }
}

void Watchdog::tick(double seconds) {
  const double now = recorder->now() + seconds;
  recorder->clock = now;
  if (const std::int64_t progress = recorder->progress; progress != progress_) {
    progress_ = progress;
    last_progress_ = now;
    next_check_ = 0;
    reported_ = false;
  }
  if (ending_ != Ending::none) return see_off();
  if (frozen_) return;

  const Options own = options();
  if (!marked_ && recorder->rank == 0 && own.folder_chosen && (own.watched || now > 1)) {
    marked_ = true;
    folder().create(recorder->job, recorder->size);
  }
  if (verdict_due_ > 0) return read_verdict();
  if (now >= next_poll_) {
    next_poll_ = now + diagnose::poll_seconds(recorder->size);
    if (const int latest = folder().latest_round(round_); latest > round_) {
      round_ = latest;
      return answer();
    }
  }
  if (!stalled()) return;
  folder().claim_round(++round_) ? lead() : answer();
}

// Whether this rank alone gives reason to ask the others.
bool Watchdog::stalled() const {
  const Options own = options();
  const double idle = recorder->now() - last_progress_;
  const bool check_due = recorder->now() >= next_check_;
  if (own.timeout > 0 && idle >= own.timeout && check_due) return true;

  // Each report doubles the patience, so that a job with slow phases does not fill its output.
  const double patience =
      std::min(own.report_after * (1 << std::min(reports_, 16)), own.stop_after);
  const double limit = !reported_ ? patience : own.timeout == 0 && check_due ? own.stop_after : -1;
  if (limit < 0 || idle < limit) return false;
  const Lock lock;
  return longest_wait() >= limit;
}

diagnose::Record Watchdog::record() const {
  const Ending ending = ending_;
  diagnose::Record own = capture(ending != Ending::none);
  own.round = round_;
  own.timeout = options().timeout;
  own.idle = recorder->progress == progress_ ? own.seconds - last_progress_ : 0;
  if (ending != Ending::none && own.ending == Ending::none) {
    own.ending = ending;
    own.ending_detail = ending_detail_.data();
  }
  return own;
}

void Watchdog::answer() {
  folder().save(record());
  verdict_due_ = recorder->now() + 4 * diagnose::answer_seconds(recorder->size);
}

void Watchdog::read_verdict() {
  if (recorder->now() < next_poll_) return;
  next_poll_ = recorder->now() + diagnose::poll_seconds(recorder->size) / 4;
  if (const auto verdict = folder().verdict(round_)) {
    accept(*verdict);
  } else if (recorder->now() > verdict_due_) {
    accept({});
  }
}

void Watchdog::accept(const diagnose::Verdict& verdict) {
  if (verdict.outcome == Outcome::stopped) exit_hung();
  verdict_due_ = 0;
  frozen_ = verdict.outcome == Outcome::ended;
  next_check_ = recorder->now() + verdict.next_check;
  if (verdict.outcome == Outcome::reported) {
    ++reports_;
    reported_ = recorder->now() - last_progress_ >= options().report_after / 2;
  }
}

diagnose::Verdict Watchdog::judge(const diagnose::Job& job) const {
  const Options own = options();
  const double limit = own.timeout > 0 ? own.timeout : own.stop_after;
  // With no timeout, a rank that did not answer gets the benefit of the doubt.
  double shortest = own.timeout == 0 && !job.lost.empty() ? 0 : limit;
  for (const std::optional<diagnose::Record>& record : job.records) {
    if (record)
      shortest = std::min(shortest, own.timeout > 0 ? record->idle : time_waiting(*record, false));
  }
  const bool news =
      !reported_ && time_waiting(*job.records[recorder->rank], true) >= own.report_after;
  return {shortest >= limit ? Outcome::stopped
          : news            ? Outcome::reported
                            : Outcome::going_on,
          limit - shortest, job.lost};
}

void Watchdog::lead() {
  const diagnose::JobFolder files = folder();
  const diagnose::Record own = record();
  const bool saved = files.create(own.job, own.size) && files.save(own);
  diagnose::Job job = files.gather(round_, saved ? diagnose::answer_seconds(own.size) : 0, own);
  if (!saved) job.notes.push_back("The records could not be written to " + job.folder);
  const diagnose::Verdict verdict = judge(job);
  if (!saved) job.lost.clear();
  if (verdict.outcome != Outcome::going_on) {
    job.stopped = verdict.outcome == Outcome::stopped;
    const diagnose::Diagnosis diagnosis = diagnose::diagnose(job);
    files.save(job.lines);
    if (job.stopped) write_summaries(options(), diagnosis);
    publish(job.stopped
                ? fmt::format("no rank has made progress for {:.1f} s, so the job is stopped.",
                              own.idle)
                : fmt::format(
                      "rank {} has waited for {:.0f} s. The job goes on, in case it is only slow.",
                      own.rank, own.idle),
            diagnosis, job);
  }
  files.decide(round_, verdict);
  accept(verdict);
}

void Watchdog::last_words(Ending ending, const char* detail, double seconds, bool may_survive) {
  if (stopping_) return;
  if (!ending_claimed_.exchange(true)) {
    seen_off_ = false;
    ending_detail_ = {};
    std::string_view(detail).copy(ending_detail_.data(), ending_detail_.size() - 1);
    may_survive_ = may_survive;
    ending_ = ending;
    sem_post(&wake_);
  }
  for (; seconds > 0 && !seen_off_ && !stopping_; seconds -= 0.01) nap(0.01);
}

void Watchdog::see_off() {
  const Options own = options();
  const diagnose::JobFolder files = folder();
  const bool may_survive = may_survive_;
  if (const auto verdict = files.verdict(round_ = files.latest_round(round_))) {
    accept(*verdict);
    ++round_;
  } else if (round_ == 0) {
    ++round_;
  }

  if (!frozen_ && (own.folder_chosen || !own.summaries.empty())) {
    diagnose::Record last = record();
    const bool saved = files.save(last);
    if (may_survive) seen_off_ = true;
    // A launcher's signal reaches the ranks one after another.
    if (ending_ == Ending::terminated) nap(0.15);
    if (saved && files.claim_round(round_)) {
      lead_last_round(std::move(last), may_survive);
    } else {
      for (const Stopwatch watch; saved && !files.verdict(round_) &&
                                  watch.seconds() < 2 * diagnose::answer_seconds(last.size);) {
        nap(0.05);
      }
    }
    if (const auto verdict = files.verdict(round_)) accept(*verdict);
  } else {
    --round_;
  }
  ending_ = Ending::none;
  ending_claimed_ = !may_survive;
  seen_off_ = true;
  if (const int signal = signal_afterwards_.exchange(0)) kill(getpid(), signal);
}

void Watchdog::lead_last_round(diagnose::Record own, bool may_survive) {
  const diagnose::JobFolder files = folder();
  const std::string headline = fmt::format(
      "rank {} {}.", own.rank, own.ending_detail.empty() ? "is ending" : own.ending_detail);
  // SIGKILL may follow SIGTERM within a second.
  const double seconds =
      ending_ == Ending::terminated ? 0.3 + 0.02 * own.size : diagnose::answer_seconds(own.size);
  const bool on_purpose = own.ending == Ending::abort || own.ending == Ending::exit || may_survive;
  files.create(own.job, own.size);
  diagnose::Job job = files.gather(round_, seconds, std::move(own));
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(job);
  files.save(job.lines);
  write_summaries(options(), diagnosis);
  // A program that carries the recorder has said itself why it gives up.
  const bool nothing_new = diagnosis.findings.empty() ||
                           (on_purpose && !options().watched && job.lost.empty() &&
                            diagnosis.findings.front().kind == diagnose::Kind::absent_rank);
  if (!nothing_new) publish(headline, diagnosis, job);
  files.decide(round_, {may_survive ? Outcome::going_on : Outcome::ended, 0, job.lost});
}

}  // namespace selvage::watch
