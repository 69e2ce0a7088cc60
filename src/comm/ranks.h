/* What the ranks do together on the host. A process alone has ranks_self().
 *
 * Every exchange begins with a vote on whether any rank has failed. A rank that fails simply returns, and then votes in
 * ranks_conclude until the others have failed their way there too. So no rank is ever left waiting. */
#ifndef STARCG_COMM_RANKS_H
#define STARCG_COMM_RANKS_H

#include <stdatomic.h>

#include "comm/transport.h"
#include "starcg/ranks.h"

struct starcg_ranks {
    struct group_of_ranks all;
    _Atomic int32_t holders;
    bool started_mpi;
    void (*give_back)(void); /* the share of the host */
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

/* Where the ranks meet again after a failure, from the outside in. */
enum rejoin_point {
    AFTER_PROGRAM,
    AFTER_CALL,   /* of a public function */
    AFTER_ATTEMPT /* whose failure is put up with */
};

/* Gives all the same status and message. */
starcg_status ranks_conclude(const starcg_ranks *ranks, enum rejoin_point point, starcg_status status);

/* The vote alone. It fails on all ranks or on none. */
starcg_status ranks_vote(const starcg_ranks *ranks, starcg_status status);

starcg_status ranks_combine(const starcg_ranks *ranks, double *values, int32_t count, enum combination how);

/* Sets the flag if any rank has. */
starcg_status ranks_any(const starcg_ranks *ranks, bool *flag);

starcg_status ranks_sum(const starcg_ranks *ranks, int64_t *count);

starcg_status ranks_broadcast(const starcg_ranks *ranks, void *bytes, size_t size, int32_t root);

/* Refuses bytes that differ from the first rank's, as `what`. */
starcg_status ranks_check_same(const starcg_ranks *ranks, const void *bytes, size_t size, const char *what);

/* Free the result. */
starcg_status ranks_gather(const starcg_ranks *ranks, const void *own, size_t size, void **all);

/* Cuts are where each rank's run begins, and the end. These are for runs of `own` each. Free them. */
starcg_status ranks_cut(const starcg_ranks *ranks, int64_t own, int64_t **cuts);

/* Of an index within the cuts. */
int32_t owner_of(const starcg_ranks *ranks, const int64_t *cuts, int64_t index);

/* With no items yet. Free them after a failure too. */
starcg_status parcels_create(const starcg_ranks *ranks, struct parcels *parcels);
void parcels_put(const struct parcels *parcels, int32_t rank, const void *item, size_t size);
void parcels_free(struct parcels *parcels);

/* Calls parcels_put for each item that the rank has to send. It runs twice, first only to count them. */
typedef void packing_function(const void *context, const struct parcels *parcels);

/* Packs parcels, and swaps them for those that are meant for this rank. Free `in` after a failure too. */
starcg_status ranks_deliver(const starcg_ranks *ranks, packing_function *pack, const void *context, size_t size,
                            struct parcels *in);

/* The same for parcels that are at hand. */
starcg_status ranks_swap(const starcg_ranks *ranks, struct parcels out, size_t size, struct parcels *in);

#endif
