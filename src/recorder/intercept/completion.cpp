#include <fmt/core.h>

#include "recorder/checks/hooks.hpp"
#include "recorder/intercept/handlers.hpp"
#include "recorder/intercept/polls.hpp"

namespace selvage::watch {
namespace {

using diagnose::Activity;

MPI_Status* room_for_statuses(Thread& thread, int count) {
  if (std::ssize(thread.statuses) <= count) thread.statuses.resize(count + 1);
  return thread.statuses.data();
}

void note_polled(Request& request, const Thread& thread) {
  request.poller = &thread;
  request.poller_progress = thread.progress;
  request.polled = recorder->now();
}

// One wait or test. It claims its requests before the call: afterwards their handles are null, or
// already another thread's.
class Completion {
 public:
  Completion(Call& call, int argument, int count, MPI_Request* requests, bool waits, bool needs_all)
      : call_(call),
        argument_(argument),
        count_(requests != nullptr && count > 0 ? count : 0),
        requests_(requests),
        waits_(waits),
        needs_all_(needs_all || count == 1) {}

  // `collect` calls `done` for each request that the call completed.
  template <class Collect>
  int run(MPI_Status*& statuses, int status_count, Collect&& collect) {
    return around(
        call_,
        [&](Thread& thread) {
          claim(thread);
          if (is_ignored(statuses)) statuses = room_for_statuses(thread, status_count);
        },
        [&](Thread& thread, int error) {
          collect(error);
          conclude(thread);
        },
        waits_ ? Activity::inside : Activity::polling);
  }

  void done(int index, const MPI_Status& status, int error) {
    if (index < 0 || index >= count_) return;
    Thread& thread = *locals.thread;
    Request* request = thread.claimed[index];
    if (request == nullptr) {
      if (thread.handles[index] == null_) return;
      progress_ = true;
      if (requests_[index] == null_ && !close_forgotten_request() && recorder->unknown_call.empty())
        recorder->unknown_call = fmt::format("whatever started a request for {}", call_.name());
      return;
    }
    thread.claimed[index] = nullptr;
    progress_ = true;
    if (error != MPI_SUCCESS) check_truncation(error, request->operation, request->site_call);
    if (request->buffer) verify(*request);
    const bool certain = waits_ && needs_all_ && !request->ambiguous;
    finish(*request, &status, certain ? Seen::by_waiting : Seen::by_choice);
    close_request(*request);
  }

  // In a call that completes several, each has an error of its own only if one has failed.
  void done_among_several(int index, const MPI_Status& status, int error) {
    const int own = error == MPI_SUCCESS ? MPI_SUCCESS : status.MPI_ERROR;
    if (own != MPI_ERR_PENDING) done(index, status, own);
  }

 private:
  void claim(Thread& thread) {
    thread.needs_all = needs_all_;
    const MPI_Request* given = call_.earlier_handles != nullptr ? call_.earlier_handles : requests_;
    thread.handles.assign(given, given + count_);
    for (int index = 0; index < count_; ++index) {
      MPI_Request& handle = thread.handles[index];
      Request* request = handle == null_ ? nullptr
                                         : recorder->requests.find(
                                               handle, call_.variable(argument_, requests_, index));
      if (request != nullptr && !request->active) {
        request = nullptr;
        handle = null_;
      }
      if (request != nullptr) recorder->requests.claim(*request);
      // The library may be about to crash on it.
      if (request != nullptr && request->buffer && waits_) verify_mapping(*request);
      thread.claimed.push_back(request);
    }
    if (!waits_ || !needs_all_) return;
    note_omissions();
    if (recorder->strict) checks::awaits_claimed();
  }

  // Evidence for the day that a site's requests turn out to leak.
  void note_omissions() const {
    constexpr std::ptrdiff_t near = 64;
    const auto place = [&](int index) {
      return reinterpret_cast<std::intptr_t>(call_.variable(argument_, requests_, index));
    };
    // An array that ends in an unused place was long enough.
    const bool is_full = count_ < 1 || locals.thread->claimed.back() != nullptr;
    for (Site* site : recorder->unwaited_sites) {
      site->unwaited = false;
      const Request* left = site->newest;
      if (left == nullptr || left->claimed || requests_ == nullptr) continue;
      const std::ptrdiff_t index =
          (reinterpret_cast<std::intptr_t>(left->variable) - place(0)) / (place(1) - place(0));
      // Every place between the array's end and the request must hold an open request too.
      bool adjoins = argument_ > 0 && is_full && index >= count_ && index < count_ + near;
      for (int between = count_; adjoins && between < index; ++between) {
        adjoins =
            recorder->requests.last_in(call_.variable(argument_, requests_, between)) != nullptr;
      }
      site->omission = {call_.site()->index, count_, adjoins ? static_cast<int>(index) : -1,
                        site->omission.overwritten};
    }
    recorder->unwaited_sites.clear();
  }

  void conclude(Thread& thread) const {
    bool pending = false;
    for (int index = 0; index < count_; ++index) {
      pending = pending || thread.handles[index] != null_;
      Request* request = thread.claimed[index];
      if (request == nullptr) continue;
      recorder->requests.release(*request);
      note_polled(*request, thread);
    }
    if (progress_) {
      recorder->note_progress(thread);
    } else if (pending && !waits_) {
      note_failed_poll(thread, needs_all_ && count_ > 1);
    }
  }

