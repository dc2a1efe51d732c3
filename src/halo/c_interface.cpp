#include <cstdio>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "comm/agree.hpp"
#include "comm/communicator.hpp"
#include "comm/session.hpp"
#include "halo/plan.hpp"
#include "halo/registry.hpp"
#include "halo/selvage_halo.h"
#include "halo/user_routine.hpp"

struct selvage_halo_plan {
  selvage::halo::Plan plan;
};

namespace selvage::halo {
namespace {

struct Failure {
  std::string message;
  ExitCode code = ExitCode::done;
  bool collective = false;
};

thread_local Failure latest_failure;

// No exception leaves this.
template <class Work>
int guarded(const Work& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const Error*>(&error);
    latest_failure = {error.what(), known != nullptr ? known->code() : ExitCode::check_failed,
                      dynamic_cast<const CollectiveError*>(&error) != nullptr};
    return static_cast<int>(latest_failure.code);
  }
}

std::string_view or_default(const char* strategy) {
  return strategy != nullptr ? strategy : default_strategy;
}

Plan& existing(selvage_halo_plan* plan) {
  if (plan == nullptr) throw bad_input("the plan has not been created, or has been freed");
  return plan->plan;
}

template <class Value>
std::span<const Value> list(MPI_Comm comm, const Value* values, int count, const char* name) {
  if (count < 0 || (count > 0 && values == nullptr)) {
    throw bad_input("rank {} gives {} for {}", comm::rank(comm),
                    count < 0 ? "a negative count" : "a null pointer", name);
  }
  return {values, static_cast<std::size_t>(count)};
}

// Collective. Takes the lists that `read` returns to `make`, and the result to the caller.
template <class Read, class Make>
int create(MPI_Comm comm, selvage_halo_plan** plan, const Read& read, const Make& make) {
  return guarded([&] {
    if (plan != nullptr) *plan = nullptr;
    comm::require_usable(comm);
    const auto lists = comm::agree(comm, [&] {
      list(comm, plan, 1, "the plan");
      return read();
    });
    *plan = new selvage_halo_plan{make(lists)};
  });
}

struct FlatLists {
  const int* counts;
  const int* indices;

  std::vector<int> take_next(MPI_Comm comm) {
    const std::span<const int> next = list(comm, indices, *counts++, "a neighbour's indices");
    indices += next.size();
    return {next.begin(), next.end()};
  }
};

int create_from_lists(MPI_Comm comm, int count, const int* ranks, FlatLists sends,
                      FlatLists receives, const char* strategy, int first_index,
                      selvage_halo_plan** plan) {
  const auto read = [&] {
    std::vector<Neighbour> neighbours;
    list(comm, sends.counts, count, "the neighbours' send counts");
    list(comm, receives.counts, count, "the neighbours' receive counts");
    for (const int rank : list(comm, ranks, count, "the neighbours' ranks")) {
      neighbours.push_back({rank, sends.take_next(comm), receives.take_next(comm)});
    }
    return neighbours;
  };
  return create(comm, plan, read, [&](const std::vector<Neighbour>& neighbours) {
    return Plan(comm, neighbours, or_default(strategy), first_index);
  });
}

std::size_t as_length(std::int64_t length) { return length > 0 ? length : 0; }

Routine bind(selvage_halo_routine routine, void* context) {
  if (routine == nullptr) return {};
  return [=](MPI_Comm comm, std::span<const Message> messages) {
    routine(comm, static_cast<int>(messages.size()), messages.data(), context);
  };
}

// Converting a handle is itself an MPI call.
MPI_Comm from_fortran(MPI_Fint comm) {
  return comm::mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

}  // namespace
}  // namespace selvage::halo

using namespace selvage;
using namespace selvage::halo;

