#include "matrix/blocked.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/nearby.h"

/* A packed block is a vector of units this large, so that its length fits StarPU's 32 bits. */
enum { PACKED_UNIT = 256 };

block_vector block_vector_create(struct pool *pool, const struct space *space)
{
    block_vector vector = pool_handles(pool, space->partition->blocks);
    for (int32_t block = 0; vector != NULL && block < space->partition->blocks; block++)
        vector[block] = pool_vector(pool, block_rows(space->partition, block) * space->columns, type_size(space->type));
    return pool->status == STARCG_OK ? vector : NULL;
}

static struct range block_range(const struct partition *partition, int32_t block)
{
    return (struct range){partition->starts[block], partition->starts[block + 1]};
}

/* A block on its way: made on any thread, and then registered with StarPU by the caller's. */
struct draft {
    void *packed;
    int32_t *ghosts; /* ascending columns */
};

struct packing {
    struct block_matrix *blocked;
    struct sell_source source;
    struct draft *drafts;
};

static starcg_status pack_block(void *context, int32_t block)
{
    const struct packing *const packing = context;
    const struct block_matrix *const blocked = packing->blocked;
    struct draft *const draft = &packing->drafts[block];
    struct sell_source source = packing->source;
    struct ghosts ghosts;
    if (block_rows(blocked->rows, block) == 0)
        return STARCG_OK;
    source.rows = block_range(blocked->rows, block);
    source.ghosts = &ghosts;
    starcg_status status = ghosts_find(source.matrix, source.rows, block_range(blocked->cols, block), &ghosts);
    if (status == STARCG_OK)
        status = sell_pack(&source, &blocked->blocks[block].layout, &draft->packed);
    if (status == STARCG_OK && (draft->ghosts = allocate(ghosts.count, sizeof *draft->ghosts)) == NULL)
        status = STARCG_NO_MEMORY;
    if (status == STARCG_OK)
        ghosts_list(&ghosts, draft->ghosts);
    ghosts_free(&ghosts);
    return status;
}

static starcg_status add_links(struct block_matrix *blocked, int32_t block, const int32_t *ghosts)
{
    struct matrix_block *const own = &blocked->blocks[block];
    own->first_link = blocked->link_count;
    for (int32_t from = 0, first = 0, end = 0; first < own->layout.ghosts; from++, first = end) {
        while (end < own->layout.ghosts && ghosts[end] < blocked->cols->starts[from + 1])
            end++;
        if (end == first)
            continue;
        if (!reserve(&blocked->links, &blocked->link_capacity, blocked->link_count + 1, sizeof *blocked->links))
            return STARCG_NO_MEMORY;
        int32_t *const indices = allocate(end - first, sizeof *indices);
        if (indices == NULL)
            return STARCG_NO_MEMORY;
        for (int32_t i = first; i < end; i++)
            indices[i - first] = (int32_t)(ghosts[i] - blocked->cols->starts[from]);
        blocked->links[blocked->link_count++] = (struct link){
            from, block, end - first, pool_constant(&blocked->pool, indices, end - first, sizeof *indices)};
        own->links++;
    }
    return blocked->pool.status;
}

starcg_status block_matrix_create(const struct plan *plan, struct sell_source source, const struct partition *rows,
                                  const struct partition *cols, struct block_matrix *blocked)
{
    *blocked = (struct block_matrix){
        .rows = rows, .cols = cols, .blocks = allocate_zeroed(rows->blocks, sizeof *blocked->blocks)};
    struct packing packing = {blocked, source, NULL};
    if (blocked->blocks == NULL || (packing.drafts = allocate_zeroed(rows->blocks, sizeof *packing.drafts)) == NULL)
        return STARCG_NO_MEMORY;
    starcg_status status = prepare_blocks(plan, rows->blocks, pack_block, &packing);
    for (int32_t block = 0; block < rows->blocks; block++) {
        const struct draft draft = packing.drafts[block];
        struct matrix_block *const own = &blocked->blocks[block];
        if (draft.packed != NULL)
            own->packed = pool_constant(&blocked->pool, draft.packed, own->layout.bytes / PACKED_UNIT, PACKED_UNIT);
        if (status == STARCG_OK)
            status = add_links(blocked, block, draft.ghosts);
        free(draft.ghosts);
    }
    free(packing.drafts);
    return status;
}

