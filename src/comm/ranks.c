#include "comm/ranks.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { IN_EXCHANGE = AFTER_ATTEMPT + 1 };

struct failure {
    starcg_status status;
    char message[2048];
};

/* Broadcasts the status and message of a rank that failed. Bad input concerns all ranks, but a machine's failure
 * concerns one, so such a message names the rank. */
static starcg_status broadcast_failure(const starcg_ranks *ranks, int32_t rank, starcg_status status)
{
    struct failure failure = {status, ""};
    const char *const message = starcg_last_error();
    if (status >= STARCG_NO_MEMORY && strncmp(message, "rank ", strlen("rank ")) != 0 && ranks->all.size > 1)
        snprintf(failure.message, sizeof failure.message, "rank %d: %.2000s", rank, message);
    else
        snprintf(failure.message, sizeof failure.message, "%s", message);
    ranks->all.collectives->broadcast(ranks->all, &failure, sizeof failure, rank);
    return FAIL(failure.status, "%s", failure.message);
}

/* Repeats the vote until no rank is at a rejoin point deeper than `depth`. */
static starcg_status vote_at(const starcg_ranks *ranks, int32_t depth, starcg_status status)
{
    enum { FAILING, DEEPEST, SHALLOWEST, BALLOT };
    if (ranks != ranks_self())
        TRY(transport_check_process());
    for (bool again = true; again;) {
        double ballot[BALLOT] = {status != STARCG_OK ? ranks->all.size - ranks->all.rank : 0, depth, -depth};
        ranks->all.collectives->allreduce(ranks->all, ballot, BALLOT, COMBINE_MAX);
        if (ballot[FAILING] > 0)
            status = broadcast_failure(ranks, ranks->all.size - (int32_t)ballot[FAILING], status);
        else if (ballot[DEEPEST] != -ballot[SHALLOWEST])
            status = FAIL(STARCG_INVALID, "the ranks did not all make the same calls");
        again = ballot[DEEPEST] > depth;
    }
    return status;
}

starcg_status ranks_conclude(const starcg_ranks *ranks, enum rejoin_point point, starcg_status status)
{
    return vote_at(ranks, (int32_t)point, status);
}

starcg_status ranks_vote(const starcg_ranks *ranks, starcg_status status)
{
    return vote_at(ranks, IN_EXCHANGE, status);
}

starcg_status ranks_combine(const starcg_ranks *ranks, double *values, int32_t count, enum combination how)
{
    TRY(ranks_vote(ranks, STARCG_OK));
    ranks->all.collectives->allreduce(ranks->all, values, count, how);
    return STARCG_OK;
}

starcg_status ranks_any(const starcg_ranks *ranks, bool *flag)
{
    double value = *flag;
    TRY(ranks_combine(ranks, &value, 1, COMBINE_MAX));
    *flag = value != 0;
    return STARCG_OK;
}

starcg_status ranks_sum(const starcg_ranks *ranks, int64_t *count)
{
    double value = (double)*count;
    TRY(ranks_combine(ranks, &value, 1, COMBINE_SUM));
    *count = (int64_t)value;
    return STARCG_OK;
}

starcg_status ranks_broadcast(const starcg_ranks *ranks, void *bytes, size_t size, int32_t root)
{
    TRY(ranks_vote(ranks, STARCG_OK));
    ranks->all.collectives->broadcast(ranks->all, bytes, size, root);
    return STARCG_OK;
}

starcg_status ranks_check_same(const starcg_ranks *ranks, const void *bytes, size_t size, const char *what)
{
    void *const first = allocate(1, size);
    if (first == NULL)
        return STARCG_NO_MEMORY;
    starcg_status status = ranks_broadcast(ranks, memcpy(first, bytes, size), size, 0);
    if (status == STARCG_OK && memcmp(first, bytes, size) != 0)
        status = FAIL(STARCG_INVALID, "ranks 0 and %d differ in %s", ranks->all.rank, what);
    free(first);
    return status;
}

starcg_status ranks_gather(const starcg_ranks *ranks, const void *own, size_t size, void **all)
{
    if ((*all = allocate(ranks->all.size + 1, size)) == NULL)
        return STARCG_NO_MEMORY;
    TRY(ranks_vote(ranks, STARCG_OK));
    ranks->all.collectives->allgather(ranks->all, own, size, *all);
    return STARCG_OK;
}

/* Exclusive prefix sum of one count for each rank, followed by the total. */
static void add_up(const starcg_ranks *ranks, int64_t *counts)
{
    int64_t total = 0;
    for (int32_t rank = 0; rank < ranks->all.size; rank++) {
        const int64_t count = counts[rank];
        counts[rank] = total;
        total += count;
    }
    counts[ranks->all.size] = total;
}

