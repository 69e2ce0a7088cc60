#include "precond/amg/hierarchy.h"

#include "base/error.h"
#include "base/memory.h"
#include "linop/inverse_diagonal.h"
#include "precond/amg/coordinates.h"
#include "precond/amg/direct.h"
#include "precond/amg/near_nullspace.h"
#include "precond/amg/options.h"
#include "precond/amg/packing.h"
#include "precond/amg/padding.h"
#include "precond/amg/spectrum.h"
#include "precond/amg/strategy.h"
#include "runtime/starpu/runtime.h"
#include "sparse/gpu_rows.h"

enum {
    DIRECT_ROWS = 256,
    GATHERED_ENTRIES = 50000, /* a coarse level with fewer lies in one block */
};

/* A coarse diagonal is an energy against 1. Below this it is rounding: that of a singular matrix in double precision,
 * or of one that was given in single. */
static const double LEAST_ENERGY = 1e-11, LEAST_SINGLE_ENERGY = 1e-6;

/* The first level's pivots have had less rounding, by this factor. */
static const double UNCOARSENED = 0.01;

/* Beyond this span of the diagonal, rounding to single precision would lose the small rows. */
static const double SINGLE_SPAN = 1e8;

struct level_setup {
    const struct linop_source *source;
    struct hierarchy *hierarchy;
    struct engine *engine, *host; /* the same, unless the first is a GPU */
    bool coarsened;
    double least;
};

/* A smoother reads no weights on a first level with a constant diagonal. */
static bool has_one_weight(const struct level_setup *setup, const struct draft_level *draft)
{
    return draft->depth == 0 && setup->source->diagonal->smallest == setup->source->diagonal->largest;
}

static block_vector invert_diagonal(const struct level_setup *setup, const struct level *level,
                                    const struct draft_level *draft)
{
    struct hierarchy *const hierarchy = setup->hierarchy;
    const struct vector_layout layout = {setup->source->layout.builder, &level->partition, hierarchy->type, 1, NULL};
    const int64_t rows = draft->strength.a.count;
    if (setup->engine->gpu >= 0 && level->partition.blocks == 1)
        return inverse_diagonal_on_gpu(&hierarchy->pool, setup->engine, setup->source->gpu_worker,
                                       (struct inversion){draft->strength.diagonal, 1, hierarchy->type, NULL}, rows);
    const double *const diagonal =
        engine_export(setup->engine, setup->host, draft->strength.diagonal, rows, sizeof(double));
    return engine_works(setup->host)
               ? inverse_diagonal_create(&hierarchy->pool, &layout, diagonal + draft->map->below, 1)
               : NULL;
}

static void add_weights(const struct level_setup *setup, struct level *level, const struct draft_level *draft)
{
    const struct linop_source *const source = setup->source;
    level->weight = 1;
    engine_fail(setup->host, setup->engine->status);
    if (has_one_weight(setup, draft)) {
        level->weight = 1 / fabs(source->scale * source->diagonal->largest);
    } else if (engine_works(setup->host)) {
        runtime_enter(); /* for the upload */
        level->inverse_diagonal = invert_diagonal(setup, level, draft);
        runtime_leave();
    }
    engine_fail(setup->host, setup->hierarchy->pool.status);
}

/* The rank's own rows begin at `first_row`. */
static void pack(const struct level_setup *setup, struct engine *engine, const struct rows *rows, int64_t first_row,
                 const struct index_map *columns, const struct level *of_rows, const struct level *of_columns,
                 struct block_matrix *blocked)
{
    const struct packing_order order = {setup->source->layout.builder,
                                        setup->source->gpu_worker,
                                        setup->hierarchy->type,
                                        &of_rows->partition,
                                        &of_columns->partition,
                                        first_row,
                                        columns};
    pack_rows(engine, setup->host, rows, &order, blocked);
}

