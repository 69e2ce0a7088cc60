#include "precond/amg/vertices.h"

/* Quadratic triangles have three quarters of their rows on edges and tetrahedra more, but some are on the boundary.
 * Quadrilaterals have half. */
static const double LEAST_SUITED = 0.55;

bool has_quadratic_elements(struct engine *engine, const struct draft_level *level)
{
    const struct view view = {level->map, 1};
    const int64_t samples = divide_up(level->map->own, COVER_STRIDE);
    const struct cover_survey call = {level->strength, level->near_nullspace, level->map->below, level->map->own,
                                      engine_take(engine, samples, sizeof(double))};
    engine_run(engine, PASS_survey_covers, &call, samples);
    const double suited = engine_combine(engine, view, engine_fold(engine, call.suited, samples, false), COMBINE_SUM);
    engine_give(engine, call.suited);
    return suited > LEAST_SUITED * engine_combine(engine, view, (double)samples, COMBINE_SUM);
}

/* Only the order of a row's columns matters, so their new numbering is dropped. */
static struct rows with_ghost_rows(struct engine *engine, const struct draft_level *level)
{
    struct index_map columns;
    const struct rows rows = exchange_rows(engine, &level->strength.a,
                                           (struct row_exchange){level->map, level->map, 1, TO_GHOSTS}, &columns);
    index_map_free(&columns);
    return rows;
}

struct aggregation find_vertices(struct engine *engine, const struct draft_level *level,
                                 const struct partition *partition, struct aggregates *aggregates)
{
    const struct view view = {level->map, 1};
    const bool distributed = rank_count(level->map->ranks) > 1;
    const int64_t rows = level->strength.a.count;
    struct covering call = {.points = start_aggregation(engine, level, &level->strength),
                            .patterns = distributed ? with_ghost_rows(engine, level) : level->strength.a};
    call.points.is_vertex = engine_take(engine, rows, sizeof *call.points.is_vertex);
    engine_run(engine, PASS_find_covers, &call, rows);
    engine_share(engine, view, call.points.is_vertex, sizeof *call.points.is_vertex);
    if (distributed)
        engine_give_rows(engine, &call.patterns);
    take_roots_as_points(engine, view, &call.points, partition, aggregates);
    return call.points;
}

struct rows interpolate_from_vertices(struct engine *engine, const struct draft_level *level,
                                      const struct aggregation *points, const double *coarse_nullspace, int64_t cols)
{
    const int64_t rows = level->strength.a.count;
    struct covering call = {.points = *points,
                            .near_nullspace = level->near_nullspace,
                            .coarse_nullspace = coarse_nullspace,
                            .p = engine_start_rows(engine, rows, cols, 1)};
    engine_run(engine, PASS_average_vertices, &call, rows);
    size_own_rows(engine, level->map, &call.p);
    engine_run(engine, PASS_average_vertices, &call, rows);
    return call.p;
}
