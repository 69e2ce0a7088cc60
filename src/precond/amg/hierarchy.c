#include "precond/amg/hierarchy.h"

#include "base/error.h"
#include "base/memory.h"
#include "linop/inverse_diagonal.h"
#include "precond/amg/direct.h"
#include "precond/amg/near_nullspace.h"
#include "precond/amg/packing.h"
#include "precond/amg/spectrum.h"
#include "runtime/starpu/runtime.h"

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

struct builder {
    const struct precond_source *source;
    struct hierarchy *hierarchy;
    struct engine *engine, *host; /* the same, unless the first is a GPU */
    bool coarsened;
    double least;
};

static void add_weights(const struct builder *builder, struct level *level, const struct draft_level *draft)
{
    const struct precond_source *const source = builder->source;
    const struct diagonal *const given = source->diagonal;
    const bool first = draft->depth == 0;
    const struct space space = {source->space.plan, &level->partition, builder->hierarchy->type, 1,
                                first ? source->space.order : NULL};
    const double *const diagonal = first ? given->values
                                         : engine_export(builder->engine, builder->host, draft->graded.diagonal,
                                                         draft->graded.a.count, sizeof(double));
    const int64_t below = first ? source->matrix->window.below : draft->window->below;
    level->weight = 1;
    if (first && given->smallest == given->largest) {
        level->weight = 1 / fabs(source->scale * given->largest);
    } else if (engine_works(builder->host)) {
        runtime_enter(); /* for the upload */
        level->weights = jacobi_weights(&builder->hierarchy->pool, &space, diagonal + below, first ? source->scale : 1);
        runtime_leave();
    }
    engine_fail(builder->host, builder->hierarchy->pool.status);
}

/* The rank's own rows begin at `first_row`. */
static void pack(const struct builder *builder, struct engine *engine, const struct rows *rows, int64_t first_row,
                 const struct window *columns, const struct level *of_rows, const struct level *of_columns,
                 struct block_matrix *blocked)
{
    const struct packing_order order = {builder->source->space.plan,
                                        builder->source->gpu_worker,
                                        builder->hierarchy->type,
                                        &of_rows->partition,
                                        &of_columns->partition,
                                        first_row,
                                        columns};
    pack_rows(engine, builder->host, rows, &order, blocked);
}

/* One rank has all the rows, and the others none. */
static void make_direct(const struct builder *builder, struct level *level, const struct draft_level *draft)
{
    struct engine *const host = builder->host;
    struct hierarchy *const hierarchy = builder->hierarchy;
    const struct rows *const a = &draft->graded.a;
    const bool first = level == hierarchy->levels;
    const starcg_matrix matrix = first ? *builder->source->matrix : engine_export_rows(builder->engine, host, a);
    const struct rows factor = inverse_factor(host, &matrix, a->scale, first ? 0 : builder->least,
                                              builder->least * (first ? UNCOARSENED : 1), &hierarchy->singular),
                      adjoint = engine_adjoint(host, &factor);
    pack(builder, host, &factor, 0, &ALONE, level, level, &level->r);
    pack(builder, host, &adjoint, 0, &ALONE, level, level, &level->p);
    hierarchy->singular = engine_combine(host, (struct view){draft->window, 1}, hierarchy->singular, COMBINE_MAX) > 0;
    hierarchy->direct = true;
}

static bool is_direct(const struct level *level, const struct window *window)
{
    const int32_t largest = window_largest_rank(window);
    return level->rows <= DIRECT_ROWS &&
           (window->ranks == NULL || window->cuts[largest + 1] - window->cuts[largest] == level->rows);
}

/* An aggregate goes to the block of its root. Without `starts`, all go to the first. */
static struct level *add_level(const struct builder *builder, const struct draft_level *draft, const int64_t *starts,
                               int32_t multiple)
{
    struct hierarchy *const hierarchy = builder->hierarchy;
    const struct rows *const a = &draft->graded.a;
    const struct view view = {draft->window, 1};
    const int64_t rows = view_own(view, a->count).end - view_own(view, a->count).begin;
    const int32_t blocks = builder->source->space.partition->blocks;
    const bool gathered =
        starts == NULL || (draft->depth > 0 && (a->entries < GATHERED_ENTRIES || rows <= DIRECT_ROWS));
    struct level *const level = &hierarchy->levels[hierarchy->count++];
    *level = (struct level){.rows = view.window->ranks != NULL ? window_total(view.window) : rows,
                            .entries = (int64_t)engine_combine(builder->host, view, (double)a->entries, COMBINE_SUM),
                            .partition = {.blocks = blocks, .starts = allocate_zeroed(blocks + 1, sizeof(int64_t))}};
    for (int32_t block = 1; level->partition.starts != NULL && block <= blocks; block++)
        level->partition.starts[block] = gathered ? rows : starts[block] * multiple;
    engine_fail(builder->host, level->partition.starts != NULL ? STARCG_OK : STARCG_NO_MEMORY);
    return level;
}