/* One rank has all the rows, and the others none. */
static void make_direct(const struct level_setup *setup, struct level *level, const struct draft_level *draft)
{
    struct engine *const host = setup->host;
    struct hierarchy *const hierarchy = setup->hierarchy;
    const struct rows *const a = &draft->strength.a;
    const bool first = level == hierarchy->levels;
    const struct csr matrix = first ? setup->source->matrix->csr : engine_export_rows(setup->engine, host, a);
    const struct rows factor = inverse_factor(host, &matrix, a->scale, first ? 0 : setup->least,
                                              setup->least * (first ? UNCOARSENED : 1), &hierarchy->singular),
                      adjoint = engine_adjoint(host, &factor);
    struct index_map local;
    engine_fail(host, index_map_identity(matrix.rows, &local));
    pack(setup, host, &factor, 0, &local, level, level, &level->r);
    pack(setup, host, &adjoint, 0, &local, level, level, &level->p);
    index_map_free(&local);
    hierarchy->singular = engine_combine(host, (struct view){draft->map, 1}, hierarchy->singular, COMBINE_MAX) > 0;
    hierarchy->direct = true;
}

static int64_t direct_rows(const struct linop_source *source)
{
    return source->amg->coarse_size > 0 ? source->amg->coarse_size : DIRECT_ROWS;
}

static bool is_direct(const struct level_setup *setup, const struct level *level, const struct index_map *map)
{
    return level->rows <= direct_rows(setup->source) && most_owned(map) == level->rows;
}

/* An aggregate goes to the block of its root. Without `starts`, all go to the first. */
static struct level *add_level(const struct level_setup *setup, const struct draft_level *draft, const int64_t *starts,
                               int32_t multiple)
{
    struct hierarchy *const hierarchy = setup->hierarchy;
    const struct rows *const a = &draft->strength.a;
    const struct view view = {draft->map, 1};
    const int64_t rows = draft->map->own;
    const int32_t blocks = setup->source->layout.partition->blocks;
    const bool gathered =
        starts == NULL || (draft->depth > 0 && (a->entries < GATHERED_ENTRIES || rows <= direct_rows(setup->source)));
    struct level *const level = &hierarchy->levels[hierarchy->count++];
    *level = (struct level){.rows = global_size(view.map),
                            .entries = (int64_t)engine_combine(setup->host, view, (double)a->entries, COMBINE_SUM),
                            .partition = {.blocks = blocks, .starts = allocate_zeroed(blocks + 1, sizeof(int64_t))}};
    for (int32_t block = 1; level->partition.starts != NULL && block <= blocks; block++)
        level->partition.starts[block] = gathered ? rows : starts[block] * multiple;
    engine_fail(setup->host, level->partition.starts != NULL ? STARCG_OK : STARCG_NO_MEMORY);
    return level;
}

/* The first level sets the peak of memory. The others reuse what its restriction leaves. */
static void trim_first_level(const struct level_setup *setup, const struct level *level)
{
    if (level == setup->hierarchy->levels)
        engine_trim(setup->engine);
}

/* Makes the draft that of the next level. Its index map takes the place of `map`. */
static void take_coarsening(const struct level_setup *setup, struct coarsening next, struct draft_level *draft,
                            struct index_map *map)
{
    struct engine *const engine = setup->engine;
    struct level *const level = &setup->hierarchy->levels[draft->depth];
    const int64_t *const starts = next.gathered ? NULL : setup->hierarchy->aggregates[draft->depth].block_starts,
                         first_row = draft->map->below;
    strength_give(engine, &draft->strength);
    engine_give_rows(engine, &draft->strength.a);
    engine_give(engine, draft->near_nullspace);
    index_map_free(map);
    *map = next.map;
    next.map = (struct index_map){0};
    *draft = (struct draft_level){.strength.a = next.coarse,
                                  .map = map,
                                  .node_size = draft->nullspace_size,
                                  .nullspace_size = draft->nullspace_size,
                                  .near_nullspace = next.near_nullspace,
                                  .depth = draft->depth + 1,
                                  .of_vertices =
                                      setup->hierarchy->aggregates[draft->depth].coarsening == COARSENING_VERTICES};
    const struct level *const below = add_level(setup, draft, starts, draft->nullspace_size);
    trim_first_level(setup, level);
    pack(setup, engine, &next.p, first_row, &next.p_columns, level, below, &level->p);
    engine_give_rows(engine, &next.p);
    trim_first_level(setup, level);
    pack(setup, engine, &next.r, 0, &next.r_columns, below, level, &level->r);
    engine_give_rows(engine, &next.r);
    coarsening_free(&next);
}

