#include "sparse/distribute_array.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* Redistributes the rows, keeping their global order. `to` is already allocated with its new size. */
static starcg_status move_rows(const starcg_ranks *ranks, const starcg_array *from, const starcg_array *to)
{
    const size_t size = type_size(to->type);
    const int32_t rank = rank_of(ranks);
    int64_t *old = NULL, *new = NULL;
    starcg_status status = ranks_cut(ranks, from->rows, &old);
    if (status == STARCG_OK)
        status = ranks_cut(ranks, to->rows, &new);
    if (status == STARCG_OK) {
        const struct range sent = {old[rank], old[rank + 1]}, received = {new[rank], new[rank + 1]};
        for (int32_t i = 0; i <= rank_count(ranks); i++) {
            new[i] = max64(sent.begin, min64(new[i], sent.end)) - sent.begin;
            old[i] = max64(received.begin, min64(old[i], received.end)) - received.begin;
        }
        status = ranks_vote(ranks, STARCG_OK);
    }
    for (int64_t column = 0; status == STARCG_OK && column < to->columns; column++)
        ranks->all.collectives->alltoallv(
            ranks->all, (struct parcels){(char *)from->values + (size_t)(column * from->rows) * size, new},
            (struct parcels){(char *)to->values + (size_t)(column * to->rows) * size, old}, size);
    free(old);
    free(new);
    return status;
}

starcg_status array_distribute(const starcg_ranks *ranks, const starcg_array *whole, int64_t rows, starcg_array **own)
{
    int64_t shape[] = {whole != NULL ? whole->type : 0, whole != NULL ? whole->columns : 0};
    TRY(ranks_broadcast(ranks, shape, sizeof shape, 0));
    TRY(starcg_array_create((starcg_type)shape[0], rows, shape[1], own));
    return move_rows(ranks, rank_of(ranks) == 0 && whole != NULL ? whole : &(starcg_array){.values = (*own)->values},
                     *own);
}

starcg_status array_collect(const starcg_ranks *ranks, const starcg_array *own, starcg_array **whole)
{
    const int64_t shape[] = {own->type, own->columns};
    int64_t rows = own->rows;
    TRY(ranks_check_same(ranks, shape, sizeof shape, "the type or the columns of the array"));
    TRY(ranks_sum(ranks, &rows));
    TRY(starcg_array_create(own->type, rank_of(ranks) == 0 ? rows : 0, own->columns, whole));
    return move_rows(ranks, own, *whole);
}
