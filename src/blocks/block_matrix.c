#include "blocks/block_matrix.h"

#include "base/memory.h"
#include "blocks/first_touch.h"
#include "blocks/links.h"

/* A packed block is a vector of units this large, so that its length fits StarPU's 32 bits. */
enum { PACKED_UNIT = 256 };

static struct range block_range(const struct partition *partition, int32_t block, int64_t shift)
{
    return (struct range){shift + partition->starts[block], shift + partition->starts[block + 1]};
}

/* Blocks are made on any thread, and then registered with StarPU by the caller's. */
struct packing {
    struct block_matrix *blocked;
    struct sell_source source;
    const struct index_map *map;
    void **packed;
    int32_t **ghosts; /* ascending columns */
};

static starcg_status pack_block(void *context, int32_t block)
{
    const struct packing *const packing = context;
    const struct block_matrix *const blocked = packing->blocked;
    struct sell_source source = packing->source;
    struct ghosts ghosts;
    if (block_rows(blocked->rows, block) == 0)
        return STARCG_OK;
    source.rows = block_range(blocked->rows, block, source.rows.begin);
    source.ghosts = &ghosts;
    starcg_status status =
        ghosts_find(source.matrix, source.rows, block_range(blocked->cols, block, packing->map->below), &ghosts);
    if (status == STARCG_OK)
        status = sell_pack(&source, &blocked->blocks[block].layout, &packing->packed[block]);
    if (status == STARCG_OK && (packing->ghosts[block] = allocate(ghosts.count, sizeof(int32_t))) == NULL)
        status = STARCG_NO_MEMORY;
    if (status == STARCG_OK)
        ghosts_list(&ghosts, packing->ghosts[block]);
    ghosts_free(&ghosts);
    return status;
}

static starcg_status pack_and_link(const struct task_builder *builder, struct packing *packing)
{
    struct block_matrix *const blocked = packing->blocked;
    starcg_status status = prepare_blocks(builder, blocked->rows->blocks, pack_block, packing);
    for (int32_t block = 0; block < blocked->rows->blocks; block++) {
        struct matrix_block *const own = &blocked->blocks[block];
        if (packing->packed[block] != NULL)
            own->packed =
                pool_constant(&blocked->pool, packing->packed[block], own->layout.bytes / PACKED_UNIT, PACKED_UNIT);
    }
    if (status == STARCG_OK)
        status = link_blocks(blocked, packing->map, packing->ghosts);
    for (int32_t block = 0; block < blocked->rows->blocks; block++)
        free(packing->ghosts[block]);
    return status;
}

starcg_status block_matrix_create(const struct task_builder *builder, struct sell_source source,
                                  const struct index_map *map, const struct partition *rows,
                                  const struct partition *cols, struct block_matrix *blocked)
{
    *blocked = (struct block_matrix){
        .rows = rows, .cols = cols, .blocks = allocate_zeroed(rows->blocks, sizeof *blocked->blocks)};
    struct packing packing = {blocked, source, map, allocate_zeroed(rows->blocks, sizeof(void *)),
                              allocate_zeroed(rows->blocks, sizeof(int32_t *))};
    const starcg_status status = blocked->blocks != NULL && packing.packed != NULL && packing.ghosts != NULL
                                     ? pack_and_link(builder, &packing)
                                     : STARCG_NO_MEMORY;
    free((void *)packing.packed);
    free((void *)packing.ghosts);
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

void block_matrix_upload(const struct block_matrix *blocked, const struct task_builder *builder)
{
    for (int32_t block = 0; blocked->blocks != NULL && block < blocked->rows->blocks; block++)
        builder_upload(builder, block, blocked->blocks[block].packed);
}

void block_matrix_free(struct block_matrix *blocked)
{
    pool_free(&blocked->pool);
    free(blocked->blocks);
    free(blocked->links);
    free(blocked->ranges);
    *blocked = (struct block_matrix){0};
}