starcg_status block_matrix_adopt(const struct partition *rows, const struct partition *cols,
                                 const struct sell_layout *layout, struct gpu_memory packed,
                                 struct block_matrix *blocked)
{
    *blocked = (struct block_matrix){.rows = rows, .cols = cols, .blocks = allocate(1, sizeof *blocked->blocks)};
    starpu_data_handle_t handle = pool_gpu_constant(&blocked->pool, packed, layout->bytes / PACKED_UNIT, PACKED_UNIT);
    if (blocked->blocks == NULL)
        return STARCG_NO_MEMORY;
    *blocked->blocks = (struct matrix_block){.layout = *layout, .packed = handle};
    return blocked->pool.status;
}

void block_matrix_upload(const struct block_matrix *blocked, const struct plan *plan)
{
    for (int32_t block = 0; blocked->blocks != NULL && block < blocked->rows->blocks; block++)
        plan_upload(plan, block, blocked->blocks[block].packed);
}

void block_matrix_free(struct block_matrix *blocked)
{
    pool_free(&blocked->pool);
    free(blocked->blocks);
    free(blocked->links);
    *blocked = (struct block_matrix){0};
}

block_vector ghost_vector_create(struct pool *pool, const struct block_matrix *blocked, starcg_type type,
                                 int32_t columns)
{
    block_vector ghosts = pool_handles(pool, blocked->rows->blocks);
    for (int32_t block = 0; ghosts != NULL && block < blocked->rows->blocks; block++)
        ghosts[block] = pool_vector(pool, (int64_t)blocked->blocks[block].layout.ghosts * columns, type_size(type));
    return ghosts;
}

struct halo halo_create(struct pool *pool, const struct block_matrix *blocked, starcg_type type, int32_t columns)
{
    const struct halo halo = {pool_handles(pool, blocked->link_count),
                              ghost_vector_create(pool, blocked, type, columns)};
    for (int64_t link = 0; halo.exports != NULL && link < blocked->link_count; link++)
        halo.exports[link] = pool_message(pool, blocked->links[link].count * columns, type_size(type));
    return halo;
}

static struct site site_with_rows(const struct space *space, int32_t block, int64_t rows)
{
    return block_site(space->plan, block, (struct shape){rows, space->columns, space->type});
}

struct site ghost_site(const struct space *space, const struct block_matrix *blocked, int32_t block)
{
    return site_with_rows(space, block, blocked->blocks[block].layout.ghosts);
}

void export_boundaries(const struct space *space, const struct block_matrix *blocked, const struct halo *halo,
                       block_vector x, block_vector weights)
{
    for (int64_t i = 0; i < blocked->link_count; i++) {
        const struct link *const link = &blocked->links[i];
        submit_pack(site_with_rows(space, link->from, link->count), link->indices, x[link->from],
                    weights != NULL ? weights[link->from] : NULL, halo->exports[i]);
    }
}

void import_boundaries(const struct space *space, const struct block_matrix *blocked, const struct halo *halo)
{
    plan_exchange(space->plan);
    for (int32_t block = 0; block < blocked->rows->blocks; block++) {
        const struct matrix_block *const own = &blocked->blocks[block];
        submit_gather(ghost_site(space, blocked, block), halo->exports + own->first_link, own->links,
                      halo->ghosts[block]);
    }
}

void multiply_block(const struct space *space, const struct block_matrix *blocked, int32_t block, block_vector x,
                    block_vector ghosts, block_vector y, struct sum_handles sums)
{
    const struct matrix_block *const own = &blocked->blocks[block];
    submit_spmv(site_of(space, block), &own->layout, own->packed, x[block], ghosts[block], y[block], sums);
}
