/* Collective operations on the host. A process alone uses ranks_self().
 *
 * Errors are collective. Every operation begins with a vote, an allreduce that tells whether any rank has failed. A
 * rank that fails simply returns, and then votes in ranks_conclude until the failure has brought the others there too.
 * So no rank is ever left waiting. */
#ifndef STARCG_COMM_RANKS_H
#define STARCG_COMM_RANKS_H

#include <stdatomic.h>

#include "comm/transport.h"
#include "starcg/ranks.h"

struct starcg_ranks {
    struct group_of_ranks all;
    _Atomic int32_t holders;
    bool started_mpi;
    void (*give_back)(void); /* releases this rank's share of the host's cores and GPUs */
};

/* The one-rank communicator. It makes no MPI calls, any thread may use it, and its last reference is never dropped. */
starcg_ranks *ranks_self(void);

/* Takes a reference, which starcg_ranks_free drops. */
static inline starcg_ranks *ranks_hold(starcg_ranks *ranks)
{
    ranks->holders++;
    return ranks;
}

static inline int32_t rank_of(const starcg_ranks *ranks)
{
    return ranks->all.rank;
}

static inline int32_t rank_count(const starcg_ranks *ranks)
{
    return ranks->all.size;
}

/* The points at which the ranks synchronise again after a failure, outermost first. */
enum rejoin_point {
    AFTER_PROGRAM,
    AFTER_CALL,   /* the end of a public function */
    AFTER_ATTEMPT /* the end of a step whose failure has a fallback */
};

/* Gives every rank the status and message of the lowest rank that failed, or STARCG_OK. */
starcg_status ranks_conclude(const starcg_ranks *ranks, enum rejoin_point point, starcg_status status);

/* The vote without an operation. It fails on all ranks or on none. */
starcg_status ranks_vote(const starcg_ranks *ranks, starcg_status status);

starcg_status ranks_combine(const starcg_ranks *ranks, double *values, int32_t count, enum combination how);

/* A logical OR over the ranks. */
starcg_status ranks_any(const starcg_ranks *ranks, bool *flag);

starcg_status ranks_sum(const starcg_ranks *ranks, int64_t *count);

starcg_status ranks_broadcast(const starcg_ranks *ranks, void *bytes, size_t size, int32_t root);

/* Fails on a rank whose bytes differ from rank 0's. `what` names them in the message. */
starcg_status ranks_check_same(const starcg_ranks *ranks, const void *bytes, size_t size, const char *what);

/* Allgather of `size` bytes from each rank. The caller frees *all. */
starcg_status ranks_gather(const starcg_ranks *ranks, const void *own, size_t size, void **all);

/* Makes the ownership ranges from each rank's count: rank i owns the indices from cuts[i] up to cuts[i + 1]. The caller
 * frees *cuts. */
starcg_status ranks_cut(const starcg_ranks *ranks, int64_t own, int64_t **cuts);

/* The rank that owns a global index. */
int32_t owner_of(const starcg_ranks *ranks, const int64_t *cuts, int64_t index);

/* Makes empty parcels. Free them after a failure too. */
starcg_status parcels_create(const starcg_ranks *ranks, struct parcels *parcels);
void parcels_put(const struct parcels *parcels, int32_t rank, const void *item, size_t size);
void parcels_free(struct parcels *parcels);

/* Calls parcels_put for each item that this rank sends. It runs twice: first to count the items, then to copy them. */
typedef void packing_function(const void *context, const struct parcels *parcels);

/* An all-to-all exchange of the items that `pack` puts. The receivers need not know the counts. Free `in` after a
 * failure too. */
starcg_status ranks_deliver(const starcg_ranks *ranks, packing_function *pack, const void *context, size_t size,
                            struct parcels *in);

/* The same exchange for items that are already grouped by rank. */
starcg_status ranks_swap(const starcg_ranks *ranks, struct parcels out, size_t size, struct parcels *in);

#endif