/* Sets the draft's coarsening and threshold. A level coarsens like the one above it, unless its aggregates were kept.
 * The vertices have the rows of flat elements among them, which classical coarsening handles best. */
static void choose_strategy(const struct level_setup *setup, struct draft_level *draft, struct aggregates *aggregates)
{
    const struct amg_options *const options = setup->source->amg;
    if (aggregates->coarsening == COARSENING_AUTO)
        aggregates->coarsening = draft->of_vertices ? COARSENING_CLASSICAL
                                 : draft->depth > 0 ? aggregates[-1].coarsening
                                                    : (enum amg_coarsening)options->coarsening;
    if (aggregates->coarsening == COARSENING_AUTO)
        aggregates->coarsening = choose_coarsening(setup->engine, draft);
    draft->coarsening = aggregates->coarsening;
    draft->threshold = options->threshold >= 0 ? options->threshold : choose_threshold(draft);
}

/* A first level that came with no modes is searched for a solid's. Where a choice of coarse points does not pay,
 * aggregation takes over. */
static struct coarsening coarsen_nodes(const struct level_setup *setup, struct draft_level *draft,
                                       const struct partition *partition)
{
    const struct geometry *const geometry = &setup->source->geometry;
    struct hierarchy *const hierarchy = setup->hierarchy;
    if (draft->depth == 0) {
        hierarchy->node_size = draft->node_size;
        hierarchy->recovered_modes = geometry->coordinates == NULL && geometry->near_nullspace == NULL &&
                                     draft->strength.a.parts == 1 && draft->node_size > 1 &&
                                     draft->node_size <= MAX_AXES &&
                                     keep_or_recover_modes(setup->engine, draft, hierarchy->aggregates);
    }
    struct aggregates *const aggregates = &hierarchy->aggregates[draft->depth];
    hierarchy->modes = draft->nullspace_size;
    choose_strategy(setup, draft, aggregates);
    const struct coarsening next = coarsen(setup->engine, draft, partition, aggregates);
    if (next.pays || draft->coarsening == COARSENING_SMOOTHED || draft->coarsening == COARSENING_PLAIN)
        return next;
    for (int32_t depth = draft->depth; depth < MAX_LEVELS; depth++)
        aggregates_free(&hierarchy->aggregates[depth]);
    aggregates->coarsening = COARSENING_SMOOTHED;
    choose_strategy(setup, draft, aggregates);
    return coarsen(setup->engine, draft, partition, aggregates);
}

static struct coarsening coarsen_padded(const struct level_setup *setup, struct draft_level *draft,
                                        const struct partition *partition)
{
    struct padded_level padded;
    struct coarsening next = {.pays = false};
    pad_level(setup->engine, draft, partition, setup->source->layout.order, &setup->source->geometry, &padded);
    if (engine_works(setup->engine))
        next = coarsen_nodes(setup, &padded.draft, &padded.partition);
    if (next.pays)
        unpad_coarsening(setup->engine, &padded, &next);
    draft->nullspace_size = padded.draft.nullspace_size;
    padded_level_free(setup->engine, &padded);
    return next;
}

/* A level's work for a task. */
struct level_job {
    const struct level_setup *setup;
    struct draft_level *draft;
    struct level *level;
    struct coarsening next;
};

static void measure_level(struct engine *engine, void *context)
{
    const struct level_job *const job = context;
    struct draft_level *const draft = job->draft;
    const struct rows a = draft->strength.a;
    const struct view view = {draft->map, 1};
    const bool negative_only = job->setup->coarsened && a.parts == 1 && draft->nullspace_size == 1 &&
                               job->setup->source->geometry.near_nullspace == NULL;
    double gershgorin_bound = 0;
    draft->levelled = job->setup->coarsened && !has_one_weight(job->setup, draft);
    draft->strength = measure_strength(
        engine, view, &a,
        (struct strength_rules){draft->depth > 0 ? job->setup->least : 0, negative_only, draft->levelled},
        &gershgorin_bound);
    job->level->bound = draft->bound = bound_spectrum(engine, view, &draft->strength, gershgorin_bound);
}

static void coarsen_level(struct engine *engine, void *context)
{
    struct level_job *const job = context;
    const bool padded = job->draft->depth == 0 && job->setup->source->geometry.padded_size > 0;
    (void)engine;
    job->next = (padded ? coarsen_padded : coarsen_nodes)(job->setup, job->draft, &job->level->partition);
}

