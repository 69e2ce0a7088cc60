/* The communicator of a process alone, like MPI_COMM_SELF but without MPI. */
#include <string.h>

#include "comm/ranks.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is that of struct collectives */
static void allreduce(struct group_of_ranks group, double *values, int32_t count, enum combination how)
{
    (void)group, (void)values, (void)count, (void)how;
}

static void broadcast(struct group_of_ranks group, void *bytes, size_t size, int32_t root)
{
    (void)group, (void)bytes, (void)size, (void)root;
}

static void allgather(struct group_of_ranks group, const void *own, size_t size, void *all)
{
    (void)group;
    memcpy(all, own, size);
}

static void alltoall(struct group_of_ranks group, const int64_t *out, int64_t *in)
{
    allgather(group, out, sizeof *out, in);
}

static void alltoallv(struct group_of_ranks group, struct parcels out, struct parcels in, size_t size)
{
    (void)group;
    if (out.starts[1] > out.starts[0])
        memcpy((char *)in.items + (size_t)in.starts[0] * size, (char *)out.items + (size_t)out.starts[0] * size,
               (size_t)(out.starts[1] - out.starts[0]) * size);
}

starcg_ranks *ranks_self(void)
{
    static const struct collectives collectives = {allreduce, broadcast, allgather, alltoall, alltoallv};
    static starcg_ranks self = {.all = {.collectives = &collectives, .size = 1}, .holders = 1};
    return &self;
}
