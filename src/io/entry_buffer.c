#include "io/entry_buffer.h"

#include "base/error.h"
#include "base/memory.h"

enum { CLOSED = -1 };

/* Scatters rank 0's `count` items evenly over the ranks. The others pass a count of 0. */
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

static starcg_status add_part(struct entry_buffer *entry_buffer, const struct triplets *batch)
{
    if (!reserve(&entry_buffer->parts, &entry_buffer->capacity, entry_buffer->count + 1, sizeof *entry_buffer->parts))
        return STARCG_NO_MEMORY;
    struct triplets *const part = &entry_buffer->parts[entry_buffer->count++];
    *part = (struct triplets){.parts = batch->parts};
    TRY(scatter(entry_buffer->ranks, batch->positions, batch->count, sizeof *batch->positions,
                (void **)&part->positions, &part->count));
    return batch->parts == 0 ? STARCG_OK
                             : scatter(entry_buffer->ranks, batch->values, batch->count,
                                       (size_t)batch->parts * sizeof(double), (void **)&part->values, &part->count);
}

starcg_status entry_buffer_batch(void *context, const struct triplets *entries)
{
    struct entry_buffer *const entry_buffer = context;
    int32_t parts = entries->parts;
    TRY(ranks_broadcast(entry_buffer->ranks, &parts, sizeof parts, 0));
    return add_part(entry_buffer, entries);
}

starcg_status entry_buffer_close(const struct entry_buffer *entry_buffer)
{
    return ranks_broadcast(entry_buffer->ranks, &(int32_t){CLOSED}, sizeof(int32_t), 0);
}

starcg_status entry_buffer_receive(struct entry_buffer *entry_buffer)
{
    for (struct triplets batch = {0};;) {
        TRY(ranks_broadcast(entry_buffer->ranks, &batch.parts, sizeof batch.parts, 0));
        if (batch.parts == CLOSED)
            return STARCG_OK;
        TRY(add_part(entry_buffer, &batch));
    }
}

void entry_buffer_free(struct entry_buffer *entry_buffer)
{
    while (entry_buffer->count > 0)
        triplets_free(&entry_buffer->parts[--entry_buffer->count]);
    free(entry_buffer->parts);
}
