#include "recorder/process/endings.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "recorder/checks/hooks.hpp"
#include "recorder/intercept/handlers.hpp"
#include "recorder/intercept/lifetime.hpp"
#include "recorder/process/exit_code.hpp"
#include "recorder/process/signals.hpp"
#include "recorder/process/tasks.hpp"

namespace selvage::watch {
namespace {

using diagnose::Ending;

void save_records(Ending ending, const char* detail) {
  if (!is_rank()) return;
  ucontext_t here;
  getcontext(&here);
  recorder->watchdog->announce_exit(exit_notice(ending, detail, &here), patience());
}

// A repeated poll is recorded only once it has returned, and this one will not.
void enter_repeated_poll() {
  Thread* thread = locals.thread;
  const FailedPoll* failed = thread != nullptr ? thread->repeatable.in_progress.load() : nullptr;
  if (failed == nullptr) return;
  const auto no_call = [] { return MPI_SUCCESS; };
  const Lock lock;
  const Origin origin{__builtin_frame_address(0), failed->caller};
  Call(failed->call, origin, 0, no_call).enter(diagnose::Activity::polling);
  for (MPI_Request handle : failed->handles) {
    Request* request = recorder->requests.find(handle, nullptr);
    if (request == nullptr || !request->active) continue;
    recorder->requests.claim(*request);
    thread->claimed.push_back(request);
  }
}

// The library does not say which request of a call has failed.
void note_truncations(int error_class) {
  if (locals.thread == nullptr) return;
  const Lock lock;
  const Thread& thread = *locals.thread;
  std::vector<std::pair<const Operation*, std::int64_t>> receives;
  receives.reserve(thread.blocking.size() + thread.claimed.size());
  for (const Operation& operation : thread.blocking)
    receives.emplace_back(&operation, operation.site->calls);
  for (const Request* request : thread.claimed) {
    if (request != nullptr) receives.emplace_back(&request->operation, request->site_call);
  }
  std::erase_if(receives, [](const auto& one) { return one.first->role != Role::receive; });
  const bool certain = error_class == MPI_ERR_TRUNCATE && receives.size() == 1;
  for (const auto& [operation, site_call] : receives) {
    checks::note_breach(certain ? diagnose::short_receive : diagnose::maybe_short_receive,
                        *operation, site_call);
  }
}

// Stands in for MPI_ERRORS_ARE_FATAL.
void on_mpi_error(MPI_Comm* comm, int* error, ...) {
  // The recorder has asked about an invalid handle. The program's own call will fail in its turn.
  if (locals.locks_held > 0) return;

  int error_class = MPI_ERR_UNKNOWN;

  REAL(Error_class)(*error, &error_class);
  print(fmt::format("selvage: fatal MPI error on rank {}: {}\n", recorder->rank,
                    error_string(*error)));
  if (active) enter_repeated_poll();
  if (active && (error_class == MPI_ERR_TRUNCATE || error_class == MPI_ERR_IN_STATUS))
    note_truncations(error_class);
  if (active) checks::note_rejection(*error);

  save_records(Ending::mpi_error,
               fmt::format("met a fatal MPI error ({})", error_string(error_class)).c_str());
  // At this level MPICH calls a handler with its own lock held, and fails an assertion in
  // MPI_Abort.
  if (recorder->thread_level == diagnose::thread_multiple)
    recorder->launcher.ask_to_abort(error_class);
  REAL(Abort)(*comm == MPI_COMM_NULL ? MPI_COMM_WORLD : *comm, error_class);
}

void on_window_error(MPI_Win* /*window*/, int* error, ...) {
  MPI_Comm world = MPI_COMM_WORLD;
  on_mpi_error(&world, error);
}

void on_early_exit() { save_records(Ending::exit, "exited without MPI_Finalize"); }

// A handler that is set before the program starts runs after its exit handlers and the destructors
// of all its libraries, any of which may call MPI_Finalize.
[[gnu::constructor]] void guard_against_exit() {
  on_exit(
      [](int code, void*) {
        on_early_exit();
        if (is_watched_process() && recorder->phase == Phase::before_init) stop_threads();
        // The C library would flush after this, when the launcher may be ending the job.
        if (is_watched_process() && std::getenv(exit_code_variable) != nullptr)
          std::fflush(nullptr);
        if (const int own = exit_code_for(code); own != code) syscall(SYS_exit_group, own);
      },
      nullptr);
}

}  // namespace

bool is_watched_process() { return recorder != nullptr && getpid() == recorder->process; }
bool is_rank() { return active && is_watched_process(); }

double patience() { return 3 * rounds::answer_seconds(recorder->size); }

ExitNotice exit_notice(Ending ending, const char* detail, const ucontext_t* place) {
  ExitNotice words;
  words.ending = ending;
  std::string_view(detail).copy(words.detail.data(), words.detail.size() - 1);
  words.task = own_task();
  if (place != nullptr) words.registers = Registers(*place);
  return words;
}

void guard_against_endings() {
  guard_signals();

  REAL(Comm_create_errhandler)(on_mpi_error, &recorder->fatal_handler);
  REAL(Win_create_errhandler)(on_window_error, &recorder->fatal_window_handler);
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Errhandler present;
    REAL(Comm_get_errhandler)(comm, &present);
    if (present == MPI_ERRORS_ARE_FATAL) REAL(Comm_set_errhandler)(comm, recorder->fatal_handler);
    REAL(Errhandler_free)(&present);
  }
}

