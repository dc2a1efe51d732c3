// Usage: values_flow SCENARIO VARIANT. Variant 0 is sound, and the others have a fault or another
// order of arrival. Most scenarios diffuse heat on a ring, which the ranks share.
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

#ifdef OTHER_LINES
#line 1000
#endif

#define WORLD MPI_COMM_WORLD
enum { cells = 48, steps = 12, most_ranks = 4 };

static int variant, me, ranks, left, right, n;
static double u[cells + 2];

static void exchange(void) {
  MPI_Request open[4];
  MPI_Irecv(u, 1, MPI_DOUBLE, left, 1, WORLD, open);
  MPI_Irecv(u + n + 1, 1, MPI_DOUBLE, right, 2, WORLD, open + 1);
  MPI_Isend(u + n, 1, MPI_DOUBLE, right, 1, WORLD, open + 2);  // sends right
  MPI_Isend(u + 1, 1, MPI_DOUBLE, left, 2, WORLD, open + 3);   // sends left
  MPI_Waitall(4, open, MPI_STATUSES_IGNORE);                   // awaits ghosts
}

static void diffuse(void) {
  double before = u[0];
  for (int i = 1; i <= n; ++i) {
    const double own = u[i];
    u[i] += 0.2 * (before - 2 * own + u[i + 1]);
    before = own;
  }
}

static double energy(void) {
  double sum = 0;
  for (int i = 1; i <= n; ++i) sum += u[i] * u[i];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);  // sums energy
  return sum;
}

static void advance(void) {
  exchange();
  diffuse();
  energy();
}

// As memory that was never set, it differs from run to run.
static void* garbage(size_t bytes) {
  unsigned char* const made = malloc(bytes);
  for (size_t i = 0; i < bytes; ++i) made[i] = (unsigned char)rand();
  return made;
}

static double* fresh(int count) {
  double* const made = garbage(64 * sizeof(double));
  for (int i = 0; i < count; ++i) made[i] = sin(me + i + 1) + (me == 1 && i == count - 1) * variant;
  return made;
}

static double* room(void) { return fresh(0); }

struct Particle {
  int id;
  double x;
  char kind;
};

static struct Particle* particles(double x) {
  struct Particle* const made = garbage(3 * sizeof *made);
  for (int i = 0; i < 3; ++i) made[i].id = i, made[i].x = x * (i + 1), made[i].kind = 'p';
  return made;
}

