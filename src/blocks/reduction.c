#include "blocks/reduction.h"

static int64_t doubles_in(const struct vector_layout *layout, int64_t roots)
{
    return root_index(roots, 0, layout->columns);
}

/* The roots that the ranks add up. If they form one tree, each fills in its own and leaves zeros for the others. */
static int64_t travelling_roots(const struct vector_layout *layout)
{
    return max64(layout->partition->all_roots, 1);
}

static bool is_distributed(const struct vector_layout *layout)
{
    return rank_count(builder_ranks(layout->builder)) > 1;
}

struct reduction reduction_create(struct pool *pool, const struct vector_layout *layout, starpu_data_handle_t scalars)
{
    const int32_t blocks = layout->partition->blocks;
    struct reduction reduction = {
        .scalars = scalars, .roots = pool_handles(pool, blocks), .work = pool_handles(pool, blocks)};
    if (is_distributed(layout))
        reduction.distributed = global_sum_create(pool, layout, doubles_in(layout, travelling_roots(layout)));
    for (int32_t block = 0; pool->status == STARCG_OK && block < blocks; block++) {
        const struct shape shape = block_target(layout, block).shape;
        const int64_t work = shape.rows > 0 ? sum_work_size(shape) : 0;
        const int64_t roots = root_count(shape.rows, layout->partition->height);
        reduction.root_total += roots;
        reduction.roots[block] = pool_message(pool, doubles_in(layout, roots), sizeof(double));
        reduction.work[block] = pool_vector(pool, work, sizeof(double));
        if (pool->status == STARCG_OK)
            submit_fill(doubles_at(layout, block, work), 0, 0, reduction.work[block]);
    }
    if (blocks > 1)
        reduction.all_roots = pool_message(pool, doubles_in(layout, reduction.root_total), sizeof(double));
    return reduction;
}

struct partial_sums reduction_take_slots(struct reduction *reduction, const struct vector_layout *layout,
                                         struct sum_slots slots)
{
    struct partial_sums sums = {.reduction = reduction, .height = layout->partition->height};
    memset(sums.route.sources, reduction->open ? SLOT_KEPT : SLOT_CLEARED, sizeof sums.route.sources);
    for (int32_t s = 0; s < KERNEL_SUMS; s++)
        if (slots.of[s] != NO_SLOT)
            sums.route.sources[slots.of[s]] = (int8_t)s;
    reduction->open = true;
    return sums;
}

struct sum_handles sums_of(struct partial_sums sums, int32_t block)
{
    const struct reduction *const reduction = sums.reduction;
    if (reduction == NULL)
        return (struct sum_handles){0};
    return (struct sum_handles){reduction->scalars, reduction->roots[block], reduction->work[block], sums.height,
                                sums.route};
}

static struct step_target roots_at(const struct vector_layout *layout, int64_t roots)
{
    return target_at(layout->builder, SCALAR_BLOCK, (struct shape){roots, layout->columns, STARCG_DOUBLE});
}

/* Those of all blocks, in one handle. */
static struct part gather_roots(const struct reduction *reduction, const struct vector_layout *layout)
{
    if (reduction->all_roots == NULL)
        return (struct part){reduction->roots[0], 0};
    submit_gather(doubles_at(layout, SCALAR_BLOCK, doubles_in(layout, reduction->root_total)), reduction->roots,
                  layout->partition->blocks, reduction->all_roots);
    return (struct part){reduction->all_roots, 0};
}

/* Gives the roots of all ranks. */
static struct part sum_over_ranks(const struct reduction *reduction, const struct vector_layout *layout,
                                  struct part own)
{
    const struct global_sum *const sum = &reduction->distributed;
    const struct part totals = {sum->totals, doubles_in(layout, layout->partition->first_root)};
    submit_fill(doubles_at(layout, SCALAR_BLOCK, sum->count), 0, 0, sum->totals);
    if (layout->partition->all_roots == 0)
        submit_total(roots_at(layout, reduction->root_total), own.handle, reduction->scalars, totals);
    else
        submit_axpby(doubles_at(layout, SCALAR_BLOCK, doubles_in(layout, reduction->root_total)),
                     (struct linear){{1, 0}, {0, 0}}, own, totals);
    global_sum_run(sum, layout);
    return (struct part){sum->totals, 0};
}

/* Waits for all blocks, and gives the roots that are left to add up, with the target for that. */
static struct part collect_roots(struct reduction *reduction, const struct vector_layout *layout,
                                 struct step_target *target)
{
    builder_exchange(layout->builder);
    const struct part own = gather_roots(reduction, layout);
    reduction->open = false;
    *target = roots_at(layout, is_distributed(layout) ? travelling_roots(layout) : reduction->root_total);
    return is_distributed(layout) ? sum_over_ranks(reduction, layout, own) : own;
}

void reduce(struct reduction *reduction, const struct vector_layout *layout, recurrence_list recurrences)
{
    struct step_target target;
    const struct part roots = collect_roots(reduction, layout, &target);
    submit_reduce(target, recurrences, roots, reduction->scalars);
    builder_exchange(layout->builder);
}

void reduce_into(struct reduction *reduction, const struct vector_layout *layout, starpu_data_handle_t totals)
{
    struct step_target target;
    const struct part roots = collect_roots(reduction, layout, &target);
    submit_total(target, roots.handle, reduction->scalars, (struct part){totals, 0});
    builder_exchange(layout->builder);
}