starcg_status ranks_cut(const starcg_ranks *ranks, int64_t own, int64_t **cuts)
{
    TRY(ranks_gather(ranks, &own, sizeof own, (void **)cuts));
    add_up(ranks, *cuts);
    return STARCG_OK;
}

int32_t owner_of(const starcg_ranks *ranks, const int64_t *cuts, int64_t index)
{
    int32_t low = 0;
    for (int32_t count = ranks->all.size; count > 1; count -= count / 2)
        low += cuts[low + count / 2] <= index ? count / 2 : 0;
    return low;
}

starcg_status parcels_create(const starcg_ranks *ranks, struct parcels *parcels)
{
    *parcels = (struct parcels){NULL, allocate_zeroed(ranks->all.size + 2, sizeof(int64_t))};
    return parcels->starts != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

/* In the counting pass, starts[i + 1] counts rank i's items. In the copying pass, it is where the next of them goes. */
void parcels_put(const struct parcels *parcels, int32_t rank, const void *item, size_t size)
{
    const int64_t place = parcels->starts[rank + 1]++;
    if (parcels->items != NULL)
        memcpy((char *)parcels->items + (size_t)place * size, item, size);
}

void parcels_free(struct parcels *parcels)
{
    free(parcels->items);
    free(parcels->starts);
    *parcels = (struct parcels){NULL, NULL};
}

starcg_status ranks_swap(const starcg_ranks *ranks, struct parcels out, size_t size, struct parcels *in)
{
    TRY(parcels_create(ranks, in));
    int64_t *const counts = allocate(ranks->all.size, sizeof *counts);
    const starcg_status status = counts != NULL ? ranks_vote(ranks, STARCG_OK) : STARCG_NO_MEMORY;
    for (int32_t rank = 0; status == STARCG_OK && rank < ranks->all.size; rank++)
        counts[rank] = out.starts[rank + 1] - out.starts[rank];
    if (status == STARCG_OK)
        ranks->all.collectives->alltoall(ranks->all, counts, in->starts);
    free(counts);
    TRY(status);
    add_up(ranks, in->starts);
    if ((in->items = allocate(in->starts[ranks->all.size], size)) == NULL)
        return STARCG_NO_MEMORY;
    TRY(ranks_vote(ranks, STARCG_OK));
    ranks->all.collectives->alltoallv(ranks->all, out, *in, size);
    return STARCG_OK;
}

starcg_status ranks_deliver(const starcg_ranks *ranks, packing_function *pack, const void *context, size_t size,
                            struct parcels *in)
{
    struct parcels out;
    *in = (struct parcels){NULL, NULL};
    TRY(parcels_create(ranks, &out));
    pack(context, &out);
    add_up(ranks, out.starts + 1);
    out.items = allocate(out.starts[ranks->all.size + 1], size);
    if (out.items != NULL)
        pack(context, &out);
    const starcg_status status = out.items != NULL ? ranks_swap(ranks, out, size, in) : STARCG_NO_MEMORY;
    parcels_free(&out);
    return status;
}

starcg_status starcg_ranks_place(const starcg_ranks *ranks, int32_t *rank, int32_t *count)
{
    REQUIRE(ranks);
    if (rank != NULL)
        *rank = ranks->all.rank;
    if (count != NULL)
        *count = ranks->all.size;
    return STARCG_OK;
}

starcg_status starcg_ranks_agree(starcg_ranks *ranks, starcg_status status, const char *message)
{
    REQUIRE(ranks);
    if (status != STARCG_OK && message != NULL && message != starcg_last_error())
        set_error("%s", message);
    return ranks_conclude(ranks, AFTER_PROGRAM, status);
}

void starcg_ranks_free(starcg_ranks *ranks)
{
    if (ranks == NULL || --ranks->holders > 0 || transport_check_process() != STARCG_OK)
        return;
    ranks->give_back();
    transport_close(ranks->all);
    if (ranks->started_mpi)
        transport_stop();
    free(ranks);
}

static starcg_status gather_for_caller(const starcg_ranks *ranks, const void *own, size_t size, void *all)
{
    if (own == NULL || all == NULL || size > INT32_MAX)
        return FAIL(STARCG_INVALID, "starcg_ranks_gather takes two buffers, and up to %d bytes", INT32_MAX);
    TRY(ranks_check_same(ranks, &size, sizeof size, "the size to gather"));
    TRY(ranks_vote(ranks, STARCG_OK));
    ranks->all.collectives->allgather(ranks->all, own, size, all);
    return STARCG_OK;
}

starcg_status starcg_ranks_gather(starcg_ranks *ranks, const void *own, size_t size, void *all)
{
    REQUIRE(ranks);
    return ranks_conclude(ranks, AFTER_CALL, gather_for_caller(ranks, own, size, all));
}