/* Finishes the level whose matrix is the draft's, and says whether there is a next one. */
static bool descend(const struct level_setup *setup, struct draft_level *draft, struct index_map *map)
{
    struct engine *const engine = setup->engine;
    struct level *const level = &setup->hierarchy->levels[draft->depth];
    const struct rows a = draft->strength.a;
    struct level_job job = {setup, draft, level, {.pays = false}};
    if (setup->coarsened && is_direct(setup, level, draft->map)) {
        make_direct(setup, level, draft);
        return false;
    }
    engine->work = a.entries;
    engine_do(engine, measure_level, &job);
    add_weights(setup, level, draft);
    if (draft->depth > 0)
        pack(setup, engine, &a, draft->map->below, draft->map, level, level, &level->a);
    if (!setup->coarsened || draft->depth + 1 == MAX_LEVELS || !engine_works(setup->host))
        return false;
    engine_do(engine, coarsen_level, &job);
    if (job.next.pays)
        take_coarsening(setup, job.next, draft, map);
    return job.next.pays && engine_works(setup->host);
}

static struct rows first_rows(struct engine *engine, const struct linop_source *source)
{
    struct rows rows = {0};
    if (engine->gpu >= 0 && source->on_gpu != NULL) {
        rows = source->on_gpu->rows;
        rows.scale = source->scale;
        return rows;
    }
    engine_fail(engine, matrix_fetch(source->matrix));
    return engine_import_rows(engine, &source->matrix->csr, source->scale);
}

/* Across ranks, the matrix moves to a new `map` if its own cuts through a node. */
static struct draft_level first_draft(const struct level_setup *setup, const struct near_nullspace *near_nullspace,
                                      struct index_map *map)
{
    struct engine *const engine = setup->engine;
    const starcg_matrix *const matrix = setup->source->matrix;
    const size_t size = (size_t)(near_nullspace->count * matrix->csr.parts) * sizeof(double);
    struct draft_level draft = {.strength.a = first_rows(engine, setup->source),
                                .map = map_of(matrix),
                                .node_size = setup->source->geometry.node_size,
                                .nullspace_size = near_nullspace->count};
    if (setup->coarsened && engine_combine(engine, (struct view){draft.map, 1},
                                           !index_map_has_runs(draft.map, draft.node_size), COMBINE_MAX) > 0) {
        draft.strength.a = exchange_rows(engine, &draft.strength.a,
                                         (struct row_exchange){draft.map, draft.map, draft.node_size, TO_OWNERS}, map);
        draft.map = map;
    }
    draft.near_nullspace =
        engine_distribute(engine, (struct view){draft.map, 1}, near_nullspace->values, draft.strength.a.count, size);
    return draft;
}

static starcg_status build_levels(const struct level_setup *setup, const struct near_nullspace *near_nullspace)
{
    const struct linop_source *const source = setup->source;
    struct index_map map = {0};
    struct draft_level draft = first_draft(setup, near_nullspace, &map);
    if (engine_works(setup->host))
        add_level(setup, &draft, source->layout.partition->starts, 1);
    while (engine_works(setup->host) && descend(setup, &draft, &map))
        continue;
    index_map_free(&map);
    engine_fail(setup->host, setup->engine->status);
    engine_free(setup->engine);
    engine_free(setup->host);
    return setup->host->status;
}

/* A GPU may decline the setup, for want of memory. The cores then start afresh. */
static starcg_status build(struct level_setup setup, const struct near_nullspace *near_nullspace)
{
    const struct linop_source *const source = setup.source;
    struct engine cores = engine_on_cores();
    setup.host = &cores;
    if (source->gpu_worker >= 0 && source->matrix->csr.rows > direct_rows(source)) {
        struct engine gpu = engine_on_worker(source->gpu_worker, source->gpu_room);
        const starcg_type type = setup.hierarchy->type;
        const bool reused = setup.hierarchy->aggregates->of_nodes != NULL;
        setup.engine = &gpu;
        gpu.worker = source->matrix->distribution.collective ? -1 : gpu.worker; /* MPI is for the caller's thread */
        const starcg_status status = build_levels(&setup, near_nullspace);
        engine_close(&gpu);
        setup.hierarchy->built_on_gpu = true;
        if (gpu.status != STARCG_NO_MEMORY)
            return status;
        runtime_enter();
        hierarchy_free(setup.hierarchy, reused);
        runtime_leave();
        setup.hierarchy->type = type;
        cores = engine_on_cores();
    }
    setup.engine = &cores;
    return build_levels(&setup, near_nullspace);
}

