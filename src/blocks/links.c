#include "blocks/links.h"

#include "base/error.h"
#include "base/memory.h"

struct linking {
    struct block_matrix *blocked;
    const struct index_map *map;
    int32_t *const *ghosts;
    const int64_t *starts; /* block starts, `stride` for each rank, padded with the last block's end */
    int64_t stride;
};

/* The block that owns a ghost, and that block's range of global indices. */
struct source {
    int32_t rank, block;
    struct range range;
};

static struct source source_of(const struct linking *job, int32_t place)
{
    const struct index_map *const map = job->map;
    const int64_t index = global_index(map, place);
    const int32_t rank = owner_of(map->ranks, map->cuts, index);
    const int64_t *const starts = job->starts + rank * job->stride, first = map->cuts[rank];
    int32_t block = 0;
    for (int64_t count = job->stride - 1; count > 1; count -= count / 2)
        block += first + starts[block + count / 2] <= index ? (int32_t)(count / 2) : 0;
    return (struct source){rank, block, {first + starts[block], first + starts[block + 1]}};
}

static starcg_status add_link(struct block_matrix *blocked, struct link link)
{
    if (!reserve(&blocked->links, &blocked->link_capacity, blocked->link_count + 1, sizeof link))
        return STARCG_NO_MEMORY;
    blocked->links[blocked->link_count++] = link;
    return blocked->pool.status;
}

static starcg_status link_to(const struct linking *job, int32_t block)
{
    struct block_matrix *const blocked = job->blocked;
    struct matrix_block *const own = &blocked->blocks[block];
    const int32_t *const ghosts = job->ghosts[block];
    own->first_link = blocked->link_count;
    for (int32_t first = 0, end = 0; first < own->layout.ghosts; first = end, own->links++) {
        const struct source source = source_of(job, ghosts[first]);
        const bool here = source.rank == rank_of(job->map->ranks);
        while (end < own->layout.ghosts && global_index(job->map, ghosts[end]) < source.range.end)
            end++;
        TRY(add_link(blocked, (struct link){here ? source.block : ELSEWHERE, block, end - first, NULL, source.rank,
                                            (int32_t)blocked->link_count}));
    }
    return STARCG_OK;
}

/* Gives each link its range, and so each boundary its length. */
static starcg_status measure_boundaries(struct block_matrix *blocked)
{
    if ((blocked->ranges = allocate(blocked->link_count, sizeof *blocked->ranges)) == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < blocked->link_count; i++) {
        const struct link *const link = &blocked->links[i];
        blocked->ranges[i] = (struct row_range){0, (uint32_t)link->count};
        if (link->from != ELSEWHERE) {
            blocked->ranges[i].first = (uint32_t)blocked->blocks[link->from].boundary_rows;
            blocked->blocks[link->from].boundary_rows += link->count;
        }
    }
    return STARCG_OK;
}

static void fill_boundaries(const struct linking *job, int32_t *const *boundaries)
{
    const struct block_matrix *const blocked = job->blocked;
    for (int32_t block = 0; block < blocked->rows->blocks; block++) {
        const struct matrix_block *const own = &blocked->blocks[block];
        const int32_t *ghosts = job->ghosts[block];
        for (int64_t i = own->first_link; i < own->first_link + own->links; ghosts += blocked->links[i++].count) {
            const struct link *const link = &blocked->links[i];
            const int64_t begin = source_of(job, *ghosts).range.begin;
            for (int64_t row = 0; link->from != ELSEWHERE && row < link->count; row++)
                boundaries[link->from][blocked->ranges[i].first + row] =
                    (int32_t)(global_index(job->map, ghosts[row]) - begin);
        }
    }
}

