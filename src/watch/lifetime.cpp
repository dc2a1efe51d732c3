#include "watch/lifetime.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <ctime>

#include "base/stopwatch.hpp"
#include "watch/capture.hpp"
#include "watch/endings.hpp"
#include "watch/handlers.hpp"
#include "watch/watchdog.hpp"

// The recorder communicates twice, on a communicator of its own: in MPI_Init to name the job, and
// in MPI_Finalize to bring the records to rank 0, which finds the faults that did not hang.
namespace selvage::watch {
namespace {

MPI_Comm own_comm;
Call* finalising = nullptr;
std::optional<std::string> findings_of_job;

Options options_from_environment() {
  Options options;
  const auto read_seconds = [](const char* name, double& seconds) {
    const char* text = std::getenv(name);
    if (text != nullptr && std::strtod(text, nullptr) > 0) seconds = std::strtod(text, nullptr);
  };
  read_seconds(timeout_variable, options.timeout);
  read_seconds("SELVAGE_WATCH_REPORT_AFTER", options.report_after);
  read_seconds("SELVAGE_WATCH_STOP_AFTER", options.stop_after);
  const char* folder = std::getenv(folder_variable);
  options.watched = options.folder_chosen = folder != nullptr && *folder != '\0';
  std::error_code ignored;
  options.folder = std::filesystem::absolute(options.watched ? folder : default_folder, ignored);
  if (const char* summary = std::getenv(summary_variable)) options.summaries.emplace_back(summary);
  return options;
}

// Collective. Rank 0's text.
std::string broadcast(std::string text) {
  int size = static_cast<int>(text.size());
  REAL(Bcast)(&size, 1, MPI_INT, 0, own_comm);
  text.resize(size);
  REAL(Bcast)(text.data(), size, MPI_CHAR, 0, own_comm);
  return text;
}

// The names of jobs sort by their start.
std::string job_name() {
  timespec now{};
  std::tm calendar{};
  char date[32] = "";
  clock_gettime(CLOCK_REALTIME, &now);
  std::strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&now.tv_sec, &calendar));
  const char* batch_job = std::getenv("SLURM_JOB_ID");
  return fmt::format("job-{}-{:06}{}", date, now.tv_nsec / 1000,
                     batch_job != nullptr ? fmt::format("-slurm{}", std::atol(batch_job)) : "");
}

// Some libraries' waits spin, which would slow the ranks that are still at work.
void wait_gently(MPI_Request& request) {
  int done = 0;
  for (const Stopwatch watch; REAL(Test)(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    std::this_thread::sleep_for(std::chrono::microseconds(watch.seconds() < 0.1 ? 20 : 500));
  }
}

// Collective. Returns once every rank has called it.
bool recorded_everywhere() {
  int all = active ? 1 : 0;
  MPI_Request request;
  REAL(Iallreduce)(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, own_comm, &request);
  wait_gently(request);
  return all != 0;
}

std::string receive_text(int rank) {
  MPI_Status status;
  int size = 0;
  REAL(Probe)(rank, 0, own_comm, &status);
  REAL(Get_count)(&status, MPI_CHAR, &size);
  std::string text(size, '\0');
  REAL(Recv)(text.data(), size, MPI_CHAR, rank, 0, own_comm, MPI_STATUS_IGNORE);
  return text;
}

std::string diagnose_job(std::string texts) {
  diagnose::Job job;
  job.name = recorder->job;
  job.records.push_back(diagnose::parse_record(texts));
  for (int rank = 1; rank < recorder->size; ++rank) {
    const std::string text = receive_text(rank);
    job.records.push_back(diagnose::parse_record(text));
    texts += text;
  }
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(job);
  const Options options = watchdog->options();
  const diagnose::JobFolder folder = watchdog->folder();
  const bool faulty = !diagnosis.findings.empty();
  folder.remove(!options.watched);
  // Beside an earlier job's records, even a sound run leaves its own, to be taken as the newest.
  std::error_code ignored;
  const bool keep =
      options.watched || (options.folder_chosen && (faulty || exists(options.folder, ignored)));
  const bool saved = keep && folder.save_final(texts) && (!faulty || folder.save(job.lines));
  write_summaries(options, diagnosis);
  if (faulty) {
    print(fmt::format(
        "selvage: warning: the program reached its end, but its use of MPI is faulty.\n{}{}",
        diagnose::report(diagnosis),
        saved ? fmt::format("selvage: the records are in {}\n", folder.path().string()) : ""));
  }
  return list(diagnosis.findings);
}

// Collective.
void conclude() {
  if (finalising != nullptr) {
    const Lock lock;
    finalising->enter();
    recorder->ending = diagnose::Ending::finalize;
  }
  ++locals.depth;
  const bool recorded = recorded_everywhere();
  active = false;
  watchdog->stop();
  std::string findings;
  if (recorded) {
    const std::string text = diagnose::to_text(capture());
    MPI_Request request = MPI_REQUEST_NULL;
    if (recorder->rank == 0) {
      findings = diagnose_job(text);
    } else {
      REAL(Isend)(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, 0, own_comm, &request);
    }
    wait_gently(request);
    REAL(Ibarrier)(own_comm, &request);
    wait_gently(request);
    findings = broadcast(findings);
  }
  findings_of_job = findings;
  REAL(Comm_free)(&own_comm);
  --locals.depth;
}

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the oldest last. So this runs after
// the program's libraries have cleaned up there, and while MPI still works.
void conclude_in_finalize() {
  int key = 0;
  const auto on_delete = [](MPI_Comm, int, void*, void*) {
    conclude();
    return MPI_SUCCESS;
  };
  const auto never_copy = [](MPI_Comm, int, void*, void*, void*, int* flag) {
    *flag = 0;
    return MPI_SUCCESS;
  };
  REAL(Comm_create_keyval)(never_copy, on_delete, &key, nullptr);
  REAL(Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
  REAL(Comm_free_keyval)(&key);
}

// Collective.
void begin() {
  recorder = new Recorder;
  REAL(Comm_rank)(MPI_COMM_WORLD, &recorder->rank);
  REAL(Comm_size)(MPI_COMM_WORLD, &recorder->size);
  REAL(Comm_dup)(MPI_COMM_WORLD, &own_comm);
  recorder->job = broadcast(job_name());
  int* tag_limit = nullptr;
  int found = 0;
  REAL(Comm_get_attr)(MPI_COMM_WORLD, MPI_TAG_UB, &tag_limit, &found);
  recorder->tag_limit = found != 0 ? *tag_limit : 32767;
  recorder->strict = std::getenv(strict_variable) != nullptr;
  recorder->communicators.add_predefined(recorder->rank);
  conclude_in_finalize();
  watchdog = new Watchdog(options_from_environment());
  guard_against_endings();
}

}  // namespace

int initialise(Call& call) {
  require_matching_library();
  const int error = call.run();
  if (error != MPI_SUCCESS || recorder != nullptr) return error;
  ++locals.depth;
  begin();
  --locals.depth;
  active = true;
  const Lock lock;
  call.enter();
  recorder->note_progress(Call::leave());
  return error;
}

int finalise(Call& call) {
  finalising = &call;
  const int error = call.run_openly();
  finalising = nullptr;
  return error;
}

std::string list(const std::vector<diagnose::Finding>& findings) {
  std::string text;
  for (const diagnose::Finding& finding : findings) {
    text += fmt::format("{}: {}\n", diagnose::name(finding.kind), finding.message);
  }
  return text;
}

const std::optional<std::string>& final_findings() { return findings_of_job; }

}  // namespace selvage::watch