/* Workers that would spin rest between the setup's tasks. */
starcg_status hierarchy_create(const struct linop_source *source, bool coarsened, struct hierarchy *hierarchy)
{
    const starcg_type type = source->layout.type;
    const int32_t precision = coarsened ? source->amg->precision : AMG_PRECISION_AUTO;
    const bool narrow = source->diagonal->largest <= SINGLE_SPAN * source->diagonal->smallest,
               single = type_is_single(type) || precision == AMG_PRECISION_SINGLE ||
                        (precision == AMG_PRECISION_AUTO && narrow);
    const double least = type_is_single(type) ? LEAST_SINGLE_ENERGY : LEAST_ENERGY;
    struct near_nullspace near_nullspace = {1, NULL};
    hierarchy->type = type_of(single, type_is_complex(type));
    runtime_leave();
    starcg_status status = coarsened ? near_nullspace_create(source, &near_nullspace) : STARCG_OK;
    if (status == STARCG_OK)
        status = build((struct level_setup){source, hierarchy, NULL, NULL, coarsened, least}, &near_nullspace);
    free(near_nullspace.values);
    runtime_enter();
    TRY(status);
    for (const struct level *level = hierarchy->levels; level < hierarchy->levels + hierarchy->count; level++) {
        block_matrix_upload(&level->a, source->layout.builder);
        block_matrix_upload(&level->r, source->layout.builder);
        block_matrix_upload(&level->p, source->layout.builder);
    }
    return STARCG_OK;
}

/* The first level shares the solver's indices. */
static starcg_status narrow_values(const struct linop *product, struct hierarchy *hierarchy)
{
    hierarchy->narrowed = pool_handles(&hierarchy->pool, product->layout.partition->blocks);
    for (int32_t block = 0; hierarchy->pool.status == STARCG_OK && block < product->layout.partition->blocks; block++) {
        const struct matrix_block *const own = &product->stored->matrix->blocks[block];
        const int64_t size = (int64_t)type_size(product->layout.type),
                      count = (own->layout.bytes - own->layout.values_at) / size;
        const struct step_target target =
            target_at(product->layout.builder, block, (struct shape){count, 1, hierarchy->type});
        hierarchy->narrowed[block] =
            pool_vector(&hierarchy->pool, divide_up(count, LANES), LANES * type_size(hierarchy->type));
        if (hierarchy->pool.status == STARCG_OK)
            submit_convert(target, (struct conversion){1, own->layout.values_at / size, product->layout.type, 0}, NULL,
                           own->packed, NULL, hierarchy->narrowed[block]);
    }
    return hierarchy->pool.status != STARCG_OK ? hierarchy->pool.status : builder_flush(product->layout.builder);
}

starcg_status hierarchy_bind(struct hierarchy *hierarchy, const struct linop *product)
{
    hierarchy->first = shared_matrix_hold(product->stored->shared);
    hierarchy->levels->a = *product->stored->matrix;
    return hierarchy->type != product->layout.type ? narrow_values(product, hierarchy) : STARCG_OK;
}

void hierarchy_free(struct hierarchy *hierarchy, bool keep_aggregates)
{
    struct hierarchy left = {0};
    pool_free(&hierarchy->pool);
    for (struct level *level = hierarchy->levels; level < hierarchy->levels + hierarchy->count; level++) {
        if (level > hierarchy->levels)
            block_matrix_free(&level->a);
        block_matrix_free(&level->r);
        block_matrix_free(&level->p);
        partition_free(&level->partition);
    }
    for (int32_t depth = 0; depth < MAX_LEVELS; depth++)
        if (keep_aggregates)
            left.aggregates[depth] = hierarchy->aggregates[depth];
        else
            aggregates_free(&hierarchy->aggregates[depth]);
    shared_matrix_release(hierarchy->first);
    *hierarchy = left;
}
