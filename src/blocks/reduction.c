#include "blocks/reduction.h"

static int64_t doubles_in(const struct vector_layout *layout, int64_t roots)
{
    return root_index(roots, 0, layout->columns);
}

/* Of one summand, between the ranks. If they form one tree, each fills in its own and leaves zeros for the others. */
static int64_t travelling_roots(const struct vector_layout *layout)
{
    return max64(layout->partition->all_roots, 1);
}

struct reduction reduction_create(struct pool *pool, const struct vector_layout *layout, starpu_data_handle_t state,
                                  int32_t summands)
{
    const int32_t blocks = layout->partition->blocks;
    struct reduction reduction = {.state = state, .work = pool_handles(pool, blocks)};
    for (int32_t i = 0; i < summands; i++) {
        reduction.roots[i] = pool_handles(pool, blocks);
        if (builder_ranks(layout->builder) != NULL)
            reduction.distributed[i] =
                global_sum_create(pool, layout, doubles_in(layout, (i + 1) * travelling_roots(layout)));
    }
    for (int32_t block = 0; pool->status == STARCG_OK && block < blocks; block++) {
        const struct shape shape = block_target(layout, block).shape;
        const int64_t work = shape.rows > 0 ? sum_work_size(shape) : 0;
        const int64_t roots = root_count(shape.rows, layout->partition->height);
        reduction.root_total += roots;
        for (int32_t i = 0; i < summands; i++)
            reduction.roots[i][block] = pool_message(pool, doubles_in(layout, roots), sizeof(double));
        reduction.work[block] = pool_vector(pool, work, sizeof(double));
        if (pool->status == STARCG_OK)
            submit_fill(doubles_at(layout, block, work), 0, 0, reduction.work[block]);
    }
    if (blocks > 1)
        reduction.all_roots = pool_message(pool, doubles_in(layout, reduction.root_total), sizeof(double));
    return reduction;
}

struct sum_handles sums_of(const struct reduction *reduction, const struct vector_layout *layout, int32_t block,
                           int32_t summand)
{
    return (struct sum_handles){reduction->state, reduction->roots[summand][block], reduction->work[block],
                                layout->partition->height};
}

static struct step_target roots_at(const struct vector_layout *layout, int64_t roots)
{
    return target_at(layout->builder, SCALAR_BLOCK, (struct shape){roots, layout->columns, STARCG_DOUBLE});
}

/* Those of all blocks, in one handle. */
static struct part gather_roots(const struct reduction *reduction, const struct vector_layout *layout, int32_t summand)
{
    if (reduction->all_roots == NULL)
        return (struct part){reduction->roots[summand][0], 0};
    submit_gather(doubles_at(layout, SCALAR_BLOCK, doubles_in(layout, reduction->root_total)),
                  reduction->roots[summand], layout->partition->blocks, reduction->all_roots);
    return (struct part){reduction->all_roots, 0};
}

static void reduce_distributed(const struct reduction *reduction, const struct vector_layout *layout,
                               struct rules rules)
{
    const int64_t stride = doubles_in(layout, travelling_roots(layout));
    int32_t count = 1;
    while (rules.each[count] != RULE_NONE)
        count++;
    const struct global_sum *const sum = &reduction->distributed[count - 1];
    submit_fill(doubles_at(layout, SCALAR_BLOCK, sum->count), 0, 0, sum->totals);
    for (int32_t i = 0; i < count; i++) {
        const struct part own = gather_roots(reduction, layout, i),
                          totals = {sum->totals, i * stride + doubles_in(layout, layout->partition->first_root)};
        if (layout->partition->all_roots == 0)
            submit_total(roots_at(layout, reduction->root_total), own.handle, reduction->state, totals);
        else
            submit_axpby(doubles_at(layout, SCALAR_BLOCK, doubles_in(layout, reduction->root_total)),
                         (struct linear){{1, 0}, {0, 0}}, own, totals);
    }
    global_sum_run(sum, layout);
    for (int32_t i = 0; i < count; i++)
        submit_reduce(roots_at(layout, travelling_roots(layout)), rules.each[i], (struct part){sum->totals, i * stride},
                      reduction->state);
}

void reduce(const struct reduction *reduction, const struct vector_layout *layout, struct rules rules)
{
    builder_exchange(layout->builder);
    if (builder_ranks(layout->builder) != NULL)
        reduce_distributed(reduction, layout, rules);
    else
        for (int32_t i = 0; rules.each[i] != RULE_NONE; i++)
            submit_reduce(roots_at(layout, reduction->root_total), rules.each[i], gather_roots(reduction, layout, i),
                          reduction->state);
    builder_exchange(layout->builder);
}
