#include "precond/amg/coarsen.h"

#include <stdlib.h>

#include "precond/amg/classical.h"
#include "precond/amg/vertices.h"

/* Prolongator filtering: a row of P keeps another aggregate only if its connections to it add up to more than this many
 * mean connections. That costs a few iterations, and saves more in the setup and on the coarse levels. */
static const double LEAST_AGGREGATE_WEIGHT = 1.5;

/* omega = DAMPING / bound. The usual factor is 4/3, but the bound on the spectrum includes a margin. */
static const double DAMPING = 1.5;

/* A coarse level may have at most this fraction of the fine level's rows. */
static const double WORTH_COARSENING = 0.7;
/* It may have at most MOST_GROWTH times the fine level's entries, plus TINY_ENTRIES. If a smoothed P would exceed that,
 * the tentative prolongator is used. */
enum { MOST_GROWTH = 2, TINY_ENTRIES = 100000 };

/* The ranks' contributions to R A P overlap, so each may exceed that limit by this factor. */
enum { OVERLAP = 3 };

/* A coarse level is agglomerated on rank 0 if its diagonal blocks hold at most this many entries, since messages would
 * cost more than its work. */
enum { GATHERED_DIAGONAL = 8000 };

void coarsening_free(struct coarsening *coarsening)
{
    index_map_free(&coarsening->p_columns);
    index_map_free(&coarsening->r_columns);
    index_map_free(&coarsening->map);
}

/* The coarse rows of the aggregates that this rank's nodes and ghosts belong to. */
struct reach {
    struct index_map map;
    int64_t aggregates;
    bool gathered;
};

/* Builds the index map of those coarse rows, and converts the aggregate numbers from global to local. */
static void find_coarse_map(struct engine *engine, const struct draft_level *level, struct aggregation *all,
                            struct reach *reach)
{
    starcg_ranks *const ranks = level->map->ranks;
    const int64_t nodes = all->nodes.a.count, size = level->nullspace_size;
    const int32_t *const numbers = all->aggregates;
    int32_t *const places = engine_take(engine, nodes, sizeof *places);
    struct index_list foreign = {0};
    int64_t *cuts = NULL;
    if (engine_works(engine))
        engine_fail(engine, ranks_cut(ranks, reach->aggregates * size, &cuts));
    if (engine_works(engine) && cuts != NULL) {
        reach->gathered = cuts[rank_count(ranks)] * size <= GATHERED_DIAGONAL;
        for (int32_t rank = 1; reach->gathered && rank < rank_count(ranks); rank++)
            cuts[rank] = cuts[rank_count(ranks)];
        for (int64_t node = 0; node < nodes; node++)
            if (numbers[node] != 0)
                list_if_foreign(&foreign, ranks, cuts, (numbers[node] - 1) * size);
        engine_fail(engine, index_map_create(ranks, cuts, foreign, level->nullspace_size, &reach->map));
    }
    for (int64_t node = 0; engine_works(engine) && node < nodes; node++)
        places[node] =
            numbers[node] != 0 ? (int32_t)(1 + local_index(&reach->map, (numbers[node] - 1) * size) / size) : 0;
    engine_give(engine, numbers);
    all->aggregates = places;
    reach->aggregates = reach->map.count / size;
    free(cuts);
}

/* The coarse near-nullspace, by a Cholesky QR factorisation B = T U on each aggregate. Each rank forms the Gram matrix
 * B^H D B over its own nodes. The aggregate's owner sums those, and U is the Cholesky factor of the sum. */