/* Makes the draft that of the next level. Its window takes the place of `window`. */
static void take_coarsening(const struct builder *builder, struct coarsening next, struct draft_level *draft,
                            struct window *window)
{
    struct engine *const engine = builder->engine;
    struct level *const level = &builder->hierarchy->levels[draft->depth];
    const int64_t *const starts = next.gathered ? NULL : builder->hierarchy->aggregates[draft->depth].block_starts,
                         first_row = draft->window->below;
    graded_give(engine, &draft->graded);
    engine_give_rows(engine, &draft->graded.a);
    engine_give(engine, draft->modes);
    window_free(window);
    *window = next.window;
    next.window = ALONE;
    *draft = (struct draft_level){{.a = next.coarse}, window,          0, draft->mode_count, draft->mode_count,
                                  next.modes,         draft->depth + 1};
    const struct level *const below = add_level(builder, draft, starts, draft->mode_count);
    pack(builder, engine, &next.p, first_row, &next.p_columns, level, below, &level->p);
    engine_give_rows(engine, &next.p);
    pack(builder, engine, &next.r, 0, &next.r_columns, below, level, &level->r);
    engine_give_rows(engine, &next.r);
    coarsening_free(&next);
}

/* Finishes the level whose matrix is the draft's, and says whether there is a next one. */
static bool descend(const struct builder *builder, struct draft_level *draft, struct window *window)
{
    struct engine *const engine = builder->engine;
    struct level *const level = &builder->hierarchy->levels[draft->depth];
    const struct rows a = draft->graded.a;
    const struct view view = {draft->window, 1};
    const bool signed_ties =
        builder->coarsened && a.parts == 1 && draft->mode_count == 1 && builder->source->geometry.modes == NULL;
    double discs = 0;
    if (builder->coarsened && is_direct(level, draft->window)) {
        make_direct(builder, level, draft);
        return false;
    }
    draft->graded = grade(engine, view, &a, draft->depth > 0 ? builder->least : 0, signed_ties, &discs);
    level->bound = draft->bound = bound_spectrum(engine, view, &draft->graded, discs);
    add_weights(builder, level, draft);
    if (draft->depth > 0)
        pack(builder, engine, &a, draft->window->below, draft->window, level, level, &level->a);
    if (!builder->coarsened || draft->depth + 1 == MAX_LEVELS || !engine_works(builder->host))
        return false;
    const struct coarsening next =
        coarsen(engine, draft, &level->partition, &builder->hierarchy->aggregates[draft->depth]);
    if (next.pays)
        take_coarsening(builder, next, draft, window);
    return next.pays && engine_works(builder->host);
}

/* Across ranks, the matrix moves to a new `window` if its own cuts through a node. */
static struct draft_level first_draft(const struct builder *builder, const struct modes *modes, struct window *window)
{
    struct engine *const engine = builder->engine;
    const starcg_matrix *const matrix = builder->source->matrix;
    const size_t size = (size_t)(modes->count * matrix->parts) * sizeof(double);
    struct draft_level draft = {.graded.a = engine_import_rows(engine, matrix, builder->source->scale),
                                .window = &matrix->window,
                                .node_size = builder->source->geometry.node_size,
                                .mode_count = modes->count};
    if (matrix->window.ranks != NULL && builder->coarsened &&
        engine_combine(engine, (struct view){draft.window, 1}, !window_has_runs(draft.window, draft.node_size),
                       COMBINE_MAX) > 0) {
        draft.graded.a = trade_rows(engine, &draft.graded.a,
                                    (struct trade){draft.window, draft.window, draft.node_size, TO_OWNERS}, window);
        draft.window = window;
    }
    draft.modes = engine_spread(engine, (struct view){draft.window, 1}, modes->values, draft.graded.a.count, size);
    return draft;
}

static starcg_status build_levels(const struct builder *builder, const struct modes *modes)
{
    const struct precond_source *const source = builder->source;
    struct window window = ALONE;
    struct draft_level draft = first_draft(builder, modes, &window);
    if (engine_works(builder->host))
        add_level(builder, &draft, source->space.partition->starts, 1)->a = *source->blocked;
    while (engine_works(builder->host) && descend(builder, &draft, &window))
        continue;
    window_free(&window);
    engine_fail(builder->host, builder->engine->status);
    engine_free(builder->engine);
    engine_free(builder->host);
    return builder->host->status;
}

