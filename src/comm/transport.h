/* All that starcg asks of MPI and StarPU-MPI. A communicator is its Fortran handle, so no other layer needs mpi.h. */
#ifndef STARCG_COMM_TRANSPORT_H
#define STARCG_COMM_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>

#include "starcg.h"

enum combination { COMBINE_SUM, COMBINE_MAX };

/* Items grouped by rank, as in MPI_Alltoallv: those of rank i begin at starts[i] and end at starts[i + 1]. */
struct parcels {
    void *items;
    int64_t *starts;
};

/* A communicator. */
struct group_of_ranks {
    const struct collectives *collectives;
    int64_t handle;
    int32_t rank, size;
    bool funneled; /* only the calling thread may use MPI, so funnel.h stands in for StarPU-MPI */
};

/* The blocking collectives of a communicator: MPI's in mpi.c, and those of a process alone in self.c. */
struct collectives {
    /* In place. It yields the core while it waits. */
    void (*allreduce)(struct group_of_ranks group, double *values, int32_t count, enum combination how);
    void (*broadcast)(struct group_of_ranks group, void *bytes, size_t size, int32_t root);
    void (*allgather)(struct group_of_ranks group, const void *own, size_t size, void *all);
    /* Sends the number out[i] to rank i. */
    void (*alltoall)(struct group_of_ranks group, const int64_t *out, int64_t *in);
    /* An item has `size` bytes. */
    void (*alltoallv)(struct group_of_ranks group, struct parcels out, struct parcels in, size_t size);
};

/* Fails in a process that was forked after MPI had started. It must leave the connections that it inherited alone. */
starcg_status transport_check_process(void);

/* Starts MPI, and gives the handle of MPI_COMM_WORLD. */
starcg_status transport_start(int64_t *handle);
void transport_stop(void);

/* Duplicates the caller's communicator, and splits off the ranks on this host. */
starcg_status transport_open(int64_t handle, struct group_of_ranks *all, struct group_of_ranks *host);
void transport_close(struct group_of_ranks group);

/* Reference-counted start and stop of StarPU-MPI. StarPU must be running throughout. */
starcg_status transport_attach(struct group_of_ranks group);
void transport_detach(struct group_of_ranks group);

/* A StarPU-MPI send or receive of a data handle. It is ordered with the tasks that use the handle. */
struct message {
    void *handle; /* a starpu_data_handle_t, so that the readers of files need no StarPU */
    int32_t peer;
    bool outgoing;
    int64_t tag;
};

void transport_post(struct group_of_ranks group, struct message message, void (*done)(void *context), void *context);

/* In a funneled group, completes the messages posted so far. Call it before waiting for any task. */
void transport_drain(struct group_of_ranks group);

#endif
