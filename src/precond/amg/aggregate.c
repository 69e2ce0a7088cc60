#include "precond/amg/aggregate.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "precond/amg/border.h"
#include "precond/amg/spectrum.h"

void aggregates_free(struct aggregates *aggregates)
{
    free(aggregates->of_nodes);
    free(aggregates->modes);
    free(aggregates->block_starts);
    *aggregates = (struct aggregates){0};
}

struct rows merge_nodes(struct engine *engine, const struct draft_level *level)
{
    const int64_t nodes = level->strength.a.count / level->node_size;
    struct merging call = {level->strength, level->node_size, engine_start_rows(engine, nodes, nodes, 1)};
    engine_run(engine, PASS_merge_node, &call, nodes);
    engine_size_rows(engine, &call.nodes);
    engine_run(engine, PASS_merge_node, &call, nodes);
    return call.nodes;
}

/* Parallel MIS-2 with pseudo-random keys: an undecided node becomes a root if its key is the largest within distance 2.
 * Each round decides at least the node with the largest key, and in practice a good share of all. */
static void mis2_select_roots(struct engine *engine, struct view view, struct aggregation call)
{
    const bool distributed = rank_count(view.map->ranks) > 1;
    int32_t *const flag = engine_take(engine, 1, sizeof *flag), undecided = 1;
    uint32_t *const scratch = distributed ? engine_take(engine, call.nodes.a.count, sizeof *scratch) : NULL;
    call.undecided = flag;
    call.hub_keys = engine_take(engine, call.nodes.a.count, sizeof *call.hub_keys);
    while (engine_combine(engine, view, undecided, COMBINE_MAX) > 0) {
        engine_copy_in(engine, flag, &(int32_t){0}, sizeof *flag);
        if (distributed)
            share_mis2_neighbors(engine, view, &call, scratch);
        engine_run(engine, PASS_mis2_read_hub, &call, call.nodes.a.count);
        engine_run(engine, PASS_mis2_select, &call, call.nodes.a.count);
        engine_share(engine, view, call.standings, sizeof *call.standings);
        engine_run(engine, PASS_mis2_exclude_neighbors, &call, call.nodes.a.count);
        if (distributed)
            exclude_distributed(engine, view, &call, scratch);
        engine_copy_out(engine, &undecided, flag, sizeof *flag);
    }
    engine_give(engine, flag);
    engine_give(engine, call.hub_keys);
    engine_give(engine, scratch);
}

/* Numbers the roots consecutively over all ranks, in their keys, and gives how many this rank owns. */
static int64_t number_roots(struct engine *engine, struct view view, struct aggregation *call)
{
    const starcg_ranks *const ranks = view.map->ranks;
    const int64_t nodes = call->nodes.a.count;
    int64_t *cuts = NULL;
    call->roots_before = engine_take(engine, nodes + 1, sizeof(int64_t));
    engine_run(engine, PASS_count_root, call, nodes);
    for (int64_t node = 0; index_map_has_ghosts(view.map) && engine_works(engine) && node < nodes; node++)
        call->roots_before[node] *= index_map_owns(view.map, node * view.run);
    const int64_t count = engine_scan(engine, call->roots_before, nodes);
    if (engine_works(engine))
        engine_fail(engine, ranks_cut(ranks, count, &cuts));
    if (cuts != NULL && engine_works(engine)) {
        call->roots_below = cuts[rank_of(ranks)];
        if (cuts[rank_count(ranks)] >= INT32_MAX)
            engine_fail(engine, FAIL(STARCG_INVALID, "amg takes up to %d aggregates on a level", INT32_MAX - 1));
    }
    free(cuts);
    engine_run(engine, PASS_number_root, call, nodes);
    engine_share(engine, view, call->keys, sizeof *call->keys);
    return count;
}

