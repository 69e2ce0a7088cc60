#include "io/entry_buffer.h"

#include "base/error.h"
#include "base/memory.h"

enum { CLOSED = -1 };

/* The first rank's items, of which there are `count`. */
static starcg_status scatter(const starcg_ranks *ranks, void *items, int64_t count, size_t size, void **own,
                             int64_t *own_count)
{
    struct parcels out, in = {NULL, NULL};
    TRY(parcels_create(ranks, &out));
    for (int32_t rank = 0; rank <= rank_count(ranks); rank++)
        out.starts[rank] = count * rank / rank_count(ranks);
    const starcg_status status = ranks_swap(ranks, (struct parcels){items, out.starts}, size, &in);
    *own = in.items;
    *own_count = status == STARCG_OK ? in.starts[rank_count(ranks)] : 0;
    free(in.starts);
    parcels_free(&out);
    return status;
}

static starcg_status add_part(struct stash *stash, const struct triplets *batch)
{
    if (!reserve(&stash->parts, &stash->capacity, stash->count + 1, sizeof *stash->parts))
        return STARCG_NO_MEMORY;
    struct triplets *const part = &stash->parts[stash->count++];
    *part = (struct triplets){.parts = batch->parts};
    TRY(scatter(stash->ranks, batch->positions, batch->count, sizeof *batch->positions, (void **)&part->positions,
                &part->count));
    return batch->parts == 0 ? STARCG_OK
                             : scatter(stash->ranks, batch->values, batch->count, (size_t)batch->parts * sizeof(double),
                                       (void **)&part->values, &part->count);
}

starcg_status stash_batch(void *context, const struct triplets *entries)
{
    struct stash *const stash = context;
    int32_t parts = entries->parts;
    TRY(ranks_broadcast(stash->ranks, &parts, sizeof parts, 0));
    return add_part(stash, entries);
}

starcg_status stash_close(const struct stash *stash)
{
    return ranks_broadcast(stash->ranks, &(int32_t){CLOSED}, sizeof(int32_t), 0);
}

starcg_status stash_receive(struct stash *stash)
{
    for (struct triplets batch = {0};;) {
        TRY(ranks_broadcast(stash->ranks, &batch.parts, sizeof batch.parts, 0));
        if (batch.parts == CLOSED)
            return STARCG_OK;
        TRY(add_part(stash, &batch));
    }
}

void stash_free(struct stash *stash)
{
    while (stash->count > 0)
        triplets_free(&stash->parts[--stash->count]);
    free(stash->parts);
}