extern "C" {

const char* selvage_halo_error(void) { return latest_failure.message.c_str(); }

int selvage_halo_create(MPI_Comm comm, int neighbours, const int* ranks, const int* send_counts,
                        const int* send_indices, const int* receive_counts,
                        const int* receive_indices, const char* strategy,
                        selvage_halo_plan** plan) {
  return create_from_lists(comm, neighbours, ranks, {send_counts, send_indices},
                           {receive_counts, receive_indices}, strategy, 0, plan);
}

int selvage_halo_create_from_global(MPI_Comm comm, int owned_count, const int64_t* owned,
                                    int ghost_count, const int64_t* ghosts, const char* strategy,
                                    selvage_halo_plan** plan) {
  const auto read = [&] {
    return std::pair(list(comm, owned, owned_count, "the owned entries"),
                     list(comm, ghosts, ghost_count, "the ghosts"));
  };
  return create(comm, plan, read, [&](const auto& numbers) {
    return Plan::from_global(comm, numbers.first, numbers.second, or_default(strategy));
  });
}

void selvage_halo_free(selvage_halo_plan** plan) {
  if (plan != nullptr) delete std::exchange(*plan, nullptr);
}

int selvage_halo_start(selvage_halo_plan* plan, const void* array, selvage_halo_type type,
                       int64_t length, int block) {
  return guarded([&] { existing(plan).start(array, type, as_length(length), block); });
}

int selvage_halo_start_sum(selvage_halo_plan* plan, const void* array, selvage_halo_type type,
                           int64_t length, int block) {
  return guarded([&] { existing(plan).start_sum(array, type, as_length(length), block); });
}

int selvage_halo_finish(selvage_halo_plan* plan, void* array, selvage_halo_type type,
                        int64_t length) {
  return guarded([&] { existing(plan).finish(array, type, as_length(length)); });
}

const char* selvage_halo_chosen(const selvage_halo_plan* plan) {
  return plan != nullptr ? plan->plan.chosen().c_str() : "";
}

int selvage_halo_thread_level(const char* strategy, int* level) {
  return guarded([&] { *level = find_strategy(or_default(strategy)).thread_level; });
}

int selvage_halo_register(const char* name, selvage_halo_routine start, selvage_halo_routine finish,
                          void* context, const char* warning) {
  return guarded([&] {
    register_routine(name != nullptr ? name : "", bind(start, context), bind(finish, context),
                     warning != nullptr ? warning : "");
  });
}

// The rest serves the Fortran module alone, whose communicators are integers.

int selvage_halo_fortran_create(MPI_Fint comm, int neighbours, const int* ranks,
                                const int* send_counts, const int* send_indices,
                                const int* receive_counts, const int* receive_indices,
                                const char* strategy, selvage_halo_plan** plan) {
  return create_from_lists(from_fortran(comm), neighbours, ranks, {send_counts, send_indices},
                           {receive_counts, receive_indices}, strategy, 1, plan);
}

int selvage_halo_fortran_create_from_global(MPI_Fint comm, int owned_count, const int64_t* owned,
                                            int ghost_count, const int64_t* ghosts,
                                            const char* strategy, selvage_halo_plan** plan) {
  return selvage_halo_create_from_global(from_fortran(comm), owned_count, owned, ghost_count,
                                         ghosts, strategy, plan);
}

using FortranRoutine = void (*)(MPI_Fint comm, int neighbours, const Message* messages,
                                void* context);

int selvage_halo_fortran_register(const char* name, FortranRoutine call, void* start, void* finish,
                                  const char* warning) {
  const auto bind_fortran = [&](void* context) -> Routine {
    if (context == nullptr) return {};
    return [=](MPI_Comm comm, std::span<const Message> messages) {
      call(MPI_Comm_c2f(comm), static_cast<int>(messages.size()), messages.data(), context);
    };
  };
  return guarded(
      [&] { register_routine(name, bind_fortran(start), bind_fortran(finish), warning); });
}

// Prints the latest failure, once if all ranks of `comm` have it, and ends the job.
void selvage_halo_fortran_stop(MPI_Fint comm) {
  const Failure& failure = latest_failure;
  if (!failure.collective || comm::rank(from_fortran(comm)) == 0) {
    std::fprintf(stderr, "selvage: %s\n", failure.message.c_str());
  }
  if (failure.collective) MPI_Barrier(from_fortran(comm));
  comm::abort_job(failure.code);
}
}