/* A GPU may turn the job down, for want of memory or because of very long rows. The cores then start afresh. */
static starcg_status build(struct builder builder, const struct modes *modes)
{
    const struct precond_source *const source = builder.source;
    struct engine cores = engine_on_cores();
    builder.host = &cores;
#if WITH_CUDA
    if (source->gpu_worker >= 0 && source->matrix->rows > DIRECT_ROWS) {
        struct engine gpu = engine_on_gpu(starpu_worker_get_devid(source->gpu_worker), source->gpu_room,
                                          plan_ferry(source->space.plan));
        const starcg_type type = builder.hierarchy->type;
        const bool reused = builder.hierarchy->aggregates->of_nodes != NULL;
        builder.engine = &gpu;
        const starcg_status status = build_levels(&builder, modes);
        engine_leave_gpu(&gpu);
        builder.hierarchy->built_on_gpu = true;
        if (gpu.status != STARCG_NO_MEMORY)
            return status;
        runtime_enter();
        hierarchy_free(builder.hierarchy, reused);
        runtime_leave();
        builder.hierarchy->type = type;
        cores = engine_on_cores();
    }
#endif
    (void)source;
    builder.engine = &cores;
    return build_levels(&builder, modes);
}

/* The first level shares the solver's indices. */
static starcg_status narrow_values(const struct precond_source *source, struct hierarchy *hierarchy)
{
    hierarchy->narrowed = pool_handles(&hierarchy->pool, source->space.partition->blocks);
    for (int32_t block = 0; hierarchy->pool.status == STARCG_OK && block < source->space.partition->blocks; block++) {
        const struct matrix_block *const own = &source->blocked->blocks[block];
        const int64_t size = (int64_t)type_size(source->space.type),
                      count = (own->layout.bytes - own->layout.values_at) / size;
        const struct site site = block_site(source->space.plan, block, (struct shape){count, 1, hierarchy->type});
        hierarchy->narrowed[block] =
            pool_vector(&hierarchy->pool, divide_up(count, LANES), LANES * type_size(hierarchy->type));
        if (hierarchy->pool.status == STARCG_OK)
            submit_convert(site, (struct conversion){1, own->layout.values_at / size, source->space.type, 0}, NULL,
                           own->packed, NULL, hierarchy->narrowed[block]);
    }
    return hierarchy->pool.status != STARCG_OK ? hierarchy->pool.status : plan_flush(source->space.plan);
}

/* The setup runs on threads of its own, so StarPU's workers rest meanwhile. */
starcg_status hierarchy_create(const struct precond_source *source, bool coarsened, struct hierarchy *hierarchy)
{
    const starcg_type type = source->space.type;
    const bool single = type_is_single(type) || source->diagonal->largest <= SINGLE_SPAN * source->diagonal->smallest;
    const double least = type_is_single(type) ? LEAST_SINGLE_ENERGY : LEAST_ENERGY;
    struct modes modes = {1, NULL};
    hierarchy->type = type_of(single, type_is_complex(type));
    runtime_leave();
    starcg_status status = coarsened ? modes_create(source, &modes) : STARCG_OK;
    if (status == STARCG_OK)
        status = build((struct builder){source, hierarchy, NULL, NULL, coarsened, least}, &modes);
    free(modes.values);
    runtime_enter();
    TRY(status);
    for (const struct level *level = hierarchy->levels; level < hierarchy->levels + hierarchy->count; level++) {
        block_matrix_upload(&level->a, source->space.plan);
        block_matrix_upload(&level->r, source->space.plan);
        block_matrix_upload(&level->p, source->space.plan);
    }
    return hierarchy->type != type ? narrow_values(source, hierarchy) : STARCG_OK;
}

void hierarchy_free(struct hierarchy *hierarchy, bool keep_aggregates)
{
    struct hierarchy left = {0};
    pool_free(&hierarchy->pool);
    for (struct level *level = hierarchy->levels; level < hierarchy->levels + hierarchy->count; level++) {
        if (level > hierarchy->levels || hierarchy->owns_matrix)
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
    *hierarchy = left;
}

double operator_complexity(const struct hierarchy *hierarchy)
{
    double entries = 0;
    for (int32_t depth = 0; depth < hierarchy->count; depth++)
        entries += (double)hierarchy->levels[depth].entries;
    return hierarchy->count > 0 ? entries / (double)hierarchy->levels->entries : NAN;
}
