#include "precond/setup/coarsen.h"

#include <stdlib.h>

#include "base/memory.h"
#include "precond/setup/spectrum.h"

/* Of a node's strongest entry. Coarse rows have many small entries, and need them for aggregates of a good size. */
static const double STRONG = 0.15, STRONG_WHEN_COARSE = 0.05;

/* Leaving the weakest pulls out of P costs a few iterations, and saves more in the setup and on the coarse levels. */
static const double LEAST_PULL = 1.5;

/* Over the bound on the spectrum, which has a margin. */
static const double DAMPING = 1.5;

/* A level must have no more than this share of the rows above it, */
static const double WORTH_COARSENING = 0.7;
/* and, unless it is tiny, no more than so many times the entries; if smoothing would give it more, P is not smoothed.
 */
enum { MOST_GROWTH = 2, TINY_ENTRIES = 100000 };

void aggregates_free(struct aggregates *aggregates)
{
    free(aggregates->of_nodes);
    free(aggregates->block_starts);
    *aggregates = (struct aggregates){0};
}

static struct graded merge_nodes(struct engine *engine, const struct draft_level *level)
{
    const int64_t nodes = level->graded.a.count / level->node_size;
    struct merging call = {level->graded, level->node_size, engine_start_rows(engine, nodes, nodes, 1)};
    engine_run(engine, PASS_merge_node, &call, nodes);
    engine_size_rows(engine, &call.nodes);
    engine_run(engine, PASS_merge_node, &call, nodes);
    return grade(engine, &call.nodes, 0, false, NULL);
}

/* Each round settles at least the node with the largest key, and in practice a good share of all. */
static void elect_roots(struct engine *engine, struct aggregation call)
{
    int32_t *const flag = engine_take(engine, 1, sizeof *flag), undecided = 1;
    call.undecided = flag;
    while (undecided != 0) {
        engine_copy_in(engine, flag, &(int32_t){0}, sizeof *flag);
        engine_run(engine, PASS_elect_root, &call, call.nodes.a.count);
        engine_run(engine, PASS_exclude_rivals, &call, call.nodes.a.count);
        engine_copy_out(engine, &undecided, flag, sizeof *flag);
    }
    engine_give(engine, flag);
}

/* The roots' neighbours join first, then theirs, and last the nodes that have no mutual tie. */
static void choose_aggregates(struct engine *engine, struct aggregation *call, const struct partition *partition,
                              int32_t node_size, struct aggregates *aggregates)
{
    const int64_t nodes = call->nodes.a.count;
    elect_roots(engine, *call);
    call->roots_before = engine_take(engine, nodes + 1, sizeof(int64_t));
    call->aggregates = engine_take(engine, nodes, sizeof(int32_t));
    call->joined = engine_take(engine, nodes, sizeof(int32_t));
    engine_run(engine, PASS_count_root, call, nodes);
    aggregates->count = engine_scan(engine, call->roots_before, nodes);
    engine_run(engine, PASS_number_root, call, nodes);
    engine_run(engine, PASS_join_root, call, nodes);
    for (int32_t round = 0; round < 2; round++) {
        int32_t *const before = call->aggregates;
        engine_run(engine, PASS_join_aggregate, call, nodes);
        call->aggregates = call->joined;
        call->joined = before;
    }
    aggregates->of_nodes = allocate(nodes, sizeof(int32_t));
    aggregates->block_starts = allocate(partition->blocks + 1, sizeof(int64_t));
    if (aggregates->of_nodes == NULL || aggregates->block_starts == NULL)
        engine_fail(engine, STARCG_NO_MEMORY);
    engine_copy_out(engine, aggregates->of_nodes, call->aggregates, (size_t)nodes * sizeof(int32_t));
    for (int32_t block = 0; engine_works(engine) && block <= partition->blocks; block++)
        engine_copy_out(engine, aggregates->block_starts + block,
                        call->roots_before + partition->starts[block] / node_size, sizeof(int64_t));
    if (!engine_works(engine))
        aggregates_free(aggregates);
    engine_give(engine, call->roots_before);
    engine_give(engine, call->joined);
}

