#include "blocks/halo.h"

block_vector ghost_vector_create(struct pool *pool, const struct block_matrix *blocked, starcg_type type,
                                 int32_t columns)
{
    block_vector ghosts = pool_handles(pool, blocked->rows->blocks);
    for (int32_t block = 0; ghosts != NULL && block < blocked->rows->blocks; block++)
        ghosts[block] = pool_vector(pool, (int64_t)blocked->blocks[block].layout.ghosts * columns, type_size(type));
    return ghosts;
}

struct halo halo_create(struct pool *pool, const struct block_matrix *blocked, const struct space *space)
{
    const struct halo halo = {pool_handles(pool, blocked->link_count),
                              ghost_vector_create(pool, blocked, space->type, space->columns),
                              plan_new_tags(space->plan)};
    for (int64_t i = 0; halo.exports != NULL && i < blocked->link_count; i++)
        halo.exports[i] = (blocked->links[i].to == ELSEWHERE || blocked->links[i].from == ELSEWHERE
                               ? pool_letter
                               : pool_message)(pool, blocked->links[i].count * space->columns, type_size(space->type));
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
        if (link->from != ELSEWHERE)
            submit_pack(site_with_rows(space, link->from, link->count), link->indices, x[link->from],
                        weights != NULL ? weights[link->from] : NULL, halo->exports[i]);
    }
    plan_meet(space->plan);
    for (int64_t i = 0; plan_ranks(space->plan) != NULL && i < blocked->link_count; i++) {
        const struct link *const link = &blocked->links[i];
        if (link->from == ELSEWHERE || link->to == ELSEWHERE)
            plan_post(space->plan, (struct message){halo->exports[i], link->peer, link->to == ELSEWHERE,
                                                    halo->first_tag + link->number});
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
