/* Halo exchange for C programs. docs/library.md has examples.
 *
 * A function that can fail returns 0 or a nonzero code, and selvage_halo_error() then has the
 * message. When creating a plan fails, it fails on every rank with the same message. */
#ifndef SELVAGE_HALO_H
#define SELVAGE_HALO_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct selvage_halo_plan selvage_halo_plan;

typedef enum selvage_halo_type {
  SELVAGE_HALO_DOUBLE = 0,
  SELVAGE_HALO_FLOAT = 1,
  SELVAGE_HALO_INT32 = 2,
  SELVAGE_HALO_INT64 = 3
} selvage_halo_type;

/* The message of this thread's latest failure. */
const char* selvage_halo_error(void);

/* Collective. Neighbour i is rank ranks[i]. It is sent the next send_counts[i] entries named in
 * send_indices, and what it sends goes to the next receive_counts[i] entries named in
 * receive_indices. Indices count from 0. A null strategy means waitall-both. */
int selvage_halo_create(MPI_Comm comm, int neighbours, const int* ranks, const int* send_counts,
                        const int* send_indices, const int* receive_counts,
                        const int* receive_indices, const char* strategy, selvage_halo_plan** plan);

/* Collective. For an array that holds the owned entries and then the ghosts, given the global
 * number of each. */
int selvage_halo_create_from_global(MPI_Comm comm, int owned_count, const int64_t* owned,
                                    int ghost_count, const int64_t* ghosts, const char* strategy,
                                    selvage_halo_plan** plan);

/* Collective. Completes an exchange that is under way, frees the plan and sets it to null. */
void selvage_halo_free(selvage_halo_plan** plan);

/* Collective. `array` has `length` values, `block` of them for each entry. Starting copies out
 * what is to be sent. After selvage_halo_start, finishing overwrites the ghosts. After
 * selvage_halo_start_sum, it adds each ghost to its owner's entry, in a fixed order. */
int selvage_halo_start(selvage_halo_plan* plan, const void* array, selvage_halo_type type,
                       int64_t length, int block);
int selvage_halo_start_sum(selvage_halo_plan* plan, const void* array, selvage_halo_type type,
                           int64_t length, int block);
int selvage_halo_finish(selvage_halo_plan* plan, void* array, selvage_halo_type type,
                        int64_t length);

/* The strategy that did the latest exchange: for `auto`, the one that it chose. */
const char* selvage_halo_chosen(const selvage_halo_plan* plan);

/* The level to ask of MPI_Init_thread for a strategy. May be called before MPI is started. */
int selvage_halo_thread_level(const char* strategy, int* level);

/* What a user's own exchange is given for each neighbour. Counts are in doubles. */
typedef struct selvage_halo_message {
  int rank;
  int send_count;
  int receive_count;
  double* send;
  double* receive;
} selvage_halo_message;

typedef void (*selvage_halo_routine)(MPI_Comm comm, int neighbours,
                                     const selvage_halo_message* messages, void* context);

/* Makes a strategy of a user's own exchange. `start` runs when an exchange starts, and `finish`,
 * unless null, when it finishes. By then every receive buffer must be full, and MPI must be done
 * with every send buffer. A warning, unless null, marks the routine as faulty on purpose.
 * May be called before MPI is started. Every rank must register the same names. */
int selvage_halo_register(const char* name, selvage_halo_routine start, selvage_halo_routine finish,
                          void* context, const char* warning);

#ifdef __cplusplus
}
#endif

#endif
