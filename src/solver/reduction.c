#include "solver/reduction.h"

static int64_t doubles_in(const struct space *space, int64_t roots)
{
    return root_index(roots, 0, space->columns);
}

struct reduction reduction_create(struct pool *pool, const struct space *space, starpu_data_handle_t state)
{
    const int32_t blocks = space->partition->blocks;
    struct reduction reduction = {state, pool_handles(pool, blocks), pool_handles(pool, blocks), NULL, 0};
    for (int32_t block = 0; pool->status == STARCG_OK && block < blocks; block++) {
        const struct shape shape = site_of(space, block).shape;
        const int64_t work = shape.rows > 0 ? sum_work_size(shape) : 0;
        const int64_t roots = root_count(shape.rows, space->partition->height);
        reduction.root_total += roots;
        reduction.roots[block] = pool_message(pool, doubles_in(space, roots), sizeof(double));
        reduction.work[block] = pool_vector(pool, work, sizeof(double));
        if (pool->status == STARCG_OK)
            submit_fill(doubles_at(space, block, work), 0, 0, reduction.work[block]);
    }
    if (blocks > 1)
        reduction.all_roots = pool_message(pool, doubles_in(space, reduction.root_total), sizeof(double));
    return reduction;
}

struct sum_handles sums_of(const struct reduction *reduction, const struct space *space, int32_t block)
{
    return (struct sum_handles){reduction->state, reduction->roots[block], reduction->work[block],
                                space->partition->height};
}

void reduce(const struct reduction *reduction, const struct space *space, enum cg_rule rule)
{
    const struct shape roots = {reduction->root_total, space->columns, STARCG_DOUBLE};
    const bool several = reduction->all_roots != NULL;
    plan_exchange(space->plan);
    if (several)
        submit_gather(doubles_at(space, SCALAR_BLOCK, doubles_in(space, roots.rows)), reduction->roots,
                      space->partition->blocks, reduction->all_roots);
    submit_reduce(block_site(space->plan, SCALAR_BLOCK, roots), rule,
                  several ? reduction->all_roots : reduction->roots[0], reduction->state);
    plan_exchange(space->plan);
}