static void find_coarse_nullspace(struct engine *engine, const struct draft_level *level, struct prolongation *call,
                                  const struct reach *reach)
{
    const struct range own = view_own((struct view){level->map, level->node_size});
    const int64_t doubles = (int64_t)call->nullspace_size * call->nullspace_size * call->strength.a.parts,
                  nodes = own.end - own.begin;
    if (!engine_works(engine))
        return;
    const struct rows memberships = {
        nodes, reach->aggregates + 1, nodes, NULL, call->aggregation.aggregates + own.begin, NULL, 1, 1};
    call->members = engine_adjoint(engine, &memberships);
    for (int64_t i = 0; own.begin > 0 && engine_works(engine) && i < nodes; i++)
        call->members.columns[i] += (int32_t)own.begin;
    call->coarse_nullspace = engine_take(engine, reach->aggregates * doubles, sizeof(double));
    engine_run(engine, PASS_weigh_nullspace, call, reach->aggregates);
    if (engine_works(engine))
        engine_fail(engine, index_map_add_up(&reach->map, call->coarse_nullspace, call->nullspace_size, doubles));
    engine_share(engine, (struct view){&reach->map, call->nullspace_size}, call->coarse_nullspace,
                 (size_t)doubles * sizeof(double));
    engine_run(engine, PASS_factor_nullspace, call, reach->aggregates);
    engine_give_rows(engine, &call->members);
}

/* Builds the owned rows of P. The ghost rows are left empty. */
static struct rows make_prolongator(struct engine *engine, const struct index_map *map, struct prolongation call,
                                    int64_t coarse_rows)
{
    const struct rows *const a = &call.strength.a;
    call.p = engine_start_rows(engine, a->count, coarse_rows, a->parts);
    engine_run(engine, PASS_find_reach, &call, call.aggregation.nodes.a.count);
    size_own_rows(engine, map, &call.p);
    engine_run(engine, PASS_smooth_row, &call, a->count);
    return call.p;
}

static struct rows adjoint_of_own(struct engine *engine, const struct index_map *map, const struct rows *rows)
{
    struct rows own = *rows;
    own.starts = engine_take(engine, rows->count + 1, sizeof *own.starts);
    for (int64_t row = 0; engine_works(engine) && row <= rows->count; row++)
        own.starts[row] = rows->starts[max64(map->below, min64(row, map->below + map->own))];
    const struct rows adjoint = engine_adjoint(engine, &own);
    engine_give(engine, own.starts);
    return adjoint;
}

/* The distributed Galerkin product. Each rank fetches the ghost rows of P, computes the terms of R A P that come from
 * its own rows of A, and sends them to the owners of the coarse rows. */
static void galerkin_distributed(struct engine *engine, const struct draft_level *level, const struct reach *reach,
                                 const struct index_map *p_columns, struct galerkin product, struct coarsening *made)
{
    const struct index_map *const fine = level->map;
    const struct view view = {fine, 1};
    const double most =
        MOST_GROWTH * engine_combine(engine, view, (double)product.a.entries, COMBINE_SUM) + TINY_ENTRIES;
    made->p = exchange_rows(engine, &product.p, (struct row_exchange){fine, p_columns, product.run, TO_GHOSTS},
                            &made->p_columns);
    engine_give_rows(engine, &product.p);
    product.p = made->p;
    product.r = adjoint_of_own(engine, fine, &made->p);
    product.most_entries *= OVERLAP;
    const struct rows terms = engine_galerkin(engine, &product);
    if (engine_combine(engine, view, terms.count != product.r.count, COMBINE_MAX) == 0) {
        made->coarse = exchange_rows(engine, &terms,
                                     (struct row_exchange){&made->p_columns, &made->p_columns, product.run, TO_OWNERS},
                                     &made->map);
        made->pays = engine_combine(engine, view, (double)made->coarse.entries, COMBINE_SUM) <= most;
    }
    engine_give_rows(engine, &terms);
    if (made->pays && engine_works(engine)) {
        const int64_t doubles = (int64_t)product.run * product.a.parts;
        made->r = exchange_rows(engine, &product.r, (struct row_exchange){&made->p_columns, fine, 1, TO_OWNERS},
                                &made->r_columns);
        made->near_nullspace =
            engine_distribute(engine, (struct view){&made->map, 1}, made->near_nullspace + reach->map.below * doubles,
                              made->map.count, (size_t)doubles * sizeof(double));
    }
    engine_give_rows(engine, &product.r);
}