static void every_message(void) {
  MPI_Datatype column, particle, absolute;
  MPI_Request open[2];
  MPI_Type_vector(3, 1, 4, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  double* const rows = room();
  rows[0] = rows[4] = rows[8] = fresh(1)[0];
  MPI_Irecv(room(), 2, column, left, 0, WORLD, open);
  MPI_Isend(rows, 1, column, right, 0, WORLD, open + 1);  // differs
  MPI_Type_free(&column);
  MPI_Waitall(2, open, MPI_STATUSES_IGNORE);

  const MPI_Aint places[] = {offsetof(struct Particle, id), offsetof(struct Particle, x),
                             offsetof(struct Particle, kind)};
  MPI_Type_create_struct(3, (int[]){1, 1, 1}, places,
                         (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_CHAR}, &particle);
  MPI_Type_commit(&particle);
  struct Particle* const some = particles(fresh(1)[0]);
  MPI_Sendrecv_replace(some, 3, particle, right, 1, left, 1, WORLD, MPI_STATUS_IGNORE);  // differs
  MPI_Type_free(&particle);

  MPI_Aint address;
  MPI_Get_address(fresh(2), &address);
  MPI_Type_create_hindexed(1, (int[]){2}, &address, MPI_DOUBLE, &absolute);
  MPI_Type_commit(&absolute);
  MPI_Irecv(room(), 9, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, open);
  MPI_Ssend(MPI_BOTTOM, 1, absolute, right, 2, WORLD);  // differs
  MPI_Wait(open, MPI_STATUS_IGNORE);
  MPI_Type_free(&absolute);
  MPI_Barrier(WORLD);

  double* const edge = room();
  MPI_Recv_init(room(), 1, MPI_DOUBLE, left, 3, WORLD, open);
  MPI_Send_init(edge, 1, MPI_DOUBLE, right, 3, WORLD, open + 1);
  for (int step = 0; step < 3; ++step) {
    *edge = step < 2 ? step : fresh(1)[0];
    MPI_Startall(2, open);  // differs
    MPI_Waitall(2, open, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(open);
  MPI_Request_free(open + 1);

  MPI_Message message;
  MPI_Isend(fresh(2), 2, MPI_DOUBLE, right, 4, WORLD, open);  // differs
  MPI_Mprobe(left, 4, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(room(), 2, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
  MPI_Irecv(room(), 2, MPI_DOUBLE, left, 5, WORLD, open + 1);
  MPI_Cancel(open + 1);
  MPI_Waitall(2, open, MPI_STATUSES_IGNORE);
  MPI_Send(room(), 2, MPI_DOUBLE, MPI_PROC_NULL, 6, WORLD);
  MPI_Recv(room(), 2, MPI_DOUBLE, MPI_PROC_NULL, 6, WORLD, MPI_STATUS_IGNORE);

  MPI_Win window;
  double* base;
  MPI_Win_allocate(2 * sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &window);
  MPI_Win_fence(0, window);
  MPI_Put(fresh(2), 2, MPI_DOUBLE, right, 0, 2, MPI_DOUBLE, window);  // differs
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

// On 3 ranks. Parts that lie apart have garbage between them.
static void every_collective(void) {
  const MPI_Datatype real = MPI_DOUBLE, reals[] = {real, real, real};
  const int ones[] = {1, 1, 1}, apart[] = {0, 2, 4}, bytes[] = {0, 16, 32};
  double *const spread = room(), *const own = room();
  spread[0] = spread[2] = spread[4] = own[2 * me] = fresh(1)[0];
  MPI_Bcast(me == 1 ? fresh(2) : room(), 2, real, 1, WORLD);                            // differs
  MPI_Gather(me == 1 ? MPI_IN_PLACE : fresh(1), 1, real, fresh(2), 1, real, 1, WORLD);  // differs
  MPI_Gatherv(fresh(1), 1, real, room(), ones, apart, real, 0, WORLD);                  // differs
  MPI_Scatter(me == 1 ? fresh(3) : room(), 1, real, room(), 1, real, 1, WORLD);         // differs
  MPI_Scatterv(spread, ones, apart, real, room(), 1, real, 1, WORLD);                   // differs
  MPI_Allgather(fresh(2), 2, real, room(), 2, real, WORLD);                             // differs
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, own, ones, apart, real, WORLD);    // differs
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, fresh(3), 1, real, WORLD);           // differs
  MPI_Alltoallv(spread, ones, apart, real, room(), ones, apart, real, WORLD);           // differs
  MPI_Alltoallw(spread, ones, bytes, reals, room(), ones, bytes, reals, WORLD);         // differs
  MPI_Reduce(fresh(2), room(), 2, real, MPI_SUM, 2, WORLD);                             // differs
  MPI_Exscan(fresh(2), room(), 2, real, MPI_SUM, WORLD);                                // differs
  MPI_Reduce_scatter(fresh(3), room(), ones, real, MPI_SUM, WORLD);                     // differs
  MPI_Reduce_scatter_block(MPI_IN_PLACE, fresh(3), 1, real, MPI_SUM, WORLD);            // differs

  struct {
    double value;
    int rank;
  }* pairs = garbage(2 * sizeof *pairs);
  for (int i = 0; i < 2; ++i) pairs[i].value = fresh(1)[0], pairs[i].rank = me;
  MPI_Allreduce(MPI_IN_PLACE, pairs, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);  // differs
  long double* const wide = garbage(2 * sizeof *wide);
  wide[0] = wide[1] = fresh(1)[0];
  MPI_Allreduce(wide, room(), 2, MPI_LONG_DOUBLE, MPI_MAX, WORLD);  // differs

  MPI_Comm half, line;
  MPI_Request open;
  float single = (float)fresh(1)[0];
  MPI_Comm_split(WORLD, me > 0, 0, &half);
  MPI_Iallreduce(MPI_IN_PLACE, &single, 1, MPI_FLOAT, MPI_SUM, half, &open);  // differs
  MPI_Wait(&open, MPI_STATUS_IGNORE);
  MPI_Comm_free(&half);
  double* const sides = fresh(2);
  if (me == 0) sides[0] = room()[0];
  MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &line);
  MPI_Neighbor_alltoall(sides, 1, real, room(), 1, real, line);  // differs
  MPI_Comm_free(&line);
}

// In variant 1, rank 1 gives each call another value.
SCENARIO(every_call) {
  every_message();
  every_collective();
}

static double time_of_day(void) {
  struct timeval now;
  gettimeofday(&now, NULL);
  return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
}

// Reduces timers and gathers process numbers, and sends structures with their padding. The fault is
// one bit.
SCENARIO(chatty) {
  char name[16] = "";
  snprintf(name, sizeof name, "%d", getpid());
  MPI_Allgather(name, sizeof name, MPI_CHAR, room(), sizeof name, MPI_CHAR, WORLD);
  const double first = MPI_Wtime(), day = time_of_day();
  for (int step = 1; step <= steps; ++step) {
    double seconds = -MPI_Wtime();
    if (variant == 1 && step == 7 && me == 2) u[1] = nextafter(u[1], 9);
    advance();
    MPI_Sendrecv(particles(step), 3 * sizeof(struct Particle), MPI_BYTE, right, 3, room(), 100,
                 MPI_BYTE, left, 3, WORLD, MPI_STATUS_IGNORE);
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);  // reduces a timer
    usleep(100);
  }
  const double all = MPI_Wtime() - first;
  double figures[] = {all, all * all, cells * steps / all, 1e3 * all, time_of_day() - day};
  double mean = (MPI_Wtime() - first) / steps;
  MPI_Reduce(figures, room(), 5, MPI_DOUBLE, MPI_SUM, 0, WORLD);
  MPI_Reduce(&mean, room(), 1, MPI_DOUBLE, MPI_MAX, 0, WORLD);
}

static double hash_of(const double* value) {
  unsigned bits;
  memcpy(&bits, value, sizeof bits);
  return bits * 1e-10;
}

// Buffers go whole, though only their start is set. Variant 1 uses the rest.
SCENARIO(half_filled) {
  for (int step = 1; step <= steps; ++step) {
    MPI_Status status;
    double* const part = room();
    part[0] = u[n];
    MPI_Sendrecv_replace(part, 64, MPI_DOUBLE, right, 3, left, 3, WORLD, &status);  // sends all
    u[1] = (u[1] + (variant == 1 ? hash_of(part + 9) : part[0])) / 2;
    advance();
  }
}

// The other build rounds otherwise, and variant 1 has a fault as well.
SCENARIO(other_rounding) {
#ifdef OTHER_LINES
  u[1] = nextafter(u[1], 9);
#endif
  for (int step = 1; step <= steps; ++step) {
    if (variant == 1 && step == 6 && me == 1) u[n] = 0;
    advance();
  }
}

// Numbers that someone would type are no timers, however small.
SCENARIO(typed_numbers) {
  double given[][2] = {{0.002, 0.001}, {0.0123, 0.012301}, {2047, 2048}, {12.345, 12.346}};
  MPI_Bcast(given[0] + variant, 1, MPI_DOUBLE, 0, WORLD);  // is typed
  MPI_Bcast(given[1] + variant, 1, MPI_DOUBLE, 0, WORLD);  // is typed
  MPI_Bcast(given[2] + variant, 1, MPI_DOUBLE, 0, WORLD);  // is typed
  MPI_Bcast(given[3] + variant, 1, MPI_DOUBLE, 0, WORLD);  // is typed
}

// Means of timers, from a clock that has run for an hour and then for a day.
SCENARIO(late_clock) {
  const double first = MPI_Wtime();
  for (int step = 0; step < 40; ++step) {
    const double origin = step < 20 ? 3600 : 86400;
    const double start = origin + (MPI_Wtime() - first);
    usleep(300);
    double mean = (origin + (MPI_Wtime() - first) - start) / 12;
    MPI_Allreduce(MPI_IN_PLACE, &mean, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  }
}

// A division by 16 is exact, so the mean keeps the few bits that the clock's rounding has left.
SCENARIO(exact_mean) {
  const double first = MPI_Wtime(), origin = 3600;
  usleep(300);
  double total = MPI_Wtime() - first;
  double mean = (origin + (MPI_Wtime() - first) - origin) / 16;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &mean, 1, MPI_DOUBLE, MPI_MAX, WORLD);
}

// Among so many, some take as many nanoseconds in both runs, and differ by rounding alone.
SCENARIO(many_timers) {
  for (int step = 0; step < 20000; ++step) {
    double seconds = MPI_Wtime();
    energy();
    seconds = MPI_Wtime() - seconds;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  }
}

static void react(void) {
  for (int i = 1; i <= n; ++i) u[i] *= 1 - 0.1 * u[i];
}

// The reaction leaves the ghosts stale.
SCENARIO(missing_exchange) {
  int counts[] = {1, n};
  MPI_Allreduce(MPI_IN_PLACE, counts, 1, MPI_INT, MPI_SUM, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, counts + 1, 1, MPI_INT, MPI_MAX, WORLD);
  double megabytes = 0.3 + 0.01 * n;
  MPI_Allreduce(MPI_IN_PLACE, &megabytes, 1, MPI_DOUBLE, MPI_MIN, WORLD);  // tells of memory
  exchange();
  for (int step = 1; step <= steps; ++step) {
    if (step % 5 == 0) react();
    if (step % 5 == 0 && variant == 0) exchange();  // exchanges after the reaction
    diffuse();
    exchange();  // exchanges after the diffusion
    double seconds = MPI_Wtime();
    energy();
    seconds = MPI_Wtime() - seconds;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
}

// The exchange that variant 1 skips would send what the next one sends.
SCENARIO(slipped) {
  for (int step = 1; step <= steps; ++step) {
    if (variant == 0) exchange();  // exchanges early
    exchange();
    diffuse();
  }
}

// A chaotic map, coupled through a sum whose last bits depend on the ranks.
SCENARIO(chaos) {
  for (int step = 1; step <= 200; ++step) {
    const double mean = energy() / cells;
    for (int i = 1; i <= n; ++i) u[i] = (3.9 + 0.05 * mean) * fabs(u[i]) * (1 - fabs(u[i]));
  }
}

// The other ranks send to rank 0 in turn, and the variant says in which.
static void take_turn(int turn, double value) {
  if (me == (variant % 2 == 0 ? turn : ranks - turn)) MPI_Send(&value, 1, MPI_DOUBLE, 0, 9, WORLD);
  MPI_Barrier(WORLD);
}

static void collect(int as_they_come) {
  for (int step = 1; step <= steps; ++step) {
    double parts[most_ranks] = {0}, sum = 0;
    MPI_Request open[most_ranks] = {MPI_REQUEST_NULL};
    for (int from = 1; from < ranks && me == 0; ++from)
      MPI_Irecv(parts + from, 1, MPI_DOUBLE, from, 9, WORLD, open + from);
    for (int turn = 1, from = 0; turn < ranks; ++turn) {
      take_turn(turn, sin(step * me) / 3);
      if (me == 0) MPI_Waitany(ranks, open, &from, MPI_STATUS_IGNORE);  // takes any part
      if (as_they_come) sum += parts[from];
      MPI_Barrier(WORLD);
    }
    for (int from = 1; from < ranks && !as_they_come; ++from) sum += parts[from];
    if (variant == 3 && step == 9) sum += 0.5;
    MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, WORLD);  // shares the sum
  }
}
SCENARIO(added_by_rank) { collect(0); }
SCENARIO(added_as_they_come) { collect(1); }

SCENARIO(stored_as_they_come) {
  double parts[most_ranks] = {0};
  for (int turn = 1; turn < ranks; ++turn) {
    take_turn(turn, me);
    MPI_Status status;
    if (me == 0)
      MPI_Recv(parts + turn, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 9, WORLD, &status);  // takes any
    MPI_Barrier(WORLD);
  }
  MPI_Bcast(parts, ranks, MPI_DOUBLE, 0, WORLD);
}

// As two threads would, rank 1 sends its chunks in an order that the environment sets. Variant 1
// takes them by their numbers.
SCENARIO(chunks) {
  double sum = 0;
  for (int nth = 0; nth < 2; ++nth) {
    int chunk = getenv("BACKWARDS") != NULL ? 1 - nth : nth;
    if (me == 1) MPI_Send(&chunk, 1, MPI_INT, 0, 0, WORLD);  // sends a chunk
    if (me == 0)
      MPI_Recv(&chunk, 1, MPI_INT, variant == 1 ? MPI_ANY_SOURCE : 1, 0, WORLD, MPI_STATUS_IGNORE);
    sum += chunk * (variant == 1 ? chunk : nth);
  }
  MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, WORLD);
}

// The variant says which worker is slow.
SCENARIO(task_farm) {
  enum { tasks = 20 };
  double results[tasks] = {0}, job[2] = {-1, 0};
  MPI_Status status;
  for (int next = 0; me == 0 && next < tasks + ranks - 1; ++next) {
    MPI_Recv(job, 2, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, &status);
    if (job[0] >= 0) results[(int)job[0]] = job[1];
    job[0] = next < tasks ? next : -1;
    MPI_Send(job, 1, MPI_DOUBLE, status.MPI_SOURCE, 0, WORLD);
  }
  while (me != 0) {
    usleep(me == variant + 1 ? 20000 : 100);
    MPI_Sendrecv_replace(job, 2, MPI_DOUBLE, 0, 0, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (job[0] < 0) break;
    job[1] = sqrt(job[0]);
  }
  MPI_Bcast(results, tasks, MPI_DOUBLE, 0, WORLD);
}

// Too long to be kept whole. Variant 1 has a wrong value, and variant 2 a wrong last bit.
SCENARIO(long_faces) {
  enum { count = 32000 };
  static double face[count];
  for (int step = 1; step <= 3; ++step) {
    for (int i = 0; i < count; ++i) face[i] = sin(i + step);
    if (step == 3 && me == 1 && variant > 0) face[4500] += variant == 1 ? 1e-3 : 1e-15;
    MPI_Sendrecv_replace(face, count, MPI_DOUBLE, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

// Variant 1 refills the buffer before the receiver has fetched it.
SCENARIO(refilled_too_soon) {
  enum { count = 1 << 17 };
  static double face[count];
  MPI_Request open;
  if (me == 0) MPI_Isend(face, count, MPI_DOUBLE, 1, 0, WORLD, &open);
  if (me == 0 && variant == 1) face[count - 1] = 1;
  MPI_Barrier(WORLD);
  if (me == 1) MPI_Recv(face, count, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);  // fetches it
  if (me == 0) MPI_Wait(&open, MPI_STATUS_IGNORE);
}

// Variant 1 goes wrong and later hangs, 2 goes wrong and is killed, and 3 is only killed.
SCENARIO(ends_badly) {
  for (int step = 1; step <= steps; ++step) {
    if (step == 4 && me == 1 && (variant == 1 || variant == 2)) u[n] = 0;
    if (step == 9 && me == 1 && variant == 1) pause();
    if (step == 9 && me == 1 && variant > 1) raise(SIGKILL);
    advance();
  }
}

// A rank with no constraint offers an infinite step. Variant 1 makes a NaN, and variant 2
// overflows.
SCENARIO(not_finite) {
  for (int step = 1; step <= steps; ++step) {
    double limit = me == 0 ? INFINITY : 0.1, large = variant == 2 ? 1e308 : 1;
    MPI_Allreduce(MPI_IN_PLACE, &limit, 1, MPI_DOUBLE, MPI_MIN, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &large, 1, MPI_DOUBLE, MPI_SUM, WORLD);  // may overflow
    exchange();
    diffuse();
    if (variant == 1 && step == 5 && me == 2) u[1] = sqrt(-limit);
    exchange();
  }
}

// For timing `diff`: the variant is the thousands of calls, and the ghosts come in any order.
SCENARIO(many_calls) {
  static double faces[4][32];
  for (int step = 0; step < 125 * variant; ++step) {
    MPI_Request open[4];
    for (int i = 0; i < 32; ++i) faces[2][i] = faces[3][i] = step + i + me;
    MPI_Irecv(faces[0], 32, MPI_DOUBLE, left, 1, WORLD, open);
    MPI_Irecv(faces[1], 32, MPI_DOUBLE, right, 2, WORLD, open + 1);
    MPI_Isend(faces[2], 32, MPI_DOUBLE, right, 1, WORLD, open + 2);
    MPI_Isend(faces[3], 32, MPI_DOUBLE, left, 2, WORLD, open + 3);
    for (int ghost = 0, which; ghost < 2; ++ghost) MPI_Waitany(2, open, &which, MPI_STATUS_IGNORE);
    MPI_Waitall(2, open + 2, MPI_STATUSES_IGNORE);
    energy();
  }
}

// Values that would trap if they were added, and memory that only a device's library could read.
SCENARIO(delicate) {
  enum { count = 20000 };
  static double face[count], copy[count];
  const unsigned long long signalling = 0x7ff0000000000001;
  for (int i = 0; i < count; ++i) face[i] = i % 3 == 0 ? 1.7e308 : i % 3 == 1 ? 5e-324 : -INFINITY;
  memcpy(face + 7, &signalling, sizeof signalling);
  feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW | FE_DIVBYZERO);
  MPI_Sendrecv(face, count, MPI_DOUBLE, right, 0, copy, count, MPI_DOUBLE, left, 0, WORLD,
               MPI_STATUS_IGNORE);
  fedisableexcept(FE_ALL_EXCEPT);
  void* const device = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Bcast(device, 8, MPI_DOUBLE, 0, MPI_COMM_SELF);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &ranks);
  srand(getpid());
  variant = atoi(argv[2]);
  left = (me + ranks - 1) % ranks;
  right = (me + 1) % ranks;
  n = cells / ranks;
  for (int i = 1; i <= n; ++i) u[i] = 0.9 * sin(0.3 * (me * n + i));
  scenario_named(argv[1])->run();
  MPI_Finalize();
  return 0;
}
