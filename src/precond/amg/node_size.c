#include "precond/amg/node_size.h"

#include "base/error.h"
#include "sparse/engine/engine.h"
#include "sparse/gpu_rows.h"

enum { SAMPLES = 48 };

/* The share of the sample that must pass. Nodes next to supports do not. */
static const double QUORUM = 0.4;

static starcg_status try_sample(struct engine *engine, const starcg_ranks *ranks, struct node_trial trial, bool *fits)
{
    trial.samples = min64(SAMPLES, trial.own / trial.size);
    engine_run(engine, PASS_vote_on_node, &trial, trial.samples);
    double votes[2] = {engine_fold(engine, trial.votes, trial.samples, false), (double)trial.samples};
    TRY(engine->status);
    TRY(ranks_combine(ranks, votes, 2, COMBINE_SUM));
    *fits = votes[0] > QUORUM * votes[1];
    return STARCG_OK;
}

static bool has_misfit(struct engine *engine, struct node_trial trial)
{
    int32_t misfit = 0;
    trial.numbering = BY_NODE;
    trial.misfit = engine_take_zeroed(engine, 1, sizeof misfit);
    engine_run(engine, PASS_find_misfit, &trial, trial.a.count / trial.size);
    engine_copy_out(engine, &misfit, trial.misfit, sizeof misfit);
    return misfit;
}

/* Across ranks, each must hold whole nodes that are numbered node by node. */
static starcg_status try_numbering(struct engine *engine, const starcg_ranks *ranks, struct node_trial trial,
                                   bool *fits)
{
    const bool divides = trial.own % trial.size == 0;
    bool barred = trial.a.starts == NULL || trial.a.count != trial.a.cols || (trial.numbering != RAGGED && !divides);
    if (trial.numbering != BY_NODE && (rank_count(ranks) > 1 || trial.size > MAX_AXES))
        return STARCG_OK;
    TRY(ranks_any(ranks, &barred));
    if (!barred)
        TRY(try_sample(engine, ranks, trial, fits));
    if (*fits && trial.numbering == RAGGED && divides)
        *fits = has_misfit(engine, trial);
    return engine->status;
}

static starcg_status try_all(struct engine *engine, const starcg_ranks *ranks, struct node_trial trial,
                             struct geometry *geometry)
{
    static const struct {
        int32_t size;
        enum numbering numbering;
    } trials[] = {{6, BY_NODE}, {3, RAGGED}, {3, BY_NODE}, {2, RAGGED}, {2, BY_NODE}, {3, BY_UNKNOWN}, {2, BY_UNKNOWN}};
    bool fits = false;
    TRY(engine->status);
    for (size_t i = 0; !fits && i < sizeof trials / sizeof *trials; i++) {
        trial.size = trials[i].size;
        trial.numbering = trials[i].numbering;
        TRY(try_numbering(engine, ranks, trial, &fits));
        if (fits)
            *(trial.numbering == BY_NODE ? &geometry->node_size : &geometry->padded_size) = trial.size;
        geometry->by_unknown = fits && trial.numbering == BY_UNKNOWN;
    }
    return STARCG_OK;
}

starcg_status detect_node_size(const starcg_matrix *matrix, struct geometry *geometry)
{
    const struct csr *const csr = &matrix->csr;
    const struct index_map *const map = map_of(matrix);
    const bool on_gpu = matrix->is_only_on_gpu;
    struct engine engine = on_gpu ? engine_on_gpu(matrix->on_gpu->gpu, INFINITY) : engine_on_cores();
    const struct node_trial trial = {
        .a = on_gpu ? matrix->on_gpu->rows
                    : (struct rows){csr->rows, csr->cols, 0, csr->starts, csr->columns, csr->values, 1, csr->parts},
        .first = map->first,
        .below = map->below,
        .own = map->own,
        .ghosts = map->ghosts.items,
        .votes = engine_take(&engine, SAMPLES, sizeof(double))};
    engine_fail(&engine, try_all(&engine, map->ranks, trial, geometry));
    return engine_close(&engine);
}