/* Copies the aggregates to the host, and releases what number_roots allocated. */
static void record_aggregates(struct engine *engine, struct view view, const struct aggregation *call,
                              const struct partition *partition, struct aggregates *aggregates)
{
    const struct range own = view_own(view);
    aggregates->of_nodes = allocate(own.end - own.begin, sizeof(int32_t));
    aggregates->block_starts = allocate(partition->blocks + 1, sizeof(int64_t));
    if (aggregates->of_nodes == NULL || aggregates->block_starts == NULL)
        engine_fail(engine, STARCG_NO_MEMORY);
    if (engine_works(engine))
        engine_copy_out(engine, aggregates->of_nodes, call->aggregates + own.begin,
                        (size_t)(own.end - own.begin) * sizeof(int32_t));
    for (int32_t block = 0; engine_works(engine) && block <= partition->blocks; block++)
        engine_copy_out(engine, aggregates->block_starts + block,
                        call->roots_before + (view.map->below + partition->starts[block]) / view.run, sizeof(int64_t));
    if (!engine_works(engine))
        aggregates_free(aggregates);
    engine_give(engine, call->roots_before);
}

/* The roots' neighbours join first, then the neighbours of those, and last the nodes with no mutually strong
 * connection. */
static void choose_aggregates(struct engine *engine, struct view view, struct aggregation *call,
                              const struct partition *partition, struct aggregates *aggregates)
{
    const int64_t nodes = call->nodes.a.count;
    mis2_select_roots(engine, view, *call);
    call->aggregates = engine_take(engine, nodes, sizeof(int32_t));
    call->joined = engine_take(engine, nodes, sizeof(int32_t));
    aggregates->count = number_roots(engine, view, call);
    engine_run(engine, PASS_join_root, call, nodes);
    engine_share(engine, view, call->aggregates, sizeof(int32_t));
    for (int32_t round = 0; round < 2; round++) {
        int32_t *const before = call->aggregates;
        engine_run(engine, PASS_join_aggregate, call, nodes);
        call->aggregates = call->joined;
        call->joined = before;
        engine_share(engine, view, call->aggregates, sizeof(int32_t));
    }
    engine_give(engine, call->joined);
    record_aggregates(engine, view, call, partition, aggregates);
}

void take_roots_as_points(struct engine *engine, struct view view, struct aggregation *call,
                          const struct partition *partition, struct aggregates *aggregates)
{
    if (aggregates->of_nodes != NULL) {
        call->aggregates = engine_distribute(engine, view, aggregates->of_nodes, call->nodes.a.count, sizeof(int32_t));
        engine_give(engine, call->keys);
    } else {
        aggregates->count = number_roots(engine, view, call);
        call->aggregates = (int32_t *)call->keys;
        record_aggregates(engine, view, call, partition, aggregates);
    }
    engine_give(engine, call->standings);
}

struct aggregation start_aggregation(struct engine *engine, const struct draft_level *level,
                                     const struct strength *nodes)
{
    return (struct aggregation){.nodes = *nodes,
                                .threshold = level->threshold,
                                .strong_connections = engine_take(engine, nodes->a.entries, sizeof(uint8_t)),
                                .keys = engine_take(engine, nodes->a.count, sizeof(uint32_t)),
                                .key_shift = (level->map->first - level->map->below) / level->node_size,
                                .standings = engine_take(engine, nodes->a.count, sizeof(uint8_t))};
}

struct aggregation aggregate(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                             struct aggregates *aggregates)
{
    const struct view view = {level->map, level->node_size};
    struct strength merged = level->strength;
    if (level->node_size > 1) {
        const struct rows condensed = merge_nodes(engine, level);
        merged = measure_strength(engine, view, &condensed, (struct strength_rules){0}, NULL);
    }
    struct aggregation call = start_aggregation(engine, level, &merged);
    const int64_t nodes = merged.a.count;
    engine_run(engine, PASS_mark_strong_connections, &call, nodes);
    if (aggregates->of_nodes != NULL)
        call.aggregates = engine_distribute(engine, view, aggregates->of_nodes, nodes, sizeof(int32_t));
    else
        choose_aggregates(engine, view, &call, partition, aggregates);
    engine_give(engine, call.keys);
    engine_give(engine, call.standings);
    return call;
}

void aggregation_give(struct engine *engine, const struct draft_level *level, const struct aggregation *aggregation)
{
    engine_give(engine, aggregation->strong_connections);
    engine_give(engine, aggregation->aggregates);
    engine_give(engine, aggregation->is_vertex);
    if (level->node_size > 1) {
        strength_give(engine, &aggregation->nodes);
        engine_give_rows(engine, &aggregation->nodes.a);
    }
}
