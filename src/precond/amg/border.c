#include "precond/amg/border.h"

/* The number of owned nodes that other ranks have as ghosts. A node counts once for each such rank. */
static int64_t border_length(const struct engine *engine, struct view view)
{
    return engine_works(engine) ? view.map->offers.starts[rank_count(view.map->ranks)] / view.run : 0;
}

static int64_t border_node(struct view view, int64_t i)
{
    return local_index(view.map, ((const int64_t *)view.map->offers.items)[i * view.run]) / view.run;
}

void share_mis2_neighbors(struct engine *engine, struct view view, const struct aggregation *call, uint32_t *scratch)
{
    const int64_t nodes = call->nodes.a.count;
    const struct range own = view_own(view);
    engine_share(engine, view, call->keys, sizeof *call->keys);
    for (int64_t i = 0; i < border_length(engine, view); i++)
        scratch[border_node(view, i)] = largest_around(call, border_node(view, i));
    engine_share(engine, view, scratch, sizeof *scratch);
    engine_copy_in(engine, call->keys, scratch, (size_t)own.begin * sizeof *scratch);
    if (engine_works(engine))
        engine_copy_in(engine, call->keys + own.end, scratch + own.end, (size_t)(nodes - own.end) * sizeof *scratch);
}

void exclude_distributed(struct engine *engine, struct view view, const struct aggregation *call, uint32_t *scratch)
{
    const struct rows *const a = &call->nodes.a;
    for (int64_t i = 0; i < border_length(engine, view); i++) {
        const int64_t node = border_node(view, i);
        bool near = call->standings[node] == ROOT;
        for (int64_t at = a->starts[node]; at < a->starts[node + 1]; at++)
            near = near || (call->strong_connections[at] >= MUTUAL && call->standings[a->columns[at]] == ROOT);
        for (int64_t at = a->starts[node]; near && at < a->starts[node + 1]; at++)
            if (call->strong_connections[at] >= MUTUAL)
                call->keys[node] = call->keys[a->columns[at]] = 0;
        scratch[node] = near;
    }
    engine_share(engine, view, scratch, sizeof *scratch);
    for (int64_t i = 0; i < border_length(engine, view); i++) {
        const int64_t node = border_node(view, i);
        for (int64_t at = a->starts[node]; at < a->starts[node + 1]; at++)
            if (call->strong_connections[at] >= MUTUAL &&
                !index_map_owns(view.map, (int64_t)a->columns[at] * view.run) && scratch[a->columns[at]])
                call->keys[node] = 0;
    }
}
