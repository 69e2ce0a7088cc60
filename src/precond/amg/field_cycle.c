#include "precond/amg/field_cycle.h"

#include "precond/amg/spectrum.h"

/* The Jacobi step is JACOBI_STEP / bound. A coarse diagonal below LEAST_ENERGY belongs to a constant. */
static const double JACOBI_STEP = 1.5, LEAST_ENERGY = 1e-12, THRESHOLD = 0.15;

enum { FIELD_BYTES = MAX_AXES * sizeof(double) };

static void add_level(struct engine *engine, struct field_level *level, bool may_coarsen)
{
    struct draft_level *const draft = &level->draft;
    const struct view view = {draft->map, 1};
    const struct rows a = draft->strength.a;
    struct aggregates aggregates = {0};
    double gershgorin_bound = 0;
    engine->work = a.entries;
    draft->strength = measure_strength(
        engine, view, &a, (struct strength_rules){draft->depth > 0 ? LEAST_ENERGY : 0, true, false}, &gershgorin_bound);
    draft->bound = bound_spectrum(engine, view, &draft->strength, gershgorin_bound);
    if (may_coarsen && engine_works(engine))
        level->below = coarsen(
            engine, draft, &(struct partition){.blocks = 1, .starts = (int64_t[]){0, draft->map->own}}, &aggregates);
    aggregates_free(&aggregates);
    level->scratch = engine_take(engine, a.count, FIELD_BYTES);
    level->b = engine_take(engine, level->below.coarse.count, FIELD_BYTES);
    level->x = engine_take(engine, level->below.coarse.count, FIELD_BYTES);
}

void field_cycle_create(struct engine *engine, const struct rows *laplacian, const struct index_map *map,
                        struct field_cycle *cycle)
{
    struct draft_level draft = {.strength.a = *laplacian,
                                .map = map,
                                .node_size = 1,
                                .nullspace_size = 1,
                                .coarsening = COARSENING_SMOOTHED,
                                .threshold = THRESHOLD};
    *cycle = (struct field_cycle){.count = 0};
    for (bool more = true; more; draft.depth++) {
        struct field_level *const level = &cycle->levels[cycle->count++];
        level->draft = draft;
        add_level(engine, level, cycle->count < FIELD_LEVELS);
        more = level->below.pays;
        draft.strength.a = level->below.coarse;
        draft.map = &level->below.map;
        draft.near_nullspace = level->below.near_nullspace;
    }
}

static void relax(struct engine *engine, struct field_relaxation call)
{
    engine->work = call.a.entries * MAX_AXES;
    engine_run(engine, PASS_relax_field, &call, call.a.count);
}

/* out = addend + A in, where `in` is laid out by the map `from`, and A's columns by `columns`. */
static void transfer(struct engine *engine, struct field_relaxation call, const struct index_map *from,
                     const struct index_map *columns)
{
    const double *ghosted = NULL;
    if (rank_count(from->ranks) > 1 && engine_works(engine))
        call.in = ghosted = engine_distribute(engine, (struct view){columns, 1}, call.in + from->below * MAX_AXES,
                                              columns->count, FIELD_BYTES);
    call.step = -1;
    relax(engine, call);
    if (index_map_has_ghosts(columns))
        engine_give(engine, ghosted);
}

/* One Jacobi sweep before the coarse correction, and one after it. */
static void visit(struct engine *engine, const struct field_level *level, const double *b, double *x)
{
    const struct strength *const strength = &level->draft.strength;
    const struct coarsening *const below = &level->below;
    const struct view view = {level->draft.map, 1};
    double *const y = level->scratch;
    struct field_relaxation sweep = {
        .a = strength->a, .b = b, .roots = strength->roots, .step = JACOBI_STEP / level->draft.bound, .out = y};
    relax(engine, sweep);
    engine_share(engine, view, y, FIELD_BYTES);
    if (below->pays && engine_works(engine)) {
        relax(engine, (struct field_relaxation){.a = strength->a, .in = y, .b = b, .step = 1, .out = x});
        transfer(engine,
                 (struct field_relaxation){.a = below->r, .in = x, .out = level->b + below->map.below * MAX_AXES},
                 view.map, &below->r_columns);
        visit(engine, level + 1, level->b, level->x);
        transfer(engine, (struct field_relaxation){.a = below->p, .in = level->x, .addend = y, .out = y}, &below->map,
                 &below->p_columns);
        engine_share(engine, view, y, FIELD_BYTES);
    }
    sweep.in = sweep.addend = y;
    sweep.out = x;
    relax(engine, sweep);
}

void field_cycle_apply(struct engine *engine, const struct field_cycle *cycle, const double *b, double *x)
{
    visit(engine, cycle->levels, b, x);
}

void field_cycle_free(struct engine *engine, struct field_cycle *cycle)
{
    for (struct field_level *level = cycle->levels; level < cycle->levels + cycle->count; level++) {
        strength_give(engine, &level->draft.strength);
        engine_give_rows(engine, &level->below.p);
        engine_give_rows(engine, &level->below.r);
        engine_give_rows(engine, &level->below.coarse);
        engine_give(engine, level->below.near_nullspace);
        engine_give(engine, level->b);
        engine_give(engine, level->x);
        engine_give(engine, level->scratch);
        coarsening_free(&level->below);
    }
}
