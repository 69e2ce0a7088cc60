#include "precond/amg/strategy.h"

#include "precond/amg/vertices.h"

/* A hub's row is over HUB_LENGTH times the mean. Where hubs hold more than HUB_SHARE of the entries, as in a power-law
 * graph, a few steps reach most of the graph, and any smoothing of P fills the coarse matrix. Rows that are a quarter
 * full do not count: there can be only a few, such as constraints, and they stay a few on the coarse levels. */
static const double HUB_LENGTH = 4, HUB_SHARE = 0.15;

/* Positive off-diagonal entries come from anisotropy that the mesh does not follow, from stretched elements and from
 * high order. Classical interpolation repays its larger coarse levels once they have this share of a mean row. Even
 * well-shaped tetrahedra have obtuse angles, so long rows need a larger share than the short ones of triangles. */
static const double POSITIVE_IN_SHORT_ROWS = 0.05, POSITIVE_IN_LONG_ROWS = 0.14;

/* Beyond this share the operator is no diffusion, but a system or of fourth order, and classical interpolation gains
 * less than it costs. */
static const double MOST_POSITIVE = 0.25;

enum amg_coarsening choose_coarsening(struct engine *engine, const struct draft_level *level)
{
    const struct view view = {level->map, 1};
    const int64_t rows = level->strength.a.count;
    const double entries = engine_combine(engine, view, (double)level->strength.a.entries, COMBINE_SUM);
    const struct row_survey call = {level->strength,
                                    view.map->first - view.map->below,
                                    (int64_t)(HUB_LENGTH * entries / (double)max64(global_size(view.map), 1)),
                                    global_size(view.map) / 4,
                                    engine_take(engine, rows, sizeof(double)),
                                    engine_take(engine, rows, sizeof(double)),
                                    engine_take(engine, rows, sizeof(double))};
    engine_run(engine, PASS_survey_row, &call, rows);
    const double hub_entries = engine_reduce(engine, view, call.hub_entries, COMBINE_SUM),
                 positive = engine_reduce(engine, view, call.positive, COMBINE_SUM),
                 negative = engine_reduce(engine, view, call.negative, COMBINE_SUM);
    engine_give(engine, call.hub_entries);
    engine_give(engine, call.positive);
    engine_give(engine, call.negative);
    if (hub_entries > HUB_SHARE * entries)
        return COARSENING_PLAIN;
    const double least =
                     has_short_rows(entries, global_size(view.map)) ? POSITIVE_IN_SHORT_ROWS : POSITIVE_IN_LONG_ROWS,
                 all = positive + negative;
    if (level->strength.negative_only && level->depth == 0 && positive > 0 && has_quadratic_elements(engine, level))
        return COARSENING_VERTICES;
    return level->strength.negative_only && positive > least * all && positive < MOST_POSITIVE * all
               ? COARSENING_CLASSICAL
               : COARSENING_SMOOTHED;
}

/* Coarse levels of scalar aggregation have many small entries, and need a lower threshold for aggregates of a good
 * size. With several modes, smaller aggregates on those levels save more iterations than they cost. */
double choose_threshold(const struct draft_level *level)
{
    const bool on_mesh = level->depth == 0 || level->of_vertices;
    if (level->coarsening == COARSENING_CLASSICAL)
        return on_mesh ? 0.6 : 0.45;
    return on_mesh ? 0.15 : level->nullspace_size > 1 ? 0.25 : 0.05;
}
