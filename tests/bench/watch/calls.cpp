// What the recorder adds to MPI calls, in time ("time") or in memory ("sound", "leak", "tags",
// "paths").
#include <dlfcn.h>
#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

#include "common/stopwatch.hpp"

namespace {

struct Functions {
  decltype(&MPI_Isend) isend = MPI_Isend;
  decltype(&MPI_Irecv) irecv = MPI_Irecv;
  decltype(&MPI_Waitall) waitall = MPI_Waitall;
  decltype(&MPI_Send) send = MPI_Send;
  decltype(&MPI_Wait) wait = MPI_Wait;
  decltype(&MPI_Test) test = MPI_Test;
  decltype(&MPI_Iprobe) iprobe = MPI_Iprobe;
  decltype(&MPI_Startall) startall = MPI_Startall;
  decltype(&MPI_Sendrecv) sendrecv = MPI_Sendrecv;
  decltype(&MPI_Allreduce) allreduce = MPI_Allreduce;
};

// The library's own functions, so that one process can time both in turn.
Functions unwatched() {
  Dl_info info{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &info);
  void* library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
  };
  Functions own;
  find(own.isend, "PMPI_Isend");
  find(own.irecv, "PMPI_Irecv");
  find(own.waitall, "PMPI_Waitall");
  find(own.send, "PMPI_Send");
  find(own.wait, "PMPI_Wait");
  find(own.test, "PMPI_Test");
  find(own.iprobe, "PMPI_Iprobe");
  find(own.startall, "PMPI_Startall");
  find(own.sendrecv, "PMPI_Sendrecv");
  find(own.allreduce, "PMPI_Allreduce");
  return own;
}

double out[8];
double in[8];
MPI_Request requests[12];
MPI_Status statuses[12];
MPI_Request persistent[2];
MPI_Request never;

void halo(const Functions& mpi) {
  for (int tag = 0; tag < 6; ++tag)
    mpi.irecv(in + tag, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, requests + tag);
  for (int tag = 0; tag < 6; ++tag)
    mpi.isend(out + tag, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, requests + 6 + tag);
  mpi.waitall(12, requests, statuses);
}

void wildcard(const Functions& mpi) {
  mpi.irecv(in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests);
  mpi.send(out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  mpi.wait(requests, MPI_STATUS_IGNORE);
}

void restart(const Functions& mpi) {
  mpi.startall(2, persistent);
  mpi.waitall(2, persistent, statuses);
}

void poll(const Functions& mpi) {
  int flag = 0;
  mpi.test(&never, &flag, MPI_STATUS_IGNORE);
  mpi.iprobe(0, 98, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

void swap(const Functions& mpi) {
  mpi.sendrecv(out, 1, MPI_DOUBLE, 0, 0, in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

void reduce(const Functions& mpi) {
  mpi.allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// Calls `pattern` from below this many frames. Each has an address of its own, and one that varies
// with `route`, so that the routes are different call paths.
template <int frames>
[[gnu::noinline]] void descend(void (*pattern)(const Functions&), const Functions& mpi,
                               unsigned route = 0) {
  if constexpr (frames == 1) {
    pattern(mpi);
  } else if (route % 2 == 0) {
    descend<frames - 1>(pattern, mpi, route / 2);
    asm volatile("nop");  // keeps the two calls apart
  } else {
    descend<frames - 1>(pattern, mpi, route / 2);
  }
  asm volatile("");  // no tail call
}

constexpr int depth = 12;

void time_pattern(const char* name, int calls, void (*pattern)(const Functions&)) {
  constexpr int repeats = 200;
  const Functions sides[] = {Functions{}, unwatched()};
  const auto per_call = [&](const double* seconds) {
    return 1e9 * (seconds[0] - seconds[1]) / (repeats * calls);
  };
  std::vector<double> added;
  double least[2] = {1, 1};
  for (int round = 0; round < 3001; ++round) {
    double seconds[2];
    for (int side = 0; side < 2; ++side) {
      const selvage::Stopwatch watch;
      for (int repeat = 0; repeat < repeats; ++repeat)
        descend<depth>(pattern, sides[side], repeat % 4);
      seconds[side] = watch.seconds();
      least[side] = std::min(least[side], seconds[side]);
    }
    added.push_back(per_call(seconds));
  }
  std::sort(added.begin(), added.end());
  std::printf("%-34s %6.1f ns added per call, and %.1f in the quickest rounds\n", name,
              added[added.size() / 2], per_call(least));
}

void time_calls() {
  MPI_Recv_init(in, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, persistent);
  MPI_Send_init(out, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, persistent + 1);
  MPI_Irecv(in + 7, 1, MPI_DOUBLE, 0, 99, MPI_COMM_WORLD, &never);
  time_pattern("6 Irecv, 6 Isend, Waitall", 13, halo);
  time_pattern("Irecv from any source, Send, Wait", 3, wildcard);
  time_pattern("Startall, Waitall", 2, restart);
  time_pattern("Test and Iprobe that fail", 2, poll);
  time_pattern("Sendrecv", 1, swap);
  time_pattern("Allreduce", 1, reduce);
  MPI_Cancel(&never);
  MPI_Wait(&never, MPI_STATUS_IGNORE);
}

// Ten million calls. The leaked sends cost the library nothing, so any growth is the recorder's.
void make_calls(std::string_view how) {
  for (int step = 0; step < 2'000'000; ++step) {
    const int tag = how == "tags" ? step % 32768 : 0;
    MPI_Irecv(in, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, requests);
    MPI_Send(out, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD);
    MPI_Isend(out, 1, MPI_DOUBLE, MPI_PROC_NULL, tag, MPI_COMM_WORLD, requests + 1);
    MPI_Waitall(how == "sound" ? 2 : 1, requests, statuses);
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
}

// More paths than the recorder keeps.
void take_many_paths() {
  for (unsigned route = 0; route < 1U << 16; ++route) descend<24>(halo, Functions{}, route);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::string_view job = argc > 1 ? argv[1] : "time";
  if (job == "time") {
    time_calls();
  } else if (job == "paths") {
    take_many_paths();
  } else {
    make_calls(job);
  }
  MPI_Finalize();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  if (job != "time") std::printf("%ld\n", usage.ru_maxrss);
}
