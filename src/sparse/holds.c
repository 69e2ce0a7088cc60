#include "sparse/holds.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/components.h"
#include "sparse/curvature.h"
#include "sparse/engine/engine.h"
#include "sparse/floating.h"
#include "sparse/gpu_rows.h"

struct job {
    const starcg_matrix *matrix;
    const struct diagonal *diagonal;
    const struct gpu_rows *on_gpu;
    double rounding;
    struct holds *holds;
};

static void start_components(struct engine *engine, const struct index_map *map, struct hold_search *search)
{
    search->components =
        (struct components){engine_take_zeroed(engine, map->count + 1, sizeof(int32_t)), (int32_t)map->count};
}

static void spread(struct engine *engine, const struct index_map *map, const struct hold_search *search, double *values)
{
    if (engine_works(engine))
        engine_fail(engine, components_spread(&search->components, map, values));
}

/* The largest on any rank. */
static double read_largest(struct engine *engine, const struct index_map *map, const double *place)
{
    double value = 0;
    engine_copy_out(engine, &value, place, sizeof value);
    if (engine_works(engine))
        engine_fail(engine, ranks_combine(map->ranks, &value, 1, COMBINE_MAX));
    return engine_works(engine) ? value : 0;
}

/* On several ranks, the engine is that of the cores. */
static void label_clusters(struct engine *engine, const struct index_map *map, struct hold_search *search)
{
    search->labels = engine_take_zeroed(engine, map->count + 1, sizeof *search->labels);
    if (engine_works(engine))
        engine_fail(engine, index_map_share(map, search->joined, 1, sizeof *search->joined));
    for (int32_t row = 0; engine_works(engine) && row < map->count; row++)
        if (cluster_of(search, row) == row)
            search->labels[row] = (double)global_index(map, row);
    spread(engine, map, search, search->labels);
}

static void search_clusters(struct engine *engine, const struct index_map *map, struct hold_search search)
{
    start_components(engine, map, &search);
    for (int32_t trait = 0; trait < TRAITS; trait++)
        search.traits[trait] = engine_take_zeroed(engine, map->count + 1, sizeof **search.traits);
    search.joined = engine_take_zeroed(engine, map->count, sizeof *search.joined);
    engine_run(engine, PASS_join_strong, &search, map->own);
    engine_run(engine, PASS_flatten_cluster, &search, map->count);
    if (rank_count(map->ranks) > 1)
        label_clusters(engine, map, &search);
    engine_run(engine, PASS_measure_cluster, &search, map->own);
    for (int32_t trait = 0; trait < TRAITS; trait++)
        spread(engine, map, &search, search.traits[trait]);
    engine_run(engine, PASS_hold_cluster, &search, map->own);
    for (int32_t trait = 0; trait < TRAITS; trait++)
        engine_give(engine, search.traits[trait]);
}

/* Paths far narrower than the least diagonal entry are weak after scaling too, and so are left to the clusters. */
static void search_paths(struct engine *engine, const struct job *job, struct hold_search search)
{
    const struct index_map *const map = map_of(job->matrix);
    start_components(engine, map, &search);
    search.pending = engine_take(engine, map->own, sizeof *search.pending);
    search.row_sums = engine_take(engine, map->own, sizeof *search.row_sums);
    engine_run(engine, PASS_start_path, &search, map->own);
    search.level = INFINITY;
    for (double widest = job->diagonal->largest; widest > fmax(FIRM * job->diagonal->smallest, DBL_MIN);) {
        search.last_level = search.level;
        search.level = widest / LEVEL_STEP;
        search.next_level = engine_take_zeroed(engine, 1, sizeof *search.next_level);
        engine_run(engine, PASS_widen_path, &search, map->own);
        if (engine_works(engine))
            engine_fail(engine, components_spread_ground(&search.components, map));
        engine_run(engine, PASS_hold_grounded, &search, map->own);
        widest = read_largest(engine, map, search.next_level);
    }
}

/* The search for paths is the dearer one, and is left out unless the diagonal is wide: the least diagonal entry is then
 * a fair bound on those holds. */
static void search_both(struct engine *engine, void *context)
{
    const struct job *const job = context;
    const struct index_map *const map = map_of(job->matrix);
    struct holds *const holds = job->holds;
    const struct hold_search search = {
        .a = job->on_gpu != NULL ? job->on_gpu->rows : engine_import_rows(engine, &job->matrix->csr, 1),
        .diagonal = job->on_gpu != NULL ? job->on_gpu->diagonal : job->diagonal->values,
        .dirichlet = engine_import(engine, job->diagonal->dirichlet, map->count, sizeof(bool)),
        .first = (int32_t)map->below,
        .count = (int32_t)map->own,
        .rounding = job->rounding,
        .values = engine_take_zeroed(engine, map->own, sizeof(double)),
        .contrast = engine_take_zeroed(engine, 1, sizeof(double))};
    search_clusters(engine, map, search);
    if (job->diagonal->largest > WIDE_DIAGONAL * job->diagonal->smallest)
        search_paths(engine, job, search);
    holds->contrast = read_largest(engine, map, search.contrast);
    if (holds->contrast > 0 && (holds->values = allocate(map->own, sizeof *holds->values)) == NULL)
        engine_fail(engine, STARCG_NO_MEMORY);
    if (holds->values != NULL)
        engine_copy_out(engine, holds->values, search.values, (size_t)map->own * sizeof *holds->values);
}

/* The cores take long stretches of rows, so that they seldom meet in the union-find. */
static starcg_status run_search(struct job job, int32_t worker)
{
    const int64_t rows = own_rows(job.matrix);
    struct holds *const holds = job.holds;
    holds_free(holds);
    if (job.on_gpu == NULL)
        TRY(matrix_fetch(job.matrix));
    struct engine engine = job.on_gpu != NULL ? engine_on_gpu(job.on_gpu->gpu, INFINITY) : engine_on_cores();
    engine.worker = job.on_gpu != NULL ? worker : -1;
    engine.grain = max64(ROW_GRAIN / 2, divide_up(rows, 2 * (int64_t)parallel_threads()));
    engine_do(&engine, search_both, &job);
    TRY(engine_close(&engine));
    for (int64_t row = 0; holds->values != NULL && row < rows; row++)
        holds->values[row] = holds->values[row] > 0 ? holds->values[row] : INFINITY;
    holds->known = true;
    return STARCG_OK;
}

/* If the GPU has no room, the cores do it. */
static starcg_status find_above(struct job job, int32_t worker)
{
    const starcg_status status = run_search(job, worker);
    if (status != STARCG_NO_MEMORY || job.on_gpu == NULL)
        return status;
    job.on_gpu = NULL;
    return run_search(job, worker);
}

/* Entries with few digits leave row sums that are no ties to the ground. */
starcg_status find_holds(const starcg_matrix *matrix, const struct diagonal *diagonal, const struct gpu_rows *on_gpu,
                         int32_t worker, struct holds *holds)
{
    double rounding = 0;
    *holds = (struct holds){0};
    TRY(find_above((struct job){matrix, diagonal, on_gpu, ROW_SUM_ROUNDING, holds}, worker));
    if (holds->contrast > 0)
        TRY(find_rounding_of_entries(matrix, &rounding));
    return rounding <= ROW_SUM_ROUNDING
               ? STARCG_OK
               : find_above((struct job){matrix, diagonal, on_gpu, 4 * rounding, holds}, worker);
}

void holds_free(struct holds *holds)
{
    free(holds->values);
    *holds = (struct holds){0};
}
