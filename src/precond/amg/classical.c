#include "precond/amg/classical.h"

/* Each round decides at least the undecided point with the largest key, and in practice most of them. */
static void pmis(struct engine *engine, struct view view, struct aggregation call)
{
    int32_t *const flag = engine_take(engine, 1, sizeof *flag), undecided = 1;
    call.undecided = flag;
    while (engine_combine(engine, view, undecided, COMBINE_MAX) > 0) {
        engine_copy_in(engine, flag, &(int32_t){0}, sizeof *flag);
        engine_share(engine, view, call.keys, sizeof *call.keys);
        engine_run(engine, PASS_pmis_select, &call, call.nodes.a.count);
        engine_share(engine, view, call.standings, sizeof *call.standings);
        engine_run(engine, PASS_pmis_exclude, &call, call.nodes.a.count);
        engine_copy_out(engine, &undecided, flag, sizeof *flag);
    }
    engine_give(engine, flag);
}

struct aggregation split_points(struct engine *engine, const struct draft_level *level,
                                const struct partition *partition, struct aggregates *aggregates)
{
    const struct view view = {level->map, 1};
    const int64_t rows = level->strength.a.count;
    struct splitting call = {start_aggregation(engine, level, &level->strength), level->near_nullspace,
                             engine_take(engine, rows, sizeof(double))};
    struct aggregation *const points = &call.points;
    engine_run(engine, PASS_find_largest_coupling, &call, rows);
    engine_share(engine, view, call.largest, sizeof(double));
    engine_run(engine, PASS_mark_dependencies, &call, rows);
    engine_give(engine, call.largest);
    if (aggregates->of_nodes == NULL)
        pmis(engine, view, *points);
    take_roots_as_points(engine, view, points, partition, aggregates);
    return *points;
}

/* Runs a pass that makes truncated rows, and compresses the owned ones. */
static struct rows make_rows(struct engine *engine, const struct index_map *map, enum pass pass,
                             struct interpolation call, int64_t cols)
{
    const int64_t rows = call.splitting.points.nodes.a.count;
    call.made = engine_start_rows(engine, rows, cols, 1);
    engine_run(engine, pass, &call, rows);
    size_own_rows(engine, map, &call.made);
    engine_run(engine, PASS_compress_weights, &call, rows);
    return call.made;
}

struct rows interpolate(struct engine *engine, const struct draft_level *level, const struct aggregation *points,
                        const double *coarse_nullspace, const struct index_map *near, struct index_map *far)
{
    const int64_t places = level->strength.a.count * MAX_WEIGHTS;
    struct interpolation call = {.splitting = {*points, level->near_nullspace, NULL},
                                 .coarse_nullspace = coarse_nullspace,
                                 .columns = engine_take(engine, places, sizeof(int32_t)),
                                 .weights = engine_take(engine, places, sizeof(double))};
    call.direct = make_rows(engine, level->map, PASS_weigh_directly, call, near->count);
    if (rank_count(level->map->ranks) > 1 && engine_works(engine)) {
        const struct rows own = call.direct;
        call.direct = exchange_rows(engine, &own, (struct row_exchange){level->map, near, 1, TO_GHOSTS}, far);
        call.coarse_nullspace = engine_distribute(engine, (struct view){far, 1}, coarse_nullspace + near->below,
                                                  far->count, sizeof(double));
        engine_give_rows(engine, &own);
    }
    const struct rows p = make_rows(engine, level->map, PASS_interpolate_row, call, call.direct.cols);
    engine_give_rows(engine, &call.direct);
    engine_give(engine, call.columns);
    engine_give(engine, call.weights);
    return p;
}
