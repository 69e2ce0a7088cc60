#include "blocks/halo.h"

block_vector ghost_vector_create(struct pool *pool, const struct block_matrix *blocked, starcg_type type,
                                 int32_t columns)
{
    block_vector ghosts = pool_handles(pool, blocked->rows->blocks);
    for (int32_t block = 0; ghosts != NULL && block < blocked->rows->blocks; block++)
        ghosts[block] = pool_vector(pool, (int64_t)blocked->blocks[block].layout.ghosts * columns, type_size(type));
    return ghosts;
}

struct halo halo_create(struct pool *pool, const struct block_matrix *blocked, const struct vector_layout *layout)
{
    const size_t size = type_size(layout->type);
    const struct halo halo = {pool_handles(pool, blocked->rows->blocks), pool_handles(pool, blocked->link_count),
                              ghost_vector_create(pool, blocked, layout->type, layout->columns),
                              builder_new_tags(layout->builder)};
    for (int32_t block = 0; halo.boundaries != NULL && block < blocked->rows->blocks; block++)
        if (blocked->blocks[block].boundary_rows > 0)
            halo.boundaries[block] = pool_message(pool, blocked->blocks[block].boundary_rows * layout->columns, size);
    for (int64_t i = 0; halo.boundaries != NULL && halo.exports != NULL && i < blocked->link_count; i++) {
        const struct link *const link = &blocked->links[i];
        halo.exports[i] = link->to == ELSEWHERE || link->from == ELSEWHERE
                              ? pool_letter(pool, link->count * layout->columns, size)
                              : halo.boundaries[link->from];
    }
    return halo;
}

static struct step_target target_with_rows(const struct vector_layout *layout, int32_t block, int64_t rows)
{
    return target_at(layout->builder, block, (struct shape){rows, layout->columns, layout->type});
}

struct step_target ghost_target(const struct vector_layout *layout, const struct block_matrix *blocked, int32_t block)
{
    return target_with_rows(layout, block, blocked->blocks[block].layout.ghosts);
}

void export_boundaries(const struct vector_layout *layout, const struct block_matrix *blocked, const struct halo *halo,
                       block_vector x)
{
    for (int32_t block = 0; block < blocked->rows->blocks; block++) {
        const struct matrix_block *const own = &blocked->blocks[block];
        if (own->boundary_rows > 0)
            submit_pack(target_with_rows(layout, block, own->boundary_rows), own->boundary, x[block],
                        halo->boundaries[block]);
    }
    for (int64_t i = 0; i < blocked->link_count; i++) {
        const struct link *const link = &blocked->links[i];
        if (link->to == ELSEWHERE)
            submit_pack(target_with_rows(layout, link->from, link->count), link->indices, x[link->from],
                        halo->exports[i]);
    }
    builder_vote(layout->builder);
    for (int64_t i = 0; i < blocked->link_count; i++) {
        const struct link *const link = &blocked->links[i];
        if (link->from == ELSEWHERE || link->to == ELSEWHERE)
            builder_post(layout->builder, (struct message){halo->exports[i], link->peer, link->to == ELSEWHERE,
                                                           halo->first_tag + link->number});
    }
}

void import_boundaries(const struct vector_layout *layout, const struct block_matrix *blocked, const struct halo *halo)
{
    if (blocked->link_count == 0)
        return;
    builder_exchange(layout->builder);
    for (int32_t block = 0; block < blocked->rows->blocks; block++) {
        const struct matrix_block *const own = &blocked->blocks[block];
        submit_gather_rows(ghost_target(layout, blocked, block), halo->exports + own->first_link,
                           blocked->ranges + own->first_link, own->links, halo->ghosts[block]);
    }
}
