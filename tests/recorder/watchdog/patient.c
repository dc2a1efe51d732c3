/* Correct programs on two ranks that look hung to a careless watchdog. */
#include <glob.h>
#include <omp.h>
#include <pthread.h>

#include "frame.h"

/* A worker looks out for a stop message as it works. Its twin forgets to send the result. */
SCENARIO(poller) {
  if (rank == 0) {
    receive(1, 0, WORLD);
    return;
  }
  for (int stop = 0; !stop && (hung || !released()); usleep(50000))
    MPI_Iprobe(0, 1, WORLD, &stop, MPI_STATUS_IGNORE);
  post(1, 0, 0, WORLD);
}

static void* listen_to_other(void* unused) {
  receive(other, 0, WORLD);
  return unused;
}

/* The twin waits for its listener before it has sent. */
SCENARIO(listener) {
  pthread_t thread;
  pthread_create(&thread, NULL, listen_to_other, NULL);
  if (!hung) {
    work_until_released();
    post(1, other, 0, WORLD);
  }
  pthread_join(thread, NULL);
}

static void* work_and_send(void* unused) {
  work_until_released();
  post(1, other, 0, WORLD);
  return unused;
}

/* The thread that will send has never called MPI. In the twin, nobody starts it. */
SCENARIO(late_sender) {
  pthread_t thread;
  if (!hung) pthread_create(&thread, NULL, work_and_send, NULL);
  receive(other, 0, WORLD);
  if (!hung) pthread_join(thread, NULL);
}

static void* send_after_child(void* unused) {
  /* The child must not outlive a job that is stopped. */
  if (system("until test -e release; do sleep 0.1; kill -0 $PPID || exit; done") != 0) abort();
  if (!hung) post(1, other, 0, WORLD);
  return unused;
}

/* The thread that will send sleeps with no time limit. The twin's forgets to. */
SCENARIO(woken_by_child) {
  pthread_t thread;
  pthread_create(&thread, NULL, send_after_child, NULL);
  receive(other, 0, WORLD);
  pthread_join(thread, NULL);
}

static void* talk(void* place) {
  MPI_Comm own = *(MPI_Comm*)place, copy;
  for (int last = 0; !last;) {
    MPI_Request requests[2];
    MPI_Datatype pair;
    int in[2], out[2] = {0};
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Comm_dup(own, &copy);
    MPI_Irecv(in, 1, pair, MPI_ANY_SOURCE, 0, copy, &requests[0]);
    MPI_Isend(out, 1, pair, other, 0, copy, &requests[1]);
    MPI_Type_free(&pair);
    for (int done = 0; !done;) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    last = released();
    MPI_Allreduce(MPI_IN_PLACE, &last, 1, MPI_INT, MPI_MIN, copy);
    MPI_Comm_free(&copy);
  }
  return NULL;
}

/* Three threads make calls of many kinds at once, beside a listener. */
SCENARIO(busy_threads) {
  pthread_t threads[3];
  MPI_Comm comms[3];
  for (int index = 0; index < 3; ++index) MPI_Comm_dup(WORLD, &comms[index]);
  for (int index = 0; index < 3; ++index)
    pthread_create(&threads[index], NULL, talk, &comms[index]);
  listener();
  for (int index = 0; index < 3; ++index) pthread_join(threads[index], NULL);
  for (int index = 0; index < 3; ++index) MPI_Comm_free(&comms[index]);
}

SCENARIO(child) {
  MPI_Comm parent;
  MPI_Comm_get_parent(&parent);
  work_until_released();
  if (hung) _exit(0); /* Open MPI 5's launcher leaves it running when its parents are stopped */
  post(1, 0, 0, parent);
  MPI_Comm_disconnect(&parent);
}

/* The twin's parents wait for each other, whatever their child does. */
SCENARIO(parent) {
  char* arguments[] = {"child", hung ? "hung" : NULL, NULL};
  MPI_Comm children;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, WORLD, &children,
                     MPI_ERRCODES_IGNORE) != MPI_SUCCESS) {
    puts("this library cannot spawn");
    return;
  }
  if (rank == 0 && !hung) receive(MPI_ANY_SOURCE, 0, children);
  exchange();
  MPI_Comm_disconnect(&children);
}

static void slow_sum(void* in, void* sum, int* count, MPI_Datatype* type) {
  (void)type;
  work_until_released();
  for (int index = 0; index < *count; ++index) ((int*)sum)[index] += ((int*)in)[index];
}

/* Every rank is inside a collective that is merely slow. In the twin, one is in another. */
SCENARIO(slow_reduction) {
  MPI_Op op;
  int sum = 0;
  MPI_Op_create(slow_sum, 1, &op);
  if (hung && rank == 1) receive(0, 0, WORLD);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, op, WORLD);
  MPI_Op_free(&op);
}

static void complete_by_status(MPI_Request* request) {
  for (int done = 0; MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE), !done;)
    usleep(200);
  MPI_Request_free(request);
}

/* The only progress is what MPI_Request_get_status sees. The twin's messages are never sent. */
SCENARIO(status_then_free) {
  for (int last = 0, heard = 0; !last;) {
    MPI_Request in, out;
    MPI_Irecv(&heard, 1, MPI_INT, other, 0, WORLD, &in);
    if (hung) complete_by_status(&in);
    int said = released();
    MPI_Isend(&said, 1, MPI_INT, other, 0, WORLD, &out);
    complete_by_status(&out);
    complete_by_status(&in);
    last = said && heard;
    usleep(10000);
  }
}

SCENARIO(idle_openmp) {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  ++threads;
  if (threads != 2) MPI_Abort(WORLD, 98);
  exchange();
}

/* The threads take turns, in an order that the barriers fix. */
SCENARIO(turns_of_threads) {
#pragma omp parallel num_threads(2)
  for (int step = 0; step < 6; ++step) {
    if (omp_get_thread_num() == step % 2) {
      if (rank == 0) post(step, 1, 0, WORLD);
      if (rank == 1 && receive(0, 0, WORLD) != step) MPI_Abort(WORLD, 98);
    }
#pragma omp barrier
  }
  exchange();
}

SCENARIO(absolute_addresses) {
  int value = 7, length = 1;
  MPI_Aint address;
  MPI_Datatype type;
  MPI_Request request;
  MPI_Get_address(&value, &address);
  MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Isend(MPI_BOTTOM, 1, type, other, 0, WORLD, &request);
  if (receive(other, 0, WORLD) != 7) MPI_Abort(WORLD, 98);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&type);
  exchange();
}

/* Rank 1 makes progress all along, with no need of rank 0. */
SCENARIO(busy_rank) {
  for (; rank == 1 && !hung && !released(); usleep(10000)) MPI_Barrier(MPI_COMM_SELF);
  exchange();
}

/* Waits for the test to spoil the records' folder. */
SCENARIO(busy_rank_later) {
  for (; access("spoilt", F_OK) != 0; usleep(10000)) MPI_Barrier(MPI_COMM_SELF);
  busy_rank();
}

/* Rank 1 finishes as soon as rank 0 asks how it is, too soon for its watchdog to answer. */
SCENARIO(ends_when_asked) {
  glob_t found;
  for (; rank == 1 && glob("selvage-records/*/round-1", 0, NULL, &found) != 0; usleep(200))
    MPI_Barrier(MPI_COMM_SELF);
  exchange();
}

/* Rank 2 is sent a message that it never receives, and rank 3 leaves a request open. */
SCENARIO(faults_that_finish) {
  MPI_Request request;
  if (rank == 4) post(1, 2, 0, WORLD);
  if (rank == 3) MPI_Isend(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