  Call& call_;
  int argument_;
  int count_;
  MPI_Request* requests_;
  bool waits_;
  bool needs_all_;
  bool progress_ = false;
  MPI_Request null_ = MPI_REQUEST_NULL;
};

// `collect` calls its argument for each request that is complete. That stays open, but its buffer
// is the program's again.
template <class Collect>
int peek(Call& call, int argument, int count, const MPI_Request* requests, MPI_Status*& statuses,
         Collect&& collect) {
  const auto unfinished = [&](int index) {
    Request* known =
        recorder->requests.find(requests[index], call.variable(argument, requests, index));
    return known != nullptr && known->active && !known->finished ? known : nullptr;
  };
  return around(
      call,
      [&](Thread& thread) {
        if (is_ignored(statuses)) statuses = room_for_statuses(thread, count);
      },
      [&](Thread& thread, int error) {
        if (error != MPI_SUCCESS) return;
        const std::int64_t progress = thread.progress;
        collect([&](int index, const MPI_Status& status) {
          Request* known = unfinished(index);
          if (known == nullptr) return;
          verify(*known);
          recorder->note_progress(thread);
          finish(*known, &status, Seen::by_choice);
        });
        bool pending = false;
        for (int index = 0; index < count && thread.progress == progress; ++index) {
          Request* known = unfinished(index);
          if (known != nullptr) note_polled(*known, thread);
          pending = pending || known != nullptr;
        }
        if (pending) note_failed_poll(thread, false);
      },
      Activity::polling);
}

bool failed_in_status(int error) {
  int kind = MPI_SUCCESS;
  if (error != MPI_SUCCESS) REAL(Error_class)(error, &kind);
  return kind == MPI_ERR_IN_STATUS;
}

Request* find_request(const Call& call, const MPI_Request* request) {
  return request != nullptr ? recorder->requests.find(*request, call.variable(0, request))
                            : nullptr;
}

}  // namespace

int complete_one(Call& call, MPI_Request* request, const int* flag, MPI_Status*& status) {
  Completion completion(call, 0, 1, request, flag == nullptr, true);
  return completion.run(status, 1, [&](int error) {
    if (flag == nullptr || *flag != 0) completion.done(0, *status, error);
  });
}

int complete_all(Call& call, int count, MPI_Request* requests, const int* flag,
                 MPI_Status*& statuses) {
  Completion completion(call, 1, count, requests, flag == nullptr, true);
  return completion.run(statuses, count, [&](int error) {
    if (error == MPI_SUCCESS ? flag != nullptr && *flag == 0 : !failed_in_status(error)) return;
    for (int index = 0; index < count; ++index)
      completion.done_among_several(index, statuses[index], error);
  });
}

int complete_any(Call& call, int count, MPI_Request* requests, const int* index, const int* flag,
                 MPI_Status*& status) {
  Completion completion(call, 1, count, requests, flag == nullptr, false);
  return completion.run(status, 1, [&](int error) {
    if (index != nullptr && (flag == nullptr || *flag != 0))
      completion.done(*index, *status, error);
  });
}

int complete_some(Call& call, int count, MPI_Request* requests, const int* done, const int* indices,
                  bool waits, MPI_Status*& statuses) {
  Completion completion(call, 1, count, requests, waits, false);
  return completion.run(statuses, count, [&](int error) {
    if (error != MPI_SUCCESS && !failed_in_status(error)) return;
    for (int nth = 0; nth < *done; ++nth)
      completion.done_among_several(indices[nth], statuses[nth], error);
  });
}

int peek_all(Call& call, int argument, int count, const MPI_Request* requests, const int* flag,
             MPI_Status*& statuses) {
  return peek(call, argument, count, requests, statuses, [&](const auto& done) {
    for (int index = 0; *flag != 0 && index < count; ++index) done(index, statuses[index]);
  });
}

int peek_any(Call& call, int count, const MPI_Request* requests, const int* index, const int* flag,
             MPI_Status*& status) {
  return peek(call, 1, count, requests, status, [&](const auto& done) {
    if (*flag != 0 && *index != MPI_UNDEFINED) done(*index, *status);
  });
}

int peek_some(Call& call, int count, const MPI_Request* requests, const int* found,
              const int* indices, MPI_Status*& statuses) {
  return peek(call, 1, count, requests, statuses, [&](const auto& done) {
    for (int nth = 0; nth < *found; ++nth) done(indices[nth], statuses[nth]);
  });
}

int cancel(Call& call, MPI_Request* request) {
  return around(
      call,
      [&](Thread&) {
        recorder->cancels = true;
        Request* known = find_request(call, request);
        if (known == nullptr || !known->active) return;
        known->operation.cancelled = true;
        // A receive from MPI_PROC_NULL may share its handle with small sends.
        const bool doubtful = known->ambiguous && known->variable != call.variable(0, request);
        if (known->operation.role == Role::send && known->operation.peer != no_peer && !doubtful) {
          checks::note_breach(diagnose::cancelled_send, known->operation, known->site_call,
                              call.site()->index);
        }
      },
      [](Thread&, int) {});
}

int free_request(Call& call, MPI_Request* request) {
  return around(
      call,
      [&](Thread& thread) {
        Request* known = find_request(call, request);
        if (known == nullptr) return void(close_forgotten_request());
        if (!known->active) return remove_request(*known);
        if (known->operation.cancelled) thread.blocking.push_back(known->operation);
        finish(*known, nullptr, Seen::never);
        known->persistent = false;
        close_request(*known);
      },
      [](Thread&, int) {});
}

}  // namespace selvage::watch