/* On one rank no rows move, and all index maps are identities. */
static void galerkin_alone(struct engine *engine, struct galerkin product, struct coarsening *made)
{
    made->r = product.r = engine_adjoint(engine, &product.p);
    made->coarse = engine_galerkin(engine, &product);
    made->pays = made->coarse.count > 0;
    engine_fail(engine, index_map_identity(product.p.cols, &made->p_columns));
    engine_fail(engine, index_map_identity(product.p.count, &made->r_columns));
    engine_fail(engine, index_map_identity(product.p.cols, &made->map));
}

static struct coarsening project(struct engine *engine, const struct draft_level *level,
                                 const struct prolongation *call, const struct reach *reach)
{
    const struct rows *const a = &call->strength.a;
    struct index_map far = {0};
    struct galerkin product = {
        .a = *a,
        .p = level->coarsening == COARSENING_CLASSICAL
                 ? interpolate(engine, level, &call->aggregation, call->coarse_nullspace, &reach->map, &far)
             : level->coarsening == COARSENING_VERTICES
                 ? interpolate_from_vertices(engine, level, &call->aggregation, call->coarse_nullspace,
                                             reach->aggregates)
                 : make_prolongator(engine, level->map, *call, reach->aggregates * call->nullspace_size),
        .run = call->nullspace_size,
        .most_entries = MOST_GROWTH * a->entries + TINY_ENTRIES,
        .has_hubs = level->coarsening == COARSENING_PLAIN && call->nullspace_size == 1};
    struct coarsening made = {.p = product.p, .near_nullspace = call->coarse_nullspace, .gathered = reach->gathered};
    if (rank_count(level->map->ranks) > 1)
        galerkin_distributed(engine, level, reach, far.cuts != NULL ? &far : &reach->map, product, &made);
    else
        galerkin_alone(engine, product, &made);
    index_map_free(&far);
    if (made.pays && engine_works(engine))
        return made;
    engine_give_rows(engine, &made.p);
    engine_give_rows(engine, &made.r);
    engine_give_rows(engine, &made.coarse);
    coarsening_free(&made);
    return (struct coarsening){.pays = false};
}

static struct aggregation group_nodes(struct engine *engine, const struct draft_level *level,
                                      const struct partition *partition, struct aggregates *aggregates)
{
    if (level->coarsening == COARSENING_VERTICES)
        return find_vertices(engine, level, partition, aggregates);
    return (level->coarsening == COARSENING_CLASSICAL ? split_points : aggregate)(engine, level, partition, aggregates);
}

struct coarsening coarsen(struct engine *engine, const struct draft_level *level, const struct partition *partition,
                          struct aggregates *aggregates)
{
    const struct view view = {level->map, 1};
    struct coarsening made = {.pays = false};
    const bool smoothed = level->coarsening == COARSENING_SMOOTHED;
    struct prolongation call = {.strength = level->strength,
                                .aggregation = group_nodes(engine, level, partition, aggregates),
                                .node_size = level->node_size,
                                .nullspace_size = level->nullspace_size,
                                .near_nullspace = level->near_nullspace,
                                .damping = smoothed ? DAMPING / level->bound : 0,
                                .least_aggregate_weight = LEAST_AGGREGATE_WEIGHT};
    struct reach reach = {.aggregates = aggregates->count};
    const double coarse_rows =
        engine_combine(engine, view, (double)(aggregates->count * level->nullspace_size), COMBINE_SUM);
    if (coarse_rows > 0 && coarse_rows <= WORTH_COARSENING * (double)global_size(view.map)) {
        if (rank_count(view.map->ranks) > 1)
            find_coarse_map(engine, level, &call.aggregation, &reach);
        else
            engine_fail(engine, index_map_identity(aggregates->count * level->nullspace_size, &reach.map));
        find_coarse_nullspace(engine, level, &call, &reach);
        made = project(engine, level, &call, &reach);
        call.damping = 0;
        if (!made.pays && smoothed)
            made = project(engine, level, &call, &reach);
    }
    aggregation_give(engine, level, &call.aggregation);
    index_map_free(&reach.map);
    return made;
}
