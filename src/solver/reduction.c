#include "solver/reduction.h"

static int64_t root_doubles(const struct space *space, int64_t rows)
{
    return root_index(root_count(rows, space->partition->height), 0, space->columns);
}

static int64_t all_rows(const struct space *space)
{
    return space->partition->starts[space->partition->blocks];
}

struct reduction reduction_create(struct pool *pool, const struct space *space, starpu_data_handle_t state)
{
    const int32_t blocks = space->partition->blocks;
    struct reduction reduction = {state, pool_handles(pool, blocks), pool_handles(pool, blocks), NULL};
    for (int32_t block = 0; pool->status == STARCG_OK && block < blocks; block++) {
        const struct shape shape = site_of(space, block).shape;
        const int64_t work = shape.rows > 0 ? sum_work_size(shape) : 0;
        reduction.roots[block] = pool_message(pool, root_doubles(space, shape.rows), sizeof(double));
        reduction.work[block] = pool_vector(pool, work, sizeof(double));
        if (pool->status == STARCG_OK)
            submit_fill(doubles_at(space, block, work), 0, 0, reduction.work[block]);
    }
    if (blocks > 1)
        reduction.all_roots = pool_message(pool, root_doubles(space, all_rows(space)), sizeof(double));
    return reduction;
}

struct sum_handles sums_of(const struct reduction *reduction, const struct space *space, int32_t block)
{
    return (struct sum_handles){reduction->state, reduction->roots[block], reduction->work[block],
                                space->partition->height};
}

void reduce(const struct reduction *reduction, const struct space *space, enum cg_rule rule)
{
    const struct shape roots = {root_count(all_rows(space), space->partition->height), space->columns, STARCG_DOUBLE};
    const bool several = reduction->all_roots != NULL;
    plan_exchange(space->plan);
    if (several)
        submit_gather(doubles_at(space, SCALAR_BLOCK, root_doubles(space, all_rows(space))), reduction->roots,
                      space->partition->blocks, reduction->all_roots);
    submit_reduce((struct site){space->plan, SCALAR_BLOCK, roots}, rule,
                  several ? reduction->all_roots : reduction->roots[0], reduction->state);
    plan_exchange(space->plan);
}
