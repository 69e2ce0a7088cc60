/* starcg on several MPI ranks. Each rank holds a run of consecutive rows, in the order of the ranks, and may hold none.
 *
 * A matrix from this header goes to starcg_solver_create like any other. Vectors and arrays then hold the rank's own
 * rows. Every rank must make the same calls with the same options, on one thread at a time.
 *
 * The ranks wait for each other in the calls here, and in starcg_solver_create, _set_array, _update_values, _multiply
 * and the solves. If one of those fails on a rank, it fails on all, with the same status and message; except for a NULL
 * in place of a handle, a name or a result, and a failure of MPI itself, which ends the job. The program must
 * use the MPI that starcg was built with, and the child of a fork cannot use ranks.
 *
 * Include <mpi.h> first to get starcg_ranks_create. */
#ifndef STARCG_RANKS_H
#define STARCG_RANKS_H

#include <stddef.h>

#include "starcg.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct starcg_ranks starcg_ranks;

/* The ranks of a communicator, given as MPI's Fortran handle. Below MPI_THREAD_MULTIPLE, only the calling thread
 * uses MPI. Ranks that may use the same cores and GPUs share them out: starcg's threads keep to that share, and so does
 * the calling thread while it is in a solve. */
STARCG_API starcg_status starcg_ranks_from_handle(int64_t communicator, starcg_ranks **ranks);

#ifdef MPI_VERSION
/* The same for a C communicator. */
static inline starcg_status starcg_ranks_create(MPI_Comm communicator, starcg_ranks **ranks)
{
    return starcg_ranks_from_handle(MPI_Comm_c2f(communicator), ranks);
}
#endif

/* The same for all ranks of the job, in a program with no MPI of its own. It starts MPI, and freeing them ends it. */
STARCG_API starcg_status starcg_ranks_start(starcg_ranks **ranks);

/* This rank's number, from 0, and how many there are. Each is filled unless it is NULL. */
STARCG_API starcg_status starcg_ranks_place(const starcg_ranks *ranks, int32_t *rank, int32_t *count);

/* Waits until every rank has called it, and gives the status and the message of the first that passed a failure. While
 * a rank waits with a failure, the others' calls fail with it, so a rank may give up at any point by coming here. */
STARCG_API starcg_status starcg_ranks_agree(starcg_ranks *ranks, starcg_status status, const char *message);

/* Gives every rank the `size` bytes of each, in their order. */
STARCG_API starcg_status starcg_ranks_gather(starcg_ranks *ranks, const void *own, size_t size, void *all);

/* Gives up the caller's hold on the ranks; a matrix keeps its own. NULL is allowed. */
STARCG_API void starcg_ranks_free(starcg_ranks *ranks);

/* A square matrix from each rank's compressed rows, with columns numbered over all ranks. The only flag is
 * STARCG_ONE_BASED. Entries may be in any order, and duplicates are summed. Its numbers are "rows", "cols" and
 * "nonzeros" over all ranks, the rank's "first_row", "own_rows" and "own_nonzeros", and those of a matrix-free one. */
STARCG_API starcg_status starcg_matrix_from_rows(starcg_ranks *ranks, int64_t rows, const int64_t *starts,
                                                 const int64_t *columns, starcg_type type, const void *values,
                                                 uint32_t flags, starcg_matrix **matrix);

/* As starcg_matrix_read, with about as many rows on each rank. */
STARCG_API starcg_status starcg_matrix_read_rows(starcg_ranks *ranks, const char *source, const starcg_options *options,
                                                 starcg_matrix **matrix);

/* As starcg_array_read, for a file that holds the `rows` of each rank in turn. The first rank reads it. */
STARCG_API starcg_status starcg_array_read_rows(starcg_ranks *ranks, const char *path, const starcg_options *options,
                                                int64_t rows, starcg_array **array);

/* As starcg_array_write, with the rows of each rank in turn. The first rank writes them. */
STARCG_API starcg_status starcg_array_write_rows(starcg_ranks *ranks, const starcg_array *array, const char *path);

#ifdef __cplusplus
}
#endif

#endif