int abort_job(Call& call, int& code) {
  {
    const Lock lock;
    call.enter();
  }
  save_records(Ending::abort, fmt::format("aborted the job with code {}", code).c_str());
  code = exit_code_for(code);
  return call.run();
}

int set_error_handler(Call& call, MPI_Errhandler& handler) {
  if (handler == MPI_ERRORS_ARE_FATAL) handler = recorder->fatal_handler;
  return call.run();
}

// The program sees the handler that it set, and gets a reference of its own to it.
int get_error_handler(Call& call, MPI_Comm comm, MPI_Errhandler* handler) {
  const int error = call.run();
  if (error != MPI_SUCCESS || *handler != recorder->fatal_handler) return error;
  REAL(Errhandler_free)(handler);
  REAL(Comm_set_errhandler)(comm, MPI_ERRORS_ARE_FATAL);
  REAL(Comm_get_errhandler)(comm, handler);
  return REAL(Comm_set_errhandler)(comm, recorder->fatal_handler);
}

// MPICH passes the errors of a window with no handler to that of MPI_COMM_WORLD.
void guard_window([[maybe_unused]] MPI_Win window) {
#ifdef OPEN_MPI
  REAL(Win_set_errhandler)(window, recorder->fatal_window_handler);
#endif
}

int set_window_error_handler(Call& call, MPI_Errhandler& handler) {
  if (handler == MPI_ERRORS_ARE_FATAL) handler = recorder->fatal_window_handler;
  return call.run();
}

int get_window_error_handler(Call& call, MPI_Win window, MPI_Errhandler* handler) {
  const int error = call.run();
  if (error != MPI_SUCCESS || *handler != recorder->fatal_window_handler) return error;
  REAL(Errhandler_free)(handler);
  REAL(Win_set_errhandler)(window, MPI_ERRORS_ARE_FATAL);
  REAL(Win_get_errhandler)(window, handler);
  return REAL(Win_set_errhandler)(window, recorder->fatal_window_handler);
}

}  // namespace selvage::watch

// How a crash handler of the program's own often ends, past all exit handlers.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] void _exit(int code) {
  selvage::watch::on_early_exit();
  code = selvage::watch::exit_code_for(code);
  for (;;) syscall(SYS_exit_group, code);
}
extern "C" [[gnu::visibility("default")]] void _Exit(int code) noexcept { _exit(code); }
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
