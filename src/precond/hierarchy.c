#include "precond/hierarchy.h"

#include "base/error.h"
#include "base/memory.h"
#include "precond/jacobi.h"
#include "precond/modes.h"
#include "precond/setup/direct.h"
#include "precond/setup/packing.h"
#include "precond/setup/spectrum.h"
#include "runtime/runtime.h"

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
    const double *const diagonal =
        first ? given->values
              : engine_export(builder->engine, builder->host, draft->graded.diagonal, level->rows, sizeof(double));
    level->weight = 1;
    if (first && given->smallest == given->largest) {
        level->weight = 1 / fabs(source->scale * given->largest);
    } else if (engine_works(builder->host)) {
        runtime_enter(); /* for the upload */
        level->weights = jacobi_weights(&builder->hierarchy->pool, &space, diagonal, first ? source->scale : 1);
        runtime_leave();
    }
    engine_fail(builder->host, builder->hierarchy->pool.status);
}

static void pack(const struct builder *builder, struct engine *engine, const struct rows *rows,
                 const struct level *of_rows, const struct level *of_columns, struct block_matrix *blocked)
{
    const struct packing_order order = {builder->source->space.plan, builder->source->gpu_worker,
                                        builder->hierarchy->type, &of_rows->partition, &of_columns->partition};
    pack_rows(engine, builder->host, rows, &order, blocked);
}

static void make_direct(const struct builder *builder, struct level *level, const struct rows *a)
{
    struct engine *const host = builder->host;
    const bool first = level == builder->hierarchy->levels;
    const starcg_matrix matrix = first ? *builder->source->matrix : engine_export_rows(builder->engine, host, a);
    const struct rows factor =
                          inverse_factor(host, &matrix, a->scale, first ? 0 : builder->least,
                                         builder->least * (first ? UNCOARSENED : 1), &builder->hierarchy->singular),
                      adjoint = engine_adjoint(host, &factor);
    pack(builder, host, &factor, level, level, &level->r);
    pack(builder, host, &adjoint, level, level, &level->p);
    builder->hierarchy->direct = true;
}

/* An aggregate goes to the block of its root. */
static struct level *add_level(const struct builder *builder, const struct rows *a, const int64_t *starts,
                               int32_t multiple)
{
    struct hierarchy *const hierarchy = builder->hierarchy;
    const int32_t blocks = builder->source->space.partition->blocks;
    const bool gathered = hierarchy->count > 0 && (a->entries < GATHERED_ENTRIES || a->count <= DIRECT_ROWS);
    struct level *const level = &hierarchy->levels[hierarchy->count++];
    *level = (struct level){.rows = a->count,
                            .entries = a->entries,
                            .partition = {blocks, 0, allocate_zeroed(blocks + 1, sizeof(int64_t))}};
    for (int32_t block = 1; level->partition.starts != NULL && block <= blocks; block++)
        level->partition.starts[block] = gathered ? a->count : starts[block] * multiple;
    engine_fail(builder->host, level->partition.starts != NULL ? STARCG_OK : STARCG_NO_MEMORY);
    return level;
}

/* Finishes the level whose matrix is the draft's. If there is a next one, it makes the draft that one's. */
static bool descend(const struct builder *builder, struct draft_level *draft)
{
    struct engine *const engine = builder->engine;
    struct level *const level = &builder->hierarchy->levels[draft->depth];
    struct aggregates *const aggregates = &builder->hierarchy->aggregates[draft->depth];
    const struct rows a = draft->graded.a;
    const bool signed_ties =
        builder->coarsened && a.parts == 1 && draft->mode_count == 1 && builder->source->geometry.modes == NULL;
    double discs = 0;
    if (builder->coarsened && a.count <= DIRECT_ROWS) {
        make_direct(builder, level, &a);
        return false;
    }
    draft->graded = grade(engine, &a, draft->depth > 0 ? builder->least : 0, signed_ties, &discs);
    level->bound = draft->bound = bound_spectrum(engine, &draft->graded, discs);
    add_weights(builder, level, draft);
    if (draft->depth > 0)
        pack(builder, engine, &a, level, level, &level->a);
    if (!builder->coarsened || draft->depth + 1 == MAX_LEVELS || !engine_works(builder->host))
        return false;
    const struct coarsening next = coarsen(engine, draft, &level->partition, aggregates);
    if (next.coarse.count == 0 || !engine_works(engine))
        return false;
    graded_give(engine, &draft->graded);
    engine_give_rows(engine, &a);
    engine_give(engine, draft->modes);
    const struct level *const below = add_level(builder, &next.coarse, aggregates->block_starts, draft->mode_count);
    pack(builder, engine, &next.p, level, below, &level->p);
    engine_give_rows(engine, &next.p);
    pack(builder, engine, &next.r, below, level, &level->r);
    engine_give_rows(engine, &next.r);
    *draft =
        (struct draft_level){{.a = next.coarse}, 0, draft->mode_count, draft->mode_count, next.modes, draft->depth + 1};
    return engine_works(builder->host);
}

static starcg_status build_levels(const struct builder *builder, const struct modes *modes)
{
    const struct precond_source *const source = builder->source;
    const starcg_matrix *const matrix = source->matrix;
    struct draft_level draft = {.node_size = source->geometry.node_size, .mode_count = modes->count};
    draft.graded.a = engine_import_rows(builder->engine, matrix, source->scale);
    draft.modes =
        engine_import(builder->engine, modes->values, matrix->rows * modes->count * matrix->parts, sizeof(double));
    add_level(builder, &draft.graded.a, source->space.partition->starts, 1)->a = *source->blocked;
    while (engine_works(builder->host) && descend(builder, &draft))
        continue;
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
    return hierarchy->pool.status;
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