static starcg_status make_boundaries(const struct linking *job)
{
    struct block_matrix *const blocked = job->blocked;
    const int32_t blocks = blocked->rows->blocks;
    TRY(measure_boundaries(blocked));
    int32_t **const boundaries = allocate(blocks, sizeof *boundaries);
    if (boundaries == NULL)
        return STARCG_NO_MEMORY;
    for (int32_t block = 0; block < blocks; block++) {
        struct matrix_block *const own = &blocked->blocks[block];
        boundaries[block] = allocate(own->boundary_rows, sizeof(int32_t));
        own->boundary = pool_constant(&blocked->pool, boundaries[block], own->boundary_rows, sizeof(int32_t));
    }
    if (blocked->pool.status == STARCG_OK)
        fill_boundaries(job, boundaries);
    free((void *)boundaries);
    return blocked->pool.status;
}

/* A rank requests a link from the owner with this header, followed by the indices within the owner's block. */
enum { REQUEST_BLOCK, REQUEST_NUMBER, REQUEST_COUNT, REQUEST_HEAD };

static void put_requests(const void *context, const struct parcels *parcels)
{
    const struct linking *const job = context;
    const int32_t *ghosts = NULL;
    for (const struct link *link = job->blocked->links; link < job->blocked->links + job->blocked->link_count;
         ghosts += link++->count) {
        ghosts = link->number == job->blocked->blocks[link->to].first_link ? job->ghosts[link->to] : ghosts;
        if (link->from != ELSEWHERE || ghosts == NULL)
            continue;
        const struct source source = source_of(job, *ghosts);
        const int32_t head[REQUEST_HEAD] = {source.block, link->number, (int32_t)link->count};
        for (int64_t i = -REQUEST_HEAD; i < link->count; i++) {
            const int32_t number =
                i < 0 ? head[REQUEST_HEAD + i] : (int32_t)(global_index(job->map, ghosts[i]) - source.range.begin);
            parcels_put(parcels, link->peer, &number, sizeof number);
        }
    }
}

static starcg_status link_to_ranks(const struct linking *job)
{
    const starcg_ranks *const ranks = job->map->ranks;
    struct parcels requests;
    starcg_status status = ranks_deliver(ranks, put_requests, job, sizeof(int32_t), &requests);
    for (int32_t rank = 0; status == STARCG_OK && rank < rank_count(ranks); rank++)
        for (int64_t at = requests.starts[rank]; status == STARCG_OK && at < requests.starts[rank + 1];) {
            const int32_t *const request = (const int32_t *)requests.items + at, count = request[REQUEST_COUNT];
            int32_t *const indices = allocate(count, sizeof *indices);
            if (indices != NULL)
                memcpy(indices, request + REQUEST_HEAD, (size_t)count * sizeof *indices);
            status = add_link(job->blocked,
                              (struct link){request[REQUEST_BLOCK], ELSEWHERE, count,
                                            pool_constant(&job->blocked->pool, indices, count, sizeof *indices), rank,
                                            request[REQUEST_NUMBER]});
            at += REQUEST_HEAD + count;
        }
    parcels_free(&requests);
    return status;
}

static starcg_status gather_starts(const starcg_ranks *ranks, const struct partition *own, int64_t *stride,
                                   int64_t **all)
{
    double most = own->blocks;
    TRY(ranks_combine(ranks, &most, 1, COMBINE_MAX));
    *stride = (int64_t)most + 1;
    int64_t *const padded = allocate(*stride, sizeof *padded);
    if (padded == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < *stride; i++)
        padded[i] = own->starts[min64(i, own->blocks)];
    const starcg_status status = ranks_gather(ranks, padded, (size_t)*stride * sizeof *padded, (void **)all);
    free(padded);
    return status;
}

starcg_status link_blocks(struct block_matrix *blocked, const struct index_map *map, int32_t *const *ghosts)
{
    struct linking job = {blocked, map, ghosts, NULL, 0};
    int64_t *all = NULL;
    starcg_status status = gather_starts(map->ranks, blocked->cols, &job.stride, &all);
    job.starts = all;
    for (int32_t block = 0; status == STARCG_OK && block < blocked->rows->blocks; block++)
        status = link_to(&job, block);
    if (status == STARCG_OK)
        status = make_boundaries(&job);
    if (status == STARCG_OK)
        status = link_to_ranks(&job);
    free(all);
    return status;
}
