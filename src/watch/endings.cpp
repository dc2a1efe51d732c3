#include "watch/endings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "watch/handlers.hpp"
#include "watch/watchdog.hpp"

namespace selvage::watch {
namespace {

using diagnose::Ending;

struct Guarded {
  int signal;
  const char* detail;
  struct sigaction previous;
};

Guarded guarded[] = {{SIGSEGV, "crashed with SIGSEGV", {}}, {SIGBUS, "crashed with SIGBUS", {}},
                     {SIGFPE, "crashed with SIGFPE", {}},   {SIGILL, "crashed with SIGILL", {}},
                     {SIGABRT, "crashed with SIGABRT", {}}, {SIGTERM, "received SIGTERM", {}}};

pid_t guarded_process = 0;  // its forked children are not ranks
MPI_Errhandler fatal_handler;

double patience() { return 3 * diagnose::answer_seconds(recorder->size); }

void save_records(Ending ending, const char* detail) {
  if (!active || getpid() != guarded_process) return;
  watchdog->last_words(ending, detail, patience());
}

Guarded& guard_of(int signal) {
  return *std::find_if(std::begin(guarded), std::end(guarded),
                       [&](auto& one) { return one.signal == signal; });
}

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  Guarded& guard = guard_of(signal);
  if (active && getpid() == guarded_process)
    watchdog->last_words(Ending::crash, guard.detail, patience());
  sigaction(signal, &guard.previous, nullptr);
  // A faulting instruction runs again on return, and so reaches the earlier handler.
  if (info->si_code <= 0) raise(signal);
}

void on_terminate(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  Guarded& guard = guard_of(signal);
  const bool handled = guard.previous.sa_handler != SIG_DFL;
  const bool ours = active && getpid() == guarded_process;
  // The watchdog needs the lock, so a thread that was interrupted while holding it must go on.
  const bool defer = ours && locals.holds_lock;
  if (!handled && defer) {
    sigaction(signal, &guard.previous, nullptr);
    watchdog->raise_afterwards(signal);
  }
  if (ours)
    watchdog->last_words(Ending::terminated, guard.detail,
                         defer     ? 0
                         : handled ? 1
                                   : patience(),
                         handled);
  errno = saved_errno;
  if (handled) {
    (guard.previous.sa_flags & SA_SIGINFO) != 0 ? guard.previous.sa_sigaction(signal, info, context)
                                                : guard.previous.sa_handler(signal);
  } else if (!defer) {
    sigaction(signal, &guard.previous, nullptr);
    raise(signal);
  }
}

// The library does not say which request of a call has failed.
void note_truncations(int error_class) {
  if (locals.thread == nullptr || locals.holds_lock) return;
  const Lock lock;
  const Thread& thread = *locals.thread;
  std::vector<std::pair<const Operation*, std::int64_t>> receives;
  for (const Operation& operation : thread.blocking)
    receives.emplace_back(&operation, operation.site->calls);
  for (const Request* request : thread.claimed) {
    if (request != nullptr) receives.emplace_back(&request->operation, request->site_call);
  }
  std::erase_if(receives, [](const auto& one) { return one.first->role != Role::receive; });
  const bool certain = error_class == MPI_ERR_TRUNCATE && receives.size() == 1;
  for (const auto& [operation, site_call] : receives) {
    recorder->note(certain ? FaultKind::truncated : FaultKind::maybe_truncated, *operation,
                   site_call);
  }
}

// Stands in for MPI_ERRORS_ARE_FATAL.
void on_mpi_error(MPI_Comm* comm, int* error, ...) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  int error_class = MPI_ERR_UNKNOWN;
  REAL(Error_string)(*error, text, &length);
  REAL(Error_class)(*error, &error_class);
  print(fmt::format("selvage: fatal MPI error on rank {}: {}\n", recorder->rank, text));
  if (active && (error_class == MPI_ERR_TRUNCATE || error_class == MPI_ERR_IN_STATUS))
    note_truncations(error_class);
  REAL(Error_string)(error_class, text, &length);
  save_records(Ending::mpi_error, fmt::format("met a fatal MPI error ({})", text).c_str());
  REAL(Abort)(*comm == MPI_COMM_NULL ? MPI_COMM_WORLD : *comm, error_class);
}

// Later than the program's own exit handlers, one of which may call MPI_Finalize.
[[gnu::destructor]] void on_early_exit() {
  save_records(Ending::exit, "exited without MPI_Finalize");
}

// A stack that has overflowed has no room for the handler.
void provide_signal_stack() {
  static char room[1 << 16];
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = room, .ss_flags = 0, .ss_size = sizeof room};
  sigaltstack(&stack, nullptr);
}

}  // namespace

void guard_against_endings() {
  guarded_process = getpid();

  provide_signal_stack();
  for (Guarded& guard : guarded) {
    sigaction(guard.signal, nullptr, &guard.previous);
    if (guard.previous.sa_handler == SIG_IGN) continue;
    struct sigaction action = guard.previous;
    action.sa_sigaction = guard.signal == SIGTERM ? on_terminate : on_crash;
    action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    sigaction(guard.signal, &action, nullptr);
  }

  REAL(Comm_create_errhandler)(on_mpi_error, &fatal_handler);
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Errhandler present;
    REAL(Comm_get_errhandler)(comm, &present);
    if (present == MPI_ERRORS_ARE_FATAL) REAL(Comm_set_errhandler)(comm, fatal_handler);
    REAL(Errhandler_free)(&present);
  }
}

int abort_job(Call& call, int code) {
  {
    const Lock lock;
    call.enter();
  }
  save_records(Ending::abort, fmt::format("aborted the job with code {}", code).c_str());
  return call.run();
}

int set_error_handler(Call& call, MPI_Errhandler& handler) {
  if (handler == MPI_ERRORS_ARE_FATAL) handler = fatal_handler;
  return call.run();
}

// The program sees the handler that it set, and gets a reference of its own to it.
int get_error_handler(Call& call, MPI_Comm comm, MPI_Errhandler* handler) {
  const int error = call.run();
  if (error != MPI_SUCCESS || recorder == nullptr || *handler != fatal_handler) return error;
  REAL(Errhandler_free)(handler);
  REAL(Comm_set_errhandler)(comm, MPI_ERRORS_ARE_FATAL);
  REAL(Comm_get_errhandler)(comm, handler);
  return REAL(Comm_set_errhandler)(comm, fatal_handler);
}

}  // namespace selvage::watch