static struct aggregation aggregate(struct engine *engine, const struct draft_level *level,
                                    const struct partition *partition, struct aggregates *aggregates)
{
    struct aggregation call = {.nodes = level->graded, .threshold = level->depth == 0 ? STRONG : STRONG_WHEN_COARSE};
    if (level->node_size > 1)
        call.nodes = merge_nodes(engine, level);
    const int64_t nodes = call.nodes.a.count;
    call.ties = engine_take(engine, call.nodes.a.entries, sizeof *call.ties);
    call.keys = engine_take(engine, nodes, sizeof *call.keys);
    call.standings = engine_take(engine, nodes, sizeof *call.standings);
    engine_run(engine, PASS_tie_node, &call, nodes);
    if (aggregates->of_nodes != NULL)
        call.aggregates = engine_import(engine, aggregates->of_nodes, nodes, sizeof(int32_t));
    else
        choose_aggregates(engine, &call, partition, level->node_size, aggregates);
    engine_give(engine, call.keys);
    engine_give(engine, call.standings);
    return call;
}

static void find_coarse_modes(struct engine *engine, struct prolongation *call, int64_t aggregates)
{
    const int64_t nodes = call->aggregation.nodes.a.count;
    const struct rows memberships = {nodes, aggregates + 1, nodes, NULL, call->aggregation.aggregates, NULL, 1, 1};
    call->members = engine_adjoint(engine, &memberships);
    call->coarse_modes =
        engine_take(engine, aggregates * call->mode_count * call->mode_count * call->graded.a.parts, sizeof(double));
    engine_run(engine, PASS_factor_modes, call, aggregates);
    engine_give_rows(engine, &call->members);
}

static struct coarsening project(struct engine *engine, struct prolongation call, int64_t coarse_rows)
{
    const struct rows *const a = &call.graded.a;
    call.p = engine_start_rows(engine, a->count, coarse_rows, a->parts);
    engine_run(engine, PASS_find_reach, &call, call.aggregation.nodes.a.count);
    engine_size_rows(engine, &call.p);
    engine_run(engine, PASS_smooth_row, &call, a->count);
    const struct galerkin product = {*a, call.p, engine_adjoint(engine, &call.p), call.mode_count,
                                     MOST_GROWTH * a->entries + TINY_ENTRIES};
    const struct coarsening made = {product.p, product.r, engine_galerkin(engine, &product), call.coarse_modes};
    if (made.coarse.count == 0) {
        engine_give_rows(engine, &made.p);
        engine_give_rows(engine, &made.r);
    }
    return made;
}

struct coarsening coarsen(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                          struct aggregates *aggregates)
{
    struct coarsening made = {0};
    struct prolongation call = {.graded = level->graded,
                                .aggregation = aggregate(engine, level, partition, aggregates),
                                .node_size = level->node_size,
                                .mode_count = level->mode_count,
                                .modes = level->modes,
                                .damping = DAMPING / level->bound,
                                .least_pull = LEAST_PULL};
    const int64_t coarse_rows = aggregates->count * level->mode_count;
    if (coarse_rows > 0 && (double)coarse_rows <= WORTH_COARSENING * (double)level->graded.a.count) {
        find_coarse_modes(engine, &call, aggregates->count);
        made = project(engine, call, coarse_rows);
        call.damping = 0;
        if (made.coarse.count == 0)
            made = project(engine, call, coarse_rows);
    }
    engine_give(engine, call.aggregation.ties);
    engine_give(engine, call.aggregation.aggregates);
    if (level->node_size > 1) {
        graded_give(engine, &call.aggregation.nodes);
        engine_give_rows(engine, &call.aggregation.nodes.a);
    }
    return made;
}
